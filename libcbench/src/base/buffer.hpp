// Arrays whose memory comes from the caller's allocator. They grow and never shrink, so a steady
// frame allocates nothing.
#pragma once

#include "cbench.h"
#include "numbers.hpp"

namespace cbench {

// This is the part of a Buffer that does not depend on its type, so that it is compiled only once.
class RawBuffer {
  public:
    RawBuffer() = default;
    RawBuffer(const RawBuffer &) = delete;
    RawBuffer &operator=(const RawBuffer &) = delete;
    CB_NOINLINE ~RawBuffer() { release(); }

    [[nodiscard]] void *items() const { return items_; }
    [[nodiscard]] int64_t capacity() const { return capacity_; }

    CB_COLD bool grow(const cb_allocator &allocator, size_t item_size, int64_t count,
                      int64_t preserved) {
        // Grow generously: untouched memory is free on most systems, and reallocating is costly.
        const int64_t capacity = greater(count + count / 2 + MAX_LANES, 2 * capacity_);
        if (uint64_t(capacity) > SIZE_MAX / 2 / item_size) {
            return false;
        }
        const size_t bytes = size_t(capacity) * item_size + CACHE_LINE;
        void *memory = allocator.allocate(allocator.user, bytes);
        if (memory == nullptr) {
            return false;
        }
        void *items = static_cast<char *>(memory) + (0 - uintptr_t(memory)) % CACHE_LINE;
        if (preserved > 0) {
            memcpy(items, items_, size_t(preserved) * item_size);
        }
        release();
        allocator_ = &allocator;
        memory_ = memory;
        bytes_ = bytes;
        items_ = items;
        capacity_ = capacity;
        return true;
    }

    void swap(RawBuffer &other) noexcept {
        swap_values(allocator_, other.allocator_);
        swap_values(memory_, other.memory_);
        swap_values(bytes_, other.bytes_);
        swap_values(items_, other.items_);
        swap_values(capacity_, other.capacity_);
    }

  private:
    static constexpr size_t CACHE_LINE = 64;

    void release() {
        if (memory_ != nullptr) {
            allocator_->release(allocator_->user, memory_, bytes_);
        }
    }

    const cb_allocator *allocator_ = nullptr;
    void *memory_ = nullptr;
    size_t bytes_ = 0;
    void *items_ = nullptr;
    int64_t capacity_ = 0;
};

template <class T> class Buffer {
  public:
    // Make room for `count` items plus one vector of padding, and keep the first `preserved` items.
    // If there is no memory, this returns false and changes nothing.
    [[nodiscard]] bool reserve(const cb_allocator &allocator, int64_t count,
                               int64_t preserved = 0) {
        return count + MAX_LANES <= raw_.capacity() ||
               raw_.grow(allocator, sizeof(T), count, preserved);
    }

    [[nodiscard]] T *data() const { return static_cast<T *>(raw_.items()); }
    T &operator[](int64_t index) const { return data()[index]; }

    void fill(int64_t count, T value) {
        T *items = data();
        for (int64_t index = 0; index < count; index++) {
            items[index] = value;
        }
    }

    void swap(Buffer &other) noexcept { raw_.swap(other.raw_); }

  private:
    RawBuffer raw_;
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
