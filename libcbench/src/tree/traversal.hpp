// Running one question against some rows of a scene. It descends their tree if that is built, and
// otherwise tests every box.
#pragma once

#include "closest.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Traversal {
  public:
    int64_t tests = 0;

    // If `row_of` is not null, it maps each row to the one to report, as in Tree::remap_rows.
    Traversal(const Scene<Real, D> &scene, Range range, const Tree<Real, D> &tree,
              const int32_t *row_of)
        : scene_(scene), range_(range), tree_(tree), nodes_(tree.nodes.data()), row_of_(row_of) {}

    // From now on, report only the boxes on these layers.
    CB_INLINE void set_layer_filter(Layers layers) {
        layer_filter_ = layers;
        const Layers present = tree_.is_built() ? tree_.layers_used : scene_.layers_used;
        filters_layers_ = (present & ~layers) != 0;
        rejects_all_ = (present & layers) == 0;
    }

    // List the question's number with the row of each box that intersects the shape. With
    // `lists_tests`, list every box that is tested instead.
    template <class Shape>
    void find_hits(const Shape &shape, int32_t number, bool lists_tests, PairList &found) {
        const Bits forced_lanes = lists_tests ? ALL_LANES : 0;
        if (rejects_all_) {
            return;
        }
        if (!tree_.is_built()) {
            scan([&](const Node<Real, D> &leaf, Bits lanes) {
                if (const Bits hits = lanes & (shape.intersects(leaf.boxes) | forced_lanes);
                    hits != 0) {
                    report(number, leaf, hits, found);
                }
            });
            return;
        }
        int32_t stack[(Tree<Real, D>::MAX_DEPTH + 1) * LANES];
        stack[0] = tree_.root;
        for (int count = 1; count > 0;) {
            const int32_t link = stack[--count];
            const Node<Real, D> &node = nodes_[node_index(link)];
            const Bits hits = filtered_lanes(link) & shape.intersects(node.boxes);
            if (is_leaf(link)) {
                report(number, node, hits | (lanes_in(link) & forced_lanes), found);
            } else {
                prefetch_leaves(link);
                compress_store(stack + count, hits, load(node.children));
                count += count_bits(hits);
            }
        }
    }

    // Call visit(k, leaf, lanes) for each leaf that probes[k] overlaps. Return false, and visit
    // none, if there are more than LIMIT. The search is breadth first, so the processor can test
    // many nodes at once, and has no branch to predict.
    template <int LIMIT, class Visit>
    CB_INLINE bool visit_leaves(const Box<Real, D> *probes, int count, const Visit &visit) {
        if (rejects_all_) {
            return true;
        }
        if (!tree_.is_built()) {
            for (int k = 0; k < count; k++) {
                scan([&](const Node<Real, D> &leaf, Bits lanes) { visit(k, leaf, lanes); });
            }
            return true;
        }
        Queue<LIMIT> inner;
        Queue<LIMIT> leaves;
        for (int k = 0; k < count; k++) {
            inner.add(k, 1, splat(tree_.root));
        }
        for (int next = 0; next < inner.count; next++) {
            const int32_t k = inner.probes[next];
            const Node<Real, D> &node = nodes_[node_index(inner.links[next])];
            const Ints children = load(node.children);
            const Bits hits =
                filtered_lanes(inner.links[next]) & overlapping(splat(probes[k]), node.boxes);
            inner.add(k, hits & ~leaf_lanes(children), children);
            leaves.add(k, hits & leaf_lanes(children), children);
            if (greater(inner.count, leaves.count) > LIMIT) {
                return false;
            }
        }
        for (int next = 0; next < leaves.count; next++) {
            prefetch(nodes_ + node_index(leaves.links[next]), 1);
        }
        for (int next = 0; next < leaves.count; next++) {
            const int32_t link = leaves.links[next];
            visit(leaves.probes[next], nodes_[node_index(link)], filtered_lanes(link));
        }
        return true;
    }

    // Do what `find_hits` does, for several small probes at once. The hits come in any order.
    // Return false, and list none, if the probes overlap too many leaves.
    CB_NOINLINE bool find_hits_together(const Box<Real, D> *probes, const int32_t *numbers,
                                        int count, PairList &found) {
        return visit_leaves<MAX_TOGETHER * 16>(
            probes, count, [&](int k, const Node<Real, D> &leaf, Bits lanes) CB_INLINE_LAMBDA {
                report(numbers[k], leaf, lanes & overlapping(splat(probes[k]), leaf.boxes), found);
            });
    }

    static constexpr int MAX_TOGETHER = 32;

    // `closest` is a FirstHit or a NearestNeighbours.
    template <class Closest> CB_INLINE void find_closest(Closest &closest) {
        if (rejects_all_) {
            return;
        }
        if (tree_.is_built()) {
            descend(closest, tree_.root);
        } else {
            scan([&](const Node<Real, D> &leaf, Bits lanes) { offer(closest, leaf, lanes); });
        }
    }

  private:
    // Each entry is a node that a probe overlaps.
    template <int LIMIT> struct Queue {
        int32_t probes[LIMIT + LANES];
        int32_t links[LIMIT + LANES];
        int count = 0;

        CB_INLINE void add(int32_t probe, Bits lanes, Ints children) {
            store(probes + count, splat(probe));
            compress_store(links + count, lanes, children);
            count += count_bits(lanes);
        }
    };

    CB_INLINE Bits filtered_lanes(int32_t link) {
        const Bits lanes = lanes_in(link);
        tests += count_bits(lanes);
        return filters_layers_ ? lanes & tree_.layers[node_index(link)].lanes_with(layer_filter_)
                               : lanes;
    }

    // A node's leaves lie just after it, and in a large tree they are seldom in the cache.
    CB_INLINE void prefetch_leaves(int32_t link) const {
        const Node<Real, D> *node = nodes_ + node_index(link);
        if (is_leaf(node->children[0])) {
            prefetch(node + 1, count_bits(lanes_in(link)));
        }
    }

    template <class Visit> void scan(const Visit &visit) {
        tests += range_.count();
        for (int32_t at = range_.first; at < range_.stop; at += LANES) {
            Node<Real, D> leaf;
            const Bits lanes = load_leaf(at, leaf);
            visit(leaf, lanes);
        }
    }

    // Fill a leaf with consecutive rows, and return the lanes that are to be tested.
    CB_NOINLINE Bits load_leaf(int32_t first, Node<Real, D> &leaf) const {
        leaf.boxes = load_rows(scene_.boxes, first, range_.stop);
        const Ints rows = row_of_ != nullptr ? load(row_of_ + first) : counting_from(first);
        store(leaf.children, rows);
        Bits lanes = first_lanes(range_.stop - first) & less(splat(NO_ROW), rows);
        if (filters_layers_) {
            for (int lane = 0; lane < lesser(LANES, range_.stop - first); lane++) {
                lanes &= ~(Bits(!has_layer(layer_filter_, scene_.layers[first + lane])) << lane);
            }
        }
        return lanes;
    }

    CB_INLINE static void report(int32_t number, const Node<Real, D> &leaf, Bits hits,
                                 PairList &found) {
        if (int32_t *pairs = found.reserve_pairs(LANES); pairs != nullptr) {
            store_interleaved(pairs, splat(number), compress(hits, load(leaf.children)));
            found.add(count_bits(hits));
        }
    }

    template <class Closest>
    CB_INLINE static void offer(Closest &closest, const Node<Real, D> &leaf, Bits lanes) {
        using Key = typename Closest::Key;
        const Reals<Key> keys = closest.keys(leaf, lanes);
        for (lanes &= bits_of(keys <= splat(closest.bound())); lanes != 0; lanes &= lanes - 1) {
            const int lane = lowest_bit(lanes);
            closest.offer(leaf, lane, lane_of<Key>(keys, lane), leaf.children[lane]);
        }
    }

    // Visit the closest child first, and then each other that can still hold something better.
    template <class Closest> void descend(Closest &closest, int32_t link) {
        using Key = typename Closest::Key;
        const Node<Real, D> &node = nodes_[node_index(link)];
        Bits lanes = filtered_lanes(link);
        const Reals<Key> keys = closest.keys(node, lanes);
        prefetch_leaves(link);
        while ((lanes &= bits_of(keys <= splat(closest.bound()))) != 0) {
            // Usually the question starts inside a child, or only one child is left, and then the
            // minimum key need not be computed.
            Bits closest_lanes = lanes & bits_of(keys <= splat(Key(0)));
            if (closest_lanes == 0) {
                closest_lanes = lanes;
                if ((lanes & (lanes - 1)) != 0) {
                    closest_lanes &=
                        bits_of(keys <= splat(reduce_min(select(lanes, keys, splat(Key(INF))))));
                }
            }
            const int lane = lowest_bit(closest_lanes);
            const Key key = lane_of<Key>(keys, lane);
            const int32_t child = node.children[lane];
            lanes &= ~(Bits{1} << lane);
            // Without this test, a question would visit every box in a pile of identical ones.
            if (closest.may_tie(key)) {
                const int32_t min_row = tree_.min_rows[node_index(child)];
                if (!closest.could_improve(node.box_at(lane), key, min_row)) {
                    continue;
                }
            }
            if (is_leaf(child)) {
                offer(closest, nodes_[node_index(child)], filtered_lanes(child));
            } else {
                descend(closest, child);
            }
        }
    }

    Scene<Real, D> scene_;
    Range range_;
    const Tree<Real, D> &tree_;
    const Node<Real, D> *nodes_;
    const int32_t *row_of_;
    Layers layer_filter_ = ALL_LAYERS;
    bool filters_layers_ = false;
    bool rejects_all_ = false;
};

struct RayHit {
    double time;
    int32_t row;
};

// Return a ray's first hit in any of `count` trees.
template <class Real, int D>
CB_NOINLINE RayHit cast_ray(const Questions &rays, int32_t number, Traversal<Real, D> *traversals,
                            int count) {
    const int64_t at = int64_t{D} * number;
    FirstHit<Real, D> hit(rays.coords + at, rays.extra + at);
    for (int k = 0; k < count; k++) {
        traversals[k].find_closest(hit);
    }
    return {hit.time, hit.row};
}

} // namespace cbench::CB_TARGET
