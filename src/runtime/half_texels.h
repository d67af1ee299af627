/* Reading and blending RGBA texels of half floats. */
#pragma once

#include "base/half.h"

typedef struct rgba {
    vec3 rgb;
    float alpha;
} rgba;

/* `sum` + `texel` * `weight` */
static inline rgba rgba_add_texel(rgba sum, const uint16_t *texel, float weight) {
    vec3 rgb = v3(half_to_float(texel[0]), half_to_float(texel[1]), half_to_float(texel[2]));
    return (rgba){v3_madd(sum.rgb, rgb, weight), sum.alpha + half_to_float(texel[3]) * weight};
}

static inline void halves_mix(uint16_t *out, const uint16_t *from, const uint16_t *to, float share, size_t count) {
    if (share == 0) {
        memcpy(out, from, count * sizeof *out);
        return;
    }
    for (size_t i = 0; i < count; i++)
        out[i] = half_from_float(mixf(half_to_float(from[i]), half_to_float(to[i]), share));
}

/* One of the four texels around a place that is measured in texels from an image's corner. It may lie outside. */
typedef struct bilinear_tap {
    int32_t column, row;
    float weight;
} bilinear_tap;

static inline bilinear_tap bilinear_tap_at(vec2 place, int32_t corner) {
    float column = floorf(place.x - 0.5f) + (float)(corner & 1), row = floorf(place.y - 0.5f) + (float)(corner >> 1);
    return (bilinear_tap){(int32_t)column, (int32_t)row,
                          (1 - fabsf(place.x - 0.5f - column)) * (1 - fabsf(place.y - 0.5f - row))};
}
