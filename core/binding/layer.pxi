# A game's objects with their shapes, of which one at a time can be added, moved or removed.
#
# libcbench indexes whole frames. So a layer gives it all the boxes only now and then, which is
# called settling. A row that has changed since is loose: libcbench's answers about it are dropped,
# and it is tested apart. The layer settles again once the loose rows have cost as much as that
# will. A change therefore costs the same in a layer of any size, and a few questions build nothing.
#
# A circle's box is its bounds. What libcbench says of that is tested again, with shapes.pxi.
#
# Rows stay in the order in which the objects came, and answers come in the order of rows. Python
# code can run whenever a box is read or a container is made, and may use this layer meanwhile. So
# no method does either while the layer is half changed, or while it holds an answer of libcbench's.

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.float cimport DBL_MAX
from libc.math cimport NAN, isnan
from libc.stdlib cimport qsort
from libc.string cimport memcmp

cdef enum:
    # These costs are counted in tests of a loose row.
    QUESTION_COST = 64
    SETTLING_COST = 2000
    SETTLING_COST_PER_ROW = 25
    ROW_BITS = 25  # A key is a layer's number above a row.
    ROW_MASK = (1 << ROW_BITS) - 1


# By dimensions: the normal of each side, in the order of a box's corners, and last that of none.
cdef dict NORMALS = {
    dims: list(map(tuple, np.vstack([0 - np.eye(dims), np.eye(dims), np.zeros(dims)]).tolist()))
    for dims in (2, 3)
}


cdef void *resized(void *memory, size_t size) except NULL:
    cdef void *moved = PyMem_Realloc(memory, size + 1)
    if moved == NULL:
        raise MemoryError
    return moved


