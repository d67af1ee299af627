/* The nodes that [[file]] and [[pose]] add to the lightmap's GLB. */
#pragma once

#include "bake/lightmap/glb_builder.h"
#include "scene/world.h"

typedef struct placed_entrance {
    const world_entrance *entrance;
    uint32_t *numbers; /* in the GLB, of the model's nodes from the entrance's root on; NULL when they keep theirs */
} placed_entrance;

/* Copies nodes for all entrances of the builder's source, with their skins and animations, and empties the scene's
 * own nodes that are posed. Entrances of one stance must be neighbours. Meshes and accessors keep the source's
 * numbers. */
void place_entrances(glb_builder *b, placed_entrance *const *entrances, uint32_t count);

json_t *glb_matrix(glb_builder *b, const transform *t);
