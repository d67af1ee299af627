/* Finding the probes whose blend is nearest to the samples. So a probe needs no place to stand, and holds what the
 * surfaces and the air around it need, which is closer than the light at any one point. */
#pragma once

#include "bake/probes/adaptive/lattice.h"
#include "bake/probes/adaptive/sample_light.h"

typedef struct air_value {
    irradiance_terms light;
    lanes4 noise;
} air_value;

typedef struct fitting {
    arena memory;
    const octree *tree;
    const lattice *probes;
    const sample_light *light;
    /* Places in the lattice's leaves, in groups of which no two share a corner. */
    uint32_t *grouped, group_starts[8 * KILN_TREE_MOST_DEPTH + 1];
    uint32_t (*starts)[SAMPLE_KINDS]; /* of each leaf's values */
    lanes4 *on_surfaces;
    air_value *in_air;
    struct pull *pulls;
    /* The results. Errors are relative to the light plus `dim`, which is where the eye stops telling dark from darker. */
    irradiance_terms *values; /* [probe] */
    lanes4 dim;
} fitting;

/* Borrows the rest. Release `memory` whatever the outcome. */
bool fit_start(fitting *f, const octree *tree, const lattice *probes, const sample_light *light, kiln_error *err);
/* `steps` is how hard it tries; with 0, each probe is the mean of the air around it. */
bool fit_probes(fitting *f, const lane_mix *mix, uint32_t steps, kiln_error *err);

/* The probes at a zone's corners. */
typedef struct zone_values {
    irradiance_terms corners[8];
} zone_values;

static inline void load_zone(const fitting *f, uint32_t zone, zone_values *values) {
    for (int k = 0; k < 8; k++)
        values->corners[k] = f->values[f->probes->corners[zone][k]];
}

static inline irradiance_terms blend_zone(const zone_values *values, const float weights[8]) {
    irradiance_terms sum = {0};
    float *restrict to = (float *)sum.terms;
    for (int k = 0; k < 8; k++)
        for (int i = 0; i < 4 * TERMS; i++)
            to[i] += weights[k] * ((const float *)values->corners[k].terms)[i];
    return sum;
}
