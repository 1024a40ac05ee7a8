// The bounding boxes of pieces of the objects' paths, in the frame of reference of an observer who
// moves with a motion group.
//
// The observer sees the end of each path where it really is, and its start moved by the group's
// motion. In between, each side still moves in a straight line. Under a zoom the observer's time
// runs unevenly, but in the same way for all objects.
#pragma once

#include "motion_groups.hpp"

namespace cbench::CB_TARGET {

// This is one of `count` equal slices of the observer's time. The count is a power of two.
struct Slice {
    int32_t number;
    int32_t count;
};

template <class Real, int D> class Observer {
  public:
    explicit Observer(const MotionGroup<Real, D> &group)
        : group_(group),
          relative_error_(Real(4 * Limits<Real>::EPSILON +
                               4 * DBL_EPSILON * greater<double>(group.scale, 1 / group.scale))) {}

    // Return which of `count` slices a real time falls in.
    [[nodiscard]] CB_INLINE int32_t slice_at(double time, int32_t count) const {
        const double scaled = time * group_.scale;
        const double observer_time = group_.scale == 1 ? time : scaled / (scaled + (1 - time));
        return int32_t(lesser(observer_time * count, count - 1.0));
    }

    [[nodiscard]] CB_INLINE Boxes<Real, D> pieces(const Boxes<Real, D> &before, Boxes<Real, D> now,
                                                  Reals<Real> start_time,
                                                  Reals<Real> end_time) const {
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> step = splat(group_.step[axis]);
            now.low[axis] = extreme_of_side(before.low[axis], now.low[axis], step, splat(Real(-1)),
                                            start_time, end_time);
            now.high[axis] = extreme_of_side(before.high[axis], now.high[axis], step,
                                             splat(Real(1)), start_time, end_time);
        }
        return now;
    }

    [[nodiscard]] CB_INLINE Boxes<Real, D> pieces(const Boxes<Real, D> &before,
                                                  const Boxes<Real, D> &now, Slice slice) const {
        const Real length = 1 / Real(slice.count);
        return pieces(before, now, splat(Real(slice.number) * length),
                      splat(Real(slice.number + 1) * length));
    }

    // Return each path's second-longest extent among the axes. If that is long, the path is
    // diagonal, and its bounding box is mostly empty.
    [[nodiscard]] CB_INLINE Reals<Real> diagonal_travel(const Boxes<Real, D> &before,
                                                        const Boxes<Real, D> &now) const {
        Reals<Real> largest = splat(Real(0));
        Reals<Real> second = largest;
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> start =
                before.low[axis] * splat(group_.scale) + splat(group_.step[axis]);
            const Reals<Real> distance = magnitudes<Real>(now.low[axis] - start);
            second = max(min(distance, largest), second);
            largest = max(distance, largest);
        }
        return second;
    }

  private:
    // Return the outermost position of a side between two times, padded by more than any rounding
    // error. After an overflow, the result is the outermost finite number.
    [[nodiscard]] CB_INLINE Reals<Real> extreme_of_side(Reals<Real> before, Reals<Real> now,
                                                        Reals<Real> step, Reals<Real> outward,
                                                        Reals<Real> start_time,
                                                        Reals<Real> end_time) const {
        const Reals<Real> one = splat(Real(1));
        const Reals<Real> scaled = before * splat(group_.scale);
        const Reals<Real> start = scaled + step;
        const Reals<Real> first = outward * (start * (one - start_time) + now * start_time);
        const Reals<Real> last = outward * (start * (one - end_time) + now * end_time);
        const Reals<Real> size =
            max(max(magnitudes<Real>(start), magnitudes<Real>(now)), magnitudes<Real>(scaled));
        const Reals<Real> slack =
            size * splat(relative_error_) + splat(Real(Limits<Real>::MIN_NORMAL));
        const Reals<Real> side =
            min(max(first, last) + slack, splat(Real(Limits<Real>::MAX_FINITE)));
        return outward * max(side, splat(Real(-Limits<Real>::MAX_FINITE)));
    }

    MotionGroup<Real, D> group_;
    Real relative_error_;
};

// Return how many pieces each long path may have. In all they add at most half to the count.
inline int32_t max_cuts(int32_t count, int32_t long_count) {
    return lesser(count / 2 / long_count, 128);
}

