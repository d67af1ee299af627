/* A frame's grids: where each falls in the image, and its shaded form, which lives while some bucket still needs it. */
#pragma once

#include "renderman/raster/bucket.h"
#include "renderman/raster/dice.h"

typedef enum grid_state { GRID_WAITING, GRID_BEING_SHADED, GRID_SHADED } grid_state;

typedef struct grid_record {
    int_box samples; /* empty when it is not drawn */
    float nearest;
    bool must_shade; /* for what it bakes, whether or not it is seen */
    _Atomic grid_state state;
    atomic_uint users; /* buckets that have yet to finish with it */
    shaded_grid *shaded;
} grid_record;

typedef struct grid_set {
    dicing diced;
    grid_record *records;
    vec2 scale, offset; /* from camera x and y, over z in perspective, to samples */
    int_box area;       /* of the samples that are kept */
    pthread_mutex_t lock;
    pthread_cond_t shaded;
} grid_set;

/* Release the set even after a failure. */
bool grids_start(arena *memory, shading_worker *worker, const film *f, grid_set *set);
void grids_release(grid_set *set);
/* Fills in a record from the grid's displaced points, so no bound needs to be guessed. */
bool grids_measure(grid_set *set, shading_worker *worker, uint32_t index);
/* Shades a grid unless some thread has begun to. False on failure. */
bool grids_try_shading(grid_set *set, shading_worker *worker, uint32_t index);
/* Waits for a grid that some thread has begun to shade. NULL if that failed. */
const shaded_grid *grids_wait(grid_set *set, uint32_t index);
/* One bucket has finished with the grid. */
void grids_leave(grid_set *set, uint32_t index);
