/* The diffuse light of the open sky, for what no bake lights. */
#pragma once

#include "scene/sky.h"
#include "scene/world.h"

/* Irradiance about +X, -X, +Y, -Y, +Z, -Z. */
typedef struct sky_lobes {
    float rgb[6][3];
} sky_lobes;

/* Reads the map once, for its lobes and for the largest sum of a texel's colours, which is at least 1, and infinite if
 * one is not a number. A map without texels has a radiance of 1 everywhere. */
bool sky_measure(const sky_map *map, sky_lobes *lobes, float *brightest, kiln_error *err);

/* As a bake's index keeps it: the map's lobes, and their tint at each of the lighting's hours. NULL on failure. */
struct json_t *sky_light_json(const sky_lobes *lobes, const lighting *light, float_list hours);

typedef struct sky_light {
    sky_lobes lobes;
    float_list hours;
    vec3 *tints;
} sky_light;

/* False, with no message, for what sky_light_json() does not write. */
bool sky_light_read(const struct json_t *json, arena *memory, sky_light *sky);
