// Box2D 3's dynamic tree, used as Box2D uses it. A box that leaves its fat box only enlarges the
// nodes above it, and those are rebuilt together. Only such boxes are looked up, and the pairs of
// fat boxes are kept. Its own margin of 5 cm suits bodies that are nearly at rest, so the fat box
// also reaches some frames ahead, as many as the argument says.
#include <box2d/collision.h>

#include "handles.hpp"

namespace {

constexpr float MARGIN = 0.05F * 32; // 32 units make a metre.
float frames_ahead = 0;

class Box2d : public Handles<int> {
  public:
    Box2d() = default;
    Box2d(const Box2d &) = delete;
    Box2d &operator=(const Box2d &) = delete;
    ~Box2d() { b2DynamicTree_Destroy(&tree_); }

    void update(const Objects &objects) {
        std::fill(stale_.begin(), stale_.end(), 0);
        moved_.clear();
        const bool is_first = b2DynamicTree_GetProxyCount(&tree_) == 0;
        for (const int proxy : gone) {
            b2DynamicTree_DestroyProxy(&tree_, proxy);
            stale_[proxy] = 1;
        }
        for (Entry *entry : by_row) {
            follow(*entry, objects[entry->row]);
        }
        b2DynamicTree_Rebuild(&tree_, is_first);
    }

    void pairs(const Objects &objects, Pairs &found) {
        std::erase_if(near_, [&](auto pair) { return stale_[pair.first] || stale_[pair.second]; });
        for (const int proxy : moved_) {
            asking_ = proxy;
            b2DynamicTree_Query(&tree_, fat_[proxy], 1, keep_near, this);
        }
        for (auto [a, b] : near_) {
            if (objects[rows_[a]].overlaps(objects[rows_[b]])) {
                found.emplace_back(rows_[a], rows_[b]);
            }
        }
    }

    void cast(const Objects &objects, Ray &ray) {
        objects_ = &objects;
        casting_ = &ray;
        const b2RayCastInput input{{ray.start[0], ray.start[1]},
                                   {ray.end[0] - ray.start[0], ray.end[1] - ray.start[1]},
                                   1};
        b2DynamicTree_RayCast(&tree_, &input, 1, clip_ray, this);
    }

  private:
    void follow(Entry &entry, const Object &now) {
        const b2AABB box{{now.low[0], now.low[1]}, {now.high[0], now.high[1]}};
        if (!entry.known || !b2AABB_Contains(fat_[entry.handle], box)) {
            const Object &was = entry.known ? entry.before : now;
            const b2Vec2 ahead =
                frames_ahead * b2Vec2{now.low[0] - was.low[0], now.low[1] - was.low[1]};
            const b2Vec2 margin{MARGIN, MARGIN};
            const b2AABB fat{box.lowerBound - margin + b2Min(ahead, b2Vec2_zero),
                             box.upperBound + margin + b2Max(ahead, b2Vec2_zero)};
            if (entry.known) {
                b2DynamicTree_EnlargeProxy(&tree_, entry.handle, fat);
            } else {
                entry.handle = b2DynamicTree_CreateProxy(&tree_, fat, 1, 0);
                const size_t size = std::max(stale_.size(), size_t(entry.handle) + 1);
                stale_.resize(size);
                fat_.resize(size);
                rows_.resize(size);
            }
            fat_[entry.handle] = fat;
            stale_[entry.handle] = 1;
            moved_.push_back(entry.handle);
        }
        rows_[entry.handle] = entry.row;
        entry.known = true;
        entry.before = now;
    }

    static bool keep_near(int other, uint64_t /*data*/, void *context) {
        Box2d &self = *static_cast<Box2d *>(context);
        if (other > self.asking_ || self.stale_[other] == 0) {
            self.near_.emplace_back(self.asking_, other);
        }
        return true;
    }

    // What this returns clips the ray, and 0 ends the cast.
    static float clip_ray(const b2RayCastInput *input, int proxy, uint64_t /*data*/,
                          void *context) {
        const Box2d &self = *static_cast<Box2d *>(context);
        self.casting_->offer((*self.objects_)[self.rows_[proxy]], self.rows_[proxy]);
        return std::min(input->maxFraction, float(self.casting_->t));
    }

    b2DynamicTree tree_ = b2DynamicTree_Create();
    Pairs near_;
    std::vector<char> stale_; // For each proxy, whether it has moved or gone in this frame.
    std::vector<b2AABB> fat_;
    std::vector<int> rows_;
    std::vector<int> moved_;
    int asking_ = 0;
    const Objects *objects_ = nullptr;
    Ray *casting_ = nullptr;
};

} // namespace

int main(int argc, char **argv) {
    frames_ahead = argc > 1 ? strtof(argv[1], nullptr) : 10;
    const b2Version own = b2GetVersion();
    return serve<Box2d>(argc, argv, "2", "Box2D " + dotted(own.major, own.minor, own.revision));
}
