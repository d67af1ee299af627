/* Growing an octree where its light is furthest from the truth, round after round. */
#pragma once

#include "bake/probes/adaptive/sample_light.h"

typedef struct refinement {
    octree tree;
    sample_light light;
    uint32_t fewest_voxels; /* those that geometry alone called for */
    uint32_t round;
    float crowding;     /* what multiplies this round's samples */
    double indoor_area; /* in units squared */
    bool is_out_of_budget;
} refinement;

/* Splits and traces until all of the samples' light is in. */
work_outcome refine(refinement *r, kiln_error *err);
