/* From a recipe to what is traced. The recipe must outlive what is made from it. */
#pragma once

#include "recipe/recipe.h"
#include "scene/world.h"

/* The whole scene, finished. Emitter i is emitter group i + 1. Free it with world_free(); NULL on failure. */
world *compose_world(const recipe *r, const kiln_callbacks *callbacks, kiln_error *err);

/* A prop alone, finished, in its glTF world transform and with the recipe's library and tints. Give either
 * `node`, which names exactly one node of the recipe's scene, or `file`, a path that is ready to open.
 * `where` is the place in the recipe that errors name. */
world *compose_prop(const recipe *r, const char *node, const char *file, location where,
                    const kiln_callbacks *callbacks, kiln_error *err);

/* The sun, and the sky's tint, at any hour. */
light_channel compose_channel(const recipe *r, float hour);

/* One channel per hour, and one more at the end for the emitter layer. An emitter's scales go with the hours in
 * order, so there must be as many. */
bool compose_lighting(const recipe *r, const float *hours, uint32_t count, bool with_emitter_layer, arena *memory,
                      lighting *light, kiln_error *err);
