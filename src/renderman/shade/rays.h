/* Casting a batch of rays, and shading what they hit. */
#pragma once

#include "renderman/shade/ray_scene.h"

typedef struct cast_ray {
    uint32_t point;         /* of the batch that casts it */
    vec3 origin, direction; /* a unit direction */
    float near, far;
    float width; /* of the area that it stands for */
    /* The answer: the light that comes back, and the share that passes through everything. */
    vec3 color, through;
} cast_ray;

typedef struct ray_batch {
    uint32_t count;
    cast_ray rays[SL_MOST_POINTS];
    vec3 sums[SL_MOST_POINTS]; /* for the caller */
    /* Of the rays still under way. */
    uint32_t ray_of[SL_MOST_POINTS], sorted_rays[SL_MOST_POINTS];
    surface_point hits[SL_MOST_POINTS], sorted_hits[SL_MOST_POINTS];
} ray_batch;

/* The level's batch, with no rays and zero sums. NULL on failure. */
ray_batch *rays_begin(const sl_call *call);
/* NULL, after a warning, when such rays can hit nothing. */
const ray_scene *rays_scene(const sl_call *call, ray_kind kind);
/* Embree does not take rays that are not finite. */
static inline bool ray_is_sound(vec3 origin, vec3 direction, float near, float far) {
    return v3_sum(v3_abs(origin)) < 1e18f && fabsf(v3_dot(direction, direction) - 1) < 0.01f && near >= 0 && near < far;
}
/* The size of the area that a shaded point stands for. */
static inline float point_width(const sl_machine *m, uint32_t point) {
    return v3_length(sl_triple_at(sl_global_triple(m, G_DPDV), point)) * sl_at(m->globals[G_DV], point);
}
/* Answers the batch's rays, which are some of `samples` for each point. */
bool rays_follow(const sl_call *call, const ray_scene *scene, ray_kind kind, uint32_t samples);

/* How many rays a call should cast for each point when the shader asks for `wanted`. */
bool rays_count(const sl_call *call, float wanted, uint32_t *samples);

/* Sample i of n, from a lattice that is shifted for each point: one in each nth of x, with y by the golden ratio. */
static inline vec2 lattice_sample(uint32_t i, uint32_t n, uint32_t shift) {
    return v2(((float)(int32_t)i + (float)(int32_t)(shift & 0xffff) * 0x1p-16f) / (float)(int32_t)n,
              (float)(int32_t)((i * 0x9e3779b9u + shift) >> 8) * 0x1p-24f);
}
