# Converting to and from NumPy's arrays. The file that includes this must import `np`, `InputError`
# and `check_objects`.

cimport numpy as cnp
from libc.string cimport memcpy

cnp.import_array()

cdef enum:
    ANY = -1  # As `rows` or `columns`, this accepts any length.
    FLAT = -2  # As `columns`, this means a one-dimensional array.


cdef cnp.ndarray as_array(values, int typenum, Py_ssize_t rows, Py_ssize_t columns, str name):
    """Convert to a C-ordered array of that type, and check its shape. No value is rounded."""
    cdef cnp.ndarray array = cnp.PyArray_FROMANY(values, typenum, 0, 0, cnp.NPY_ARRAY_IN_ARRAY)
    if (
        array.ndim != (1 if columns == FLAT else 2)
        or (rows != ANY and array.shape[0] != rows)
        or (columns >= 0 and array.shape[1] != columns)
    ):
        raise InputError(f"{name} has shape {np.shape(array)}, which does not suit the call.")
    return array


cdef int32_t count_of(cnp.ndarray array, str name) except -1:
    if array.shape[0] > CB_MAX_BOXES:
        check_objects(array.shape[0], name)
    return array.shape[0]


cdef inline void *data_of(cnp.ndarray array) noexcept:
    return NULL if array is None else cnp.PyArray_DATA(array)


cdef cnp.ndarray new_array(int typenum, Py_ssize_t rows, Py_ssize_t columns):
    cdef cnp.npy_intp[2] shape = [rows, columns]
    return cnp.PyArray_SimpleNew(1 if columns == FLAT else 2, shape, typenum)


cdef cnp.ndarray copy_of(const void *values, int typenum, Py_ssize_t rows, Py_ssize_t columns):
    cdef cnp.ndarray array = new_array(typenum, rows, columns)
    if rows > 0:
        memcpy(data_of(array), values, cnp.PyArray_NBYTES(array))
    return array
