// One question's view of an index. It joins the frame's engine and the dynamic tree, and leaves
// out what the question's filter does not want.
#pragma once

#include "state.hpp"
#include "tree_search.hpp"

namespace cbench {

// A path is padded by this share of its coordinates, so that rounding loses no hit.
constexpr double PATH_SLACK = 0x1p-40;

class Search {
  public:
    // Call `end` afterwards, even after an error. With `as_boxes`, a circle counts as its bounds.
    int begin(cb_index &index, const cb_filter *filter, bool as_boxes = false) {
        index_ = &index;
        filter_ = filter;
        layers_ = filter != nullptr ? filter->layers : ALL_LAYERS;
        as_boxes_ = as_boxes;
        has_overrides_ = false;
        index.memory.has_failed = false;
        const bool is_ready = index.objects.is_active ? index.objects.update_tree()
                                                      : index.engine == nullptr ||
                                                            index.engine->prepare_to_write_boxes();
        if (!is_ready) {
            return index.message.out_of_memory();
        }
        return filter != nullptr ? set_overrides(*filter) : CB_OK;
    }

    // Return whether there was enough memory.
    bool end() {
        if (has_overrides_) {
            visit_overrides(
                [this](int32_t row, int32_t /*response*/) { index_->overrides[row] = 0; });
        }
        return !index_->memory.has_failed;
    }

    [[nodiscard]] Object object(int32_t row) const {
        Object found = index_->object(row);
        if (as_boxes_) {
            found.shape = bounds_of(found.shape, index_->dims);
        }
        return found;
    }

    [[nodiscard]] uint8_t response_to(int32_t row, uint8_t layer) const {
        if (has_overrides_ && index_->overrides[row] != 0) {
            return index_->overrides[row] - 1;
        }
        const bool has_table = filter_ != nullptr && filter_->layer_responses != nullptr;
        return has_table ? filter_->layer_responses[layer] : uint8_t{CB_SLIDE};
    }

    // Return the rows of the objects that touch a shape, in no order.
    List<int32_t> &overlapping(const Shape &probe) {
        const World &world = index_->shared.world;
        List<int32_t> &rows = index_->found_rows;
        rows.clear();
        if (searches_frame()) {
            const auto kind = probe.radius > 0 ? QuestionKind::WITHIN : QuestionKind::QUERY;
            add_frame_rows(question(kind, probe.box, &probe.radius));
        }
        // The engine's answer is exact for boxes, and so is the tree's for a plain box.
        const bool has_circles = index_->has_circles() && !as_boxes_;
        const int64_t exact_count = has_circles ? 0 : rows.count();
        add_tree_rows(bounds_of(probe, world.dims), {});
        if (has_circles || has_overrides_ || probe.radius > 0 || world.wraps()) {
            int64_t kept = 0;
            for (int64_t k = 0; k < rows.count(); k++) {
                const int32_t row = rows[k];
                rows[kept] = row;
                kept += int(!is_excluded(row) &&
                            (k < exact_count || touch(world, probe, object(row).shape)));
            }
            rows.truncate(kept);
        }
        return rows;
    }

    void sort_by_age(List<int32_t> &rows) const {
        if (index_->objects.is_active) {
            const ObjectTable &objects = index_->objects;
            sort(rows.begin(), rows.count(),
                 [&](int32_t a, int32_t b) { return objects[a].rank < objects[b].rank; });
        } else {
            sort(rows.begin(), rows.count(), [](int32_t a, int32_t b) { return a < b; });
        }
    }

