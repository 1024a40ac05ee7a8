// The copies of the world that a moving point passes through, in order.
#pragma once

#include "../base/engine.hpp"

namespace cbench {

class Laps {
  public:
    double laps[3] = {};   // Subtracting these laps from the point brings it into the world.
    double entry_time = 0; // The point enters the current copy of the world at this time.

    Laps(const World &world, const MovingBox &mover) : world_(world), mover_(mover) {
        for (int axis = 0; axis < world.dims; axis++) {
            if (world.wraps(axis)) {
                const double end = mover.low[axis] + 2 * mover.half_move[axis];
                laps[axis] = world.laps_of(mover.low[axis], axis);
                const double crossed = fabs(world.laps_of(end, axis) - laps[axis]);
                remaining_[axis] = int(lesser(crossed, CB_MAX_LAPS + 2.0));
            }
        }
    }

    // Cross the next seam. Return false if the path ends before it.
    bool next() {
        int chosen = -1;
        for (int axis = 0; axis < world_.dims; axis++) {
            if (remaining_[axis] > 0 &&
                (chosen < 0 || crossing_time(axis) < crossing_time(chosen))) {
                chosen = axis;
            }
        }
        if (chosen < 0) {
            return false;
        }
        entry_time = crossing_time(chosen);
        laps[chosen] += mover_.half_move[chosen] > 0 ? 1 : -1;
        remaining_[chosen]--;
        return true;
    }

  private:
    [[nodiscard]] double crossing_time(int axis) const {
        const double move = 2 * mover_.half_move[axis];
        const double side = move > 0 ? world_.high[axis] : world_.low[axis];
        return (side - world_.moved(mover_.low[axis], laps[axis], axis)) / move;
    }

    const World &world_;
    const MovingBox &mover_;
    int remaining_[3] = {};
};

} // namespace cbench
