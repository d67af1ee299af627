/* Parting a surface where walls would otherwise let light through. */
#pragma once

#include "unwrap/cut.h"

/* Marks the edges of `s` that lie under such walls. Where triangles have to be divided for that, it fills `cut`,
 * points `placed` at its geometry, and builds `s` again. `cut` is in `keep`, and all else in `scratch`. */
bool part_at_walls(const wall_set *walls, placed_mesh *placed, surface *s, cut_mesh *cut, arena *keep, arena *scratch,
                   kiln_error *err);
