/* libcbench: finds which of many moving boxes overlap.
 *
 *     cb_index *index = cb_create(2);
 *     const float boxes[] = {0, 0, 2, 2,   1, 1, 3, 3,   5, 5, 6, 6};
 *     const int32_t *rows;
 *     int64_t count;
 *     if (cb_update_f32(index, boxes, 3, NULL, NULL) || cb_pairs(index, &rows, &count)) {
 *         puts(cb_error(index));
 *     } else {
 *         for (int64_t k = 0; k < count; k++) {
 *             printf("%d meets %d\n", rows[2 * k], rows[2 * k + 1]);
 *         }
 *     }
 *     cb_destroy(index);
 *
 * A box is its min corner and then its max corner. Boxes that only touch overlap. Answers name a
 * box by its row, which is its place in the latest update. A pointer to an answer is valid until
 * the next call on that index.
 *
 * A call that returns int gives 0, or one of the errors below, and cb_error() then has the message.
 * An index serves one thread at a time, and separate indexes share nothing.
 */
#ifndef CBENCH_H
#define CBENCH_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

enum {
    CB_OK = 0,
    CB_BAD_ARGUMENT = 1, /* The index is as it was before the call. */
    CB_NO_FRAME = 2,     /* Nothing can be asked before an update. */
    CB_NO_MEMORY = 3,    /* If an update ends so, the index holds no frame. */
    CB_TOO_MANY = 4,     /* The boxes or the answers are past a limit. */
    CB_BROKEN = 5,       /* cb_validate() has found a fault in the library. */
    CB_TOO_LONG = 6      /* A ray or a cast goes round a world more than CB_MAX_LAPS times. */
};

enum { CB_MAX_BOXES = 20000000, CB_MAX_PAIRS = 50000000, CB_MAX_LAYERS = 64, CB_MAX_THREADS = 64 };
enum { CB_MAX_LAPS = 10000 };

/* How an index works. The answers are the same for all. */
enum {
    CB_AUTO = 0,     /* It chooses among the others in each frame. */
    CB_STRIPS = 1,   /* It starts afresh in each frame. */
    CB_SLEEPING = 2, /* It remembers what it has found among the objects that stand still. */
    CB_BRUTE = 3     /* It tests every box. This is reported, and cannot be asked for. */
};

/* Instruction sets, from the narrowest to the widest. */
enum { CB_SIMD_BEST = 0, CB_SIMD_SCALAR, CB_SIMD_WASM, CB_SIMD_NEON, CB_SIMD_AVX2, CB_SIMD_AVX512 };

/* With several threads, any of them may call these. Memory needs no alignment. */
typedef struct cb_allocator {
    void *(*allocate)(void *user, size_t size); /* It returns NULL if it has none. */
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} cb_allocator;

/* A cb_run_tasks must call task(job, k) for each k from 0 to count - 1, in any threads, and wait
 * for all. */
typedef void (*cb_task)(void *job, int k);
typedef void (*cb_run_tasks)(void *user, cb_task task, void *job, int count);

/* Zero gives the default of each. */
typedef struct cb_options {
    int method;
    int simd;               /* The widest instruction set that it may use. */
    int swept;              /* Whether it keeps the frame before, for cb_swept_pairs(). */
    double strip_height;    /* In typical boxes, from 1 to 256. By default it suits the scene. */
    cb_allocator allocator; /* By default it calls malloc and free. */
    int threads;            /* The library starts none itself, so more than 1 needs run_tasks. */
    cb_run_tasks run_tasks;
    void *run_tasks_user;
} cb_options;

typedef struct cb_index cb_index;

/* dims is 2 or 3. This returns NULL for any other, or if there is no memory. */
cb_index *cb_create(int dims);
/* The same, with options. If it returns NULL and error is not NULL, *error says why. */
cb_index *cb_create_with(int dims, const cb_options *options, const char **error);
void cb_destroy(cb_index *index);
/* The message of the latest call that failed. */
const char *cb_error(const cb_index *index);
/* The instruction set that an index gets on this processor, if its simd option is widest. */
int cb_simd(int widest);

/* Bit b of masks[a] says whether layers a and b collide, and must equal bit a of masks[b]. This
 * holds from the next update on, whose layers must be below count. With a count of 0, as at first,
 * all 64 layers collide. */
int cb_set_collisions(cb_index *index, const uint64_t *masks, int32_t count);

/* Join the opposite sides of a world, which is a box. Bit k of wrap says whether axis k wraps, so 3
 * is both axes in 2D. With 0, as at first, none does and world may be NULL. This holds from the
 * next update on, for every call. A box then stands for all its copies a whole world apart, and may
 * be given at any of them. Distances and swept paths go the shortest way round, and a ray leaves by
 * one side and enters by the other. No answer names a box or a pair twice. */
int cb_set_world(cb_index *index, const double *world, int wrap);

/* Give the index a frame of n boxes, which it copies. ids are unique, and name each object across
 * frames. If they are NULL, an object's id is its row. If layers is NULL, all are on layer 0. */
int cb_update_f32(cb_index *index, const float *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers);
int cb_update_f64(cb_index *index, const double *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers);
/* The same for n circles or spheres. All calls but cb_circle_pairs() see the boxes around them. */
int cb_update_circles(cb_index *index, const double *centres, const double *radii, int32_t n,
                      const int64_t *ids, const uint8_t *layers);

