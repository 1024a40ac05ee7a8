// Where a search writes the pairs that it finds.
#pragma once

#include "buffer.hpp"

namespace cbench {

// It moves the pairs that count to the front, perhaps under other names, and returns their number.
// Searches apply it to a few pairs at a time, so only those that count take memory or meet a limit.
struct Filter {
    int64_t (*keep)(const void *state, int32_t *pairs, int64_t count) = nullptr;
    const void *state = nullptr;

    template <class State> static Filter of(const State &state) {
        const auto keep = [](const void *own, int32_t *pairs, int64_t count) {
            return static_cast<const State *>(own)->keep(pairs, count);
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

    // Where to write up to `most` pairs and a vector beyond them. It is null after a failure.
    int32_t *room_for(int64_t most) {
        if (!failed() &&
            !rows_.reserve(*allocator_, 2 * (count_ + most + MOST_LANES), 2 * count_)) {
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
        if (int32_t *room = room_for(other.count_); room != nullptr && other.count_ > 0) {
            memcpy(room, other.rows(), size_t(other.count_) * 2 * sizeof(int32_t));
            add(other.count_);
        }
    }

    void fail(int status) {
        if (!failed()) {
            status_ = status;
        }
    }

    // Forget all but the first pairs, and any failure since then.
    void cut_to(int64_t count) {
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
