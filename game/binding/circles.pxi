# The offset and the distance between the centres of each pair of circles.
from libc.math cimport fabs, hypot, rint, sqrt


def offsets_and_distances(centres, pairs, periods):
    cdef cnp.ndarray centre_array = as_array(centres, cnp.NPY_DOUBLE, ANY, ANY, "centres")
    cdef cnp.ndarray pair_array = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef Py_ssize_t n = centre_array.shape[0], dims = centre_array.shape[1]
    cdef Py_ssize_t count = pair_array.shape[0]
    cdef cnp.ndarray period_array = as_array(periods, cnp.NPY_DOUBLE, dims, FLAT, "periods")
    cdef cnp.ndarray offsets = new_array(cnp.NPY_DOUBLE, count, dims)
    cdef cnp.ndarray distances = new_array(cnp.NPY_DOUBLE, count, FLAT)
    cdef const double *coords = <double *>data_of(centre_array)
    cdef const int32_t *rows = <int32_t *>data_of(pair_array)
    cdef const double *period = <double *>data_of(period_array)
    cdef double *offset = <double *>data_of(offsets)
    cdef double *distance = <double *>data_of(distances)
    cdef Py_ssize_t k, axis, first, second
    cdef double squared, delta
    for k in range(count):
        first, second = rows[2 * k], rows[2 * k + 1]
        if not (0 <= first < n and 0 <= second < n):
            raise InputError(f"pair {k} names a row that the {n} centres do not have.")
        squared = 0
        for axis in range(dims):
            delta = coords[second * dims + axis] - coords[first * dims + axis]
            delta = wrap_offset(delta, period[axis])
            offset[axis] = delta
            squared += delta * delta
        distance[k] = sqrt(squared)
        # Outside this range a square may have overflowed or underflowed, which hypot avoids.
        if not 1e-290 < squared < 1e290:
            distance[k] = 0
            for axis in range(dims):
                distance[k] = hypot(distance[k], offset[axis])
        offset += dims
    return offsets, distances


@cython.cdivision(True)
cdef inline double wrap_offset(double offset, double period) noexcept:
    """Wrap an offset the shortest way round. A period of 0 means the axis does not wrap."""
    if period > 0 and fabs(offset) > period / 2:
        return offset - period * rint(offset / period)
    return offset
