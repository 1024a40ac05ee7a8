// For C++, the same calls as a class, whose errors are exceptions. example.cpp shows it in use.
// Define CB_NO_CLASS to leave it out. It is also left out where exceptions are turned off.
#if defined(__cplusplus) && (defined(__cpp_exceptions) || defined(_CPPUNWIND)) &&                  \
    !defined(CB_NO_CLASS)
#define CB_NO_CLASS // The class is defined only once.

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <stdexcept>
#include <vector>

namespace cb {

constexpr int ANY_LAYER = -1;

// Two rows, the lesser first. A row is a box's index in the latest update.
struct Pair {
    int32_t a, b;
};

// Two ids, the lesser first.
struct Contact {
    int64_t a, b;
};

struct Contacts {
    std::vector<Contact> began, ended;
};

// A RayHit converts to false if the ray hit nothing.
struct RayHit {
    int32_t row;
    double time; // From 0 at the start to 1 at the end.

    explicit operator bool() const { return row >= 0; }
};

struct Neighbour {
    int32_t row;
    double distance;
};

// A question that names a layer considers only the boxes whose layers collide with that layer.
//
// Methods throw std::invalid_argument for bad input, std::logic_error for a question before the
// first update, std::length_error past a limit, and std::bad_alloc.
template <int DIMS, class Real = float> class Broadphase {
    static_assert(DIMS == 2 || DIMS == 3, "A broadphase has 2 or 3 dimensions.");

  public:
    using Point = std::array<double, size_t{DIMS}>;
    struct Box {
        Real min[size_t{DIMS}], max[size_t{DIMS}];
    };

    Broadphase() {
        if (!index_ || !tracker_) {
            throw std::bad_alloc();
        }
        masks_.fill(~uint64_t{0});
    }

    // This takes effect at the next update. At first, all the layers from 0 to 63 collide.
    void set_colliding(int a, int b, bool colliding) {
        const uint64_t bit_a = uint64_t{1} << checked_layer(a);
        const uint64_t bit_b = uint64_t{1} << checked_layer(b);
        if (((masks_[size_t(a)] & bit_b) != 0) != colliding) {
            masks_[size_t(a)] ^= bit_b;
            if (a != b) {
                masks_[size_t(b)] ^= bit_a;
            }
            masks_changed_ = true;
        }
    }

    // From the next update on, the opposite sides of this box join, along each axis that wraps.
    void set_world(const Point &low, const Point &high,
                   const std::array<bool, size_t{DIMS}> &wrap) {
        int axes = 0;
        for (size_t axis = 0; axis < wrap.size(); axis++) {
            axes |= int(wrap[axis]) << axis;
        }
        check(cb_set_world(handle(), corners(low, high).data(), axes));
    }

    // Set a world that wraps along every axis.
    void set_world(const Point &low, const Point &high) {
        check(cb_set_world(handle(), corners(low, high).data(), (1 << DIMS) - 1));
    }

    // Copy in a frame of boxes. Without ids, an object's id is its row.
    void update(const Box *boxes, size_t count, const int64_t *ids = nullptr,
                const uint8_t *layers = nullptr) {
        flush_masks();
        check(update_index(reinterpret_cast<const Real *>(boxes), capped(count), ids, layers));
        has_contacts_ = false;
        has_circles_ = false;
    }

    void update(const std::vector<Box> &boxes, const std::vector<int64_t> &ids = {},
                const std::vector<uint8_t> &layers = {}) {
        update(boxes.data(), boxes.size(), data_or_null(ids, boxes), data_or_null(layers, boxes));
    }

    // Copy in a frame of circles or spheres. pairs() and contacts() then test the circles, and the
    // other questions test the box around each.
    void update_circles(const Point *centres, const double *radii, size_t count,
                        const int64_t *ids = nullptr, const uint8_t *layers = nullptr) {
        static_assert(sizeof(Point) == DIMS * sizeof(double), "Points must lie side by side.");
        flush_masks();
        check(cb_update_circles(handle(), reinterpret_cast<const double *>(centres), radii,
                                capped(count), ids, layers));
        has_contacts_ = false;
        has_circles_ = true;
    }

    void update_circles(const std::vector<Point> &centres, const std::vector<double> &radii,
                        const std::vector<int64_t> &ids = {},
                        const std::vector<uint8_t> &layers = {}) {
        if (radii.size() != centres.size()) {
            throw std::invalid_argument("the radii differ from the centres in length. Give one for "
                                        "each circle.");
        }
        update_circles(centres.data(), radii.data(), centres.size(), data_or_null(ids, centres),
                       data_or_null(layers, centres));
    }

    std::vector<Pair> pairs() { return list_pairs(has_circles_); }

    // Return the pairs that touch if each box stands for the largest centred circle or sphere in
    // it.
    std::vector<Pair> circle_pairs() { return list_pairs(true); }

    // Return the rows of the boxes that overlap the box between two corners.
    std::vector<int32_t> query(const Point &low, const Point &high, int layer = ANY_LAYER) {
        const int32_t *hits = nullptr;
        int64_t count = 0;
        check(
            cb_query(handle(), corners(low, high).data(), 1, layer_argument(layer), &hits, &count));
        return copy_rows(hits, count);
    }

    std::vector<int32_t> within(const Point &point, double radius, int layer = ANY_LAYER) {
        const int32_t *hits = nullptr;
        int64_t count = 0;
        check(cb_within(handle(), point.data(), &radius, 1, layer_argument(layer), &hits, &count));
        return copy_rows(hits, count);
    }

    // Return the first box that a segment hits.
    RayHit raycast(const Point &start, const Point &end, int layer = ANY_LAYER) {
        RayHit hit{};
        check(cb_raycast(handle(), start.data(), end.data(), 1, layer_argument(layer), &hit.row,
                         &hit.time));
        return hit;
    }

    // Return up to k boxes, the nearest first.
    std::vector<Neighbour> nearest(const Point &point, int k = 1, int layer = ANY_LAYER) {
        k = (std::min)(k, (std::max)(size(), 1));
        std::vector<int32_t> rows(size_t((std::max)(k, 1)));
        std::vector<double> distances(rows.size());
        check(cb_nearest(handle(), point.data(), 1, k, layer_argument(layer), rows.data(),
                         distances.data()));
        std::vector<Neighbour> found;
        for (size_t index = 0; index < rows.size() && rows[index] >= 0; index++) {
            found.push_back({rows[index], distances[index]});
        }
        return found;
    }

    // Return the contacts that began and ended since the last frame in which this was called.
    // Further calls in the same frame give the same result.
    const Contacts &contacts() {
        if (has_contacts_) {
            return contacts_;
        }
        const int32_t *rows = nullptr;
        int64_t count = 0;
        int32_t n = size();
        ids_.resize(size_t(n));
        check(cb_get_frame(handle(), 0, &n, nullptr, ids_.data(), nullptr));
        find_pairs(has_circles_, &rows, &count);
        cb_contact_step step{};
        if (cb_contacts_advance(tracker_.get(), rows, count, ids_.data(), n, &step) != CB_OK) {
            throw std::bad_alloc();
        }
        contacts_.began = copy_pairs<Contact>(step.began, step.began_count);
        contacts_.ended = copy_pairs<Contact>(step.ended, step.ended_count);
        has_contacts_ = true;
        return contacts_;
    }

    // Use this for calls that only the C interface has, such as cb_boxcast() or batches of
    // questions.
    cb_index *handle() { return index_.get(); }

  private:
    int32_t size() {
        int32_t n = 0;
        check(cb_get_frame(handle(), 0, &n, nullptr, nullptr, nullptr));
        return n;
    }

    static int32_t capped(size_t count) { return int32_t((std::min)(count, size_t{INT32_MAX})); }

    static std::array<double, size_t{2} * DIMS> corners(const Point &low, const Point &high) {
        std::array<double, size_t{2} * DIMS> both{};
        std::copy(low.begin(), low.end(), both.begin());
        std::copy(high.begin(), high.end(), both.begin() + DIMS);
        return both;
    }

    void flush_masks() {
        if (masks_changed_) {
            check(cb_set_collisions(handle(), masks_.data(), CB_MAX_LAYERS));
            masks_changed_ = false;
        }
    }

    void find_pairs(bool of_circles, const int32_t **rows, int64_t *count) {
        check(of_circles ? cb_circle_pairs(handle(), rows, count)
                         : cb_pairs(handle(), rows, count));
    }

    std::vector<Pair> list_pairs(bool of_circles) {
        const int32_t *rows = nullptr;
        int64_t count = 0;
        find_pairs(of_circles, &rows, &count);
        return copy_pairs<Pair>(rows, count);
    }

    void check(int status) {
        switch (status) {
        case CB_OK:
            return;
        case CB_BAD_ARGUMENT:
            throw std::invalid_argument(cb_error(handle()));
        case CB_TOO_MANY:
        case CB_TOO_LONG:
            throw std::length_error(cb_error(handle()));
        case CB_NO_MEMORY:
            throw std::bad_alloc();
        default:
            throw std::logic_error(cb_error(handle()));
        }
    }

    int update_index(const float *boxes, int32_t n, const int64_t *ids, const uint8_t *layers) {
        return cb_update_f32(handle(), boxes, n, ids, layers);
    }

    int update_index(const double *boxes, int32_t n, const int64_t *ids, const uint8_t *layers) {
        return cb_update_f64(handle(), boxes, n, ids, layers);
    }

    static uint8_t checked_layer(int layer) {
        if (layer < 0 || layer >= CB_MAX_LAYERS) {
            throw std::invalid_argument("there is no such layer. Give one from 0 to 63.");
        }
        return uint8_t(layer);
    }

    const uint8_t *layer_argument(int layer) {
        if (layer == ANY_LAYER) {
            return nullptr;
        }
        layer_argument_ = checked_layer(layer);
        return &layer_argument_;
    }

    template <class T, class Shape>
    static const T *data_or_null(const std::vector<T> &values, const std::vector<Shape> &shapes) {
        if (values.empty()) {
            return nullptr;
        }
        if (values.size() != shapes.size()) {
            throw std::invalid_argument("ids or layers differ from the boxes in length. Give one "
                                        "for each box.");
        }
        return values.data();
    }

    template <class Result, class Number>
    static std::vector<Result> copy_pairs(const Number *numbers, int64_t count) {
        std::vector<Result> found(static_cast<size_t>(count));
        for (size_t index = 0; index < found.size(); index++) {
            found[index] = {numbers[2 * index], numbers[2 * index + 1]};
        }
        return found;
    }

    // Each hit is a question's number and a row.
    static std::vector<int32_t> copy_rows(const int32_t *hits, int64_t count) {
        std::vector<int32_t> found(static_cast<size_t>(count));
        for (size_t index = 0; index < found.size(); index++) {
            found[index] = hits[2 * index + 1];
        }
        return found;
    }

    std::unique_ptr<cb_index, decltype(&cb_destroy)> index_{cb_create(DIMS), cb_destroy};
    std::unique_ptr<cb_contacts, decltype(&cb_contacts_destroy)> tracker_{
        cb_contacts_create(nullptr), cb_contacts_destroy};
    std::array<uint64_t, CB_MAX_LAYERS> masks_{};
    bool masks_changed_ = false;
    bool has_contacts_ = false;
    bool has_circles_ = false;
    uint8_t layer_argument_ = 0;
    std::vector<int64_t> ids_;
    Contacts contacts_;
};

} // namespace cb
#endif
