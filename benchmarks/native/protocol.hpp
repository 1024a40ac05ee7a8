// The program's end of cbench's protocol, for a contestant with update(boxes) and pairs(found).
#pragma once
#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

struct Object {
    long long id;
    std::array<float, 3> low{}, high{}; // a 2D box lies at z = 0

    bool overlaps(const Object &other) const {
        bool meet = true;
        for (int axis = 0; axis < 3; axis++) {
            meet &= low[axis] <= other.high[axis] && other.low[axis] <= high[axis];
        }
        return meet;
    }
};
using Objects = std::vector<Object>;
using Pairs = std::vector<std::pair<int, int>>;

// A segment, and the first object that it has been found to hit.
struct Ray {
    std::array<float, 3> start{}, end{};
    int row = -1;
    double t = 2;

    void offer(const Object &object, int its_row) {
        double enter = 0, leave = 1;
        for (int axis = 0; axis < 3; axis++) {
            double from = start[axis], step = end[axis] - from;
            double a = (object.low[axis] - from) / step, b = (object.high[axis] - from) / step;
            if (step != 0) {
                enter = std::max(enter, std::min(a, b)), leave = std::min(leave, std::max(a, b));
            } else if (from < object.low[axis] || from > object.high[axis]) {
                return;
            }
        }
        if (enter <= leave && enter < t) {
            t = enter, row = its_row;
        }
    }
};

template <class Work> long long nanoseconds(Work work) {
    auto start = std::chrono::steady_clock::now();
    work();
    return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
}

inline Object read_object(const std::string &line, int dims) {
    Object object;
    const char *at = line.data(), *end = at + line.size();
    at = std::from_chars(at, end, object.id).ptr;
    for (int side = 0; side < 2 * dims; side++) {
        at = std::from_chars(at + 1, end, side < dims ? object.low[side] : object.high[side - dims])
                 .ptr;
    }
    return object;
}

inline std::string dotted(int major, int minor, int patch) {
    return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
}

// Contestant::receive turns the boxes into its own types, which is not timed.
template <class Contestant>
int serve(int argc, char **argv, const char *dims_taken, const std::string &version) {
    if (argc > 1 && std::string(argv[1]) == "--version") {
        std::cout << version << '\n';
        return 0;
    }
    std::ios::sync_with_stdio(false);
    std::cin.tie(nullptr);
    auto contestant = std::make_unique<Contestant>();
    Objects objects;
    Pairs found;
    int dims = 2;
    constexpr bool casts = requires(Contestant own, Ray ray) { own.cast(objects, ray); };
    std::cout.precision(17);
    for (std::string word, line; std::cin >> word; std::cout.flush()) {
        if (word == "cbench") {
            std::getline(std::cin, line);
            std::cout << "ready 2 jit=false dtypes=float32 dims=" << dims_taken
                      << (casts ? " raycast" : "") << '\n';
        } else if (word == "reset") {
            contestant = std::make_unique<Contestant>();
        } else if (word == "update") {
            int n;
            std::cin >> n >> dims;
            std::getline(std::cin, line);
            std::getline(std::cin, line); // the world
            objects.clear();
            while (n-- && std::getline(std::cin, line)) {
                objects.push_back(read_object(line, dims));
            }
            contestant->receive(objects, dims);
            auto took = nanoseconds([&] { contestant->update(objects); });
            std::cout << "updated " << took << '\n';
        } else if (word == "pairs") {
            found.clear();
            auto took = nanoseconds([&] { contestant->pairs(objects, found); });
            std::cout << "found " << found.size() << ' ' << took << '\n';
            for (auto [a, b] : found) {
                std::cout << a << ' ' << b << '\n';
            }
        } else if constexpr (casts) {
            int count;
            std::cin >> count;
            std::vector<Ray> rays(count);
            for (Ray &ray : rays) {
                for (int k = 0; k < 2 * dims; k++) {
                    std::cin >> (k < dims ? ray.start[k] : ray.end[k - dims]);
                }
            }
            auto took = nanoseconds([&] {
                for (Ray &ray : rays) {
                    contestant->cast(objects, ray);
                }
            });
            std::cout << "found " << count << ' ' << took << '\n';
            for (Ray &ray : rays) {
                std::cout << ray.row << ' ' << ray.t << '\n';
            }
        }
    }
    return 0;
}
