// What the files of the C interface share: checking arguments, and beginning and ending a question.
#pragma once

#include "state.hpp"

namespace cbench {

// Call a function that returns a status, and pass on its error.
#define CB_TRY(call)                                                                               \
    if (const int status = (call); status != CB_OK) {                                              \
        return status;                                                                             \
    }

inline int check_shape(cb_index &index, const Shape *shape) {
    if (shape == nullptr) {
        return index.message.null_argument("the shape");
    }
    if (!is_valid(*shape, index.dims)) {
        return index.message.fail(CB_BAD_ARGUMENT,
                                  "the shape holds NaN or infinity, or has a min above its max or "
                                  "a negative radius. Give two corners, or a centre and a radius.");
    }
    return CB_OK;
}

inline int check_finite(cb_index &index, const double *values, int64_t count,
                        double lowest = -DBL_MAX) {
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

inline int check_laps(cb_index &index, const double *half_move, int32_t number) {
    const World &world = index.shared.world;
    for (int axis = 0; axis < index.dims; axis++) {
        if (world.wraps(axis) && 2 * fabs(half_move[axis]) > CB_MAX_LAPS * world.length[axis]) {
            return index.message.fail(CB_TOO_LONG,
                                      "ray or cast %lld goes round the world more than 10,000 "
                                      "times, which is the limit. Make it shorter.",
                                      number);
        }
    }
    return CB_OK;
}

inline int check_layer(cb_index &index, int layer, int32_t layer_count) {
    if (layer >= layer_count) {
        return index.message.fail(
            CB_BAD_ARGUMENT,
            "layer %lld is past the table of collisions. Give the table a row "
            "for each layer, up to 64.",
            layer);
    }
    return CB_OK;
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

inline int report_bad_box(cb_index &index, int32_t row) {
    return index.message.fail(
        CB_BAD_ARGUMENT,
        "box %lld holds NaN or infinity, or has a min above its max. Give the "
        "min corner, then the max corner.",
        row);
}

// Check that each layer is below `layer_count`, and set `used` to the mask of those that occur.
inline int check_layers(cb_index &index, const uint8_t *layers, int32_t n, int32_t layer_count,
                        Layers &used) {
    uint8_t highest = 0;
    if (layers != nullptr) {
        for (int32_t row = 0; row < n; row++) {
            highest = greater(highest, layers[row]);
        }
    }
    CB_TRY(check_layer(index, highest, layer_count));
    used = highest == 0 ? 1 : 0;
    if (highest > 0) {
        for (int32_t row = 0; row < n; row++) {
            used |= Layers{1} << layers[row];
        }
    }
    return CB_OK;
}

// Make sure that there is a frame to ask about, and empty the list of answers.
inline int begin_question(cb_index *index) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (index->engine == nullptr && !index->objects.is_active) {
        return index->message.fail(
            CB_NO_FRAME, "the index holds no frame. Update it first, or insert an object.");
    }
    index->shared.found.begin(index->shared.options.allocator, CB_MAX_PAIRS);
    return CB_OK;
}

inline int end_question(cb_index &index) {
    const PairList &found = index.shared.found;
    index.tests += found.tests;
    if (found.status() == CB_TOO_MANY) {
        return index.message.fail(CB_TOO_MANY,
                                  "there are more than 50,000,000 pairs or hits, which is the "
                                  "limit. Use fewer or smaller objects, or a larger world.");
    }
    return found.failed() ? index.message.out_of_memory() : CB_OK;
}

inline int begin_listing(cb_index *index, const int32_t **rows, int64_t *count) {
    CB_TRY(begin_question(index));
    if (rows == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    *rows = nullptr;
    *count = 0;
    return CB_OK;
}

inline int end_listing(cb_index &index, const int32_t **rows, int64_t *count) {
    CB_TRY(end_question(index));
    *rows = index.shared.found.rows();
    *count = index.shared.found.count();
    return CB_OK;
}

// This is for the calls that describe the engine's own work.
inline int check_unchanged(cb_index &index) {
    if (index.objects.is_active) {
        return index.message.fail(CB_BAD_ARGUMENT,
                                  "this call describes a whole frame, and the index has been "
                                  "changed since. Update it first.");
    }
    return CB_OK;
}

} // namespace cbench
