// The pairs of circles or spheres. A crowd of them, of about one size, goes to a cell list. Of any
// others, the pairs of boxes are found, and a vector at a time is tested.
#pragma once

#include "../circles/crowded.hpp"
#include "../simd/pairs.hpp"
#include "../strips/strips.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

// The circles of a frame, by their rows.
template <class Real, int D> class FrameCircles {
  public:
    // `place_of` says where the snapshot has each row. It is null if that is the row.
    FrameCircles(const Shared &shared, const Snapshot<Real, D> &snapshot, const int32_t *place_of)
        : world_(shared.world), given_(shared.circles), boxes_(snapshot.scene().boxes),
          place_of_(place_of) {
        for (int axis = 0; axis < D; axis++) {
            if (world_.wraps(axis)) {
                const double length = world_.length[axis];
                straight_ = lesser(0.99 * length * length, straight_);
            }
        }
    }

    // The circle of a box is the largest around its middle that fits in it.
    [[nodiscard]] CB_INLINE Circle at(int32_t row) const {
        if (given_ != nullptr) {
            return given_[row];
        }
        const Box<Real, D> &box = boxes_[place_of_ != nullptr ? place_of_[row] : row];
        Circle circle{{}, ENDLESS};
        for (int axis = 0; axis < D; axis++) {
            circle.centre[axis] = 0.5 * box.low[axis] + 0.5 * box.high[axis];
            circle.radius = lesser(0.5 * box.high[axis] - 0.5 * box.low[axis], circle.radius);
        }
        return circle;
    }

    // Which of some pairs of boxes that meet have circles that touch. Vectors work from the boxes,
    // in their precision, with all lengths doubled. A pair that is too close to call, or whose
    // shortest way may lead over a seam, is tested by itself.
    [[nodiscard]] CB_INLINE Bits passing(EverySecond first, EverySecond second) const {
        const Boxes<Real, D> a = boxes_at(first);
        const Boxes<Real, D> b = boxes_at(second);
        Reals<Real> diameters[] = {splat(Real(ENDLESS)), splat(Real(ENDLESS))};
        Reals<Real> squared = splat(Real(0));
        Reals<Real> size = squared;
        Reals<Real> coarseness = squared;
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> sides[] = {a.high[axis] - a.low[axis], b.high[axis] - b.low[axis]};
            const Reals<Real> offset = (b.low[axis] - a.low[axis]) + (b.high[axis] - a.high[axis]);
            diameters[0] = min(sides[0], diameters[0]);
            diameters[1] = min(sides[1], diameters[1]);
            squared = squared + offset * offset;
            size = size + (sides[0] + sides[1]);
            // Doubles are rounded on their way between a box and its circle. Floats are not.
            if constexpr (sizeof(Real) == sizeof(double)) {
                coarseness = coarseness + magnitudes<Real>(a.low[axis]);
            }
        }
        const Reals<Real> reach = diameters[0] + diameters[1];
        const Reals<Real> excess = squared - reach * reach;
        const Reals<Real> doubt = size * (size + coarseness) * splat(Real(32 * EPSILON)) +
                                  splat(Real(Limits<Real>::LEAST / EPSILON));
        const Bits sure =
            bits_of((doubt <= magnitudes<Real>(excess)) & (squared <= splat(Real(straight_))));
        const Bits touching = bits_of(excess <= splat(Real(0))) & sure;
        return sure == ALL_LANES ? touching : touching | one_by_one(first, ~sure & ALL_LANES);
    }

  private:
    static constexpr double EPSILON = Limits<Real>::EPSILON;

    [[nodiscard]] CB_INLINE Boxes<Real, D> boxes_at(EverySecond rows) const {
        if (place_of_ == nullptr) {
            return gather(boxes_, rows);
        }
        int32_t places[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            places[lane] = place_of_[rows[lane]];
        }
        return gather(boxes_, places);
    }

    [[nodiscard]] CB_NOINLINE Bits one_by_one(EverySecond first, Bits lanes) const {
        const EverySecond second{first.rows + 1};
        Bits touching = 0;
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = lowest_bit(lanes);
            touching |= Bits(touch(world_, at(first[lane]), at(second[lane]))) << lane;
        }
        return touching;
    }

    const World &world_;
    const Circle *given_;
    const Box<Real, D> *boxes_;
    const int32_t *place_of_;
    // Up to this square of a doubled distance, the straight way is the shortest.
    double straight_ = Limits<Real>::MOST;
};

template <class Real, int D> class CircleFinder {
  public:
    CircleFinder(Shared &shared, const Snapshot<Real, D> &snapshot)
        : shared_(shared), snapshot_(snapshot), crowded_(shared) {}

    // This is false if the circles are not crowded, and it has then found nothing.
    bool find_crowded_pairs(const FrameCircles<Real, D> &circles, PairList &found) {
        const int32_t n = snapshot_.rows();
        const Layers layers = snapshot_.scene().layers_used;
        if (n <= FEW_BOXES || !shared_.collisions.all_collide(layers, layers)) {
            return false;
        }
        // A sample is no further spread than the whole, so it turns most frames away at no cost.
        Crowd sample;
        for (int k = 0; k < SAMPLED; k++) {
            sample.add(circles.at(sampled_place(k, SAMPLED, n)));
        }
        if (!sample.suits_cells(shared_.world, n, 2 * sample.greatest_radius)) {
            return false;
        }
        if (shared_.circles != nullptr) {
            return crowded_.find_pairs(shared_.circles, n, found);
        }
        if (!of_boxes_.reserve(shared_.options.allocator, n)) {
            return false;
        }
        for (int32_t row = 0; row < n; row++) {
            of_boxes_[row] = circles.at(row);
        }
        return crowded_.find_pairs(of_boxes_.data(), n, found);
    }

    // Of the listed pairs of boxes, keep those whose circles touch.
    static void keep_touching(const FrameCircles<Real, D> circles, PairList &found) {
        if (!found.failed()) {
            found.cut_to(keep_passing(found.rows(), found.count(), circles));
        }
    }

    [[nodiscard]] const char *fault() const { return crowded_.fault(); }

  private:
    static constexpr int SAMPLED = 32;

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    CrowdedFinder<D> crowded_;
    Buffer<Circle> of_boxes_;
};

} // namespace cbench::CB_TARGET
