// Bullet's btDbvtBroadphase, as its engine uses it: a tree for what moves and one for what rests,
// and a cache of the pairs of fat boxes whose groups and masks match. Its margin is in metres, so
// 32 units make one.
#include <BulletCollision/BroadphaseCollision/btDbvtBroadphase.h>

#include <deque>

#include "contestant.hpp"

namespace {

constexpr float METRES = 1.0F / 32;

btVector3 in_metres(const std::array<float, 3> &point) {
    return METRES * btVector3(point[0], point[1], point[2]);
}

// Bullet has 32 groups, so each stands for two of the 64 layers.
int as_groups(uint64_t layers) { return int(uint32_t(layers | layers >> 32U)); }

class Bullet : public Contestant {
  public:
    // A velocity prediction of 1 is up to twice as fast as Bullet's default of 0.
    Bullet() { broadphase_.setVelocityPrediction(1); }
    Bullet(const Bullet &) = delete;
    Bullet &operator=(const Bullet &) = delete;
    ~Bullet() {
        for (const Body &body : bodies_) {
            btAlignedFree(body.proxy);
        }
    }

    void insert(int id, const Box &box) {
        bodies_.resize(std::max(bodies_.size(), size_t(id) + 1));
        Body &body = bodies_[id] = {Object(box), id, nullptr};
        body.proxy = broadphase_.createProxy(
            in_metres(body.object.low), in_metres(body.object.high), 0, &body,
            as_groups(uint64_t{1} << box.layer), as_groups(mask_of(box.layer)), nullptr);
    }

    void remove(int id, const Box & /*box*/) {
        broadphase_.destroyProxy(std::exchange(bodies_[id].proxy, nullptr), nullptr);
    }

    void move(int id, const Box & /*old*/, const Box &box) {
        const Object &now = bodies_[id].object = Object(box);
        broadphase_.setAabb(bodies_[id].proxy, in_metres(now.low), in_metres(now.high), nullptr);
    }

    void pairs(Ids &found) {
        if (std::exchange(is_first_, false)) {
            broadphase_.optimize();
        }
        broadphase_.calculateOverlappingPairs(nullptr);
        const auto &fat_pairs = broadphase_.getOverlappingPairCache()->getOverlappingPairArray();
        for (int k = 0; k < fat_pairs.size(); k++) {
            const Body &a = *static_cast<Body *>(fat_pairs[k].m_pProxy0->m_clientObject);
            const Body &b = *static_cast<Body *>(fat_pairs[k].m_pProxy1->m_clientObject);
            if (a.object.overlaps(b.object) && collides(a.object.layer, b.object.layer)) {
                add_pair(found, a.id, b.id);
            }
        }
    }

  private:
    struct Body {
        Object object;
        int id = 0;
        btBroadphaseProxy *proxy = nullptr;
    };

    btDbvtBroadphase broadphase_;
    std::deque<Body> bodies_; // Proxies point to the bodies, so a body must never move in memory.
    bool is_first_ = true;
};

} // namespace

int main(int argc, char **argv) {
    return serve<Bullet>(argc, argv, "2,3",
                         "Bullet " + std::to_string(btGetVersion() / 100) + "." +
                             std::to_string(btGetVersion() % 100));
}
