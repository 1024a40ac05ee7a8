// The C interface of an index. It checks every argument, and leaves the work to an engine.
#include "base/interface.hpp"
#include "wrap/questions.hpp"
#include "wrap/swept.hpp"

struct cb_index : cbench::Allocated {
    cbench::Shared shared;
    cbench::WrappedQueries wrapped{shared};
    cbench::WrappedSweptFinder wrapped_swept{shared};
    cbench::Message message;
    cbench::HitList hits;
    cbench::Collisions next_collisions{};
    cbench::World next_world;
    cbench::Buffer<cbench::Circle> circles;
    cbench::Buffer<double> boxes_of_circles;
    cbench::Engine *engine = nullptr; // This is null while the index holds no frame.
    cbench::Ids *ids = &shared.ids[0];
    int64_t tests = 0;
    int dims = 0;
    bool has_doubles = false;
    bool collisions_changed = true;
};

namespace cbench {
namespace {

// Call a function that returns a status, and pass on its error.
#define CB_TRY(call)                                                                               \
    if (const int status = (call); status != CB_OK) {                                              \
        return status;                                                                             \
    }

const char *check_options(int dims, cb_options &options) {
    if (dims != 2 && dims != 3) {
        return "dims must be 2 or 3.";
    }
    if (options.method < CB_AUTO || options.method > CB_SLEEPING) {
        return "method must be CB_AUTO, CB_STRIPS or CB_SLEEPING.";
    }
    if (options.simd < CB_SIMD_BEST || options.simd > CB_SIMD_AVX512) {
        return "simd must be one of the CB_SIMD values.";
    }
    if (options.strip_height != 0 && !(options.strip_height >= 1 && options.strip_height <= 256)) {
        return "strip_height must be 0, or from 1 to 256.";
    }
    if (options.threads < 0 || options.threads > CB_MAX_THREADS) {
        return "threads must be from 0 to 64.";
    }
    if (options.threads > 1 && options.run_tasks == nullptr) {
        return "more than one thread needs run_tasks.";
    }
    return apply_default_allocator(options.allocator)
               ? nullptr
               : "an allocator needs both allocate and release.";
}

Engine *make_engine(cb_index &index, bool doubles) {
#ifdef CB_WASM
    // A WebAssembly module with SIMD loads only where SIMD works, so it needs no scalar fallback.
    return wasm::make_engine(index.shared, index.dims, doubles);
#else
    switch (cb_simd(index.shared.options.simd)) {
#if defined(CB_X86)
    case CB_SIMD_AVX512:
        return avx512::make_engine(index.shared, index.dims, doubles);
    case CB_SIMD_AVX2:
        return avx2::make_engine(index.shared, index.dims, doubles);
#elif defined(CB_ARM)
    case CB_SIMD_NEON:
        return neon::make_engine(index.shared, index.dims, doubles);
#endif
    default:
        return scalar::make_engine(index.shared, index.dims, doubles);
    }
#endif
}

void replace_engine(cb_index &index, Engine *engine) {
    if (index.engine != nullptr && index.engine != engine) {
        index.engine->destroy();
    }
    index.engine = engine;
}

int drop_frame_for_no_memory(cb_index &index) {
    replace_engine(index, nullptr);
    return index.message.out_of_memory();
}

template <class Real, int D> int32_t first_bad_box_in(const Real *boxes, int32_t n) {
    // A block is tested without branches, and searched only if it holds a fault.
    constexpr int32_t BLOCK = 256;
    const auto faults_in = [boxes](int64_t row) {
        const auto max_finite = Real(Limits<Real>::MAX_FINITE);
        int faults = 0;
        for (int axis = 0; axis < D; axis++) {
            const Real low = boxes[row * 2 * D + axis];
            const Real high = boxes[row * 2 * D + D + axis];
            faults |= int(!(-max_finite <= low)) | int(!(low <= high)) | int(!(high <= max_finite));
        }
        return faults;
    };
    for (int64_t block = 0; block < n; block += BLOCK) {
        const int64_t stop = lesser<int64_t>(block + BLOCK, n);
        int faults = 0;
        for (int64_t row = block; row < stop; row++) {
            faults |= faults_in(row);
        }
        if (faults != 0) {
            for (int64_t row = block; row < stop; row++) {
                if (faults_in(row) != 0) {
                    return int32_t(row);
                }
            }
        }
    }
    return NO_ROW;
}

template <class Real> int32_t first_bad_box(const Real *boxes, int32_t n, int dims) {
    if (boxes == nullptr || (dims != 2 && dims != 3)) {
        return NO_ROW;
    }
    return dims == 2 ? first_bad_box_in<Real, 2>(boxes, n) : first_bad_box_in<Real, 3>(boxes, n);
}

int report_bad_box(cb_index &index, int32_t row) {
    return index.message.fail(
        CB_BAD_ARGUMENT,
        "box %lld holds NaN or infinity, or has a min above its max. Give the "
        "min corner, then the max corner.",
        row);
}

// Check that each layer is below `layer_count`, and set `used` to the mask of those that occur.
int check_layers(cb_index &index, const uint8_t *layers, int32_t n, int32_t layer_count,
                 Layers &used) {
    uint8_t highest = 0;
    if (layers != nullptr) {
        for (int32_t row = 0; row < n; row++) {
            highest = greater(highest, layers[row]);
        }
    }
    if (highest >= layer_count) {
        return index.message.fail(
            CB_BAD_ARGUMENT,
            "layer %lld is past the table of collisions. Give the table a row "
            "for each layer, up to 64.",
            highest);
    }
    used = highest == 0 ? 1 : 0;
    if (highest > 0) {
        for (int32_t row = 0; row < n; row++) {
            used |= Layers{1} << layers[row];
        }
    }
    return CB_OK;
}

// Check the ids, and store them without overwriting any that the index still needs.
int store_ids(cb_index &index, const int64_t *ids, int32_t n, Ids *&stored) {
    stored = index.ids;
    if (stored->equals(ids, n)) {
        return CB_OK;
    }
    const Ids *in_use = index.engine != nullptr ? index.engine->ids_in_use() : nullptr;
    for (Ids &candidate : index.shared.ids) {
        if (&candidate != index.ids && &candidate != in_use) {
            stored = &candidate;
        }
    }
    const int status = stored->assign(index.shared.options.allocator, ids, n);
    if (status == CB_BAD_ARGUMENT) {
        return index.message.fail(status, "ids: %lld appears twice. Give each object its own id.",
                                  stored->duplicate());
    }
    return status;
}

// `engine` matches the frame's precision. It may be newly made, or null if making it failed.
template <class Real>
int update_engine(cb_index &index, Engine *engine, const Real *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers) {
    if (engine == nullptr) {
        return CB_NO_MEMORY;
    }
    if (!engine->are_valid_boxes(boxes, n)) {
        return report_bad_box(index, first_bad_box(boxes, n, index.dims));
    }
    Frame frame{boxes, n, nullptr, layers, 0, index.collisions_changed};
    CB_TRY(check_layers(index, layers, n, index.next_collisions.count, frame.layers_used));
    CB_TRY(store_ids(index, ids, n, frame.ids));
    if (index.collisions_changed) {
        index.shared.collisions = index.next_collisions;
    }
    index.collisions_changed = false;
    index.ids = frame.ids;
    index.tests = 0;
    index.shared.world = index.next_world;
    index.shared.circles = nullptr;
    index.wrapped.begin_frame();
    return engine->update(frame);
}

template <class Real>
int update(cb_index *index, const Real *boxes, int32_t n, const int64_t *ids,
           const uint8_t *layers) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    CB_TRY(index->message.check_count(n));
    if (boxes == nullptr && n > 0) {
        return index->message.null_argument("boxes");
    }
    const bool doubles = sizeof(Real) == sizeof(double);
    const bool reuses_engine = index->engine != nullptr && index->has_doubles == doubles;
    Engine *engine = reuses_engine ? index->engine : make_engine(*index, doubles);
    const int status = update_engine(*index, engine, boxes, n, ids, layers);
    if (status == CB_OK) {
        replace_engine(*index, engine);
        index->has_doubles = doubles;
        return CB_OK;
    }
    if (!reuses_engine && engine != nullptr) {
        engine->destroy();
    }
    if (status == CB_NO_MEMORY) {
        return drop_frame_for_no_memory(*index);
    }
    return status;
}

// A circle is valid if the box around it is.
int update_circles(cb_index &index, const double *centres, const double *radii, int32_t n,
                   const int64_t *ids, const uint8_t *layers) {
    const cb_allocator &allocator = index.shared.options.allocator;
    const int64_t dims = index.dims;
    if (!index.boxes_of_circles.reserve(allocator, 2 * dims * n)) {
        return drop_frame_for_no_memory(index);
    }
    double *boxes = index.boxes_of_circles.data();
    for (int32_t row = 0; row < n; row++) {
        bool is_valid = radii[row] >= 0;
        for (int axis = 0; axis < dims; axis++) {
            const double centre = centres[row * dims + axis];
            boxes[2 * dims * row + axis] = centre - radii[row];
            boxes[2 * dims * row + dims + axis] = centre + radii[row];
            is_valid = is_valid && fabs(centre) + radii[row] <= DBL_MAX;
        }
        if (!is_valid) {
            return index.message.fail(CB_BAD_ARGUMENT,
                                      "circle %lld holds NaN or infinity, or has a negative "
                                      "radius. Give finite numbers, and a radius from 0 up.",
                                      row);
        }
    }
    CB_TRY(update(&index, boxes, n, ids, layers));
    if (!index.circles.reserve(allocator, n)) {
        return drop_frame_for_no_memory(index);
    }
    for (int32_t row = 0; row < n; row++) {
        const double *centre = centres + row * dims;
        index.circles[row] = {{centre[0], centre[1], dims == 3 ? centre[2] : 0}, radii[row]};
    }
    index.shared.circles = index.circles.data();
    return CB_OK;
}

// Make sure that there is a frame to ask about, and empty the list of answers.
int begin_question(cb_index *index) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (index->engine == nullptr) {
        return index->message.fail(CB_NO_FRAME, "the index holds no frame. Update it first.");
    }
    index->shared.found.begin(index->shared.options.allocator, CB_MAX_PAIRS);
    return CB_OK;
}

