// The tree that answers queries, rays and neighbours.
//
// Strips are the quickest way to pairs, but a question can be of any size and anywhere, and a tree
// skips empty space at any scale. A node holds as many boxes as a vector has lanes: the bounds of
// its children, or in a leaf the boxes of objects. The boxes are sorted by morton.hpp, and a node
// splits its range where the keys' highest bits change, so its children's centres lie in separate
// cells.
#pragma once

#include "morton.hpp"

namespace cbench::CB_TARGET {

// A link packs a node's index, how many lanes the node uses, and whether it is a leaf.
CB_INLINE int32_t make_link(int32_t index, int lanes, bool leaf) {
    return index << 5 | (lanes - 1) << 1 | int32_t(leaf);
}
CB_INLINE int32_t node_index(int32_t link) { return link >> 5; }
CB_INLINE Bits lanes_in(int32_t link) { return (Bits{2} << (link >> 1 & 15)) - 1; }
CB_INLINE bool is_leaf(int32_t link) { return (link & 1) != 0; }
CB_INLINE Bits leaf_lanes(Ints links) { return equal(links & splat(1), splat(1)); }

template <class Real, int D> struct Node {
    Boxes<Real, D> boxes;
    int32_t children[LANES]; // These are links, or in a leaf the rows of objects.

    [[nodiscard]] CB_INLINE Box<Real, D> box_at(int lane) const { return box_in_lane(boxes, lane); }
};

// This holds the 64-bit mask of the layers under each lane of a node, in two 32-bit halves.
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
    static constexpr int MAX_DEPTH = 64;

    int32_t root = 0;
    // These are the scene's layers when the tree was built. Awake objects may add others later.
    Layers layers_used = 0;
    Buffer<Node<Real, D>> nodes;
    Buffer<NodeLayers> layers; // These are stored only if the scene has several layers.
    Buffer<int32_t> min_rows;  // This holds the smallest row under each node.

    Tree(Shared &shared, MortonSort<Real, D> &sorter) : shared_(shared), sorter_(sorter) {}

    void clear() { is_built_ = false; }
    [[nodiscard]] bool is_built() const { return is_built_; }

