// Sorting boxes so that neighbours come together. A box's key has the bits of its centre's cell,
// with the axes taking turns, so that each bit halves the space which the bits above it have left.
//
// The cells divide the bounds of just the boxes that are being sorted. If many then share a key, as
// when one stray box is far from the rest, the tree has those sorted again within their own bounds.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class MortonSort {
  public:
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int32_t count) {
        return items_[0].reserve(allocator, count) && items_[1].reserve(allocator, count) &&
               spread_.reserve(allocator, D * MOST_CELLS) &&
               counts_.reserve(allocator, 1 << MOST_DIGIT_BITS);
    }

    // Sort some rows, and write their keys. Those with equal keys keep their order.
    CB_NOINLINE void sort(const Box<Real, D> *boxes, int32_t *rows, int32_t *keys, int32_t count) {
        rows_ = rows;
        const Cells cells = choose_cells(boxes, count);
        const int digit_bits = clamped(bits_for(count) + 1, 4, MOST_DIGIT_BITS);
        const int passes = cells.bits / digit_bits + 1;
        const int width = cells.bits / passes + 1;
        Item *from = items_[0].data();
        Item *to = items_[1].data();
        write_keys(boxes, cells, from, count);
        for (int pass = 0; pass < passes; pass++) {
            sort_by_digit(from, to, count, 32 + pass * width, width);
            exchange(from, to);
        }
        for (int32_t k = 0; k < count; k++) {
            rows[k] = row_in(from[k]);
            keys[k] = int32_t(from[k] >> 32);
        }
    }

  private:
    using Item = uint64_t; // It is a key, and below that a row.

    CB_INLINE static int32_t row_in(Item item) { return int32_t(uint32_t(item)); }

    static constexpr int MOST_AXIS_BITS = 12;
    static constexpr int64_t MOST_CELLS = 1 << MOST_AXIS_BITS;
    static constexpr int MOST_DIGIT_BITS = 11;
    static constexpr int SPARE_BITS = 4; // Crowds up to 2^4 times the mean density need no more.
    static constexpr int SAMPLED = 13;

    struct Cells {
        int bits = 0;
        Real origin[D]; // Centres are halved here, so that no difference overflows.
        Real per_cell[D];
        Real last[D];
        Real longest[D]; // A box with a longer side is outsized.
    };

    CB_INLINE static Reals<Real> half_centres(const Boxes<Real, D> &boxes, int axis) {
        return boxes.low[axis] * splat(Real(0.25)) + boxes.high[axis] * splat(Real(0.25));
    }

    Cells choose_cells(const Box<Real, D> *boxes, int32_t count) {
        Boxes<Real, D> all = splat(no_box<Real, D>());
        for (int32_t at = 0; at < count; at += LANES) {
            Boxes<Real, D> own = gather(boxes, rows_ + at, count - at);
            for (int axis = 0; axis < D; axis++) {
                own.low[axis] = own.high[axis] = half_centres(own, axis);
            }
            enclose(all, own);
        }
        const Box<Real, D> bounds = bounds_of(all);
        double extent[D];
        double typical[D];
        for (int axis = 0; axis < D; axis++) {
            extent[axis] = double(bounds.high[axis]) - bounds.low[axis];
            typical[axis] = typical_half_size(boxes, count, axis);
        }
        const double spacing = leaf_spacing(extent, count);
        Cells cells;
        cells.bits = greater(lesser(bits_for(count) + SPARE_BITS, MOST_AXIS_BITS * D), D);
        int axis_bits[D] = {};
        take_turns(extent, typical, spacing, cells.bits, axis_bits);
        for (int axis = 0; axis < D; axis++) {
            const double across = 1 << axis_bits[axis];
            cells.origin[axis] = bounds.low[axis];
            cells.per_cell[axis] =
                Real(lesser(across / greater(extent[axis], DBL_MIN), Limits<Real>::MOST));
            cells.last[axis] = Real(across - 1);
            cells.longest[axis] =
                rounded_up<Real>(lesser(16 * typical[axis] + 4 * spacing, DBL_MAX));
        }
        return cells;
    }

    // The lower quartile. With rods that lie along several axes, that is their thickness.
    [[nodiscard]] double typical_half_size(const Box<Real, D> *boxes, int32_t count,
                                           int axis) const {
        const int taken = count < 8 * SAMPLED ? 1 : SAMPLED;
        double sizes[SAMPLED];
        for (int k = 0; k < taken; k++) {
            const Box<Real, D> &box = boxes[rows_[sampled_place(k, taken, count)]];
            sizes[k] = 0.5 * box.high[axis] - 0.5 * box.low[axis];
        }
        return value_of_rank(sizes, taken, taken / 4);
    }

    // About the side of a leaf, if the boxes were evenly spread.
    static double leaf_spacing(const double (&extent)[D], int32_t count) {
        double sides[D];
        memcpy(sides, extent, sizeof sides);
        int widest = 0;
        for (int32_t held = count; held > 4; held /= 2) {
            for (int axis = 0; axis < D; axis++) {
                widest = sides[axis] > sides[widest] ? axis : widest;
            }
            sides[widest] /= 2;
        }
        return greater(sides[widest], DBL_MIN);
    }

    // Give each bit to the axis along which the cells are then longest, measured in boxes. For each
    // cell on each axis, note the bits that it adds to a key.
    void take_turns(const double (&extent)[D], const double (&typical)[D], double spacing, int bits,
                    int (&axis_bits)[D]) {
        double lengths[D];
        int32_t values[D][MOST_AXIS_BITS];
        for (int axis = 0; axis < D; axis++) {
            lengths[axis] = 0.5 * extent[axis] / (0.5 * typical[axis] + 0.5 * spacing);
        }
        for (int bit = bits - 1; bit >= 0; bit--) {
            int chosen = 0;
            for (int axis = 1; axis < D; axis++) {
                chosen = lengths[axis] > lengths[chosen] ? axis : chosen;
            }
            // Once the longest axis has all its bits, further ones would cut slivers.
            if (axis_bits[chosen] == MOST_AXIS_BITS) {
                break;
            }
            values[chosen][axis_bits[chosen]++] = int32_t{1} << bit;
            lengths[chosen] /= 2;
        }
        for (int axis = 0; axis < D; axis++) {
            int32_t *spread = spread_.data() + axis * MOST_CELLS;
            spread[0] = 0;
            for (int bit = 0; bit < axis_bits[axis]; bit++) {
                const int32_t value = values[axis][axis_bits[axis] - 1 - bit];
                for (int32_t cell = 0; cell < 1 << bit; cell++) {
                    spread[(1 << bit) + cell] = spread[cell] | value;
                }
            }
        }
    }

    // An outsized box would swell every node above it. Its key has a further bit, and then one for
    // each axis along which it is long. So those of each shape are later sorted by themselves.
    void write_keys(const Box<Real, D> *boxes, const Cells cells, Item *items, int32_t count) {
        constexpr int32_t BLOCK = 128;
        const int32_t *rows = rows_;
        const int32_t *spread = spread_.data();
        for (int32_t block = 0; block < count; block += BLOCK) {
            const int32_t length = lesser(BLOCK, count - block);
            int32_t places[D][BLOCK];
            Bits outsized = 0;
            for (int32_t at = 0; at < length; at += LANES) {
                const Boxes<Real, D> own = gather(boxes, rows + block + at, length - at);
                for (int axis = 0; axis < D; axis++) {
                    const Reals<Real> way = half_centres(own, axis) - splat(cells.origin[axis]);
                    const Reals<Real> place =
                        max(way * splat(cells.per_cell[axis]), splat(Real(0)));
                    store(places[axis] + at, to_ints(min(place, splat(cells.last[axis]))));
                    outsized |=
                        ~bits_of(own.high[axis] - own.low[axis] <= splat(cells.longest[axis]));
                }
            }
            for (int32_t k = 0; k < length; k++) {
                int32_t key = 0;
                for (int axis = 0; axis < D; axis++) {
                    key |= spread[axis * MOST_CELLS + places[axis][k]];
                }
                items[block + k] = Item(key) << 32 | Item(rows[block + k]);
            }
            if ((outsized & ALL_LANES) != 0) {
                mark_outsized(boxes, cells, items + block, length);
            }
        }
    }

    static void mark_outsized(const Box<Real, D> *boxes, const Cells &cells, Item *items,
                              int32_t count) {
        for (int32_t k = 0; k < count; k++) {
            const Box<Real, D> &box = boxes[row_in(items[k])];
            Item shape = 0;
            for (int axis = 0; axis < D; axis++) {
                shape |= Item(box.high[axis] - box.low[axis] > cells.longest[axis]) << axis;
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
