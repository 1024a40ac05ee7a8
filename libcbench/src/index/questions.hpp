// Queries, rays and neighbours in the latest frame. The snapshot has a tree, which lasts while its
// objects sleep, and the awake objects have another. Neither is built for just a few questions.
#pragma once

#include "../tree/traversal.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class QueryRunner {
  public:
    QueryRunner(Shared &shared, const Snapshot<Real, D> &snapshot)
        : shared_(shared), snapshot_(snapshot), base_tree_(shared, sorter_),
          awake_tree_(shared, sorter_) {}

    void begin_frame() {
        previous_frame_questions_ = frame_questions_;
        frame_questions_ = 0;
        awake_tree_.clear();
        if (!snapshot_.is_incremental()) {
            base_tree_.clear();
            snapshot_questions_ = 0;
        }
        needs_remap_ = base_tree_.is_built() && (needs_remap_ || snapshot_.has_remapped());
    }

    [[nodiscard]] bool has_run() const { return frame_questions_ > 0; }
    [[nodiscard]] bool has_tree() const { return base_tree_.is_built(); }

    void answer(const Questions &questions, PairList &found) {
        frame_questions_ += questions.n;
        snapshot_questions_ += questions.n;
        if (needs_remap_) {
            base_tree_.remap_rows(snapshot_.scene(), snapshot_.row_of());
            needs_remap_ = false;
        }
        if (!build_if_worthwhile(base_tree_, snapshot_.base(), snapshot_questions_) ||
            !build_if_worthwhile(awake_tree_, snapshot_.awake(), frame_questions_) ||
            !sort_questions(questions)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        shared_.threads.search(questions.n, 150, found, [&](Range range, PairList &list) {
            Traversal<Real, D> traversals[] = {
                {snapshot_.scene(), snapshot_.base(), base_tree_, snapshot_.row_of()},
                {snapshot_.scene(), snapshot_.awake(), awake_tree_, snapshot_.row_of()}};
            const int count = snapshot_.awake().count() > 0 ? 2 : 1;
            for (int32_t k = range.first; k < range.stop && !list.failed(); k++) {
                if (is_sorted_ && k + PREFETCH_DISTANCE < range.stop) {
                    prefetch_question(questions, order_[k + PREFETCH_DISTANCE]);
                }
                answer_one(questions, is_sorted_ ? order_[k] : k, traversals, count, list);
            }
            list.tests += traversals[0].tests + traversals[1].tests;
        });
    }

    int64_t write_leaves(Box<double, D> *cells) const {
        return base_tree_.write_leaves(base_tree_.root, cells);
    }

    [[nodiscard]] const char *validate() const {
        const char *fault =
            awake_tree_.validate(snapshot_.scene(), snapshot_.awake(), snapshot_.row_of());
        if (fault != nullptr || needs_remap_) {
            return fault;
        }
        return base_tree_.validate(snapshot_.scene(), snapshot_.base(), snapshot_.row_of());
    }

  private:
    // This many questions can test every box in the time that building a tree takes.
    static constexpr int64_t BRUTE_FORCE_MAX_QUESTIONS = 10;
    static constexpr int32_t MIN_COUNT_TO_SORT = 512;
    static constexpr int32_t PREFETCH_DISTANCE = 4;

    // A game asks about as many questions in each frame, so the previous frame's count lets the
    // tree be built at the first question. Return false if there is no memory.
    bool build_if_worthwhile(Tree<Real, D> &tree, Range range, int64_t question_count) {
        if (tree.is_built() || range.count() <= LANES ||
            greater(question_count, previous_frame_questions_) <= BRUTE_FORCE_MAX_QUESTIONS) {
            return true;
        }
        if (!tree.build(snapshot_.scene(), range)) {
            return false;
        }
        if (snapshot_.is_incremental()) {
            tree.remap_rows(snapshot_.scene(), snapshot_.row_of());
        }
        return true;
    }

    // Sort the questions into Morton order. Consecutive questions then find their nodes in the
    // cache, and take similar branches. Return false if there is no memory.
    bool sort_questions(const Questions &questions) {
        const cb_allocator &allocator = shared_.options.allocator;
        is_sorted_ = questions.n >= MIN_COUNT_TO_SORT && snapshot_.rows() >= MIN_COUNT_TO_SORT;
        if (!is_sorted_) {
            return true;
        }
        if (!order_.reserve(allocator, questions.n) || !keys_.reserve(allocator, questions.n) ||
            !points_.reserve(allocator, questions.n) || !sorter_.reserve(allocator, questions.n)) {
            return false;
        }
        const int64_t width = questions.are_probes() ? 2 * D : D;
        for (int32_t k = 0; k < questions.n; k++) {
            for (int axis = 0; axis < D; axis++) {
                const double coordinate = questions.coords[width * k + axis];
                points_[k].low[axis] =
                    Real(clamped(coordinate, -Limits<Real>::MAX_FINITE, Limits<Real>::MAX_FINITE));
                points_[k].high[axis] = points_[k].low[axis];
            }
            order_[k] = k;
        }
        sorter_.sort(points_.data(), order_.data(), keys_.data(), questions.n);
        return true;
    }

    CB_INLINE static void prefetch_question(const Questions &questions, int64_t number) {
        prefetch(questions.coords + number * (questions.are_probes() ? 2 * D : D));
        if (questions.extra != nullptr) {
            prefetch(questions.extra + number * (questions.have_paths() ? D : 1));
        }
        if (questions.k > 0) {
            prefetch(questions.rows + number * questions.k);
            prefetch(questions.keys + number * questions.k);
        }
    }

    CB_INLINE void answer_one(const Questions &questions, int32_t number,
                              Traversal<Real, D> *traversals, int count, PairList &found) const {
        const bool has_layers = questions.layers != nullptr;
        for (int k = 0; k < count; k++) {
            traversals[k].set_layer_filter(has_layers
                                               ? shared_.collisions.masks[questions.layers[number]]
                                               : questions.searched);
        }
        switch (questions.kind) {
        case QuestionKind::QUERY:
        case QuestionKind::CANDIDATES:
            find_hits<Probe<Real, D>>(questions, number, traversals, count, found);
            break;
        case QuestionKind::WITHIN:
            find_hits<Ball<Real, D>>(questions, number, traversals, count, found);
            break;
        case QuestionKind::RAYCAST_ALL:
        case QuestionKind::BOXCAST:
            find_hits<Cast<Real, D>>(questions, number, traversals, count, found);
            break;
        case QuestionKind::RAYCAST:
            cast_ray(questions, number, traversals, count);
            break;
        case QuestionKind::NEAREST:
            if (!find_neighbours<false>(questions, number, traversals, count)) {
                find_neighbours<true>(questions, number, traversals, count);
            }
            break;
        }
    }

    template <class Shape>
    static void find_hits(const Questions &questions, int32_t number,
                          Traversal<Real, D> *traversals, int count, PairList &found) {
        const Shape shape(questions, number);
        for (int k = 0; k < count; k++) {
            traversals[k].find_hits(shape, number, questions.kind == QuestionKind::CANDIDATES,
                                    found);
        }
    }

    static void cast_ray(const Questions &questions, int32_t number, Traversal<Real, D> *traversals,
                         int count) {
        const int64_t at = int64_t{D} * number;
        FirstHit<Real, D> hit(questions.coords + at, questions.extra + at);
        for (int k = 0; k < count; k++) {
            traversals[k].find_closest(hit);
        }
        questions.rows[number] = hit.row;
        questions.keys[number] = hit.time;
    }

    template <bool ROBUST>
    static bool find_neighbours(const Questions &questions, int32_t number,
                                Traversal<Real, D> *traversals, int count) {
        const int64_t at = int64_t{questions.k} * number;
        NearestNeighbours<Real, D, ROBUST> neighbours(questions.coords + int64_t{D} * number,
                                                      questions.keys + at, questions.rows + at,
                                                      questions.k, questions.max_distance);
        for (int k = 0; k < count; k++) {
            traversals[k].find_closest(neighbours);
        }
        return neighbours.finish();
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    MortonSort<Real, D> sorter_;
    Tree<Real, D> base_tree_;
    Tree<Real, D> awake_tree_;
    Buffer<Box<Real, D>> points_;
    Buffer<int32_t> order_;
    Buffer<int32_t> keys_;
    bool is_sorted_ = false;
    bool needs_remap_ = false;
    int64_t previous_frame_questions_ = 0;
    int64_t frame_questions_ = 0;
    int64_t snapshot_questions_ = 0;
};

} // namespace cbench::CB_TARGET
