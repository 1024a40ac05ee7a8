# The parts of finding a space's pairs that would be slow in Python.

cdef enum:
    MOST_NEIGHBOURS = 11


cdef struct Neighbourhood:
    double box[6]  # This is a mover's box with room to spare.
    int32_t count  # This is -1 if nothing is remembered.
    int32_t rows[MOST_NEIGHBOURS]


cdef inline bint encloses(const double *outer, const double *inner, int dims) noexcept:
    cdef int axis
    cdef bint is_inside = True
    for axis in range(dims):
        is_inside &= (outer[axis] <= inner[axis]) & (inner[dims + axis] <= outer[dims + axis])
    return is_inside


@cython.final
cdef class StaticOverlaps:
    """Which objects of a static layer the movers overlap, frame after frame.

    A mover goes only a little way in a frame. So the layer is asked about a larger box, and that
    answer serves until the mover has left the box. Neighbourhoods are kept by row. If another mover
    takes over a row, its box is merely not inside. In a world that wraps, nothing is remembered.
    """

    cdef Layer layer
    cdef int number
    cdef Neighbourhood *known
    cdef Py_ssize_t known_count
    cdef int64_t rebuilds  # The neighbourhoods are of the layer as it was after so many.
    cdef RowList strays  # These movers have left their neighbourhoods.
    cdef object extent  # This is the size of the box around the layer, or None if it is unknown.
    cdef int64_t extent_rebuilds
    cdef RowList found  # This gets a mover's key and an object's, in turn.

    def __init__(self, Layer layer not None, int number):
        self.layer = layer
        self.number = number

    def __dealloc__(self):
        PyMem_Free(self.known)
        PyMem_Free(self.strays.items)
        PyMem_Free(self.found.items)

    def __reduce__(self):
        return StaticOverlaps, (self.layer, self.number)

    def times_covered(self, boxes):
        """About how often the boxes, between them, cover the area that the layer spans."""
        cdef Layer layer = self.layer
        cdef int dims = layer.dims
        if len(layer) == 0 or len(boxes) == 0:
            return 0
        layer.check_dims(boxes.shape[1] // 2)
        with np.errstate(all="ignore"):
            if self.extent is None or self.extent_rebuilds != layer.rebuilds:
                own = layer.box_array[: len(layer.things)]
                self.extent = np.nanmax(own[:, dims:], axis=0) - np.nanmin(own[:, :dims], axis=0)
                self.extent_rebuilds = layer.rebuilds
            return np.fmin((boxes[:, dims:] - boxes[:, :dims]) / self.extent, 1).prod(axis=1).sum()

    def all_keys(self):
        self.layer.close_gaps()
        return self.number << ROW_BITS | np.arange(len(self.layer.things), dtype=np.int32)

    def find(self, boxes, keys):
        cdef Layer layer = self.layer
        cdef cnp.ndarray own_boxes = as_array(boxes, cnp.NPY_DOUBLE, ANY, ANY, "boxes")
        cdef int32_t n = count_of(own_boxes, "boxes")
        cdef cnp.ndarray own_keys = as_array(keys, cnp.NPY_INT32, n, FLAT, "keys")
        cdef const double *sides = <double *>data_of(own_boxes)
        cdef const int32_t *key_of = <int32_t *>data_of(own_keys)
        self.found.count = 0
        if n > 0 and len(layer.things) > layer.removed:
            layer.check_dims(own_boxes.shape[1] // 2)
            layer.rebuild_if_due(n)
            if layer.dirty_count() > 0:
                self.find_among_dirty(sides, n, key_of)
            if layer.indexed_rows > 0 and layer.wrap:
                self.find_across_the_seam(sides, n, key_of)
            elif layer.indexed_rows > 0:
                self.find_among_neighbours(sides, n, key_of)
                self.find_for_strays(sides, key_of)
        return copy_of(self.found.items, cnp.NPY_INT32, self.found.count // 2, 2)

    cdef inline int report(self, int32_t key, int32_t row) except -1:
        add_row(&self.found, key)
        return add_row(&self.found, self.number << ROW_BITS | row)

    cdef inline int test(self, const double *box, int32_t key, int32_t row) except -1:
        if overlap(box, self.layer.box_at(row), self.layer.dims) and not self.layer.is_changed[row]:
            self.report(key, row)
        return 0

    cdef int find_among_dirty(self, const double *boxes, int32_t n, const int32_t *keys) except -1:
        cdef Layer layer = self.layer
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        layer.update_dirty_index()
        layer.check(layer.dirty_index, cb_query(layer.dirty_index, boxes, n, NULL, &hits, &count))
        for k in range(count):
            self.report(keys[hits[2 * k]], layer.dirty_rows.items[hits[2 * k + 1]])
        return 0

    cdef int find_across_the_seam(
        self, const double *boxes, int32_t n, const int32_t *keys
    ) except -1:
        cdef Layer layer = self.layer
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        layer.check(layer.main_index, cb_query(layer.main_index, boxes, n, NULL, &hits, &count))
        for k in range(count):
            if not layer.is_changed[hits[2 * k + 1]]:
                self.report(keys[hits[2 * k]], hits[2 * k + 1])
        return 0

    cdef int find_among_neighbours(
        self, const double *boxes, int32_t n, const int32_t *keys
    ) except -1:
        cdef int dims = self.layer.dims
        cdef Py_ssize_t mover, k
        cdef Neighbourhood *own
        if self.rebuilds != self.layer.rebuilds:
            self.rebuilds = self.layer.rebuilds
            self.known_count = 0
        if n > self.known_count:
            self.known = <Neighbourhood *>resized(self.known, n * sizeof(Neighbourhood))
            for mover in range(self.known_count, n):
                self.known[mover].count = -1
            self.known_count = n
        self.strays.count = 0
        for mover in range(n):
            own = &self.known[mover]
            if own.count < 0 or not encloses(own.box, boxes + 2 * dims * mover, dims):
                add_row(&self.strays, mover)
                continue
            for k in range(own.count):
                self.test(boxes + 2 * dims * mover, keys[mover], own.rows[k])
        return 0

    cdef int find_for_strays(self, const double *boxes, const int32_t *keys) except -1:
        cdef Layer layer = self.layer
        cdef int dims = layer.dims
        cdef int32_t n = self.strays.count
        cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, n, 2 * dims)
        cdef double *probes = <double *>data_of(array)
        cdef const double *box
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef Py_ssize_t k, mover
        cdef int axis
        cdef Neighbourhood *own
        for k in range(n):
            box = boxes + 2 * dims * self.strays.items[k]
            own = &self.known[self.strays.items[k]]
            own.count = -1
            for axis in range(dims):
                room = 0.5 * box[dims + axis] - 0.5 * box[axis]
                own.box[axis] = max(box[axis] - room, -DBL_MAX)
                own.box[dims + axis] = min(box[dims + axis] + room, DBL_MAX)
            memcpy(probes + 2 * dims * k, own.box, 2 * dims * sizeof(double))
        layer.check(layer.main_index, cb_query(layer.main_index, probes, n, NULL, &hits, &count))
        for k in range(n):
            self.known[self.strays.items[k]].count = 0
        for k in range(count):
            mover = self.strays.items[hits[2 * k]]
            own = &self.known[mover]
            if 0 <= own.count < MOST_NEIGHBOURS:
                own.rows[own.count] = hits[2 * k + 1]
                own.count += 1
            else:
                own.count = -1
        for k in range(count):
            mover = self.strays.items[hits[2 * k]]
            self.test(boxes + 2 * dims * mover, keys[mover], hits[2 * k + 1])
        return 0


def addresses(list things):
    cdef cnp.ndarray ids = new_array(cnp.NPY_INT64, len(things), FLAT)
    cdef int64_t *numbers = <int64_t *>data_of(ids)
    cdef Py_ssize_t row
    for row in range(len(things)):
        numbers[row] = <size_t><PyObject *>things[row]
    return ids


def things_in_pairs(list layers, keys):
    cdef cnp.ndarray own = as_array(keys, cnp.NPY_INT64, ANY, FLAT, "keys")
    cdef const int64_t *both = <int64_t *>data_of(own)
    cdef Py_ssize_t k
    return [
        (thing_at(layers, both[k] >> 32), thing_at(layers, both[k] & 0x7FFFFFFF))
        for k in range(own.shape[0])
    ]


cdef inline thing_at(list layers, int64_t key):
    cdef Layer layer = layers[key >> ROW_BITS]
    return layer.things[key & ROW_MASK]


def touching_keys(list layers, keys):
    cdef cnp.ndarray own = as_array(keys, cnp.NPY_INT64, ANY, FLAT, "keys").copy()
    cdef int64_t *both = <int64_t *>data_of(own)
    cdef Py_ssize_t kept = 0
    cdef Py_ssize_t k
    cdef Layer first, second
    cdef Shape a, b
    for k in range(own.shape[0]):
        first = layers[both[k] >> 32 + ROW_BITS]
        second = layers[(both[k] & 0x7FFFFFFF) >> ROW_BITS]
        a = first.shape_at(first.row_for(both[k] >> 32))
        b = second.shape_at(second.row_for(both[k]))
        if a.radius + b.radius == 0 or touch(&a, &b, &first.world):
            both[kept] = both[k]
            kept += 1
    return own[:kept]


def swept_times(before, now, pairs, times, periods):
    cdef cnp.ndarray ends = as_array(now, cnp.NPY_DOUBLE, ANY, SHAPE_WIDTH, "shapes")
    cdef cnp.ndarray starts = as_array(before, cnp.NPY_DOUBLE, len(ends), SHAPE_WIDTH, "shapes")
    cdef cnp.ndarray own_pairs = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef cnp.ndarray exact = as_array(times, cnp.NPY_DOUBLE, len(own_pairs), FLAT, "times").copy()
    cdef const Shape *start = <Shape *>data_of(starts)
    cdef const Shape *end = <Shape *>data_of(ends)
    cdef const int32_t *rows = <int32_t *>data_of(own_pairs)
    cdef double *time = <double *>data_of(exact)
    cdef World world
    cdef Py_ssize_t k, a, b
    world.dims = min(len(periods), 3)
    for k in range(world.dims):
        world.periods[k] = periods[k]
    for k in range(exact.shape[0]):
        a, b = rows[2 * k], rows[2 * k + 1]
        if not (0 <= a < ends.shape[0] and 0 <= b < ends.shape[0]):
            raise IndexError("a pair names a row that is not in the frame")
        if isnan(start[a].radius) or isnan(start[b].radius):
            if end[a].radius + end[b].radius > 0 and not touch(&end[a], &end[b], &world):
                time[k] = INFINITY
        elif start[a].radius + start[b].radius + end[a].radius + end[b].radius > 0:
            time[k] = swept_touch(&start[a], &end[a], &start[b], &end[b], &world)
    return exact


def pair_keys(pairs):
    cdef cnp.ndarray own = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef cnp.ndarray keys = new_array(cnp.NPY_INT64, own.shape[0], FLAT)
    cdef const int32_t *two = <int32_t *>data_of(own)
    cdef int64_t *both = <int64_t *>data_of(keys)
    cdef Py_ssize_t k
    for k in range(own.shape[0]):
        both[k] = <int64_t>min(two[2 * k], two[2 * k + 1]) << 32 | max(two[2 * k], two[2 * k + 1])
    return keys


KEY_ROW_BITS = ROW_BITS
