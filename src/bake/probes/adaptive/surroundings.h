/* What a few rays say about a place where light might be sampled. */
#pragma once

#include "bake/probes/adaptive/octree.h"
#include "kernel/job.h"

enum { AIR_RAYS = 6 };

/* Both fill in the sample's outlook, and return whether the place is worth one. */
bool judge_air(const extent *shape, const k_cast_hit hits[AIR_RAYS], light_sample *sample);
vec3 air_ray_direction(uint32_t ray);

typedef struct surface_look {
    bool is_back;
    bool is_on_land; /* in a wide voxel, whose cuts are rough */
    float chance;    /* from 0 to 1, so that a surface is kept more often the more room it has */
} surface_look;

/* From one ray, drawn as a diffuse bounce would be. */
bool judge_surface(const extent *shape, surface_look look, const k_cast_hit *hit, light_sample *sample);
