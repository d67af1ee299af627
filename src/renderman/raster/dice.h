/* Dividing the primitives into grids of shading points. */
#pragma once

#include "renderman/shade/shading.h"

enum { GRID_SIDE = 32 }; /* micropolygons */

/* A part of a patch that is divided evenly, so that its grids meet without cracks. */
typedef struct sheet {
    uint32_t primitive, patch;
    patch_window part;
    uint32_t divisions[2];
    float span[2]; /* du and dv: what the shading rate asked for, before the divisions were rounded up */
    bool baked_if_hidden, baked_if_unseen;
} sheet;

typedef struct grid {
    uint32_t sheet, first[2], size[2]; /* in micropolygons */
} grid;

typedef struct dicing {
    uint32_t sheet_count, grid_count;
    sheet *sheets;
    grid *grids;
} dicing;

/* Leaves out what is clearly outside the view, unless it is to be baked there. */
bool dice_scene(arena *memory, shading_worker *worker, dicing *diced);
/* Makes the level that grid, which does not bake until the caller says so. */
void dice_set_level(const dicing *diced, uint32_t index, shading_level *level);
