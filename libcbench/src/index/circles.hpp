// The pairs of circles or spheres. A crowd of about one size goes to a cell list. Otherwise the
// pairs of their boxes are found first, and then filtered a vector at a time.
#pragma once

#include "../circles/crowded.hpp"
#include "../simd/pairs.hpp"
#include "../strips/strips.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

// This gives access to a frame's circles by row.
template <class Real, int D> class FrameCircles {
  public:
    // `entry_of` maps each row to its entry in the snapshot. It is null if the two are equal.
    FrameCircles(const Shared &shared, const Snapshot<Real, D> &snapshot, const int32_t *entry_of)
        : world_(shared.world), input_circles_(shared.circles), boxes_(snapshot.scene().boxes),
          entry_of_(entry_of) {
        for (int axis = 0; axis < D; axis++) {
            if (world_.wraps(axis)) {
                const double length = world_.length[axis];
                max_direct_squared_ = lesser(0.99 * length * length, max_direct_squared_);
            }
        }
    }

    // In a frame of boxes, a row's circle is the largest that fits in its box, around the centre.
    [[nodiscard]] CB_INLINE Circle at(int32_t row) const {
        if (input_circles_ != nullptr) {
            return input_circles_[row];
        }
        const Box<Real, D> &box = boxes_[entry_of_ != nullptr ? entry_of_[row] : row];
        Circle circle{{}, INF};
        for (int axis = 0; axis < D; axis++) {
            circle.centre[axis] = 0.5 * box.low[axis] + 0.5 * box.high[axis];
            circle.radius = lesser(0.5 * box.high[axis] - 0.5 * box.low[axis], circle.radius);
        }
        return circle;
    }

    // Given pairs of overlapping boxes, return the lanes whose circles touch. The vector test works
    // from the boxes, in their precision, with all lengths doubled. A pair that is within rounding
    // error of touching, or whose shortest way may cross a seam, is tested exactly.
    [[nodiscard]] CB_INLINE Bits passing(PairColumn first, PairColumn second) const {
        const Boxes<Real, D> a = boxes_at(first);
        const Boxes<Real, D> b = boxes_at(second);
        Reals<Real> diameters[] = {splat(Real(INF)), splat(Real(INF))};
        Reals<Real> squared = splat(Real(0));
        Reals<Real> size = squared;
        Reals<Real> distance_from_origin = squared;
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> sides[] = {a.high[axis] - a.low[axis], b.high[axis] - b.low[axis]};
            const Reals<Real> offset = (b.low[axis] - a.low[axis]) + (b.high[axis] - a.high[axis]);
            diameters[0] = min(sides[0], diameters[0]);
            diameters[1] = min(sides[1], diameters[1]);
            squared = squared + offset * offset;
            size = size + (sides[0] + sides[1]);
            // Converting between a box and its circle rounds doubles, but not floats.
            if constexpr (sizeof(Real) == sizeof(double)) {
                distance_from_origin = distance_from_origin + magnitudes<Real>(a.low[axis]);
            }
        }
        const Reals<Real> reach = diameters[0] + diameters[1];
        const Reals<Real> excess = squared - reach * reach;
        const Reals<Real> tolerance =
            size * (size + distance_from_origin) * splat(Real(32 * EPSILON)) +
            splat(Real(Limits<Real>::MIN_NORMAL / EPSILON));
        const Bits certain = bits_of((tolerance <= magnitudes<Real>(excess)) &
                                     (squared <= splat(Real(max_direct_squared_))));
        const Bits touching = bits_of(excess <= splat(Real(0))) & certain;
        return certain == ALL_LANES ? touching
                                    : touching | test_exactly(first, ~certain & ALL_LANES);
    }

  private:
    static constexpr double EPSILON = Limits<Real>::EPSILON;

    [[nodiscard]] CB_INLINE Boxes<Real, D> boxes_at(PairColumn rows) const {
        if (entry_of_ == nullptr) {
            return gather(boxes_, rows);
        }
        int32_t entries[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            entries[lane] = entry_of_[rows[lane]];
        }
        return gather(boxes_, entries);
    }

    [[nodiscard]] CB_NOINLINE Bits test_exactly(PairColumn first, Bits lanes) const {
        const PairColumn second{first.rows + 1};
        Bits touching = 0;
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = lowest_bit(lanes);
            touching |= Bits(touch(world_, at(first[lane]), at(second[lane]))) << lane;
        }
        return touching;
    }

    const World &world_;
    const Circle *input_circles_;
    const Box<Real, D> *boxes_;
    const int32_t *entry_of_;
    // While (2 * distance)^2 is at most this, the shortest way crosses no seam.
    double max_direct_squared_ = Limits<Real>::MAX_FINITE;
};

template <class Real, int D> class CircleFinder {
  public:
    CircleFinder(Shared &shared, const Snapshot<Real, D> &snapshot)
        : shared_(shared), snapshot_(snapshot), crowded_(shared) {}

    // Return false, without finding any pairs, if the circles are not crowded.
    bool find_crowded_pairs(const FrameCircles<Real, D> &circles, PairList &found) {
        const int32_t n = snapshot_.rows();
        const Layers layers = snapshot_.scene().layers_used;
        if (n <= BRUTE_FORCE_MAX_BOXES || !shared_.collisions.all_collide(layers, layers)) {
            return false;
        }
        // A sample is never more spread out than the whole frame, so it rejects most frames
        // cheaply.
        CircleStats sample;
        for (int k = 0; k < SAMPLE_SIZE; k++) {
            sample.add(circles.at(stratified_index(k, SAMPLE_SIZE, n)));
        }
        if (!sample.suits_cells(shared_.world, n, 2 * sample.max_radius)) {
            return false;
        }
        if (shared_.circles != nullptr) {
            return crowded_.find_pairs(shared_.circles, n, found);
        }
        if (!inscribed_.reserve(shared_.options.allocator, n)) {
            return false;
        }
        for (int32_t row = 0; row < n; row++) {
            inscribed_[row] = circles.at(row);
        }
        return crowded_.find_pairs(inscribed_.data(), n, found);
    }

    // Of the listed pairs of boxes, keep those whose circles touch.
    static void keep_touching(const FrameCircles<Real, D> circles, PairList &found) {
        if (!found.failed()) {
            found.truncate(keep_passing(found.rows(), found.count(), circles));
        }
    }

    [[nodiscard]] const char *validate() const { return crowded_.validate(); }

  private:
    static constexpr int SAMPLE_SIZE = 32;

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    CrowdedFinder<D> crowded_;
    Buffer<Circle> inscribed_;
};

} // namespace cbench::CB_TARGET
