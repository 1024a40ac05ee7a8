// Testing a list of pairs, a vector at a time.
#pragma once

#include "boxes.hpp"

namespace cbench::CB_TARGET {

// This views every second integer of a list of pairs: all the first rows, or all the second.
struct PairColumn {
    const int32_t *rows;

    CB_INLINE int32_t operator[](int lane) const { return rows[ptrdiff_t{2} * lane]; }
    CB_INLINE PairColumn operator+(int lanes) const { return {rows + ptrdiff_t{2} * lanes}; }
};

// Repeat each bit, so that a mask of pairs becomes a mask of their rows.
CB_INLINE Bits duplicate_bits(Bits bits) {
    if constexpr (LANES > 8) {
        bits = (bits | bits << 8) & 0x00FF00FF;
    }
    bits = (bits | bits << 4) & 0x0F0F0F0F;
    bits = (bits | bits << 2) & 0x33333333;
    return ((bits | bits << 1) & 0x55555555) * 3;
}

// Move the pairs that test.passing(first, second) accepts to the front, and return their count. The
// list must have room for one more vector of pairs.
template <class Test>
CB_INLINE int64_t keep_passing(int32_t *pairs, int64_t count, const Test &test) {
    if (count == 0) {
        return 0;
    }
    store_interleaved(pairs + 2 * count, splat(pairs[0]), splat(pairs[1]));
    int32_t *next = pairs;
    for (int64_t at = 0; at < count; at += LANES) {
        const int32_t *batch = pairs + 2 * at;
        const Bits lanes = test.passing(PairColumn{batch}, PairColumn{batch + 1});
        const Bits mask = duplicate_bits(lanes & first_lanes(int32_t(count - at)));
        const Ints low = load(batch);
        const Ints high = load(batch + LANES);
        compress_store(next, mask & ALL_LANES, low);
        next += count_bits(mask & ALL_LANES);
        compress_store(next, mask >> LANES, high);
        next += count_bits(mask >> LANES);
    }
    return (next - pairs) / 2;
}

} // namespace cbench::CB_TARGET
