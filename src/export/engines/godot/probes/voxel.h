/* A box with a probe at each corner, and other probes on each side of the walls through it, as tetrahedra. */
#pragma once

#include "export/engines/godot/probes/mesh.h"

/* A cut with both its sides, or else a zone. */
typedef struct voxel_part {
    const struct voxel_part *under, *over;
    union {
        plane3 cut;
        uint32_t probes[8]; /* x + 2y + 4z */
    };
} voxel_part;

/* What Godot will make of a point that lies at `share` of the box's sides. */
typedef struct corner_blend {
    uint32_t corners[4];
    float weights[4];
} corner_blend;

corner_blend corner_blend_at(vec3 share);

/* Lights all of `reach`: where that passes the box, the light at the box's faces carries straight on. The box may be
 * flat along an axis where it is passed. */
mesh_link mesh_add_voxel(probe_mesh *m, const voxel_part *voxel, bounds box, bounds reach);

/* What lies on one side of `at` along an axis. */
bounds bounds_side(bounds box, uint32_t axis, float at, bool is_over);
