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
//     part.hpp      sorts a part's boxes into slots, with bucket_sort.hpp
//     sweep.hpp     finds the pairs within a part
//     lookup.hpp    finds those between a part and other boxes
//     join.hpp      chooses which of two parts is looked up in the other
//
// The cost: O(n + pairs). It is built afresh, so motion and the order of rows do not matter.
//
// What defeats it: boxes of very many sizes or shapes in one place, since every two parts meet.
#pragma once

#include "join.hpp"
#include "plan.hpp"
#include "sweep.hpp"

namespace cbench::CB_TARGET {

// Up to this many boxes are quickest in one cell, where each is tested against all the others.
constexpr int32_t BRUTE_FORCE_MAX_BOXES = 128;

template <class Real, int D> class Strips {
  public:
    CB_COLD Strips(Shared &shared, Workspace<Real, D> &workspace)
        : shared_(shared), workspace_(workspace) {}

    void clear() { is_built_ = false; }
    [[nodiscard]] bool is_built() const { return is_built_; }

    // Divide some rows of a scene into parts, unless that has been done since `clear`. The rows are
    // the integers in `range`, or that range of `list` if it is given. Return false for no memory.
    [[nodiscard]] bool build(const Scene<Real, D> &scene, Range range,
                             const int32_t *list = nullptr) {
        if (is_built_) {
            return true;
        }
        const cb_allocator &allocator = shared_.options.allocator;
        if (!rows_.reserve(allocator, range.count()) ||
            !workspace_.rows[0].reserve(allocator, range.count())) {
            return false;
        }
        if (list == nullptr) {
            fill_with_range(rows_.data(), range);
        } else {
            memcpy(rows_.data(), list + range.first, size_t(range.count()) * sizeof(int32_t));
        }
        count_ = 0;
        pending_count_ = 0;
        push_pending({rows_.data(), range.count(), scene.layers_used});
        while (pending_count_ > 0) {
            const Rows set = pending_[--pending_count_];
            const int part_total = count_ + pending_count_;
            const int32_t max_unplanned =
                part_total == 0 ? BRUTE_FORCE_MAX_BOXES : BRUTE_FORCE_MAX_BOXES / 4;
            Plan<Real, D> plan;
            if (set.count > max_unplanned && part_total + 1 < MAX_PARTS) {
                Sample<Real, D> &sample = workspace_.samples[0];
                if (!sample.draw(allocator, scene, set, Planner<Real, D>::SAMPLE_FACTOR)) {
                    return false;
                }
                Planner<Real, D> planner(scene, shared_.collisions, set, sample);
                plan = planner.plan(shared_.options.strip_height, part_total < MAX_PARTS / 2);
            }
            if (plan.split_layers != 0) {
                split_by_layers(scene, set, plan.split_layers);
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
        PartJoin<Real, D> join(search, shared_, workspace_);
        for (int a = 0; a < count_; a++) {
            for (int b = 0; b < a; b++) {
                join.find_pairs(parts_[a], parts_[b], found);
            }
        }
    }

    // Find the pairs between these rows and `other`, which must hold other rows of the same scene.
    void find_pairs_with(Strips &other, const Search<Real, D> &search, PairList &found) {
        PartJoin<Real, D> join(search, shared_, workspace_);
        for (int a = 0; a < count_; a++) {
            for (int b = 0; b < other.count_; b++) {
                join.find_pairs(parts_[a], other.parts_[b], found);
            }
        }
    }

    void add_counters(cb_counters &counters) const {
        int32_t max_members = 0;
        if (is_built_) {
            for (int k = 0; k < count_; k++) {
                const Part<Real, D> &part = parts_[k];
                const Box<Real, D> ranges = bounds_of(part.grid.cell_ranges(splat(part.bounds)));
                double strips = 1;
                for (int axis = 1; axis < D; axis++) {
                    strips *= lesser(double(ranges.high[axis]) - ranges.low[axis] + 1, 1e100);
                }
                counters.parts++;
                counters.strips += strips;
                counters.pieces += greater(part.slots - part.members.count, 0);
                if (part.members.count > max_members && !part.grid.is_one_cell()) {
                    max_members = part.members.count;
                    counters.strip_height = 1 / double(part.grid.inverse_cell_size[1]);
                }
            }
        }
    }

    // Write the first strip of each box, cut to its part's extent along x. Return their count.
    CB_COLD int64_t write_cells(const Scene<Real, D> &scene, Box<double, D> *cells) const {
        int64_t written = 0;
        for (int k = 0; k < count_; k++) {
            const Part<Real, D> &part = parts_[k];
            if (!part.grid.is_one_cell()) {
                for (int32_t at = 0; at < part.members.count; at++) {
                    const Box<Real, D> &box = scene.boxes[part.members.rows[at]];
                    const Box<Real, D> ranges = bounds_of(part.grid.cell_ranges(splat(box)));
                    Box<double, D> &cell = cells[written++];
                    cell.low[0] = part.bounds.low[0];
                    cell.high[0] = part.bounds.high[0];
                    for (int axis = 1; axis < D; axis++) {
                        const double size = 1 / double(part.grid.inverse_cell_size[axis]);
                        cell.low[axis] = part.grid.origin[axis] + ranges.low[axis] * size;
                        cell.high[axis] = cell.low[axis] + size;
                    }
                }
            }
        }
        return written;
    }

    [[nodiscard]] const char *validate(const Scene<Real, D> &scene, Range range) const {
        if (!is_built_) {
            return nullptr;
        }
        RowChecksum checksum;
        for (int k = 0; k < count_; k++) {
            if (const char *error = parts_[k].validate(scene)) {
                return error;
            }
            for (int32_t at = 0; at < parts_[k].members.count; at++) {
                checksum.add(parts_[k].members.rows[at]);
            }
        }
        return checksum.matches(range) ? nullptr : "the parts do not hold each row once";
    }

  private:
    static constexpr int MAX_PARTS = 64;

    void push_pending(const Rows &set) {
        if (set.count > 0) {
            pending_[pending_count_++] = set;
        }
    }

    void split_by_layers(const Scene<Real, D> &scene, const Rows &set, Layers split_layers) {
        int32_t *others = workspace_.rows[0].data();
        int32_t split_count = 0;
        int32_t other_count = 0;
        for (int32_t k = 0; k < set.count; k++) {
            const int32_t row = set.rows[k];
            const auto is_split = int32_t(has_layer(split_layers, scene.layers[row]));
            set.rows[split_count] = row;
            others[other_count] = row;
            split_count += is_split;
            other_count += 1 - is_split;
        }
        memcpy(set.rows + split_count, others, size_t(other_count) * sizeof(int32_t));
        push_pending({set.rows, split_count, set.layers & split_layers});
        push_pending({set.rows + split_count, other_count, set.layers & ~split_layers});
    }

    struct Fit {
        Box<Real, D> bounds;
        int32_t count;
        int32_t fit_count;
    };

    // Move the rows whose boxes fit a grid to the front, and write the rest to `others`.
    static Fit move_fitting_first(const Scene<Real, D> &scene, const Grid<Real, D> grid,
                                  int32_t *all, int32_t count, int32_t *others) {
        const Box<Real, D> *source = scene.boxes;
        Boxes<Real, D> bounds = splat(empty_box<Real, D>());
        int32_t fit_count = 0;
        for (int32_t at = 0; at < count; at += LANES) {
            const Boxes<Real, D> boxes = gather(source, all + at, count - at);
            const Ints rows = load(all + at);
            const Bits lanes = first_lanes(count - at);
            const Bits fitting = grid.fitting(grid.cell_ranges(boxes)) & lanes;
            if (fitting == ALL_LANES) {
                enclose(bounds, boxes);
                store(all + fit_count, rows);
            } else {
                enclose(bounds, only_lanes(fitting, boxes));
                compress_store(all + fit_count, fitting, rows);
                compress_store(others + (at - fit_count), lanes & ~fitting, rows);
            }
            fit_count += count_bits(fitting);
        }
        return {bounds_of(bounds), count, fit_count};
    }

    // Make a part of the boxes that fit a grid, and queue the rest. Return false if none fits.
    bool add_part(const Scene<Real, D> &scene, const Rows set, const Grid<Real, D> grid) {
        int32_t *others = workspace_.rows[0].data();
        // The last vector store overwrites these rows.
        const Ints saved = load(set.rows + set.count);
        const int tasks = shared_.threads.task_count(set.count, 1);
        Fit fits[CB_MAX_THREADS];
        shared_.threads.split_among(tasks, set.count, [&](Range range, int task) {
            fits[task] = move_fitting_first(scene, grid, set.rows + range.first, range.count(),
                                            others + range.first);
        });
        store(set.rows + set.count, saved);
        Box<Real, D> bounds = empty_box<Real, D>();
        int32_t fit_count = 0;
        for (int task = 0, first = 0; task < tasks; first += fits[task++].count) {
            if (first > fit_count) {
                memmove(set.rows + fit_count, set.rows + first,
                        size_t(fits[task].fit_count) * sizeof(int32_t));
            }
            fit_count += fits[task].fit_count;
            for (int axis = 0; axis < D; axis++) {
                bounds.low[axis] = lesser(fits[task].bounds.low[axis], bounds.low[axis]);
                bounds.high[axis] = greater(fits[task].bounds.high[axis], bounds.high[axis]);
            }
        }
        int32_t other_count = 0;
        for (int task = 0, first = 0; task < tasks; first += fits[task++].count) {
            const int32_t count = fits[task].count - fits[task].fit_count;
            memcpy(set.rows + fit_count + other_count, others + first,
                   size_t(count) * sizeof(int32_t));
            other_count += count;
        }
        if (fit_count == 0) {
            return false;
        }
        parts_[count_++].assign(with_exact_layers(scene, {set.rows, fit_count, set.layers}), grid,
                                bounds);
        push_pending(with_exact_layers(scene, {set.rows + fit_count, other_count, set.layers}));
        return true;
    }

    static Rows with_exact_layers(const Scene<Real, D> &scene, Rows set) {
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
        if (!part.sort(search.scene, shared_, workspace_.sorting)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        shared_.threads.search(part.slots, 5, found, [&](Range range, PairList &list) {
            Reporter<Real, D> reporter(search, shared_.collisions, layers, part, list);
            Sweep<Real, D> sweep(part, reporter);
            sweep.find_pairs(range);
        });
    }

    Shared &shared_;
    Workspace<Real, D> &workspace_;
    bool is_built_ = false;
    // The members of each part, and each pending set, are a range of these rows.
    Buffer<int32_t> rows_;
    int count_ = 0;
    Part<Real, D> parts_[MAX_PARTS];
    int pending_count_ = 0;
    Rows pending_[MAX_PARTS];
};

} // namespace cbench::CB_TARGET
