// Choosing the cells for a set of boxes, from a sample of this frame alone. So a scene that changes
// abruptly costs no more than any other.
//
// The cells take the shape of a typical box, stretched across the strips. They grow until the boxes
// that suit them begin to crowd each other. Boxes that are still too large are left to another
// part. If the sample then shows many tests wasted between layers that do not collide, the set is
// split by layers. If it shows many tests of boxes that do not overlap, the cells have the wrong
// shape, and take the shape of the box that wastes the most tests.
#pragma once

#include "sample.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> struct Plan {
    Grid<Real, D> grid;
    Layers split_layers = 0; // If this is not 0, these layers must first be split from the others.
};

template <class Real, int D> class Planner {
  public:
    static constexpr double SAMPLE_FACTOR = 1.2;

    Planner(const Scene<Real, D> &scene, const Collisions &collisions, const Rows &set,
            Sample<Real, D> &sample)
        : scene_(scene), collisions_(collisions), set_(set), sample_(sample) {}

    // `height` is the strip height in typical boxes. If it is 0, the planner chooses it.
    Plan<Real, D> plan(double height, bool may_split_layers) {
        layers_matter_ = may_split_layers && !collisions_.all_collide(set_.layers, set_.layers) &&
                         (collisions_.partners_of(set_.layers) & set_.layers) != 0;
        if (const Layers non_colliding = layers_matter_ ? non_colliding_majority() : 0;
            non_colliding != 0) {
            return {{}, non_colliding};
        }
        for (int axis = 0; axis < D; axis++) {
            shape_[axis] = sample_.median([&](int32_t k) { return sample_.size(k, axis); });
            centre_[axis] = sample_.median([&](int32_t k) { return sample_.centre(k, axis); });
        }
        for (int tries = 1;; tries++) {
            const Grid<Real, D> grid = size_cells(height);
            const Waste waste = count_waste(grid);
            if (const Layers split_layers = layers_matter_ ? layers_to_split(waste) : 0;
                split_layers != 0) {
                return {{}, split_layers};
            }
            if (waste.misses <= MAX_MISSES * (1 + waste.overlaps) || height > 0 ||
                tries == MAX_TRIES) {
                return {grid, 0};
            }
            for (int axis = 0; axis < D; axis++) {
                shape_[axis] = sample_.size(waste.worst, axis);
                centre_[axis] = sample_.centre(waste.worst, axis);
            }
        }
    }

  private:
    static constexpr double STRETCH = 6; // A cell is this many times as tall as a box of its width.
    // In strips that are fewer boxes tall, copies cost too much.
    static constexpr double MIN_HEIGHT = 3.5;
    // In cells that are fewer boxes wide, a box spans too many buckets.
    static constexpr double MIN_WIDTH = 0.4;
    // With this many boxes in a cell, most runs fit in one vector.
    static constexpr double OCCUPANCY = D == 2 ? 2.0 : 1.6;
    // Each side of a cell's shape is at least this fraction of the longest side.
    static constexpr double MIN_ASPECT = 1.0 / 256;
    static constexpr int MAX_SAMPLED_PAIRS = 64;
    static constexpr int MAX_TRIES = 4;
    // This many tests may miss, for each box and for each overlap.
    static constexpr double MAX_MISSES = 20;
    // This many tests for each box may be between layers that do not collide.
    static constexpr double MAX_FILTERED = 24;
    // Finding and dropping an overlap costs as much as this many tests.
    static constexpr double OVERLAP_COST = 6;

    // These are estimated counts of tests, per box of the set.
    struct Waste {
        double overlaps = 0;
        double misses = 0;
        double filtered[CB_MAX_LAYERS] = {};
        int32_t worst = 0; // This is the sampled box with the most misses.
    };

    [[nodiscard]] int layer_of(int32_t k) const { return scene_.layers[sample_.rows[k]]; }

    // Return the layers of the set that collide with the same layers as this one does.
    [[nodiscard]] Layers class_of(int layer) const {
        return collisions_.equivalent_layers(layer, set_.layers, set_.layers);
    }

    // Return the layers, if any, that hold most of the boxes and do not collide with themselves, as
    // is common for bullets. In a separate part they never need to be sorted.
    [[nodiscard]] Layers non_colliding_majority() const {
        const int layer = int(sample_.median([&](int32_t k) { return layer_of(k); }));
        const Layers equivalent = class_of(layer);
        int32_t count = 0;
        for (int32_t k = 0; k < sample_.count; k++) {
            count += int32_t(has_layer(equivalent, layer_of(k)));
        }
        const bool non_colliding = !has_layer(collisions_.masks[layer], layer);
        return non_colliding && count > 0.7 * sample_.count ? equivalent : 0;
    }

    Grid<Real, D> size_cells(double height) {
        double longest = 0;
        for (const double side : shape_) {
            longest = greater(longest, side);
        }
        const bool has_fixed_height = height > 0 && longest > 0;
        double unit[D];
        for (int axis = 0; axis < D; axis++) {
            // Points and flat boxes have no proportions to go by.
            unit[axis] = longest > 0 ? greater(shape_[axis] / longest, MIN_ASPECT) : 1;
            if (axis > 0) {
                unit[axis] *= has_fixed_height ? height : STRETCH;
            }
        }
        const double scale = has_fixed_height ? longest : crowded_scale(unit);
        Grid<Real, D> grid;
        for (int axis = 0; axis < D; axis++) {
            // No box would fit cells that are finer than the floating-point spacing here.
            const double finest =
                greater(fabs(centre_[axis]) * Limits<Real>::EPSILON, 1 / Limits<Real>::LARGE);
            const double size = greater(lesser(scale * unit[axis], Limits<Real>::LARGE), finest);
            grid.inverse_cell_size[axis] = Real(1 / size);
            // The median box lies in the middle of a cell, so that a flat scene does not run along
            // the border of two strips. The origin stays near 0, since subtracting a distant origin
            // would lose the precision of coordinates near 0.
            const double cell = centre_[axis] / size - 0.5;
            grid.origin[axis] = Real((cell - floor(cell)) * size);
        }
        return grid;
    }

    // Two disjoint boxes begin to waste a test once the cells are large enough to suit both, and to
    // span the distance between them. Return the scale of cells at which enough of the sampled
    // pairs waste a test to reach OCCUPANCY.
    double crowded_scale(const double (&unit)[D]) {
        // The boxes within one cell's distance of a box fill 2^D cells.
        const double target_pairs = (1 << D) * OCCUPANCY * sample_.count / sample_.weight / 2;
        const int pair_count = int(clamped(target_pairs, 1.0, double(MAX_SAMPLED_PAIRS)));
        Reals<Real> per_unit[D];
        for (int axis = 0; axis < D; axis++) {
            per_unit[axis] = splat(Real(1 / unit[axis]));
        }
        const Columns<Real, D> boxes = sample_.boxes;
        const Real *min_scales = find_suitable_scales(per_unit);
        Real smallest[MAX_SAMPLED_PAIRS] = {};
        for (int k = 0; k < pair_count; k++) {
            smallest[k] = Real(Limits<Real>::MAX_FINITE);
        }
        for (int32_t k = 1; k < sample_.count; k++) {
            const Boxes<Real, D> box = splat(boxes.box_at(k));
            for (int32_t at = 0; at < k; at += LANES) {
                Reals<Real> scales = max(load(min_scales + at), splat(min_scales[k]));
                for (int axis = 0; axis < D; axis++) {
                    const Reals<Real> low = load(boxes.low(axis) + at);
                    const Reals<Real> distance = magnitudes<Real>(low - box.low[axis]);
                    scales = max(scales, distance * per_unit[axis]);
                }
                if (const Bits lanes =
                        ~bits_of(splat(smallest[pair_count - 1]) <= scales) & ALL_LANES) {
                    const Bits disjoint = ~overlapping(box, boxes.boxes_at(at));
                    keep_smallest(smallest, pair_count, scales,
                                  lanes & disjoint & first_lanes(k - at));
                }
            }
        }
        if (smallest[pair_count - 1] < Limits<Real>::MAX_FINITE) {
            return smallest[pair_count - 1];
        }
        // Nearly all the sampled boxes overlap each other.
        return 4 * sample_.median([&](int32_t k) { return min_scales[k]; });
    }

    // Return, for each sampled box, the smallest scale at which the cells suit it.
    const Real *find_suitable_scales(const Reals<Real> (&per_unit)[D]) {
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            const Boxes<Real, D> boxes = sample_.boxes.boxes_at(at);
            Reals<Real> scales = splat(Real(0));
            for (int axis = 0; axis < D; axis++) {
                const Reals<Real> size = (boxes.high[axis] - boxes.low[axis]) * per_unit[axis];
                scales = max(scales, size * splat(Real(axis == 0 ? MIN_WIDTH : MIN_HEIGHT)));
            }
            store(sample_.scores.data() + at, scales);
        }
        return sample_.scores.data();
    }

    // Insert the chosen lanes into the ascending `values`, and drop the largest to make room.
    static void keep_smallest(Real *values, int count, Reals<Real> candidates, Bits lanes) {
        Real lane_values[LANES];
        store(lane_values, candidates);
        for (; lanes != 0; lanes &= lanes - 1) {
            const Real value = lane_values[lowest_bit(lanes)];
            for (int k = count - 1; k > 0; k--) {
                values[k] = lesser(values[k], greater(values[k - 1], value));
            }
            values[0] = lesser(values[0], value);
        }
    }

    Waste count_waste(const Grid<Real, D> &grid) {
        const Columns<Real, D> scratch = sample_.scratch;
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            const Boxes<Real, D> ranges = grid.cell_ranges(sample_.boxes.boxes_at(at));
            scratch.put(at, only_lanes(grid.fitting(ranges), ranges));
        }
        sample_.scores.fill(sample_.count, 0);
        Waste waste;
        for (int32_t k = 1; k < sample_.count; k++) {
            const Boxes<Real, D> range = splat(scratch.box_at(k));
            for (int32_t at = 0; at < k; at += LANES) {
                if (const Bits tested =
                        overlapping(range, scratch.boxes_at(at)) & first_lanes(k - at)) {
                    count_tests(k, at, tested, waste);
                }
            }
        }
        for (int32_t k = 1; k < sample_.count; k++) {
            if (sample_.scores[k] > sample_.scores[waste.worst]) {
                waste.worst = k;
            }
        }
        return waste;
    }

    void count_tests(int32_t k, int32_t at, Bits tested, Waste &waste) {
        const double weight = sample_.weight / sample_.count;
        const Bits overlaps =
            overlapping(splat(sample_.boxes.box_at(k)), sample_.boxes.boxes_at(at));
        for (; tested != 0; tested &= tested - 1) {
            const int32_t other = at + lowest_bit(tested);
            const bool overlap = (overlaps >> lowest_bit(tested) & 1) != 0;
            if (layers_matter_ && !has_layer(collisions_.masks[layer_of(k)], layer_of(other))) {
                const double cost = overlap ? OVERLAP_COST * weight : weight;
                waste.filtered[layer_of(k)] += cost / 2;
                waste.filtered[layer_of(other)] += cost / 2;
            } else if (overlap) {
                waste.overlaps += weight;
            } else {
                waste.misses += weight;
                sample_.scores[k] += 1;
                sample_.scores[other] += 1;
            }
        }
    }

    // Return the layers that waste the most tests, or 0 if a split would not pay. Each extra part
    // costs a lookup for many boxes, so it must save many tests.
    [[nodiscard]] Layers layers_to_split(const Waste &waste) const {
        Layers worst = 0;
        double max_waste = 0;
        double total = 0;
        for (Layers remaining = set_.layers; remaining != 0;) {
            const Layers equivalent = class_of(lowest_bit(remaining));
            double class_waste = 0;
            for (Layers bits = equivalent; bits != 0; bits &= bits - 1) {
                class_waste += waste.filtered[lowest_bit(bits)];
            }
            if (class_waste > max_waste) {
                max_waste = class_waste;
                worst = equivalent;
            }
            total += class_waste;
            remaining &= ~equivalent;
        }
        return total > MAX_FILTERED && max_waste > MAX_FILTERED / 2 ? worst : 0;
    }

    const Scene<Real, D> &scene_;
    const Collisions &collisions_;
    const Rows &set_;
    Sample<Real, D> &sample_;
    bool layers_matter_ = false;
    double shape_[D] = {};
    double centre_[D] = {};
};

} // namespace cbench::CB_TARGET
