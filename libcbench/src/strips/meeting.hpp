// Finding the pairs between two parts, by looking the boxes of one up in the other.
//
// Which one asks is chosen from samples. Sometimes neither way is quick, because each part's boxes
// are long where the other's cells are narrow, as with rods that lie across each other. Then one is
// sorted once more, into cells that suit both.
#pragma once

#include "look_up.hpp"
#include "sample.hpp"

namespace cbench::CB_TARGET {

// The memory that a search uses for a moment.
template <class Real, int D> struct Workspace {
    SortSpace sorting;
    Sample<Real, D> samples[2];
    Buffer<int32_t> rows[2];
    Part<Real, D> spare;
};

template <class Real, int D> class Meeting {
  public:
    Meeting(const Search<Real, D> &search, Shared &shared, Workspace<Real, D> &space)
        : search_(search), shared_(shared), space_(space) {}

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
        Way way;
        way.asking = relevant_[0].count < relevant_[1].count ? 0 : 1;
        if (!choose(way) || !look_up(way, found)) {
            found.fail(CB_NO_MEMORY);
        }
    }

  private:
    // The costs are in tests.
    static constexpr double ASKING_COST = 8;
    static constexpr double SORTING_COST = 32;
    static constexpr double CHOOSING_COST = 8000;

    struct Way {
        int asking = 0;
        bool sorts_again = false;
        Grid<Real, D> grid;
        double cost = 0;
        double spans[D] = {}; // How many cells an asker reaches beyond its first, on average.
    };

    // These are the rows of one part whose layers collide with some layer of the other.
    bool find_relevant_rows(int side) {
        const Rows &all = parts_[side]->members;
        const Layers wanted = shared_.collisions.partners_of(parts_[1 - side]->members.layers);
        relevant_[side] = all;
        if ((all.layers & ~wanted) == 0) {
            return true;
        }
        if (!space_.rows[side].reserve(shared_.options.allocator, all.count)) {
            return false;
        }
        int32_t *rows = space_.rows[side].data();
        int32_t count = 0;
        for (int32_t k = 0; k < all.count; k++) {
            rows[count] = all.rows[k];
            count += int32_t(has_layer(wanted, search_.scene.layers[all.rows[k]]));
        }
        relevant_[side] = {rows, count, all.layers & wanted};
        return true;
    }

    bool choose(Way &best) {
        const int smaller = best.asking;
        const Part<Real, D> &larger = *parts_[1 - smaller];
        if (double(relevant_[smaller].count) * larger.members.count < CHOOSING_COST) {
            return true;
        }
        best.cost = ENDLESS;
        const int order[] = {smaller, 1 - smaller};
        for (const int asking : order) {
            if (best.cost < relevant_[asking].count * (ASKING_COST + VISIT_COST / 2)) {
                break;
            }
            const Part<Real, D> &asked = *parts_[1 - asking];
            if (!draw(0, relevant_[asking]) || !draw(1, asked.members)) {
                return false;
            }
            Way way{asking, false, asked.grid};
            estimate(way, asked.members.count);
            if (way.cost < best.cost) {
                best = way;
            }
            if (best.cost < relevant_[1 - asking].count * SORTING_COST) {
                continue;
            }
            if (!draw(1, relevant_[1 - asking])) {
                return false;
            }
            coarsen(way);
            estimate(way, relevant_[1 - asking].count);
            if (way.cost < best.cost) {
                best = way;
            }
        }
        return true;
    }

    bool draw(int sample, const Rows &rows) {
        return space_.samples[sample].draw(shared_.options.allocator, search_.scene, rows, 0.7);
    }

    // The factors are powers of two, so each new cell is a block of old ones, and all boxes fit.
    static void coarsen(Way &way) {
        way.sorts_again = true;
        for (int axis = 0; axis < D; axis++) {
            const double wanted = axis == 0 ? 3 : 0.75;
            const double factor = clamped(way.spans[axis] / wanted, 1.0, 0x1p40);
            const Real per_cell =
                way.grid.per_cell[axis] / Real(int64_t{1} << bits_for(int64_t(ceil(factor))));
            if (per_cell >= Limits<Real>::LEAST) {
                way.grid.per_cell[axis] = per_cell;
            }
        }
    }

