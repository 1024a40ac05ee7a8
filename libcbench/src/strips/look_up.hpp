// The pairs between a part and some other rows of the scene, the askers. An asker is tested against
// a run of slots in each strip that it touches. The run begins early enough to hold every box that
// can reach the asker.
//
// Most runs are about a vector long, and whether one needs another vector cannot be predicted. So
// runs are taken a few hundred at a time. Each round tests one vector of each, and keeps those that
// go on.
#pragma once

#include "report.hpp"

namespace cbench::CB_TARGET {

constexpr double VISIT_COST = 16; // What it takes to look into one strip, in tests.

template <class Real, int D> class LookUp {
  public:
    LookUp(const Scene<Real, D> &scene, const Part<Real, D> &part, Reporter<Real, D> &reporter)
        : boxes_(scene.boxes), part_(part), reporter_(reporter) {}

    void find_pairs(const int32_t *rows, int32_t count) {
        for (int32_t at = 0; at < count && !reporter_.found.failed(); at += LANES) {
            add_runs(rows + at, count - at);
        }
        test_runs();
    }

  private:
    static constexpr int32_t ROOM = 256;
    static constexpr int32_t LONG_RUN = 6 * LANES;

    CB_INLINE void add_runs(const int32_t *rows, int32_t left) {
        const Boxes<Real, D> boxes = gather(boxes_, rows, left);
        const Boxes<Real, D> bounds = splat(part_.bounds);
        Bits lanes = first_lanes(left) & overlapping(boxes, bounds);
        if (lanes == 0) {
            return;
        }
        const Grid<Real, D> &grid = part_.grid;
        const Boxes<Real, D> places = grid.places(cut_to(boxes, bounds));
        for (Bits vast = lanes & ~worth_visiting(places); vast != 0; vast &= vast - 1) {
            reporter_.scan_all(rows[lowest_bit(vast)]);
            lanes &= ~(Bits{1} << lowest_bit(vast));
        }
        const Cells<D> cells = grid.cells(places);
        const Ints x = cells.x - splat(part_.reach);
        const Ints length = cells.further[0] + splat(part_.reach + 1);
        const auto add = [&](Bits chosen, int32_t y, int32_t z) CB_INLINE_LAMBDA {
            const int32_t later = lesser(y, 1) * LATER_Y + lesser(z, 1) * LATER_Z;
            const Ints mark = cells.tag + splat(tag_step<D>(y, z) | later);
            const Ints bucket = grid.bucket(x, mark);
            const int32_t count = count_;
            store_chosen(asker_ + count, chosen, load(rows));
            store_chosen(first_ + count, chosen, bucket);
            store_chosen(stop_ + count, chosen, bucket + length);
            store_chosen(mark_ + count, chosen, mark);
            count_ = count + count_bits(chosen);
            if (count_ > ROOM - LANES) {
                test_runs();
            }
        };
        add(lanes, 0, 0);
        visit_later_strips(cells, lanes, add);
    }

    // For the other lanes it is quicker to test every slot of the part. That includes each whose
    // run would be longer than the ring of buckets.
    [[nodiscard]] CB_INLINE Bits worth_visiting(const Boxes<Real, D> &places) const {
        const Reals<Real> length = places.high[0] - places.low[0] + splat(Real(part_.reach + 1));
        Reals<Real> cost = splat(Real(VISIT_COST)) + length * splat(load_);
        auto is_near = length <= splat(Real(part_.grid.buckets()));
        for (int axis = 1; axis < D; axis++) {
            const Reals<Real> visits = places.high[axis] - places.low[axis] + splat(Real(1));
            cost = cost * visits;
            is_near = is_near & (visits <= splat(Real(MOST_VISITS)));
        }
        return bits_of(is_near & (cost <= splat(Real(part_.slots + 4 * VISIT_COST))));
    }

    CB_NOINLINE void test_runs() {
        find_slots();
        for (keep_unfinished(0); count_ > 0; keep_unfinished(LANES)) {
            test_one_vector_of_each();
            report(keep_notes_with_hits(notes_, count_));
        }
    }

    // Until now the ends of each run are buckets.
    void find_slots() {
        const int32_t *start = part_.start.data();
        const int32_t buckets = part_.grid.buckets();
        const int32_t count = count_;
        int64_t tests = 0;
        for (int32_t run = 0; run < count; run++) {
            if (stop_[run] > buckets) {
                reporter_.scan_strip(asker_[run], mark_[run], {0, start[stop_[run] - buckets]});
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
            const Bits hits = overlapping(splat(boxes[asker_[run]]), slots.boxes_at(first_[run]));
            notes_[run] = run << MOST_LANES | int32_t(hits);
        }
    }

    void report(int32_t noted) {
        int32_t *pairs = reporter_.found.room_for(int64_t{noted} * LANES);
        if (pairs == nullptr) {
            return;
        }
        const int32_t *marks = part_.marks.data();
        const int32_t *rows = part_.rows.data();
        int64_t written = 0;
        for (int32_t k = 0; k < noted; k++) {
            const int32_t run = notes_[k] >> MOST_LANES;
            const int32_t first = first_[run];
            Bits hits = Bits(notes_[k]) & first_lanes(stop_[run] - first);
            hits &= in_first_shared_strip(splat(mark_[run]), load(marks + first));
            written += Reporter<Real, D>::write(pairs + 2 * written, asker_[run],
                                                load(rows + first), hits);
        }
        reporter_.add(pairs, written);
    }

    // Move each run on by `step` slots, scan the long ones, and drop those that have none left.
    void keep_unfinished(int32_t step) {
        const Ints longest = splat(reporter_.is_watching() ? 0 : LONG_RUN);
        const int32_t count = count_;
        int32_t kept = 0;
        for (int32_t at = 0; at < count; at += LANES) {
            const Ints first = load(first_ + at) + splat(step);
            const Ints stop = load(stop_ + at);
            Bits lanes = first_lanes(count - at) & less(first, stop);
            for (Bits own = lanes & less(first + longest, stop); own != 0; own &= own - 1) {
                const int32_t run = at + lowest_bit(own);
                const Range slots{first_[run] + step, stop_[run]};
                reporter_.found.tests -= slots.count();
                reporter_.scan_strip(asker_[run], mark_[run], slots);
                lanes &= ~(Bits{1} << lowest_bit(own));
            }
            store_chosen(asker_ + kept, lanes, load(asker_ + at));
            store_chosen(mark_ + kept, lanes, load(mark_ + at));
            store_chosen(first_ + kept, lanes, first);
            store_chosen(stop_ + kept, lanes, stop);
            kept += count_bits(lanes);
        }
        count_ = kept;
    }

    const Box<Real, D> *boxes_;
    const Part<Real, D> &part_;
    Reporter<Real, D> &reporter_;
    Real load_ = Real(part_.slots) / Real(part_.grid.buckets()); // The slots in a bucket.

    int32_t count_ = 0;
    alignas(64) int32_t asker_[ROOM + MOST_LANES];
    alignas(64) int32_t first_[ROOM + MOST_LANES];
    alignas(64) int32_t stop_[ROOM + MOST_LANES];
    alignas(64) int32_t mark_[ROOM + MOST_LANES];
    alignas(64) int32_t notes_[ROOM + MOST_LANES];
};

} // namespace cbench::CB_TARGET
