/* A world's meshes, materials and parts, as the page draws them. */
#pragma once

#include "export/view/page.h"
#include "scene/world.h"

#include <kiln/read.h>

/* What the bake holds for one part. */
typedef struct part_bakes {
    const mesh *unwrapped;    /* drawn instead of its own */
    const vec2 *lightmap_uvs; /* for its vertices */
    const kiln_lightmap_binding *lightmap;
    const kiln_detail_part *detail;
    uint32_t prop; /* 1 + the number of the prop that stands in for it, or 0 */
} part_bakes;

/* `bakes` has an element for each part, or is NULL. */
json_t *view_scene(page *p, const world *w, const part_bakes *bakes);
