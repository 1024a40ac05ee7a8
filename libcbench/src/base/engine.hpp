// What the C interface calls. There is an engine for each instruction set, precision and number of
// dimensions. An engine trusts its arguments, apart from the boxes and ids of a frame.
#pragma once

#include "circle.hpp"
#include "ids.hpp"
#include "images.hpp"
#include "row_check.hpp"
#include "threads.hpp"

#if defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC))
#define CB_X86 1
#elif defined(__aarch64__) || defined(_M_ARM64)
#define CB_ARM 1
#elif defined(__wasm_simd128__)
#define CB_WASM 1
#endif

// The functions between these two may use the named instructions, with no flag to the compiler.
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

// For each layer, the layers that it collides with.
struct Collisions {
    Layers masks[CB_MAX_LAYERS];
    int32_t count; // Layers from this one up may not be used.

    // The layers that collide with any of these.
    [[nodiscard]] Layers partners_of(Layers layers) const {
        Layers partners = 0;
        for (; layers != 0; layers &= layers - 1) {
            partners |= masks[lowest_bit(layers)];
        }
        return partners;
    }

    // Whether each of the first layers collides with each of the second.
    [[nodiscard]] bool all_collide(Layers first, Layers second) const {
        for (; first != 0; first &= first - 1) {
            if ((second & ~masks[lowest_bit(first)]) != 0) {
                return false;
            }
        }
        return true;
    }

    // Those among some layers that collide with the same `others` as one layer does.
    [[nodiscard]] Layers alike(int layer, Layers among, Layers others) const {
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
    Ids *ids;              // It is the same object as in the frame before, if the ids are the same.
    const uint8_t *layers; // This may be null.
    Layers layers_used;
    bool collisions_changed;
};

enum class Asked : uint8_t { QUERY, CANDIDATES, WITHIN, RAYCAST, NEAREST, RAYCAST_ALL, BOXCAST };

struct Questions {
    Asked asked;
    int32_t n;
    const uint8_t *layers;
    const double *places; // They are boxes, points, or the starts of rays.
    const double *more;   // They are radii, the ends of rays, or the moves of boxes.
    int32_t k;
    int32_t *rows; // A ray's answer, or a point's k nearest, go here and in `keys`.
    double *keys;
    double farthest = ENDLESS; // A search for neighbours may leave out all that is further.

    [[nodiscard]] bool are_probes() const {
        return asked == Asked::QUERY || asked == Asked::CANDIDATES || asked == Asked::BOXCAST;
    }

    [[nodiscard]] bool have_paths() const {
        return asked == Asked::RAYCAST || asked == Asked::RAYCAST_ALL || asked == Asked::BOXCAST;
    }
};

// A box that moves in a straight line. A ray is a point that does so. Lengths are halved, so that
// no difference of two can overflow.
struct Mover {
    const double *low;
    const double *high;
    double half_move[3];

    Mover(const Questions &questions, int32_t number, int dims) {
        const double *more = questions.more + int64_t{dims} * number;
        const bool is_ray = questions.asked != Asked::BOXCAST;
        low = questions.places + int64_t{is_ray ? dims : 2 * dims} * number;
        high = is_ray ? low : low + dims;
        for (int axis = 0; axis < dims; axis++) {
            half_move[axis] = is_ray ? 0.5 * more[axis] - 0.5 * low[axis] : 0.5 * more[axis];
        }
    }
};

// What an engine shares with the index that owns it.
struct Shared {
    cb_options options{};
    Collisions collisions{};
    World world;
    const Circle *circles = nullptr; // This is null if the frame was given as boxes.
    Ids ids[3]; // Those of a snapshot, those of the latest frame, and room to check the next.
    Threads threads{options};
    PairList found;
    Buffer<double> numbers; // These are the times of swept pairs, or the boxes of cells.
};

class Engine : public Allocated {
  public:
    virtual void destroy() = 0;
    // Another engine for the same instruction set and dimensions, or null for no memory.
    virtual Engine *make_for_doubles(Shared &shared) const = 0;
    [[nodiscard]] virtual bool are_boxes(const void *boxes, int32_t n) const = 0;
    // The ids of its snapshot, which must not be overwritten.
    [[nodiscard]] virtual const Ids *ids_in_use() const = 0;
    virtual int update(const Frame &frame) = 0;

    // These leave their answers in `Shared`, and a failure in its list of pairs.
    virtual void find_pairs() = 0;
    virtual void find_circle_pairs() = 0;
    virtual void find_candidates(int32_t row) = 0;
    virtual int64_t find_cells() = 0;
    // These two take no notice of a world that wraps. wrap/ builds on them.
    virtual void find_swept_pairs() = 0;
    virtual void answer(const Questions &questions, PairList &found) = 0;

    [[nodiscard]] virtual int32_t rows() const = 0;
    [[nodiscard]] virtual cb_counters counters() const = 0;
    virtual int32_t write_frame(int age, double *boxes, int64_t *ids, uint8_t *layers) const = 0;
    // `write_box` needs this once in each frame. It is false if there is no memory.
    [[nodiscard]] virtual bool prepare_to_write_boxes() = 0;
    // This returns the box's layer.
    virtual uint8_t write_box(int32_t row, double *box) const = 0;
    // A swept engine writes where a row's object was. This is false if the object is new.
    virtual bool write_box_before(int32_t row, double *box) const = 0;
    // Write 1 for each row that may reach a seam, and else 0. This is false if there is no memory.
    [[nodiscard]] virtual bool mark_rows_at_seams(uint8_t *marks) = 0;
    // What is wrong with it, or null.
    virtual const char *fault() = 0;

  protected:
    ~Engine() = default;
};

// Each of these is defined only where its processor is the target. They give null for no memory.
#define CB_DECLARE_ENGINE(name)                                                                    \
    namespace name {                                                                               \
    Engine *make_engine(Shared &shared, int dims, bool doubles);                                   \
    }
CB_DECLARE_ENGINE(scalar)
CB_DECLARE_ENGINE(wasm)
CB_DECLARE_ENGINE(neon)
CB_DECLARE_ENGINE(avx2)
CB_DECLARE_ENGINE(avx512)

} // namespace cbench
