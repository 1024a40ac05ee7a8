// The C interface for single questions about true shapes, and for sliding.
#include "movement/sliding.hpp"
#include "objects/calls.hpp"

namespace cbench {
namespace {

int check_mover(cb_index &index, const Shape *shape, const double *move) {
    CB_TRY(check_shape(index, shape));
    CB_TRY(check_finite(index, move, index.dims));
    const Vec3 step = Vec3::of(move, index.dims);
    for (int axis = 0; axis < index.dims; axis++) {
        if (shape->radius == 0 && shape->box[axis] == shape->box[index.dims + axis]) {
            return index.message.fail(CB_BAD_ARGUMENT,
                                      "the box is flat, and would slip between two tiles. Give it "
                                      "a size on each axis, or cast a ray.");
        }
    }
    return check_laps(index, (0.5 * step).at, 0);
}

int check_single_index(cb_index &index, const cb_filter *filter) {
    if (filter != nullptr && filter->next_index != nullptr) {
        return index.message.fail(
            CB_BAD_ARGUMENT, "only casts and slides follow next_index. Ask each index by itself.");
    }
    return CB_OK;
}

// Run work(search) between the search's beginning and its end.
template <class Work> int with_search(cb_index &index, const cb_filter *filter, const Work &work) {
    CB_TRY(check_single_index(index, filter));
    Search search{};
    const int status = search.begin(index, filter);
    if (status == CB_OK) {
        work(search);
    }
    return search.end() ? status : index.message.out_of_memory();
}

void write_result(cb_index &index, const Shape &end, cb_cast_result &result) {
    List<ObjectName> &names = index.unanswered;
    const auto precedes = [](const ObjectName &a, const ObjectName &b) {
        return a.source != b.source ? a.source < b.source : a.row < b.row;
    };
    sort(names.begin(), names.count(), precedes);
    int32_t kept = 0;
    for (const ObjectName &name : names) {
        if (kept == 0 || precedes(names[kept - 1], name)) {
            names[kept++] = name;
        }
    }
    const Vec3 corner = Vec3::of(end.box, index.dims);
    const Vec3 inside = wrapped_into(index.shared.world, corner);
    result.end = end;
    for (int axis = 0; axis < index.dims; axis++) {
        if (inside[axis] != corner[axis]) {
            result.end.box[axis] = inside[axis];
            result.end.box[index.dims + axis] =
                inside[axis] + (end.box[index.dims + axis] - corner[axis]);
        }
    }
    result.hits = index.cast_hits.begin();
    result.count = int32_t(index.cast_hits.count());
    result.unanswered = reinterpret_cast<const int32_t *>(names.begin());
    result.unanswered_count = kept;
}

// Run work(caster), which returns the mover's last position, and write the result.
template <class Work>
int with_caster(cb_index &index, const cb_filter *filter, const Vec3 *up, cb_cast_result *result,
                const Work &work) {
    if (result == nullptr) {
        return index.message.null_argument("result");
    }
    Caster caster(index);
    const int status = caster.begin(filter, up);
    if (status == CB_OK) {
        write_result(index, work(caster), *result);
    }
    return caster.end() ? status : index.message.out_of_memory();
}

Shape report_obstacles(Caster &caster, const Path &path, int flags) {
    for (const Obstacle &obstacle : caster.obstacles) {
        caster.report(obstacle, obstacle.time, path.at(obstacle.time, caster.dims),
                      obstacle.normal);
        if ((flags & CB_ALL_HITS) == 0) {
            break;
        }
    }
    return path.at(caster.obstacles.is_empty() ? 1 : caster.obstacles[0].time, caster.dims);
}

} // namespace
} // namespace cbench

int cb_find_overlaps(cb_index *index, const cb_shape *shape, const cb_filter *filter,
                     const int32_t **rows, int32_t *count) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (rows == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    CB_TRY(cbench::check_shape(*index, shape));
    return cbench::with_search(*index, filter, [&](cbench::Search &search) {
        cbench::List<int32_t> &found = search.overlapping(*shape);
        if (index->is_sorted) {
            search.sort_by_age(found);
        }
        *rows = found.begin();
        *count = int32_t(found.count());
    });
}

