// Queries, rays and neighbours in a world that wraps.
//
// The engine first answers as if the world did not wrap, which is correct for each question that
// stays clear of the seams. The other questions are then completed one at a time. Each is moved
// into the world, once for each lap that it reaches into, and run against both the frame and the
// ghost copies of its boxes.
#pragma once

#include "best_hits.hpp"
#include "ghost_copies.hpp"
#include "laps.hpp"

namespace cbench {

enum Source : uint8_t { FRAME, COPIES };
constexpr Source SOURCES[] = {FRAME, COPIES};

class WrappedQueries {
  public:
    explicit WrappedQueries(Shared &shared)
        : copies_(shared), shared_(shared), world_(shared.world), found_(shared.found) {}

    void begin_frame() { copies_.begin_frame(); }
    [[nodiscard]] const char *validate() const { return copies_.validate(); }

    // Answer any kind of question except the casts that list every hit, which use `cast`.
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
            if (questions.kind == QuestionKind::RAYCAST) {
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
            const MovingBox mover(questions, number, world_.dims);
            Laps path(world_, mover);
            best_.clear();
            do {
                cast_from_lap(questions, number, path.laps);
            } while (!found_.failed() && path.next());
            sort_hits(best_.hits(), best_.count(), questions.kind == QuestionKind::RAYCAST_ALL);
            found_.fail(hits.append(shared_.options.allocator, best_.hits(), best_.count()));
        }
    }

  private:
    bool prepare(Engine &engine) {
        frame_ = &engine;
        found_.fail(copies_.build(engine));
        if (!best_.reserve(shared_.options.allocator, engine.rows())) {
            found_.fail(CB_NO_MEMORY);
        }
        return !found_.failed();
    }

    // Return a single question with the kind and layer of the caller's question `number`, but with
    // other coordinates.
    static Questions single_question(const Questions &questions, int32_t number,
                                     const double *coords, const double *extra) {
        const uint8_t *layer = questions.layers != nullptr ? questions.layers + number : nullptr;
        return {questions.kind,    1, layer, coords, extra, 0, nullptr, nullptr, INF,
                questions.searched};
    }

    // Run one question, into `results_`. Return false if the source has no boxes, or on failure.
    bool ask(Source source, const Questions &question) {
        if (source == COPIES && copies_.list.count == 0) {
            return false;
        }
        Engine *engine = source == FRAME ? frame_ : copies_.engine(*frame_);
        results_.begin(shared_.options.allocator, CB_MAX_PAIRS);
        if (engine == nullptr) {
            results_.fail(CB_NO_MEMORY);
        } else {
            engine->answer(question, results_);
        }
        found_.tests += results_.tests;
        found_.fail(results_.status());
        return !found_.failed();
    }

    [[nodiscard]] int32_t row_of(Source source, int32_t source_row) const {
        return source == FRAME || source_row == NO_ROW ? source_row : copies_.list.rows[source_row];
    }

    void write_box_around(const Questions &questions, int32_t number, double radius,
                          double *box) const {
        const int dims = world_.dims;
        for (int axis = 0; axis < dims; axis++) {
            const double position = questions.coords[int64_t{dims} * number + axis];
            const double reach = radius + 4 * DBL_EPSILON * (radius + fabs(position));
            box[axis] = greater(position - reach, -DBL_MAX);
            box[dims + axis] = lesser(position + reach, DBL_MAX);
        }
    }

    // Write the bounding box of a probe, or of a point and its radius.
    void write_extent(const Questions &questions, int32_t number, double *box) const {
        const int dims = world_.dims;
        if (questions.kind == QuestionKind::WITHIN) {
            write_box_around(questions, number, questions.extra[number], box);
        } else {
            memcpy(box, questions.coords + int64_t{2} * dims * number, sizeof(double) * 2 * dims);
        }
    }

    // Write the box around everything that could improve on a ray's or a point's current answer.
    void write_extent_of_answer(const Questions &questions, int32_t number, double *box) const {
        const int dims = world_.dims;
        const double last_key = questions.keys[int64_t{questions.k} * (number + 1) - 1];
        if (questions.kind != QuestionKind::RAYCAST) {
            write_box_around(questions, number, last_key, box);
            return;
        }
        for (int axis = 0; axis < dims; axis++) {
            const int64_t at = int64_t{dims} * number + axis;
            const double start = questions.coords[at];
            const double end = start + lesser(last_key, 1.0) * (questions.extra[at] - start);
            box[axis] = lesser(start, end);
            box[dims + axis] = greater(start, end);
        }
    }

