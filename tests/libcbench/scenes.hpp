// Seeded random scenes for the fuzzer: crowds of unlike sizes, shapes and places, which change.
#pragma once

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

// The standard's distributions differ between libraries, so this uses only its engine.
class Random {
  public:
    explicit Random(uint64_t seed) : engine_(seed) {}

    uint64_t bits() { return engine_(); }
    int below(int64_t count) { return int(engine_() % uint64_t(count)); }
    double share() { return double(engine_() >> 11) * 0x1p-53; }
    bool chance(double probability) { return share() < probability; }

    template <class T> T one_of(std::initializer_list<T> values) {
        return values.begin()[below(int64_t(values.size()))];
    }

  private:
    std::mt19937_64 engine_;
};

struct Box {
    std::array<double, 3> low{};
    std::array<double, 3> high{};
};

struct Object {
    Box box;
    int64_t id = 0;
    uint8_t layer = 0;
};

class Scene {
  public:
    int dims;
    bool doubles;
    std::vector<Object> objects;
    std::vector<uint64_t> masks;

    explicit Scene(Random &random)
        : dims(2 + random.below(2)), doubles(random.chance(0.5)), random_(random),
          is_whole_(random.chance(0.4)), is_wild_(random.chance(0.2)),
          counts_ids_(random.chance(0.5)) {
        choose_collisions(random.one_of({0, 0, 2, 2, 3, 5, 64}));
        const double scale = is_whole_
                                 ? 1
                                 : random.one_of({1.0, 1.0, 1e-30, 1e30, doubles ? 1e-200 : 0.1,
                                                  doubles ? 1e200 : 7});
        for (int k = 1 + random.below(4); k > 0; k--) {
            crowds_.push_back(make_crowd(scale));
            for (int count = random.one_of({0, 1, 7, 40, 150, 600}); count > 0; count--) {
                objects.push_back(make_object(crowds_.back()));
            }
        }
    }

    void change() {
        const double moving = random_.one_of({0.0, 0.02, 0.02, 0.1, 1.0});
        const double reach = random_.one_of({0.3, 3.0, 100.0}) * crowds_[0].size[0];
        const bool together = random_.chance(0.4);
        const double replaced = random_.one_of({0.0, 0.0, 0.02});
        const bool turns = random_.chance(0.15);
        std::vector<Object> next;
        for (Object object : objects) {
            if (turns) {
                std::swap(object.box.low[0], object.box.low[1]);
                std::swap(object.box.high[0], object.box.high[1]);
            }
            if (random_.chance(moving)) {
                const int way = int(object.id % 3);
                for (int axis = 0; axis < dims; axis++) {
                    const double step =
                        reach * (together ? way * (axis + 1) : random_.share() - 0.5);
                    object.box.low[axis] = stored(object.box.low[axis] + step);
                    object.box.high[axis] = stored(object.box.high[axis] + step);
                }
            }
            if (random_.chance(replaced)) {
                object.layer = any_layer();
            }
            if (!random_.chance(replaced)) {
                next.push_back(object);
            }
            if (random_.chance(replaced)) {
                next.push_back(make_object(any_crowd()));
            }
        }
        for (int swaps = random_.one_of({0, 0, 0, 3, 2000}); swaps > 0 && !next.empty(); swaps--) {
            std::swap(next[random_.below(int64_t(next.size()))],
                      next[random_.below(int64_t(next.size()))]);
        }
        objects = std::move(next);
        if (random_.chance(0.1)) {
            choose_collisions(int(masks.size()));
        }
    }

    uint8_t any_layer() {
        return uint8_t(random_.below(masks.empty() ? 64 : int64_t(masks.size())));
    }

    // Its sides may be those of an object, or numbers that the scene's precision cannot hold.
    Box any_probe() {
        Box box = make_object(any_crowd()).box;
        for (int axis = 0; axis < dims; axis++) {
            if (!objects.empty() && random_.chance(0.3)) {
                box.low[axis] = objects[random_.below(int64_t(objects.size()))].box.high[axis];
            }
            if (random_.chance(0.2)) {
                box.high[axis] *= 1 - 1e-12;
            }
            if (box.low[axis] > box.high[axis]) {
                std::swap(box.low[axis], box.high[axis]);
            }
        }
        return box;
    }

  private:
    struct Crowd {
        std::array<double, 3> centre, spread, size;
        uint8_t layer;
        bool is_varied;
    };

    const Crowd &any_crowd() { return crowds_[random_.below(int64_t(crowds_.size()))]; }

    Crowd make_crowd(double scale) {
        Crowd crowd{{}, {}, {}, any_layer(), random_.chance(0.5)};
        const double unit = scale * random_.one_of({1.0, 1.0, 1.0, 0.01, 30.0});
        const double spread = random_.one_of({0.0, 10.0, 60.0, 60.0, 400.0, 1e5});
        const double far = random_.one_of({0.0, 0.0, 0.0, -1e7, 1e13});
        for (int axis = 0; axis < 3; axis++) {
            crowd.centre[axis] = unit * far * random_.below(2);
            crowd.spread[axis] = unit * spread * random_.one_of({1.0, 1.0, 1.0, 0.0});
            crowd.size[axis] = unit * random_.one_of({0.0, 2.0, 2.0, 2.0, 5.0, 200.0});
        }
        return crowd;
    }

    Object make_object(const Crowd &crowd) {
        Object object;
        object.id = counts_ids_ ? next_id_++ : int64_t(random_.bits());
        object.layer = random_.chance(on_own_layer_) ? crowd.layer : any_layer();
        for (int axis = 0; axis < dims; axis++) {
            const double growth = crowd.is_varied ? 0.3 / std::sqrt(random_.share() + 1e-6) : 1;
            double low = crowd.centre[axis] + crowd.spread[axis] * (random_.share() - 0.5);
            const double high = low + crowd.size[axis] * growth;
            if (is_wild_ && random_.chance(0.02)) {
                low = random_.one_of({-DBL_MAX, DBL_MAX, 5e-324, 1e-45, -0.0, 1e160, -1e25});
            }
            object.box.low[axis] = stored(std::min(low, high));
            object.box.high[axis] = stored(random_.chance(0.5) ? std::max(low, high) : high);
        }
        return object;
    }

    [[nodiscard]] double stored(double value) const {
        const double most = doubles ? DBL_MAX : FLT_MAX;
        value = std::clamp(is_whole_ ? std::floor(value) : value, -most, most);
        return doubles ? value : float(value);
    }

    void choose_collisions(int layers) {
        const double share = random_.one_of({0.2, 0.5, 0.9});
        masks.assign(layers, 0);
        for (int a = 0; a < layers; a++) {
            for (int b = 0; b <= a; b++) {
                if (random_.chance(share)) {
                    masks[a] |= uint64_t{1} << b;
                    masks[b] |= uint64_t{1} << a;
                }
            }
        }
    }

    Random &random_;
    bool is_whole_;
    bool is_wild_;
    bool counts_ids_;
    double on_own_layer_ = random_.one_of({0.9, 1.0}); // With 1, other layers come only later.
    int64_t next_id_ = -50;
    std::vector<Crowd> crowds_;
};
