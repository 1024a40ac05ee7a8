// The k smallest keys that a search has seen, with their rows.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// For a small k, the keys are kept sorted with vector operations. For a large k, they form a
// max-heap in the output arrays.
class TopK {
  public:
    CB_INLINE TopK(double *keys, int32_t *rows, int32_t k) : keys_(keys), rows_(rows), k_(k) {
        if (is_sorted()) {
            for (int32_t at = 0; at < k; at += LANES) {
                store(sorted_keys_ + at, splat(INF));
                store(sorted_rows_ + at, splat(double(UINT32_MAX)));
            }
        } else {
            for (int32_t index = 0; index < k; index++) {
                keys[index] = INF;
                rows[index] = NO_ROW;
            }
        }
    }

    [[nodiscard]] CB_INLINE double worst_key() const { return *worst_key_; }

    [[nodiscard]] CB_INLINE bool would_accept(double key, int32_t row) const {
        return is_closer(key, row, worst_key(), is_sorted() ? sorted_row(k_ - 1) : rows_[0]);
    }

    CB_INLINE void offer(double key, int32_t row) {
        if (is_sorted()) {
            insert(splat(key), splat(double(row)));
        } else if (would_accept(key, row)) {
            sift_down(key, row, k_);
        }
    }

    CB_INLINE void write_in_order() {
        if (is_sorted()) {
            for (int32_t index = 0; index < k_; index++) {
                keys_[index] = sorted_keys_[index];
                rows_[index] = sorted_row(index);
            }
        } else {
            for (int32_t last = k_ - 1; last > 0; last--) {
                const double key = keys_[last];
                const int32_t row = rows_[last];
                move(0, last);
                sift_down(key, row, last);
            }
        }
    }

  private:
    static constexpr int32_t MAX_SORTED = 64;

    [[nodiscard]] CB_INLINE bool is_sorted() const { return k_ <= MAX_SORTED; }

    [[nodiscard]] CB_INLINE int32_t sorted_row(int32_t index) const {
        return int32_t(uint32_t(int64_t(sorted_rows_[index])));
    }

    // A key's position cannot be predicted, so every position is written without branching. Each
    // keeps its entry if that is closer than the new one. Otherwise it takes the new entry or its
    // predecessor, whichever is further.
    CB_INLINE void insert(Doubles key, Doubles row) {
        Doubles keys_before = key;
        Doubles rows_before = row;
        Bits stays_before = 1;
        for (int32_t at = 0; at < k_; at += LANES) {
            const Doubles keys = load(sorted_keys_ + at);
            const Doubles rows = load(sorted_rows_ + at);
            const Bits stays = bits_of(keys <= key) & ~bits_of((key <= keys) & (row <= rows));
            const Doubles moved = select(stays << 1 | stays_before, row, slide(rows_before, rows));
            store(sorted_keys_ + at, min(keys, max(slide(keys_before, keys), key)));
            store(sorted_rows_ + at, select(stays, rows, moved));
            keys_before = keys;
            rows_before = rows;
            stays_before = stays >> (LANES - 1);
        }
    }

    CB_INLINE void move(int32_t from, int32_t to) {
        keys_[to] = keys_[from];
        rows_[to] = rows_[from];
    }

    // Replace the top of a heap of `count` entries.
    CB_NOINLINE void sift_down(double key, int32_t row, int32_t count) {
        int32_t index = 0;
        for (int32_t child = 1; child < count; child = 2 * index + 1) {
            if (child + 1 < count &&
                is_closer(keys_[child], rows_[child], keys_[child + 1], rows_[child + 1])) {
                child++;
            }
            if (!is_closer(key, row, keys_[child], rows_[child])) {
                break;
            }
            move(child, index);
            index = child;
        }
        keys_[index] = key;
        rows_[index] = row;
    }

    alignas(64) double sorted_keys_[MAX_SORTED];
    // Rows are stored as doubles, so that they move with the same operations as the keys.
    alignas(64) double sorted_rows_[MAX_SORTED];
    double *keys_;
    int32_t *rows_;
    int32_t k_;
    const double *worst_key_ = is_sorted() ? sorted_keys_ + k_ - 1 : keys_;
};

} // namespace cbench::CB_TARGET
