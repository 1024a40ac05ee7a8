// A world whose opposite sides may join. Along an axis that wraps, a box stands for all its copies
// that are a whole number of laps (world lengths) away. Laps are always computed in doubles.
#pragma once

#include "numbers.hpp"

namespace cbench {

struct World {
    int dims = 0;
    // All these are 0 along an axis that does not wrap.
    double low[3] = {};
    double high[3] = {};
    double length[3] = {};
    double inverse[3] = {};

    [[nodiscard]] CB_INLINE bool wraps(int axis) const { return length[axis] > 0; }
    [[nodiscard]] bool wraps() const { return wraps(0) || wraps(1) || wraps(2); }

    [[nodiscard]] bool equals(const World &other) const {
        bool are_equal = true;
        for (int axis = 0; axis < dims; axis++) {
            are_equal = are_equal && low[axis] == other.low[axis] && high[axis] == other.high[axis];
        }
        return are_equal;
    }

    // Return how far the world extends from the origin, which sets the size of rounding errors.
    [[nodiscard]] CB_INLINE double magnitude(int axis) const {
        return greater(-low[axis], high[axis]);
    }

    // Return how many laps to subtract from a coordinate to bring it into the world.
    [[nodiscard]] CB_INLINE double laps_of(double position, int axis) const {
        if (!wraps(axis) || (low[axis] <= position && position < high[axis])) {
            return 0;
        }
        const double laps = floor((position - low[axis]) / length[axis]);
        return moved(position, laps, axis) < low[axis] ? laps - 1 : laps;
    }

    [[nodiscard]] CB_INLINE double moved(double position, double laps, int axis) const {
        return position - laps * length[axis];
    }

    // Return the whole number of laps that is nearest to an offset, or 0 if the axis does not wrap.
    // Ties round to even. Dividing, rather than multiplying by the inverse, keeps ties exact.
    [[nodiscard]] CB_INLINE double nearest_laps(double offset, int axis) const {
        const double laps = rint(offset / length[axis]);
        return fabs(laps) <= DBL_MAX ? laps : 0;
    }

    // Return the offset that leads to the same position by the shortest way round.
    [[nodiscard]] CB_INLINE double shortest(double offset, int axis) const {
        if (!wraps(axis) || fabs(offset) <= length[axis] / 2) {
            return offset;
        }
        return moved(offset, nearest_laps(offset, axis), axis);
    }

    // Return the gap along one axis between the nearest copies of two boxes, or 0 if they overlap.
    [[nodiscard]] double gap(const double *a, const double *b, int axis) const {
        const double from = a[axis] - b[dims + axis];
        const double to = a[dims + axis] - b[axis];
        const double direct_gap = greater(greater(from, -to), 0.0);
        if (!wraps(axis)) {
            return direct_gap;
        }
        if (to - from >= length[axis]) {
            return 0;
        }
        const double laps = nearest_laps(0.5 * from + 0.5 * to, axis);
        const double nearest = greater(moved(from, laps, axis), -moved(to, laps, axis));
        return lesser(greater(nearest, 0.0), direct_gap);
    }

    [[nodiscard]] double distance(const double *a, const double *b) const {
        double gaps[3] = {};
        for (int axis = 0; axis < dims; axis++) {
            gaps[axis] = gap(a, b, axis);
        }
        return length_of(gaps);
    }
};

} // namespace cbench