int end_question(cb_index &index) {
    const PairList &found = index.shared.found;
    index.tests += found.tests;
    if (found.status() == CB_TOO_MANY) {
        return index.message.fail(CB_TOO_MANY,
                                  "there are more than 50,000,000 pairs, which is the "
                                  "limit. Use fewer or smaller objects, or a larger world.");
    }
    return found.failed() ? index.message.out_of_memory() : CB_OK;
}

int begin_listing(cb_index *index, const int32_t **rows, int64_t *count) {
    CB_TRY(begin_question(index));
    if (rows == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    *rows = nullptr;
    *count = 0;
    return CB_OK;
}

int end_listing(cb_index &index, const int32_t **rows, int64_t *count) {
    CB_TRY(end_question(index));
    *rows = index.shared.found.rows();
    *count = index.shared.found.count();
    return CB_OK;
}

int check_finite(cb_index &index, const double *values, int64_t count, double lowest) {
    if (values == nullptr && count > 0) {
        return index.message.null_argument("an array of questions");
    }
    int64_t faults = 0;
    for (int64_t k = 0; k < count; k++) {
        faults |= int64_t(!(lowest <= values[k])) | int64_t(!(values[k] <= DBL_MAX));
    }
    if (faults != 0) {
        return index.message.fail(CB_BAD_ARGUMENT, "a question holds NaN, infinity or a negative "
                                                   "radius. Give finite numbers.");
    }
    return CB_OK;
}

int check_laps(cb_index &index, const Questions &questions) {
    const World &world = index.shared.world;
    for (int32_t number = 0; number < questions.n && world.wraps(); number++) {
        const MovingBox mover(questions, number, index.dims);
        for (int axis = 0; axis < index.dims; axis++) {
            if (world.wraps(axis) &&
                2 * fabs(mover.half_move[axis]) > CB_MAX_LAPS * world.length[axis]) {
                return index.message.fail(CB_TOO_LONG,
                                          "ray or cast %lld goes round the world more than 10,000 "
                                          "times, which is the limit. Make it shorter.",
                                          number);
            }
        }
    }
    return CB_OK;
}

int check_questions(cb_index &index, const Questions &questions) {
    const int64_t n = questions.n;
    CB_TRY(index.message.check_count(questions.n));
    const int64_t width = questions.are_probes() ? 2 * index.dims : index.dims;
    CB_TRY(check_finite(index, questions.coords, n * width, -DBL_MAX));
    if (questions.are_probes()) {
        const int32_t row = first_bad_box(questions.coords, questions.n, index.dims);
        CB_TRY(row == NO_ROW ? CB_OK : report_bad_box(index, row));
    } else if (questions.kind == QuestionKind::WITHIN) {
        CB_TRY(check_finite(index, questions.extra, n, 0));
    }
    if (questions.have_paths()) {
        CB_TRY(check_finite(index, questions.extra, n * index.dims, -DBL_MAX));
        CB_TRY(check_laps(index, questions));
    }
    if (questions.k > 0 && n > 0 && (questions.rows == nullptr || questions.keys == nullptr)) {
        return index.message.null_argument("an array for the answers");
    }
    Layers used = 0;
    return check_layers(index, questions.layers, questions.n, index.shared.collisions.count, used);
}

int ask(cb_index &index, const Questions &questions) {
    CB_TRY(check_questions(index, questions));
    if (index.shared.world.wraps()) {
        index.wrapped.answer(*index.engine, questions);
    } else {
        index.engine->answer(questions, index.shared.found);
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

cb_index *cb_create(int dims) { return cb_create_with(dims, nullptr, nullptr); }

cb_index *cb_create_with(int dims, const cb_options *options, const char **error) {
    cb_options resolved = options != nullptr ? *options : cb_options{};
    const char *fault = cbench::check_options(dims, resolved);
    cb_index *index = fault == nullptr ? cbench::make<cb_index>(resolved.allocator) : nullptr;
    if (index == nullptr) {
        if (error != nullptr) {
            *error = fault != nullptr ? fault : "there is not enough memory.";
        }
        return nullptr;
    }
    index->dims = dims;
    index->next_world.dims = dims;
    index->shared.options = resolved;
    cb_set_collisions(index, nullptr, 0);
    return index;
}

void cb_destroy(cb_index *index) {
    if (index != nullptr) {
        cbench::replace_engine(*index, nullptr);
        cbench::dispose(index->shared.options.allocator, index);
    }
}

const char *cb_error(const cb_index *index) {
    return index != nullptr ? index->message.text() : "the index is NULL.";
}

int cb_set_collisions(cb_index *index, const uint64_t *masks, int32_t count) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (count < 0 || count > CB_MAX_LAYERS) {
        return index->message.fail(CB_BAD_ARGUMENT, "count is %lld. Give from 0 to 64 layers.",
                                   count);
    }
    if (masks == nullptr && count > 0) {
        return index->message.null_argument("masks");
    }
    cbench::Collisions table{{}, count > 0 ? count : int32_t{CB_MAX_LAYERS}};
    for (int a = 0; a < table.count; a++) {
        table.masks[a] =
            (count > 0 ? masks[a] : cbench::ALL_LAYERS) & cbench::ALL_LAYERS >> (64 - table.count);
        if (count > 0) {
            for (int b = 0; b < a; b++) {
                if (cbench::has_layer(masks[a], b) != cbench::has_layer(masks[b], a)) {
                    return index->message.fail(CB_BAD_ARGUMENT,
                                               "the mask of layer %lld disagrees with an "
                                               "earlier one. Make them symmetric.",
                                               a);
                }
            }
        }
    }
    const cbench::Collisions &current = index->shared.collisions;
    index->collisions_changed =
        table.count != current.count || memcmp(table.masks, current.masks, sizeof table.masks) != 0;
    index->next_collisions = table;
    return CB_OK;
}

int cb_set_world(cb_index *index, const double *world, int wrap) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (wrap < 0 || wrap >= 1 << index->dims) {
        return index->message.fail(CB_BAD_ARGUMENT,
                                   "wrap is %lld. Give the sum of 1 for x, 2 for y and, in 3D, 4 "
                                   "for z.",
                                   wrap);
    }
    if (world == nullptr && wrap != 0) {
        return index->message.null_argument("world");
    }
    cbench::World parsed;
    parsed.dims = index->dims;
    for (int axis = 0; axis < parsed.dims; axis++) {
        if ((wrap >> axis & 1) != 0) {
            parsed.low[axis] = world[axis];
            parsed.high[axis] = world[parsed.dims + axis];
            parsed.length[axis] = parsed.high[axis] - parsed.low[axis];
            if (!(parsed.length[axis] >= 1e-30 && parsed.magnitude(axis) <= 1e30)) {
                return index->message.fail(CB_BAD_ARGUMENT,
                                           "the world cannot wrap along axis %lld. Give it a "
                                           "length of at least 1e-30, within 1e30 of the origin.",
                                           axis);
            }
            parsed.inverse[axis] = 1 / parsed.length[axis];
        }
    }
    index->next_world = parsed;
    return CB_OK;
}

int cb_update_f32(cb_index *index, const float *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers) {
    return cbench::update(index, boxes, n, ids, layers);
}

int cb_update_f64(cb_index *index, const double *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers) {
    return cbench::update(index, boxes, n, ids, layers);
}

int cb_update_circles(cb_index *index, const double *centres, const double *radii, int32_t n,
                      const int64_t *ids, const uint8_t *layers) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    CB_TRY(index->message.check_count(n));
    if ((centres == nullptr || radii == nullptr) && n > 0) {
        return index->message.null_argument("centres or radii");
    }
    return cbench::update_circles(*index, centres, radii, n, ids, layers);
}

