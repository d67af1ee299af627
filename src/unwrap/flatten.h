/* Laying one piece of a surface flat. */
#pragma once

#include "unwrap/surface.h"

/* Lays edge-connected `triangles` flat, at the surface's scale, as three `corners` each. `flat` is false when that
 * would stretch them too far, overlap them, or take more than linear time: the caller then divides them.
 * One triangle always lies flat. */
bool flatten(const surface *s, const uint32_t *triangles, uint32_t count, vec2 *corners, bool *flat, kiln_error *err);

/* Turns points so that their bounding box is as small as can be and no taller than wide, moves that box to the origin,
 * and gives its size. */
bool fit_upright(vec2 *points, size_t count, vec2 *size, kiln_error *err);
