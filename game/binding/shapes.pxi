# A shape is a box, or a circle whose *core* is its centre twice over. libcbench tests them.

from libc.math cimport INFINITY, fabs

cdef double SLACK = 2.0**-46  # Bounds are padded by this share, so that rounding loses no touch.

cdef enum:
    SHAPE_WIDTH = 7  # A row in an array of shapes has this many doubles, in 2D as in 3D.


cdef inline void write_bounds(const Shape *shape, int dims, double *box) noexcept:
    cdef int axis
    cdef double padding
    for axis in range(dims):
        padding = 0
        if shape.radius > 0:
            padding = shape.radius + SLACK * (shape.radius + fabs(shape.core[axis]))
        box[axis] = shape.core[axis] - padding
        box[dims + axis] = shape.core[dims + axis] + padding


cdef inline bint overlap(const double *a, const double *b, int dims) noexcept:
    """Whether two boxes overlap or touch. A box of NaN overlaps nothing."""
    cdef bint on_x = (a[0] <= b[dims]) & (b[0] <= a[dims])
    cdef bint on_y = (a[1] <= b[dims + 1]) & (b[1] <= a[dims + 1])
    if dims == 2:
        return on_x & on_y
    return on_x & on_y & (a[2] <= b[5]) & (b[2] <= a[5])


cdef cb_index *new_index(int dims, tuple world, int wrap) except NULL:
    cdef cb_options options
    cdef double[6] corners
    cdef int side
    for side in range(2 * dims if wrap else 0):
        corners[side] = world[side]
    memset(&options, 0, sizeof(options))
    options.simd = widest_simd()
    cdef cb_index *index = cb_create_with(dims, &options, NULL)
    if index == NULL:
        raise MemoryError
    try:
        raise_for_status(cb_set_world(index, corners, wrap), cb_error(index))
    except BaseException:
        cb_destroy(index)
        raise
    return index
