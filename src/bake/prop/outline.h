/* Where in its frames a prop may appear, so that the empty texels around it need no rays. */
#pragma once

#include "artifact/prop.h"
#include "scene/world.h"

enum { OUTLINE_SIDE = 64 };

/* A coarse picture of one frame: bit x of rows[y] is set wherever anything may be seen. */
typedef struct prop_outline {
    uint64_t rows[OUTLINE_SIDE];
} prop_outline;

/* One for each frame, row by row. `center` is the layout's, relative to the world's origin. NULL on failure. */
prop_outline *prop_outlines(const world *w, const kiln_prop_layout *layout, vec3 center, arena *memory,
                            kiln_error *err);

/* `column` and `row` are within a frame of `side` texels. */
static inline bool prop_outline_has(const prop_outline *outline, uint32_t column, uint32_t row, uint32_t side) {
    return outline->rows[(2 * row + 1) * (OUTLINE_SIDE / 2) / side] >> (2 * column + 1) * (OUTLINE_SIDE / 2) / side & 1;
}
