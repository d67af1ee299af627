/* One voxel with a few cuts, in place of many of an adaptive volume's. */
#pragma once

#include "export/engines/godot/probes/samples.h"
#include "export/engines/godot/probes/voxel.h"

enum { FIT_DEPTH = 6, FIT_PARTS = (2 << FIT_DEPTH) - 1, MOST_CANDIDATES = 32 };

/* Samples stay this far from a zone's outline, so that cuts along one wall can stand in for each other. */
static inline vec3 inset_point(vec3 point, vec3 middle, float inset) {
    return v3_mix(point, middle, inset / maxf(v3_length(v3_sub(middle, point)), 2 * inset));
}

typedef struct cut_list {
    uint32_t count;
    plane3 cuts[MOST_CANDIDATES];
} cut_list;

/* Adds those that it lacks, while it has room. */
void cut_list_add(cut_list *list, plane3 cut, bounds box);
void cut_list_add_parts(cut_list *list, const voxel_part *voxel, bounds box);

typedef struct voxel_fit {
    const signed_tree *tree;
    float inset; /* as for inset_point() */
    bounds box;
    cut_list candidates;
    voxel_part parts[FIT_PARTS]; /* the result, from the first */
} voxel_fit;

/* Returns the cost: the count of zones plus the weighted error. No fit lets light leak, unless it costs INFINITY.
 * Reorders the samples, of which there must be some. */
float voxel_fit_run(voxel_fit *fit, light_sample *samples, uint32_t count);
