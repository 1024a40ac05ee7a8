// Sorting. qsort is not used, because it may allocate memory without the caller's allocator.
#pragma once

#include "buffer.hpp"

namespace cbench {

constexpr int64_t MAX_INSERTION_SORT = 24;

template <class Key> struct KeyedRow {
    Key key;
    int32_t row;

    bool operator<(const KeyedRow &other) const { return key < other.key; }
};

template <class T, class Precedes>
void sift_down(T *items, int64_t parent, int64_t count, const Precedes &precedes) {
    for (int64_t child = 2 * parent + 1; child < count; child = 2 * parent + 1) {
        if (child + 1 < count && precedes(items[child], items[child + 1])) {
            child++;
        }
        if (!precedes(items[parent], items[child])) {
            return;
        }
        swap_values(items[parent], items[child]);
        parent = child;
    }
}

template <class T, class Precedes>
CB_INLINE void insertion_sort(T *items, int64_t count, const Precedes &precedes) {
    for (int64_t next = 1; next < count; next++) {
        for (int64_t k = next; k > 0 && precedes(items[k], items[k - 1]); k--) {
            swap_values(items[k], items[k - 1]);
        }
    }
}

// This is an insertion sort for a few items, and otherwise a heapsort.
template <class T, class Precedes> void sort(T *items, int64_t count, const Precedes &precedes) {
    if (count <= MAX_INSERTION_SORT) {
        insertion_sort(items, count, precedes);
        return;
    }
    for (int64_t parent = count / 2 - 1; parent >= 0; parent--) {
        sift_down(items, parent, count, precedes);
    }
    for (int64_t last = count - 1; last > 0; last--) {
        swap_values(items[0], items[last]);
        sift_down(items, 0, last, precedes);
    }
}

// This sorts pairs of numbers by the first, and then by the second. Long lists get a radix sort.
class PairSorter {
  public:
    // `times` may be null, or has a value to move with each pair. Return false for no memory.
    [[nodiscard]] bool sort(const cb_allocator &allocator, int32_t *pairs, double *times,
                            int64_t count) {
        if (count < 2) {
            return true;
        }
        if (!keys_.reserve(allocator, 2 * count) ||
            (times != nullptr && !spare_times_.reserve(allocator, count))) {
            return false;
        }
        int32_t used[2] = {1, 1};
        for (int64_t k = 0; k < count; k++) {
            used[0] |= pairs[2 * k];
            used[1] |= pairs[2 * k + 1];
        }
        const int shift = highest_bit(uint64_t(used[1])) + 1;
        uint64_t *keys = keys_.data();
        for (int64_t k = 0; k < count; k++) {
            keys[k] = uint64_t(pairs[2 * k]) << shift | uint64_t(pairs[2 * k + 1]);
        }
        if (count <= MAX_INSERTION_SORT && times == nullptr) {
            cbench::sort(keys, count, [](uint64_t a, uint64_t b) { return a < b; });
        } else {
            keys = radix_sort(times, count, shift + highest_bit(uint64_t(used[0])) + 1);
        }
        for (int64_t k = 0; k < count; k++) {
            pairs[2 * k] = int32_t(keys[k] >> shift);
            pairs[2 * k + 1] = int32_t(keys[k] & ((uint64_t{1} << shift) - 1));
        }
        return true;
    }

  private:
    static constexpr int MAX_DIGIT_BITS = 11;

    // Return the half of `keys_` that holds the sorted keys.
    uint64_t *radix_sort(double *times, int64_t count, int key_bits) {
        const int max_bits = clamped(bits_for(count), 4, MAX_DIGIT_BITS);
        const int passes = (key_bits + max_bits - 1) / max_bits;
        const int bits = (key_bits + passes - 1) / passes;
        const uint64_t mask = (uint64_t{1} << bits) - 1;
        uint64_t *from = keys_.data();
        uint64_t *to = from + count;
        for (int shift = 0; shift < key_bits; shift += bits) {
            int32_t next[1 << MAX_DIGIT_BITS];
            memset(next, 0, sizeof(int32_t) << bits);
            for (int64_t k = 0; k < count; k++) {
                next[from[k] >> shift & mask]++;
            }
            counts_to_starts(next, 1 << bits);
            for (int64_t k = 0; k < count; k++) {
                const int32_t at = next[from[k] >> shift & mask]++;
                to[at] = from[k];
                if (times != nullptr) {
                    spare_times_[at] = times[k];
                }
            }
            if (times != nullptr) {
                memcpy(times, spare_times_.data(), size_t(count) * sizeof(double));
            }
            swap_values(from, to);
        }
        return from;
    }

    Buffer<uint64_t> keys_;
    Buffer<double> spare_times_;
};

} // namespace cbench
