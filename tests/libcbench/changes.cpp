// Objects are inserted, moved and removed between questions of every kind. Each answer is compared
// with brute force, and with that of a new index which is given the same objects all at once.
//
// All coordinates are small whole numbers, so the brute force is exact, and ties are common.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "checks.hpp"
#include "scenes.hpp"

namespace {

using Rows = std::vector<int32_t>;
using Triple = std::array<double, 3>;

struct Thing {
    cb_shape shape;
    uint8_t layer;
    int32_t row;
};

// A hit names its object by age, so that two indexes can be compared.
using CastHit = std::tuple<int, double, Triple, Triple, int>;

class Session {
  public:
    explicit Session(uint64_t seed) : random_(seed) {
        dims_ = 2 + below(2);
        side_ = 24 << below(3);
        wrap_ = below(3) == 0 ? 1 + below((1 << dims_) - 1) : 0;
        has_circles_ = below(2) == 0;
        options_.allocator = memory_.allocator();
        options_.swept = int(below(3) == 0);
        const std::vector<int> sets = instruction_sets();
        options_.simd = sets[below(int(sets.size()))];
        index_ = create();
    }

    void play() {
        for (int step = 0; step < 60; step++) {
            if (step == 0 ? below(2) == 0 : below(40) == 0) {
                replace_all();
            }
            for (int changes = 1 + below(step % 7 == 0 ? 120 : 3); changes > 0; changes--) {
                change();
            }
            ask();
        }
        cb_destroy(index_);
        CHECK(memory_.held == 0);
    }

  private:
    int below(int count) { return int(random_.share() * count); }
    double coordinate() { return below(side_ * 3 / 2) - side_ / 4.0; }

    cb_index *create() {
        const double flat[] = {0, 0, double(side_), double(side_)};
        const double solid[] = {0, 0, 0, double(side_), double(side_), double(side_)};
        cb_index *index = cb_create_with(dims_, &options_, nullptr);
        CHECK(cb_set_world(index, dims_ == 2 ? flat : solid, wrap_) == CB_OK);
        CHECK(cb_set_collisions(index, MASKS, 3) == CB_OK);
        return index;
    }

    cb_shape any_shape(int least_size = 0) {
        cb_shape shape{};
        shape.radius = has_circles_ && below(3) == 0 ? 1 + below(5) : 0;
        for (int axis = 0; axis < dims_; axis++) {
            const int size = least_size + below(below(40) == 0 ? 2 * side_ : 6);
            shape.box[axis] = coordinate();
            shape.box[dims_ + axis] = shape.box[axis] + (shape.radius > 0 ? 0 : size);
        }
        return shape;
    }

    void give_all(cb_index *index) const {
        std::vector<cb_shape> shapes;
        std::vector<uint8_t> layers;
        for (const Thing &thing : things_) {
            shapes.push_back(thing.shape);
            layers.push_back(thing.layer);
        }
        CHECK(cb_update_shapes(index, shapes.data(), count(), nullptr, layers.data()) == CB_OK);
    }

    void replace_all() {
        things_.resize(below(150));
        for (int32_t row = 0; row < count(); row++) {
            things_[row] = {any_shape(), uint8_t(below(3)), row};
        }
        give_all(index_);
    }

    // A call that lacks memory must change nothing, and must work once there is some.
    template <class Call> void call(const Call &attempt) {
        memory_.allowed = below(4) == 0 ? memory_.requests + below(3) : INT64_MAX;
        const int status = attempt();
        memory_.allowed = INT64_MAX;
        CHECK(status == CB_OK || (status == CB_NO_MEMORY && attempt() == CB_OK));
    }

    void change() {
        const int kind = below(10);
        if (things_.empty() || kind < 3) {
            Thing thing{any_shape(), uint8_t(below(3)), 0};
            call([&] {
                return thing.shape.radius > 0
                           ? cb_insert_shape(index_, &thing.shape, thing.layer, &thing.row)
                           : cb_insert(index_, thing.shape.box, thing.layer, &thing.row);
            });
            CHECK(age_of(thing.row) == count());
            things_.push_back(thing);
            return;
        }
        const int age = below(count());
        Thing &thing = things_[age];
        if (kind < 5) {
            call([&] { return cb_remove(index_, thing.row); });
            CHECK(cb_remove(index_, thing.row) == CB_BAD_ARGUMENT);
            things_.erase(things_.begin() + age);
        } else if (kind == 5) {
            thing.layer = uint8_t(below(3));
            call([&] { return cb_set_layer(index_, thing.row, thing.layer); });
        } else {
            thing.shape = kind == 6 ? any_shape() : moved(thing.shape, any_move(2));
            call([&] { return cb_move_shape(index_, thing.row, &thing.shape); });
        }
    }

