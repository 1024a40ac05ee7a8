// The index's copy of a frame, and letting what stands still sleep, as physics engines do.
//
// The idea: two objects that have not moved overlap just as they did. So a later frame need not
// replace the snapshot. An object sleeps for as long as it stays as the snapshot has it, in
// whichever row, and what was built and found among the sleepers is kept. The boxes of the others,
// the awake, are put behind those of the snapshot. A place in that one array is what the searches
// call a row.
//
// The cost: one comparison for each sleeper, and a few times the usual for each that is awake.
//
// What defeats it: scenes in which most things move, and rows that are shuffled in every frame.
#pragma once

#include "../simd/boxes.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Snapshot {
  public:
    explicit Snapshot(const cb_allocator &allocator) : allocator_(allocator) {}

    [[nodiscard]] Scene<Real, D> scene() const {
        return {boxes_.data(), layers_.data(), layers_used_};
    }
    [[nodiscard]] Range kept() const { return {0, kept_}; }
    [[nodiscard]] Range awake() const { return {kept_, kept_ + awake_}; }
    [[nodiscard]] int32_t rows() const { return rows_; }
    [[nodiscard]] bool is_followed() const { return is_followed_; }
    [[nodiscard]] Ids *kept_ids() const { return kept_ids_; }
    [[nodiscard]] const Ids *latest_ids() const { return latest_ids_; }

    // Whether the latest frame has woken or renumbered any sleeper.
    [[nodiscard]] bool has_renamed() const { return has_renamed_; }

    // For each place, its row in the latest frame, or NO_ROW. It is null while those are alike.
    [[nodiscard]] const int32_t *row_of() const { return is_followed_ ? row_of_.data() : nullptr; }

    [[nodiscard]] int32_t row_at(int32_t place) const {
        return is_followed_ ? row_of_[place] : place;
    }

    // This lets the boxes be taken without a copy, just before the next `take`.
    Buffer<Box<Real, D>> &boxes() { return boxes_; }

    // Make room for so many places, and keep the first.
    [[nodiscard]] bool reserve(int32_t places, int32_t first) {
        return boxes_.reserve(allocator_, places, first) &&
               layers_.reserve(allocator_, places, first);
    }

    // Places behind the awake are free for a search's own use, until the next frame.
    void put(int32_t place, const Box<Real, D> &box, uint8_t layer) {
        boxes_[place] = box;
        layers_[place] = layer;
    }

    [[nodiscard]] bool take(const Frame &frame) {
        if (!reserve(frame.n, 0)) {
            return false;
        }
        if (frame.n > 0) {
            memcpy(static_cast<void *>(boxes_.data()), frame.boxes,
                   size_t(frame.n) * sizeof(Box<Real, D>));
        }
        if (frame.layers != nullptr) {
            memcpy(layers_.data(), frame.layers, size_t(frame.n));
        } else {
            layers_.fill(frame.n, 0);
        }
        kept_ = rows_ = frame.n;
        awake_ = 0;
        layers_used_ = frame.layers_used;
        latest_ids_ = kept_ids_ = frame.ids;
        is_followed_ = false;
        return true;
    }

    // Take in a later frame. This is false if more than `most` objects are awake, or if there is no
    // memory, and the frame must then be taken whole.
    [[nodiscard]] bool follow(const Frame &frame, int32_t most, int32_t most_jumps) {
        if (kept_ids_ == nullptr || kept_ + most > CB_MAX_BOXES / 2 * 3 || kept_ > 2 * frame.n ||
            !row_of_.reserve(allocator_, kept_, is_followed_ ? kept_ : 0) ||
            !next_row_of_.reserve(allocator_, kept_ + most + 1)) {
            return false;
        }
        if (!is_followed_) {
            number_rows(row_of_.data(), kept());
        }
        const int32_t awake = match(frame, most, most_jumps);
        if (awake > most || !reserve(kept_ + awake, kept_)) {
            return false;
        }
        has_renamed_ =
            memcmp(row_of_.data(), next_row_of_.data(), size_t(kept_) * sizeof(int32_t)) != 0;
        row_of_.swap(next_row_of_);
        for (int32_t place = kept_; place < kept_ + awake; place++) {
            boxes_[place] = static_cast<const Box<Real, D> *>(frame.boxes)[row_of_[place]];
            layers_[place] = layer_in(frame, row_of_[place]);
        }
        awake_ = awake;
        rows_ = frame.n;
        layers_used_ |= frame.layers_used;
        latest_ids_ = frame.ids;
        is_followed_ = true;
        return true;
    }

    // Call visit(place, row) for each object of the latest frame.
    template <class Visit> void visit_rows(const Visit &visit) const {
        for (int32_t place = 0; place < kept_ + awake_; place++) {
            if (row_at(place) != NO_ROW) {
                visit(place, row_at(place));
            }
        }
    }

    [[nodiscard]] const char *fault() const {
        RowCheck check;
        bool is_sound = true;
        visit_rows([&](int32_t place, int32_t row) {
            check.add(row);
            is_sound = is_sound && has_layer(layers_used_, layers_[place]) &&
                       (place >= kept_ || kept_ids_->data()[place] == latest_ids_->data()[row]);
        });
        return is_sound && check.is({0, rows_}) ? nullptr
                                                : "a row is not awake or asleep just once";
    }

  private:
    CB_INLINE static uint8_t layer_in(const Frame &frame, int32_t row) {
        return frame.layers != nullptr ? frame.layers[row] : 0;
    }

    CB_INLINE static bool are_alike(const Box<Real, D> &a, const Box<Real, D> &b) {
        uint64_t words[2][sizeof a / sizeof(uint64_t)];
        memcpy(words[0], &a, sizeof a);
        memcpy(words[1], &b, sizeof b);
        uint64_t differences = 0;
        for (size_t word = 0; word < sizeof a / sizeof(uint64_t); word++) {
            differences |= words[0][word] ^ words[1][word];
        }
        return differences == 0;
    }

    // Games add and remove objects, so rows shift, but long stretches keep their order. Where one
    // ends, the table of ids says where the next begins. This returns how many are awake.
    int32_t match(const Frame frame, int32_t most, int32_t most_jumps) {
        const auto *boxes = static_cast<const Box<Real, D> *>(frame.boxes);
        const int64_t *ids = frame.ids->data();
        const int64_t *kept_ids = kept_ids_->data();
        const Box<Real, D> *kept_boxes = boxes_.data();
        const uint8_t *kept_layers = layers_.data();
        const int32_t *was = row_of_.data();
        int32_t *row_of = next_row_of_.data();
        int32_t *awake_rows = row_of + kept_;
        const int32_t kept = kept_;
        next_row_of_.fill(kept, NO_ROW);
        int32_t awake = 0;
        int32_t jumps = 0;
        int32_t place = 0;
        for (int32_t row = 0; row < frame.n && awake <= most; row++) {
            if (place >= kept || ids[row] != kept_ids[place]) {
                if (kept_ids_->make_table(allocator_) != CB_OK) {
                    return most + 1;
                }
                const int32_t found = kept_ids_->row_of(ids[row]);
                if (found == NO_ROW) {
                    awake_rows[awake++] = row;
                    continue;
                }
                // Many jumps mean that the rows are shuffled, and to follow those saves nothing.
                if (++jumps > most_jumps) {
                    return most + 1;
                }
                place = found;
            }
            // One that has woken stays awake, since the pairs that it had are forgotten.
            const int32_t sleeps = int32_t(are_alike(boxes[row], kept_boxes[place])) &
                                   int32_t(layer_in(frame, row) == kept_layers[place]) &
                                   int32_t(was[place] != NO_ROW);
            row_of[place++] = row | (sleeps - 1);
            awake_rows[awake] = row;
            awake += 1 - sleeps;
        }
        return awake;
    }

    const cb_allocator &allocator_;
    Buffer<Box<Real, D>> boxes_;
    Buffer<uint8_t> layers_;
    Buffer<int32_t> row_of_;
    Buffer<int32_t> next_row_of_;
    Ids *kept_ids_ = nullptr;
    const Ids *latest_ids_ = nullptr;
    Layers layers_used_ = 0;
    int32_t kept_ = 0;
    int32_t awake_ = 0;
    int32_t rows_ = 0;
    bool is_followed_ = false;
    bool has_renamed_ = false;
};

} // namespace cbench::CB_TARGET
