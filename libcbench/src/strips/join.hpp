// Finding the pairs between two parts, by looking the boxes of one up in the other.
//
// Samples decide which part supplies the probes and which is the target. Sometimes neither
// direction is quick, because each part's boxes are long where the other's cells are narrow, as
// with rods that lie across each other. The target is then sorted again, into cells that suit both.
#pragma once

#include "lookup.hpp"
#include "sample.hpp"

namespace cbench::CB_TARGET {

// Searches share this scratch memory.
template <class Real, int D> struct Workspace {
    SortWorkspace sorting;
    Sample<Real, D> samples[2];
    Buffer<int32_t> rows[2];
    Part<Real, D> resorted;
};

template <class Real, int D> class PartJoin {
  public:
    PartJoin(const Search<Real, D> &search, Shared &shared, Workspace<Real, D> &workspace)
        : search_(search), shared_(shared), workspace_(workspace) {}

    CB_NOINLINE void find_pairs(Part<Real, D> &a, Part<Real, D> &b, PairList &found) {
        const Layers partners = shared_.collisions.partners_of(a.members.layers);
        if ((partners & b.members.layers) == 0 || !overlap(a.bounds, b.bounds) || found.failed()) {
            return;
        }
        parts_[0] = &a;
        parts_[1] = &b;
        if (!find_relevant_rows(0) || !find_relevant_rows(1)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        if (relevant_[0].count == 0 || relevant_[1].count == 0) {
            return;
        }
        JoinPlan plan;
        plan.probe_side = relevant_[0].count < relevant_[1].count ? 0 : 1;
        if (!choose_plan(plan) || !look_up(plan, found)) {
            found.fail(CB_NO_MEMORY);
        }
    }

  private:
    // The unit of these costs is one box test.
    static constexpr double PROBE_COST = 8;
    static constexpr double SORTING_COST = 32;
    static constexpr double PLANNING_COST = 8000;

    struct JoinPlan {
        int probe_side = 0;
        bool sorts_again = false;
        Grid<Real, D> grid;
        double cost = 0;
        double spans[D] = {}; // How many cells a probe reaches beyond its first, on average.
    };

    // List the rows of one part whose layers collide with some layer of the other part. Return
    // false if there is no memory.
    bool find_relevant_rows(int side) {
        const Rows &all = parts_[side]->members;
        const Layers partners = shared_.collisions.partners_of(parts_[1 - side]->members.layers);
        relevant_[side] = all;
        if ((all.layers & ~partners) == 0) {
            return true;
        }
        if (!workspace_.rows[side].reserve(shared_.options.allocator, all.count)) {
            return false;
        }
        int32_t *rows = workspace_.rows[side].data();
        int32_t count = 0;
        for (int32_t k = 0; k < all.count; k++) {
            rows[count] = all.rows[k];
            count += int32_t(has_layer(partners, search_.scene.layers[all.rows[k]]));
        }
        relevant_[side] = {rows, count, all.layers & partners};
        return true;
    }

    bool choose_plan(JoinPlan &best) {
        const int smaller = best.probe_side;
        const Part<Real, D> &larger = *parts_[1 - smaller];
        if (double(relevant_[smaller].count) * larger.members.count < PLANNING_COST) {
            return true;
        }
        best.cost = INF;
        const int order[] = {smaller, 1 - smaller};
        for (const int probe_side : order) {
            if (best.cost < relevant_[probe_side].count * (PROBE_COST + VISIT_COST / 2)) {
                break;
            }
            const Part<Real, D> &target = *parts_[1 - probe_side];
            if (!draw(0, relevant_[probe_side]) || !draw(1, target.members)) {
                return false;
            }
            JoinPlan plan{probe_side, false, target.grid};
            estimate(plan, target.members.count);
            if (plan.cost < best.cost) {
                best = plan;
            }
            if (best.cost < relevant_[1 - probe_side].count * SORTING_COST) {
                continue;
            }
            if (!draw(1, relevant_[1 - probe_side])) {
                return false;
            }
            coarsen(plan);
            estimate(plan, relevant_[1 - probe_side].count);
            if (plan.cost < best.cost) {
                best = plan;
            }
        }
        return true;
    }

    bool draw(int sample, const Rows &rows) {
        return workspace_.samples[sample].draw(shared_.options.allocator, search_.scene, rows, 0.7);
    }

    // Enlarge the cells to suit the probes. The factors are powers of two, so each new cell is a
    // block of old ones, and all boxes still fit.
    static void coarsen(JoinPlan &plan) {
        plan.sorts_again = true;
        for (int axis = 0; axis < D; axis++) {
            const double target_span = axis == 0 ? 3 : 0.75;
            const double factor = clamped(plan.spans[axis] / target_span, 1.0, 0x1p40);
            const Real inverse_cell_size = plan.grid.inverse_cell_size[axis] /
                                           Real(int64_t{1} << bits_for(int64_t(ceil(factor))));
            if (inverse_cell_size >= Limits<Real>::MIN_NORMAL) {
                plan.grid.inverse_cell_size[axis] = inverse_cell_size;
            }
        }
    }

    // Estimate a plan's cost. samples[0] must hold the probes, and samples[1] the target's boxes.
    void estimate(JoinPlan &plan, int32_t target_count) {
        const Part<Real, D> &part = *parts_[1 - plan.probe_side];
        Sample<Real, D> &probes = workspace_.samples[0];
        const bool is_sorted = part.is_sorted() && !plan.sorts_again;
        plan.grid.choose_buckets(target_count);
        const Real reach =
            greater(compute_target_cells(plan.grid), Real(is_sorted ? part.reach : 0));
        const Boxes<Real, D> bounds = splat(part.bounds);
        for (int32_t at = 0; at < probes.count; at += LANES) {
            const Boxes<Real, D> boxes = probes.boxes.boxes_at(at);
            Boxes<Real, D> ranges = plan.grid.cell_ranges(clipped(boxes, bounds));
            ranges.low[0] = ranges.low[0] - splat(reach);
            probes.scratch.put(at, only_lanes(overlapping(boxes, bounds), ranges));
        }
        double total = 0;
        double spans[D] = {};
        int32_t inside = 0;
        for (int32_t k = 0; k < probes.count; k++) {
            const Box<Real, D> range = probes.scratch.box_at(k);
            if (range.low[0] <= range.high[0]) {
                inside++;
                total += lesser(cost_of(range, double(target_count) / plan.grid.buckets()),
                                target_count + VISIT_COST);
                for (int axis = 0; axis < D; axis++) {
                    spans[axis] += lesser(double(range.high[axis]) - range.low[axis], 0x1p40);
                }
            }
        }
        for (int axis = 0; axis < D; axis++) {
            plan.spans[axis] = spans[axis] / greater(inside, 1) - (axis == 0 ? reach : 0);
        }
        plan.cost = (total + PROBE_COST * probes.count) * probes.weight;
        if (!is_sorted) {
            plan.cost += SORTING_COST * target_count;
        }
    }

    // Compute the cells of the sampled target boxes, and return the longest reach along x. Along
    // that axis, a slot lies only in the first cell of its box.
    Real compute_target_cells(const Grid<Real, D> &grid) {
        Sample<Real, D> &target = workspace_.samples[1];
        Reals<Real> reach = splat(Real(0));
        for (int32_t at = 0; at < target.count; at += LANES) {
            Boxes<Real, D> ranges = grid.cell_ranges(target.boxes.boxes_at(at));
            reach = max(reach, ranges.high[0] - ranges.low[0]);
            ranges.high[0] = ranges.low[0];
            target.scratch.put(at, ranges);
        }
        return reduce_max<Real>(reach);
    }

    // Estimate the cost of one probe. `load` is the mean number of boxes in a bucket, which a run
    // must test even in empty space, because strips share buckets.
    [[nodiscard]] double cost_of(const Box<Real, D> &cells, double load) const {
        const Sample<Real, D> &target = workspace_.samples[1];
        const Boxes<Real, D> probe = splat(cells);
        int32_t hits = 0;
        for (int32_t at = 0; at < target.count; at += LANES) {
            hits += count_bits(overlapping(probe, target.scratch.boxes_at(at)) &
                               first_lanes(target.count - at));
        }
        double visits = 1;
        for (int axis = 1; axis < D; axis++) {
            visits *= double(cells.high[axis]) - cells.low[axis] + 1;
        }
        const double length = double(cells.high[0]) - cells.low[0] + 1;
        return visits * (VISIT_COST + length * load) + hits * target.weight;
    }

    bool look_up(const JoinPlan &plan, PairList &found) {
        const Rows &probes = relevant_[plan.probe_side];
        Part<Real, D> *target = parts_[1 - plan.probe_side];
        if (plan.sorts_again) {
            workspace_.resorted.assign(relevant_[1 - plan.probe_side], plan.grid, target->bounds);
            target = &workspace_.resorted;
        }
        if (!target->sort(search_.scene, shared_, workspace_.sorting)) {
            return false;
        }
        shared_.threads.search(probes.count, 8, found, [&](Range range, PairList &list) {
            Reporter<Real, D> reporter(search_, shared_.collisions, probes.layers, *target, list);
            Lookup<Real, D> look_up(search_.scene, *target, reporter);
            look_up.find_pairs(probes.rows + range.first, range.count());
        });
        return true;
    }

    const Search<Real, D> &search_;
    Shared &shared_;
    Workspace<Real, D> &workspace_;
    Part<Real, D> *parts_[2] = {};
    Rows relevant_[2];
};

} // namespace cbench::CB_TARGET
