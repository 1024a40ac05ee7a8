// The index's copy of a frame. It lets objects that stand still sleep, as physics engines do.
//
// The idea: two objects that have not moved overlap just as they did. So a later frame need not
// replace the snapshot, and can be an incremental update of it. An object sleeps for as long as its
// box and layer match the snapshot's, even if its row changes, and the structures and pairs of the
// sleepers are kept. The boxes of the other objects, which are awake, are appended after the
// snapshot's base boxes. An index into that one array is an entry here. The searches in strips/ and
// tree/ see only that array, and call its indices rows.
//
// The cost: one comparison for each sleeper, and a few times the usual cost for each awake object.
//
// What defeats it: scenes in which most things move, and rows that are shuffled in every frame.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Snapshot {
  public:
    explicit Snapshot(const Shared &shared)
        : allocator_(shared.options.allocator), threads_(shared.threads) {}

    [[nodiscard]] Scene<Real, D> scene() const {
        return {boxes_.data(), layers_.data(), layers_used_};
    }
    [[nodiscard]] Range base() const { return {0, base_count_}; }
    [[nodiscard]] Range awake() const { return {base_count_, base_count_ + awake_count_}; }
    [[nodiscard]] int32_t rows() const { return row_count_; }
    [[nodiscard]] bool is_incremental() const { return is_incremental_; }
    [[nodiscard]] Ids *base_ids() const { return base_ids_; }
    [[nodiscard]] const Ids *latest_ids() const { return latest_ids_; }

    // Return whether the latest frame has woken or renumbered any sleeper.
    [[nodiscard]] bool has_remapped() const { return has_remapped_; }

    // Return a map from each entry to its row in the latest frame, or to NO_ROW. It is null while
    // entries and rows are equal.
    [[nodiscard]] const int32_t *row_of() const {
        return is_incremental_ ? row_of_.data() : nullptr;
    }

    [[nodiscard]] int32_t row_at(int32_t entry) const {
        return is_incremental_ ? row_of_[entry] : entry;
    }

    // This lets a caller swap the boxes out without a copy, just before the next `replace`.
    Buffer<Box<Real, D>> &boxes() { return boxes_; }

    // Make room for `count` entries, and keep the first `preserved` of them.
    [[nodiscard]] bool reserve(int32_t count, int32_t preserved) {
        return boxes_.reserve(allocator_, count, preserved) &&
               layers_.reserve(allocator_, count, preserved);
    }

    // A search may use the entries after the awake objects, until the next frame.
    void put(int32_t entry, const Box<Real, D> &box, uint8_t layer) {
        boxes_[entry] = box;
        layers_[entry] = layer;
    }

    [[nodiscard]] bool replace(const Frame &frame) {
        if (!reserve(frame.n, 0)) {
            return false;
        }
        threads_.parallel_for(frame.n, 1, [&](Range range, int /*task*/) {
            if (range.count() > 0) {
                memcpy(static_cast<void *>(boxes_.data() + range.first),
                       static_cast<const Box<Real, D> *>(frame.boxes) + range.first,
                       size_t(range.count()) * sizeof(Box<Real, D>));
            }
        });
        if (frame.layers != nullptr) {
            memcpy(layers_.data(), frame.layers, size_t(frame.n));
        } else {
            layers_.fill(frame.n, 0);
        }
        base_count_ = row_count_ = frame.n;
        awake_count_ = 0;
        layers_used_ = frame.layers_used;
        latest_ids_ = base_ids_ = frame.ids;
        is_incremental_ = false;
        return true;
    }

    // Accept a later frame without replacing the base. Return false if more than `max_awake`
    // objects are awake, or if there is no memory. The caller must then use `replace`.
    [[nodiscard]] bool update_incrementally(const Frame &frame, int32_t max_awake,
                                            int32_t max_jumps) {
        if (base_ids_ == nullptr || base_count_ + max_awake > CB_MAX_BOXES / 2 * 3 ||
            base_count_ > 2 * frame.n ||
            !row_of_.reserve(allocator_, base_count_, is_incremental_ ? base_count_ : 0) ||
            !next_row_of_.reserve(allocator_, base_count_ + max_awake + 1)) {
            return false;
        }
        if (!is_incremental_) {
            fill_with_range(row_of_.data(), base());
        }
        const int32_t awake = match_rows(frame, max_awake, max_jumps);
        if (awake > max_awake || !reserve(base_count_ + awake, base_count_)) {
            return false;
        }
        has_remapped_ =
            memcmp(row_of_.data(), next_row_of_.data(), size_t(base_count_) * sizeof(int32_t)) != 0;
        row_of_.swap(next_row_of_);
        for (int32_t entry = base_count_; entry < base_count_ + awake; entry++) {
            boxes_[entry] = static_cast<const Box<Real, D> *>(frame.boxes)[row_of_[entry]];
            layers_[entry] = layer_in(frame, row_of_[entry]);
        }
        awake_count_ = awake;
        row_count_ = frame.n;
        layers_used_ |= frame.layers_used;
        latest_ids_ = frame.ids;
        is_incremental_ = true;
        return true;
    }

    // Call visit(entry, row) for each object of the latest frame.
    template <class Visit> void visit_rows(const Visit &visit) const {
        for (int32_t entry = 0; entry < base_count_ + awake_count_; entry++) {
            if (row_at(entry) != NO_ROW) {
                visit(entry, row_at(entry));
            }
        }
    }

    [[nodiscard]] const char *validate() const {
        RowChecksum checksum;
        bool is_valid = true;
        visit_rows([&](int32_t entry, int32_t row) {
            checksum.add(row);
            is_valid =
                is_valid && has_layer(layers_used_, layers_[entry]) &&
                (entry >= base_count_ || base_ids_->data()[entry] == latest_ids_->data()[row]);
        });
        return is_valid && checksum.matches({0, row_count_})
                   ? nullptr
                   : "a row is not awake or asleep just once";
    }

  private:
    CB_INLINE static uint8_t layer_in(const Frame &frame, int32_t row) {
        return frame.layers != nullptr ? frame.layers[row] : 0;
    }

    CB_INLINE static bool are_identical(const Box<Real, D> &a, const Box<Real, D> &b) {
        uint64_t words[2][sizeof a / sizeof(uint64_t)];
        memcpy(words[0], &a, sizeof a);
        memcpy(words[1], &b, sizeof b);
        uint64_t differences = 0;
        for (size_t word = 0; word < sizeof a / sizeof(uint64_t); word++) {
            differences |= words[0][word] ^ words[1][word];
        }
        return differences == 0;
    }

    // Match the frame's rows to entries, and return how many objects are awake. Games add and
    // remove objects, so rows shift, but long runs keep their order. Where a run ends, the table of
    // ids gives a jump to the start of the next.
    int32_t match_rows(const Frame frame, int32_t max_awake, int32_t max_jumps) {
        const auto *boxes = static_cast<const Box<Real, D> *>(frame.boxes);
        const int64_t *ids = frame.ids->data();
        const int64_t *base_ids = base_ids_->data();
        const Box<Real, D> *base_boxes = boxes_.data();
        const uint8_t *base_layers = layers_.data();
        const int32_t *previous_row_of = row_of_.data();
        int32_t *row_of = next_row_of_.data();
        int32_t *awake_rows = row_of + base_count_;
        const int32_t base_count = base_count_;
        next_row_of_.fill(base_count, NO_ROW);
        int32_t awake = 0;
        int32_t jumps = 0;
        int32_t entry = 0;
        for (int32_t row = 0; row < frame.n && awake <= max_awake; row++) {
            if (entry >= base_count || ids[row] != base_ids[entry]) {
                if (base_ids_->make_table(allocator_) != CB_OK) {
                    return max_awake + 1;
                }
                const int32_t found = base_ids_->row_of(ids[row]);
                if (found == NO_ROW) {
                    awake_rows[awake++] = row;
                    continue;
                }
                // Many jumps mean that the rows are shuffled, and then sleeping saves nothing.
                if (++jumps > max_jumps) {
                    return max_awake + 1;
                }
                entry = found;
            }
            // An object that has woken stays awake, since its cached pairs have been dropped.
            const int32_t sleeps = int32_t(are_identical(boxes[row], base_boxes[entry])) &
                                   int32_t(layer_in(frame, row) == base_layers[entry]) &
                                   int32_t(previous_row_of[entry] != NO_ROW);
            row_of[entry++] = row | (sleeps - 1);
            awake_rows[awake] = row;
            awake += 1 - sleeps;
        }
        return awake;
    }

    const cb_allocator &allocator_;
    const Threads &threads_;
    Buffer<Box<Real, D>> boxes_;
    Buffer<uint8_t> layers_;
    Buffer<int32_t> row_of_;
    Buffer<int32_t> next_row_of_;
    Ids *base_ids_ = nullptr;
    const Ids *latest_ids_ = nullptr;
    Layers layers_used_ = 0;
    int32_t base_count_ = 0;
    int32_t awake_count_ = 0;
    int32_t row_count_ = 0;
    bool is_incremental_ = false;
    bool has_remapped_ = false;
};

} // namespace cbench::CB_TARGET
