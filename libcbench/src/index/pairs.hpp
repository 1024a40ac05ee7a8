// The pairs of the latest frame. While objects sleep, those are the remembered pairs of sleepers,
// the pairs among the awake, and the pairs between the two.
#pragma once

#include "../strips/strips.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class PairFinder {
  public:
    PairFinder(Shared &shared, const Snapshot<Real, D> &snapshot, Workspace<Real, D> &space)
        : shared_(shared), snapshot_(snapshot), kept_(shared, space), awake_(shared, space) {}

    void begin_frame() {
        awake_.clear();
        if (!snapshot_.is_followed()) {
            kept_.clear();
            remembers_ = false;
        }
    }

    void find_pairs(PairList &found) {
        if (!build()) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        if (!snapshot_.is_followed()) {
            kept_.find_pairs({snapshot_.scene(), {}}, found);
            return;
        }
        const int32_t *row_of = snapshot_.row_of();
        const Present present{row_of};
        const Renamed renamed{row_of};
        if (remembers_) {
            remembered_.cut_to(present.keep(remembered_.rows(), remembered_.count()));
        } else {
            remembered_.begin(shared_.options.allocator, CB_MAX_PAIRS);
            kept_.find_pairs({snapshot_.scene(), Filter::of(present)}, remembered_);
            found.tests += remembered_.tests;
            remembers_ = !remembered_.failed();
            found.fail(remembered_.status());
        }
        found.append(remembered_);
        renamed.keep(found.rows(), found.count());
        const Search<Real, D> search{snapshot_.scene(), Filter::of(renamed)};
        awake_.find_pairs(search, found);
        awake_.find_pairs_with(kept_, search, found);
    }

    // Find the pairs between the frame and some further places. This must follow `find_pairs`.
    void find_pairs_with(Strips<Real, D> &further, const Search<Real, D> &search, PairList &found) {
        further.find_pairs_with(kept_, search, found);
        further.find_pairs_with(awake_, search, found);
    }

    // The list gets one row, and not two, for each that it counts. Those that are paired with the
    // row in what it already holds are among them.
    void find_candidates(int32_t row, PairList &found) {
        if (!build()) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        const int64_t paired = found.count();
        Search<Real, D> search{snapshot_.scene(), {}};
        snapshot_.visit_rows([&](int32_t place, int32_t own) {
            search.watched = own == row ? place : search.watched;
        });
        kept_.find_pairs(search, found);
        awake_.find_pairs(search, found);
        awake_.find_pairs_with(kept_, search, found);
        int32_t *rows = found.rows();
        int64_t count = 0;
        for (int64_t k = 0; k < paired; k++) {
            if (rows[2 * k] == row || rows[2 * k + 1] == row) {
                rows[count++] = rows[2 * k] + rows[2 * k + 1] - row;
            }
        }
        for (int64_t k = paired; k < found.count() && !found.failed(); k++) {
            const int32_t place = rows[2 * k] == search.watched ? rows[2 * k + 1] : rows[2 * k];
            const int32_t other = snapshot_.row_at(place);
            if (other != NO_ROW && other != row) {
                rows[count++] = other;
            }
        }
        if (!found.failed()) {
            found.cut_to(count);
        }
    }

    // This returns how many it has written, or -1 for no memory.
    int64_t write_cells(Box<double, D> *cells) {
        return build() ? kept_.write_cells(snapshot_.scene(), cells) : -1;
    }

    void add_counters(cb_counters &counters) const { kept_.add_counters(counters); }

    [[nodiscard]] const char *fault() const {
        const char *fault = kept_.fault(snapshot_.scene(), snapshot_.kept());
        return fault != nullptr ? fault : awake_.fault(snapshot_.scene(), snapshot_.awake());
    }

  private:
    // Keeps the pairs of places whose objects are both still as the snapshot has them.
    struct Present {
        const int32_t *row_of;

        int64_t keep(int32_t *pairs, int64_t count) const {
            int64_t kept = 0;
            for (int64_t k = 0; k < count; k++) {
                const int32_t a = pairs[2 * k];
                const int32_t b = pairs[2 * k + 1];
                pairs[2 * kept] = a;
                pairs[2 * kept + 1] = b;
                kept += int64_t(lesser(row_of[a], row_of[b]) != NO_ROW);
            }
            return kept;
        }
    };

    // Keeps the same, and turns their places into rows.
    struct Renamed {
        const int32_t *row_of;

        int64_t keep(int32_t *pairs, int64_t count) const {
            int64_t kept = 0;
            for (int64_t k = 0; k < count; k++) {
                const int32_t a = row_of[pairs[2 * k]];
                const int32_t b = row_of[pairs[2 * k + 1]];
                pairs[2 * kept] = lesser(a, b);
                pairs[2 * kept + 1] = greater(a, b);
                kept += int64_t(lesser(a, b) != NO_ROW);
            }
            return kept;
        }
    };

    bool build() {
        return kept_.build(snapshot_.scene(), snapshot_.kept()) &&
               awake_.build(snapshot_.scene(), snapshot_.awake());
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    Strips<Real, D> kept_;
    Strips<Real, D> awake_;
    PairList remembered_;
    bool remembers_ = false;
};

} // namespace cbench::CB_TARGET
