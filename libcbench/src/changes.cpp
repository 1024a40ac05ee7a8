// The C interface for changing one object at a time.
#include "objects/calls.hpp"

namespace cbench {
namespace {

// Copy the latest frame, if there is one, into the table of objects.
CB_NOINLINE int activate(cb_index &index, bool keeps_frame) {
    ObjectTable &objects = index.objects;
    const int32_t n = keeps_frame ? index.rows() : 0;
    objects.clear();
    if (n > 0 && (!index.engine->prepare_to_write_boxes() || !objects.reserve(n))) {
        return index.message.out_of_memory();
    }
    for (int32_t row = 0; row < n; row++) {
        const Object object = index.frame_object(row);
        objects.adopt(object.shape, object.layer, index.ids->data()[row]);
    }
    if (index.shared.options.swept != 0 && !pack_objects(index, index.path_starts)) {
        return index.message.out_of_memory();
    }
    objects.is_active = true;
    apply_settings(index);
    return CB_OK;
}

int begin_change(cb_index &index) {
    return index.objects.is_active ? CB_OK : activate(index, true);
}

int check_row(cb_index *index, int32_t row) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (index->objects.is_active ? !index->objects.holds(row) : row < 0 || row >= index->rows()) {
        return index->message.fail(
            CB_BAD_ARGUMENT,
            "row %lld holds no object. Give one that has been inserted, and not removed.", row);
    }
    return CB_OK;
}

// The numbers that a 2D shape does not use may hold anything.
Shape cleaned(const Shape &shape, int dims) {
    Shape copy = box_shape(shape.box, dims);
    copy.radius = shape.radius;
    return copy;
}

} // namespace
} // namespace cbench

int cb_insert_shape(cb_index *index, const cb_shape *shape, uint8_t layer, int32_t *row) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (row == nullptr) {
        return index->message.null_argument("row");
    }
    CB_TRY(cbench::check_shape(*index, shape));
    CB_TRY(cbench::check_layer(*index, layer, index->next_collisions.count));
    CB_TRY(cbench::begin_change(*index));
    cbench::ObjectTable &objects = index->objects;
    if (objects.count() >= CB_MAX_BOXES || !objects.has_ids_left()) {
        return index->message.fail(CB_TOO_MANY, "there is no room for another object. Use at most "
                                                "20,000,000, with ids below 2^63 - 1.");
    }
    if (!objects.reserve(1)) {
        return index->message.out_of_memory();
    }
    *row = objects.insert(cbench::cleaned(*shape, index->dims), layer);
    return CB_OK;
}

int cb_move_shape(cb_index *index, int32_t row, const cb_shape *shape) {
    CB_TRY(cbench::check_row(index, row));
    CB_TRY(cbench::check_shape(*index, shape));
    CB_TRY(cbench::begin_change(*index));
    index->objects.change(row, cbench::cleaned(*shape, index->dims), index->objects[row].layer);
    return CB_OK;
}

int cb_insert(cb_index *index, const double *box, uint8_t layer, int32_t *row) {
    if (index == nullptr || box == nullptr) {
        return cb_insert_shape(index, nullptr, layer, row);
    }
    const cb_shape shape = cbench::box_shape(box, index->dims);
    return cb_insert_shape(index, &shape, layer, row);
}

int cb_move(cb_index *index, int32_t row, const double *box) {
    if (index == nullptr || box == nullptr) {
        return cb_move_shape(index, row, nullptr);
    }
    const cb_shape shape = cbench::box_shape(box, index->dims);
    return cb_move_shape(index, row, &shape);
}

int cb_set_layer(cb_index *index, int32_t row, uint8_t layer) {
    CB_TRY(cbench::check_row(index, row));
    CB_TRY(cbench::check_layer(*index, layer, index->next_collisions.count));
    CB_TRY(cbench::begin_change(*index));
    index->objects.change(row, index->objects[row].shape, layer);
    return CB_OK;
}

int cb_remove(cb_index *index, int32_t row) {
    CB_TRY(cbench::check_row(index, row));
    CB_TRY(cbench::begin_change(*index));
    index->objects.remove(row);
    return CB_OK;
}

int cb_clear(cb_index *index) {
    return index == nullptr ? CB_BAD_ARGUMENT : cbench::activate(*index, false);
}

int cb_get_object(cb_index *index, int32_t row, cb_object *object) {
    CB_TRY(cbench::check_row(index, row));
    if (object == nullptr) {
        return index->message.null_argument("object");
    }
    const bool is_changed = index->objects.is_active;
    if (!is_changed && !index->engine->prepare_to_write_boxes()) {
        return index->message.out_of_memory();
    }
    const cbench::Object found = index->object(row);
    *object = {found.shape, is_changed ? index->objects.id_of(row) : index->ids->data()[row],
               found.layer};
    return CB_OK;
}
