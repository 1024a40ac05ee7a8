// A cell list, for circles that are crowded and of about one size, as in a fluid.
//
// The world is cut into columns as wide as the longest reach between two centres, and each column
// into short buckets along x. The circles are sorted by bucket into slots. All partners of a slot
// that come after it then lie in one run of slots in its own column, and one in each of half the
// columns around it. A run is tested a block at a time, which is a vector's worth of slots.
//
// Around the grid lies a border of further cells. Where the world wraps, those hold ghosts of the
// circles at the other side, and elsewhere they are empty. Each column ends with a block of slots
// that are endlessly far away, so a block may go past the end of its run.
//
// Slots hold floats, in units of the reach. A pair that is too close to call is tested again.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// A circle in the cell list's units.
struct SmallCircle {
    float numbers[4]; // The last is the radius.
};

// What the circles of a frame have in common.
struct Crowd {
    double low[3] = {ENDLESS, ENDLESS, ENDLESS}; // These two are the bounds of the centres.
    double high[3] = {-ENDLESS, -ENDLESS, -ENDLESS};
    double least_radius = ENDLESS;
    double greatest_radius = 0;
    double sum_of_radii = 0;
    int32_t count = 0;

    CB_INLINE void add(const Circle &circle) {
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = lesser(low[axis], circle.centre[axis]);
            high[axis] = greater(high[axis], circle.centre[axis]);
        }
        least_radius = lesser(least_radius, circle.radius);
        greatest_radius = greater(greatest_radius, circle.radius);
        sum_of_radii += circle.radius;
        count++;
    }

    [[nodiscard]] double extent(const World &world, int axis) const {
        return world.wraps(axis) ? world.length[axis] : high[axis] - low[axis];
    }

    // Whether a cell list suits n circles like these, whose centres may be `reach` apart.
    [[nodiscard]] bool suits_cells(const World &world, int32_t n, double reach) const {
        // With fewer circles in a cell, it is quicker to test the pairs of their boxes.
        const double least_in_a_cell = world.dims == 2 ? 7 : 1.5;
        if (!(reach > SHORTEST_SQUARED && reach < LONGEST_SQUARED) ||
            4 * least_radius < greatest_radius || 1.5 * sum_of_radii < greatest_radius * count) {
            return false;
        }
        double cells = 1;
        for (int axis = 0; axis < world.dims; axis++) {
            const double along = extent(world, axis) / reach;
            const double farthest = greater(greater(-low[axis], high[axis]), world.magnitude(axis));
            // In a narrower world a circle could meet two ghosts of another. In a longer one, or
            // one that is further out, the slots' numbers would be too coarse.
            if ((world.wraps(axis) && along < 2.1) || along > 0x1p13 || farthest > 0x1p32 * reach) {
                return false;
            }
            cells *= along + 1;
        }
        return n >= least_in_a_cell * cells;
    }
};