    Triple any_move(int longest) {
        Triple move{};
        for (int axis = 0; axis < dims_; axis++) {
            move[axis] = below(4) == 0 ? 0 : below(2 * longest + 1) - longest;
        }
        return move;
    }

    [[nodiscard]] cb_shape moved(cb_shape shape, const Triple &move, double time = 1) const {
        for (int side = 0; side < 2 * dims_; side++) {
            shape.box[side] += time * move[side % dims_];
        }
        return shape;
    }

    [[nodiscard]] int width() const { return 2 * dims_; }
    [[nodiscard]] int32_t count() const { return int32_t(things_.size()); }

    [[nodiscard]] int age_of(int32_t row) const {
        const auto has_row = [row](const Thing &thing) { return thing.row == row; };
        return int(std::find_if(things_.begin(), things_.end(), has_row) - things_.begin());
    }

    // This is the greatest gap along an axis if that is negative, and otherwise the distance.
    [[nodiscard]] double separation(const cb_shape &a, const cb_shape &b) const {
        double sum = 0;
        double widest = -HUGE_VAL;
        for (int axis = 0; axis < dims_; axis++) {
            const int max_laps = (wrap_ >> axis & 1) != 0 ? 30 : 0;
            double gap = HUGE_VAL;
            for (int laps = -max_laps; laps <= max_laps; laps++) {
                gap = std::min(gap, std::max(a.box[axis] + laps * side_ - b.box[dims_ + axis],
                                             b.box[axis] - laps * side_ - a.box[dims_ + axis]));
            }
            sum += gap > 0 ? gap * gap : 0;
            widest = std::max(gap, widest);
        }
        return (widest < 0 ? widest : std::sqrt(sum)) - (a.radius + b.radius);
    }

    [[nodiscard]] bool is_wanted(int age) const {
        return (filter_.layers >> things_[age].layer & 1) != 0 && age != excluded_age_;
    }

    void ask() {
        fresh_ = create();
        give_all(fresh_);
        filter_ = {};
        filter_.layers = below(2) == 0 ? ~uint64_t{0} : uint64_t(below(8));
        for (uint8_t &response : responses_) {
            response = uint8_t(below(2) == 0 ? CB_SLIDE : below(CB_ASK));
        }
        excluded_age_ = things_.empty() || below(2) == 0 ? -1 : below(count());
        excluded_row_ = excluded_age_ < 0 ? -1 : things_[excluded_age_].row;
        filter_.excluded_count = 1;
        fresh_filter_ = filter_;
        filter_.excluded = &excluded_row_;
        fresh_filter_.excluded = &excluded_age_;
        check_overlaps();
        check_nearest();
        check_cast(true);
        check_cast(false);
        check_slide();
        if (!has_circles_) {
            check_batches();
        }
        if (below(8) == 0) {
            check_pairs();
        }
        if (options_.swept != 0 && below(8) == 0) {
            check_swept_pairs();
        }
        CHECK(cb_validate(index_) == CB_OK);
        cb_destroy(fresh_);
    }

    void check_overlaps() {
        const cb_shape probe = any_shape();
        Rows right;
        for (int age = 0; age < count(); age++) {
            if (is_wanted(age) && separation(probe, things_[age].shape) <= 0) {
                right.push_back(things_[age].row);
            }
        }
        const int32_t *rows = nullptr;
        int32_t found = 0;
        call([&] { return cb_find_overlaps(index_, &probe, &filter_, &rows, &found); });
        CHECK(Rows(rows, rows + found) == right);
    }

    cb_shape any_point() {
        cb_shape point{};
        for (int axis = 0; axis < dims_; axis++) {
            point.box[axis] = point.box[dims_ + axis] = coordinate();
        }
        return point;
    }

    void check_nearest() {
        const cb_shape point = any_point();
        const int32_t k = 1 + below(12);
        const double reach = below(2) == 0 ? HUGE_VAL : below(20);
        std::vector<std::pair<double, int>> right;
        for (int age = 0; age < count(); age++) {
            const double distance = std::max(separation(point, things_[age].shape), 0.0);
            if (is_wanted(age) && distance <= reach) {
                right.emplace_back(distance, age);
            }
        }
        std::sort(right.begin(), right.end());
        const cb_neighbour *found = nullptr;
        int32_t found_count = 0;
        call([&] {
            return cb_find_nearest(index_, point.box, k, reach, &filter_, &found, &found_count);
        });
        CHECK(found_count == std::min(k, int32_t(right.size())));
        for (int32_t place = 0; place < found_count; place++) {
            CHECK(right[place] == std::make_pair(found[place].distance, age_of(found[place].row)));
        }
    }

