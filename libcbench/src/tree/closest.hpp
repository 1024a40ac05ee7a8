// A ray and a search for neighbours both look for the closest boxes. They differ in the key that
// says how close a box is: the time at which the ray enters it, or its distance from the point. The
// classes here keep the best results so far, and have the methods that traversal.hpp calls.
#pragma once

#include "shapes.hpp"
#include "top_k.hpp"
#include "tree.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class FirstHit {
  public:
    using Key = Real;

    double time = INF;
    int32_t row = NO_ROW;

    CB_INLINE FirstHit(const double *start, const double *end) : ray_(start, end) {}

    CB_INLINE Reals<Key> keys(const Node<Real, D> &node, Bits &lanes) const {
        return ray_.estimates(node.boxes, lanes);
    }

    // No box with a greater key can be closer.
    [[nodiscard]] CB_INLINE Key bound() const { return bound_; }

    // Return whether a key is so near the bound that `could_improve` is worth calling.
    [[nodiscard]] CB_INLINE bool may_tie(Key key) const { return key >= tie_threshold_; }

    [[nodiscard]] bool could_improve(const Box<Real, D> &box, Key /*key*/, int32_t min_row) const {
        const double hit_time = ray_.time(box);
        return hit_time <= 1 && is_closer(hit_time, min_row, time, row);
    }

    CB_INLINE void offer(const Node<Real, D> &leaf, int lane, Key /*key*/, int32_t box_row) {
        const double hit_time = ray_.time(leaf.box_at(lane));
        if (hit_time > 1) {
            // The estimate was a false hit. Test nodes exactly from now on, or such estimates might
            // lead this ray through a whole crowd.
            tie_threshold_ = -INF;
        } else if (is_closer(hit_time, box_row, time, row)) {
            time = hit_time;
            row = box_row;
            bound_ = Real(hit_time * (1 + 2 * Limits<Real>::EPSILON) + Limits<Real>::MIN_NORMAL);
            tie_threshold_ = lesser(ray_.certainly_before(hit_time), tie_threshold_);
        }
    }

  private:
    Ray<Real, D> ray_;
    Real bound_ = 1;
    double tie_threshold_ = INF;
};

// The keys are squared distances. With ROBUST they are the distances themselves, which is slower,
// and is needed only when a square has overflowed or underflowed.
template <class Real, int D, bool ROBUST> class NearestNeighbours {
  public:
    using Key = double;

    CB_INLINE NearestNeighbours(const double *point, double *distances, int32_t *rows, int32_t k,
                                double max_distance)
        : point_(point), list_(distances, rows, k), distances_(distances), rows_(rows), k_(k),
          max_key_(ROBUST ? max_distance : max_distance * max_distance) {}

    CB_INLINE Doubles keys(const Node<Real, D> &node, Bits & /*lanes*/) const {
        if constexpr (ROBUST) {
            double distances[LANES];
            for (int lane = 0; lane < LANES; lane++) {
                distances[lane] = point_.distance(node.box_at(lane));
            }
            return load(distances);
        } else {
            return point_.squared_distances(node.boxes);
        }
    }

    [[nodiscard]] CB_INLINE Key bound() const { return lesser(list_.worst_key(), max_key_); }
    [[nodiscard]] CB_INLINE bool may_tie(Key key) const { return key == list_.worst_key(); }

    [[nodiscard]] bool could_improve(const Box<Real, D> & /*box*/, Key key, int32_t min_row) const {
        return list_.would_accept(key, min_row);
    }

    CB_INLINE void offer(const Node<Real, D> &leaf, int lane, Key key, int32_t row) {
        list_.offer(key, row);
        if (may_underflow_ && key < MIN_SAFE_LENGTH * MIN_SAFE_LENGTH) {
            has_underflowed_ = has_underflowed_ || point_.distance(leaf.box_at(lane)) > 0;
        }
    }

    // Write the distances in order. Return false if the search must be repeated with ROBUST.
    CB_INLINE bool finish() {
        list_.write_in_order();
        bool is_exact = !has_underflowed_;
        if (!ROBUST) {
            for (int32_t index = 0; index < k_; index++) {
                is_exact = is_exact && (distances_[index] < INF || rows_[index] == NO_ROW);
                distances_[index] = sqrt(distances_[index]);
            }
        }
        return is_exact;
    }

  private:
    Point<Real, D> point_;
    TopK list_;
    double *distances_;
    int32_t *rows_;
    int32_t k_;
    Key max_key_;
    bool may_underflow_ = point_.is_near_zero();
    bool has_underflowed_ = false;
};

} // namespace cbench::CB_TARGET
