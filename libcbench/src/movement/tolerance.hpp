// Telling a touch from an overlap, when the boxes' sides are rounded.
//
// Tiles of 12.8 pixels do not meet exactly, and nor does a mover fit exactly between them. So an
// overlap that is no deeper than rounding counts as a touch.
#pragma once

#include "../shapes/shape.hpp"

namespace cbench {

// Each of two sides may be off by a few roundings in single precision, as many games keep them.
constexpr double SIDE_ROUNDING = 0x1p-21;
// A hit on a covered side gets this count of sides, so that it sorts last in a tie.
constexpr int COVERED = 9;

// This describes how a mover lies and moves relative to each side of an obstacle.
class SideDepths {
  public:
    SideDepths(const Shape &mover, const Vec3 &move, const Shape &obstacle, int dims)
        : mover_(mover), obstacle_(obstacle), dims_(dims) {
        for (int axis = 0; axis < dims; axis++) {
            const double low = obstacle.box[axis];
            const double high = obstacle.box[dims + axis];
            // For a ray, the obstacle's size replaces the mover's.
            const double own_size = mover.box[dims + axis] - mover.box[axis];
            const double size = own_size > 0 ? own_size : high - low;
            const double magnitude = greater(greater(fabs(low), fabs(high)), size);
            tolerance_[axis] = lesser(SIDE_ROUNDING * magnitude, MAX_TOLERANCE_SHARE * size);
            tolerance_[dims + axis] = tolerance_[axis];
            depth_[axis] = mover.box[dims + axis] - low;
            depth_[dims + axis] = high - mover.box[axis];
            change_[axis] = move[axis];
            change_[dims + axis] = -move[axis];
        }
    }

    // Return whether a box's exact hit is still one once rounding is allowed for. If it began just
    // inside, it is given the normal of the side that it is at.
    bool confirm_box_hit(Vec3 &normal) const {
        const int hit_side = side_of(normal, dims_);
        int shallow_side = NO_SIDE;
        for (int side = 0; side < 2 * dims_; side++) {
            if (depth_[side] <= tolerance_[side]) {
                // A mover that only glides along this side is touching. If it begins just inside
                // the obstacle, it is touching only if it goes no deeper.
                const double allowed = hit_side == NO_SIDE ? 0 : tolerance_[side] - depth_[side];
                if (side != hit_side && change_[side] <= allowed) {
                    return false;
                }
                if (shallow_side == NO_SIDE ||
                    axis_of(side, dims_) > axis_of(shallow_side, dims_)) {
                    shallow_side = side;
                }
            }
        }
        if (hit_side == NO_SIDE && shallow_side != NO_SIDE) {
            normal = normal_of(shallow_side, dims_);
        }
        return true;
    }

    // Return whether a circle stays within rounding of a side's outside for all of its move. The
    // obstacle has been widened by the circle's radius.
    [[nodiscard]] bool glides_past(const Vec3 &normal) const {
        for (int side = 0; side < 2 * dims_; side++) {
            const double deepest = depth_[side] + greater(change_[side], 0.0);
            if (side != side_of(normal, dims_) && deepest <= tolerance_[side]) {
                return true;
            }
        }
        return false;
    }

    // Return how many sides a mover meets at its hit. At an edge or a corner, `normal` becomes that
    // of a side which no other object covers, as is_solid(point) tells.
    template <class IsSolid> int choose_exposed_side(Vec3 &normal, const IsSolid &is_solid) const {
        const int hit_side = side_of(normal, dims_);
        int sides[6] = {hit_side};
        int count = hit_side == NO_SIDE ? 0 : 1;
        for (int side = 0; side < 2 * dims_; side++) {
            if (side != hit_side && meets(side, hit_side)) {
                sides[count++] = side;
            }
        }
        if (count < 2) {
            return 1;
        }
        for (int k = 0; k < count; k++) {
            if (!is_solid(point_outside(sides[k], sides, count))) {
                normal = normal_of(sides[k], dims_);
                return count;
            }
        }
        return COVERED;
    }

  private:
    static constexpr double MAX_TOLERANCE_SHARE = 1.0 / 64; // This is a share of a size.

    [[nodiscard]] bool meets(int side, int hit_side) const {
        if (depth_[side] <= tolerance_[side] && change_[side] > 0) {
            return true;
        }
        // A ray at a slight angle may have come in by another side, and run down a crack.
        const bool is_ray = mover_.box[0] == mover_.box[dims_];
        if (!is_ray || hit_side == NO_SIDE || axis_of(side, dims_) == axis_of(hit_side, dims_)) {
            return false;
        }
        const double depth = depth_[side] * change_[hit_side];
        return 0 < depth && depth <= tolerance_[hit_side] * change_[side];
    }

    // Return a point just outside one of the sides that were met, and just within its edges.
    [[nodiscard]] Vec3 point_outside(int outer_side, const int *sides, int count) const {
        Vec3 point;
        for (int axis = 0; axis < dims_; axis++) {
            point[axis] = greater(mover_.box[axis], obstacle_.box[axis]) / 2 +
                          lesser(mover_.box[dims_ + axis], obstacle_.box[dims_ + axis]) / 2;
        }
        for (int k = 0; k < count; k++) {
            const int side = sides[k];
            const double inward = side < dims_ ? 2 * tolerance_[side] : -2 * tolerance_[side];
            point[axis_of(side, dims_)] =
                obstacle_.box[side] + (side == outer_side ? -inward : inward);
        }
        return point;
    }

    const Shape &mover_;
    const Shape &obstacle_;
    int dims_;
    // A depth is how far the mover must go to be outside a side. It is negative if it is outside.
    double depth_[6] = {};
    double change_[6] = {}; // This is how much deeper the whole move takes it.
    double tolerance_[6] = {};
};

} // namespace cbench
