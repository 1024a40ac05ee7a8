// Box2D 2.4's dynamic tree, used as Box2D uses it: only proxies that left their fat box are looked
// up, and the pairs of fat boxes are kept. This tree knows no categories, so the engine filters
// each pair before it keeps it. Its margin is in metres, so 32 units make one.
#include <box2d/b2_dynamic_tree.h>

#include "fat_pairs.hpp"

namespace {

constexpr float METRES = 1.0F / 32;

b2Vec2 in_metres(const std::array<float, 3> &point) { return METRES * b2Vec2(point[0], point[1]); }

class Box2d : public Contestant {
  public:
    void insert(int id, const Box &box) {
        const Object now(box);
        const int proxy = tree_.CreateProxy({in_metres(now.low), in_metres(now.high)}, nullptr);
        put(proxies_, id, proxy);
        put(ids_, proxy, id);
        put(objects_, proxy, now);
        fat_pairs_.note_moved(proxy);
    }

    void remove(int id, const Box & /*box*/) {
        tree_.DestroyProxy(proxies_[id]);
        fat_pairs_.note_removed(proxies_[id]);
    }

    void move(int id, const Box & /*old*/, const Box &box) {
        const int proxy = proxies_[id];
        const Object now(box);
        const b2Vec2 step = in_metres(now.low) - in_metres(objects_[proxy].low);
        objects_[proxy] = now;
        if (tree_.MoveProxy(proxy, {in_metres(now.low), in_metres(now.high)}, step)) {
            fat_pairs_.note_moved(proxy);
        }
    }

    void pairs(Ids &found) {
        const auto look_up = [&](int proxy) {
            query_proxy_ = proxy;
            tree_.Query(this, tree_.GetFatAABB(proxy));
        };
        for (auto [a, b] : fat_pairs_.refreshed(look_up)) {
            if (objects_[a].overlaps(objects_[b])) {
                add_pair(found, ids_[a], ids_[b]);
            }
        }
    }

    Hit raycast(const Point &start, const Point &end, int layer) {
        Ray ray(start, end, layer);
        current_ray_ = &ray;
        tree_.RayCast(this, {in_metres(ray.start), in_metres(ray.end), 1});
        return ray.hit;
    }

    bool QueryCallback(int32 other) {
        if (collides(objects_[query_proxy_].layer, objects_[other].layer)) {
            fat_pairs_.add(query_proxy_, other);
        }
        return true;
    }

    // The return value clips the ray, and 0 ends the cast.
    float RayCastCallback(const b2RayCastInput &input, int32 proxy) {
        current_ray_->test_object(objects_[proxy], ids_[proxy]);
        return std::min(input.maxFraction, float(current_ray_->hit.value));
    }

  private:
    b2DynamicTree tree_;
    FatPairs fat_pairs_;
    std::vector<int> proxies_; // This is indexed by id, and the next two by proxy.
    std::vector<int> ids_;
    std::vector<Object> objects_;
    int query_proxy_ = 0;
    Ray *current_ray_ = nullptr;
};

} // namespace

int main(int argc, char **argv) {
    return serve<Box2d>(argc, argv, "2",
                        "Box2D " + dotted(b2_version.major, b2_version.minor, b2_version.revision));
}
