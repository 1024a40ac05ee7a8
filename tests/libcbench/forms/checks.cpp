// What the C++ class promises beyond right answers. It prints each error that it provokes.
#include <iostream>

#include "cbench.h"

template <class Error, class Call> static void provoke(Call call) {
    try {
        call();
        std::cout << "no error\n";
    } catch (const Error &error) {
        std::cout << error.what() << "\n";
    }
}

static void require(bool holds) {
    if (!holds) {
        throw std::runtime_error("a circle or a seam was missed");
    }
}

template <class Error, class Call> static bool throws(Call call) {
    try {
        call();
    } catch (const Error &) {
        return true;
    }
    return false;
}

// The first two touch across the seam. Of the last two, only the boxes overlap.
static void check_circles_in_a_world() {
    cb::Broadphase<2, double> space;
    const std::vector<cb::Broadphase<2>::Point> centres = {{1, 5}, {98, 9}, {50, 50}, {53, 53}};
    space.set_world({0, 0}, {100, 100});
    space.update_circles(centres, {2, 3, 2, 2}, {7, 8, 9, 10});
    require(space.pairs().size() == 1 && space.contacts().began.at(0).b == 8);
    require(space.raycast({60, 5}, {160, 5}).row == 0);
    require(throws<std::length_error>([&] { space.raycast({0, 30}, {1e9, 30}); }));
    require(throws<std::invalid_argument>([&] { space.update_circles(centres, {2, 3, 2}); }));
    require(throws<std::invalid_argument>([&] { space.update_circles(centres, {2, 3, 2, -1}); }));
    require(throws<std::invalid_argument>([&] { space.set_world({0, 0}, {0, 9}); }));
    space.set_world({0, 0}, {100, 100}, {false, true});
    space.update_circles(centres, {2, 3, 2, 2}, {7, 8, 9, 10});
    require(space.pairs().empty() && space.contacts().ended.size() == 1);
    space.update({{{48, 48}, {52, 52}}, {{51, 51}, {55, 55}}});
    require(space.pairs().size() == 1 && space.circle_pairs().empty());
}

int main() try {
    cb::Broadphase<2> broadphase;
    provoke<std::invalid_argument>([&] { broadphase.remove(0); });
    const std::vector<cb::Broadphase<2>::Box> boxes(3, {{0, 0}, {2, 2}});
    broadphase.update(boxes, {-5, int64_t{1} << 40, 7});
    provoke<std::invalid_argument>([&] { broadphase.update({{{3, 0}, {2, 2}}}); });
    provoke<std::invalid_argument>([&] { broadphase.update(boxes, {1, 1, 2}); });
    provoke<std::invalid_argument>([&] { broadphase.update(boxes, {1}); });
    provoke<std::invalid_argument>([&] { broadphase.set_colliding(0, 64, false); });
    provoke<std::invalid_argument>([&] { broadphase.nearest({0, 0}, 0); });
    size_t found = 0;
    for (const cb::Pair pair : broadphase.pairs()) {
        found += size_t(pair.b) + broadphase.query({0, 0}, {1, 1}).size();
    }
    std::cout << found << " " << broadphase.nearest({9, 9}, INT32_MAX).size() << " ";
    std::cout << broadphase.contacts().began.size() << " ";
    broadphase.update({boxes[0], boxes[1]}, {7, -5});
    int64_t sum = 0;
    for (const cb::Contact contact : broadphase.contacts().ended) {
        sum += contact.a + contact.b;
    }
    std::cout << sum << "\n";
    check_circles_in_a_world();
    return 0;
} catch (const std::exception &) {
    return 1;
}
