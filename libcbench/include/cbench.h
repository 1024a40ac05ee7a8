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
 * A box is its min corner and then its max corner. Boxes that only touch count as overlapping.
 * Give an index all its objects at once with an update, or one at a time with cb_insert(), or both.
 * Answers name an object by its row: its position in the latest update's array, or what its
 * insertion gave. A pointer to an answer is valid until the next call on that index.
 *
 * Answers come in the order of the objects' age, and of objects that tie the oldest wins. Within an
 * update, the lesser row is the older. So two indexes that were given the same objects in the same
 * order give the same answers, whatever else they have held, as rollback and saved games need.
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

#define CB_VERSION "0.2.0"

enum {
    CB_OK = 0,
    CB_BAD_ARGUMENT = 1, /* The index is as it was before the call. */
    CB_NO_FRAME = 2,     /* The index has had neither an update nor a change. */
    CB_NO_MEMORY = 3,    /* After an update fails with this, the index holds no frame. */
    CB_TOO_MANY = 4,     /* The boxes or the answers are past a limit. */
    CB_BROKEN = 5,       /* cb_validate() has found a fault in the library. */
    CB_TOO_LONG = 6      /* A ray or a cast goes round a world more than CB_MAX_LAPS times. */
};

enum { CB_MAX_BOXES = 20000000, CB_MAX_PAIRS = 50000000, CB_MAX_LAYERS = 64, CB_MAX_THREADS = 64 };
enum { CB_MAX_LAPS = 10000 };

/* These are the methods that an index can use. All give the same answers. */
enum {
    CB_AUTO = 0,     /* Choose among the other methods in each frame. */
    CB_STRIPS = 1,   /* Rebuild everything in each frame. */
    CB_SLEEPING = 2, /* Reuse the results for objects that stand still. */
    CB_BRUTE = 3     /* Test every box. Counters may report this, but it is not an option. */
};

/* Instruction sets, from the narrowest to the widest. */
enum { CB_SIMD_BEST = 0, CB_SIMD_SCALAR, CB_SIMD_WASM, CB_SIMD_NEON, CB_SIMD_AVX2, CB_SIMD_AVX512 };

/* With several threads, any of them may call the allocator. Memory needs no alignment. */
typedef struct cb_allocator {
    void *(*allocate)(void *user, size_t size); /* Return NULL if there is no memory. */
    void (*release)(void *user, void *memory, size_t size);
    void *user;
} cb_allocator;

/* A cb_run_tasks must call task(job, k) for each k from 0 to count - 1, in any threads, and wait
 * for all. */
typedef void (*cb_task)(void *job, int k);
typedef void (*cb_run_tasks)(void *user, cb_task task, void *job, int count);

/* A field that is zero takes its default. */
typedef struct cb_options {
    int method;
    int simd;               /* The widest instruction set that the index may use. */
    int swept;              /* Whether to keep the frame before, for cb_swept_pairs(). */
    double strip_height;    /* In typical boxes, from 1 to 256. By default it suits the scene. */
    cb_allocator allocator; /* The default calls malloc and free. */
    int threads;            /* The library starts no threads, so more than 1 needs run_tasks. */
    cb_run_tasks run_tasks;
    void *run_tasks_user;
} cb_options;

typedef struct cb_index cb_index;

/* A box has a radius of 0. A circle or a sphere has its centre as both corners of `box`. In 2D,
 * only the first four numbers of `box` are used. */
typedef struct cb_shape {
    double box[6];
    double radius;
} cb_shape;

/* Return the CB_VERSION of the library that is running. */
const char *cb_version(void);

/* dims is 2 or 3. This returns NULL for any other value, or if there is no memory. */
cb_index *cb_create(int dims);
/* Create an index with options. If this returns NULL and error is not NULL, *error says why. */
cb_index *cb_create_with(int dims, const cb_options *options, const char **error);
void cb_destroy(cb_index *index);
/* Return the message of the latest call that failed. */
const char *cb_error(const cb_index *index);
/* Return the instruction set that an index uses on this processor, given `widest` as its simd
 * option. */
int cb_simd(int widest);

