// The images of a box: those of its copies that reach into a world that wraps.
//
// Along each axis, the first image is the one whose low side lies within the world. If that one
// sticks out at the high side, a later image comes in at the low side. A box that is very wide has
// instead one image that covers the axis. The images in space are all the combinations of those.
#pragma once

#include "world.hpp"

namespace cbench {

// A tag says along which axes an image is the later one, and along which it covers the world.
constexpr int COVERING_SHIFT = 3;
constexpr uint8_t NO_IMAGE = 1 << 6; // This tags a box that is given where it has no image.

// Two boxes may meet in several pairs of images, and this holds for just one of those. Two later
// images meet only where the first ones do, and one that covers the world meets every first image.
CB_INLINE bool are_counted(int a, int b) {
    const int later_twice = a & b;
    const int later_and_covering = (a & b >> COVERING_SHIFT) | (b & a >> COVERING_SHIFT);
    return (((later_twice | later_and_covering) & 7) | ((a | b) & NO_IMAGE)) == 0;
}

struct Image {
    double laps[3] = {};
    uint8_t tag = 0;

    [[nodiscard]] CB_INLINE bool covers(int axis) const {
        return (tag >> COVERING_SHIFT >> axis & 1) != 0;
    }

    [[nodiscard]] CB_INLINE bool is_as_given() const {
        return laps[0] == 0 && laps[1] == 0 && laps[2] == 0 && tag >> COVERING_SHIFT == 0;
    }
};

class Images {
  public:
    // For pairs, no two images may meet both ways round. So a box counts as very wide from half the
    // world on, and what meets its images must be tested again. `epsilon` is that of the precision
    // in which the images will be kept.
    CB_INLINE static Images for_pairs(const World &world, const double *box, double epsilon) {
        return {world, box, epsilon, true};
    }

    // For questions, the images are just what the box is within the world, up to both its sides.
    static Images for_questions(const World &world, const double *box) {
        return {world, box, DBL_EPSILON, false};
    }

    // A length that outweighs the rounding of a move round the world.
    static double margin(const World &world, int axis, double epsilon) {
        return 64 * epsilon * world.magnitude(axis);
    }

    // A box that keeps to these along every axis is its own only image.
    struct PlainBounds {
        double low = -ENDLESS;
        double high = ENDLESS;
        double widest = ENDLESS;
    };

    static PlainBounds plain_bounds(const World &world, int axis, double epsilon) {
        if (!world.wraps(axis)) {
            return {};
        }
        const double spare = margin(world, axis, epsilon);
        return {world.low[axis] + spare, world.high[axis] - spare,
                world.length[axis] / 2 - 2 * spare};
    }

    [[nodiscard]] CB_INLINE int count() const { return counts_[0] * counts_[1] * counts_[2]; }

    // Step to the next image. This is false after the last.
    CB_INLINE bool next() {
        for (int axis = 0; axis < world_.dims; axis++) {
            if (++numbers_[axis] < counts_[axis]) {
                image_.laps[axis]++;
                image_.tag |= uint8_t(1 << axis);
                return true;
            }
            numbers_[axis] = 0;
            image_.laps[axis] -= counts_[axis] - 1;
            image_.tag &= uint8_t(~(1 << axis));
        }
        return false;
    }

    [[nodiscard]] CB_INLINE const Image &image() const { return image_; }

    // Move a box to the present image. If `widened`, it grows by more than that may have rounded.
    CB_INLINE void write(const double *box, bool widened, double *moved) const {
        const int dims = world_.dims;
        for (int axis = 0; axis < dims; axis++) {
            const double laps = image_.laps[axis];
            if (image_.covers(axis)) {
                // It covers all of every first image, which may be the path of a moving box.
                const double spare = margin(world_, axis, DBL_EPSILON);
                moved[axis] = world_.low[axis] - spare;
                moved[dims + axis] = world_.high[axis] + world_.length[axis] / 2 + spare;
            } else {
                const double spare = widened ? errors_[axis] : 0;
                moved[axis] = world_.moved(box[axis], laps, axis) - spare;
                moved[dims + axis] = world_.moved(box[dims + axis], laps, axis) + spare;
            }
        }
    }

  private:
    CB_INLINE Images(const World &world, const double *box, double epsilon, bool for_pairs)
        : world_(world) {
        for (int axis = 0; axis < world.dims; axis++) {
            if (!world.wraps(axis)) {
                continue;
            }
            const double low = box[axis];
            const double high = box[world.dims + axis];
            const double length = world.length[axis];
            errors_[axis] = 4 * DBL_EPSILON * (greater(-low, high) + world.magnitude(axis));
            const double spare = 2 * errors_[axis] + 4 * epsilon * world.magnitude(axis);
            const double widest = for_pairs ? length / 2 - 2 * spare : length;
            if (high - low >= widest || errors_[axis] > length) {
                image_.tag |= uint8_t(1 << COVERING_SHIFT << axis);
                continue;
            }
            const double laps = world.laps_of(low, axis);
            image_.laps[axis] = laps;
            counts_[axis] += int(world.moved(high, laps, axis) >= world.high[axis] - spare);
            if (!for_pairs && world.moved(low, laps, axis) <= world.low[axis] + spare) {
                image_.laps[axis]--;
                counts_[axis]++;
            }
        }
    }

    const World &world_;
    Image image_;
    double errors_[3] = {};
    int counts_[3] = {1, 1, 1};
    int numbers_[3] = {};
};

} // namespace cbench
