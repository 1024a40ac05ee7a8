# The queries on one layer of a game's objects. Results come in the order of the rows.
#
# libcbench knows a circle only by its bounds, so its results for circles are tested again here.

from libc.float cimport DBL_MAX

# For 2D and for 3D, this lists the normal of each side, in the order of a box's coordinates. The
# last entry is the zero normal, for a hit on no side.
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
        return self.append_found(things)

    cdef list append_found(self, list things):
        cdef Py_ssize_t k
        for k in range(self.found.count):
            things.append(self.things[self.found.items[k]])
        return things

    cdef void keep_touching(self, const Shape *probe, bint boxes_are_exact) noexcept:
        """Drop from `found` the rows whose bounds touch the probe but whose shapes do not."""
        cdef Py_ssize_t kept = 0
        cdef Py_ssize_t k
        cdef Shape shape
        for k in range(self.found.count):
            shape = self.shape_at(self.found.items[k])
            if (shape.radius == 0 and boxes_are_exact) or touch(probe, &shape, &self.world):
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
        return self.append_found(things)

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
        self.find_within(self.prepare_indexes(), probe.core, radius)
        if self.shape_array is not None:
            self.keep_touching(&probe, True)
        return self.append_found(things)

    cdef double distance_to(self, const Shape *point, Py_ssize_t row) noexcept:
        cdef Shape shape = self.shape_at(row)
        return max(sqrt(squared_gap(point, &shape, &self.world)) - shape.radius, 0)

    def nearest(self, tuple point, Py_ssize_t max_count, int layer_number):
        cdef Shape probe
        cdef int which
        cdef int32_t count
        cdef int32_t k, row
        cdef cnp.ndarray row_array, distance_array
        cdef list fields = []
        cdef list found_distances = []
        if not self.read_point(point, &probe):
            return fields
        cdef int index_count = self.prepare_indexes()
        for which in range(index_count):
            # Ask for extra results, because stale rows are dropped.
            stale = 0 if which else self.changed.count + self.dropped_count
            count = min(max_count + stale, len(self.things))
            row_array = new_array(cnp.NPY_INT32, count, FLAT)
            distance_array = new_array(cnp.NPY_DOUBLE, count, FLAT)
            rows = <int32_t *>data_of(row_array)
            distances = <double *>data_of(distance_array)
            self.dirty_cost += REBUILD_COST_PER_ROW * stale
            index = self.index_at(which)
            self.check(index, cb_nearest(index, probe.core, 1, count, NULL, rows, distances))
            for k in range(count):
                row = self.table_row(which, rows[k]) if rows[k] >= 0 else -1
                if row >= 0:
                    if self.radius_at(row) > 0:
                        distances[k] = self.distance_to(&probe, row)
                    found_distances.append(distances[k])
                    fields.append(distances[k])
                    fields.append(layer_number << ROW_BITS | row)
                    fields.append(self.things[row])
        if self.shape_array is None or not 0 < max_count <= len(found_distances):
            return group_into_tuples(fields, 3)
        # A circle is farther away than its bounds, so an object that was left out may be nearer.
        found_distances.sort()
        cdef double search_radius = found_distances[max_count - 1]
        for k in range(self.dims):
            search_radius += SLACK * (search_radius + fabs(probe.core[k]) + self.world.periods[k])
        self.find_within(index_count, probe.core, min(search_radius, DBL_MAX))
        fields.clear()
        for k in range(self.found.count):
            row = self.found.items[k]
            fields.append(self.distance_to(&probe, row))
            fields.append(layer_number << ROW_BITS | row)
            fields.append(self.things[row])
        return group_into_tuples(fields, 3)

    def cast(self, tuple mover, tuple end_or_move, bint is_ray, int layer_number):
        cdef double[6] origin
        cdef double[3] path
        cdef const cb_hit *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        cdef int which, axis, side
        cdef int32_t row
        cdef list fields = []
        if not self.read_numbers(mover, 1 if is_ray else 2, origin):
            return fields
        self.read_numbers(end_or_move, 1, path)
        cdef list normals = NORMALS[self.dims]
        for which in range(self.prepare_indexes()):
            index = self.index_at(which)
            if is_ray:
                self.check(index, cb_raycast_all(index, origin, path, 1, NULL, &hits, &count))
            else:
                self.check(index, cb_boxcast(index, origin, path, 1, NULL, &hits, &count))
            for k in range(count):
                row = self.table_row(which, hits[k].row)
                if row < 0:
                    continue
                side = -1
                for axis in range(self.dims):
                    if hits[k].normal[axis] != 0:
                        side = axis if hits[k].normal[axis] < 0 else self.dims + axis
                fields.append(hits[k].time)
                fields.append(0 if is_ray else hits[k].sides)
                fields.append(layer_number << ROW_BITS | row)
                fields.append(self.things[row])
                fields.append(normals[side])
        return group_into_tuples(fields, 5)

    def cast_exact(self, int64_t key, tuple core, double radius, tuple move, bint is_ray):
        cdef Shape mover
        cdef double[3] move_coords
        cdef int axis
        if not self.read_numbers(core, 2, mover.core):
            return None
        self.read_numbers(move, 1, move_coords)
        mover.radius = radius
        cdef int dims = self.dims
        cdef Shape other = self.shape_at(self.row_for(key))
        cdef CastHit hit = first_hit(&mover, move_coords, is_ray, &other, &self.world)
        if hit.time > 1:
            return None
        cdef double *limits = hit.hit_copy.core
        for axis in range(dims):
            limits[axis] -= radius + other.radius
            limits[dims + axis] += radius + other.radius
        normal, escape = tuple_of(hit.normal, dims), tuple_of(hit.escape, dims)
        return hit.time, hit.sides, normal, tuple_of(limits, 2 * dims), escape


cdef list group_into_tuples(list fields, Py_ssize_t width):
    return [tuple(fields[first : first + width]) for first in range(0, len(fields), width)]
