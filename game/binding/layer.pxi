# The queries on one layer of a game's objects. Results come in the order of the rows.


@cython.final
cdef class Layer(IndexedTable):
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

    cdef inline list overlapping(self, const double *box):
        cdef Shape probe = shape_of_box(box, 2)
        return self.touching(&probe) if self.dims else []

    def query(self, tuple core, double radius=0):
        cdef Shape probe
        probe.radius = radius
        return self.touching(&probe) if self.read_numbers(core, 2, probe.core) else []

    cdef int read_numbers(self, tuple numbers, int per_axis, double *values) except -1:
        """Copy a query's coordinates into `values`. Return 0 instead if the layer is empty."""
        cdef int k
        if len(self.things) == self.removed_count:
            return 0
        if len(numbers) != per_axis * self.dims:
            raise InputError(f"{quote(numbers)} does not suit {self.dims}D boxes. Give each axis.")
        for k in range(len(numbers)):
            values[k] = numbers[k]
        return 1

    def within(self, tuple point, double radius):
        cdef Shape probe
        if not self.read_numbers(point, 1, probe.core):
            return []
        memcpy(probe.core + self.dims, probe.core, self.dims * sizeof(double))
        probe.radius = radius
        return self.touching(&probe)

    def nearest(self, tuple point, Py_ssize_t max_count, double max_distance, int layer_number):
        cdef double[3] centre
        cdef const cb_neighbour *found = NULL
        cdef int32_t count = 0
        cdef int32_t k
        cdef list fields = []
        if not self.read_numbers(point, 1, centre):
            return fields
        self.build_index()
        k = min(max_count, len(self.things))
        status = cb_find_nearest(self.index, centre, k, max_distance, NULL, &found, &count)
        check_status(self.index, status)
        for k in range(count):
            fields.append(found[k].distance)
            fields.append(layer_number << ROW_BITS | self.row_of_handle.items[found[k].row])
            fields.append(self.thing_of(found[k].row))
        return group_into_tuples(fields, 3)


cdef list group_into_tuples(list fields, Py_ssize_t width):
    return [tuple(fields[first : first + width]) for first in range(0, len(fields), width)]
