// Plays seeded random scenes through the C interface, on each instruction set that the processor
// has, and compares every answer with brute force. Its arguments are the first seed and a count.
#include <iterator>

#include "brute.hpp"
#include "checks.hpp"

namespace {

Pairs without(const Pairs &some, const Pairs &others) {
    Pairs left;
    std::set_difference(some.begin(), some.end(), others.begin(), others.end(),
                        std::back_inserter(left));
    return left;
}

struct Question {
    Box probe;
    Place start{};
    Place end{};
    double radius = 0;
    int layer = -1;
};

class Game {
  public:
    explicit Game(uint64_t seed) : random_(seed), scene_(random_) {
        options_.method = random_.below(3);
        options_.swept = int(random_.chance(0.25));
        options_.strip_height = random_.one_of({0.0, 0.0, 0.0, 1.0, 40.0});
        options_.allocator = memory_.allocator();
        for (const int simd : instruction_sets()) {
            options_.simd = simd;
            indexes_.push_back(cb_create_with(scene_.dims, &options_, nullptr));
        }
        contacts_ = cb_contacts_create(&options_.allocator);
    }

    void play() {
        for (int frame = 0; frame < 5; frame++) {
            update();
            if (random_.chance(0.7)) {
                check_pairs();
            }
            if (options_.swept != 0) {
                check_swept();
            }
            for (int calls = random_.below(3); calls > 0; calls--) {
                make_questions();
                check_hits();
                check_rays();
                check_neighbours();
            }
            for (cb_index *index : indexes_) {
                CHECK(cb_validate(index) == CB_OK);
            }
            earlier_ = scene_.objects;
            scene_.change();
        }
        for (cb_index *index : indexes_) {
            cb_destroy(index);
        }
        cb_contacts_destroy(contacts_);
        CHECK(memory_.held == 0);
    }

  private:
    void append(std::vector<double> &numbers, const Place &place) const {
        numbers.insert(numbers.end(), place.begin(), place.begin() + scene_.dims);
    }

    [[nodiscard]] int32_t rows() const { return int32_t(scene_.objects.size()); }
    [[nodiscard]] int32_t asked() const { return int32_t(questions_.size()); }
    [[nodiscard]] const uint8_t *asking() const {
        return asking_.empty() ? nullptr : asking_.data();
    }

    void update() {
        std::vector<double> boxes;
        std::vector<uint8_t> layers;
        ids_.clear();
        for (const Object &object : scene_.objects) {
            append(boxes, object.box.low);
            append(boxes, object.box.high);
            ids_.push_back(object.id);
            layers.push_back(object.layer);
        }
        for (cb_index *index : indexes_) {
            CHECK(cb_set_collisions(index, scene_.masks.data(), int32_t(scene_.masks.size())) ==
                  CB_OK);
            if (scene_.doubles) {
                CHECK(cb_update_f64(index, boxes.data(), rows(), ids_.data(), layers.data()) ==
                      CB_OK);
            } else {
                const std::vector<float> floats(boxes.begin(), boxes.end());
                CHECK(cb_update_f32(index, floats.data(), rows(), ids_.data(), layers.data()) ==
                      CB_OK);
            }
            std::vector<double> held_boxes(boxes.size());
            std::vector<int64_t> held_ids(ids_.size());
            std::vector<uint8_t> held_layers(layers.size());
            int32_t n = 0;
            CHECK(cb_get_frame(index, 0, &n, held_boxes.data(), held_ids.data(),
                               held_layers.data()) == CB_OK);
            CHECK(n == rows() && held_boxes == boxes && held_ids == ids_ && held_layers == layers);
        }
    }

