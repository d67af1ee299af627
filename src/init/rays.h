/* Rays that feel out the shape of a scene. Places are in metres from world.origin. */
#pragma once

#include "base/bounds.h"
#include "transport/tracer.h"

/* After a failure every ray misses, so that a search can run out and be checked once. */
typedef struct ray_caster {
    const world *scene;
    float metre;           /* in the scene's own units */
    bounds detail, limits; /* what lies beyond the limits is backdrop */
    device *cpu;
    tracer *tracer;
    bool failed;
    kiln_error *err;
} ray_caster;

/* It starts with a metre of 1. Close it even after a failure. */
bool caster_open(ray_caster *c, const world *w, bounds detail, kiln_error *err);
void caster_close(ray_caster *c);
void caster_set_metre(ray_caster *c, float metre);

static inline vec3 in_metres(const ray_caster *c, vec3 own) { return v3_scale(own, 1 / c->metre); }

/* A ray that ends at the limits. */
k_cast ray_toward(const ray_caster *c, vec3 origin, vec3 direction);
k_cast ray_between(vec3 from, vec3 to);
void cast_rays(ray_caster *c, const k_cast *rays, size_t count, k_cast_hit *hits);
k_cast_hit cast_ray(ray_caster *c, k_cast ray);

static inline bool is_miss(k_cast_hit hit) { return hit.part == K_NONE; }
static inline bool can_see(ray_caster *c, vec3 from, vec3 to) { return is_miss(cast_ray(c, ray_between(from, to))); }
static inline bool has_roof(ray_caster *c, vec3 place) {
    return !is_miss(cast_ray(c, ray_toward(c, place, v3(0, 1, 0))));
}
static inline bool is_upright(vec3 normal) { return fabsf(normal.y) < 0.5f; }

/* Even spreads over the horizon and over the sphere. */
vec3 level_direction(uint32_t number, uint32_t count);
vec3 spiral_direction(uint32_t number, uint32_t count);
