// Queries, rays and neighbours in a world that wraps.
//
// The engine first answers as if it did not, which is right for each question that stays clear of
// the seams. What the others lack is then found one at a time: the question is moved into the
// world, once for each lap that it reaches into, and put both to the frame and to the copies of its
// boxes.
#pragma once

#include "best_hits.hpp"
#include "copies.hpp"
#include "laps.hpp"

namespace cbench {

enum Source : uint8_t { FRAME, COPIES };
constexpr Source SOURCES[] = {FRAME, COPIES};

class WrappedAnswerer {
  public:
    explicit WrappedAnswerer(Shared &shared)
        : copies_(shared), shared_(shared), world_(shared.world), found_(shared.found) {}

    void begin_frame() { copies_.begin_frame(); }
    [[nodiscard]] const char *fault() const { return copies_.fault(); }

    // This is for all but the casts that list every hit.
    void answer(Engine &engine, const Questions &questions) {
        engine.answer(questions, found_);
        if (!prepare(engine)) {
            return;
        }
        if (questions.k == 0) {
            complete_lists(questions);
            return;
        }
        for (int32_t number = 0; number < questions.n && !found_.failed(); number++) {
            double box[6] = {};
            write_extent_of_answer(questions, number, box);
            if (copies_.is_clear(box)) {
                continue;
            }
            if (questions.asked == Asked::RAYCAST) {
                cast_ray(questions, number);
            } else {
                find_neighbours(questions, number);
            }
        }
    }

    void cast(Engine &engine, const Questions &questions, HitList &hits) {
        hits.clear();
        if (!prepare(engine)) {
            return;
        }
        for (int32_t number = 0; number < questions.n && !found_.failed(); number++) {
            const Mover mover(questions, number, world_.dims);
            Laps path(world_, mover);
            best_.clear();
            do {
                cast_from_lap(questions, number, path.laps);
            } while (!found_.failed() && path.next());
            sort_hits(best_.hits(), best_.count(), questions.asked == Asked::RAYCAST_ALL);
            found_.fail(hits.append(shared_.options.allocator, best_.hits(), best_.count()));
        }
    }

  private:
    bool prepare(Engine &engine) {
        frame_ = &engine;
        found_.fail(copies_.make(engine));
        if (!best_.reserve(shared_.options.allocator, engine.rows())) {
            found_.fail(CB_NO_MEMORY);
        }
        return !found_.failed();
    }

    // A question like one of the caller's, which has yet to be given a place.
    static Questions like(const Questions &questions, int32_t number, const double *places,
                          const double *more) {
        const uint8_t *layer = questions.layers != nullptr ? questions.layers + number : nullptr;
        return {questions.asked, 1, layer, places, more, 0, nullptr, nullptr};
    }

    // Ask one question. This is false if the source has no boxes, or if it has failed.
    bool ask(Source source, const Questions &question) {
        if (source == COPIES && copies_.list.count == 0) {
            return false;
        }
        Engine *engine = source == FRAME ? frame_ : copies_.engine(*frame_);
        listed_.begin(shared_.options.allocator, CB_MAX_PAIRS);
        if (engine == nullptr) {
            listed_.fail(CB_NO_MEMORY);
        } else {
            engine->answer(question, listed_);
        }
        found_.tests += listed_.tests;
        found_.fail(listed_.status());
        return !found_.failed();
    }

    [[nodiscard]] int32_t row_of(Source source, int32_t own) const {
        return source == FRAME || own == NO_ROW ? own : copies_.list.rows[own];
    }

    void write_around(const Questions &questions, int32_t number, double radius,
                      double *box) const {
        const int dims = world_.dims;
        for (int axis = 0; axis < dims; axis++) {
            const double place = questions.places[int64_t{dims} * number + axis];
            const double reach = radius + 4 * DBL_EPSILON * (radius + fabs(place));
            box[axis] = greater(place - reach, -DBL_MAX);
            box[dims + axis] = lesser(place + reach, DBL_MAX);
        }
    }

