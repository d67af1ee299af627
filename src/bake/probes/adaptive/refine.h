/* Growing an octree where its light is furthest from the truth, round after round. */
#pragma once

#include "bake/probes/adaptive/sample_light.h"

typedef struct refinement {
    octree tree;
    sample_light light;
    uint32_t fewest_voxels; /* those that geometry alone called for */
    double seen_area;
    bool is_out_of_budget;
} refinement;

/* Splits and traces until all of the samples' light is in. */
work_outcome refine(refinement *r, kiln_error *err);
