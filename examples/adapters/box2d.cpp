// The dynamic tree of Box2D 2.4 as a strategy. `cbench new strategy --lang cpp` writes
// cbench_protocol.hpp. Link with -lbox2d. The tree's boxes have a margin, so its answers are only
// candidates.
#include <box2d/b2_dynamic_tree.h>
#include <unordered_map>

#include "cbench_protocol.hpp"

struct Mine : cbench_protocol::Strategy {
    struct Object {
        int id, layer, proxy;
    };
    float lookahead = setting("lookahead", 1.0F, 0.0F, 8.0F);
    b2DynamicTree tree;
    std::unordered_map<int, Object> objects;
    int query_layer = 0;
    Ids *results = nullptr;

    static b2AABB to_aabb(const Box &box) {
        return {{float(box.xmin), float(box.ymin)}, {float(box.xmax), float(box.ymax)}};
    }
    void insert(int id, const Box &box) {
        objects[id] = {id, box.layer, tree.CreateProxy(to_aabb(box), &objects[id])};
    }
    void remove(int id, const Box & /*box*/) { tree.DestroyProxy(objects[id].proxy); }
    void move(int id, const Box &old, const Box &box) {
        const b2Vec2 step = to_aabb(box).lowerBound - to_aabb(old).lowerBound;
        tree.MoveProxy(objects[id].proxy, to_aabb(box), lookahead * step);
    }
    void query(const Box &box, Ids &found) {
        query_layer = box.layer;
        results = &found;
        tree.Query(this, to_aabb(box));
    }
    bool QueryCallback(int proxy) {
        const auto *object = static_cast<Object *>(tree.GetUserData(proxy));
        if (collides(query_layer, object->layer)) {
            results->push_back(object->id);
        }
        return true;
    }
};

int main() { return cbench_protocol::serve<Mine>("dims=2 dtypes=float32 layers candidates"); }
