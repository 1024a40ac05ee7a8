# The parts of libcbench/include/cbench.h that the bindings use.
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t


cdef extern from "cbench.h" nogil:
    enum:
        CB_OK, CB_BAD_ARGUMENT, CB_NO_FRAME, CB_NO_MEMORY, CB_TOO_MANY, CB_BROKEN, CB_TOO_LONG
        CB_MAX_BOXES, CB_MAX_PAIRS, CB_MAX_LAYERS, CB_MAX_THREADS

    ctypedef void (*cb_task)(void *job, int k) noexcept nogil

    ctypedef struct cb_options:
        int method
        int simd
        int swept
        double strip_height
        int threads
        void (*run_tasks)(void *user, cb_task task, void *job, int count) noexcept nogil

    ctypedef struct cb_counters:
        int method
        int32_t boxes, awake, parts
        int64_t tests, pieces
        double strips, strip_height

    ctypedef struct cb_hit:
        int32_t question, row
        double time
        int8_t normal[3]
        uint8_t sides

    ctypedef struct cb_contact_step:
        const int64_t *pairs
        const int64_t *began
        const int64_t *ended
        int64_t pair_count, began_count, ended_count

    ctypedef struct cb_index
    ctypedef struct cb_contacts

    cb_index *cb_create_with(int dims, const cb_options *, const char **error)
    void cb_destroy(cb_index *)
    const char *cb_error(const cb_index *)
    int cb_simd(int widest)
    int cb_set_collisions(cb_index *, const uint64_t *masks, int32_t count)
    int cb_set_world(cb_index *, const double *world, int wrap)
    int cb_update_f32(cb_index *, const float *, int32_t n, const int64_t *, const uint8_t *)
    int cb_update_f64(cb_index *, const double *, int32_t n, const int64_t *, const uint8_t *)
    int cb_update_circles(
        cb_index *, const double *centres, const double *radii, int32_t n, const int64_t *,
        const uint8_t *
    )
    int cb_circle_pairs(cb_index *, const int32_t **rows, int64_t *count)
    int cb_pairs(cb_index *, const int32_t **rows, int64_t *count)
    int cb_swept_pairs(cb_index *, const int32_t **rows, const double **times, int64_t *count)
    int cb_query(
        cb_index *, const double *probes, int32_t n, const uint8_t *, const int32_t **, int64_t *
    )
    int cb_within(
        cb_index *, const double *points, const double *radii, int32_t n, const uint8_t *,
        const int32_t **, int64_t *
    )
    int cb_raycast(
        cb_index *, const double *starts, const double *ends, int32_t n, const uint8_t *,
        int32_t *rows, double *times
    )
    int cb_nearest(
        cb_index *, const double *points, int32_t n, int32_t k, const uint8_t *, int32_t *rows,
        double *distances
    )
    int cb_raycast_all(
        cb_index *, const double *starts, const double *ends, int32_t n, const uint8_t *,
        const cb_hit **, int64_t *
    )
    int cb_boxcast(
        cb_index *, const double *boxes, const double *moves, int32_t n, const uint8_t *,
        const cb_hit **, int64_t *
    )
    int cb_get_counters(cb_index *, cb_counters *)
    int cb_get_frame(cb_index *, int age, int32_t *n, double *, int64_t *ids, uint8_t *layers)
    int cb_cells(cb_index *, const double **boxes, int64_t *count)
    int cb_candidates(cb_index *, int32_t row, const int32_t **rows, int64_t *count)
    int cb_query_candidates(cb_index *, const double *, int32_t n, const int32_t **, int64_t *)
    int cb_validate(cb_index *)
    int32_t cb_first_bad_box_f32(const float *boxes, int32_t n, int dims)
    int32_t cb_first_bad_box_f64(const double *boxes, int32_t n, int dims)

    cb_contacts *cb_contacts_create(const void *allocator)
    void cb_contacts_destroy(cb_contacts *)
    const char *cb_contacts_error(const cb_contacts *)
    int cb_contacts_advance(
        cb_contacts *, const int32_t *rows, int64_t count, const int64_t *ids, int32_t n,
        cb_contact_step *
    )
