// An array that knows its length, and grows as items are added.
#pragma once

#include "buffer.hpp"

namespace cbench {

// A list that cannot grow drops the item and sets a flag, which all the lists of an index share.
// A call therefore tests for a lack of memory once, at its end.
struct ListMemory {
    const cb_allocator &allocator;
    bool has_failed = false;
};

template <class T> class List {
  public:
    explicit List(ListMemory &memory) : memory_(memory) {}

    void push(const T &item) {
        if (items_.reserve(memory_.allocator, count_ + 1, count_)) {
            items_[count_++] = item;
        } else {
            memory_.has_failed = true;
        }
    }

    // After this returns true, the list can grow to `count` items without failing.
    [[nodiscard]] bool reserve(int64_t count) {
        return items_.reserve(memory_.allocator, count, count_);
    }

    T pop() { return items_[--count_]; }
    void truncate(int64_t count) { count_ = lesser(count, count_); }
    void clear() { count_ = 0; }

    [[nodiscard]] int64_t count() const { return count_; }
    [[nodiscard]] bool is_empty() const { return count_ == 0; }
    [[nodiscard]] T *begin() const { return items_.data(); }
    [[nodiscard]] T *end() const { return items_.data() + count_; }
    T &operator[](int64_t index) const { return items_[index]; }

  private:
    ListMemory &memory_;
    Buffer<T> items_;
    int64_t count_ = 0;
};

} // namespace cbench
