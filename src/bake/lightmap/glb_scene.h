/* The source model again, with each receiver's TEXCOORD_1 leading to its light. */
#pragma once

#include "unwrap/layout.h"

/* Adds all that the GLB takes from the source to a key. */
bool hash_source_model(hasher *h, const model *source, kiln_error *err);

/* Fills the GLB and the bindings of `map`. */
bool write_lightmapped_model(const model *source, const layout *l, arena *memory, kiln_lightmap *map, kiln_error *err);
