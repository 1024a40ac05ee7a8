// Boxes, one at a time and a vector at a time.
#pragma once

#include "doubles.hpp"

namespace cbench::CB_TARGET {

template <class Real> using Reals = decltype(splat(Real{}));

constexpr Bits ALL_LANES = (Bits{1} << LANES) - 1;
constexpr int32_t LANE_NUMBERS[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

// Return a mask of the first `count` lanes. `count` may exceed the number of lanes.
CB_INLINE Bits first_lanes(int32_t count) { return (Bits{1} << lesser(count, LANES)) - 1; }
CB_INLINE Ints counting_from(int32_t first) { return splat(first) + load(LANE_NUMBERS); }

CB_INLINE int32_t first_lane(Ints values) {
    int32_t lanes[LANES];
    store(lanes, values);
    return lanes[0];
}

CB_INLINE int32_t reduce_add(Ints values) {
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

template <class Real> CB_INLINE Real reduce_max(Reals<Real> values) {
    return -reduce_min(splat(Real(0)) - values);
}

// Store the masked lanes contiguously. Up to a vector beyond them is overwritten.
CB_INLINE void compress_store(int32_t *at, Bits mask, Ints values) {
    store(at, compress(mask, values));
}

// Write each integer of a range, and repeat the last one to fill its vector.
inline void fill_with_range(int32_t *rows, Range range) {
    for (int32_t at = 0; at < range.count(); at += LANES) {
        store(rows + at, min(counting_from(range.first + at), splat(range.stop - 1)));
    }
}

// Return a full vector of rows. If too few remain, the last is repeated in `padded`.
CB_INLINE const int32_t *padded_rows(const int32_t *rows, int32_t remaining,
                                     int32_t (&padded)[LANES]) {
    if (remaining >= LANES) {
        return rows;
    }
    for (int32_t lane = 0; lane < LANES; lane++) {
        padded[lane] = rows[lesser(lane, remaining - 1)];
    }
    return padded;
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

// Return an inverted box, which adds nothing when it is merged into bounds.
template <class Real, int D> CB_INLINE Box<Real, D> empty_box() {
    Box<Real, D> box;
    for (int axis = 0; axis < D; axis++) {
        box.low[axis] = Real(INF);
        box.high[axis] = Real(-INF);
    }
    return box;
}

template <class Real, int D>
CB_INLINE Bits overlapping(const Boxes<Real, D> &a, const Boxes<Real, D> &b) {
    auto overlap = (a.low[0] <= b.high[0]) & (b.low[0] <= a.high[0]);
    for (int axis = 1; axis < D; axis++) {
        overlap = overlap & (a.low[axis] <= b.high[axis]) & (b.low[axis] <= a.high[axis]);
    }
    return bits_of(overlap);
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
CB_INLINE Boxes<Real, D> clipped(Boxes<Real, D> boxes, const Boxes<Real, D> &bounds) {
    for (int axis = 0; axis < D; axis++) {
        boxes.low[axis] = max(boxes.low[axis], bounds.low[axis]);
        boxes.high[axis] = min(boxes.high[axis], bounds.high[axis]);
    }
    return boxes;
}

// Replace the boxes outside `lanes` with empty boxes.
template <class Real, int D> CB_INLINE Boxes<Real, D> only_lanes(Bits lanes, Boxes<Real, D> boxes) {
    for (int axis = 0; axis < D; axis++) {
        boxes.low[axis] = select(lanes, boxes.low[axis], splat(Real(INF)));
        boxes.high[axis] = select(lanes, boxes.high[axis], splat(Real(-INF)));
    }
    return boxes;
}

template <class Real, int D> CB_INLINE Box<Real, D> bounds_of(const Boxes<Real, D> &boxes) {
    Box<Real, D> bounds;
    for (int axis = 0; axis < D; axis++) {
        bounds.low[axis] = reduce_min(boxes.low[axis]);
        bounds.high[axis] = reduce_max<Real>(boxes.high[axis]);
    }
    return bounds;
}

// Given a lane, this points at coordinate `offset` of the box in that lane's row.
template <class Real, int D, class List> struct CoordsAt {
    const Box<Real, D> *boxes;
    List rows;
    int offset;

    CB_INLINE const Real *operator()(int lane) const {
        return reinterpret_cast<const Real *>(boxes + uint32_t(rows[lane])) + offset;
    }
};

// Load the boxes of LANES rows, one into each lane.
template <class List> CB_INLINE Boxes<float, 2> gather(const Box<float, 2> *boxes, List rows) {
    Floats sides[4];
    transpose(CoordsAt<float, 2, List>{boxes, rows, 0}, sides);
    return {{sides[0], sides[1]}, {sides[2], sides[3]}};
}

template <class List> CB_INLINE Boxes<float, 3> gather(const Box<float, 3> *boxes, List rows) {
    Floats first[4];
    Floats last[4];
    transpose(CoordsAt<float, 3, List>{boxes, rows, 0}, first);
    transpose(CoordsAt<float, 3, List>{boxes, rows, 2}, last);
    return {{first[0], first[1], first[2]}, {last[1], last[2], last[3]}};
}

template <int D, class List>
CB_INLINE Boxes<double, D> gather(const Box<double, D> *boxes, List rows) {
    Doubles sides[2 * D];
    for (int side = 0; side < 2 * D; side += 2) {
        Half low[2];
        Half high[2];
        transpose(CoordsAt<double, D, List>{boxes, rows, side}, low);
        transpose(CoordsAt<double, D, List>{boxes, rows + HALF, side}, high);
        sides[side] = {low[0], high[0]};
        sides[side + 1] = {low[1], high[1]};
    }
    Boxes<double, D> gathered;
    for (int axis = 0; axis < D; axis++) {
        gathered.low[axis] = sides[axis];
        gathered.high[axis] = sides[D + axis];
    }
    return gathered;
}

// Load the boxes of up to LANES rows, and repeat the last to fill the vector.
template <class Real, int D>
CB_INLINE Boxes<Real, D> gather(const Box<Real, D> *boxes, const int32_t *rows, int32_t remaining) {
    int32_t padded[LANES];
    return gather(boxes, padded_rows(rows, remaining, padded));
}

// Write the first `count` boxes of a vector to their rows.
template <class Real, int D>
CB_INLINE void scatter(const Boxes<Real, D> &values, Box<Real, D> *boxes, const int32_t *rows,
                       int32_t count) {
    for (int lane = 0; lane < count; lane++) {
        boxes[rows[lane]] = box_in_lane(values, lane);
    }
}

// Load consecutive boxes from row `first`. The last before `stop` is repeated to fill the vector.
template <class Real, int D>
CB_INLINE Boxes<Real, D> load_rows(const Box<Real, D> *boxes, int32_t first, int32_t stop) {
    if (first + LANES <= stop) {
        return gather(boxes + first, LANE_NUMBERS);
    }
    int32_t rows[LANES];
    fill_with_range(rows, {first, stop});
    return gather(boxes, rows);
}

// This stores boxes as a structure of arrays, so that a vector can load them from any index.
template <class Real, int D> struct Columns {
    Real *sides = nullptr;
    ptrdiff_t stride = 0;

    [[nodiscard]] CB_INLINE Real *low(int axis) const { return sides + axis * stride; }
    [[nodiscard]] CB_INLINE Real *high(int axis) const { return sides + (D + axis) * stride; }

    [[nodiscard]] CB_INLINE Boxes<Real, D> boxes_at(ptrdiff_t index) const {
        Boxes<Real, D> boxes;
        for (int axis = 0; axis < D; axis++) {
            boxes.low[axis] = load(low(axis) + index);
            boxes.high[axis] = load(high(axis) + index);
        }
        return boxes;
    }

    [[nodiscard]] CB_INLINE Box<Real, D> box_at(ptrdiff_t index) const {
        Box<Real, D> box;
        for (int axis = 0; axis < D; axis++) {
            box.low[axis] = low(axis)[index];
            box.high[axis] = high(axis)[index];
        }
        return box;
    }

    CB_INLINE void put(ptrdiff_t index, const Boxes<Real, D> &boxes) const {
        for (int axis = 0; axis < D; axis++) {
            store(low(axis) + index, boxes.low[axis]);
            store(high(axis) + index, boxes.high[axis]);
        }
    }

    [[nodiscard]] bool reserve(const cb_allocator &allocator, Buffer<Real> &memory, int64_t count) {
        // An odd number of cache lines keeps the columns out of each other's cache sets.
        stride = ptrdiff_t((count / MAX_LANES + 2) | 1) * MAX_LANES;
        const bool reserved = memory.reserve(allocator, int64_t{2} * D * stride);
        sides = memory.data();
        return reserved;
    }
};

// A scene is a view of the boxes and layers that a structure is built on.
template <class Real, int D> struct Scene {
    const Box<Real, D> *boxes = nullptr;
    const uint8_t *layers = nullptr;
    Layers layers_used = 0;
};

} // namespace cbench::CB_TARGET
