// All that an index holds.
#pragma once

#include "../base/interface.hpp"
#include "../shapes/cast.hpp"
#include "../wrap/questions.hpp"
#include "../wrap/swept.hpp"
#include "table.hpp"

namespace cbench {

// An object that a ray or a moving shape has hit.
struct Obstacle : Impact {
    int32_t row;
    int32_t rank;
    uint8_t source;
    uint8_t response;
    bool is_round;
};

// This names an object of one of the indexes that a cast searches.
struct ObjectName {
    int32_t source;
    int32_t row;
};

// A position that may free a mover, and the last obstacle that it has cleared along each axis.
struct EscapeRoute {
    Shape position;
    double distance;
    Obstacle cleared[3];
    int sides[3];
    int count;
    bool is_open; // The position has yet to be tested.
};

struct Neighbour {
    cb_neighbour found;
    int32_t rank;
};

// The objects in the order of their age, as an engine takes them.
struct PackedFrame {
    Buffer<double> boxes;
    Buffer<int64_t> ids;
    Buffer<uint8_t> layers;
    int32_t n = 0;
};

} // namespace cbench

struct cb_index : cbench::Allocated {
    int dims = 0;
    cbench::Message message;
    cbench::Shared shared;
    cbench::Collisions next_collisions{};
    cbench::World next_world;
    bool collisions_changed = true;
    bool is_sorted = true;
    int64_t tests = 0;

    // These hold the latest frame.
    cbench::Engine *engine = nullptr; // This is null while there is none.
    cbench::Ids *ids = &shared.ids[0];
    bool has_doubles = false;
    bool has_shapes = false; // Whether the frame has circles among boxes, in `shapes`.
    cbench::Buffer<cbench::Shape> shapes;
    cbench::Buffer<cbench::Circle> circles;
    cbench::WrappedQueries wrapped{shared};
    cbench::WrappedSweptFinder wrapped_swept{shared};

    // These hold the changes since then.
    cbench::ListMemory memory{shared.options.allocator};
    cbench::ObjectTable objects{memory, shared.world};
    cbench::PackedFrame packed;
    cbench::PackedFrame path_starts;

    // For each row, this has 0, or during a call 1 more than the response that its filter gives.
    cbench::List<uint8_t> overrides{memory};

    // The rest is the working memory and the answers of one call.
    cbench::HitList hits;
    cbench::PairSorter sorter;
    cbench::PairList batch_pairs;
    cbench::List<cb_hit> batch_hits{memory};
    cbench::List<int32_t> found_rows{memory};
    cbench::List<cbench::Neighbour> closest{memory};
    cbench::List<cb_neighbour> neighbours{memory};
    cbench::Buffer<int32_t> frame_rows;
    cbench::Buffer<double> frame_distances;
    cbench::List<cbench::Obstacle> obstacles{memory};
    cbench::List<cbench::Obstacle> passed{memory};
    cbench::List<cbench::EscapeRoute> routes{memory};
    cbench::List<cbench::ObjectName> unanswered{memory};
    cbench::List<cb_cast_hit> cast_hits{memory};

    [[nodiscard]] int32_t rows() const {
        if (objects.is_active) {
            return objects.rows();
        }
        return engine != nullptr ? engine->rows() : 0;
    }

    [[nodiscard]] bool has_circles() const {
        return objects.is_active ? objects.has_circles : has_shapes || shared.circles != nullptr;
    }

    // Return an object of the frame. The engine must be prepared to write boxes.
    [[nodiscard]] cbench::Object frame_object(int32_t row) const {
        cbench::Object object{{}, row, 0, cbench::Location::FRAME};
        object.layer = engine->write_box(row, object.shape.box);
        if (has_shapes) {
            object.shape = shapes[row];
        } else if (shared.circles != nullptr) {
            const cbench::Circle &circle = shared.circles[row];
            object.shape =
                cbench::point_shape(cbench::Vec3::of(circle.centre, 3), dims, circle.radius);
        }
        return object;
    }

    [[nodiscard]] cbench::Object object(int32_t row) const {
        return objects.is_active ? objects[row] : frame_object(row);
    }
};

namespace cbench {

// Put the latest settings into force, in an index that has been changed.
inline void apply_settings(cb_index &index) {
    if (!index.shared.world.equals(index.next_world)) {
        index.shared.world = index.next_world;
        index.objects.mark_all_dirty();
    }
    if (index.collisions_changed) {
        index.shared.collisions = index.next_collisions;
        index.objects.engine_is_stale = true;
    }
}

// Return false if there is no memory.
[[nodiscard]] inline bool pack_objects(cb_index &index, PackedFrame &frame) {
    const cb_allocator &allocator = index.shared.options.allocator;
    const int64_t n = index.objects.count();
    const int64_t width = int64_t{2} * index.dims;
    frame.n = 0;
    if (!frame.boxes.reserve(allocator, width * n) || !frame.ids.reserve(allocator, n) ||
        !frame.layers.reserve(allocator, n)) {
        return false;
    }
    const int32_t *rows = index.objects.compact_ranks();
    for (int64_t rank = 0; rank < n; rank++) {
        const Object &object = index.objects[rows[rank]];
        // All six numbers are copied, which is quicker, and the buffer has padding for it.
        memcpy(&frame.boxes[width * rank], bounds_of(object.shape, index.dims).box,
               sizeof object.shape.box);
        frame.ids[rank] = index.objects.id_of(rows[rank]);
        frame.layers[rank] = object.layer;
    }
    frame.n = int32_t(n);
    return true;
}

} // namespace cbench
