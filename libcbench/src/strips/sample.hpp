// A sample of a set's boxes, for estimating what a search of the whole set would cost. A sample of
// m boxes out of n holds (m / n)^2 of their pairs. With m near the square root of n, that is enough
// to reveal any crowd that matters, and testing all the sample's pairs takes about one cycle for
// each box of the set.
#pragma once

#include "part.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Sample {
  public:
    int32_t count = 0;
    double weight = 1; // Each sampled box stands for this many boxes of the set.
    Buffer<int32_t> rows;
    Columns<Real, D> boxes;
    Columns<Real, D> scratch; // Callers use `scratch` and `scores` as they wish.
    Buffer<Real> scores;

    // Sample about `factor` times the square root of the set's size. Return false for no memory.
    [[nodiscard]] bool draw(const cb_allocator &allocator, const Scene<Real, D> &scene,
                            const Rows &set, double factor) {
        count = lesser(set.count, 16 + int32_t(factor * sqrt(double(set.count))));
        weight = double(set.count) / count;
        if (!rows.reserve(allocator, count) || !scores.reserve(allocator, count) ||
            !boxes.reserve(allocator, box_sides_, count) ||
            !scratch.reserve(allocator, scratch_sides_, count)) {
            return false;
        }
        for (int32_t k = 0; k < count; k++) {
            rows[k] = set.rows[stratified_index(k, count, set.count)];
        }
        for (int32_t at = 0; at < count; at += LANES) {
            boxes.put(at, gather(scene.boxes, rows.data() + at, count - at));
        }
        return true;
    }

    [[nodiscard]] double size(int32_t k, int axis) const {
        return lesser(double(boxes.high(axis)[k]) - boxes.low(axis)[k], Limits<Real>::LARGE);
    }

    [[nodiscard]] double centre(int32_t k, int axis) const {
        return 0.5 * boxes.low(axis)[k] + 0.5 * boxes.high(axis)[k];
    }

    // Estimate the median of value_of(k) from a few of the sampled boxes.
    template <class ValueOf> [[nodiscard]] double median(const ValueOf &value_of) const {
        constexpr int MAX_VALUES = 21;
        double values[MAX_VALUES];
        const int taken = lesser(count, MAX_VALUES);
        for (int k = 0; k < taken; k++) {
            values[k] = value_of(k * count / taken);
        }
        return quickselect(values, taken, taken / 2);
    }

  private:
    Buffer<Real> box_sides_;
    Buffer<Real> scratch_sides_;
};

} // namespace cbench::CB_TARGET
