// The tree of Box2D 2.4 as a strategy. `cbench new strategy --lang cpp` writes the protocol's file.
// Link it with -lbox2d. The tree's boxes have a margin, so its answers are only candidates.
#include <box2d/b2_dynamic_tree.h>

#include "cbench_protocol.hpp"

struct Mine : cbench_protocol::Strategy {
    float lookahead = setting("lookahead", 1.0F, 0.0F, 8.0F);
    b2DynamicTree tree;
    std::vector<int> proxies, layers;
    int asking = 0;
    Ids *answer = nullptr;

    static b2AABB of(const Box &b) { return {b2Vec2(b.xmin, b.ymin), b2Vec2(b.xmax, b.ymax)}; }

    void insert(int id, const Box &box) {
        proxies.resize(std::max(proxies.size(), size_t(id) + 1));
        layers.resize(proxies.size());
        proxies[id] = tree.CreateProxy(of(box), reinterpret_cast<void *>(intptr_t{id}));
        layers[id] = box.layer;
    }
    void remove(int id, const Box & /*box*/) { tree.DestroyProxy(proxies[id]); }
    void move(int id, const Box &old, const Box &box) {
        tree.MoveProxy(proxies[id], of(box), lookahead * (of(box).lowerBound - of(old).lowerBound));
    }
    void query(const Box &box, Ids &found) {
        asking = box.layer;
        answer = &found;
        tree.Query(this, of(box));
    }
    bool QueryCallback(int proxy) {
        const auto id = int(reinterpret_cast<intptr_t>(tree.GetUserData(proxy)));
        if (collides(asking, layers[id])) {
            answer->push_back(id);
        }
        return true;
    }
};

int main() { return cbench_protocol::serve<Mine>("dims=2 dtypes=float32 layers candidates"); }
