# cython: language_level=3, auto_pickle=False
"""Python's side of libcbench. native.pyi says what each call does.

This file checks the type and shape of every array, and the library checks the values in it.
"""

from cpython.pystate cimport PyThreadState
from cpython.pythread cimport WAIT_LOCK, PyThread_type_lock
from libc.math cimport isfinite
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memchr, memcpy, memset

import numpy as np

from .errors import InputError, LimitError, quote, suggest
from .limits import check_objects, too_many_laps, too_many_pairs

include "binding/header.pxi"
include "binding/arrays.pxi"
include "binding/calls.pxi"


# None of these needs the GIL, though Cython's own declarations say that some do.
cdef extern from "Python.h" nogil:
    PyThreadState *PyEval_SaveThread()
    void PyEval_RestoreThread(PyThreadState *)
    unsigned long PyThread_start_new_thread(void (*)(void *) noexcept nogil, void *)
    PyThread_type_lock PyThread_allocate_lock()
    int PyThread_acquire_lock(PyThread_type_lock, int)
    void PyThread_release_lock(PyThread_type_lock)
    void PyThread_free_lock(PyThread_type_lock)

# These are in the order of the library's numbers.
cdef tuple METHODS = ("auto", "strips", "sleeping", "brute")

cdef enum:
    # A call about fewer boxes keeps the GIL. It takes microseconds, and to get the GIL back from a
    # busy thread takes milliseconds.
    LEAST_RELEASED = 256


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


cdef bytes table_of(collides):
    """The entries of a table of collisions, or None if all layers collide."""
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


cdef int axes_of(wrap) except -1:
    """A bit for each axis that wraps."""
    cdef int axes = 0
    cdef int axis = 0
    if wrap is not None:
        for wraps in wrap:
            if wraps:
                axes |= 1 << min(axis, 3)
            axis += 1
    return axes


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
    cdef Py_ssize_t place
    for place in range(cnp.PyArray_SIZE(array)):
        if not isfinite(numbers[place]):
            return False
    return True


cdef inline size_t slot_of(
    const int32_t *table, int bits, const int64_t *ids, int64_t wanted
) noexcept:
    """Where an open-addressed table of 2 ** bits rows holds the row of an id, or would."""
    cdef size_t slot = <uint64_t>wanted * <uint64_t>0x9E3779B97F4A7C15 >> (64 - bits)
    while table[slot] >= 0 and ids[table[slot]] != wanted:
        slot = (slot + 1) & ((<size_t>1 << bits) - 1)
    return slot


def rows_of_ids(ids, wanted, bint may_repeat=False):
    cdef cnp.ndarray known_array = as_array(ids, cnp.NPY_INT64, ANY, FLAT, "ids")
    cdef cnp.ndarray asked_array = as_array(wanted, cnp.NPY_INT64, ANY, FLAT, "ids")
    cdef Py_ssize_t known_count = known_array.shape[0], count = asked_array.shape[0]
    cdef cnp.ndarray found = new_array(cnp.NPY_INT32, count, FLAT)
    cdef const int64_t *known = <int64_t *>data_of(known_array)
    cdef const int64_t *asked = <int64_t *>data_of(asked_array)
    cdef int32_t *rows = <int32_t *>data_of(found)
    cdef Py_ssize_t row, kept = 0
    # Most objects keep their row from frame to frame, so only the others are hashed.
    for row in range(count):
        rows[row] = -1
        if not may_repeat and row < known_count and known[row] == asked[row]:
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
            table[slot_of(table, bits, known, known[row])] = row
    for row in range(count):
        if rows[row] < 0:
            rows[row] = table[slot_of(table, bits, known, asked[row])]
    return found


cdef struct Task:
    cb_task run
    void *job
    int number
    PyThread_type_lock running


cdef void run_task(void *address) noexcept nogil:
    cdef Task *task = <Task *>address
    task.run(task.job, task.number)
    PyThread_release_lock(task.running)


cdef void run_tasks(void *user, cb_task run, void *job, int count) noexcept nogil:
    """Each task gets a thread that ends with it, so there is none to lose in a fork."""
    cdef Task[CB_MAX_THREADS] tasks
    cdef int k
    for k in range(1, count):
        tasks[k] = Task(run, job, k, PyThread_allocate_lock())
        if tasks[k].running == NULL:
            run(job, k)
            continue
        PyThread_acquire_lock(tasks[k].running, WAIT_LOCK)
        if PyThread_start_new_thread(run_task, &tasks[k]) == <unsigned long>-1:
            run_task(&tasks[k])
    run(job, 0)
    for k in range(1, count):
        if tasks[k].running != NULL:
            PyThread_acquire_lock(tasks[k].running, WAIT_LOCK)
            PyThread_release_lock(tasks[k].running)
            PyThread_free_lock(tasks[k].running)


