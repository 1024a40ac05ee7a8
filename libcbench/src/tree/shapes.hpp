// The shapes of questions, and how each is tested against a vector of boxes. Every step of a test
// is monotonic, so even with rounding, a node never seems further away than a box inside it.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// A probe is rounded inward to the boxes' precision. It then overlaps exactly the same boxes, even
// if its min ends up above its max.
template <class Real, int D> CB_INLINE Box<Real, D> rounded_inward(const double *sides) {
    Box<Real, D> box;
    for (int axis = 0; axis < D; axis++) {
        box.low[axis] = rounded_up<Real>(sides[axis]);
        box.high[axis] = rounded_down<Real>(sides[D + axis]);
    }
    return box;
}

template <class Real, int D> class Probe {
  public:
    CB_INLINE Probe(const Questions &questions, int32_t number)
        : box_(splat(rounded_inward<Real, D>(questions.coords + int64_t{2} * D * number))) {}

    [[nodiscard]] CB_INLINE Bits intersects(const Boxes<Real, D> &boxes) const {
        return overlapping(box_, boxes);
    }

  private:
    Boxes<Real, D> box_;
};

// Distances are worked out in doubles, whatever the precision of the boxes.
template <class Real, int D> class Point {
  public:
    CB_INLINE explicit Point(const double *position) : position_(position) {}

    [[nodiscard]] CB_INLINE Doubles gaps(const Boxes<Real, D> &boxes, int axis) const {
        const Doubles coordinate = splat(position_[axis]);
        return max(
            max(widened(boxes.low[axis]) - coordinate, coordinate - widened(boxes.high[axis])),
            splat(0.0));
    }

    [[nodiscard]] CB_INLINE Doubles squared_distances(const Boxes<Real, D> &boxes) const {
        Doubles sum = gaps(boxes, 0) * gaps(boxes, 0);
        for (int axis = 1; axis < D; axis++) {
            sum = sum + gaps(boxes, axis) * gaps(boxes, axis);
        }
        return sum;
    }

    // Only near zero are floats so dense that the square of a gap can underflow.
    [[nodiscard]] CB_INLINE bool is_near_zero() const {
        double nearest = fabs(position_[0]);
        for (int axis = 1; axis < D; axis++) {
            nearest = lesser(nearest, fabs(position_[axis]));
        }
        return nearest < MIN_SAFE_LENGTH / DBL_EPSILON;
    }

    // Unlike `squared_distances`, this is correct at any magnitude.
    [[nodiscard]] CB_NOINLINE double distance(const Box<Real, D> &box) const {
        double gap[3] = {};
        for (int axis = 0; axis < D; axis++) {
            gap[axis] = greater(
                greater(box.low[axis] - position_[axis], position_[axis] - box.high[axis]), 0.0);
        }
        return length_of(gap);
    }

  private:
    const double *position_;
};

template <class Real, int D> class Ball {
  public:
    CB_INLINE Ball(const Questions &questions, int32_t number)
        : centre_(questions.coords + int64_t{D} * number),
          scale_(scale_for_squaring(questions.extra[number])) {
        // The bound is the greatest square whose root is within the radius. So if the radius is the
        // distance that a search for neighbours reports for a box, that box is included.
        const double radius = questions.extra[number] * scale_;
        bound_ = radius * radius;
        for (int step = 0; step < 2; step++) {
            const double next = next_above(bound_);
            bound_ = sqrt(next) <= radius ? next : bound_;
        }
    }

    [[nodiscard]] CB_INLINE Bits intersects(const Boxes<Real, D> &boxes) const {
        Doubles sum = splat(0.0);
        for (int axis = 0; axis < D; axis++) {
            const Doubles gaps = centre_.gaps(boxes, axis) * splat(scale_);
            sum = sum + gaps * gaps;
        }
        return bits_of(sum <= splat(bound_));
    }

  private:
    static double next_above(double positive) {
        uint64_t bits = 0;
        memcpy(&bits, &positive, sizeof bits);
        bits++;
        memcpy(&positive, &bits, sizeof bits);
        return positive;
    }

    Point<Real, D> centre_;
    double scale_;
    double bound_;
};

