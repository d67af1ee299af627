/* The dense grids that stand in for an adaptive volume. */
#pragma once

#include "base/arena.h"

#include <kiln/read/probes.h>

typedef struct grid_list {
    uint32_t count;
    kiln_probe_grid *items;
} grid_list;

/* The first spans the volume. Where that one is too coarse, others follow around the walls and the smallest voxels. */
bool grid_plan(const kiln_probes *volume, arena *memory, grid_list *grids, kiln_error *err);
