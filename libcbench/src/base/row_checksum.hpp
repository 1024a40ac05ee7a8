// A checksum that lets validators test, without allocating, that each row of a range appears once.
#pragma once

#include "threads.hpp"

namespace cbench {

class RowChecksum {
  public:
    void add(int32_t row) {
        uint64_t mixed = (uint64_t(row) + 1) * 0x9E3779B97F4A7C15U;
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
        sum_ += mixed ^ mixed >> 32;
    }

    [[nodiscard]] bool matches(Range range) const {
        RowChecksum expected;
        for (int32_t row = range.first; row < range.stop; row++) {
            expected.add(row);
        }
        return expected.sum_ == sum_;
    }

  private:
    uint64_t sum_ = 0;
};

} // namespace cbench