    // The box around a probe, or around a point and its radius.
    void write_extent(const Questions &questions, int32_t number, double *box) const {
        const int dims = world_.dims;
        if (questions.asked == Asked::WITHIN) {
            write_around(questions, number, questions.more[number], box);
        } else {
            memcpy(box, questions.places + int64_t{2} * dims * number, sizeof(double) * 2 * dims);
        }
    }

    // The box around all that could better the answer which a ray or a point has been given.
    void write_extent_of_answer(const Questions &questions, int32_t number, double *box) const {
        const int dims = world_.dims;
        const double last_key = questions.keys[int64_t{questions.k} * (number + 1) - 1];
        if (questions.asked != Asked::RAYCAST) {
            write_around(questions, number, last_key, box);
            return;
        }
        for (int axis = 0; axis < dims; axis++) {
            const int64_t at = int64_t{dims} * number + axis;
            const double start = questions.places[at];
            const double end = start + lesser(last_key, 1.0) * (questions.more[at] - start);
            box[axis] = lesser(start, end);
            box[dims + axis] = greater(start, end);
        }
    }

    // Add to the listed hits of each question that is not clear of the seams.
    void complete_lists(const Questions &questions) {
        if (!first_hits_.reserve(shared_.options.allocator, questions.n)) {
            found_.fail(CB_NO_MEMORY);
            return;
        }
        // The engine lists all the hits of one question together.
        const auto listed = int32_t(found_.count());
        first_hits_.fill(questions.n, listed);
        for (int32_t k = listed - 1; k >= 0; k--) {
            first_hits_[found_.rows()[2 * int64_t{k}]] = k;
        }
        for (int32_t number = 0; number < questions.n && !found_.failed(); number++) {
            double box[6] = {};
            write_extent(questions, number, box);
            if (copies_.is_clear(box)) {
                continue;
            }
            best_.clear();
            const int32_t *hits = found_.rows();
            for (int64_t k = first_hits_[number]; k < listed && hits[2 * k] == number; k++) {
                best_.offer({number, hits[2 * k + 1], 0, {}, 0});
            }
            const int32_t known = best_.count();
            if (questions.asked == Asked::WITHIN) {
                offer_within(questions, number);
            } else {
                offer_overlaps(questions, number, box);
            }
            list_best_from(known);
        }
    }

    void list_best_from(int32_t first) {
        const int32_t count = best_.count() - first;
        if (int32_t *hits = found_.room_for(count); hits != nullptr) {
            for (int64_t k = 0; k < count; k++) {
                hits[2 * k] = best_.hits()[first + k].question;
                hits[2 * k + 1] = best_.hits()[first + k].row;
            }
            found_.add(count);
        }
    }

    // A probe's images are a little too large, so what they overlap is tested again.
    void offer_overlaps(const Questions &questions, int32_t number, const double *probe) {
        double moved[6] = {};
        const Questions question = like(questions, number, moved, nullptr);
        Images images = Images::for_questions(world_, probe);
        do {
            images.write(probe, true, moved);
            for (const Source source : SOURCES) {
                if ((source == FRAME && images.image().is_as_given()) || !ask(source, question)) {
                    continue;
                }
                for (int64_t k = 0; k < listed_.count(); k++) {
                    const int32_t row = row_of(source, listed_.rows()[2 * k + 1]);
                    double box[6];
                    frame_->write_box(row, box);
                    if (questions.asked == Asked::CANDIDATES || world_.distance(probe, box) == 0) {
                        best_.offer({number, row, 0, {}, 0});
                    }
                }
            }
        } while (images.next());
    }

    void offer_within(const Questions &questions, int32_t number) {
        const double *radius = questions.more + number;
        visit_images(questions, number, *radius, [&](Source source, const double *point) {
            if (ask(source, like(questions, number, point, radius))) {
                for (int64_t k = 0; k < listed_.count(); k++) {
                    best_.offer({number, row_of(source, listed_.rows()[2 * k + 1]), 0, {}, 0});
                }
            }
        });
    }

