// Fast movers in a world that wraps, where each goes the shortest way round.
//
// An inner engine gets the images of all the paths as two frames: their starts, and then their
// ends. Its times are used where neither path has an image other than itself. Other pairs are
// tested again.
#pragma once

#include "inner_engine.hpp"

namespace cbench {

class WrappedSweptFinder {
  public:
    explicit WrappedSweptFinder(Shared &shared) : shared_(shared), world_(shared.world) {}

    void find_pairs(const Engine &outer) {
        const cb_allocator &allocator = shared_.options.allocator;
        PairList &found = shared_.found;
        starts_.count = ends_.count = 0;
        found.fail(world_.dims == 2 ? list_images<2>(outer) : list_images<3>(outer));
        if (found.failed()) {
            return;
        }
        // An image's id is its index in `ends_`. The image of a new object has no start.
        const int64_t *ids = starts_.count < ends_.count ? start_ids_.data() : nullptr;
        if (!inner_.update(outer, shared_, starts_, ids) ||
            !inner_.update(outer, shared_, ends_, nullptr)) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        PairList &listed = inner_.shared.found;
        listed.begin(inner_.shared.options.allocator, CB_MAX_PAIRS);
        inner_.engine->find_swept_pairs();
        found.tests += listed.tests;
        found.fail(listed.status());
        if (!shared_.doubles.reserve(allocator, listed.count())) {
            found.fail(CB_NO_MEMORY);
        }
        if (int32_t *pairs = found.reserve_pairs(listed.count()); pairs != nullptr) {
            found.add(write_pairs(outer, pairs, shared_.doubles.data()));
        }
    }

  private:
    static constexpr uint8_t ORIGINAL = 1 << 7; // This tags a path that has no image but itself.

    struct Path {
        double start[6] = {};
        double end[6] = {};
        uint8_t layer = 0;
        bool is_new = false;
        bool is_original = true;

        Path(const Engine &outer, const World &world, int32_t row)
            : layer(outer.write_box(row, end)), is_new(!outer.write_box_before(row, start)) {
            const int dims = world.dims;
            for (int axis = 0; axis < dims; axis++) {
                const double step = middle(end, axis, dims) - middle(start, axis, dims);
                if (world.wraps(axis) && fabs(step) > world.length[axis] / 2) {
                    const double laps = -world.nearest_laps(step, axis);
                    for (int side = axis; side < 2 * dims; side += dims) {
                        start[side] =
                            clamped(world.moved(start[side], laps, axis), -DBL_MAX, DBL_MAX);
                    }
                    is_original = false;
                }
            }
        }
    };

    // Two paths overlap along one axis during this interval of time.
    struct Span {
        double first = 0;
        double last = 1;
    };

    static double middle(const double *box, int axis, int dims) {
        return 0.5 * box[axis] + 0.5 * box[dims + axis];
    }

    // List the images of all paths. Most paths have no image but themselves, and go straight into
    // the lists. Return CB_OK or an error code.
    template <int D> int list_images(const Engine &outer) {
        const int32_t n = outer.rows();
        Images::InteriorBounds interior[D];
        for (int axis = 0; axis < D; axis++) {
            interior[axis] = Images::interior_bounds(world_, axis, DBL_EPSILON);
        }
        int status = reserve(n);
        for (int32_t row = 0; row < n && status == CB_OK; row++) {
            double *start = starts_.next_box(D);
            double *end = ends_.next_box(D);
            const uint8_t layer = outer.write_box(row, end);
            bool is_interior = outer.write_box_before(row, start);
            for (int axis = 0; axis < D; axis++) {
                const double low = lesser(start[axis], end[axis]);
                const double high = greater(start[D + axis], end[D + axis]);
                is_interior = is_interior && interior[axis].low <= low &&
                              high <= interior[axis].high && high - low <= interior[axis].max_width;
            }
            if (is_interior) {
                start_ids_[starts_.count] = ends_.count;
                tags_[ends_.count] = ORIGINAL;
                starts_.add(row, layer, D);
                ends_.add(row, layer, D);
            } else {
                status = add_images_of(outer, row);
            }
        }
        return status;
    }

    // Make room for `extra` more images. Return CB_OK or an error code.
    int reserve(int32_t extra) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (const int status = ends_.reserve(allocator, extra, world_.dims); status != CB_OK) {
            return status;
        }
        const bool has_memory = starts_.reserve(allocator, extra, world_.dims) == CB_OK &&
                                tags_.reserve(allocator, ends_.count + extra, ends_.count) &&
                                start_ids_.reserve(allocator, starts_.count + extra, starts_.count);
        return has_memory ? CB_OK : CB_NO_MEMORY;
    }

