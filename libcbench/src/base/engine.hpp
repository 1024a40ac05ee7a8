// The engine's abstract interface, which the C functions call. There is an engine for each
// instruction set, precision and number of dimensions. An engine trusts its arguments, apart from
// the boxes and ids of a frame.
#pragma once

#include "circle.hpp"
#include "ids.hpp"
#include "images.hpp"
#include "row_checksum.hpp"
#include "sorting.hpp"
#include "threads.hpp"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CB_X86 1
#ifndef CB_NO_AVX512
#define CB_AVX512 1
#endif
#elif defined(__aarch64__) || defined(_M_ARM64)
#define CB_ARM 1
#elif defined(__wasm_simd128__)
#define CB_WASM 1
#endif

// Functions between CB_BEGIN_TARGET and CB_END_TARGET may use the named instruction sets, without
// any compiler flag.
#define CB_PRAGMA(text) _Pragma(#text)
#if defined(__clang__)
#define CB_BEGIN_TARGET(names)                                                                     \
    CB_PRAGMA(clang attribute push(__attribute__((target(names))), apply_to = function))
#define CB_END_TARGET CB_PRAGMA(clang attribute pop)
#elif defined(__GNUC__)
#define CB_BEGIN_TARGET(names) CB_PRAGMA(GCC push_options) CB_PRAGMA(GCC target(names))
#define CB_END_TARGET CB_PRAGMA(GCC pop_options)
#else
#define CB_BEGIN_TARGET(names)
#define CB_END_TARGET
#endif

namespace cbench {

// The collision matrix holds, for each layer, a mask of the layers that it collides with.
struct Collisions {
    Layers masks[CB_MAX_LAYERS];
    int32_t count; // Layers from this one up may not be used.

    // Return the layers that collide with at least one of `layers`.
    [[nodiscard]] Layers partners_of(Layers layers) const {
        Layers partners = 0;
        for (; layers != 0; layers &= layers - 1) {
            partners |= masks[lowest_bit(layers)];
        }
        return partners;
    }

    // Return whether every layer in `first` collides with every layer in `second`.
    [[nodiscard]] bool all_collide(Layers first, Layers second) const {
        for (; first != 0; first &= first - 1) {
            if ((second & ~masks[lowest_bit(first)]) != 0) {
                return false;
            }
        }
        return true;
    }

    // Return the layers in `among` that collide with the same subset of `others` as `layer` does.
    [[nodiscard]] Layers equivalent_layers(int layer, Layers among, Layers others) const {
        Layers found = 0;
        for (; among != 0; among &= among - 1) {
            const int other = lowest_bit(among);
            if (((masks[other] ^ masks[layer]) & others) == 0) {
                found |= Layers{1} << other;
            }
        }
        return found;
    }
};

struct Frame {
    const void *boxes;
    int32_t n;
    Ids *ids;              // Unchanged ids are the same object as in the frame before.
    const uint8_t *layers; // This may be null.
    Layers layers_used;
    bool collisions_changed;
};

enum class QuestionKind : uint8_t {
    QUERY,
    CANDIDATES,
    WITHIN,
    RAYCAST,
    NEAREST,
    RAYCAST_ALL,
    BOXCAST
};

struct Questions {
    QuestionKind kind;
    int32_t n;
    const uint8_t *layers;
    const double *coords; // These are probe boxes, points, or the starts of rays.
    const double *extra;  // These are radii, the ends of rays, or the moves of boxes.
    int32_t k;
    int32_t *rows; // A ray's hit or a point's k nearest go here, with times or distances in `keys`.
    double *keys;
    double max_distance = INF;    // A search for neighbours may skip anything further away.
    Layers searched = ALL_LAYERS; // If `layers` is null, the questions consider these layers.

    [[nodiscard]] Layers layers_for(int32_t number, const Collisions &collisions) const {
        return layers != nullptr ? collisions.masks[layers[number]] : searched;
    }

    [[nodiscard]] bool are_probes() const {
        return kind == QuestionKind::QUERY || kind == QuestionKind::CANDIDATES ||
               kind == QuestionKind::BOXCAST;
    }

