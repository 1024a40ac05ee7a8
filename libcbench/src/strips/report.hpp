// What the sweep and the look-up share: turning the hits among a part's slots into pairs.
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

// A note says which lanes of a test have hit, and above that which test it was. Whether there is a
// hit cannot be predicted, so every test writes a note, and this then drops the empty ones.
CB_INLINE int32_t keep_notes_with_hits(int32_t *notes, int32_t count) {
    int32_t kept = 0;
    for (int32_t at = 0; at < count; at += LANES) {
        const Ints own = load(notes + at);
        const Bits lanes =
            first_lanes(count - at) & ~equal(own & splat(int32_t(ALL_LANES)), splat(0));
        store_chosen(notes + kept, lanes, own);
        kept += count_bits(lanes);
    }
    return kept;
}

// The lanes in which two marks are of the same strip, and that is the first which their boxes
// share.
CB_INLINE Bits in_first_shared_strip(Ints asking, Ints marks) {
    return equal(marks & (asking | splat(~LATER)), asking & splat(~LATER));
}

template <class Real, int D> class Reporter {
  public:
    PairList &found;

    Reporter(const Search<Real, D> &search, const Collisions &collisions, Layers asking,
             const Part<Real, D> &part, PairList &list)
        : found(list), search_(search), collisions_(collisions), part_(part),
          layers_matter_(!collisions.all_collide(asking, part.members.layers)) {}

    // While a row is watched, every run must go through `scan`.
    [[nodiscard]] bool is_watching() const { return search_.watched != NO_ROW; }

    // Take pairs that were written where the list had room, less those that a filter drops.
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

    // Write a pair of one row with each of some others, and count them.
    CB_INLINE static int write(int32_t *pairs, int32_t row, Ints rows, Bits hits) {
        const Ints others = compress(hits, rows);
        store_interleaved(pairs, min(splat(row), others), max(splat(row), others));
        return count_bits(hits);
    }

  private:
    // A slot counts if the `compared` bits of its mark are as `wanted`.
    CB_NOINLINE void scan(int32_t row, Range slots, int32_t compared, int32_t wanted) {
        constexpr int32_t PIECE = 4096;
        if (is_watching()) {
            list_tests(row, slots);
            return;
        }
        const Boxes<Real, D> box = splat(search_.scene.boxes[row]);
        const Columns<Real, D> columns = part_.columns;
        const int32_t *marks = part_.marks.data();
        const int32_t *rows = part_.rows.data();
        found.tests += slots.count();
        for (int32_t piece = slots.first; piece < slots.stop; piece += PIECE) {
            const int32_t stop = lesser(piece + PIECE, slots.stop);
            int32_t *pairs = found.room_for(stop - piece);
            if (pairs == nullptr) {
                return;
            }
            int64_t written = 0;
            for (ptrdiff_t at = piece; at < stop; at += LANES) {
                if (Bits hits = overlapping(box, columns.boxes_at(at)); hits != 0) {
                    hits &= first_lanes(stop - int32_t(at));
                    hits &= equal(load(marks + at) & splat(compared), splat(wanted));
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
                if (int32_t *pair = found.room_for(1); pair != nullptr) {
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
