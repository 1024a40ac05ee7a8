// The hits of one question, when it may meet several images of a box. Each row keeps its first hit.
#pragma once

#include "../base/casts.hpp"

namespace cbench {

class BestHits {
  public:
    // Make room for the rows of a frame. This is false if there is no memory.
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int32_t rows) {
        if (rows > rows_) {
            rows_ = 0;
            if (!hits_.reserve(allocator, rows) || !place_of_.reserve(allocator, rows)) {
                return false;
            }
            place_of_.fill(rows, 0);
            rows_ = rows;
        }
        return true;
    }

    void clear() { count_ = 0; }

    void offer(const cb_hit &hit) {
        // A row's place may be left from another question. It holds only if the hit there agrees.
        int32_t &place = place_of_[hit.row];
        if (place >= count_ || hits_[place].row != hit.row) {
            place = count_++;
            hits_[place] = hit;
        } else if (precedes(hit, hits_[place], false)) {
            hits_[place] = hit;
        }
    }

    [[nodiscard]] cb_hit *hits() const { return hits_.data(); }
    [[nodiscard]] int32_t count() const { return count_; }

  private:
    Buffer<cb_hit> hits_;
    Buffer<int32_t> place_of_;
    int32_t rows_ = 0;
    int32_t count_ = 0;
};

} // namespace cbench
