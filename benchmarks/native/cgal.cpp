// CGAL's streamed segment tree. A cutoff of 1,000 is about twice as fast as its default of 10.
#define CGAL_NDEBUG
#include <CGAL/box_intersection_d.h>

#include "protocol.hpp"

template <int D> struct Boxes {
    using Box = CGAL::Box_intersection_d::Box_with_info_d<float, D, int>;
    std::vector<Box> boxes;

    void receive(const Objects &objects, bool wanted) {
        boxes.clear();
        for (int row = 0; wanted && row < int(objects.size()); row++) {
            Object object = objects[row];
            boxes.emplace_back(object.low.data(), object.high.data(), row);
        }
    }
    void pairs(Pairs &found) {
        auto keep = [&](const Box &a, const Box &b) { found.emplace_back(a.info(), b.info()); };
        CGAL::box_self_intersection_d(boxes.begin(), boxes.end(), keep, std::ptrdiff_t(1000));
    }
};

struct Cgal {
    Boxes<2> flat;
    Boxes<3> solid;

    void receive(const Objects &objects, int dims) {
        flat.receive(objects, dims == 2);
        solid.receive(objects, dims == 3);
    }
    void update(const Objects &) {}
    void pairs(const Objects &, Pairs &found) {
        flat.pairs(found);
        solid.pairs(found);
    }
};

int main(int argc, char **argv) { return serve<Cgal>(argc, argv, "2,3", "CGAL " CGAL_VERSION_STR); }
