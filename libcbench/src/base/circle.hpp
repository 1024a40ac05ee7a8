// A circle or a sphere, and the test of whether two touch.
#pragma once

#include "world.hpp"

namespace cbench {

struct Circle {
    double centre[3]; // In 2D, the last coordinate is 0.
    double radius;
};

// This test decides the pairs that the vector tests cannot. It is correct at any magnitude.
CB_NOINLINE inline bool touch(const World &world, const Circle &a, const Circle &b) {
    const double scale = scale_for_squaring(a.radius + b.radius);
    const double reach = a.radius * scale + b.radius * scale;
    double sum = 0;
    for (int axis = 0; axis < world.dims; axis++) {
        double offset = 0;
        if (scale < 1 && !world.wraps(axis)) {
            offset = b.centre[axis] * scale - a.centre[axis] * scale;
        } else {
            offset = world.shortest(b.centre[axis] - a.centre[axis], axis) * scale;
        }
        sum += offset * offset;
    }
    return sum <= reach * reach;
}

} // namespace cbench
