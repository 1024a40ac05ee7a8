// Box2D 3's dynamic tree, used as Box2D uses it. A box that leaves its fat box only enlarges the
// nodes above it, and those are rebuilt together. Only such boxes are looked up, and the pairs of
// fat boxes are kept. Each layer is a category, so a search skips the nodes that hold none of its
// partners. Box2D's margin of 5 cm suits bodies that are nearly at rest, so the fat box also covers
// some frames of motion. The program's argument says how many.
#include <box2d/collision.h>

#include "fat_pairs.hpp"

namespace {

constexpr float MARGIN = 0.05F * 32; // 32 units make a metre.
float frames_ahead = 0;

class Box2d : public Contestant {
  public:
    Box2d() = default;
    Box2d(const Box2d &) = delete;
    Box2d &operator=(const Box2d &) = delete;
    ~Box2d() { b2DynamicTree_Destroy(&tree_); }

    void insert(int id, const Box &box) {
        const Object now(box);
        const b2AABB fat = fattened(now, now);
        const int proxy = b2DynamicTree_CreateProxy(&tree_, fat, uint64_t{1} << box.layer, 0);
        put(proxies_, id, proxy);
        put(ids_, proxy, id);
        put(objects_, proxy, now);
        put(fat_, proxy, fat);
        fat_pairs_.note_moved(proxy);
        has_changed_ = true;
    }

    void remove(int id, const Box & /*box*/) {
        b2DynamicTree_DestroyProxy(&tree_, proxies_[id]);
        fat_pairs_.note_removed(proxies_[id]);
    }

    void move(int id, const Box & /*old*/, const Box &box) {
        const int proxy = proxies_[id];
        const Object now(box);
        if (!b2AABB_Contains(fat_[proxy], {{now.low[0], now.low[1]}, {now.high[0], now.high[1]}})) {
            fat_[proxy] = fattened(now, objects_[proxy]);
            b2DynamicTree_EnlargeProxy(&tree_, proxy, fat_[proxy]);
            fat_pairs_.note_moved(proxy);
            has_changed_ = true;
        }
        objects_[proxy] = now;
    }

    void pairs(Ids &found) {
        rebuild();
        const auto look_up = [&](int proxy) {
            query_proxy_ = proxy;
            b2DynamicTree_Query(&tree_, fat_[proxy], mask_of(objects_[proxy].layer), add_fat_pair,
                                this);
        };
        for (auto [a, b] : fat_pairs_.refreshed(look_up)) {
            if (objects_[a].overlaps(objects_[b])) {
                add_pair(found, ids_[a], ids_[b]);
            }
        }
    }

    Hit raycast(const Point &start, const Point &end, int layer) {
        rebuild();
        Ray ray(start, end, layer);
        current_ray_ = &ray;
        const b2RayCastInput input{{ray.start[0], ray.start[1]},
                                   {ray.end[0] - ray.start[0], ray.end[1] - ray.start[1]},
                                   1};
        b2DynamicTree_RayCast(&tree_, &input, mask_of(layer), clip_ray, this);
        return ray.hit;
    }

  private:
    static b2AABB fattened(const Object &now, const Object &before) {
        const b2Vec2 low{now.low[0], now.low[1]}, high{now.high[0], now.high[1]};
        const b2Vec2 ahead = frames_ahead * (low - b2Vec2{before.low[0], before.low[1]});
        const b2Vec2 margin{MARGIN, MARGIN};
        return {low - margin + b2Min(ahead, b2Vec2_zero),
                high + margin + b2Max(ahead, b2Vec2_zero)};
    }

    void rebuild() {
        if (std::exchange(has_changed_, false)) {
            b2DynamicTree_Rebuild(&tree_, std::exchange(is_first_, false));
        }
    }

    static bool add_fat_pair(int other, uint64_t /*data*/, void *context) {
        Box2d &self = *static_cast<Box2d *>(context);
        self.fat_pairs_.add(self.query_proxy_, other);
        return true;
    }

    // The return value clips the ray, and 0 ends the cast.
    static float clip_ray(const b2RayCastInput *input, int proxy, uint64_t /*data*/,
                          void *context) {
        const Box2d &self = *static_cast<Box2d *>(context);
        self.current_ray_->test_object(self.objects_[proxy], self.ids_[proxy]);
        return std::min(input->maxFraction, float(self.current_ray_->hit.value));
    }

    b2DynamicTree tree_ = b2DynamicTree_Create();
    FatPairs fat_pairs_;
    std::vector<int> proxies_; // This is indexed by id, and the next three by proxy.
    std::vector<int> ids_;
    std::vector<Object> objects_;
    std::vector<b2AABB> fat_;
    bool has_changed_ = false, is_first_ = true;
    int query_proxy_ = 0;
    Ray *current_ray_ = nullptr;
};

} // namespace

int main(int argc, char **argv) {
    frames_ahead = argc > 1 ? strtof(argv[1], nullptr) : 10;
    const b2Version version = b2GetVersion();
    return serve<Box2d>(argc, argv, "2",
                        "Box2D " + dotted(version.major, version.minor, version.revision));
}
