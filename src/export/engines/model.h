/* The model that goes with a bake, as an engine can load it: see gltf_write/plain.h. Each lit node has its place
 * among the bindings under `kiln_lightmap` in its extras, since engines rename and renumber nodes. */
#pragma once

#include "export/engines/writer.h"

/* Adds the writer's lightmap's, under the target's `model` rules. */
bool model_export(export_writer *w);
/* Adds the recipe's whole scene, for a bake that has no lightmap. */
bool model_export_world(export_writer *w, const world *scene);
