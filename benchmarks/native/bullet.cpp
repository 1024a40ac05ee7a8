// Bullet's btDbvtBroadphase, as its engine uses it: a tree for what moves and one for what rests,
// and a cache of the pairs of fat boxes. Its margin is in metres, so 32 units make one.
#include <BulletCollision/BroadphaseCollision/btDbvtBroadphase.h>

#include "handles.hpp"

constexpr float METRES = 1.0f / 32;

struct Bullet : Handles<btBroadphaseProxy *> {
    btDbvtBroadphase broadphase;

    static btVector3 vector(const std::array<float, 3> &v) {
        return METRES * btVector3(v[0], v[1], v[2]);
    }

    Bullet() { broadphase.setVelocityPrediction(1); } // up to twice as fast as its default of 0

    void update(const Objects &objects) {
        bool fresh = frame == 1;
        for (btBroadphaseProxy *proxy : gone) {
            broadphase.destroyProxy(proxy, nullptr);
        }
        for (Entry *entry : by_row) {
            const Object &now = objects[entry->row], &was = entry->before;
            if (entry->known && now.low == was.low && now.high == was.high) {
                continue;
            }
            btVector3 low = vector(now.low), high = vector(now.high);
            if (entry->known) {
                broadphase.setAabb(entry->handle, low, high, nullptr);
            } else {
                entry->handle = broadphase.createProxy(low, high, 0, entry, 1, 1, nullptr);
            }
            entry->known = true;
            entry->before = now;
        }
        if (fresh) {
            broadphase.optimize();
        }
    }
    void pairs(const Objects &objects, Pairs &found) {
        broadphase.calculateOverlappingPairs(nullptr);
        btBroadphasePairArray &near =
            broadphase.getOverlappingPairCache()->getOverlappingPairArray();
        for (int k = 0; k < near.size(); k++) {
            int i = static_cast<Entry *>(near[k].m_pProxy0->m_clientObject)->row;
            int j = static_cast<Entry *>(near[k].m_pProxy1->m_clientObject)->row;
            if (objects[i].overlaps(objects[j])) {
                found.emplace_back(i, j);
            }
        }
    }
    ~Bullet() {
        for (Entry *entry : by_row) {
            btAlignedFree(entry->handle);
        }
    }
};

int main(int argc, char **argv) {
    return serve<Bullet>(argc, argv, "2,3",
                         "Bullet " + std::to_string(btGetVersion() / 100) + "." +
                             std::to_string(btGetVersion() % 100));
}
