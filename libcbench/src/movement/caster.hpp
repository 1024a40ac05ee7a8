// Rays and moving shapes, cast at the objects of an index, or of several that its filter links.
#pragma once

#include "../objects/search.hpp"
#include "tolerance.hpp"

namespace cbench {

class Caster {
  public:
    cb_index &index;
    const World &world;
    const int dims;
    List<Obstacle> &obstacles; // These are what would stop the latest cast, in the order of time.
    List<Obstacle> &passed;    // These are what it would pass through.

    explicit Caster(cb_index &first)
        : index(first), world(first.shared.world), dims(first.dims), obstacles(first.obstacles),
          passed(first.passed) {}

    // Call `end` afterwards, even after an error. Unless `up` is given, every response but
    // CB_IGNORE counts as an obstacle.
    int begin(const cb_filter *filter, const Vec3 *up) {
        up_ = up;
        index.cast_hits.clear();
        index.unanswered.clear();
        for (cb_index *source = &index; source != nullptr;) {
            if (source_count_ == MAX_SOURCES || source->dims != dims ||
                !source->shared.world.equals(world)) {
                return index.message.fail(
                    CB_BAD_ARGUMENT,
                    "the linked indexes differ. Link up to 64, with the same axes and world.");
            }
            if (const int status = sources_[source_count_++].begin(*source, filter);
                status != CB_OK) {
                index.message = source->message;
                return status;
            }
            source = filter != nullptr ? filter->next_index : nullptr;
            filter = filter != nullptr ? filter->next_filter : nullptr;
        }
        return CB_OK;
    }

    // Return whether there was enough memory.
    bool end() {
        bool had_memory = true;
        for (int source = 0; source < source_count_; source++) {
            had_memory = sources_[source].end() && had_memory;
        }
        return had_memory;
    }

    void cast_shape(const Shape &mover, const Vec3 &move) {
        const Path path = Path::of_shape(mover, move);
        obstacles.clear();
        passed.clear();
        visit_candidates(path, 1, {}, [&](Obstacle &obstacle, const Shape &shape) {
            if (!hits(path, shape, obstacle)) {
                return;
            }
            const SideDepths depths(mover, move, obstacle.limits, dims);
            if (obstacle.is_round || (mover.radius > 0 ? !depths.glides_past(obstacle.normal)
                                                       : depths.confirm_box_hit(obstacle.normal))) {
                add(obstacle);
            }
        });
        sort_obstacles(passed, false);
        sort_obstacles(obstacles, false);
        if (mover.radius == 0) {
            use_exposed_sides(path);
        }
    }

    // Without CB_ALL_HITS, the obstacles are complete only as far as the first.
    void cast_ray(const Path &ray, int flags) {
        const bool finds_all = (flags & CB_ALL_HITS) != 0;
        const bool seals_cracks = (flags & CB_SEAL_CRACKS) != 0;
        double end_time = 1;
        for (int source = 0; source < source_count_ && !finds_all; source++) {
            end_time = lesser(
                last_tie_with(last_tie_with(sources_[source].estimate_first_hit(ray))), end_time);
        }
        find_ray_hits(ray, end_time, seals_cracks);
        while (end_time < 1 &&
               (obstacles.is_empty() || last_tie_with(obstacles[0].time) > end_time)) {
            end_time = lesser(obstacles.is_empty() ? greater(4 * end_time, 1.0 / 16)
                                                   : last_tie_with(obstacles[0].time),
                              1.0);
            find_ray_hits(ray, end_time, seals_cracks);
        }
        use_exposed_sides(ray);
    }

    void report(const Obstacle &obstacle, double time, const Shape &position, const Vec3 &normal) {
        const Vec3 point = wrapped_into(world, Vec3::of(position.box, dims));
        index.cast_hits.push({time,
                              {point[0], point[1], point[2]},
                              {normal[0], normal[1], normal[2]},
                              obstacle.row,
                              obstacle.source,
                              obstacle.response});
    }

  private:
    static constexpr int MAX_SOURCES = 64;

    // Hits whose times are this close may be at one joint between two tiles.
    static double last_tie_with(double time) { return time * (1 + 0x1p-10) + PATH_SLACK; }

    template <class Visit>
    void visit_candidates(const Path &path, double end_time, const Vec3 &margin,
                          const Visit &visit) {
        for (int source = 0; source < source_count_; source++) {
            for (const int32_t row : sources_[source].near_path(path, end_time, margin)) {
                const Object object = sources_[source].object(row);
                const uint8_t response = sources_[source].response_to(row, object.layer);
                if (response != CB_IGNORE) {
                    Obstacle obstacle{};
                    obstacle.row = row;
                    obstacle.rank = object.rank;
                    obstacle.source = uint8_t(source);
                    obstacle.response = response;
                    obstacle.is_round = object.shape.radius > 0;
                    visit(obstacle, object.shape);
                }
            }
        }
    }

