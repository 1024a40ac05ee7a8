// Bullet's bare btDbvt: leaves fattened by a margin and by their motion, and the tree walked
// against itself. The margin is Bullet's own 5 cm, with 32 units to the metre.
#include <BulletCollision/BroadphaseCollision/btDbvt.h>

#include "handles.hpp"

struct Bullet : Handles<btDbvtNode *>, btDbvt::ICollide {
    btDbvt tree;
    const Objects *current = nullptr;
    Pairs *output = nullptr;

    static btVector3 vector(const std::array<float, 3> &v) { return {v[0], v[1], v[2]}; }

    void update(const Objects &objects) {
        bool fresh = tree.empty();
        for (btDbvtNode *leaf : gone) {
            tree.remove(leaf);
        }
        for (Entry *entry : by_row) {
            const Object &now = objects[entry->row];
            btDbvtVolume box = btDbvtVolume::FromMM(vector(now.low), vector(now.high));
            btVector3 step = vector(now.low) - vector(entry->before.low);
            if (entry->known) {
                tree.update(entry->handle, box, 4 * step, 1.6f);
            } else {
                entry->handle = tree.insert(box, entry);
            }
            entry->known = true;
            entry->before = now;
        }
        if (fresh) {
            tree.optimizeTopDown(4);
        } else {
            tree.optimizeIncremental(1);
        }
    }
    void Process(const btDbvtNode *a, const btDbvtNode *b) override {
        int i = static_cast<Entry *>(a->data)->row, j = static_cast<Entry *>(b->data)->row;
        if (i != j && (*current)[i].overlaps((*current)[j])) {
            output->emplace_back(i, j);
        }
    }
    Ray *casting = nullptr;
    btAlignedObjectArray<const btDbvtNode *> stack;

    void Process(const btDbvtNode *leaf) override {
        int row = static_cast<Entry *>(leaf->data)->row;
        casting->offer((*current)[row], row);
    }
    // As btDbvtBroadphase casts one, with a stack that is kept. Bullet's tree cannot clip a ray.
    void cast(const Objects &objects, Ray &ray) {
        current = &objects;
        casting = &ray;
        btVector3 start = vector(ray.start), end = vector(ray.end), inverse;
        btVector3 depth(0, 0, end[2] == start[2]); // in 2D, it would miss boxes that have none
        unsigned signs[3];
        for (int axis = 0; axis < 3; axis++) {
            inverse[axis] =
                end[axis] == start[axis] ? BT_LARGE_FLOAT : 1 / (end[axis] - start[axis]);
            signs[axis] = inverse[axis] < 0;
        }
        tree.rayTestInternal(tree.m_root, start, end, inverse, signs, 1, -depth, depth, stack,
                             *this);
    }
    void pairs(const Objects &objects, Pairs &found) {
        current = &objects;
        output = &found;
        tree.collideTTpersistentStack(tree.m_root, tree.m_root, *this);
    }
};

int main(int argc, char **argv) {
    return serve<Bullet>(argc, argv, "2,3",
                         "Bullet " + std::to_string(btGetVersion() / 100) + "." +
                             std::to_string(btGetVersion() % 100));
}
