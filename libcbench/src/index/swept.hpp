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
// If a sample shows that the boxes would still overlap too much, as when a scene turns in one
// frame, path_tree.hpp searches instead.
#pragma once

#include "path_tree.hpp"
#include "swept_plan.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class SweptFinder {
  public:
    Paths<Real, D> paths;

    SweptFinder(Shared &shared, const Snapshot<Real, D> &snapshot, Workspace<Real, D> &workspace)
        : shared_(shared), snapshot_(snapshot), sample_(workspace.samples[0]),
          group_strips_(shared, workspace), later_strips_(shared, workspace) {}

    void find_pairs(PairList &found) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!groups_.build(allocator, snapshot_.rows()) || !make_plans()) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        if (uses_tree_) {
            tree_.find_pairs(groups_.rows_in_order.data(), snapshot_.rows(),
                             snapshot_.scene().layers, found);
        } else {
            for (int k = 0; k < groups_.count; k++) {
                search_group(groups_.groups[k], plans_[k], found);
            }
        }
        if (found.failed() || !shared_.doubles.reserve(allocator, found.count())) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        paths.write_first_touches(found.rows(), found.count(), shared_.doubles.data());
    }

  private:
    using Planner = SweptPlanner<Real, D>;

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

    // Return false if there is no memory.
    bool make_plans() {
        const int32_t n = snapshot_.rows();
        const Scene<Real, D> scene = snapshot_.scene();
        Planner planner(paths, scene.layers, shared_.collisions, sample_);
        double cost = 0;
        // The first group comes last, which leaves a sample of the whole scene.
        for (int k = groups_.count - 1; k >= 0; k--) {
            const int32_t first = groups_.groups[k].members.first;
            const Rows rest{groups_.rows_in_order.data() + first, n - first, 0};
            plans_[k] = {};
            if (rest.count > BRUTE_FORCE_MAX_BOXES) {
                if (!sample_.draw(shared_.options.allocator, scene, rest, Planner::SAMPLE_FACTOR)) {
                    return false;
                }
                plans_[k] = planner.plan(groups_.groups[k]);
                cost += plans_[k].cost;
            }
        }
        uses_tree_ = cost > Planner::TREE_BOX_COST * n && cost > planner.tree_cost();
        return true;
    }

    // Find the pairs within a group, and those between it and the later groups.
    void search_group(const MotionGroup<Real, D> &group, const SweptPlan &plan, PairList &found) {
        const int32_t n = snapshot_.rows();
        const Scene<Real, D> whole = snapshot_.scene();
        const int32_t *rows = groups_.rows_in_order.data();
        const FirstTouchFilter filter{paths, pieces_, Observer<Real, D>(group)};
        const int32_t slices = group.members.count() > 0 ? plan.slices : 0;
        for (int32_t number = 0; number < slices && !found.failed(); number++) {
            const bool is_made =
                pieces_.make(group, {number, slices}, rows, n, whole.layers, Real(plan.max_travel));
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
    SweptPlan plans_[MotionGroups<Real, D>::MAX_GROUPS];
    bool uses_tree_ = false;
    PathTree<Real, D> tree_{shared_, paths};
    Pieces<Real, D> pieces_{shared_.options.allocator, paths};
};

} // namespace cbench::CB_TARGET
