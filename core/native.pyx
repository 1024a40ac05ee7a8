# cython: language_level=3, auto_pickle=False
"""Python's side of libcbench. native.pyi says what each call does.

This file checks the type and shape of every array, and the library checks the values in it.
"""

from cpython.pystate cimport PyThreadState
from libc.math cimport isfinite
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy, memset

import numpy as np

from .errors import InputError, LimitError, quote, suggest
from .limits import check_objects, too_many_laps, too_many_pairs

include "binding/header.pxi"
include "binding/arrays.pxi"
include "binding/calls.pxi"
include "binding/thread_pool.pxi"


cdef extern from "Python.h" nogil:
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *)

# Each name's index is its value in cbench.h.
cdef tuple METHODS = ("auto", "strips", "sleeping", "brute")

cdef enum:
    # A call on fewer boxes than this keeps the GIL. Such a call takes microseconds, and getting the
    # GIL back from a busy thread takes milliseconds.
    MIN_COST_TO_RELEASE_GIL = 256


def instruction_set():
    return INSTRUCTION_SETS[cb_simd(widest_simd())]


cdef cnp.ndarray as_boxes(values, bint doubles):
    single = not doubles and cnp.PyArray_Check(values) and cnp.PyArray_TYPE(values) == cnp.NPY_FLOAT
    cdef cnp.ndarray boxes = as_array(
        values, cnp.NPY_FLOAT if single else cnp.NPY_DOUBLE, ANY, ANY, "boxes"
    )
    if boxes.shape[1] != 4 and boxes.shape[1] != 6:
        raise InputError(f"boxes has shape {np.shape(boxes)}. Give (n, 4) or (n, 6).")
    return boxes


cdef cnp.ndarray as_layers(values, Py_ssize_t count):
    return None if values is None else as_array(values, cnp.NPY_UINT8, count, FLAT, "layers")


cdef bytes collision_bytes(collides):
    """Return the entries of the `collides` table as bytes, or None if all layers collide."""
    if collides is None:
        return None
    cdef cnp.ndarray table = as_array(collides, cnp.NPY_BOOL, ANY, ANY, "collides")
    if table.shape[0] != table.shape[1] or table.shape[0] > CB_MAX_LAYERS:
        raise InputError("collides must be a square table of at most 64 rows.")
    cdef const char *entries = <char *>data_of(table)
    cdef size_t size = cnp.PyArray_SIZE(table)
    return entries[:size] if memchr(entries, 0, size) != NULL else None


cdef int set_collisions(cb_index *index, bytes table, int count) except -1:
    cdef uint64_t[CB_MAX_LAYERS] masks
    cdef int a, b
    for a in range(count):
        masks[a] = 0
        for b in range(count):
            masks[a] |= <uint64_t>(table[a * count + b] != 0) << b
    return cb_set_collisions(index, masks, count)


cdef int wrap_mask(wrap) except -1:
    """Return a mask with one bit set for each axis that wraps."""
    cdef int wrap_bits = 0
    cdef int axis = 0
    if wrap is not None:
        for wraps in wrap:
            if wraps:
                wrap_bits |= 1 << min(axis, 3)
            axis += 1
    return wrap_bits


cdef tuple arrays_of_hits(const cb_hit *hits, int64_t count, int dims):
    rows = new_array(cnp.NPY_INT32, count, 2)
    times = new_array(cnp.NPY_DOUBLE, count, FLAT)
    normals = new_array(cnp.NPY_DOUBLE, count, dims)
    cdef int32_t *row_data = <int32_t *>data_of(rows)
    cdef double *time_data = <double *>data_of(times)
    cdef double *normal_data = <double *>data_of(normals)
    cdef int64_t k
    cdef int axis
    for k in range(count):
        row_data[2 * k] = hits[k].question
        row_data[2 * k + 1] = hits[k].row
        time_data[k] = hits[k].time
        for axis in range(dims):
            normal_data[k * dims + axis] = hits[k].normal[axis]
    return rows, times, normals


