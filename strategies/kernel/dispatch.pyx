# cython: language_level=3, auto_pickle=False
"""Calling a kernel from Python at little cost.

Numba takes over a microsecond to work out the type of a named tuple of arrays, and does so in every
call. That is longer than a search of a hundred boxes. A `Kernel` describes its arguments with a few
numbers instead, and asks Numba for the machine code only when the description is new.
"""

cimport numpy as cnp
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.object cimport Py_TYPE
from cpython.tuple cimport PyTuple_GET_ITEM, PyTuple_GET_SIZE
from libc.string cimport memcmp

from numba import typeof

cnp.import_array()

cdef enum:
    MAX_CODES = 128
    UNKNOWN = -1


cdef inline size_t code_of_array(cnp.ndarray array) noexcept:
    """Encode an array's type as an odd number, which cannot equal the address of a type."""
    cdef int flags = cnp.PyArray_FLAGS(array)
    if flags & cnp.NPY_ARRAY_C_CONTIGUOUS:
        flags &= ~cnp.NPY_ARRAY_F_CONTIGUOUS  # Numba takes an array that is both to be in C order.
    flags &= cnp.NPY_ARRAY_CARRAY | cnp.NPY_ARRAY_F_CONTIGUOUS
    return (<size_t>flags << 16 | cnp.PyArray_NDIM(array) << 8 | cnp.PyArray_TYPE(array)) << 1 | 1


cdef int describe(object values, size_t *codes, int used) except -2:
    """Append codes for the items of a tuple. Returns the new number of codes, or UNKNOWN."""
    cdef Py_ssize_t index
    cdef int overflow = 0
    for index in range(PyTuple_GET_SIZE(values)):
        if used + 2 > MAX_CODES:
            return UNKNOWN
        value = <object>PyTuple_GET_ITEM(values, index)
        codes[used] = <size_t>Py_TYPE(value)
        used += 1
        if cnp.PyArray_CheckExact(value):
            if not (cnp.PyArray_ISNUMBER(value) and cnp.PyArray_ISNOTSWAPPED(value)):
                return UNKNOWN
            codes[used - 1] = code_of_array(<cnp.ndarray>value)
        elif isinstance(value, tuple):
            codes[used] = PyTuple_GET_SIZE(value)
            used = describe(value, codes, used + 1)
            if used == UNKNOWN:
                return UNKNOWN
        elif type(value) is int:
            PyLong_AsLongLongAndOverflow(value, &overflow)
            if overflow:
                return UNKNOWN
        elif not (value is None or isinstance(value, (float, bool, cnp.number))):
            return UNKNOWN
    return used


cdef class Kernel:
    cdef readonly object dispatcher
    cdef dict compiled  # the machine code for each description of the arguments
    cdef bytes latest_key
    cdef object latest

    def __init__(self, dispatcher):
        self.dispatcher = dispatcher
        self.compiled = {}
        self.latest_key = b""

    @property
    def _numba_type_(self):
        """Numba reads this, so that one kernel can call another."""
        return typeof(self.dispatcher)

    def __call__(self, *arguments):
        cdef size_t[MAX_CODES] codes
        cdef int used = describe(arguments, codes, 0)
        if used <= 0:
            return self.dispatcher(*arguments)
        cdef Py_ssize_t size = used * sizeof(size_t)
        if size != len(self.latest_key) or memcmp(codes, <char *>self.latest_key, size) != 0:
            key = (<char *>codes)[:size]
            if key not in self.compiled:
                self.compiled[key] = self.dispatcher.compile(tuple(map(typeof, arguments)))
            self.latest_key, self.latest = key, self.compiled[key]
        return self.latest(*arguments)
