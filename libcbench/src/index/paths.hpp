// Where each object of the latest frame was in the frame before, and when two of them first touch.
#pragma once

#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Paths {
  public:
    const Box<Real, D> *now = nullptr;
    Buffer<Box<Real, D>> before; // For a new object, this holds its current box.
    Buffer<uint8_t> is_new;
    bool has_new = false;

    // Record where each object was, and replace the snapshot with the frame. Return false if there
    // is no memory.
    [[nodiscard]] bool advance(const cb_allocator &allocator, Snapshot<Real, D> &snapshot,
                               const Frame &frame) {
        if (!is_new.reserve(allocator, frame.n)) {
            return false;
        }
        is_new.fill(frame.n, 0);
        has_new = false;
        if (snapshot.base_ids() == frame.ids) {
            before.swap(snapshot.boxes());
        } else if (!match_ids(allocator, snapshot, frame)) {
            return false;
        }
        const bool is_stored = snapshot.replace(frame);
        now = snapshot.scene().boxes;
        return is_stored;
    }

    // Write the time of the first touch of each pair, or infinity if there is none.
    CB_NOINLINE void write_first_touches(const int32_t *pairs, int64_t count, double *times) const {
        for (int64_t at = 0; at < count; at += LANES) {
            int32_t a[LANES];
            int32_t b[LANES];
            Bits with_new = 0;
            for (int lane = 0; lane < LANES; lane++) {
                a[lane] = pairs[2 * lesser(at + lane, count - 1)];
                b[lane] = pairs[2 * lesser(at + lane, count - 1) + 1];
                with_new |= Bits(is_new[a[lane]] | is_new[b[lane]]) << lane;
            }
            store(times + at, first_touches(a, b, with_new));
        }
    }

    // Move the pairs that touch to the front, and return their count.
    int64_t keep_touching(int32_t *pairs, int64_t count) const {
        int64_t kept = 0;
        for (int64_t at = 0; at < count; at += LANES) {
            const int64_t length = lesser<int64_t>(LANES, count - at);
            double times[LANES];
            write_first_touches(pairs + 2 * at, length, times);
            for (int64_t k = 0; k < length; k++) {
                pairs[2 * kept] = pairs[2 * (at + k)];
                pairs[2 * kept + 1] = pairs[2 * (at + k) + 1];
                kept += int(times[k] <= 1);
            }
        }
        return kept;
    }

  private:
    // Every side moves in a straight line. So each of the 2 * D inequalities of an overlap holds
    // either from some time on or up to some time. The boxes touch when all hold at once.
    CB_INLINE Doubles first_touches(const int32_t *a, const int32_t *b, Bits with_new) const {
        const Boxes<Real, D> starts[] = {gather(before.data(), a), gather(before.data(), b)};
        const Boxes<Real, D> ends[] = {gather(now, a), gather(now, b)};
        const Doubles zero = splat(0.0);
        Doubles first = zero;
        Doubles last = splat(1.0);
        Bits possible = ALL_LANES;
        for (int condition = 0; condition < 2 * D; condition++) {
            const int axis = condition / 2;
            const int side = condition % 2;
            const Doubles start = depths(starts[side], starts[1 - side], axis);
            const Doubles end = depths(ends[side], ends[1 - side], axis);
            const Doubles crossing = start / (start - end);
            const Bits holds_at_start = bits_of(zero <= start);
            const Bits holds_at_end = bits_of(zero <= end);
            first = select(holds_at_start, first, max(crossing, first));
            last = select(holds_at_end, last, min(crossing, last));
            possible &= holds_at_start | holds_at_end;
        }
        possible &= bits_of(first <= last) & ~with_new;
        const Bits at_end = with_new & overlapping(ends[0], ends[1]);
        return select(possible, first, select(at_end, splat(1.0), splat(INF)));
    }

    // Return how far `a` reaches past the low side of `b`, divided by 4 so that it cannot overflow.
    CB_INLINE static Doubles depths(const Boxes<Real, D> &a, const Boxes<Real, D> &b, int axis) {
        return widened(a.high[axis]) * splat(0.25) - widened(b.low[axis]) * splat(0.25);
    }

    bool match_ids(const cb_allocator &allocator, const Snapshot<Real, D> &snapshot,
                   const Frame &frame) {
        Ids *old = snapshot.base_ids();
        if (!before.reserve(allocator, frame.n) ||
            (old != nullptr && old->make_table(allocator) != CB_OK)) {
            return false;
        }
        for (int32_t row = 0; row < frame.n; row++) {
            const int32_t old_row = old != nullptr ? old->row_of(frame.ids->data()[row]) : NO_ROW;
            if (old_row == NO_ROW) {
                before[row] = static_cast<const Box<Real, D> *>(frame.boxes)[row];
                is_new[row] = 1;
                has_new = true;
            } else {
                before[row] = snapshot.scene().boxes[old_row];
            }
        }
        return true;
    }
};

} // namespace cbench::CB_TARGET
