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

    // Make room for `count` items plus one vector of padding, and keep the first `preserved` items.
    // If there is no memory, this returns false and changes nothing.
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int64_t count,
                               int64_t preserved = 0) {
        return count + MAX_LANES <= capacity_ || grow(allocator, count, preserved);
    }

    [[nodiscard]] T *data() const { return items_; }
    T &operator[](int64_t index) const { return items_[index]; }

    void fill(int64_t count, T value) {
        T *items = items_;
        for (int64_t index = 0; index < count; index++) {
            items[index] = value;
        }
    }

    void swap(Buffer &other) noexcept {
        swap_values(allocator_, other.allocator_);
        swap_values(memory_, other.memory_);
        swap_values(items_, other.items_);
        swap_values(capacity_, other.capacity_);
    }

  private:
    static constexpr size_t CACHE_LINE = 64;

    static size_t bytes_for(int64_t capacity) { return size_t(capacity) * sizeof(T) + CACHE_LINE; }

    CB_COLD bool grow(const cb_allocator &allocator, int64_t count, int64_t preserved) {
        // Grow generously: untouched memory is free on most systems, and reallocating is costly.
        const int64_t capacity = greater(count + count / 2 + MAX_LANES, 2 * capacity_);
        if (uint64_t(capacity) > SIZE_MAX / 2 / sizeof(T)) {
            return false;
        }
        void *memory = allocator.allocate(allocator.user, bytes_for(capacity));
        if (memory == nullptr) {
            return false;
        }
        void *items = static_cast<char *>(memory) + (0 - uintptr_t(memory)) % CACHE_LINE;
        if (preserved > 0) {
            memcpy(items, items_, size_t(preserved) * sizeof(T));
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

// Deriving from this gives a class placement new, so that `make` can construct it.
struct Allocated {
    static void *operator new(size_t /*size*/, void *address) { return address; }
    static void operator delete(void * /*object*/, void * /*address*/) {}
};

template <class T, class... Arguments>
T *make(const cb_allocator &allocator, const Arguments &...arguments) {
    // The allocator's unaligned address is stored after the object, for `dispose` to release.
    void *memory = allocator.allocate(allocator.user, alignof(T) + sizeof(T) + sizeof(void *));
    if (memory == nullptr) {
        return nullptr;
    }
    char *address = static_cast<char *>(memory) + (0 - uintptr_t(memory)) % alignof(T);
    memcpy(address + sizeof(T), static_cast<void *>(&memory), sizeof memory);
    return new (address) T(arguments...);
}

// The allocator is passed by value, because it may be a member of the object being destroyed.
template <class T> void dispose(cb_allocator allocator, T *object) {
    void *memory = nullptr;
    memcpy(static_cast<void *>(&memory), reinterpret_cast<char *>(object) + sizeof(T),
           sizeof memory);
    object->~T();
    allocator.release(allocator.user, memory, alignof(T) + sizeof(T) + sizeof(void *));
}

} // namespace cbench
