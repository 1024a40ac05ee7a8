// The pairs that overlap only across a seam of a world that wraps.
//
// The frame is first searched without wrapping, so its sleepers stay asleep and its ordinary pairs
// cost nothing more. The few boxes that reach a seam, or lie beyond one, then get copies within the
// world. The copies are appended to the snapshot, and looked up in its strips just as awake objects
// are.
//
// What defeats it: a frame that is mostly given outside the world, which is in effect searched
// twice.
#pragma once

#include "../simd/pairs.hpp"
#include "pairs.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class SeamFinder {
  public:
    SeamFinder(Shared &shared, Snapshot<Real, D> &snapshot, Workspace<Real, D> &workspace)
        : shared_(shared), world_(shared.world), snapshot_(snapshot), strips_(shared, workspace) {}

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
        if (!list_seam_entries()) {
            return false;
        }
        memset(marks, 0, size_t(snapshot_.rows()));
        for (int32_t k = 0; k < seam_entry_count_; k++) {
            if (const int32_t row = snapshot_.row_at(seam_entries_[k]); row != NO_ROW) {
                marks[row] = 1;
            }
        }
        return true;
    }

    // This is the search's filter. It keeps the canonical pairs of images whose boxes overlap
    // across a seam and not directly, and converts their entries to rows.
    int64_t keep(int32_t *pairs, int64_t count) const {
        const int64_t kept = keep_passing(pairs, keep_canonical(pairs, count), *this);
        int64_t mapped = 0;
        for (int64_t k = 0; k < kept; k++) {
            const int32_t a = snapshot_.row_at(pairs[2 * k]);
            const int32_t b = snapshot_.row_at(pairs[2 * k + 1]);
            pairs[2 * mapped] = lesser(a, b);
            pairs[2 * mapped + 1] = greater(a, b);
            mapped += int64_t(lesser(a, b) != NO_ROW);
        }
        return mapped;
    }

    [[nodiscard]] CB_INLINE Bits passing(PairColumn first, PairColumn second) const {
        const Boxes<Real, D> a = gather(snapshot_.scene().boxes, first);
        const Boxes<Real, D> b = gather(snapshot_.scene().boxes, second);
        return overlapping_wrapped(a, b) & ~overlapping(a, b);
    }

    void add_counters(cb_counters &counters) const {
        counters.pieces += strips_.is_built() ? copies_.count() : 0;
    }

    [[nodiscard]] const char *validate() const {
        return strips_.validate(snapshot_.scene(), copies_);
    }

  private:
    static constexpr double EPSILON = Limits<Real>::EPSILON;

    // List the entries whose boxes may have images other than themselves. Return false if there is
    // no memory.
    bool list_seam_entries() {
        const int32_t n = snapshot_.awake().stop;
        if (is_listed_ || !seam_entries_.reserve(shared_.options.allocator, n)) {
            return is_listed_;
        }
        Box<Real, D> inside;
        Reals<Real> max_width[D];
        for (int axis = 0; axis < D; axis++) {
            const Images::InteriorBounds interior = Images::interior_bounds(world_, axis, EPSILON);
            inside.low[axis] = Real(interior.low);
            inside.high[axis] = Real(interior.high);
            max_width[axis] = splat(Real(interior.max_width));
        }
        const Boxes<Real, D> bounds = splat(inside);
        const Box<Real, D> *boxes = snapshot_.scene().boxes;
        int32_t *entries = seam_entries_.data();
        int32_t count = 0;
        for (int32_t at = 0; at < n; at += LANES) {
            const Boxes<Real, D> batch = load_rows(boxes, at, n);
            auto is_interior = batch.low[0] <= batch.high[0];
            for (int axis = 0; axis < D; axis++) {
                is_interior = is_interior & (bounds.low[axis] <= batch.low[axis]) &
                              (batch.high[axis] <= bounds.high[axis]) &
                              (batch.high[axis] - batch.low[axis] <= max_width[axis]);
            }
            const Bits lanes = ~bits_of(is_interior) & first_lanes(n - at);
            compress_store(entries + count, lanes, counting_from(at));
            count += count_bits(lanes);
        }
        seam_entry_count_ = count;
        is_listed_ = true;
        return true;
    }

    // Make the copies, and build their strips. Return CB_OK or an error code.
    int build() {
        const cb_allocator &allocator = shared_.options.allocator;
        copies_ = {snapshot_.awake().stop, snapshot_.awake().stop};
        if (!list_seam_entries() || !tags_.reserve(allocator, copies_.first)) {
            return CB_NO_MEMORY;
        }
        memset(tags_.data(), 0, size_t(copies_.first));
        for (int32_t k = 0; k < seam_entry_count_; k++) {
            if (copies_.count() > CB_MAX_BOXES) {
                return CB_TOO_MANY;
            }
            if (snapshot_.row_at(seam_entries_[k]) != NO_ROW && !add_copies_of(seam_entries_[k])) {
                return CB_NO_MEMORY;
            }
        }
        return strips_.build(snapshot_.scene(), copies_) ? CB_OK : CB_NO_MEMORY;
    }

    bool add_copies_of(int32_t entry) {
        const cb_allocator &allocator = shared_.options.allocator;
        const int32_t capacity = copies_.stop + (1 << D);
        if (!snapshot_.reserve(capacity, copies_.stop) ||
            !tags_.reserve(allocator, capacity, copies_.stop) ||
            !sources_.reserve(allocator, capacity - copies_.first, copies_.count())) {
            return false;
        }
        double box[6] = {};
        write_doubles(snapshot_.scene().boxes[entry], box);
        World world = world_;
        world.dims = D; // A constant here lets the compiler unroll the loops over the axes.
        Images images = Images::for_pairs(world, box, EPSILON);
        tags_[entry] = NO_IMAGE;
        do {
            if (images.image().is_original()) {
                tags_[entry] = images.image().tag;
                continue;
            }
            double moved[6] = {};
            images.write(box, true, moved);
            Box<Real, D> copy;
            for (int axis = 0; axis < D; axis++) {
                copy.low[axis] = rounded_down<Real>(moved[axis]);
                copy.high[axis] = rounded_up<Real>(moved[D + axis]);
            }
            sources_[copies_.count()] = entry;
            tags_[copies_.stop] = images.image().tag;
            snapshot_.put(copies_.stop++, copy, snapshot_.scene().layers[entry]);
        } while (images.next());
        return true;
    }

    // Keep the canonical pairs of images, and replace each copy's entry with that of its original.
    int64_t keep_canonical(int32_t *pairs, int64_t count) const {
        const uint8_t *tags = tags_.data();
        const int32_t *sources = sources_.data();
        const int32_t first = copies_.first;
        int64_t kept = 0;
        for (int64_t k = 0; k < count; k++) {
            const int32_t a = pairs[2 * k];
            const int32_t copy = pairs[2 * k + 1]; // The greater entry is always a copy.
            pairs[2 * kept] = a < first ? a : sources[a - first];
            pairs[2 * kept + 1] = sources[copy - first];
            kept += int64_t(is_canonical_pair(tags[a], tags[copy]));
        }
        return kept;
    }

    // Two boxes overlap along an axis if a multiple of the world's length lies between `from` and
    // `to`.
    [[nodiscard]] CB_INLINE Bits overlapping_wrapped(const Boxes<Real, D> &a,
                                                     const Boxes<Real, D> &b) const {
        Bits lanes = ALL_LANES;
        for (int axis = 0; axis < D; axis++) {
            Bits axis_lanes =
                bits_of((a.low[axis] <= b.high[axis]) & (b.low[axis] <= a.high[axis]));
            if (axis_lanes != ALL_LANES && world_.wraps(axis)) {
                const Doubles from = widened(a.low[axis]) - widened(b.high[axis]);
                const Doubles to = widened(a.high[axis]) - widened(b.low[axis]);
                const Doubles middle = from * splat(0.5) + to * splat(0.5);
                const Doubles laps = floored(middle * splat(world_.inverse[axis]) + splat(0.5));
                const Doubles shift = laps * splat(world_.length[axis]);
                axis_lanes |= bits_of((from <= shift) & (shift <= to));
                axis_lanes |= bits_of(splat(world_.length[axis]) <= to - from);
            }
            lanes &= axis_lanes;
        }
        return lanes;
    }

    Shared &shared_;
    const World &world_;
    Snapshot<Real, D> &snapshot_;
    Strips<Real, D> strips_;
    Buffer<int32_t> seam_entries_;
    int32_t seam_entry_count_ = 0;
    bool is_listed_ = false;
    Range copies_;            // These are the copies' entries, which follow the awake objects.
    Buffer<int32_t> sources_; // This holds the entry of each copy's original.
    Buffer<uint8_t> tags_;    // This holds the image tag of each entry.
};

} // namespace cbench::CB_TARGET
