// The pairs of crowded circles, from a cell list.
//
// Little changes between the steps of a simulation. So when circles move slowly, the list is built
// with a skin, as in a Verlet list: its reach is somewhat longer than the circles need, and each
// slot keeps only the blocks that hold something within that reach. No other two circles can touch
// until one has moved by half the skin. Until then a frame only refills the slots, and tests those
// blocks.
#pragma once

#include "cell_list.hpp"

namespace cbench::CB_TARGET {

// This tests one slot against blocks of other slots.
template <int D> class BlockTest {
  public:
    CB_INLINE BlockTest(const CellList<D> &cells, int32_t slot, float skin)
        : radii_(cells.radii.data()), radius_(splat(radii_[slot] + skin)) {
        for (int axis = 0; axis < D; axis++) {
            centres_[axis] = cells.centres[axis].data();
            centre_[axis] = splat(centres_[axis][slot]);
        }
    }

    // Return each squared distance minus the squared reach, which is at most 0 where circles touch.
    [[nodiscard]] CB_INLINE Floats excess(ptrdiff_t block) const {
        const Floats reach = radius_ + load(radii_ + block);
        const Floats offset_x = centre_[0] - load(centres_[0] + block);
        Floats sum = offset_x * offset_x - reach * reach;
        for (int axis = 1; axis < D; axis++) {
            const Floats offset = centre_[axis] - load(centres_[axis] + block);
            sum = sum + offset * offset;
        }
        return sum;
    }

  private:
    const float *centres_[D];
    const float *radii_;
    Floats centre_[D];
    Floats radius_;
};

template <int D> class CrowdedFinder {
  public:
    explicit CrowdedFinder(Shared &shared)
        : shared_(shared), world_(shared.world), cells_(shared) {}

    // Return false, without finding any pairs, if the circles do not suit a cell list.
    bool find_pairs(const Circle *circles, int32_t n, PairList &found) {
        const double drift = track_motion(circles, n);
        age_++;
        if (!(2 * drift <= skin_) || skin_ == 0) {
            CircleStats stats;
            for (int32_t row = 0; row < n; row++) {
                stats.add(circles[row]);
            }
            count_ = 0;
            if (!stats.suits_cells(world_, n, 2 * stats.max_radius)) {
                return false;
            }
            if (!build(circles, stats, choose_skin(stats, drift / age_))) {
                found.fail(CB_NO_MEMORY);
                return true;
            }
        } else {
            cells_.fill_slots(moved_.data());
        }
        shared_.threads.search(cells_.slots, 30, found, [&](Range slots, PairList &list) {
            Reporter reporter{cells_, world_, circles, list};
            report(slots, reporter);
        });
        return true;
    }

    [[nodiscard]] const char *validate() const {
        return count_ > 0 ? cells_.validate(count_) : nullptr;
    }

  private:
    static constexpr int MAX_BLOCKS = CellList<D>::MAX_BLOCKS;
    // The skin is at most MAX_SKIN times the reach. It is sized to last for TARGET_FRAMES, and is
    // not used unless it is expected to last for MIN_FRAMES.
    static constexpr double MAX_SKIN = 0.2;
    static constexpr double MIN_FRAMES = 6;
    static constexpr double TARGET_FRAMES = 20;

    // This visitor writes the pairs between a slot and some blocks.
    struct Reporter {
        const CellList<D> &cells;
        const World &world;
        const Circle *circles;
        PairList &found;

        CB_INLINE void visit(int32_t slot, const int32_t *blocks, int32_t count) {
            const BlockTest<D> test(cells, slot, 0);
            const int32_t *rows = cells.rows.data();
            const Floats tolerance = splat(cells.tolerance);
            Floats min_abs_excess = splat(1.0F);
            int32_t others[(MAX_BLOCKS + LANES + 1) * LANES];
            int32_t hits = 0;
            for (int32_t k = 0; k < count; k++) {
                const Floats excess = test.excess(blocks[k]);
                const Bits lanes = bits_of(excess <= tolerance);
                min_abs_excess = min(magnitudes<float>(excess), min_abs_excess);
                compress_store(others + hits, lanes, load(rows + blocks[k]));
                hits += count_bits(lanes);
            }
            found.tests += int64_t{count} * LANES;
            if (bits_of(min_abs_excess <= tolerance) != 0) {
                hits = keep_touching(rows[slot], others, hits);
            }
            if (int32_t *pairs = found.reserve_pairs(hits); pairs != nullptr) {
                const Ints row = splat(rows[slot]);
                for (ptrdiff_t at = 0; at < hits; at += LANES) {
                    const Ints other = load(others + at);
                    store_interleaved(pairs + 2 * at, min(row, other), max(row, other));
                }
                found.add(hits);
            }
        }

        CB_NOINLINE int32_t keep_touching(int32_t row, int32_t *others, int32_t count) const {
            int32_t kept = 0;
            for (int32_t k = 0; k < count; k++) {
                others[kept] = others[k];
                kept += int32_t(touch(world, circles[row], circles[others[k]]));
            }
            return kept;
        }
    };

    // This visitor keeps the blocks that hold something within a slot's reach plus the skin.
    struct Pruner {
        const CellList<D> &cells;
        const cb_allocator &allocator;
        Buffer<int32_t> &kept;
        float skin;
        int32_t count = 0;
        bool has_memory = true;

        CB_INLINE void visit(int32_t slot, const int32_t *blocks, int32_t block_count) {
            has_memory = has_memory && count < 2 * CB_MAX_PAIRS &&
                         kept.reserve(allocator, count + block_count, count);
            if (!has_memory) {
                return;
            }
            const BlockTest<D> test(cells, slot, skin);
            const Floats tolerance = splat(cells.tolerance);
            int32_t *next = kept.data() + count;
            for (int32_t k = 0; k < block_count; k++) {
                *next = blocks[k];
                next += int(bits_of(test.excess(blocks[k]) <= tolerance) != 0);
            }
            count = int32_t(next - kept.data());
        }
    };

    // Write the circles' current positions to `moved_`. Return the furthest that any circle's edge
    // has moved since the list was built, or infinity if the list cannot be reused.
    double track_motion(const Circle *circles, int32_t n) {
        if (n != count_ || !world_.equals(build_world_) || shared_.options.method == CB_STRIPS ||
            !moved_.reserve(shared_.options.allocator, n)) {
            return INF;
        }
        const World world = world_;
        const double scale = cells_.scale;
        double max_squared = 0;
        double growth = 0;
        double farthest = 0;
        for (int32_t row = 0; row < n; row++) {
            ScaledCircle scaled = cells_.build_positions[row];
            double squared = 0;
            for (int axis = 0; axis < D; axis++) {
                const double offset = circles[row].centre[axis] - build_circles_[row].centre[axis];
                const double step = world.moved(offset, rint(offset * world.inverse[axis]), axis);
                farthest = greater(fabs(offset), farthest);
                squared += step * step;
                scaled.values[axis] += float(lesser(greater(step * scale, -1.0), 1.0));
            }
            scaled.values[3] = float(lesser(circles[row].radius * scale, 1.0));
            moved_[row] = scaled;
            max_squared = greater(squared, max_squared);
            growth = greater(fabs(circles[row].radius - build_circles_[row].radius), growth);
        }
        // A circle that is now very many laps from its old position has lost too much precision.
        return farthest * scale < 0x1p24 ? sqrt(max_squared) + growth : INF;
    }

    // `speed` is how far the fastest circle has lately moved in a frame.
    [[nodiscard]] double choose_skin(const CircleStats &stats, double speed) const {
        const double reach = 2 * stats.max_radius;
        const double max_skin = MAX_SKIN * reach;
        const double skin = clamped(2 * speed * TARGET_FRAMES, max_skin / 8, max_skin);
        const bool lasts = 2 * speed * MIN_FRAMES <= skin;
        return lasts && stats.suits_cells(world_, stats.count, reach + skin) ? skin : 0;
    }

    bool build(const Circle *circles, const CircleStats &stats, double skin) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!cells_.build(circles, stats, 2 * stats.max_radius + skin)) {
            return false;
        }
        if (shared_.options.method != CB_STRIPS) {
            if (!build_circles_.reserve(allocator, stats.count)) {
                return false;
            }
            memcpy(build_circles_.data(), circles, size_t(stats.count) * sizeof(Circle));
        }
        build_world_ = world_;
        count_ = stats.count;
        age_ = 0;
        skin_ = skin > 0 && prune(skin) ? skin : 0;
        return true;
    }

    // Store each slot's nearby blocks. If memory runs out, return false, and the list then serves
    // only this frame.
    bool prune(double skin) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!starts_.reserve(allocator, cells_.slots + 1)) {
            return false;
        }
        Pruner pruner{cells_, allocator, blocks_, float(skin * cells_.scale)};
        starts_[0] = 0;
        for (int32_t slot = 0; slot < cells_.slots && pruner.has_memory; slot++) {
            cells_.visit_blocks(slot, pruner);
            starts_[slot + 1] = pruner.count;
        }
        return pruner.has_memory;
    }

    void report(Range slots, Reporter &reporter) const {
        for (int32_t slot = slots.first; slot < slots.stop && !reporter.found.failed(); slot++) {
            if (skin_ == 0) {
                cells_.visit_blocks(slot, reporter);
                continue;
            }
            const int32_t stop = starts_[slot + 1];
            for (int32_t first = starts_[slot]; first < stop; first += MAX_BLOCKS) {
                reporter.visit(slot, blocks_.data() + first, lesser(stop - first, MAX_BLOCKS));
            }
        }
    }

    Shared &shared_;
    const World &world_;
    CellList<D> cells_;
    int32_t count_ = 0; // This is 0 while there is no list.
    World build_world_;
    Buffer<Circle> build_circles_;
    double age_ = 0; // This counts the frames since the list was built.
    double skin_ = 0;
    Buffer<ScaledCircle> moved_;
    Buffer<int32_t> starts_; // This holds the offset in `blocks_` of each slot's first block.
    Buffer<int32_t> blocks_;
};

} // namespace cbench::CB_TARGET
