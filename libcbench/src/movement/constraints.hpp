// Putting a mover against a surface, and keeping its move clear of several surfaces.
#pragma once

#include "../shapes/shape.hpp"

namespace cbench {

// Move a box along one axis, so that it touches that side of the obstacle from outside.
inline Shape placed_against(Shape mover, const Shape &obstacle, int side, int dims) {
    const int axis = axis_of(side, dims);
    const double size = mover.box[dims + axis] - mover.box[axis];
    mover.box[axis] = side < dims ? obstacle.box[side] - size : obstacle.box[side];
    mover.box[dims + axis] = side < dims ? obstacle.box[side] : obstacle.box[side] + size;
    return mover;
}

// A move must go at least `minimum` along `normal`.
struct Constraint {
    Vec3 normal;
    double minimum;
};

class Constraints {
  public:
    static constexpr int CAPACITY = 12;

    int count = 0;
    Constraint items[CAPACITY];

    void add(const Constraint &constraint) { items[count++] = constraint; }

    // Replace a move with the nearest that satisfies all the constraints, or return false if there
    // is none. That move lies on the planes of at most as many constraints as there are axes.
    bool restrict(Vec3 &move, int dims) const {
        double scale = length_of(move);
        for (int k = 0; k < count; k++) {
            scale = greater(items[k].minimum, scale);
        }
        Choice choice{move, TOLERANCE * scale, {}, INF};
        try_planes(move, {}, 0, dims, choice);
        if (choice.distance == INF) {
            return false;
        }
        move = choice.best;
        for (int k = 0; k < count; k++) {
            // The constraint of a flat side must hold exactly, with no tolerance.
            const int side = side_of(items[k].normal, dims);
            if (side != NO_SIDE && dot(move, items[k].normal) < items[k].minimum) {
                move[axis_of(side, dims)] = items[k].minimum * items[k].normal[axis_of(side, dims)];
            }
        }
        return true;
    }

  private:
    static constexpr double TOLERANCE = 0x1p-44; // A move may be off by this share of its length.
    // Two normals count as one if the squared sine of their angle is below this.
    static constexpr double PARALLEL_THRESHOLD = 1e-14;

    struct Choice {
        Vec3 target;
        double tolerance;
        Vec3 best;
        double distance;
    };

    // These orthogonal directions span the normals of the planes that a move has been put on.
    struct Basis {
        Vec3 directions[3];
        int count = 0;
    };

    // Consider a move, and then its projection onto each further plane from `first` on.
    void try_planes(const Vec3 &move, const Basis &basis, int first, int dims,
                    Choice &choice) const {
        bool is_allowed = true;
        for (int k = 0; k < count; k++) {
            is_allowed =
                is_allowed && dot(move, items[k].normal) >= items[k].minimum - choice.tolerance;
        }
        if (const double distance = length_of(move - choice.target);
            is_allowed && distance < choice.distance) {
            choice.best = move;
            choice.distance = distance;
        }
        for (int k = first; k < count && basis.count < dims && !is_allowed; k++) {
            const auto &[normal, minimum] = items[k];
            Vec3 direction = normal;
            for (int earlier = 0; earlier < basis.count; earlier++) {
                const Vec3 &other = basis.directions[earlier];
                direction = direction - dot(direction, other) / dot(other, other) * other;
            }
            if (dot(direction, direction) >= PARALLEL_THRESHOLD) {
                Basis extended = basis;
                extended.directions[extended.count++] = direction;
                const double step = (minimum - dot(move, normal)) / dot(direction, normal);
                try_planes(move + step * direction, extended, k + 1, dims, choice);
            }
        }
    }
};

} // namespace cbench
