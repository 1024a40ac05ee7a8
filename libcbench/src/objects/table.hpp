// The objects of an index that has been changed since its latest update.
//
// A change only writes to this table and marks the row as dirty. The next question brings the
// dynamic tree up to date, so a game that asks only for pairs never builds one. Objects of the
// update that have not changed since are still found through the engine, which has a faster tree.
//
// Answers are ordered by age, and not by row. Rows depend on what was removed earlier, and a game
// that is loaded from a save does not know that.
#pragma once

#include "../base/list.hpp"
#include "../shapes/shape.hpp"
#include "dynamic_tree.hpp"

namespace cbench {

enum class Location : uint8_t { FRAME, DIRTY, TREE };

struct Object {
    Shape shape;
    int32_t rank; // An older object has a lower rank. A free row has NO_ROW.
    uint8_t layer;
    Location location;
};

class ObjectTable {
  public:
    // While this is false, the index holds only the frame of its latest update.
    bool is_active = false;
    bool has_circles = false;    // This stays true after the last circle has gone.
    bool engine_is_stale = true; // The engine does not have the latest changes.

    ObjectTable(ListMemory &memory, const World &world)
        : world_(world), objects_(memory), ids_(memory), by_rank_(memory), free_rows_(memory),
          dirty_rows_(memory), tree_2d_(memory.allocator), tree_3d_(memory.allocator) {}

    void clear() {
        objects_.clear();
        ids_.clear();
        by_rank_.clear();
        free_rows_.clear();
        dirty_rows_.clear();
        with_tree([](auto &tree) { tree.clear(); });
        frame_count_ = wasted_work_ = 0;
        has_circles = false;
        engine_is_stale = true;
    }

    [[nodiscard]] int32_t rows() const { return int32_t(objects_.count()); }
    [[nodiscard]] int64_t count() const { return objects_.count() - free_rows_.count(); }
    [[nodiscard]] bool has_frame_objects() const { return frame_count_ > 0; }
    [[nodiscard]] bool has_ids_left() const { return last_id_ < INT64_MAX; }
    [[nodiscard]] int64_t id_of(int32_t row) const { return ids_[row]; }
    const Object &operator[](int32_t row) const { return objects_[row]; }

    [[nodiscard]] bool holds(int32_t row) const {
        return row >= 0 && row < rows() && objects_[row].rank != NO_ROW;
    }

    // Make room to add so many objects. No other change to the table needs memory.
    [[nodiscard]] bool reserve(int32_t extra) {
        const int64_t total = objects_.count() + extra;
        return objects_.reserve(total) && ids_.reserve(total) && free_rows_.reserve(total) &&
               dirty_rows_.reserve(total) && by_rank_.reserve(by_rank_.count() + extra);
    }

    // Add the next row of the engine's frame.
    void adopt(const Shape &shape, uint8_t layer, int64_t id) {
        objects_.push({shape, rows(), layer, Location::FRAME});
        by_rank_.push(rows() - 1);
        ids_.push(id);
        last_id_ = greater(id, last_id_);
        has_circles = has_circles || shape.radius > 0;
        frame_count_++;
    }

    int32_t insert(const Shape &shape, uint8_t layer) {
        if (free_rows_.is_empty()) {
            free_rows_.push(rows());
            objects_.push({{}, NO_ROW, 0, Location::TREE});
            ids_.push(0);
        }
        const int32_t row = free_rows_.pop();
        objects_[row].rank = int32_t(by_rank_.count());
        by_rank_.push(row);
        ids_[row] = ++last_id_;
        change(row, shape, layer);
        return row;
    }

    void change(int32_t row, const Shape &shape, uint8_t layer) {
        objects_[row].shape = shape;
        objects_[row].layer = layer;
        has_circles = has_circles || shape.radius > 0;
        mark_dirty(row);
    }

    void remove(int32_t row) {
        by_rank_[objects_[row].rank] = NO_ROW;
        objects_[row].rank = NO_ROW;
        free_rows_.push(row);
        mark_dirty(row);
        if (by_rank_.count() > 2 * count()) {
            compact_ranks();
        }
    }

    // Number the ranks from 0, without gaps, and return the row that has each.
    const int32_t *compact_ranks() {
        if (by_rank_.count() > count()) {
            int32_t rank = 0;
            for (const int32_t row : by_rank_) {
                if (row != NO_ROW) {
                    objects_[row].rank = rank;
                    by_rank_[rank++] = row;
                }
            }
            by_rank_.truncate(rank);
        }
        return by_rank_.begin();
    }