/* Bit b of masks[a] says whether layers a and b collide, and must equal bit a of masks[b]. This
 * takes effect at the next update or change, or at once if there has been a change since the latest
 * update. Layers must then be below count. With a count of 0, the default, all 64 layers collide.
 */
int cb_set_collisions(cb_index *index, const uint64_t *masks, int32_t count);
/* Return the mask of a layer that is in effect. */
uint64_t cb_colliding_layers(const cb_index *index, uint8_t layer);

/* With 0, lists of pairs and of overlaps come in any order, which saves sorting them. */
void cb_set_sorted(cb_index *index, int is_sorted);

/* Join the opposite sides of a world, which is a box. Bit k of wrap says whether axis k wraps, so 3
 * is both axes in 2D. With 0, the default, no axis wraps and world may be NULL. This takes effect
 * when cb_set_collisions() would, for every call. A box then stands for all its copies a whole
 * world apart, and may be given at any of them. Distances and swept paths go the shortest way
 * round, and a ray leaves by one side and enters by the other. No answer names a box or a pair
 * twice. */
int cb_set_world(cb_index *index, const double *world, int wrap);

/* Give the index a frame of n boxes, which it copies. ids are unique, and name each object across
 * frames. If they are NULL, an object's id is its row. If layers is NULL, all are on layer 0. */
int cb_update_f32(cb_index *index, const float *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers);
int cb_update_f64(cb_index *index, const double *boxes, int32_t n, const int64_t *ids,
                  const uint8_t *layers);
/* Give the index a frame that has circles among its boxes. */
int cb_update_shapes(cb_index *index, const cb_shape *shapes, int32_t n, const int64_t *ids,
                     const uint8_t *layers);
/* Give the index a frame of only circles or spheres, for cb_circle_pairs(), which is quickest for a
 * crowd. Until the next change, cb_pairs() and cb_swept_pairs() see the boxes around them. */
int cb_update_circles(cb_index *index, const double *centres, const double *radii, int32_t n,
                      const int64_t *ids, const uint8_t *layers);

/* One change at a time. These work on a new index too, and every question sees a change at once. A
 * row stays its object's until that is removed, and may then be used again. An inserted object gets
 * an id above any that the index has had. After an error, the objects are as they were. */
int cb_insert(cb_index *index, const double *box, uint8_t layer, int32_t *row);
int cb_move(cb_index *index, int32_t row, const double *box);
int cb_remove(cb_index *index, int32_t row);
int cb_insert_shape(cb_index *index, const cb_shape *shape, uint8_t layer, int32_t *row);
int cb_move_shape(cb_index *index, int32_t row, const cb_shape *shape);
int cb_set_layer(cb_index *index, int32_t row, uint8_t layer);
/* Remove every object. */
int cb_clear(cb_index *index);

typedef struct cb_object {
    cb_shape shape;
    int64_t id;
    uint8_t layer;
} cb_object;

int cb_get_object(cb_index *index, int32_t row, cb_object *object);

/* List two rows, the older first, for each pair of objects that overlap and whose layers collide.
 */
int cb_pairs(cb_index *index, const int32_t **rows, int64_t *count);
/* As cb_pairs(), but for circles whose centres are at most the sum of their radii apart. In a frame
 * of boxes, each box stands for the largest circle around its middle that fits in it. */
int cb_circle_pairs(cb_index *index, const int32_t **rows, int64_t *count);

/* List the pairs that touch at any time while each corner moves in a straight line from its place
 * in the frame before, with the time of each first touch, from 0 to 1. A new object exists only at
 * time 1. After a change of precision every object is new. This needs the swept option. In an
 * index that has been changed, the frame before is that of the latest update or call of this. */
int cb_swept_pairs(cb_index *index, const int32_t **rows, const double **times, int64_t *count);

/* Single questions. These test true shapes, and find nothing in an index that has had no object. */

/* What a slide does at an object. Casts hit every object whose response is not CB_IGNORE. */
enum {
    CB_SLIDE = 0, /* Go on along its surface. */
    CB_STOP,      /* End the move there. */
    CB_BOUNCE,    /* Go on in the mirrored direction. */
    CB_PASS,      /* Go through it, and report the hit. */
    CB_ONE_WAY,   /* Slide on its upper side, and ignore it from the others and from within. */
    CB_IGNORE,
    CB_ASK /* Slide, and list it as unanswered. Give it a response, and call again. */
};

