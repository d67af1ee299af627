/* What an engine must know, besides the sun, to add the direct light that a bake leaves out. */
#pragma once

#include "scene/world.h"

/* A shadow map lets all light through or none, so this is whichever is nearer the truth. */
bool material_casts_shadow(const k_material *surface);

/* An object with "lamps", the "toward" and "irradiance" of each directional lamp, and "shadows", which says by name
 * whether a glTF material casts one, for those that the recipe's library has changed in that. NULL without memory. */
struct json_t *live_light_json(const world *w);