    [[nodiscard]] std::vector<CastHit> hits_of(const cb_cast_result &result, bool is_fresh) const {
        std::vector<CastHit> hits;
        for (int32_t k = 0; k < result.count; k++) {
            const cb_cast_hit &hit = result.hits[k];
            hits.emplace_back(is_fresh ? hit.row : age_of(hit.row), hit.time,
                              Triple{hit.point[0], hit.point[1], hit.point[2]},
                              Triple{hit.normal[0], hit.normal[1], hit.normal[2]}, hit.response);
        }
        return hits;
    }

    // Each hit must be a touch. Whatever a sample of the path lies inside must have been hit.
    void check_cast(bool is_ray) {
        const cb_shape mover = is_ray ? any_point() : any_shape(1);
        const Triple move = any_move(below(3) == 0 ? 3 * side_ : 8);
        const cb_shape end = moved(mover, move);
        const auto cast = [&](cb_index *index, int flags) {
            const cb_filter *filter = index == fresh_ ? &fresh_filter_ : &filter_;
            cb_cast_result result{};
            call([&] {
                return is_ray ? cb_cast_ray(index, mover.box, end.box, flags, filter, &result)
                              : cb_cast_shape(index, &mover, move.data(), flags, filter, &result);
            });
            return hits_of(result, index == fresh_);
        };
        std::vector<CastHit> hits = cast(index_, CB_ALL_HITS);
        CHECK(hits == cast(fresh_, CB_ALL_HITS));
        std::vector<double> times(count(), HUGE_VAL);
        for (const auto &[age, time, point, normal, response] : hits) {
            const double gap = separation(moved(mover, move, time), things_[age].shape);
            CHECK(is_wanted(age) && times[age] == HUGE_VAL && gap < 1e-6 &&
                  (time == 0 || gap > -1e-6));
            times[age] = time;
        }
        for (int age = 0; age < count(); age++) {
            for (int sample = 0; sample <= 16 && is_wanted(age); sample++) {
                const double gap =
                    separation(moved(mover, move, sample / 16.0), things_[age].shape);
                CHECK(gap > -1e-3 || times[age] <= sample / 16.0);
            }
        }
        hits.resize(std::min(hits.size(), size_t{1}));
        CHECK(cast(index_, CB_FIRST_HIT) == hits && cast(fresh_, CB_FIRST_HIT) == hits);
    }

    // A mover that has found a free place ends outside everything that is solid.
    void check_slide() {
        const cb_shape mover = any_shape(1);
        const Triple move = any_move(12);
        filter_.layer_responses = fresh_filter_.layer_responses = responses_;
        cb_cast_result result{};
        cb_cast_result fresh_result{};
        call([&] { return cb_slide(index_, &mover, move.data(), nullptr, &filter_, &result); });
        CHECK(cb_slide(fresh_, &mover, move.data(), nullptr, &fresh_filter_, &fresh_result) ==
              CB_OK);
        CHECK(hits_of(result, false) == hits_of(fresh_result, true));
        CHECK(std::equal(result.end.box, result.end.box + width(), fresh_result.end.box));
        bool began_free = true;
        bool ends_free = true;
        for (int age = 0; age < count(); age++) {
            if (is_wanted(age) && responses_[things_[age].layer] <= CB_BOUNCE) {
                began_free = began_free && separation(mover, things_[age].shape) >= 0;
                ends_free = ends_free && separation(result.end, things_[age].shape) > -1e-3;
            }
        }
        CHECK(ends_free || (wrap_ != 0 && !began_free));
    }

    [[nodiscard]] Rows ages_of(const int32_t *rows, int64_t length, int stride) const {
        Rows ages(rows, rows + length);
        for (int64_t k = stride - 1; k < length; k += stride) {
            ages[k] = ages[k] < 0 ? -1 : age_of(ages[k]);
        }
        return ages;
    }

