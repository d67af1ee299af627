/* Tracing an octree's samples, and holding their light. */
#pragma once

#include "artifact/harmonics.h"
#include "bake/probes/adaptive/octree.h"
#include "bake/probes/plan.h"
#include "bake/work.h"

enum { CHUNK = 1024, SURFACE_PATHS = 8, AIR_PATHS = 48 }; /* the paths are those of a sample whose weight is 1 */

/* Samples of one kind with consecutive ids. Light that is 0 for all of them takes no room. */
typedef struct chunk {
    float weight;
    const void **light;   /* [anchor, then layer] */
    const uint8_t *masks; /* in the air: [sample][plane] */
} chunk;

typedef struct sample_light {
    arena memory;
    bake_job *owner;
    const volume_plan *plan;
    uint32_t chunk_count;
    chunk *chunks;
    double started;
    /* For the radiance cache, which is built when the first path is traced. */
    k_source *spread;
    uint32_t spread_count;
    uint64_t likely_paths;
    bool has_cache;
} sample_light;

/* Traces the samples of those leaves that have no id yet, with `weight` times the usual paths. `list` brings its place
 * among the bake's lists. */
work_outcome trace_samples(sample_light *light, octree *tree, voxel_list leaves, uint32_t weight, work_list list,
                           kiln_error *err);

/* Which light goes to which lanes. */
typedef struct lane_source {
    uint32_t channel;
    lanes4 of_red, of_green, of_blue;
} lane_source;

typedef struct lane_mix {
    uint32_t count;
    lane_source sources[K_MAX_CHANNELS + K_MAX_LIGHT_LAYERS];
    bool is_colour;                  /* the lanes are red, green and blue */
    uint32_t first_plane, end_plane; /* shadow masks in place of light, from 0 to 1; they take turns at the lanes */
    lanes4 daylight;                 /* for measuring errors: about the most that the sun and the sky give */
} lane_mix;

static inline float sample_weight(const sample_light *light, uint32_t id) { return light->chunks[id / CHUNK].weight; }
lanes4 surface_light(const sample_light *light, const lane_mix *mix, uint32_t id);
/* `noise` gets half the gap between the means of its two halves. */
irradiance_terms air_light(const sample_light *light, const lane_mix *mix, uint32_t id, lanes4 *noise);
