/* Measuring how far the fitted probes are from their samples, over all hours and lights. */
#pragma once

#include "bake/probes/adaptive/fit.h"

enum { ERROR_LANES = 8 };

/* Errors are relative and squared, and are means over a leaf's samples, each times its importance. */
typedef struct leaf_errors {
    float shared[ERROR_LANES]; /* by neighbours on surfaces: what smaller voxels could mend */
    float whole[ERROR_LANES];  /* with the noise */
    float in_air[ERROR_LANES]; /* without */
    float in_masks;            /* not relative */
    float contrast;            /* between its zones, in the worst lane */
    uint32_t lit_zones;        /* as bits */
    uint32_t backs, lit_backs; /* samples that see backs */
    uint32_t dark_air;         /* and air samples that see none, and no light */
} leaf_errors;

/* From 0 to 1: how likely a player is to see it. */
float importance_of(const voxel *v, const light_sample *s);
uint32_t error_lanes(const volume_plan *p);

/* Fits the probes, and returns the errors of each leaf in the fitting's memory, or NULL. */
const leaf_errors *measure_errors(fitting *f, kiln_error *err);
