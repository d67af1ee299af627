#include "init/rays.h"

enum { SCALED_AT_ONCE = 256 };

void caster_set_metre(ray_caster *c, float metre) {
    c->detail = (bounds){v3_scale(c->detail.min, c->metre / metre), v3_scale(c->detail.max, c->metre / metre)};
    c->limits = bounds_grown(c->detail, 0.5f + 0.01f * v3_largest(bounds_size(c->detail)));
    c->metre = metre;
}

bool caster_open(ray_caster *c, const world *w, bounds detail, kiln_error *err) {
    *c = (ray_caster){w, 1, detail, .cpu = device_open("cpu", 0, NULL, err), .err = err};
    caster_set_metre(c, 1);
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

static bool cast_scaled(ray_caster *c, const k_cast *rays, size_t count, k_cast_hit *hits) {
    k_cast scaled[SCALED_AT_ONCE];
    for (size_t first = 0; first < count; first += SCALED_AT_ONCE) {
        size_t taken = MIN(count - first, SCALED_AT_ONCE);
        for (size_t i = 0; i < taken; i++) {
            const k_cast *ray = &rays[first + i];
            scaled[i] = (k_cast){v3_scale(ray->origin, c->metre), ray->reach * c->metre, ray->direction};
        }
        if (!tracer_cast(c->tracer, scaled, taken, hits + first, c->err))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        hits[i].distance /= c->metre;
    return true;
}

void cast_rays(ray_caster *c, const k_cast *rays, size_t count, k_cast_hit *hits) {
    c->failed = c->failed || !(c->metre == 1 ? tracer_cast(c->tracer, rays, count, hits, c->err)
                                             : cast_scaled(c, rays, count, hits));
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
