// Bullet's bare btDbvt: leaves fattened by a margin and by their motion, and trees walked against
// each other. It has no masks, so each layer gets a tree, and only those that collide are walked.
// The margin is Bullet's own 5 cm, with 32 units to the metre.
#include <BulletCollision/BroadphaseCollision/btDbvt.h>

#include "contestant.hpp"

namespace {

btVector3 as_vector(const std::array<float, 3> &point) { return {point[0], point[1], point[2]}; }

btDbvtVolume volume_of(const Contestant::Object &object) {
    return btDbvtVolume::FromMM(as_vector(object.low), as_vector(object.high));
}

class Bullet : public Contestant, btDbvt::ICollide {
  public:
    void insert(int id, const Box &box) {
        put(objects_, id, Object(box));
        put(leaves_, id, trees_[box.layer].insert(volume_of(objects_[id]), nullptr));
        leaves_[id]->dataAsInt = id;
        layer_count_ = std::max(layer_count_, box.layer + 1);
        has_changed_ = true;
    }

    void remove(int id, const Box &box) { trees_[box.layer].remove(leaves_[id]); }

    void move(int id, const Box & /*old*/, const Box &box) {
        const Object now(box);
        btDbvtVolume volume = volume_of(now);
        const btVector3 step = as_vector(now.low) - as_vector(objects_[id].low);
        trees_[box.layer].update(leaves_[id], volume, 4 * step, 1.6F);
        objects_[id] = now;
        has_changed_ = true;
    }

    void pairs(Ids &found) {
        optimize();
        found_ = &found;
        for (int a = 0; a < layer_count_; a++) {
            for (int b = a; b < layer_count_; b++) {
                if (collides(a, b)) {
                    trees_[a].collideTTpersistentStack(trees_[a].m_root, trees_[b].m_root, *this);
                }
            }
        }
    }

    // This casts as btDbvtBroadphase does, with a reused stack. Bullet's tree cannot clip a ray.
    Hit raycast(const Point &from, const Point &to, int layer) {
        optimize();
        Ray ray(from, to, layer);
        current_ray_ = &ray;
        const btVector3 start = as_vector(ray.start), end = as_vector(ray.end);
        // In 2D the ray needs some thickness, or it would miss boxes that have no depth.
        const btVector3 depth(0, 0, end[2] == start[2] ? 1 : 0);
        btVector3 inverse;
        unsigned signs[3];
        for (int axis = 0; axis < 3; axis++) {
            inverse[axis] =
                end[axis] == start[axis] ? BT_LARGE_FLOAT : 1 / (end[axis] - start[axis]);
            signs[axis] = inverse[axis] < 0 ? 1 : 0;
        }
        for (int other = 0; other < layer_count_; other++) {
            if (collides(layer, other)) {
                trees_[other].rayTestInternal(trees_[other].m_root, start, end, inverse, signs, 1,
                                              -depth, depth, stack_, *this);
            }
        }
        return ray.hit;
    }

    void Process(const btDbvtNode *a, const btDbvtNode *b) override {
        if (a != b && objects_[a->dataAsInt].overlaps(objects_[b->dataAsInt])) {
            add_pair(*found_, a->dataAsInt, b->dataAsInt);
        }
    }

    void Process(const btDbvtNode *leaf) override {
        current_ray_->test_object(objects_[leaf->dataAsInt], leaf->dataAsInt);
    }

  private:
    void optimize() {
        if (!std::exchange(has_changed_, false)) {
            return;
        }
        for (int layer = 0; layer < layer_count_; layer++) {
            if (is_first_) {
                trees_[layer].optimizeTopDown(4);
            } else {
                trees_[layer].optimizeIncremental(1);
            }
        }
        is_first_ = false;
    }

    std::array<btDbvt, 64> trees_;
    std::vector<btDbvtNode *> leaves_;
    std::vector<Object> objects_;
    int layer_count_ = 0;
    bool has_changed_ = false, is_first_ = true;
    Ids *found_ = nullptr;
    Ray *current_ray_ = nullptr;
    btAlignedObjectArray<const btDbvtNode *> stack_;
};

} // namespace

int main(int argc, char **argv) {
    return serve<Bullet>(argc, argv, "2,3",
                         "Bullet " + std::to_string(btGetVersion() / 100) + "." +
                             std::to_string(btGetVersion() % 100));
}
