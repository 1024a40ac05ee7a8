// A tree for one batch of rays that travel far, and mostly along one axis, as down a corridor.
//
// Such a ray crosses nearly every leaf of a tree whose leaves are square. It crosses the fewest if
// their sides are in proportion to how far it travels along each axis. Other questions need square
// leaves, so this is a second tree, which is built only if a sample of the rays shows that it pays.
#pragma once

#include "../tree/traversal.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class RayTree {
  public:
    RayTree(Shared &shared, const Snapshot<Real, D> &snapshot, MortonSort<Real, D> &sorter)
        : shared_(shared), snapshot_(snapshot), tree_(shared, sorter) {}

    // `usual` is the built tree of the snapshot's base. Return a better tree for these rays, or
    // null.
    CB_NOINLINE const Tree<Real, D> *improve_on(const Tree<Real, D> &usual, const Questions &rays) {
        const RaySample before = cast_sample(usual, rays);
        if (before.tests < MIN_TESTS_PER_BOX * snapshot_.base().count()) {
            return nullptr;
        }
        double longest = 0;
        double shortest = INF;
        for (const double travel : before.travel) {
            longest = greater(travel, longest);
            shortest = lesser(travel, shortest);
        }
        if (!(longest > MIN_STRETCH * shortest)) {
            return nullptr;
        }
        Stretch stretch;
        for (int axis = 0; axis < D; axis++) {
            const double unit = greater(shortest, longest / MAX_STRETCH);
            stretch.along[axis] = clamped(before.travel[axis] / unit, 1.0, MAX_STRETCH);
        }
        if (!tree_.build(snapshot_.scene(), snapshot_.base(), stretch)) {
            return nullptr;
        }
        if (snapshot_.is_incremental()) {
            tree_.remap_rows(snapshot_.scene(), snapshot_.row_of());
        }
        return tree_.is_built() && cast_sample(tree_, rays).tests < before.tests ? &tree_ : nullptr;
    }

    // The sample is a small share of a batch of this many rays.
    static constexpr int32_t MIN_RAYS = 512;

  private:
    static constexpr int SAMPLE_SIZE = 24;
    // With fewer tests for each box, the rays cost little more than building a tree does.
    static constexpr double MIN_TESTS_PER_BOX = 32;
    static constexpr double MIN_STRETCH = 4;
    static constexpr double MAX_STRETCH = 0x1p20;

    struct RaySample {
        double tests;     // This is an estimate for the whole batch.
        double travel[D]; // This is in proportion to how far the rays go before they hit.
    };

    RaySample cast_sample(const Tree<Real, D> &tree, const Questions &rays) const {
        Traversal<Real, D> traversal(snapshot_.scene(), snapshot_.base(), tree, snapshot_.row_of());
        RaySample sample{};
        for (int k = 0; k < SAMPLE_SIZE; k++) {
            const int32_t number = stratified_index(k, SAMPLE_SIZE, rays.n);
            traversal.set_layer_filter(rays.layers_for(number, shared_.collisions));
            const double time = cast_ray(rays, number, &traversal, 1).time;
            const MovingBox ray(rays, number, D);
            for (int axis = 0; axis < D; axis++) {
                sample.travel[axis] += fabs(ray.half_move[axis]) * lesser(time, 1.0) / SAMPLE_SIZE;
            }
        }
        sample.tests = double(traversal.tests) * rays.n / SAMPLE_SIZE;
        return sample;
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    Tree<Real, D> tree_;
};

} // namespace cbench::CB_TARGET
