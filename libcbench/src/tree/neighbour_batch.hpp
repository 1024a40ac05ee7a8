// The k nearest boxes of many points, which come in Morton order.
//
// A descent that keeps the k best so far branches on every box, and the processor cannot predict
// that. But a point's neighbours are usually about as far away as those of the points just before
// it. So this lists the boxes within a guessed radius of a few points at once, and sorts them. If
// the radius holds fewer than k boxes, or far more, the descent answers instead. The answer is the
// same either way.
#pragma once

#include "traversal.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class NeighbourBatch {
  public:
    NeighbourBatch(const Questions &questions, Traversal<Real, D> *traversals, int count)
        : questions_(questions), traversals_(traversals), traversal_count_(count) {}

    // This many points can be answered together.
    [[nodiscard]] int block_length() const {
        return clamped(MAX_CANDIDATES / questions_.k, 1, MAX_BLOCK);
    }

    CB_NOINLINE void answer(const int32_t *numbers, int count) {
        const bool is_guessed = can_guess() && guesses_to_skip_-- <= 0;
        const bool is_listed = is_guessed && list_candidates(numbers, count);
        int found_count = 0;
        for (int k = 0; k < count; k++) {
            const double *point = point_of(numbers[k]);
            double *distances = questions_.keys + int64_t{questions_.k} * numbers[k];
            int32_t *rows = questions_.rows + int64_t{questions_.k} * numbers[k];
            const Candidates &candidates = candidates_[k];
            if (is_listed && candidates.count >= questions_.k &&
                candidates.count <= MAX_CANDIDATES && !Point<Real, D>(point).is_near_zero()) {
                write_nearest(candidates, distances, rows);
                found_count++;
            } else if (!descend<false>(point, distances, rows)) {
                descend<true>(point, distances, rows);
            }
            update_guess(distances[questions_.k - 1]);
        }
        if (is_guessed) {
            // Where guesses keep failing, they are tried ever more seldom.
            const bool has_paid = 2 * found_count > count;
            guesses_to_skip_ = has_paid ? 0 : backoff_;
            backoff_ = has_paid ? 0 : lesser(2 * backoff_ + 1, MAX_BACKOFF);
        }
    }

  private:
    static constexpr int32_t MAX_K = 32;
    static constexpr int32_t MAX_CANDIDATES = 64; // This is a power of two.
    static constexpr int MAX_BLOCK = 8;
    static constexpr int MAX_LEAVES = 24 * MAX_BLOCK; // This is for a whole block, in one tree.
    static constexpr int MAX_BACKOFF = 16;

    // These are the boxes within the radius of one point.
    struct Candidates {
        int32_t count; // If this is above MAX_CANDIDATES, the lists are incomplete.
        int32_t key_indices[MAX_CANDIDATES + LANES];
        int32_t rows[MAX_CANDIDATES + LANES];
    };

    [[nodiscard]] const double *point_of(int32_t number) const {
        return questions_.coords + int64_t{D} * number;
    }

    template <bool ROBUST>
    CB_NOINLINE bool descend(const double *point, double *distances, int32_t *rows) const {
        NearestNeighbours<Real, D, ROBUST> neighbours(point, distances, rows, questions_.k,
                                                      questions_.max_distance);
        for (int k = 0; k < traversal_count_; k++) {
            traversals_[k].find_closest(neighbours);
        }
        return neighbours.finish();
    }

    [[nodiscard]] bool can_guess() const {
        return usual_distance_ > MIN_SAFE_LENGTH && usual_distance_ < MAX_SAFE_LENGTH &&
               questions_.k <= MAX_K;
    }

    // The k-th distance varies by chance, so the guess follows a moving average of it.
    CB_INLINE void update_guess(double distance) {
        const bool is_similar = distance < 4 * usual_distance_ && usual_distance_ < 4 * distance;
        usual_distance_ = is_similar ? 0.75 * usual_distance_ + 0.25 * distance : distance;
    }

    // Return false if the points have too many leaves around them.
    CB_INLINE bool list_candidates(const int32_t *numbers, int count) {
        // Among random points, this radius holds k of them about 19 times in 20.
        const double radius = usual_distance_ * (1 + 2.1 / D / sqrt(double(questions_.k)));
        Box<Real, D> probes[MAX_BLOCK];
        for (int k = 0; k < count; k++) {
            double sides[2 * D];
            for (int axis = 0; axis < D; axis++) {
                sides[axis] = point_of(numbers[k])[axis] - radius * (1 + 8 * DBL_EPSILON);
                sides[D + axis] = point_of(numbers[k])[axis] + radius * (1 + 8 * DBL_EPSILON);
            }
            probes[k] = rounded_inward<Real, D>(sides);
            candidates_[k].count = 0;
        }
        int32_t stored = 0;
        bool has_room = true;
        const auto add = [&](int k, const Node<Real, D> &leaf, Bits lanes) CB_INLINE_LAMBDA {
            const Doubles keys = Point<Real, D>(point_of(numbers[k])).squared_distances(leaf.boxes);
            lanes &= bits_of(keys <= splat(radius * radius));
            Candidates &own = candidates_[k];
            has_room = stored < MAX_LEAVES * LANES;
            if (own.count <= MAX_CANDIDATES && has_room) {
                store(keys_ + stored, keys);
                compress_store(own.key_indices + own.count, lanes, counting_from(stored));
                compress_store(own.rows + own.count, lanes, load(leaf.children));
                stored += LANES * int(lanes != 0);
                own.count += count_bits(lanes);
            }
        };
        for (int k = 0; k < traversal_count_; k++) {
            if (!traversals_[k].template visit_leaves<MAX_LEAVES>(probes, count, add)) {
                return false;
            }
        }
        return has_room;
    }

    // Counting how many short keys are less than each one puts the candidates nearly in order,
    // without branches. An insertion sort then has little left to do.
    CB_INLINE void write_nearest(const Candidates &candidates, double *distances,
                                 int32_t *rows) const {
        const int32_t count = candidates.count;
        int32_t short_keys[MAX_CANDIDATES + LANES];
        for (int32_t k = 0; k < count; k++) {
            uint64_t bits = 0;
            memcpy(&bits, keys_ + candidates.key_indices[k], sizeof bits);
            short_keys[k] = (int32_t(bits >> 32) & -MAX_CANDIDATES) | k;
        }
        store(short_keys + count, splat(INT32_MAX));
        KeyedRow<double> sorted[MAX_CANDIDATES];
        for (int32_t k = 0; k < count; k++) {
            int rank = 0;
            for (int32_t at = 0; at < count; at += LANES) {
                rank += count_bits(less(load(short_keys + at), splat(short_keys[k])));
            }
            sorted[rank] = {keys_[candidates.key_indices[k]], candidates.rows[k]};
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
    double keys_[MAX_LEAVES * LANES];
    Candidates candidates_[MAX_BLOCK];
};

} // namespace cbench::CB_TARGET
