// Dividing the objects into groups, each of which moves more or less as one.
#pragma once

#include "paths.hpp"

namespace cbench::CB_TARGET {

// A group's motion takes a position p in the frame before to scale * p + step.
template <class Real, int D> struct MotionGroup {
    Real scale = 1;
    Real step[D] = {};
    Range members; // This is a range of `rows_in_order`.
};

template <class Real, int D> class MotionGroups {
  public:
    static constexpr int MAX_GROUPS = 8;

    int count = 0;
    MotionGroup<Real, D> groups[MAX_GROUPS] = {};
    Buffer<int32_t> rows_in_order;

    explicit MotionGroups(const Paths<Real, D> &paths) : paths_(paths) {}

    [[nodiscard]] bool build(const cb_allocator &allocator, int32_t n) {
        if (!rows_in_order.reserve(allocator, n) || !group_of_.reserve(allocator, n)) {
            return false;
        }
        choose_motions(n);
        if (count == 1) {
            groups[0].members = {0, n};
            fill_with_range(rows_in_order.data(), {0, n});
        } else {
            assign_to_nearest(n);
        }
        return true;
    }

  private:
    static constexpr int SAMPLE_SIZE = 64;
    static constexpr int MAX_CANDIDATES = 16;
    // A group needs at least this many of the sampled objects.
    static constexpr int MIN_SAMPLED_MEMBERS = 5;

    static constexpr double MAX_SCALE = 0x1p12;

    // Return the translation and zoom that take both rows to their new positions. If the two rows
    // are the same, it is a plain translation.
    [[nodiscard]] MotionGroup<Real, D> motion_of(int32_t row, int32_t other) const {
        double distances[2] = {};
        for (int axis = 0; axis < D; axis++) {
            distances[0] +=
                fabs(double(paths_.before[row].low[axis]) - paths_.before[other].low[axis]);
            distances[1] += fabs(double(paths_.now[row].low[axis]) - paths_.now[other].low[axis]);
        }
        MotionGroup<Real, D> group;
        const double scale = distances[1] / distances[0];
        if (scale > 1 / MAX_SCALE && scale < MAX_SCALE) {
            group.scale = Real(scale);
        }
        for (int axis = 0; axis < D; axis++) {
            const double step = double(paths_.now[row].low[axis]) -
                                double(group.scale) * paths_.before[row].low[axis];
            group.step[axis] = Real(clamped(step, -Limits<Real>::LARGE, Limits<Real>::LARGE));
        }
        return group;
    }

    // An object moves with a group if it deviates from the group's motion by less than its size, or
    // by a small fraction of the distance that it travels.
    [[nodiscard]] bool moves_with(int32_t row, const MotionGroup<Real, D> &group) const {
        const Box<Real, D> &before = paths_.before[row];
        const Box<Real, D> &now = paths_.now[row];
        Real tolerance = 0;
        Real deviation = 0;
        for (int axis = 0; axis < D; axis++) {
            tolerance = greater(tolerance, now.high[axis] - now.low[axis]);
            tolerance = greater(tolerance, magnitude(now.low[axis] - before.low[axis]) / 16);
            deviation = greater(deviation, magnitude(group.scale * before.low[axis] +
                                                     group.step[axis] - now.low[axis]));
        }
        return deviation <= tolerance;
    }

    // Choose motions greedily. Each is the one that fits the most of the remaining sampled objects.
    void choose_motions(int32_t n) {
        int32_t rows[SAMPLE_SIZE];
        int remaining = 0;
        if (n > SAMPLE_SIZE) {
            for (int k = 0; k < SAMPLE_SIZE; k++) {
                rows[remaining] = stratified_index(k, SAMPLE_SIZE, n);
                remaining += int(paths_.is_new[rows[remaining]] == 0);
            }
        }
        groups[0] = {};
        for (count = 0; count < MAX_GROUPS; count++) {
            MotionGroup<Real, D> best{};
            int best_count = count_moving_with(rows, remaining, best);
            for (int k = 0; k < 2 * lesser(remaining, MAX_CANDIDATES) && 2 * best_count < remaining;
                 k++) {
                // Zooms are tried only after the plain translations.
                const int first = k % lesser(remaining, MAX_CANDIDATES) * remaining /
                                  lesser(remaining, MAX_CANDIDATES);
                const int second = k < lesser(remaining, MAX_CANDIDATES)
                                       ? first
                                       : (first + remaining / 2) % remaining;
                const MotionGroup<Real, D> candidate = motion_of(rows[first], rows[second]);
                if (const int matches = count_moving_with(rows, remaining, candidate);
                    matches > best_count) {
                    best_count = matches;
                    best = candidate;
                }
            }
            if (best_count < MIN_SAMPLED_MEMBERS) {
                break;
            }
            groups[count] = best;
            int kept = 0;
            for (int k = 0; k < remaining; k++) {
                rows[kept] = rows[k];
                kept += int(!moves_with(rows[k], best));
            }
            remaining = kept;
        }
        count = greater(count, 1);
    }

    CB_NOINLINE int count_moving_with(const int32_t *rows, int remaining,
                                      const MotionGroup<Real, D> &group) const {
        int matches = 0;
        for (int k = 0; k < remaining; k++) {
            matches += int(moves_with(rows[k], group));
        }
        return matches;
    }

    // Assign each object to the group whose motion is nearest to its own.
    void assign_to_nearest(int32_t n) {
        int32_t *group_of = group_of_.data();
        for (int32_t at = 0; at < n; at += LANES) {
            const Boxes<Real, D> before = load_rows(paths_.before.data(), at, n);
            const Boxes<Real, D> now = load_rows(paths_.now, at, n);
            Reals<Real> nearest = splat(Real(INF));
            Reals<Real> best = splat(Real(0));
            for (int k = 0; k < count; k++) {
                Reals<Real> error = splat(Real(0));
                for (int axis = 0; axis < D; axis++) {
                    const Reals<Real> residual = before.low[axis] * splat(groups[k].scale) +
                                                 splat(groups[k].step[axis]) - now.low[axis];
                    error = max(error, magnitudes<Real>(residual));
                }
                best = select(bits_of(nearest <= error), best, splat(Real(k)));
                nearest = min(error, nearest);
            }
            store(group_of + at, to_ints(best));
        }
        int32_t placed = 0;
        for (int k = 0; k < count; k++) {
            groups[k].members.first = placed;
            for (int32_t at = 0; at < n; at += LANES) {
                const Bits lanes = equal(load(group_of + at), splat(k)) & first_lanes(n - at);
                compress_store(rows_in_order.data() + placed, lanes, counting_from(at));
                placed += count_bits(lanes);
            }
            groups[k].members.stop = placed;
        }
    }

    const Paths<Real, D> &paths_;
    Buffer<int32_t> group_of_;
};

} // namespace cbench::CB_TARGET
