/* Irradiance for any normal, from second-order harmonics: for those who bake probes and those who sample them. */
#pragma once

#include "base/clipping.h"

#include <kiln/read/probe_tree.h>

/* Red, green, blue and a spare; or any four lights. */
typedef float lanes4 __attribute__((vector_size(16)));
typedef int32_t lane_bits __attribute__((vector_size(16)));

static inline lanes4 lanes_all(float value) { return (lanes4){value, value, value, value}; }
static inline lanes4 lanes_select(lane_bits where, lanes4 a, lanes4 b) {
    return (lanes4)(((lane_bits)a & where) | ((lane_bits)b & ~where));
}
static inline lanes4 lanes_min(lanes4 a, lanes4 b) { return lanes_select(a < b, a, b); }
static inline lanes4 lanes_max(lanes4 a, lanes4 b) { return lanes_select(a > b, a, b); }
static inline lanes4 lanes_abs(lanes4 a) { return (lanes4)((lane_bits)a & INT32_MAX); }
static inline lanes4 lanes_sqrt(lanes4 a) { return (lanes4){sqrtf(a[0]), sqrtf(a[1]), sqrtf(a[2]), sqrtf(a[3])}; }

enum { TERMS = 9 };

/* Irradiance is the sum of these times the normal's 1, y, z, x, 2xy, 2yz, (3zz - 1) / 2, 2xz and xx - yy. */
typedef struct irradiance_terms {
    lanes4 terms[TERMS];
} irradiance_terms;

/* What turns radiance, integrated against 1, y, z, x, xy, yz, 3zz - 1, xz and xx - yy, into those terms. */
static const float TERMS_PER_MOMENT[TERMS] = {1 / 4.0f,   1 / 2.0f,  1 / 2.0f,   1 / 2.0f,  15 / 32.0f,
                                              15 / 32.0f, 5 / 32.0f, 15 / 32.0f, 15 / 64.0f};

static inline lanes4 second_order(const lanes4 *t, lanes4 x, lanes4 y, lanes4 z) {
    return 2 * (t[4] * x * y + (t[5] * y + t[7] * x) * z) + t[6] * (1.5f * z * z - 0.5f) + t[8] * (x * x - y * y);
}

/* Harmonics miss the sharp edge of a small light by 9% of it, and ring behind it. But the first order points at such a
 * light, and the second says how sharp it is, so what they cut off can be put back. */
static inline lanes4 sharpened_harmonics(const irradiance_terms *light, lanes4 linear, lanes4 quadratic) {
    const lanes4 *t = light->terms, zero = {0}, tiny = lanes_all(1e-15f);
    lanes4 smooth = t[0] + linear + quadratic;
    lanes4 slope = lanes_sqrt(t[1] * t[1] + t[2] * t[2] + t[3] * t[3]) + tiny, over_slope = 1 / slope;
    /* The light's strength as each order has it. They agree only for a point. */
    lanes4 first = 2 * slope,
           second = lanes_max(3.2f * second_order(t, t[3] * over_slope, t[1] * over_slope, t[2] * over_slope), zero);
    lanes4 strength = lanes_min(first, second), sharpness = strength / lanes_max(first, second);
    lanes4 cosine = linear * over_slope, cut_off = 0.5f * lanes_abs(cosine) - (3 + 15 * cosine * cosine) / 32;
    return smooth + strength * sharpness * sharpness * cut_off;
}

static inline lanes4 irradiance_from_orders(const irradiance_terms *light, lanes4 linear, lanes4 quadratic) {
    return lanes_max(sharpened_harmonics(light, linear, quadratic), lanes_all(0));
}

static inline lanes4 irradiance_facing(const irradiance_terms *light, vec3 normal) {
    const lanes4 *t = light->terms;
    return irradiance_from_orders(light, t[1] * normal.y + t[2] * normal.z + t[3] * normal.x,
                                  second_order(t, lanes_all(normal.x), lanes_all(normal.y), lanes_all(normal.z)));
}

enum { RANGE_BITS = 7, MOST_RANGE = (1 << RANGE_BITS) - 1, RANGE_STEPS = 32, SHAPE_STEPS = 127 };

static inline uint32_t packed_light(const kiln_packed_probe *probe) { return probe->tag >> RANGE_BITS; }

