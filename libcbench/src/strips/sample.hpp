// A few of a set's boxes, from which to judge what a search of all would cost. A sample of m boxes
// out of n holds (m / n)^2 of their couples. With m near the root of n that is enough to see any
// crowd that matters, and testing all its couples takes about a cycle for each box of the set.
#pragma once

#include "part.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Sample {
  public:
    int32_t count = 0;
    double weight = 1; // How many of the set's boxes each one stands for.
    Buffer<int32_t> rows;
    Columns<Real, D> boxes;
    Columns<Real, D> places; // These are scratch, as are the scores.
    Buffer<Real> scores;

    // Draw about `roots` times the root of the set's size.
    [[nodiscard]] bool draw(const cb_allocator &allocator, const Scene<Real, D> &scene,
                            const Rows &set, double roots) {
        count = lesser(set.count, 16 + int32_t(roots * sqrt(double(set.count))));
        weight = double(set.count) / count;
        if (!rows.reserve(allocator, count) || !scores.reserve(allocator, count) ||
            !boxes.reserve(allocator, box_sides_, count) ||
            !places.reserve(allocator, place_sides_, count)) {
            return false;
        }
        for (int32_t k = 0; k < count; k++) {
            rows[k] = set.rows[sampled_place(k, count, set.count)];
        }
        for (int32_t at = 0; at < count; at += LANES) {
            boxes.put(at, gather(scene.boxes, rows.data() + at, count - at));
        }
        return true;
    }

    [[nodiscard]] double size(int32_t k, int axis) const {
        return lesser(double(boxes.high(axis)[k]) - boxes.low(axis)[k], Limits<Real>::VAST);
    }

    [[nodiscard]] double centre(int32_t k, int axis) const {
        return 0.5 * boxes.low(axis)[k] + 0.5 * boxes.high(axis)[k];
    }

    // The median of some number that each box has, among a few of the boxes.
    template <class Number> [[nodiscard]] double median(const Number &number) const {
        constexpr int MOST = 21;
        double values[MOST];
        const int taken = lesser(count, MOST);
        for (int k = 0; k < taken; k++) {
            values[k] = number(k * count / taken);
        }
        return value_of_rank(values, taken, taken / 2);
    }

  private:
    Buffer<Real> box_sides_;
    Buffer<Real> place_sides_;
};

} // namespace cbench::CB_TARGET
