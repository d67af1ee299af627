/* What reflection cubes and props share: pinhole views, traced at every anchor into RGBA half floats. */
#pragma once

#include "artifact/store.h"
#include "bake/work.h"
#include "recipe/recipe.h"

/* The texels of one unit of work that can see anything. The arrays serve every unit, since fresh memory is slow. */
typedef struct traced_texels {
    uint32_t count;
    uint32_t *places; /* within the unit */
    k_source *sources;
    float *sums; /* `sum_floats` for each */
    size_t sum_floats;
    float *alphas;
    k_cast *rays;
    k_cast_hit *hits; /* of the ray through each one's centre */
} traced_texels;

/* A run of finished texels. */
typedef struct texel_run {
    uint32_t first, count;
    void *extras;                     /* capture.extra_bytes for each */
    uint16_t *radiance[MOST_ANCHORS]; /* RGBA for each */
} texel_run;

typedef struct capture capture;
struct capture {
    bake_run *run;
    const char *name, *subfolder; /* it goes to <out>/<subfolder>/<name> */
    const world *scene;
    float_list hours;
    uint32_t texel_count, job_flags;
    size_t extra_bytes;
    size_t held_bytes;   /* the most memory that the baker itself holds */
    store_target target; /* the baker gives its kind and bytes */
    tracer *tracer;      /* set by open() */

    /* Called only when there is work to do. */
    bool (*open)(capture *c, kiln_error *err);
    /* Optional: false for a texel that is sure to see nothing. These two are called from many threads. */
    bool (*may_see)(const capture *c, uint32_t texel);
    k_source (*aim)(const capture *c, uint32_t texel);
    /* Fills in the run's extras and the traced texels' alphas. It may overwrite their rays and hits. */
    bool (*measure)(const capture *c, const traced_texels *traced, const texel_run *run, kiln_error *err);
    /* Called for all runs in order, and then commit(). */
    bool (*keep)(capture *c, const texel_run *run, kiln_error *err);
    bool (*commit)(capture *c, kiln_error *err);

    arena memory; /* lasts until capture_bake() returns */
};

/* Bakes the artifact unless it is unchanged. `key` holds the baker's own settings; all else is added to it. */
bool capture_bake(capture *c, hasher key, kiln_error *err);

/* The ray that passes `offset` texels from a source's centre. */
static inline k_cast capture_ray(const k_source *s, vec2 offset) {
    return (k_cast){s->origin, INFINITY, v3_unit(v3_madd(v3_madd(s->axis, s->du, offset.x), s->dv, offset.y))};
}
