// For questions: the images of a frame's boxes, apart from those that are just as given. With the
// frame, they are all that there is within the world.
#pragma once

#include "inner.hpp"

namespace cbench {

class Copies {
  public:
    ImageList list;        // They are in the order of their rows.
    int most_of_a_row = 0; // No box has more copies than this.

    explicit Copies(const Shared &shared) : shared_(shared), world_(shared.world) {}

    void begin_frame() { is_listed_ = is_indexed_ = false; }

    // List them, once in each frame. This returns an error or 0.
    int make(Engine &outer) {
        if (is_listed_) {
            return CB_OK;
        }
        const int32_t n = outer.rows();
        if (!at_seam_.reserve(shared_.options.allocator, n) || !outer.prepare_to_write_boxes() ||
            !outer.mark_rows_at_seams(at_seam_.data())) {
            return CB_NO_MEMORY;
        }
        list.count = 0;
        most_of_a_row = 0;
        for (int axis = 0; axis < world_.dims; axis++) {
            clear_low_[axis] = world_.low[axis];
            clear_high_[axis] = world_.high[axis];
        }
        const uint8_t *marks = at_seam_.data();
        for (int32_t row = 0; row < n; row++) {
            const void *next = memchr(marks + row, 1, size_t(n - row));
            if (next == nullptr) {
                break;
            }
            row = int32_t(static_cast<const uint8_t *>(next) - marks);
            if (const int status = add_copies_of(outer, row); status != CB_OK) {
                return status;
            }
        }
        is_listed_ = true;
        return CB_OK;
    }

    // The engine that holds them, or null for no memory.
    Engine *engine(const Engine &outer) {
        is_indexed_ = is_indexed_ || inner_.update(outer, shared_, list, nullptr);
        return inner_.engine;
    }

    // Whether a box is within the world and far from every copy. A question that stays in such a
    // box has the same answer as if the world did not wrap.
    [[nodiscard]] bool is_clear(const double *box) const {
        bool is_inside = true;
        for (int axis = 0; axis < world_.dims; axis++) {
            if (world_.wraps(axis)) {
                const double spare = Images::margin(world_, axis, DBL_EPSILON);
                is_inside = is_inside && clear_low_[axis] + spare < box[axis] &&
                            box[world_.dims + axis] < clear_high_[axis] - spare;
            }
        }
        return is_inside;
    }

    [[nodiscard]] const char *fault() const {
        return is_indexed_ ? inner_.engine->fault() : nullptr;
    }

  private:
    int add_copies_of(const Engine &outer, int32_t row) {
        double box[6];
        const uint8_t layer = outer.write_box(row, box);
        Images images = Images::for_questions(world_, box);
        const int status = list.reserve(shared_.options.allocator, images.count(), world_.dims);
        if (status != CB_OK) {
            return status;
        }
        const int32_t first = list.count;
        do {
            if (!images.image().is_as_given()) {
                double *copy = list.add(row, layer, world_.dims);
                images.write(box, false, copy);
                keep_clear_of(copy);
            }
        } while (images.next());
        most_of_a_row = greater(most_of_a_row, list.count - first);
        return CB_OK;
    }

    // Of the sides of the clear box, move the one that needs to move least.
    void keep_clear_of(const double *copy) {
        double least = ENDLESS;
        int chosen = 0;
        bool is_low = true;
        for (int axis = 0; axis < world_.dims; axis++) {
            const double from_low = copy[world_.dims + axis] - clear_low_[axis];
            const double from_high = clear_high_[axis] - copy[axis];
            const double share = lesser(from_low, from_high) * world_.inverse[axis];
            if (world_.wraps(axis) && share < least) {
                least = share;
                chosen = axis;
                is_low = from_low < from_high;
            }
        }
        if (is_low) {
            clear_low_[chosen] = greater(clear_low_[chosen], copy[world_.dims + chosen]);
        } else {
            clear_high_[chosen] = lesser(clear_high_[chosen], copy[chosen]);
        }
    }

    InnerEngine inner_{false};
    const Shared &shared_;
    const World &world_;
    Buffer<uint8_t> at_seam_;
    double clear_low_[3] = {};
    double clear_high_[3] = {};
    bool is_listed_ = false;
    bool is_indexed_ = false;
};

} // namespace cbench
