// For C++, the same calls as a class, whose errors are exceptions. example.cpp shows it in use.
// Define CB_NO_CLASS to leave it out. It is also left out where exceptions are turned off.
#if defined(__cplusplus) && (defined(__cpp_exceptions) || defined(_CPPUNWIND)) &&                  \
    !defined(CB_NO_CLASS)
#define CB_NO_CLASS // The class is defined only once.

#include <algorithm>
#include <array>
#include <initializer_list>
#include <limits>
#include <memory>
#include <new>
#include <stdexcept>
#include <vector>

namespace cb {

constexpr int ANY_LAYER = -1;

// Two rows, the older object first. A row is a box's index in the latest update, or what its
// insertion returned.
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

// This is what a slide does at an object. cbench.h describes each.
enum class Response { Slide, Stop, Bounce, Pass, OneWay, Ignore };

// A RayHit converts to false if the ray or the shape hit nothing.
struct RayHit {
    int32_t row = -1;
    double time = std::numeric_limits<double>::infinity(); // From 0 at the start to 1 at the end.
    std::array<double, 3> point{};  // The ray's point, a box's min corner or a circle's centre.
    std::array<double, 3> normal{}; // This points out of the surface, or is zero from inside.
    Response response = Response::Slide;

    explicit operator bool() const { return row >= 0; }
};

struct Neighbour {
    int32_t row;
    double distance;
};

inline uint8_t checked_layer(int layer) {
    if (layer < 0 || layer >= CB_MAX_LAYERS) {
        throw std::invalid_argument("there is no such layer. Give one from 0 to 63.");
    }
    return uint8_t(layer);
}

// This says which objects a question may find, as in Filter::on({WALL, DOOR}).excluding(player).
struct Filter {
    int asking_layer;
    uint64_t layers = ~uint64_t{0};
    std::vector<int32_t> excluded;

    // A bare layer finds the objects whose layers collide with it, and not those that are on it.
    Filter(int layer = ANY_LAYER) : asking_layer(layer) {}

    static Filter on(std::initializer_list<int> searched) {
        Filter filter;
        filter.layers = 0;
        for (const int layer : searched) {
            filter.layers |= uint64_t{1} << checked_layer(layer);
        }
        return filter;
    }