    // Note that the engine has been searched, and gave so many rows that have changed since.
    void note_frame_search(int64_t stale_rows) {
        wasted_work_ += stale_rows + int64_t(2 * frame_count_ < rows());
    }

    // After this, the engine may be given another frame.
    void leave_frame() {
        for (int32_t row = 0; frame_count_ > 0; row++) {
            if (objects_[row].location == Location::FRAME) {
                mark_dirty(row);
            }
        }
    }

    // The tree's boxes depend on the world, so a new world needs this.
    void mark_all_dirty() {
        for (int32_t row = 0; row < rows(); row++) {
            mark_dirty(row);
        }
    }

    // Return false if there is no memory. The rows that are left stay dirty.
    [[nodiscard]] bool update_tree() {
        // The engine is given up once it has wasted as much work as inserting its objects takes.
        if (wasted_work_ > INSERTION_COST * frame_count_) {
            leave_frame();
        }
        bool has_memory = true;
        with_tree([&](auto &tree) {
            while (has_memory && !dirty_rows_.is_empty()) {
                // Many new objects are inserted in a scrambled order, since a tree that is filled
                // along the rows of a tile map gets long, thin nodes.
                const int64_t last = dirty_rows_.count() - 1;
                if (last > 0 && !tree.has_row(dirty_rows_[last])) {
                    const uint64_t hash = uint32_t(uint64_t(last) * 0x9E3779B1U);
                    swap_values(dirty_rows_[int64_t(hash * uint64_t(last) >> 32)],
                                dirty_rows_[last]);
                }
                has_memory = tree.reserve(dirty_rows_[last]);
                if (has_memory) {
                    update_row(tree, dirty_rows_.pop());
                }
            }
        });
        return has_memory;
    }

    template <class Work> void with_tree(const Work &work) {
#ifndef CB_ONLY_2D
        if (world_.dims == 3) {
            work(tree_3d_);
            return;
        }
#endif
        work(tree_2d_);
    }

    // The tree must be up to date.
    [[nodiscard]] CB_COLD const char *validate() {
        bool is_right = true;
        with_tree([&](const auto &tree) {
            int64_t in_frame = 0;
            for (int32_t row = 0; row < rows(); row++) {
                const Object &object = objects_[row];
                in_frame += int(object.location == Location::FRAME);
                if (holds(row)) {
                    is_right =
                        is_right && by_rank_[object.rank] == row &&
                        (object.location == Location::FRAME || tree.holds(entry_of(tree, row)));
                }
            }
            is_right =
                is_right && in_frame == frame_count_ && tree.validate() == count() - in_frame;
        });
        return is_right ? nullptr : "the dynamic tree does not hold each changed object once";
    }

  private:
    // Inserting an object costs about as much as this many wasted results of the engine.
    static constexpr int64_t INSERTION_COST = 8;

    void mark_dirty(int32_t row) {
        Location &location = objects_[row].location;
        if (location != Location::DIRTY) {
            frame_count_ -= int(location == Location::FRAME);
            location = Location::DIRTY;
            dirty_rows_.push(row);
        }
        engine_is_stale = true;
    }

    template <int D> void update_row(DynamicTree<D> &tree, int32_t row) {
        objects_[row].location = Location::TREE;
        if (objects_[row].rank == NO_ROW) {
            tree.remove(row);
        } else {
            tree.put(entry_of(tree, row));
        }
    }

    template <int D> TreeEntry<D> entry_of(const DynamicTree<D> & /*tree*/, int32_t row) const {
        TreeEntry<D> entry{{}, Layers{1} << objects_[row].layer, row};
        memcpy(entry.box, bounds_of(objects_[row].shape, D).box, sizeof entry.box);
        for (int axis = 0; axis < D; axis++) {
            if (world_.wraps(axis)) {
                move_into_world(world_, entry.box, axis);
            }
        }
        return entry;
    }

    const World &world_;
    List<Object> objects_;
    List<int64_t> ids_;
    List<int32_t> by_rank_; // This holds the row of each rank, or NO_ROW if that was removed.
    List<int32_t> free_rows_;
    List<int32_t> dirty_rows_;
    DynamicTree<2> tree_2d_;
    DynamicTree<3> tree_3d_;
    int64_t last_id_ = -1;
    int64_t frame_count_ = 0; // This counts the objects whose location is FRAME.
    int64_t wasted_work_ = 0;
};

} // namespace cbench
