/* Finding the probes whose blend is nearest to the samples. So a probe needs no place to stand, and holds what the
 * surfaces and the air around it need, which is closer than the light at any one point. */
#pragma once

#include "bake/probes/adaptive/lattice.h"
#include "bake/probes/adaptive/patches.h"
#include "bake/probes/adaptive/sample_light.h"

#define BLACK 0.02f                 /* of a fitting's `dim` */
#define WEIGHT_BEHIND 0.05f         /* where the inside and the outside of a set share probes, the inside wins */
#define WEIGHT_IN_EXACT_VOID 0.002f /* which may be a sealed room, and must not be lit by one stray sample */
enum { GROUPS = 8 * KILN_TREE_MOST_DEPTH };

typedef struct air_value {
    irradiance_terms light;
    lanes4 noise;
} air_value;

typedef struct fitting {
    arena memory;
    const octree *tree;
    const lattice *probes;
    const sample_light *light;
    /* Places in the lattice's leaves, block after block of one level. No two blocks of a group share a corner, so
     * threads can take them in any order, and sums still come out the same. */
    uint32_t *by_block, *block_starts, group_starts[GROUPS + 1];
    uint32_t (*starts)[SAMPLE_KINDS]; /* of each leaf's values */
    patch_set patches;
    air_value *in_air;
    struct pull *pulls;
    lanes4 (*floors)[6]; /* [probe]: the least light that it may have about +X, -X, +Y, -Y, +Z and -Z */
    /* The results. Errors are relative to the light plus `dim`, which is where the eye stops telling dark from darker.
     */
    irradiance_terms *values; /* [probe] */
    lanes4 dim;
    const lane_mix *mix; /* borrowed */
} fitting;

/* Borrows the rest. Release `memory` whatever the outcome. */
bool fit_start(fitting *f, const octree *tree, const lattice *probes, const sample_light *light, kiln_error *err);
/* `steps` is how hard it tries; with 0, each probe is the mean of the air around it. */
bool fit_probes(fitting *f, const lane_mix *mix, uint32_t steps, kiln_error *err);

static inline const voxel *leaf_at(const fitting *f, uint32_t place) {
    return &f->tree->voxels[f->probes->leaves.items[place]];
}

/* The three colours are weighed as one, or hues would drift. */
static inline lanes4 level_of_lanes(const fitting *f, lanes4 light) {
    return f->mix->is_colour ? lanes_all((light[0] + light[1] + light[2]) / 3) : light;
}

/* Where a sample lies in a void. It is then all but left out, so that it does not darken what shares its probes. */
static inline lane_bits in_void(const fitting *f, const voxel *v, const light_sample *s, lanes4 light) {
    return level_of_lanes(f, light) < f->dim * (s->sees_backs ? 0.15f : has_rough_void(v) ? BLACK : -1);
}

static inline lanes4 counted_weight(const fitting *f, const voxel *v, const light_sample *s, lanes4 light) {
    float weight = sample_weight(f->light, s->id) * (s->is_behind ? WEIGHT_BEHIND : 1);
    return lanes_select(in_void(f, v, s, light), lanes_all(v->is_exact ? WEIGHT_IN_EXACT_VOID : 1e-5f),
                        lanes_all(weight));
}

/* The probes at a zone's corners. */
typedef struct zone_values {
    const irradiance_terms *corners[8];
} zone_values;

static inline void load_zone(const fitting *f, uint32_t zone, zone_values *values) {
    for (int k = 0; k < 8; k++)
        values->corners[k] = &f->values[f->probes->corners[zone][k]];
}

static inline irradiance_terms blend_zone(const zone_values *values, const float weights[8]) {
    irradiance_terms sum = {0};
    for (int k = 0; k < 8; k++)
        for (int i = 0; i < TERMS; i++)
            sum.terms[i] += weights[k] * values->corners[k]->terms[i];
    return sum;
}
