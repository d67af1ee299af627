/* Whether triangles in a plane cover any place twice. */
#pragma once

#include "base/arena.h"
#include "base/vec3.h"

/* `corners` are three to a triangle, of either winding. Sets `overlaps` when the area covered more than once passes
 * `tolerance`, a share of the triangles' area. Time goes with the length of the outline, not with pairs of triangles.
 */
bool find_overlap(const vec2 *corners, uint32_t triangle_count, double tolerance, bool *overlaps, kiln_error *err);
