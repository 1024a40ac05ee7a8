// A part: some of a scene's boxes, with a grid that suits them. Once it is sorted, each box has a
// slot in the bucket of its min corner, and a copy in each further strip that it touches.
#pragma once

#include "bucket_sort.hpp"
#include "grid.hpp"

namespace cbench::CB_TARGET {

struct Rows {
    int32_t *rows = nullptr;
    int32_t count = 0;
    Layers layers = 0; // This mask includes the layer of every row.
};

// Parts are sorted one at a time, in this scratch memory.
struct SortWorkspace {
    Buffer<int32_t> buckets; // This holds the bucket of each member's first slot.

    // Each task lists a bucket and an entry for the further slots of its members.
    struct Copies {
        Buffer<int32_t> buckets;
        Buffer<int32_t> entries;
    };
    static constexpr int MAX_TASKS = 8;
    Copies copies[MAX_TASKS];
};

template <class Real, int D> class Part {
  public:
    static constexpr int32_t MAX_OVERRUN = 8;

    Rows members;
    Grid<Real, D> grid;
    Box<Real, D> bounds;

    // The next fields are valid only once the part is sorted.
    int32_t slots = 0;
    int32_t reach = 0; // No box reaches more buckets than this beyond its first.
    Columns<Real, D> columns;
    Buffer<int32_t> rows;
    Buffer<int32_t> marks; // Each is the tag of a slot's strip, with its LATER bits.
    Buffer<int32_t> start; // This holds each bucket's first slot, and then the number of slots.

    void assign(const Rows &new_members, const Grid<Real, D> &cells, const Box<Real, D> &box) {
        members = new_members;
        grid = cells;
        grid.choose_buckets(new_members.count);
        grid.fit_to(box);
        bounds = box;
        slots = 0;
    }

    [[nodiscard]] bool is_sorted() const { return slots > 0; }

    // The counting sort moves only row numbers. The boxes are fetched afterwards, in slot order,
    // which lets the processor overlap the cache misses. Return false if there is no memory.
    [[nodiscard]] bool sort(const Scene<Real, D> &scene, Shared &shared, SortWorkspace &workspace) {
        if (is_sorted()) {
            return true;
        }
        const cb_allocator &allocator = shared.options.allocator;
        if (!start.reserve(allocator, grid.buckets() + 2) ||
            !workspace.buckets.reserve(allocator, members.count)) {
            return false;
        }
        const int tasks =
            lesser(shared.threads.task_count(members.count, 1), SortWorkspace::MAX_TASKS);
        BucketedEntries lists[1 + SortWorkspace::MAX_TASKS] = {
            {workspace.buckets.data(), members.rows, members.count}};
        int32_t reaches[SortWorkspace::MAX_TASKS] = {};
        shared.threads.split_among(tasks, members.count, [&](Range range, int task) {
            lists[1 + task] = find_buckets(scene, range, allocator, workspace.buckets.data(),
                                           workspace.copies[task], reaches[task]);
        });
        int32_t count = members.count;
        reach = 0;
        for (int task = 0; task < tasks; task++) {
            if (lists[1 + task].count < 0) {
                return false;
            }
            count += lists[1 + task].count;
            reach = greater(reaches[task], reach);
        }
        // A sweep may begin a vector a few slots beyond the last, and ignores what it reads there.
        const int64_t padded = count + MAX_OVERRUN;
        if (!rows.reserve(allocator, padded) || !marks.reserve(allocator, padded) ||
            !columns.reserve(allocator, sides_, padded)) {
            return false;
        }
        BucketSort(lists, 1 + tasks, grid.buckets())
            .sort(shared.threads, rows.data(), start.data());
        store(rows.data() + count, splat(members.rows[0]));
        slots = count;
        shared.threads.parallel_for(count, 4, [&](Range range, int) { fetch_boxes(scene, range); });
        // A search loads whole vectors, so it reads past the last slot.
        const int32_t padding = (count + LANES - 1) / LANES * LANES;
        columns.put(padding, splat(empty_box<Real, D>()));
        store(rows.data() + count, splat(0));
        store(marks.data() + count, splat(0));
        return true;
    }

    [[nodiscard]] CB_COLD const char *validate(const Scene<Real, D> &scene) const {
        for (int32_t k = 0; k < members.count; k++) {
            const int32_t row = members.rows[k];
            if (!contains(bounds, scene.boxes[row]) ||
                !has_layer(members.layers, scene.layers[row])) {
                return "a part does not cover the box or the layer of one of its rows";
            }
        }
        return is_sorted() ? validate_slots(scene) : nullptr;
    }

  private:
    // An entry packs a row in its low bits, and above that the offsets in y and in z from the box's
    // first strip.
    static constexpr int Y_SHIFT = 25;
    static constexpr int Z_SHIFT = 27;
    static constexpr int32_t ROW_MASK = (1 << Y_SHIFT) - 1;
    static constexpr int32_t BLOCK = 1024;
    // Boxes are prefetched this many slots ahead.
    static constexpr int32_t PREFETCH_DISTANCE = 96;
    static_assert(CB_MAX_BOXES / 2 * 3 <= ROW_MASK && MAX_COPIES < 4);

    // Compute the bucket of every slot of some members, and their greatest reach. Return their
    // copies, with a count of -1 if there is no memory.
    BucketedEntries find_buckets(const Scene<Real, D> &scene, Range range,
                                 const cb_allocator &allocator, int32_t *buckets,
                                 SortWorkspace::Copies &copies, int32_t &greatest_reach) const {
        constexpr int64_t MAX_SLOTS_PER_BOX =
            int64_t{MAX_COPIES + 1} * (D == 3 ? MAX_COPIES + 1 : 1);
        const Grid<Real, D> local_grid = grid;
        const Rows all = members;
        const Box<Real, D> *boxes = scene.boxes;
        Ints max_reach = splat(0);
        int64_t count = 0;
        for (int32_t block = range.first; block < range.stop; block += BLOCK) {
            const int32_t stop = lesser(block + BLOCK, range.stop);
            const int64_t capacity = count + (stop - block) * MAX_SLOTS_PER_BOX;
            if (!copies.buckets.reserve(allocator, capacity, count) ||
                !copies.entries.reserve(allocator, capacity, count)) {
                return {nullptr, nullptr, -1};
            }
            int32_t *copy_buckets = copies.buckets.data();
            int32_t *copy_entries = copies.entries.data();
            for (int32_t at = block; at < stop; at += LANES) {
                const Cells<D> cells = local_grid.cells(
                    local_grid.cell_ranges(gather(boxes, all.rows + at, stop - at)));
                const Ints batch = load(all.rows + at);
                max_reach = max(max_reach, cells.extra[0]);
                store(buckets + at, local_grid.bucket(cells.x, cells.tag));
                visit_later_strips(cells, first_lanes(stop - at),
                                   [&](Bits lanes, int32_t y, int32_t z) CB_INLINE_LAMBDA {
                                       const Ints tag = cells.tag + splat(tag_step<D>(y, z));
                                       compress_store(copy_buckets + count, lanes,
                                                      local_grid.bucket(cells.x, tag));
                                       compress_store(copy_entries + count, lanes,
                                                      batch | splat(y << Y_SHIFT | z << Z_SHIFT));
                                       count += count_bits(lanes);
                                   });
            }
        }
        while (less(splat(greatest_reach), max_reach) != 0) {
            greatest_reach++;
        }
        return {copies.buckets.data(), copies.entries.data(), int32_t(count)};
    }

    void fetch_boxes(const Scene<Real, D> &scene, Range range) {
        const Grid<Real, D> local_grid = grid;
        const Columns<Real, D> destination = columns;
        const Box<Real, D> *source = scene.boxes;
        int32_t *slot_rows = rows.data();
        int32_t *slot_marks = marks.data();
        const bool is_large = slots > 32768; // A smaller part is still in the cache.
        for (int32_t block = range.first; block < range.stop; block += BLOCK) {
            const int32_t stop = lesser(block + BLOCK, range.stop);
            // Until its box is fetched, a slot's mark holds its offsets in y and z.
            for (int32_t at = block; at < stop; at += LANES) {
                const Ints entries = load(slot_rows + at);
                store(slot_marks + at, entries >> Y_SHIFT);
                store(slot_rows + at, entries & splat(ROW_MASK));
            }
            for (int32_t at = block; at < stop; at += LANES) {
                if (is_large && at + PREFETCH_DISTANCE + LANES <= range.stop) {
                    for (int lane = 0; lane < LANES; lane++) {
                        prefetch(source + (slot_rows[at + PREFETCH_DISTANCE + lane] & ROW_MASK));
                    }
                }
                const Boxes<Real, D> boxes = gather(source, slot_rows + at);
                destination.put(at, boxes);
                store(slot_marks + at, mark_of(local_grid.cells(local_grid.cell_ranges(boxes)).tag,
                                               load(slot_marks + at)));
            }
        }
    }

    CB_INLINE static Ints mark_of(Ints first_tag, Ints steps) {
        const Ints y = steps & splat(3);
        const Ints mark = (first_tag + y * splat(int32_t(TAG_Y<D>))) | min(y, splat(LATER_Y));
        if constexpr (D == 2) {
            return mark;
        }
        const Ints z = steps >> (Z_SHIFT - Y_SHIFT);
        return (mark + z * splat(int32_t(TAG_Z))) | min(z + z, splat(LATER_Z));
    }

    [[nodiscard]] CB_COLD const char *validate_slots(const Scene<Real, D> &scene) const {
        int64_t first_slots = 0;
        int64_t expected = 0;
        for (int32_t slot = 0; slot < slots; slot++) {
            const Box<Real, D> box = columns.box_at(slot);
            if (!contains(box, scene.boxes[rows[slot]]) ||
                !contains(scene.boxes[rows[slot]], box)) {
                return "a slot does not hold the box of its row";
            }
            const Cells<D> cells = grid.cells(grid.cell_ranges(splat(box)));
            const int32_t bucket = first_lane(grid.bucket(cells.x, splat(marks[slot])));
            if (slot < start[bucket] || slot >= start[bucket + 1]) {
                return "a slot is not in its bucket";
            }
            if (first_lane(cells.extra[0]) > reach) {
                return "a box reaches further than its part knows";
            }
            if ((marks[slot] & LATER) == 0) {
                first_slots++;
                visit_later_strips(cells, 1,
                                   [&](Bits lanes, int32_t, int32_t) { expected += lanes; });
            }
        }
        const bool is_complete = first_slots == members.count && first_slots + expected == slots;
        return is_complete ? nullptr : "a part has not one slot for each strip of each box";
    }

    Buffer<Real> sides_;
};

} // namespace cbench::CB_TARGET
