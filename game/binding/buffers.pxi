# Growable arrays, and growable lists of row numbers.

from cpython.mem cimport PyMem_Free, PyMem_Realloc


cdef void *resized(void *memory, size_t size) except NULL:
    cdef void *new_memory = PyMem_Realloc(memory, size + 1)
    if new_memory == NULL:
        raise MemoryError
    return new_memory


cdef cnp.ndarray enlarged(cnp.ndarray array, Py_ssize_t rows):
    """Copy the first `rows` rows of an array of doubles into one with more capacity."""
    cdef cnp.ndarray larger = new_array(cnp.NPY_DOUBLE, 2 * rows + 8, array.shape[1])
    memcpy(data_of(larger), data_of(array), rows * array.shape[1] * sizeof(double))
    return larger


cdef struct RowList:
    int32_t *items
    Py_ssize_t count
    Py_ssize_t capacity


cdef inline int add_row(RowList *rows, int32_t row) except -1:
    if rows.count == rows.capacity:
        rows.items = <int32_t *>resized(rows.items, (2 * rows.count + 16) * sizeof(int32_t))
        rows.capacity = 2 * rows.count + 16
    rows.items[rows.count] = row
    rows.count += 1
    return 0


cdef int number_rows(RowList *rows, int32_t count) except -1:
    """Make the list hold the numbers from 0 up to `count`."""
    cdef int32_t row
    if rows.capacity < count:
        rows.items = <int32_t *>resized(rows.items, count * sizeof(int32_t))
        rows.capacity = count
    cdef int32_t *items = rows.items
    for row in range(count):
        items[row] = row
    rows.count = count
    return 0