    // Append the missing hits of each question that is not clear of the seams.
    void complete_lists(const Questions &questions) {
        if (!first_hits_.reserve(shared_.options.allocator, questions.n)) {
            found_.fail(CB_NO_MEMORY);
            return;
        }
        // The engine lists all the hits of one question together.
        const auto hit_count = int32_t(found_.count());
        first_hits_.fill(questions.n, hit_count);
        for (int32_t k = hit_count - 1; k >= 0; k--) {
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
            for (int64_t k = first_hits_[number]; k < hit_count && hits[2 * k] == number; k++) {
                best_.offer({number, hits[2 * k + 1], 0, {}, 0});
            }
            const int32_t known_count = best_.count();
            if (questions.kind == QuestionKind::WITHIN) {
                offer_within(questions, number);
            } else {
                offer_overlaps(questions, number, box);
            }
            append_hits_from(known_count);
        }
    }

    void append_hits_from(int32_t first) {
        const int32_t count = best_.count() - first;
        if (int32_t *hits = found_.reserve_pairs(count); hits != nullptr) {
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
        const Questions question = single_question(questions, number, moved, nullptr);
        Images images = Images::for_questions(world_, probe);
        do {
            images.write(probe, true, moved);
            for (const Source source : SOURCES) {
                if ((source == FRAME && images.image().is_original()) || !ask(source, question)) {
                    continue;
                }
                for (int64_t k = 0; k < results_.count(); k++) {
                    const int32_t row = row_of(source, results_.rows()[2 * k + 1]);
                    double box[6];
                    frame_->write_box(row, box);
                    if (questions.kind == QuestionKind::CANDIDATES ||
                        world_.distance(probe, box) == 0) {
                        best_.offer({number, row, 0, {}, 0});
                    }
                }
            }
        } while (images.next());
    }

    void offer_within(const Questions &questions, int32_t number) {
        const double *radius = questions.extra + number;
        visit_images(questions, number, *radius, [&](Source source, const double *point) {
            if (ask(source, single_question(questions, number, point, radius))) {
                for (int64_t k = 0; k < results_.count(); k++) {
                    best_.offer({number, row_of(source, results_.rows()[2 * k + 1]), 0, {}, 0});
                }
            }
        });
    }

    // The whole ray is moved, so times in different laps can be compared.
    void cast_ray(const Questions &questions, int32_t number) {
        const int dims = world_.dims;
        const MovingBox mover(questions, number, dims);
        double start[3] = {};
        double end[3] = {};
        int32_t row = NO_ROW;
        double time = INF;
        Questions question = single_question(questions, number, start, end);
        question.k = 1;
        question.rows = &row;
        question.keys = &time;
        int32_t &first_row = questions.rows[number];
        double &first_time = questions.keys[number];
        Laps path(world_, mover);
        do {
            for (int axis = 0; axis < dims; axis++) {
                const int64_t at = int64_t{dims} * number + axis;
                start[axis] = world_.moved(questions.coords[at], path.laps[axis], axis);
                end[axis] = world_.moved(questions.extra[at], path.laps[axis], axis);
            }
            for (const Source source : SOURCES) {
                if (are_finite(start) && are_finite(end) && ask(source, question) &&
                    is_closer(time, row_of(source, row), first_time, first_row)) {
                    first_row = row_of(source, row);
                    first_time = time;
                }
            }
        } while (!found_.failed() && path.next() && path.entry_time <= first_time);
    }

    // A position so far out that its laps overflow cannot be moved into the world.
    [[nodiscard]] bool are_finite(const double *position) const {
        bool finite = true;
        for (int axis = 0; axis < world_.dims; axis++) {
            finite = finite && fabs(position[axis]) <= DBL_MAX;
        }
        return finite;
    }

    // Call visit(source, point) for each image of a point that is within reach of the world, except
    // for the combination that the engine has already answered. A visit may reduce `reach`. Along
    // each axis, the shortest way leads either through the world or across the nearer seam.
    template <class Visit>
    void visit_images(const Questions &questions, int32_t number, const double &reach,
                      const Visit &visit) const {
        const int dims = world_.dims;
        const double *original = questions.coords + int64_t{dims} * number;
        double positions[3][2] = {};
        double to_seam[3] = {};
        for (int axis = 0; axis < dims; axis++) {
            const double laps = world_.laps_of(original[axis], axis);
            positions[axis][0] = world_.moved(original[axis], laps, axis);
            const double to_low = positions[axis][0] - world_.low[axis];
            const double to_high = world_.high[axis] - positions[axis][0];
            positions[axis][1] =
                world_.moved(original[axis], laps + (to_low < to_high ? -1 : 1), axis);
            const double padding = Images::margin(world_, axis, DBL_EPSILON);
            to_seam[axis] =
                world_.wraps(axis) ? greater(lesser(to_low, to_high) - padding, 0.0) : INF;
        }
        for (int crossed_axes = 0; crossed_axes < 1 << dims; crossed_axes++) {
            double point[3] = {};
            double to_world[3] = {};
            bool is_original = true;
            bool may_reach = true;
            for (int axis = 0; axis < dims; axis++) {
                const int is_crossed = crossed_axes >> axis & 1;
                point[axis] = positions[axis][is_crossed];
                to_world[axis] = is_crossed != 0 ? to_seam[axis] : 0;
                is_original = is_original && point[axis] == original[axis];
                may_reach = may_reach && to_world[axis] <= lesser(reach, DBL_MAX);
            }
            if (!may_reach || length_of(to_world) > reach || !are_finite(point)) {
                continue;
            }
            if (!is_original) {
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
            const Questions question = single_question(questions, number, point, nullptr);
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

    // Offer the neighbours from one source, and return whether any was within reach. If `k_wanted`
    // rows are nearer than `reach`, reduce it.
    bool offer_neighbours(Questions question, int32_t k_wanted, Source source, double &reach) {
        const int64_t images_per_row = source == FRAME ? 1 : copies_.max_per_row;
        const int32_t box_count = source == FRAME ? frame_->rows() : copies_.list.count;
        question.k = int32_t(lesser<int64_t>(images_per_row * k_wanted, box_count));
        if (!rows_.reserve(shared_.options.allocator, question.k) ||
            !distances_.reserve(shared_.options.allocator, question.k)) {
            found_.fail(CB_NO_MEMORY);
            return false;
        }
        question.rows = rows_.data();
        question.keys = distances_.data();
        // The engine compares squares, so pad the bound against losing a tie to rounding, and
        // against underflow.
        question.max_distance = greater(reach * (1 + 8 * DBL_EPSILON), MIN_SAFE_LENGTH);
        if (question.k == 0 || !ask(source, question)) {
            return false;
        }
        for (int32_t k = 0; k < question.k && rows_[k] != NO_ROW; k++) {
            best_.offer({0, row_of(source, rows_[k]), distances_[k], {}, 0});
        }
        if (question.k == images_per_row * k_wanted) {
            reach = lesser(distances_[question.k - 1], reach);
        }
        return rows_[0] != NO_ROW;
    }

    // Cast with the mover's low corner in the given lap. A box may also reach into the next lap
    // along each axis.
    void cast_from_lap(const Questions &questions, int32_t number, const double *laps) {
        const int dims = world_.dims;
        const MovingBox mover(questions, number, dims);
        const bool is_ray = questions.kind == QuestionKind::RAYCAST_ALL;
        for (int next_lap_axes = 0; next_lap_axes < (is_ray ? 1 : 1 << dims); next_lap_axes++) {
            double box[6] = {};
            double extra[3] = {};
            bool reaches = true;
            for (int axis = 0; axis < dims; axis++) {
                const bool is_next_lap = (next_lap_axes >> axis & 1) != 0;
                const double axis_laps = laps[axis] + int(is_next_lap);
                const double extra_value = questions.extra[int64_t{dims} * number + axis];
                box[axis] = world_.moved(mover.low[axis], axis_laps, axis);
                box[dims + axis] = world_.moved(mover.high[axis], axis_laps, axis);
                extra[axis] = is_ray ? world_.moved(extra_value, axis_laps, axis) : extra_value;
                if (is_next_lap) {
                    const double front = box[dims + axis] + greater(extra_value, 0.0);
                    reaches = reaches && world_.wraps(axis) && front >= world_.low[axis];
                }
            }
            if (reaches && are_finite(box) && are_finite(box + dims) && are_finite(extra)) {
                offer_hits(single_question(questions, number, box, extra), number);
            }
        }
    }

    void offer_hits(const Questions &question, int32_t number) {
        const int dims = world_.dims;
        const MovingBox mover(question, 0, dims);
        for (const Source source : SOURCES) {
            if (!ask(source, question)) {
                continue;
            }
            const Engine *engine = source == FRAME ? frame_ : copies_.engine(*frame_);
            for (int64_t k = 0; k < results_.count(); k++) {
                const int32_t source_row = results_.rows()[2 * k + 1];
                cb_hit hit{number, row_of(source, source_row), 0, {}, 0};
                double box[6];
                engine->write_box(source_row, box);
                if (find_hit(mover, question.kind == QuestionKind::RAYCAST_ALL, box, dims, hit)) {
                    best_.offer(hit);
                }
            }
        }
    }

    GhostCopies copies_;
    Shared &shared_;
    const World &world_;
    PairList &found_;
    Engine *frame_ = nullptr;
    PairList results_;
    BestHits best_;
    Buffer<int32_t> first_hits_; // This holds the offset of each question's first listed hit.
    Buffer<int32_t> rows_;
    Buffer<double> distances_;
};

} // namespace cbench