cdef cnp.ndarray enlarged(cnp.ndarray array, Py_ssize_t rows):
    """An array of doubles that begins with so many rows of this one, and has room for more."""
    cdef cnp.ndarray larger = new_array(cnp.NPY_DOUBLE, 2 * rows + 8, array.shape[1])
    memcpy(data_of(larger), data_of(array), rows * array.shape[1] * sizeof(double))
    return larger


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
    cdef cnp.ndarray shape_array  # It has a row for each box, or is None while none is a circle's.
    cdef tuple world_box  # This is None, or the corners of the world.
    cdef int wrap  # Bit k says whether axis k wraps.
    cdef World world
    cdef dict row_of  # It is by address, and is None until it is needed.
    cdef Py_ssize_t removed
    cdef cb_index *settled
    cdef int64_t settlings
    cdef Py_ssize_t settled_rows  # Every row from this one on is loose.
    cdef uint8_t *is_changed  # This is for each of the settled rows.
    cdef Rows changed
    cdef Py_ssize_t dropped  # So many more settled rows were removed. No question tests those.
    cdef int64_t spent  # This is what the loose rows have cost since it last settled.
    cdef int64_t asked  # These are the questions since it was last read.
    cdef cb_index *loose  # It answers what is harder than an overlap.
    cdef Rows loose_rows
    cdef bint loose_is_current
    cdef Rows found

    def __init__(self, BoxReader reader not None, tuple world=None, int wrap=0):
        cdef int axis
        self.reader = reader
        self.things = []
        if world is None:
            return
        if len(world) not in (4, 6):
            raise InputError(f"world is {quote(world)}. Give the min corner, then the max corner.")
        self.world_box, self.wrap = world, wrap
        for axis in range(len(world) // 2):
            if wrap >> axis & 1:
                self.world.periods[axis] = world[len(world) // 2 + axis] - world[axis]

    def __dealloc__(self):
        cb_destroy(self.settled)
        cb_destroy(self.loose)
        PyMem_Free(self.is_changed)
        PyMem_Free(self.changed.items)
        PyMem_Free(self.loose_rows.items)
        PyMem_Free(self.found.items)

    def __reduce__(self):
        state = self.contents()
        if self.has_circles:
            state += (self.shape_array[: len(self.things)],)
        return Layer, (self.reader, self.world_box, self.wrap), state

    def __setstate__(self, state):
        things, shapes = state[0], None
        boxes = as_array(state[1], cnp.NPY_DOUBLE, len(things), ANY, "boxes").copy()
        if len(state) > 2:
            shapes = as_array(state[2], cnp.NPY_DOUBLE, len(things), SHAPE_WIDTH, "shapes").copy()
        self.replace(things, boxes, shapes)

    @property
    def has_circles(self):
        return self.shape_array is not None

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

    cdef inline Shape *shapes(self) noexcept:
        return <Shape *>data_of(self.shape_array)

    cdef inline double radius_at(self, Py_ssize_t row) noexcept:
        return 0 if self.shape_array is None else self.shapes()[row].radius

    cdef inline Shape shape_at(self, Py_ssize_t row) noexcept:
        if self.shape_array is None:
            return shape_of_box(self.box_at(row), self.dims)
        return self.shapes()[row]

    cdef Py_ssize_t row_for(self, int64_t key) except -1:
        if key & ROW_MASK >= len(self.things):
            raise IndexError("the layer has changed since that key was made")
        return key & ROW_MASK

    cdef int check_world(self, int dims) except -1:
        if self.world_box is not None and len(self.world_box) != 2 * dims:
            raise InputError(
                f"an object is {dims}D, in a {len(self.world_box) // 2}D world. "
                "Give both the same axes."
            )
        return 0

    cdef int check_dims(self, int dims) except -1:
        if dims != self.dims:
            raise InputError(f"this is {dims}D, among {self.dims}D boxes. Give all the same axes.")
        return 0

    # Changes.

    cpdef int read(self, list things) except -1:
        recognise_pygame()
        cdef Py_ssize_t count = len(things)
        cdef Shape shape
        cdef int dims = self.dims
        cdef Py_ssize_t row
        if count > CB_MAX_BOXES:
            check_objects(count, "the layer")
        memset(&shape, 0, sizeof(Shape))
        if count > 0:
            dims = self.read_item(things, 0, &shape)
            self.check_world(dims)
        cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, count, 2 * dims)
        cdef double *boxes = <double *>data_of(array)
        cdef cnp.ndarray shapes = None
        for row in range(count):
            if row > 0 and self.read_item(things, row, &shape) != dims:
                raise InputError(
                    f"{quote(things[0])} and {quote(things[row])} differ: some boxes are 2D, and "
                    "some are 3D. Give all the same axes."
                )
            write_bounds(&shape, dims, boxes + 2 * dims * row)
            if shape.radius > 0 and shapes is None:
                shapes = shapes_of_boxes(boxes, row, dims, count)
            if shapes is not None:
                (<Shape *>data_of(shapes))[row] = shape
        return self.replace(things, array, shapes)

    cdef inline int read_item(self, list things, Py_ssize_t place, Shape *shape) except -1:
        try:
            return self.reader.read_shape(things[place], shape)
        except InputError as error:
            raise type(error)(f"{error} It is item {place:,} of its collection.") from None

    cdef int read_changes(self, list things) except -1:
        """As `read`, for when little has changed. The index is kept."""
        cdef Shape shape
        cdef list gone = []
        cdef list moved = []
        cdef Py_ssize_t row
        cdef Py_ssize_t place = 0
        memset(&shape, 0, sizeof(Shape))
        for row in range(len(self.things)):
            thing = self.things[row]
            if place < len(things) and things[place] is thing:
                place += 1
                self.reader.read_shape(thing, &shape)
                if memcmp(shape.core, self.box_at(row), 2 * self.dims * sizeof(double)) != 0:
                    moved.append(thing)
            elif not isnan(self.box_at(row)[0]):
                gone.append(thing)
        for thing in gone:
            self.remove(thing)
        for thing in moved:
            self.move(thing)
        for thing in things[place:]:
            self.add(thing)
        return 0

    def saved(self, bint copy):
        """What `restore` takes. Without a `copy` it outlasts `read`, and no other change."""
        self.close_gaps()
        if self.box_array is None:
            return [], np.empty((0, 0)), None
        if not copy:
            return self.things, self.box_array, self.shape_array
        shapes = None if self.shape_array is None else self.shape_array.copy()
        return self.things.copy(), self.box_array.copy(), shapes

    def restore(self, saved):
        self.replace(saved[0], saved[1], saved[2])

    def shape_of(self, thing):
        """Its box, and its row of `shapes_at`, as they were last read."""
        key = np.array([self.find(thing)])
        return self.boxes_at(key)[0], self.shapes_at(key)[0]

    cdef int replace(self, list things, cnp.ndarray boxes, cnp.ndarray shapes) except -1:
        before = self.things  # Its objects may run code as they go, so they last until the end.
        cdef int dims = boxes.shape[1] // 2
        if dims != self.dims:
            cb_destroy(self.settled)
            cb_destroy(self.loose)
            self.settled = self.loose = NULL
        if self.row_of is not None and not are_same(things, before):
            self.row_of = None
        self.dims = self.world.dims = dims
        self.things = things
        self.box_array = boxes
        self.boxes = <double *>data_of(boxes)
        self.shape_array = shapes
        self.removed = 0
        # A game asks about as much in each frame, so it need not wait to see this frame's cost.
        self.spent = self.asked * max(len(things) - QUESTION_COST, 0)
        if self.spent <= self.settling_cost():
            self.spent = 0
        self.asked = 0
        self.unsettle()
        return 0

    cdef void unsettle(self) noexcept:
        self.settled_rows = self.changed.count = self.dropped = 0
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

    cdef int put(self, Py_ssize_t row, const Shape *shape) except -1:
        if shape.radius > 0 and self.shape_array is None:
            self.shape_array = shapes_of_boxes(
                self.boxes, len(self.things), self.dims, self.box_array.shape[0]
            )
        if row < self.settled_rows and not self.is_changed[row]:
            add_row(&self.changed, row)
            self.is_changed[row] = True
        write_bounds(shape, self.dims, self.box_at(row))
        if self.shape_array is not None:
            self.shapes()[row] = shape[0]
        self.loose_is_current = False
        return 0

    cpdef int add(self, thing) except -1:
        recognise_pygame()
        cdef Shape shape
        memset(&shape, 0, sizeof(Shape))
        cdef int dims = self.reader.read_shape(thing, &shape)
        self.check_world(dims)
        if len(self.things) == self.removed and dims != self.dims:
            self.replace([], new_array(cnp.NPY_DOUBLE, 0, 2 * dims), None)
        self.check_dims(dims)
        cdef Py_ssize_t row = len(self.things)
        if row >= CB_MAX_BOXES:
            check_objects(row + 1, "the layer")
        if row == self.box_array.shape[0]:
            if self.shape_array is not None:
                self.shape_array = enlarged(self.shape_array, row)
            self.box_array = enlarged(self.box_array, row)
            self.boxes = <double *>data_of(self.box_array)
        self.put(row, &shape)
        self.things.append(thing)
        if self.row_of is not None:
            self.row_of[address_of(thing)] = row
        return 0

    cpdef bint move(self, thing) except -1:
        cdef Shape shape, old
        if self.find(thing) < 0:
            return False
        memset(&shape, 0, sizeof(Shape))
        self.check_dims(self.reader.read_shape(thing, &shape))
        cdef Py_ssize_t row = self.find(thing)
        if row >= 0:
            old = self.shape_at(row)
            if memcmp(&shape, &old, sizeof(Shape)) != 0:
                self.put(row, &shape)
        return True

    cpdef bint remove(self, thing) except -1:
        cdef Shape nowhere = Shape([NAN, NAN, NAN, NAN, NAN, NAN], 0)
        cdef Py_ssize_t row = self.find(thing)
        if row < 0:
            return False
        if row < self.settled_rows and not self.is_changed[row]:
            self.is_changed[row] = True
            self.dropped += 1
        self.put(row, &nowhere)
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
                if self.shape_array is not None:
                    self.shapes()[kept] = self.shapes()[row]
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
        cdef double[6] world
        cdef int side
        if index[0] == NULL:
            memset(&options, 0, sizeof(options))
            options.simd = widest_simd()
            if index[0] == NULL:
                index[0] = cb_create_with(self.dims, &options, NULL)
            if index[0] == NULL:
                raise MemoryError
            if self.wrap:
                for side in range(2 * self.dims):
                    world[side] = self.world_box[side]
                self.check(index[0], cb_set_world(index[0], world, self.wrap))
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
        if self.wrap:
            if self.loose_count() > 0:
                self.update_loose()
                self.check(self.loose, cb_query(self.loose, box, 1, NULL, &hits, &count))
                for k in range(count):
                    add_row(&self.found, self.loose_rows.items[hits[2 * k + 1]])
        elif self.dims == 2:  # Each of these two calls is compiled for its own constant.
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
        self.settle_if_due(1)
        self.find_overlaps(box)
        return self.list_found(things)

    cdef list list_found(self, list things):
        cdef Py_ssize_t k
        for k in range(self.found.count):
            things.append(self.things[self.found.items[k]])
        return things

    cdef void keep_touching(self, const Shape *probe, bint boxes_are_sure) noexcept:
        """Drop from `found` the rows of which only the bounds touch the probe."""
        cdef Py_ssize_t kept = 0
        cdef Py_ssize_t k
        cdef Shape shape
        for k in range(self.found.count):
            shape = self.shape_at(self.found.items[k])
            if (shape.radius == 0 and boxes_are_sure) or touch(probe, &shape, &self.world):
                self.found.items[kept] = self.found.items[k]
                kept += 1
        self.found.count = kept

    def query(self, tuple core, double radius=0):
        cdef Shape probe
        cdef double[6] box
        cdef list things = []
        if not self.read_numbers(core, 2, probe.core):
            return things
        probe.radius = radius
        write_bounds(&probe, self.dims, box)
        self.settle_if_due(1)
        self.find_overlaps(box)
        if radius > 0 or self.shape_array is not None:
            self.keep_touching(&probe, radius == 0)
        return self.list_found(things)

    def boxes_at(self, keys):
        return self.box_array[keys & ROW_MASK]

    def shapes_at(self, keys):
        if self.shape_array is not None:
            return self.shape_array[keys & ROW_MASK]
        cdef cnp.ndarray boxes = as_array(self.boxes_at(keys), cnp.NPY_DOUBLE, ANY, ANY, "keys")
        cdef Py_ssize_t count = boxes.shape[0]
        return shapes_of_boxes(<double *>data_of(boxes), count, boxes.shape[1] // 2, count)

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

    cdef int read_point(self, tuple point, Shape *shape) except -1:
        if not self.read_numbers(point, 1, shape.core):
            return 0
        memcpy(shape.core + self.dims, shape.core, self.dims * sizeof(double))
        shape.radius = 0
        return 1

    cdef int find_within(self, int parts, const double *place, double radius) except -1:
        """Leave in `found`, in order, the rows whose boxes are that near."""
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        cdef int part
        self.found.count = 0
        for part in range(parts):
            index = self.index_of(part)
            self.check(index, cb_within(index, place, &radius, 1, NULL, &hits, &count))
            for k in range(count):
                if self.row_in(part, hits[2 * k + 1]) >= 0:
                    add_row(&self.found, self.row_in(part, hits[2 * k + 1]))
        sort_rows(&self.found)
        return 0

    def within(self, tuple point, double radius):
        cdef Shape probe
        cdef list things = []
        if not self.read_point(point, &probe):
            return things
        probe.radius = radius
        self.find_within(self.prepare_parts(), probe.core, radius)
        if self.shape_array is not None:
            self.keep_touching(&probe, True)
        return self.list_found(things)

    cdef double distance_to(self, const Shape *point, Py_ssize_t row) noexcept:
        cdef Shape shape = self.shape_at(row)
        return max(sqrt(squared_gap(point, &shape, &self.world)) - shape.radius, 0)

    def nearest(self, tuple point, Py_ssize_t wanted, int number):
        cdef Shape place
        cdef int part
        cdef int32_t count
        cdef int32_t k, row
        cdef cnp.ndarray rows, distances
        cdef list fields = []
        cdef list known = []
        if not self.read_point(point, &place):
            return fields
        cdef int parts = self.prepare_parts()
        for part in range(parts):
            # Ask for extra results, because stale rows are dropped.
            stale = 0 if part else self.changed.count + self.dropped
            count = min(wanted + stale, len(self.things))
            rows = new_array(cnp.NPY_INT32, count, FLAT)
            distances = new_array(cnp.NPY_DOUBLE, count, FLAT)
            places = <int32_t *>data_of(rows)
            lengths = <double *>data_of(distances)
            self.spent += SETTLING_COST_PER_ROW * stale
            index = self.index_of(part)
            self.check(index, cb_nearest(index, place.core, 1, count, NULL, places, lengths))
            for k in range(count):
                row = self.row_in(part, places[k]) if places[k] >= 0 else -1
                if row >= 0:
                    if self.radius_at(row) > 0:
                        lengths[k] = self.distance_to(&place, row)
                    known.append(lengths[k])
                    fields.append(lengths[k])
                    fields.append(number << ROW_BITS | row)
                    fields.append(self.things[row])
        if self.shape_array is None or not 0 < wanted <= len(known):
            return in_tuples(fields, 3)
        # A circle is farther away than its bounds, so an object that was left out may be nearer.
        known.sort()
        cdef double reach = known[wanted - 1]
        for k in range(self.dims):
            reach += SLACK * (reach + fabs(place.core[k]) + self.world.periods[k])
        self.find_within(parts, place.core, min(reach, DBL_MAX))
        fields.clear()
        for k in range(self.found.count):
            row = self.found.items[k]
            fields.append(self.distance_to(&place, row))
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
        cdef list normals = NORMALS[self.dims]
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
                fields.append(normals[side])
        return in_tuples(fields, 5)

    def box_of(self, int64_t key):
        return tuple(self.box_array[key & ROW_MASK].tolist())

    def is_circle(self, int64_t key):
        return self.radius_at(self.row_for(key)) > 0

    def strike(self, int64_t key, tuple core, double radius, tuple move, bint is_ray):
        cdef Shape mover
        cdef double[3] way
        cdef int axis
        if not self.read_numbers(core, 2, mover.core):
            return None
        self.read_numbers(move, 1, way)
        mover.radius = radius
        cdef int dims = self.dims
        cdef Shape other = self.shape_at(self.row_for(key))
        cdef Strike strike = first_strike(&mover, way, is_ray, &other, &self.world)
        if strike.time > 1:
            return None
        cdef double *limits = strike.struck.core
        for axis in range(dims):
            limits[axis] -= radius + other.radius
            limits[dims + axis] += radius + other.radius
        normal, way_out = tuple_of(strike.normal, dims), tuple_of(strike.way_out, dims)
        return strike.time, strike.sides, normal, tuple_of(limits, 2 * dims), way_out


cdef inline Shape shape_of_box(const double *box, int dims) noexcept:
    cdef Shape shape
    memset(&shape, 0, sizeof(Shape))
    memcpy(shape.core, box, 2 * dims * sizeof(double))
    return shape


cdef cnp.ndarray shapes_of_boxes(const double *boxes, Py_ssize_t count, int dims, Py_ssize_t room):
    cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, room, SHAPE_WIDTH)
    cdef Py_ssize_t row
    for row in range(count):
        (<Shape *>data_of(array))[row] = shape_of_box(boxes + 2 * dims * row, dims)
    return array


cdef list in_tuples(list fields, Py_ssize_t width):
    return [tuple(fields[first : first + width]) for first in range(0, len(fields), width)]
