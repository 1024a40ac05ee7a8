// The k least keys that a question has been offered, with their rows.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

// A few are kept in order, in vectors. Many are kept as a heap, in the arrays of the answer.
class Shortlist {
  public:
    CB_INLINE Shortlist(double *keys, int32_t *rows, int32_t k) : keys_(keys), rows_(rows), k_(k) {
        if (is_short()) {
            for (int32_t at = 0; at < k; at += LANES) {
                store(few_keys_ + at, splat(ENDLESS));
                store(few_rows_ + at, splat(double(UINT32_MAX)));
            }
        } else {
            for (int32_t place = 0; place < k; place++) {
                keys[place] = ENDLESS;
                rows[place] = NO_ROW;
            }
        }
    }

    [[nodiscard]] CB_INLINE double worst_key() const { return *worst_key_; }

    [[nodiscard]] CB_INLINE bool would_take(double key, int32_t row) const {
        return is_closer(key, row, worst_key(), is_short() ? few_row(k_ - 1) : rows_[0]);
    }

    CB_INLINE void offer(double key, int32_t row) {
        if (is_short()) {
            insert(splat(key), splat(double(row)));
        } else if (would_take(key, row)) {
            sift_down(key, row, k_);
        }
    }

    CB_INLINE void write_in_order() {
        if (is_short()) {
            for (int32_t place = 0; place < k_; place++) {
                keys_[place] = few_keys_[place];
                rows_[place] = few_row(place);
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
    static constexpr int32_t MOST_IN_ORDER = 64;

    [[nodiscard]] CB_INLINE bool is_short() const { return k_ <= MOST_IN_ORDER; }

    [[nodiscard]] CB_INLINE int32_t few_row(int32_t place) const {
        return int32_t(uint32_t(int64_t(few_rows_[place])));
    }

    // Where a key belongs cannot be predicted, so every place is written. Each keeps its entry if
    // that is closer, and otherwise takes the further of the new one and the one before it.
    CB_INLINE void insert(Doubles key, Doubles row) {
        Doubles keys_before = key;
        Doubles rows_before = row;
        Bits stays_before = 1;
        for (int32_t at = 0; at < k_; at += LANES) {
            const Doubles keys = load(few_keys_ + at);
            const Doubles rows = load(few_rows_ + at);
            const Bits stays = bits_of(keys <= key) & ~bits_of((key <= keys) & (row <= rows));
            const Doubles moved = select(stays << 1 | stays_before, row, slide(rows_before, rows));
            store(few_keys_ + at, min(keys, max(slide(keys_before, keys), key)));
            store(few_rows_ + at, select(stays, rows, moved));
            keys_before = keys;
            rows_before = rows;
            stays_before = stays >> (LANES - 1);
        }
    }

    CB_INLINE void move(int32_t from, int32_t to) {
        keys_[to] = keys_[from];
        rows_[to] = rows_[from];
    }

    // Replace the top of a heap of `count` places.
    CB_NOINLINE void sift_down(double key, int32_t row, int32_t count) {
        int32_t place = 0;
        for (int32_t child = 1; child < count; child = 2 * place + 1) {
            if (child + 1 < count &&
                is_closer(keys_[child], rows_[child], keys_[child + 1], rows_[child + 1])) {
                child++;
            }
            if (!is_closer(key, row, keys_[child], rows_[child])) {
                break;
            }
            move(child, place);
            place = child;
        }
        keys_[place] = key;
        rows_[place] = row;
    }

    alignas(64) double few_keys_[MOST_IN_ORDER];
    alignas(64) double few_rows_[MOST_IN_ORDER]; // As doubles, they move with the same operations.
    double *keys_;
    int32_t *rows_;
    int32_t k_;
    const double *worst_key_ = is_short() ? few_keys_ + k_ - 1 : keys_;
};

} // namespace cbench::CB_TARGET