    // Return rows that include all that a path touches up to `end_time`, if it is `margin` wider.
    List<int32_t> &near_path(const Path &path, double end_time = 1, const Vec3 &margin = {}) {
        const World &world = index_->shared.world;
        const int dims = world.dims;
        Shape box = path.mover;
        Vec3 move = 2 * end_time * path.half_move;
        int long_axes = 0;
        for (int axis = 0; axis < dims; axis++) {
            const double length = fabs(move[axis]);
            const double magnitude =
                greater(-box.box[axis], box.box[dims + axis]) + world.magnitude(axis);
            const double slack = PATH_SLACK * (magnitude + length + path.mover.radius);
            pad(box.box, axis, dims, path.mover.radius + margin[axis] + greater(slack, DBL_MIN));
            long_axes += int(length > MAX_SHORT_MOVE * (box.box[dims + axis] - box.box[axis]));
        }
        box.radius = 0;
        // Unless a move is long and slanted, the box around it holds little else.
        if (long_axes < 2) {
            box = swept_bounds(box, move, dims);
            move = {};
        }
        index_->found_rows.clear();
        if (searches_frame()) {
            const auto kind = long_axes < 2 ? QuestionKind::QUERY : QuestionKind::BOXCAST;
            add_frame_rows(question(kind, box.box, move.at));
        }
        add_tree_rows(box, move);
        return index_->found_rows;
    }

    // Estimate when a ray first meets any bounds. Return infinity if it seems to meet none.
    double estimate_first_hit(const Path &ray) {
        const int dims = index_->dims;
        const Shape end = ray.at(1, dims);
        double first = INF;
        if (searches_frame() && is_valid(end, dims)) {
            int32_t row = NO_ROW;
            Questions asked = question(QuestionKind::RAYCAST, ray.mover.box, end.box);
            asked.k = 1;
            asked.rows = &row;
            asked.keys = &first;
            ask(asked);
        }
        if (index_->objects.is_active) {
            index_->objects.with_tree(
                [&](const auto &tree) { lower_to_first_hit(tree, ray, first); });
        }
        return first;
    }

    // Return up to k objects within `max_distance` of a point, the nearest first.
    const List<Neighbour> &nearest(const Shape &point, int32_t k, double max_distance) {
        ClosestSoFar closest{index_->closest, k, max_distance};
        closest.list.clear();
        if (searches_frame()) {
            offer_frame_neighbours(point, closest);
        }
        if (index_->objects.is_active) {
            index_->objects.with_tree(
                [&](const auto &tree) { offer_tree_neighbours(tree, point, closest); });
        }
        closest.trim();
        return closest.list;
    }

  private:
    // A move is short if it is at most this many times the size of the mover.
    static constexpr double MAX_SHORT_MOVE = 4;

    struct ClosestSoFar {
        List<Neighbour> &list;
        int32_t k;
        double bound; // Nothing that is further away can be among the k nearest.
        bool is_full = false;

        void offer(const Neighbour &neighbour) {
            if (neighbour.found.distance <= bound) {
                list.push(neighbour);
                if (list.count() >= (is_full ? k + k / 4 + 1 : k)) {
                    trim();
                }
            }
        }

        void trim() {
            sort(list.begin(), list.count(), [](const Neighbour &a, const Neighbour &b) {
                return is_closer(a.found.distance, a.rank, b.found.distance, b.rank);
            });
            list.truncate(k);
            is_full = list.count() == k;
            bound = is_full ? list[k - 1].found.distance : bound;
        }
    };

    template <class Visit> void visit_overrides(const Visit &visit) const {
        const int32_t rows = index_->rows();
        for (int64_t k = 0; k < filter_->row_response_count; k++) {
            if (const int32_t row = filter_->row_responses[2 * k]; row >= 0 && row < rows) {
                visit(row, filter_->row_responses[2 * k + 1]);
            }
        }
        for (int64_t k = 0; k < filter_->excluded_count; k++) {
            if (const int32_t row = filter_->excluded[k]; row >= 0 && row < rows) {
                visit(row, CB_IGNORE);
            }
        }
    }

