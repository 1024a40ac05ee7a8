// One change at a time: libcbench against Box2D 3's tree. Each moves an object, and then lists the
// objects that it overlaps. Box2D's fattened boxes are used as its own engine uses them.
//
//     one_change OBJECTS SPEED MARGIN    prints the nanoseconds of a step of each, for each round
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include <box2d/box2d.h>

#include "cbench.h"

namespace {

constexpr int ROUNDS = 15;
constexpr int STEPS_PER_ROUND = 200000;

struct Body {
    b2AABB box;
    b2Vec2 velocity;
};

// The boxes are 8 to 24 wide, and cover 6% of a square world, as in the scene `uniform`.
class Bodies {
  public:
    std::vector<Body> all;

    Bodies(int count, float speed) : side_(std::sqrt(float(count) * 256 / 0.06F)) {
        std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed)
        std::uniform_real_distribution<float> share(0, 1);
        for (int k = 0; k < count; k++) {
            const b2Vec2 corner{side_ * share(random), side_ * share(random)};
            const b2Vec2 size{8 + 16 * share(random), 8 + 16 * share(random)};
            const float angle = 6.2832F * share(random);
            all.push_back(
                {{corner, corner + size}, {speed * std::cos(angle), speed * std::sin(angle)}});
        }
    }

    // Move the next body, and return its number.
    int step() {
        next_ = next_ + 1 < int(all.size()) ? next_ + 1 : 0;
        auto &[box, velocity] = all[next_];
        if (box.lowerBound.x < 0 || box.lowerBound.x > side_) {
            velocity.x = std::copysign(velocity.x, -box.lowerBound.x);
        }
        if (box.lowerBound.y < 0 || box.lowerBound.y > side_) {
            velocity.y = std::copysign(velocity.y, -box.lowerBound.y);
        }
        box = {box.lowerBound + velocity, box.upperBound + velocity};
        return next_;
    }

  private:
    float side_;
    int next_ = -1;
};

class Cbench {
  public:
    explicit Cbench(Bodies bodies) : bodies_(std::move(bodies)) {
        for (const Body &body : bodies_.all) {
            int32_t row = 0;
            cb_insert(index_, shape_of(body.box).box, 0, &row);
        }
    }

    int step() {
        const int row = bodies_.step();
        const cb_shape shape = shape_of(bodies_.all[row].box);
        const int32_t *rows = nullptr;
        int32_t count = 0;
        cb_move(index_, row, shape.box);
        cb_find_overlaps(index_, &shape, nullptr, &rows, &count);
        return count;
    }

  private:
    static cb_shape shape_of(const b2AABB &box) {
        return {{box.lowerBound.x, box.lowerBound.y, box.upperBound.x, box.upperBound.y}, 0};
    }

    Bodies bodies_;
    cb_index *index_ = cb_create(2);
};

class Box2d {
  public:
    Box2d(Bodies bodies, float margin) : bodies_(std::move(bodies)), margin_{margin, margin} {
        for (const Body &body : bodies_.all) {
            fat_boxes_.push_back(fattened(body.box));
            proxies_.push_back(
                b2DynamicTree_CreateProxy(&tree_, fat_boxes_.back(), 1, proxies_.size()));
        }
        b2DynamicTree_Rebuild(&tree_, true);
    }

    int step() {
        const int number = bodies_.step();
        asked_ = bodies_.all[number].box;
        if (!b2AABB_Contains(fat_boxes_[number], asked_)) {
            fat_boxes_[number] = fattened(asked_);
            b2DynamicTree_MoveProxy(&tree_, proxies_[number], fat_boxes_[number]);
        }
        count_ = 0;
        b2DynamicTree_Query(&tree_, asked_, 1, test, this);
        return count_;
    }

  private:
    static bool test(int /*proxy*/, uint64_t number, void *context) {
        Box2d &self = *static_cast<Box2d *>(context);
        self.count_ += int(b2AABB_Overlaps(self.asked_, self.bodies_.all[number].box));
        return true;
    }

    [[nodiscard]] b2AABB fattened(const b2AABB &box) const {
        return {box.lowerBound - margin_, box.upperBound + margin_};
    }

    Bodies bodies_;
    b2Vec2 margin_;
    b2DynamicTree tree_ = b2DynamicTree_Create();
    std::vector<b2AABB> fat_boxes_;
    std::vector<int> proxies_;
    b2AABB asked_{};
    int count_ = 0;
};

template <class Contestant> double nanoseconds(Contestant &contestant, int64_t &hits) {
    const auto started = std::chrono::steady_clock::now();
    for (int k = 0; k < STEPS_PER_ROUND; k++) {
        hits += contestant.step();
    }
    const std::chrono::duration<double, std::nano> spent =
        std::chrono::steady_clock::now() - started;
    return spent.count() / STEPS_PER_ROUND;
}

} // namespace

int main(int argc, char **argv) {
    if (argc != 4) {
        return 2;
    }
    const Bodies bodies(int(strtol(argv[1], nullptr, 10)), strtof(argv[2], nullptr));
    Cbench ours(bodies);
    Box2d theirs(bodies, strtof(argv[3], nullptr));
    int64_t hits[2] = {};
    for (int round = 0; round < ROUNDS; round++) {
        const double own = nanoseconds(ours, hits[0]);
        printf("%g %g\n", own, nanoseconds(theirs, hits[1]));
    }
    return hits[0] == hits[1] ? 0 : 1;
}