    // The range must hold more boxes than one leaf. Return false if there is no memory.
    [[nodiscard]] bool build(const Scene<Real, D> &scene, Range range,
                             const Stretch &stretch = {}) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!rows_.reserve(allocator, range.count() + LANES) ||
            !keys_.reserve(allocator, range.count() + LINEAR_SEARCH_KEYS) ||
            !sorter_.reserve(allocator, range.count())) {
            return false;
        }
        fill_with_range(rows_.data(), range);
        store(rows_.data() + range.count(), splat(range.first));
        keys_[0] = keys_[range.count() - 1] = 0; // Equal end keys make `split` sort the range.
        scene_ = scene;
        stretch_ = stretch;
        layers_used = scene.layers_used;
        has_layers_ = (layers_used & (layers_used - 1)) != 0;
        count_ = 0;
        is_built_ = reserve(2 * range.count() / LANES + 1);
        if (is_built_) {
            root = build_subtree({{0, range.count()}, MAX_SORTS}, 0).link;
        }
        return is_built_;
    }

    // Report each box as row_of[row] from now on, and permanently drop those that map to NO_ROW. If
    // no box is left, the tree must be built again.
    void remap_rows(const Scene<Real, D> &scene, const int32_t *row_of) {
        scene_ = scene;
        const Subtree whole = remap_subtree(root, row_of);
        root = whole.link;
        is_built_ = whole.min_row != INT32_MAX;
    }

    // Write the bounds of each leaf, and return their count.
    CB_COLD int64_t write_leaves(int32_t link, Box<double, D> *cells) const {
        const Node<Real, D> &node = nodes[node_index(link)];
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
            written += write_leaves(node.children[lane], cells + written);
        }
        return written;
    }

    // `row_of` is null if the rows have not been remapped.
    [[nodiscard]] const char *validate(const Scene<Real, D> &scene, Range range,
                                       const int32_t *row_of) const {
        RowChecksum checksum;
        if (row_of != nullptr) {
            for (int32_t row = range.first; row < range.stop; row++) {
                if (row_of[row] == NO_ROW) {
                    checksum.add(row);
                }
            }
        }
        Subtree whole = EMPTY;
        if (is_built_ &&
            !(is_valid(scene, row_of, root, 0, checksum, whole) && checksum.matches(range))) {
            return "the tree does not hold each row once, within the bounds and layers of its "
                   "nodes";
        }
        return nullptr;
    }

  private:
    static constexpr int MAX_SORTS = 16;
    // Up to this many keys are compared all at once.
    static constexpr int32_t LINEAR_SEARCH_KEYS = 32;
    // The boxes of a span up to this size are prefetched together.
    static constexpr int32_t PREFETCH_SPAN = 32 * LANES;
    // From this depth on, spans are split in half, whatever their keys.
    static constexpr int BALANCED_DEPTH = MAX_DEPTH - 16;

    struct Span {
        Range items;
        int sorts_left;
    };

    struct Subtree {
        int32_t link;
        int32_t min_row;
        Layers layers;
        Box<Real, D> bounds;
    };

    // Clang before version 16 takes C++14 by default, where this is not inline by itself.
    // NOLINTNEXTLINE(readability-redundant-inline-specifier)
    static inline constexpr Subtree EMPTY{0, INT32_MAX, 0, {}};

    bool reserve(int32_t count) {
        const cb_allocator &allocator = shared_.options.allocator;
        return nodes.reserve(allocator, count, count_) &&
               min_rows.reserve(allocator, count, count_) &&
               first_items_.reserve(allocator, count, count_) &&
               (!has_layers_ || layers.reserve(allocator, count, count_));
    }

    // Return how many of the ascending keys are less than `value`. No step branches on a key.
    CB_INLINE static int32_t count_below(const int32_t *keys, int32_t count, int32_t value) {
        int32_t first = 0;
        for (; count > LINEAR_SEARCH_KEYS; count -= count / 2) {
            first += count / 2 * int32_t(keys[first + count / 2] < value);
        }
        uint64_t smaller = 0;
        for (int32_t at = 0; at < LINEAR_SEARCH_KEYS; at += LANES) {
            smaller |= uint64_t{less(load(keys + first + at), splat(value))} << at;
        }
        return first + lowest_bit(~smaller | uint64_t{1} << count);
    }

    // Split a span in two. `span` becomes the first part, and the second is returned.
    Span split(Span &span, int depth) {
        const int32_t count = span.items.count();
        int32_t *keys = keys_.data() + span.items.first;
        if (keys[0] == keys[count - 1] && span.sorts_left > 0) {
            sorter_.sort(scene_.boxes, rows_.data() + span.items.first, keys, count, stretch_);
            span.sorts_left--;
        }
        const int32_t differing = keys[0] ^ keys[count - 1];
        int32_t before = 0;
        if (differing == 0 || depth >= BALANCED_DEPTH) {
            span.sorts_left = 0;
            before = (count / 2 + LANES - 1) / LANES * LANES;
        } else {
            const int bit = highest_bit(uint64_t(differing));
            before = count_below(keys, count, keys[count - 1] >> bit << bit);
        }
        const Span second{{span.items.first + before, span.items.stop}, span.sorts_left};
        span.items.stop = second.items.first;
        return second;
    }

    CB_NOINLINE Subtree build_subtree(const Span &span, int depth) {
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
        const int32_t index = count_++;
        Subtree children[LANES];
        for (int lane = 0; lane < used; lane++) {
            is_built_ = is_built_ && reserve(count_ + 1);
            if (!is_built_) {
                return EMPTY;
            }
            const Range items = spans[lane].items;
            if (span.items.count() > PREFETCH_SPAN && items.count() <= PREFETCH_SPAN) {
                for (int32_t k = items.first; k < items.stop; k++) {
                    prefetch(scene_.boxes + rows_[k]);
                }
            }
            if (items.count() > LANES) {
                children[lane] = build_subtree(spans[lane], depth + 1);
            } else {
                first_items_[count_] = items.first;
                children[lane] = fill_leaf(count_++, items.count(), rows_.data() + items.first);
            }
        }
        return fill_node(index, children, used);
    }

    CB_NOINLINE Subtree remap_subtree(int32_t link, const int32_t *row_of) {
        const int32_t index = node_index(link);
        const int lanes = count_bits(lanes_in(link));
        int used = 0;
        if (is_leaf(link)) {
            int32_t *leaf_rows = rows_.data() + first_items_[index];
            int32_t reported_rows[LANES] = {};
            for (int lane = 0; lane < lanes; lane++) {
                leaf_rows[used] = leaf_rows[lane];
                reported_rows[used] = row_of[leaf_rows[lane]];
                used += int(reported_rows[used] != NO_ROW);
            }
            return used > 0 ? fill_leaf(index, used, reported_rows) : EMPTY;
        }
        Subtree children[LANES];
        for (int lane = 0; lane < lanes; lane++) {
            children[used] = remap_subtree(nodes[index].children[lane], row_of);
            used += int(children[used].min_row != INT32_MAX);
        }
        return used > 0 ? fill_node(index, children, used) : EMPTY;
    }

    CB_INLINE Subtree fill_node(int32_t index, const Subtree *children, int used) {
        Node<Real, D> &node = nodes[index];
        Subtree whole{make_link(index, used, false), INT32_MAX, 0, {}};
        Box<Real, D> bounds[LANES];
        for (int lane = 0; lane < used; lane++) {
            bounds[lane] = children[lane].bounds;
            node.children[lane] = children[lane].link;
            whole.layers |= children[lane].layers;
            whole.min_row = lesser(whole.min_row, children[lane].min_row);
        }
        if (has_layers_) {
            for (int lane = 0; lane < used; lane++) {
                layers[index].set(lane, children[lane].layers);
            }
        }
        node.boxes = gather(bounds, LANE_NUMBERS, used);
        whole.bounds = bounds_of(node.boxes);
        min_rows[index] = whole.min_row;
        return whole;
    }

    // `reported_rows` are the rows by which answers name the leaf's boxes.
    CB_INLINE Subtree fill_leaf(int32_t index, int used, const int32_t *reported_rows) {
        const int32_t *rows = rows_.data() + first_items_[index];
        Node<Real, D> &node = nodes[index];
        Subtree leaf{make_link(index, used, true), INT32_MAX, 0, {}};
        prefetch(&node + 8, 1);
        store(node.children, load(reported_rows));
        for (int lane = 0; lane < LANES; lane++) {
            leaf.min_row = lesser(leaf.min_row, reported_rows[lesser(lane, used - 1)]);
        }
        if (has_layers_) {
            for (int lane = 0; lane < used; lane++) {
                const Layers layer_bit = Layers{1} << scene_.layers[rows[lane]];
                layers[index].set(lane, layer_bit);
                leaf.layers |= layer_bit;
            }
        }
        const Boxes<Real, D> boxes = only_lanes(first_lanes(used), gather(scene_.boxes, rows));
        node.boxes = boxes;
        leaf.bounds = bounds_of(boxes);
        min_rows[index] = leaf.min_row;
        return leaf;
    }

    CB_COLD bool is_valid(const Scene<Real, D> &scene, const int32_t *row_of, int32_t link,
                          int depth, RowChecksum &checksum, Subtree &whole) const {
        const Node<Real, D> &node = nodes[node_index(link)];
        whole.bounds = bounds_of(node.boxes);
        for (int lane = 0; lane < count_bits(lanes_in(link)); lane++) {
            const int32_t child = node.children[lane];
            Subtree subtree = EMPTY;
            if (is_leaf(link)) {
                const int32_t row = rows_[first_items_[node_index(link)] + lane];
                subtree = {0, child, Layers{1} << scene.layers[row], scene.boxes[row]};
                checksum.add(child == (row_of != nullptr ? row_of[row] : row) ? row : NO_ROW);
            } else if (depth == MAX_DEPTH ||
                       !is_valid(scene, row_of, child, depth + 1, checksum, subtree)) {
                return false;
            }
            const bool has_layer_bits =
                !has_layers_ ||
                (layers[node_index(link)].lanes_with(subtree.layers) >> lane & 1) != 0;
            if (!has_layer_bits || !contains(node.box_at(lane), subtree.bounds) ||
                !contains(subtree.bounds, node.box_at(lane))) {
                return false;
            }
            whole.layers |= subtree.layers;
            whole.min_row = lesser(whole.min_row, subtree.min_row);
        }
        return whole.min_row == min_rows[node_index(link)];
    }

    Shared &shared_;
    MortonSort<Real, D> &sorter_;
    Scene<Real, D> scene_;
    Stretch stretch_;
    Buffer<int32_t> rows_;
    Buffer<int32_t> keys_;
    Buffer<int32_t> first_items_; // This holds the offset in `rows_` of each leaf's first row.
    int32_t count_ = 0;
    bool has_layers_ = false;
    bool is_built_ = false;
};

} // namespace cbench::CB_TARGET
