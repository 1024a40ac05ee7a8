// The engine. An update only checks and copies a frame, or records what has changed in it. Each
// question about the frame then builds only the structure that it needs:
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
    CB_COLD explicit Index(Shared *shared)
        : shared_(*shared), snapshot_(*shared), pairs_(*shared, snapshot_, workspace_),
          seams_(*shared, snapshot_, workspace_), circles_(*shared, snapshot_),
          queries_(*shared, snapshot_), swept_(*shared, snapshot_, workspace_) {}

    CB_COLD void destroy() override { dispose(shared_.options.allocator, this); }
    Engine *make_for_doubles(Shared &shared) const override { return make_engine(shared, D, true); }

    [[nodiscard]] bool are_valid_boxes(const void *boxes, int32_t n) const override {
        return shared_.threads.all_of(n, 0.5, [boxes](Range range) {
            return are_valid(static_cast<const Box<Real, D> *>(boxes), range);
        });
    }

    [[nodiscard]] const Ids *ids_in_use() const override { return snapshot_.base_ids(); }

    int update(const Frame &frame) override {
        bool is_stored = false;
        if (shared_.options.swept != 0) {
            is_stored = swept_.paths.advance(shared_.options.allocator, snapshot_, frame);
        } else {
            is_stored = try_incremental_update(frame) || snapshot_.replace(frame);
        }
        if (!snapshot_.is_incremental()) {
            total_awake_ = 0;
        }
        pairs_.begin_frame();
        seams_.begin_frame();
        queries_.begin_frame();
        pairs_requested_ = false;
        has_entries_ = false;
        return is_stored ? CB_OK : CB_NO_MEMORY;
    }

    void find_pairs() override {
        pairs_requested_ = true;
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
        const int32_t *entry_of = has_entries_ ? entry_of_.data() : nullptr;
        pairs_requested_ = true;
        if (!circles_.find_crowded_pairs({shared_, snapshot_, entry_of}, found)) {
            find_pairs(); // This may reallocate the snapshot, to make room for copies.
            circles_.keep_touching({shared_, snapshot_, entry_of}, found);
        }
    }

    void find_swept_pairs() override {
        pairs_requested_ = true;
#ifndef CB_NO_SWEPT
        swept_.find_pairs(shared_.found);
#endif
    }

    void answer(const Questions &questions, PairList &found) override {
        queries_.answer(questions, found);
    }

    // Of the rows that are tested across a seam, only those that overlap `row` are listed.
    void find_candidates(int32_t row) override {
        if (shared_.world.wraps()) {
            find_pairs();
        }
        pairs_.find_candidates(row, shared_.found);
    }

    int64_t find_cells() override {
        if (!shared_.doubles.reserve(shared_.options.allocator,
                                     int64_t{2} * D * snapshot_.base().count())) {
            return -1;
        }
        auto *cells = reinterpret_cast<Box<double, D> *>(shared_.doubles.data());
        if (queries_.has_tree() && !pairs_requested_) {
            return queries_.write_leaves(cells);
        }
        return pairs_.write_cells(cells);
    }

    [[nodiscard]] int32_t rows() const override { return snapshot_.rows(); }

    [[nodiscard]] cb_counters counters() const override {
        cb_counters counters{};
        const bool only_scanned = queries_.has_run() && !queries_.has_tree() && !pairs_requested_;
        if (snapshot_.is_incremental()) {
            counters.method = CB_SLEEPING;
        } else if (snapshot_.rows() <= BRUTE_FORCE_MAX_BOXES || only_scanned) {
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
        if (snapshot_.is_incremental() && !has_entries_) {
            if (!entry_of_.reserve(shared_.options.allocator, snapshot_.rows())) {
                return false;
            }
            snapshot_.visit_rows([&](int32_t entry, int32_t row) { entry_of_[row] = entry; });
            has_entries_ = true;
        }
        return true;
    }

    uint8_t write_box(int32_t row, double *box) const override {
        const int32_t entry = has_entries_ ? entry_of_[row] : row;
        write_doubles(snapshot_.scene().boxes[entry], box);
        return snapshot_.scene().layers[entry];
    }

    bool write_box_before(int32_t row, double *box) const override {
        write_doubles(swept_.paths.before[row], box);
        return swept_.paths.is_new[row] == 0;
    }

    [[nodiscard]] bool mark_rows_at_seams(uint8_t *marks) override {
        return seams_.mark_rows(marks);
    }

    CB_COLD int32_t write_frame(int age, double *boxes, int64_t *ids,
                                uint8_t *layers) const override {
        const Scene<Real, D> scene = snapshot_.scene();
        int32_t count = 0;
        snapshot_.visit_rows([&](int32_t entry, int32_t row) {
            if (age == 1 && swept_.paths.is_new[row] != 0) {
                return;
            }
            const int64_t at = age == 1 ? count : row;
            const Box<Real, D> &box = age == 1 ? swept_.paths.before[row] : scene.boxes[entry];
            if (boxes != nullptr) {
                write_doubles(box, boxes + at * 2 * D);
            }
            if (ids != nullptr) {
                ids[at] = snapshot_.latest_ids()->data()[row];
            }
            if (layers != nullptr) {
                layers[at] = scene.layers[entry];
            }
            count++;
        });
        return count;
    }

    CB_COLD const char *validate() override {
        const char *const faults[] = {snapshot_.validate(), pairs_.validate(), seams_.validate(),
                                      circles_.validate(), queries_.validate()};
        for (const char *error : faults) {
            if (error != nullptr) {
                return error;
            }
        }
        return nullptr;
    }

  private:
    // With fewer boxes, sleeping saves next to nothing.
    static constexpr int32_t MIN_BOXES_TO_SLEEP = 1000;
    static constexpr int FRAMES_BETWEEN_TRIES = 8;
    // A rebuild is due once the awake counts since the snapshot add up to this many whole frames.
    static constexpr int64_t REBUILD_THRESHOLD = 8;

    static bool are_valid(const Box<Real, D> *boxes, Range range) {
        const Reals<Real> max_finite = splat(Real(Limits<Real>::MAX_FINITE));
        const Reals<Real> lowest = splat(Real(-Limits<Real>::MAX_FINITE));
        auto valid = lowest <= max_finite;
        for (int32_t at = range.first; at < range.stop; at += LANES) {
            const Boxes<Real, D> batch = load_rows(boxes, at, range.stop);
            for (int axis = 0; axis < D; axis++) {
                valid = valid & (lowest <= batch.low[axis]) &
                        (batch.low[axis] <= batch.high[axis]) & (batch.high[axis] <= max_finite);
            }
        }
        return bits_of(valid) == ALL_LANES;
    }

    // Try to accept the frame without replacing the snapshot, and return whether that succeeded.
    bool try_incremental_update(const Frame &frame) {
        const int method = shared_.options.method;
        if (method == CB_STRIPS || frame.collisions_changed ||
            (method == CB_AUTO && (frame.n < MIN_BOXES_TO_SLEEP || frames_to_wait_-- > 0))) {
            return false;
        }
        // Some awake objects may have come to rest, and a new snapshot lets them sleep. While few
        // are awake, though, a rebuild would only be a spike among very short frames.
        const int32_t awake = snapshot_.awake().count();
        total_awake_ += awake;
        frames_to_wait_ = 0;
        if (awake > frame.n / 16 && total_awake_ > REBUILD_THRESHOLD * frame.n) {
            return false;
        }
        const bool is_fresh = !snapshot_.is_incremental();
        const int32_t max_awake = method == CB_AUTO ? frame.n / 7 : frame.n / 3;
        if (snapshot_.update_incrementally(frame, max_awake,
                                           method == CB_AUTO ? max_awake : frame.n)) {
            return true;
        }
        // If even two consecutive frames have little in common, wait before trying again.
        frames_to_wait_ = is_fresh ? FRAMES_BETWEEN_TRIES : 0;
        return false;
    }

    Shared &shared_;
    Snapshot<Real, D> snapshot_;
    Workspace<Real, D> workspace_;
    PairFinder<Real, D> pairs_;
    SeamFinder<Real, D> seams_;
    CircleFinder<Real, D> circles_;
    QueryRunner<Real, D> queries_;
    SweptFinder<Real, D> swept_;
    int64_t total_awake_ = 0;
    int frames_to_wait_ = 0;
    Buffer<int32_t> entry_of_; // This maps each row to its snapshot entry, if has_entries_.
    bool has_entries_ = false;
    bool pairs_requested_ = false;
};

template <int D> Engine *make_engine_in(Shared &shared, [[maybe_unused]] bool use_doubles) {
#ifndef CB_ONLY_DOUBLES
    if (!use_doubles) {
        return make<Index<float, D>>(shared.options.allocator, &shared);
    }
#endif
    return make<Index<double, D>>(shared.options.allocator, &shared);
}

Engine *make_engine(Shared &shared, [[maybe_unused]] int dims, bool use_doubles) {
#ifndef CB_ONLY_2D
    if (dims == 3) {
        return make_engine_in<3>(shared, use_doubles);
    }
#endif
    return make_engine_in<2>(shared, use_doubles);
}

} // namespace cbench::CB_TARGET
