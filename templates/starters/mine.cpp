// A broadphase for cbench: a spatial hash. Make its methods call your own index instead.
// cbench_protocol.hpp lists the other methods that it may have, and what it may declare.
#include <algorithm>
#include <cmath>

#include "cbench_protocol.hpp"

struct Mine : cbench_protocol::Strategy {
    static constexpr int SIDE = 64; // Cells that lie this far apart share a bucket.
    int cell = setting("cell", 32, 8, 256);
    // A box is stored in its min corner's cell, and extends at most this many cells beyond it.
    int reach = 0;
    std::vector<Ids> buckets{size_t{SIDE} * SIDE};
    std::vector<Box> boxes;

    int cell_of(double coordinate) const {
        return int(std::clamp(std::floor(coordinate / cell), -1e8, 1e8));
    }
    Ids &bucket(int x, int y) { return buckets[(y & (SIDE - 1)) * SIDE + (x & (SIDE - 1))]; }

    void insert(int id, const Box &box) {
        const int x = cell_of(box.xmin), y = cell_of(box.ymin);
        reach = std::max({reach, cell_of(box.xmax) - x, cell_of(box.ymax) - y});
        bucket(x, y).push_back(id);
        boxes.resize(std::max(boxes.size(), size_t(id) + 1));
        boxes[id] = box;
    }

    void remove(int id, const Box &box) {
        Ids &ids = bucket(cell_of(box.xmin), cell_of(box.ymin));
        ids.erase(std::find(ids.begin(), ids.end(), id));
    }

    void query(const Box &box, Ids &found) {
        const int left = cell_of(box.xmin) - reach, top = cell_of(box.ymin) - reach;
        const int right = std::min(cell_of(box.xmax), left + SIDE - 1);
        const int bottom = std::min(cell_of(box.ymax), top + SIDE - 1);
        for (int y = top; y <= bottom; y++) {
            for (int x = left; x <= right; x++) {
                for (const int id : bucket(x, y)) {
                    if (box.overlaps(boxes[id]) && collides(box.layer, boxes[id].layer)) {
                        found.push_back(id);
                    }
                }
            }
        }
    }
};

int main() { return cbench_protocol::serve<Mine>("dims=2 layers"); }
