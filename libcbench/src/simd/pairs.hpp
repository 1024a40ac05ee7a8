// Testing a list of pairs, a vector at a time.
#pragma once

#include "boxes.hpp"

namespace cbench::CB_TARGET {

// The rows of the first of some pairs, or of the second.
struct EverySecond {
    const int32_t *rows;

    CB_INLINE int32_t operator[](int lane) const { return rows[ptrdiff_t{2} * lane]; }
    CB_INLINE EverySecond operator+(int lanes) const { return {rows + ptrdiff_t{2} * lanes}; }
};

// Each bit becomes two.
CB_INLINE Bits doubled(Bits bits) {
    if constexpr (LANES > 8) {
        bits = (bits | bits << 8) & 0x00FF00FF;
    }
    bits = (bits | bits << 4) & 0x0F0F0F0F;
    bits = (bits | bits << 2) & 0x33333333;
    return ((bits | bits << 1) & 0x55555555) * 3;
}

// Move to the front the pairs in the lanes that test.passing(first, second) gives, and count them.
// The list must have room for a vector's worth more.
template <class Test>
CB_INLINE int64_t keep_passing(int32_t *pairs, int64_t count, const Test &test) {
    if (count == 0) {
        return 0;
    }
    store_interleaved(pairs + 2 * count, splat(pairs[0]), splat(pairs[1]));
    int32_t *next = pairs;
    for (int64_t at = 0; at < count; at += LANES) {
        const int32_t *own = pairs + 2 * at;
        const Bits lanes = test.passing(EverySecond{own}, EverySecond{own + 1});
        const Bits chosen = doubled(lanes & first_lanes(int32_t(count - at)));
        const Ints low = load(own);
        const Ints high = load(own + LANES);
        store_chosen(next, chosen & ALL_LANES, low);
        next += count_bits(chosen & ALL_LANES);
        store_chosen(next, chosen >> LANES, high);
        next += count_bits(chosen >> LANES);
    }
    return (next - pairs) / 2;
}

} // namespace cbench::CB_TARGET
