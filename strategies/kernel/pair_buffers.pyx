# cython: language_level=3, auto_pickle=False
"""The memory that a search writes its pairs to. pair_buffers.pyi says what each call does."""

cimport numpy as cnp
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.stdint cimport int64_t
from libc.string cimport memcpy, memset

from ...core.limits import MAX_PAIRS, too_many_pairs
from .slots import Sink

cnp.import_array()

cdef enum:
    FOUND, TESTS, VISITS  # These are the indices into a tally, as in slots.py.

cdef enum:
    SPARE_ROWS = 256
    # A longer answer is handed over with its buffer, since a copy would double the memory.
    MAX_COPIED_PAIRS = 4_000_000

cdef int64_t max_pairs = MAX_PAIRS
cdef object new_tuple = tuple.__new__


cdef cnp.ndarray new_pairs(int64_t rows):
    cdef cnp.npy_intp[2] shape = [rows, 2]
    return cnp.PyArray_EMPTY(2, shape, cnp.NPY_INT32, 0)


def clear(cnp.ndarray tally not None):
    memset(cnp.PyArray_DATA(tally), 0, cnp.PyArray_NBYTES(tally))


cdef class PairBuffers:
    cdef cnp.ndarray buffer
    cdef int64_t latest_count
    cdef object sink

    def __reduce__(self):
        return PairBuffers, ()

    cdef object sink_of(self, tuple fields):
        """Reuse the last sink if it has these fields: making one costs as much as a search."""
        cdef Py_ssize_t i
        for i in range(len(fields)):
            if self.sink is None or <object>PyTuple_GET_ITEM(self.sink, i) is not fields[i]:
                self.sink = new_tuple(Sink, fields)
                break
        return self.sink

    def collect(self, search, int64_t n, cnp.ndarray tally, mode, asking_layers, layers, masks):
        cdef int64_t *counts = <int64_t *>cnp.PyArray_DATA(tally)
        cdef int64_t tests = counts[TESTS], visits = counts[VISITS], count = self.latest_count
        cdef cnp.ndarray found = self.buffer
        while True:
            if found is None:
                found = new_pairs(min(2 * count + 4 * n, max_pairs) + SPARE_ROWS)
            counts[FOUND] = 0
            search(self.sink_of((found, tally, mode, asking_layers, layers, masks, None)))
            count = counts[FOUND]
            if count > max_pairs:
                raise too_many_pairs()
            if count <= found.shape[0]:
                break
            counts[TESTS], counts[VISITS] = tests, visits
            found = None
        self.latest_count = count
        if count > MAX_COPIED_PAIRS:
            self.buffer = self.sink = None
            return found[:count]
        self.buffer = found
        cdef cnp.ndarray answer = new_pairs(count)
        memcpy(cnp.PyArray_DATA(answer), cnp.PyArray_DATA(found), cnp.PyArray_NBYTES(answer))
        return answer