    bool hits(const Path &path, const Shape &shape, Obstacle &obstacle) const {
        static_cast<Impact &>(obstacle) = first_impact(world, path, shape);
        return obstacle.is_hit();
    }

    // An object whose response has to be asked for counts as solid meanwhile.
    uint8_t answered(uint8_t response, int source, int32_t row) {
        if (response != CB_ASK) {
            return response;
        }
        index.unanswered.push({source, row});
        return CB_SLIDE;
    }

    void add(Obstacle &obstacle) {
        obstacle.response = answered(obstacle.response, obstacle.source, obstacle.row);
        if (up_ != nullptr && obstacle.response == CB_PASS) {
            passed.push(obstacle);
        } else if (up_ == nullptr || obstacle.response != CB_ONE_WAY ||
                   dot(obstacle.normal, *up_) > 0) {
            obstacles.push(obstacle);
        }
    }

    // In a tie, an obstacle that contains the mover comes first, and a face comes before a corner.
    static void sort_obstacles(List<Obstacle> &list, bool is_ray) {
        const auto tie_rank = [is_ray](const Obstacle &obstacle) {
            if (is_ray) {
                return int(obstacle.sides == COVERED);
            }
            return obstacle.began_inside() ? 0 : greater(obstacle.sides, 1);
        };
        sort(list.begin(), list.count(), [&](const Obstacle &a, const Obstacle &b) {
            if (a.time != b.time) {
                return a.time < b.time;
            }
            if (tie_rank(a) != tie_rank(b)) {
                return tie_rank(a) < tie_rank(b);
            }
            return a.source != b.source ? a.source < b.source : a.rank < b.rank;
        });
    }

    // A ray along an axis may run down a crack that rounding has left between two tiles. So two
    // parallel rays are cast beside it, and it hits if they both hit at the same time.
    void find_ray_hits(const Path &ray, double end_time, bool seals_cracks) {
        Vec3 margin;
        for (int axis = 0; axis < dims; axis++) {
            const double position = ray.mover.box[axis];
            if (seals_cracks && ray.half_move[axis] == 0 && position != floor(position)) {
                margin[axis] = SIDE_ROUNDING * fabs(position);
            }
        }
        obstacles.clear();
        passed.clear(); // Here this has the hits of the parallel rays, with their side in `sides`.
        visit_candidates(ray, end_time, margin, [&](Obstacle &obstacle, const Shape &shape) {
            if (hits(ray, shape, obstacle)) {
                add(obstacle);
                return;
            }
            for (int side = 0; side < 2 * dims && !obstacle.is_round; side++) {
                const double offset = margin[axis_of(side, dims)];
                const Path beside{moved_by(ray.mover, offset * normal_of(side, dims), dims),
                                  ray.half_move, true};
                if (offset > 0 && hits(beside, shape, obstacle)) {
                    obstacle.sides = side;
                    passed.push(obstacle);
                    return;
                }
            }
        });
        sort_obstacles(passed, true);
        for (int64_t first = 0, stop = 0; first < passed.count(); first = stop) {
            int sides = 0;
            for (; stop < passed.count() && passed[stop].time == passed[first].time; stop++) {
                sides |= 1 << passed[stop].sides;
            }
            for (int64_t k = first; k < stop; k++) {
                if (passed[k].sides < dims && (sides >> (dims + passed[k].sides) & 1) != 0) {
                    add(passed[k]);
                }
            }
        }
        sort_obstacles(obstacles, true);
    }

    // Give the first hits the normals of exposed sides, and sort the hits again.
    void use_exposed_sides(const Path &path) {
        for (Obstacle &obstacle : obstacles) {
            if (obstacle.time > last_tie_with(obstacles[0].time)) {
                break;
            }
            const bool is_one_way = up_ != nullptr && obstacle.response == CB_ONE_WAY;
            if (!obstacle.began_inside() && !obstacle.is_round && !is_one_way) {
                const Shape at_hit = path.at(obstacle.time, dims);
                obstacle.sides =
                    SideDepths(at_hit, path.move(), obstacle.limits, dims)
                        .choose_exposed_side(obstacle.normal,
                                             [this](const Vec3 &point) { return is_solid(point); });
            }
        }
        sort_obstacles(obstacles, path.is_ray);
    }

    bool is_solid(const Vec3 &point) {
        const Shape probe = point_shape(point, dims);
        for (int source = 0; source < source_count_ && is_valid(probe, dims); source++) {
            Search &search = sources_[source];
            for (const int32_t row : search.overlapping(probe)) {
                const uint8_t response =
                    answered(search.response_to(row, search.object(row).layer), source, row);
                if (response != CB_IGNORE &&
                    (up_ == nullptr || (response != CB_PASS && response != CB_ONE_WAY))) {
                    return true;
                }
            }
        }
        return false;
    }

    Search sources_[MAX_SOURCES];
    int source_count_ = 0;
    const Vec3 *up_ = nullptr;
};

} // namespace cbench
