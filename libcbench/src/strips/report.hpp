// What the sweep and the look-up share: turning the hits among a part's slots into pairs.
//
// Two boxes may share several strips. Their pair is reported only in the first shared strip, which
// on each axis is the first strip of at least one of them. A bucket also holds slots of other
// strips, which are recognised by their tags.
#pragma once

#include "part.hpp"

namespace cbench::CB_TARGET {

// All the steps of one search for pairs share these inputs.
template <class Real, int D> struct Search {
    Scene<Real, D> scene;
    Filter filter;
    int32_t watched = NO_ROW; // If this is a row, its tests are listed in place of the pairs.
};

// A record has the hit lanes of one vector test in its low bits, and the test's identity above
// them. Hits cannot be predicted, so every test writes a record without branching. This function
// then drops the records with no hits, and returns how many remain.
CB_INLINE int32_t keep_records_with_hits(int32_t *records, int32_t count) {
    int32_t kept = 0;
    for (int32_t at = 0; at < count; at += LANES) {
        const Ints batch = load(records + at);
        const Bits lanes =
            first_lanes(count - at) & ~equal(batch & splat(int32_t(ALL_LANES)), splat(0));
        compress_store(records + kept, lanes, batch);
        kept += count_bits(lanes);
    }
    return kept;
}

// Return the lanes in which both marks name the same strip, and that strip is the first that the
// two boxes share.
CB_INLINE Bits in_first_shared_strip(Ints probe_marks, Ints marks) {
    return equal(marks & (probe_marks | splat(~LATER)), probe_marks & splat(~LATER));
}

template <class Real, int D> class Reporter {
  public:
    PairList &found;

    Reporter(const Search<Real, D> &search, const Collisions &collisions, Layers probe_layers,
             const Part<Real, D> &part, PairList &list)
        : found(list), search_(search), collisions_(collisions), part_(part),
          layers_matter_(!collisions.all_collide(probe_layers, part.members.layers)) {}

    // While a row is watched, every run must go through `scan`.
    [[nodiscard]] bool is_watching() const { return search_.watched != NO_ROW; }

    // Commit pairs that were written at the end of the list, except those that the layers or the
    // filter reject.
    void add(int32_t *pairs, int64_t written) {
        if (layers_matter_) {
            written = keep_colliding(pairs, written);
        }
        if (search_.filter.keep != nullptr) {
            written = search_.filter.keep(search_.filter.state, pairs, written);
        }
        found.add(written);
    }

    // Test one row against a long run of slots in the strip that `mark` names.
    void scan_strip(int32_t row, int32_t mark, Range slots) {
        scan(row, slots, mark | ~LATER, mark & ~LATER);
    }

    void scan_all(int32_t row) { scan(row, {0, part_.slots}, LATER, 0); }

    // Pair `row` with each lane of `rows` that is in `hits`, and return how many were written.
    CB_INLINE static int write(int32_t *pairs, int32_t row, Ints rows, Bits hits) {
        const Ints others = compress(hits, rows);
        store_interleaved(pairs, min(splat(row), others), max(splat(row), others));
        return count_bits(hits);
    }

  private:
    // Test a row against some slots. A slot is reported only if its `mark & mask` is `expected`.
    CB_NOINLINE void scan(int32_t row, Range slots, int32_t mask, int32_t expected) {
        constexpr int32_t CHUNK = 4096;
        if (is_watching()) {
            list_tests(row, slots);
            return;
        }
        const Boxes<Real, D> box = splat(search_.scene.boxes[row]);
        const Columns<Real, D> columns = part_.columns;
        const int32_t *marks = part_.marks.data();
        const int32_t *rows = part_.rows.data();
        found.tests += slots.count();
        for (int32_t chunk = slots.first; chunk < slots.stop; chunk += CHUNK) {
            const int32_t stop = lesser(chunk + CHUNK, slots.stop);
            int32_t *pairs = found.reserve_pairs(stop - chunk);
            if (pairs == nullptr) {
                return;
            }
            int64_t written = 0;
            for (ptrdiff_t at = chunk; at < stop; at += LANES) {
                if (Bits hits = overlapping(box, columns.boxes_at(at)); hits != 0) {
                    hits &= first_lanes(stop - int32_t(at));
                    hits &= equal(load(marks + at) & splat(mask), splat(expected));
                    written += write(pairs + 2 * written, row, load(rows + at), hits);
                }
            }
            if (written > 0) {
                add(pairs, written);
            }
        }
    }

    int64_t keep_colliding(int32_t *pairs, int64_t count) const {
        const uint8_t *layers = search_.scene.layers;
        const Layers *masks = collisions_.masks;
        int64_t kept = 0;
        for (int64_t k = 0; k < count; k++) {
            const int32_t a = pairs[2 * k];
            const int32_t b = pairs[2 * k + 1];
            pairs[2 * kept] = a;
            pairs[2 * kept + 1] = b;
            kept += int64_t(has_layer(masks[layers[a]], layers[b]));
        }
        return kept;
    }

    void list_tests(int32_t row, Range slots) {
        for (int32_t slot = slots.first; slot < slots.stop; slot++) {
            const int32_t other = part_.rows[slot];
            if (row == search_.watched || other == search_.watched) {
                if (int32_t *pair = found.reserve_pairs(1); pair != nullptr) {
                    pair[0] = row;
                    pair[1] = other;
                    found.add(1);
                }
            }
        }
    }

    const Search<Real, D> &search_;
    const Collisions &collisions_;
    const Part<Real, D> &part_;
    bool layers_matter_;
};

} // namespace cbench::CB_TARGET
