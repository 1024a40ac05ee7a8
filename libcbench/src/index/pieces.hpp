// The boxes around pieces of the objects' paths, as an observer who moves with a convoy sees them.
//
// The observer sees the end of each path where it really is, and its start moved by the convoy's
// motion. Between those, each side still moves in a straight line. Under a zoom the observer's time
// runs unevenly, but alike for all objects.
#pragma once

#include "convoys.hpp"

namespace cbench::CB_TARGET {

// One of `count` equal slices of the observer's time. The count is a power of two.
struct Slice {
    int32_t number;
    int32_t count;
};

template <class Real, int D> class Observer {
  public:
    explicit Observer(const Convoy<Real, D> &convoy)
        : convoy_(convoy),
          rounding_(Real(4 * Limits<Real>::EPSILON +
                         4 * DBL_EPSILON * greater<double>(convoy.scale, 1 / convoy.scale))) {}

    // The slice in which a true time falls, out of `count`.
    [[nodiscard]] CB_INLINE int32_t slice_at(double time, int32_t count) const {
        const double scaled = time * convoy_.scale;
        const double own = convoy_.scale == 1 ? time : scaled / (scaled + (1 - time));
        return int32_t(lesser(own * count, count - 1.0));
    }

    [[nodiscard]] CB_INLINE Boxes<Real, D> pieces(const Boxes<Real, D> &before, Boxes<Real, D> now,
                                                  Reals<Real> early, Reals<Real> late) const {
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> step = splat(convoy_.step[axis]);
            now.low[axis] =
                furthest(before.low[axis], now.low[axis], step, splat(Real(-1)), early, late);
            now.high[axis] =
                furthest(before.high[axis], now.high[axis], step, splat(Real(1)), early, late);
        }
        return now;
    }

    [[nodiscard]] CB_INLINE Boxes<Real, D> pieces(const Boxes<Real, D> &before,
                                                  const Boxes<Real, D> &now, Slice slice) const {
        const Real length = 1 / Real(slice.count);
        return pieces(before, now, splat(Real(slice.number) * length),
                      splat(Real(slice.number + 1) * length));
    }

    // How far each whole path runs across the axis that it mostly follows. The box around a path
    // is mostly empty if this is long.
    [[nodiscard]] CB_INLINE Reals<Real> slants(const Boxes<Real, D> &before,
                                               const Boxes<Real, D> &now) const {
        Reals<Real> longest = splat(Real(0));
        Reals<Real> second = longest;
        for (int axis = 0; axis < D; axis++) {
            const Reals<Real> start =
                before.low[axis] * splat(convoy_.scale) + splat(convoy_.step[axis]);
            const Reals<Real> way = magnitudes<Real>(now.low[axis] - start);
            second = max(min(way, longest), second);
            longest = max(way, longest);
        }
        return second;
    }

  private:
    // How far a side gets between two times, and a little further than any rounding. If a number
    // has overflowed, the side goes as far as it can.
    [[nodiscard]] CB_INLINE Reals<Real> furthest(Reals<Real> before, Reals<Real> now,
                                                 Reals<Real> step, Reals<Real> outward,
                                                 Reals<Real> early, Reals<Real> late) const {
        const Reals<Real> one = splat(Real(1));
        const Reals<Real> scaled = before * splat(convoy_.scale);
        const Reals<Real> start = scaled + step;
        const Reals<Real> first = outward * (start * (one - early) + now * early);
        const Reals<Real> last = outward * (start * (one - late) + now * late);
        const Reals<Real> size =
            max(max(magnitudes<Real>(start), magnitudes<Real>(now)), magnitudes<Real>(scaled));
        const Reals<Real> slack = size * splat(rounding_) + splat(Real(Limits<Real>::LEAST));
        const Reals<Real> side = min(max(first, last) + slack, splat(Real(Limits<Real>::MOST)));
        return outward * max(side, splat(Real(-Limits<Real>::MOST)));
    }

    Convoy<Real, D> convoy_;
    Real rounding_;
};

