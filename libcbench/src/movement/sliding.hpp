// Moving a box or a circle as far as it can go, with a response to each thing that it hits.
//
// The mover is cast along its move. Where a flat side stops it, it is put exactly on that side, and
// that axis is done. Where a curve stops it, the rest of its move is turned along the tangent. It
// is then cast along what is left. A cast does not hit what it only touches, so a mover that rests
// exactly on a floor passes over the seams between its tiles.
#pragma once

#include "depenetration.hpp"

namespace cbench {

class Slider {
  public:
    Slider(Caster &caster, const Shape &mover, const Vec3 &move)
        : caster_(caster), dims_(caster.dims), mover_(mover), move_(move) {}

    // Report the hits, and return where the mover ends.
    Shape slide() {
        caster_.cast_shape(mover_, move_);
        if (!caster_.obstacles.is_empty() && caster_.obstacles[0].began_inside()) {
            const Obstacle container = caster_.obstacles[0];
            if (!push_out()) {
                caster_.report(container, 0, mover_, {});
                return mover_;
            }
            caster_.cast_shape(mover_, move_);
        }
        // Each free axis keeps its goal, so rounding on the way cannot change where it ends.
        goal_ = moved_by(mover_, move_, dims_);
        // Only curves and bounces need this many casts. The mover then stops where it is.
        for (int casts = 0; casts < Constraints::CAPACITY; casts++) {
            report_passed();
            if (caster_.obstacles.is_empty()) {
                return goal_;
            }
            if (caster_.obstacles[0].began_inside()) {
                push_out(); // Rounding has left it just inside a corner that it passed.
            } else if (!advance_to(caster_.obstacles[0])) {
                break;
            }
            if (!is_valid(goal_, dims_) || !is_valid(mover_, dims_)) {
                break;
            }
            caster_.cast_shape(mover_, remaining());
        }
        return mover_;
    }

  private:
    CB_NOINLINE bool push_out() {
        return Depenetration(caster_, mover_).push_out(move_, time_, mover_);
    }

    [[nodiscard]] Vec3 remaining() const {
        return Vec3::of(goal_.box, dims_) - Vec3::of(mover_.box, dims_);
    }

    [[nodiscard]] Shape toward_goal(double share) const {
        Shape position = mover_;
        for (int side = 0; side < 2 * dims_; side++) {
            position.box[side] += share * (goal_.box[side] - mover_.box[side]);
        }
        return position;
    }

    // Report what the mover goes into before it is stopped, each object once.
    void report_passed() {
        const double end_time = caster_.obstacles.is_empty() ? INF : caster_.obstacles[0].time;
        const List<cb_cast_hit> &hits = caster_.index.cast_hits;
        const int64_t earlier_count = hits.count();
        for (const Obstacle &passed : caster_.passed) {
            bool is_new = passed.time < end_time || passed.began_inside();
            for (int64_t k = 0; k < earlier_count && is_new; k++) {
                is_new = hits[k].row != passed.row || hits[k].source != passed.source;
            }
            if (is_new) {
                caster_.report(passed, time_ + passed.time * (1 - time_), toward_goal(passed.time),
                               passed.normal);
            }
        }
    }

    // Go up to an obstacle, and choose the next goal. Return false if the move ends there.
    bool advance_to(const Obstacle &first) {
        const int side = side_of(first.normal, dims_);
        mover_ = toward_goal(first.time);
        time_ += first.time * (1 - time_);
        if (side != NO_SIDE) {
            mover_ = placed_against(mover_, first.limits, side, dims_);
        }
        for (const Obstacle &each : caster_.obstacles) {
            if (each.time == first.time && (each.normal - first.normal).is_zero()) {
                caster_.report(each, time_, mover_, each.normal);
            }
        }
        if (first.response == CB_BOUNCE) {
            bounce_off(first.normal);
        } else if (first.response != CB_STOP) {
            slide_along(first.normal, side);
        }
        return first.response != CB_STOP;
    }

    void bounce_off(const Vec3 &normal) {
        const Vec3 rest = remaining();
        const Shape mirrored = moved_by(mover_, rest - 2 * dot(rest, normal) * normal, dims_);
        for (int side = 0; side < 2 * dims_; side++) {
            if (normal[axis_of(side, dims_)] != 0) {
                goal_.box[side] = mirrored.box[side];
            }
        }
        move_ = move_ - 2 * dot(move_, normal) * normal;
        surfaces_.count = 0;
        has_met_curve_ = false;
    }

    void slide_along(const Vec3 &normal, int side) {
        surfaces_.add({normal, 0});
        has_met_curve_ = has_met_curve_ || side == NO_SIDE;
        if (has_met_curve_) {
            Vec3 rest = (1 - time_) * move_;
            goal_ = surfaces_.restrict(rest, dims_) ? moved_by(mover_, rest, dims_) : mover_;
        } else {
            const int axis = axis_of(side, dims_);
            goal_.box[axis] = mover_.box[axis];
            goal_.box[dims_ + axis] = mover_.box[dims_ + axis];
        }
    }

    Caster &caster_;
    int dims_;
    Shape mover_;
    Shape goal_{};
    Vec3 move_;
    double time_ = 0;
    Constraints surfaces_;
    bool has_met_curve_ = false;
};

} // namespace cbench
