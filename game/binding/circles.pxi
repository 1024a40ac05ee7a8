# What a simulation needs of each pair of circles.
from libc.math cimport fabs, hypot, rint, sqrt


def offsets_and_distances(centres, pairs, periods):
    cdef cnp.ndarray own = as_array(centres, cnp.NPY_DOUBLE, ANY, ANY, "centres")
    cdef cnp.ndarray own_pairs = as_array(pairs, cnp.NPY_INT32, ANY, 2, "pairs")
    cdef Py_ssize_t n = own.shape[0], dims = own.shape[1], count = own_pairs.shape[0]
    cdef cnp.ndarray own_periods = as_array(periods, cnp.NPY_DOUBLE, dims, FLAT, "periods")
    cdef cnp.ndarray offsets = new_array(cnp.NPY_DOUBLE, count, dims)
    cdef cnp.ndarray distances = new_array(cnp.NPY_DOUBLE, count, FLAT)
    cdef const double *places = <double *>data_of(own)
    cdef const int32_t *rows = <int32_t *>data_of(own_pairs)
    cdef const double *lengths = <double *>data_of(own_periods)
    cdef double *offset = <double *>data_of(offsets)
    cdef double *distance = <double *>data_of(distances)
    cdef Py_ssize_t k, axis, first, second
    cdef double squared, along
    for k in range(count):
        first, second = rows[2 * k], rows[2 * k + 1]
        if not (0 <= first < n and 0 <= second < n):
            raise InputError(f"pair {k} names a row that the {n} centres do not have.")
        squared = 0
        for axis in range(dims):
            along = shortest(places[second * dims + axis] - places[first * dims + axis], lengths[axis])
            offset[axis] = along
            squared += along * along
        distance[k] = sqrt(squared)
        # Only here can a square have overflowed or vanished.
        if not 1e-290 < squared < 1e290:
            distance[k] = 0
            for axis in range(dims):
                distance[k] = hypot(distance[k], offset[axis])
        offset += dims
    return offsets, distances


@cython.cdivision(True)
cdef inline double shortest(double offset, double period) noexcept:
    """A period of 0 is that of an axis which does not wrap."""
    if period > 0 and fabs(offset) > period / 2:
        return offset - period * rint(offset / period)
    return offset
