// The output list of a search for pairs.
#pragma once

#include "buffer.hpp"

namespace cbench {

// A filter moves the pairs that it accepts to the front, perhaps with their rows remapped, and
// returns their count. Searches apply it to a few pairs at a time, so rejected pairs take no memory
// and do not count toward the limit.
struct Filter {
    int64_t (*keep)(const void *state, int32_t *pairs, int64_t count) = nullptr;
    const void *state = nullptr;

    template <class State> static Filter of(const State &state) {
        const auto keep = [](const void *context, int32_t *pairs, int64_t count) {
            return static_cast<const State *>(context)->keep(pairs, count);
        };
        return {keep, &state};
    }
};

// After a failure the list stays failed, and searches stop when they see that.
class PairList {
  public:
    int64_t tests = 0;

    void begin(const cb_allocator &allocator, int64_t limit) {
        allocator_ = &allocator;
        limit_ = limit;
        count_ = 0;
        tests = 0;
        status_ = CB_OK;
    }

    // Return where to write up to `max_pairs` pairs, plus a vector of padding, or null on failure.
    int32_t *reserve_pairs(int64_t max_pairs) {
        if (!failed() &&
            !rows_.reserve(*allocator_, 2 * (count_ + max_pairs + MAX_LANES), 2 * count_)) {
            fail(CB_NO_MEMORY);
        }
        return failed() ? nullptr : rows_.data() + 2 * count_;
    }

    void add(int64_t written) {
        count_ += written;
        if (count_ > limit_) {
            fail(CB_TOO_MANY);
        }
    }

    void append(const PairList &other) {
        if (int32_t *end = reserve_pairs(other.count_); end != nullptr && other.count_ > 0) {
            memcpy(end, other.rows(), size_t(other.count_) * 2 * sizeof(int32_t));
            add(other.count_);
        }
    }

    void fail(int status) {
        if (!failed()) {
            status_ = status;
        }
    }

    // Keep only the first `count` pairs, and clear any failure.
    void truncate(int64_t count) {
        count_ = count;
        status_ = CB_OK;
    }

    [[nodiscard]] int32_t *rows() const { return rows_.data(); }
    [[nodiscard]] int64_t count() const { return count_; }
    [[nodiscard]] int status() const { return status_; }
    [[nodiscard]] bool failed() const { return status_ != CB_OK; }

  private:
    const cb_allocator *allocator_ = nullptr;
    Buffer<int32_t> rows_;
    int64_t count_ = 0;
    int64_t limit_ = 0;
    int status_ = CB_OK;
};

} // namespace cbench
