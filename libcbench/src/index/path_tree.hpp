// A tree of moving boxes, for frames in which the boxes around the paths overlap too much.
//
// A node has bounds at the start of the frame and at its end, which move in a straight line in
// between, as in a time-parameterised R-tree. Objects share a node if they start near each other
// and also end near each other. So the nodes stay small under any smooth motion, such as a turn.
//
// The cost: several times that of strips, for each object.
//
// What defeats it: objects that all jump at random, since few of them are near at both ends.
#pragma once

#include "../strips/report.hpp"
#include "../tree/tree.hpp"
#include "moving_boxes.hpp"
#include "paths.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class PathTree {
  public:
    PathTree(Shared &shared, const Paths<Real, D> &paths) : shared_(shared), paths_(paths) {}

    // Find the pairs among more rows than one leaf holds. This reorders the rows, and reads a
    // vector beyond them.
    void find_pairs(int32_t *rows, int32_t count, const uint8_t *layers, PairList &found) {
        rows_ = rows;
        layers_ = layers;
        node_count_ = leaf_count_ = 0;
        has_memory_ = true;
        root_ = build_subtree({0, count}, 0).link;
        if (!has_memory_) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        shared_.threads.search(leaf_count_, 500, found, [&](Range range, PairList &list) {
            for (int32_t k = range.first; k < range.stop && !list.failed(); k++) {
                const int64_t first = list.count();
                pair_with_later_leaves(leaves_[k], list);
                if (!list.failed() && list.count() > first) {
                    list.truncate(first + paths_.keep_touching(list.rows() + 2 * first,
                                                               list.count() - first));
                }
            }
        });
    }

  private:
    static constexpr int MAX_DEPTH = 48;
    // From this depth on, ranges are split in half as they lie.
    static constexpr int BALANCED_DEPTH = MAX_DEPTH - 16;
    // A range up to this size is split so that its leaves are full.
    static constexpr int32_t SMALL_RANGE = LANES * LANES;

    struct PathNode {
        MovingBoxes<Real, D> boxes;
        NodeLayers layers;
        int32_t children[LANES]; // These are links, or in a leaf the rows of objects.
        int32_t stops[LANES];    // The nodes under each child have indices below this.
    };

    struct Subtree {
        Box<Real, D> start;
        Box<Real, D> end;
        Layers layers;
        int32_t link;
    };

    // This is one side of the boxes, at the start or at the end.
    struct Coordinate {
        const Real *values;
        Real middle;

        [[nodiscard]] CB_INLINE Real of(int32_t row) const { return values[int64_t{2} * D * row]; }
    };

    CB_NOINLINE Coordinate widest_coordinate(Range range) const {
        Coordinate widest{};
        Real max_extent = -1;
        const Box<Real, D> *const frames[] = {paths_.before.data(), paths_.now};
        for (const Box<Real, D> *frame : frames) {
            Boxes<Real, D> least = splat(frame[rows_[range.first]]);
            Boxes<Real, D> greatest = least;
            for (int32_t at = range.first; at < range.stop; at += LANES) {
                const Boxes<Real, D> boxes = gather(frame, rows_ + at, range.stop - at);
                for (int axis = 0; axis < D; axis++) {
                    least.low[axis] = min(least.low[axis], boxes.low[axis]);
                    least.high[axis] = min(least.high[axis], boxes.high[axis]);
                    greatest.low[axis] = max(greatest.low[axis], boxes.low[axis]);
                    greatest.high[axis] = max(greatest.high[axis], boxes.high[axis]);
                }
            }
            for (int side = 0; side < 2 * D; side++) {
                const Real low = reduce_min(side < D ? least.low[side] : least.high[side - D]) / 2;
                const Real high =
                    reduce_max<Real>(side < D ? greatest.low[side] : greatest.high[side - D]) / 2;
                if (high - low > max_extent) {
                    max_extent = high - low;
                    widest = {reinterpret_cast<const Real *>(frame) + side, low + high};
                }
            }
        }
        return widest;
    }

    // Reorder a range's rows for a split, and return how many go in the first part. A split in the
    // middle of the coordinate's values, and not at their median, sets outliers apart.
    int32_t partition(Range range, int depth) {
        int32_t *rows = rows_ + range.first;
        const int32_t count = range.count();
        const int32_t half = (count / 2 + LANES - 1) / LANES * LANES;
        if (depth >= BALANCED_DEPTH) {
            return half;
        }
        const Coordinate coordinate = widest_coordinate(range);
        if (count <= SMALL_RANGE) {
            KeyedRow<Real> keyed[SMALL_RANGE];
            for (int32_t k = 0; k < count; k++) {
                keyed[k] = {coordinate.of(rows[k]), rows[k]};
            }
            quickselect(keyed, count, half);
            for (int32_t k = 0; k < count; k++) {
                rows[k] = keyed[k].row;
            }
            return half;
        }
        int32_t below = 0;
        for (int32_t k = 0; k < count; k++) {
            const int32_t row = rows[k];
            rows[k] = rows[below];
            rows[below] = row;
            below += int32_t(coordinate.of(row) < coordinate.middle);
        }
        return below > 0 && below < count ? below : half;
    }

    CB_NOINLINE Subtree build_subtree(Range range, int depth) {
        const cb_allocator &allocator = shared_.options.allocator;
        has_memory_ = has_memory_ && nodes_.reserve(allocator, node_count_ + 1, node_count_) &&
                      leaves_.reserve(allocator, leaf_count_ + 1, leaf_count_);
        if (!has_memory_) {
            return {};
        }
        const int32_t index = node_count_++;
        if (range.count() <= LANES) {
            return leaves_[leaf_count_++] = fill_leaf(index, range);
        }
        const int32_t max_unsplit = range.count() > SMALL_RANGE ? SMALL_RANGE : LANES;
        Range parts[LANES] = {range};
        int used = 1;
        for (; used < LANES; used++) {
            Range *largest = parts;
            for (int k = 1; k < used; k++) {
                largest = parts[k].count() > largest->count() ? parts + k : largest;
            }
            if (largest->count() <= max_unsplit) {
                break;
            }
            parts[used] = {largest->first + partition(*largest, depth), largest->stop};
            largest->stop = parts[used].first;
        }
        PathNode node{};
        Box<Real, D> starts[LANES];
        Box<Real, D> ends[LANES];
        Layers layers = 0;
        for (int lane = 0; lane < used; lane++) {
            const Subtree child = build_subtree(parts[lane], depth + 1);
            starts[lane] = child.start;
            ends[lane] = child.end;
            layers |= child.layers;
            node.layers.set(lane, child.layers);
            node.children[lane] = child.link;
            node.stops[lane] = node_count_;
        }
        node.boxes = {gather(starts, LANE_NUMBERS, used), gather(ends, LANE_NUMBERS, used)};
        nodes_[index] = node;
        return subtree_of(node, layers, make_link(index, used, false));
    }

    Subtree fill_leaf(int32_t index, Range range) {
        PathNode &leaf = nodes_[index];
        Layers layers = 0;
        for (int lane = 0; lane < LANES; lane++) {
            const int32_t row = rows_[lesser(range.first + lane, range.stop - 1)];
            leaf.children[lane] = row;
            leaf.layers.set(lane, Layers{1} << layers_[row]);
            layers |= Layers{1} << layers_[row];
        }
        leaf.boxes = {scaled_and_padded(gather(paths_.before.data(), leaf.children)),
                      scaled_and_padded(gather(paths_.now, leaf.children))};
        return subtree_of(leaf, layers, make_link(index, range.count(), true));
    }

    CB_NOINLINE static Subtree subtree_of(const PathNode &node, Layers layers, int32_t link) {
        return {bounds_of(node.boxes.start), bounds_of(node.boxes.end), layers, link};
    }

    // Find the pairs within a leaf, and those with the leaves that come after it.
    void pair_with_later_leaves(const Subtree &leaf, PairList &found) const {
        const MovingBoxes<Real, D> bounds{splat(leaf.start), splat(leaf.end)};
        const Layers partners = shared_.collisions.partners_of(leaf.layers);
        const Ints index = splat(node_index(leaf.link));
        int32_t stack[(MAX_DEPTH + 1) * LANES];
        stack[0] = root_;
        for (int count = 1; count > 0;) {
            const PathNode &node = nodes_[node_index(stack[--count])];
            Bits lanes = less(index, load(node.stops)) & node.layers.lanes_with(partners) &
                         may_touch(bounds, node.boxes);
            found.tests += LANES;
            for (; lanes != 0; lanes &= lanes - 1) {
                const int lane = lowest_bit(lanes);
                if (is_leaf(node.children[lane])) {
                    pair_leaves(leaf.link, node.children[lane], node.boxes.splat_lane(lane), found);
                } else {
                    stack[count++] = node.children[lane];
                }
            }
        }
    }

    CB_INLINE void pair_leaves(int32_t link, int32_t other_link,
                               const MovingBoxes<Real, D> &other_bounds, PairList &found) const {
        const PathNode &leaf = nodes_[node_index(link)];
        const PathNode &other = nodes_[node_index(other_link)];
        Bits lanes = lanes_in(link) & may_touch(other_bounds, leaf.boxes);
        found.tests += int64_t{LANES} * (1 + count_bits(lanes));
        for (; lanes != 0; lanes &= lanes - 1) {
            const int lane = lowest_bit(lanes);
            const Bits done = link == other_link ? first_lanes(lane + 1) : 0;
            const Bits hits =
                lanes_in(other_link) & ~done & may_touch(leaf.boxes.splat_lane(lane), other.boxes);
            if (hits != 0) {
                report(leaf.children[lane], other, hits, found);
            }
        }
    }

    CB_NOINLINE void report(int32_t row, const PathNode &leaf, Bits hits, PairList &found) const {
        hits &= leaf.layers.lanes_with(shared_.collisions.masks[layers_[row]]);
        if (int32_t *pairs = found.reserve_pairs(LANES); pairs != nullptr) {
            found.add(Reporter<Real, D>::write(pairs, row, load(leaf.children), hits));
        }
    }

    Shared &shared_;
    const Paths<Real, D> &paths_;
    int32_t *rows_ = nullptr;
    const uint8_t *layers_ = nullptr;
    Buffer<PathNode> nodes_;
    Buffer<Subtree> leaves_;
    int32_t node_count_ = 0;
    int32_t leaf_count_ = 0;
    int32_t root_ = 0;
    bool has_memory_ = true;
};

} // namespace cbench::CB_TARGET
