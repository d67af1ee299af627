/* Making bilinear filtering give the same light on both sides of every seam. */
#pragma once

#include "bake/lightmap/light.h"
#include "bake/lightmap/stitches.h"

/* Changes the samples along the seams as little as it can. */
bool solve_seams(const stitch_list *stitches, const sample_light *light, kiln_error *err);
