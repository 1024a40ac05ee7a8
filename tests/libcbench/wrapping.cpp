// Plays seeded scenes in worlds that wrap, and compares every answer with that of a plain world in
// which each box is laid out many times. Coordinates are quarters, so all arithmetic is exact, and
// very many boxes only just touch. Its arguments are the first seed and a count.
#include <tuple>

#include "brute.hpp"
#include "checks.hpp"

namespace {

using Hit = std::tuple<int32_t, double, int32_t>; // A question, a time or a distance, and a row.

Box moved(Box box, const Place &shift) {
    for (int axis = 0; axis < 3; axis++) {
        box.low[axis] += shift[axis];
        box.high[axis] += shift[axis];
    }
    return box;
}

Box hull(Box a, const Box &b) {
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = std::min(a.low[axis], b.low[axis]);
        a.high[axis] = std::max(a.high[axis], b.high[axis]);
    }
    return a;
}

Place middle(const Box &box) {
    return {(box.low[0] + box.high[0]) / 2, (box.low[1] + box.high[1]) / 2,
            (box.low[2] + box.high[2]) / 2};
}

class Game {
  public:
    explicit Game(uint64_t seed) : random_(seed) {
        cb_options options{};
        options.method = random_.below(3);
        options.swept = int(is_swept_);
        options.allocator = memory_.allocator();
        const double side = random_.one_of({2.0, 12.0, 25.0, 25.0, 90.0});
        std::vector<double> world(size_t{2} * dims_);
        for (int axis = 0; axis < dims_; axis++) {
            world_.low[axis] = world[axis] = random_.one_of({0.0, 0.0, -7.25, 1000.0});
            world_.high[axis] = world[dims_ + axis] = world[axis] + side + quarters(3);
        }
        for (const int simd : instruction_sets()) {
            options.simd = simd;
            indexes_.push_back(cb_create_with(dims_, &options, nullptr));
            CHECK(cb_set_world(indexes_.back(), world.data(), wrap_) == CB_OK);
            CHECK(cb_set_collisions(indexes_.back(), MASKS, 2) == CB_OK);
        }
        for (int count = random_.one_of({0, 1, 9, 60, 200}); count > 0; count--) {
            objects_.push_back({any_box(), next_id_++, any_layer()});
        }
    }

    void play() {
        for (int frame = 0; frame < 4; frame++) {
            update();
            check_pairs();
            if (is_swept_) {
                check_swept();
            }
            for (int question = 0; question < 6; question++) {
                const uint8_t layer = any_layer();
                check_hits(layer);
                check_neighbours(layer);
                check_ray(layer);
                check_boxcast(layer);
            }
            for (cb_index *index : indexes_) {
                CHECK(cb_validate(index) == CB_OK);
            }
            change();
        }
        for (cb_index *index : indexes_) {
            cb_destroy(index);
        }
        CHECK(memory_.held == 0);
    }

  private:
    static constexpr uint64_t MASKS[] = {3, 1};

    [[nodiscard]] int32_t rows() const { return int32_t(objects_.size()); }
    [[nodiscard]] bool wraps(int axis) const { return (wrap_ >> axis & 1) != 0; }
    [[nodiscard]] double length(int axis) const { return world_.high[axis] - world_.low[axis]; }
    [[nodiscard]] bool collide(int layer, int32_t row) const {
        return (MASKS[layer] >> objects_[row].layer & 1) != 0;
    }

    double quarters(double most) { return random_.below(int64_t(4 * most) + 1) / 4.0; }
    uint8_t any_layer() { return uint8_t(has_layers_ && random_.chance(0.5)); }

    Box any_box() {
        Box box;
        for (int axis = 0; axis < dims_; axis++) {
            const double laps = random_.chance(outside_) ? random_.one_of({-1, 1, 2, -40}) : 0;
            box.low[axis] = world_.low[axis] + quarters(length(axis)) - 1 + laps * length(axis);
            const double wide = random_.one_of({length(axis), quarters(length(axis) * 2.2)});
            box.high[axis] = box.low[axis] + (random_.chance(wide_) ? wide : quarters(2));
        }
        return box;
    }

    Place any_move() {
        Place move{};
        for (int axis = 0; axis < dims_; axis++) {
            const double most = random_.one_of({0.0, 3.0, 3.0, 3 * length(axis)});
            move[axis] = quarters(2 * most) - most;
        }
        return move;
    }

    void change() {
        earlier_.clear();
        const double moving = random_.one_of({0.0, 0.1, 1.0});
        for (Object &object : objects_) {
            earlier_[object.id] = object.box;
            if (random_.chance(moving)) {
                object.box = moved(object.box, any_move());
            }
            if (random_.chance(0.03)) {
                object = {any_box(), next_id_++, any_layer()};
            }
        }
        if (rows() > 0) {
            std::swap(objects_[0], objects_[random_.below(rows())]);
        }
    }