    int set_overrides(const cb_filter &filter) {
        if ((filter.excluded == nullptr && filter.excluded_count > 0) ||
            (filter.row_responses == nullptr && filter.row_response_count > 0)) {
            return index_->message.null_argument("a list of the filter");
        }
        uint32_t highest = 0;
        for (int64_t k = 0; k < filter.row_response_count; k++) {
            highest = greater(highest, uint32_t(filter.row_responses[2 * k + 1]));
        }
        for (int layer = 0; filter.layer_responses != nullptr && layer < CB_MAX_LAYERS; layer++) {
            highest = greater(highest, uint32_t{filter.layer_responses[layer]});
        }
        if (highest > CB_ASK) {
            return index_->message.fail(CB_BAD_ARGUMENT,
                                        "%lld is no response. Give one such as CB_SLIDE.", highest);
        }
        if (filter.excluded_count <= 0 && filter.row_response_count <= 0) {
            return CB_OK;
        }
        List<uint8_t> &overrides = index_->overrides;
        const int32_t rows = index_->rows();
        if (!overrides.reserve(rows)) {
            return index_->message.out_of_memory();
        }
        while (overrides.count() < rows) {
            overrides.push(0);
        }
        has_overrides_ = true;
        visit_overrides(
            [&](int32_t row, int32_t response) { overrides[row] = uint8_t(response + 1); });
        return CB_OK;
    }

    [[nodiscard]] bool is_excluded(int32_t row) const {
        return has_overrides_ && index_->overrides[row] == CB_IGNORE + 1;
    }

    // The frame's part of a search.

    [[nodiscard]] bool searches_frame() const {
        return index_->objects.is_active ? index_->objects.has_frame_objects()
                                         : index_->engine != nullptr;
    }

    [[nodiscard]] bool is_stale(int32_t row) const {
        return index_->objects.is_active && index_->objects[row].location != Location::FRAME;
    }

    [[nodiscard]] Questions question(QuestionKind kind, const double *coords,
                                     const double *extra) const {
        return {kind, 1, nullptr, coords, extra, 0, nullptr, nullptr, INF, layers_};
    }

    // Return false if there is no memory.
    bool ask(const Questions &asked) {
        PairList &found = index_->shared.found;
        found.begin(index_->shared.options.allocator, CB_MAX_PAIRS);
        if (!index_->shared.world.wraps()) {
            index_->engine->answer(asked, found);
        } else if (asked.kind == QuestionKind::BOXCAST) {
            index_->wrapped.cast(*index_->engine, asked, index_->hits);
        } else {
            index_->wrapped.answer(*index_->engine, asked);
        }
        index_->tests += found.tests;
        index_->memory.has_failed = index_->memory.has_failed || found.failed();
        return !found.failed();
    }

    void add_frame_rows(const Questions &asked) {
        if (!ask(asked)) {
            return;
        }
        const PairList &found = index_->shared.found;
        const bool has_hits = index_->shared.world.wraps() && asked.kind == QuestionKind::BOXCAST;
        const int64_t count = has_hits ? index_->hits.count() : found.count();
        int64_t stale_count = 0;
        for (int64_t k = 0; k < count; k++) {
            const int32_t row = has_hits ? index_->hits.hits()[k].row : found.rows()[2 * k + 1];
            if (is_stale(row)) {
                stale_count++;
            } else {
                index_->found_rows.push(row);
            }
        }
        note_frame_search(stale_count);
    }

    void note_frame_search(int64_t stale_count) const {
        if (index_->objects.is_active) {
            index_->objects.note_frame_search(stale_count);
        }
    }