    // Add a path's images, and keep room for one image of each later row. Return CB_OK or an error
    // code.
    int add_images_of(const Engine &outer, int32_t row) {
        const int dims = world_.dims;
        const Path path(outer, world_, row);
        double hull[6] = {};
        for (int axis = 0; axis < dims; axis++) {
            hull[axis] = lesser(path.start[axis], path.end[axis]);
            hull[dims + axis] = greater(path.start[dims + axis], path.end[dims + axis]);
        }
        Images images = Images::for_pairs(world_, hull, DBL_EPSILON);
        const int extra = images.count();
        if (const int status = reserve(extra + outer.rows() - 1 - row); status != CB_OK) {
            return status;
        }
        const bool is_original = path.is_original && extra == 1 && images.image().is_original();
        do {
            if (!path.is_new) {
                start_ids_[starts_.count] = ends_.count;
                images.write(path.start, !is_original, starts_.add(row, path.layer, dims));
            }
            tags_[ends_.count] = is_original ? ORIGINAL : images.image().tag;
            images.write(path.end, !is_original, ends_.add(row, path.layer, dims));
        } while (images.next());
        return CB_OK;
    }

    int64_t write_pairs(const Engine &outer, int32_t *pairs, double *times) const {
        const PairList &listed = inner_.shared.found;
        int64_t written = 0;
        for (int64_t k = 0; k < listed.count(); k++) {
            const int32_t *images = listed.rows() + 2 * k;
            const int32_t a = ends_.rows[images[0]];
            const int32_t b = ends_.rows[images[1]];
            if (a == b || !is_canonical_pair(tags_[images[0]], tags_[images[1]])) {
                continue;
            }
            double time = inner_.shared.doubles[k];
            if ((tags_[images[0]] & tags_[images[1]]) != ORIGINAL) {
                time = first_touch(Path(outer, world_, a), Path(outer, world_, b));
            }
            pairs[2 * written] = a;
            pairs[2 * written + 1] = b;
            times[written] = time;
            written += int64_t(time <= 1);
        }
        return written;
    }

    [[nodiscard]] double first_touch(const Path &a, const Path &b) const {
        if (a.is_new || b.is_new) {
            return world_.distance(a.end, b.end) == 0 ? 1 : INF;
        }
        Span spans[3][3];
        int counts[3] = {1, 1, 1};
        for (int axis = 0; axis < world_.dims; axis++) {
            counts[axis] = write_spans(a, b, axis, spans[axis]);
        }
        double earliest = INF;
        for (int i = 0; i < counts[0]; i++) {
            for (int j = 0; j < counts[1]; j++) {
                for (int k = 0; k < counts[2]; k++) {
                    const Span &x = spans[0][i];
                    const Span &y = spans[1][j];
                    const Span &z = spans[2][k];
                    const double first = greater(greater(x.first, y.first), z.first);
                    if (first <= lesser(lesser(x.last, y.last), z.last)) {
                        earliest = lesser(first, earliest);
                    }
                }
            }
        }
        return earliest;
    }

    // Write the intervals during which two paths overlap along an axis, and return their count. If
    // any copy of one box overlaps the other, the copy with the nearest centre does. No path is
    // longer than half the world, so only three copies need testing.
    int write_spans(const Path &a, const Path &b, int axis, Span *spans) const {
        if (cover_world(a.start, b.start, axis) && cover_world(a.end, b.end, axis)) {
            // They always overlap along this axis, and the laps between them might overflow.
            spans[0] = {};
            return 1;
        }
        const int dims = world_.dims;
        const double separation = middle(a.start, axis, dims) - middle(b.start, axis, dims);
        const double laps = world_.nearest_laps(separation, axis);
        const double lap_offsets[] = {0, -1, 1};
        int count = 0;
        for (const double offset : lap_offsets) {
            const double shift = (laps + offset) * world_.length[axis];
            Span span;
            narrow(span, a, b, axis, shift);
            narrow(span, b, a, axis, -shift);
            if (span.first <= span.last) {
                spans[count++] = span;
            }
            if (span.first == 0 && span.last == 1) {
                break; // The interval already covers the whole frame.
            }
        }
        return count;
    }

    // Return whether two boxes together are as wide as the world, along an axis that wraps.
    [[nodiscard]] bool cover_world(const double *a, const double *b, int axis) const {
        const int high = world_.dims + axis;
        return world_.wraps(axis) &&
               (a[high] - a[axis]) + (b[high] - b[axis]) >= world_.length[axis];
    }

    // Narrow the span to the times at which `a`, less the shift, reaches past the low side of `b`.
    // All numbers are divided by 4, so that they cannot overflow.
    void narrow(Span &span, const Path &a, const Path &b, int axis, double shift) const {
        const int high = world_.dims + axis;
        const double start = (0.25 * a.start[high] - 0.25 * b.start[axis]) - 0.25 * shift;
        const double end = (0.25 * a.end[high] - 0.25 * b.end[axis]) - 0.25 * shift;
        if (start < 0 && end < 0) {
            span.first = INF;
        } else if (start < 0) {
            span.first = greater(start / (start - end), span.first);
        } else if (end < 0) {
            span.last = lesser(start / (start - end), span.last);
        }
    }

    InnerEngine inner_{true};
    Shared &shared_;
    const World &world_;
    ImageList starts_;
    ImageList ends_;
    Buffer<int64_t> start_ids_;
    Buffer<uint8_t> tags_;
};

} // namespace cbench