    [[nodiscard]] std::vector<double> sides_of(const Box &box) const {
        std::vector<double> sides(box.low.begin(), box.low.begin() + dims_);
        sides.insert(sides.end(), box.high.begin(), box.high.begin() + dims_);
        return sides;
    }

    void update() {
        std::vector<double> boxes;
        std::vector<int64_t> ids;
        std::vector<uint8_t> layers;
        for (const Object &object : objects_) {
            const std::vector<double> sides = sides_of(object.box);
            boxes.insert(boxes.end(), sides.begin(), sides.end());
            ids.push_back(object.id);
            layers.push_back(object.layer);
        }
        const std::vector<float> floats(boxes.begin(), boxes.end());
        for (cb_index *index : indexes_) {
            if (doubles_) {
                CHECK(cb_update_f64(index, boxes.data(), rows(), ids.data(), layers.data()) == 0);
            } else {
                CHECK(cb_update_f32(index, floats.data(), rows(), ids.data(), layers.data()) == 0);
            }
        }
    }

    // Every shift by whole laps that brings a box within `spare` laps of another.
    [[nodiscard]] std::vector<Place> shifts(const Box &box, const Box &other, int spare = 0) const {
        std::vector<Place> found{Place{}};
        for (int axis = 0; axis < dims_; axis++) {
            if (!wraps(axis)) {
                continue;
            }
            const double first = std::ceil((other.low[axis] - box.high[axis]) / length(axis));
            const double last = std::floor((other.high[axis] - box.low[axis]) / length(axis));
            std::vector<Place> longer;
            for (Place shift : found) {
                for (int laps = int(first) - spare; laps <= int(last) + spare; laps++) {
                    shift[axis] = laps * length(axis);
                    longer.push_back(shift);
                }
            }
            found = longer;
        }
        return found;
    }

    [[nodiscard]] bool meet(const Box &a, const Box &b) const {
        const std::vector<Place> all = shifts(a, b);
        return !all.empty() && overlap(moved(a, all[0]), b);
    }

    [[nodiscard]] double shortest(const Place &point, const Box &box) const {
        double least = HUGE_VAL;
        for (const Place &shift : shifts(box, {point, point}, 1)) {
            least = std::min(least, distance(point, moved(box, shift)));
        }
        return least;
    }

    [[nodiscard]] double radius_of(const Box &box) const {
        double radius = HUGE_VAL;
        for (int axis = 0; axis < dims_; axis++) {
            radius = std::min(radius, (box.high[axis] - box.low[axis]) / 2);
        }
        return radius;
    }

