/* Three 9-bit mantissas that share a 5-bit exponent: Vulkan's E5B9G9R9_UFLOAT_PACK32, red in the lowest bits. */
#pragma once

#include "base/clipping.h"

#define RGB9E5_MAX 65408.0f

/* What one step of a mantissa is worth: 2^(exponent - 24). */
static inline float rgb9e5_step(uint32_t exponent) { return bits_float((exponent + 127 - 24) << 23); }

/* Halves round up. Adding 0.5 before truncating would round twice. */
static inline uint32_t rgb9e5_mantissa(float value, uint32_t exponent) {
    float half_steps = value * bits_float((127 + 25 - exponent) << 23);
    return (uint32_t)((int32_t)half_steps + 1) >> 1;
}

/* Rounds to nearest. A colour past RGB9E5_MAX keeps its hue. Negative channels and NaN become 0, and black is all
 * zeros. */
static inline uint32_t rgb9e5_pack(vec3 rgb) {
    vec3 c = v3_min(dimmed_to(v3_max(rgb, v3_all(0)), RGB9E5_MAX), v3_all(RGB9E5_MAX));
    float largest = v3_largest(c);
    uint32_t exponent = MAX(float_bits(largest) >> 23, 127u - 16) - (127 - 16);
    exponent += rgb9e5_mantissa(largest, exponent) >> 9;
    return rgb9e5_mantissa(c.x, exponent) | rgb9e5_mantissa(c.y, exponent) << 9 | rgb9e5_mantissa(c.z, exponent) << 18 |
           exponent << 27;
}

static inline vec3 rgb9e5_unpack(uint32_t bits) {
    return v3_scale(v3((float)(bits & 511), (float)(bits >> 9 & 511), (float)(bits >> 18 & 511)),
                    rgb9e5_step(bits >> 27));
}
