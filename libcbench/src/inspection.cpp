// The C interface for looking into an index, for tools and tests.
#include "objects/calls.hpp"

namespace cbench {
namespace {

// A free row has a box of NaN.
int32_t write_objects(const cb_index &index, double *boxes, int64_t *ids, uint8_t *layers) {
    const int64_t width = int64_t{2} * index.dims;
    for (int32_t row = 0;
         row < index.rows() && (boxes != nullptr || ids != nullptr || layers != nullptr); row++) {
        const Shape bounds = bounds_of(index.objects[row].shape, index.dims);
        for (int side = 0; side < width && boxes != nullptr; side++) {
            boxes[width * row + side] = index.objects.holds(row) ? bounds.box[side] : double(NAN);
        }
        if (ids != nullptr) {
            ids[row] = index.objects.id_of(row);
        }
        if (layers != nullptr) {
            layers[row] = index.objects[row].layer;
        }
    }
    return index.rows();
}

} // namespace
} // namespace cbench

int cb_get_counters(cb_index *index, cb_counters *counters) {
    CB_TRY(cbench::begin_question(index));
    if (counters == nullptr) {
        return index->message.null_argument("counters");
    }
    CB_TRY(cbench::check_unchanged(*index));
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
    if (age == 0 && index->objects.is_active) {
        *n = cbench::write_objects(*index, boxes, ids, layers);
        return CB_OK;
    }
    CB_TRY(cbench::check_unchanged(*index));
    *n = index->engine->write_frame(age, boxes, ids, layers);
    return CB_OK;
}

int cb_cells(cb_index *index, const double **boxes, int64_t *count) {
    CB_TRY(cbench::begin_question(index));
    if (boxes == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    CB_TRY(cbench::check_unchanged(*index));
    const int64_t written = index->engine->find_cells();
    *boxes = index->shared.doubles.data();
    *count = cbench::greater<int64_t>(written, 0);
    return written < 0 ? index->message.out_of_memory() : CB_OK;
}

int cb_candidates(cb_index *index, int32_t row, const int32_t **rows, int64_t *count) {
    CB_TRY(cbench::begin_listing(index, rows, count));
    CB_TRY(cbench::check_unchanged(*index));
    if (row < 0 || row >= index->engine->rows()) {
        return index->message.fail(CB_BAD_ARGUMENT,
                                   "the frame has no row %lld. Give one that it has.", row);
    }
    index->engine->find_candidates(row);
    index->shared.found.tests = 0;
    return cbench::end_listing(*index, rows, count);
}

int cb_validate(cb_index *index) {
    CB_TRY(cbench::begin_question(index));
    const char *fault = nullptr;
    if (index->objects.is_active) {
        if (!index->objects.update_tree()) {
            return index->message.out_of_memory();
        }
        fault = index->objects.validate();
    }
    if (fault == nullptr && index->engine != nullptr) {
        fault = index->engine->validate();
        fault = fault != nullptr ? fault : index->wrapped.validate();
    }
    return fault != nullptr ? index->message.fail(CB_BROKEN, fault) : CB_OK;
}

int32_t cb_first_bad_box_f32(const float *boxes, int32_t n, int dims) {
    return cbench::first_bad_box(boxes, n, dims);
}

int32_t cb_first_bad_box_f64(const double *boxes, int32_t n, int dims) {
    return cbench::first_bad_box(boxes, n, dims);
}