    // The first sample is of the askers, and the second of the `held` boxes that they look up.
    void estimate(Way &way, int32_t held) {
        const Part<Real, D> &part = *parts_[1 - way.asking];
        Sample<Real, D> &askers = space_.samples[0];
        const bool is_sorted = part.is_sorted() && !way.sorts_again;
        way.grid.choose_buckets(held);
        const Real reach = greater(place_asked(way.grid), Real(is_sorted ? part.reach : 0));
        const Boxes<Real, D> bounds = splat(part.bounds);
        for (int32_t at = 0; at < askers.count; at += LANES) {
            const Boxes<Real, D> boxes = askers.boxes.boxes_at(at);
            Boxes<Real, D> places = way.grid.places(cut_to(boxes, bounds));
            places.low[0] = places.low[0] - splat(reach);
            askers.places.put(at, only_lanes(overlapping(boxes, bounds), places));
        }
        double total = 0;
        double spans[D] = {};
        int32_t inside = 0;
        for (int32_t k = 0; k < askers.count; k++) {
            const Box<Real, D> own = askers.places.box_at(k);
            if (own.low[0] <= own.high[0]) {
                inside++;
                total += lesser(cost_of(own, double(held) / way.grid.buckets()), held + VISIT_COST);
                for (int axis = 0; axis < D; axis++) {
                    spans[axis] += lesser(double(own.high[axis]) - own.low[axis], 0x1p40);
                }
            }
        }
        for (int axis = 0; axis < D; axis++) {
            way.spans[axis] = spans[axis] / greater(inside, 1) - (axis == 0 ? reach : 0);
        }
        way.cost = (total + ASKING_COST * askers.count) * askers.weight;
        if (!is_sorted) {
            way.cost += SORTING_COST * held;
        }
    }

    // A slot lies only in the first cell of its box along x. This returns the longest reach.
    Real place_asked(const Grid<Real, D> &grid) {
        Sample<Real, D> &asked = space_.samples[1];
        Reals<Real> reach = splat(Real(0));
        for (int32_t at = 0; at < asked.count; at += LANES) {
            Boxes<Real, D> places = grid.places(asked.boxes.boxes_at(at));
            reach = max(reach, places.high[0] - places.low[0]);
            places.high[0] = places.low[0];
            asked.places.put(at, places);
        }
        return greatest<Real>(reach);
    }

    // `load` is the mean number of boxes in a bucket, which a run meets even in empty space.
    [[nodiscard]] double cost_of(const Box<Real, D> &cells, double load) const {
        const Sample<Real, D> &asked = space_.samples[1];
        const Boxes<Real, D> own = splat(cells);
        int32_t met = 0;
        for (int32_t at = 0; at < asked.count; at += LANES) {
            met += count_bits(overlapping(own, asked.places.boxes_at(at)) &
                              first_lanes(asked.count - at));
        }
        double visits = 1;
        for (int axis = 1; axis < D; axis++) {
            visits *= double(cells.high[axis]) - cells.low[axis] + 1;
        }
        const double length = double(cells.high[0]) - cells.low[0] + 1;
        return visits * (VISIT_COST + length * load) + met * asked.weight;
    }

    bool look_up(const Way &way, PairList &found) {
        const Rows &askers = relevant_[way.asking];
        Part<Real, D> *asked = parts_[1 - way.asking];
        if (way.sorts_again) {
            space_.spare.assign(relevant_[1 - way.asking], way.grid, asked->bounds);
            asked = &space_.spare;
        }
        if (!asked->sort(search_.scene, shared_, space_.sorting)) {
            return false;
        }
        shared_.threads.search(askers.count, 8, found, [&](Range range, PairList &own) {
            Reporter<Real, D> reporter(search_, shared_.collisions, askers.layers, *asked, own);
            LookUp<Real, D> look_up(search_.scene, *asked, reporter);
            look_up.find_pairs(askers.rows + range.first, range.count());
        });
        return true;
    }

    const Search<Real, D> &search_;
    Shared &shared_;
    Workspace<Real, D> &space_;
    Part<Real, D> *parts_[2] = {};
    Rows relevant_[2];
};

} // namespace cbench::CB_TARGET