cdef class Guarded:
    """Something that one thread at a time works on, between `enter` and `leave`."""

    cdef bint busy
    cdef PyThreadState *released

    cdef int check_idle(self) except -1:
        if self.busy:
            raise RuntimeError("two threads are using one index at once. Give each its own.")
        return 0

    cdef int enter(self, int64_t boxes) except -1:
        self.check_idle()
        self.busy = True
        self.released = PyEval_SaveThread() if boxes >= LEAST_RELEASED else NULL
        return 0

    cdef void leave(self) noexcept:
        if self.released != NULL:
            PyEval_RestoreThread(self.released)
        self.busy = False


cdef class Index(Guarded):
    cdef cb_options options
    cdef cb_index *index
    cdef readonly int dims
    cdef readonly int layer_count
    cdef int32_t rows
    cdef bint doubles
    cdef bint was_refused  # The library may then hold the table of the frame that it refused.
    cdef bytes collides  # This is None while all layers collide.
    cdef int axes  # There is a bit for each axis that wraps.
    cdef double[6] world

    def __init__(self, str method, double height=0, int threads=1, bint swept=False):
        self.check_idle()
        self.options.method = METHODS.index(method)
        self.options.simd = widest_simd()
        self.options.swept = swept
        self.options.strip_height = height
        self.options.threads = threads
        self.options.run_tasks = run_tasks
        cb_destroy(self.create(2))  # This refuses a bad setting now, and not in the first frame.

    def __dealloc__(self):
        cb_destroy(self.index)

    def __reduce__(self):
        cdef cb_options options = self.options
        settings = METHODS[options.method], options.strip_height, options.threads, options.swept
        if self.dims == 0:
            return Index, settings
        return Index, settings, self.state()

    def __setstate__(self, state):
        # A state has a world and its wrapping only if it wraps.
        frames, collides, *wrapping = state
        for boxes, ids, layers in frames:
            self.update(boxes, ids, layers, collides, *wrapping)

    cdef tuple state(self):
        collides = None
        if self.collides is not None:
            collides = np.frombuffer(self.collides, bool).reshape(self.layer_count, -1)
        frames = [self.frame(1)] if self.options.swept else []
        frames.append(self.frame(0))
        if self.axes == 0:
            return frames, collides
        world = copy_of(self.world, cnp.NPY_DOUBLE, 2 * self.dims, FLAT)
        return frames, collides, world, [self.axes >> axis & 1 for axis in range(self.dims)]

    cdef cb_index *create(self, int dims) except NULL:
        cdef const char *error = NULL
        cdef cb_index *index = cb_create_with(dims, &self.options, &error)
        if index == NULL:
            raise InputError(error.decode())
        return index

    cdef inline int finish(self, int status) except -1:
        self.leave()
        return raise_for(status, cb_error(self.index))

    cdef int check_updated(self) except -1:
        if self.dims == 0:
            raise RuntimeError("call update(frame) before asking anything")
        return 0

    cdef int begin(self, int dims, int64_t questions) except -1:
        """Converting an argument can let another thread run, which may have changed `dims`."""
        self.check_updated()
        if dims != self.dims:
            raise RuntimeError("two threads are using one index at once. Give each its own.")
        return self.enter(questions)

    def update(self, boxes, ids=None, layers=None, collides=None, world=None, wrap=None):
        # Paths must survive a change of precision, and doubles hold both exactly.
        cdef bint has_paths = self.options.swept and self.rows > 0
        cdef cnp.ndarray own = as_boxes(boxes, has_paths and self.doubles)
        cdef bint doubles = cnp.PyArray_TYPE(own) == cnp.NPY_DOUBLE
        if has_paths and doubles and not self.doubles:
            frames, table = self.state()[:2]
            for before, its_ids, its_layers in frames:
                self.give(as_boxes(before, True), None, its_ids, its_layers, table, None, 0)
        self.give(own, None, ids, layers, collides, world, axes_of(wrap))

    def update_circles(self, centres, radii, layers=None, collides=None, world=None, wrap=None):
        cdef cnp.ndarray own = as_array(centres, cnp.NPY_DOUBLE, ANY, ANY, "centres")
        own_radii = as_array(radii, cnp.NPY_DOUBLE, own.shape[0], FLAT, "radii")
        self.give(own, own_radii, None, layers, collides, world, axes_of(wrap))

    cdef int give(
        self, cnp.ndarray boxes, cnp.ndarray radii, ids, layers, collides, world, int axes
    ) except -1:
        """With radii, `boxes` holds the centres of circles."""
        cdef int32_t n = count_of(boxes, "boxes")
        cdef bint doubles = cnp.PyArray_TYPE(boxes) == cnp.NPY_DOUBLE
        cdef cnp.ndarray own_layers = as_layers(layers, n)
        cdef cnp.ndarray own_ids = None
        if ids is not None:
            own_ids = as_array(ids, cnp.NPY_INT64, n, FLAT, "ids")
        cdef bytes table = table_of(collides)
        cdef int count = 0 if table is None else len(collides)
        cdef int dims = boxes.shape[1] // 2 if radii is None else boxes.shape[1]
        cdef cnp.ndarray own_world = None
        if axes != 0:
            own_world = as_array(world, cnp.NPY_DOUBLE, 2 * dims, FLAT, "world")
        cdef void *sides = data_of(boxes)
        cdef const double *radius_data = <double *>data_of(radii)
        cdef const int64_t *id_data = <int64_t *>data_of(own_ids)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(own_layers)
        self.check_idle()
        # Other dimensions need another index, which replaces this one only if all goes well.
        cdef cb_index *index = self.index if dims == self.dims else self.create(dims)
        cdef int status = CB_OK
        if index != self.index or table != self.collides or self.was_refused:
            status = set_collisions(index, table, count)
        if status == CB_OK:
            status = cb_set_world(index, <double *>data_of(own_world), axes)
        self.enter(n)
        if status == CB_OK and radius_data != NULL:
            status = cb_update_circles(index, <double *>sides, radius_data, n, id_data, layer_data)
        elif status == CB_OK and doubles:
            status = cb_update_f64(index, <double *>sides, n, id_data, layer_data)
        elif status == CB_OK:
            status = cb_update_f32(index, <float *>sides, n, id_data, layer_data)
        self.leave()
        self.was_refused = status != CB_OK
        if self.was_refused:
            message = <bytes>cb_error(index)
            if index != self.index:
                cb_destroy(index)
            return raise_for(status, message)
        if index != self.index:
            cb_destroy(self.index)
        self.index = index
        self.dims = dims
        self.rows = n
        self.doubles = doubles
        self.collides = table
        self.layer_count = count or CB_MAX_LAYERS
        self.axes = axes
        if axes != 0:
            memcpy(self.world, data_of(own_world), 2 * dims * sizeof(double))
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
        own_rows = copy_of(rows, cnp.NPY_INT32, count, 2)
        own_times = copy_of(times, cnp.NPY_DOUBLE, count, FLAT)
        return own_rows, own_times

    cdef int64_t work_for(self, int32_t questions) noexcept:
        """A question takes about as long as some boxes do, unless it must first build a tree."""
        return 8 * <int64_t>questions + self.rows // 256

    def query(self, probes, layers=None, bint candidates=False):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray own = as_array(probes, cnp.NPY_DOUBLE, ANY, 2 * dims, "probes")
        cdef int32_t n = count_of(own, "probes")
        cdef cnp.ndarray asking = as_layers(layers, n)
        cdef const double *sides = <double *>data_of(own)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(asking)
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        self.begin(dims, self.work_for(n))
        if candidates:
            self.finish(cb_query_candidates(self.index, sides, n, &hits, &count))
        else:
            self.finish(cb_query(self.index, sides, n, layer_data, &hits, &count))
        return copy_of(hits, cnp.NPY_INT32, count, 2)

    def within(self, points, radii, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray own = as_array(points, cnp.NPY_DOUBLE, ANY, dims, "points")
        cdef int32_t n = count_of(own, "points")
        cdef cnp.ndarray own_radii = as_array(radii, cnp.NPY_DOUBLE, n, FLAT, "radius")
        cdef cnp.ndarray asking = as_layers(layers, n)
        cdef const double *places = <double *>data_of(own)
        cdef const double *lengths = <double *>data_of(own_radii)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(asking)
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        self.begin(dims, self.work_for(n))
        self.finish(cb_within(self.index, places, lengths, n, layer_data, &hits, &count))
        return copy_of(hits, cnp.NPY_INT32, count, 2)

    def raycast(self, starts, ends, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray own = as_array(starts, cnp.NPY_DOUBLE, ANY, dims, "starts")
        cdef int32_t n = count_of(own, "starts")
        cdef cnp.ndarray own_ends = as_array(ends, cnp.NPY_DOUBLE, n, dims, "ends")
        cdef cnp.ndarray asking = as_layers(layers, n)
        cdef cnp.ndarray rows = new_array(cnp.NPY_INT32, n, FLAT)
        cdef cnp.ndarray times = new_array(cnp.NPY_DOUBLE, n, FLAT)
        cdef const double *first = <double *>data_of(own)
        cdef const double *last = <double *>data_of(own_ends)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(asking)
        cdef int32_t *row_data = <int32_t *>data_of(rows)
        cdef double *time_data = <double *>data_of(times)
        self.begin(dims, self.work_for(n))
        self.finish(cb_raycast(self.index, first, last, n, layer_data, row_data, time_data))
        return rows, times

    def cast(self, movers, ways, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray own = as_array(movers, cnp.NPY_DOUBLE, ANY, ANY, "what is cast")
        cdef bint are_rays = own.shape[1] == dims
        if not are_rays:
            own = as_array(own, cnp.NPY_DOUBLE, ANY, 2 * dims, "boxes")
        cdef int32_t n = count_of(own, "what is cast")
        cdef cnp.ndarray own_ways = as_array(ways, cnp.NPY_DOUBLE, n, dims, "ends or moves")
        cdef cnp.ndarray asking = as_layers(layers, n)
        cdef const double *first = <double *>data_of(own)
        cdef const double *second = <double *>data_of(own_ways)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(asking)
        cdef const cb_hit *hits = NULL
        cdef int64_t count = 0
        self.begin(dims, self.work_for(n))
        if are_rays:
            self.finish(cb_raycast_all(self.index, first, second, n, layer_data, &hits, &count))
        else:
            self.finish(cb_boxcast(self.index, first, second, n, layer_data, &hits, &count))
        return arrays_of_hits(hits, count, dims)

    def nearest(self, points, int32_t k, layers=None):
        self.check_updated()
        cdef int dims = self.dims
        cdef cnp.ndarray own = as_array(points, cnp.NPY_DOUBLE, ANY, dims, "points")
        cdef int32_t n = count_of(own, "points")
        if k < 1 or <int64_t>k * n > CB_MAX_PAIRS:
            raise LimitError(f"k is {k}. Give from 1 up to {CB_MAX_PAIRS:,} for all the points.")
        cdef cnp.ndarray asking = as_layers(layers, n)
        cdef cnp.ndarray rows = new_array(cnp.NPY_INT32, n, k)
        cdef cnp.ndarray distances = new_array(cnp.NPY_DOUBLE, n, k)
        cdef const double *places = <double *>data_of(own)
        cdef const uint8_t *layer_data = <uint8_t *>data_of(asking)
        cdef int32_t *row_data = <int32_t *>data_of(rows)
        cdef double *distance_data = <double *>data_of(distances)
        self.begin(dims, self.work_for(n * k))
        self.finish(cb_nearest(self.index, places, n, k, layer_data, row_data, distance_data))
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
        cdef double *sides = <double *>data_of(boxes)
        cdef int64_t *id_data = <int64_t *>data_of(ids)
        cdef uint8_t *layer_data = <uint8_t *>data_of(layers)
        self.begin(self.dims, 0)
        self.finish(cb_get_frame(self.index, age, &n, sides, id_data, layer_data))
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
        cdef cnp.ndarray own = as_array(rows, cnp.NPY_INT32, ANY, 2, "pairs")
        cdef cnp.ndarray own_ids = as_array(ids, cnp.NPY_INT64, ANY, FLAT, "ids")
        cdef const int32_t *row_data = <int32_t *>data_of(own)
        cdef const int64_t *id_data = <int64_t *>data_of(own_ids)
        cdef int64_t count = own.shape[0]
        cdef int32_t n = min(own_ids.shape[0], 2 * CB_MAX_PAIRS)
        cdef cb_contact_step *step = &self.latest
        self.enter(count + step.pair_count)
        cdef int status = cb_contacts_advance(self.contacts, row_data, count, id_data, n, step)
        self.leave()
        raise_for(status, cb_contacts_error(self.contacts))
        pairs = copy_of(step.pairs, cnp.NPY_INT64, step.pair_count, 2)
        began = copy_of(step.began, cnp.NPY_INT64, step.began_count, 2)
        ended = copy_of(step.ended, cnp.NPY_INT64, step.ended_count, 2)
        return pairs, began, ended
