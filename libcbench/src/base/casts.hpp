// The exact hits of rays and of moving boxes, sorted by time. A tree has already listed the
// candidate boxes. All instruction sets share this code, so they give the same hits.
#pragma once

#include "engine.hpp"
#include "sorting.hpp"

namespace cbench {

// Return whether the mover hits the box, and if so fill in the time and the normal. A ray hits
// whatever it touches. A moving box must penetrate the other, or it could never slide along a
// floor.
inline bool find_hit(const MovingBox &mover, bool is_ray, const double *box, int dims,
                     cb_hit &hit) {
    double enter = -INF;
    double leave = INF;
    int hit_axis = 0;
    for (int axis = 0; axis < dims; axis++) {
        const double low = box[axis];
        const double high = box[dims + axis];
        const double move = mover.half_move[axis];
        if (move == 0) {
            const bool touches = mover.low[axis] <= high && low <= mover.high[axis];
            const bool overlaps = mover.low[axis] < high && low < mover.high[axis];
            if (is_ray ? !touches : !overlaps) {
                return false;
            }
            continue;
        }
        const double to_low = (0.5 * low - 0.5 * mover.high[axis]) / move;
        const double to_high = (0.5 * high - 0.5 * mover.low[axis]) / move;
        const double axis_enter = lesser(to_low, to_high);
        if (axis_enter >= enter) {
            hit.sides = axis_enter == enter ? hit.sides + 1 : 1;
            enter = axis_enter;
            hit_axis = axis;
        }
        leave = lesser(greater(to_low, to_high), leave);
    }
    const bool touches = enter <= leave && enter <= 1 && leave >= 0;
    const bool overlaps = enter < leave && enter < 1 && leave > 0;
    if (is_ray ? !touches : !overlaps) {
        return false;
    }
    hit.time = enter > 0 ? enter : 0;
    if (enter >= 0) {
        hit.normal[hit_axis] = mover.half_move[hit_axis] > 0 ? -1 : 1;
    } else {
        hit.sides = 0;
    }
    return true;
}

// Order hits by time. Where two floor tiles join, a box hits the face of one and the corner of the
// other at once. The face comes first, since the corner's normal may point along the floor.
inline bool precedes(const cb_hit &a, const cb_hit &b, bool is_ray) {
    if (a.time != b.time) {
        return a.time < b.time;
    }
    if (!is_ray && a.sides != b.sides) {
        return a.sides < b.sides;
    }
    return a.row < b.row;
}

inline void sort_hits(cb_hit *hits, int64_t count, bool is_ray) {
    sort(hits, count,
         [is_ray](const cb_hit &a, const cb_hit &b) { return precedes(a, b, is_ray); });
}

class HitList {
  public:
    // Test the candidates in `shared.found`, and keep the hits. Return false if there is no memory.
    [[nodiscard]] bool collect(Engine &engine, const Shared &shared, const Questions &questions,
                               int dims) {
        const cb_allocator &allocator = shared.options.allocator;
        const int32_t *candidates = shared.found.rows();
        const int64_t count = shared.found.count();
        const bool is_ray = questions.kind == QuestionKind::RAYCAST_ALL;
        count_ = 0;
        if (!hits_.reserve(allocator, count) || !ends_.reserve(allocator, questions.n + 1) ||
            !engine.prepare_to_write_boxes()) {
            return false;
        }
        // A counting sort groups the candidates by question. The hits then overwrite them in place.
        ends_.fill(questions.n + 1, 0);
        for (int64_t k = 0; k < count; k++) {
            ends_[candidates[2 * k] + 1]++;
        }
        for (int32_t number = 0; number < questions.n; number++) {
            ends_[number + 1] += ends_[number];
        }
        for (int64_t k = 0; k < count; k++) {
            hits_[ends_[candidates[2 * k]]++] = {
                candidates[2 * k], candidates[2 * k + 1], 0, {0, 0, 0}, 0};
        }
        int64_t position = 0;
        for (int32_t number = 0; number < questions.n; number++) {
            const MovingBox mover(questions, number, dims);
            const int64_t first = count_;
            for (; position < ends_[number]; position++) {
                cb_hit hit = hits_[position];
                double box[6];
                engine.write_box(hit.row, box);
                if (find_hit(mover, is_ray, box, dims, hit)) {
                    hits_[count_++] = hit;
                }
            }
            sort_hits(hits_.data() + first, count_ - first, is_ray);
        }
        return true;
    }

    void clear() { count_ = 0; }

    // Return CB_OK or an error code.
    int append(const cb_allocator &allocator, const cb_hit *hits, int64_t count) {
        if (count_ + count > CB_MAX_PAIRS) {
            return CB_TOO_MANY;
        }
        if (!hits_.reserve(allocator, count_ + count, count_)) {
            return CB_NO_MEMORY;
        }
        for (int64_t k = 0; k < count; k++) {
            hits_[count_++] = hits[k];
        }
        return CB_OK;
    }

    [[nodiscard]] const cb_hit *hits() const { return hits_.data(); }
    [[nodiscard]] int64_t count() const { return count_; }

  private:
    Buffer<cb_hit> hits_;
    Buffer<int64_t> ends_;
    int64_t count_ = 0;
};

} // namespace cbench
