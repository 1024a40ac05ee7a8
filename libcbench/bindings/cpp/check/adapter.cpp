// Lets `cbench check` and `cbench run` drive this copy of the library.
#include <variant>

#include "../cbench.h"
#include "cbench_protocol.hpp"

class Adapter : public cbench_protocol::Strategy {
  public:
    void update(const Frame &frame) {
        if (frame.dims == 2 && frame.is_float32) {
            update_as<2, float>(frame);
        } else if (frame.dims == 2) {
            update_as<2, double>(frame);
#ifndef CB_ONLY_2D
        } else if (frame.is_float32) {
            update_as<3, float>(frame);
        } else {
            update_as<3, double>(frame);
#endif
        }
    }

    void pairs(Ids &found) {
        ask([&](auto &typed) {
            for (const cb::Pair pair : typed.broadphase.pairs()) {
                found.insert(found.end(), {pair.a, pair.b});
            }
        });
    }

    void circle_pairs(Ids &found) {
        ask([&](auto &typed) {
            for (const cb::Pair pair : typed.broadphase.circle_pairs()) {
                found.insert(found.end(), {pair.a, pair.b});
            }
        });
    }

    void query(const Box &box, Ids &found) {
        const Point low{box.xmin, box.ymin, box.zmin}, high{box.xmax, box.ymax, box.zmax};
        ask([&](auto &typed) {
            const auto &rows = typed.broadphase.query(typed.at(low), typed.at(high), box.layer);
            found.insert(found.end(), rows.begin(), rows.end());
        });
    }

    void within(const Point &point, double radius, int layer, Ids &found) {
        ask([&](auto &typed) {
            const auto &rows = typed.broadphase.within(typed.at(point), radius, layer);
            found.insert(found.end(), rows.begin(), rows.end());
        });
    }

    Hit raycast(const Point &start, const Point &end, int layer) {
        cb::RayHit hit{};
        ask([&](auto &typed) {
            hit = typed.broadphase.raycast(typed.at(start), typed.at(end), layer);
        });
        return {hit.row, hit.time};
    }

    void nearest(const Point &point, int k, int layer, Hit *found) {
        ask([&](auto &typed) {
            for (const cb::Neighbour each : typed.broadphase.nearest(typed.at(point), k, layer)) {
                *found++ = {each.row, each.distance};
            }
        });
    }

  private:
    // A game uses one dimension and precision, but cbench may send any of the four combinations.
    template <int DIMS, class Real> struct Typed {
        cb::Broadphase<DIMS, Real> broadphase;
        std::vector<typename cb::Broadphase<DIMS, Real>::Box> boxes;

        static std::array<double, DIMS> at(const Point &point) {
            if constexpr (DIMS == 2) {
                return {point.x, point.y};
            } else {
                return {point.x, point.y, point.z};
            }
        }
    };

    template <int DIMS, class Real> void update_as(const Frame &frame) {
        if (!std::holds_alternative<Typed<DIMS, Real>>(typed_)) {
            typed_.emplace<Typed<DIMS, Real>>();
        }
        auto &typed = std::get<Typed<DIMS, Real>>(typed_);
        for (int a = 0; a < frame.layer_count; a++) {
            for (int b = 0; b <= a; b++) {
                typed.broadphase.set_colliding(a, b, collides(a, b));
            }
        }
        std::array<bool, DIMS> wrap{};
        for (int axis = 0; axis < DIMS; axis++) {
            wrap[size_t(axis)] = wraps(axis);
        }
        const Box &world = frame.world;
        typed.broadphase.set_world(typed.at({world.xmin, world.ymin, world.zmin}),
                                   typed.at({world.xmax, world.ymax, world.zmax}), wrap);
        typed.boxes.resize(frame.boxes.size());
        layers_.resize(frame.boxes.size());
        for (size_t row = 0; row < frame.boxes.size(); row++) {
            const Box &box = frame.boxes[row];
            const auto low = typed.at({box.xmin, box.ymin, box.zmin});
            const auto high = typed.at({box.xmax, box.ymax, box.zmax});
            std::copy(low.begin(), low.end(), typed.boxes[row].min);
            std::copy(high.begin(), high.end(), typed.boxes[row].max);
            layers_[row] = uint8_t(box.layer);
        }
        typed.broadphase.update(typed.boxes, frame.ids, layers_);
    }

    template <class Question> void ask(Question question) { std::visit(question, typed_); }

#ifdef CB_ONLY_2D
    std::variant<Typed<2, float>, Typed<2, double>> typed_;
#else
    std::variant<Typed<2, float>, Typed<2, double>, Typed<3, float>, Typed<3, double>> typed_;
#endif
    std::vector<uint8_t> layers_;
};

int main() try {
    return cbench_protocol::serve<Adapter>("dims=2,3 layers wrap");
} catch (const std::exception &error) {
    fprintf(stderr, "%s\n", error.what());
    return 1;
}