int cb_find_nearest(cb_index *index, const double *point, int32_t k, double max_distance,
                    const cb_filter *filter, const cb_neighbour **neighbours, int32_t *count) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    if (neighbours == nullptr || count == nullptr) {
        return index->message.null_argument("the answer or its count");
    }
    if (k < 1) {
        return index->message.fail(CB_BAD_ARGUMENT, "k is %lld. Give a whole number from 1 up.", k);
    }
    if (!(max_distance >= 0)) {
        return index->message.fail(CB_BAD_ARGUMENT,
                                   "max_distance is NaN or negative. Give a number from 0 up.");
    }
    CB_TRY(cbench::check_finite(*index, point, index->dims));
    return cbench::with_search(*index, filter, [&](cbench::Search &search) {
        const cb_shape centre =
            cbench::point_shape(cbench::Vec3::of(point, index->dims), index->dims);
        index->neighbours.clear();
        for (const cbench::Neighbour &each :
             search.nearest(centre, cbench::lesser<int32_t>(k, CB_MAX_BOXES), max_distance)) {
            index->neighbours.push(each.found);
        }
        *neighbours = index->neighbours.begin();
        *count = int32_t(index->neighbours.count());
    });
}

int cb_cast_ray(cb_index *index, const double *start, const double *end, int flags,
                const cb_filter *filter, cb_cast_result *result) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    const int dims = index->dims;
    CB_TRY(cbench::check_finite(*index, start, dims));
    CB_TRY(cbench::check_finite(*index, end, dims));
    const auto ray =
        cbench::Path::of_ray(cbench::Vec3::of(start, dims), cbench::Vec3::of(end, dims), dims);
    CB_TRY(cbench::check_laps(*index, ray.half_move.at, 0));
    return cbench::with_caster(*index, filter, nullptr, result, [&](cbench::Caster &caster) {
        caster.cast_ray(ray, flags);
        return cbench::report_obstacles(caster, ray, flags);
    });
}

int cb_cast_shape(cb_index *index, const cb_shape *shape, const double *move, int flags,
                  const cb_filter *filter, cb_cast_result *result) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    CB_TRY(cbench::check_mover(*index, shape, move));
    const auto step = cbench::Vec3::of(move, index->dims);
    return cbench::with_caster(*index, filter, nullptr, result, [&](cbench::Caster &caster) {
        caster.cast_shape(*shape, step);
        return cbench::report_obstacles(caster, cbench::Path::of_shape(*shape, step), flags);
    });
}

int cb_slide(cb_index *index, const cb_shape *shape, const double *move, const double *up,
             const cb_filter *filter, cb_cast_result *result) {
    if (index == nullptr) {
        return CB_BAD_ARGUMENT;
    }
    CB_TRY(cbench::check_mover(*index, shape, move));
    CB_TRY(cbench::check_finite(*index, up, up != nullptr ? index->dims : 0));
    const cbench::Vec3 upward =
        up != nullptr ? cbench::Vec3::of(up, index->dims) : cbench::Vec3{{0, -1, 0}};
    return cbench::with_caster(*index, filter, &upward, result, [&](cbench::Caster &caster) {
        return cbench::Slider(caster, *shape, cbench::Vec3::of(move, index->dims)).slide();
    });
}

int cb_shapes_touch(const cb_index *index, const cb_shape *a, const cb_shape *b) {
    return int(cbench::touch(index->next_world, *a, *b));
}

double cb_first_touch(const cb_index *index, const cb_shape *a_start, const cb_shape *a_end,
                      const cb_shape *b_start, const cb_shape *b_end) {
    const cbench::World &world = index->next_world;
    return cbench::first_touch(world, {world, *a_start, *a_end}, {world, *b_start, *b_end});
}
