/* Where a scene's objects stand, and which of them move. */
#pragma once

#include "recipe/scene_file/scene_file.h"

/* Scales, turns about X, then Y, then Z by degrees, then moves. */
transform pose_of(dvec3 at, dvec3 rotate, dvec3 scale);

/* Sets `world`, `dynamic` and the clip planes of every object, from its parents and their movers. */
bool pose_objects(scene_file *s, kiln_error *err);
