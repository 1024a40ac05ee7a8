# A table of a game's objects and their shapes. Objects can be added, moved or removed one by one.
#
# Rows stay in the order in which the objects were added. A circle's box is its bounds.
#
# Reading a box or allocating a container can run Python code, which may use the table. So no method
# does either while the table is half changed.

from libc.math cimport NAN, isnan

cdef enum:
    ROW_BITS = 25  # An object's key is `layer_number << ROW_BITS | row`.
    ROW_MASK = (1 << ROW_BITS) - 1


cdef inline address_of(thing):
    return <size_t><PyObject *>thing


cdef bint are_same_objects(list first, list second) except -1:
    cdef Py_ssize_t row
    if len(first) != len(second):
        return False
    for row in range(len(first)):
        if first[row] is not second[row]:
            return False
    return True


cdef inline Shape shape_of_box(const double *box, int dims) noexcept:
    cdef Shape shape
    memset(&shape, 0, sizeof(Shape))
    memcpy(shape.core, box, 2 * dims * sizeof(double))
    return shape


cdef cnp.ndarray shapes_of_boxes(
    const double *boxes, Py_ssize_t count, int dims, Py_ssize_t capacity
):
    cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, capacity, SHAPE_WIDTH)
    cdef Py_ssize_t row
    for row in range(count):
        (<Shape *>data_of(array))[row] = shape_of_box(boxes + 2 * dims * row, dims)
    return array


