// Choosing how to search a motion group, from a sample of the paths, and estimating what that
// costs.
#pragma once

#include "../strips/strips.hpp"
#include "moving_boxes.hpp"
#include "pieces.hpp"

namespace cbench::CB_TARGET {

struct SweptPlan {
    int32_t slices = 1;
    double max_travel = INF; // A path is cut into pieces if its diagonal travel exceeds this.
    double cost = 0;         // The unit is one overlap of the boxes around two paths.
};

// The sample is of a group's members, followed by those of the later groups.
template <class Real, int D> class SweptPlanner {
  public:
    static constexpr double SAMPLE_FACTOR = 2;

    SweptPlanner(const Paths<Real, D> &paths, const uint8_t *layers, const Collisions &collisions,
                 Sample<Real, D> &sample)
        : paths_(paths), layers_(layers), collisions_(collisions), sample_(sample) {}

    // Double the number of slices for as long as the sample predicts a lower cost.
    CB_NOINLINE SweptPlan plan(const MotionGroup<Real, D> &group) {
        const Observer<Real, D> observer(group);
        const auto members = int32_t(ceil(group.members.count() / sample_.weight));
        const double box_cost = BOX_COST * sample_.count * sample_.weight;
        SweptPlan best{1, choose_max_travel(observer), INF};
        for (int32_t slices = 1; slices <= MAX_SLICES && best.cost > slices * box_cost;
             slices *= 2) {
            for (int32_t at = 0; at < sample_.count; at += LANES) {
                sample_.scratch.put(at, observer.pieces(before_at(at), sample_.boxes.boxes_at(at),
                                                        {slices / 2, slices}));
            }
            const double cost = slices * (box_cost + estimate_overlaps(members, best.max_travel));
            if (cost > best.cost) {
                break;
            }
            best = {slices, best.max_travel, cost};
        }
        return best;
    }

    // Estimate the cost of searching all the sample's set with the tree of paths instead.
    [[nodiscard]] CB_NOINLINE double tree_cost() const {
        int64_t touches = 0;
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            const MovingBoxes<Real, D> others{before_at(at), sample_.boxes.boxes_at(at)};
            for (int32_t k = at + 1; k < sample_.count; k++) {
                const MovingBoxes<Real, D> box{splat(paths_.before[sample_.rows[k]]),
                                               splat(sample_.boxes.box_at(k))};
                Bits hits = may_touch(box, others) & first_lanes(k - at);
                for (; hits != 0; hits &= hits - 1) {
                    touches += int(collide(k, at + lowest_bit(hits)));
                }
            }
        }
        return sample_.weight *
               (TREE_BOX_COST * sample_.count + TREE_TOUCH_COST * double(touches) * sample_.weight);
    }

    // In the tree, a box costs this much, and a pair that touches costs this much more.
    static constexpr double TREE_BOX_COST = 12;
    static constexpr double TREE_TOUCH_COST = 10;

  private:
    static constexpr int MAX_SLICES = 256;
    static constexpr double BOX_COST = 1.5; // A box costs this much in each slice.

    [[nodiscard]] Boxes<Real, D> before_at(int32_t at) const {
        return gather(paths_.before.data(), sample_.rows.data() + at, sample_.count - at);
    }

    [[nodiscard]] bool collide(int32_t k, int32_t other) const {
        return has_layer(collisions_.masks[layers_[sample_.rows[k]]], layers_[sample_.rows[other]]);
    }

    // Return a limit that few paths exceed. This also stores each sampled path's diagonal travel in
    // the sample's scores.
    double choose_max_travel(const Observer<Real, D> &observer) {
        constexpr int VALUE_COUNT = 32;
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            store(sample_.scores.data() + at,
                  observer.diagonal_travel(before_at(at), sample_.boxes.boxes_at(at)));
        }
        double lengths[VALUE_COUNT];
        for (int taken = 0; taken < VALUE_COUNT; taken++) {
            const int32_t k = taken * sample_.count / VALUE_COUNT;
            const double travel = paths_.is_new[sample_.rows[k]] != 0 ? 0 : sample_.scores[k];
            lengths[taken] = travel + lesser(sample_.size(k, 0), sample_.size(k, 1));
        }
        return Real(clamped(16 * quickselect(lengths, VALUE_COUNT, VALUE_COUNT * 7 / 8),
                            Limits<Real>::MIN_NORMAL, Limits<Real>::LARGE));
    }

    // Estimate how many pairs of pieces overlap in a slice. Only those count that include one of
    // the first `members` of the sample.
    [[nodiscard]] double estimate_overlaps(int32_t members, double max_travel) const {
        const auto is_long = [&](int32_t k) { return sample_.scores[k] > max_travel; };
        int64_t overlaps[2] = {}; // These are without a long path, and with one.
        int32_t long_count = 0;
        for (int32_t k = 0; k < sample_.count; k++) {
            const Boxes<Real, D> box = splat(sample_.scratch.box_at(k));
            const int32_t stop = lesser(k, members);
            long_count += int32_t(is_long(k));
            for (int32_t at = 0; at < stop; at += LANES) {
                Bits hits = overlapping(box, sample_.scratch.boxes_at(at)) & first_lanes(stop - at);
                for (; hits != 0; hits &= hits - 1) {
                    const int32_t other = at + lowest_bit(hits);
                    const bool are_old =
                        (paths_.is_new[sample_.rows[k]] | paths_.is_new[sample_.rows[other]]) == 0;
                    overlaps[int(is_long(k) || is_long(other))] +=
                        int(are_old && collide(k, other));
                }
            }
        }
        // Cutting a path into so many pieces divides the area that they cover by as much.
        const double cuts = greater(max_cuts(sample_.count, greater(long_count, 1)), 1);
        return (double(overlaps[0]) + double(overlaps[1]) / cuts) * sample_.weight * sample_.weight;
    }

    const Paths<Real, D> &paths_;
    const uint8_t *layers_;
    const Collisions &collisions_;
    Sample<Real, D> &sample_;
};

} // namespace cbench::CB_TARGET