    [[nodiscard]] bool have_paths() const {
        return kind == QuestionKind::RAYCAST || kind == QuestionKind::RAYCAST_ALL ||
               kind == QuestionKind::BOXCAST;
    }
};

// A box moves in a straight line, and a ray is treated as a moving point. Lengths are halved, so
// that no difference of two coordinates can overflow.
struct MovingBox {
    const double *low;
    const double *high;
    double half_move[3];

    MovingBox(const double *low_corner, const double *high_corner, const double (&half)[3])
        : low(low_corner), high(high_corner), half_move{half[0], half[1], half[2]} {}

    MovingBox(const Questions &questions, int32_t number, int dims) {
        const double *extra = questions.extra + int64_t{dims} * number;
        const bool is_ray = questions.kind != QuestionKind::BOXCAST;
        low = questions.coords + int64_t{is_ray ? dims : 2 * dims} * number;
        high = is_ray ? low : low + dims;
        for (int axis = 0; axis < lesser(dims, 3); axis++) {
            half_move[axis] = is_ray ? 0.5 * extra[axis] - 0.5 * low[axis] : 0.5 * extra[axis];
        }
    }
};

// An engine shares this state with the index that owns it.
struct Shared {
    cb_options options{};
    Collisions collisions{};
    World world;
    const Circle *circles = nullptr; // This is null if the frame was given as boxes.
    // These hold the snapshot's ids, the latest frame's, and the next frame's while they are
    // checked.
    Ids ids[3];
    Threads threads{options};
    PairList found;
    Buffer<double> doubles; // These are the times of swept pairs, or the boxes of cells.
};

class Engine : public Allocated {
  public:
    virtual void destroy() = 0;
    // Make a double-precision engine with the same instruction set and dimensions. Return null if
    // there is no memory.
    virtual Engine *make_for_doubles(Shared &shared) const = 0;
    [[nodiscard]] virtual bool are_valid_boxes(const void *boxes, int32_t n) const = 0;
    // Return the ids of the engine's snapshot, which must not be overwritten.
    [[nodiscard]] virtual const Ids *ids_in_use() const = 0;
    virtual int update(const Frame &frame) = 0;

    // The searches leave their results in `Shared`, and any error in `Shared::found`.
    virtual void find_pairs() = 0;
    virtual void find_circle_pairs() = 0;
    virtual void find_candidates(int32_t row) = 0;
    virtual int64_t find_cells() = 0;
    // The next two ignore wrapping. The code in wrap/ adds it on top of them.
    virtual void find_swept_pairs() = 0;
    virtual void answer(const Questions &questions, PairList &found) = 0;

    [[nodiscard]] virtual int32_t rows() const = 0;
    [[nodiscard]] virtual cb_counters counters() const = 0;
    virtual int32_t write_frame(int age, double *boxes, int64_t *ids, uint8_t *layers) const = 0;
    // Call this once in a frame before `write_box`. It returns false if there is no memory.
    [[nodiscard]] virtual bool prepare_to_write_boxes() = 0;
    // Write the box of a row, and return its layer.
    virtual uint8_t write_box(int32_t row, double *box) const = 0;
    // Write a row's box from the frame before, in a swept engine. Return false for a new object.
    virtual bool write_box_before(int32_t row, double *box) const = 0;
    // Write 1 for each row that may reach a seam, and else 0. Return false if there is no memory.
    [[nodiscard]] virtual bool mark_rows_at_seams(uint8_t *marks) = 0;
    // Return a description of a broken invariant, or null if there is none.
    virtual const char *validate() = 0;

  protected:
    ~Engine() = default;
};

// Each make_engine is defined only when compiling for its processor family. It returns null if
// there is no memory.
#define CB_DECLARE_ENGINE(name)                                                                    \
    namespace name {                                                                               \
    Engine *make_engine(Shared &shared, int dims, bool use_doubles);                               \
    }
CB_DECLARE_ENGINE(scalar)
CB_DECLARE_ENGINE(wasm)
CB_DECLARE_ENGINE(neon)
CB_DECLARE_ENGINE(avx2)
CB_DECLARE_ENGINE(avx512)

} // namespace cbench
