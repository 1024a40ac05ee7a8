// The pairs of circles or spheres. A crowd of them, of about one size, goes to a cell list. Of any
// others, the pairs of boxes are found, and a vector at a time is tested.
#pragma once

#include "../circles/crowded.hpp"
#include "seams.hpp"

namespace cbench::CB_TARGET {

template <int D> struct Circles {
    Doubles centre[D];
    Doubles radius;
};

// The largest circle around the middle of each box that fits in it.
template <class Real, int D> CB_INLINE Circles<D> circles_in(const Boxes<Real, D> &boxes) {
    Circles<D> circles;
    for (int axis = 0; axis < D; axis++) {
        const Doubles low = widened(boxes.low[axis]) * splat(0.5);
        const Doubles high = widened(boxes.high[axis]) * splat(0.5);
        circles.centre[axis] = low + high;
        circles.radius = axis == 0 ? high - low : min(high - low, circles.radius);
    }
    return circles;
}

template <class Real, int D> CB_INLINE Circle circle_in(const Box<Real, D> &box) {
    Circle circle{{}, ENDLESS};
    for (int axis = 0; axis < D; axis++) {
        circle.centre[axis] = 0.5 * box.low[axis] + 0.5 * box.high[axis];
        circle.radius = lesser(0.5 * box.high[axis] - 0.5 * box.low[axis], circle.radius);
    }
    return circle;
}

template <int D> CB_INLINE Circles<D> gather_circles(const Circle *circles, const int32_t *rows) {
    // A circle has four doubles, as a box in two dimensions has.
    const Boxes<double, 2> own = gather(reinterpret_cast<const Box<double, 2> *>(circles), rows);
    Circles<D> found;
    for (int axis = 0; axis < D; axis++) {
        found.centre[axis] = axis < 2 ? own.low[axis] : own.high[0];
    }
    found.radius = own.high[1];
    return found;
}

template <class Real, int D> class CircleFinder {
  public:
    CircleFinder(Shared &shared, const Snapshot<Real, D> &snapshot)
        : shared_(shared), world_(shared.world), snapshot_(snapshot), crowded_(shared) {}

    // Here and below, `place_of` says where the snapshot has each row, or is null if that is the
    // row. This is false if the circles are not crowded, and it has then found nothing.
    bool find_crowded_pairs(const int32_t *place_of, PairList &found) {
        const int32_t n = snapshot_.rows();
        const Layers layers = snapshot_.scene().layers_used;
        if (n <= FEW_BOXES || !shared_.collisions.all_collide(layers, layers)) {
            return false;
        }
        // A sample is no further spread than the whole, so it turns most frames away at no cost.
        Crowd sample;
        for (int k = 0; k < SAMPLED; k++) {
            sample.add(circle_at(sampled_place(k, SAMPLED, n), place_of));
        }
        if (!sample.suits_cells(world_, n, 2 * sample.greatest_radius)) {
            return false;
        }
        if (shared_.circles != nullptr) {
            return crowded_.find_pairs(shared_.circles, n, found);
        }
        if (!of_boxes_.reserve(shared_.options.allocator, n)) {
            return false;
        }
        for (int32_t row = 0; row < n; row++) {
            of_boxes_[row] = circle_at(row, place_of);
        }
        return crowded_.find_pairs(of_boxes_.data(), n, found);
    }

    // Of the listed pairs of boxes, keep those whose circles touch.
    void keep_touching(const int32_t *place_of, PairList &found) const {
        int32_t *pairs = found.rows();
        const int64_t count = found.count();
        int64_t kept = 0;
        for (int64_t at = 0; at < count; at += LANES) {
            const PairRows own(pairs + 2 * at, count - at);
            const Circles<D> a = circles_at(own.first, place_of);
            const Circles<D> b = circles_at(own.second, place_of);
            const Doubles reach = a.radius + b.radius;
            Bits hits = bits_of(squared_distances(a, b) <= reach * reach);
            const Bits ordinary =
                bits_of((splat(SHORTEST_SQUARED) <= reach) & (reach <= splat(LONGEST_SQUARED)));
            if (ordinary != ALL_LANES) {
                hits = touching_one_by_one(own, place_of);
            }
            kept += own.write(pairs + 2 * kept, hits & first_lanes(int32_t(count - at)));
        }
        found.cut_to(kept);
    }

    [[nodiscard]] const char *fault() const { return crowded_.fault(); }

  private:
    static constexpr int SAMPLED = 32;

    [[nodiscard]] CB_INLINE Circle circle_at(int32_t row, const int32_t *place_of) const {
        if (shared_.circles != nullptr) {
            return shared_.circles[row];
        }
        return circle_in(snapshot_.scene().boxes[place_of != nullptr ? place_of[row] : row]);
    }

    [[nodiscard]] CB_INLINE Circles<D> circles_at(const int32_t *rows,
                                                  const int32_t *place_of) const {
        if (shared_.circles != nullptr) {
            return gather_circles<D>(shared_.circles, rows);
        }
        int32_t places[LANES];
        if (place_of != nullptr) {
            for (int lane = 0; lane < LANES; lane++) {
                places[lane] = place_of[rows[lane]];
            }
            rows = places;
        }
        return circles_in(gather(snapshot_.scene().boxes, rows));
    }

    [[nodiscard]] CB_INLINE Doubles squared_distances(const Circles<D> &a,
                                                      const Circles<D> &b) const {
        Doubles sum = splat(0.0);
        for (int axis = 0; axis < D; axis++) {
            Doubles offsets = b.centre[axis] - a.centre[axis];
            if (world_.wraps(axis)) {
                offsets = offsets - nearest_shifts(world_, offsets, axis);
            }
            sum = sum + offsets * offsets;
        }
        return sum;
    }

    [[nodiscard]] CB_NOINLINE Bits touching_one_by_one(const PairRows &rows,
                                                       const int32_t *place_of) const {
        Bits hits = 0;
        for (int lane = 0; lane < LANES; lane++) {
            const Circle a = circle_at(rows.first[lane], place_of);
            hits |= Bits(touch(world_, a, circle_at(rows.second[lane], place_of))) << lane;
        }
        return hits;
    }

    Shared &shared_;
    const World &world_;
    const Snapshot<Real, D> &snapshot_;
    CrowdedFinder<D> crowded_;
    Buffer<Circle> of_boxes_;
};

} // namespace cbench::CB_TARGET
