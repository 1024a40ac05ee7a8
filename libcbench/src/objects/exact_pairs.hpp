// Turning the engine's pairs of bounds into the pairs of an index's true shapes, in their order.
#pragma once

#include "state.hpp"

namespace cbench {

enum class PairKind : uint8_t { SHAPES, CIRCLES, SWEPT };

// Return the largest circle around a shape's middle that fits in it.
inline Shape inscribed_circle(const Shape &shape, int dims) {
    Vec3 centre;
    double radius = INF;
    for (int axis = 0; axis < dims; axis++) {
        centre[axis] = middle_of(shape.box, axis, dims);
        radius = lesser(0.5 * shape.box[dims + axis] - 0.5 * shape.box[axis], radius);
    }
    return point_shape(centre, dims, radius + shape.radius);
}

// The engine must hold the latest objects. Its rows are then their ranks.
class ExactPairs {
  public:
    ExactPairs(cb_index &index, PairKind kind)
        : index_(index), found_(index.shared.found), kind_(kind),
          rows_(index.objects.is_active ? index.objects.compact_ranks() : nullptr) {}

    void find() {
        const bool tests_shapes =
            index_.objects.is_active ? index_.objects.has_circles : index_.has_shapes;
        if (kind_ == PairKind::CIRCLES && !tests_shapes) {
            index_.engine->find_circle_pairs();
        } else if (kind_ != PairKind::SWEPT) {
            index_.engine->find_pairs();
        } else if (index_.shared.world.wraps()) {
            index_.wrapped_swept.find_pairs(*index_.engine);
        } else {
            index_.engine->find_swept_pairs();
        }
        double *times = kind_ == PairKind::SWEPT ? index_.shared.doubles.data() : nullptr;
        if (tests_shapes && !found_.failed()) {
            keep_touching(times);
        }
        if (index_.is_sorted && !found_.failed() &&
            !index_.sorter.sort(index_.shared.options.allocator, found_.rows(), times,
                                found_.count())) {
            found_.fail(CB_NO_MEMORY);
        }
        for (int64_t k = 0; rows_ != nullptr && !found_.failed() && k < 2 * found_.count(); k++) {
            found_.rows()[k] = rows_[found_.rows()[k]];
        }
    }

  private:
    [[nodiscard]] Shape shape_at(int32_t rank) const {
        const Shape &shape =
            rows_ != nullptr ? index_.objects[rows_[rank]].shape : index_.shapes[rank];
        return kind_ == PairKind::CIRCLES ? inscribed_circle(shape, index_.dims) : shape;
    }

    void keep_touching(double *times) {
        int32_t *pairs = found_.rows();
        int64_t kept = 0;
        for (int64_t k = 0; k < found_.count(); k++) {
            const int32_t first = pairs[2 * k];
            const int32_t second = pairs[2 * k + 1];
            const Shape a = shape_at(first);
            const Shape b = shape_at(second);
            double time = times != nullptr ? times[k] : 1;
            if (a.radius + b.radius > 0 || kind_ == PairKind::CIRCLES) {
                time = time_of_touch(first, a, second, b);
            }
            pairs[2 * kept] = first;
            pairs[2 * kept + 1] = second;
            if (times != nullptr) {
                times[kept] = time;
            }
            kept += int(time <= 1);
        }
        found_.truncate(kept);
    }

    [[nodiscard]] double time_of_touch(int32_t first, const Shape &a, int32_t second,
                                       const Shape &b) const {
        const World &world = index_.shared.world;
        Shape a_before{};
        Shape b_before{};
        if (kind_ == PairKind::SWEPT && write_before(first, a, a_before) &&
            write_before(second, b, b_before)) {
            return first_touch(world, {world, a_before, a}, {world, b_before, b});
        }
        return touch(world, a, b) ? 1 : INF;
    }

    // The engine keeps only bounds. What is now a circle is taken to have been one before.
    bool write_before(int32_t rank, const Shape &now, Shape &before) const {
        if (!index_.engine->write_box_before(rank, before.box)) {
            return false;
        }
        if (now.radius > 0) {
            before = inscribed_circle(before, index_.dims);
        }
        return true;
    }

    cb_index &index_;
    PairList &found_;
    PairKind kind_;
    const int32_t *rows_;
};

} // namespace cbench
