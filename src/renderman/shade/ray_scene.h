/* What rays can hit: the primitives as triangles, one scene for each kind of ray. */
#pragma once

#include "device/embree.h"
#include "renderman/shade/shading.h"

/* A grid of quads on one patch; or, with no columns, a whole mesh of triangles. */
typedef struct ray_piece {
    uint32_t primitive, patch;
    uint32_t first_triangle, first_vertex, columns;
    vec2 start, step; /* in quads, and of one quad in the patch's parameters */
} ray_piece;

typedef struct ray_scene {
    RTCScene embree; /* NULL when there is nothing to hit */
    bool is_opaque;  /* a shadow ray need not know what it hit */
    uint32_t piece_count;
    ray_piece *pieces;
    vec3 *vertices;
    uint32_t (*triangles)[3];
} ray_scene;

typedef struct ray_scenes {
    arena memory;
    RTCDevice embree;
    ray_scene own[RAY_KINDS];
    const ray_scene *of_kind[RAY_KINDS]; /* kinds that see the same primitives share a scene */
} ray_scenes;

bool ray_scenes_build(shading *s, kiln_error *err);
void ray_scenes_release(shading *s);

/* The place of a hit, with neighbours `width` away. */
surface_point ray_scene_point(const ray_scene *scene, const struct RTCHit *hit, float width);
