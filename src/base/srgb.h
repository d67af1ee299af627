/* The sRGB transfer function, on values from 0 to 1. */
#pragma once

#include "base/vec3.h"

static inline float srgb_to_linear(float code) {
    return code <= 0.04045f ? code / 12.92f : powf((code + 0.055f) / 1.055f, 2.4f);
}

static inline float srgb_from_linear(float light) {
    return light <= 0.0031308f ? light * 12.92f : 1.055f * powf(light, 1.0f / 2.4f) - 0.055f;
}
