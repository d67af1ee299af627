/* From a recipe to what is traced. The recipe must outlive what is made from it. */
#pragma once

#include "scene/scene_files.h"
#include "scene/sky_light.h"
#include "scene/world.h"

/* The whole scene, finished. Emitter i is emitter group i + 1. Free it with world_free(); NULL on failure. */
world *compose_scene(scene_files *files, kiln_error *err);
/* The same, for a caller that has no other use for the files. */
world *compose_world(const recipe *r, const kiln_callbacks *callbacks, kiln_error *err);

/* A prop alone, finished, in its glTF world transform and with the recipe's library and tints. Give either
 * `node`, which names exactly one node of the recipe's scene, or `file`, a path that is ready to open.
 * `where` is the place in the recipe that errors name. */
world *compose_prop(scene_files *files, const char *node, const char *file, location where, kiln_error *err);

/* A recipe's sky, read once for all the hours that are asked for. Start it zeroed. */
typedef struct recipe_sky {
    bool is_loaded;
    sky_map map;
    digest hash;
    float brightest;
    sky_lobes lobes;
} recipe_sky;

/* One channel per hour, and one more at the end for the emitter layer. */
bool compose_lighting(const recipe *r, recipe_sky *sky, float_list hours, bool with_emitter_layer, arena *memory,
                      lighting *light, kiln_error *err);
