/* Where to put the point that tracing is relative to. A ray leaves a surface by a millionth of that surface's distance
 * from it, so it must lie near what is baked, whatever else the scene holds. Lengths are in metres. */
#pragma once

#include "scene/world.h"

/* Beyond this from the origin, geometry is taken for a backdrop or a stray. */
#define STRAY_DISTANCE 8192.0f

/* Keeps `usual` unless it is far from where the surfaces of some parts shade each other most. `parts` are places in
 * world.parts, or NULL for the first `count`. */
bool origin_for_parts(const world *w, const uint32_t *parts, uint32_t count, dvec3 usual, dvec3 *origin,
                      kiln_error *err);

/* The world's usual origin, unless that is far from a box in which paths start. */
dvec3 origin_for_box(const world *w, dvec3 min, dvec3 max);
