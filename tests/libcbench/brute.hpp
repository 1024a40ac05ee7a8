// The right answers, by testing everything.
#pragma once

#include <map>
#include <utility>

#include "scenes.hpp"

using Pair = std::pair<int64_t, int64_t>;
using Pairs = std::vector<Pair>;
using Place = std::array<double, 3>;

template <class Number> Pairs sorted_pairs(const Number *numbers, int64_t count) {
    Pairs pairs(count);
    for (int64_t k = 0; k < count; k++) {
        pairs[k] = {numbers[2 * k], numbers[2 * k + 1]};
    }
    std::sort(pairs.begin(), pairs.end());
    return pairs;
}

// A negative layer is that of a question which has none.
inline bool collide(const Scene &scene, int a, int b) {
    return a < 0 || scene.masks.empty() || (scene.masks[a] >> b & 1) != 0;
}

inline bool overlap(const Box &a, const Box &b) {
    for (int axis = 0; axis < 3; axis++) {
        if (a.low[axis] > b.high[axis] || b.low[axis] > a.high[axis]) {
            return false;
        }
    }
    return true;
}

inline double distance(const Place &point, const Box &box) {
    Place gaps{};
    for (int axis = 0; axis < 3; axis++) {
        gaps[axis] = std::abs(point[axis] - std::clamp(point[axis], box.low[axis], box.high[axis]));
    }
    // A power of two scales exactly, and brings the squares into range.
    const double longest = *std::max_element(gaps.begin(), gaps.end());
    const int exponent = longest > 0 && longest <= DBL_MAX ? std::ilogb(longest) : 0;
    double sum = 0;
    for (const double gap : gaps) {
        sum += std::scalbn(gap, -exponent) * std::scalbn(gap, -exponent);
    }
    return std::scalbn(std::sqrt(sum), exponent);
}

inline double time_of_hit(const Place &start, const Place &end, const Box &box) {
    double enter = 0;
    double leave = 1;
    for (int axis = 0; axis < 3; axis++) {
        const double step = end[axis] / 2 - start[axis] / 2;
        if (step == 0 && (start[axis] < box.low[axis] || start[axis] > box.high[axis])) {
            return HUGE_VAL;
        }
        if (step != 0) {
            enter = std::max(enter,
                             ((step > 0 ? box.low : box.high)[axis] / 2 - start[axis] / 2) / step);
            leave = std::min(leave,
                             ((step > 0 ? box.high : box.low)[axis] / 2 - start[axis] / 2) / step);
        }
    }
    return enter <= leave ? enter : HUGE_VAL;
}

inline Pairs true_pairs(const Scene &scene) {
    Pairs pairs;
    const auto &objects = scene.objects;
    for (size_t a = 0; a < objects.size(); a++) {
        for (size_t b = a + 1; b < objects.size(); b++) {
            if (overlap(objects[a].box, objects[b].box) &&
                collide(scene, objects[a].layer, objects[b].layer)) {
                pairs.emplace_back(a, b);
            }
        }
    }
    return pairs;
}

// The first argument of each two is the box before, and the second the box now.
inline double first_touch(const Box &a0, const Box &a1, const Box &b0, const Box &b1) {
    double first = 0;
    double last = 1;
    const auto needs = [&](double start, double end) {
        if (start < 0 && end < 0) {
            last = -1;
        } else if (start < 0) {
            first = std::max(first, start / (start - end));
        } else if (end < 0) {
            last = std::min(last, start / (start - end));
        }
    };
    for (int axis = 0; axis < 3 && first <= last; axis++) {
        needs(a0.high[axis] / 4 - b0.low[axis] / 4, a1.high[axis] / 4 - b1.low[axis] / 4);
        needs(b0.high[axis] / 4 - a0.low[axis] / 4, b1.high[axis] / 4 - a1.low[axis] / 4);
    }
    return first <= last ? first : HUGE_VAL;
}

inline std::vector<std::pair<Pair, double>> true_touches(const Scene &scene,
                                                         const std::vector<Object> &earlier) {
    std::map<int64_t, const Box *> by_id;
    for (const Object &object : earlier) {
        by_id[object.id] = &object.box;
    }
    const auto &objects = scene.objects;
    std::vector<const Box *> before(objects.size());
    for (size_t row = 0; row < objects.size(); row++) {
        before[row] = by_id[objects[row].id];
    }
    std::vector<std::pair<Pair, double>> touches;
    for (size_t a = 0; a < objects.size(); a++) {
        for (size_t b = a + 1; b < objects.size(); b++) {
            double time = overlap(objects[a].box, objects[b].box) ? 1 : HUGE_VAL;
            if (before[a] != nullptr && before[b] != nullptr) {
                time = first_touch(*before[a], objects[a].box, *before[b], objects[b].box);
            }
            if (time <= 1 && collide(scene, objects[a].layer, objects[b].layer)) {
                touches.emplace_back(Pair(a, b), time);
            }
        }
    }
    return touches;
}
