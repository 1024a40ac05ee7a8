# A table of objects with an index of libcbench's, which is given every change once it exists.
#
# The index is made only when enough queries call for it, so a table that is read again in each
# frame and gets few queries is never indexed. libcbench's row for an object is its *handle*.
#
# No method runs Python code while it reads a result of libcbench's, because that code might make
# another query and overwrite the result.

cdef enum:
    # The unit of these costs is the test of one row.
    QUERY_COST = 64
    INDEXING_COST = 2000
    INDEXING_COST_PER_ROW = 25


cdef inline int check_status(cb_index *index, int status) except -1:
    return 0 if status == CB_OK else raise_for_status(status, cb_error(index))


cdef class IndexedTable(ObjectTable):
    cdef cb_index *index
    cdef bint is_indexed
    cdef RowList handle_of_row
    cdef RowList row_of_handle
    cdef int64_t scan_cost  # This is what testing every row has cost since the table was read.
    cdef int64_t query_count  # This counts the queries since then.
    cdef int64_t move_count  # This counts the changes that the index has been given since then.
    cdef RowList found

    def __dealloc__(self):
        cb_destroy(self.index)
        PyMem_Free(self.handle_of_row.items)
        PyMem_Free(self.row_of_handle.items)
        PyMem_Free(self.found.items)

    cdef int replace(self, list things, cnp.ndarray boxes, cnp.ndarray shapes) except -1:
        # Freeing the old objects may run Python code, so keep them alive until the end.
        old_things = self.things
        if boxes.shape[1] != 2 * self.dims:
            cb_destroy(self.index)
            self.index = NULL
        self.is_indexed = False
        ObjectTable.replace(self, things, boxes, shapes)
        # A game makes about as many queries in each frame, so the last frame predicts this one.
        self.scan_cost = self.query_count * max(len(things) - QUERY_COST, 0)
        if self.scan_cost <= self.indexing_cost():
            self.scan_cost = 0
        self.query_count = self.move_count = 0
        return 0

    cdef int refresh(self, list things) except -1:
        """Read all the objects again. If many move between queries, their index is worth keeping."""
        if not self.is_indexed or 4 * min(self.move_count, self.query_count) < len(things):
            return self.read(things)
        self.read_changes(things)
        self.query_count = self.move_count = 0
        return 0

    cdef inline int64_t indexing_cost(self) noexcept:
        return INDEXING_COST + INDEXING_COST_PER_ROW * len(self.things)

    cdef inline cb_index *any_index(self) except NULL:
        """An index that has the table's world, and perhaps not its objects."""
        if self.index == NULL:
            self.index = new_index(self.dims, self.world_box, self.wrap)
        return self.index

    cpdef int build_index(self) except -1:
        if self.is_indexed or self.dims == 0:
            return 0
        cdef cb_index *index = self.any_index()
        self.compact()
        cdef int32_t count = len(self.things)
        number_rows(&self.handle_of_row, count)
        number_rows(&self.row_of_handle, count)
        if self.shape_array is None:
            check_status(index, cb_update_f64(index, self.boxes, count, NULL, NULL))
        else:
            check_status(index, cb_update_shapes(index, self.shapes(), count, NULL, NULL))
        self.is_indexed = True
        return 0

    # If one of the next two fails, the table is left without an index, and is still right.

    cdef int on_written(self, Py_ssize_t row, const Shape *shape) except -1:
        cdef int32_t handle
        if not self.is_indexed:
            return 0
        self.is_indexed = False
        self.move_count += 1
        if row < self.handle_of_row.count:
            handle = self.handle_of_row.items[row]
            check_status(self.index, cb_move_shape(self.index, handle, shape))
        else:
            check_status(self.index, cb_insert_shape(self.index, shape, 0, &handle))
            add_row(&self.handle_of_row, handle)
            if handle == self.row_of_handle.count:
                add_row(&self.row_of_handle, row)
            self.row_of_handle.items[handle] = row
        self.is_indexed = True
        return 0

    cdef void on_removed(self, Py_ssize_t row) noexcept:
        if self.is_indexed:
            self.is_indexed = cb_remove(self.index, self.handle_of_row.items[row]) == CB_OK

    cdef int compact(self) except -1:
        cdef Py_ssize_t kept = 0
        cdef Py_ssize_t row
        if self.is_indexed and self.removed_count > 0:
            for row in range(len(self.things)):
                if not isnan(self.box_at(row)[0]):
                    self.handle_of_row.items[kept] = self.handle_of_row.items[row]
                    self.row_of_handle.items[self.handle_of_row.items[kept]] = kept
                    kept += 1
            self.handle_of_row.count = kept
        return ObjectTable.compact(self)

    cdef inline thing_of(self, int32_t handle):
        return self.things[self.row_of_handle.items[handle]]

    cdef list touching(self, const Shape *probe):
        """The objects that touch a shape, in the order of their rows."""
        cdef list things = []
        cdef const int32_t *handles = NULL
        cdef int32_t count = 0
        cdef Py_ssize_t k
        self.query_count += 1
        if not self.is_indexed:
            self.scan_cost += max(len(self.things) - QUERY_COST, 0)
            is_plain = probe.radius == 0 and self.shape_array is None and not self.wrap
            if is_plain and self.scan_cost <= self.indexing_cost():
                if self.dims == 2:  # A constant `dims` lets the compiler specialise each call.
                    self.scan(probe.core, 2)
                else:
                    self.scan(probe.core, 3)
                for k in range(self.found.count):
                    things.append(self.things[self.found.items[k]])
                return things
            self.build_index()
        check_status(self.index, cb_find_overlaps(self.index, probe, NULL, &handles, &count))
        for k in range(count):
            things.append(self.thing_of(handles[k]))
        return things

    cdef inline int scan(self, const double *box, int dims) except -1:
        cdef Py_ssize_t k
        cdef const double *boxes = self.boxes
        # A copy of the box cannot change in the loop, so the compiler keeps it in registers.
        cdef double[6] probe = [0, 0, 0, 0, 0, 0]
        for k in range(2 * dims):
            probe[k] = box[k]
        self.found.count = 0
        for k in range(len(self.things)):
            if overlap(probe, boxes + 2 * dims * k, dims):
                add_row(&self.found, k)
        return 0
