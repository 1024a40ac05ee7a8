# The parts of libcbench/include/cbench.h that the bindings use.
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t


cdef extern from "cbench.h" nogil:
    enum:
        CB_OK, CB_BAD_ARGUMENT, CB_NO_FRAME, CB_NO_MEMORY, CB_TOO_MANY, CB_BROKEN, CB_TOO_LONG
        CB_MAX_BOXES, CB_MAX_PAIRS, CB_MAX_LAYERS, CB_MAX_THREADS
        CB_SLIDE, CB_FIRST_HIT, CB_ALL_HITS, CB_SEAL_CRACKS

    ctypedef void (*cb_task)(void *job, int k) noexcept nogil

    ctypedef struct cb_options:
        int method
        int simd
        int swept
        double strip_height
        int threads
        void (*run_tasks)(void *user, cb_task task, void *job, int count) noexcept nogil
        void *run_tasks_user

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

    ctypedef struct Shape "cb_shape":
        double core "box"[6]
        double radius

    ctypedef struct cb_filter:
        uint64_t layers
        int32_t row_response_count
        const int32_t *row_responses
        const uint8_t *layer_responses
        cb_index *next_index
        const cb_filter *next_filter

    ctypedef struct cb_neighbour:
        double distance
        int32_t row

    ctypedef struct cb_cast_hit:
        double time
        double point[3]
        double normal[3]
        int32_t row
        uint8_t source, response

    ctypedef struct cb_cast_result:
        Shape end
        int32_t count, unanswered_count
        const cb_cast_hit *hits
        const int32_t *unanswered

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
    int cb_update_shapes(cb_index *, const Shape *, int32_t n, const int64_t *, const uint8_t *)
    int cb_insert_shape(cb_index *, const Shape *, uint8_t layer, int32_t *row)
    int cb_move_shape(cb_index *, int32_t row, const Shape *)
    int cb_remove(cb_index *, int32_t row)
    void cb_set_sorted(cb_index *, int is_sorted)
    int cb_find_overlaps(cb_index *, const Shape *, const cb_filter *, const int32_t **, int32_t *)
    int cb_find_nearest(
        cb_index *, const double *point, int32_t k, double max_distance, const cb_filter *,
        const cb_neighbour **, int32_t *
    )
    int cb_cast_ray(
        cb_index *, const double *start, const double *end, int flags, const cb_filter *,
        cb_cast_result *
    )
    int cb_cast_shape(
        cb_index *, const Shape *, const double *move, int flags, const cb_filter *,
        cb_cast_result *
    )
    int cb_slide(
        cb_index *, const Shape *, const double *move, const double *up, const cb_filter *,
        cb_cast_result *
    )
    int cb_shapes_touch(const cb_index *, const Shape *, const Shape *)
    double cb_first_touch(
        const cb_index *, const Shape *a_start, const Shape *a_end, const Shape *b_start,
        const Shape *b_end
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
