// The C interface for an index, its frames and their pairs. An engine does the work.
#include "objects/calls.hpp"
#include "objects/exact_pairs.hpp"

namespace cbench {
namespace {

const char *check_options(int dims, cb_options &options) {
    if (dims != 2 && dims != 3) {
        return "dims must be 2 or 3.";
    }
#ifdef CB_ONLY_2D
    if (dims == 3) {
        return "this copy of the library is for 2D only. Write it again without --dims 2.";
    }
#endif
#ifdef CB_NO_SWEPT
    if (options.swept != 0) {
        return "this copy of the library has no swept pairs. Compile it without CB_NO_SWEPT.";
    }
#endif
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
#ifdef CB_AVX512
    case CB_SIMD_AVX512:
        return avx512::make_engine(index.shared, index.dims, doubles);
#endif
#if defined(CB_X86)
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
    index.objects.is_active = index.has_shapes = false;
    index.shared.circles = nullptr;
    return index.message.out_of_memory();
}

// Check the ids, and store them without overwriting any that the index still needs.
int store_ids(cb_index &index, const int64_t *ids, int32_t n, Ids *&stored) {
    stored = index.ids;
    if (stored->equals(ids, n, index.shared.threads)) {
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
    index.has_shapes = false;
    index.wrapped.begin_frame();
    return engine->update(frame);
}

// Give the engine a frame. If there is no memory, no engine is left.
template <class Real>
int give_frame(cb_index &index, const Real *boxes, int32_t n, const int64_t *ids,
               const uint8_t *layers, bool doubles = sizeof(Real) == sizeof(double)) {
    const bool reuses_engine = index.engine != nullptr && index.has_doubles == doubles;
    Engine *engine = reuses_engine ? index.engine : make_engine(index, doubles);
    const int status = update_engine(index, engine, boxes, n, ids, layers);
    if (status == CB_OK) {
        replace_engine(index, engine);
        index.has_doubles = doubles;
        return CB_OK;
    }
    if (!reuses_engine && engine != nullptr) {
        engine->destroy();
    }
    if (status == CB_NO_MEMORY) {
        replace_engine(index, nullptr);
        return index.message.out_of_memory();
    }
    return status;
}

int give_any_frame(cb_index &index, const double *boxes, int32_t n, const int64_t *ids,
                   const uint8_t *layers) {
    return give_frame(index, boxes, n, ids, layers);
}

// The scalar engine takes only doubles, which hold floats exactly.
int give_any_frame(cb_index &index, const float *boxes, int32_t n, const int64_t *ids,
                   const uint8_t *layers) {
    if (cb_simd(index.shared.options.simd) != CB_SIMD_SCALAR) {
        return give_frame(index, boxes, n, ids, layers);
    }
    const int64_t count = int64_t{2} * index.dims * n;
    if (!index.packed.boxes.reserve(index.shared.options.allocator, count)) {
        return CB_NO_MEMORY;
    }
    for (int64_t k = 0; k < count; k++) {
        index.packed.boxes[k] = boxes[k];
    }
    return give_frame(index, index.packed.boxes.data(), n, ids, layers, false);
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
    const int status = give_any_frame(*index, boxes, n, ids, layers);
    if (status == CB_OK) {
        index->objects.is_active = false;
    }
    return status == CB_NO_MEMORY ? drop_frame_for_no_memory(*index) : status;
}

int give_packed_frame(cb_index &index, const PackedFrame &frame) {
    index.objects.leave_frame();
    index.objects.engine_is_stale = true;
    return give_frame(index, frame.boxes.data(), frame.n, frame.ids.data(), frame.layers.data());
}

// Give the engine the objects as they are after the latest change.
int refresh_engine(cb_index &index) {
    if (index.objects.is_active && index.objects.engine_is_stale) {
        if (!pack_objects(index, index.packed)) {
            return index.message.out_of_memory();
        }
        CB_TRY(give_packed_frame(index, index.packed));
        index.objects.engine_is_stale = false;
    }
    return CB_OK;
}

int update_shapes(cb_index &index, const Shape *shapes, int32_t n, const int64_t *ids,
                  const uint8_t *layers) {
    const cb_allocator &allocator = index.shared.options.allocator;
    const int64_t width = int64_t{2} * index.dims;
    if (!index.packed.boxes.reserve(allocator, width * n)) {
        return drop_frame_for_no_memory(index);
    }
    for (int32_t row = 0; row < n; row++) {
        if (!is_valid(shapes[row], index.dims)) {
            return index.message.fail(
                CB_BAD_ARGUMENT,
                "shape %lld holds NaN or infinity, or has a min above its max or a negative "
                "radius. Give two corners, or a centre and a radius.",
                row);
        }
        memcpy(&index.packed.boxes[width * row], bounds_of(shapes[row], index.dims).box,
               sizeof shapes->box);
    }
    CB_TRY(update(&index, index.packed.boxes.data(), n, ids, layers));
    if (!index.shapes.reserve(allocator, n)) {
        return drop_frame_for_no_memory(index);
    }
    for (int32_t row = 0; row < n; row++) {
        index.shapes[row] = shapes[row];
        index.has_shapes = index.has_shapes || shapes[row].radius > 0;
    }
    return CB_OK;
}

// A circle is valid if the box around it is.
int update_circles(cb_index &index, const double *centres, const double *radii, int32_t n,
                   const int64_t *ids, const uint8_t *layers) {
    const cb_allocator &allocator = index.shared.options.allocator;
    const int64_t dims = index.dims;
    if (!index.packed.boxes.reserve(allocator, 2 * dims * n)) {
        return drop_frame_for_no_memory(index);
    }
    double *boxes = index.packed.boxes.data();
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

int list_pairs(cb_index &index, PairKind kind, const int32_t **rows, int64_t *count) {
    CB_TRY(refresh_engine(index));
    ExactPairs(index, kind).find();
    return end_listing(index, rows, count);
}

// In an index that has been changed, the paths begin where the latest of these calls found them.
int list_swept_pairs(cb_index &index, const int32_t **rows, int64_t *count) {
    if (!index.objects.is_active) {
        return list_pairs(index, PairKind::SWEPT, rows, count);
    }
    CB_TRY(give_packed_frame(index, index.path_starts));
    CB_TRY(list_pairs(index, PairKind::SWEPT, rows, count));
    index.path_starts.boxes.swap(index.packed.boxes);
    index.path_starts.ids.swap(index.packed.ids);
    index.path_starts.layers.swap(index.packed.layers);
    index.path_starts.n = index.packed.n;
    return CB_OK;
}

} // namespace
} // namespace cbench

const char *cb_version(void) { return CB_VERSION; }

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
    index->shared.world.dims = dims;
    index->shared.options = resolved;
    cb_set_collisions(index, nullptr, 0);
    index->shared.collisions = index->next_collisions;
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
    const cbench::Collisions &current = index->next_collisions;
    if (table.count != current.count ||
        memcmp(table.masks, current.masks, sizeof table.masks) != 0) {
        index->collisions_changed = true;
        index->next_collisions = table;
    }
    if (index->objects.is_active) {
        cbench::apply_settings(*index);
    }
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
    if (index->objects.is_active) {
        cbench::apply_settings(*index);
    }
    return CB_OK;
}

uint64_t cb_colliding_layers(const cb_index *index, uint8_t layer) {
    return index != nullptr && layer < CB_MAX_LAYERS ? index->shared.collisions.masks[layer] : 0;
}

void cb_set_sorted(cb_index *index, int is_sorted) {
    if (index != nullptr) {
        index->is_sorted = is_sorted != 0;
    }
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

int cb_update_shapes(cb_index *index, const cb_shape *shapes, int32_t n, const int64_t *ids,
                     const uint8_t *layers) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    CB_TRY(index->message.check_count(n));
    if (shapes == nullptr && n > 0) {
        return index->message.null_argument("shapes");
    }
    return cbench::update_shapes(*index, shapes, n, ids, layers);
}

int cb_pairs(cb_index *index, const int32_t **rows, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    return cbench::list_pairs(*index, cbench::PairKind::SHAPES, rows, count);
}

int cb_circle_pairs(cb_index *index, const int32_t **rows, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    return cbench::list_pairs(*index, cbench::PairKind::CIRCLES, rows, count);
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
    CB_TRY(cbench::list_swept_pairs(*index, rows, count));
    *times = index->shared.doubles.data();
    return CB_OK;
}
