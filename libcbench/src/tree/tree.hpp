// The tree that answers queries, rays and neighbours.
//
// Strips are the quickest way to pairs, but a question can be of any size and anywhere, and a tree
// passes over empty space at any scale. A node holds as many boxes as a vector has lanes: those of
// its children, or in a leaf those of objects. The boxes are sorted by morton.hpp, and a node
// divides its share where the keys' highest bits change, so its children's centres lie in separate
// cells.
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

    [[nodiscard]] CB_INLINE Box<Real, D> box_at(int lane) const { return box_in_lane(boxes, lane); }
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
    Layers layers_used = 0; // Those of the scene when it was built. The awake may since add others.
    Buffer<Node<Real, D>> nodes;
    Buffer<NodeLayers> layers;  // These are kept only if a question can leave out some layer.
    Buffer<int32_t> least_rows; // For each node, the least row below it.

    Tree(Shared &shared, MortonSort<Real, D> &sorter) : shared_(shared), sorter_(sorter) {}

    void clear() { is_built_ = false; }
    [[nodiscard]] bool is_built() const { return is_built_; }

    // The range must hold more than a leaf does.
    [[nodiscard]] bool build(const Scene<Real, D> &scene, Range range) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!rows_.reserve(allocator, range.count() + LANES) ||
            !keys_.reserve(allocator, range.count() + COUNTED) ||
            !sorter_.reserve(allocator, range.count())) {
            return false;
        }
        number_rows(rows_.data(), range);
        store(rows_.data() + range.count(), splat(range.first));
        keys_[0] = keys_[range.count() - 1] = 0; // Equal keys ask for a sort.
        scene_ = scene;
        layers_used = scene.layers_used;
        const int32_t known = shared_.collisions.count;
        has_layers_ =
            !shared_.collisions.all_collide(scene.layers_used, ALL_LAYERS >> (64 - known));
        count_ = 0;
        is_built_ = reserve(2 * range.count() / LANES + 1);
        if (is_built_) {
            root = add({{0, range.count()}, MOST_SORTS}, 0).link;
        }
        return is_built_;
    }

    // Name each box by row_of[row], and drop for good those for which that is NO_ROW. If none is
    // left, the tree must be built again.
    void rename(const Scene<Real, D> &scene, const int32_t *row_of) {
        scene_ = scene;
        const Subtree whole = renamed(root, row_of);
        root = whole.link;
        is_built_ = whole.least_row != INT32_MAX;
    }

    // Write the bounds of each leaf, and count them.
    CB_SELDOM int64_t write_leaves(int32_t link, Box<double, D> *cells) const {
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

    // `row_of` is null if the tree has not been renamed.
    [[nodiscard]] const char *fault(const Scene<Real, D> &scene, Range range,
                                    const int32_t *row_of) const {
        RowCheck check;
        if (row_of != nullptr) {
            for (int32_t row = range.first; row < range.stop; row++) {
                if (row_of[row] == NO_ROW) {
                    check.add(row);
                }
            }
        }
        Subtree whole = EMPTY;
        if (is_built_ && !(is_sound(scene, row_of, root, 0, check, whole) && check.is(range))) {
            return "the tree does not hold each row once, within the bounds and layers of its "
                   "nodes";
        }
        return nullptr;
    }

  private:
    static constexpr int MOST_SORTS = 16;
    static constexpr int32_t COUNTED = 32; // So few keys are compared all at once.
    static constexpr int32_t PREFETCHED =
        32 * LANES; // The boxes of such a span are asked for together.
    static constexpr int EVEN_DEPTH = MOST_DEPTH - 16; // Below this, spans are only halved.

    struct Span {
        Range items;
        int sorts_left;
    };

    struct Subtree {
        int32_t link;
        int32_t least_row;
        Layers layers;
        Box<Real, D> bounds;
    };

    // Clang before version 16 takes C++14 by default, where this is not inline by itself.
    // NOLINTNEXTLINE(readability-redundant-inline-specifier)
    static inline constexpr Subtree EMPTY{0, INT32_MAX, 0, {}};

    bool reserve(int32_t count) {
        const cb_allocator &allocator = shared_.options.allocator;
        return nodes.reserve(allocator, count, count_) &&
               least_rows.reserve(allocator, count, count_) &&
               first_items_.reserve(allocator, count, count_) &&
               (!has_layers_ || layers.reserve(allocator, count, count_));
    }

    // How many of some ascending keys are below a value. No step branches on a key.
    CB_INLINE static int32_t count_below(const int32_t *keys, int32_t count, int32_t value) {
        int32_t first = 0;
        for (; count > COUNTED; count -= count / 2) {
            first += count / 2 * int32_t(keys[first + count / 2] < value);
        }
        uint64_t below = 0;
        for (int32_t at = 0; at < COUNTED; at += LANES) {
            below |= uint64_t{less(load(keys + first + at), splat(value))} << at;
        }
        return first + lowest_bit(~below | uint64_t{1} << count);
    }

    // Cut a span in two, and return the second.
    Span split(Span &span, int depth) {
        const int32_t count = span.items.count();
        int32_t *keys = keys_.data() + span.items.first;
        if (keys[0] == keys[count - 1] && span.sorts_left > 0) {
            sorter_.sort(scene_.boxes, rows_.data() + span.items.first, keys, count);
            span.sorts_left--;
        }
        const int32_t differing = keys[0] ^ keys[count - 1];
        int32_t before = 0;
        if (differing == 0 || depth >= EVEN_DEPTH) {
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

    CB_NOINLINE Subtree add(const Span &span, int depth) {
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
        Subtree children[LANES];
        for (int lane = 0; lane < used; lane++) {
            is_built_ = is_built_ && reserve(count_ + 1);
            if (!is_built_) {
                return EMPTY;
            }
            const Range items = spans[lane].items;
            if (span.items.count() > PREFETCHED && items.count() <= PREFETCHED) {
                for (int32_t k = items.first; k < items.stop; k++) {
                    prefetch(scene_.boxes + rows_[k]);
                }
            }
            if (items.count() > LANES) {
                children[lane] = add(spans[lane], depth + 1);
            } else {
                first_items_[count_] = items.first;
                children[lane] = fill_leaf(count_++, items.count(), rows_.data() + items.first);
            }
        }
        return fill_node(number, children, used);
    }

    CB_NOINLINE Subtree renamed(int32_t link, const int32_t *row_of) {
        const int32_t number = number_in(link);
        const int lanes = count_bits(lanes_in(link));
        int used = 0;
        if (is_leaf(link)) {
            int32_t *own = rows_.data() + first_items_[number];
            int32_t names[LANES] = {};
            for (int lane = 0; lane < lanes; lane++) {
                own[used] = own[lane];
                names[used] = row_of[own[lane]];
                used += int(names[used] != NO_ROW);
            }
            return used > 0 ? fill_leaf(number, used, names) : EMPTY;
        }
        Subtree children[LANES];
        for (int lane = 0; lane < lanes; lane++) {
            children[used] = renamed(nodes[number].below[lane], row_of);
            used += int(children[used].least_row != INT32_MAX);
        }
        return used > 0 ? fill_node(number, children, used) : EMPTY;
    }

    CB_INLINE Subtree fill_node(int32_t number, const Subtree *children, int used) {
        Node<Real, D> &node = nodes[number];
        Subtree whole{make_link(number, used, false), INT32_MAX, 0, {}};
        Box<Real, D> bounds[LANES];
        for (int lane = 0; lane < used; lane++) {
            bounds[lane] = children[lane].bounds;
            node.below[lane] = children[lane].link;
            whole.layers |= children[lane].layers;
            whole.least_row = lesser(whole.least_row, children[lane].least_row);
        }
        if (has_layers_) {
            for (int lane = 0; lane < used; lane++) {
                layers[number].set(lane, children[lane].layers);
            }
        }
        node.boxes = gather(bounds, LANE_NUMBERS, used);
        whole.bounds = bounds_of(node.boxes);
        least_rows[number] = whole.least_row;
        return whole;
    }

    // `names` are what answers are to call the leaf's boxes.
    CB_INLINE Subtree fill_leaf(int32_t number, int used, const int32_t *names) {
        const int32_t *rows = rows_.data() + first_items_[number];
        Node<Real, D> &node = nodes[number];
        Subtree leaf{make_link(number, used, true), INT32_MAX, 0, {}};
        prefetch(&node + 8, 1);
        store(node.below, load(names));
        for (int lane = 0; lane < LANES; lane++) {
            leaf.least_row = lesser(leaf.least_row, names[lesser(lane, used - 1)]);
        }
        if (has_layers_) {
            for (int lane = 0; lane < used; lane++) {
                const Layers own = Layers{1} << scene_.layers[rows[lane]];
                layers[number].set(lane, own);
                leaf.layers |= own;
            }
        }
        const Boxes<Real, D> boxes = only_lanes(first_lanes(used), gather(scene_.boxes, rows));
        node.boxes = boxes;
        leaf.bounds = bounds_of(boxes);
        least_rows[number] = leaf.least_row;
        return leaf;
    }

    CB_SELDOM bool is_sound(const Scene<Real, D> &scene, const int32_t *row_of, int32_t link,
                            int depth, RowCheck &check, Subtree &whole) const {
        const Node<Real, D> &node = nodes[number_in(link)];
        whole.bounds = bounds_of(node.boxes);
        for (int lane = 0; lane < count_bits(lanes_in(link)); lane++) {
            const int32_t below = node.below[lane];
            Subtree own = EMPTY;
            if (is_leaf(link)) {
                const int32_t row = rows_[first_items_[number_in(link)] + lane];
                own = {0, below, Layers{1} << scene.layers[row], scene.boxes[row]};
                check.add(below == (row_of != nullptr ? row_of[row] : row) ? row : NO_ROW);
            } else if (depth == MOST_DEPTH ||
                       !is_sound(scene, row_of, below, depth + 1, check, own)) {
                return false;
            }
            const bool has_them =
                !has_layers_ || (layers[number_in(link)].lanes_with(own.layers) >> lane & 1) != 0;
            if (!has_them || !contains(node.box_at(lane), own.bounds) ||
                !contains(own.bounds, node.box_at(lane))) {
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
    Buffer<int32_t> rows_;
    Buffer<int32_t> keys_;
    Buffer<int32_t> first_items_; // For each leaf, where its rows begin.
    int32_t count_ = 0;
    bool has_layers_ = false;
    bool is_built_ = false;
};

} // namespace cbench::CB_TARGET
