// The pairs of crowded circles, from a cell list.
//
// Between the steps of a simulation, little changes. So when circles move slowly, the list is built
// with a skin: it reaches somewhat further than they do, and each slot keeps just the blocks that
// hold something within that reach. No other two circles can touch until one has moved by half the
// skin. Until then a frame only refills the slots, and tests those blocks.
#pragma once

#include "cell_list.hpp"

namespace cbench::CB_TARGET {

// Tests one slot against blocks of others.
template <int D> class BlockTest {
  public:
    CB_INLINE BlockTest(const CellList<D> &cells, int32_t slot, float skin)
        : radii_(cells.radii.data()), radius_(splat(radii_[slot] + skin)) {
        for (int axis = 0; axis < D; axis++) {
            centres_[axis] = cells.centres[axis].data();
            centre_[axis] = splat(centres_[axis][slot]);
        }
    }

    // The square of each distance, less the square of the reach.
    [[nodiscard]] CB_INLINE Floats excess(ptrdiff_t block) const {
        const Floats reach = radius_ + load(radii_ + block);
        const Floats along = centre_[0] - load(centres_[0] + block);
        Floats sum = along * along - reach * reach;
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

    // This is false if the circles do not suit a cell list, and it has then found nothing.
    bool find_pairs(const Circle *circles, int32_t n, PairList &found) {
        const double drift = follow(circles, n);
        age_++;
        if (!(2 * drift <= skin_) || skin_ == 0) {
            Crowd crowd;
            for (int32_t row = 0; row < n; row++) {
                crowd.add(circles[row]);
            }
            count_ = 0;
            if (!crowd.suits_cells(world_, n, 2 * crowd.greatest_radius)) {
                return false;
            }
            if (!build(circles, crowd, choose_skin(crowd, drift / age_))) {
                found.fail(CB_NO_MEMORY);
                return true;
            }
        } else {
            cells_.place(moved_.data());
        }
        shared_.threads.search(cells_.slots, 30, found, [&](Range slots, PairList &own) {
            Reporter reporter{cells_, world_, circles, own};
            report(slots, reporter);
        });
        return true;
    }

    [[nodiscard]] const char *fault() const { return count_ > 0 ? cells_.fault(count_) : nullptr; }

  private:
    static constexpr int MOST_BLOCKS = CellList<D>::MOST_BLOCKS;
    // A skin is at most this share of the reach, and must be expected to last for some frames.
    static constexpr double THICKEST_SKIN = 0.2;
    static constexpr double LEAST_FRAMES = 6;
    static constexpr double WANTED_FRAMES = 20;

    // Writes the pairs that a slot has in some blocks.
    struct Reporter {
        const CellList<D> &cells;
        const World &world;
        const Circle *circles;
        PairList &found;

        CB_INLINE void visit(int32_t slot, const int32_t *blocks, int32_t count) {
            const BlockTest<D> test(cells, slot, 0);
            const int32_t *rows = cells.rows.data();
            const Floats doubt = splat(cells.doubt);
            Floats closest_call = splat(1.0F);
            int32_t others[(MOST_BLOCKS + LANES + 1) * LANES];
            int32_t hits = 0;
            for (int32_t k = 0; k < count; k++) {
                const Floats excess = test.excess(blocks[k]);
                const Bits lanes = bits_of(excess <= doubt);
                closest_call = min(magnitudes<float>(excess), closest_call);
                store_chosen(others + hits, lanes, load(rows + blocks[k]));
                hits += count_bits(lanes);
            }
            found.tests += int64_t{count} * LANES;
            if (bits_of(closest_call <= doubt) != 0) {
                hits = keep_touching(rows[slot], others, hits);
            }
            if (int32_t *pairs = found.room_for(hits); pairs != nullptr) {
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

    // Keeps the blocks that hold something within a slot's reach and the skin.
    struct Pruner {
        const CellList<D> &cells;
        const cb_allocator &allocator;
        Buffer<int32_t> &kept;
        float skin;
        int32_t count = 0;
        bool has_room = true;

        CB_INLINE void visit(int32_t slot, const int32_t *blocks, int32_t given) {
            has_room = has_room && count < 2 * CB_MAX_PAIRS &&
                       kept.reserve(allocator, count + given, count);
            if (!has_room) {
                return;
            }
            const BlockTest<D> test(cells, slot, skin);
            const Floats doubt = splat(cells.doubt);
            int32_t *next = kept.data() + count;
            for (int32_t k = 0; k < given; k++) {
                *next = blocks[k];
                next += int(bits_of(test.excess(blocks[k]) <= doubt) != 0);
            }
            count = int32_t(next - kept.data());
        }
    };

    // Work out where the circles of the list have got to. This returns the furthest that the edge
    // of any has moved, or infinity if the list is of other circles.
    double follow(const Circle *circles, int32_t n) {
        if (n != count_ || !world_.equals(built_in_) || shared_.options.method == CB_STRIPS ||
            !moved_.reserve(shared_.options.allocator, n)) {
            return ENDLESS;
        }
        const World world = world_;
        const double scale = cells_.scale;
        double longest_squared = 0;
        double growth = 0;
        double farthest = 0;
        for (int32_t row = 0; row < n; row++) {
            SmallCircle own = cells_.homes[row];
            double squared = 0;
            for (int axis = 0; axis < D; axis++) {
                const double given = circles[row].centre[axis] - built_from_[row].centre[axis];
                const double step = world.moved(given, rint(given * world.inverse[axis]), axis);
                farthest = greater(fabs(given), farthest);
                squared += step * step;
                own.numbers[axis] += float(lesser(greater(step * scale, -1.0), 1.0));
            }
            own.numbers[3] = float(lesser(circles[row].radius * scale, 1.0));
            moved_[row] = own;
            longest_squared = greater(squared, longest_squared);
            growth = greater(fabs(circles[row].radius - built_from_[row].radius), growth);
        }
        // A circle that is given very many laps from where it was has lost digits on the way.
        return farthest * scale < 0x1p24 ? sqrt(longest_squared) + growth : ENDLESS;
    }

    // `speed` is how far the fastest circle has lately moved in a frame.
    [[nodiscard]] double choose_skin(const Crowd &crowd, double speed) const {
        const double reach = 2 * crowd.greatest_radius;
        const double thickest = THICKEST_SKIN * reach;
        const double skin = clamped(2 * speed * WANTED_FRAMES, thickest / 8, thickest);
        const bool lasts = 2 * speed * LEAST_FRAMES <= skin;
        return lasts && crowd.suits_cells(world_, crowd.count, reach + skin) ? skin : 0;
    }

    bool build(const Circle *circles, const Crowd &crowd, double skin) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!cells_.build(circles, crowd, 2 * crowd.greatest_radius + skin)) {
            return false;
        }
        if (shared_.options.method != CB_STRIPS) {
            if (!built_from_.reserve(allocator, crowd.count)) {
                return false;
            }
            memcpy(built_from_.data(), circles, size_t(crowd.count) * sizeof(Circle));
        }
        built_in_ = world_;
        count_ = crowd.count;
        age_ = 0;
        skin_ = skin > 0 && prune(skin) ? skin : 0;
        return true;
    }

    // If the blocks cannot be kept, the list serves this frame alone.
    bool prune(double skin) {
        const cb_allocator &allocator = shared_.options.allocator;
        if (!starts_.reserve(allocator, cells_.slots + 1)) {
            return false;
        }
        Pruner pruner{cells_, allocator, blocks_, float(skin * cells_.scale)};
        starts_[0] = 0;
        for (int32_t slot = 0; slot < cells_.slots && pruner.has_room; slot++) {
            cells_.visit_blocks(slot, pruner);
            starts_[slot + 1] = pruner.count;
        }
        return pruner.has_room;
    }

    void report(Range slots, Reporter &reporter) const {
        for (int32_t slot = slots.first; slot < slots.stop && !reporter.found.failed(); slot++) {
            if (skin_ == 0) {
                cells_.visit_blocks(slot, reporter);
                continue;
            }
            const int32_t stop = starts_[slot + 1];
            for (int32_t first = starts_[slot]; first < stop; first += MOST_BLOCKS) {
                reporter.visit(slot, blocks_.data() + first, lesser(stop - first, MOST_BLOCKS));
            }
        }
    }

    Shared &shared_;
    const World &world_;
    CellList<D> cells_;
    int32_t count_ = 0; // This is 0 while there is no list.
    World built_in_;
    Buffer<Circle> built_from_;
    double age_ = 0; // It is counted in frames.
    double skin_ = 0;
    Buffer<SmallCircle> moved_;
    Buffer<int32_t> starts_; // For each slot, this is where its blocks begin.
    Buffer<int32_t> blocks_;
};

} // namespace cbench::CB_TARGET
