// Queries, rays and neighbours in the latest frame. The snapshot has a tree, which lasts while its
// objects sleep, and the awake objects have another. Neither is built for just a few questions.
#pragma once

#include "ray_tree.hpp"
#include "searcher.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class QueryRunner {
  public:
    QueryRunner(Shared &shared, const Snapshot<Real, D> &snapshot)
        : shared_(shared), snapshot_(snapshot), base_tree_(shared, sorter_),
          awake_tree_(shared, sorter_), ray_tree_(shared, snapshot, sorter_) {}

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
            !build_if_worthwhile(awake_tree_, snapshot_.awake(), frame_questions_)) {
            found.fail(CB_NO_MEMORY);
        } else if (questions.n == 1) {
            Searcher<Real, D>(questions, shared_, snapshot_, base_tree_, awake_tree_, found)
                .answer(0);
        } else {
            answer_batch(questions, found);
        }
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

    // A game asks about as many questions in each frame, so the previous frame's count lets the
    // tree be built at the first question. Return false if there is no memory.
    CB_INLINE bool build_if_worthwhile(Tree<Real, D> &tree, Range range, int64_t question_count) {
        return tree.is_built() || range.count() <= LANES ||
               greater(question_count, previous_frame_questions_) <= BRUTE_FORCE_MAX_QUESTIONS ||
               build(tree, range);
    }

    CB_NOINLINE bool build(Tree<Real, D> &tree, Range range) {
        if (!tree.build(snapshot_.scene(), range)) {
            return false;
        }
        if (snapshot_.is_incremental()) {
            tree.remap_rows(snapshot_.scene(), snapshot_.row_of());
        }
        return true;
    }

    CB_NOINLINE void answer_batch(const Questions &questions, PairList &found) {
        if (!order_questions(questions)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        const bool are_many_rays = questions.kind == QuestionKind::RAYCAST &&
                                   questions.n >= RayTree<Real, D>::MIN_RAYS &&
                                   base_tree_.is_built();
        const Tree<Real, D> *better =
            are_many_rays ? ray_tree_.improve_on(base_tree_, questions) : nullptr;
        const Tree<Real, D> &tree = better != nullptr ? *better : base_tree_;
        shared_.threads.search(questions.n, 150, found, [&](Range range, PairList &list) {
            Searcher<Real, D>(questions, shared_, snapshot_, tree, awake_tree_, list)
                .answer_all(order_.data() + range.first, range.count());
        });
    }

    // Sort many questions into Morton order. Consecutive questions then find their nodes in the
    // cache, and take similar branches. Return false if there is no memory.
    bool order_questions(const Questions &questions) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!order_.reserve(allocator, questions.n)) {
            return false;
        }
        fill_with_range(order_.data(), {0, questions.n});
        if (lesser(questions.n, snapshot_.rows()) < MIN_COUNT_TO_SORT) {
            return true;
        }
        if (!keys_.reserve(allocator, questions.n) || !points_.reserve(allocator, questions.n) ||
            !sorter_.reserve(allocator, questions.n)) {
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
        }
        sorter_.sort(points_.data(), order_.data(), keys_.data(), questions.n);
        return true;
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    MortonSort<Real, D> sorter_;
    Tree<Real, D> base_tree_;
    Tree<Real, D> awake_tree_;
    RayTree<Real, D> ray_tree_;
    Buffer<Box<Real, D>> points_;
    Buffer<int32_t> order_;
    Buffer<int32_t> keys_;
    bool needs_remap_ = false;
    int64_t previous_frame_questions_ = 0;
    int64_t frame_questions_ = 0;
    int64_t snapshot_questions_ = 0;
};

} // namespace cbench::CB_TARGET
