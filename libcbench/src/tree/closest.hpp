// A ray and a search for neighbours both look for the closest boxes. They differ in the key that
// says how close a box is: the time at which the ray enters it, or its distance from the point. The
// classes here keep the best so far, and have the members that walk.hpp calls.
#pragma once

#include "shapes.hpp"
#include "shortlist.hpp"
#include "tree.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class FirstHit {
  public:
    using Key = Real;

    double time = ENDLESS;
    int32_t row = NO_ROW;

    CB_INLINE FirstHit(const double *start, const double *end) : ray_(start, end) {}

    CB_INLINE Reals<Key> keys(const Node<Real, D> &node, Bits &lanes) const {
        return ray_.estimates(node.boxes, lanes);
    }

    // No box with a greater key can be closer.
    [[nodiscard]] CB_INLINE Key bound() const { return bound_; }

    // Whether a key is so near the bound that `could_improve` is worth asking.
    [[nodiscard]] CB_INLINE bool may_tie(Key key) const { return key >= doubtful_from_; }

    [[nodiscard]] bool could_improve(const Box<Real, D> &box, Key /*key*/,
                                     int32_t least_row) const {
        const double own = ray_.time(box);
        return own <= 1 && is_closer(own, least_row, time, row);
    }

    CB_INLINE void offer(const Node<Real, D> &leaf, int lane, Key /*key*/, int32_t its_row) {
        const double own = ray_.time(leaf.box_at(lane));
        if (own > 1) {
            // The estimates are too coarse for this ray, and might lead it through a whole crowd.
            doubtful_from_ = -ENDLESS;
        } else if (is_closer(own, its_row, time, row)) {
            time = own;
            row = its_row;
            bound_ = Real(own * (1 + 2 * Limits<Real>::EPSILON) + Limits<Real>::LEAST);
            doubtful_from_ = lesser(ray_.surely_before(own), doubtful_from_);
        }
    }

  private:
    Ray<Real, D> ray_;
    Real bound_ = 1;
    double doubtful_from_ = ENDLESS;
};

// The keys are squared distances, unless it is CAREFUL. Then they are the distances themselves,
// which is slower, and is needed only when a square has overflowed or vanished.
template <class Real, int D, bool CAREFUL> class Neighbours {
  public:
    using Key = double;

    CB_INLINE Neighbours(const double *place, double *distances, int32_t *rows, int32_t k,
                         double farthest)
        : point_(place), list_(distances, rows, k), distances_(distances), rows_(rows), k_(k),
          farthest_(CAREFUL ? farthest : farthest * farthest) {}

    CB_INLINE Doubles keys(const Node<Real, D> &node, Bits & /*lanes*/) const {
        if constexpr (CAREFUL) {
            double each[LANES];
            for (int lane = 0; lane < LANES; lane++) {
                each[lane] = point_.distance(node.box_at(lane));
            }
            return load(each);
        } else {
            return point_.squared_distances(node.boxes);
        }
    }

    [[nodiscard]] CB_INLINE Key bound() const { return lesser(list_.worst_key(), farthest_); }
    [[nodiscard]] CB_INLINE bool may_tie(Key key) const { return key == list_.worst_key(); }

    [[nodiscard]] bool could_improve(const Box<Real, D> & /*box*/, Key key,
                                     int32_t least_row) const {
        return list_.would_take(key, least_row);
    }

    CB_INLINE void offer(const Node<Real, D> &leaf, int lane, Key key, int32_t row) {
        list_.offer(key, row);
        if (may_vanish_ && key < SHORTEST_SQUARED * SHORTEST_SQUARED) {
            has_vanished_ = has_vanished_ || point_.distance(leaf.box_at(lane)) > 0;
        }
    }

    // Leave the distances in order. This is false if the search must be repeated with care.
    CB_INLINE bool finish() {
        list_.write_in_order();
        bool is_sound = !has_vanished_;
        if (!CAREFUL) {
            for (int32_t place = 0; place < k_; place++) {
                is_sound = is_sound && (distances_[place] < ENDLESS || rows_[place] == NO_ROW);
                distances_[place] = sqrt(distances_[place]);
            }
        }
        return is_sound;
    }

  private:
    Point<Real, D> point_;
    Shortlist list_;
    double *distances_;
    int32_t *rows_;
    int32_t k_;
    Key farthest_;
    bool may_vanish_ = point_.is_near_zero();
    bool has_vanished_ = false;
};

} // namespace cbench::CB_TARGET
