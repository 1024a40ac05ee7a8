// Boxes and circles, in a world that may wrap.
//
// A shape is the set of points within a radius of a box, which is called its *core*. A box has a
// radius of 0, and a circle's core is a point. So one rule serves every combination: two shapes
// touch if their cores are at most the sum of their radii apart.
//
// A *side* is an index into a box's coordinates: first the low side of each axis, then the high.
#pragma once

#include "../base/world.hpp"
#include "cbench.h"

namespace cbench {

using Shape = cb_shape;

constexpr int NO_SIDE = -1;
// Bounds are padded by this share of their coordinates, so that rounding loses no touch.
constexpr double BOUNDS_SLACK = 0x1p-46;

// In 2D, the last component is 0.
struct Vec3 {
    double at[3] = {};

    double &operator[](int axis) { return at[axis]; }
    double operator[](int axis) const { return at[axis]; }
    [[nodiscard]] bool is_zero() const { return at[0] == 0 && at[1] == 0 && at[2] == 0; }

    static Vec3 of(const double *components, int dims) {
        return {{components[0], components[1], dims == 3 ? components[2] : 0}};
    }
};

inline Vec3 operator+(const Vec3 &a, const Vec3 &b) {
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2]}};
}
inline Vec3 operator*(double scale, const Vec3 &a) {
    return {{scale * a[0], scale * a[1], scale * a[2]}};
}
inline Vec3 operator-(const Vec3 &a, const Vec3 &b) {
    return {{a[0] - b[0], a[1] - b[1], a[2] - b[2]}};
}
inline double dot(const Vec3 &a, const Vec3 &b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }
inline double length_of(const Vec3 &a) { return length_of({fabs(a[0]), fabs(a[1]), fabs(a[2])}); }

// Return the side whose normal this is, or NO_SIDE if the normal is slanted or zero.
inline int side_of(const Vec3 &normal, int dims) {
    if (int(normal[0] != 0) + int(normal[1] != 0) + int(normal[2] != 0) != 1) {
        return NO_SIDE;
    }
    const int axis = int(normal[1] != 0) + 2 * int(normal[2] != 0);
    return normal[axis] < 0 ? axis : dims + axis;
}

inline int axis_of(int side, int dims) { return side < dims ? side : side - dims; }

inline Vec3 normal_of(int side, int dims) {
    Vec3 normal;
    normal[axis_of(side, dims)] = side < dims ? -1 : 1;
    return normal;
}

inline Shape box_shape(const double *box, int dims) {
    if (dims == 2) {
        return {{box[0], box[1], box[2], box[3], 0, 0}, 0};
    }
    return {{box[0], box[1], box[2], box[3], box[4], box[5]}, 0};
}

inline Shape point_shape(const Vec3 &point, int dims, double radius = 0) {
    if (dims == 2) {
        return {{point[0], point[1], point[0], point[1], 0, 0}, radius};
    }
    return {{point[0], point[1], point[2], point[0], point[1], point[2]}, radius};
}

inline double middle_of(const double *box, int axis, int dims) {
    return 0.5 * box[axis] + 0.5 * box[dims + axis];
}

inline Shape moved_by(Shape shape, const Vec3 &move, int dims) {
    for (int axis = 0; axis < dims; axis++) {
        shape.box[axis] += move[axis];
        shape.box[dims + axis] += move[axis];
    }
    return shape;
}

// Widen a box along one axis. It stays finite.
inline void pad(double *box, int axis, int dims, double padding) {
    box[axis] = greater(box[axis] - padding, -DBL_MAX);
    box[dims + axis] = lesser(box[dims + axis] + padding, DBL_MAX);
}

inline Shape bounds_of(Shape shape, int dims) {
    if (shape.radius > 0) {
        for (int axis = 0; axis < dims; axis++) {
            const double slack = BOUNDS_SLACK * (shape.radius + fabs(shape.box[axis]));
            pad(shape.box, axis, dims, shape.radius + slack);
        }
        shape.radius = 0;
    }
    return shape;
}

inline bool is_valid(const Shape &shape, int dims) {
    bool is_fine = shape.radius >= 0;
    for (int axis = 0; axis < dims; axis++) {
        const double low = shape.box[axis];
        const double high = shape.box[dims + axis];
        is_fine = is_fine && -DBL_MAX <= low - shape.radius && high + shape.radius <= DBL_MAX &&
                  (shape.radius > 0 ? low == high : low <= high);
    }
    return is_fine;
}

// This is correct at any magnitude.
inline bool touch(const World &world, const Shape &a, const Shape &b) {
    const double scale = scale_for_squaring(a.radius + b.radius);
    const double reach = a.radius * scale + b.radius * scale;
    double sum = 0;
    for (int axis = 0; axis < world.dims; axis++) {
        const double gap = world.gap(a.box, b.box, axis) * scale;
        sum += gap * gap;
    }
    return sum <= reach * reach;
}

inline double distance_between(const World &world, const Shape &point, const Shape &shape) {
    return greater(world.distance(point.box, shape.box) - shape.radius, 0.0);
}

// Replace a box, along an axis that wraps, with its copy whose low side is in the world. That is
// padded by the error of moving it there, and is never much longer than the world.
inline void move_into_world(const World &world, double *box, int axis) {
    double &low = box[axis];
    double &high = box[world.dims + axis];
    const double error = 8 * DBL_EPSILON * (greater(-low, high) + world.magnitude(axis));
    if (high - low + 2 * error >= world.length[axis]) {
        low = world.low[axis];
        high = world.high[axis];
        pad(box, axis, world.dims, 8 * DBL_EPSILON * world.magnitude(axis));
        return;
    }
    const double laps = world.laps_of(low, axis);
    low = world.moved(low, laps, axis) - error;
    high = world.moved(high, laps, axis) + error;
}

// Return the copy of a point that lies in the world, along the axes that wrap.
inline Vec3 wrapped_into(const World &world, Vec3 point) {
    for (int axis = 0; axis < world.dims; axis++) {
        const double low = world.low[axis];
        if (world.wraps(axis) && !(low <= point[axis] && point[axis] <= world.high[axis])) {
            const double offset = fmod(point[axis] - low, world.length[axis]);
            point[axis] = low + (offset < 0 ? offset + world.length[axis] : offset);
        }
    }
    return point;
}

} // namespace cbench
