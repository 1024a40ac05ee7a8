# Searching a table of objects while it changes.
#
# libcbench indexes whole frames, so the main index is rebuilt only now and then. Its answers about
# dirty rows are dropped, and those rows are tested one by one, or through a small second index. The
# main index is rebuilt once the dirty rows have cost as much as a rebuild will. A change therefore
# costs the same in a table of any size, and a few questions build nothing.
#
# No method runs Python code while it holds an answer of libcbench's, since that code might ask again.

cdef enum:
    # The unit of these costs is the test of one dirty row.
    QUESTION_COST = 64
    REBUILD_COST = 2000
    REBUILD_COST_PER_ROW = 25


cdef inline bint overlap(const double *a, const double *b, int dims) noexcept:
    """This is false for a box of NaN."""
    cdef bint on_x = (a[0] <= b[dims]) & (b[0] <= a[dims])
    cdef bint on_y = (a[1] <= b[dims + 1]) & (b[1] <= a[dims + 1])
    if dims == 2:
        return on_x & on_y
    return on_x & on_y & (a[2] <= b[5]) & (b[2] <= a[5])


cdef class IndexedTable(ObjectTable):
    cdef cb_index *main_index
    cdef int64_t rebuilds
    cdef int64_t spent  # This is what the dirty rows have cost since the last rebuild.
    cdef int64_t asked  # This counts the questions since the table was last read.
    cdef cb_index *dirty_index
    cdef RowList dirty_rows
    cdef RowList found

    def __dealloc__(self):
        cb_destroy(self.main_index)
        cb_destroy(self.dirty_index)
        PyMem_Free(self.dirty_rows.items)
        PyMem_Free(self.found.items)

    cdef int replace(self, list things, cnp.ndarray boxes, cnp.ndarray shapes) except -1:
        before = self.things  # Its objects may run code as they go, so they last until the end.
        if boxes.shape[1] != 2 * self.dims:
            cb_destroy(self.main_index)
            cb_destroy(self.dirty_index)
            self.main_index = self.dirty_index = NULL
        ObjectTable.replace(self, things, boxes, shapes)
        # A game asks about as much in each frame, so the last frame's cost predicts this one's.
        self.spent = self.asked * max(len(things) - QUESTION_COST, 0)
        if self.spent <= self.rebuild_cost():
            self.spent = 0
        self.asked = 0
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
        self.close_gaps()
        self.mark_all_dirty()
        cdef int32_t count = len(self.things)
        self.is_changed = <uint8_t *>resized(self.is_changed, count)
        memset(self.is_changed, 0, count)
        cdef int status = cb_update_f64(self.main_index, self.boxes, count, NULL, NULL)
        raise_for(status, cb_error(self.main_index))
        self.indexed_rows = count
        self.rebuilds += 1
        self.spent = 0
        return 0

    cdef inline int rebuild_if_due(self, int64_t questions) except -1:
        self.asked += questions
        self.spent += questions * max(self.dirty_count() - QUESTION_COST, 0)
        if self.spent > self.rebuild_cost():
            self.rebuild()
        return 0

    cdef int find_overlaps(self, const double *box) except -1:
        """Leave the rows in `found`, in order."""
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
                self.check(self.dirty_index, cb_query(self.dirty_index, box, 1, NULL, &hits, &count))
                for k in range(count):
                    add_row(&self.found, self.dirty_rows.items[hits[2 * k + 1]])
        elif self.dims == 2:  # Each of these two calls is compiled for its own constant.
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
        cdef double[6] own = [0, 0, 0, 0, 0, 0]
        for k in range(2 * dims):
            own[k] = box[k]
        for k in range(self.changed.count):
            if overlap(own, boxes + 2 * dims * changed[k], dims):
                add_row(&self.found, changed[k])
        for k in range(self.indexed_rows, len(self.things)):
            if overlap(own, boxes + 2 * dims * k, dims):
                add_row(&self.found, k)
        return 0

    cdef inline int check(self, cb_index *index, int status) except -1:
        return 0 if status == CB_OK else raise_for(status, cb_error(index))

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

    cdef int prepare_parts(self) except -1:
        """This gives 2 if the dirty index is to be asked after the main one, and otherwise 1."""
        if 2 * self.dirty_count() > len(self.things):
            self.rebuild()
        self.rebuild_if_due(1)
        if self.dirty_count() == 0:
            return 1
        self.update_dirty_index()
        return 2

    cdef inline cb_index *index_of(self, int part) noexcept:
        return self.dirty_index if part else self.main_index

    cdef inline int32_t row_in(self, int part, int32_t place) noexcept:
        """The row for an answer of either index, or -1 if that answer is out of date."""
        if part:
            return self.dirty_rows.items[place]
        return -1 if self.is_changed[place] else place

    cdef int find_within(self, int parts, const double *place, double radius) except -1:
        """Leave in `found`, in order, the rows whose boxes are that near."""
        cdef const int32_t *hits = NULL
        cdef int64_t count = 0
        cdef int64_t k
        cdef int part
        self.found.count = 0
        for part in range(parts):
            index = self.index_of(part)
            self.check(index, cb_within(index, place, &radius, 1, NULL, &hits, &count))
            for k in range(count):
                if self.row_in(part, hits[2 * k + 1]) >= 0:
                    add_row(&self.found, self.row_in(part, hits[2 * k + 1]))
        sort_rows(&self.found)
        return 0