    [[nodiscard]] Filter excluding(int32_t row) const {
        Filter filter = *this;
        filter.excluded.push_back(row);
        return filter;
    }
};

// Give it all your objects in each frame with update(), or insert, move and remove one at a time.
// Answers come in the order of the objects' age, which within an update is that of their rows.
//
// Methods throw std::invalid_argument for bad input, std::length_error past a limit, and
// std::bad_alloc.
template <int DIMS, class Real = float> class Broadphase {
    static_assert(DIMS == 2 || DIMS == 3, "A broadphase has 2 or 3 dimensions.");
#ifdef CB_ONLY_2D
    static_assert(DIMS == 2, "This copy is for 2D only. Write it again without --dims 2.");
#endif

  public:
    using Point = std::array<double, size_t{DIMS}>;
    struct Box {
        Real min[size_t{DIMS}], max[size_t{DIMS}];
    };

    struct Slide {
        Point position; // This is a box's min corner, or a circle's centre.
        std::vector<RayHit> hits;
    };

    // A one-way platform is solid only on this side.
    Point up{0, -1};

    Broadphase() {
        if (!index_ || !tracker_) {
            throw std::bad_alloc();
        }
        masks_.fill(~uint64_t{0});
        clear();
    }

    // This takes effect by the next update or change. At first, all the layers from 0 to 63
    // collide.
    void set_colliding(int a, int b, bool colliding) {
        const uint64_t bit_a = uint64_t{1} << checked_layer(a);
        const uint64_t bit_b = uint64_t{1} << checked_layer(b);
        if (((masks_[size_t(a)] & bit_b) != 0) != colliding) {
            masks_[size_t(a)] ^= bit_b;
            if (a != b) {
                masks_[size_t(b)] ^= bit_a;
            }
            check(cb_set_collisions(handle(), masks_.data(), CB_MAX_LAYERS));
        }
    }

    // By the next update or change, the opposite sides of this box join, along each axis that
    // wraps.
    void set_world(const Point &low, const Point &high,
                   const std::array<bool, size_t{DIMS}> &wrap) {
        int axes = 0;
        for (size_t axis = 0; axis < wrap.size(); axis++) {
            axes |= int(wrap[axis]) << axis;
        }
        check(cb_set_world(handle(), shape_of(low, high).box, axes));
    }

    // Set a world that wraps along every axis.
    void set_world(const Point &low, const Point &high) {
        check(cb_set_world(handle(), shape_of(low, high).box, (1 << DIMS) - 1));
    }

    // Copy in a frame of boxes. Without ids, an object's id is its row.
    void update(const Box *boxes, size_t count, const int64_t *ids = nullptr,
                const uint8_t *layers = nullptr) {
        check(update_index(reinterpret_cast<const Real *>(boxes), capped(count), ids, layers));
        has_contacts_ = false;
        has_circles_ = false;
        is_whole_frame_ = true;
    }

    void update(const std::vector<Box> &boxes, const std::vector<int64_t> &ids = {},
                const std::vector<uint8_t> &layers = {}) {
        update(boxes.data(), boxes.size(), data_or_null(ids, boxes), data_or_null(layers, boxes));
    }

    // Copy in a frame of circles or spheres.
    void update_circles(const Point *centres, const double *radii, size_t count,
                        const int64_t *ids = nullptr, const uint8_t *layers = nullptr) {
        static_assert(sizeof(Point) == DIMS * sizeof(double), "Points must lie side by side.");
        check(cb_update_circles(handle(), reinterpret_cast<const double *>(centres), radii,
                                capped(count), ids, layers));
        has_contacts_ = false;
        has_circles_ = true;
        is_whole_frame_ = true;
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

    // Add one object, and return its row. That may be used again once the object is removed.
    int32_t insert(const Box &box, int layer = 0) { return insert_shape(shape_of(box), layer); }

    int32_t insert_circle(const Point &centre, double radius, int layer = 0) {
        return insert_shape(shape_of(centre, centre, radius), layer);
    }

    void move(int32_t row, const Box &box) { changed(cb_move(handle(), row, shape_of(box).box)); }

    void move_circle(int32_t row, const Point &centre, double radius) {
        const cb_shape circle = shape_of(centre, centre, radius);
        changed(cb_move_shape(handle(), row, &circle));
    }

    void set_layer(int32_t row, int layer) {
        changed(cb_set_layer(handle(), row, checked_layer(layer)));
    }
    void remove(int32_t row) { changed(cb_remove(handle(), row)); }
    void clear() { changed(cb_clear(handle())); }

    // Contacts name an object by this. An inserted object gets an id that no other has had.
    int64_t id(int32_t row) { return object_at(row).id; }

    // Move an object as far as it can go among the layers that it collides with. respond(row) gives
    // the Response to each object that it meets.
    template <class Respond> Slide slide(int32_t row, const Point &step, const Respond &respond) {
        const cb_object mover = object_at(row);
        std::array<uint8_t, CB_MAX_LAYERS> ask{};
        ask.fill(CB_ASK);
        std::vector<int32_t> answers;
        cb_filter filter = resolved(mover.layer);
        filter.excluded = &row;
        filter.excluded_count = 1;
        filter.layer_responses = ask.data();
        while (true) {
            filter.row_responses = answers.data();
            filter.row_response_count = capped(answers.size() / 2);
            cb_cast_result result{};
            check(cb_slide(handle(), &mover.shape, step.data(), up.data(), &filter, &result));
            Slide done{{}, hits_of(result)};
            bool is_final = true;
            for (const Pair unanswered :
                 copy_pairs<Pair>(result.unanswered, result.unanswered_count)) {
                const Response response = respond(unanswered.b);
                answers.insert(answers.end(), {unanswered.b, int32_t(response)});
                is_final = is_final && response == Response::Slide;
            }
            if (is_final) {
                changed(cb_move_shape(handle(), row, &result.end));
                std::copy(result.end.box, result.end.box + DIMS, done.position.begin());
                return done;
            }
        }
    }

    Slide slide(int32_t row, const Point &step, Response response = Response::Slide) {
        return slide(row, step, [response](int32_t /*other*/) { return response; });
    }

    std::vector<Pair> pairs() { return list_pairs(has_circles_); }

    // Return the pairs that touch if each box stands for the largest centred circle or sphere in
    // it.
    std::vector<Pair> circle_pairs() { return list_pairs(true); }

    // Return the rows of the objects that overlap the box between two corners.
    std::vector<int32_t> query(const Point &low, const Point &high, const Filter &filter = {}) {
        return overlapping(shape_of(low, high), filter);
    }

    std::vector<int32_t> within(const Point &point, double radius, const Filter &filter = {}) {
        return overlapping(shape_of(point, point, radius), filter);
    }

    // Return the first object that a segment hits.
    RayHit raycast(const Point &start, const Point &end, const Filter &filter = {}) {
        const cb_cast_result result = cast_ray(start, end, CB_FIRST_HIT, filter);
        return result.count > 0 ? hit_of(*result.hits) : RayHit{};
    }

    std::vector<RayHit> raycast_all(const Point &start, const Point &end,
                                    const Filter &filter = {}) {
        return hits_of(cast_ray(start, end, CB_ALL_HITS, filter));
    }

    // Return the first object that a moving box would go into. Touching is not a hit.
    RayHit boxcast(const Box &box, const Point &step, const Filter &filter = {}) {
        return cast_shape(shape_of(box), step, filter);
    }

    RayHit circlecast(const Point &centre, double radius, const Point &step,
                      const Filter &filter = {}) {
        return cast_shape(shape_of(centre, centre, radius), step, filter);
    }

    // Return up to k objects, the nearest first.
    std::vector<Neighbour> nearest(const Point &point, int k = 1, const Filter &filter = {}) {
        const cb_filter wanted = resolved(filter);
        const cb_neighbour *neighbours = nullptr;
        int32_t count = 0;
        const double anywhere = std::numeric_limits<double>::infinity();
        check(cb_find_nearest(handle(), point.data(), k, anywhere, &wanted, &neighbours, &count));
        std::vector<Neighbour> found(static_cast<size_t>(count));
        for (size_t index = 0; index < found.size(); index++) {
            found[index] = {neighbours[index].row, neighbours[index].distance};
        }
        return found;
    }

    // Return the contacts that began and ended since the last frame in which this was called.
    // After an update, further calls give the same result. After a change, each call is a frame.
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
        has_contacts_ = is_whole_frame_;
        return contacts_;
    }

    // Use this for calls that only the C interface has, such as cb_swept_pairs() or batches of
    // questions.
    cb_index *handle() { return index_.get(); }

  private:
    int32_t size() {
        int32_t n = 0;
        check(cb_get_frame(handle(), 0, &n, nullptr, nullptr, nullptr));
        return n;
    }

    static int32_t capped(size_t count) { return int32_t((std::min)(count, size_t{INT32_MAX})); }

    static cb_shape shape_of(const Point &low, const Point &high, double radius = 0) {
        cb_shape shape{};
        std::copy(low.begin(), low.end(), shape.box);
        std::copy(high.begin(), high.end(), shape.box + DIMS);
        shape.radius = radius;
        return shape;
    }

    static cb_shape shape_of(const Box &box) {
        cb_shape shape{};
        std::copy(box.min, box.min + DIMS, shape.box);
        std::copy(box.max, box.max + DIMS, shape.box + DIMS);
        return shape;
    }

    void changed(int status) {
        check(status);
        has_contacts_ = has_circles_ = is_whole_frame_ = false;
    }

    int32_t insert_shape(const cb_shape &shape, int layer) {
        int32_t row = 0;
        changed(cb_insert_shape(handle(), &shape, checked_layer(layer), &row));
        return row;
    }

    cb_object object_at(int32_t row) {
        cb_object object{};
        check(cb_get_object(handle(), row, &object));
        return object;
    }

    cb_filter resolved(const Filter &filter) {
        cb_filter result{};
        result.layers = filter.layers;
        if (filter.asking_layer != ANY_LAYER) {
            result.layers &= cb_colliding_layers(handle(), checked_layer(filter.asking_layer));
        }
        result.excluded = filter.excluded.data();
        result.excluded_count = capped(filter.excluded.size());
        return result;
    }

    std::vector<int32_t> overlapping(const cb_shape &shape, const Filter &filter) {
        const cb_filter wanted = resolved(filter);
        const int32_t *rows = nullptr;
        int32_t count = 0;
        check(cb_find_overlaps(handle(), &shape, &wanted, &rows, &count));
        return {rows, rows + count};
    }

    static RayHit hit_of(const cb_cast_hit &hit) {
        return {hit.row,
                hit.time,
                {{hit.point[0], hit.point[1], hit.point[2]}},
                {{hit.normal[0], hit.normal[1], hit.normal[2]}},
                Response(hit.response)};
    }

    static std::vector<RayHit> hits_of(const cb_cast_result &result) {
        std::vector<RayHit> hits(size_t(result.count), RayHit{});
        std::transform(result.hits, result.hits + result.count, hits.begin(), hit_of);
        return hits;
    }

    cb_cast_result cast_ray(const Point &start, const Point &end, int flags, const Filter &filter) {
        const cb_filter wanted = resolved(filter);
        cb_cast_result result{};
        check(cb_cast_ray(handle(), start.data(), end.data(), flags, &wanted, &result));
        return result;
    }

    RayHit cast_shape(const cb_shape &shape, const Point &step, const Filter &filter) {
        const cb_filter wanted = resolved(filter);
        cb_cast_result result{};
        check(cb_cast_shape(handle(), &shape, step.data(), CB_FIRST_HIT, &wanted, &result));
        return result.count > 0 ? hit_of(*result.hits) : RayHit{};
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

    std::unique_ptr<cb_index, decltype(&cb_destroy)> index_{cb_create(DIMS), cb_destroy};
    std::unique_ptr<cb_contacts, decltype(&cb_contacts_destroy)> tracker_{
        cb_contacts_create(nullptr), cb_contacts_destroy};
    std::array<uint64_t, CB_MAX_LAYERS> masks_{};
    bool is_whole_frame_ = false;
    bool has_contacts_ = false;
    bool has_circles_ = false;
    std::vector<int64_t> ids_;
    Contacts contacts_;
};

} // namespace cb
#endif
