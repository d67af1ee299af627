/* RGBA texels of half floats, as the exports make them. */
#pragma once

#include "base/half.h"

static inline vec3 texel_rgb(const uint16_t *texel) {
    return v3(half_to_float(texel[0]), half_to_float(texel[1]), half_to_float(texel[2]));
}

static inline void texel_store(uint16_t *texel, vec3 rgb, float alpha) {
    texel[0] = half_from_float(rgb.x);
    texel[1] = half_from_float(rgb.y);
    texel[2] = half_from_float(rgb.z);
    texel[3] = half_from_float(alpha);
}
