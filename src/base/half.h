/* IEEE 754 half-precision numbers. */
#pragma once

#include "base/vec3.h"

#define HALF_MAX 65504.0f
enum { HALF_INFINITY = 0x7c00, HALF_SIGN = 0x8000 }; /* as bits */

/* Rounds to nearest, ties to even. Values past the range become the largest finite half, and NaN becomes 0. */
static inline uint16_t half_from_float(float value) {
    uint32_t sign = value < 0.0f ? 0x8000u : 0;
    float size = minf(maxf(fabsf(value), 0.0f), HALF_MAX);
    if (size < 0x1p-14f) /* adding 0.5 leaves a subnormal half's rounded digits at the bottom of the float */
        return (uint16_t)(sign | (float_bits(size + 0.5f) & 0x7ffu));
    uint32_t bits = float_bits(size) - ((127u - 15u) << 23);
    return (uint16_t)(sign | (bits + 0xfffu + (bits >> 13 & 1u)) >> 13);
}

/* Whether all are finite and, unless they may be, none is below zero. */
bool halves_are_sound(const uint16_t *halves, size_t count, bool may_be_negative);

static inline float half_to_float(uint16_t bits) {
    uint32_t size = bits & 0x7fffu, sign = (uint32_t)(bits & 0x8000u) << 16;
    float value = size < 0x400u    ? (float)size * 0x1p-24f
                  : size < 0x7c00u ? bits_float((size << 13) + ((127u - 15u) << 23))
                                   : bits_float(size << 13 | 0x7f800000u);
    return bits_float(float_bits(value) | sign);
}
