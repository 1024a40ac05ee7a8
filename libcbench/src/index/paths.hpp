// Where each object of the latest frame was in the frame before, and when two of them first touch.
#pragma once

#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Paths {
  public:
    const Box<Real, D> *now = nullptr;
    Buffer<Box<Real, D>> before; // A new object's is its present box.
    Buffer<uint8_t> is_new;

    // This replaces the snapshot with the frame.
    [[nodiscard]] bool advance(const cb_allocator &allocator, Snapshot<Real, D> &snapshot,
                               const Frame &frame) {
        if (!is_new.reserve(allocator, frame.n)) {
            return false;
        }
        is_new.fill(frame.n, 0);
        if (snapshot.kept_ids() == frame.ids) {
            before.swap(snapshot.boxes());
        } else if (!match(allocator, snapshot, frame)) {
            return false;
        }
        const bool is_taken = snapshot.take(frame);
        now = snapshot.scene().boxes;
        return is_taken;
    }

    // Every side moves in a straight line. So each condition for an overlap holds from some time on
    // or up to some time, and all must hold at once. This gives infinity if they never do.
    [[nodiscard]] CB_INLINE double first_touch(int32_t a, int32_t b) const {
        double first = 0;
        double last = 1;
        for (int axis = 0; axis < D; axis++) {
            narrow(depth(before[a], before[b], axis), depth(now[a], now[b], axis), first, last);
            narrow(depth(before[b], before[a], axis), depth(now[b], now[a], axis), first, last);
        }
        if ((is_new[a] | is_new[b]) != 0) {
            return overlap(now[a], now[b]) ? 1 : ENDLESS;
        }
        return first <= last ? first : ENDLESS;
    }

  private:
    // How far one box reaches past the other's low side. A quarter of each cannot overflow.
    CB_INLINE static double depth(const Box<Real, D> &a, const Box<Real, D> &b, int axis) {
        return 0.25 * a.high[axis] - 0.25 * b.low[axis];
    }

    CB_INLINE static void narrow(double start, double end, double &first, double &last) {
        if (start < 0) {
            first = greater(first, end >= 0 ? start / (start - end) : 2.0);
        } else if (end < 0) {
            last = lesser(last, start / (start - end));
        }
    }

    bool match(const cb_allocator &allocator, const Snapshot<Real, D> &snapshot, const Frame &frame) {
        Ids *old = snapshot.kept_ids();
        if (!before.reserve(allocator, frame.n) || (old != nullptr && old->make_table(allocator) != CB_OK)) {
            return false;
        }
        for (int32_t row = 0; row < frame.n; row++) {
            const int32_t was = old != nullptr ? old->row_of(frame.ids->data()[row]) : NO_ROW;
            if (was == NO_ROW) {
                before[row] = static_cast<const Box<Real, D> *>(frame.boxes)[row];
                is_new[row] = 1;
            } else {
                before[row] = snapshot.scene().boxes[was];
            }
        }
        return true;
    }
};

} // namespace cbench::CB_TARGET
