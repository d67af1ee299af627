/* The probes of an octree. Zones that open into each other share the probes at their common corners, and others do not,
 * so light is continuous through all open space and never crosses a wall. */
#pragma once

#include "bake/probes/adaptive/octree.h"

/* A probe on the face or the edge of a larger voxel follows that voxel's, so that there is no step between sizes. */
typedef struct hanging_probe {
    uint32_t probe;
    vec3 point; /* in that voxel */
} hanging_probe;

typedef struct lattice {
    arena memory;
    voxel_list leaves;
    uint32_t zone_count, probe_count;
    uint32_t (*corners)[8]; /* [zone] */
    /* Those that follow zone i are hanging[hanging_starts[i]] up to hanging[hanging_starts[i + 1]]. */
    hanging_probe *hanging;
    uint32_t *hanging_starts;
} lattice;

/* All leaves are surveyed. Release `memory` whatever the outcome. */
bool lattice_build(octree *tree, lattice *built, kiln_error *err);
