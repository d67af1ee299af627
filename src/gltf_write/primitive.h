/* One glTF primitive in the lightmap's GLB. */
#pragma once

#include "gltf_write/builder.h"
#include "unwrap/layout.h"

/* A copy of a primitive of the source's document, uncompressed and otherwise as it was. */
json_t *carry_primitive(glb_builder *b, const json_t *source);

/* The primitive of an unwrapped part, over its new vertices. `moved_materials` is an object that remembers, between
 * calls, the copies of materials that had to be made. */
json_t *unwrapped_primitive(glb_builder *b, const layout_part *part, json_t *moved_materials);

/* The same from the primitive of another instance, sharing all but the lightmap UVs; NULL when the two parts were
 * unwrapped differently. */
json_t *instanced_primitive(glb_builder *b, const layout_part *part, const layout_part *other, const json_t *others);

/* glTF numbers UV sets from 0, so a primitive with only a lightmap's gets them as TEXCOORD_0 too. */
void complete_uv_sets(glb_builder *b, json_t *primitive);
