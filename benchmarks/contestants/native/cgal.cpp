// CGAL's streamed segment tree. A cutoff of 1,000 is about twice as fast as its default of 10.
// Two layers that collide are searched against each other, by its call for two sequences.
#define CGAL_NDEBUG
#include <CGAL/box_intersection_d.h>

#include "contestant.hpp"

namespace {

constexpr std::ptrdiff_t CUTOFF = 1000;

template <int D> class Layers {
  public:
    void prepare(const Contestant::Frame &frame) {
        lists_.resize(frame.dims == D ? frame.layer_count : 0);
        for (auto &list : lists_) {
            list.clear();
        }
        for (int row = 0; frame.dims == D && row < int(frame.boxes.size()); row++) {
            Contestant::Object object(frame.boxes[row]);
            lists_[object.layer].emplace_back(object.low.data(), object.high.data(), row);
        }
    }

    void pairs(Contestant::Ids &found) {
        const auto keep = [&](const Box &a, const Box &b) {
            Contestant::add_pair(found, a.info(), b.info());
        };
        for (int a = 0; a < int(lists_.size()); a++) {
            auto &layer_boxes = lists_[a];
            if (Contestant::collides(a, a)) {
                CGAL::box_self_intersection_d(layer_boxes.begin(), layer_boxes.end(), keep, CUTOFF);
            }
            for (int b = a + 1; b < int(lists_.size()); b++) {
                if (Contestant::collides(a, b)) {
                    CGAL::box_intersection_d(layer_boxes.begin(), layer_boxes.end(),
                                             lists_[b].begin(), lists_[b].end(), keep, CUTOFF);
                }
            }
        }
    }

  private:
    using Box = CGAL::Box_intersection_d::Box_with_info_d<float, D, int>;
    std::vector<std::vector<Box>> lists_;
};

struct Cgal : Contestant {
    Layers<2> layers_2d;
    Layers<3> layers_3d;

    void prepare(const Frame &frame) {
        layers_2d.prepare(frame);
        layers_3d.prepare(frame);
    }
    void update(const Frame & /*frame*/) {}
    void pairs(Ids &found) {
        layers_2d.pairs(found);
        layers_3d.pairs(found);
    }
};

} // namespace

int main(int argc, char **argv) { return serve<Cgal>(argc, argv, "2,3", "CGAL " CGAL_VERSION_STR); }
