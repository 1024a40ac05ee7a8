// A node of the dynamic tree. It holds the bounds of up to eight children, side by side.
#pragma once

#include "../base/numbers.hpp"

#if defined(__SSE2__) || defined(_M_X64)
#include <emmintrin.h>
#define CB_HAS_SSE2 1
#endif

namespace cbench {

constexpr int FANOUT = 8;

// A child is a node or, in a leaf, the row of an object.
template <int D> struct TreeEntry {
    double box[2 * D];
    Layers layers;
    int32_t child;

    void enclose(const TreeEntry &other) {
        for (int axis = 0; axis < D; axis++) {
            box[axis] = lesser(box[axis], other.box[axis]);
            box[D + axis] = greater(box[D + axis], other.box[D + axis]);
        }
        layers |= other.layers;
    }

    [[nodiscard]] bool encloses(const TreeEntry &other) const {
        bool is_inside = (other.layers & ~layers) == 0;
        for (int axis = 0; axis < D; axis++) {
            is_inside &= box[axis] <= other.box[axis];
            is_inside &= other.box[D + axis] <= box[D + axis];
        }
        return is_inside;
    }

    // This is proportional to the chance that a question with sides of `size` meets the box.
    [[nodiscard]] double cost(double size) const {
        double product = 1;
        for (int axis = 0; axis < D; axis++) {
            product *= box[D + axis] - box[axis] + size;
        }
        return product;
    }

    [[nodiscard]] double mean_side() const {
        double sum = 0;
        for (int axis = 0; axis < D; axis++) {
            sum += box[D + axis] - box[axis];
        }
        return sum / D;
    }
};

// A *slot* names one lane of one node, as node * FANOUT + lane.
template <int D> struct alignas(64) TreeNode {
    using Entry = TreeEntry<D>;

    int32_t children[FANOUT];
    int32_t count;
    int32_t level;  // This is 0 for a leaf.
    int32_t parent; // This is the slot that holds the node. The root has NO_ROW.
    alignas(64) double sides[2 * D][FANOUT];
    Layers layers[FANOUT];

    [[nodiscard]] CB_INLINE Entry entry(int lane) const {
        Entry found{{}, layers[lane], children[lane]};
        for (int side = 0; side < 2 * D; side++) {
            found.box[side] = sides[side][lane];
        }
        return found;
    }

    void set_bounds(int lane, const Entry &bounds) {
        for (int side = 0; side < 2 * D; side++) {
            sides[side][lane] = bounds.box[side];
        }
        layers[lane] = bounds.layers;
    }

    [[nodiscard]] Entry bounds() const {
        Entry all = entry(0);
        for (int lane = 1; lane < count; lane++) {
            all.enclose(entry(lane));
        }
        return all;
    }

    [[nodiscard]] Bits lanes_on(Layers wanted) const {
        if (wanted == ALL_LAYERS) {
            return (Bits{1} << count) - 1;
        }
        Bits lanes = 0;
        for (int lane = 0; lane < count; lane++) {
            lanes |= Bits((layers[lane] & wanted) != 0) << lane;
        }
        return lanes;
    }

    // The lanes that are not in use may have any result.
    [[nodiscard]] CB_INLINE Bits lanes_overlapping(const double *box) const {
#ifdef CB_HAS_SSE2
        // Every x86-64 processor has these instructions, and compilers do not find them here.
        const auto two_lanes = [&](int lane) CB_INLINE_LAMBDA {
            __m128d meets = _mm_castsi128_pd(_mm_set1_epi32(-1));
            for (int axis = 0; axis < D; axis++) {
                const __m128d low = _mm_load_pd(&sides[axis][lane]);
                const __m128d high = _mm_load_pd(&sides[D + axis][lane]);
                meets = _mm_and_pd(meets, _mm_cmple_pd(low, _mm_set1_pd(box[D + axis])));
                meets = _mm_and_pd(meets, _mm_cmple_pd(_mm_set1_pd(box[axis]), high));
            }
            return _mm_castpd_ps(meets);
        };
        const int first = _mm_movemask_ps(_mm_shuffle_ps(two_lanes(0), two_lanes(2), 0x88));
        const int second = _mm_movemask_ps(_mm_shuffle_ps(two_lanes(4), two_lanes(6), 0x88));
        return Bits(first | second << 4);
#else
        Bits lanes = 0;
        for (int lane = 0; lane < count; lane++) {
            Bits meets = 1;
            for (int axis = 0; axis < D; axis++) {
                meets &= Bits(sides[axis][lane] <= box[D + axis]);
                meets &= Bits(box[axis] <= sides[D + axis][lane]);
            }
            lanes |= meets << lane;
        }
        return lanes;
#endif
    }
};

} // namespace cbench
