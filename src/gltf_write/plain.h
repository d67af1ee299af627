/* A lightmap's model again, in the plain glTF that every engine loads and draws alike.
 *
 * It has no lamp, hidden mesh, GPU instance, quantization or compression. Every triangle has a normal and a material,
 * and the second UV set is the lightmap's. Nodes and meshes keep their numbers. A
 * material that lets the sun through has `kiln_shadow = false` in its extras. */
#pragma once

#include "gltf_write/builder.h"

#include <kiln/read/lightmap.h>

typedef struct plain_options {
    bool png_only;                 /* or else JPEG too */
    bool blends_glass;             /* as alpha, in place of KHR_materials_transmission */
    bool keeps_texture_transforms; /* or else they are applied to the UVs */
    bool has_four_uv_sets;         /* or else two */
} plain_options;

/* `live_light` is as live_light_json(), or NULL. Afterwards the builder's document may be edited; end it with
 * glb_finish() whatever the outcome. */
void glb_start_plain(glb_builder *b, const model *source, const kiln_lightmap *map, const plain_options *options,
                     const json_t *live_light, kiln_error *err);

/* Sets a member of an object's extras, which become an object if they are none. Takes over `value`. */
void glb_set_extra(glb_builder *b, json_t *owner, const char *key, json_t *value);
