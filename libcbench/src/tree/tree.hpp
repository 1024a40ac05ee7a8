// The tree that answers queries, rays and neighbours.
//
// Strips are the quickest way to pairs, but a question can be of any size and anywhere, and a tree
// passes over empty space at any scale. A node holds as many boxes as a vector has lanes: those of
// its children, or in a leaf those of objects. The boxes are sorted by morton.hpp, and a node divides
// its share where the keys' highest bits change, so its children's centres lie in separate cells.
#pragma once

#include "morton.hpp"

namespace cbench::CB_TARGET {

// A link holds a node's number, how many lanes the node uses, and whether it is a leaf.
CB_INLINE int32_t make_link(int32_t number, int lanes, bool leaf) {
    return number << 5 | (lanes - 1) << 1 | int32_t(leaf);
}
CB_INLINE int32_t number_in(int32_t link) { return link >> 5; }
CB_INLINE Bits lanes_in(int32_t link) { return (Bits{2} << (link >> 1 & 15)) - 1; }
CB_INLINE bool is_leaf(int32_t link) { return (link & 1) != 0; }

template <class Real, int D> struct Node {
    Boxes<Real, D> boxes;
    int32_t below[LANES]; // These are links, or in a leaf rows.

    [[nodiscard]] CB_INLINE Box<Real, D> box_at(int lane) const {
        Box<Real, D> box;
        for (int axis = 0; axis < D; axis++) {
            box.low[axis] = lane_of<Real>(boxes.low[axis], lane);
            box.high[axis] = lane_of<Real>(boxes.high[axis], lane);
        }
        return box;
    }
};

// The layers below each lane of a node, in two halves.
struct NodeLayers {
    int32_t low[LANES];
    int32_t high[LANES];

    CB_INLINE void set(int lane, Layers layers) {
        low[lane] = int32_t(uint32_t(layers));
        high[lane] = int32_t(uint32_t(layers >> 32));
    }

