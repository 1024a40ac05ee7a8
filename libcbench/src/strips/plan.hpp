// Choosing the cells for a set of boxes, from a sample of this frame alone. So a scene that changes
// at a stroke costs no more than any other.
//
// The cells take the shape of a typical box, stretched across the strips. They grow until the boxes
// that suit them begin to crowd each other. Boxes that are still too large are left to another
// part. If the sample then shows many tests wasted between layers that do not collide, the set is
// divided by layers. If it shows many between boxes that are apart, the cells have the wrong shape,
// and take that of the box which wastes most.
#pragma once

#include "sample.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> struct Plan {
    Grid<Real, D> grid;
    Layers apart = 0; // If there are any, these layers must first be parted from the others.
};

template <class Real, int D> class Planner {
  public:
    static constexpr double SAMPLE_ROOTS = 1.2;

    Planner(const Scene<Real, D> &scene, const Collisions &collisions, const Rows &set,
            Sample<Real, D> &sample)
        : scene_(scene), collisions_(collisions), set_(set), sample_(sample) {}

    // A height of 0 is chosen.
    Plan<Real, D> plan(double height, bool may_part_layers) {
        layers_matter_ = may_part_layers && !collisions_.all_collide(set_.layers, set_.layers) &&
                         (collisions_.partners_of(set_.layers) & set_.layers) != 0;
        if (const Layers idle = layers_matter_ ? idle_majority() : 0; idle != 0) {
            return {{}, idle};
        }
        for (int axis = 0; axis < D; axis++) {
            shape_[axis] = sample_.median([&](int32_t k) { return sample_.size(k, axis); });
            middle_[axis] = sample_.median([&](int32_t k) { return sample_.centre(k, axis); });
        }
        for (int tries = 1;; tries++) {
            const Grid<Real, D> grid = size_cells(height);
            const Waste waste = count_waste(grid);
            if (const Layers apart = layers_matter_ ? layers_to_part(waste) : 0; apart != 0) {
                return {{}, apart};
            }
            if (waste.missed <= MOST_MISSED * (1 + waste.overlaps) || height > 0 ||
                tries == MOST_TRIES) {
                return {grid, 0};
            }
            for (int axis = 0; axis < D; axis++) {
                shape_[axis] = sample_.size(waste.worst, axis);
                middle_[axis] = sample_.centre(waste.worst, axis);
            }
        }
    }

  private:
    static constexpr double STRETCH = 6; // A cell is this many times as tall as a box of its width.
    static constexpr double LOWEST = 3.5; // In strips of fewer boxes' height, copies cost too much.
    static constexpr double NARROWEST = 0.4; // In narrower cells, a box reaches too many buckets.
    static constexpr double OCCUPANCY =
        D == 2 ? 2.0 : 1.6; // With so many boxes in a cell, most runs fit a vector.
    static constexpr double THINNEST =
        1.0 / 256; // A shape's sides are at least this share of the longest.
    static constexpr int MOST_COUPLES = 64;
    static constexpr int MOST_TRIES = 4;
    static constexpr double MOST_MISSED = 20; // Tests that may fail, for each box and each overlap.
    static constexpr double MOST_FOREIGN = 24; // The same between layers that do not collide.
    static constexpr double OVERLAP_COST =
        6; // What it takes to find and drop an overlap, in tests.

    // The counts are for each box of the set.
    struct Waste {
        double overlaps = 0;
        double missed = 0;
        double foreign[CB_MAX_LAYERS] = {};
        int32_t worst = 0; // The sampled box with the most missed tests.
    };

    [[nodiscard]] int layer_of(int32_t k) const { return scene_.layers[sample_.rows[k]]; }

    [[nodiscard]] Layers class_of(int layer) const {
        return collisions_.alike(layer, set_.layers, set_.layers);
    }

    // Layers that hold most of the boxes and do not collide with themselves, as bullets often do.
    // In a part of their own they need never be sorted.
    [[nodiscard]] Layers idle_majority() const {
        const int layer = int(sample_.median([&](int32_t k) { return layer_of(k); }));
        const Layers alike = class_of(layer);
        int32_t held = 0;
        for (int32_t k = 0; k < sample_.count; k++) {
            held += int32_t(has_layer(alike, layer_of(k)));
        }
        const bool idle = !has_layer(collisions_.masks[layer], layer);
        return idle && held > 0.7 * sample_.count ? alike : 0;
    }

    Grid<Real, D> size_cells(double height) {
        double longest = 0;
        for (const double side : shape_) {
            longest = greater(longest, side);
        }
        const bool is_given = height > 0 && longest > 0;
        double unit[D];
        for (int axis = 0; axis < D; axis++) {
            // Points and flat boxes have no proportions to go by.
            unit[axis] = longest > 0 ? greater(shape_[axis] / longest, THINNEST) : 1;
            if (axis > 0) {
                unit[axis] *= is_given ? height : STRETCH;
            }
        }
        const double scale = is_given ? longest : crowded_scale(unit);
        Grid<Real, D> grid;
        for (int axis = 0; axis < D; axis++) {
            // Cells that are finer than the numbers here can be would fit no box.
            const double finest =
                greater(fabs(middle_[axis]) * Limits<Real>::EPSILON, 1 / Limits<Real>::VAST);
            const double size = greater(lesser(scale * unit[axis], Limits<Real>::VAST), finest);
            grid.per_cell[axis] = Real(1 / size);
            // The middle box lies in the middle of a cell, so that a flat scene does not run along
            // the border of two strips. An origin far from 0 would round away the places near 0.
            const double place = middle_[axis] / size - 0.5;
            grid.origin[axis] = Real((place - floor(place)) * size);
        }
        return grid;
    }

    // Two boxes that are apart begin to waste a test when the cells are large enough to suit both,
    // and to span the way between them. This gives the scale at which enough couples have begun to.
    double crowded_scale(const double (&unit)[D]) {
        // A box has 2^D cells' worth of others within a cell's distance.
        const double wanted = (1 << D) * OCCUPANCY * sample_.count / sample_.weight / 2;
        const int couples = int(clamped(wanted, 1.0, double(MOST_COUPLES)));
        Reals<Real> per_unit[D];
        for (int axis = 0; axis < D; axis++) {
            per_unit[axis] = splat(Real(1 / unit[axis]));
        }
        const Columns<Real, D> boxes = sample_.boxes;
        const Real *suits = find_suitable_scales(per_unit);
        Real least_scales[MOST_COUPLES] = {};
        for (int k = 0; k < couples; k++) {
            least_scales[k] = Real(Limits<Real>::MOST);
        }
        for (int32_t k = 1; k < sample_.count; k++) {
            const Boxes<Real, D> own = splat(boxes.box_at(k));
            for (int32_t at = 0; at < k; at += LANES) {
                Reals<Real> scales = max(load(suits + at), splat(suits[k]));
                for (int axis = 0; axis < D; axis++) {
                    const Reals<Real> low = load(boxes.low(axis) + at);
                    const Reals<Real> way = magnitudes<Real>(low - own.low[axis]);
                    scales = max(scales, way * per_unit[axis]);
                }
                if (const Bits lanes =
                        ~bits_of(splat(least_scales[couples - 1]) <= scales) & ALL_LANES) {
                    const Bits apart = ~overlapping(own, boxes.boxes_at(at));
                    keep_least(least_scales, couples, scales, lanes & apart & first_lanes(k - at));
                }
            }
        }
        if (least_scales[couples - 1] < Limits<Real>::MOST) {
            return least_scales[couples - 1];
        }
        return 4 * sample_.median([&](int32_t k) { return suits[k]; }); // Nearly all overlap.
    }

    // For each sampled box, the least scale at which the cells suit it.
    const Real *find_suitable_scales(const Reals<Real> (&per_unit)[D]) {
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            const Boxes<Real, D> boxes = sample_.boxes.boxes_at(at);
            Reals<Real> scales = splat(Real(0));
            for (int axis = 0; axis < D; axis++) {
                const Reals<Real> size = (boxes.high[axis] - boxes.low[axis]) * per_unit[axis];
                scales = max(scales, size * splat(Real(axis == 0 ? NARROWEST : LOWEST)));
            }
            store(sample_.scores.data() + at, scales);
        }
        return sample_.scores.data();
    }

    // Merge some lanes into ascending values, of which the last drop out.
    static void keep_least(Real *values, int count, Reals<Real> offered, Bits lanes) {
        Real each[LANES];
        store(each, offered);
        for (; lanes != 0; lanes &= lanes - 1) {
            const Real value = each[lowest_bit(lanes)];
            for (int k = count - 1; k > 0; k--) {
                values[k] = lesser(values[k], greater(values[k - 1], value));
            }
            values[0] = lesser(values[0], value);
        }
    }

    Waste count_waste(const Grid<Real, D> &grid) {
        const Columns<Real, D> places = sample_.places;
        for (int32_t at = 0; at < sample_.count; at += LANES) {
            const Boxes<Real, D> own = grid.places(sample_.boxes.boxes_at(at));
            places.put(at, only_lanes(grid.fitting(own), own));
        }
        sample_.scores.fill(sample_.count, 0);
        Waste waste;
        for (int32_t k = 1; k < sample_.count; k++) {
            const Boxes<Real, D> own = splat(places.box_at(k));
            for (int32_t at = 0; at < k; at += LANES) {
                if (const Bits tested =
                        overlapping(own, places.boxes_at(at)) & first_lanes(k - at)) {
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
        const double each = sample_.weight / sample_.count;
        const Bits meet = overlapping(splat(sample_.boxes.box_at(k)), sample_.boxes.boxes_at(at));
        for (; tested != 0; tested &= tested - 1) {
            const int32_t other = at + lowest_bit(tested);
            const bool overlap = (meet >> lowest_bit(tested) & 1) != 0;
            if (layers_matter_ && !has_layer(collisions_.masks[layer_of(k)], layer_of(other))) {
                const double cost = overlap ? OVERLAP_COST * each : each;
                waste.foreign[layer_of(k)] += cost / 2;
                waste.foreign[layer_of(other)] += cost / 2;
            } else if (overlap) {
                waste.overlaps += each;
            } else {
                waste.missed += each;
                sample_.scores[k] += 1;
                sample_.scores[other] += 1;
            }
        }
    }

    // Each further part costs a look-up for many boxes, so it must spare a good deal.
    [[nodiscard]] Layers layers_to_part(const Waste &waste) const {
        Layers worst = 0;
        double most = 0;
        double total = 0;
        for (Layers left = set_.layers; left != 0;) {
            const Layers alike = class_of(lowest_bit(left));
            double own = 0;
            for (Layers each = alike; each != 0; each &= each - 1) {
                own += waste.foreign[lowest_bit(each)];
            }
            if (own > most) {
                most = own;
                worst = alike;
            }
            total += own;
            left &= ~alike;
        }
        return total > MOST_FOREIGN && most > MOST_FOREIGN / 2 ? worst : 0;
    }

    const Scene<Real, D> &scene_;
    const Collisions &collisions_;
    const Rows &set_;
    Sample<Real, D> &sample_;
    bool layers_matter_ = false;
    double shape_[D] = {};
    double middle_[D] = {};
};

} // namespace cbench::CB_TARGET
