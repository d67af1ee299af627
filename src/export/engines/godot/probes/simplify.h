/* An adaptive volume with far fewer voxels. Godot samples it once for each mesh, and a script blends its hours. */
#pragma once

#include "base/report.h"
#include "export/engines/godot/probes/voxel.h"

#include <kiln/read/probes.h>

/* A voxel, or else a brick. NULL stands for a cube without any light. */
typedef struct simple_cube {
    const voxel_part *voxel;
    const struct simple_cube *const *children;
} simple_cube;

/* `first_probes` numbers the probes through all cells. `top` gets the tree's whole cube. */
bool tree_simplify(const kiln_probes *volume, const uint32_t *first_probes, const signatures *signed_probes,
                   const kiln_callbacks *callbacks, arena *memory, const simple_cube **top, kiln_error *err);