template <int D> class CellList {
  public:
    static constexpr int MOST_BLOCKS = 64; // A visitor gets at most a vector's worth more at once.

    int32_t slots = 0;
    Buffer<int32_t> rows;
    Buffer<float> centres[D];
    Buffer<float> radii;
    Buffer<SmallCircle> homes; // This is where each row was when the list was built.
    double scale = 0;          // A length times this is in the list's units.
    float doubt = 0;           // A squared distance may be wrong by less than this.

    explicit CellList(const Shared &shared) : shared_(shared), world_(shared.world) {}

    // The crowd must suit cells at this reach. This is false if there is no memory.
    [[nodiscard]] bool build(const Circle *circles, const Crowd &crowd, double reach) {
        lay_out(crowd, reach);
        if (!list_entries(circles, crowd.count) || !sort_entries()) {
            return false;
        }
        place(homes.data());
        return true;
    }

    // Fill the slots with the circles of their rows.
    void place(const SmallCircle *circles) {
        for (int32_t at = 0; at < slots; at += LANES) {
            Floats own[4];
            Floats shifts[4];
            transpose(NumbersOf{circles, rows.data() + at}, own);
            transpose(NumbersOf{shifts_, ghosts_.data() + at}, shifts);
            for (int axis = 0; axis < D; axis++) {
                store(centres[axis].data() + at, own[axis] + shifts[axis]);
            }
            store(radii.data() + at, own[3]);
        }
    }

    // Call visitor.visit(slot, blocks, count) with the first slots of the blocks that may hold the
    // partners of a slot. It may be called several times, and is not called for a ghost.
    template <class Visitor> CB_INLINE void visit_blocks(int32_t slot, Visitor &visitor) const {
        if (ghosts_[slot] != NO_GHOST) {
            return;
        }
        const Ints strides = load(LANE_NUMBERS) * splat(LANES);
        const int32_t *starts = starts_.data() + buckets_[slot];
        int32_t blocks[MOST_BLOCKS + LANES];
        int32_t count = 0;
        for (int run = 0; run < RUNS; run++) {
            int32_t first = run == 0 ? slot + 1 : starts[to_column_[run] - BUCKETS_IN_REACH];
            const int32_t stop = starts[to_column_[run] + BUCKETS_IN_REACH + 1];
            do {
                if (count >= MOST_BLOCKS) {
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

    [[nodiscard]] const char *fault(int32_t n) const {
        RowCheck check;
        for (int32_t slot = 0; slot < slots; slot++) {
            if (ghosts_[slot] == NO_GHOST) {
                check.add(rows[slot]);
                if (slot < starts_[buckets_[slot]] || slot >= starts_[buckets_[slot] + 1]) {
                    return "a circle is not in its bucket";
                }
            }
        }
        return check.is({0, n}) ? nullptr : "the cells do not hold each circle once";
    }

  private:
    static constexpr int BUCKETS_IN_REACH = 4;
    static constexpr int RUNS = D == 2 ? 2 : 5;
    // A ghost's number has a digit in base 3 for each axis: not moved, a lap up, or a lap down.
    static constexpr int32_t NO_GHOST = 0;
    static constexpr int32_t FAR_AWAY = 27;
    static constexpr int32_t digit(int axis) { return axis == 2 ? 9 : 1 + 2 * axis; }

    struct NumbersOf {
        const SmallCircle *circles;
        const int32_t *places;

        CB_INLINE const float *operator()(int lane) const { return circles[places[lane]].numbers; }
    };

    struct Entry {
        int32_t bucket;
        int32_t row;
        int32_t ghost;
    };

    static constexpr int32_t border(int axis) { return axis == 0 ? BUCKETS_IN_REACH : 1; }

    void lay_out(const Crowd &crowd, double reach) {
        constexpr double SPARE = 1 + 0x1p-10; // This is for the rounding of a circle's cell.
        scale = 1 / reach;
        double longest = 0;
        double farthest = 0;
        int32_t stride = 1;
        for (int axis = 0; axis < D; axis++) {
            const double extent = greater(crowd.extent(world_, axis), reach * SPARE);
            origin_[axis] = world_.wraps(axis) ? world_.low[axis] : crowd.low[axis];
            cells_[axis] = greater(int32_t(extent / (reach * SPARE) * border(axis)), 1);
            per_cell_[axis] = cells_[axis] / extent;
            strides_[axis] = stride;
            // A column has one more bucket, for the slots that are far away.
            stride *= cells_[axis] + 2 * border(axis) + int(axis == 0);
            longest = greater(longest, extent * scale);
            farthest = greater(farthest, greater(-crowd.low[axis], crowd.high[axis]));
            farthest = greater(farthest, world_.magnitude(axis));
        }
        bucket_count_ = stride;
        doubt = float(16 * (FLT_EPSILON * (longest + 2) + 4 * DBL_EPSILON * farthest * scale));
        to_column_[1] = strides_[1];
        for (int run = 2; run < RUNS; run++) {
            to_column_[run] = strides_[D - 1] + (run - 3) * strides_[1];
        }
        for (int32_t ghost = 0; ghost < FAR_AWAY; ghost++) {
            for (int axis = 0; axis < D; axis++) {
                const int laps[] = {0, 1, -1};
                const double shift = laps[ghost / digit(axis) % 3] * world_.length[axis];
                shifts_[ghost].numbers[axis] = float(shift * scale);
            }
        }
        shifts_[FAR_AWAY].numbers[0] = float(ENDLESS);
    }

    bool list_entries(const Circle *circles, int32_t n) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!homes.reserve(allocator, n)) {
            return false;
        }
        int32_t count = 0;
        for (int32_t row = 0; row < n; row++) {
            if (!entries_.reserve(allocator, greater(n, count + (1 << D)), count)) {
                return false;
            }
            int32_t cell[D];
            int32_t bucket = 0;
            SmallCircle home{{0, 0, 0, float(circles[row].radius * scale)}};
            for (int axis = 0; axis < D; axis++) {
                const double given = circles[row].centre[axis] - origin_[axis];
                const double own = world_.moved(given, floor(given * world_.inverse[axis]), axis);
                home.numbers[axis] = float(own * scale);
                cell[axis] = clamped(int32_t(own * per_cell_[axis]), 0, cells_[axis] - 1);
                bucket += (cell[axis] + border(axis)) * strides_[axis];
            }
            homes[row] = home;
            entries_[count] = {bucket, row, NO_GHOST};
            count += add_ghosts(entries_.data() + count, cell);
        }
        entry_count_ = count;
        return true;
    }

    // Each side that a circle is near doubles its entries. This returns how many it then has.
    CB_INLINE int32_t add_ghosts(Entry *entries, const int32_t *cell) const {
        int32_t count = 1;
        for (int axis = 0; axis < D; axis++) {
            // No run looks down the last axis.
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
        bool has_room = starts_.reserve(allocator, bucket_count_ + 2) &&
                        rows.reserve(allocator, slots) && ghosts_.reserve(allocator, slots) &&
                        buckets_.reserve(allocator, slots) && radii.reserve(allocator, slots);
        for (Buffer<float> &own : centres) {
            has_room = has_room && own.reserve(allocator, slots);
        }
        if (!has_room) {
            return false;
        }
        // Each bucket's next slot is kept one place further on, where it ends as the next's start.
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
            put_far_away(next[last]);
            next[last] += LANES;
        }
        put_far_away(slots);
        for (int32_t k = 0, count = entry_count_; k < count; k++) {
            const Entry entry = entries[k];
            const int32_t slot = next[entry.bucket]++;
            rows[slot] = entry.row;
            ghosts_[slot] = entry.ghost;
            buckets_[slot] = entry.bucket;
        }
        return true;
    }

    void put_far_away(int32_t first) {
        store(rows.data() + first, splat(0));
        store(ghosts_.data() + first, splat(FAR_AWAY));
    }

    const Shared &shared_;
    const World &world_;
    double origin_[D] = {};
    double per_cell_[D] = {};
    int32_t cells_[D] = {}; // These do not count the border.
    int32_t strides_[D] = {};
    int32_t to_column_[RUNS] = {};
    int32_t bucket_count_ = 0;
    SmallCircle shifts_[FAR_AWAY + 1] = {};
    Buffer<Entry> entries_;
    int32_t entry_count_ = 0;
    Buffer<int32_t> starts_;
    Buffer<int32_t> ghosts_;
    Buffer<int32_t> buckets_;
};

} // namespace cbench::CB_TARGET
