# A game's objects with their boxes, of which one at a time can be added, moved or removed.
#
# libcbench indexes whole frames. So a layer gives it all the boxes only now and then, which is
# called settling. A row that has changed since is loose: libcbench's answers about it are dropped,
# and it is tested apart. The layer settles again once the loose rows have cost as much as that
# will. A change therefore costs the same in a layer of any size, and a few questions build nothing.
#
# Rows stay in the order in which the objects came, and answers come in the order of rows. Python
# code can run whenever a box is read or a container is made, and may use this layer meanwhile. So
# no method does either while the layer is half changed, or while it holds an answer of libcbench's.

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.math cimport NAN, isnan
from libc.stdlib cimport qsort

cdef enum:
    # These costs are counted in tests of a loose row.
    QUESTION_COST = 64
    SETTLING_COST = 2000
    SETTLING_COST_PER_ROW = 25
    ROW_BITS = 25  # A key is a layer's number above a row.
    ROW_MASK = (1 << ROW_BITS) - 1


cdef void *resized(void *memory, size_t size) except NULL:
    cdef void *moved = PyMem_Realloc(memory, size + 1)
    if moved == NULL:
        raise MemoryError
    return moved


cdef int compare_rows(const void *a, const void *b) noexcept nogil:
    return (<int32_t *>a)[0] - (<int32_t *>b)[0]


cdef struct Rows:
    int32_t *items
    Py_ssize_t count
    Py_ssize_t capacity


cdef inline int add_row(Rows *rows, int32_t row) except -1:
    if rows.count == rows.capacity:
        rows.items = <int32_t *>resized(rows.items, (2 * rows.count + 16) * sizeof(int32_t))
        rows.capacity = 2 * rows.count + 16
    rows.items[rows.count] = row
    rows.count += 1
    return 0


cdef inline void sort_rows(Rows *rows) noexcept:
    cdef Py_ssize_t k
    cdef bint is_sorted = True
    for k in range(1, rows.count):
        is_sorted &= rows.items[k - 1] < rows.items[k]
    if not is_sorted:
        qsort(rows.items, rows.count, sizeof(int32_t), compare_rows)


cdef inline bint overlap(const double *a, const double *b, int dims) noexcept:
    """This is false for a box of NaN."""
    cdef bint on_x = (a[0] <= b[dims]) & (b[0] <= a[dims])
    cdef bint on_y = (a[1] <= b[dims + 1]) & (b[1] <= a[dims + 1])
    if dims == 2:
        return on_x & on_y
    return on_x & on_y & (a[2] <= b[5]) & (b[2] <= a[5])


cdef inline address_of(thing):
    return <size_t><PyObject *>thing


cdef bint are_same(list first, list second) except -1:
    cdef Py_ssize_t row
    if len(first) != len(second):
        return False
    for row in range(len(first)):
        if first[row] is not second[row]:
            return False
    return True


