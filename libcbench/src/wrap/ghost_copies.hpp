// The ghost copies that questions need: all images of a frame's boxes, except the boxes themselves.
// The frame and these copies together are everything that lies within the world.
#pragma once

#include "inner_engine.hpp"

namespace cbench {

class GhostCopies {
  public:
    ImageList list;      // The copies are ordered by row.
    int max_per_row = 0; // No box has more copies than this.

    explicit GhostCopies(const Shared &shared) : shared_(shared), world_(shared.world) {}

    void begin_frame() { is_listed_ = is_indexed_ = false; }

    // List the copies, unless that has been done in this frame. Return CB_OK or an error code.
    int build(Engine &outer) {
        if (is_listed_) {
            return CB_OK;
        }
        const int32_t n = outer.rows();
        if (!at_seam_.reserve(shared_.options.allocator, n) || !outer.prepare_to_write_boxes() ||
            !outer.mark_rows_at_seams(at_seam_.data())) {
            return CB_NO_MEMORY;
        }
        list.count = 0;
        max_per_row = 0;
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

    // Return the engine that indexes the copies, or null if there is no memory.
    Engine *engine(const Engine &outer) {
        is_indexed_ = is_indexed_ || inner_.update(outer, shared_, list, nullptr);
        return inner_.engine;
    }

    // Return whether a box is inside the clear box: a region of the world that no copy reaches. A
    // question that stays there has the same answer as if the world did not wrap.
    [[nodiscard]] bool is_clear(const double *box) const {
        bool is_inside = true;
        for (int axis = 0; axis < world_.dims; axis++) {
            if (world_.wraps(axis)) {
                const double padding = Images::margin(world_, axis, DBL_EPSILON);
                is_inside = is_inside && clear_low_[axis] + padding < box[axis] &&
                            box[world_.dims + axis] < clear_high_[axis] - padding;
            }
        }
        return is_inside;
    }

    [[nodiscard]] const char *validate() const {
        return is_indexed_ ? inner_.engine->validate() : nullptr;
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
            if (!images.image().is_original()) {
                double *copy = list.add(row, layer, world_.dims);
                images.write(box, false, copy);
                shrink_clear_box(copy);
            }
        } while (images.next());
        max_per_row = greater(max_per_row, list.count - first);
        return CB_OK;
    }

    // Shrink the clear box to exclude a copy, by moving the side that needs to move least.
    void shrink_clear_box(const double *copy) {
        double min_fraction = INF;
        int chosen = 0;
        bool is_low = true;
        for (int axis = 0; axis < world_.dims; axis++) {
            const double from_low = copy[world_.dims + axis] - clear_low_[axis];
            const double from_high = clear_high_[axis] - copy[axis];
            const double fraction = lesser(from_low, from_high) * world_.inverse[axis];
            if (world_.wraps(axis) && fraction < min_fraction) {
                min_fraction = fraction;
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