/* Two rows for each pair of boxes that overlap and whose layers collide, the lesser row first. */
int cb_pairs(cb_index *index, const int32_t **rows, int64_t *count);
/* The same for circles whose centres are at most the sum of their radii apart. In a frame of boxes,
 * each stands for the largest circle around its middle that fits in it. */
int cb_circle_pairs(cb_index *index, const int32_t **rows, int64_t *count);

/* The pairs that touch at any time while each corner moves in a straight line from its place in
 * the frame before, with the time of each first touch, from 0 to 1. A new object exists only at 1.
 * After a change of precision every object is new. This needs the swept option. */
int cb_swept_pairs(cb_index *index, const int32_t **rows, const double **times, int64_t *count);

/* The next four calls each ask n questions. If layers is not NULL it gives each question a layer,
 * and only the boxes whose layer collides with that count. Of boxes that tie, the least row wins.
 */

/* A probe's number and a row, for each box that a probe box overlaps. */
int cb_query(cb_index *index, const double *probes, int32_t n, const uint8_t *layers,
             const int32_t **hits, int64_t *count);
/* A point's number and a row, for each box within that point's radius. */
int cb_within(cb_index *index, const double *points, const double *radii, int32_t n,
              const uint8_t *layers, const int32_t **hits, int64_t *count);
/* Write the row of the first box on each segment and a time from 0 to 1, or -1 and infinity. */
int cb_raycast(cb_index *index, const double *starts, const double *ends, int32_t n,
               const uint8_t *layers, int32_t *rows, double *times);
/* Write k rows and k distances for each point, the nearest first. Places that are left over get -1
 * and infinity. */
int cb_nearest(cb_index *index, const double *points, int32_t n, int32_t k, const uint8_t *layers,
               int32_t *rows, double *distances);

/* The next two calls list every hit of n questions, by question and then in the order of time. */

typedef struct cb_hit {
    int32_t question, row;
    double time; /* From 0 at the start to 1 at the end. */
    int8_t
        normal[3]; /* It points out of the side that was struck. At a corner, the last axis wins. */
    uint8_t sides; /* How many were struck at once. It is 0, with no normal, if it began inside. */
} cb_hit;

/* All the boxes that each segment touches. Of boxes that tie, the least row comes first. */
int cb_raycast_all(cb_index *index, const double *starts, const double *ends, int32_t n,
                   const uint8_t *layers, const cb_hit **hits, int64_t *count);
/* All the boxes that each given box would go into, if it went on by its move, which has a number
 * for each axis. Here touching is no hit, so a box can slide along a floor, or leave it. Of boxes
 * that tie, those with fewer sides come first, and then the least row. */
int cb_boxcast(cb_index *index, const double *boxes, const double *moves, int32_t n,
               const uint8_t *layers, const cb_hit **hits, int64_t *count);

/* Contacts: which pairs have begun and ended since the frame before. */

typedef struct cb_contacts cb_contacts;

/* Each list has two ids for each pair, the lesser first. They are valid until the next call. */
typedef struct cb_contact_step {
    const int64_t *pairs, *began, *ended;
    int64_t pair_count, began_count, ended_count;
} cb_contact_step;

/* allocator may be NULL. */
cb_contacts *cb_contacts_create(const cb_allocator *allocator);
void cb_contacts_destroy(cb_contacts *contacts);
const char *cb_contacts_error(const cb_contacts *contacts);
/* Take a frame's pairs, as cb_pairs() or cb_swept_pairs() gave them, and its n ids, or NULL. After
 * an error, the contacts are as they were. */
int cb_contacts_advance(cb_contacts *contacts, const int32_t *rows, int64_t count,
                        const int64_t *ids, int32_t n, cb_contact_step *step);

/* Looking inside, for tools and tests. */

typedef struct cb_counters {
    int method;          /* The one that served the latest frame. */
    int32_t boxes;       /* In that frame. */
    int32_t awake;       /* Those that had moved, or were new, while the others slept. */
    int32_t parts;       /* The sets of boxes that have strips of their own. */
    int64_t tests;       /* Of a box against a box, since the latest update. */
    int64_t pieces;      /* The boxes, and their copies in further strips. */
    double strips;       /* Between the least and the greatest box of each part. */
    double strip_height; /* In the largest part, and in the scene's units. */
} cb_counters;

int cb_get_counters(cb_index *index, cb_counters *counters);
/* Write the latest frame and its size. With an age of 1, a swept index writes those of its objects
 * that were in the frame before, where they were. Any of the arrays may be NULL, so a first call
 * can learn the size. */
int cb_get_frame(cb_index *index, int age, int32_t *n, double *boxes, int64_t *ids,
                 uint8_t *layers);
/* As boxes, the strips that hold something, most of them many times. If the frame was asked
 * questions and no pairs, they are the leaves of the tree that answered. */
int cb_cells(cb_index *index, const double **boxes, int64_t *count);
/* The rows that the search for pairs tests against one row. Some may come twice. */
int cb_candidates(cb_index *index, int32_t row, const int32_t **rows, int64_t *count);
/* As cb_query(), but with every box that a probe is tested against. */
int cb_query_candidates(cb_index *index, const double *probes, int32_t n, const int32_t **hits,
                        int64_t *count);
/* Check the invariants of all that the index has built. */
int cb_validate(cb_index *index);
/* The row of the first box that is not finite or whose min is above its max, or else -1. It is also
 * -1 if boxes is NULL, or dims is not 2 or 3. */
int32_t cb_first_bad_box_f32(const float *boxes, int32_t n, int dims);
int32_t cb_first_bad_box_f64(const double *boxes, int32_t n, int dims);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
