// A ray and a search for neighbours both look for the closest boxes. They differ in the key that
// says how close a box is: the time at which the ray enters it, or its distance from the point. The
// classes here keep the best so far, and have the members that walk.hpp calls.
#pragma once

#include "shapes.hpp"
#include "tree.hpp"

namespace cbench::CB_TARGET {

// Of equal keys the lesser row is closer, and NO_ROW is the furthest.
CB_INLINE bool is_closer(double key, int32_t row, double other_key, int32_t other_row) {
    return key < other_key || (key == other_key && uint32_t(row) < uint32_t(other_row));
}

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

    [[nodiscard]] bool could_improve(const Box<Real, D> &box, Key /*key*/, int32_t least_row) const {
        return is_closer(ray_.time(box), least_row, time, row);
    }

    CB_INLINE void offer(const Node<Real, D> &leaf, int lane, Key /*key*/, int32_t its_row) {
        const double own = ray_.time(leaf.box_at(lane));
        if (own <= 1 && is_closer(own, its_row, time, row)) {
            time = own;
            row = its_row;
            bound_ = Real(own * (1 + 2 * Limits<Real>::EPSILON) + Limits<Real>::LEAST);
            doubtful_from_ = ray_.surely_before(own);
        }
    }

  private:
    Ray<Real, D> ray_;
    Real bound_ = 1;
    double doubtful_from_ = ENDLESS;
};

// The k least keys with their rows. A few are kept in order, and many in a heap.
class Shortlist {
  public:
    CB_INLINE Shortlist(double *keys, int32_t *rows, int32_t k)
        : keys_(keys), rows_(rows), k_(k), worst_(k <= MOST_IN_ORDER ? k - 1 : 0) {
        for (int32_t place = 0; place < k; place++) {
            keys[place] = ENDLESS;
            rows[place] = NO_ROW;
        }
    }

    [[nodiscard]] CB_INLINE double worst_key() const { return keys_[worst_]; }

    [[nodiscard]] CB_INLINE bool would_take(double key, int32_t row) const {
        return is_closer(key, row, keys_[worst_], rows_[worst_]);
    }

    // The worst drops out.
    CB_INLINE void take(double key, int32_t row) {
        if (k_ > MOST_IN_ORDER) {
            sift_down(key, row, k_);
            return;
        }
        int32_t place = lesser(filled_++, k_ - 1);
        for (; place > 0 && is_closer(key, row, keys_[place - 1], rows_[place - 1]); place--) {
            move(place - 1, place);
        }
        keys_[place] = key;
        rows_[place] = row;
    }

    void put_in_order() {
        for (int32_t last = k_ - 1; k_ > MOST_IN_ORDER && last > 0; last--) {
            const double key = keys_[last];
            const int32_t row = rows_[last];
            move(0, last);
            sift_down(key, row, last);
        }
    }

  private:
    static constexpr int32_t MOST_IN_ORDER = 64;

    CB_INLINE void move(int32_t from, int32_t to) {
        keys_[to] = keys_[from];
        rows_[to] = rows_[from];
    }

    // Replace the top of a heap of `count` places.
    void sift_down(double key, int32_t row, int32_t count) {
        int32_t place = 0;
        for (int32_t child = 1; child < count; child = 2 * place + 1) {
            if (child + 1 < count && is_closer(keys_[child], rows_[child], keys_[child + 1], rows_[child + 1])) {
                child++;
            }
            if (!is_closer(key, row, keys_[child], rows_[child])) {
                break;
            }
            move(child, place);
            place = child;
        }
        keys_[place] = key;
        rows_[place] = row;
    }

    double *keys_;
    int32_t *rows_;
    int32_t k_;
    int32_t worst_;
    int32_t filled_ = 0;
};

// The keys are squared distances, unless it is CAREFUL. Then they are the distances themselves,
// which is slower, and is needed only when a square has overflowed or vanished.
template <class Real, int D, bool CAREFUL> class Neighbours {
  public:
    using Key = double;

    CB_INLINE Neighbours(const double *place, double *distances, int32_t *rows, int32_t k)
        : point_(place), list_(distances, rows, k), distances_(distances), rows_(rows), k_(k) {}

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

    [[nodiscard]] CB_INLINE Key bound() const { return list_.worst_key(); }
    [[nodiscard]] CB_INLINE bool may_tie(Key key) const { return key == list_.worst_key(); }

    [[nodiscard]] bool could_improve(const Box<Real, D> & /*box*/, Key key, int32_t least_row) const {
        return list_.would_take(key, least_row);
    }

    CB_INLINE void offer(const Node<Real, D> &leaf, int lane, Key key, int32_t row) {
        if (list_.would_take(key, row)) {
            list_.take(key, row);
            if (key < SHORTEST_SQUARED * SHORTEST_SQUARED) {
                has_vanished_ = has_vanished_ || point_.distance(leaf.box_at(lane)) > 0;
            }
        }
    }

    // Leave the distances in order. This is false if the search must be repeated with care.
    CB_INLINE bool finish() {
        list_.put_in_order();
        bool is_sound = !has_vanished_;
        for (int32_t place = 0; !CAREFUL && place < k_; place++) {
            is_sound = is_sound && (distances_[place] < ENDLESS || rows_[place] == NO_ROW);
            distances_[place] = sqrt(distances_[place]);
        }
        return is_sound;
    }

  private:
    Point<Real, D> point_;
    Shortlist list_;
    double *distances_;
    int32_t *rows_;
    int32_t k_;
    bool has_vanished_ = false;
};

} // namespace cbench::CB_TARGET
