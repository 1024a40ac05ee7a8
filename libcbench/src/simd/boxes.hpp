// Boxes, one at a time and a vector at a time.
#pragma once

#include "doubles.hpp"

namespace cbench::CB_TARGET {

template <class Real> using Reals = decltype(splat(Real{}));

constexpr Bits ALL_LANES = (Bits{1} << LANES) - 1;
constexpr int32_t LANE_NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// The first `count` lanes, or all of them.
CB_INLINE Bits first_lanes(int32_t count) { return (Bits{1} << lesser(count, LANES)) - 1; }
CB_INLINE Ints counting_from(int32_t first) { return splat(first) + load(LANE_NUMBERS); }

CB_INLINE int32_t first_lane(Ints values) {
    int32_t lanes[LANES];
    store(lanes, values);
    return lanes[0];
}

CB_INLINE int32_t sum_of(Ints values) {
    int32_t lanes[LANES];
    store(lanes, values);
    int32_t sum = 0;
    for (const int32_t lane : lanes) {
        sum += lane;
    }
    return sum;
}

template <class Real> CB_INLINE Real lane_of(const Reals<Real> &values, int lane) {
    Real value = 0;
    memcpy(&value, reinterpret_cast<const char *>(&values) + size_t(lane) * sizeof value,
           sizeof value);
    return value;
}

template <class Real> CB_INLINE Reals<Real> magnitudes(Reals<Real> values) {
    return max(values, splat(Real(0)) - values);
}

template <class Real> CB_INLINE Real greatest(Reals<Real> values) {
    return -least(splat(Real(0)) - values);
}

// Write the chosen lanes one after another. Up to a vector beyond them is overwritten.
CB_INLINE void store_chosen(int32_t *at, Bits chosen, Ints values) {
    store(at, compress(chosen, values));
}

// Write the numbers in a range, and repeat the last one to fill its vector.
inline void number_rows(int32_t *rows, Range range) {
    for (int32_t at = 0; at < range.count(); at += LANES) {
        store(rows + at, min(counting_from(range.first + at), splat(range.stop - 1)));
    }
}

// The rows for one vector, when `left` remain. The last is repeated if they are too few.
CB_INLINE const int32_t *whole_vector(const int32_t *rows, int32_t left, int32_t (&spare)[LANES]) {
    if (left >= LANES) {
        return rows;
    }
    for (int32_t lane = 0; lane < LANES; lane++) {
        spare[lane] = rows[lesser(lane, left - 1)];
    }
    return spare;
}

// D is the number of dimensions, here and everywhere.
template <class Real, int D> struct Box {
    Real low[D];
    Real high[D];
};

template <class Real, int D> struct Boxes {
    Reals<Real> low[D];
    Reals<Real> high[D];
};

template <class Real, int D> CB_INLINE Boxes<Real, D> splat(const Box<Real, D> &box) {
    Boxes<Real, D> boxes;
    for (int axis = 0; axis < D; axis++) {
        boxes.low[axis] = splat(box.low[axis]);
        boxes.high[axis] = splat(box.high[axis]);
    }
    return boxes;
}

template <class Real, int D>
CB_INLINE Box<Real, D> box_in_lane(const Boxes<Real, D> &boxes, int lane) {
    Box<Real, D> box;
    for (int axis = 0; axis < D; axis++) {
        box.low[axis] = lane_of<Real>(boxes.low[axis], lane);
        box.high[axis] = lane_of<Real>(boxes.high[axis], lane);
    }
    return box;
}

template <class Real, int D> CB_INLINE void write_doubles(const Box<Real, D> &box, double *sides) {
    for (int axis = 0; axis < D; axis++) {
        sides[axis] = box.low[axis];
        sides[D + axis] = box.high[axis];
    }
}

// A box that is inside out, so that it adds nothing to the bounds of others.
template <class Real, int D> CB_INLINE Box<Real, D> no_box() {
    Box<Real, D> box;
    for (int axis = 0; axis < D; axis++) {
        box.low[axis] = Real(ENDLESS);
        box.high[axis] = Real(-ENDLESS);
    }
    return box;
}

template <class Real, int D>
CB_INLINE Bits overlapping(const Boxes<Real, D> &a, const Boxes<Real, D> &b) {
    auto meet = (a.low[0] <= b.high[0]) & (b.low[0] <= a.high[0]);
    for (int axis = 1; axis < D; axis++) {
        meet = meet & (a.low[axis] <= b.high[axis]) & (b.low[axis] <= a.high[axis]);
    }
    return bits_of(meet);
}

template <class Real, int D> bool overlap(const Box<Real, D> &a, const Box<Real, D> &b) {
    return overlapping(splat(a), splat(b)) != 0;
}

template <class Real, int D> bool contains(const Box<Real, D> &outer, const Box<Real, D> &inner) {
    for (int axis = 0; axis < D; axis++) {
        if (!(outer.low[axis] <= inner.low[axis] && inner.high[axis] <= outer.high[axis])) {
            return false;
        }
    }
    return true;
}

template <class Real, int D>
CB_INLINE void enclose(Boxes<Real, D> &bounds, const Boxes<Real, D> &boxes) {
    for (int axis = 0; axis < D; axis++) {
        bounds.low[axis] = min(bounds.low[axis], boxes.low[axis]);
        bounds.high[axis] = max(bounds.high[axis], boxes.high[axis]);
    }
}

template <class Real, int D>
CB_INLINE Boxes<Real, D> cut_to(Boxes<Real, D> boxes, const Boxes<Real, D> &bounds) {
    for (int axis = 0; axis < D; axis++) {
        boxes.low[axis] = max(boxes.low[axis], bounds.low[axis]);
        boxes.high[axis] = min(boxes.high[axis], bounds.high[axis]);
    }
    return boxes;
}

// The other lanes get no box.
template <class Real, int D> CB_INLINE Boxes<Real, D> only_lanes(Bits lanes, Boxes<Real, D> boxes) {
    for (int axis = 0; axis < D; axis++) {
        boxes.low[axis] = select(lanes, boxes.low[axis], splat(Real(ENDLESS)));
        boxes.high[axis] = select(lanes, boxes.high[axis], splat(Real(-ENDLESS)));
    }
    return boxes;
}

template <class Real, int D> CB_INLINE Box<Real, D> bounds_of(const Boxes<Real, D> &boxes) {
    Box<Real, D> bounds;
    for (int axis = 0; axis < D; axis++) {
        bounds.low[axis] = least(boxes.low[axis]);
        bounds.high[axis] = greatest<Real>(boxes.high[axis]);
    }
    return bounds;
}

// The numbers from `offset` on in the box of each lane, from lane `first` on.
template <class Real, int D, class List> struct NumbersAt {
    const Box<Real, D> *boxes;
    List rows;
    int offset;

    CB_INLINE const Real *operator()(int lane) const {
        return reinterpret_cast<const Real *>(boxes + uint32_t(rows[lane])) + offset;
    }
};

// The boxes in a vector's worth of rows.
template <class List> CB_INLINE Boxes<float, 2> gather(const Box<float, 2> *boxes, List rows) {
    Floats sides[4];
    transpose(NumbersAt<float, 2, List>{boxes, rows, 0}, sides);
    return {{sides[0], sides[1]}, {sides[2], sides[3]}};
}

template <class List> CB_INLINE Boxes<float, 3> gather(const Box<float, 3> *boxes, List rows) {
    Floats first[4];
    Floats last[4];
    transpose(NumbersAt<float, 3, List>{boxes, rows, 0}, first);
    transpose(NumbersAt<float, 3, List>{boxes, rows, 2}, last);
    return {{first[0], first[1], first[2]}, {last[1], last[2], last[3]}};
}

template <int D, class List>
CB_INLINE Boxes<double, D> gather(const Box<double, D> *boxes, List rows) {
    Doubles sides[2 * D];
    for (int side = 0; side < 2 * D; side += 2) {
        Half low[2];
        Half high[2];
        transpose(NumbersAt<double, D, List>{boxes, rows, side}, low);
        transpose(NumbersAt<double, D, List>{boxes, rows + HALF, side}, high);
        sides[side] = {low[0], high[0]};
        sides[side + 1] = {low[1], high[1]};
    }
    Boxes<double, D> found;
    for (int axis = 0; axis < D; axis++) {
        found.low[axis] = sides[axis];
        found.high[axis] = sides[D + axis];
    }
    return found;
}

// The same, when only `left` rows remain.
template <class Real, int D>
CB_INLINE Boxes<Real, D> gather(const Box<Real, D> *boxes, const int32_t *rows, int32_t left) {
    int32_t spare[LANES];
    return gather(boxes, whole_vector(rows, left, spare));
}

// Write the first `count` boxes of a vector to their rows.
template <class Real, int D>
CB_INLINE void scatter(const Boxes<Real, D> &own, Box<Real, D> *boxes, const int32_t *rows,
                       int32_t count) {
    for (int lane = 0; lane < count; lane++) {
        boxes[rows[lane]] = box_in_lane(own, lane);
    }
}

// The boxes from row `first` on. The last box before `stop` is repeated to fill the vector.
template <class Real, int D>
CB_INLINE Boxes<Real, D> load_rows(const Box<Real, D> *boxes, int32_t first, int32_t stop) {
    if (first + LANES <= stop) {
        return gather(boxes + first, LANE_NUMBERS);
    }
    int32_t rows[LANES];
    number_rows(rows, {first, stop});
    return gather(boxes, rows);
}

// Boxes that are kept with an array for each side, so that a vector can load those at any place.
template <class Real, int D> struct Columns {
    Real *sides = nullptr;
    ptrdiff_t stride = 0;

    [[nodiscard]] CB_INLINE Real *low(int axis) const { return sides + axis * stride; }
    [[nodiscard]] CB_INLINE Real *high(int axis) const { return sides + (D + axis) * stride; }

    [[nodiscard]] CB_INLINE Boxes<Real, D> boxes_at(ptrdiff_t place) const {
        Boxes<Real, D> boxes;
        for (int axis = 0; axis < D; axis++) {
            boxes.low[axis] = load(low(axis) + place);
            boxes.high[axis] = load(high(axis) + place);
        }
        return boxes;
    }

    [[nodiscard]] CB_INLINE Box<Real, D> box_at(ptrdiff_t place) const {
        Box<Real, D> box;
        for (int axis = 0; axis < D; axis++) {
            box.low[axis] = low(axis)[place];
            box.high[axis] = high(axis)[place];
        }
        return box;
    }

    CB_INLINE void put(ptrdiff_t place, const Boxes<Real, D> &boxes) const {
        for (int axis = 0; axis < D; axis++) {
            store(low(axis) + place, boxes.low[axis]);
            store(high(axis) + place, boxes.high[axis]);
        }
    }

    [[nodiscard]] bool reserve(const cb_allocator &allocator, Buffer<Real> &memory, int64_t count) {
        // An odd number of cache lines keeps the columns out of each other's cache sets.
        stride = ptrdiff_t((count / MOST_LANES + 2) | 1) * MOST_LANES;
        const bool reserved = memory.reserve(allocator, int64_t{2} * D * stride);
        sides = memory.data();
        return reserved;
    }
};

// The boxes that an index is built on.
template <class Real, int D> struct Scene {
    const Box<Real, D> *boxes = nullptr;
    const uint8_t *layers = nullptr;
    Layers layers_used = 0;
};

} // namespace cbench::CB_TARGET
