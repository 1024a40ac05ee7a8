// The pairs within a part. Each slot is tested against a run of the slots after it, up to the end
// of the last bucket that its box reaches.
//
// A vector takes as many slots in a row as it has lanes. In step k, each of them is tested against
// the slot that is k places further on, which is one load for each side. Neighbours have runs of
// about the same length, so few lanes are idle.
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
            report(first, keep_notes_with_hits(notes_, test(first, count)));
        }
    }

  private:
    static constexpr int32_t BLOCK = 128;
    static constexpr int32_t MOST_STEPS = 63; // A longer run is scanned by itself.
    static constexpr int STEP_SHIFT = MOST_LANES;
    static constexpr int PLACE_SHIFT = STEP_SHIFT + 6;

    // For each slot, find the one before which its run stops.
    void find_stops(int32_t first, int32_t count) {
        const Grid<Real, D> grid = part_.grid;
        const Columns<Real, D> columns = part_.columns;
        const int32_t *marks = part_.marks.data() + first;
        const int32_t *start = part_.start.data();
        const Ints buckets = splat(grid.buckets());
        for (int32_t at = 0; at < count; at += LANES) {
            const Cells<D> cells = grid.cells(grid.places(columns.boxes_at(first + at)));
            const Ints stops = grid.bucket(cells.x, load(marks + at)) + cells.further[0] + splat(1);
            store(stops_ + at, stops);
            if (Bits wrapping = less(buckets, stops) & first_lanes(count - at); wrapping != 0) {
                for (; wrapping != 0; wrapping &= wrapping - 1) {
                    const int32_t place = at + lowest_bit(wrapping);
                    scan(first + place, {0, start[stops_[place] - grid.buckets()]});
                    stops_[place] = grid.buckets();
                }
            }
        }
        CB_UNROLLED
        for (int32_t place = 0; place < count; place++) {
            stops_[place] = start[stops_[place]];
        }
        store(stops_ + count, counting_from(first + count + 1));
    }

    // This returns how many notes it has written.
    int32_t test(int32_t first, int32_t count) {
        const Columns<Real, D> columns = part_.columns;
        const Ints longest = splat(reporter_.is_watching() ? 0 : MOST_STEPS);
        int32_t *note = notes_;
        Ints tests = splat(0);
        for (int32_t at = 0; at < count; at += LANES) {
            Ints lengths = load(stops_ + at) - counting_from(first + at + 1);
            if (const Bits lanes = less(longest, lengths); lanes != 0) {
                lengths = scan_long_runs(first, at, lanes);
            }
            tests = tests + lengths;
            ptrdiff_t other = first + at;
            const Boxes<Real, D> own = columns.boxes_at(other);
            auto name = uint32_t(at) << PLACE_SHIFT;
            for (Bits running = less(splat(0), lengths); running != 0;) {
                name += 1U << STEP_SHIFT;
                *note++ = int32_t(name | (running & overlapping(own, columns.boxes_at(++other))));
                lengths = lengths - splat(1);
                running = less(splat(0), lengths);
            }
        }
        reporter_.found.tests += sum_of(tests);
        return int32_t(note - notes_);
    }

    // This returns the lengths of the runs that are then left.
    CB_NOINLINE Ints scan_long_runs(int32_t first, int32_t at, Bits lanes) {
        for (; lanes != 0; lanes &= lanes - 1) {
            const int32_t place = at + lowest_bit(lanes);
            scan(first + place, {first + place + 1, stops_[place]});
            stops_[place] = first + place + 1;
        }
        return load(stops_ + at) - counting_from(first + at + 1);
    }

    void scan(int32_t slot, Range run) {
        reporter_.scan_strip(part_.rows[slot], part_.marks[slot], run);
    }

    void report(int32_t first, int32_t noted) {
        int32_t *pairs = reporter_.found.room_for(int64_t{noted} * LANES);
        if (pairs == nullptr) {
            return;
        }
        const int32_t *marks = part_.marks.data() + first;
        const int32_t *rows = part_.rows.data() + first;
        int32_t *next = pairs;
        for (int32_t k = 0; k < noted; k++) {
            const auto note = uint32_t(notes_[k]);
            const size_t own = note >> PLACE_SHIFT;
            const size_t other = own + (note >> STEP_SHIFT & MOST_STEPS);
            const Bits hits = note & in_first_shared_strip(load(marks + own), load(marks + other));
            const Ints a = load(rows + own);
            const Ints b = load(rows + other);
            store_interleaved(next, compress(hits, min(a, b)), compress(hits, max(a, b)));
            next += ptrdiff_t{2} * count_bits(hits);
        }
        reporter_.add(pairs, (next - pairs) / 2);
    }

    const Part<Real, D> &part_;
    Reporter<Real, D> &reporter_;
    alignas(64) int32_t stops_[BLOCK + MOST_LANES];
    alignas(64) int32_t notes_[BLOCK / LANES * MOST_STEPS + MOST_LANES];
};

} // namespace cbench::CB_TARGET
