// What the C interface promises beyond right answers: its errors, its memory and its threads.
#include <cstring>

#include "checks.hpp"
#include "scenes.hpp"

namespace {

constexpr int32_t N = 3000;

// Small boxes and a few large ones, of which one in `stride` moves.
std::vector<float> scene_at(int frame, int stride, int32_t n = N) {
    Random random(1);
    std::vector<float> boxes;
    const double side = 10 * std::sqrt(n);
    for (int32_t row = 0; row < n; row++) {
        const auto x = float(side * random.share() + (row % stride == 0 ? frame % 2 * 3 : 0));
        const auto y = float(side * random.share());
        const float size = row % 500 == 1 ? 300 : 4;
        boxes.insert(boxes.end(), {x, y, x + size, y + size});
    }
    return boxes;
}

cb_index *create(const cb_options &options, bool wraps) {
    const double world[] = {0, 0, 230, 230};
    cb_index *index = cb_create_with(2, &options, nullptr);
    CHECK(cb_set_world(index, world, wraps ? 3 : 0) == CB_OK);
    return index;
}

// Ask one of everything. This returns the first error, and adds up what the answers hold.
int ask_all(cb_index *index, const std::vector<float> &boxes, bool swept, int64_t &sum) {
    const auto n = int32_t(boxes.size() / 4);
    const std::vector<double> numbers(boxes.begin(), boxes.end());
    const std::vector<double> radii(n, 5);
    std::vector<int32_t> rows(n);
    std::vector<double> keys(n);
    const int32_t *found = nullptr;
    const double *times = nullptr;
    int64_t count = 0;
    int status = cb_update_f32(index, boxes.data(), n, nullptr, nullptr);
    if (status == CB_OK) {
        status = cb_circle_pairs(index, &found, &count);
        sum += count;
    }
    for (int call = 0; call < 5 && status == CB_OK; call++) {
        const double *at = numbers.data();
        if (call == 0) {
            status = swept ? cb_swept_pairs(index, &found, &times, &count)
                           : cb_pairs(index, &found, &count);
        } else if (call == 1) {
            status = cb_query(index, at, n, nullptr, &found, &count);
        } else if (call == 2) {
            status = cb_within(index, at, radii.data(), n, nullptr, &found, &count);
        } else {
            status = call == 3 ? cb_raycast(index, at, at + 2, n, nullptr, rows.data(), keys.data())
                               : cb_nearest(index, at, n / 2, 2, nullptr, rows.data(), keys.data());
            found = rows.data();
            count = n / 2;
        }
        for (int64_t k = 0; status == CB_OK && k < count; k++) {
            sum += int64_t{found[2 * k] + 1} * (found[2 * k + 1] + 2);
        }
    }
    for (const auto cast : {cb_raycast_all, cb_boxcast}) {
        const cb_hit *hits = nullptr;
        if (status == CB_OK) {
            status = cast(index, numbers.data(), radii.data(), n / 16, nullptr, &hits, &count);
        }
        for (int64_t k = 0; status == CB_OK && k < count; k++) {
            sum += int64_t{hits[k].question + 1} * (hits[k].row + 2);
        }
    }
    return status;
}

void bad_arguments_are_refused_and_change_nothing() {
    const char *error = nullptr;
    cb_options options{};
    CHECK(cb_create(4) == nullptr);
    options.threads = 2;
    CHECK(cb_create_with(2, &options, &error) == nullptr && strstr(error, "run_tasks") != nullptr);

    cb_index *index = cb_create(2);
    const float boxes[] = {0, 0, 2, 2, 1, 1, 3, 3};
    const double inside_out[] = {0, 0, 1, 1, 5, 5, 4, 6};
    const float endless[] = {0, 0, HUGE_VALF, 1};
    const double no_number[] = {NAN, 0, 0, 0};
    const double negative = -1;
    const int64_t twice[] = {7, 7};
    const uint8_t layers[] = {0, 64};
    const uint64_t lopsided[] = {2, 0};
    const int32_t *rows = nullptr;
    const double *times = nullptr;
    int64_t count = 0;
    int32_t row = 0;
    double key = 0;
    const auto refuses = [index](int status, int wanted, const char *words) {
        return status == wanted && strstr(cb_error(index), words) != nullptr;
    };
    CHECK(refuses(cb_pairs(index, &rows, &count), CB_NO_FRAME, "Update"));
    CHECK(cb_update_f32(index, boxes, 2, nullptr, nullptr) == CB_OK);
    CHECK(refuses(cb_update_f64(index, inside_out, 2, nullptr, nullptr), CB_BAD_ARGUMENT, "box 1"));
    CHECK(refuses(cb_update_f32(index, endless, 1, nullptr, nullptr), CB_BAD_ARGUMENT, "box 0"));
    CHECK(refuses(cb_update_f32(index, boxes, 2, twice, nullptr), CB_BAD_ARGUMENT,
                  "7 appears twice"));
    CHECK(refuses(cb_update_f32(index, boxes, 2, nullptr, layers), CB_BAD_ARGUMENT, "layer 64"));
    CHECK(refuses(cb_update_f32(index, nullptr, 2, nullptr, nullptr), CB_BAD_ARGUMENT, "NULL"));
    CHECK(refuses(cb_update_f32(index, boxes, -1, nullptr, nullptr), CB_BAD_ARGUMENT, "from 0 up"));
    CHECK(refuses(cb_update_f32(index, boxes, INT32_MAX, nullptr, nullptr), CB_TOO_MANY, "limit"));
    CHECK(refuses(cb_set_collisions(index, lopsided, 2), CB_BAD_ARGUMENT, "symmetric"));
    CHECK(refuses(cb_set_collisions(index, lopsided, 65), CB_BAD_ARGUMENT, "64"));
    CHECK(refuses(cb_pairs(index, nullptr, &count), CB_BAD_ARGUMENT, "NULL"));
    CHECK(refuses(cb_swept_pairs(index, &rows, &times, &count), CB_BAD_ARGUMENT, "swept"));
    CHECK(
        refuses(cb_query(index, inside_out, 2, nullptr, &rows, &count), CB_BAD_ARGUMENT, "box 1"));
    CHECK(refuses(cb_query(index, inside_out, 1, layers + 1, &rows, &count), CB_BAD_ARGUMENT,
                  "layer"));
    CHECK(refuses(cb_within(index, inside_out, &negative, 1, nullptr, &rows, &count),
                  CB_BAD_ARGUMENT, "radius"));
    CHECK(refuses(cb_raycast(index, inside_out, no_number, 1, nullptr, &row, &key), CB_BAD_ARGUMENT,
                  "NaN"));
    CHECK(refuses(cb_raycast(index, inside_out, inside_out, 1, nullptr, nullptr, &key),
                  CB_BAD_ARGUMENT, "NULL"));
    CHECK(refuses(cb_nearest(index, inside_out, 1, 0, nullptr, &row, &key), CB_BAD_ARGUMENT,
                  "from 1 up"));
    CHECK(refuses(cb_nearest(index, inside_out, 1, INT32_MAX, nullptr, &row, &key), CB_TOO_MANY,
                  "Lower"));
    const cb_hit *hits = nullptr;
    CHECK(refuses(cb_boxcast(index, inside_out, no_number, 1, nullptr, &hits, &count),
                  CB_BAD_ARGUMENT, "NaN"));
    CHECK(refuses(cb_raycast_all(index, inside_out, inside_out, 1, nullptr, nullptr, &count),
                  CB_BAD_ARGUMENT, "NULL"));
    CHECK(refuses(cb_candidates(index, 2, &rows, &count), CB_BAD_ARGUMENT, "no row 2"));
    CHECK(refuses(cb_set_world(index, inside_out, 4), CB_BAD_ARGUMENT, "wrap is 4"));
    CHECK(refuses(cb_set_world(index, nullptr, 1), CB_BAD_ARGUMENT, "NULL"));
    CHECK(refuses(cb_set_world(index, inside_out + 4, 1), CB_BAD_ARGUMENT, "axis 0"));
    CHECK(refuses(cb_set_world(index, no_number, 1), CB_BAD_ARGUMENT, "axis 0"));
    CHECK(refuses(cb_update_circles(index, inside_out, &negative, 1, nullptr, nullptr),
                  CB_BAD_ARGUMENT, "circle 0"));
    CHECK(refuses(cb_update_circles(index, inside_out, nullptr, 1, nullptr, nullptr),
                  CB_BAD_ARGUMENT, "NULL"));
    CHECK(cb_pairs(nullptr, &rows, &count) == CB_BAD_ARGUMENT);
    CHECK(cb_pairs(index, &rows, &count) == CB_OK && count == 1 && rows[0] == 0 && rows[1] == 1);

    cb_contacts *contacts = cb_contacts_create(nullptr);
    cb_contact_step step;
    CHECK(cb_contacts_advance(contacts, rows, 1, nullptr, 2, &step) == CB_OK);
    CHECK(cb_contacts_advance(contacts, rows, 1, nullptr, 1, &step) == CB_BAD_ARGUMENT);
    CHECK(cb_contacts_advance(contacts, nullptr, 0, nullptr, 0, &step) == CB_OK &&
          step.ended_count == 1);
    cb_contacts_destroy(contacts);
    cb_destroy(index);
    cb_destroy(nullptr);
}

void a_steady_frame_takes_no_memory(cb_options options, int stride, bool wraps) {
    Memory memory;
    options.allocator = memory.allocator();
    cb_index *index = create(options, wraps);
    int64_t sum = 0;
    for (int frame = 0; frame < 14; frame++) {
        memory.allowed = frame < 4 ? INT64_MAX : 0;
        const int64_t before = memory.requests;
        CHECK(ask_all(index, scene_at(frame, stride, 1200), options.swept != 0, sum) == CB_OK);
        CHECK(frame < 4 || memory.requests == before);
    }
    cb_destroy(index);
    CHECK(memory.held == 0);
}

// Each allocation in turn is the first to fail. With memory again, the index must be as good as
// new.
void lack_of_memory_is_an_error(cb_options options, bool wraps) {
    const std::vector<float> frames[] = {scene_at(0, 10, 520), scene_at(1, 10, 520)};
    const bool swept = options.swept != 0;
    int64_t right = 0;
    cb_index *plain = create({}, wraps);
    CHECK(ask_all(plain, frames[1], false, right) == CB_OK);
    cb_destroy(plain);
    for (int64_t allowed = 1, status = CB_NO_MEMORY; status != CB_OK; allowed++) {
        Memory memory;
        memory.allowed = allowed;
        options.allocator = memory.allocator();
        cb_index *index = create(options, wraps);
        int64_t sum = 0;
        status = ask_all(index, frames[0], swept, sum);
        if (status == CB_OK) {
            status = ask_all(index, frames[1], swept, sum);
        }
        CHECK(status == CB_OK || status == CB_NO_MEMORY);
        memory.allowed = INT64_MAX;
        sum = 0;
        CHECK(ask_all(index, frames[1], false, sum) == CB_OK && sum == right);
        CHECK(cb_validate(index) == CB_OK);
        cb_destroy(index);
        CHECK(memory.held == 0);
    }
}

// The same for a crowd of circles, which gets a cell list, and in its second frame a skin.
void a_cell_list_survives_lack_of_memory() {
    constexpr int32_t COUNT = 900;
    const std::vector<float> places = scene_at(0, 1, COUNT / 2);
    const std::vector<double> centres(places.begin(), places.end());
    const std::vector<double> radii(COUNT, 15);
    const auto step = [&](cb_index *index, int64_t &count) {
        const int32_t *rows = nullptr;
        const int status =
            cb_update_circles(index, centres.data(), radii.data(), COUNT, nullptr, nullptr);
        return status != CB_OK ? status : cb_circle_pairs(index, &rows, &count);
    };
    int64_t right = 0;
    cb_index *plain = create({}, true);
    CHECK(step(plain, right) == CB_OK && right > COUNT);
    cb_destroy(plain);
    bool has_run_out = true;
    for (int64_t allowed = 1; has_run_out; allowed++) {
        Memory memory;
        memory.allowed = allowed;
        cb_options options{};
        options.allocator = memory.allocator();
        cb_index *index = create(options, true);
        int64_t count = 0;
        for (int frame = 0; frame < 3; frame++) {
            const int status = step(index, count);
            CHECK(status == CB_NO_MEMORY || (status == CB_OK && count == right));
        }
        has_run_out = memory.requests > allowed;
        memory.allowed = INT64_MAX;
        CHECK(step(index, count) == CB_OK && count == right && cb_validate(index) == CB_OK);
        cb_destroy(index);
        CHECK(memory.held == 0);
    }
}

void tasks_may_run_in_any_order() {
    int shared = 0;
    cb_options options{};
    options.threads = 3;
    options.run_tasks_user = &shared;
    options.run_tasks = [](void *user, cb_task task, void *job, int count) {
        ++*static_cast<int *>(user);
        for (int k = count - 1; k >= 0; k--) {
            task(job, k);
        }
    };
    cb_index *indexes[] = {cb_create(2), cb_create_with(2, &options, nullptr)};
    int64_t sums[2] = {};
    for (int k = 0; k < 2; k++) {
        CHECK(ask_all(indexes[k], scene_at(0, 1), false, sums[k]) == CB_OK);
        cb_destroy(indexes[k]);
    }
    CHECK(sums[0] == sums[1] && shared > 0);
}

} // namespace

int main() {
    bad_arguments_are_refused_and_change_nothing();
    tasks_may_run_in_any_order();
    a_cell_list_survives_lack_of_memory();
    for (const int swept : {0, 1}) {
        cb_options options{};
        options.swept = swept;
        a_steady_frame_takes_no_memory(options, 1, false);
        a_steady_frame_takes_no_memory(options, 20, false);
        a_steady_frame_takes_no_memory(options, 20, true);
        options.method = CB_SLEEPING;
        lack_of_memory_is_an_error(options, false);
        lack_of_memory_is_an_error(options, true);
    }
    puts("passed");
}