/* Of the first three lanes. Light past the range of half floats keeps its hue. */
static inline kiln_packed_probe probe_pack(const irradiance_terms *light, uint32_t light_number) {
    kiln_packed_probe packed;
    lanes4 mean = lanes_max(light->terms[0], lanes_all(0)), widest = {0};
    halves_from_rgb(v3(mean[0], mean[1], mean[2]), packed.mean);
    lanes4 over_mean = lanes_select(mean > 1e-20f, 1 / mean, lanes_all(0));
    for (int k = 1; k < TERMS; k++)
        widest = lanes_max(lanes_abs(light->terms[k] * over_mean), widest);
    float range = ceilf(clampf(RANGE_STEPS * v3_largest(v3(widest[0], widest[1], widest[2])), 1, MOST_RANGE));
    packed.tag = (uint16_t)(light_number << RANGE_BITS | (uint32_t)range);
    for (int k = 1; k < TERMS; k++) {
        lanes4 steps = light->terms[k] * over_mean * (RANGE_STEPS * SHAPE_STEPS / range);
        for (int c = 0; c < 3; c++)
            packed.shape[k - 1][c] = (int8_t)(clampf(steps[c], -SHAPE_STEPS, SHAPE_STEPS) + copysignf(0.5f, steps[c]));
    }
    return packed;
}

typedef float lanes8 __attribute__((vector_size(32)));

/* A sum of packed probes, in their own order, which takes three vectors where their terms would take eight. */
typedef struct probe_sum {
    lanes8 shape[3];
    lanes4 mean;
} probe_sum;

static inline lanes4 packed_mean(const kiln_packed_probe *probe) {
    lane_bits halves = {probe->mean[0], probe->mean[1], probe->mean[2], 0};
    return lanes_select(halves < 0x400, __builtin_convertvector(halves, lanes4) * 0x1p-24f,
                        (lanes4)((halves << 13) + ((127 - 15) << 23)));
}

static inline void probe_sum_add(probe_sum *sum, const kiln_packed_probe *probe, lanes4 weight) {
    lanes4 mean = packed_mean(probe) * weight, s = mean * (float)(probe->tag & MOST_RANGE);
    const lanes8 scales[3] = {__builtin_shufflevector(s, s, 0, 1, 2, 0, 1, 2, 0, 1),
                              __builtin_shufflevector(s, s, 2, 0, 1, 2, 0, 1, 2, 0),
                              __builtin_shufflevector(s, s, 1, 2, 0, 1, 2, 0, 1, 2)};
    sum->mean += mean;
    for (size_t i = 0; i < 3; i++) {
        typedef int32_t whole8 __attribute__((vector_size(32)));
        const int8_t *b = (const int8_t *)probe->shape + 8 * i;
        sum->shape[i] +=
            scales[i] * __builtin_convertvector((whole8){b[0], b[1], b[2], b[3], b[4], b[5], b[6], b[7]}, lanes8);
    }
}

/* The spare lane is 0. */
static inline irradiance_terms probe_sum_terms(const probe_sum *sum) {
    const float unit = 1.0f / (RANGE_STEPS * SHAPE_STEPS);
    const lanes4 units = {unit, unit, unit, 0};
    const lanes8 *s = sum->shape;
    return (irradiance_terms){{sum->mean, units * __builtin_shufflevector(s[0], s[0], 0, 1, 2, 3),
                               units * __builtin_shufflevector(s[0], s[0], 3, 4, 5, 6),
                               units * __builtin_shufflevector(s[0], s[1], 6, 7, 8, 9),
                               units * __builtin_shufflevector(s[1], s[1], 1, 2, 3, 4),
                               units * __builtin_shufflevector(s[1], s[1], 4, 5, 6, 7),
                               units * __builtin_shufflevector(s[1], s[2], 7, 8, 9, 10),
                               units * __builtin_shufflevector(s[2], s[2], 2, 3, 4, 5),
                               units * __builtin_shufflevector(s[2], s[2], 5, 6, 7, 7)}};
}

static inline irradiance_terms probe_unpack(const kiln_packed_probe *probe) {
    probe_sum sum = {0};
    probe_sum_add(&sum, probe, lanes_all(1));
    return probe_sum_terms(&sum);
}
