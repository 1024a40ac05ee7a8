// Taking one question through some rows of a scene: down their tree if they have one, and otherwise
// past every box.
#pragma once

#include "closest.hpp"

namespace cbench::CB_TARGET {

// How the places of a snapshot turn into the rows of the latest frame.
struct Renaming {
    const int32_t *row_of = nullptr; // It is null if they are alike. NO_ROW marks one that has left.
    bool keeps_order = true;

    [[nodiscard]] CB_INLINE int32_t operator()(int32_t place) const {
        return row_of == nullptr ? place : row_of[place];
    }

    // Given the least of some places, a row that none of them is below.
    [[nodiscard]] int32_t least(int32_t place) const {
        return keeps_order ? greater((*this)(place), 0) : 0;
    }
};

template <class Real, int D> class Walk {
  public:
    int64_t tests = 0;

    Walk(const Scene<Real, D> &scene, Range range, const Tree<Real, D> &tree, Renaming renaming)
        : scene_(scene), range_(range), tree_(tree), nodes_(tree.nodes.data()), renaming_(renaming) {}

    // Only these layers count from now on.
    CB_INLINE void want(Layers layers) {
        wanted_ = layers;
        is_choosy_ = (scene_.layers_used & ~layers) != 0;
    }

    // List the question's number beside the row of each box that meets a probe or a ball, or
    // else of each that is tested.
    template <class Shape>
    void find_hits(const Shape &shape, int32_t number, bool lists_tests, PairList &found) {
        const Bits always = lists_tests ? ALL_LANES : 0;
        if (!tree_.is_built()) {
            scan([&](const Node<Real, D> &leaf, Bits lanes) {
                report(number, leaf, lanes & (shape.meeting(leaf.boxes) | always), found);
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

    template <class Visit> void scan(const Visit &visit) {
        tests += range_.count();
        for (int32_t at = range_.first; at < range_.stop; at += LANES) {
            Node<Real, D> leaf;
            leaf.boxes = load_rows(scene_.boxes, at, range_.stop);
            store(leaf.below, counting_from(at));
            Bits lanes = first_lanes(range_.stop - at);
            for (int lane = 0; is_choosy_ && lane < lesser(LANES, range_.stop - at); lane++) {
                lanes &= ~(Bits(!has_layer(wanted_, scene_.layers[at + lane])) << lane);
            }
            visit(leaf, lanes);
        }
    }

    CB_INLINE void report(int32_t number, const Node<Real, D> &leaf, Bits hits, PairList &found) const {
        int32_t *pairs = found.room_for(LANES);
        if (pairs == nullptr) {
            return;
        }
        if (renaming_.row_of == nullptr) {
            store_interleaved(pairs, splat(number), compress(hits, load(leaf.below)));
            found.add(count_bits(hits));
            return;
        }
        int64_t written = 0;
        for (; hits != 0; hits &= hits - 1) {
            pairs[2 * written] = number;
            pairs[2 * written + 1] = renaming_.row_of[leaf.below[lowest_bit(hits)]];
            written += int64_t(pairs[2 * written + 1] != NO_ROW);
        }
        found.add(written);
    }

    template <class Closest>
    CB_INLINE void offer(Closest &closest, const Node<Real, D> &leaf, Bits lanes) const {
        using Key = typename Closest::Key;
        const Reals<Key> keys = closest.keys(leaf, lanes);
        for (lanes &= bits_of(keys <= splat(closest.bound())); lanes != 0; lanes &= lanes - 1) {
            const int lane = lowest_bit(lanes);
            if (const int32_t row = renaming_(leaf.below[lane]); row != NO_ROW) {
                closest.offer(leaf, lane, lane_of<Key>(keys, lane), row);
            }
        }
    }

    // Visit the closest child first, and then each other that can still hold something better.
    template <class Closest> void descend(Closest &closest, int32_t link) {
        using Key = typename Closest::Key;
        const Node<Real, D> &node = nodes_[number_in(link)];
        Bits lanes = wanted_lanes(link);
        if (is_leaf(link)) {
            offer(closest, node, lanes);
            return;
        }
        const Reals<Key> keys = closest.keys(node, lanes);
        while ((lanes &= bits_of(keys <= splat(closest.bound()))) != 0) {
            const Key key = least(select(lanes, keys, splat(Key(ENDLESS))));
            const int lane = lowest_bit(lanes & bits_of(keys <= splat(key)));
            const int32_t below = node.below[lane];
            lanes &= ~(Bits{1} << lane);
            // Without this test, a question would visit every box in a pile of identical ones.
            if (closest.may_tie(key)) {
                const int32_t least_row = renaming_.least(tree_.least_rows[number_in(below)]);
                if (!closest.could_improve(node.box_at(lane), key, least_row)) {
                    continue;
                }
            }
            descend(closest, below);
        }
    }

    Scene<Real, D> scene_;
    Range range_;
    const Tree<Real, D> &tree_;
    const Node<Real, D> *nodes_;
    Renaming renaming_;
    Layers wanted_ = ALL_LAYERS;
    bool is_choosy_ = false;
};

} // namespace cbench::CB_TARGET