@cython.final
cdef class Layer:
    cdef BoxReader reader
    cdef readonly int dims  # This is 0 until it has held a box.
    cdef list things  # The row of an object that was removed holds None, and a box of NaN.
    cdef cnp.ndarray box_array
    cdef double *boxes
    cdef dict row_of  # It is by address, and is None until it is needed.
    cdef Py_ssize_t removed
    cdef cb_index *settled
    cdef int64_t settlings
    cdef Py_ssize_t settled_rows  # Every row from this one on is loose.
    cdef uint8_t *is_changed  # This is for each of the settled rows.
    cdef Rows changed
    cdef int64_t spent  # This is what the loose rows have cost since it last settled.
    cdef int64_t asked  # These are the questions since it was last read.
    cdef cb_index *loose  # It answers what is harder than an overlap.
    cdef Rows loose_rows
    cdef bint loose_is_current
    cdef Rows found

    def __init__(self, BoxReader reader not None):
        self.reader = reader
        self.things = []

    def __dealloc__(self):
        cb_destroy(self.settled)
        cb_destroy(self.loose)
        PyMem_Free(self.is_changed)
        PyMem_Free(self.changed.items)
        PyMem_Free(self.loose_rows.items)
        PyMem_Free(self.found.items)

    def __reduce__(self):
        return Layer, (self.reader,), self.contents()

    def __setstate__(self, state):
        things, boxes = state
        self.replace(things, as_array(boxes, cnp.NPY_DOUBLE, len(things), ANY, "boxes").copy())

    def __len__(self):
        return len(self.things) - self.removed

    def __contains__(self, thing):
        return self.find(thing) >= 0

    def holds_any(self, list things):
        if len(self.things) > self.removed:
            for thing in things:
                if self.find(thing) >= 0:
                    return True
        return False

    cdef inline double *box_at(self, Py_ssize_t row) noexcept:
        return self.boxes + 2 * self.dims * row

    cdef int check_dims(self, int dims) except -1:
        if dims != self.dims:
            raise InputError(f"this is {dims}D, among {self.dims}D boxes. Give all the same axes.")
        return 0

    # Changes.

    cpdef int read(self, list things) except -1:
        recognise_pygame()
        cdef Py_ssize_t count = len(things)
        cdef double[6] box
        cdef int dims = self.dims
        cdef int side
        cdef Py_ssize_t row
        if count > CB_MAX_BOXES:
            check_objects(count, "the layer")
        if count > 0:
            dims = self.reader.read(things[0], box)
        cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, count, 2 * dims)
        cdef double *boxes = <double *>data_of(array)
        for row in range(count):
            if row > 0 and self.reader.read(things[row], box) != dims:
                raise InputError("some boxes are 2D, and some are 3D. Give all the same axes.")
            for side in range(2 * dims):
                boxes[2 * dims * row + side] = box[side]
        return self.replace(things, array)

    cdef int replace(self, list things, cnp.ndarray boxes) except -1:
        before = self.things  # Its objects may run code as they go, so they last until the end.
        cdef int dims = boxes.shape[1] // 2
        if dims != self.dims:
            cb_destroy(self.settled)
            cb_destroy(self.loose)
            self.settled = self.loose = NULL
        if self.row_of is not None and not are_same(things, before):
            self.row_of = None
        self.dims = dims
        self.things = things
        self.box_array = boxes
        self.boxes = <double *>data_of(boxes)
        self.removed = 0
        # A game asks about as much in each frame, so it need not wait to see this frame's cost.
        self.spent = self.asked * max(len(things) - QUESTION_COST, 0)
        if self.spent <= self.settling_cost():
            self.spent = 0
        self.asked = 0
        self.unsettle()
        return 0

    cdef void unsettle(self) noexcept:
        self.settled_rows = self.changed.count = 0
        self.loose_is_current = False

    cdef Py_ssize_t find(self, thing) except -2:
        cdef Py_ssize_t row
        if self.row_of is None:
            row_of = {}
            for row in range(len(self.things)):
                if not isnan(self.box_at(row)[0]):
                    row_of[address_of(self.things[row])] = row
            self.row_of = row_of
        return self.row_of.get(address_of(thing), -1)

    cdef int put(self, Py_ssize_t row, const double *box) except -1:
        if row < self.settled_rows and not self.is_changed[row]:
            add_row(&self.changed, row)
            self.is_changed[row] = True
        memcpy(self.box_at(row), box, 2 * self.dims * sizeof(double))
        self.loose_is_current = False
        return 0

    cpdef int add(self, thing) except -1:
        recognise_pygame()
        cdef double[6] box
        cdef int dims = self.reader.read(thing, box)
        if len(self.things) == self.removed and dims != self.dims:
            self.replace([], new_array(cnp.NPY_DOUBLE, 0, 2 * dims))
        self.check_dims(dims)
        cdef Py_ssize_t row = len(self.things)
        cdef cnp.ndarray larger
        if row >= CB_MAX_BOXES:
            check_objects(row + 1, "the layer")
        if row == self.box_array.shape[0]:
            larger = new_array(cnp.NPY_DOUBLE, 2 * row + 8, 2 * dims)
            memcpy(data_of(larger), self.boxes, 2 * dims * row * sizeof(double))
            self.box_array = larger
            self.boxes = <double *>data_of(larger)
        self.put(row, box)
        self.things.append(thing)
        if self.row_of is not None:
            self.row_of[address_of(thing)] = row
        return 0

    cpdef bint move(self, thing) except -1:
        cdef double[6] box
        cdef int side
        if self.find(thing) < 0:
            return False
        self.check_dims(self.reader.read(thing, box))
        cdef Py_ssize_t row = self.find(thing)
        for side in range(2 * self.dims):
            if row >= 0 and box[side] != self.box_at(row)[side]:
                self.put(row, box)
                break
        return True

    cpdef bint remove(self, thing) except -1:
        cdef double[6] nowhere = [NAN, NAN, NAN, NAN, NAN, NAN]
        cdef Py_ssize_t row = self.find(thing)
        if row < 0:
            return False
        self.put(row, nowhere)
        self.things[row] = None
        del self.row_of[address_of(thing)]
        self.removed += 1
        if 2 * self.removed > len(self.things):
            self.close_gaps()
        return True

    cdef int close_gaps(self) except -1:
        cdef Py_ssize_t kept = 0
        cdef Py_ssize_t row
        cdef int side
        if self.removed == 0:
            return 0
        for row in range(len(self.things)):
            if not isnan(self.box_at(row)[0]):
                self.things[kept] = self.things[row]
                for side in range(2 * self.dims):
                    self.box_at(kept)[side] = self.box_at(row)[side]
                kept += 1
        del self.things[kept:]
        self.removed = 0
        self.row_of = None
        self.unsettle()
        return 0

    def contents(self):
        things = []
        self.close_gaps()
        boxes = copy_of(self.boxes, cnp.NPY_DOUBLE, len(self.things), 2 * self.dims)
        things.extend(self.things)
        return things, boxes

    # Settling.

    cdef inline int64_t settling_cost(self) noexcept:
        return SETTLING_COST + SETTLING_COST_PER_ROW * len(self.things)

    cdef inline Py_ssize_t loose_count(self) noexcept:
        return self.changed.count + len(self.things) - self.settled_rows

    cdef int ensure_index(self, cb_index **index) except -1:
        cdef cb_options options
        if index[0] == NULL:
            memset(&options, 0, sizeof(options))
            options.simd = widest_simd()
            if index[0] == NULL:
                index[0] = cb_create_with(self.dims, &options, NULL)
            if index[0] == NULL:
                raise MemoryError
        return 0

    cpdef int settle(self) except -1:
        if self.dims == 0:
            return 0
        self.ensure_index(&self.settled)
        self.close_gaps()
        self.unsettle()
        cdef int32_t count = len(self.things)
        self.is_changed = <uint8_t *>resized(self.is_changed, count)
        memset(self.is_changed, 0, count)
        cdef int status = cb_update_f64(self.settled, self.boxes, count, NULL, NULL)
        raise_for(status, cb_error(self.settled))
        self.settled_rows = count
        self.settlings += 1
        self.spent = 0
        return 0

    cdef inline int settle_if_due(self, int64_t questions) except -1:
        self.asked += questions
        self.spent += questions * max(self.loose_count() - QUESTION_COST, 0)
        if self.spent > self.settling_cost():
            self.settle()
        return 0

    # Overlaps.

    cdef int find_overlaps(self, const double *box) except -1:
        """Leave the rows in `found`, in order."""
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        self.found.count = 0
        if self.settled_rows > 0:
            self.check(self.settled, cb_query(self.settled, box, 1, NULL, &hits, &count))
        for k in range(count):
            if not self.is_changed[hits[2 * k + 1]]:
                add_row(&self.found, hits[2 * k + 1])
        if self.dims == 2:  # Each of these two calls is compiled for its own constant.
            self.add_loose_overlaps(box, 2)
        else:
            self.add_loose_overlaps(box, 3)
        sort_rows(&self.found)
        return 0

    cdef inline int add_loose_overlaps(self, const double *box, int dims) except -1:
        cdef Py_ssize_t k
        cdef const double *boxes = self.boxes
        cdef const int32_t *changed = self.changed.items
        # A copy of the box cannot change in these loops, so the compiler keeps it in registers.
        cdef double[6] own = [0, 0, 0, 0, 0, 0]
        for k in range(2 * dims):
            own[k] = box[k]
        for k in range(self.changed.count):
            if overlap(own, boxes + 2 * dims * changed[k], dims):
                add_row(&self.found, changed[k])
        for k in range(self.settled_rows, len(self.things)):
            if overlap(own, boxes + 2 * dims * k, dims):
                add_row(&self.found, k)
        return 0

    cdef inline int check(self, cb_index *index, int status) except -1:
        return 0 if status == CB_OK else raise_for(status, cb_error(index))

    cdef list overlapping(self, const double *box):
        cdef list things = []
        cdef Py_ssize_t k
        self.settle_if_due(1)
        self.find_overlaps(box)
        for k in range(self.found.count):
            things.append(self.things[self.found.items[k]])
        return things

    def query(self, tuple corners):
        cdef double[6] box
        if not self.read_numbers(corners, 2, box):
            return []
        return self.overlapping(box)

    def boxes_at(self, keys):
        return self.box_array[keys & ROW_MASK]

    # The other questions go to the settled boxes, and to an index of the loose ones.

    cdef int update_loose(self) except -1:
        cdef Py_ssize_t k
        self.ensure_index(&self.loose)
        if self.loose_is_current:
            return 0
        self.loose_rows.count = 0
        sort_rows(&self.changed)
        for k in range(self.changed.count):
            if not isnan(self.box_at(self.changed.items[k])[0]):
                add_row(&self.loose_rows, self.changed.items[k])
        for k in range(self.settled_rows, len(self.things)):
            if not isnan(self.box_at(k)[0]):
                add_row(&self.loose_rows, k)
        cdef int32_t count = self.loose_rows.count
        cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, count, 2 * self.dims)
        cdef double *boxes = <double *>data_of(array)
        for k in range(count):
            memcpy(boxes + 2 * self.dims * k, self.box_at(self.loose_rows.items[k]), 16 * self.dims)
        self.check(self.loose, cb_update_f64(self.loose, boxes, count, NULL, NULL))
        self.loose_is_current = True
        return 0

    cdef int read_numbers(self, tuple numbers, int per_axis, double *values) except -1:
        """This gives 0 if there is nothing to ask."""
        cdef int k
        if len(self.things) == self.removed:
            return 0
        if len(numbers) != per_axis * self.dims:
            raise InputError(f"{quote(numbers)} does not suit {self.dims}D boxes. Give each axis.")
        for k in range(len(numbers)):
            values[k] = numbers[k]
        return 1

    cdef int prepare_parts(self) except -1:
        """This gives 2 if the loose index is to be asked after the settled one, and otherwise 1."""
        if 2 * self.loose_count() > len(self.things):
            self.settle()
        self.settle_if_due(1)
        if self.loose_count() == 0:
            return 1
        self.update_loose()
        return 2

    cdef inline cb_index *index_of(self, int part) noexcept:
        return self.loose if part else self.settled

    cdef inline int32_t row_in(self, int part, int32_t place) noexcept:
        """The row for an answer of either index, or -1 if that answer is out of date."""
        if part:
            return self.loose_rows.items[place]
        return -1 if self.is_changed[place] else place

    def within(self, tuple point, double radius):
        cdef double[3] place
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        cdef int part
        cdef list things = []
        if not self.read_numbers(point, 1, place):
            return things
        cdef int parts = self.prepare_parts()
        self.found.count = 0
        for part in range(parts):
            index = self.index_of(part)
            self.check(index, cb_within(index, place, &radius, 1, NULL, &hits, &count))
            for k in range(count):
                if self.row_in(part, hits[2 * k + 1]) >= 0:
                    add_row(&self.found, self.row_in(part, hits[2 * k + 1]))
        sort_rows(&self.found)
        for k in range(self.found.count):
            things.append(self.things[self.found.items[k]])
        return things

    def nearest(self, tuple point, Py_ssize_t wanted, int number):
        cdef double[3] place
        cdef int part
        cdef int32_t count
        cdef int32_t k, row
        cdef cnp.ndarray rows, distances
        cdef list fields = []
        if not self.read_numbers(point, 1, place):
            return fields
        for part in range(self.prepare_parts()):
            # Each changed row may take up one place among the settled, in vain.
            count = min(wanted + (0 if part else self.changed.count), len(self.things))
            rows = new_array(cnp.NPY_INT32, count, FLAT)
            distances = new_array(cnp.NPY_DOUBLE, count, FLAT)
            places = <int32_t *>data_of(rows)
            lengths = <double *>data_of(distances)
            self.spent += 0 if part else SETTLING_COST_PER_ROW * self.changed.count
            index = self.index_of(part)
            self.check(index, cb_nearest(index, place, 1, count, NULL, places, lengths))
            for k in range(count):
                row = self.row_in(part, places[k]) if places[k] >= 0 else -1
                if row >= 0:
                    fields.append(lengths[k])
                    fields.append(number << ROW_BITS | row)
                    fields.append(self.things[row])
        return in_tuples(fields, 3)

    def cast(self, tuple mover, tuple way, bint is_ray, int number):
        cdef double[6] first
        cdef double[3] second
        cdef const cb_hit *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        cdef int part, axis, side
        cdef int32_t row
        cdef list fields = []
        if not self.read_numbers(mover, 1 if is_ray else 2, first):
            return fields
        self.read_numbers(way, 1, second)
        for part in range(self.prepare_parts()):
            index = self.index_of(part)
            if is_ray:
                self.check(index, cb_raycast_all(index, first, second, 1, NULL, &hits, &count))
            else:
                self.check(index, cb_boxcast(index, first, second, 1, NULL, &hits, &count))
            for k in range(count):
                row = self.row_in(part, hits[k].row)
                if row < 0:
                    continue
                side = -1
                for axis in range(self.dims):
                    if hits[k].normal[axis] != 0:
                        side = axis if hits[k].normal[axis] < 0 else self.dims + axis
                fields.append(hits[k].time)
                fields.append(0 if is_ray else hits[k].sides)
                fields.append(number << ROW_BITS | row)
                fields.append(self.things[row])
                fields.append(side)
        return in_tuples(fields, 5)

    def box_of(self, int64_t key):
        return tuple(self.box_array[key & ROW_MASK].tolist())


cdef list in_tuples(list fields, Py_ssize_t width):
    return [tuple(fields[first : first + width]) for first in range(0, len(fields), width)]
