// The pairs that meet only over a seam of a world that wraps.
//
// The frame is searched as it is given, so its sleepers stay asleep and its own pairs cost nothing
// more. The few boxes that reach a seam, or lie beyond one, then get copies within the world. Those
// are put behind the snapshot, and looked up in its strips as the awake are.
//
// What defeats it: a frame that is mostly given outside the world, which is in effect searched
// twice.
#pragma once

#include "../simd/pairs.hpp"
#include "pairs.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class SeamFinder {
  public:
    SeamFinder(Shared &shared, Snapshot<Real, D> &snapshot, Workspace<Real, D> &space)
        : shared_(shared), world_(shared.world), snapshot_(snapshot), strips_(shared, space) {}

    void begin_frame() {
        is_listed_ = false;
        strips_.clear();
    }

    void find_pairs(PairFinder<Real, D> &frame, PairList &found) {
        if (!found.failed() && !strips_.is_built()) {
            found.fail(build());
        }
        if (!found.failed()) {
            const Search<Real, D> search{snapshot_.scene(), Filter::of(*this)};
            strips_.find_pairs(search, found);
            frame.find_pairs_with(strips_, search, found);
        }
    }

    // Write 1 for each row that may have copies, and 0 for the others.
    [[nodiscard]] bool mark_rows(uint8_t *marks) {
        if (!list_places()) {
            return false;
        }
        memset(marks, 0, size_t(snapshot_.rows()));
        for (int32_t k = 0; k < place_count_; k++) {
            if (const int32_t row = snapshot_.row_at(places_[k]); row != NO_ROW) {
                marks[row] = 1;
            }
        }
        return true;
    }

    // Keep the pairs of images that count, and whose boxes meet but not as they are given.
    int64_t keep(int32_t *pairs, int64_t count) const {
        const int64_t kept = keep_passing(pairs, keep_counted(pairs, count), *this);
        int64_t named = 0;
        for (int64_t k = 0; k < kept; k++) {
            const int32_t a = snapshot_.row_at(pairs[2 * k]);
            const int32_t b = snapshot_.row_at(pairs[2 * k + 1]);
            pairs[2 * named] = lesser(a, b);
            pairs[2 * named + 1] = greater(a, b);
            named += int64_t(lesser(a, b) != NO_ROW);
        }
        return named;
    }

    [[nodiscard]] CB_INLINE Bits passing(EverySecond first, EverySecond second) const {
        const Boxes<Real, D> a = gather(snapshot_.scene().boxes, first);
        const Boxes<Real, D> b = gather(snapshot_.scene().boxes, second);
        return meeting(a, b) & ~overlapping(a, b);
    }

    void add_counters(cb_counters &counters) const {
        counters.pieces += strips_.is_built() ? copies_.count() : 0;
    }

    [[nodiscard]] const char *fault() const { return strips_.fault(snapshot_.scene(), copies_); }

  private:
    static constexpr double EPSILON = Limits<Real>::EPSILON;

    // List the places of the boxes that may not be their own only images.
    bool list_places() {
        const int32_t n = snapshot_.awake().stop;
        if (is_listed_ || !places_.reserve(shared_.options.allocator, n)) {
            return is_listed_;
        }
        Box<Real, D> inside;
        Reals<Real> widest[D];
        for (int axis = 0; axis < D; axis++) {
            const Images::PlainBounds plain = Images::plain_bounds(world_, axis, EPSILON);
            inside.low[axis] = Real(plain.low);
            inside.high[axis] = Real(plain.high);
            widest[axis] = splat(Real(plain.widest));
        }
        const Boxes<Real, D> bounds = splat(inside);
        const Box<Real, D> *boxes = snapshot_.scene().boxes;
        int32_t *places = places_.data();
        int32_t count = 0;
        for (int32_t at = 0; at < n; at += LANES) {
            const Boxes<Real, D> own = load_rows(boxes, at, n);
            auto is_plain = own.low[0] <= own.high[0];
            for (int axis = 0; axis < D; axis++) {
                is_plain = is_plain & (bounds.low[axis] <= own.low[axis]) &
                           (own.high[axis] <= bounds.high[axis]) &
                           (own.high[axis] - own.low[axis] <= widest[axis]);
            }
            const Bits lanes = ~bits_of(is_plain) & first_lanes(n - at);
            store_chosen(places + count, lanes, counting_from(at));
            count += count_bits(lanes);
        }
        place_count_ = count;
        is_listed_ = true;
        return true;
    }

    // This returns an error or 0.
    int build() {
        const cb_allocator &allocator = shared_.options.allocator;
        copies_ = {snapshot_.awake().stop, snapshot_.awake().stop};
        if (!list_places() || !tags_.reserve(allocator, copies_.first)) {
            return CB_NO_MEMORY;
        }
        memset(tags_.data(), 0, size_t(copies_.first));
        for (int32_t k = 0; k < place_count_; k++) {
            if (copies_.count() > CB_MAX_BOXES) {
                return CB_TOO_MANY;
            }
            if (snapshot_.row_at(places_[k]) != NO_ROW && !add_copies_of(places_[k])) {
                return CB_NO_MEMORY;
            }
        }
        return strips_.build(snapshot_.scene(), copies_) ? CB_OK : CB_NO_MEMORY;
    }

    bool add_copies_of(int32_t place) {
        const cb_allocator &allocator = shared_.options.allocator;
        const int32_t most = copies_.stop + (1 << D);
        if (!snapshot_.reserve(most, copies_.stop) ||
            !tags_.reserve(allocator, most, copies_.stop) ||
            !sources_.reserve(allocator, most - copies_.first, copies_.count())) {
            return false;
        }
        double box[6] = {};
        write_doubles(snapshot_.scene().boxes[place], box);
        World world = world_;
        world.dims = D; // With that known, the loops over the axes are unrolled.
        Images images = Images::for_pairs(world, box, EPSILON);
        tags_[place] = NO_IMAGE;
        do {
            if (images.image().is_as_given()) {
                tags_[place] = images.image().tag;
                continue;
            }
            double moved[6] = {};
            images.write(box, true, moved);
            Box<Real, D> copy;
            for (int axis = 0; axis < D; axis++) {
                copy.low[axis] = rounded_down<Real>(moved[axis]);
                copy.high[axis] = rounded_up<Real>(moved[D + axis]);
            }
            sources_[copies_.count()] = place;
            tags_[copies_.stop] = images.image().tag;
            snapshot_.put(copies_.stop++, copy, snapshot_.scene().layers[place]);
        } while (images.next());
        return true;
    }

    // This also replaces the place of each copy with that of its box.
    int64_t keep_counted(int32_t *pairs, int64_t count) const {
        const uint8_t *tags = tags_.data();
        const int32_t *sources = sources_.data();
        const int32_t first = copies_.first;
        int64_t kept = 0;
        for (int64_t k = 0; k < count; k++) {
            const int32_t a = pairs[2 * k];
            const int32_t copy = pairs[2 * k + 1]; // The greater place is always that of a copy.
            pairs[2 * kept] = a < first ? a : sources[a - first];
            pairs[2 * kept + 1] = sources[copy - first];
            kept += int64_t(are_counted(tags[a], tags[copy]));
        }
        return kept;
    }

    // Two boxes meet along an axis if a multiple of its length lies between `from` and `to`.
    [[nodiscard]] CB_INLINE Bits meeting(const Boxes<Real, D> &a, const Boxes<Real, D> &b) const {
        Bits lanes = ALL_LANES;
        for (int axis = 0; axis < D; axis++) {
            Bits own = bits_of((a.low[axis] <= b.high[axis]) & (b.low[axis] <= a.high[axis]));
            if (own != ALL_LANES && world_.wraps(axis)) {
                const Doubles from = widened(a.low[axis]) - widened(b.high[axis]);
                const Doubles to = widened(a.high[axis]) - widened(b.low[axis]);
                const Doubles middle = from * splat(0.5) + to * splat(0.5);
                const Doubles laps = floored(middle * splat(world_.inverse[axis]) + splat(0.5));
                const Doubles shift = laps * splat(world_.length[axis]);
                own |= bits_of((from <= shift) & (shift <= to));
                own |= bits_of(splat(world_.length[axis]) <= to - from);
            }
            lanes &= own;
        }
        return lanes;
    }

    Shared &shared_;
    const World &world_;
    Snapshot<Real, D> &snapshot_;
    Strips<Real, D> strips_;
    Buffer<int32_t> places_;
    int32_t place_count_ = 0;
    bool is_listed_ = false;
    Range copies_;            // These are their places behind the snapshot.
    Buffer<int32_t> sources_; // For each copy, this is the place of its box.
    Buffer<uint8_t> tags_;    // There is one for each place.
};

} // namespace cbench::CB_TARGET
