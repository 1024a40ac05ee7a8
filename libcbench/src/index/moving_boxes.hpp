// A vector of boxes that move in a straight line, and a quick test of whether two may touch.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> struct MovingBoxes {
    Boxes<Real, D> start;
    Boxes<Real, D> end;

    [[nodiscard]] CB_INLINE MovingBoxes splat_lane(int lane) const {
        return {splat(box_in_lane(start, lane)), splat(box_in_lane(end, lane))};
    }
};

// Prepare boxes for `may_touch`. They are scaled down, so that no difference overflows, and padded,
// so that two that touch overlap by more than zero.
template <class Real, int D> CB_INLINE Boxes<Real, D> scaled_and_padded(Boxes<Real, D> boxes) {
    const auto padding = [](Reals<Real> side) CB_INLINE_LAMBDA {
        return magnitudes<Real>(side) * splat(Real(Limits<Real>::EPSILON / 8)) +
               splat(Real(Limits<Real>::MIN_NORMAL));
    };
    for (int axis = 0; axis < D; axis++) {
        boxes.low[axis] = boxes.low[axis] * splat(Real(0.125)) - padding(boxes.low[axis]);
        boxes.high[axis] = boxes.high[axis] * splat(Real(0.125)) + padding(boxes.high[axis]);
    }
    return boxes;
}

// Return the lanes in which the boxes may touch. This is the test of paths.hpp, but in the boxes'
// own precision, and so with a margin for rounding.
template <class Real, int D>
CB_INLINE Bits may_touch(const MovingBoxes<Real, D> &a, const MovingBoxes<Real, D> &b) {
    const Reals<Real> never = splat(Real(-INF));
    Reals<Real> first = splat(Real(0));
    Reals<Real> last = splat(Real(1));
    // The time at which a depth is zero is an earliest time if the depth grows, and otherwise a
    // latest time. `limit` is infinity in the first case and minus infinity in the second.
    const auto require = [&](Reals<Real> start_depth, Reals<Real> end_depth) CB_INLINE_LAMBDA {
        const Reals<Real> decrease = start_depth - end_depth;
        const Reals<Real> crossing = start_depth / decrease;
        const Reals<Real> limit = max(decrease * never, never);
        first = max(min(crossing, limit), first);
        last = min(max(crossing, limit), last);
    };
    for (int axis = 0; axis < D; axis++) {
        require(a.start.high[axis] - b.start.low[axis], a.end.high[axis] - b.end.low[axis]);
        require(b.start.high[axis] - a.start.low[axis], b.end.high[axis] - a.end.low[axis]);
    }
    return bits_of(first <= last + splat(Real(16 * Limits<Real>::EPSILON)));
}

} // namespace cbench::CB_TARGET
