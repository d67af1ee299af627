#include "init/rays.h"

bool caster_open(ray_caster *c, const world *w, bounds detail, kiln_error *err) {
    float margin = 0.5f + 0.01f * v3_largest(bounds_size(detail));
    *c = (ray_caster){w, bounds_grown(detail, margin), device_open("cpu", 0, NULL, err), .err = err};
    c->tracer = c->cpu ? tracer_open(c->cpu, w, err) : NULL;
    c->failed = !c->tracer;
    return !c->failed;
}

void caster_close(ray_caster *c) {
    tracer_close(c->tracer);
    device_close(c->cpu);
}

k_cast ray_toward(const ray_caster *c, vec3 origin, vec3 direction) {
    float reach = INFINITY;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float step = v3_axis(direction, axis), end = v3_axis(step > 0 ? c->limits.max : c->limits.min, axis);
        if (step != 0)
            reach = minf((end - v3_axis(origin, axis)) / step, reach);
    }
    return (k_cast){origin, maxf(reach, 0), direction};
}

k_cast ray_between(vec3 from, vec3 to) {
    float length = v3_length(v3_sub(to, from));
    return (k_cast){from, length, length > 0 ? v3_unit(v3_sub(to, from)) : v3(0, 1, 0)};
}

void cast_rays(ray_caster *c, const k_cast *rays, size_t count, k_cast_hit *hits) {
    c->failed = c->failed || !tracer_cast(c->tracer, rays, count, hits, c->err);
    for (size_t i = 0; c->failed && i < count; i++)
        hits[i] = (k_cast_hit){INFINITY, K_NONE};
}

k_cast_hit cast_ray(ray_caster *c, k_cast ray) {
    k_cast_hit hit = {0};
    cast_rays(c, &ray, 1, &hit);
    return hit;
}

vec3 level_direction(uint32_t number, uint32_t count) {
    float angle = 2 * PI_F * ((float)number + 0.3f) / (float)count; /* never along a wall that follows an axis */
    return v3(cosf(angle), 0, sinf(angle));
}

vec3 spiral_direction(uint32_t number, uint32_t count) {
    float y = 1 - (float)(2 * number + 1) / (float)count, ring = sqrtf(1 - y * y), angle = 2.3999632f * (float)number;
    return v3(ring * cosf(angle), y, ring * sinf(angle));
}