    // The whole ray is moved, so times in different laps can be compared.
    void cast_ray(const Questions &questions, int32_t number) {
        const int dims = world_.dims;
        const Mover mover(questions, number, dims);
        double start[3] = {};
        double end[3] = {};
        int32_t row = NO_ROW;
        double time = ENDLESS;
        Questions question = like(questions, number, start, end);
        question.k = 1;
        question.rows = &row;
        question.keys = &time;
        int32_t &first_row = questions.rows[number];
        double &first_time = questions.keys[number];
        Laps path(world_, mover);
        do {
            for (int axis = 0; axis < dims; axis++) {
                const int64_t at = int64_t{dims} * number + axis;
                start[axis] = world_.moved(questions.places[at], path.laps[axis], axis);
                end[axis] = world_.moved(questions.more[at], path.laps[axis], axis);
            }
            for (const Source source : SOURCES) {
                if (are_finite(start) && are_finite(end) && ask(source, question) &&
                    is_closer(time, row_of(source, row), first_time, first_row)) {
                    first_row = row_of(source, row);
                    first_time = time;
                }
            }
        } while (!found_.failed() && path.next() && path.entered <= first_time);
    }

    // A place so far out that its laps overflow cannot be moved into the world.
    [[nodiscard]] bool are_finite(const double *place) const {
        bool finite = true;
        for (int axis = 0; axis < world_.dims; axis++) {
            finite = finite && fabs(place[axis]) <= DBL_MAX;
        }
        return finite;
    }

    // Call visit(source, point) for each image of a point that is within reach of the world, apart
    // from what the engine has answered. A visit may lessen the reach. Along each axis, the
    // shortest way leads either through the world or over the nearer seam.
    template <class Visit>
    void visit_images(const Questions &questions, int32_t number, const double &reach,
                      const Visit &visit) const {
        const int dims = world_.dims;
        const double *given = questions.places + int64_t{dims} * number;
        double places[3][2] = {};
        double to_seam[3] = {};
        for (int axis = 0; axis < dims; axis++) {
            const double laps = world_.laps_of(given[axis], axis);
            places[axis][0] = world_.moved(given[axis], laps, axis);
            const double to_low = places[axis][0] - world_.low[axis];
            const double to_high = world_.high[axis] - places[axis][0];
            places[axis][1] = world_.moved(given[axis], laps + (to_low < to_high ? -1 : 1), axis);
            const double spare = Images::margin(world_, axis, DBL_EPSILON);
            to_seam[axis] =
                world_.wraps(axis) ? greater(lesser(to_low, to_high) - spare, 0.0) : ENDLESS;
        }
        for (int over = 0; over < 1 << dims; over++) {
            double point[3] = {};
            double to_world[3] = {};
            bool is_as_given = true;
            bool may_reach = true;
            for (int axis = 0; axis < dims; axis++) {
                const int is_over = over >> axis & 1;
                point[axis] = places[axis][is_over];
                to_world[axis] = is_over != 0 ? to_seam[axis] : 0;
                is_as_given = is_as_given && point[axis] == given[axis];
                may_reach = may_reach && to_world[axis] <= lesser(reach, DBL_MAX);
            }
            if (!may_reach || length_of(to_world) > reach || !are_finite(point)) {
                continue;
            }
            if (!is_as_given) {
                visit(FRAME, point);
            }
            visit(COPIES, point);
        }
    }

    void find_neighbours(const Questions &questions, int32_t number) {
        int32_t *rows = questions.rows + int64_t{questions.k} * number;
        double *distances = questions.keys + int64_t{questions.k} * number;
        best_.clear();
        for (int32_t k = 0; k < questions.k && rows[k] != NO_ROW; k++) {
            best_.offer({0, rows[k], distances[k], {}, 0});
        }
        double reach = distances[questions.k - 1];
        bool has_more = false;
        visit_images(questions, number, reach, [&](Source source, const double *point) {
            const Questions question = like(questions, number, point, nullptr);
            if (offer_neighbours(question, questions.k, source, reach)) {
                has_more = true;
            }
        });
        if (!has_more) {
            return;
        }
        sort_hits(best_.hits(), best_.count(), true);
        for (int32_t k = 0; k < lesser(questions.k, best_.count()); k++) {
            rows[k] = best_.hits()[k].row;
            distances[k] = best_.hits()[k].time;
        }
    }

