/* Images as shaders read them: every level of detail, as floats. */
#pragma once

#include "renderman/shade/shading.h"

typedef enum texture_edge { EDGE_PERIODIC, EDGE_CLAMP, EDGE_BLACK } texture_edge;
#define TEXTURE_EDGE_NAMES "periodic clamp black"

typedef struct texture_level {
    uint32_t width, height;
    const float *rgba;
} texture_level;

typedef struct texture_map {
    uint32_t channels; /* in the file */
    texture_edge edges[2];
    uint32_t level_count;
    texture_level levels[17];
} texture_map;

/* NULL on failure. */
const texture_map *texture_map_open(const sl_call *call, const char *name);
/* The mean over a rectangle of `size` about `at`; t = 0 is the top row. */
void texture_map_sample(const texture_map *map, vec2 at, vec2 size, float rgba[4]);
/* As a latitude-longitude map with +z at its top, over about `angle` radians. */
void texture_map_toward(const texture_map *map, vec3 direction, float angle, float rgba[4]);

/* Copies an image to a TIFF file that remembers how its edges wrap. */
bool texture_map_make(const char *source, const char *target, const texture_edge edges[2], kiln_error *err);
