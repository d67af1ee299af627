/* Bringing the materials, cameras and lamps of a further file into the lightmap's GLB, each when it is first used.
 * Those of the first source are there already, and keep their numbers. */
#pragma once

#include "gltf_write/builder.h"

/* glTF and its extensions end the name of every use of a texture with "Texture". */
static inline bool names_texture(const char *key) {
    const char *ending = strstr(key, "Texture");
    return ending && strcmp(ending, "Texture") == 0;
}

/* Renumbers the materials of a copy of one of the source's primitives. */
void merge_materials(glb_builder *b, json_t *primitive);
/* Renumbers the camera and the lamp of a copy of one of its nodes. */
void merge_camera_and_lamp(glb_builder *b, json_t *node);
/* Lists the source's extensions as the GLB's. */
void merge_extension_names(glb_builder *b);
