// Sorting boxes into Morton order, so that neighbours come together. A box's key interleaves the
// bits of its centre's cell coordinates, so each bit halves the region that the higher bits select.
//
// The cells divide the bounds of only the boxes being sorted. If many boxes then share a key, as
// when one outlier is far from the rest, the tree sorts those again within their own bounds.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// Cells are made longer along each axis by this factor, which is at least 1.
struct Stretch {
    double along[3] = {1, 1, 1};
};

template <class Real, int D> class MortonSort {
  public:
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int32_t count) {
        return items_[0].reserve(allocator, count) && items_[1].reserve(allocator, count) &&
               spread_.reserve(allocator, D * MAX_CELLS) &&
               counts_.reserve(allocator, 1 << MAX_DIGIT_BITS);
    }

    // Sort some rows, and write their keys. Those with equal keys keep their order.
    CB_NOINLINE void sort(const Box<Real, D> *boxes, int32_t *rows, int32_t *keys, int32_t count,
                          const Stretch &stretch = {}) {
        rows_ = rows;
        const Cells cells = choose_cells(boxes, count, stretch);
        const int digit_bits = clamped(bits_for(count) + 1, 4, MAX_DIGIT_BITS);
        const int passes = cells.bits / digit_bits + 1;
        const int width = cells.bits / passes + 1;
        Item *from = items_[0].data();
        Item *to = items_[1].data();
        write_keys(boxes, cells, from, count);
        for (int pass = 0; pass < passes; pass++) {
            sort_by_digit(from, to, count, 32 + pass * width, width);
            swap_values(from, to);
        }
        for (int32_t k = 0; k < count; k++) {
            rows[k] = row_in(from[k]);
            keys[k] = int32_t(from[k] >> 32);
        }
    }

  private:
    using Item = uint64_t; // An item has a key in its high half, and a row in its low half.

    CB_INLINE static int32_t row_in(Item item) { return int32_t(uint32_t(item)); }

    static constexpr int MAX_AXIS_BITS = 12;
    static constexpr int64_t MAX_CELLS = 1 << MAX_AXIS_BITS;
    static constexpr int MAX_DIGIT_BITS = 11;
    // These resolve crowds of up to 2^4 times the mean density.
    static constexpr int EXTRA_BITS = 4;
    static constexpr int SAMPLE_SIZE = 13;

    struct Cells {
        int bits = 0;
        Real origin[D]; // Centres are halved here, so that no difference overflows.
        Real inverse_cell_size[D];
        Real last[D];
        Real max_side[D]; // A box with a longer side is oversized.
    };

    CB_INLINE static Reals<Real> half_centres(const Boxes<Real, D> &boxes, int axis) {
        return boxes.low[axis] * splat(Real(0.25)) + boxes.high[axis] * splat(Real(0.25));
    }

    Cells choose_cells(const Box<Real, D> *boxes, int32_t count, const Stretch &stretch) {
        Boxes<Real, D> all = splat(empty_box<Real, D>());
        for (int32_t at = 0; at < count; at += LANES) {
            Boxes<Real, D> batch = gather(boxes, rows_ + at, count - at);
            for (int axis = 0; axis < D; axis++) {
                batch.low[axis] = batch.high[axis] = half_centres(batch, axis);
            }
            enclose(all, batch);
        }
        const Box<Real, D> bounds = bounds_of(all);
        // The extents and sizes are divided by the stretch, so that cells are square in these
        // units.
        double extent[D];
        double typical[D];
        for (int axis = 0; axis < D; axis++) {
            extent[axis] = (double(bounds.high[axis]) - bounds.low[axis]) / stretch.along[axis];
            typical[axis] = typical_half_size(boxes, count, axis) / stretch.along[axis];
        }
        const double spacing = leaf_spacing(extent, count);
        Cells cells;
        cells.bits = greater(lesser(bits_for(count) + EXTRA_BITS, MAX_AXIS_BITS * D), D);
        int axis_bits[D] = {};
        interleave_axes(extent, typical, spacing, cells.bits, axis_bits);
        for (int axis = 0; axis < D; axis++) {
            const double cell_count = 1 << axis_bits[axis];
            cells.origin[axis] = bounds.low[axis];
            const double length = greater(extent[axis] * stretch.along[axis], DBL_MIN);
            cells.inverse_cell_size[axis] =
                Real(lesser(cell_count / length, Limits<Real>::MAX_FINITE));
            cells.last[axis] = Real(cell_count - 1);
            cells.max_side[axis] = rounded_up<Real>(
                lesser((16 * typical[axis] + 4 * spacing) * stretch.along[axis], DBL_MAX));
        }
        return cells;
    }

    // Return the lower quartile of the sampled half-sizes. For rods that lie along different axes,
    // that reflects their thickness and not their length.
    [[nodiscard]] double typical_half_size(const Box<Real, D> *boxes, int32_t count,
                                           int axis) const {
        const int taken = count < 8 * SAMPLE_SIZE ? 1 : SAMPLE_SIZE;
        double sizes[SAMPLE_SIZE];
        for (int k = 0; k < taken; k++) {
            const Box<Real, D> &box = boxes[rows_[stratified_index(k, taken, count)]];
            sizes[k] = 0.5 * box.high[axis] - 0.5 * box.low[axis];
        }
        return quickselect(sizes, taken, taken / 4);
    }

    // Estimate the side of a leaf, as if the boxes were evenly spread.
    static double leaf_spacing(const double (&extent)[D], int32_t count) {
        double sides[D];
        memcpy(sides, extent, sizeof sides);
        int widest = 0;
        for (int32_t remaining = count; remaining > 4; remaining /= 2) {
            for (int axis = 0; axis < D; axis++) {
                widest = sides[axis] > sides[widest] ? axis : widest;
            }
            sides[widest] /= 2;
        }
        return greater(sides[widest], DBL_MIN);
    }

    // Give each bit of the key to the axis along which the cells are then longest, measured in
    // boxes. Then fill `spread_` with the key bits that each cell coordinate contributes.
    void interleave_axes(const double (&extent)[D], const double (&typical)[D], double spacing,
                         int bits, int (&axis_bits)[D]) {
        double lengths[D];
        int32_t values[D][MAX_AXIS_BITS];
        for (int axis = 0; axis < D; axis++) {
            lengths[axis] = 0.5 * extent[axis] / (0.5 * typical[axis] + 0.5 * spacing);
        }
        for (int bit = bits - 1; bit >= 0; bit--) {
            int chosen = 0;
            for (int axis = 1; axis < D; axis++) {
                chosen = lengths[axis] > lengths[chosen] ? axis : chosen;
            }
            // Once the longest axis has all its bits, further ones would cut slivers.
            if (axis_bits[chosen] == MAX_AXIS_BITS) {
                break;
            }
            values[chosen][axis_bits[chosen]++] = int32_t{1} << bit;
            lengths[chosen] /= 2;
        }
        for (int axis = 0; axis < D; axis++) {
            int32_t *spread = spread_.data() + axis * MAX_CELLS;
            spread[0] = 0;
            for (int bit = 0; bit < axis_bits[axis]; bit++) {
                const int32_t value = values[axis][axis_bits[axis] - 1 - bit];
                for (int32_t cell = 0; cell < 1 << bit; cell++) {
                    spread[(1 << bit) + cell] = spread[cell] | value;
                }
            }
        }
    }

    // An oversized box would enlarge every node above it. So its key is one extra high bit, plus a
    // bit for each axis along which it is long. Oversized boxes of each shape then share a key, and
    // are later sorted separately.
    void write_keys(const Box<Real, D> *boxes, const Cells cells, Item *items, int32_t count) {
        constexpr int32_t BLOCK = 128;
        const int32_t *rows = rows_;
        const int32_t *spread = spread_.data();
        for (int32_t block = 0; block < count; block += BLOCK) {
            const int32_t length = lesser(BLOCK, count - block);
            int32_t coords[D][BLOCK];
            Bits oversized = 0;
            for (int32_t at = 0; at < length; at += LANES) {
                const Boxes<Real, D> batch = gather(boxes, rows + block + at, length - at);
                for (int axis = 0; axis < D; axis++) {
                    const Reals<Real> offset =
                        half_centres(batch, axis) - splat(cells.origin[axis]);
                    const Reals<Real> cell =
                        max(offset * splat(cells.inverse_cell_size[axis]), splat(Real(0)));
                    store(coords[axis] + at, to_ints(min(cell, splat(cells.last[axis]))));
                    oversized |=
                        ~bits_of(batch.high[axis] - batch.low[axis] <= splat(cells.max_side[axis]));
                }
            }
            for (int32_t k = 0; k < length; k++) {
                int32_t key = 0;
                for (int axis = 0; axis < D; axis++) {
                    key |= spread[axis * MAX_CELLS + coords[axis][k]];
                }
                items[block + k] = Item(key) << 32 | Item(rows[block + k]);
            }
            if ((oversized & ALL_LANES) != 0) {
                mark_oversized(boxes, cells, items + block, length);
            }
        }
    }

    static void mark_oversized(const Box<Real, D> *boxes, const Cells &cells, Item *items,
                               int32_t count) {
        for (int32_t k = 0; k < count; k++) {
            const Box<Real, D> &box = boxes[row_in(items[k])];
            Item shape = 0;
            for (int axis = 0; axis < D; axis++) {
                shape |= Item(box.high[axis] - box.low[axis] > cells.max_side[axis]) << axis;
            }
            if (shape != 0) {
                items[k] = (Item{1} << cells.bits | shape) << 32 | Item(row_in(items[k]));
            }
        }
    }

    void sort_by_digit(const Item *from, Item *to, int32_t count, int shift, int width) {
        const Item mask = (Item{1} << width) - 1;
        int32_t *next = counts_.data();
        counts_.fill(int64_t{1} << width, 0);
        CB_UNROLLED
        for (int32_t k = 0; k < count; k++) {
            next[from[k] >> shift & mask]++;
        }
        counts_to_starts(next, int32_t{1} << width);
        prefetch(to, count);
        CB_UNROLLED
        for (int32_t k = 0; k < count; k++) {
            to[next[from[k] >> shift & mask]++] = from[k];
        }
    }

    const int32_t *rows_ = nullptr;
    Buffer<Item> items_[2];
    Buffer<int32_t> spread_;
    Buffer<int32_t> counts_;
};

} // namespace cbench::CB_TARGET
