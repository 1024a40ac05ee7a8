// Dividing the objects into convoys, each of which moves more or less as one.
#pragma once

#include "paths.hpp"

namespace cbench::CB_TARGET {

// A convoy's motion takes a place p in the frame before to scale * p + step.
template <class Real, int D> struct Convoy {
    Real scale = 1;
    Real step[D] = {};
    Range members; // These are places in the list of rows.
};

template <class Real, int D> class Convoys {
  public:
    static constexpr int MOST = 8;

    int count = 0;
    Convoy<Real, D> each[MOST] = {};
    Buffer<int32_t> rows_in_order;

    explicit Convoys(const Paths<Real, D> &paths) : paths_(paths) {}

    [[nodiscard]] bool form(const cb_allocator &allocator, int32_t n) {
        if (!rows_in_order.reserve(allocator, n) || !joined_.reserve(allocator, n)) {
            return false;
        }
        choose_steps(n);
        if (count == 1) {
            each[0].members = {0, n};
            number_rows(rows_in_order.data(), {0, n});
        } else {
            join_nearest(n);
        }
        return true;
    }

  private:
    static constexpr int SAMPLED = 64;
    static constexpr int TRIED = 16;
    static constexpr int LEAST_SAMPLED = 5; // A convoy has at least so many of those.

    static constexpr double MOST_SCALE = 0x1p12;

    // The motion of one object, or with another object the zoom that takes both to their places.
    [[nodiscard]] Convoy<Real, D> motion_of(int32_t row, int32_t other) const {
        double ways[2] = {};
        for (int axis = 0; axis < D; axis++) {
            ways[0] += fabs(double(paths_.before[row].low[axis]) - paths_.before[other].low[axis]);
            ways[1] += fabs(double(paths_.now[row].low[axis]) - paths_.now[other].low[axis]);
        }
        Convoy<Real, D> convoy;
        const double scale = ways[1] / ways[0];
        if (scale > 1 / MOST_SCALE && scale < MOST_SCALE) {
            convoy.scale = Real(scale);
        }
        for (int axis = 0; axis < D; axis++) {
            const double step = double(paths_.now[row].low[axis]) -
                                double(convoy.scale) * paths_.before[row].low[axis];
            convoy.step[axis] = Real(clamped(step, -Limits<Real>::VAST, Limits<Real>::VAST));
        }
        return convoy;
    }

    // An object moves with a convoy if it strays from it by less than its size, or by a small share
    // of its way.
    [[nodiscard]] bool moves_with(int32_t row, const Convoy<Real, D> &convoy) const {
        const Box<Real, D> &before = paths_.before[row];
        const Box<Real, D> &now = paths_.now[row];
        Real allowed = 0;
        Real strayed = 0;
        for (int axis = 0; axis < D; axis++) {
            allowed = greater(allowed, now.high[axis] - now.low[axis]);
            allowed = greater(allowed, magnitude(now.low[axis] - before.low[axis]) / 16);
            strayed = greater(strayed, magnitude(convoy.scale * before.low[axis] +
                                                 convoy.step[axis] - now.low[axis]));
        }
        return strayed <= allowed;
    }

    // Each convoy takes the motion that most of the sampled objects which are left move with.
    void choose_steps(int32_t n) {
        int32_t rows[SAMPLED];
        int left = 0;
        if (n > SAMPLED) {
            for (int k = 0; k < SAMPLED; k++) {
                rows[left] = sampled_place(k, SAMPLED, n);
                left += int(paths_.is_new[rows[left]] == 0);
            }
        }
        each[0] = {};
        for (count = 0; count < MOST; count++) {
            Convoy<Real, D> best{};
            int most = count_moving_with(rows, left, best);
            for (int k = 0; k < 2 * lesser(left, TRIED) && 2 * most < left; k++) {
                // A zoom is tried only after the plain steps.
                const int first = k % lesser(left, TRIED) * left / lesser(left, TRIED);
                const int second = k < lesser(left, TRIED) ? first : (first + left / 2) % left;
                const Convoy<Real, D> own = motion_of(rows[first], rows[second]);
                if (const int found = count_moving_with(rows, left, own); found > most) {
                    most = found;
                    best = own;
                }
            }
            if (most < LEAST_SAMPLED) {
                break;
            }
            each[count] = best;
            int kept = 0;
            for (int k = 0; k < left; k++) {
                rows[kept] = rows[k];
                kept += int(!moves_with(rows[k], best));
            }
            left = kept;
        }
        count = greater(count, 1);
    }

    CB_NOINLINE int count_moving_with(const int32_t *rows, int left,
                                      const Convoy<Real, D> &convoy) const {
        int found = 0;
        for (int k = 0; k < left; k++) {
            found += int(moves_with(rows[k], convoy));
        }
        return found;
    }

    // Each object joins the convoy whose motion is nearest to its own.
    void join_nearest(int32_t n) {
        int32_t *joined = joined_.data();
        for (int32_t at = 0; at < n; at += LANES) {
            const Boxes<Real, D> before = load_rows(paths_.before.data(), at, n);
            const Boxes<Real, D> now = load_rows(paths_.now, at, n);
            Reals<Real> nearest = splat(Real(ENDLESS));
            Reals<Real> best = splat(Real(0));
            for (int k = 0; k < count; k++) {
                Reals<Real> way = splat(Real(0));
                for (int axis = 0; axis < D; axis++) {
                    const Reals<Real> own = before.low[axis] * splat(each[k].scale) +
                                            splat(each[k].step[axis]) - now.low[axis];
                    way = max(way, magnitudes<Real>(own));
                }
                best = select(bits_of(nearest <= way), best, splat(Real(k)));
                nearest = min(way, nearest);
            }
            store(joined + at, to_ints(best));
        }
        int32_t placed = 0;
        for (int k = 0; k < count; k++) {
            each[k].members.first = placed;
            for (int32_t at = 0; at < n; at += LANES) {
                const Bits lanes = equal(load(joined + at), splat(k)) & first_lanes(n - at);
                store_chosen(rows_in_order.data() + placed, lanes, counting_from(at));
                placed += count_bits(lanes);
            }
            each[k].members.stop = placed;
        }
    }

    const Paths<Real, D> &paths_;
    Buffer<int32_t> joined_;
};

} // namespace cbench::CB_TARGET
