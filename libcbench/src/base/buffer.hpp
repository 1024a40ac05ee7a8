// Arrays whose memory comes from the caller's allocator. They grow and never shrink, so a steady
// frame allocates nothing.
#pragma once

#include "cbench.h"
#include "numbers.hpp"

namespace cbench {

template <class T> class Buffer {
  public:
    Buffer() = default;
    Buffer(const Buffer &) = delete;
    Buffer &operator=(const Buffer &) = delete;
    ~Buffer() { release(); }

    // Make room for `count` items and a vector beyond them, and keep the first `kept`. If there is
    // no memory, this returns false and changes nothing.
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int64_t count, int64_t kept = 0) {
        return count + MOST_LANES <= capacity_ || grow(allocator, count, kept);
    }

    [[nodiscard]] T *data() const { return items_; }
    T &operator[](int64_t place) const { return items_[place]; }

    void fill(int64_t count, T value) {
        T *items = items_;
        for (int64_t place = 0; place < count; place++) {
            items[place] = value;
        }
    }

    void swap(Buffer &other) noexcept {
        exchange(allocator_, other.allocator_);
        exchange(memory_, other.memory_);
        exchange(items_, other.items_);
        exchange(capacity_, other.capacity_);
    }

  private:
    static constexpr size_t CACHE_LINE = 64;

    static size_t bytes_for(int64_t capacity) { return size_t(capacity) * sizeof(T) + CACHE_LINE; }

    CB_SELDOM bool grow(const cb_allocator &allocator, int64_t count, int64_t kept) {
        // Room that is never written costs nothing on most systems, and a move costs much.
        const int64_t capacity = greater(count + count / 2 + MOST_LANES, 2 * capacity_);
        if (uint64_t(capacity) > SIZE_MAX / 2 / sizeof(T)) {
            return false;
        }
        void *memory = allocator.allocate(allocator.user, bytes_for(capacity));
        if (memory == nullptr) {
            return false;
        }
        void *items = static_cast<char *>(memory) + (0 - uintptr_t(memory)) % CACHE_LINE;
        if (kept > 0) {
            memcpy(items, items_, size_t(kept) * sizeof(T));
        }
        release();
        allocator_ = &allocator;
        memory_ = memory;
        items_ = static_cast<T *>(items);
        capacity_ = capacity;
        return true;
    }

    void release() {
        if (memory_ != nullptr) {
            allocator_->release(allocator_->user, memory_, bytes_for(capacity_));
        }
    }

    const cb_allocator *allocator_ = nullptr;
    void *memory_ = nullptr;
    T *items_ = nullptr;
    int64_t capacity_ = 0;
};

// The base of a class whose objects are made in the allocator's memory.
struct Allocated {
    static void *operator new(size_t /*size*/, void *place) { return place; }
    static void operator delete(void * /*object*/, void * /*place*/) {}
};

template <class T, class... Arguments>
T *make(const cb_allocator &allocator, const Arguments &...arguments) {
    // The address that the allocator gave is kept behind the object.
    void *memory = allocator.allocate(allocator.user, alignof(T) + sizeof(T) + sizeof(void *));
    if (memory == nullptr) {
        return nullptr;
    }
    char *place = static_cast<char *>(memory) + (0 - uintptr_t(memory)) % alignof(T);
    memcpy(place + sizeof(T), static_cast<void *>(&memory), sizeof memory);
    return new (place) T(arguments...);
}

// The allocator is a copy, since it may be a member of the object.
template <class T> void unmake(cb_allocator allocator, T *object) {
    void *memory = nullptr;
    memcpy(static_cast<void *>(&memory), reinterpret_cast<char *>(object) + sizeof(T),
           sizeof memory);
    object->~T();
    allocator.release(allocator.user, memory, alignof(T) + sizeof(T) + sizeof(void *));
}

} // namespace cbench
