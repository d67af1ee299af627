/* What an engine must know, besides the sun, to add the direct light that a bake leaves out. */
#pragma once

#include "recipe/recipe.h"
#include "scene/world.h"

/* The share of a surface that is there. `painted_alpha` is what the texture and the vertex colours give. */
float material_coverage(const k_material *surface, float painted_alpha);
/* A shadow map lets all light through or none, so this is whichever is nearer the truth. */
bool material_casts_shadow(const k_material *surface, float painted_alpha);

/* An object with "lamps", the "toward" and "irradiance" of each directional lamp, and "shadows", which says by name
 * whether a glTF material casts one, for those that the recipe's library has changed in that. "left_out_nodes" and
 * "left_out_materials" name what the bake did not see. NULL without memory. */
struct json_t *live_light_json(const world *w, const recipe *r);
