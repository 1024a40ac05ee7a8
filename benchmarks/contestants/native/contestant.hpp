// What the C++ contestants share, on top of the protocol header that users get.
#pragma once
#include <array>
#include <iostream>

#include "cbench_protocol.hpp"

struct Contestant : cbench_protocol::Strategy {
    // A box as a game would hold it. In 2D it lies at z = 0.
    struct Object {
        std::array<float, 3> low{}, high{};
        int layer = 0;

        Object() = default;
        explicit Object(const Box &box)
            : low{float(box.xmin), float(box.ymin), float(box.zmin)},
              high{float(box.xmax), float(box.ymax), float(box.zmax)}, layer(box.layer) {}

        [[nodiscard]] bool overlaps(const Object &other) const {
            bool overlap = true;
            for (int axis = 0; axis < 3; axis++) {
                overlap &= low[axis] <= other.high[axis] && other.low[axis] <= high[axis];
            }
            return overlap;
        }
    };

    // A segment, and the first object that it has been found to hit.
    struct Ray {
        std::array<float, 3> start, end;
        int layer;
        Hit hit{-1, 2};

        Ray(const Point &from, const Point &to, int ray_layer)
            : start{float(from.x), float(from.y), float(from.z)},
              end{float(to.x), float(to.y), float(to.z)}, layer(ray_layer) {}

        void test_object(const Object &object, int id) {
            double enter = 0, leave = 1;
            for (int axis = 0; axis < 3; axis++) {
                const double from = start[axis], step = end[axis] - from;
                const double a = (object.low[axis] - from) / step;
                const double b = (object.high[axis] - from) / step;
                if (step != 0) {
                    enter = std::max(enter, std::min(a, b));
                    leave = std::min(leave, std::max(a, b));
                } else if (from < object.low[axis] || from > object.high[axis]) {
                    return;
                }
            }
            if (enter <= leave && enter < hit.value && collides(layer, object.layer)) {
                hit = {id, enter};
            }
        }
    };

    // Sets an item of a list that grows as needed.
    template <class Item> static void put(std::vector<Item> &items, int index, const Item &item) {
        if (size_t(index) >= items.size()) {
            items.resize(size_t(index) + 1);
        }
        items[index] = item;
    }

    static void add_pair(Ids &found, int first, int second) {
        found.push_back(first);
        found.push_back(second);
    }
};

inline std::string dotted(int major, int minor, int patch) {
    return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

template <class Implementation>
int serve(int argc, char **argv, const std::string &dims, const std::string &version) {
    if (argc > 1 && std::string(argv[1]) == "--version") {
        std::cout << version << '\n';
        return 0;
    }
    return cbench_protocol::serve<Implementation>("dtypes=float32 layers dims=" + dims);
}
