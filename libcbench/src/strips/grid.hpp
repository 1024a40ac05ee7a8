// The cells of one part. A cell is about a box wide and many boxes tall, so a line of cells along x
// is a strip. Strips are hashed: each begins at a bucket of its own and runs on through the buckets
// after it, wrapping round at the end. So a grid has no bounds, and empty space costs nothing.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// A box fits a grid if it reaches at most this many cells beyond its first.
constexpr int MAX_REACH = 7;  // This is the limit along x.
constexpr int MAX_COPIES = 3; // This is the limit along each other axis.

// A strip's tag is the hash y * TAG_Y + z * TAG_Z, and its top bits give the strip's first bucket.
// As fractions of 2^32, the factors come from the golden ratio, and in 3D from its generalisation
// to two axes. Their multiples spread evenly, whatever the shape of the world.
template <int D> constexpr uint32_t TAG_Y = D == 2 ? 0x9E3779BCU : 0xC13FA9ACU;
constexpr uint32_t TAG_Z = 0x91E10DA4U;

// A tag's two lowest bits are free. A mark is a tag with those bits set where the strip is not the
// box's first along y or z.
constexpr int32_t LATER_Y = 1;
constexpr int32_t LATER_Z = 2;
constexpr int32_t LATER = LATER_Y | LATER_Z;

// Two strips that are at most this far apart on each axis have different tags.
constexpr int MAX_VISITS = 4096;

constexpr bool near_tags_differ() {
    // Newton's method finds the inverse of an odd number modulo 2^32. It gives, for each step in z,
    // the one step in y that would restore the tag.
    constexpr uint32_t odd = TAG_Y<3> / 4;
    uint32_t inverse = odd;
    for (int round = 0; round < 4; round++) {
        inverse *= 2 - odd * inverse;
    }
    for (uint32_t z = 1; z <= MAX_VISITS; z++) {
        if (z * TAG_Z * inverse + 4 * MAX_VISITS <= 8 * MAX_VISITS) {
            return false;
        }
    }
    return TAG_Y<2> % 8 == 4 && TAG_Y<3> % 8 == 4;
}
static_assert(near_tags_differ());

template <int D> struct Cells {
    Ints x;        // The first cell along x.
    Ints tag;      // The tag of the first strip.
    Ints extra[D]; // How many cells a box reaches beyond its first.
};

// With the default values, all of space is one cell.
template <class Real, int D> struct Grid {
    Real origin[D] = {};
    Real inverse_cell_size[D] = {};
    bool may_overflow = true; // Whether a cell's coordinate may be too large for an integer.
    int bits = 0;             // There are 2^bits buckets.

    [[nodiscard]] bool is_one_cell() const { return inverse_cell_size[0] == 0; }
    [[nodiscard]] CB_INLINE int32_t buckets() const { return int32_t{1} << bits; }

    // There must be more buckets than two boxes can span, or the pair could be found twice: once
    // directly, and once round the end of the buckets.
    void choose_buckets(int32_t boxes) {
        bits = is_one_cell() ? 0 : greater(bits_for(boxes / 2), 5);
    }

    void fit_to(const Box<Real, D> &bounds) {
        const Boxes<Real, D> ends = cell_ranges(splat(bounds));
        const Reals<Real> limit = splat(Real(0x1p30));
        may_overflow = false;
        for (int axis = 0; axis < D; axis++) {
            may_overflow =
                may_overflow ||
                bits_of(max(ends.high[axis], splat(Real(0)) - ends.low[axis]) <= limit) == 0;
        }
    }

    // Return the first and the last cell of each box. The method needs only that cells never
    // decrease as a coordinate grows, so rounding does no harm.
    [[nodiscard]] CB_INLINE Boxes<Real, D> cell_ranges(const Boxes<Real, D> &boxes) const {
        Boxes<Real, D> result;
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> from = splat(origin[axis]);
            result.low[axis] = floored((boxes.low[axis] - from) * splat(inverse_cell_size[axis]));
            result.high[axis] = floored((boxes.high[axis] - from) * splat(inverse_cell_size[axis]));
        }
        return result;
    }

    // Return the lanes whose boxes fit the grid. A box also does not fit where the cells are finer
    // than the floating-point spacing, since only a few of the buckets would be used there.
    [[nodiscard]] CB_INLINE static Bits fitting(const Boxes<Real, D> &ranges) {
        Reals<Real> furthest = magnitudes<Real>(ranges.low[0]);
        auto fit = ranges.high[0] - ranges.low[0] <= splat(Real(MAX_REACH));
        for (int axis = 1; axis < D; axis++) {
            furthest = max(furthest, magnitudes<Real>(ranges.low[axis]));
            fit = fit & (ranges.high[axis] - ranges.low[axis] <= splat(Real(MAX_COPIES)));
        }
        return bits_of(fit & (furthest <= splat(Real(4 / Limits<Real>::EPSILON))));
    }

    [[nodiscard]] CB_INLINE Cells<D> cells(const Boxes<Real, D> &ranges) const {
        Cells<D> result;
        result.x = wrapped(ranges.low[0]);
        result.tag = wrapped(ranges.low[1]) * splat(int32_t(TAG_Y<D>));
        if constexpr (D == 3) {
            result.tag = result.tag + wrapped(ranges.low[2]) * splat(int32_t(TAG_Z));
        }
        for (int axis = 0; axis < D; axis++) {
            result.extra[axis] = to_ints(ranges.high[axis] - ranges.low[axis]);
        }
        return result;
    }

    [[nodiscard]] CB_INLINE Ints bucket(Ints x, Ints tag) const {
        return (x + (tag >> (32 - greater(bits, 1)))) & splat(buckets() - 1);
    }

    // Convert a cell coordinate to an integer, less the nearest multiple of 2^30 so that it cannot
    // overflow. Subtracting that multiple changes neither the tag nor the bucket.
    [[nodiscard]] CB_INLINE Ints wrapped(Reals<Real> cell) const {
        if (!may_overflow) {
            return to_ints(cell);
        }
        const Reals<Real> multiples = floored(cell * splat(Real(0x1p-30)) + splat(Real(0.5)));
        return to_ints(cell - multiples * splat(Real(0x1p30)));
    }
};

// Call visit(lanes, y, z) for each offset (y, z) from the boxes' first strips, with the lanes whose
// boxes reach that far. Offsets of 1 are always visited, even with no lanes, since a branch on them
// could not be predicted.
template <int D, class Visit>
CB_INLINE void visit_later_strips(const Cells<D> &cells, Bits lanes, const Visit &visit) {
    const Bits in_y = lanes & less(splat(0), cells.extra[1]);
    visit(in_y, 1, 0);
    if constexpr (D == 3) {
        const Bits in_z = lanes & less(splat(0), cells.extra[2]);
        visit(in_z, 0, 1);
        visit(in_y & in_z, 1, 1);
    }
    lanes &= less(splat(1), max(cells.extra[1], cells.extra[D - 1]));
    for (int32_t z = 0; lanes != 0; z++) {
        int32_t y = z < 2 ? 2 : 0;
        for (Bits reaching = lanes & less(splat(y - 1), cells.extra[1]); reaching != 0; y++) {
            visit(reaching, y, z);
            reaching &= less(splat(y), cells.extra[1]);
        }
        lanes &= D == 3 ? less(splat(z), cells.extra[D - 1]) : 0;
    }
}

template <int D> CB_INLINE int32_t tag_step(int32_t y, int32_t z) {
    return int32_t(uint32_t(y) * TAG_Y<D> + uint32_t(z) * TAG_Z);
}

} // namespace cbench::CB_TARGET