/* A NULL filter lets a question find every object. In a filter, set at least `layers`. */
typedef struct cb_filter {
    uint64_t layers; /* Bit k says whether to search layer k. */
    int32_t excluded_count;
    int32_t row_response_count;
    const int32_t *excluded; /* These rows are left out. */
    /* The rest is for casts and slides. */
    const int32_t *row_responses; /* This has a row and a response, for each of some objects. */
    const uint8_t
        *layer_responses; /* This is NULL for CB_SLIDE, or has 64, for all other objects. */
    /* Another index to search at the same time, with the same axes and world, and its filter. */
    cb_index *next_index;
    const struct cb_filter *next_filter;
} cb_filter;

/* List the rows of the objects that overlap a box or a circle. */
int cb_find_overlaps(cb_index *index, const cb_shape *shape, const cb_filter *filter,
                     const int32_t **rows, int32_t *count);

typedef struct cb_neighbour {
    double distance; /* This is to the object's closest point. */
    int32_t row;
} cb_neighbour;

/* List up to k objects within max_distance, which may be infinity, the nearest first. */
int cb_find_nearest(cb_index *index, const double *point, int32_t k, double max_distance,
                    const cb_filter *filter, const cb_neighbour **neighbours, int32_t *count);

typedef struct cb_cast_hit {
    double time; /* From 0 at the start to 1 at the end. */
    double
        point[3]; /* The ray's point, the box's min corner or the circle's centre at that time. */
    /* This points out of the surface. Where tiles meet, it is that of a side which is exposed. It
     * is zero if the cast began inside. */
    double normal[3];
    int32_t row;
    uint8_t source; /* This is 0 for the index that was asked, 1 for its next_index, and so on. */
    uint8_t response;
} cb_cast_hit;

typedef struct cb_cast_result {
    cb_shape end; /* The mover where it stopped. */
    int32_t count;
    int32_t unanswered_count;
    const cb_cast_hit *hits;   /* These are in the order of time. */
    const int32_t *unanswered; /* This has a source and a row for each CB_ASK that mattered. */
} cb_cast_result;

/* These flags may be combined. A ray along an axis may run down a crack that the rounding of floats
 * has left between two tiles, and with CB_SEAL_CRACKS it hits them instead. */
enum { CB_FIRST_HIT = 0, CB_ALL_HITS = 1, CB_SEAL_CRACKS = 2 };

/* Find what a segment touches. */
int cb_cast_ray(cb_index *index, const double *start, const double *end, int flags,
                const cb_filter *filter, cb_cast_result *result);
/* Find what a shape would go into on its move. Here touching is not a hit, and nor is an overlap as
 * slight as the rounding of floats, so a box can slide along a floor. */
int cb_cast_shape(cb_index *index, const cb_shape *shape, const double *move, int flags,
                  const cb_filter *filter, cb_cast_result *result);
/* Move a shape as far as the responses let it go. If it begins inside something solid, it is first
 * pushed to the nearest free place. `up` is for CB_ONE_WAY, and NULL means toward lesser y. No
 * object is changed: to move one, exclude its row, and then give `end` to cb_move_shape(). */
int cb_slide(cb_index *index, const cb_shape *shape, const double *move, const double *up,
             const cb_filter *filter, cb_cast_result *result);

/* The next two test valid shapes of your own, in an index's world. */
int cb_shapes_touch(const cb_index *index, const cb_shape *a, const cb_shape *b);
/* Return when two shapes first touch as they go from start to end, from 0 to 1, or infinity. */
double cb_first_touch(const cb_index *index, const cb_shape *a_start, const cb_shape *a_end,
                      const cb_shape *b_start, const cb_shape *b_end);

/* Many questions at once, which is quicker for each. These see a circle as the box around it.
 *
 * The next four calls each ask n questions. If layers is not NULL it gives each question a layer,
 * and the question considers only the boxes whose layers collide with it. */

/* List a probe's index and a row, for each box that a probe box overlaps. */
int cb_query(cb_index *index, const double *probes, int32_t n, const uint8_t *layers,
             const int32_t **hits, int64_t *count);
