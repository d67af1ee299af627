/* Panoramas: loading, building and adjusting them. */
#pragma once

#include "recipe/sky_table.h"

/* Equirectangular linear RGB, finite and not negative. The top row is +Y, the centre -Z, and u = 3/4 is +X. */
typedef struct sky_map {
    uint32_t width, height;
    vec3 *texels;
} sky_map;

/* A Radiance or OpenEXR file. */
bool sky_load(arena *memory, const char *path, sky_map *map, kiln_error *err);
bool sky_of_room(arena *memory, const room_table *room, sky_map *map, kiln_error *err);

/* The plain mean of the texels, not weighted by solid angle. */
vec3 sky_mean(const sky_map *map);
void sky_scale(sky_map *map, vec3 factor);
/* Caps, balances and sets the mean, in that order. */
void sky_prepare(sky_map *map, const sky_preparation *steps);
/* Turns the content about +Y, right-handed: by 90 degrees, what lay toward -Z lies toward -X. */
void sky_rotate(sky_map *map, double degrees);

/* Through the centre of a texel. */
vec3 sky_texel_direction(const sky_map *map, uint32_t column, uint32_t row);