// Pieces 0 to n - 1 belong to the rows with those numbers. A path that is far longer than most,
// such as that of a teleported object, is cut into shorter pieces, which are numbered from n.
template <class Real, int D> class Pieces {
  public:
    struct Cut {
        int32_t row;
        Slice slice;
    };

    Buffer<Box<Real, D>> boxes;
    Buffer<uint8_t> layers;
    // These are the pieces to search: first this group's, and then those of later groups.
    Buffer<int32_t> list;
    int32_t group_count = 0;
    int32_t count = 0;

    Pieces(const cb_allocator &allocator, const Paths<Real, D> &paths)
        : allocator_(allocator), paths_(paths) {}

    [[nodiscard]] CB_INLINE Cut cut_of(int32_t piece) const {
        return piece < row_count_ ? Cut{piece, slice_} : cuts_[piece - row_count_];
    }

    // `rows` holds all n rows, ordered by group. A path is cut if its diagonal travel exceeds
    // `max_travel`. Return false if there is no memory.
    [[nodiscard]] bool make(const MotionGroup<Real, D> &group, Slice slice, const int32_t *rows,
                            int32_t n, const uint8_t *row_layers, Real max_travel) {
        const int32_t capacity = n + n / 2;
        if (!boxes.reserve(allocator_, capacity) || !layers.reserve(allocator_, capacity) ||
            !list.reserve(allocator_, capacity) || !cuts_.reserve(allocator_, capacity - n) ||
            !long_rows_.reserve(allocator_, n)) {
            return false;
        }
        memcpy(layers.data(), row_layers, size_t(n));
        row_count_ = n;
        slice_ = slice;
        count = cut_count_ = 0;
        const Observer<Real, D> observer(group);
        add(observer, rows + group.members.first, group.members.count(), max_travel);
        group_count = count;
        add(observer, rows + group.members.stop, n - group.members.stop, max_travel);
        return true;
    }

  private:
    void add(const Observer<Real, D> observer, const int32_t *rows, int32_t length,
             Real max_travel) {
        int32_t long_count = 0;
        for (int32_t at = 0; at < length; at += LANES) {
            const Boxes<Real, D> before = gather(paths_.before.data(), rows + at, length - at);
            const Boxes<Real, D> now = gather(paths_.now, rows + at, length - at);
            const Bits lanes = first_lanes(length - at);
            const Bits short_lanes =
                lanes & bits_of(observer.diagonal_travel(before, now) <= splat(max_travel));
            scatter(observer.pieces(before, now, slice_), boxes.data(), rows + at,
                    lesser(LANES, length - at));
            compress_store(list.data() + count, short_lanes, load(rows + at));
            compress_store(long_rows_.data() + long_count, lanes & ~short_lanes, load(rows + at));
            count += count_bits(short_lanes);
            long_count += count_bits(lanes & ~short_lanes);
        }
        if (paths_.has_new) {
            for (int32_t k = 0; k < length; k++) {
                if (paths_.is_new[rows[k]] != 0) {
                    boxes[rows[k]] = paths_.now[rows[k]];
                }
            }
        }
        for (int32_t k = 0; k < long_count; k++) {
            cut(observer, long_rows_[k], max_travel, max_cuts(length, long_count));
        }
    }

    CB_NOINLINE void cut(const Observer<Real, D> &observer, int32_t row, Real max_travel,
                         int32_t cut_limit) {
        const Boxes<Real, D> before = splat(paths_.before[row]);
        const Boxes<Real, D> now = splat(paths_.now[row]);
        const Real ideal_cuts =
            reduce_min(observer.diagonal_travel(before, now)) / (max_travel * Real(slice_.count));
        const int32_t cuts = int32_t{1} << highest_bit(uint64_t(
                                 greater(lesser(4 * ideal_cuts, Real(cut_limit)), Real(1))));
        if (cuts == 1 || paths_.is_new[row] != 0) {
            list[count++] = row;
            return;
        }
        const Slice first{slice_.number * cuts, slice_.count * cuts};
        const Reals<Real> length = splat(1 / Real(first.count));
        for (int32_t at = 0; at < cuts; at += LANES) {
            Real slice_numbers[LANES];
            const int32_t *pieces = list.data() + count;
            for (int lane = 0; lane < LANES; lane++) {
                slice_numbers[lane] = Real(first.number + at + lane);
            }
            for (int32_t k = at; k < lesser(at + LANES, cuts); k++) {
                layers[row_count_ + cut_count_] = layers[row];
                list[count++] = row_count_ + cut_count_;
                cuts_[cut_count_++] = {row, {first.number + k, first.count}};
            }
            const Reals<Real> start_time = load(slice_numbers) * length;
            scatter(observer.pieces(before, now, start_time, start_time + length), boxes.data(),
                    pieces, lesser(LANES, cuts - at));
        }
    }

    const cb_allocator &allocator_;
    const Paths<Real, D> &paths_;
    Buffer<Cut> cuts_;
    Buffer<int32_t> long_rows_;
    int32_t cut_count_ = 0;
    int32_t row_count_ = 0;
    Slice slice_{};
};

} // namespace cbench::CB_TARGET
