// Box2D 2.4's dynamic tree, used as Box2D uses it: only proxies that left their fat box are looked
// up, and the pairs of fat boxes are kept. Its margin is in metres, so 32 units make one.
#include <box2d/b2_dynamic_tree.h>

#include <algorithm>

#include "handles.hpp"

constexpr float METRES = 1.0f / 32;

struct Box2d : Handles<int32> {
    b2DynamicTree tree;
    std::vector<std::pair<int32, int32>> near;
    std::vector<char> stale; // by proxy: it has moved or gone in this frame
    std::vector<int32> moved;
    int32 asking = 0;

    void mark(int32 proxy) {
        if (proxy >= int32(stale.size())) {
            stale.resize(2 * proxy + 2);
        }
        stale[proxy] = true;
    }
    bool QueryCallback(int32 other) {
        if (other != asking && (!stale[other] || other > asking)) {
            near.emplace_back(asking, other);
        }
        return true;
    }
    void update(const Objects &objects) {
        std::fill(stale.begin(), stale.end(), false);
        moved.clear();
        for (int32 proxy : gone) {
            tree.DestroyProxy(proxy), mark(proxy);
        }
        for (Entry *entry : by_row) {
            const Object &now = objects[entry->row], &was = entry->before;
            if (entry->known && now.low == was.low && now.high == was.high) {
                continue;
            }
            b2AABB box{METRES * b2Vec2(now.low[0], now.low[1]),
                       METRES * b2Vec2(now.high[0], now.high[1])};
            b2Vec2 step = METRES * b2Vec2(now.low[0] - was.low[0], now.low[1] - was.low[1]);
            if (!entry->known) {
                entry->handle = tree.CreateProxy(box, entry);
            }
            if (!entry->known || tree.MoveProxy(entry->handle, box, step)) {
                moved.push_back(entry->handle), mark(entry->handle);
            }
            entry->known = true;
            entry->before = now;
        }
    }
    const Objects *current = nullptr;
    Ray *casting = nullptr;

    // What it returns clips the ray, and 0 ends the cast.
    float RayCastCallback(const b2RayCastInput &input, int32 proxy) {
        int row = static_cast<Entry *>(tree.GetUserData(proxy))->row;
        casting->offer((*current)[row], row);
        return std::min(input.maxFraction, float(casting->t));
    }
    void cast(const Objects &objects, Ray &ray) {
        current = &objects;
        casting = &ray;
        tree.RayCast(this, {METRES * b2Vec2(ray.start[0], ray.start[1]),
                            METRES * b2Vec2(ray.end[0], ray.end[1]), 1});
    }
    void pairs(const Objects &objects, Pairs &found) {
        std::erase_if(near, [&](auto pair) { return stale[pair.first] || stale[pair.second]; });
        for (int32 proxy : moved) {
            tree.Query(this, tree.GetFatAABB(asking = proxy));
        }
        for (auto [a, b] : near) {
            int i = static_cast<Entry *>(tree.GetUserData(a))->row;
            int j = static_cast<Entry *>(tree.GetUserData(b))->row;
            if (objects[i].overlaps(objects[j])) {
                found.emplace_back(i, j);
            }
        }
    }
};

int main(int argc, char **argv) {
    return serve<Box2d>(argc, argv, "2",
                        "Box2D " + dotted(b2_version.major, b2_version.minor, b2_version.revision));
}
