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

int main() try {
    cb::Broadphase<2> broadphase;
    provoke<std::logic_error>([&] { broadphase.pairs(); });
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
    return 0;
} catch (const std::exception &) {
    return 1;
}