    // This says whether any was within reach. It lessens that, if `wanted` rows are nearer.
    bool offer_neighbours(Questions question, int32_t wanted, Source source, double &reach) {
        const int64_t each = source == FRAME ? 1 : copies_.most_of_a_row;
        const int32_t held = source == FRAME ? frame_->rows() : copies_.list.count;
        question.k = int32_t(lesser<int64_t>(each * wanted, held));
        if (!rows_.reserve(shared_.options.allocator, question.k) ||
            !distances_.reserve(shared_.options.allocator, question.k)) {
            found_.fail(CB_NO_MEMORY);
            return false;
        }
        question.rows = rows_.data();
        question.keys = distances_.data();
        // The engine compares squares, which must not round a tie away, nor vanish.
        question.farthest = greater(reach * (1 + 8 * DBL_EPSILON), SHORTEST_SQUARED);
        if (question.k == 0 || !ask(source, question)) {
            return false;
        }
        for (int32_t k = 0; k < question.k && rows_[k] != NO_ROW; k++) {
            best_.offer({0, row_of(source, rows_[k]), distances_[k], {}, 0});
        }
        if (question.k == each * wanted) {
            reach = lesser(distances_[question.k - 1], reach);
        }
        return rows_[0] != NO_ROW;
    }

    // The mover's low corner is in this lap. A box may also reach into the next along each axis.
    void cast_from_lap(const Questions &questions, int32_t number, const double *laps) {
        const int dims = world_.dims;
        const Mover mover(questions, number, dims);
        const bool is_ray = questions.asked == Asked::RAYCAST_ALL;
        for (int further = 0; further < (is_ray ? 1 : 1 << dims); further++) {
            double box[6] = {};
            double more[3] = {};
            bool reaches = true;
            for (int axis = 0; axis < dims; axis++) {
                const bool is_further = (further >> axis & 1) != 0;
                const double own = laps[axis] + int(is_further);
                const double given = questions.more[int64_t{dims} * number + axis];
                box[axis] = world_.moved(mover.low[axis], own, axis);
                box[dims + axis] = world_.moved(mover.high[axis], own, axis);
                more[axis] = is_ray ? world_.moved(given, own, axis) : given;
                if (is_further) {
                    const double front = box[dims + axis] + greater(given, 0.0);
                    reaches = reaches && world_.wraps(axis) && front >= world_.low[axis];
                }
            }
            if (reaches && are_finite(box) && are_finite(box + dims) && are_finite(more)) {
                offer_hits(like(questions, number, box, more), number);
            }
        }
    }

    void offer_hits(const Questions &question, int32_t number) {
        const int dims = world_.dims;
        const Mover mover(question, 0, dims);
        for (const Source source : SOURCES) {
            if (!ask(source, question)) {
                continue;
            }
            const Engine *engine = source == FRAME ? frame_ : copies_.engine(*frame_);
            for (int64_t k = 0; k < listed_.count(); k++) {
                const int32_t own = listed_.rows()[2 * k + 1];
                cb_hit hit{number, row_of(source, own), 0, {}, 0};
                double box[6];
                engine->write_box(own, box);
                if (find_hit(mover, question.asked == Asked::RAYCAST_ALL, box, dims, hit)) {
                    best_.offer(hit);
                }
            }
        }
    }

    Copies copies_;
    Shared &shared_;
    const World &world_;
    PairList &found_;
    Engine *frame_ = nullptr;
    PairList listed_;
    BestHits best_;
    Buffer<int32_t> first_hits_; // For each question, this is where its listed hits begin.
    Buffer<int32_t> rows_;
    Buffer<double> distances_;
};

} // namespace cbench