cdef class ObjectTable:
    cdef BoxReader reader
    cdef readonly int dims  # This is 0 until the table has held a box.
    cdef list things  # The row of an object that was removed holds None, and a box of NaN.
    cdef cnp.ndarray box_array
    cdef double *boxes
    cdef cnp.ndarray shape_array  # This has a row for each box, or is None if there is no circle.
    cdef tuple world_box  # This is None, or the corners of the world.
    cdef int wrap  # Bit k says whether axis k wraps.
    cdef dict row_of  # This maps an object's address to its row. It is None until needed.
    cdef Py_ssize_t removed_count

    def __init__(self, BoxReader reader not None, tuple world=None, int wrap=0):
        self.reader = reader
        self.things = []
        if world is None:
            return
        if len(world) not in (4, 6):
            raise InputError(f"world is {quote(world)}. Give the min corner, then the max corner.")
        self.world_box, self.wrap = world, wrap

    @property
    def has_circles(self):
        return self.shape_array is not None

    def __len__(self):
        return len(self.things) - self.removed_count

    def __contains__(self, thing):
        return self.find(thing) >= 0

    def holds_any(self, list things):
        if len(self.things) > self.removed_count:
            for thing in things:
                if self.find(thing) >= 0:
                    return True
        return False

    cdef inline double *box_at(self, Py_ssize_t row) noexcept:
        return self.boxes + 2 * self.dims * row

    cdef inline Shape *shapes(self) noexcept:
        return <Shape *>data_of(self.shape_array)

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

    cdef inline int read_item(self, list things, Py_ssize_t row, Shape *shape) except -1:
        try:
            return self.reader.read_shape(things[row], shape)
        except InputError as error:
            raise type(error)(f"{error} It is item {row:,} of its collection.") from None

    cdef int read_changes(self, list things) except -1:
        """Do what `read` does, but keep the index. This suits a list that has changed little."""
        cdef Shape shape
        cdef list missing = []
        cdef list moved = []
        cdef Py_ssize_t row
        cdef Py_ssize_t matched = 0
        memset(&shape, 0, sizeof(Shape))
        for row in range(len(self.things)):
            thing = self.things[row]
            if matched < len(things) and things[matched] is thing:
                matched += 1
                self.reader.read_shape(thing, &shape)
                if memcmp(shape.core, self.box_at(row), 2 * self.dims * sizeof(double)) != 0:
                    moved.append(thing)
            elif not isnan(self.box_at(row)[0]):
                missing.append(thing)
        for thing in missing:
            self.remove(thing)
        for thing in moved:
            self.move(thing)
        for thing in things[matched:]:
            self.add(thing)
        return 0

    def snapshot(self, bint copy):
        """Return a state for `restore`. Without `copy`, only `read` leaves that state valid."""
        self.compact()
        if self.box_array is None:
            return [], np.empty((0, 0)), None
        if not copy:
            return self.things, self.box_array, self.shape_array
        shapes = None if self.shape_array is None else self.shape_array.copy()
        return self.things.copy(), self.box_array.copy(), shapes

    def restore(self, state):
        self.replace(state[0], state[1], state[2])

    cdef int replace(self, list things, cnp.ndarray boxes, cnp.ndarray shapes) except -1:
        # Freeing the old objects may run Python code, so keep them alive until the end.
        old_things = self.things
        cdef int dims = boxes.shape[1] // 2
        if self.row_of is not None and not are_same_objects(things, old_things):
            self.row_of = None
        self.dims = dims
        self.things = things
        self.box_array = boxes
        self.boxes = <double *>data_of(boxes)
        self.shape_array = shapes
        self.removed_count = 0
        return 0

    cdef int on_written(self, Py_ssize_t row, const Shape *shape) except -1:
        """This is called before a row is changed or appended."""
        return 0

    cdef void on_removed(self, Py_ssize_t row) noexcept:
        pass

    cdef Py_ssize_t find(self, thing) except -2:
        cdef Py_ssize_t row
        if self.row_of is None:
            row_of = {}
            for row in range(len(self.things)):
                if not isnan(self.box_at(row)[0]):
                    row_of[address_of(self.things[row])] = row
            self.row_of = row_of
        return self.row_of.get(address_of(thing), -1)

    cdef int write_row(self, Py_ssize_t row, const Shape *shape) except -1:
        if shape.radius > 0 and self.shape_array is None:
            self.shape_array = shapes_of_boxes(
                self.boxes, len(self.things), self.dims, self.box_array.shape[0]
            )
        self.on_written(row, shape)
        write_bounds(shape, self.dims, self.box_at(row))
        if self.shape_array is not None:
            self.shapes()[row] = shape[0]
        return 0

    cpdef int add(self, thing) except -1:
        recognise_pygame()
        cdef Shape shape
        memset(&shape, 0, sizeof(Shape))
        cdef int dims = self.reader.read_shape(thing, &shape)
        self.check_world(dims)
        if len(self.things) == self.removed_count and dims != self.dims:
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
        self.write_row(row, &shape)
        self.things.append(thing)
        if self.row_of is not None:
            self.row_of[address_of(thing)] = row
        return 0

    cpdef bint move(self, thing) except -1:
        cdef Shape shape, old
        cdef Py_ssize_t row = self.find(thing)
        if row < 0:
            return False
        memset(&shape, 0, sizeof(Shape))
        self.check_dims(self.reader.read_shape(thing, &shape))
        if row >= len(self.things) or self.things[row] is not thing:
            row = self.find(thing)  # Reading the object ran code that changed the table.
        if row >= 0:
            old = self.shape_at(row)
            if memcmp(&shape, &old, sizeof(Shape)) != 0:
                self.write_row(row, &shape)
        return True

    cpdef bint remove(self, thing) except -1:
        cdef int side
        cdef Py_ssize_t row = self.find(thing)
        if row < 0:
            return False
        self.on_removed(row)
        for side in range(2 * self.dims):
            self.box_at(row)[side] = NAN
        self.things[row] = None
        del self.row_of[address_of(thing)]
        self.removed_count += 1
        if 2 * self.removed_count > len(self.things):
            self.compact()
        return True

    cdef int compact(self) except -1:
        cdef Py_ssize_t kept = 0
        cdef Py_ssize_t row
        cdef int side
        if self.removed_count == 0:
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
        self.removed_count = 0
        self.row_of = None
        return 0

    def contents(self):
        things = []
        self.compact()
        boxes = copy_of(self.boxes, cnp.NPY_DOUBLE, len(self.things), 2 * self.dims)
        things.extend(self.things)
        return things, boxes

    def shape_of(self, thing):
        """Return an object's box and its row of `shapes_at`, as they were last read."""
        key = np.array([self.find(thing)])
        return self.boxes_at(key)[0], self.shapes_at(key)[0]

    def boxes_at(self, keys):
        return self.box_array[keys & ROW_MASK]

    def shapes_at(self, keys):
        if self.shape_array is not None:
            return self.shape_array[keys & ROW_MASK]
        cdef cnp.ndarray boxes = as_array(self.boxes_at(keys), cnp.NPY_DOUBLE, ANY, ANY, "keys")
        cdef Py_ssize_t count = boxes.shape[0]
        return shapes_of_boxes(<double *>data_of(boxes), count, boxes.shape[1] // 2, count)