int cb_pairs(cb_index *index, const int32_t **rows, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    index->engine->find_pairs();
    return cbench::end_listing(*index, rows, count);
}

int cb_circle_pairs(cb_index *index, const int32_t **rows, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    index->engine->find_circle_pairs();
    return cbench::end_listing(*index, rows, count);
}

int cb_swept_pairs(cb_index *index, const int32_t **rows, const double **times, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    if (times == nullptr) {
        return index->message.null_argument("times");
    }
    if (index->shared.options.swept == 0) {
        return index->message.fail(CB_BAD_ARGUMENT,
                                   "the index keeps no paths. Create it as swept.");
    }
    if (index->shared.world.wraps()) {
        index->wrapped_swept.find_pairs(*index->engine);
    } else {
        index->engine->find_swept_pairs();
    }
    *times = index->shared.doubles.data();
    return cbench::end_listing(*index, rows, count);
}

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

int cb_get_counters(cb_index *index, cb_counters *counters) {
    CB_TRY(cbench::begin_question(index));
    if (counters == nullptr) {
        return index->message.null_argument("counters");
    }
    *counters = index->engine->counters();
    counters->tests = index->tests;
    return CB_OK;
}

int cb_get_frame(cb_index *index, int age, int32_t *n, double *boxes, int64_t *ids,
                 uint8_t *layers) {
    CB_TRY(cbench::begin_question(index));
    if (n == nullptr) {
        return index->message.null_argument("n");
    }
    if (age != 0 && (age != 1 || index->shared.options.swept == 0)) {
        return index->message.fail(CB_BAD_ARGUMENT, "age is %lld. Give 0, or 1 if it is swept.",
                                   age);
    }
    *n = index->engine->write_frame(age, boxes, ids, layers);
    return CB_OK;
}

