// The shapes that questions have, and how each is tested against a vector of boxes. No test can
// give less for a node than for a box inside it, even with rounding, since each step is monotonic.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// Rounding a probe inward leaves it overlapping just the same boxes, though it may turn inside out.
template <class Real, int D> class Probe {
  public:
    CB_INLINE Probe(const Questions &questions, int32_t number) {
        const double *sides = questions.places + int64_t{2} * D * number;
        for (int axis = 0; axis < D; axis++) {
            box_.low[axis] = splat(rounded_up<Real>(sides[axis]));
            box_.high[axis] = splat(rounded_down<Real>(sides[D + axis]));
        }
    }

    [[nodiscard]] CB_INLINE Bits meeting(const Boxes<Real, D> &boxes) const {
        return overlapping(box_, boxes);
    }

  private:
    Boxes<Real, D> box_;
};

// Distances are worked out in doubles, whatever the precision of the boxes.
template <class Real, int D> class Point {
  public:
    CB_INLINE explicit Point(const double *place) : place_(place) {}

    [[nodiscard]] CB_INLINE Doubles gaps(const Boxes<Real, D> &boxes, int axis) const {
        const Doubles own = splat(place_[axis]);
        return max(max(widened(boxes.low[axis]) - own, own - widened(boxes.high[axis])),
                   splat(0.0));
    }

    [[nodiscard]] CB_INLINE Doubles squared_distances(const Boxes<Real, D> &boxes) const {
        Doubles sum = gaps(boxes, 0) * gaps(boxes, 0);
        for (int axis = 1; axis < D; axis++) {
            sum = sum + gaps(boxes, axis) * gaps(boxes, axis);
        }
        return sum;
    }

    // Only near zero do numbers lie so close together that the square of a gap can vanish.
    [[nodiscard]] CB_INLINE bool is_near_zero() const {
        double nearest = fabs(place_[0]);
        for (int axis = 1; axis < D; axis++) {
            nearest = lesser(nearest, fabs(place_[axis]));
        }
        return nearest < SHORTEST_SQUARED / DBL_EPSILON;
    }

    // This one is right at any magnitude.
    [[nodiscard]] CB_NOINLINE double distance(const Box<Real, D> &box) const {
        double gap[3] = {};
        for (int axis = 0; axis < D; axis++) {
            gap[axis] =
                greater(greater(box.low[axis] - place_[axis], place_[axis] - box.high[axis]), 0.0);
        }
        return length_of(gap);
    }

  private:
    const double *place_;
};

template <class Real, int D> class Ball {
  public:
    CB_INLINE Ball(const Questions &questions, int32_t number)
        : centre_(questions.places + int64_t{D} * number),
          scale_(scale_for_squaring(questions.more[number])) {
        // The bound is the greatest square whose root is within the radius. So a box is within the
        // distance that a search for neighbours gives it.
        const double radius = questions.more[number] * scale_;
        bound_ = radius * radius;
        for (int step = 0; step < 2; step++) {
            const double next = next_above(bound_);
            bound_ = sqrt(next) <= radius ? next : bound_;
        }
    }

    [[nodiscard]] CB_INLINE Bits meeting(const Boxes<Real, D> &boxes) const {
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

// All that a moving box or point touches on its way. The arithmetic is that of `find_hit`.
template <class Real, int D> class Cast {
  public:
    CB_INLINE Cast(const Questions &questions, int32_t number) : mover_(questions, number, D) {}

    [[nodiscard]] CB_INLINE Bits meeting(const Boxes<Real, D> &boxes) const {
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
    Mover mover_;
};

// The exact time of a hit needs a division in doubles, which is too slow for every node. So vectors
// only estimate it, in the boxes' precision, with every rounding on the side of a hit.
template <class Real, int D> class Ray {
  public:
    CB_INLINE Ray(const double *start, const double *end) : start_(start), end_(end) {
        for (int axis = 0; axis < D; axis++) {
            const double step = end[axis] - start[axis];
            const double inverse = step == 0 ? ENDLESS : 1 / step;
            const Real rounded[] = {rounded_up<Real>(start[axis]), rounded_down<Real>(start[axis])};
            const int backward = int(step < 0); // A branch on this could not be predicted.
            near_side_[axis] = axis + D * backward;
            far_side_[axis] = axis + D * (1 - backward);
            near_start_[axis] = rounded[backward];
            far_start_[axis] = rounded[1 - backward];
            near_inverse_[axis] = Real(clamped(inverse * (1 - MARGIN), -MOST, MOST));
            far_inverse_[axis] = Real(inverse * (fabs(inverse) < MOST / 2 ? 1 + MARGIN : ENDLESS));
            if (step != 0) {
                slack_ = greater(slack_, (double(rounded[0]) - rounded[1]) * fabs(inverse));
            }
            // So far out a difference could overflow. NaN makes the estimate ignore this axis.
            if (greater(fabs(start[axis]), fabs(end[axis])) > Limits<Real>::VAST) {
                near_inverse_[axis] = far_inverse_[axis] = Real(NAN);
                slack_ = ENDLESS;
            }
        }
    }

    // Give times at or before those at which it enters, and drop the lanes that it surely misses.
    // Along a face, zero times infinity gives NaN, which min and max pass over.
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

    // An estimate below this is that of a box which the ray enters before the given time.
    [[nodiscard]] CB_INLINE double surely_before(double time) const {
        return time * (1 - 4 * MARGIN) - slack_;
    }

    // When it enters a box, or infinity. Dividing, where most code multiplies by an inverse, keeps
    // a ray through a corner exact. All numbers are halved, so that no difference overflows.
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
                return ENDLESS;
            }
        }
        return enter <= leave ? enter : ENDLESS;
    }

  private:
    static constexpr double MARGIN = 4 * Limits<Real>::EPSILON;
    static constexpr double MOST = Limits<Real>::MOST;

    const double *start_;
    const double *end_;
    int near_side_[D];
    int far_side_[D];
    Real near_start_[D];
    Real far_start_[D];
    Real near_inverse_[D];
    Real far_inverse_[D];
    double slack_ = 0; // How much earlier an estimate can be, because the start was rounded.
};

} // namespace cbench::CB_TARGET
