/* Surface samples that lie close together and face one way, which a fit can take as one. */
#pragma once

#include "artifact/harmonics.h"
#include "bake/probes/adaptive/octree.h"

typedef struct patch {
    vec3 point, normal;
    uint32_t zone;
    bool is_behind;
    lanes4 light, weight; /* for the fit to fill: the sum of weighted light, and of weights */
} patch;

typedef struct patch_set {
    uint32_t *starts;    /* of each leaf's */
    patch *patches;      /* by zone */
    uint16_t *of_sample; /* among its leaf's, leaf after leaf */
} patch_set;

bool group_samples(const octree *tree, voxel_list leaves, arena *memory, patch_set *set, kiln_error *err);
