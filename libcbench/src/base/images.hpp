// The periodic images of a box: its copies, whole laps apart, that overlap a world that wraps.
//
// Along each axis, the first image is the one whose low side lies within the world. If that one
// sticks out at the high side, a later image comes in at the low side. A box that is very wide has
// instead one image that covers the axis. The images in space are all the combinations of those.
#pragma once

#include "world.hpp"

namespace cbench {

// An image's tag has two sets of bits, with one bit for each axis. The low set marks where it is
// the later image, and the set at COVERING_SHIFT marks where it covers the world.
constexpr int COVERING_SHIFT = 3;
// This tags a box whose input position is not one of its images.
constexpr uint8_t NO_IMAGE = 1 << 6;

// Two boxes may overlap in several pairs of images. Given the tags, this is true for exactly one of
// those pairs, which prevents duplicates. Two later images overlap only where the first images do,
// and an image that covers the world overlaps every first image.
CB_INLINE bool is_canonical_pair(int a, int b) {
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

    [[nodiscard]] CB_INLINE bool is_original() const {
        return laps[0] == 0 && laps[1] == 0 && laps[2] == 0 && tag >> COVERING_SHIFT == 0;
    }
};

class Images {
  public:
    // In a search for pairs, two images must not overlap in both directions round the world. So a
    // box counts as very wide from half the world's length, and the pairs of its images must be
    // tested again. `epsilon` is the machine epsilon of the type in which the images will be
    // stored.
    CB_INLINE static Images for_pairs(const World &world, const double *box, double epsilon) {
        return {world, box, epsilon, true};
    }

    // For questions, the images are exactly the parts of the box that lie within the world,
    // including both its boundaries.
    static Images for_questions(const World &world, const double *box) {
        return {world, box, DBL_EPSILON, false};
    }

    // Return a length that exceeds the rounding error of moving a box by whole laps.
    static double margin(const World &world, int axis, double epsilon) {
        return 64 * epsilon * world.magnitude(axis);
    }

    // A box that stays within these limits on every axis has no image but itself.
    struct InteriorBounds {
        double low = -INF;
        double high = INF;
        double max_width = INF;
    };

    static InteriorBounds interior_bounds(const World &world, int axis, double epsilon) {
        if (!world.wraps(axis)) {
            return {};
        }
        const double padding = margin(world, axis, epsilon);
        return {world.low[axis] + padding, world.high[axis] - padding,
                world.length[axis] / 2 - 2 * padding};
    }

    [[nodiscard]] CB_INLINE int count() const { return counts_[0] * counts_[1] * counts_[2]; }

    // Advance to the next image. Return false if there is none.
    CB_INLINE bool next() {
        for (int axis = 0; axis < world_.dims; axis++) {
            if (++indices_[axis] < counts_[axis]) {
                image_.laps[axis]++;
                image_.tag |= uint8_t(1 << axis);
                return true;
            }
            indices_[axis] = 0;
            image_.laps[axis] -= counts_[axis] - 1;
            image_.tag &= uint8_t(~(1 << axis));
        }
        return false;
    }

    [[nodiscard]] CB_INLINE const Image &image() const { return image_; }

    // Write the box at the current image. If `widened`, pad it by more than the rounding error.
    CB_INLINE void write(const double *box, bool widened, double *moved) const {
        const int dims = world_.dims;
        for (int axis = 0; axis < dims; axis++) {
            const double laps = image_.laps[axis];
            if (image_.covers(axis)) {
                // This range contains every first image, even one that is a moving box's path.
                const double padding = margin(world_, axis, DBL_EPSILON);
                moved[axis] = world_.low[axis] - padding;
                moved[dims + axis] = world_.high[axis] + world_.length[axis] / 2 + padding;
            } else {
                const double padding = widened ? errors_[axis] : 0;
                moved[axis] = world_.moved(box[axis], laps, axis) - padding;
                moved[dims + axis] = world_.moved(box[dims + axis], laps, axis) + padding;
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
            const double padding = 2 * errors_[axis] + 4 * epsilon * world.magnitude(axis);
            const double max_width = for_pairs ? length / 2 - 2 * padding : length;
            if (high - low >= max_width || errors_[axis] > length) {
                image_.tag |= uint8_t(1 << COVERING_SHIFT << axis);
                continue;
            }
            const double laps = world.laps_of(low, axis);
            image_.laps[axis] = laps;
            counts_[axis] += int(world.moved(high, laps, axis) >= world.high[axis] - padding);
            if (!for_pairs && world.moved(low, laps, axis) <= world.low[axis] + padding) {
                image_.laps[axis]--;
                counts_[axis]++;
            }
        }
    }

    const World &world_;
    Image image_;
    double errors_[3] = {};
    int counts_[3] = {1, 1, 1};
    int indices_[3] = {};
};

} // namespace cbench
