/* Leaving out triangles that have no area where they are placed. */
#pragma once

#include "import/model.h"

/* What one mesh's placements share, so that its copies stay one mesh. Start it zeroed. */
typedef struct degenerate_memo {
    const mesh *with_area; /* the mesh without the triangles that no transform can give an area */
    double least_cross;    /* the shortest cross product left in it */
    const mesh *latest;    /* the last answer that depended on the placement */
} degenerate_memo;

/* `geometry` without the triangles whose edges' cross product, once placed, is shorter than 1e-14. NULL on failure. */
const mesh *without_degenerate(const mesh *geometry, const transform *placement, degenerate_memo *memo, arena *memory,
                               kiln_error *err);
