# A table of objects that can be queried while it changes.
#
# libcbench indexes whole frames, so the main index is rebuilt only now and then. Its results for
# dirty rows are dropped, and those rows are tested one by one, or through a small second index. The
# main index is rebuilt once the dirty rows have cost as much as a rebuild will. A change therefore
# costs the same in a table of any size, and a table that gets few queries is never indexed.
#
# No method runs Python code while it reads a result of libcbench's, because that code might make
# another query and overwrite the result.

cdef enum:
    # The unit of these costs is the test of one dirty row.
    QUERY_COST = 64
    REBUILD_COST = 2000
    REBUILD_COST_PER_ROW = 25


cdef inline bint overlap(const double *a, const double *b, int dims) noexcept:
    """Whether two boxes overlap or touch. A box of NaN overlaps nothing."""
    cdef bint on_x = (a[0] <= b[dims]) & (b[0] <= a[dims])
    cdef bint on_y = (a[1] <= b[dims + 1]) & (b[1] <= a[dims + 1])
    if dims == 2:
        return on_x & on_y
    return on_x & on_y & (a[2] <= b[5]) & (b[2] <= a[5])


cdef class IndexedTable(ObjectTable):
    cdef cb_index *main_index
    cdef int64_t rebuilds
    cdef int64_t dirty_cost  # This is what the dirty rows have cost since the last rebuild.
    cdef int64_t query_count  # This counts the queries since the table was last read.
    cdef cb_index *dirty_index
    cdef RowList dirty_rows
    cdef RowList found

    def __dealloc__(self):
        cb_destroy(self.main_index)
        cb_destroy(self.dirty_index)
        PyMem_Free(self.dirty_rows.items)
        PyMem_Free(self.found.items)

    cdef int replace(self, list things, cnp.ndarray boxes, cnp.ndarray shapes) except -1:
        # Freeing the old objects may run Python code, so keep them alive until the end.
        old_things = self.things
        if boxes.shape[1] != 2 * self.dims:
            cb_destroy(self.main_index)
            cb_destroy(self.dirty_index)
            self.main_index = self.dirty_index = NULL
        ObjectTable.replace(self, things, boxes, shapes)
        # A game makes about as many queries in each frame, so the last frame predicts this one.
        self.dirty_cost = self.query_count * max(len(things) - QUERY_COST, 0)
        if self.dirty_cost <= self.rebuild_cost():
            self.dirty_cost = 0
        self.query_count = 0
        return 0

    cdef inline int64_t rebuild_cost(self) noexcept:
        return REBUILD_COST + REBUILD_COST_PER_ROW * len(self.things)

    cdef inline Py_ssize_t dirty_count(self) noexcept:
        return self.changed.count + len(self.things) - self.indexed_rows

    cdef int ensure_index(self, cb_index **index) except -1:
        cdef cb_options options
        cdef double[6] world
        cdef int side
        if index[0] == NULL:
            memset(&options, 0, sizeof(options))
            options.simd = widest_simd()
            if index[0] == NULL:
                index[0] = cb_create_with(self.dims, &options, NULL)
            if index[0] == NULL:
                raise MemoryError
            if self.wrap:
                for side in range(2 * self.dims):
                    world[side] = self.world_box[side]
                self.check(index[0], cb_set_world(index[0], world, self.wrap))
        return 0

    cpdef int rebuild(self) except -1:
        if self.dims == 0:
            return 0
        self.ensure_index(&self.main_index)
        self.compact()
        self.mark_all_dirty()
        cdef int32_t count = len(self.things)
        self.is_changed = <uint8_t *>resized(self.is_changed, count)
        memset(self.is_changed, 0, count)
        cdef int status = cb_update_f64(self.main_index, self.boxes, count, NULL, NULL)
        raise_for_status(status, cb_error(self.main_index))
        self.indexed_rows = count
        self.rebuilds += 1
        self.dirty_cost = 0
        return 0

    cdef inline int rebuild_if_due(self, int64_t queries) except -1:
        self.query_count += queries
        self.dirty_cost += queries * max(self.dirty_count() - QUERY_COST, 0)
        if self.dirty_cost > self.rebuild_cost():
            self.rebuild()
        return 0

    cdef int find_overlaps(self, const double *box) except -1:
        """Fill `found` with the rows that overlap the box, in order."""
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        self.found.count = 0
        if self.indexed_rows > 0:
            self.check(self.main_index, cb_query(self.main_index, box, 1, NULL, &hits, &count))
        for k in range(count):
            if not self.is_changed[hits[2 * k + 1]]:
                add_row(&self.found, hits[2 * k + 1])
        if self.wrap:
            if self.dirty_count() > 0:
                self.update_dirty_index()
                self.check(
                    self.dirty_index, cb_query(self.dirty_index, box, 1, NULL, &hits, &count)
                )
                for k in range(count):
                    add_row(&self.found, self.dirty_rows.items[hits[2 * k + 1]])
        elif self.dims == 2:  # A constant `dims` lets the compiler specialise each call.
            self.add_dirty_overlaps(box, 2)
        else:
            self.add_dirty_overlaps(box, 3)
        sort_rows(&self.found)
        return 0

    cdef inline int add_dirty_overlaps(self, const double *box, int dims) except -1:
        cdef Py_ssize_t k
        cdef const double *boxes = self.boxes
        cdef const int32_t *changed = self.changed.items
        # A copy of the box cannot change in these loops, so the compiler keeps it in registers.
        cdef double[6] probe = [0, 0, 0, 0, 0, 0]
        for k in range(2 * dims):
            probe[k] = box[k]
        for k in range(self.changed.count):
            if overlap(probe, boxes + 2 * dims * changed[k], dims):
                add_row(&self.found, changed[k])
        for k in range(self.indexed_rows, len(self.things)):
            if overlap(probe, boxes + 2 * dims * k, dims):
                add_row(&self.found, k)
        return 0

    cdef inline int check(self, cb_index *index, int status) except -1:
        return 0 if status == CB_OK else raise_for_status(status, cb_error(index))

    cdef int update_dirty_index(self) except -1:
        cdef Py_ssize_t k
        self.ensure_index(&self.dirty_index)
        if self.dirty_index_is_current:
            return 0
        self.dirty_rows.count = 0
        sort_rows(&self.changed)
        for k in range(self.changed.count):
            if not isnan(self.box_at(self.changed.items[k])[0]):
                add_row(&self.dirty_rows, self.changed.items[k])
        for k in range(self.indexed_rows, len(self.things)):
            if not isnan(self.box_at(k)[0]):
                add_row(&self.dirty_rows, k)
        cdef int32_t count = self.dirty_rows.count
        cdef cnp.ndarray array = new_array(cnp.NPY_DOUBLE, count, 2 * self.dims)
        cdef double *boxes = <double *>data_of(array)
        for k in range(count):
            memcpy(boxes + 2 * self.dims * k, self.box_at(self.dirty_rows.items[k]), 16 * self.dims)
        self.check(self.dirty_index, cb_update_f64(self.dirty_index, boxes, count, NULL, NULL))
        self.dirty_index_is_current = True
        return 0

    cdef int prepare_indexes(self) except -1:
        """Update the indexes, and count those to query: the main one, then any dirty one."""
        if 2 * self.dirty_count() > len(self.things):
            self.rebuild()
        self.rebuild_if_due(1)
        if self.dirty_count() == 0:
            return 1
        self.update_dirty_index()
        return 2

    cdef inline cb_index *index_at(self, int which) noexcept:
        return self.dirty_index if which else self.main_index

    cdef inline int32_t table_row(self, int which, int32_t index_row) noexcept:
        """Convert a row of either index to a row of the table, or to -1 if it is stale."""
        if which:
            return self.dirty_rows.items[index_row]
        return -1 if self.is_changed[index_row] else index_row

    cdef int find_within(self, int index_count, const double *point, double radius) except -1:
        """Fill `found` with the rows whose boxes are within `radius` of the point, in order."""
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        cdef int which
        self.found.count = 0
        for which in range(index_count):
            index = self.index_at(which)
            self.check(index, cb_within(index, point, &radius, 1, NULL, &hits, &count))
            for k in range(count):
                if self.table_row(which, hits[2 * k + 1]) >= 0:
                    add_row(&self.found, self.table_row(which, hits[2 * k + 1]))
        sort_rows(&self.found)
        return 0
