// Depenetration: finding the nearest free position for a mover that begins inside something.
#pragma once

#include "caster.hpp"
#include "constraints.hpp"

namespace cbench {

class Depenetration {
  public:
    Depenetration(Caster &caster, const Shape &mover)
        : caster_(caster), routes_(caster.index.routes), start_(mover), dims_(caster.dims) {}

    // Find the position, and report what pushed the mover there as hits at `time`. Return false if
    // there is none, as may be so in a world that wraps. `move` is where the mover wants to go.
    bool push_out(const Vec3 &move, double time, Shape &position) {
        caster_.cast_shape(start_, {});
        bool has_curves = false;
        for (const Obstacle &obstacle : caster_.obstacles) {
            has_curves = has_curves || !obstacle.escape.is_zero();
        }
        if (has_curves) {
            escape_along_curves();
            caster_.cast_shape(start_, {});
        }
        escape_along_axes(move);
        if (distance_ == INF) {
            return false;
        }
        position = position_;
        for (int k = 0; k < push_count_; k++) {
            caster_.report(pushes_[k], time, position, pushes_[k].normal);
        }
        return true;
    }

  private:
    static constexpr double CLEARANCE = 0x1p-44; // A slanted push clears a side by this share.
    static constexpr int MAX_POSITIONS = 200; // After these, the search starts along no new axis.
    static constexpr int MAX_PUSHES = 8;      // An escape along curves goes past at most so many.

    [[nodiscard]] double distance_from(const Shape &from, const Shape &to) const {
        return length_of(Vec3::of(to.box, dims_) - Vec3::of(from.box, dims_));
    }

    // An obstacle lies wholly behind its tangent, so a position beyond that is free of it. This
    // takes the tangent of the deepest obstacle, goes to the nearest position beyond all the
    // tangents so far, and tests again.
    void escape_along_curves() {
        Constraints constraints;
        Shape position = start_;
        Vec3 move;
        while (constraints.count < MAX_PUSHES) {
            Constraint deepest{{}, -INF};
            for (const Obstacle &obstacle : caster_.obstacles) {
                if (const Constraint way_out = way_out_of(obstacle, position);
                    way_out.minimum > deepest.minimum) {
                    deepest = way_out;
                    pushes_[constraints.count] = obstacle;
                }
            }
            pushes_[constraints.count].normal = deepest.normal;
            constraints.add({deepest.normal, dot(deepest.normal, move) + deepest.minimum});
            move = {};
            if (!constraints.restrict(move, dims_)) {
                return;
            }
            position = moved_by(start_, move, dims_);
            if (!is_valid(position, dims_)) {
                return;
            }
            caster_.cast_shape(position, {});
            if (caster_.obstacles.is_empty()) {
                position_ = position;
                distance_ = length_of(move);
                push_count_ = constraints.count;
                return;
            }
        }
    }

    [[nodiscard]] Constraint way_out_of(const Obstacle &obstacle, const Shape &position) const {
        if (!obstacle.escape.is_zero()) {
            const double depth = length_of(obstacle.escape);
            const Vec3 &escape = obstacle.escape;
            return {{{escape[0] / depth, escape[1] / depth, escape[2] / depth}}, depth};
        }
        Constraint shortest{{}, INF};
        double magnitude = 0;
        for (int side = 0; side < 2 * dims_; side++) {
            const double depth =
                distance_from(position, placed_against(position, obstacle.limits, side, dims_));
            if (depth < shortest.minimum) {
                shortest = {normal_of(side, dims_), depth};
            }
            magnitude = greater(fabs(position.box[side]), magnitude);
        }
        shortest.minimum += CLEARANCE * magnitude;
        return shortest;
    }

    // Return a bit for each side that the mover is backing away from, with its front already clear.
    [[nodiscard]] int sides_behind(const Vec3 &move) const {
        int behind = 0;
        for (int axis = 0; axis < dims_; axis++) {
            behind |= int(move[axis] > 0) << axis | int(move[axis] < 0) << (dims_ + axis);
            for (const Obstacle &obstacle : caster_.obstacles) {
                behind &=
                    ~(int(start_.box[dims_ + axis] <= obstacle.limits.box[dims_ + axis]) << axis);
                behind &= ~(int(start_.box[axis] >= obstacle.limits.box[axis]) << (dims_ + axis));
            }
        }
        return behind;
    }

    // A free position lies beyond some side of each obstacle. So from the nearest candidate so far,
    // this tries each side of one obstacle that overlaps the mover there. It never turns back along
    // an axis, never goes right round the world, and never goes through what the mover is leaving.
    void escape_along_axes(const Vec3 &move) {
        const int behind = sides_behind(move);
        EscapeRoute route{start_, 0, {}, {}, 0, false};
        routes_.clear();
        routes_.push(route);
        while (!caster_.obstacles.is_empty()) {
            for (int side = 0; side < 2 * dims_; side++) {
                if ((behind >> side & 1) == 0) {
                    extend(route, caster_.obstacles[0], side);
                }
            }
            EscapeRoute *nearest = nearest_open_route();
            if (nearest == nullptr || nearest->distance > distance_) {
                return;
            }
            nearest->is_open = false;
            route = *nearest;
            caster_.cast_shape(route.position, {});
        }
        position_ = route.position;
        distance_ = route.distance;
        push_count_ = route.count;
        for (int k = 0; k < route.count; k++) {
            pushes_[k] = route.cleared[k];
            pushes_[k].normal = normal_of(route.sides[k], dims_);
        }
    }

    void extend(EscapeRoute route, const Obstacle &obstacle, int side) {
        const int axis = axis_of(side, dims_);
        int push = 0;
        while (push < route.count && axis_of(route.sides[push], dims_) != axis) {
            push++;
        }
        const bool is_new_axis = push == route.count;
        if (is_new_axis ? push > 0 && routes_.count() > MAX_POSITIONS : route.sides[push] != side) {
            return;
        }
        route.position = placed_against(route.position, obstacle.limits, side, dims_);
        const double period = caster_.world.length[axis];
        const bool goes_round =
            period > 0 && fabs(route.position.box[axis] - start_.box[axis]) > period;
        if (goes_round || !is_valid(route.position, dims_)) {
            return;
        }
        for (const EscapeRoute &other : routes_) {
            if (compare_positions(route, other) == 0) {
                return;
            }
        }
        route.distance = distance_from(start_, route.position);
        route.cleared[push] = obstacle;
        route.sides[push] = side;
        route.count += int(is_new_axis);
        route.is_open = true;
        routes_.push(route);
    }

    [[nodiscard]] int compare_positions(const EscapeRoute &a, const EscapeRoute &b) const {
        for (int side = 0; side < 2 * dims_; side++) {
            if (a.position.box[side] != b.position.box[side]) {
                return a.position.box[side] < b.position.box[side] ? -1 : 1;
            }
        }
        return 0;
    }

    [[nodiscard]] EscapeRoute *nearest_open_route() const {
        EscapeRoute *nearest = nullptr;
        for (EscapeRoute &route : routes_) {
            if (route.is_open &&
                (nearest == nullptr || route.distance < nearest->distance ||
                 (route.distance == nearest->distance && compare_positions(route, *nearest) < 0))) {
                nearest = &route;
            }
        }
        return nearest;
    }

    Caster &caster_;
    List<EscapeRoute> &routes_;
    Shape start_;
    int dims_;
    // These describe the best escape so far.
    Shape position_{};
    double distance_ = INF;
    Obstacle pushes_[MAX_PUSHES] = {};
    int push_count_ = 0;
};

} // namespace cbench
