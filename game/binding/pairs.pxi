# The parts of finding a space's pairs that would be slow in Python.

cdef enum:
    MAX_NEIGHBOURS = 11


cdef struct Neighbourhood:
    double box[6]  # This is a mover's box, enlarged by a margin.
    int32_t count  # This is -1 if nothing is cached.
    int32_t rows[MAX_NEIGHBOURS]


cdef inline bint encloses(const double *outer, const double *inner, int dims) noexcept:
    cdef int axis
    cdef bint is_inside = True
    for axis in range(dims):
        is_inside &= (outer[axis] <= inner[axis]) & (inner[dims + axis] <= outer[dims + axis])
    return is_inside


@cython.final
cdef class StaticOverlaps:
    """Finds the objects of a static layer that the moving objects overlap, frame after frame.

    A mover goes only a little way in a frame. So the layer is queried with a larger box, and the
    result is cached until the mover leaves that box. The cache is keyed by the mover's row. That is
    safe if another mover takes over the row, because an entry serves any box that lies inside its
    own. Nothing is cached in a world that wraps.
    """

    cdef Layer layer
    cdef int layer_number
    cdef Neighbourhood *cache
    cdef Py_ssize_t cache_size
    cdef int64_t rebuilds  # The cache is valid while this equals the layer's count of rebuilds.
    cdef RowList cache_misses  # These are the movers that have left their cached neighbourhoods.
    cdef object extent  # This is the size of the box around the layer, or None if it is unknown.
    cdef int64_t extent_rebuilds
    cdef RowList found  # Each overlap adds two keys: the mover's, then the static object's.

    def __init__(self, Layer layer not None, int layer_number):
        self.layer = layer
        self.layer_number = layer_number

    def __dealloc__(self):
        PyMem_Free(self.cache)
        PyMem_Free(self.cache_misses.items)
        PyMem_Free(self.found.items)

    def __reduce__(self):
        return StaticOverlaps, (self.layer, self.layer_number)

    def times_covered(self, boxes):
        """Estimate the total area of the boxes, as a multiple of the area that the layer spans."""
        cdef Layer layer = self.layer
        cdef int dims = layer.dims
        if len(layer) == 0 or len(boxes) == 0:
            return 0
        layer.check_dims(boxes.shape[1] // 2)
        with np.errstate(all="ignore"):
            if self.extent is None or self.extent_rebuilds != layer.rebuilds:
                layer_boxes = layer.box_array[: len(layer.things)]
                lows, highs = layer_boxes[:, :dims], layer_boxes[:, dims:]
                self.extent = np.nanmax(highs, axis=0) - np.nanmin(lows, axis=0)
                self.extent_rebuilds = layer.rebuilds
            return np.fmin((boxes[:, dims:] - boxes[:, :dims]) / self.extent, 1).prod(axis=1).sum()

    def all_keys(self):
        self.layer.compact()
        return self.layer_number << ROW_BITS | np.arange(len(self.layer.things), dtype=np.int32)

    def find(self, boxes, keys):
        cdef Layer layer = self.layer
        cdef cnp.ndarray box_array = as_array(boxes, cnp.NPY_DOUBLE, ANY, ANY, "boxes")
        cdef int32_t n = count_of(box_array, "boxes")
        cdef cnp.ndarray key_array = as_array(keys, cnp.NPY_INT32, n, FLAT, "keys")
        cdef const double *coords = <double *>data_of(box_array)
        cdef const int32_t *key_of = <int32_t *>data_of(key_array)
        self.found.count = 0
        if n > 0 and len(layer.things) > layer.removed_count:
            layer.check_dims(box_array.shape[1] // 2)
            layer.rebuild_if_due(n)
            if layer.dirty_count() > 0:
                self.find_among_dirty(coords, n, key_of)
            if layer.indexed_rows > 0 and layer.wrap:
                self.find_uncached(coords, n, key_of)
            elif layer.indexed_rows > 0:
                self.find_in_cache(coords, n, key_of)
                self.find_and_cache(coords, key_of)
        return copy_of(self.found.items, cnp.NPY_INT32, self.found.count // 2, 2)

    cdef inline int report(self, int32_t key, int32_t row) except -1:
        add_row(&self.found, key)
        return add_row(&self.found, self.layer_number << ROW_BITS | row)

    cdef inline int test_candidate(self, const double *box, int32_t key, int32_t row) except -1:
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

    cdef int find_uncached(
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

    cdef int find_in_cache(
        self, const double *boxes, int32_t n, const int32_t *keys
    ) except -1:
        cdef int dims = self.layer.dims
        cdef Py_ssize_t mover, k
        cdef Neighbourhood *entry
        if self.rebuilds != self.layer.rebuilds:
            self.rebuilds = self.layer.rebuilds
            self.cache_size = 0
        if n > self.cache_size:
            self.cache = <Neighbourhood *>resized(self.cache, n * sizeof(Neighbourhood))
            for mover in range(self.cache_size, n):
                self.cache[mover].count = -1
            self.cache_size = n
        self.cache_misses.count = 0
        for mover in range(n):
            entry = &self.cache[mover]
            if entry.count < 0 or not encloses(entry.box, boxes + 2 * dims * mover, dims):
                add_row(&self.cache_misses, mover)
                continue
            for k in range(entry.count):
                self.test_candidate(boxes + 2 * dims * mover, keys[mover], entry.rows[k])
        return 0

    cdef int find_and_cache(self, const double *boxes, const int32_t *keys) except -1:
        cdef Layer layer = self.layer
        cdef int dims = layer.dims
        cdef int32_t n = self.cache_misses.count
        cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, n, 2 * dims)
        cdef double *probes = <double *>data_of(array)
        cdef const double *box
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef Py_ssize_t k, mover
        cdef int axis
        cdef Neighbourhood *entry
        for k in range(n):
            box = boxes + 2 * dims * self.cache_misses.items[k]
            entry = &self.cache[self.cache_misses.items[k]]
            entry.count = -1
            for axis in range(dims):
                margin = 0.5 * box[dims + axis] - 0.5 * box[axis]
                entry.box[axis] = max(box[axis] - margin, -DBL_MAX)
                entry.box[dims + axis] = min(box[dims + axis] + margin, DBL_MAX)
            memcpy(probes + 2 * dims * k, entry.box, 2 * dims * sizeof(double))
        layer.check(layer.main_index, cb_query(layer.main_index, probes, n, NULL, &hits, &count))
        for k in range(n):
            self.cache[self.cache_misses.items[k]].count = 0
        for k in range(count):
            mover = self.cache_misses.items[hits[2 * k]]
            entry = &self.cache[mover]
            if 0 <= entry.count < MAX_NEIGHBOURS:
                entry.rows[entry.count] = hits[2 * k + 1]
                entry.count += 1
            else:
                entry.count = -1
        for k in range(count):
            mover = self.cache_misses.items[hits[2 * k]]
            self.test_candidate(boxes + 2 * dims * mover, keys[mover], hits[2 * k + 1])
        return 0


def addresses(list things):
    cdef cnp.ndarray ids = new_array(cnp.NPY_INT64, len(things), FLAT)
    cdef int64_t *values = <int64_t *>data_of(ids)
    cdef Py_ssize_t row
    for row in range(len(things)):
        values[row] = <size_t><PyObject *>things[row]
    return ids


def things_in_pairs(list layers, keys):
    cdef cnp.ndarray key_array = as_array(keys, cnp.NPY_INT64, ANY, FLAT, "keys")
    cdef const int64_t *packed = <int64_t *>data_of(key_array)
    cdef Py_ssize_t k
    return [
        (thing_at(layers, packed[k] >> 32), thing_at(layers, packed[k] & 0x7FFFFFFF))
        for k in range(key_array.shape[0])
    ]


cdef inline thing_at(list layers, int64_t key):
    cdef Layer layer = layers[key >> ROW_BITS]
    return layer.things[key & ROW_MASK]


def touching_keys(list layers, keys):
    cdef cnp.ndarray key_array = as_array(keys, cnp.NPY_INT64, ANY, FLAT, "keys").copy()
    cdef int64_t *packed = <int64_t *>data_of(key_array)
    cdef Py_ssize_t kept = 0
    cdef Py_ssize_t k
    cdef Layer first, second
    cdef Shape a, b
    for k in range(key_array.shape[0]):
        first = layers[packed[k] >> 32 + ROW_BITS]
        second = layers[(packed[k] & 0x7FFFFFFF) >> ROW_BITS]
        a = first.shape_at(first.row_for(packed[k] >> 32))
        b = second.shape_at(second.row_for(packed[k]))
        if a.radius + b.radius == 0 or touch(&a, &b, &first.world):
            packed[kept] = packed[k]
            kept += 1
    return key_array[:kept]


def swept_times(before, now, pairs, times, periods):
    cdef cnp.ndarray ends = as_array(now, cnp.NPY_DOUBLE, ANY, SHAPE_WIDTH, "shapes")
    cdef cnp.ndarray starts = as_array(before, cnp.NPY_DOUBLE, len(ends), SHAPE_WIDTH, "shapes")
    cdef cnp.ndarray pair_array = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef cnp.ndarray exact = as_array(times, cnp.NPY_DOUBLE, len(pair_array), FLAT, "times").copy()
    cdef const Shape *start = <Shape *>data_of(starts)
    cdef const Shape *end = <Shape *>data_of(ends)
    cdef const int32_t *rows = <int32_t *>data_of(pair_array)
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
    cdef cnp.ndarray pair_array = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef cnp.ndarray keys = new_array(cnp.NPY_INT64, pair_array.shape[0], FLAT)
    cdef const int32_t *unpacked = <int32_t *>data_of(pair_array)
    cdef int64_t *packed = <int64_t *>data_of(keys)
    cdef Py_ssize_t k
    cdef int32_t a, b
    for k in range(pair_array.shape[0]):
        a, b = unpacked[2 * k], unpacked[2 * k + 1]
        packed[k] = <int64_t>min(a, b) << 32 | max(a, b)
    return keys


KEY_ROW_BITS = ROW_BITS
