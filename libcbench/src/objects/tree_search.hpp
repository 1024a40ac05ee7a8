// Finding the candidates for a question in the dynamic tree, in a world that may wrap.
#pragma once

#include "../base/list.hpp"
#include "../shapes/shape.hpp"
#include "dynamic_tree.hpp"

namespace cbench {

// Return the box around a box's whole move.
inline Shape swept_bounds(Shape box, const Vec3 &move, int dims) {
    for (int axis = 0; axis < dims; axis++) {
        box.box[axis] = greater(box.box[axis] + lesser(move[axis], 0.0), -DBL_MAX);
        box.box[dims + axis] = lesser(box.box[dims + axis] + greater(move[axis], 0.0), DBL_MAX);
    }
    return box;
}

// This estimates when a moving box enters another. Its callers pad the mover against rounding.
template <int D> class SlabTest {
  public:
    SlabTest(const Shape &mover, const Vec3 &move) : mover_(mover) {
        for (int axis = 0; axis < D; axis++) {
            inverse_[axis] = fabs(move[axis]) > MIN_SAFE_LENGTH ? 1 / move[axis] : 0;
        }
    }

    // Return infinity for a miss.
    double operator()(const double *box) const {
        double enter = 0;
        double leave = 1;
        for (int axis = 0; axis < D; axis++) {
            const double to_low = box[axis] - mover_.box[D + axis];
            const double to_high = box[D + axis] - mover_.box[axis];
            if (inverse_[axis] != 0) {
                enter = greater(lesser(to_low * inverse_[axis], to_high * inverse_[axis]), enter);
                leave = lesser(greater(to_low * inverse_[axis], to_high * inverse_[axis]), leave);
            } else if (to_low > MIN_SAFE_LENGTH || to_high < -MIN_SAFE_LENGTH) {
                return INF;
            }
        }
        return enter <= leave ? enter : INF;
    }

  private:
    const Shape &mover_;
    double inverse_[D];
};

template <int D> class TreeSearch {
  public:
    TreeSearch(const DynamicTree<D> &tree, const World &world, Layers layers, List<int32_t> &rows)
        : tree_(tree), world_(world), layers_(layers), rows_(rows) {}

    // Add the rows whose bounds a box may touch on its move, which may be zero. In a world that
    // wraps, a row may be added more than once.
    void add_rows_on(const Shape &box, const Vec3 &move) const {
        if (tree_.is_empty()) {
            return;
        }
        if (!world_.wraps()) {
            add_rows_directly(box, move);
            return;
        }
        int pieces = 1;
        for (int axis = 0; axis < D; axis++) {
            pieces =
                greater(pieces, int(lesser(4 * fabs(move[axis]) * world_.inverse[axis], 1e6)) + 1);
        }
        for (int piece = 0; piece < pieces; piece++) {
            add_rows_of_copies(moved_by(box, (double(piece) / pieces) * move, D),
                               (1.0 / pieces) * move);
        }
    }

  private:
    void add_rows_directly(const Shape &box, const Vec3 &move) const {
        const auto add = [this](int32_t row) { rows_.push(row); };
        if (move.is_zero()) {
            const auto overlaps = [&](const TreeNode<D> &node) {
                return node.lanes_overlapping(box.box);
            };
            tree_.visit_passing(layers_, overlaps, add);
            return;
        }
        const Shape bounds = swept_bounds(box, move, D);
        const SlabTest<D> entry_time(box, move);
        const auto is_on_path = [&](const TreeNode<D> &node) {
            Bits passing = 0;
            Bits lanes = node.lanes_overlapping(bounds.box) & node.lanes_on(ALL_LAYERS);
            for (; lanes != 0; lanes &= lanes - 1) {
                const int lane = lowest_bit(lanes);
                passing |= Bits(entry_time(node.entry(lane).box) <= 1) << lane;
            }
            return passing;
        };
        tree_.visit_passing(layers_, is_on_path, add);
    }

    // The tree's boxes begin in the world, and may reach one lap beyond it. So the mover is brought
    // into the world, and is tried a lap to either side too.
    CB_NOINLINE void add_rows_of_copies(Shape box, Vec3 move) const {
        int copies = 1;
        bool has_copies[D];
        for (int axis = 0; axis < D; axis++) {
            has_copies[axis] = world_.wraps(axis);
            if (has_copies[axis]) {
                move_into_world(world_, box.box, axis);
                if (box.box[D + axis] - box.box[axis] > world_.length[axis] / 4) {
                    box = swept_bounds(box, move[axis] * normal_of(D + axis, D), D);
                    move[axis] = 0;
                }
                copies *= 3;
            }
        }
        const TreeEntry<D> extent = tree_.bounds();
        for (int copy = 0; copy < copies; copy++) {
            Vec3 shift;
            for (int axis = 0, digits = copy; axis < D; axis++) {
                if (has_copies[axis]) {
                    shift[axis] = (digits % 3 - 1) * world_.length[axis];
                    digits /= 3;
                }
            }
            const Shape shifted = moved_by(box, shift, D);
            const Shape bounds = swept_bounds(shifted, move, D);
            bool reaches_tree = true;
            for (int axis = 0; axis < D; axis++) {
                reaches_tree = reaches_tree && bounds.box[axis] <= extent.box[D + axis] &&
                               extent.box[axis] <= bounds.box[D + axis];
            }
            if (reaches_tree) {
                add_rows_directly(shifted, move);
            }
        }
    }

    const DynamicTree<D> &tree_;
    const World &world_;
    Layers layers_;
    List<int32_t> &rows_;
};

} // namespace cbench
