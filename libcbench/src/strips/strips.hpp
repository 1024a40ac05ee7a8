// Strips: cut the world one way, and sweep each strip the other way.
//
// The idea: a sweep is quick but tests a whole slab of the world, and a grid tests little but has
// neighbours on all sides. So cut the world into strips many boxes tall (in 3D, columns), copy the
// few boxes that touch two, and sort each strip into buckets along x. A box's partners are then the
// few slots after it.
//
// No cell suits every box, so the boxes are divided into parts, each with cells of its own:
//
//     plan.hpp      chooses the cells of a part, or the layers to keep apart
//     grid.hpp      turns boxes into cells, and cells into buckets
//     part.hpp      sorts a part's boxes into slots
//     sweep.hpp     finds the pairs within a part
//     look_up.hpp   finds those between a part and other boxes
//     meeting.hpp   chooses which of two parts is looked up in the other
//
// The cost: O(n + pairs). It is built afresh, so motion and the order of rows do not matter.
//
// What defeats it: boxes of very many sizes or shapes in one place, since every two parts meet.
#pragma once

#include "meeting.hpp"
#include "plan.hpp"
#include "sweep.hpp"

namespace cbench::CB_TARGET {

// So few boxes are quickest in one cell, where each is tested against all the others.
constexpr int32_t FEW_BOXES = 128;

template <class Real, int D> class Strips {
  public:
    Strips(Shared &shared, Workspace<Real, D> &space) : shared_(shared), space_(space) {}

    void clear() { is_built_ = false; }
    [[nodiscard]] bool is_built() const { return is_built_; }

    // Divide some rows of a scene into parts, unless that has been done since `clear`. The rows are
    // the numbers in a range, or else those places of a list.
    [[nodiscard]] bool build(const Scene<Real, D> &scene, Range range,
                             const int32_t *list = nullptr) {
        if (is_built_) {
            return true;
        }
        const cb_allocator &allocator = shared_.options.allocator;
        if (!rows_.reserve(allocator, range.count()) ||
            !space_.rows[0].reserve(allocator, range.count())) {
            return false;
        }
        if (list == nullptr) {
            number_rows(rows_.data(), range);
        } else {
            memcpy(rows_.data(), list + range.first, size_t(range.count()) * sizeof(int32_t));
        }
        count_ = 0;
        waiting_count_ = 0;
        wait({rows_.data(), range.count(), scene.layers_used});
        while (waiting_count_ > 0) {
            const Rows set = waiting_[--waiting_count_];
            const int taken = count_ + waiting_count_;
            const int32_t few = taken == 0 ? FEW_BOXES : FEW_BOXES / 4;
            Plan<Real, D> plan;
            if (set.count > few && taken + 1 < MOST_PARTS) {
                Sample<Real, D> &sample = space_.samples[0];
                if (!sample.draw(allocator, scene, set, Planner<Real, D>::SAMPLE_ROOTS)) {
                    return false;
                }
                Planner<Real, D> planner(scene, shared_.collisions, set, sample);
                plan = planner.plan(shared_.options.strip_height, taken < MOST_PARTS / 2);
            }
            if (plan.apart != 0) {
                part_layers(scene, set, plan.apart);
            } else if (!add_part(scene, set, plan.grid)) {
                add_part(scene, set, Grid<Real, D>());
            }
        }
        is_built_ = true;
        return true;
    }

    void find_pairs(const Search<Real, D> &search, PairList &found) {
        for (int k = 0; k < count_; k++) {
            sweep(search, parts_[k], found);
        }
        Meeting<Real, D> meeting(search, shared_, space_);
        for (int a = 0; a < count_; a++) {
            for (int b = 0; b < a; b++) {
                meeting.find_pairs(parts_[a], parts_[b], found);
            }
        }
    }

    // The other must be built on other rows of the same scene.
    void find_pairs_with(Strips &other, const Search<Real, D> &search, PairList &found) {
        Meeting<Real, D> meeting(search, shared_, space_);
        for (int a = 0; a < count_; a++) {
            for (int b = 0; b < other.count_; b++) {
                meeting.find_pairs(parts_[a], other.parts_[b], found);
            }
        }
    }

    void add_counters(cb_counters &counters) const {
        int32_t most = 0;
        if (is_built_) {
            for (int k = 0; k < count_; k++) {
                const Part<Real, D> &part = parts_[k];
                const Box<Real, D> places = bounds_of(part.grid.places(splat(part.bounds)));
                double strips = 1;
                for (int axis = 1; axis < D; axis++) {
                    strips *= lesser(double(places.high[axis]) - places.low[axis] + 1, 1e100);
                }
                counters.parts++;
                counters.strips += strips;
                counters.pieces += greater(part.slots - part.members.count, 0);
                if (part.members.count > most && !part.grid.is_one_cell()) {
                    most = part.members.count;
                    counters.strip_height = 1 / double(part.grid.per_cell[1]);
                }
            }
        }
    }

    // Write the first strip of each box, as far as its part reaches along x, and count them.
    CB_SELDOM int64_t write_cells(const Scene<Real, D> &scene, Box<double, D> *cells) const {
        int64_t written = 0;
        for (int k = 0; k < count_; k++) {
            const Part<Real, D> &part = parts_[k];
            if (!part.grid.is_one_cell()) {
                for (int32_t at = 0; at < part.members.count; at++) {
                    const Box<Real, D> &box = scene.boxes[part.members.rows[at]];
                    const Box<Real, D> places = bounds_of(part.grid.places(splat(box)));
                    Box<double, D> &cell = cells[written++];
                    cell.low[0] = part.bounds.low[0];
                    cell.high[0] = part.bounds.high[0];
                    for (int axis = 1; axis < D; axis++) {
                        const double size = 1 / double(part.grid.per_cell[axis]);
                        cell.low[axis] = part.grid.origin[axis] + places.low[axis] * size;
                        cell.high[axis] = cell.low[axis] + size;
                    }
                }
            }
        }
        return written;
    }

    [[nodiscard]] const char *fault(const Scene<Real, D> &scene, Range range) const {
        if (!is_built_) {
            return nullptr;
        }
        RowCheck check;
        for (int k = 0; k < count_; k++) {
            if (const char *own = parts_[k].fault(scene)) {
                return own;
            }
            for (int32_t at = 0; at < parts_[k].members.count; at++) {
                check.add(parts_[k].members.rows[at]);
            }
        }
        return check.is(range) ? nullptr : "the parts do not hold each row once";
    }

  private:
    static constexpr int MOST_PARTS = 64;

    void wait(const Rows &set) {
        if (set.count > 0) {
            waiting_[waiting_count_++] = set;
        }
    }

    void part_layers(const Scene<Real, D> &scene, const Rows &set, Layers apart) {
        int32_t *others = space_.rows[0].data();
        int32_t taken = 0;
        int32_t left = 0;
        for (int32_t k = 0; k < set.count; k++) {
            const int32_t row = set.rows[k];
            const auto is_apart = int32_t(has_layer(apart, scene.layers[row]));
            set.rows[taken] = row;
            others[left] = row;
            taken += is_apart;
            left += 1 - is_apart;
        }
        memcpy(set.rows + taken, others, size_t(left) * sizeof(int32_t));
        wait({set.rows, taken, set.layers & apart});
        wait({set.rows + taken, left, set.layers & ~apart});
    }

    // Make a part of the boxes that fit a grid, and let the rest wait. This is false if none fits.
    bool add_part(const Scene<Real, D> &scene, const Rows set, const Grid<Real, D> grid) {
        int32_t *others = space_.rows[0].data();
        const Box<Real, D> *source = scene.boxes;
        const Ints beyond = load(set.rows + set.count); // The last vector overwrites these.
        Boxes<Real, D> bounds = splat(no_box<Real, D>());
        int32_t taken = 0;
        int32_t left = 0;
        for (int32_t at = 0; at < set.count; at += LANES) {
            const Boxes<Real, D> boxes = gather(source, set.rows + at, set.count - at);
            const Ints rows = load(set.rows + at);
            const Bits lanes = first_lanes(set.count - at);
            const Bits fitting = grid.fitting(grid.places(boxes)) & lanes;
            if (fitting == ALL_LANES) {
                enclose(bounds, boxes);
                store(set.rows + taken, rows);
            } else {
                enclose(bounds, only_lanes(fitting, boxes));
                store_chosen(set.rows + taken, fitting, rows);
                store_chosen(others + left, lanes & ~fitting, rows);
                left += count_bits(lanes & ~fitting);
            }
            taken += count_bits(fitting);
        }
        store(set.rows + set.count, beyond);
        memcpy(set.rows + taken, others, size_t(left) * sizeof(int32_t));
        if (taken == 0) {
            return false;
        }
        parts_[count_++].assign(with_own_layers(scene, {set.rows, taken, set.layers}), grid,
                                bounds_of(bounds));
        wait(with_own_layers(scene, {set.rows + taken, left, set.layers}));
        return true;
    }

    static Rows with_own_layers(const Scene<Real, D> &scene, Rows set) {
        const Layers possible = set.layers;
        set.layers = 0;
        for (int32_t k = 0; k < set.count && set.layers != possible; k++) {
            set.layers |= Layers{1} << scene.layers[set.rows[k]];
        }
        return set;
    }

    void sweep(const Search<Real, D> &search, Part<Real, D> &part, PairList &found) {
        const Layers layers = part.members.layers;
        if ((shared_.collisions.partners_of(layers) & layers) == 0 || found.failed()) {
            return;
        }
        if (!part.sort(search.scene, shared_, space_.sorting)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        shared_.threads.search(part.slots, 5, found, [&](Range range, PairList &own) {
            Reporter<Real, D> reporter(search, shared_.collisions, layers, part, own);
            Sweep<Real, D> sweep(part, reporter);
            sweep.find_pairs(range);
        });
    }

    Shared &shared_;
    Workspace<Real, D> &space_;
    bool is_built_ = false;
    Buffer<int32_t> rows_; // Each part's members, and each set that waits, are a stretch of these.
    int count_ = 0;
    Part<Real, D> parts_[MOST_PARTS];
    int waiting_count_ = 0;
    Rows waiting_[MOST_PARTS];
};

} // namespace cbench::CB_TARGET
