/* Measuring how far the fitted probes are from their samples, over all hours and lights. */
#pragma once

#include "bake/probes/adaptive/fit.h"

/* Fits the probes, and sets each leaf's `gain`, `noise` and `air_varies`. `layer_weights` are the tracer's. */
bool measure_errors(fitting *f, const float *layer_weights, kiln_error *err);

/* Of a leaf's surfaces that a player might see, in units squared. Those under the open sky count for less. */
typedef struct seen_areas {
    float all, indoors;
} seen_areas;

seen_areas seen_area(const octree *tree, const voxel *v);