// The first pieces are those of the rows. A path that is far longer than most, such as that of an
// object which has been put elsewhere, is cut into shorter pieces. Those follow the rows' own.
template <class Real, int D> class Pieces {
  public:
    struct Cut {
        int32_t row;
        Slice slice;
    };

    Buffer<Box<Real, D>> boxes;
    Buffer<uint8_t> layers;
    Buffer<int32_t> list; // The pieces to search: first the convoy's, and then those of later ones.
    int32_t own_count = 0;
    int32_t count = 0;

    Pieces(const cb_allocator &allocator, const Paths<Real, D> &paths)
        : allocator_(allocator), paths_(paths) {}

    [[nodiscard]] CB_INLINE Cut cut_of(int32_t piece) const {
        return piece < rows_ ? Cut{piece, slice_} : cuts_[piece - rows_];
    }

    // `rows` holds the convoy's members and then those of later ones, up to n. A path is cut if it
    // slants by more than `longest`.
    [[nodiscard]] bool make(const Convoy<Real, D> &convoy, Slice slice, const int32_t *rows,
                            int32_t n, const uint8_t *row_layers, Real longest) {
        const int32_t most = n + n / 2;
        if (!boxes.reserve(allocator_, most) || !layers.reserve(allocator_, most) ||
            !list.reserve(allocator_, most) || !cuts_.reserve(allocator_, most - n) ||
            !long_rows_.reserve(allocator_, n)) {
            return false;
        }
        memcpy(layers.data(), row_layers, size_t(n));
        rows_ = n;
        slice_ = slice;
        count = cut_count_ = 0;
        const Observer<Real, D> observer(convoy);
        add(observer, rows + convoy.members.first, convoy.members.count(), longest);
        own_count = count;
        add(observer, rows + convoy.members.stop, n - convoy.members.stop, longest);
        return true;
    }

  private:
    static constexpr int32_t MOST_CUTS = 128;

    void add(const Observer<Real, D> observer, const int32_t *rows, int32_t length, Real longest) {
        int32_t long_count = 0;
        for (int32_t at = 0; at < length; at += LANES) {
            const Boxes<Real, D> before = gather(paths_.before.data(), rows + at, length - at);
            const Boxes<Real, D> now = gather(paths_.now, rows + at, length - at);
            const Bits lanes = first_lanes(length - at);
            const Bits short_lanes =
                lanes & bits_of(observer.slants(before, now) <= splat(longest));
            scatter(observer.pieces(before, now, slice_), boxes.data(), rows + at,
                    lesser(LANES, length - at));
            store_chosen(list.data() + count, short_lanes, load(rows + at));
            store_chosen(long_rows_.data() + long_count, lanes & ~short_lanes, load(rows + at));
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
            cut(observer, long_rows_[k], longest, lesser(length / 2 / long_count, MOST_CUTS));
        }
    }

    CB_NOINLINE void cut(const Observer<Real, D> &observer, int32_t row, Real longest,
                         int32_t most) {
        const Boxes<Real, D> before = splat(paths_.before[row]);
        const Boxes<Real, D> now = splat(paths_.now[row]);
        const Real wanted = least(observer.slants(before, now)) / (longest * Real(slice_.count));
        const int32_t cuts =
            int32_t{1} << highest_bit(uint64_t(greater(lesser(4 * wanted, Real(most)), Real(1))));
        if (cuts == 1 || paths_.is_new[row] != 0) {
            list[count++] = row;
            return;
        }
        const Slice first{slice_.number * cuts, slice_.count * cuts};
        const Reals<Real> length = splat(1 / Real(first.count));
        for (int32_t at = 0; at < cuts; at += LANES) {
            Real numbers[LANES];
            const int32_t *pieces = list.data() + count;
            for (int lane = 0; lane < LANES; lane++) {
                numbers[lane] = Real(first.number + at + lane);
            }
            for (int32_t k = at; k < lesser(at + LANES, cuts); k++) {
                layers[rows_ + cut_count_] = layers[row];
                list[count++] = rows_ + cut_count_;
                cuts_[cut_count_++] = {row, {first.number + k, first.count}};
            }
            const Reals<Real> early = load(numbers) * length;
            scatter(observer.pieces(before, now, early, early + length), boxes.data(), pieces,
                    lesser(LANES, cuts - at));
        }
    }

    const cb_allocator &allocator_;
    const Paths<Real, D> &paths_;
    Buffer<Cut> cuts_;
    Buffer<int32_t> long_rows_;
    int32_t cut_count_ = 0;
    int32_t rows_ = 0;
    Slice slice_{};
};

} // namespace cbench::CB_TARGET
