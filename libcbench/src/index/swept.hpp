// Fast movers: the pairs that touch at any time between two frames.
//
// Strips find the pairs among the boxes around the objects' paths, and each is then tested exactly.
// Those boxes can be far larger than the objects, and three things keep them small:
//
// - Whether two objects touch does not depend on the observer's motion. So objects that move alike,
//   as in a level that scrolls or zooms, form a group, which is searched relative to its motion.
// - A few paths that are far longer than the rest are cut into pieces.
// - If many boxes still overlap without a touch, time is cut into slices, each searched in turn.
//
// To avoid duplicates, a pair is reported only for the two pieces during which it first touches.
//
// What defeats it: a large scene that turns in one frame, or whose objects all jump at random.
#pragma once

#include "../strips/strips.hpp"
#include "pieces.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class SweptFinder {
  public:
    Paths<Real, D> paths;

    SweptFinder(Shared &shared, const Snapshot<Real, D> &snapshot, Workspace<Real, D> &workspace)
        : shared_(shared), snapshot_(snapshot), sample_(workspace.samples[0]),
          group_strips_(shared, workspace), later_strips_(shared, workspace) {}

    void find_pairs(PairList &found) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!groups_.build(allocator, snapshot_.rows())) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        for (int k = 0; k < groups_.count; k++) {
            search_group(groups_.groups[k], found);
        }
        if (found.failed() || !shared_.doubles.reserve(allocator, found.count())) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        paths.write_first_touches(found.rows(), found.count(), shared_.doubles.data());
    }

  private:
    static constexpr int MAX_SLICES = 256;
    // In each slice, a box costs as much as this many overlaps of paths.
    static constexpr double BOX_COST = 1.5;

    // This keeps the pairs of pieces during which their objects first touch, and converts them to
    // rows.
    struct FirstTouchFilter {
        const Paths<Real, D> &paths;
        const Pieces<Real, D> &pieces;
        Observer<Real, D> observer;

        int64_t keep(int32_t *pairs, int64_t count) const {
            constexpr int64_t BLOCK = 128;
            int64_t kept = 0;
            for (int64_t block = 0; block < count; block += BLOCK) {
                const int64_t length = lesser(BLOCK, count - block);
                const int32_t *batch = pairs + 2 * block;
                int32_t rows[2 * BLOCK];
                double times[BLOCK];
                for (int64_t k = 0; k < 2 * length; k++) {
                    rows[k] = pieces.cut_of(batch[k]).row;
                }
                paths.write_first_touches(rows, length, times);
                for (int64_t k = 0; k < length; k++) {
                    const int32_t a = rows[2 * k];
                    const int32_t b = rows[2 * k + 1];
                    const int is_kept = int(times[k] <= 1) & int(a != b) &
                                        int(contains_time(batch[2 * k], times[k])) &
                                        int(contains_time(batch[2 * k + 1], times[k]));
                    pairs[2 * kept] = lesser(a, b);
                    pairs[2 * kept + 1] = greater(a, b);
                    kept += is_kept;
                }
            }
            return kept;
        }

        [[nodiscard]] CB_INLINE bool contains_time(int32_t piece, double time) const {
            const Slice slice = pieces.cut_of(piece).slice;
            return slice.count == 1 ||
                   observer.slice_at(lesser(time, 1.0), slice.count) == slice.number;
        }
    };

    [[nodiscard]] Boxes<Real, D> sampled_before(int32_t at) const {
        return gather(paths.before.data(), sample_.rows.data() + at, sample_.count - at);
    }

    // Return the diagonal travel above which a path is cut, chosen so that few paths exceed it.
    // This also stores each sampled path's diagonal travel in the sample's scores.
    Real choose_max_travel(const Observer<Real, D> &observer) {
        constexpr int VALUE_COUNT = 32;
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            store(sample_.scores.data() + at,
                  observer.diagonal_travel(sampled_before(at), sample_.boxes.boxes_at(at)));
        }
        double lengths[VALUE_COUNT];
        for (int taken = 0; taken < VALUE_COUNT; taken++) {
            const int32_t k = taken * sample_.count / VALUE_COUNT;
            const double travel = paths.is_new[sample_.rows[k]] != 0 ? 0 : sample_.scores[k];
            lengths[taken] = travel + lesser(sample_.size(k, 0), sample_.size(k, 1));
        }
        return Real(clamped(16 * quickselect(lengths, VALUE_COUNT, VALUE_COUNT * 7 / 8),
                            Limits<Real>::MIN_NORMAL, Limits<Real>::LARGE));
    }

    // Double the number of slices for as long as the sample predicts a lower cost.
    int32_t count_slices(const MotionGroup<Real, D> &group, Real max_travel) {
        const Observer<Real, D> observer(group);
        const auto members = int32_t(ceil(group.members.count() / sample_.weight));
        double best_cost = INF;
        for (int32_t slices = 1; slices <= MAX_SLICES; slices *= 2) {
            for (int32_t at = 0; at < sample_.count; at += LANES) {
                const Bits uncut = bits_of(load(sample_.scores.data() + at) <= splat(max_travel));
                const Boxes<Real, D> boxes = observer.pieces(
                    sampled_before(at), sample_.boxes.boxes_at(at), {slices / 2, slices});
                sample_.scratch.put(at, only_lanes(uncut, boxes));
            }
            const double cost =
                slices * (BOX_COST + count_overlaps(members) * sample_.weight / sample_.count);
            if (cost > best_cost) {
                return slices / 2;
            }
            if (cost < 2 * slices * BOX_COST) {
                return slices;
            }
            best_cost = cost;
        }
        return MAX_SLICES;
    }

    // Count the overlapping pairs of sampled pieces that include one of the first `members` pieces.
    [[nodiscard]] double count_overlaps(int32_t members) const {
        const uint8_t *layers = snapshot_.scene().layers;
        int64_t overlaps = 0;
        for (int32_t k = 1; k < sample_.count; k++) {
            const Boxes<Real, D> box = splat(sample_.scratch.box_at(k));
            const int32_t stop = lesser(k, members);
            for (int32_t at = 0; at < stop; at += LANES) {
                Bits hits = overlapping(box, sample_.scratch.boxes_at(at)) & first_lanes(stop - at);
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

    // Find the pairs within a group, and those between it and the later groups.
    void search_group(const MotionGroup<Real, D> &group, PairList &found) {
        const int32_t n = snapshot_.rows();
        const Scene<Real, D> whole = snapshot_.scene();
        int32_t *rows = groups_.rows_in_order.data();
        const FirstTouchFilter filter{paths, pieces_, Observer<Real, D>(group)};
        auto max_travel = Real(INF);
        int32_t slices = group.members.count() > 0 ? 1 : 0;
        if (n - group.members.first > BRUTE_FORCE_MAX_BOXES && slices > 0) {
            const Rows all{rows + group.members.first, n - group.members.first, 0};
            if (!sample_.draw(shared_.options.allocator, whole, all, 2)) {
                found.fail(CB_NO_MEMORY);
                return;
            }
            max_travel = choose_max_travel(filter.observer);
            slices = count_slices(group, max_travel);
        }
        for (int32_t number = 0; number < slices && !found.failed(); number++) {
            const bool is_made =
                pieces_.make(group, {number, slices}, rows, n, whole.layers, max_travel);
            const Scene<Real, D> scene{pieces_.boxes.data(), pieces_.layers.data(),
                                       whole.layers_used};
            group_strips_.clear();
            later_strips_.clear();
            if (!is_made ||
                !group_strips_.build(scene, {0, pieces_.group_count}, pieces_.list.data()) ||
                !later_strips_.build(scene, {pieces_.group_count, pieces_.count},
                                     pieces_.list.data())) {
                found.fail(CB_NO_MEMORY);
                return;
            }
            const Search<Real, D> search{scene, Filter::of(filter)};
            group_strips_.find_pairs(search, found);
            group_strips_.find_pairs_with(later_strips_, search, found);
        }
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    Sample<Real, D> &sample_;
    MotionGroups<Real, D> groups_{paths};
    Strips<Real, D> group_strips_;
    Strips<Real, D> later_strips_;
    Pieces<Real, D> pieces_{shared_.options.allocator, paths};
};

} // namespace cbench::CB_TARGET
