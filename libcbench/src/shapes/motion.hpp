// When two shapes first touch, while each of their sides moves in a straight line.
#pragma once

#include "shape.hpp"

namespace cbench {

// This describes two shapes while time runs from 0 to 1. A *change* is a shape's end less its
// start.
class RelativeMotion {
  public:
    int dims;
    // For each side of the second core, this is how far the first lies outside it at time 0.
    double gaps[6] = {};
    double changes[6] = {}; // This is how much each gap grows by time 1.
    double radius_sum;
    double radius_growth;

    RelativeMotion(const Shape &a, const Shape &a_change, const Shape &b, const Shape &b_change,
                   int dimensions)
        : dims(dimensions), radius_sum(a.radius + b.radius),
          radius_growth(a_change.radius + b_change.radius) {
        for (int low = 0; low < dims; low++) {
            const int high = dims + low;
            gaps[low] = b.box[low] - a.box[high];
            changes[low] = b_change.box[low] - a_change.box[high];
            gaps[high] = a.box[low] - b.box[high];
            changes[high] = a_change.box[low] - b_change.box[high];
        }
    }

    // Return the shortest vector from the second core to the first.
    [[nodiscard]] Vec3 offset_at(double time) const {
        Vec3 offset;
        for (int axis = 0; axis < dims; axis++) {
            offset[axis] =
                greater(gap_at(dims + axis, time), 0.0) - greater(gap_at(axis, time), 0.0);
        }
        return offset;
    }

    // Return infinity if the shapes never touch. While no gap changes its sign, the offset between
    // the cores moves in a straight line. So this goes through those spans of time in order.
    [[nodiscard]] double first_touch() const {
        for (double start = 0;;) {
            const double reach = radius_sum + start * radius_growth;
            if (const Vec3 offset = offset_at(start); dot(offset, offset) <= reach * reach) {
                return start;
            }
            if (start == 1) {
                return INF;
            }
            double stop = 1;
            for (int side = 0; side < 2 * dims; side++) {
                const double crossing = changes[side] != 0 ? -gaps[side] / changes[side] : 1;
                if (start < crossing && crossing < stop) {
                    stop = crossing;
                }
            }
            if (const double time = start + time_until_touch(start, stop); time <= stop) {
                return time;
            }
            start = stop;
        }
    }

  private:
    [[nodiscard]] double gap_at(int side, double time) const {
        return gaps[side] + time * changes[side];
    }

    // Return how long after `start` two separate shapes would touch, if their span never ended.
    // That is the least positive root of |p + t v| = r + t g. The usual discriminant subtracts two
    // large numbers when a small circle is far away, so it is written as |r v - g p|^2 - |p x v|^2.
    [[nodiscard]] double time_until_touch(double start, double stop) const {
        Vec3 p;
        Vec3 v;
        const double r = radius_sum + start * radius_growth;
        double max_speed = fabs(radius_growth);
        for (int side = 0; side < 2 * dims; side++) {
            if (gap_at(side, 0.5 * start + 0.5 * stop) > 0) {
                p[axis_of(side, dims)] = gap_at(side, start);
                v[axis_of(side, dims)] = changes[side];
                max_speed = greater(fabs(changes[side]), max_speed);
            }
        }
        // Speeds are scaled by a power of two, so that the squares of a long ray do not overflow.
        int exponent = 0;
        frexp(max_speed, &exponent);
        const double g = ldexp(radius_growth, -exponent);
        for (double &speed : v.at) {
            speed = ldexp(speed, -exponent);
        }
        const double closing = r * g - dot(p, v);
        double discriminant = 0;
        for (int axis = 0; axis < 3; axis++) {
            const int other = (axis + 1) % 3;
            const double along = r * v[axis] - g * p[axis];
            const double across = p[axis] * v[other] - p[other] * v[axis];
            discriminant += along * along - across * across;
        }
        if (discriminant < 0 || closing + sqrt(discriminant) <= 0) {
            return INF;
        }
        return ldexp(greater(dot(p, p) - r * r, 0.0) / (closing + sqrt(discriminant)), -exponent);
    }
};

// In a world that wraps, a shape has many copies, and only the nearest can be the first to be
// touched. This iterates over the copies that are nearest to a moving shape, in the order of time.
class NearestCopies {
  public:
    Shape current;

