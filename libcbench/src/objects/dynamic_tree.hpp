// An R-tree of the objects that have been inserted or moved one at a time.
//
// The idea: every leaf is at the same depth, and a node that overflows is split in two, as in a
// B-tree. Each object knows its slot. While it stays within the bounds of its leaf, a move only
// rewrites that slot. Otherwise it is inserted again, starting from the lowest node that still
// contains it, and its new leaf is given room for the object to go on as it was going.
//
// The cost: a move takes a constant time on average. An insertion or a question descends a tree
// with about one level for each sixfold growth of the scene.
//
// What defeats it: long boxes that cross each other, since their leaves then overlap.
#pragma once

#include "../base/sorting.hpp"
#include "node.hpp"

namespace cbench {

template <int D> class DynamicTree {
  public:
    using Entry = TreeEntry<D>;
    using Node = TreeNode<D>;

    explicit DynamicTree(const cb_allocator &allocator) : allocator_(allocator) {}

    void clear() {
        root_ = first_free_ = NO_ROW;
        node_count_ = row_count_ = 0;
    }

    [[nodiscard]] bool is_empty() const { return root_ == NO_ROW || nodes_[root_].count == 0; }

    // Make room for any one change to a row. The change itself then cannot fail.
    [[nodiscard]] bool reserve(int32_t row) {
        if (!slots_.reserve(allocator_, row + 1, row_count_)) {
            return false;
        }
        for (; row_count_ <= row; row_count_++) {
            slots_[row_count_] = NO_ROW;
        }
        // A removal may reinsert two entries for each level, and each may split every level.
        const int32_t levels = root_ == NO_ROW ? 1 : nodes_[root_].level + 2;
        if (!nodes_.reserve(allocator_, node_count_ + 2 * levels * levels, node_count_)) {
            return false;
        }
        if (root_ == NO_ROW) {
            root_ = new_node(0);
        }
        return true;
    }

    // Insert an object, or move it if it is in the tree.
    void put(const Entry &object) {
        const int32_t slot = slots_[object.child];
        if (slot == NO_ROW) {
            insert(object, object, root_, 0);
            return;
        }
        Node &leaf = nodes_[slot / FANOUT];
        if (leaf.parent == NO_ROW || entry_at(leaf.parent).encloses(object)) {
            leaf.set_bounds(slot % FANOUT, object);
        } else {
            reinsert(slot, object);
        }
    }

    void remove(int32_t row) {
        if (const int32_t slot = slots_[row]; slot != NO_ROW) {
            slots_[row] = NO_ROW;
            remove_at(slot);
        }
    }

    // The tree must not be empty.
    [[nodiscard]] Entry bounds() const { return nodes_[root_].bounds(); }

    // Call visit(row) for each object on those layers that passes, as all the nodes above it do.
    // `test` gives the lanes of a node that pass. The tree must not be empty.
    template <class Test, class Visit>
    void visit_passing(Layers layers, const Test &test, const Visit &visit) const {
        int32_t pending[MAX_LEVELS * FANOUT];
        pending[0] = root_;
        for (int count = 1; count > 0;) {
            const Node &node = nodes_[pending[--count]];
            Bits lanes = test(node) & node.lanes_on(layers);
            for (; lanes != 0; lanes &= lanes - 1) {
                const int32_t child = node.children[lowest_bit(lanes)];
                if (node.level == 0) {
                    visit(child);
                } else {
                    prefetch(&nodes_[child], 1);
                    pending[count++] = child;
                }
            }
        }
    }

    // Call visit(row, key) for each object whose key is at most `bound`, which a visit may lower.
    // key_of(box) must not rise as a box grows. The tree must not be empty.
    template <class KeyOf, class Visit>
    void visit_closest(Layers layers, const double &bound, const KeyOf &key_of, const Visit &visit,
                       int32_t index = NO_ROW) const {
        const Node &node = nodes_[index == NO_ROW ? root_ : index];
        double keys[FANOUT];
        int lanes[FANOUT];
        int count = 0;
        for (Bits left = node.lanes_on(layers); left != 0; left &= left - 1) {
            const int lane = lowest_bit(left);
            keys[lane] = key_of(node.entry(lane).box);
            lanes[count] = lane;
            count += int(keys[lane] <= bound);
        }
        sort(lanes, count, [&](int a, int b) { return keys[a] < keys[b]; });
        for (int k = 0; k < count && keys[lanes[k]] <= bound; k++) {
            if (node.level == 0) {
                visit(node.children[lanes[k]], keys[lanes[k]]);
            } else {
                visit_closest(layers, bound, key_of, visit, node.children[lanes[k]]);
            }
        }
    }

    [[nodiscard]] bool has_row(int32_t row) const {
        return row < row_count_ && slots_[row] != NO_ROW;
    }

    [[nodiscard]] bool holds(const Entry &object) const {
        const int32_t slot = has_row(object.child) ? slots_[object.child] : NO_ROW;
        return slot != NO_ROW && entry_at(slot).child == object.child &&
               entry_at(slot).encloses(object) && object.encloses(entry_at(slot));
    }

    // Return the number of objects, or -1 if an invariant is broken.
    [[nodiscard]] int64_t validate() const { return is_empty() ? 0 : count_valid(root_); }

  private:
    // A node with fewer entries is dissolved, so 20 million objects need at most 16 levels.
    static constexpr int MIN_ENTRIES = 3;
    static constexpr int MAX_LEVELS = 18;
    // A leaf makes room for this many further moves, but for at most a share of its own size.
    static constexpr double MOVES_AHEAD = 4;
    static constexpr double MAX_MARGIN_SHARE = 0.25;

    [[nodiscard]] Entry entry_at(int32_t slot) const {
        return nodes_[slot / FANOUT].entry(slot % FANOUT);
    }

    [[nodiscard]] Entry entry_for(int32_t index) const {
        Entry entry = nodes_[index].bounds();
        entry.child = index;
        return entry;
    }

    // A free node's `parent` is the next free node.
    int32_t new_node(int32_t level) {
        int32_t index = first_free_;
        if (index == NO_ROW) {
            index = node_count_++;
        } else {
            first_free_ = nodes_[index].parent;
        }
        nodes_[index] = {};
        nodes_[index].level = level;
        nodes_[index].parent = NO_ROW;
        return index;
    }

    void free_node(int32_t index) {
        nodes_[index].parent = first_free_;
        first_free_ = index;
    }

    void write(int32_t slot, const Entry &entry) {
        Node &node = nodes_[slot / FANOUT];
        node.set_bounds(slot % FANOUT, entry);
        node.children[slot % FANOUT] = entry.child;
        (node.level == 0 ? slots_[entry.child] : nodes_[entry.child].parent) = slot;
    }

    void reinsert(int32_t slot, const Entry &object) {
        const Node &leaf = nodes_[slot / FANOUT];
        const double max_margin = MAX_MARGIN_SHARE * entry_at(leaf.parent).mean_side();
        Entry room = object;
        for (int side = 0; side < 2 * D; side++) {
            const double ahead = MOVES_AHEAD * (object.box[side] - leaf.sides[side][slot % FANOUT]);
            const double margin = clamped(side < D ? -ahead : ahead, 0.0, max_margin);
            room.box[side] =
                clamped(room.box[side] + (side < D ? -margin : margin), -DBL_MAX, DBL_MAX);
        }
        int32_t start = leaf.parent / FANOUT;
        while (start != root_ && !entry_at(nodes_[start].parent).encloses(object)) {
            start = nodes_[start].parent / FANOUT;
        }
        const bool dissolves = leaf.count <= MIN_ENTRIES;
        remove_at(slot);
        insert(object, room, dissolves ? root_ : start, 0);
    }

    // Add an entry to a node of that level, below `index`. The nodes above it will enclose `room`.
    void insert(const Entry &entry, const Entry &room, int32_t index, int32_t level) {
        while (nodes_[index].level > level) {
            index = nodes_[index].children[cheapest_lane(nodes_[index], entry)];
        }
        for (int32_t slot = nodes_[index].parent; slot != NO_ROW && !entry_at(slot).encloses(room);
             slot = nodes_[slot / FANOUT].parent) {
            Entry grown = entry_at(slot);
            grown.enclose(room);
            nodes_[slot / FANOUT].set_bounds(slot % FANOUT, grown);
        }
        add(index, entry);
    }

    // Choose the lane whose cost grows least, and of those the cheapest.
    static int cheapest_lane(const Node &node, const Entry &entry) {
        const double size = entry.mean_side();
        double scores[FANOUT];
        for (int lane = 0; lane < FANOUT; lane++) {
            double before = 1;
            double after = 1;
            double perimeter_growth = 0;
            for (int axis = 0; axis < D; axis++) {
                const double low = node.sides[axis][lane];
                const double high = node.sides[D + axis][lane];
                const double grown =
                    greater(high, entry.box[D + axis]) - lesser(low, entry.box[axis]);
                before *= high - low + size;
                after *= grown + size;
                perimeter_growth += grown - (high - low);
            }
            // Points on one line have no area, and the last term tells their lanes apart.
            const double squared = perimeter_growth * perimeter_growth;
            scores[lane] = (after - before) + 0x1p-10 * before +
                           (D == 2 ? squared : squared * perimeter_growth);
        }
        int best = 0;
        for (int lane = 1; lane < node.count; lane++) {
            best = scores[lane] < scores[best] ? lane : best;
        }
        return best;
    }

    // The nodes above must already enclose the entry.
    void add(int32_t index, const Entry &entry) {
        Node &node = nodes_[index];
        if (node.count < FANOUT) {
            write(index * FANOUT + node.count++, entry);
            return;
        }
        Entry entries[FANOUT + 1];
        for (int lane = 0; lane < FANOUT; lane++) {
            entries[lane] = node.entry(lane);
        }
        entries[FANOUT] = entry;
        const int kept = partition(entries, node.bounds().mean_side() / 2);
        const int32_t sibling = new_node(node.level);
        node.count = 0;
        for (int k = 0; k <= FANOUT; k++) {
            add(k < kept ? index : sibling, entries[k]);
        }
        if (index == root_) {
            root_ = new_node(node.level + 1);
            add(root_, entry_for(index));
        } else {
            write(node.parent, entry_for(index));
        }
        add(node.parent / FANOUT, entry_for(sibling));
    }

    // Order the entries along the best axis, and return how many go in the first node. A larger
    // `size` prefers nodes that are nearer to square.
    static int partition(Entry (&entries)[FANOUT + 1], double size) {
        double best_cost = INF;
        int best_count = FANOUT / 2;
        int best_axis = 0;
        for (int axis = 0; axis < D; axis++) {
            sort_along(entries, axis);
            double first_costs[FANOUT + 1];
            Entry bounds = entries[0];
            for (int count = 1; count <= FANOUT; count++) {
                first_costs[count] = bounds.cost(size);
                bounds.enclose(entries[count]);
            }
            bounds = entries[FANOUT];
            for (int count = FANOUT; count >= MIN_ENTRIES; count--) {
                bounds.enclose(entries[count]);
                const double cost = first_costs[count] + bounds.cost(size);
                if (FANOUT + 1 - count >= MIN_ENTRIES && cost < best_cost) {
                    best_cost = cost;
                    best_count = count;
                    best_axis = axis;
                }
            }
        }
        sort_along(entries, best_axis);
        return best_count;
    }

    static void sort_along(Entry (&entries)[FANOUT + 1], int axis) {
        sort(entries, FANOUT + 1, [axis](const Entry &a, const Entry &b) {
            return a.box[axis] + a.box[D + axis] < b.box[axis] + b.box[D + axis];
        });
    }

    void remove_at(int32_t slot) {
        const int32_t index = slot / FANOUT;
        Node &node = nodes_[index];
        if (slot % FANOUT < --node.count) {
            write(slot, node.entry(node.count));
        }
        if (index == root_) {
            if (node.level > 0 && node.count == 1) {
                root_ = node.children[0];
                nodes_[root_].parent = NO_ROW;
                free_node(index);
            }
        } else if (node.count < MIN_ENTRIES) {
            const Entry orphans[MIN_ENTRIES - 1] = {node.entry(0), node.entry(1)};
            const int32_t level = node.level;
            const int32_t parent = node.parent;
            free_node(index);
            remove_at(parent);
            for (const Entry &orphan : orphans) {
                insert(orphan, orphan, root_, level);
            }
        } else {
            shrink(index);
        }
    }

    // Make the bounds of a node and of those above it as small as they can be.
    void shrink(int32_t index) {
        while (index != root_) {
            const int32_t slot = nodes_[index].parent;
            const Entry tight = nodes_[index].bounds();
            if (tight.encloses(entry_at(slot))) {
                return;
            }
            index = slot / FANOUT;
            nodes_[index].set_bounds(slot % FANOUT, tight);
        }
    }

    [[nodiscard]] CB_COLD int64_t count_valid(int32_t index) const {
        const Node &node = nodes_[index];
        int64_t total = index == root_ || node.count >= MIN_ENTRIES ? 0 : -1;
        for (int lane = 0; lane < node.count && total >= 0; lane++) {
            const int32_t slot = index * FANOUT + lane;
            const int32_t child = node.children[lane];
            int64_t below = -1;
            if (node.level == 0) {
                below = slots_[child] == slot ? 1 : -1;
            } else if (nodes_[child].parent == slot && nodes_[child].level == node.level - 1 &&
                       node.entry(lane).encloses(nodes_[child].bounds())) {
                below = count_valid(child);
            }
            total = below < 0 ? -1 : total + below;
        }
        return total;
    }

    const cb_allocator &allocator_;
    Buffer<Node> nodes_;
    Buffer<int32_t> slots_; // This holds each row's slot, or NO_ROW.
    int32_t node_count_ = 0;
    int32_t row_count_ = 0;
    int32_t root_ = NO_ROW;
    int32_t first_free_ = NO_ROW;
};

} // namespace cbench
