// Casting a ray or a shape at one other shape. A ray hits whatever it touches. A shape hits only
// what it penetrates, because otherwise it could never slide along a surface.
#pragma once

#include "../base/casts.hpp"
#include "motion.hpp"

namespace cbench {

// These two tolerances are relative to the magnitude of the coordinates.
constexpr double GRAZE_TOLERANCE = 0x1p-42; // A cast that goes no deeper into a curve only touches.
constexpr double FLOAT32_TOLERANCE = 0x1p-22; // A position that is kept in float32 is off by this.

// A ray is a point that moves. The move is halved, so that no ray's length can overflow.
struct Path {
    Shape mover;
    Vec3 half_move;
    bool is_ray;

    static Path of_ray(const Vec3 &start, const Vec3 &end, int dims) {
        return {point_shape(start, dims), 0.5 * end - 0.5 * start, true};
    }

    static Path of_shape(const Shape &mover, const Vec3 &move) {
        return {mover, 0.5 * move, false};
    }

    [[nodiscard]] Vec3 move() const { return 2 * half_move; }

    [[nodiscard]] Shape at(double time, int dims) const {
        return moved_by(mover, 2 * time * half_move, dims);
    }
};

struct Impact {
    double time = INF; // This is infinity for a miss.
    int sides = 0;     // This is as in cb_hit. A curve counts one side for each axis of its normal.
    Vec3 normal;       // This is zero if the mover began inside.
    Vec3 escape; // If the mover began inside a curve, this is the shortest move that frees it.
    // The mover's core touches this box when its bounds touch those of the copy that was hit.
    Shape limits{};

    [[nodiscard]] bool is_hit() const { return time <= 1; }
    [[nodiscard]] bool began_inside() const { return normal.is_zero(); }
};

inline void cast_at_box(const Path &path, const Shape &box, int dims, Impact &impact) {
    const MovingBox mover(path.mover.box, path.mover.box + dims, path.half_move.at);
    cb_hit hit{};
    if (find_hit(mover, path.is_ray, box.box, dims, hit)) {
        impact.time = hit.time;
        impact.sides = hit.sides;
        impact.normal = {{double(hit.normal[0]), double(hit.normal[1]), double(hit.normal[2])}};
    }
}

// A component within `tolerance` of 0 is dropped, so that a flat side has an exact normal.
inline void write_normal(const RelativeMotion &motion, double tolerance, Impact &impact) {
    Vec3 normal = motion.offset_at(impact.time);
    if (dot(normal, normal) == 0) { // The radius is lost in rounding.
        normal = Vec3::of(motion.changes, motion.dims);
    }
    const double largest = greater(greater(fabs(normal[0]), fabs(normal[1])), fabs(normal[2]));
    if (!(largest > 0 && largest <= DBL_MAX)) {
        return;
    }
    for (double &component : normal.at) {
        const bool is_noise = fabs(component) <= tolerance && fabs(component) < largest;
        component = is_noise ? 0 : component / largest;
    }
    const double length = sqrt(dot(normal, normal));
    for (int axis = 0; axis < motion.dims; axis++) {
        impact.normal[axis] = normal[axis] / length;
        impact.sides += int(normal[axis] != 0);
    }
}

inline void cast_ray_at_curve(const RelativeMotion &motion, const Vec3 &move, Impact &impact) {
    impact.time = motion.first_touch();
    // As with a box, the hit has a normal only if the ray enters from the surface.
    const Vec3 offset = motion.offset_at(0);
    const bool is_inside = dot(offset, offset) < motion.radius_sum * motion.radius_sum;
    if (impact.is_hit() && !(impact.time == 0 && (is_inside || dot(offset, move) >= 0))) {
        write_normal(motion, 0, impact);
    }
}

// At least one of the two shapes is round. Floats cannot put a shape exactly on a curve, so a very
// shallow overlap counts as touching.
inline void cast_shape_at_curve(const RelativeMotion &motion, const Path &path, Impact &impact) {
    double magnitude = motion.radius_sum;
    double length = 0;
    for (int side = 0; side < 2 * motion.dims; side++) {
        magnitude = greater(fabs(path.mover.box[side]), magnitude);
        length = greater(fabs(motion.changes[side]), length);
    }
    const Vec3 offset = motion.offset_at(0);
    const double distance = sqrt(dot(offset, offset));
    const double depth = motion.radius_sum - distance;
    if (depth > lesser(FLOAT32_TOLERANCE * magnitude, motion.radius_sum / 64)) {
        impact.time = 0;
        for (int axis = 0; axis < motion.dims && distance > 0; axis++) {
            impact.escape[axis] = offset[axis] / distance * depth;
        }
        return;
    }
    const double tolerance = lesser(GRAZE_TOLERANCE * (magnitude + length), motion.radius_sum / 64);
    RelativeMotion shrunk = motion;
    shrunk.radius_sum = lesser(motion.radius_sum, distance) - tolerance;
    if (shrunk.first_touch() <= 1) {
        impact.time = motion.first_touch();
    }
    if (impact.is_hit()) {
        write_normal(motion, tolerance, impact);
    }
}

inline Impact cast_at_copy(const Path &path, const Shape &copy, int dims) {
    Impact impact;
    const double radius_sum = path.mover.radius + copy.radius;
    if (radius_sum == 0) {
        cast_at_box(path, copy, dims, impact);
    } else {
        const RelativeMotion motion(path.mover, point_shape(path.move(), dims), copy, {}, dims);
        if (path.is_ray) {
            cast_ray_at_curve(motion, path.move(), impact);
        } else {
            cast_shape_at_curve(motion, path, impact);
        }
    }
    for (int axis = 0; axis < dims; axis++) {
        impact.limits.box[axis] = copy.box[axis] - radius_sum;
        impact.limits.box[dims + axis] = copy.box[dims + axis] + radius_sum;
    }
    return impact;
}

inline Impact first_impact(const World &world, const Path &path, const Shape &other) {
    if (!world.wraps()) {
        return cast_at_copy(path, other, world.dims);
    }
    NearestCopies copies(world, path.mover, other, path.move());
    Impact first;
    do {
        const Impact impact = cast_at_copy(path, copies.current, world.dims);
        if (impact.time < first.time || (impact.time == first.time && impact.sides < first.sides)) {
            first = impact;
        }
    } while (copies.next(lesser(first.time, 1.0)));
    return first;
}

} // namespace cbench
