// Fast movers: the pairs that touch at any time between two frames.
//
// Strips find the pairs among the boxes around the objects' paths, and each is then tested exactly.
// Those boxes can be far larger than the objects, and three things keep them small:
//
// - Whether two objects touch does not depend on the observer's motion. So objects that move alike,
//   as in a level that scrolls or zooms, form a convoy, which is searched as seen from within.
// - A few paths that are far longer than the rest are cut into pieces.
// - If the paths still overlap in vain, the time is cut into slices, which are searched in turn.
//
// A pair counts only for the two pieces during which it first touches.
//
// What defeats it: a large scene that turns in one frame, or whose objects all jump at random.
#pragma once

#include "../strips/strips.hpp"
#include "pieces.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class SweptFinder {
  public:
    Paths<Real, D> paths;

    SweptFinder(Shared &shared, const Snapshot<Real, D> &snapshot, Workspace<Real, D> &space)
        : shared_(shared), snapshot_(snapshot), sample_(space.samples[0]), own_(shared, space),
          later_(shared, space) {}

    void find_pairs(PairList &found) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!convoys_.form(allocator, snapshot_.rows())) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        for (int k = 0; k < convoys_.count; k++) {
            search_from(convoys_.each[k], found);
        }
        if (found.failed() || !shared_.numbers.reserve(allocator, found.count())) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        paths.write_first_touches(found.rows(), found.count(), shared_.numbers.data());
    }

  private:
    static constexpr int MOST_SLICES = 256;
    static constexpr double BOX_COST = 1.5; // What a box costs in each slice, in overlaps of paths.

    // Keeps the pairs of pieces during which their objects first touch, and names them by rows.
    struct Touching {
        const Paths<Real, D> &paths;
        const Pieces<Real, D> &pieces;
        Observer<Real, D> observer;

        int64_t keep(int32_t *pairs, int64_t count) const {
            constexpr int64_t BLOCK = 128;
            int64_t kept = 0;
            for (int64_t block = 0; block < count; block += BLOCK) {
                const int64_t length = lesser(BLOCK, count - block);
                const int32_t *own = pairs + 2 * block;
                int32_t rows[2 * BLOCK];
                double times[BLOCK];
                for (int64_t k = 0; k < 2 * length; k++) {
                    rows[k] = pieces.cut_of(own[k]).row;
                }
                paths.write_first_touches(rows, length, times);
                for (int64_t k = 0; k < length; k++) {
                    const int32_t a = rows[2 * k];
                    const int32_t b = rows[2 * k + 1];
                    const int counts = int(times[k] <= 1) & int(a != b) &
                                       int(holds(own[2 * k], times[k])) &
                                       int(holds(own[2 * k + 1], times[k]));
                    pairs[2 * kept] = lesser(a, b);
                    pairs[2 * kept + 1] = greater(a, b);
                    kept += counts;
                }
            }
            return kept;
        }

        [[nodiscard]] CB_INLINE bool holds(int32_t piece, double time) const {
            const Slice slice = pieces.cut_of(piece).slice;
            return slice.count == 1 ||
                   observer.slice_at(lesser(time, 1.0), slice.count) == slice.number;
        }
    };

    [[nodiscard]] Boxes<Real, D> sampled_before(int32_t at) const {
        return gather(paths.before.data(), sample_.rows.data() + at, sample_.count - at);
    }

    // The slant past which a path is cut. Few paths are that long. The sample's scores become the
    // slants of its own.
    Real choose_longest(const Observer<Real, D> &observer) {
        constexpr int TAKEN = 32;
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            store(sample_.scores.data() + at,
                  observer.slants(sampled_before(at), sample_.boxes.boxes_at(at)));
        }
        double lengths[TAKEN];
        for (int taken = 0; taken < TAKEN; taken++) {
            const int32_t k = taken * sample_.count / TAKEN;
            const double slant = paths.is_new[sample_.rows[k]] != 0 ? 0 : sample_.scores[k];
            lengths[taken] = slant + lesser(sample_.size(k, 0), sample_.size(k, 1));
        }
        return Real(clamped(16 * value_of_rank(lengths, TAKEN, TAKEN * 7 / 8), Limits<Real>::LEAST,
                            Limits<Real>::VAST));
    }

    // Double the slices for as long as the sample says that it pays.
    int32_t count_slices(const Convoy<Real, D> &convoy, Real longest) {
        const Observer<Real, D> observer(convoy);
        const auto members = int32_t(ceil(convoy.members.count() / sample_.weight));
        double least_cost = ENDLESS;
        for (int32_t slices = 1; slices <= MOST_SLICES; slices *= 2) {
            for (int32_t at = 0; at < sample_.count; at += LANES) {
                const Bits uncut = bits_of(load(sample_.scores.data() + at) <= splat(longest));
                const Boxes<Real, D> own = observer.pieces(
                    sampled_before(at), sample_.boxes.boxes_at(at), {slices / 2, slices});
                sample_.places.put(at, only_lanes(uncut, own));
            }
            const double cost =
                slices * (BOX_COST + count_overlaps(members) * sample_.weight / sample_.count);
            if (cost > least_cost) {
                return slices / 2;
            }
            if (cost < 2 * slices * BOX_COST) {
                return slices;
            }
            least_cost = cost;
        }
        return MOST_SLICES;
    }

    // Count the overlaps of sampled pieces in which one is among the first `members`.
    [[nodiscard]] double count_overlaps(int32_t members) const {
        const uint8_t *layers = snapshot_.scene().layers;
        int64_t overlaps = 0;
        for (int32_t k = 1; k < sample_.count; k++) {
            const Boxes<Real, D> own = splat(sample_.places.box_at(k));
            const int32_t stop = lesser(k, members);
            for (int32_t at = 0; at < stop; at += LANES) {
                Bits hits = overlapping(own, sample_.places.boxes_at(at)) & first_lanes(stop - at);
                for (; hits != 0; hits &= hits - 1) {
                    const int32_t a = sample_.rows[k];
                    const int32_t b = sample_.rows[at + lowest_bit(hits)];
                    const bool are_old = (paths.is_new[a] | paths.is_new[b]) == 0;
                    overlaps += int64_t(are_old &&
                                        has_layer(shared_.collisions.masks[layers[a]], layers[b]));
                }
            }
        }
        return double(overlaps);
    }

    // Find the pairs within a convoy, and those between it and the convoys after it.
    void search_from(const Convoy<Real, D> &convoy, PairList &found) {
        const int32_t n = snapshot_.rows();
        const Scene<Real, D> whole = snapshot_.scene();
        int32_t *rows = convoys_.rows_in_order.data();
        const Touching touching{paths, pieces_, Observer<Real, D>(convoy)};
        auto longest = Real(ENDLESS);
        int32_t slices = convoy.members.count() > 0 ? 1 : 0;
        if (n - convoy.members.first > FEW_BOXES && slices > 0) {
            const Rows all{rows + convoy.members.first, n - convoy.members.first, 0};
            if (!sample_.draw(shared_.options.allocator, whole, all, 2)) {
                found.fail(CB_NO_MEMORY);
                return;
            }
            longest = choose_longest(touching.observer);
            slices = count_slices(convoy, longest);
        }
        for (int32_t number = 0; number < slices && !found.failed(); number++) {
            const bool is_made =
                pieces_.make(convoy, {number, slices}, rows, n, whole.layers, longest);
            const Scene<Real, D> scene{pieces_.boxes.data(), pieces_.layers.data(),
                                       whole.layers_used};
            own_.clear();
            later_.clear();
            if (!is_made || !own_.build(scene, {0, pieces_.own_count}, pieces_.list.data()) ||
                !later_.build(scene, {pieces_.own_count, pieces_.count}, pieces_.list.data())) {
                found.fail(CB_NO_MEMORY);
                return;
            }
            const Search<Real, D> search{scene, Filter::of(touching)};
            own_.find_pairs(search, found);
            own_.find_pairs_with(later_, search, found);
        }
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    Sample<Real, D> &sample_;
    Convoys<Real, D> convoys_{paths};
    Strips<Real, D> own_;
    Strips<Real, D> later_;
    Pieces<Real, D> pieces_{shared_.options.allocator, paths};
};

} // namespace cbench::CB_TARGET
