// The engine. An update only checks and copies a frame, or notes what has changed in it. Whatever
// the frame is then asked builds just the structure that it needs:
//
//     pairs.hpp       pairs, from strips
//     seams.hpp       the pairs over the seams of a world that wraps
//     circles.hpp     the pairs of circles
//     questions.hpp   queries, rays and neighbours, from a tree
//     swept.hpp       the pairs of fast movers
#pragma once

#include "circles.hpp"
#include "questions.hpp"
#include "seams.hpp"
#include "swept.hpp"

namespace cbench::CB_TARGET {

template <class Real, int D> class Index final : public Engine {
  public:
    explicit Index(Shared *shared)
        : shared_(*shared), snapshot_(shared->options.allocator),
          pairs_(*shared, snapshot_, space_), seams_(*shared, snapshot_, space_),
          circles_(*shared, snapshot_), answerer_(*shared, snapshot_),
          swept_(*shared, snapshot_, space_) {}

    void destroy() override { unmake(shared_.options.allocator, this); }
    Engine *make_for_doubles(Shared &shared) const override { return make_engine(shared, D, true); }

    [[nodiscard]] bool are_boxes(const void *boxes, int32_t n) const override {
        const Reals<Real> most = splat(Real(Limits<Real>::MOST));
        const Reals<Real> lowest = splat(Real(-Limits<Real>::MOST));
        auto sound = lowest <= most;
        for (int32_t at = 0; at < n; at += LANES) {
            const Boxes<Real, D> own = load_rows(static_cast<const Box<Real, D> *>(boxes), at, n);
            for (int axis = 0; axis < D; axis++) {
                sound = sound & (lowest <= own.low[axis]) & (own.low[axis] <= own.high[axis]) &
                        (own.high[axis] <= most);
            }
        }
        return bits_of(sound) == ALL_LANES;
    }

    [[nodiscard]] const Ids *ids_in_use() const override { return snapshot_.kept_ids(); }

    int update(const Frame &frame) override {
        bool is_held = false;
        if (shared_.options.swept != 0) {
            is_held = swept_.paths.advance(shared_.options.allocator, snapshot_, frame);
        } else {
            is_held = lets_sleep(frame) || snapshot_.take(frame);
        }
        if (!snapshot_.is_followed()) {
            awake_so_far_ = 0;
        }
        pairs_.begin_frame();
        seams_.begin_frame();
        answerer_.begin_frame();
        was_asked_pairs_ = false;
        knows_places_ = false;
        return is_held ? CB_OK : CB_NO_MEMORY;
    }

    void find_pairs() override {
        was_asked_pairs_ = true;
        pairs_.find_pairs(shared_.found);
        if (shared_.world.wraps()) {
            seams_.find_pairs(pairs_, shared_.found);
        }
    }

    void find_circle_pairs() override {
        PairList &found = shared_.found;
        if (!prepare_to_write_boxes()) {
            found.fail(CB_NO_MEMORY);
            return;
        }
        const int32_t *place_of = knows_places_ ? place_of_.data() : nullptr;
        was_asked_pairs_ = true;
        if (!circles_.find_crowded_pairs({shared_, snapshot_, place_of}, found)) {
            find_pairs(); // This may move the snapshot, to make room for copies.
            circles_.keep_touching({shared_, snapshot_, place_of}, found);
        }
    }

    void find_swept_pairs() override {
        was_asked_pairs_ = true;
        swept_.find_pairs(shared_.found);
    }

    void answer(const Questions &questions, PairList &found) override {
        answerer_.answer(questions, found);
    }

    // Of the rows that are tested over a seam, only those that meet it are listed.
    void find_candidates(int32_t row) override {
        if (shared_.world.wraps()) {
            find_pairs();
        }
        pairs_.find_candidates(row, shared_.found);
    }

    int64_t find_cells() override {
        if (!shared_.numbers.reserve(shared_.options.allocator,
                                     int64_t{2} * D * snapshot_.kept().count())) {
            return -1;
        }
        auto *cells = reinterpret_cast<Box<double, D> *>(shared_.numbers.data());
        if (answerer_.has_tree() && !was_asked_pairs_) {
            return answerer_.write_leaves(cells);
        }
        return pairs_.write_cells(cells);
    }

    [[nodiscard]] int32_t rows() const override { return snapshot_.rows(); }

    [[nodiscard]] cb_counters counters() const override {
        cb_counters counters{};
        const bool only_scanned =
            answerer_.was_asked() && !answerer_.has_tree() && !was_asked_pairs_;
        if (snapshot_.is_followed()) {
            counters.method = CB_SLEEPING;
        } else if (snapshot_.rows() <= FEW_BOXES || only_scanned) {
            counters.method = CB_BRUTE;
        } else {
            counters.method = CB_STRIPS;
        }
        counters.boxes = snapshot_.rows();
        counters.awake = snapshot_.awake().count();
        counters.pieces = snapshot_.rows();
        pairs_.add_counters(counters);
        seams_.add_counters(counters);
        return counters;
    }

    [[nodiscard]] bool prepare_to_write_boxes() override {
        if (snapshot_.is_followed() && !knows_places_) {
            if (!place_of_.reserve(shared_.options.allocator, snapshot_.rows())) {
                return false;
            }
            snapshot_.visit_rows([&](int32_t place, int32_t row) { place_of_[row] = place; });
            knows_places_ = true;
        }
        return true;
    }

    uint8_t write_box(int32_t row, double *box) const override {
        const int32_t place = knows_places_ ? place_of_[row] : row;
        write_doubles(snapshot_.scene().boxes[place], box);
        return snapshot_.scene().layers[place];
    }

    bool write_box_before(int32_t row, double *box) const override {
        write_doubles(swept_.paths.before[row], box);
        return swept_.paths.is_new[row] == 0;
    }

    [[nodiscard]] bool mark_rows_at_seams(uint8_t *marks) override {
        return seams_.mark_rows(marks);
    }

    CB_SELDOM int32_t write_frame(int age, double *boxes, int64_t *ids,
                                  uint8_t *layers) const override {
        const Scene<Real, D> scene = snapshot_.scene();
        int32_t count = 0;
        snapshot_.visit_rows([&](int32_t place, int32_t row) {
            if (age == 1 && swept_.paths.is_new[row] != 0) {
                return;
            }
            const int64_t at = age == 1 ? count : row;
            const Box<Real, D> &box = age == 1 ? swept_.paths.before[row] : scene.boxes[place];
            if (boxes != nullptr) {
                write_doubles(box, boxes + at * 2 * D);
            }
            if (ids != nullptr) {
                ids[at] = snapshot_.latest_ids()->data()[row];
            }
            if (layers != nullptr) {
                layers[at] = scene.layers[place];
            }
            count++;
        });
        return count;
    }

    const char *fault() override {
        const char *const faults[] = {snapshot_.fault(), pairs_.fault(), seams_.fault(),
                                      circles_.fault(), answerer_.fault()};
        for (const char *own : faults) {
            if (own != nullptr) {
                return own;
            }
        }
        return nullptr;
    }

  private:
    static constexpr int32_t SLEEPS_FROM =
        1000; // With fewer boxes, sleeping saves next to nothing.
    static constexpr int FRAMES_BETWEEN_TRIES = 8;
    static constexpr int64_t PATIENCE = 8;

    // Whether the frame could be taken in without a new snapshot.
    bool lets_sleep(const Frame &frame) {
        const int method = shared_.options.method;
        if (method == CB_STRIPS || frame.collisions_changed ||
            (method == CB_AUTO && (frame.n < SLEEPS_FROM || frames_to_wait_-- > 0))) {
            return false;
        }
        // Some of the awake may have come to rest, and a new snapshot lets them sleep. While few
        // are awake, it would only be a stall among very short frames.
        const int32_t awake = snapshot_.awake().count();
        awake_so_far_ += awake;
        frames_to_wait_ = 0;
        if (awake > frame.n / 16 && awake_so_far_ > PATIENCE * frame.n) {
            return false;
        }
        const bool is_fresh = !snapshot_.is_followed();
        const int32_t most = method == CB_AUTO ? frame.n / 7 : frame.n / 3;
        if (snapshot_.follow(frame, most, method == CB_AUTO ? most : frame.n)) {
            return true;
        }
        // If even two frames in a row have little in common, the next are unlikely to have more.
        frames_to_wait_ = is_fresh ? FRAMES_BETWEEN_TRIES : 0;
        return false;
    }

    Shared &shared_;
    Snapshot<Real, D> snapshot_;
    Workspace<Real, D> space_;
    PairFinder<Real, D> pairs_;
    SeamFinder<Real, D> seams_;
    CircleFinder<Real, D> circles_;
    Answerer<Real, D> answerer_;
    SweptFinder<Real, D> swept_;
    int64_t awake_so_far_ = 0;
    int frames_to_wait_ = 0;
    Buffer<int32_t> place_of_; // This is where the snapshot has each row, if it knows_places_.
    bool knows_places_ = false;
    bool was_asked_pairs_ = false;
};

Engine *make_engine(Shared &shared, int dims, bool doubles) {
    const cb_allocator &allocator = shared.options.allocator;
    if (doubles) {
        return dims == 2 ? static_cast<Engine *>(make<Index<double, 2>>(allocator, &shared))
                         : make<Index<double, 3>>(allocator, &shared);
    }
    return dims == 2 ? static_cast<Engine *>(make<Index<float, 2>>(allocator, &shared))
                     : make<Index<float, 3>>(allocator, &shared);
}

} // namespace cbench::CB_TARGET
