// The pairs within a part. Each slot is tested against a run of the slots after it, up to the end
// of the last bucket that its box reaches.
//
// A vector holds as many consecutive slots as it has lanes. In step k, each of them is tested
// against the slot that is k further on, which takes one load for each side of the boxes.
// Neighbouring slots have runs of about the same length, so few lanes are idle.
#pragma once

#include "report.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Sweep {
  public:
    Sweep(const Part<Real, D> &part, Reporter<Real, D> &reporter)
        : part_(part), reporter_(reporter) {}

    void find_pairs(Range range) {
        for (int32_t first = range.first; first < range.stop && !reporter_.found.failed();
             first += BLOCK) {
            const int32_t count = lesser(BLOCK, range.stop - first);
            find_stops(first, count);
            report(first, keep_records_with_hits(records_, test(first, count)));
        }
    }

  private:
    static constexpr int32_t BLOCK = 128;
    static constexpr int32_t MAX_STEPS = 60; // A longer run is scanned by itself.
    static constexpr int32_t STEPS_PER_CHECK = 6;
    static_assert(STEPS_PER_CHECK <= Part<Real, D>::MAX_OVERRUN);
    static constexpr uint32_t STEP_MASK = 63;
    static constexpr int STEP_SHIFT = MAX_LANES;
    static constexpr int SLOT_SHIFT = STEP_SHIFT + 6;

    // Compute the end of each slot's run, in `stops_`.
    void find_stops(int32_t first, int32_t count) {
        const Grid<Real, D> grid = part_.grid;
        const Columns<Real, D> columns = part_.columns;
        const int32_t *marks = part_.marks.data() + first;
        const int32_t *start = part_.start.data();
        const Ints buckets = splat(grid.buckets());
        for (int32_t at = 0; at < count; at += LANES) {
            const Cells<D> cells = grid.cells(grid.cell_ranges(columns.boxes_at(first + at)));
            const Ints stops = grid.bucket(cells.x, load(marks + at)) + cells.extra[0] + splat(1);
            store(stops_ + at, stops);
            if (Bits wrapping = less(buckets, stops) & first_lanes(count - at); wrapping != 0) {
                for (; wrapping != 0; wrapping &= wrapping - 1) {
                    const int32_t offset = at + lowest_bit(wrapping);
                    scan(first + offset, {0, start[stops_[offset] - grid.buckets()]});
                    stops_[offset] = grid.buckets();
                }
            }
        }
        CB_UNROLLED
        for (int32_t offset = 0; offset < count; offset++) {
            stops_[offset] = start[stops_[offset]];
        }
        store(stops_ + count, counting_from(first + count + 1));
    }

    // Test a block of slots against their runs, and return how many records were written.
    int32_t test(int32_t first, int32_t count) {
        const Columns<Real, D> columns = part_.columns;
        const Ints max_length = splat(reporter_.is_watching() ? 0 : MAX_STEPS);
        int32_t *record = records_;
        Ints tests = splat(0);
        for (int32_t at = 0; at < count; at += LANES) {
            Ints lengths = load(stops_ + at) - counting_from(first + at + 1);
            if (const Bits lanes = less(max_length, lengths); lanes != 0) {
                lengths = scan_long_runs(first, at, lanes);
            }
            tests = tests + lengths;
            ptrdiff_t other = first + at;
            const Boxes<Real, D> boxes = columns.boxes_at(other);
            auto test_id = uint32_t(at) << SLOT_SHIFT;
            // The end of this loop cannot be predicted, so it is checked only every few steps.
            for (int32_t steps = 0; less(splat(steps), lengths) != 0; steps += STEPS_PER_CHECK) {
                CB_UNROLLED
                for (int k = 0; k < STEPS_PER_CHECK; k++) {
                    test_id += 1U << STEP_SHIFT;
                    *record++ = int32_t(test_id | overlapping(boxes, columns.boxes_at(++other)));
                }
            }
        }
        reporter_.found.tests += reduce_add(tests);
        return int32_t(record - records_);
    }

    // Scan the runs in `lanes` one by one. Return the lengths of the vector's remaining runs.
    CB_NOINLINE Ints scan_long_runs(int32_t first, int32_t at, Bits lanes) {
        for (; lanes != 0; lanes &= lanes - 1) {
            const int32_t offset = at + lowest_bit(lanes);
            scan(first + offset, {first + offset + 1, stops_[offset]});
            stops_[offset] = first + offset + 1;
        }
        return load(stops_ + at) - counting_from(first + at + 1);
    }

    void scan(int32_t slot, Range run) {
        reporter_.scan_strip(part_.rows[slot], part_.marks[slot], run);
    }

    void report(int32_t first, int32_t record_count) {
        int32_t *pairs = reporter_.found.reserve_pairs(int64_t{record_count} * LANES);
        if (pairs == nullptr) {
            return;
        }
        const int32_t *marks = part_.marks.data() + first;
        const int32_t *rows = part_.rows.data() + first;
        int32_t *next = pairs;
        for (int32_t k = 0; k < record_count; k++) {
            const auto record = uint32_t(records_[k]);
            const size_t slot = record >> SLOT_SHIFT;
            const size_t other = slot + (record >> STEP_SHIFT & STEP_MASK);
            const Bits in_run = less(counting_from(first + int32_t(other)), load(stops_ + slot));
            const Bits hits =
                record & in_run & in_first_shared_strip(load(marks + slot), load(marks + other));
            const Ints a = load(rows + slot);
            const Ints b = load(rows + other);
            store_interleaved(next, compress(hits, min(a, b)), compress(hits, max(a, b)));
            next += ptrdiff_t{2} * count_bits(hits);
        }
        reporter_.add(pairs, (next - pairs) / 2);
    }

    const Part<Real, D> &part_;
    Reporter<Real, D> &reporter_;
    alignas(64) int32_t stops_[BLOCK + MAX_LANES];
    alignas(64) int32_t records_[BLOCK / LANES * MAX_STEPS + MAX_LANES];
};

} // namespace cbench::CB_TARGET