    [[nodiscard]] CB_INLINE Bits lanes_with(Layers layers) const {
        const Ints in_low = load(low) & splat(int32_t(uint32_t(layers)));
        const Ints in_high = load(high) & splat(int32_t(uint32_t(layers >> 32)));
        return ~equal(in_low | in_high, splat(0));
    }
};

template <class Real, int D> class Tree {
  public:
    static constexpr int MOST_DEPTH = 64;

    int32_t root = 0;
    Buffer<Node<Real, D>> nodes;
    Buffer<NodeLayers> layers;  // These are kept only if a question can leave out some layer.
    Buffer<int32_t> least_rows; // For each node, the least row below it.

    Tree(Shared &shared, MortonSort<Real, D> &sorter) : shared_(shared), sorter_(sorter) {}

    void clear() { is_built_ = false; }
    [[nodiscard]] bool is_built() const { return is_built_; }

    // The range may not be empty.
    [[nodiscard]] bool build(const Scene<Real, D> &scene, Range range) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!items_.reserve(allocator, range.count()) || !sorter_.reserve(allocator, range.count())) {
            return false;
        }
        for (int32_t k = 0; k < range.count(); k++) {
            items_[k] = Item(range.first) + Item(k);
        }
        scene_ = scene;
        const int32_t known = shared_.collisions.count;
        has_layers_ = !shared_.collisions.all_collide(scene.layers_used, ALL_LAYERS >> (64 - known));
        count_ = 0;
        is_built_ = reserve(2 * range.count() / LANES + 1);
        if (is_built_) {
            root = add({{0, range.count()}, MOST_SORTS}, 0).link;
        }
        return is_built_;
    }

    // Write the bounds of each leaf, and count them.
    int64_t write_leaves(int32_t link, Box<double, D> *cells) const {
        const Node<Real, D> &node = nodes[number_in(link)];
        if (is_leaf(link)) {
            const Box<Real, D> bounds = bounds_of(node.boxes);
            for (int axis = 0; axis < D; axis++) {
                cells->low[axis] = bounds.low[axis];
                cells->high[axis] = bounds.high[axis];
            }
            return 1;
        }
        int64_t written = 0;
        for (int lane = 0; lane < count_bits(lanes_in(link)); lane++) {
            written += write_leaves(node.below[lane], cells + written);
        }
        return written;
    }

    [[nodiscard]] const char *fault(const Scene<Real, D> &scene, Range range) const {
        RowCheck check;
        Subtree whole;
        if (is_built_ && !(is_sound(scene, root, 0, check, whole) && check.is(range))) {
            return "the tree does not hold each row once, within the bounds and layers of its nodes";
        }
        return nullptr;
    }

  private:
    static constexpr int MOST_SORTS = 16;
    static constexpr int EVEN_DEPTH = MOST_DEPTH - 16; // Below this, spans are only halved.

    struct Span {
        Range items;
        int sorts_left;
    };

    struct Subtree {
        int32_t link = 0;
        int32_t least_row = INT32_MAX;
        Layers layers = 0;
        Box<Real, D> bounds;
    };

    bool reserve(int32_t count) {
        const cb_allocator &allocator = shared_.options.allocator;
        return nodes.reserve(allocator, count, count_) && least_rows.reserve(allocator, count, count_) &&
               (!has_layers_ || layers.reserve(allocator, count, count_));
    }

    // Cut a span in two, and return the second.
    Span split(Span &span, int depth) {
        const int32_t count = span.items.count();
        Item *items = items_.data() + span.items.first;
        if (key_in(items[0]) == key_in(items[count - 1]) && span.sorts_left > 0) {
            sorter_.sort(scene_.boxes, items, count);
            span.sorts_left--;
        }
        const uint32_t differing = key_in(items[0]) ^ key_in(items[count - 1]);
        int32_t before = 0;
        if (differing == 0 || depth >= EVEN_DEPTH) {
            span.sorts_left = 0;
            before = (count / 2 + LANES - 1) / LANES * LANES;
        } else {
            // A binary search without branches finds the last item that lacks the highest bit.
            const Item bit = Item{1} << (32 + highest_bit(differing));
            for (int32_t length = count; length > 1; length -= length / 2) {
                before += length / 2 * int32_t((items[before + length / 2] & bit) == 0);
            }
            before++;
        }
        const Span second{{span.items.first + before, span.items.stop}, span.sorts_left};
        span.items.stop = second.items.first;
        return second;
    }

    Subtree add(const Span &span, int depth) {
        if (span.items.count() <= LANES) {
            return add_leaf(span.items, count_++);
        }
        Span spans[LANES] = {span};
        int used = 1;
        for (; used < LANES; used++) {
            int32_t largest = 0;
            for (int k = 0; k < used; k++) {
                largest = greater(largest, spans[k].items.count() * LANES + k);
            }
            if (largest / LANES <= LANES) {
                break;
            }
            spans[used] = split(spans[largest % LANES], depth);
        }
        const int32_t number = count_++;
        Real sides[2 * D * LANES];
        const Columns<Real, D> columns{sides, LANES};
        columns.put(0, splat(no_box<Real, D>()));
        Subtree whole{make_link(number, used, false), INT32_MAX, 0, {}};
        for (int lane = 0; lane < used; lane++) {
            is_built_ = is_built_ && reserve(count_ + 1);
            if (!is_built_) {
                return whole;
            }
            const Subtree own = add(spans[lane], depth + 1);
            for (int axis = 0; axis < D; axis++) {
                columns.low(axis)[lane] = own.bounds.low[axis];
                columns.high(axis)[lane] = own.bounds.high[axis];
            }
            nodes[number].below[lane] = own.link;
            if (has_layers_) {
                layers[number].set(lane, own.layers);
            }
            whole.layers |= own.layers;
            whole.least_row = lesser(whole.least_row, own.least_row);
        }
        nodes[number].boxes = columns.boxes_at(0);
        least_rows[number] = whole.least_row;
        whole.bounds = bounds_of(nodes[number].boxes);
        return whole;
    }

    CB_INLINE Subtree add_leaf(Range range, int32_t number) {
        Node<Real, D> &node = nodes[number];
        Subtree leaf{make_link(number, range.count(), true), INT32_MAX, 0, {}};
        int32_t rows[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            rows[lane] = row_in(items_[lesser(range.first + lane, range.stop - 1)]);
            node.below[lane] = rows[lane];
            leaf.least_row = lesser(leaf.least_row, rows[lane]);
        }
        for (int lane = 0; has_layers_ && lane < LANES; lane++) {
            const Layers own = Layers{1} << scene_.layers[rows[lane]];
            layers[number].set(lane, own);
            leaf.layers |= own;
        }
        const Boxes<Real, D> boxes = gather(scene_.boxes, rows);
        node.boxes = boxes;
        leaf.bounds = bounds_of(boxes);
        least_rows[number] = leaf.least_row;
        return leaf;
    }

    bool is_sound(const Scene<Real, D> &scene, int32_t link, int depth, RowCheck &check,
                  Subtree &whole) const {
        const Node<Real, D> &node = nodes[number_in(link)];
        whole.bounds = bounds_of(node.boxes);
        for (int lane = 0; lane < count_bits(lanes_in(link)); lane++) {
            const int32_t below = node.below[lane];
            Subtree own;
            if (is_leaf(link)) {
                own = {0, below, Layers{1} << scene.layers[below], scene.boxes[below]};
                check.add(below);
            } else if (depth == MOST_DEPTH || !is_sound(scene, below, depth + 1, check, own)) {
                return false;
            }
            const bool has_them = !has_layers_ || (layers[number_in(link)].lanes_with(own.layers) >> lane & 1) != 0;
            if (!has_them || !contains(node.box_at(lane), own.bounds) || !contains(own.bounds, node.box_at(lane))) {
                return false;
            }
            whole.layers |= own.layers;
            whole.least_row = lesser(whole.least_row, own.least_row);
        }
        return whole.least_row == least_rows[number_in(link)];
    }

    Shared &shared_;
    MortonSort<Real, D> &sorter_;
    Scene<Real, D> scene_;
    Buffer<Item> items_;
    int32_t count_ = 0;
    bool has_layers_ = false;
    bool is_built_ = false;
};

} // namespace cbench::CB_TARGET
