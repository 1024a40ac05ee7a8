// The hits of one question that may meet several images of a box. Each row keeps its earliest hit.
#pragma once

#include "../base/casts.hpp"

namespace cbench {

class BestHits {
  public:
    // Make room for the rows of a frame. Return false if there is no memory.
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int32_t rows) {
        if (rows > rows_) {
            rows_ = 0;
            if (!hits_.reserve(allocator, rows) || !index_of_.reserve(allocator, rows)) {
                return false;
            }
            index_of_.fill(rows, 0);
            rows_ = rows;
        }
        return true;
    }

    void clear() { count_ = 0; }

    void offer(const cb_hit &hit) {
        // The index may be stale, from an earlier question. It is valid only if the hit there has
        // this row.
        int32_t &index = index_of_[hit.row];
        if (index >= count_ || hits_[index].row != hit.row) {
            index = count_++;
            hits_[index] = hit;
        } else if (precedes(hit, hits_[index], false)) {
            hits_[index] = hit;
        }
    }

    [[nodiscard]] cb_hit *hits() const { return hits_.data(); }
    [[nodiscard]] int32_t count() const { return count_; }

  private:
    Buffer<cb_hit> hits_;
    Buffer<int32_t> index_of_;
    int32_t rows_ = 0;
    int32_t count_ = 0;
};

} // namespace cbench