    void check_pairs() {
        const Pairs right = true_pairs(scene_);
        const int32_t *found = nullptr;
        int64_t count = 0;
        for (cb_index *index : indexes_) {
            if (!right.empty() && random_.chance(0.2)) {
                const Pair pair = right[random_.below(int64_t(right.size()))];
                check_candidates(index, pair);
            }
            CHECK(cb_pairs(index, &found, &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == right);
        }
        cb_contact_step step;
        CHECK(cb_contacts_advance(contacts_, found, count, ids_.data(), rows(), &step) == CB_OK);
        Pairs named;
        for (const auto &[a, b] : right) {
            named.emplace_back(std::minmax(ids_[a], ids_[b]));
        }
        std::sort(named.begin(), named.end());
        CHECK(sorted_pairs(step.pairs, step.pair_count) == named);
        CHECK(sorted_pairs(step.began, step.began_count) == without(named, touching_));
        CHECK(sorted_pairs(step.ended, step.ended_count) == without(touching_, named));
        touching_ = named;
    }

    static void check_candidates(cb_index *index, Pair pair) {
        const int32_t *found = nullptr;
        const double *cells = nullptr;
        int64_t count = 0;
        CHECK(cb_candidates(index, int32_t(pair.first), &found, &count) == CB_OK);
        CHECK(std::count(found, found + count, pair.second) > 0);
        CHECK(cb_cells(index, &cells, &count) == CB_OK);
    }

    void check_swept() {
        const auto right = true_touches(scene_, earlier_);
        for (cb_index *index : indexes_) {
            const int32_t *found = nullptr;
            const double *times = nullptr;
            int64_t count = 0;
            CHECK(cb_swept_pairs(index, &found, &times, &count) == CB_OK);
            std::vector<std::pair<Pair, double>> touches(count);
            for (int64_t k = 0; k < count; k++) {
                touches[k] = {{found[2 * k], found[2 * k + 1]}, times[k]};
            }
            std::sort(touches.begin(), touches.end());
            CHECK(touches == right);
        }
    }

    void make_questions() {
        const bool on_layers = random_.chance(0.5);
        questions_.assign(random_.chance(0.02) ? 520 : random_.one_of({0, 1, 2, 25}), {});
        asking_.clear();
        for (Question &question : questions_) {
            question.probe = scene_.any_probe();
            question.start = question.probe.low;
            question.end = scene_.any_probe().high;
            for (int axis = 0; axis < scene_.dims; axis++) {
                question.end[axis] =
                    random_.chance(0.2) ? question.start[axis] : question.end[axis];
            }
            if (rows() > 0 && random_.chance(0.9)) {
                const Box &reached = scene_.objects[random_.below(rows())].box;
                question.radius = std::min(distance(question.start, reached), DBL_MAX);
            }
            if (on_layers) {
                asking_.push_back(scene_.any_layer());
                question.layer = asking_.back();
            }
        }
    }

    void check_hits() {
        std::vector<double> probes;
        std::vector<double> points;
        std::vector<double> radii;
        Pairs overlapping;
        Pairs within;
        for (int32_t k = 0; k < asked(); k++) {
            const Question &question = questions_[k];
            append(probes, question.probe.low);
            append(probes, question.probe.high);
            append(points, question.start);
            radii.push_back(question.radius);
            for (int32_t row = 0; row < rows(); row++) {
                const Object &object = scene_.objects[row];
                const bool counts = collide(scene_, question.layer, object.layer);
                if (counts && overlap(question.probe, object.box)) {
                    overlapping.emplace_back(k, row);
                }
                if (counts && distance(question.start, object.box) <= question.radius) {
                    within.emplace_back(k, row);
                }
            }
        }
        for (cb_index *index : indexes_) {
            const int32_t *found = nullptr;
            int64_t count = 0;
            CHECK(cb_query(index, probes.data(), asked(), asking(), &found, &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == overlapping);
            CHECK(cb_within(index, points.data(), radii.data(), asked(), asking(), &found,
                            &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == within);
        }
    }

    void check_rays() {
        std::vector<double> starts;
        std::vector<double> ends;
        std::vector<int32_t> right_rows(asked(), -1);
        std::vector<double> right_times(asked(), HUGE_VAL);
        for (int32_t k = 0; k < asked(); k++) {
            append(starts, questions_[k].start);
            append(ends, questions_[k].end);
            for (int32_t row = 0; row < rows(); row++) {
                const Object &object = scene_.objects[row];
                const double time = time_of_hit(questions_[k].start, questions_[k].end, object.box);
                if (time < right_times[k] && collide(scene_, questions_[k].layer, object.layer)) {
                    right_rows[k] = row;
                    right_times[k] = time;
                }
            }
        }
        for (cb_index *index : indexes_) {
            std::vector<int32_t> found(asked());
            std::vector<double> times(asked());
            CHECK(cb_raycast(index, starts.data(), ends.data(), asked(), asking(), found.data(),
                             times.data()) == CB_OK);
            CHECK(times == right_times);
            CHECK(found == right_rows);
        }
    }

    // Two squares can differ while their roots do not, so of boxes that tie, any is accepted here.
    void check_neighbours() {
        const int32_t k = random_.one_of({1, 3, 8, 20, 100});
        std::vector<double> points;
        std::vector<double> right;
        for (const Question &question : questions_) {
            append(points, question.start);
            std::vector<double> all(k, HUGE_VAL);
            for (const Object &object : scene_.objects) {
                if (collide(scene_, question.layer, object.layer)) {
                    all.push_back(distance(question.start, object.box));
                }
            }
            std::partial_sort(all.begin(), all.begin() + k, all.end());
            right.insert(right.end(), all.begin(), all.begin() + k);
        }
        std::vector<int32_t> first_found;
        for (cb_index *index : indexes_) {
            std::vector<int32_t> found(right.size());
            std::vector<double> distances(right.size());
            CHECK(cb_nearest(index, points.data(), asked(), k, asking(), found.data(),
                             distances.data()) == CB_OK);
            CHECK(distances == right);
            CHECK(first_found.empty() || found == first_found);
            first_found = found;
        }
        for (size_t at = 0; at < right.size(); at++) {
            const Question &question = questions_[at / k];
            const int32_t row = first_found[at];
            const auto *own = &first_found[at / k * k];
            CHECK(row >= 0 || right[at] == HUGE_VAL);
            CHECK(row < 0 || distance(question.start, scene_.objects[row].box) == right[at]);
            CHECK(row < 0 || collide(scene_, question.layer, scene_.objects[row].layer));
            CHECK(row < 0 || std::count(own, own + k, row) == 1);
        }
    }

    Random random_;
    Scene scene_;
    Memory memory_;
    cb_options options_{};
    std::vector<cb_index *> indexes_;
    cb_contacts *contacts_ = nullptr;
    std::vector<Object> earlier_;
    std::vector<int64_t> ids_;
    Pairs touching_;
    std::vector<Question> questions_;
    std::vector<uint8_t> asking_;
};

} // namespace

int main(int argc, char **argv) {
    return play_seeds(argc, argv, [](uint64_t seed) { Game(seed).play(); });
}
