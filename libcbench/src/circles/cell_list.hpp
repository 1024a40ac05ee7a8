// A cell list, for circles that are crowded and of about one size, as in a fluid.
//
// The world is cut into columns as wide as the reach, which is the greatest distance at which two
// centres can pair. Each column is cut into short buckets along x, and the circles are sorted by
// bucket into slots. All partners of a slot that come after it then lie in one run of slots in its
// own column, and one run in each of half the columns around it. A run is tested a block at a time,
// where a block is one vector of slots.
//
// Around the grid lies a border of extra cells. Where the world wraps, they hold ghosts (shifted
// copies) of the circles at the other side, and elsewhere they are empty. Each column ends with a
// block of sentinel slots at infinity, so a block may safely extend past the end of its run.
//
// Slots hold floats, in units of the reach. A pair within rounding error of touching is tested
// again in doubles.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// This is a circle in the cell list's units.
struct ScaledCircle {
    float values[4]; // These are x, y, z and the radius.
};

// These statistics of a frame's circles decide whether a cell list suits them.
struct CircleStats {
    double low[3] = {INF, INF, INF}; // These two are the bounds of the centres.
    double high[3] = {-INF, -INF, -INF};
    double min_radius = INF;
    double max_radius = 0;
    double radius_sum = 0;
    int32_t count = 0;

    CB_INLINE void add(const Circle &circle) {
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = lesser(low[axis], circle.centre[axis]);
            high[axis] = greater(high[axis], circle.centre[axis]);
        }
        min_radius = lesser(min_radius, circle.radius);
        max_radius = greater(max_radius, circle.radius);
        radius_sum += circle.radius;
        count++;
    }

    [[nodiscard]] double extent(const World &world, int axis) const {
        return world.wraps(axis) ? world.length[axis] : high[axis] - low[axis];
    }

    // Return whether a cell list suits n circles like these, at the given reach.
    [[nodiscard]] bool suits_cells(const World &world, int32_t n, double reach) const {
        // With fewer circles in a cell, it is quicker to test the pairs of their boxes.
        const double min_per_cell = world.dims == 2 ? 7 : 1.5;
        if (!(reach > MIN_SAFE_LENGTH && reach < MAX_SAFE_LENGTH) || 4 * min_radius < max_radius ||
            1.5 * radius_sum < max_radius * count) {
            return false;
        }
        double cells = 1;
        for (int axis = 0; axis < world.dims; axis++) {
            const double cell_count = extent(world, axis) / reach;
            const double farthest = greater(greater(-low[axis], high[axis]), world.magnitude(axis));
            // In a narrower world, a circle could touch two ghosts of another. In a longer world,
            // or one further from the origin, the slots' floats would be too imprecise.
            if ((world.wraps(axis) && cell_count < 2.1) || cell_count > 0x1p13 ||
                farthest > 0x1p32 * reach) {
                return false;
            }
            cells *= cell_count + 1;
        }
        return n >= min_per_cell * cells;
    }
};

