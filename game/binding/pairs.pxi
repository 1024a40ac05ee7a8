# The parts of finding a space's pairs that would be slow in Python.


@cython.final
cdef class StaticOverlaps:
    """Finds the objects of a static layer that the moving objects overlap."""

    cdef Layer layer
    cdef int layer_number
    # This is the size of the box around the layer, and how many objects it had when that was found.
    cdef object extent
    cdef Py_ssize_t extent_count

    def __init__(self, Layer layer not None, int layer_number):
        self.layer = layer
        self.layer_number = layer_number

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
            if not self.extent_count / 2 < len(layer) < 2 * self.extent_count:
                layer_boxes = layer.box_array[: len(layer.things)]
                lows, highs = layer_boxes[:, :dims], layer_boxes[:, dims:]
                self.extent = np.nanmax(highs, axis=0) - np.nanmin(lows, axis=0)
                self.extent_count = len(layer)
            return np.fmin((boxes[:, dims:] - boxes[:, :dims]) / self.extent, 1).prod(axis=1).sum()

    def all_keys(self):
        self.layer.compact()
        return self.layer_number << ROW_BITS | np.arange(len(self.layer.things), dtype=np.int32)

    def find(self, boxes, keys):
        cdef Layer layer = self.layer
        cdef cnp.ndarray box_array = as_array(boxes, cnp.NPY_DOUBLE, ANY, ANY, "boxes")
        cdef int32_t n = count_of(box_array, "boxes")
        cdef cnp.ndarray key_array = as_array(keys, cnp.NPY_INT32, n, FLAT, "keys")
        cdef const int32_t *key_of = <int32_t *>data_of(key_array)
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        if n > 0 and len(layer) > 0:
            layer.check_dims(box_array.shape[1] // 2)
            layer.build_index()
            cb_set_sorted(layer.index, False)  # The pairs of all the layers are sorted together.
            status = cb_query(layer.index, <double *>data_of(box_array), n, NULL, &hits, &count)
            cb_set_sorted(layer.index, True)
            check_status(layer.index, status)
        cdef cnp.ndarray pairs = new_array(cnp.NPY_INT32, count, 2)
        cdef int32_t *pair = <int32_t *>data_of(pairs)
        cdef const int32_t *row_of = layer.row_of_handle.items
        for k in range(count):
            pair[2 * k] = key_of[hits[2 * k]]
            pair[2 * k + 1] = self.layer_number << ROW_BITS | row_of[hits[2 * k + 1]]
        return pairs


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
        if a.radius + b.radius == 0 or cb_shapes_touch(first.any_index(), &a, &b):
            packed[kept] = packed[k]
            kept += 1
    return key_array[:kept]


def swept_times(Layer layer not None, before, now, pairs, times):
    cdef cnp.ndarray ends = as_array(now, cnp.NPY_DOUBLE, ANY, SHAPE_WIDTH, "shapes")
    cdef cnp.ndarray starts = as_array(before, cnp.NPY_DOUBLE, len(ends), SHAPE_WIDTH, "shapes")
    cdef cnp.ndarray pair_array = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef cnp.ndarray exact = as_array(times, cnp.NPY_DOUBLE, len(pair_array), FLAT, "times").copy()
    cdef const Shape *start = <Shape *>data_of(starts)
    cdef const Shape *end = <Shape *>data_of(ends)
    cdef const int32_t *rows = <int32_t *>data_of(pair_array)
    cdef double *time = <double *>data_of(exact)
    cdef Py_ssize_t k, a, b
    for k in range(exact.shape[0]):
        a, b = rows[2 * k], rows[2 * k + 1]
        if not (0 <= a < ends.shape[0] and 0 <= b < ends.shape[0]):
            raise IndexError("a pair names a row that is not in the frame")
        if isnan(start[a].radius) or isnan(start[b].radius):
            if not cb_shapes_touch(layer.any_index(), &end[a], &end[b]):
                time[k] = INFINITY
        elif start[a].radius + start[b].radius + end[a].radius + end[b].radius > 0:
            time[k] = cb_first_touch(layer.any_index(), &start[a], &end[a], &start[b], &end[b])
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
