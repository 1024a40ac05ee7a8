// Queries, rays and neighbours in the latest frame. The snapshot has a tree, which lasts while its
// objects sleep, and the awake have another. Neither is built for just a few questions.
#pragma once

#include "../tree/walk.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Answerer {
  public:
    Answerer(Shared &shared, const Snapshot<Real, D> &snapshot)
        : shared_(shared), snapshot_(snapshot), kept_(shared, sorter_), awake_(shared, sorter_) {}

    void begin_frame() {
        expected_ = asked_in_frame_;
        asked_in_frame_ = 0;
        awake_.clear();
        if (!snapshot_.is_followed()) {
            kept_.clear();
            asked_of_snapshot_ = 0;
        }
        has_old_names_ = kept_.is_built() && (has_old_names_ || snapshot_.has_renamed());
    }

    [[nodiscard]] bool was_asked() const { return asked_in_frame_ > 0; }
    [[nodiscard]] bool has_tree() const { return kept_.is_built(); }

    void answer(const Questions &questions, PairList &found) {
        asked_in_frame_ += questions.n;
        asked_of_snapshot_ += questions.n;
        if (has_old_names_) {
            kept_.rename(snapshot_.scene(), snapshot_.row_of());
            has_old_names_ = false;
        }
        if (!build_if_worthwhile(kept_, snapshot_.kept(), asked_of_snapshot_) ||
            !build_if_worthwhile(awake_, snapshot_.awake(), asked_in_frame_) ||
            !put_in_order(questions)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        shared_.threads.search(questions.n, 150, found, [&](Range range, PairList &own) {
            Walk<Real, D> walks[] = {
                {snapshot_.scene(), snapshot_.kept(), kept_, snapshot_.row_of()},
                {snapshot_.scene(), snapshot_.awake(), awake_, snapshot_.row_of()}};
            const int count = snapshot_.awake().count() > 0 ? 2 : 1;
            for (int32_t k = range.first; k < range.stop && !own.failed(); k++) {
                if (is_ordered_ && k + AHEAD < range.stop) {
                    prefetch_question(questions, order_[k + AHEAD]);
                }
                answer_one(questions, is_ordered_ ? order_[k] : k, walks, count, own);
            }
            own.tests += walks[0].tests + walks[1].tests;
        });
    }

    int64_t write_leaves(Box<double, D> *cells) const {
        return kept_.write_leaves(kept_.root, cells);
    }

    [[nodiscard]] const char *fault() const {
        const char *fault = awake_.fault(snapshot_.scene(), snapshot_.awake(), snapshot_.row_of());
        if (fault != nullptr || has_old_names_) {
            return fault;
        }
        return kept_.fault(snapshot_.scene(), snapshot_.kept(), snapshot_.row_of());
    }

  private:
    static constexpr int64_t FEW_QUESTIONS = 10; // So many pass every box while a tree is built.
    static constexpr int32_t ORDERED_FROM = 512;
    static constexpr int32_t AHEAD = 4;

    // A game asks about as much in each frame, so it need not wait for this frame's count.
    bool build_if_worthwhile(Tree<Real, D> &tree, Range range, int64_t asked) {
        if (tree.is_built() || range.count() <= LANES ||
            greater(asked, expected_) <= FEW_QUESTIONS) {
            return true;
        }
        if (!tree.build(snapshot_.scene(), range)) {
            return false;
        }
        if (snapshot_.is_followed()) {
            tree.rename(snapshot_.scene(), snapshot_.row_of());
        }
        return true;
    }

    // Questions that follow their neighbours find their nodes in the cache, and take similar turns.
    bool put_in_order(const Questions &questions) {
        const cb_allocator &allocator = shared_.options.allocator;
        is_ordered_ = questions.n >= ORDERED_FROM && snapshot_.rows() >= ORDERED_FROM;
        if (!is_ordered_) {
            return true;
        }
        if (!order_.reserve(allocator, questions.n) || !keys_.reserve(allocator, questions.n) ||
            !places_.reserve(allocator, questions.n) || !sorter_.reserve(allocator, questions.n)) {
            return false;
        }
        const int64_t width = questions.are_probes() ? 2 * D : D;
        for (int32_t k = 0; k < questions.n; k++) {
            for (int axis = 0; axis < D; axis++) {
                const double place = questions.places[width * k + axis];
                places_[k].low[axis] =
                    Real(clamped(place, -Limits<Real>::MOST, Limits<Real>::MOST));
                places_[k].high[axis] = places_[k].low[axis];
            }
            order_[k] = k;
        }
        sorter_.sort(places_.data(), order_.data(), keys_.data(), questions.n);
        return true;
    }

    CB_INLINE static void prefetch_question(const Questions &questions, int64_t number) {
        prefetch(questions.places + number * (questions.are_probes() ? 2 * D : D));
        if (questions.more != nullptr) {
            prefetch(questions.more + number * (questions.have_paths() ? D : 1));
        }
        if (questions.k > 0) {
            prefetch(questions.rows + number * questions.k);
            prefetch(questions.keys + number * questions.k);
        }
    }

    CB_INLINE void answer_one(const Questions &questions, int32_t number, Walk<Real, D> *walks,
                              int count, PairList &found) const {
        const bool on_layer = questions.layers != nullptr;
        for (int k = 0; k < count; k++) {
            walks[k].want(on_layer ? shared_.collisions.masks[questions.layers[number]]
                                   : ALL_LAYERS);
        }
        switch (questions.asked) {
        case Asked::QUERY:
        case Asked::CANDIDATES:
            find_hits<Probe<Real, D>>(questions, number, walks, count, found);
            break;
        case Asked::WITHIN:
            find_hits<Ball<Real, D>>(questions, number, walks, count, found);
            break;
        case Asked::RAYCAST_ALL:
        case Asked::BOXCAST:
            find_hits<Cast<Real, D>>(questions, number, walks, count, found);
            break;
        case Asked::RAYCAST:
            cast_ray(questions, number, walks, count);
            break;
        case Asked::NEAREST:
            if (!find_neighbours<false>(questions, number, walks, count)) {
                find_neighbours<true>(questions, number, walks, count);
            }
            break;
        }
    }

    template <class Shape>
    static void find_hits(const Questions &questions, int32_t number, Walk<Real, D> *walks,
                          int count, PairList &found) {
        const Shape shape(questions, number);
        for (int k = 0; k < count; k++) {
            walks[k].find_hits(shape, number, questions.asked == Asked::CANDIDATES, found);
        }
    }

    static void cast_ray(const Questions &questions, int32_t number, Walk<Real, D> *walks,
                         int count) {
        const int64_t at = int64_t{D} * number;
        FirstHit<Real, D> hit(questions.places + at, questions.more + at);
        for (int k = 0; k < count; k++) {
            walks[k].find_closest(hit);
        }
        questions.rows[number] = hit.row;
        questions.keys[number] = hit.time;
    }

    template <bool CAREFUL>
    static bool find_neighbours(const Questions &questions, int32_t number, Walk<Real, D> *walks,
                                int count) {
        const int64_t at = int64_t{questions.k} * number;
        Neighbours<Real, D, CAREFUL> neighbours(questions.places + int64_t{D} * number,
                                                questions.keys + at, questions.rows + at,
                                                questions.k, questions.farthest);
        for (int k = 0; k < count; k++) {
            walks[k].find_closest(neighbours);
        }
        return neighbours.finish();
    }

    Shared &shared_;
    const Snapshot<Real, D> &snapshot_;
    MortonSort<Real, D> sorter_;
    Tree<Real, D> kept_;
    Tree<Real, D> awake_;
    Buffer<Box<Real, D>> places_;
    Buffer<int32_t> order_;
    Buffer<int32_t> keys_;
    bool is_ordered_ = false;
    bool has_old_names_ = false;
    int64_t expected_ = 0;
    int64_t asked_in_frame_ = 0;
    int64_t asked_of_snapshot_ = 0;
};

} // namespace cbench::CB_TARGET