template <int D> class CellList {
  public:
    static constexpr int MAX_BLOCKS = 64; // One visit gets fewer than MAX_BLOCKS + LANES blocks.

    int32_t slots = 0;
    Buffer<int32_t> rows;
    Buffer<float> centres[D];
    Buffer<float> radii;
    // This holds each row's circle as it was when the list was built.
    Buffer<ScaledCircle> build_positions;
    double scale = 0;    // Multiplying by this converts a length to the list's units.
    float tolerance = 0; // The error of a squared distance is less than this.

    explicit CellList(const Shared &shared) : shared_(shared), world_(shared.world) {}

    // `stats.suits_cells` must be true for this reach. Return false if there is no memory.
    [[nodiscard]] bool build(const Circle *circles, const CircleStats &stats, double reach) {
        lay_out(stats, reach);
        if (!list_entries(circles, stats.count) || !sort_entries()) {
            return false;
        }
        fill_slots(build_positions.data());
        return true;
    }

    // Fill the slots with the circles of their rows.
    void fill_slots(const ScaledCircle *circles) {
        for (int32_t at = 0; at < slots; at += LANES) {
            Floats values[4];
            Floats shifts[4];
            transpose(ValuesAt{circles, rows.data() + at}, values);
            transpose(ValuesAt{shifts_, ghosts_.data() + at}, shifts);
            for (int axis = 0; axis < D; axis++) {
                store(centres[axis].data() + at, values[axis] + shifts[axis]);
            }
            store(radii.data() + at, values[3]);
        }
    }

    // Call visitor.visit(slot, blocks, count), where `blocks` lists the first slot of each block
    // that may hold partners of `slot`. The visitor may be called several times, or for a ghost not
    // at all.
    template <class Visitor> CB_INLINE void visit_blocks(int32_t slot, Visitor &visitor) const {
        if (ghosts_[slot] != NO_GHOST) {
            return;
        }
        const Ints strides = load(LANE_NUMBERS) * splat(LANES);
        const int32_t *starts = starts_.data() + buckets_[slot];
        int32_t blocks[MAX_BLOCKS + LANES];
        int32_t count = 0;
        for (int run = 0; run < RUNS; run++) {
            int32_t first = run == 0 ? slot + 1 : starts[column_offsets_[run] - BUCKETS_IN_REACH];
            const int32_t stop = starts[column_offsets_[run] + BUCKETS_IN_REACH + 1];
            do {
                if (count >= MAX_BLOCKS) {
                    visitor.visit(slot, blocks, count);
                    count = 0;
                }
                store(blocks + count, splat(first) + strides);
                count += lesser(int32_t(uint32_t(stop - first + LANES - 1) / LANES), LANES);
                first += LANES * LANES;
            } while (first < stop);
        }
        visitor.visit(slot, blocks, count);
    }

    [[nodiscard]] const char *validate(int32_t n) const {
        RowChecksum checksum;
        for (int32_t slot = 0; slot < slots; slot++) {
            if (ghosts_[slot] == NO_GHOST) {
                checksum.add(rows[slot]);
                if (slot < starts_[buckets_[slot]] || slot >= starts_[buckets_[slot] + 1]) {
                    return "a circle is not in its bucket";
                }
            }
        }
        return checksum.matches({0, n}) ? nullptr : "the cells do not hold each circle once";
    }

  private:
    static constexpr int BUCKETS_IN_REACH = 4;
    static constexpr int RUNS = D == 2 ? 2 : 5;
    // A ghost code has one base-3 digit for each axis: 0 for unmoved, 1 for a lap up, 2 for a lap
    // down.
    static constexpr int32_t NO_GHOST = 0;
    static constexpr int32_t SENTINEL = 27;
    static constexpr int32_t digit(int axis) { return axis == 2 ? 9 : 1 + 2 * axis; }

    struct ValuesAt {
        const ScaledCircle *circles;
        const int32_t *indices;

        CB_INLINE const float *operator()(int lane) const { return circles[indices[lane]].values; }
    };

    struct Entry {
        int32_t bucket;
        int32_t row;
        int32_t ghost;
    };

    static constexpr int32_t border(int axis) { return axis == 0 ? BUCKETS_IN_REACH : 1; }

    void lay_out(const CircleStats &stats, double reach) {
        // This allows for rounding in a circle's cell coordinate.
        constexpr double PADDING = 1 + 0x1p-10;
        scale = 1 / reach;
        double longest = 0;
        double farthest = 0;
        int32_t stride = 1;
        for (int axis = 0; axis < D; axis++) {
            const double extent = greater(stats.extent(world_, axis), reach * PADDING);
            origin_[axis] = world_.wraps(axis) ? world_.low[axis] : stats.low[axis];
            cells_[axis] = greater(int32_t(extent / (reach * PADDING) * border(axis)), 1);
            inverse_cell_size_[axis] = cells_[axis] / extent;
            strides_[axis] = stride;
            // A column has one more bucket, for its sentinels.
            stride *= cells_[axis] + 2 * border(axis) + int(axis == 0);
            longest = greater(longest, extent * scale);
            farthest = greater(farthest, greater(-stats.low[axis], stats.high[axis]));
            farthest = greater(farthest, world_.magnitude(axis));
        }
        bucket_count_ = stride;
        tolerance = float(16 * (FLT_EPSILON * (longest + 2) + 4 * DBL_EPSILON * farthest * scale));
        column_offsets_[1] = strides_[1];
        for (int run = 2; run < RUNS; run++) {
            column_offsets_[run] = strides_[D - 1] + (run - 3) * strides_[1];
        }
        for (int32_t ghost = 0; ghost < SENTINEL; ghost++) {
            for (int axis = 0; axis < D; axis++) {
                const int laps[] = {0, 1, -1};
                const double shift = laps[ghost / digit(axis) % 3] * world_.length[axis];
                shifts_[ghost].values[axis] = float(shift * scale);
            }
        }
        shifts_[SENTINEL].values[0] = float(INF);
    }

    bool list_entries(const Circle *circles, int32_t n) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!build_positions.reserve(allocator, n)) {
            return false;
        }
        int32_t count = 0;
        for (int32_t row = 0; row < n; row++) {
            if (!entries_.reserve(allocator, greater(n, count + (1 << D)), count)) {
                return false;
            }
            int32_t cell[D];
            int32_t bucket = 0;
            ScaledCircle scaled{{0, 0, 0, float(circles[row].radius * scale)}};
            for (int axis = 0; axis < D; axis++) {
                const double offset = circles[row].centre[axis] - origin_[axis];
                const double wrapped =
                    world_.moved(offset, floor(offset * world_.inverse[axis]), axis);
                scaled.values[axis] = float(wrapped * scale);
                cell[axis] =
                    clamped(int32_t(wrapped * inverse_cell_size_[axis]), 0, cells_[axis] - 1);
                bucket += (cell[axis] + border(axis)) * strides_[axis];
            }
            build_positions[row] = scaled;
            entries_[count] = {bucket, row, NO_GHOST};
            count += add_ghosts(entries_.data() + count, cell);
        }
        entry_count_ = count;
        return true;
    }

    // Add a circle's ghosts after entries[0], and return its total number of entries. Each seam
    // that the circle is near doubles that number.
    CB_INLINE int32_t add_ghosts(Entry *entries, const int32_t *cell) const {
        int32_t count = 1;
        for (int axis = 0; axis < D; axis++) {
            // Runs never extend downward along the last axis, so no ghost is needed there.
            const bool goes_up = cell[axis] < border(axis);
            const bool goes_down = axis < D - 1 && cell[axis] >= cells_[axis] - border(axis);
            if (world_.wraps(axis) && (goes_up || goes_down)) {
                const int32_t step = (goes_up ? 1 : -1) * cells_[axis] * strides_[axis];
                for (int32_t k = 0; k < count; k++) {
                    entries[count + k] = {entries[k].bucket + step, entries[k].row,
                                          entries[k].ghost + (goes_up ? 1 : 2) * digit(axis)};
                }
                count *= 2;
            }
        }
        return count;
    }

    bool sort_entries() {
        const cb_allocator &allocator = shared_.options.allocator;
        const int32_t column = strides_[1];
        slots = entry_count_ + bucket_count_ / column * LANES;
        bool has_memory = starts_.reserve(allocator, bucket_count_ + 2) &&
                          rows.reserve(allocator, slots) && ghosts_.reserve(allocator, slots) &&
                          buckets_.reserve(allocator, slots) && radii.reserve(allocator, slots);
        for (Buffer<float> &column_centres : centres) {
            has_memory = has_memory && column_centres.reserve(allocator, slots);
        }
        if (!has_memory) {
            return false;
        }
        // next[b] is starts_[b + 1]. Once bucket b is filled, it is the start of bucket b + 1.
        starts_.fill(bucket_count_ + 1, 0);
        int32_t *next = starts_.data() + 1;
        const Entry *entries = entries_.data();
        for (int32_t k = 0; k < entry_count_; k++) {
            next[entries[k].bucket]++;
        }
        for (int32_t last = column - 1; last < bucket_count_; last += column) {
            next[last] = LANES;
        }
        counts_to_starts(next, bucket_count_);
        for (int32_t last = column - 1; last < bucket_count_; last += column) {
            put_sentinels(next[last]);
            next[last] += LANES;
        }
        put_sentinels(slots);
        for (int32_t k = 0, count = entry_count_; k < count; k++) {
            const Entry entry = entries[k];
            const int32_t slot = next[entry.bucket]++;
            rows[slot] = entry.row;
            ghosts_[slot] = entry.ghost;
            buckets_[slot] = entry.bucket;
        }
        return true;
    }

    void put_sentinels(int32_t first) {
        store(rows.data() + first, splat(0));
        store(ghosts_.data() + first, splat(SENTINEL));
    }

    const Shared &shared_;
    const World &world_;
    double origin_[D] = {};
    double inverse_cell_size_[D] = {};
    int32_t cells_[D] = {}; // These counts exclude the border.
    int32_t strides_[D] = {};
    int32_t column_offsets_[RUNS] = {};
    int32_t bucket_count_ = 0;
    ScaledCircle shifts_[SENTINEL + 1] = {};
    Buffer<Entry> entries_;
    int32_t entry_count_ = 0;
    Buffer<int32_t> starts_;
    Buffer<int32_t> ghosts_;
    Buffer<int32_t> buckets_;
};

} // namespace cbench::CB_TARGET
