// The C interface for many questions at once.
#include "objects/batches.hpp"
#include "objects/calls.hpp"

namespace cbench {
namespace {

int check_questions(cb_index &index, const Questions &questions) {
    const int64_t n = questions.n;
    CB_TRY(index.message.check_count(questions.n));
    const int64_t width = questions.are_probes() ? 2 * index.dims : index.dims;
    CB_TRY(check_finite(index, questions.coords, n * width));
    if (questions.are_probes()) {
        const int32_t row = first_bad_box(questions.coords, questions.n, index.dims);
        CB_TRY(row == NO_ROW ? CB_OK : report_bad_box(index, row));
    } else if (questions.kind == QuestionKind::WITHIN) {
        CB_TRY(check_finite(index, questions.extra, n, 0));
    }
    if (questions.have_paths()) {
        CB_TRY(check_finite(index, questions.extra, n * index.dims));
        for (int32_t number = 0; number < n && index.shared.world.wraps(); number++) {
            CB_TRY(check_laps(index, MovingBox(questions, number, index.dims).half_move, number));
        }
    }
    if (questions.k > 0 && n > 0 && (questions.rows == nullptr || questions.keys == nullptr)) {
        return index.message.null_argument("an array for the answers");
    }
    Layers used = 0;
    return check_layers(index, questions.layers, questions.n, index.shared.collisions.count, used);
}

int ask(cb_index &index, const Questions &questions) {
    CB_TRY(check_questions(index, questions));
    PairList &found = index.shared.found;
    if (index.objects.is_active) {
        BatchAnswers(index, questions).answer();
        return CB_OK;
    }
    if (index.shared.world.wraps()) {
        index.wrapped.answer(*index.engine, questions);
    } else {
        index.engine->answer(questions, found);
    }
    if (index.is_sorted && !found.failed() &&
        !index.sorter.sort(index.shared.options.allocator, found.rows(), nullptr, found.count())) {
        found.fail(CB_NO_MEMORY);
    }
    return CB_OK;
}

int cast(cb_index *index, const Questions &questions, const cb_hit **hits, int64_t *count) {
    CB_TRY(begin_question(index));
    if (hits == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    *hits = nullptr;
    *count = 0;
    CB_TRY(check_questions(*index, questions));
    PairList &found = index->shared.found;
    if (index->objects.is_active) {
        BatchAnswers(*index, questions).answer();
        CB_TRY(end_question(*index));
        *hits = index->batch_hits.begin();
        *count = index->batch_hits.count();
        return CB_OK;
    }
    if (index->shared.world.wraps()) {
        index->wrapped.cast(*index->engine, questions, index->hits);
    } else {
        index->engine->answer(questions, found);
        if (!found.failed() &&
            !index->hits.collect(*index->engine, index->shared, questions, index->dims)) {
            found.fail(CB_NO_MEMORY);
        }
    }
    CB_TRY(end_question(*index));
    *hits = index->hits.hits();
    *count = index->hits.count();
    return CB_OK;
}

} // namespace
} // namespace cbench

int cb_query(cb_index *index, const double *probes, int32_t n, const uint8_t *layers,
             const int32_t **hits, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, hits, count));
    CB_TRY(cbench::ask(
        *index, {cbench::QuestionKind::QUERY, n, layers, probes, nullptr, 0, nullptr, nullptr}));
    return cbench::end_listing(*index, hits, count);
}

int cb_within(cb_index *index, const double *points, const double *radii, int32_t n,
              const uint8_t *layers, const int32_t **hits, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, hits, count));
    CB_TRY(cbench::ask(
        *index, {cbench::QuestionKind::WITHIN, n, layers, points, radii, 0, nullptr, nullptr}));
    return cbench::end_listing(*index, hits, count);
}

int cb_raycast(cb_index *index, const double *starts, const double *ends, int32_t n,
               const uint8_t *layers, int32_t *rows, double *times) {
    CB_TRY(cbench::begin_question(index));
    CB_TRY(cbench::ask(*index,
                       {cbench::QuestionKind::RAYCAST, n, layers, starts, ends, 1, rows, times}));
    return cbench::end_question(*index);
}

int cb_raycast_all(cb_index *index, const double *starts, const double *ends, int32_t n,
                   const uint8_t *layers, const cb_hit **hits, int64_t *count) {
    const auto kind = cbench::QuestionKind::RAYCAST_ALL;
    return cbench::cast(index, {kind, n, layers, starts, ends, 0, nullptr, nullptr}, hits, count);
}

int cb_boxcast(cb_index *index, const double *boxes, const double *moves, int32_t n,
               const uint8_t *layers, const cb_hit **hits, int64_t *count) {
    const auto kind = cbench::QuestionKind::BOXCAST;
    return cbench::cast(index, {kind, n, layers, boxes, moves, 0, nullptr, nullptr}, hits, count);
}

int cb_nearest(cb_index *index, const double *points, int32_t n, int32_t k, const uint8_t *layers,
               int32_t *rows, double *distances) {
    CB_TRY(cbench::begin_question(index));
    if (k < 1) {
        return index->message.fail(CB_BAD_ARGUMENT, "k is %lld. Give a whole number from 1 up.", k);
    }
    if (int64_t{k} * n > CB_MAX_PAIRS) {
        return index->message.fail(CB_TOO_MANY,
                                   "k = %lld gives more than 50,000,000 answers. Lower it.", k);
    }
    CB_TRY(cbench::ask(
        *index, {cbench::QuestionKind::NEAREST, n, layers, points, nullptr, k, rows, distances}));
    return cbench::end_question(*index);
}

int cb_query_candidates(cb_index *index, const double *probes, int32_t n, const int32_t **hits,
                        int64_t *count) {
    CB_TRY(cbench::begin_listing(index, hits, count));
    CB_TRY(cbench::check_unchanged(*index));
    CB_TRY(cbench::ask(*index, {cbench::QuestionKind::CANDIDATES, n, nullptr, probes, nullptr, 0,
                                nullptr, nullptr}));
    index->shared.found.tests = 0;
    return cbench::end_listing(*index, hits, count);
}
