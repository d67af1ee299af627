/* Measuring how far the fitted probes are from their samples, over all hours and lights. */
#pragma once

#include "bake/probes/adaptive/fit.h"

/* Fits the probes, and sets each leaf's `gain`, `noise` and `air_varies`. `layer_weights` are the tracer's. */
bool measure_errors(fitting *f, const float *layer_weights, kiln_error *err);

/* The square metres of surface in a leaf that a player might see, where those under the open sky count for less. */
float seen_area(const octree *tree, const voxel *v, float outdoors);
