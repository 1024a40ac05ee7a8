// A frame's ids, and a hash table that finds the row of each.
#pragma once

#include "buffer.hpp"

namespace cbench {

class Ids {
  public:
    // Here and below, ids that are null stand for the numbers of the rows.
    [[nodiscard]] bool equals(const int64_t *ids, int32_t count) const {
        if (count != count_ || (ids == nullptr && !numbered_)) {
            return false;
        }
        return ids == nullptr || count == 0 || memcmp(ids, ids_.data(), bytes()) == 0;
    }

    // This returns CB_BAD_ARGUMENT if an id comes twice, and that id is then `repeated()`.
    int assign(const cb_allocator &allocator, const int64_t *ids, int32_t count) {
        count_ = -1;
        if (!ids_.reserve(allocator, count)) {
            return CB_NO_MEMORY;
        }
        int64_t *own = ids_.data();
        for (int32_t row = 0; row < count; row++) {
            own[row] = ids != nullptr ? ids[row] : row;
        }
        int32_t descents = 0;
        for (int32_t row = 1; row < count; row++) {
            descents += int32_t(own[row] <= own[row - 1]);
        }
        count_ = count;
        numbered_ = ids == nullptr;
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
                repeated_ = ids_[row];
                return CB_BAD_ARGUMENT;
            }
            entry = row;
        }
        has_table_ = true;
        return CB_OK;
    }

    // This gives NO_ROW for an id that is not here. It needs the table.
    [[nodiscard]] int32_t row_of(int64_t id) const {
        return id < least_ || id > greatest_ ? NO_ROW : entry_of(id);
    }

    [[nodiscard]] const int64_t *data() const { return ids_.data(); }
    [[nodiscard]] int64_t repeated() const { return repeated_; }

  private:
    [[nodiscard]] size_t bytes() const { return size_t(count_) * sizeof(int64_t); }

    // Games often count their ids up, and such ids can be their own places in the table.
    void choose_hash() {
        int64_t least = INT64_MAX;
        int64_t greatest = INT64_MIN;
        for (int32_t row = 0; row < count_; row++) {
            least = lesser(least, ids_[row]);
            greatest = greater(greatest, ids_[row]);
        }
        least_ = least;
        greatest_ = greatest;
        const uint64_t range = uint64_t(greatest) - uint64_t(least);
        direct_ = range < 4 * uint64_t(count_);
        bits_ = bits_for(direct_ ? int64_t(range) + 1 : 2 * int64_t(count_) + 2);
    }

    // Where the table holds the row of an id, or would hold it.
    [[nodiscard]] int32_t &entry_of(int64_t id) const {
        if (direct_) {
            return table_[id - least_];
        }
        uint64_t mixed = uint64_t(id) * 0x9E3779B97F4A7C15U;
        mixed = (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93U;
        auto place = int64_t(mixed >> (64 - bits_));
        while (table_[place] != NO_ROW && ids_[table_[place]] != id) {
            place = (place + 1) & ((int64_t{1} << bits_) - 1);
        }
        return table_[place];
    }

    Buffer<int64_t> ids_;
    Buffer<int32_t> table_;
    int32_t count_ = -1;
    int bits_ = 0;
    int64_t least_ = 0;
    int64_t greatest_ = 0;
    int64_t repeated_ = 0;
    bool numbered_ = false;
    bool direct_ = false;
    bool has_table_ = false;
};

} // namespace cbench
