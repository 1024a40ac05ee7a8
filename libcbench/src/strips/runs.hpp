// The inner loop. A run is some slots in a row, which are all to be tested against one asker.
//
// Most runs are about a vector long, and whether one has a hit, or needs another vector, cannot be
// predicted. So nothing branches on that. Runs are taken a few hundred at a time, and each round
// tests one vector of each, notes those with hits, and keeps those that go on.
//
// Two boxes may share several strips. They count in the first of those, where on each axis one of
// them has its own first strip. A bucket also holds slots of other strips, which the tags tell.
#pragma once

#include "part.hpp"

namespace cbench::CB_TARGET {

// What all the steps of one search for pairs share.
template <class Real, int D> struct Search {
    Scene<Real, D> scene;
    Filter filter;
    int32_t watched = NO_ROW; // If this is a row, its tests are listed in place of the pairs.
};

// Drops the pairs whose layers do not collide.
struct LayerFilter {
    const uint8_t *layers;
    const Collisions *collisions;

    int64_t keep(int32_t *pairs, int64_t count) const {
        int64_t kept = 0;
        for (int64_t k = 0; k < count; k++) {
            const int32_t a = pairs[2 * k];
            const int32_t b = pairs[2 * k + 1];
            pairs[2 * kept] = a;
            pairs[2 * kept + 1] = b;
            kept += int64_t(has_layer(collisions->masks[layers[a]], layers[b]));
        }
        return kept;
    }
};

template <class Real, int D> class Runs {
  public:
    static constexpr int32_t BLOCK = 256;

    Runs(const Search<Real, D> &search, const Collisions &collisions, Layers asking,
         const Part<Real, D> &part, PairList &found)
        : search_(search), part_(part), found_(found), by_layers_{search.scene.layers, &collisions},
          layers_matter_(!collisions.all_collide(asking, part.members.layers)) {}

    // Find the pairs of some of the part's own slots. Each is tested against the slots after it, up
    // to the end of the last bucket that it reaches.
    void sweep(Range range) {
        const Grid<Real, D> grid = part_.grid;
        askers_ = part_.columns;
        asker_rows_ = part_.rows.data();
        for (int32_t block = range.first; block < range.stop && !found_.failed(); block += BLOCK) {
            count_ = lesser(BLOCK, range.stop - block);
            for (int32_t at = 0; at < count_; at += LANES) {
                const Cells<D> cells = grid.cells(grid.places(askers_.boxes_at(block + at)));
                const Ints marks = load(part_.marks.data() + block + at);
                store(asker_ + at, counting_from(block + at));
                store(first_ + at, counting_from(block + at + 1));
                store(stop_ + at, grid.bucket(cells.x, marks) + cells.further[0] + splat(1));
                store(mark_ + at, marks);
            }
            find_stops();
            test_all();
        }
    }

    // Find the pairs between the part and some other rows of the scene. A box is tested against a
    // run in each strip that it touches. The run begins early enough to hold all that can reach it.
    void look_up(const int32_t *rows, int32_t count) {
        Real sides[2 * D * BLOCK];
        askers_ = {sides, BLOCK};
        for (int32_t block = 0; block < count && !found_.failed(); block += BLOCK) {
            asker_rows_ = rows + block;
            const int32_t length = lesser(BLOCK, count - block);
            for (int32_t at = 0; at < length; at += LANES) {
                const Boxes<Real, D> boxes = gather(search_.scene.boxes, asker_rows_ + at, length - at);
                askers_.put(at, boxes);
                add_runs(boxes, at, first_lanes(length - at));
            }
            test_buckets();
        }
    }

    // What it takes to look into one strip, in tests.
    static constexpr double VISIT_COST = 16;

  private:
    static constexpr int32_t ROOM = 2 * BLOCK;
    static constexpr int32_t LONG_RUN = 6 * LANES;

    CB_INLINE void add_runs(Boxes<Real, D> boxes, int32_t at, Bits lanes) {
        const Boxes<Real, D> bounds = splat(part_.bounds);
        lanes &= overlapping(boxes, bounds);
        if (lanes == 0) {
            return;
        }
        const Grid<Real, D> grid = part_.grid;
        const Boxes<Real, D> places = grid.places(cut_to(boxes, bounds));
        for (Bits vast = lanes & ~worth_visiting(places); vast != 0; vast &= vast - 1) {
            scan(at + lowest_bit(vast), {0, part_.slots}, LATER, 0);
            lanes &= ~(Bits{1} << lowest_bit(vast));
        }
        const Cells<D> cells = grid.cells(places);
        const Ints x = cells.x - splat(part_.reach);
        const Ints length = cells.further[0] + splat(part_.reach + 1);
        visit_strips(cells, lanes, [&](Bits chosen, int32_t y, int32_t z) {
            const int32_t later = lesser(y, 1) * LATER_Y + lesser(z, 1) * LATER_Z;
            const Ints mark = cells.tag + splat(tag_step<D>(y, z) | later);
            const Ints bucket = grid.bucket(x, mark);
            const int32_t count = count_;
            store_chosen(asker_ + count, chosen, counting_from(at));
            store_chosen(first_ + count, chosen, bucket);
            store_chosen(stop_ + count, chosen, bucket + length);
            store_chosen(mark_ + count, chosen, mark);
            count_ = count + count_bits(chosen);
            if (count_ > ROOM - LANES) {
                test_buckets();
            }
        });
    }

    // For the other lanes it is quicker to test every slot of the part. That includes each whose
    // run would be longer than the ring of buckets.
    [[nodiscard]] CB_INLINE Bits worth_visiting(const Boxes<Real, D> &places) const {
        const Reals<Real> one = splat(Real(1));
        const Reals<Real> length = places.high[0] - places.low[0] + splat(Real(part_.reach + 1));
        const Real load = Real(part_.slots) / Real(part_.grid.buckets());
        Reals<Real> cost = splat(Real(VISIT_COST)) + length * splat(load);
        Bits near = bits_of(length <= splat(Real(part_.grid.buckets())));
        for (int axis = 1; axis < D; axis++) {
            const Reals<Real> visits = places.high[axis] - places.low[axis] + one;
            cost = cost * visits;
            near &= bits_of(visits <= splat(Real(MOST_VISITS)));
        }
        return near & bits_of(cost <= splat(Real(part_.slots + 2 * VISIT_COST)));
    }

    // Test the runs whose ends are still given as buckets.
    void test_buckets() {
        const int32_t *start = part_.start.data();
        for (int32_t run = 0; run < count_; run++) {
            first_[run] = start[first_[run]];
        }
        find_stops();
        keep_unfinished(0);
        test_all();
    }

    // Turn the bucket at which each run stops into a slot, and count the tests.
    void find_stops() {
        const int32_t *start = part_.start.data();
        const int32_t buckets = part_.grid.buckets();
        int64_t tests = 0;
        for (int32_t run = 0; run < count_; run++) {
            if (stop_[run] > buckets) {
                scan_in_strip(run, {0, start[stop_[run] - buckets]});
                stop_[run] = buckets;
            }
            stop_[run] = start[stop_[run]];
            tests += stop_[run] - first_[run];
        }
        found_.tests += tests;
    }

    void test_all() {
        if (search_.watched != NO_ROW) {
            for (int32_t run = 0; run < count_; run++) {
                scan_in_strip(run, {first_[run], stop_[run]});
            }
            count_ = 0;
        }
        while (count_ > 0) {
            report(test_one_vector_of_each());
            keep_unfinished(LANES);
        }
    }

    // This returns how many runs it has noted as having hits.
    int32_t test_one_vector_of_each() {
        const Columns<Real, D> askers = askers_;
        const Columns<Real, D> slots = part_.columns;
        const int32_t count = count_;
        int32_t noted = 0;
        for (int32_t run = 0; run < count; run++) {
            const Bits hits = overlapping(splat(askers.box_at(asker_[run])), slots.boxes_at(first_[run]));
            notes_[noted] = uint32_t(run) << MOST_LANES | hits;
            noted += int32_t(hits != 0);
        }
        return noted;
    }

    void report(int32_t noted) {
        int32_t *pairs = found_.room_for(int64_t{noted} * LANES);
        if (pairs == nullptr) {
            return;
        }
        const int32_t *marks = part_.marks.data();
        const int32_t *rows = part_.rows.data();
        const int32_t *asker_rows = asker_rows_;
        int64_t written = 0;
        for (int32_t note = 0; note < noted; note++) {
            const uint32_t run = notes_[note] >> MOST_LANES;
            const int32_t first = first_[run];
            const Ints mark = splat(mark_[run]);
            Bits hits = notes_[note] & first_lanes(stop_[run] - first);
            hits &= equal(load(marks + first) & (mark | splat(~LATER)), mark & splat(~LATER));
            written += write(pairs + 2 * written, asker_rows[asker_[run]], load(rows + first), hits);
        }
        add(pairs, written);
    }

    // Move each run on by `step` slots, and drop those that then have none left.
    void keep_unfinished(int32_t step) {
        int32_t kept = 0;
        const int32_t count = count_;
        for (int32_t at = 0; at < count; at += LANES) {
            const Ints first = load(first_ + at) + splat(step);
            const Ints stop = load(stop_ + at);
            Bits lanes = first_lanes(count - at) & less(first, stop);
            for (Bits own = lanes & less(first + splat(LONG_RUN), stop); own != 0; own &= own - 1) {
                const int32_t run = at + lowest_bit(own);
                found_.tests -= stop_[run] - first_[run] - step;
                scan_in_strip(run, {first_[run] + step, stop_[run]});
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

    void scan_in_strip(int32_t run, Range slots) {
        scan(asker_[run], slots, mark_[run] | ~LATER, mark_[run] & ~LATER);
    }

    // Test a long run by itself. A slot counts if the `compared` bits of its mark are as `wanted`.
    CB_NOINLINE void scan(int32_t asker, Range slots, int32_t compared, int32_t wanted) {
        constexpr int32_t PIECE = 4096;
        const int32_t row = asker_rows_[asker];
        const Boxes<Real, D> box = splat(askers_.box_at(asker));
        const Columns<Real, D> columns = part_.columns;
        const int32_t *marks = part_.marks.data();
        const int32_t *rows = part_.rows.data();
        if (search_.watched != NO_ROW) {
            list_tests(row, slots);
            return;
        }
        found_.tests += slots.count();
        for (int32_t piece = slots.first; piece < slots.stop; piece += PIECE) {
            const int32_t stop = lesser(piece + PIECE, slots.stop);
            int32_t *pairs = found_.room_for(stop - piece);
            if (pairs == nullptr) {
                return;
            }
            int64_t written = 0;
            for (int32_t at = piece; at < stop; at += LANES) {
                if (Bits hits = overlapping(box, columns.boxes_at(at)); hits != 0) {
                    hits &= first_lanes(stop - at);
                    hits &= equal(load(marks + at) & splat(compared), splat(wanted));
                    written += write(pairs + 2 * written, row, load(rows + at), hits);
                }
            }
            add(pairs, written);
        }
    }

    CB_INLINE static int write(int32_t *pairs, int32_t row, Ints rows, Bits hits) {
        const Ints others = compress(hits, rows);
        store_interleaved(pairs, min(splat(row), others), max(splat(row), others));
        return count_bits(hits);
    }

    void add(int32_t *pairs, int64_t written) {
        if (layers_matter_) {
            written = by_layers_.keep(pairs, written);
        }
        if (search_.filter.keep != nullptr) {
            written = search_.filter.keep(search_.filter.state, pairs, written);
        }
        found_.add(written);
    }

    void list_tests(int32_t row, Range slots) {
        for (int32_t slot = slots.first; slot < slots.stop; slot++) {
            const int32_t other = part_.rows[slot];
            if (row == search_.watched || other == search_.watched) {
                if (int32_t *pair = found_.room_for(1); pair != nullptr) {
                    pair[0] = row;
                    pair[1] = other;
                    found_.add(1);
                }
            }
        }
    }

    const Search<Real, D> &search_;
    const Part<Real, D> &part_;
    PairList &found_;
    LayerFilter by_layers_;
    bool layers_matter_;
    Columns<Real, D> askers_;
    const int32_t *asker_rows_ = nullptr;

    int32_t count_ = 0;
    alignas(64) int32_t asker_[ROOM + MOST_LANES];
    alignas(64) int32_t first_[ROOM + MOST_LANES];
    alignas(64) int32_t stop_[ROOM + MOST_LANES];
    alignas(64) int32_t mark_[ROOM + MOST_LANES];
    uint32_t notes_[ROOM]; // Each is a run's number, and below that its hits.
};

} // namespace cbench::CB_TARGET
