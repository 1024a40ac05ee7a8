# The questions that a game asks of one layer of objects. Answers come in the order of the rows.
#
# libcbench knows a circle only by its bounds, so its answers about circles are tested again here.

from libc.float cimport DBL_MAX

# By dimensions: the normal of each side, in the order of a box's corners, and last that of none.
cdef dict NORMALS = {
    dims: list(map(tuple, np.vstack([0 - np.eye(dims), np.eye(dims), np.zeros(dims)]).tolist()))
    for dims in (2, 3)
}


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

    cdef list overlapping(self, const double *box):
        cdef list things = []
        self.rebuild_if_due(1)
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
        self.rebuild_if_due(1)
        self.find_overlaps(box)
        if radius > 0 or self.shape_array is not None:
            self.keep_touching(&probe, radius == 0)
        return self.list_found(things)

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

    cdef int read_point(self, tuple point, Shape *shape) except -1:
        if not self.read_numbers(point, 1, shape.core):
            return 0
        memcpy(shape.core + self.dims, shape.core, self.dims * sizeof(double))
        shape.radius = 0
        return 1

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
            self.spent += REBUILD_COST_PER_ROW * stale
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


cdef list in_tuples(list fields, Py_ssize_t width):
    return [tuple(fields[first : first + width]) for first in range(0, len(fields), width)]
