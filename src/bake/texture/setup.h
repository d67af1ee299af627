/* From a [[texture]] table to a shader that is ready to run over its node. */
#pragma once

#include "bake/run.h"
#include "recipe/recipe.h"
#include "renderman/gltf/texel_shader.h"

/* Fills a zeroed `t`, which must be released even after a failure, and adds what it depends on to `key`. */
bool texture_setup(bake_run *run, const texture_table *table, texel_shader *t, hasher *key, kiln_error *err);
