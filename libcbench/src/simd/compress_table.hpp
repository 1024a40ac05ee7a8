// A table of shuffles, one for each lane mask, for processors that have no compress instruction.
#pragma once

#include "../base/numbers.hpp"

namespace cbench {

// A shuffle moves PIECES pieces for each lane: 4 if it moves bytes, and 1 if it moves whole lanes.
template <int LANES, int PIECES> struct CompressTable {
    uint8_t sources[1 << LANES][LANES * PIECES] = {};

    constexpr CompressTable() {
        for (int bits = 0; bits < 1 << LANES; bits++) {
            int written = 0;
            for (int piece = 0; piece < LANES * PIECES; piece++) {
                if ((bits >> piece / PIECES & 1) != 0) {
                    sources[bits][written++] = uint8_t(piece);
                }
            }
        }
    }
};

template <int LANES, int PIECES> inline constexpr CompressTable<LANES, PIECES> COMPRESS_TABLE;

} // namespace cbench
