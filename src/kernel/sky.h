/* The sky's radiance, and directions drawn toward its bright parts. */
#pragma once

#include "kernel/sampler.h"
#include "kernel/scene.h"

#define K_SUN_DISC_RADIUS 0.004675f

/* Where a direction falls in an equirectangular map, from 0 to 1 each way. */
K_INLINE vec2 k_sky_place(vec3 d) {
    return v2(saturate(0.5f + atan2f(d.x, -d.z) * (0.5f / PI_F)),
              saturate(atan2f(sqrtf(d.x * d.x + d.z * d.z), d.y) * (1.0f / PI_F)));
}

/* The four texels around a place. The map wraps from side to side, and its outer rows reach to the poles. */
typedef struct k_sky_taps {
    uint32_t left, right, above, below;
    float across, down;
} k_sky_taps;

K_INLINE k_sky_taps k_sky_taps_at(const k_scene *scene, vec2 place) {
    uint32_t width = scene->facts.sky_width, height = scene->facts.sky_height;
    float x = place.x * (float)width + 0.5f, y = place.y * (float)height + 0.5f;
    uint32_t right = (uint32_t)x, below = (uint32_t)y;
    k_sky_taps taps = {right ? right - 1 : width - 1, right < width ? right : 0, below ? below - 1 : 0,
                       MIN(below, height - 1),        x - (float)right,          y - (float)below};
    return taps;
}

K_INLINE vec3 k_sky_texel(const k_scene *scene, uint32_t map, vec2 place) {
    uint32_t width = scene->facts.sky_width, height = scene->facts.sky_height;
    k_sky_taps t = k_sky_taps_at(scene, place);
    K_GLOBAL const vec3 *top = scene->sky_texels + ((size_t)map * height + t.above) * width;
    K_GLOBAL const vec3 *bottom = scene->sky_texels + ((size_t)map * height + t.below) * width;
    return v3_mix(v3_mix(top[t.left], top[t.right], t.across), v3_mix(bottom[t.left], bottom[t.right], t.across),
                  t.down);
}

/* Remembers the last map read, since channels mostly share one. */
typedef struct k_sky_reader {
    vec2 place;
    uint32_t map;
    vec3 texel;
} k_sky_reader;

K_INLINE k_sky_reader k_sky_reader_at(vec2 place) {
    k_sky_reader reader = {place, K_NONE, {1.0f, 1.0f, 1.0f}};
    return reader;
}

K_INLINE vec3 k_sky_radiance(const k_scene *scene, k_sky_reader *reader, uint32_t channel) {
    K_GLOBAL const k_channel *light = &scene->channels[channel];
    if (!K_USES(scene, K_USES_SKY_MAP) || light->sky_map == K_NONE)
        return light->sky_tint;
    if (reader->map != light->sky_map) {
        reader->map = light->sky_map;
        reader->texel = k_sky_texel(scene, reader->map, reader->place);
    }
    return v3_mul(reader->texel, light->sky_tint);
}

/* The limb-darkened disc, which integrates to the sun's irradiance. */
K_INLINE vec3 k_sun_disc(K_GLOBAL const k_channel *light, vec3 direction) {
    vec3 off = v3_sub(direction, light->sun_direction);
    float inside = 1.0f - v3_dot(off, off) / squared(K_SUN_DISC_RADIUS);
    if (!light->sun_disc || inside <= 0.0f || light->sun_direction.y <= 0.0f)
        return v3_all(0.0f);
    return v3_scale(light->sun_irradiance, (0.4f + 0.6f * sqrtf(inside)) / (0.8f * PI_F * squared(K_SUN_DISC_RADIUS)));
}

K_INLINE K_GLOBAL const float *k_sky_row_sums(const k_scene *scene, uint32_t row) {
    return scene->sky_sums + scene->facts.sky_height + 1 + (size_t)row * (scene->facts.sky_width + 1);
}

K_INLINE float k_sky_chance_along(const k_scene *scene, uint32_t row, k_sky_taps t) {
    K_GLOBAL const float *sums = k_sky_row_sums(scene, row);
    return (scene->sky_sums[row + 1] - scene->sky_sums[row]) *
           mixf(sums[t.left + 1] - sums[t.left], sums[t.right + 1] - sums[t.right], t.across);
}

/* Of k_sample_sky(), per steradian. It is 0 over the dim parts, which bounces find well enough. */
K_INLINE float k_sky_density(const k_scene *scene, vec3 direction, vec2 place) {
    k_sky_taps t = k_sky_taps_at(scene, place);
    float chance = mixf(k_sky_chance_along(scene, t.above, t), k_sky_chance_along(scene, t.below, t), t.down);
    float sine = sqrtf(direction.x * direction.x + direction.z * direction.z);
    return chance * (float)scene->facts.sky_width * (float)scene->facts.sky_height /
           (2.0f * PI_F * PI_F * maxf(sine, 1e-8f));
}

/* The cell of `count` whose running sums hold `*u`, which becomes the place inside that cell. */
K_INLINE uint32_t k_find_cell(K_GLOBAL const float *sums, uint32_t count, float *u) {
    uint32_t low = 0;
    while (count > 1) {
        uint32_t step = count / 2;
        low += sums[low + step] <= *u ? step : 0;
        count -= step;
    }
    *u = (*u - sums[low]) / (sums[low + 1] - sums[low]);
    return low;
}

/* From -1 to 1, with density 1 - |x|. */
K_INLINE float k_sample_tent(float u) { return copysignf(1.0f - sqrtf(1.0f - fabsf(2.0f * u - 1.0f)), u - 0.5f); }

/* Picks a texel, and then a place under the tent over which filtering spreads it. So the density is filtered just as
 * the radiance is, and a sun of one texel gives every ray the same weight. */
K_INLINE vec3 k_sample_sky(const k_scene *scene, vec2 u, vec2 *place, float *density) {
    uint32_t row = k_find_cell(scene->sky_sums, scene->facts.sky_height, &u.y);
    uint32_t column = k_find_cell(k_sky_row_sums(scene, row), scene->facts.sky_width, &u.x);
    float x = ((float)column + 0.5f + k_sample_tent(u.x)) / (float)scene->facts.sky_width;
    float y = fabsf((float)row + 0.5f + k_sample_tent(u.y)) / (float)scene->facts.sky_height;
    *place = v2(x - floorf(x), minf(y, 2.0f - y));
    vec2 around = k_circle(place->x), down = k_circle(0.5f * place->y);
    vec3 direction = v3(-down.y * around.y, down.x, down.y * around.x);
    *density = k_sky_density(scene, direction, *place);
    return direction;
}