    // The engine knows only bounds, and nothing of the filter or of changes. So it is asked for
    // ever more neighbours, until the rest are sure to be further away than the k nearest.
    void offer_frame_neighbours(const Shape &point, ClosestSoFar &closest) {
        const cb_allocator &allocator = index_->shared.options.allocator;
        const int32_t frame_rows = index_->engine->rows();
        const ClosestSoFar at_first = closest;
        int64_t wanted = int64_t{closest.k} + (has_overrides_ ? 1 : 0);
        for (bool is_done = frame_rows == 0; !is_done; wanted = 2 * wanted + 2) {
            Questions asked = question(QuestionKind::NEAREST, point.box, nullptr);
            asked.k = int32_t(lesser<int64_t>(wanted, frame_rows));
            if (!index_->frame_rows.reserve(allocator, asked.k) ||
                !index_->frame_distances.reserve(allocator, asked.k)) {
                index_->memory.has_failed = true;
                return;
            }
            asked.rows = index_->frame_rows.data();
            asked.keys = index_->frame_distances.data();
            if (!ask(asked)) {
                return;
            }
            closest.list.clear();
            closest.bound = at_first.bound;
            closest.is_full = false;
            int32_t stale_count = 0;
            for (int32_t k = 0; k < asked.k && asked.rows[k] != NO_ROW; k++) {
                if (is_stale(asked.rows[k])) {
                    stale_count++;
                } else {
                    offer(point, asked.rows[k], asked.keys[k], closest);
                }
            }
            note_frame_search(stale_count);
            closest.trim();
            const double last = asked.keys[asked.k - 1];
            const bool has_settled_ties = closest.is_full && (as_boxes_ || !index_->has_circles());
            is_done = asked.k == frame_rows || asked.rows[asked.k - 1] == NO_ROW ||
                      has_settled_ties || last > closest.bound;
        }
    }

    // A box is as far away as its bounds.
    void offer(const Shape &point, int32_t row, double distance_of_bounds,
               ClosestSoFar &closest) const {
        if (is_excluded(row)) {
            return;
        }
        if (!index_->objects.is_active && !index_->has_circles()) {
            closest.offer({{distance_of_bounds, row}, row});
            return;
        }
        const Object found = object(row);
        closest.offer(
            {{distance_between(index_->shared.world, point, found.shape), row}, found.rank});
    }

    // The dynamic tree's part of a search.

    template <int D>
    TreeSearch<D> search_of(const DynamicTree<D> &tree, List<int32_t> &rows) const {
        return {tree, index_->shared.world, layers_, rows};
    }

    void add_tree_rows(const Shape &box, const Vec3 &move) {
        if (!index_->objects.is_active) {
            return;
        }
        List<int32_t> &rows = index_->found_rows;
        const int64_t first = rows.count();
        index_->objects.with_tree(
            [&](const auto &tree) { search_of(tree, rows).add_rows_on(box, move); });
        if (index_->shared.world.wraps()) {
            sort(rows.begin() + first, rows.count() - first,
                 [](int32_t a, int32_t b) { return a < b; });
            int64_t kept = first;
            for (int64_t k = first; k < rows.count(); k++) {
                if (kept == first || rows[k] != rows[kept - 1]) {
                    rows[kept++] = rows[k];
                }
            }
            rows.truncate(kept);
        }
    }

    template <int D>
    void lower_to_first_hit(const DynamicTree<D> &tree, const Path &ray, double &first) const {
        double bound = lesser(first, 1.0);
        if (!tree.is_empty()) {
            tree.visit_closest(layers_, bound, SlabTest<D>(ray.mover, ray.move()),
                               [&](int32_t row, double time) {
                                   if (!is_excluded(row)) {
                                       first = time;
                                       bound = time * (1 - PATH_SLACK) - DBL_MIN;
                                   }
                               });
        }
    }

    template <int D>
    void offer_tree_neighbours(const DynamicTree<D> &tree, const Shape &point,
                               ClosestSoFar &closest) const {
        const World &world = index_->shared.world;
        Shape padded = point;
        for (int axis = 0; axis < D; axis++) {
            if (world.wraps(axis)) {
                move_into_world(world, padded.box, axis);
            }
        }
        const auto distance_of = [&](const double *box) {
            return world.distance(padded.box, box) * (1 - BOUNDS_SLACK);
        };
        if (!tree.is_empty()) {
            tree.visit_closest(
                layers_, closest.bound, distance_of,
                [&](int32_t row, double distance) { offer(point, row, distance, closest); });
        }
    }

    cb_index *index_;
    const cb_filter *filter_;
    Layers layers_;
    bool as_boxes_;
    bool has_overrides_;
};

} // namespace cbench
