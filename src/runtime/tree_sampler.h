/* Finding and blending the probes of an adaptive volume. */
#pragma once

#include "runtime/probe_query.h"

typedef struct tree_place {
    const kiln_probe_cell *cell;
    const kiln_probe_zone *zone;
    vec3 point; /* in sides from its voxel's middle */
} tree_place;

/* A point outside the tree's cube is moved onto it. False where there is no zone, or its cell is not loaded. */
bool tree_locate(const kiln_probe_tree *tree, vec3 position, vec3 normal, tree_place *found);

/* Irradiance, or a mask in the first lane, for a position in the volume's box. */
bool tree_gather(const kiln_probes *volume, const probe_query *q, lanes4 *light);
