// Fast movers: the pairs that touch at any time between two frames.
//
// Strips find the pairs among the boxes around the objects' paths, and each is then tested exactly.
// Those boxes can be far larger than the objects, and two things keep them small:
//
// - Whether two objects touch does not depend on the observer's motion. So objects that move alike,
//   as in a scrolling level, form a convoy, which is searched as seen from within.
// - If the paths still overlap in vain, the time is cut into slices. A pair counts in the slice of
//   its first touch.
#pragma once

#include "../strips/strips.hpp"
#include "paths.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class SweptFinder {
  public:
    Paths<Real, D> paths;

    SweptFinder(Shared &shared, const Snapshot<Real, D> &snapshot, Workspace<Real, D> &space)
        : shared_(shared), snapshot_(snapshot), own_(shared, space), later_(shared, space) {}

    void find_pairs(PairList &found) {
        const cb_allocator &allocator = shared_.options.allocator;
        const int32_t n = snapshot_.rows();
        if (!order_.reserve(allocator, n) || !layers_.reserve(allocator, n) || !pieces_.reserve(allocator, n)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        choose_convoys();
        sort_by_convoy();
        for (int k = 0; k < convoy_count_; k++) {
            search_from(convoys_[k], found);
        }
        if (found.failed() || !shared_.numbers.reserve(allocator, found.count())) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        for (int64_t k = 0; k < found.count(); k++) {
            shared_.numbers[k] = paths.first_touch(found.rows()[2 * k], found.rows()[2 * k + 1]);
        }
    }

  private:
    static constexpr int MOST_CONVOYS = 8;
    static constexpr int SAMPLED = 64;
    static constexpr int LEAST_SAMPLED = 5; // A convoy has at least so many of those.
    static constexpr int MOST_SLICES = 256;
    static constexpr double BOX_COST = 1.5; // What a box costs in each slice, in overlaps of paths.

    struct Convoy {
        Real step[D];
        Range members; // These are places in `order_`.
    };

    struct Slice {
        int number;
        int count;
    };

    // Keeps the pairs of pieces whose objects first touch within one slice, and names them by rows.
    struct Touching {
        const SweptFinder &finder;
        Slice slice;

        int64_t keep(int32_t *pairs, int64_t count) const {
            int64_t kept = 0;
            for (int64_t k = 0; k < count; k++) {
                const int32_t a = finder.order_[pairs[2 * k]];
                const int32_t b = finder.order_[pairs[2 * k + 1]];
                const double time = finder.paths.first_touch(a, b);
                pairs[2 * kept] = lesser(a, b);
                pairs[2 * kept + 1] = greater(a, b);
                if (time <= 1 && lesser(int(time * slice.count), slice.count - 1) == slice.number) {
                    kept++;
                }
            }
            return kept;
        }
    };

    [[nodiscard]] CB_INLINE Real step_of(int32_t row, int axis) const {
        const auto most = Real(Limits<Real>::VAST);
        return clamped(paths.now[row].low[axis] - paths.before[row].low[axis], -most, most);
    }

    [[nodiscard]] CB_INLINE Real difference(int32_t row, const Real (&step)[D]) const {
        Real most = 0;
        for (int axis = 0; axis < D; axis++) {
            const Real own = step_of(row, axis) - step[axis];
            most = greater(most, greater(own, -own));
        }
        return most;
    }

    // Objects move alike if their steps differ by less than their size, or by a small share.
    [[nodiscard]] bool moves_with(int32_t row, const Real (&step)[D]) const {
        Real allowed = 0;
        for (int axis = 0; axis < D; axis++) {
            allowed = greater(allowed, paths.now[row].high[axis] - paths.now[row].low[axis]);
            allowed = greater(allowed, greater(step[axis], -step[axis]) / 16);
        }
        return difference(row, step) <= allowed;
    }

    // Each convoy takes the step that most of the sampled objects which are left move with.
    void choose_convoys() {
        const int32_t n = snapshot_.rows();
        int32_t rows[SAMPLED];
        int left = 0;
        for (int k = 0; k < SAMPLED && n > FEW_BOXES; k++) {
            rows[left] = sampled_place(k, SAMPLED, n);
            left += int(paths.is_new[rows[left]] == 0);
        }
        convoys_[0] = {};
        for (convoy_count_ = 0; convoy_count_ < MOST_CONVOYS; convoy_count_++) {
            Convoy best{};
            int most = count_moving_with(rows, left, best.step);
            for (int k = 0; k < left && 2 * most < left; k++) {
                Convoy own{};
                for (int axis = 0; axis < D; axis++) {
                    own.step[axis] = step_of(rows[k], axis);
                }
                if (const int count = count_moving_with(rows, left, own.step); count > most) {
                    most = count;
                    best = own;
                }
            }
            if (most < LEAST_SAMPLED) {
                break;
            }
            convoys_[convoy_count_] = best;
            int kept = 0;
            for (int k = 0; k < left; k++) {
                rows[kept] = rows[k];
                kept += int(!moves_with(rows[k], best.step));
            }
            left = kept;
        }
        convoy_count_ = greater(convoy_count_, 1);
    }

    int count_moving_with(const int32_t *rows, int count, const Real (&step)[D]) const {
        int found = 0;
        for (int k = 0; k < count; k++) {
            found += int(moves_with(rows[k], step));
        }
        return found;
    }

    // Each object joins the convoy whose step is nearest to its own.
    void sort_by_convoy() {
        const int32_t n = snapshot_.rows();
        if (convoy_count_ == 1) {
            convoys_[0].members = {0, n};
            number_rows(order_.data(), {0, n});
            memcpy(layers_.data(), snapshot_.scene().layers, size_t(n));
            return;
        }
        uint8_t *joined = layers_.data();
        for (int32_t row = 0; row < n; row++) {
            int best = 0;
            Real nearest = difference(row, convoys_[0].step);
            for (int k = 1; k < convoy_count_; k++) {
                const Real own = difference(row, convoys_[k].step);
                best += (k - best) * int(own < nearest);
                nearest = lesser(own, nearest);
            }
            joined[row] = uint8_t(best);
        }
        int32_t placed = 0;
        for (int k = 0; k < convoy_count_; k++) {
            convoys_[k].members.first = placed;
            for (int32_t row = 0; row < n; row++) {
                order_[placed] = row;
                placed += int32_t(joined[row] == k);
            }
            convoys_[k].members.stop = placed;
        }
        for (int32_t place = 0; place < n; place++) {
            layers_[place] = snapshot_.scene().layers[order_[place]];
        }
    }

    // The box around an object's path during a slice, as seen from a convoy, and grown past all
    // rounding. That observer sees the end of each path where it really is.
    [[nodiscard]] CB_INLINE Box<Real, D> piece_of(int32_t row, const Convoy &convoy, Slice slice) const {
        const Real times[] = {Real(slice.number) / Real(slice.count), Real(slice.number + 1) / Real(slice.count)};
        const auto moves = Real(1 - paths.is_new[row]);
        const auto most = Real(Limits<Real>::MOST);
        const auto extreme = [&](Real before, Real now, Real step, Real outward) {
            const Real start = before + step * moves;
            const Real first = outward * (start * (1 - times[0]) + now * times[0]);
            const Real last = outward * (start * (1 - times[1]) + now * times[1]);
            const Real size = greater(greater(greater(start, -start), greater(now, -now)), greater(before, -before));
            const Real slack = Real(4 * Limits<Real>::EPSILON) * size + Real(Limits<Real>::LEAST);
            return outward * clamped(greater(first, last) + slack, -most, most);
        };
        Box<Real, D> piece;
        for (int axis = 0; axis < D; axis++) {
            const Real step = convoy.step[axis];
            piece.low[axis] = extreme(paths.before[row].low[axis], paths.now[row].low[axis], step, -1);
            piece.high[axis] = extreme(paths.before[row].high[axis], paths.now[row].high[axis], step, 1);
        }
        return piece;
    }

    // Double the slices for as long as a sample says that it pays. This gives 0 for no memory.
    int count_slices(const Convoy &convoy) {
        const Range all{convoy.members.first, snapshot_.rows()};
        if (all.count() <= FEW_BOXES) {
            return 1;
        }
        const int32_t count = 16 + int32_t(2 * sqrt(double(all.count())));
        Columns<Real, D> pieces;
        if (!pieces.reserve(shared_.options.allocator, sampled_, count)) {
            return 0;
        }
        double least_cost = ENDLESS;
        for (int slices = 1; slices <= MOST_SLICES; slices *= 2) {
            const double overlaps = double(count_overlaps(convoy, {slices / 2, slices}, pieces, count));
            const double cost = slices * (BOX_COST + overlaps * all.count() / count / count);
            if (cost > least_cost) {
                return slices / 2;
            }
            if (cost < 2 * slices * BOX_COST) {
                return slices;
            }
            least_cost = cost;
        }
        return MOST_SLICES;
    }

    int64_t count_overlaps(const Convoy &convoy, Slice slice, const Columns<Real, D> &pieces,
                           int32_t count) const {
        const int32_t first = convoy.members.first;
        const auto place_of = [&](int32_t k) {
            return first + sampled_place(k, count, snapshot_.rows() - first);
        };
        int64_t overlaps = 0;
        int32_t members = 0;
        for (int32_t k = 0; k < count; k++) {
            const Boxes<Real, D> own = splat(piece_of(order_[place_of(k)], convoy, slice));
            const Layers partners = shared_.collisions.masks[layers_[place_of(k)]];
            pieces.put(k, own);
            for (int32_t at = 0; at < members; at += LANES) {
                Bits hits = overlapping(own, pieces.boxes_at(at)) & first_lanes(members - at);
                for (; hits != 0; hits &= hits - 1) {
                    overlaps += int64_t(has_layer(partners, layers_[place_of(at + lowest_bit(hits))]));
                }
            }
            members += int32_t(place_of(k) < convoy.members.stop);
        }
        return overlaps;
    }

    // Find the pairs within a convoy, and those between it and the convoys after it.
    void search_from(const Convoy &convoy, PairList &found) {
        const int32_t n = snapshot_.rows();
        const int slices = count_slices(convoy);
        if (slices == 0) {
            found.fail(CB_NO_MEMORY);
        }
        for (int number = 0; number < slices && !found.failed(); number++) {
            const Touching touching{*this, {number, slices}};
            for (int32_t place = convoy.members.first; place < n; place++) {
                pieces_[place] = piece_of(order_[place], convoy, touching.slice);
            }
            const Scene<Real, D> scene{pieces_.data(), layers_.data(), snapshot_.scene().layers_used};
            own_.clear();
            later_.clear();
            if (!own_.build(scene, convoy.members) || !later_.build(scene, {convoy.members.stop, n})) {
                found.fail(CB_NO_MEMORY);
                return;
            }
            const Search<Real, D> search{scene, Filter::of(touching)};
            own_.find_pairs(search, found);
            own_.find_pairs_with(later_, search, found);
        }
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    Strips<Real, D> own_;
    Strips<Real, D> later_;
    Convoy convoys_[MOST_CONVOYS] = {};
    int convoy_count_ = 0;
    Buffer<int32_t> order_; // The rows, convoy by convoy. The next two are in this order.
    Buffer<uint8_t> layers_;
    Buffer<Box<Real, D>> pieces_;
    Buffer<Real> sampled_;
};

} // namespace cbench::CB_TARGET