def first_bad_row(values):
    cdef cnp.ndarray boxes = as_boxes(values, False)
    cdef int32_t n = count_of(boxes, "boxes")
    if cnp.PyArray_TYPE(boxes) == cnp.NPY_FLOAT:
        return cb_first_bad_box_f32(<float *>data_of(boxes), n, boxes.shape[1] // 2)
    return cb_first_bad_box_f64(<double *>data_of(boxes), n, boxes.shape[1] // 2)


def are_boxes(values, dims):
    if type(values) is not np.ndarray or not cnp.PyArray_ISCARRAY(values):
        return False
    cdef cnp.ndarray boxes = values
    if boxes.ndim != 2 or boxes.shape[0] > CB_MAX_BOXES:
        return False
    if cnp.PyArray_TYPE(boxes) not in (cnp.NPY_FLOAT, cnp.NPY_DOUBLE):
        return False
    if boxes.shape[1] not in (4, 6) or (dims is not None and boxes.shape[1] != 2 * dims):
        return False
    return first_bad_row(boxes) < 0


def default_parts(Py_ssize_t n):
    cdef cnp.ndarray ids = new_array(cnp.NPY_INT64, n, FLAT)
    cdef cnp.ndarray layers = new_array(cnp.NPY_UINT8, n, FLAT)
    cdef uint8_t collides = True
    cdef int64_t *numbers = <int64_t *>data_of(ids)
    cdef Py_ssize_t row
    for row in range(n):
        numbers[row] = row
    memset(data_of(layers), 0, n)
    return ids, layers, copy_of(&collides, cnp.NPY_BOOL, 1, 1)


def are_finite(values):
    cdef cnp.ndarray array = cnp.PyArray_FROMANY(
        values, cnp.NPY_DOUBLE, 0, 0, cnp.NPY_ARRAY_IN_ARRAY
    )
    cdef const double *numbers = <double *>data_of(array)
    cdef Py_ssize_t offset
    for offset in range(cnp.PyArray_SIZE(array)):
        if not isfinite(numbers[offset]):
            return False
    return True


cdef inline size_t find_slot(
    const int32_t *table, int bits, const int64_t *ids, int64_t target
) noexcept:
    """Find an id's slot in an open-addressed table of 2 ** bits slots, or else an empty slot."""
    cdef size_t slot = <uint64_t>target * <uint64_t>0x9E3779B97F4A7C15 >> (64 - bits)
    while table[slot] >= 0 and ids[table[slot]] != target:
        slot = (slot + 1) & ((<size_t>1 << bits) - 1)
    return slot


def rows_of_ids(ids, target_ids, bint may_repeat=False):
    cdef cnp.ndarray known_array = as_array(ids, cnp.NPY_INT64, ANY, FLAT, "ids")
    cdef cnp.ndarray target_array = as_array(target_ids, cnp.NPY_INT64, ANY, FLAT, "ids")
    cdef Py_ssize_t known_count = known_array.shape[0], count = target_array.shape[0]
    cdef cnp.ndarray found = new_array(cnp.NPY_INT32, count, FLAT)
    cdef const int64_t *known = <int64_t *>data_of(known_array)
    cdef const int64_t *targets = <int64_t *>data_of(target_array)
    cdef int32_t *rows = <int32_t *>data_of(found)
    cdef Py_ssize_t row, kept = 0
    # Most objects keep their row from frame to frame, so only the others are hashed.
    for row in range(count):
        rows[row] = -1
        if not may_repeat and row < known_count and known[row] == targets[row]:
            rows[row] = row
            kept += 1
    if kept == count:
        return found
    cdef int bits = 1
    while (<Py_ssize_t>1 << bits) <= 2 * (known_count - kept):
        bits += 1
    cdef cnp.ndarray table_array = new_array(cnp.NPY_INT32, <Py_ssize_t>1 << bits, FLAT)
    cdef int32_t *table = <int32_t *>data_of(table_array)
    memset(table, -1, cnp.PyArray_NBYTES(table_array))
    for row in range(known_count):
        if row >= count or rows[row] < 0:
            table[find_slot(table, bits, known, known[row])] = row
    for row in range(count):
        if rows[row] < 0:
            rows[row] = table[find_slot(table, bits, known, targets[row])]
    return found


cdef class Guarded:
    """Refuses a second thread between `enter` and `leave`, and releases the GIL for large calls."""

    cdef bint busy
    cdef PyThreadState *thread_state

    cdef int check_idle(self) except -1:
        if self.busy:
            raise RuntimeError("two threads are using one index at once. Give each its own.")
        return 0

    cdef int enter(self, int64_t cost) except -1:
        self.check_idle()
        self.busy = True
        self.thread_state = PyEval_SaveThread() if cost >= MIN_COST_TO_RELEASE_GIL else NULL
        return 0

    cdef void leave(self) noexcept:
        if self.thread_state != NULL:
            PyEval_RestoreThread(self.thread_state)
        self.busy = False


cdef class Index(Guarded):
    cdef cb_options options
    cdef ThreadPool pool
    cdef cb_index *index
    cdef readonly int dims
    cdef readonly int layer_count
    cdef int32_t rows
    cdef bint doubles
    cdef bint update_failed  # If so, the library may hold the failed frame's collides table.
    cdef bytes collides  # This is None while all layers collide.
    cdef int wrap_bits  # One bit is set for each axis that wraps.
    cdef double[6] world

    def __init__(self, str method, double height=0, int threads=1, bint swept=False):
        self.check_idle()
        self.options.method = METHODS.index(method)
        self.options.simd = widest_simd()
        self.options.swept = swept
        self.options.strip_height = height
        self.options.threads = threads
        self.options.run_tasks = run_tasks
        self.options.run_tasks_user = &self.pool
        cb_destroy(self.create(2))  # This refuses a bad setting now, and not in the first frame.

    def __dealloc__(self):
        cb_destroy(self.index)
        stop_workers(&self.pool)

    def __reduce__(self):
        cdef cb_options options = self.options
        settings = METHODS[options.method], options.strip_height, options.threads, options.swept
        if self.dims == 0:
            return Index, settings
        return Index, settings, self.state()

    def __setstate__(self, state):
        # The state ends with `world` and `wrap` only if the world wraps.
        frames, collides, *wrapping = state
        for boxes, ids, layers in frames:
            self.update(boxes, ids, layers, collides, *wrapping)

    cdef tuple state(self):
        collides = None
        if self.collides is not None:
            collides = np.frombuffer(self.collides, bool).reshape(self.layer_count, -1)
        frames = [self.frame(1)] if self.options.swept else []
        frames.append(self.frame(0))
        if self.wrap_bits == 0:
            return frames, collides
        world = copy_of(self.world, cnp.NPY_DOUBLE, 2 * self.dims, FLAT)
        return frames, collides, world, [self.wrap_bits >> axis & 1 for axis in range(self.dims)]

    cdef cb_index *create(self, int dims) except NULL:
        cdef const char *error = NULL
        cdef cb_index *index = cb_create_with(dims, &self.options, &error)
        if index == NULL:
            raise InputError(error.decode())
        cb_set_sorted(index, False)  # A strategy's answers may come in any order.
        return index

    cdef inline int finish(self, int status) except -1:
        self.leave()
        return raise_for_status(status, cb_error(self.index))

    cdef int check_updated(self) except -1:
        if self.dims == 0:
            raise RuntimeError("call update(frame) before asking anything")
        return 0

    cdef int begin(self, int dims, int64_t cost) except -1:
        """Converting an argument can let another thread run, which may have changed `dims`."""
        self.check_updated()
        if dims != self.dims:
            raise RuntimeError("two threads are using one index at once. Give each its own.")
        return self.enter(cost)

    def update(self, boxes, ids=None, layers=None, collides=None, world=None, wrap=None):
        # A swept index needs the previous frame even if the precision changes. Both frames are
        # then stored as doubles, which hold either precision exactly.
        cdef bint needs_previous = self.options.swept and self.rows > 0
        cdef cnp.ndarray box_array = as_boxes(boxes, needs_previous and self.doubles)
        cdef bint doubles = cnp.PyArray_TYPE(box_array) == cnp.NPY_DOUBLE
        if needs_previous and doubles and not self.doubles:
            frames, table = self.state()[:2]
            for previous_boxes, previous_ids, previous_layers in frames:
                widened = as_boxes(previous_boxes, True)
                self.load_frame(widened, None, previous_ids, previous_layers, table, None, 0)
        self.load_frame(box_array, None, ids, layers, collides, world, wrap_mask(wrap))

    def update_circles(self, centres, radii, layers=None, collides=None, world=None, wrap=None):
        cdef cnp.ndarray centre_array = as_array(centres, cnp.NPY_DOUBLE, ANY, ANY, "centres")
        radius_array = as_array(radii, cnp.NPY_DOUBLE, centre_array.shape[0], FLAT, "radii")
        self.load_frame(centre_array, radius_array, None, layers, collides, world, wrap_mask(wrap))

    cdef int load_frame(
        self, cnp.ndarray boxes, cnp.ndarray radii, ids, layers, collides, world, int wrap_bits
    ) except -1:
        """Pass a frame to the library. If `radii` is given, `boxes` holds the circles' centres."""
        cdef int32_t n = count_of(boxes, "boxes")
        cdef bint doubles = cnp.PyArray_TYPE(boxes) == cnp.NPY_DOUBLE
        cdef cnp.ndarray layer_array = as_layers(layers, n)
        cdef cnp.ndarray id_array = None
        if ids is not None:
            id_array = as_array(ids, cnp.NPY_INT64, n, FLAT, "ids")
        cdef bytes table = collision_bytes(collides)
        cdef int count = 0 if table is None else len(collides)
        cdef int dims = boxes.shape[1] // 2 if radii is None else boxes.shape[1]
        cdef cnp.ndarray world_array = None
        if wrap_bits != 0:
            world_array = as_array(world, cnp.NPY_DOUBLE, 2 * dims, FLAT, "world")
        cdef void *box_data = data_of(boxes)
        cdef const double *radius_data = <double *>data_of(radii)
        cdef const int64_t *id_data = <int64_t *>data_of(id_array)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(layer_array)
        self.check_idle()
        # A change of dimensions needs a new index, which replaces the old one only on success.
        cdef cb_index *index = self.index if dims == self.dims else self.create(dims)
        cdef int status = CB_OK
        if index != self.index or table != self.collides or self.update_failed:
            status = set_collisions(index, table, count)
        if status == CB_OK:
            status = cb_set_world(index, <double *>data_of(world_array), wrap_bits)
        self.enter(n)
        if status == CB_OK and radius_data != NULL:
            status = cb_update_circles(
                index, <double *>box_data, radius_data, n, id_data, layer_data
            )
        elif status == CB_OK and doubles:
            status = cb_update_f64(index, <double *>box_data, n, id_data, layer_data)
        elif status == CB_OK:
            status = cb_update_f32(index, <float *>box_data, n, id_data, layer_data)
        self.leave()
        self.update_failed = status != CB_OK
        if self.update_failed:
            message = <bytes>cb_error(index)
            if index != self.index:
                cb_destroy(index)
            return raise_for_status(status, message)
        if index != self.index:
            cb_destroy(self.index)
        self.index = index
        self.dims = dims
        self.rows = n
        self.doubles = doubles
        self.collides = table
        self.layer_count = count or CB_MAX_LAYERS
        self.wrap_bits = wrap_bits
        if wrap_bits != 0:
            memcpy(self.world, data_of(world_array), 2 * dims * sizeof(double))
        return 0

    def pairs(self):
        cdef const int32_t *rows = NULL
        cdef int64_t count = 0
        self.begin(self.dims, self.rows)
        self.finish(cb_pairs(self.index, &rows, &count))
        return copy_of(rows, cnp.NPY_INT32, count, 2)

    def circle_pairs(self):
        cdef const int32_t *rows = NULL
        cdef int64_t count = 0
        self.begin(self.dims, self.rows)
        self.finish(cb_circle_pairs(self.index, &rows, &count))
        return copy_of(rows, cnp.NPY_INT32, count, 2)

    def swept_pairs(self):
        cdef const int32_t *rows = NULL
        cdef const double *times = NULL
        cdef int64_t count = 0
        self.begin(self.dims, self.rows)
        self.finish(cb_swept_pairs(self.index, &rows, &times, &count))
        row_array = copy_of(rows, cnp.NPY_INT32, count, 2)
        time_array = copy_of(times, cnp.NPY_DOUBLE, count, FLAT)
        return row_array, time_array

    cdef int64_t query_cost(self, int32_t questions) noexcept:
        """Estimate the cost of queries in boxes. The last term allows for building a tree first."""
        return 8 * <int64_t>questions + self.rows // 256

    def query(self, probes, layers=None, bint candidates=False):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray probe_array = as_array(probes, cnp.NPY_DOUBLE, ANY, 2 * dims, "probes")
        cdef int32_t n = count_of(probe_array, "probes")
        cdef cnp.ndarray layer_array = as_layers(layers, n)
        cdef const double *box_data = <double *>data_of(probe_array)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(layer_array)
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        self.begin(dims, self.query_cost(n))
        if candidates:
            self.finish(cb_query_candidates(self.index, box_data, n, &hits, &count))
        else:
            self.finish(cb_query(self.index, box_data, n, layer_data, &hits, &count))
        return copy_of(hits, cnp.NPY_INT32, count, 2)

    def within(self, points, radii, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray point_array = as_array(points, cnp.NPY_DOUBLE, ANY, dims, "points")
        cdef int32_t n = count_of(point_array, "points")
        cdef cnp.ndarray radius_array = as_array(radii, cnp.NPY_DOUBLE, n, FLAT, "radius")
        cdef cnp.ndarray layer_array = as_layers(layers, n)
        cdef const double *point_data = <double *>data_of(point_array)
        cdef const double *radius_data = <double *>data_of(radius_array)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(layer_array)
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        self.begin(dims, self.query_cost(n))
        self.finish(cb_within(self.index, point_data, radius_data, n, layer_data, &hits, &count))
        return copy_of(hits, cnp.NPY_INT32, count, 2)

    def raycast(self, starts, ends, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray start_array = as_array(starts, cnp.NPY_DOUBLE, ANY, dims, "starts")
        cdef int32_t n = count_of(start_array, "starts")
        cdef cnp.ndarray end_array = as_array(ends, cnp.NPY_DOUBLE, n, dims, "ends")
        cdef cnp.ndarray layer_array = as_layers(layers, n)
        cdef cnp.ndarray rows = new_array(cnp.NPY_INT32, n, FLAT)
        cdef cnp.ndarray times = new_array(cnp.NPY_DOUBLE, n, FLAT)
        cdef const double *start_data = <double *>data_of(start_array)
        cdef const double *end_data = <double *>data_of(end_array)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(layer_array)
        cdef int32_t *row_data = <int32_t *>data_of(rows)
        cdef double *time_data = <double *>data_of(times)
        self.begin(dims, self.query_cost(n))
        self.finish(
            cb_raycast(self.index, start_data, end_data, n, layer_data, row_data, time_data)
        )
        return rows, times

    def cast(self, starts_or_boxes, ends_or_moves, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray start_array = as_array(
            starts_or_boxes, cnp.NPY_DOUBLE, ANY, ANY, "what is cast"
        )
        cdef bint are_rays = start_array.shape[1] == dims
        if not are_rays:
            start_array = as_array(start_array, cnp.NPY_DOUBLE, ANY, 2 * dims, "boxes")
        cdef int32_t n = count_of(start_array, "what is cast")
        cdef cnp.ndarray path_array = as_array(
            ends_or_moves, cnp.NPY_DOUBLE, n, dims, "ends or moves"
        )
        cdef cnp.ndarray layer_array = as_layers(layers, n)
        cdef const double *starts = <double *>data_of(start_array)
        cdef const double *paths = <double *>data_of(path_array)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(layer_array)
        cdef const cb_hit *hits = NULL
        cdef int64_t count = 0
        self.begin(dims, self.query_cost(n))
        if are_rays:
            self.finish(cb_raycast_all(self.index, starts, paths, n, layer_data, &hits, &count))
        else:
            self.finish(cb_boxcast(self.index, starts, paths, n, layer_data, &hits, &count))
        return arrays_of_hits(hits, count, dims)

    def nearest(self, points, int32_t k, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray point_array = as_array(points, cnp.NPY_DOUBLE, ANY, dims, "points")
        cdef int32_t n = count_of(point_array, "points")
        if k < 1 or <int64_t>k * n > CB_MAX_PAIRS:
            raise LimitError(f"k is {k}. Give from 1 up to {CB_MAX_PAIRS:,} for all the points.")
        cdef cnp.ndarray layer_array = as_layers(layers, n)
        cdef cnp.ndarray rows = new_array(cnp.NPY_INT32, n, k)
        cdef cnp.ndarray distances = new_array(cnp.NPY_DOUBLE, n, k)
        cdef const double *point_data = <double *>data_of(point_array)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(layer_array)
        cdef int32_t *row_data = <int32_t *>data_of(rows)
        cdef double *distance_data = <double *>data_of(distances)
        self.begin(dims, self.query_cost(n * k))
        self.finish(cb_nearest(self.index, point_data, n, k, layer_data, row_data, distance_data))
        return rows, distances

    def counters(self):
        cdef cb_counters counters
        self.begin(self.dims, 0)
        self.finish(cb_get_counters(self.index, &counters))
        return <dict>counters | {"method": METHODS[counters.method]}

    def frame(self, int age):
        self.check_updated()
        self.check_idle()
        cdef int32_t n = self.rows
        cdef cnp.ndarray boxes = new_array(cnp.NPY_DOUBLE, n, 2 * self.dims)
        cdef cnp.ndarray ids = new_array(cnp.NPY_INT64, n, FLAT)
        cdef cnp.ndarray layers = new_array(cnp.NPY_UINT8, n, FLAT)
        cdef double *box_data = <double *>data_of(boxes)
        cdef int64_t *id_data = <int64_t *>data_of(ids)
        cdef uint8_t *layer_data = <uint8_t *>data_of(layers)
        self.begin(self.dims, 0)
        self.finish(cb_get_frame(self.index, age, &n, box_data, id_data, layer_data))
        return boxes[:n].astype(np.float64 if self.doubles else np.float32), ids[:n], layers[:n]

    def cells(self):
        cdef const double *boxes = NULL
        cdef int64_t count = 0
        self.begin(self.dims, self.rows)
        self.finish(cb_cells(self.index, &boxes, &count))
        return copy_of(boxes, cnp.NPY_DOUBLE, count, 2 * self.dims)

    def candidates(self, int32_t row):
        cdef const int32_t *rows = NULL
        cdef int64_t count = 0
        self.begin(self.dims, self.rows)
        self.finish(cb_candidates(self.index, row, &rows, &count))
        return copy_of(rows, cnp.NPY_INT32, count, FLAT)

    def validate(self):
        self.begin(self.dims, self.rows)
        self.finish(cb_validate(self.index))


cdef class ContactLog(Guarded):
    cdef cb_contacts *contacts
    cdef cb_contact_step latest

    def __cinit__(self):
        self.contacts = cb_contacts_create(NULL)
        if self.contacts == NULL:
            raise MemoryError

    def __dealloc__(self):
        cb_contacts_destroy(self.contacts)

    def __reduce__(self):
        self.check_idle()
        pairs = copy_of(self.latest.pairs, cnp.NPY_INT64, self.latest.pair_count, 2)
        return ContactLog, (), (pairs,)

    def __setstate__(self, state):
        (pairs,) = state
        self.advance(np.arange(pairs.size, dtype=np.int32).reshape(-1, 2), pairs.ravel())

    def advance(self, rows, ids):
        cdef cnp.ndarray row_array = as_array(rows, cnp.NPY_INT32, ANY, 2, "pairs")
        cdef cnp.ndarray id_array = as_array(ids, cnp.NPY_INT64, ANY, FLAT, "ids")
        cdef const int32_t *row_data = <int32_t *>data_of(row_array)
        cdef const int64_t *id_data = <int64_t *>data_of(id_array)
        cdef int64_t count = row_array.shape[0]
        cdef int32_t n = min(id_array.shape[0], 2 * CB_MAX_PAIRS)
        cdef cb_contact_step *step = &self.latest
        self.enter(count + step.pair_count)
        cdef int status = cb_contacts_advance(self.contacts, row_data, count, id_data, n, step)
        self.leave()
        raise_for_status(status, cb_contacts_error(self.contacts))
        pairs = copy_of(step.pairs, cnp.NPY_INT64, step.pair_count, 2)
        began = copy_of(step.began, cnp.NPY_INT64, step.began_count, 2)
        ended = copy_of(step.ended, cnp.NPY_INT64, step.ended_count, 2)
        return pairs, began, ended
