// A frame's ids, and a hash table that finds the row of each.
#pragma once

#include "threads.hpp"

namespace cbench {

class Ids {
  public:
    // Throughout this class, a null `ids` means that each row's id is its row number.
    [[nodiscard]] bool equals(const int64_t *ids, int32_t count, const Threads &threads) const {
        if (count != count_ || (ids == nullptr && !are_row_numbers_)) {
            return false;
        }
        return ids == nullptr || count == 0 || threads.all_of(count, 0.5, [&](Range range) {
            return memcmp(ids + range.first, ids_.data() + range.first,
                          size_t(range.count()) * sizeof *ids) == 0;
        });
    }

    // Copy the ids. If one appears twice, return CB_BAD_ARGUMENT, and `duplicate()` then gives it.
    int assign(const cb_allocator &allocator, const int64_t *ids, int32_t count) {
        count_ = -1;
        if (!ids_.reserve(allocator, count)) {
            return CB_NO_MEMORY;
        }
        int64_t *stored = ids_.data();
        for (int32_t row = 0; row < count; row++) {
            stored[row] = ids != nullptr ? ids[row] : row;
        }
        // Ascending ids are unique, so only others need the table to check for duplicates.
        int32_t descents = 0;
        for (int32_t row = 1; row < count; row++) {
            descents += int32_t(stored[row] <= stored[row - 1]);
        }
        count_ = count;
        are_row_numbers_ = ids == nullptr;
        has_table_ = false;
        const int status = descents > 0 ? make_table(allocator) : CB_OK;
        if (status != CB_OK) {
            count_ = -1;
        }
        return status;
    }

    int make_table(const cb_allocator &allocator) {
        if (has_table_) {
            return CB_OK;
        }
        choose_hash();
        if (!table_.reserve(allocator, int64_t{1} << bits_)) {
            return CB_NO_MEMORY;
        }
        table_.fill(int64_t{1} << bits_, NO_ROW);
        for (int32_t row = 0; row < count_; row++) {
            int32_t &entry = entry_of(ids_[row]);
            if (entry != NO_ROW) {
                duplicate_ = ids_[row];
                return CB_BAD_ARGUMENT;
            }
            entry = row;
        }
        has_table_ = true;
        return CB_OK;
    }

    // Return the row of an id, or NO_ROW if it is absent. `make_table` must have been called.
    [[nodiscard]] int32_t row_of(int64_t id) const {
        return id < min_id_ || id > max_id_ ? NO_ROW : entry_of(id);
    }

    [[nodiscard]] const int64_t *data() const { return ids_.data(); }
    [[nodiscard]] int64_t duplicate() const { return duplicate_; }

  private:
    // Games often number their ids consecutively, and such ids can index the table directly.
    void choose_hash() {
        int64_t min_id = INT64_MAX;
        int64_t max_id = INT64_MIN;
        for (int32_t row = 0; row < count_; row++) {
            min_id = lesser(min_id, ids_[row]);
            max_id = greater(max_id, ids_[row]);
        }
        min_id_ = min_id;
        max_id_ = max_id;
        const uint64_t range = uint64_t(max_id) - uint64_t(min_id);
        direct_ = range < 4 * uint64_t(count_);
        bits_ = bits_for(direct_ ? int64_t(range) + 1 : 2 * int64_t(count_) + 2);
    }

    // Return the table entry for an id, or the empty entry where it would be inserted.
    [[nodiscard]] int32_t &entry_of(int64_t id) const {
        if (direct_) {
            return table_[id - min_id_];
        }
        uint64_t mixed = uint64_t(id) * 0x9E3779B97F4A7C15U;
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
        auto index = int64_t(mixed >> (64 - bits_));
        while (table_[index] != NO_ROW && ids_[table_[index]] != id) {
            index = (index + 1) & ((int64_t{1} << bits_) - 1);
        }
        return table_[index];
    }

    Buffer<int64_t> ids_;
    Buffer<int32_t> table_;
    int32_t count_ = -1;
    int bits_ = 0;
    int64_t min_id_ = 0;
    int64_t max_id_ = 0;
    int64_t duplicate_ = 0;
    bool are_row_numbers_ = false;
    bool direct_ = false;
    bool has_table_ = false;
};

} // namespace cbench
