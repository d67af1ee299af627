/* An adaptive volume with far fewer voxels. Godot samples it once for each mesh, and a script blends its hours. */
#pragma once

#include "base/report.h"
#include "export/engines/godot/probes/samples.h"
#include "export/engines/godot/probes/voxel.h"

/* A voxel, or else a brick. NULL stands for a cube without any light. */
typedef struct simple_cube {
    const voxel_part *voxel;
    const struct simple_cube *const *children;
} simple_cube;

/* `top` gets the tree's whole cube. */
bool tree_simplify(const signed_tree *tree, const kiln_callbacks *callbacks, arena *memory, const simple_cube **top,
                   kiln_error *err);
