/* What loops over many points share: maths without branches or library calls, which the compiler can vectorise and
 * which gives the same bits on every machine. */
#pragma once

#include "base/vec3.h"

/* The iterations of the next loop are independent. */
#define EACH_LANE _Pragma("omp simd")

/* To the nearest integer, for sizes under 2^22. */
static inline float nearest_integer(float x) { return (x + 0x1.8p23f) - 0x1.8p23f; }

static inline float lane_floor(float x) {
    float size = fabsf(x), whole = copysignf(size < 0x1p23f ? (size + 0x1p23f) - 0x1p23f : size, x);
    return whole > x ? whole - 1 : whole;
}

/* (-1)^flips * sin(x - half_turns * pi), where that difference is at most a quarter turn. */
static inline float reduced_sine(float x, float half_turns, float flips) {
    float r = ((x - half_turns * 3.140625f) - half_turns * 9.67502594e-4f) - half_turns * 1.50995799e-7f;
    r = clampf(r, -1.6f, 1.6f);
    float q = r * r, tail = 1.0f / 362880 + q * (-1.0f / 39916800 + q * (1.0f / 6227020800.0f));
    float sine = r + r * q * (-1.0f / 6 + q * (1.0f / 120 + q * (-1.0f / 5040 + q * tail)));
    return bits_float(float_bits(clampf(sine, -1, 1)) ^ float_bits(flips + 0x1.8p23f) << 31);
}

static inline float lane_sin(float x) {
    float half_turns = nearest_integer(x * (1 / PI_F));
    return reduced_sine(x, half_turns, half_turns);
}

static inline float lane_cos(float x) {
    float half_turns = nearest_integer(x * (1 / PI_F) + 0.5f);
    return reduced_sine(x, half_turns - 0.5f, half_turns);
}

/* Gives 0 below 2^-125, and stops growing just under 2^128. */
static inline float lane_exp2(float x) {
    float held = clampf(x, -125, 127.4f), whole = nearest_integer(held), r = (held - whole) * 0.693147181f;
    float tail = 1.0f / 24 + r * (1.0f / 120 + r * (1.0f / 720 + r * (1.0f / 5040)));
    float series = 1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * tail)));
    return x < -125 ? 0 : series * bits_float((uint32_t)((int32_t)whole + 127) << 23);
}

/* Of the size of `x`; zero gives -127. */
static inline float lane_log2(float x) {
    uint32_t bits = float_bits(x) & 0x7fffffffu, exponent = (bits + 0x004afb0du) >> 23; /* splits at sqrt(2) */
    float mantissa = bits_float(bits - ((exponent - 127) << 23)), z = (mantissa - 1) / (mantissa + 1), q = z * z;
    float series = z * (2 + q * (2.0f / 3 + q * (2.0f / 5 + q * (2.0f / 7 + q * (2.0f / 9)))));
    return (float)((int32_t)exponent - 127) + series * 1.44269504f;
}

/* A negative base with a fractional power gives 0. */
static inline float lane_pow(float base, float power) {
    float size = lane_exp2(power * lane_log2(base)), half = 0.5f * power;
    float sign = lane_floor(power) != power ? 0.0f : lane_floor(half) != half ? -1.0f : 1.0f;
    size = base < 0 ? size * sign : size;
    return base == 0 && power > 0 ? 0 : size;
}

static inline float lane_atan2(float y, float x) {
    float small = minf(fabsf(x), fabsf(y)), large = maxf(maxf(fabsf(x), fabsf(y)), 1e-37f);
    bool past_eighth = small > 0.41421356f * large;
    float z = (past_eighth ? small - large : small) / (past_eighth ? small + large : large), q = z * z;
    float tail = 1.0f / 9 + q * (-1.0f / 11 + q * (1.0f / 13 + q * (-1.0f / 15)));
    float angle = z + z * q * (-1.0f / 3 + q * (1.0f / 5 + q * (-1.0f / 7 + q * tail)));
    angle = past_eighth ? angle + PI_F / 4 : angle;
    angle = fabsf(y) > fabsf(x) ? PI_F / 2 - angle : angle;
    return copysignf(x < 0 ? PI_F - angle : angle, y);
}

/* Every bit of the result depends on every bit of `x`. */
static inline uint32_t scramble(uint32_t x) {
    x = (x ^ x >> 16) * 0x9e3779b1u;
    x = (x ^ x >> 15) * 0x85ebca77u;
    return x ^ x >> 16;
}

/* From 0 up to, but not including, 1. */
static inline float unit_from_bits(uint32_t bits) { return (float)(int32_t)(bits >> 8) * 0x1p-24f; }