// A cast selects every box that a moving box or point touches. Its arithmetic matches `find_hit`.
template <class Real, int D> class Cast {
  public:
    CB_INLINE Cast(const Questions &questions, int32_t number) : mover_(questions, number, D) {}

    [[nodiscard]] CB_INLINE Bits intersects(const Boxes<Real, D> &boxes) const {
        Doubles enter = splat(0.0);
        Doubles leave = splat(1.0);
        Bits lanes = ALL_LANES;
        for (int axis = 0; axis < D; axis++) {
            const Doubles low = widened(boxes.low[axis]);
            const Doubles high = widened(boxes.high[axis]);
            if (mover_.half_move[axis] == 0) {
                lanes &=
                    bits_of((splat(mover_.low[axis]) <= high) & (low <= splat(mover_.high[axis])));
                continue;
            }
            const Doubles move = splat(mover_.half_move[axis]);
            const Doubles to_low = (splat(0.5) * low - splat(0.5 * mover_.high[axis])) / move;
            const Doubles to_high = (splat(0.5) * high - splat(0.5 * mover_.low[axis])) / move;
            enter = max(min(to_low, to_high), enter);
            leave = min(max(to_low, to_high), leave);
        }
        return lanes & bits_of(enter <= leave);
    }

  private:
    MovingBox mover_;
};

// The exact time of a hit needs a division in doubles, which is too slow for every node. So vectors
// only estimate it, in the boxes' precision, and round conservatively so that no hit is lost.
template <class Real, int D> class Ray {
  public:
    CB_INLINE Ray(const double *start, const double *end) : start_(start), end_(end) {
        for (int axis = 0; axis < D; axis++) {
            const double step = end[axis] - start[axis];
            const double inverse = step == 0 ? INF : 1 / step;
            const Real rounded[] = {rounded_up<Real>(start[axis]), rounded_down<Real>(start[axis])};
            const int backward = int(step < 0); // A branch on this could not be predicted.
            near_side_[axis] = axis + D * backward;
            far_side_[axis] = axis + D * (1 - backward);
            near_start_[axis] = rounded[backward];
            far_start_[axis] = rounded[1 - backward];
            near_inverse_[axis] = Real(clamped(inverse * (1 - MARGIN), -MAX_FINITE, MAX_FINITE));
            far_inverse_[axis] =
                Real(inverse * (fabs(inverse) < MAX_FINITE / 2 ? 1 + MARGIN : INF));
            if (step != 0) {
                slack_ = greater(slack_, (double(rounded[0]) - rounded[1]) * fabs(inverse));
            }
            // This far out, a difference could overflow. NaN makes the estimate ignore this axis.
            if (greater(fabs(start[axis]), fabs(end[axis])) > Limits<Real>::LARGE) {
                near_inverse_[axis] = far_inverse_[axis] = Real(NAN);
                slack_ = INF;
            }
        }
    }

    // Return lower bounds on the times at which the ray enters the boxes, and clear the lanes that
    // it certainly misses. A ray along a face gives zero times infinity, or NaN, which min and max
    // ignore.
    CB_INLINE Reals<Real> estimates(const Boxes<Real, D> &boxes, Bits &lanes) const {
        const auto *sides = reinterpret_cast<const Reals<Real> *>(&boxes);
        Reals<Real> enter = splat(Real(0));
        Reals<Real> leave = splat(Real(1));
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> to_near = sides[near_side_[axis]] - splat(near_start_[axis]);
            const Reals<Real> to_far = sides[far_side_[axis]] - splat(far_start_[axis]);
            enter = max(to_near * splat(near_inverse_[axis]), enter);
            leave = min(to_far * splat(far_inverse_[axis]), leave);
        }
        lanes &= bits_of(enter <= leave);
        return enter;
    }

    // Return a threshold. If the ray hits a box whose estimate is below it, it does so before
    // `time`.
    [[nodiscard]] CB_INLINE double certainly_before(double time) const {
        return time * (1 - 4 * MARGIN) - slack_;
    }

    // Return the time at which the ray enters a box, or infinity. Dividing, where most code
    // multiplies by an inverse, keeps a ray through a corner exact. All numbers are halved, so that
    // no difference overflows.
    [[nodiscard]] CB_INLINE double time(const Box<Real, D> &box) const {
        double enter = 0;
        double leave = 1;
        for (int axis = 0; axis < D; axis++) {
            const double start = 0.5 * start_[axis];
            const double step = 0.5 * end_[axis] - start;
            if (step != 0) {
                const double to_low = (0.5 * box.low[axis] - start) / step;
                const double to_high = (0.5 * box.high[axis] - start) / step;
                enter = greater(lesser(to_low, to_high), enter);
                leave = lesser(greater(to_low, to_high), leave);
            } else if (start_[axis] < box.low[axis] || start_[axis] > box.high[axis]) {
                return INF;
            }
        }
        return enter <= leave ? enter : INF;
    }

  private:
    static constexpr double MARGIN = 4 * Limits<Real>::EPSILON;
    static constexpr double MAX_FINITE = Limits<Real>::MAX_FINITE;

    const double *start_;
    const double *end_;
    int near_side_[D];
    int far_side_[D];
    Real near_start_[D];
    Real far_start_[D];
    Real near_inverse_[D];
    Real far_inverse_[D];
    double slack_ = 0; // Rounding the start can make an estimate early by this much.
};

} // namespace cbench::CB_TARGET
