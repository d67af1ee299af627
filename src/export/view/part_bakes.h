/* Which lightmap binding, detail part and prop belongs to each part of the scene. */
#pragma once

#include "export/bake_folder.h"
#include "export/view/scene.h"

/* An element for each part of `bake->scene`, or NULL on failure. `*unwrapped` becomes the lightmap's model if there is
 * one, which the caller frees after the page is written. */
const part_bakes *find_part_bakes(page *p, const bake_folder *bake, model **unwrapped);

/* The node of the scene that a prop was baked from, or K_NONE. */
uint32_t prop_node(const bake_folder *bake, const kiln_prop *prop);
