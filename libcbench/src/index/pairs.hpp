// The pairs of the latest frame. While objects sleep, these are the cached pairs of sleepers, the
// pairs among awake objects, and the pairs between the two.
#pragma once

#include "../strips/strips.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class PairFinder {
  public:
    PairFinder(Shared &shared, const Snapshot<Real, D> &snapshot, Workspace<Real, D> &workspace)
        : shared_(shared), snapshot_(snapshot), base_strips_(shared, workspace),
          awake_strips_(shared, workspace) {}

    void begin_frame() {
        awake_strips_.clear();
        if (!snapshot_.is_incremental()) {
            base_strips_.clear();
            is_cached_ = false;
        }
    }

    void find_pairs(PairList &found) {
        if (!build()) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        if (!snapshot_.is_incremental()) {
            base_strips_.find_pairs({snapshot_.scene(), {}}, found);
            return;
        }
        const int32_t *row_of = snapshot_.row_of();
        const PresentFilter present{row_of};
        const RemapFilter remap{row_of};
        if (is_cached_) {
            cached_pairs_.truncate(present.keep(cached_pairs_.rows(), cached_pairs_.count()));
        } else {
            cached_pairs_.begin(shared_.options.allocator, CB_MAX_PAIRS);
            base_strips_.find_pairs({snapshot_.scene(), Filter::of(present)}, cached_pairs_);
            found.tests += cached_pairs_.tests;
            is_cached_ = !cached_pairs_.failed();
            found.fail(cached_pairs_.status());
        }
        found.append(cached_pairs_);
        remap.keep(found.rows(), found.count());
        const Search<Real, D> search{snapshot_.scene(), Filter::of(remap)};
        awake_strips_.find_pairs(search, found);
        awake_strips_.find_pairs_with(base_strips_, search, found);
    }

    // Find the pairs between the frame and copies that follow it in the snapshot. Call `find_pairs`
    // first.
    void find_pairs_with(Strips<Real, D> &copies, const Search<Real, D> &search, PairList &found) {
        copies.find_pairs_with(base_strips_, search, found);
        copies.find_pairs_with(awake_strips_, search, found);
    }

    // Replace the list's contents with the rows that are tested against `row`, as single rows and
    // not as pairs. The partners of `row` in any pairs that the list already holds are included.
    void find_candidates(int32_t row, PairList &found) {
        if (!build()) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        const int64_t paired = found.count();
        Search<Real, D> search{snapshot_.scene(), {}};
        snapshot_.visit_rows([&](int32_t entry, int32_t entry_row) {
            search.watched = entry_row == row ? entry : search.watched;
        });
        base_strips_.find_pairs(search, found);
        awake_strips_.find_pairs(search, found);
        awake_strips_.find_pairs_with(base_strips_, search, found);
        int32_t *rows = found.rows();
        int64_t count = 0;
        for (int64_t k = 0; k < paired; k++) {
            if (rows[2 * k] == row || rows[2 * k + 1] == row) {
                rows[count++] = rows[2 * k] + rows[2 * k + 1] - row;
            }
        }
        for (int64_t k = paired; k < found.count() && !found.failed(); k++) {
            const int32_t entry = rows[2 * k] == search.watched ? rows[2 * k + 1] : rows[2 * k];
            const int32_t other = snapshot_.row_at(entry);
            if (other != NO_ROW && other != row) {
                rows[count++] = other;
            }
        }
        if (!found.failed()) {
            found.truncate(count);
        }
    }

    // Return how many cells were written, or -1 if there is no memory.
    int64_t write_cells(Box<double, D> *cells) {
        return build() ? base_strips_.write_cells(snapshot_.scene(), cells) : -1;
    }

    void add_counters(cb_counters &counters) const { base_strips_.add_counters(counters); }

    [[nodiscard]] const char *validate() const {
        const char *fault = base_strips_.validate(snapshot_.scene(), snapshot_.base());
        return fault != nullptr ? fault
                                : awake_strips_.validate(snapshot_.scene(), snapshot_.awake());
    }

  private:
    // This keeps the pairs of entries whose objects are both unchanged since the snapshot.
    struct PresentFilter {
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

    // This keeps the same pairs as PresentFilter, and converts their entries to rows.
    struct RemapFilter {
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
        return base_strips_.build(snapshot_.scene(), snapshot_.base()) &&
               awake_strips_.build(snapshot_.scene(), snapshot_.awake());
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    Strips<Real, D> base_strips_;
    Strips<Real, D> awake_strips_;
    PairList cached_pairs_;
    bool is_cached_ = false;
};

} // namespace cbench::CB_TARGET