/* List a point's index and a row, for each box within that point's radius. */
int cb_within(cb_index *index, const double *points, const double *radii, int32_t n,
              const uint8_t *layers, const int32_t **hits, int64_t *count);
/* Write the row of the first box on each segment and a time from 0 to 1, or -1 and infinity. */
int cb_raycast(cb_index *index, const double *starts, const double *ends, int32_t n,
               const uint8_t *layers, int32_t *rows, double *times);
/* Write k rows and k distances for each point, the nearest first. If there are fewer than k boxes,
 * the rest are -1 and infinity. */
int cb_nearest(cb_index *index, const double *points, int32_t n, int32_t k, const uint8_t *layers,
               int32_t *rows, double *distances);

/* The next two calls list every hit of n questions, by question and then in the order of time. */

typedef struct cb_hit {
    int32_t question, row;
    double time; /* From 0 at the start to 1 at the end. */
    /* The normal points out of the side that was hit. At a corner, the last axis wins. */
    int8_t normal[3];
    /* This counts the sides hit at once. It is 0, with no normal, if the cast began inside. */
    uint8_t sides;
} cb_hit;

/* List all the boxes that each segment touches. */
int cb_raycast_all(cb_index *index, const double *starts, const double *ends, int32_t n,
                   const uint8_t *layers, const cb_hit **hits, int64_t *count);
/* List all the boxes that each given box would penetrate along its move, which has a number
 * for each axis. Here touching is not a hit, so a box can slide along a floor, or leave it. Of
 * boxes that tie, those with fewer sides come first. */
int cb_boxcast(cb_index *index, const double *boxes, const double *moves, int32_t n,
               const uint8_t *layers, const cb_hit **hits, int64_t *count);

/* Contacts: which pairs have begun and ended since the frame before. */

typedef struct cb_contacts cb_contacts;

/* Each list has two ids for each pair, the lesser first, and is valid until the next call. */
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

/* The remaining calls inspect an index, for tools and tests. After a change, only cb_get_frame()
 * and cb_validate() work, and the former writes a box of NaN for each free row. */

typedef struct cb_counters {
    int method;          /* The method that served the latest frame. */
    int32_t boxes;       /* The boxes in the latest frame. */
    int32_t awake;       /* The boxes that had moved, or were new, while the others slept. */
    int32_t parts;       /* The sets of boxes that have strips of their own. */
    int64_t tests;       /* The box-against-box tests since the latest update. */
    int64_t pieces;      /* The boxes, and their copies in further strips. */
    double strips;       /* The strips that the parts' bounds span, empty ones included. */
    double strip_height; /* The largest part's strip height, in the scene's units. */
} cb_counters;

int cb_get_counters(cb_index *index, cb_counters *counters);
/* Write the latest frame and its size. With an age of 1, a swept index writes the previous boxes of
 * the objects that were also in the frame before. Any of the arrays may be NULL, so a first call
 * can learn the size. */
int cb_get_frame(cb_index *index, int age, int32_t *n, double *boxes, int64_t *ids,
                 uint8_t *layers);
/* List the occupied strips as boxes, most of them many times. If the frame was asked
 * questions but not for pairs, list the leaves of the tree that answered instead. */
int cb_cells(cb_index *index, const double **boxes, int64_t *count);
/* List the rows that the search for pairs tests against one row. Some may appear twice. */
int cb_candidates(cb_index *index, int32_t row, const int32_t **rows, int64_t *count);
/* As cb_query(), but with every box that a probe is tested against. */
int cb_query_candidates(cb_index *index, const double *probes, int32_t n, const int32_t **hits,
                        int64_t *count);
/* Check the invariants of all that the index has built. */
int cb_validate(cb_index *index);
/* Return the row of the first box that is not finite or whose min is above its max, or else -1. The
 * result is also -1 if boxes is NULL, or dims is not 2 or 3. */
int32_t cb_first_bad_box_f32(const float *boxes, int32_t n, int dims);
int32_t cb_first_bad_box_f64(const double *boxes, int32_t n, int dims);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif
#ifdef __cplusplus
}
#endif
#endif
