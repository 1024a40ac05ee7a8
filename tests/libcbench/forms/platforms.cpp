// A small platform game, a change at a time. Each form has the same one, and prints the same.
#include <iostream>
#include <string>

#include "cbench.h"

int main() try {
    enum : uint8_t { ACTOR, WALL, PICKUP };
    cb::Broadphase<2, double> broadphase;
    broadphase.set_colliding(WALL, WALL, false);
    broadphase.set_colliding(WALL, PICKUP, false);

    std::vector<std::string> names = {"gone", "floor", "ledge", "coin", "player"};
    const char *const responses[] = {"slide", "stop", "bounce", "pass", "one-way"};
    const int32_t gone = broadphase.insert({{0, 0}, {1, 1}});
    broadphase.insert({{0, 100}, {200, 110}}, WALL);
    const int32_t ledge = broadphase.insert({{40, 50}, {80, 54}}, WALL);
    const int32_t coin = broadphase.insert_circle({54, 36}, 2, PICKUP);
    const int32_t player = broadphase.insert({{10, 80}, {18, 88}}, ACTOR);

    const auto go = [&](const char *title, double x, double y, double dx, double dy, auto respond) {
        broadphase.move(player, {{x, y}, {x + 8, y + 8}});
        const auto [position, hits] = broadphase.slide(player, {dx, dy}, respond);
        std::cout << title << " " << position[0] << " " << position[1] << ":";
        for (const cb::RayHit &hit : hits) {
            std::cout << " " << names[hit.row] << " " << responses[int(hit.response)] << " "
                      << hit.normal[0] << " " << hit.normal[1];
        }
        std::cout << "\n";
    };
    const auto by_kind = [&](int32_t other) {
        if (broadphase.query({0, 0}, {200, 200}).size() == 5 && other == ledge) {
            return cb::Response::OneWay;
        }
        return other == coin ? cb::Response::Pass : cb::Response::Slide;
    };
    const auto print_hits = [&](const char *title, const std::vector<cb::RayHit> &hits) {
        std::cout << title << ":";
        for (const cb::RayHit &hit : hits) {
            std::cout << " " << names[hit.row];
        }
        std::cout << "\n";
    };

    go("slide", 10, 84, 20, 20, cb::Response::Slide);
    go("stop", 10, 84, 20, 20, cb::Response::Stop);
    go("bounce", 10, 84, 20, 28, cb::Response::Bounce);
    go("up through", 50, 60, 0, -40, by_kind);
    go("down onto", 50, 20, 0, 40, by_kind);
    const cb::Filter others = cb::Filter().excluding(player);
    print_hits("walls", broadphase.raycast_all({54, 44}, {54, 200}, cb::Filter::on({WALL})));
    print_hits("all", broadphase.raycast_all({54, 44}, {54, 200}));
    print_hits("above", broadphase.raycast_all({54, 44}, {54, 0}, others));
    cb::RayHit hit = broadphase.raycast({54, 10}, {54, 200}, cb::Filter().excluding(gone));
    std::cout << "ray: " << names[hit.row] << " " << hit.normal[0] << " " << hit.normal[1] << "\n";
    hit = broadphase.boxcast({{70, 30}, {74, 40}}, {0, 40}, cb::Filter::on({WALL, PICKUP}));
    std::cout << "boxcast: " << names[hit.row] << " " << hit.time << "\n";
    hit = broadphase.circlecast({150, 85}, 5, {0, 20});
    std::cout << "circlecast: " << names[hit.row] << " " << hit.time << "\n";
    std::cout << "nearest: " << names[broadphase.nearest({54, 43}, 1, others)[0].row] << "\n";

    std::cout << "began " << broadphase.contacts().began.size();
    std::cout << ", then " << broadphase.contacts().began.size();
    broadphase.remove(ledge);
    std::cout << ", ended " << broadphase.contacts().ended.size() << "\n";

    // The newest object takes the row of the oldest, and still comes last.
    broadphase.remove(gone);
    names[broadphase.insert({{0, 90}, {4, 94}}, PICKUP)] = "late";
    broadphase.move(player, {{0, 92}, {8, 100}});
    const char *separator = "pairs: ";
    for (const cb::Pair pair : broadphase.pairs()) {
        std::cout << separator << names[pair.a] << " " << names[pair.b];
        separator = ", ";
    }
    std::cout << "\n";
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << "\n";
    return 1;
}