    // `speeds` is the move of `mover`'s middle, as seen from `other`.
    NearestCopies(const World &world, const Shape &mover, const Shape &other, const Vec3 &speeds)
        : current(other), world_(world), original_(other) {
        for (int axis = 0; axis < world.dims; axis++) {
            if (world.wraps(axis)) {
                const double offset =
                    middle_of(mover.box, axis, world.dims) - middle_of(other.box, axis, world.dims);
                offsets_[axis] = remainder(offset, world.length[axis]);
                first_laps_[axis] = world.nearest_laps(offset - offsets_[axis], axis);
                speeds_[axis] = speeds[axis];
                place(axis);
            }
        }
    }

    // Advance to the next copy that becomes the nearest, unless that is past the deadline.
    bool next(double deadline) {
        int soonest = -1;
        for (int axis = 0; axis < world_.dims; axis++) {
            if (speeds_[axis] != 0) {
                const double halfway = laps_[axis] + (speeds_[axis] > 0 ? 0.5 : -0.5);
                const double time =
                    (halfway * world_.length[axis] - offsets_[axis]) / speeds_[axis];
                if (time < deadline) {
                    soonest = axis;
                    deadline = time;
                }
            }
        }
        // A speed that has overflowed would never pass the deadline.
        if (soonest < 0 || fabs(laps_[soonest]) > 2 * CB_MAX_LAPS) {
            return false;
        }
        laps_[soonest] += speeds_[soonest] > 0 ? 1 : -1;
        place(soonest);
        return true;
    }

  private:
    void place(int axis) {
        const double shift = (first_laps_[axis] + laps_[axis]) * world_.length[axis];
        current.box[axis] = original_.box[axis] + shift;
        current.box[world_.dims + axis] = original_.box[world_.dims + axis] + shift;
    }

    const World &world_;
    const Shape &original_;
    Vec3 offsets_; // These run from the first copy's middle to the mover's, at time 0.
    Vec3 speeds_;
    Vec3 first_laps_;
    Vec3 laps_; // These are counted from the first copy.
};

// A shape goes from `start` to `end`, the shortest way round.
struct Trajectory {
    Shape start;
    Shape end;
    Shape change{};

    Trajectory(const World &world, const Shape &from, const Shape &to) : start(from), end(to) {
        const int dims = world.dims;
        for (int axis = 0; axis < dims; axis++) {
            const double offset = middle_of(to.box, axis, dims) - middle_of(from.box, axis, dims);
            const double laps = world.wraps(axis) ? world.nearest_laps(offset, axis) : 0;
            for (int side = axis; side < 2 * dims; side += dims) {
                start.box[side] = world.moved(from.box[side], -laps, axis);
                change.box[side] = to.box[side] - start.box[side];
            }
        }
        change.radius = to.radius - from.radius;
    }
};

inline double first_touch(const World &world, const Trajectory &a, const Trajectory &b) {
    const int dims = world.dims;
    Vec3 speeds;
    for (int axis = 0; axis < dims; axis++) {
        speeds[axis] = middle_of(a.change.box, axis, dims) - middle_of(b.change.box, axis, dims);
    }
    NearestCopies copies(world, a.start, b.start, speeds);
    double time = touch(world, a.end, b.end) ? 1 : INF;
    do {
        const RelativeMotion motion(a.start, a.change, copies.current, b.change, dims);
        time = lesser(motion.first_touch(), time);
    } while (copies.next(lesser(time, 1.0)));
    return time;
}

} // namespace cbench
