// The cells of one part. A cell is about a box wide and many boxes tall, so a line of cells along x
// is a strip. Strips are hashed: each begins at a bucket of its own and runs on through the buckets
// after it, wrapping round at the end. So a grid has no bounds, and empty space costs nothing.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// A box fits a grid if it reaches at most so many cells beyond its first.
constexpr int MOST_REACH = 7;  // Along x.
constexpr int MOST_COPIES = 3; // Along each other axis.

// A strip's tag is y * TAG_Y + z * TAG_Z, and its top bits give the strip's first bucket. As shares
// of 2^32 the factors are the golden ratio, and in 3D its like for two axes. The multiples of those
// spread evenly, whatever the shape of the world.
template <int D> constexpr uint32_t TAG_Y = D == 2 ? 0x9E3779BCU : 0xC13FA9ACU;
constexpr uint32_t TAG_Z = 0x91E10DA4U;

// A tag leaves its two lowest bits free. They say that this is not a box's first strip on an axis.
constexpr int32_t LATER_Y = 1;
constexpr int32_t LATER_Z = 2;
constexpr int32_t LATER = LATER_Y | LATER_Z;

// Two strips that are at most this far apart on each axis have different tags.
constexpr int MOST_VISITS = 4096;

constexpr bool near_tags_differ() {
    // Newton's method finds the inverse of an odd number modulo 2^32. It gives, for each step in z,
    // the one step in y that would restore the tag.
    constexpr uint32_t odd = TAG_Y<3> / 4;
    uint32_t inverse = odd;
    for (int round = 0; round < 4; round++) {
        inverse *= 2 - odd * inverse;
    }
    for (uint32_t z = 1; z <= MOST_VISITS; z++) {
        if (z * TAG_Z * inverse + 4 * MOST_VISITS <= 8 * MOST_VISITS) {
            return false;
        }
    }
    return TAG_Y<2> % 8 == 4 && TAG_Y<3> % 8 == 4;
}
static_assert(near_tags_differ());

template <int D> struct Cells {
    Ints x;          // The first cell along x.
    Ints tag;        // That of the first strip.
    Ints further[D]; // How many cells a box reaches beyond its first.
};

// With the default values, all of space is one cell.
template <class Real, int D> struct Grid {
    Real origin[D] = {};
    Real per_cell[D] = {}; // One over a cell's size.
    bool is_vast = true;   // Whether the number of a cell may be too large for an integer.
    int bits = 0;          // There are 2^bits buckets.

    [[nodiscard]] bool is_one_cell() const { return per_cell[0] == 0; }
    [[nodiscard]] CB_INLINE int32_t buckets() const { return int32_t{1} << bits; }

    // There must be more buckets than two boxes can reach, or they could meet from both sides.
    void choose_buckets(int32_t boxes) {
        bits = is_one_cell() ? 0 : greater(bits_for(boxes / 2), 5);
    }

    void fit_to(const Box<Real, D> &bounds) {
        const Boxes<Real, D> ends = places(splat(bounds));
        const Reals<Real> most = splat(Real(0x1p30));
        is_vast = false;
        for (int axis = 0; axis < D; axis++) {
            is_vast = is_vast ||
                      bits_of(max(ends.high[axis], splat(Real(0)) - ends.low[axis]) <= most) == 0;
        }
    }

    // The first and the last cell of each box. All that the method needs of them is that they never
    // decrease as a coordinate grows, so rounding does no harm.
    [[nodiscard]] CB_INLINE Boxes<Real, D> places(const Boxes<Real, D> &boxes) const {
        Boxes<Real, D> found;
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> from = splat(origin[axis]);
            found.low[axis] = floored((boxes.low[axis] - from) * splat(per_cell[axis]));
            found.high[axis] = floored((boxes.high[axis] - from) * splat(per_cell[axis]));
        }
        return found;
    }

    // A box does not fit where the cells are finer than the numbers, since only a few of the
    // buckets would be used there.
    [[nodiscard]] CB_INLINE static Bits fitting(const Boxes<Real, D> &places) {
        Reals<Real> furthest = magnitudes<Real>(places.low[0]);
        auto fit = places.high[0] - places.low[0] <= splat(Real(MOST_REACH));
        for (int axis = 1; axis < D; axis++) {
            furthest = max(furthest, magnitudes<Real>(places.low[axis]));
            fit = fit & (places.high[axis] - places.low[axis] <= splat(Real(MOST_COPIES)));
        }
        return bits_of(fit & (furthest <= splat(Real(4 / Limits<Real>::EPSILON))));
    }

    [[nodiscard]] CB_INLINE Cells<D> cells(const Boxes<Real, D> &places) const {
        Cells<D> found;
        found.x = wrapped(places.low[0]);
        found.tag = wrapped(places.low[1]) * splat(int32_t(TAG_Y<D>));
        if constexpr (D == 3) {
            found.tag = found.tag + wrapped(places.low[2]) * splat(int32_t(TAG_Z));
        }
        for (int axis = 0; axis < D; axis++) {
            found.further[axis] = to_ints(places.high[axis] - places.low[axis]);
        }
        return found;
    }

    [[nodiscard]] CB_INLINE Ints bucket(Ints x, Ints tag) const {
        return (x + (tag >> (32 - greater(bits, 1)))) & splat(buckets() - 1);
    }

    // A whole number, less the nearest multiple of 2^30. Neither tags nor buckets can tell the two
    // apart, and this one always fits an integer.
    [[nodiscard]] CB_INLINE Ints wrapped(Reals<Real> place) const {
        if (!is_vast) {
            return to_ints(place);
        }
        const Reals<Real> turns = floored(place * splat(Real(0x1p-30)) + splat(Real(0.5)));
        return to_ints(place - turns * splat(Real(0x1p30)));
    }
};

// Call visit(lanes, y, z) for each step from the boxes' first strips, with the lanes that reach so
// far. A single step on each axis is always taken, since a branch on it could not be predicted.
template <int D, class Visit>
CB_INLINE void visit_later_strips(const Cells<D> &cells, Bits lanes, const Visit &visit) {
    const Bits in_y = lanes & less(splat(0), cells.further[1]);
    visit(in_y, 1, 0);
    if constexpr (D == 3) {
        const Bits in_z = lanes & less(splat(0), cells.further[2]);
        visit(in_z, 0, 1);
        visit(in_y & in_z, 1, 1);
    }
    lanes &= less(splat(1), max(cells.further[1], cells.further[D - 1]));
    for (int32_t z = 0; lanes != 0; z++) {
        int32_t y = z < 2 ? 2 : 0;
        for (Bits reaching = lanes & less(splat(y - 1), cells.further[1]); reaching != 0; y++) {
            visit(reaching, y, z);
            reaching &= less(splat(y), cells.further[1]);
        }
        lanes &= D == 3 ? less(splat(z), cells.further[D - 1]) : 0;
    }
}

template <int D> CB_INLINE int32_t tag_step(int32_t y, int32_t z) {
    return int32_t(uint32_t(y) * TAG_Y<D> + uint32_t(z) * TAG_Z);
}

} // namespace cbench::CB_TARGET
