// The k nearest boxes of many points, which come in Morton order.
//
// A descent that keeps the k best so far branches on every box, and the processor cannot predict
// that. But a point's neighbours are usually about as far away as those of the points just before
// it. So this lists the boxes within a guessed radius, and sorts them. If the radius holds fewer
// than k boxes, or far more, the descent answers instead. The answer is the same either way.
#pragma once

#include "traversal.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class NeighbourBatch {
  public:
    NeighbourBatch(const Questions &questions, Traversal<Real, D> *traversals, int count)
        : questions_(questions), traversals_(traversals), traversal_count_(count) {}

    CB_NOINLINE void answer(int32_t number) {
        const double *point = questions_.coords + int64_t{D} * number;
        double *distances = questions_.keys + int64_t{questions_.k} * number;
        int32_t *rows = questions_.rows + int64_t{questions_.k} * number;
        if (!search_guessed_radius(point, distances, rows) &&
            !descend<false>(point, distances, rows)) {
            descend<true>(point, distances, rows);
        }
        // The k-th distance varies by chance, so the guess follows a moving average of it.
        const double last = distances[questions_.k - 1];
        const bool is_similar = last < 4 * usual_distance_ && usual_distance_ < 4 * last;
        usual_distance_ = is_similar ? 0.75 * usual_distance_ + 0.25 * last : last;
    }

  private:
    static constexpr int32_t MAX_K = 32;
    static constexpr int32_t MAX_CANDIDATES = 64; // This is a power of two.
    static constexpr int MAX_LEAVES = 48;
    static constexpr int MAX_BACKOFF = 64;

    template <bool ROBUST>
    CB_NOINLINE bool descend(const double *point, double *distances, int32_t *rows) const {
        NearestNeighbours<Real, D, ROBUST> neighbours(point, distances, rows, questions_.k,
                                                      questions_.max_distance);
        for (int k = 0; k < traversal_count_; k++) {
            traversals_[k].find_closest(neighbours);
        }
        return neighbours.finish();
    }

    CB_INLINE bool search_guessed_radius(const double *point, double *distances, int32_t *rows) {
        if (!(usual_distance_ > MIN_SAFE_LENGTH && usual_distance_ < MAX_SAFE_LENGTH) ||
            questions_.k > MAX_K || Point<Real, D>(point).is_near_zero() ||
            guesses_to_skip_-- > 0) {
            return false;
        }
        // Among random points, this radius holds k of them about 19 times in 20.
        const double radius = usual_distance_ * (1 + 2.1 / D / sqrt(double(questions_.k)));
        const int32_t count = list_candidates(point, radius);
        const bool is_found = count >= questions_.k && count <= MAX_CANDIDATES;
        // Where guesses keep failing, they are tried ever more seldom.
        guesses_to_skip_ = is_found ? 0 : backoff_;
        backoff_ = is_found ? 0 : lesser(2 * backoff_ + 1, MAX_BACKOFF);
        if (is_found) {
            write_nearest(count, distances, rows);
        }
        return is_found;
    }

    // Return how many boxes are within the radius, or a number above MAX_CANDIDATES.
    CB_INLINE int32_t list_candidates(const double *position, double radius) {
        const Point<Real, D> point(position);
        double sides[2 * D];
        for (int axis = 0; axis < D; axis++) {
            sides[axis] = position[axis] - radius * (1 + 8 * DBL_EPSILON);
            sides[D + axis] = position[axis] + radius * (1 + 8 * DBL_EPSILON);
        }
        const Box<Real, D> probe = rounded_inward<Real, D>(sides);
        int32_t count = 0;
        int32_t stored = 0;
        const auto add = [&](int /*probe*/, const Node<Real, D> &leaf,
                             Bits lanes) CB_INLINE_LAMBDA {
            const Doubles keys = point.squared_distances(leaf.boxes);
            lanes &= bits_of(keys <= splat(radius * radius));
            if (count <= MAX_CANDIDATES) {
                store(keys_ + stored, keys);
                compress_store(key_indices_ + count, lanes, counting_from(stored));
                compress_store(rows_ + count, lanes, load(leaf.children));
                stored += LANES * int(lanes != 0);
                count += count_bits(lanes);
            }
        };
        for (int k = 0; k < traversal_count_; k++) {
            if (!traversals_[k].template visit_leaves<MAX_LEAVES>(&probe, 1, add)) {
                return MAX_CANDIDATES + 1;
            }
        }
        return count;
    }

    // Counting how many short keys are less than each one puts the candidates nearly in order,
    // without branches. An insertion sort then has little left to do.
    CB_INLINE void write_nearest(int32_t count, double *distances, int32_t *rows) const {
        int32_t short_keys[MAX_CANDIDATES + LANES];
        for (int32_t k = 0; k < count; k++) {
            uint64_t bits = 0;
            memcpy(&bits, keys_ + key_indices_[k], sizeof bits);
            short_keys[k] = (int32_t(bits >> 32) & -MAX_CANDIDATES) | k;
        }
        store(short_keys + count, splat(INT32_MAX));
        KeyedRow<double> sorted[MAX_CANDIDATES];
        for (int32_t k = 0; k < count; k++) {
            int rank = 0;
            for (int32_t at = 0; at < count; at += LANES) {
                rank += count_bits(less(load(short_keys + at), splat(short_keys[k])));
            }
            sorted[rank] = {keys_[key_indices_[k]], rows_[k]};
        }
        insertion_sort(sorted, count, [](const KeyedRow<double> &a, const KeyedRow<double> &b) {
            return is_closer(a.key, a.row, b.key, b.row);
        });
        for (int32_t k = 0; k < questions_.k; k++) {
            distances[k] = sqrt(sorted[k].key);
            rows[k] = sorted[k].row;
        }
    }

    const Questions &questions_;
    Traversal<Real, D> *traversals_;
    int traversal_count_;
    double usual_distance_ = 0;
    int guesses_to_skip_ = 0;
    int backoff_ = 0;
    // These are the squared distances of all the boxes in each leaf that has a candidate.
    double keys_[(MAX_CANDIDATES + 1) * LANES];
    int32_t key_indices_[MAX_CANDIDATES + LANES];
    int32_t rows_[MAX_CANDIDATES + LANES];
};

} // namespace cbench::CB_TARGET
