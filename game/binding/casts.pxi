# Rays, moving shapes and slides, among several layers at once.

cpdef enum CastKind:
    FIRST_ON_RAY, ALL_ON_RAY, FIRST_ON_MOVE, SLIDE


cdef inline int read_vector(tuple numbers, double *values) except -1:
    cdef int axis
    for axis in range(min(len(numbers), 3)):
        values[axis] = numbers[axis]
    return 0


def cast(
    list layers, CastKind kind, tuple core, double radius, tuple vector, tuple up, bytes responses,
    list answers
):
    cdef cb_filter[CB_MAX_LAYERS] filters
    cdef uint8_t[CB_MAX_LAYERS][CB_MAX_LAYERS] tables
    cdef Shape mover
    cdef double[3] path, upward
    cdef cb_cast_result result
    cdef Layer layer
    cdef Py_ssize_t source, k
    cdef int32_t handle
    cdef int per_axis = 1 if kind == FIRST_ON_RAY or kind == ALL_ON_RAY else 2
    cdef Py_ssize_t count = len(layers)
    if not 0 < count <= CB_MAX_LAYERS or len(responses) != count:
        raise ValueError("give from 1 to 64 layers, and a response for each")
    # The answers are sorted by source, so each filter gets a run of this array.
    cdef cnp.ndarray answer_array = new_array(cnp.NPY_INT32, len(answers), 2)
    cdef int32_t *row_responses = <int32_t *>data_of(answer_array)
    cdef list things = []
    read_vector(vector, path)
    read_vector(up, upward)
    mover.radius = radius
    for source in range(count):
        layer = layers[source]
        if not layer.read_numbers(core, per_axis, mover.core):
            raise ValueError("an empty layer cannot be searched")
        layer.read_numbers(vector, 1, path)
        layer.build_index()
        memset(&filters[source], 0, sizeof(cb_filter))
        filters[source].layers = <uint64_t>-1
        if responses[source] != CB_SLIDE:
            memset(tables[source], responses[source], CB_MAX_LAYERS)
            filters[source].layer_responses = tables[source]
        if source > 0:
            filters[source - 1].next_index = layer.index
            filters[source - 1].next_filter = &filters[source]
    for k in range(len(answers)):
        source, handle, response = answers[k]
        if not 0 <= source < count:
            raise ValueError("an answer names no layer")
        row_responses[2 * k], row_responses[2 * k + 1] = handle, response
        if filters[source].row_response_count == 0:
            filters[source].row_responses = row_responses + 2 * k
        filters[source].row_response_count += 1
    cdef cb_index *index = (<Layer>layers[0]).index
    cdef int dims = (<Layer>layers[0]).dims
    cdef int status, flags
    if kind == SLIDE:
        status = cb_slide(index, &mover, path, upward, filters, &result)
    elif kind == FIRST_ON_MOVE:
        status = cb_cast_shape(index, &mover, path, CB_FIRST_HIT, filters, &result)
    else:
        flags = CB_SEAL_CRACKS | (CB_ALL_HITS if kind == ALL_ON_RAY else CB_FIRST_HIT)
        status = cb_cast_ray(index, mover.core, path, flags, filters, &result)
    check_status(index, status)

    # Making a tuple may run Python code, so all of the result is copied first.
    cdef bytes hit_bytes = (<char *>result.hits)[: result.count * sizeof(cb_cast_hit)]
    cdef bytes name_bytes = (<char *>result.unanswered)[: 8 * result.unanswered_count]
    cdef const int32_t *names = <int32_t *><char *>name_bytes
    cdef cb_cast_hit hit
    for k in range(result.count):
        things.append((<Layer>layers[result.hits[k].source]).thing_of(result.hits[k].row))
    for k in range(result.unanswered_count):
        things.append((<Layer>layers[names[2 * k]]).thing_of(names[2 * k + 1]))
    cdef list hits = []
    for k in range(result.count):
        memcpy(&hit, <char *>hit_bytes + k * sizeof(cb_cast_hit), sizeof(cb_cast_hit))
        point, normal = tuple_of(hit.point, dims), tuple_of(hit.normal, dims)
        hits.append((things[k], hit.time, point, normal, hit.response))
    cdef list unanswered = []
    for k in range(result.unanswered_count):
        unanswered.append((names[2 * k], names[2 * k + 1], things[result.count + k]))
    return tuple_of(result.end.core, dims), hits, unanswered