int cb_cells(cb_index *index, const double **boxes, int64_t *count) {
    CB_TRY(cbench::begin_question(index));
    if (boxes == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    const int64_t written = index->engine->find_cells();
    *boxes = index->shared.doubles.data();
    *count = cbench::greater<int64_t>(written, 0);
    return written < 0 ? index->message.out_of_memory() : CB_OK;
}

int cb_candidates(cb_index *index, int32_t row, const int32_t **rows, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    if (row < 0 || row >= index->engine->rows()) {
        return index->message.fail(CB_BAD_ARGUMENT,
                                   "the frame has no row %lld. Give one that it has.", row);
    }
    index->engine->find_candidates(row);
    index->shared.found.tests = 0;
    return cbench::end_listing(*index, rows, count);
}

int cb_query_candidates(cb_index *index, const double *probes, int32_t n, const int32_t **hits,
                        int64_t *count) {
    CB_TRY(cbench::begin_listing(index, hits, count));
    CB_TRY(cbench::ask(*index, {cbench::QuestionKind::CANDIDATES, n, nullptr, probes, nullptr, 0,
                                nullptr, nullptr}));
    index->shared.found.tests = 0;
    return cbench::end_listing(*index, hits, count);
}

int cb_validate(cb_index *index) {
    CB_TRY(cbench::begin_question(index));
    const char *fault = index->engine->validate();
    if (fault == nullptr) {
        fault = index->wrapped.validate();
    }
    return fault != nullptr ? index->message.fail(CB_BROKEN, fault) : CB_OK;
}

int32_t cb_first_bad_box_f32(const float *boxes, int32_t n, int dims) {
    return cbench::first_bad_box(boxes, n, dims);
}

int32_t cb_first_bad_box_f64(const double *boxes, int32_t n, int dims) {
    return cbench::first_bad_box(boxes, n, dims);
}
