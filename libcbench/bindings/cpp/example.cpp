// A ship flies through two rocks.
#include <iostream>

#include "cbench.h"

int main() try {
    enum : uint8_t { SHIP, ROCK };
    cb::Broadphase<2> broadphase;
    broadphase.set_colliding(ROCK, ROCK, false);

    const std::vector<int64_t> ids = {100, 200, 300};
    const std::vector<uint8_t> layers = {SHIP, ROCK, ROCK};
    std::vector<cb::Broadphase<2>::Box> boxes = {
        {{0, 0}, {4, 4}}, {{10, 0}, {20, 10}}, {{18, 0}, {30, 10}}};

    for (int frame = 0; frame < 3; frame++) {
        boxes[0].min[0] = 11.0F * float(frame);
        boxes[0].max[0] = boxes[0].min[0] + 4;
        broadphase.update(boxes, ids, layers);
        for (const cb::Pair pair : broadphase.pairs()) {
            std::cout << "frame " << frame << ": rows " << pair.a << " and " << pair.b << "\n";
        }
        for (const cb::Contact contact : broadphase.contacts().began) {
            std::cout << "  " << contact.a << " meets " << contact.b << "\n";
        }
        for (const cb::Contact contact : broadphase.contacts().ended) {
            std::cout << "  " << contact.a << " leaves " << contact.b << "\n";
        }
    }

    std::cout << "in the box: " << broadphase.query({{0, 0}}, {{19, 1}}).size() << "\n";
    std::cout << "in the circle: " << broadphase.within({{0, 0}}, 10).size() << "\n";
    if (const cb::RayHit hit = broadphase.raycast({{0, 5}}, {{40, 5}})) {
        std::cout << "the ray hits row " << hit.row << " at " << hit.time << "\n";
    }
    for (const cb::Neighbour each : broadphase.nearest({{33, 2}}, 2)) {
        std::cout << "row " << each.row << " is " << each.distance << " away\n";
    }

    // Objects can also be inserted, moved and removed one at a time.
    const int32_t ball = broadphase.insert_circle({{15, -6}}, 2, SHIP);
    const auto slid = broadphase.slide(ball, {{-3, 10}});
    std::cout << "the ball slides to " << slid.position[0] << ", " << slid.position[1] << "\n";
    const cb::Filter rocks = cb::Filter::on({ROCK}).excluding(slid.hits[0].row);
    std::cout << "other rocks in reach: " << broadphase.within(slid.position, 99, rocks).size()
              << "\n";
    broadphase.remove(ball);
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << "\n";
    return 1;
}
