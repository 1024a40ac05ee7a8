// Brute force that declares `wrap`, and tests circles itself. It learns the periods in set_world().
#include <cmath>
#include <map>

#include "cbench_protocol.hpp"

struct Mine : cbench_protocol::Strategy {
    std::map<int, Box> held;
    double width = 0, height = 0;

    void set_world(const Box &world) {
        if (!held.empty()) {
            abort();
        }
        width = wraps(0) ? world.xmax - world.xmin : 0;
        height = wraps(1) ? world.ymax - world.ymin : 0;
    }
    void insert(int id, const Box &box) { held[id] = box; }
    void remove(int id, const Box &) { held.erase(id); }

    static double shortest(double way, double period) {
        return std::abs(period > 0 ? way - std::rint(way / period) * period : way);
    }
    // These are all twice the true lengths.
    [[nodiscard]] double across(const Box &a, const Box &b) const {
        return shortest(a.xmin + a.xmax - b.xmin - b.xmax, 2 * width);
    }
    [[nodiscard]] double down(const Box &a, const Box &b) const {
        return shortest(a.ymin + a.ymax - b.ymin - b.ymax, 2 * height);
    }
    static double diameter(const Box &a) { return std::min(a.xmax - a.xmin, a.ymax - a.ymin); }

    void query(const Box &a, Ids &found) {
        for (const auto &[id, b] : held) {
            if (across(a, b) <= a.xmax - a.xmin + b.xmax - b.xmin &&
                down(a, b) <= a.ymax - a.ymin + b.ymax - b.ymin) {
                found.push_back(id);
            }
        }
    }
    void circle_pairs(Ids &found) {
        for (const auto &[i, a] : held) {
            for (const auto &[j, b] : held) {
                const double x = across(a, b), y = down(a, b), reach = diameter(a) + diameter(b);
                if (i < j && x * x + y * y <= reach * reach) {
                    found.insert(found.end(), {i, j});
                }
            }
        }
    }
};

int main() { return cbench_protocol::serve<Mine>("dims=2 wrap"); }
