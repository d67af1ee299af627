/* The nodes that [[file]] and [[pose]] add to the lightmap's GLB. */
#pragma once

#include "gltf_write/builder.h"
#include "scene/world.h"

typedef struct placed_root {
    const world_root *root;
    uint32_t *numbers; /* in the GLB, of the model's nodes from the root's on; NULL when they keep theirs */
} placed_root;

/* Copies nodes for all roots of the builder's source, with their skins and animations, and empties the scene's
 * own nodes that are posed. Roots of one transform must be neighbours. Meshes and accessors keep the source's
 * numbers. */
void place_roots(glb_builder *b, placed_root *const *roots, uint32_t count);

/* The list of the nodes at the top of the shown scene, which is made if the file has no scenes. */
json_t *glb_scene_roots(glb_builder *b);
/* Adds a child, named <name>.<instance>, that draws the parent's mesh at `place`. Returns its number. */
uint32_t glb_add_instance(glb_builder *b, uint32_t parent, const char *name, uint32_t instance, const transform *place);