    void check_pairs() {
        Pairs boxes;
        Pairs circles;
        for (int32_t a = 0; a < rows(); a++) {
            for (int32_t b = a + 1; b < rows(); b++) {
                const Box &one = objects_[a].box;
                const Box &other = objects_[b].box;
                if (collide(objects_[a].layer, b) && meet(one, other)) {
                    boxes.emplace_back(a, b);
                    if (shortest(middle(one), {middle(other), middle(other)}) <=
                        radius_of(one) + radius_of(other)) {
                        circles.emplace_back(a, b);
                    }
                }
            }
        }
        const int32_t *found = nullptr;
        int64_t count = 0;
        for (cb_index *index : indexes_) {
            CHECK(cb_pairs(index, &found, &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == boxes);
            CHECK(cb_circle_pairs(index, &found, &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == circles);
            if (!boxes.empty()) {
                CHECK(cb_candidates(index, int32_t(boxes[0].first), &found, &count) == CB_OK);
                CHECK(std::count(found, found + count, boxes[0].second) > 0);
            }
        }
    }

    // Where an object was, if it came by the shortest way.
    [[nodiscard]] Box start_of(const Object &object) const {
        const Box &before = earlier_.at(object.id);
        Place shift{};
        for (int axis = 0; axis < dims_; axis++) {
            const double step = middle(object.box)[axis] - middle(before)[axis];
            shift[axis] = wraps(axis) ? std::rint(step / length(axis)) * length(axis) : 0;
        }
        return moved(before, shift);
    }

    [[nodiscard]] double touch_of(const Object &a, const Object &b) const {
        if (earlier_.count(a.id) == 0 || earlier_.count(b.id) == 0) {
            return meet(a.box, b.box) ? 1 : HUGE_VAL;
        }
        const Box from_a = start_of(a);
        const Box from_b = start_of(b);
        double first = HUGE_VAL;
        for (const Place &shift : shifts(hull(from_a, a.box), hull(from_b, b.box))) {
            first = std::min(first,
                             first_touch(moved(from_a, shift), moved(a.box, shift), from_b, b.box));
        }
        return first;
    }

    void check_swept() {
        std::vector<Hit> right;
        for (int32_t a = 0; a < rows(); a++) {
            for (int32_t b = a + 1; b < rows(); b++) {
                const double time = touch_of(objects_[a], objects_[b]);
                if (time <= 1 && collide(objects_[a].layer, b)) {
                    right.emplace_back(a, time, b);
                }
            }
        }
        std::sort(right.begin(), right.end());
        for (cb_index *index : indexes_) {
            const int32_t *found = nullptr;
            const double *times = nullptr;
            int64_t count = 0;
            CHECK(cb_swept_pairs(index, &found, &times, &count) == CB_OK);
            std::vector<Hit> touches(count);
            for (int64_t k = 0; k < count; k++) {
                touches[k] = {found[2 * k], times[k], found[2 * k + 1]};
            }
            std::sort(touches.begin(), touches.end());
            CHECK(touches == right);
        }
    }

    void check_hits(uint8_t layer) {
        const Box probe = any_box();
        const double radius = random_.one_of({0.0, 1.25, 5.0, quarters(length(0))});
        Pairs overlapping;
        Pairs within;
        for (int32_t row = 0; row < rows(); row++) {
            if (collide(layer, row) && meet(probe, objects_[row].box)) {
                overlapping.emplace_back(0, row);
            }
            if (collide(layer, row) && shortest(probe.low, objects_[row].box) <= radius) {
                within.emplace_back(0, row);
            }
        }
        for (cb_index *index : indexes_) {
            const int32_t *found = nullptr;
            int64_t count = 0;
            CHECK(cb_query(index, sides_of(probe).data(), 1, &layer, &found, &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == overlapping);
            CHECK(cb_within(index, probe.low.data(), &radius, 1, &layer, &found, &count) == CB_OK);
            CHECK(sorted_pairs(found, count) == within);
        }
    }

    // The rows for which `key_of` gives a finite number, in the order of that.
    template <class KeyOf> std::vector<Hit> in_order(uint8_t layer, const KeyOf &key_of) const {
        std::vector<Hit> hits;
        for (int32_t row = 0; row < rows(); row++) {
            const double key = key_of(objects_[row].box);
            if (collide(layer, row) && key < HUGE_VAL) {
                hits.emplace_back(0, key, row);
            }
        }
        std::sort(hits.begin(), hits.end());
        return hits;
    }

    void check_neighbours(uint8_t layer) {
        const Place point = any_box().low;
        const int32_t k = random_.one_of({1, 4, 70});
        auto right = in_order(layer, [&](const Box &box) { return shortest(point, box); });
        right.resize(k, {0, HUGE_VAL, -1});
        for (cb_index *index : indexes_) {
            std::vector<int32_t> found(k);
            std::vector<double> distances(k);
            CHECK(cb_nearest(index, point.data(), 1, k, &layer, found.data(), distances.data()) ==
                  CB_OK);
            for (int32_t place = 0; place < k; place++) {
                CHECK(right[place] == Hit(0, distances[place], found[place]));
            }
        }
    }

    static std::vector<Hit> listed(const cb_hit *hits, int64_t count) {
        std::vector<Hit> all(count);
        for (int64_t k = 0; k < count; k++) {
            all[k] = {hits[k].question, hits[k].time, hits[k].row};
        }
        return all;
    }

    void check_ray(uint8_t layer) {
        const Place start = any_box().low;
        const Place end = moved({start, start}, any_move()).low;
        const auto right = in_order(layer, [&](const Box &box) {
            double first = HUGE_VAL;
            for (const Place &shift : shifts(box, hull({start, start}, {end, end}))) {
                first = std::min(first, time_of_hit(start, end, moved(box, shift)));
            }
            return first;
        });
        for (cb_index *index : indexes_) {
            int32_t row = 0;
            double time = 0;
            CHECK(cb_raycast(index, start.data(), end.data(), 1, &layer, &row, &time) == CB_OK);
            CHECK(Hit(0, time, row) == (right.empty() ? Hit(0, HUGE_VAL, -1) : right[0]));
            const cb_hit *hits = nullptr;
            int64_t count = 0;
            CHECK(cb_raycast_all(index, start.data(), end.data(), 1, &layer, &hits, &count) == 0);
            CHECK(listed(hits, count) == right);
        }
    }

    // When a moving box first goes into another. To touch it is not enough.
    [[nodiscard]] double entry(const Box &mover, const Place &move, const Box &box) const {
        double enter = 0;
        double leave = 1;
        for (int axis = 0; axis < dims_; axis++) {
            const double from = box.low[axis] - mover.high[axis];
            const double to = box.high[axis] - mover.low[axis];
            if (move[axis] != 0) {
                enter = std::max(enter, std::min(from / move[axis], to / move[axis]));
                leave = std::min(leave, std::max(from / move[axis], to / move[axis]));
            } else if (from >= 0 || to <= 0) {
                return HUGE_VAL;
            }
        }
        return enter < leave ? enter : HUGE_VAL;
    }

    void check_boxcast(uint8_t layer) {
        Box mover = any_box();
        for (int axis = 0; axis < dims_; axis++) {
            mover.high[axis] += 0.25;
        }
        const Place move = any_move();
        const auto right = in_order(layer, [&](const Box &box) {
            double first = HUGE_VAL;
            for (const Place &shift : shifts(box, hull(mover, moved(mover, move)))) {
                first = std::min(first, entry(mover, move, moved(box, shift)));
            }
            return first;
        });
        for (cb_index *index : indexes_) {
            const cb_hit *hits = nullptr;
            int64_t count = 0;
            CHECK(cb_boxcast(index, sides_of(mover).data(), move.data(), 1, &layer, &hits,
                             &count) == CB_OK);
            std::vector<Hit> found = listed(hits, count);
            std::sort(found.begin(), found.end());
            CHECK(found == right);
        }
    }

    Random random_;
    int dims_ = 2 + random_.below(2);
    int wrap_ = random_.chance(0.5) ? (1 << dims_) - 1 : random_.below(1 << dims_);
    bool doubles_ = random_.chance(0.5);
    bool is_swept_ = random_.chance(0.3);
    bool has_layers_ = random_.chance(0.3);
    double outside_ = random_.one_of({0.0, 0.0, 0.05, 0.8});
    double wide_ = random_.one_of({0.0, 0.0, 0.02, 0.3});
    Box world_;
    Memory memory_;
    std::vector<cb_index *> indexes_;
    std::vector<Object> objects_;
    std::map<int64_t, Box> earlier_;
    int64_t next_id_ = 0;
};

// With numbers of any size, no answer can be named exactly. But each pair must come once, and those
// that overlap as they are given must be among them.
void play_wild_scene(uint64_t seed) {
    Random random(seed);
    const Scene scene(random);
    cb_options options{};
    options.swept = 1;
    cb_index *index = cb_create_with(scene.dims, &options, nullptr);
    const double side = random.one_of({1e-29, 0.7, 300.3, 1e6, 1e29});
    std::vector<double> world(scene.dims, side * random.one_of({0.0, -0.3, 5.0}));
    world.resize(size_t{2} * scene.dims, world[0] + side);
    std::vector<double> boxes;
    const auto n = int32_t(std::min<size_t>(scene.objects.size(), 200));
    for (int32_t row = 0; row < n; row++) {
        const Box &box = scene.objects[row].box;
        boxes.insert(boxes.end(), box.low.begin(), box.low.begin() + scene.dims);
        boxes.insert(boxes.end(), box.high.begin(), box.high.begin() + scene.dims);
    }
    const std::vector<float> floats(scene.doubles ? boxes.end() : boxes.begin(), boxes.end());
    CHECK(cb_set_world(index, world.data(), 1 + random.below(3)) == CB_OK);
    for (int frame = 0; frame < 2; frame++) {
        CHECK((scene.doubles ? cb_update_f64(index, boxes.data(), n, nullptr, nullptr)
                             : cb_update_f32(index, floats.data(), n, nullptr, nullptr)) == CB_OK);
    }
    const int32_t *rows = nullptr;
    const double *times = nullptr;
    int64_t count = 0;
    for (const bool swept : {false, true}) {
        CHECK((swept ? cb_swept_pairs(index, &rows, &times, &count)
                     : cb_pairs(index, &rows, &count)) == CB_OK);
        const Pairs found = sorted_pairs(rows, count);
        CHECK(std::adjacent_find(found.begin(), found.end()) == found.end());
        for (int32_t a = 0; a < n; a++) {
            for (int32_t b = a + 1; b < n; b++) {
                CHECK(!overlap(scene.objects[a].box, scene.objects[b].box) ||
                      std::binary_search(found.begin(), found.end(), Pair(a, b)));
            }
        }
    }
    std::vector<int32_t> nearest(n);
    std::vector<double> keys(n);
    const double *places = boxes.data();
    CHECK(cb_circle_pairs(index, &rows, &count) == CB_OK);
    CHECK(cb_query(index, places, n, nullptr, &rows, &count) == CB_OK && count >= n);
    CHECK(cb_nearest(index, places, n, 1, nullptr, nearest.data(), keys.data()) == CB_OK);
    CHECK(cb_raycast(index, places, places, n, nullptr, nearest.data(), keys.data()) == CB_OK);
    CHECK(cb_validate(index) == CB_OK);
    cb_destroy(index);
}

} // namespace

int main(int argc, char **argv) {
    return play_seeds(argc, argv, [](uint64_t seed) {
        Game(seed).play();
        play_wild_scene(seed);
    });
}
