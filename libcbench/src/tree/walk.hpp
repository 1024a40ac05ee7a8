// Taking one question through some rows of a scene: down their tree if they have one, and otherwise
// past every box.
#pragma once

#include "closest.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Walk {
  public:
    int64_t tests = 0;

    // If `row_of` is not null, it gives the name of each row, as in Tree::rename.
    Walk(const Scene<Real, D> &scene, Range range, const Tree<Real, D> &tree, const int32_t *row_of)
        : scene_(scene), range_(range), tree_(tree), nodes_(tree.nodes.data()), row_of_(row_of) {}

    // Only these layers count from now on.
    CB_INLINE void want(Layers layers) {
        wanted_ = layers;
        is_choosy_ = ((tree_.is_built() ? tree_.layers_used : scene_.layers_used) & ~layers) != 0;
    }

    // List the question's number beside the row of each box that meets a shape, or else of each
    // that is tested.
    template <class Shape>
    void find_hits(const Shape &shape, int32_t number, bool lists_tests, PairList &found) {
        const Bits always = lists_tests ? ALL_LANES : 0;
        if (!tree_.is_built()) {
            scan([&](const Node<Real, D> &leaf, Bits lanes) {
                if (const Bits hits = lanes & (shape.meeting(leaf.boxes) | always); hits != 0) {
                    report(number, leaf, hits, found);
                }
            });
            return;
        }
        int32_t waiting[(Tree<Real, D>::MOST_DEPTH + 1) * LANES];
        waiting[0] = tree_.root;
        for (int count = 1; count > 0;) {
            const int32_t link = waiting[--count];
            const Node<Real, D> &node = nodes_[number_in(link)];
            const Bits hits = wanted_lanes(link) & shape.meeting(node.boxes);
            if (is_leaf(link)) {
                report(number, node, hits | (lanes_in(link) & always), found);
            } else {
                prefetch_leaves(link);
                store_chosen(waiting + count, hits, load(node.below));
                count += count_bits(hits);
            }
        }
    }

    // `closest` is a FirstHit or some Neighbours.
    template <class Closest> CB_INLINE void find_closest(Closest &closest) {
        if (tree_.is_built()) {
            descend(closest, tree_.root);
        } else {
            scan([&](const Node<Real, D> &leaf, Bits lanes) { offer(closest, leaf, lanes); });
        }
    }

  private:
    CB_INLINE Bits wanted_lanes(int32_t link) {
        const Bits lanes = lanes_in(link);
        tests += count_bits(lanes);
        return is_choosy_ ? lanes & tree_.layers[number_in(link)].lanes_with(wanted_) : lanes;
    }

    // A node's leaves lie just after it, and in a large tree they are seldom in the cache.
    CB_INLINE void prefetch_leaves(int32_t link) const {
        const Node<Real, D> *node = nodes_ + number_in(link);
        if (is_leaf(node->below[0])) {
            prefetch(node + 1, count_bits(lanes_in(link)));
        }
    }

    template <class Visit> void scan(const Visit &visit) {
        tests += range_.count();
        for (int32_t at = range_.first; at < range_.stop; at += LANES) {
            Node<Real, D> leaf;
            leaf.boxes = load_rows(scene_.boxes, at, range_.stop);
            const Ints names = row_of_ != nullptr ? load(row_of_ + at) : counting_from(at);
            store(leaf.below, names);
            Bits lanes = first_lanes(range_.stop - at) & less(splat(NO_ROW), names);
            if (is_choosy_) {
                for (int lane = 0; lane < lesser(LANES, range_.stop - at); lane++) {
                    lanes &= ~(Bits(!has_layer(wanted_, scene_.layers[at + lane])) << lane);
                }
            }
            visit(leaf, lanes);
        }
    }

    CB_INLINE static void report(int32_t number, const Node<Real, D> &leaf, Bits hits,
                                 PairList &found) {
        if (int32_t *pairs = found.room_for(LANES); pairs != nullptr) {
            store_interleaved(pairs, splat(number), compress(hits, load(leaf.below)));
            found.add(count_bits(hits));
        }
    }

    template <class Closest>
    CB_INLINE static void offer(Closest &closest, const Node<Real, D> &leaf, Bits lanes) {
        using Key = typename Closest::Key;
        const Reals<Key> keys = closest.keys(leaf, lanes);
        for (lanes &= bits_of(keys <= splat(closest.bound())); lanes != 0; lanes &= lanes - 1) {
            const int lane = lowest_bit(lanes);
            closest.offer(leaf, lane, lane_of<Key>(keys, lane), leaf.below[lane]);
        }
    }

    // Visit the closest child first, and then each other that can still hold something better.
    template <class Closest> void descend(Closest &closest, int32_t link) {
        using Key = typename Closest::Key;
        const Node<Real, D> &node = nodes_[number_in(link)];
        Bits lanes = wanted_lanes(link);
        const Reals<Key> keys = closest.keys(node, lanes);
        prefetch_leaves(link);
        while ((lanes &= bits_of(keys <= splat(closest.bound()))) != 0) {
            // Mostly the question begins inside a child, or only one is left, and needs no search.
            Bits closest_lanes = lanes & bits_of(keys <= splat(Key(0)));
            if (closest_lanes == 0) {
                closest_lanes = lanes;
                if ((lanes & (lanes - 1)) != 0) {
                    closest_lanes &=
                        bits_of(keys <= splat(least(select(lanes, keys, splat(Key(ENDLESS))))));
                }
            }
            const int lane = lowest_bit(closest_lanes);
            const Key key = lane_of<Key>(keys, lane);
            const int32_t below = node.below[lane];
            lanes &= ~(Bits{1} << lane);
            // Without this test, a question would visit every box in a pile of identical ones.
            if (closest.may_tie(key)) {
                const int32_t least_row = tree_.least_rows[number_in(below)];
                if (!closest.could_improve(node.box_at(lane), key, least_row)) {
                    continue;
                }
            }
            if (is_leaf(below)) {
                offer(closest, nodes_[number_in(below)], wanted_lanes(below));
            } else {
                descend(closest, below);
            }
        }
    }

    Scene<Real, D> scene_;
    Range range_;
    const Tree<Real, D> &tree_;
    const Node<Real, D> *nodes_;
    const int32_t *row_of_;
    Layers wanted_ = ALL_LAYERS;
    bool is_choosy_ = false;
};

} // namespace cbench::CB_TARGET