    void check_batches() {
        const uint8_t layers[] = {uint8_t(below(3)), uint8_t(below(3))};
        std::vector<double> boxes;
        for (int k = 0; k < 2; k++) {
            const cb_shape probe = any_shape();
            boxes.insert(boxes.end(), probe.box, probe.box + width());
        }
        const double *points = boxes.data();
        const double *others = points + width();
        const double radii[] = {double(below(9)), double(below(9))};
        const auto answers = [&](cb_index *index) {
            std::vector<double> all;
            const auto note = [&](const int32_t *rows, int64_t length, int stride) {
                const Rows ages =
                    index == fresh_ ? Rows(rows, rows + length) : ages_of(rows, length, stride);
                all.insert(all.end(), ages.begin(), ages.end());
            };
            const int32_t *found = nullptr;
            const cb_hit *hits = nullptr;
            int64_t length = 0;
            int32_t rows[6];
            double keys[6];
            call([&] { return cb_query(index, points, 2, layers, &found, &length); });
            note(found, 2 * length, 2);
            call([&] { return cb_within(index, points, radii, 2, layers, &found, &length); });
            note(found, 2 * length, 2);
            call([&] { return cb_nearest(index, points, 2, 3, layers, rows, keys); });
            note(rows, 6, 1);
            all.insert(all.end(), keys, keys + 6);
            call([&] { return cb_raycast(index, points, others, 2, layers, rows, keys); });
            note(rows, 2, 1);
            all.insert(all.end(), keys, keys + 2);
            for (const auto cast : {cb_raycast_all, cb_boxcast}) {
                call([&] { return cast(index, points, others, 2, layers, &hits, &length); });
                for (int64_t k = 0; k < length; k++) {
                    note(&hits[k].row, 1, 1);
                    all.insert(all.end(), {double(hits[k].question), hits[k].time});
                }
            }
            return all;
        };
        CHECK(answers(index_) == answers(fresh_));
    }

    void check_pairs() {
        Rows right;
        for (int a = 0; a < count(); a++) {
            for (int b = a + 1; b < count(); b++) {
                if ((MASKS[things_[a].layer] >> things_[b].layer & 1) != 0 &&
                    separation(things_[a].shape, things_[b].shape) <= 0) {
                    right.insert(right.end(), {a, b});
                }
            }
        }
        const int32_t *rows = nullptr;
        int64_t pairs = 0;
        call([&] { return cb_pairs(index_, &rows, &pairs); });
        CHECK(ages_of(rows, 2 * pairs, 1) == right);
        CHECK(cb_pairs(fresh_, &rows, &pairs) == CB_OK && Rows(rows, rows + 2 * pairs) == right);
    }

    // One object moves between two calls. It meets whatever a sample of its path lies inside.
    void check_swept_pairs() {
        const int32_t *rows = nullptr;
        const double *times = nullptr;
        int64_t pairs = 0;
        CHECK(cb_swept_pairs(index_, &rows, &times, &pairs) == CB_OK);
        if (things_.empty()) {
            return;
        }
        const int mover = below(count());
        const cb_shape start = things_[mover].shape;
        const Triple move = any_move(10);
        things_[mover].shape = moved(start, move);
        CHECK(cb_move_shape(index_, things_[mover].row, &things_[mover].shape) == CB_OK);
        CHECK(cb_pairs(index_, &rows, &pairs) == CB_OK);
        CHECK(cb_swept_pairs(index_, &rows, &times, &pairs) == CB_OK);
        const Rows ages = ages_of(rows, 2 * pairs, 1);
        std::vector<double> first(count(), HUGE_VAL);
        for (int64_t k = 0; k < pairs; k++) {
            if (ages[2 * k] == mover || ages[2 * k + 1] == mover) {
                const int other = ages[2 * k] + ages[2 * k + 1] - mover;
                first[other] = times[k];
                CHECK(separation(moved(start, move, times[k]), things_[other].shape) < 1e-6);
            }
        }
        for (int age = 0; age < count(); age++) {
            const bool collides =
                age != mover && (MASKS[things_[mover].layer] >> things_[age].layer & 1) != 0;
            for (int sample = 0; sample <= 16 && collides; sample++) {
                CHECK(separation(moved(start, move, sample / 16.0), things_[age].shape) > -1e-3 ||
                      first[age] <= sample / 16.0);
            }
        }
    }

    static constexpr uint64_t MASKS[] = {0b111, 0b001, 0b101};

    Random random_;
    Memory memory_;
    cb_options options_{};
    int dims_;
    int side_;
    int wrap_;
    bool has_circles_;
    cb_index *index_;
    cb_index *fresh_ = nullptr;
    std::vector<Thing> things_; // The oldest comes first.
    cb_filter filter_{};
    cb_filter fresh_filter_{};
    uint8_t responses_[CB_MAX_LAYERS] = {};
    int32_t excluded_age_ = -1;
    int32_t excluded_row_ = -1;
};

} // namespace

int main(int argc, char **argv) {
    return play_seeds(argc, argv, [](uint64_t seed) { Session(seed).play(); });
}
