// For validators: whether some rows are those of a range, each once, without memory to tick them.
#pragma once

#include "threads.hpp"

namespace cbench {

class RowCheck {
  public:
    void add(int32_t row) {
        uint64_t mixed = (uint64_t(row) + 1) * 0x9E3779B97F4A7C15U;
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
        sum_ += mixed ^ mixed >> 32;
    }

    [[nodiscard]] bool is(Range range) const {
        RowCheck wanted;
        for (int32_t row = range.first; row < range.stop; row++) {
            wanted.add(row);
        }
        return wanted.sum_ == sum_;
    }

  private:
    uint64_t sum_ = 0;
};

} // namespace cbench
