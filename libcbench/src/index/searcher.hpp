// Answering the questions of one thread, from the trees of the base and of the awake objects.
#pragma once

#include "../tree/neighbour_batch.hpp"
#include "snapshot.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Searcher {
  public:
    CB_INLINE Searcher(const Questions &questions, const Shared &shared,
                       const Snapshot<Real, D> &snapshot, const Tree<Real, D> &base,
                       const Tree<Real, D> &awake, PairList &found)
        : questions_(questions), shared_(shared), found_(found),
          traversals_{{snapshot.scene(), snapshot.base(), base, snapshot.row_of()},
                      {snapshot.scene(), snapshot.awake(), awake, snapshot.row_of()}},
          tree_count_(snapshot.awake().count() > 0 ? 2 : 1) {}

    Searcher(const Searcher &) = delete;
    Searcher &operator=(const Searcher &) = delete;
    CB_INLINE ~Searcher() { found_.tests += traversals_[0].tests + traversals_[1].tests; }

    void answer_all(const int32_t *numbers, int32_t count) {
        if (questions_.kind == QuestionKind::NEAREST && questions_.layers == nullptr) {
            find_neighbours_together(numbers, count);
            return;
        }
        // The code in wrap/ needs each question's hits side by side.
        const bool asks_together = questions_.kind == QuestionKind::QUERY &&
                                   questions_.layers == nullptr && !shared_.world.wraps();
        for (int32_t k = asks_together ? query_together(numbers, count) : 0;
             k < count && !found_.failed(); k++) {
            if (k + PREFETCH_DISTANCE < count) {
                prefetch_question(numbers[k + PREFETCH_DISTANCE]);
            }
            answer(numbers[k]);
        }
    }

    CB_NOINLINE void answer(int32_t number) {
        set_layer_filter(questions_.layers_for(number, shared_.collisions));
        switch (questions_.kind) {
        case QuestionKind::QUERY:
        case QuestionKind::CANDIDATES:
            find_hits<Probe<Real, D>>(number);
            break;
        case QuestionKind::WITHIN:
            find_hits<Ball<Real, D>>(number);
            break;
        case QuestionKind::RAYCAST_ALL:
        case QuestionKind::BOXCAST:
            find_hits<Cast<Real, D>>(number);
            break;
        case QuestionKind::RAYCAST: {
            const RayHit hit = cast_ray(questions_, number, traversals_, tree_count_);
            questions_.rows[number] = hit.row;
            questions_.keys[number] = hit.time;
            break;
        }
        case QuestionKind::NEAREST:
            neighbours_.answer(&number, 1);
            break;
        }
    }

  private:
    static constexpr int32_t PREFETCH_DISTANCE = 4;

    CB_INLINE void set_layer_filter(Layers layers) {
        for (int k = 0; k < tree_count_; k++) {
            traversals_[k].set_layer_filter(layers);
        }
    }

    CB_INLINE void prefetch_question(int64_t number) const {
        prefetch(questions_.coords + number * (questions_.are_probes() ? 2 * D : D));
        if (questions_.extra != nullptr) {
            prefetch(questions_.extra + number * (questions_.have_paths() ? D : 1));
        }
        if (questions_.k > 0) {
            prefetch(questions_.rows + number * questions_.k);
            prefetch(questions_.keys + number * questions_.k);
        }
    }

    template <class Shape> CB_INLINE void find_hits(int32_t number) {
        const Shape shape(questions_, number);
        for (int k = 0; k < tree_count_; k++) {
            traversals_[k].find_hits(shape, number, questions_.kind == QuestionKind::CANDIDATES,
                                     found_);
        }
    }

    void find_neighbours_together(const int32_t *numbers, int32_t count) {
        const int block = neighbours_.block_length();
        set_layer_filter(questions_.searched);
        for (int32_t first = 0; first < count; first += block) {
            for (int32_t k = first + block; k < lesser(first + 2 * block, count); k++) {
                prefetch_question(numbers[k]);
            }
            neighbours_.answer(numbers + first, lesser(block, count - first));
        }
    }

    // Answer probes a block at a time, for as long as they are small. Return how many were
    // answered.
    int32_t query_together(const int32_t *numbers, int32_t count) {
        constexpr int BLOCK = Traversal<Real, D>::MAX_TOGETHER;
        set_layer_filter(questions_.searched);
        for (int32_t first = 0; first < count && !found_.failed(); first += BLOCK) {
            const int length = lesser(BLOCK, count - first);
            const int64_t found_before = found_.count();
            Box<Real, D> probes[BLOCK];
            for (int k = 0; k < length; k++) {
                probes[k] = rounded_inward<Real, D>(questions_.coords +
                                                    int64_t{2} * D * numbers[first + k]);
            }
            for (int k = 0; k < tree_count_ && !found_.failed(); k++) {
                if (!traversals_[k].find_hits_together(probes, numbers + first, length, found_)) {
                    found_.truncate(found_before);
                    return first;
                }
            }
        }
        return count;
    }

    const Questions &questions_;
    const Shared &shared_;
    PairList &found_;
    Traversal<Real, D> traversals_[2];
    int tree_count_;
    NeighbourBatch<Real, D> neighbours_{questions_, traversals_, tree_count_};
};

} // namespace cbench::CB_TARGET
