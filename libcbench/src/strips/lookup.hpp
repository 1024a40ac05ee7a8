// The pairs between a part and some other rows of the scene, the probes. A probe is tested against
// a run of slots in each strip that it touches. The run begins early enough to hold every box that
// can reach the probe.
//
// Most runs are about a vector long, and whether one needs another vector cannot be predicted. So
// runs are batched a few hundred at a time. Each round tests one vector of each run, and keeps the
// runs that are unfinished.
#pragma once

#include "report.hpp"

namespace cbench::CB_TARGET {

constexpr double VISIT_COST = 16; // Visiting one strip costs as much as this many box tests.

template <class Real, int D> class Lookup {
  public:
    Lookup(const Scene<Real, D> &scene, const Part<Real, D> &part, Reporter<Real, D> &reporter)
        : boxes_(scene.boxes), part_(part), reporter_(reporter) {}

    void find_pairs(const int32_t *rows, int32_t count) {
        for (int32_t at = 0; at < count && !reporter_.found.failed(); at += LANES) {
            add_runs(rows + at, count - at);
        }
        test_runs();
    }

  private:
    static constexpr int32_t BATCH_CAPACITY = 256;
    static constexpr int32_t LONG_RUN = 6 * LANES;

    CB_INLINE void add_runs(const int32_t *rows, int32_t remaining) {
        const Boxes<Real, D> boxes = gather(boxes_, rows, remaining);
        const Boxes<Real, D> bounds = splat(part_.bounds);
        Bits lanes = first_lanes(remaining) & overlapping(boxes, bounds);
        if (lanes == 0) {
            return;
        }
        const Grid<Real, D> &grid = part_.grid;
        const Boxes<Real, D> ranges = grid.cell_ranges(clipped(boxes, bounds));
        for (Bits oversized = lanes & ~worth_visiting(ranges); oversized != 0;
             oversized &= oversized - 1) {
            reporter_.scan_all(rows[lowest_bit(oversized)]);
            lanes &= ~(Bits{1} << lowest_bit(oversized));
        }
        const Cells<D> cells = grid.cells(ranges);
        const Ints x = cells.x - splat(part_.reach);
        const Ints length = cells.extra[0] + splat(part_.reach + 1);
        const auto add = [&](Bits mask, int32_t y, int32_t z) CB_INLINE_LAMBDA {
            const int32_t later = lesser(y, 1) * LATER_Y + lesser(z, 1) * LATER_Z;
            const Ints mark = cells.tag + splat(tag_step<D>(y, z) | later);
            const Ints bucket = grid.bucket(x, mark);
            const int32_t count = count_;
            compress_store(probe_ + count, mask, load(rows));
            compress_store(first_ + count, mask, bucket);
            compress_store(stop_ + count, mask, bucket + length);
            compress_store(mark_ + count, mask, mark);
            count_ = count + count_bits(mask);
            if (count_ > BATCH_CAPACITY - LANES) {
                test_runs();
            }
        };
        add(lanes, 0, 0);
        visit_later_strips(cells, lanes, add);
    }

    // Return the lanes for which visiting strips is quicker than testing every slot of the part. A
    // probe whose run would be longer than the whole ring of buckets is never among them.
    [[nodiscard]] CB_INLINE Bits worth_visiting(const Boxes<Real, D> &ranges) const {
        const Reals<Real> length = ranges.high[0] - ranges.low[0] + splat(Real(part_.reach + 1));
        Reals<Real> cost = splat(Real(VISIT_COST)) + length * splat(load_);
        auto is_near = length <= splat(Real(part_.grid.buckets()));
        for (int axis = 1; axis < D; axis++) {
            const Reals<Real> visits = ranges.high[axis] - ranges.low[axis] + splat(Real(1));
            cost = cost * visits;
            is_near = is_near & (visits <= splat(Real(MAX_VISITS)));
        }
        return bits_of(is_near & (cost <= splat(Real(part_.slots + 4 * VISIT_COST))));
    }

    CB_NOINLINE void test_runs() {
        find_slots();
        for (keep_unfinished(0); count_ > 0; keep_unfinished(LANES)) {
            test_one_vector_of_each();
            report(keep_records_with_hits(records_, count_));
        }
    }

    // Convert the ends of each run from buckets to slots.
    void find_slots() {
        const int32_t *start = part_.start.data();
        const int32_t buckets = part_.grid.buckets();
        const int32_t count = count_;
        int64_t tests = 0;
        for (int32_t run = 0; run < count; run++) {
            if (stop_[run] > buckets) {
                reporter_.scan_strip(probe_[run], mark_[run], {0, start[stop_[run] - buckets]});
                stop_[run] = buckets;
            }
            first_[run] = start[first_[run]];
            stop_[run] = start[stop_[run]];
            tests += stop_[run] - first_[run];
        }
        reporter_.found.tests += tests;
    }

    void test_one_vector_of_each() {
        const Box<Real, D> *boxes = boxes_;
        const Columns<Real, D> slots = part_.columns;
        const int32_t count = count_;
        for (int32_t run = 0; run < count; run++) {
            const Bits hits = overlapping(splat(boxes[probe_[run]]), slots.boxes_at(first_[run]));
            records_[run] = run << MAX_LANES | int32_t(hits);
        }
    }

    void report(int32_t record_count) {
        int32_t *pairs = reporter_.found.reserve_pairs(int64_t{record_count} * LANES);
        if (pairs == nullptr) {
            return;
        }
        const int32_t *marks = part_.marks.data();
        const int32_t *rows = part_.rows.data();
        int64_t written = 0;
        for (int32_t k = 0; k < record_count; k++) {
            const int32_t run = records_[k] >> MAX_LANES;
            const int32_t first = first_[run];
            Bits hits = Bits(records_[k]) & first_lanes(stop_[run] - first);
            hits &= in_first_shared_strip(splat(mark_[run]), load(marks + first));
            written += Reporter<Real, D>::write(pairs + 2 * written, probe_[run],
                                                load(rows + first), hits);
        }
        reporter_.add(pairs, written);
    }

    // Advance each run by `step` slots, scan the long runs at once, and drop the finished runs.
    void keep_unfinished(int32_t step) {
        const Ints max_length = splat(reporter_.is_watching() ? 0 : LONG_RUN);
        const int32_t count = count_;
        int32_t kept = 0;
        for (int32_t at = 0; at < count; at += LANES) {
            const Ints first = load(first_ + at) + splat(step);
            const Ints stop = load(stop_ + at);
            Bits lanes = first_lanes(count - at) & less(first, stop);
            for (Bits long_runs = lanes & less(first + max_length, stop); long_runs != 0;
                 long_runs &= long_runs - 1) {
                const int32_t run = at + lowest_bit(long_runs);
                const Range slots{first_[run] + step, stop_[run]};
                reporter_.found.tests -= slots.count();
                reporter_.scan_strip(probe_[run], mark_[run], slots);
                lanes &= ~(Bits{1} << lowest_bit(long_runs));
            }
            compress_store(probe_ + kept, lanes, load(probe_ + at));
            compress_store(mark_ + kept, lanes, load(mark_ + at));
            compress_store(first_ + kept, lanes, first);
            compress_store(stop_ + kept, lanes, stop);
            kept += count_bits(lanes);
        }
        count_ = kept;
    }

    const Box<Real, D> *boxes_;
    const Part<Real, D> &part_;
    Reporter<Real, D> &reporter_;
    // This is the mean number of slots in a bucket.
    Real load_ = Real(part_.slots) / Real(part_.grid.buckets());

    int32_t count_ = 0;
    alignas(64) int32_t probe_[BATCH_CAPACITY + MAX_LANES];
    alignas(64) int32_t first_[BATCH_CAPACITY + MAX_LANES];
    alignas(64) int32_t stop_[BATCH_CAPACITY + MAX_LANES];
    alignas(64) int32_t mark_[BATCH_CAPACITY + MAX_LANES];
    alignas(64) int32_t records_[BATCH_CAPACITY + MAX_LANES];
};

} // namespace cbench::CB_TARGET
