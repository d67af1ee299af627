/* Value noise that fades to its mean where it is finer than the area being shaded. */
#pragma once

#include "kernel/sampler.h"

/* One copy in the compiled kernel, however many patterns call it. */
#define K_OUTLINED static __attribute__((noinline, unused))

#define K_NOISE_STEP_X 0x8da6b343u
#define K_NOISE_STEP_Y 0xd8163841u
#define K_NOISE_STEP_Z 0xcb1ab31fu

K_INLINE float k_lattice_value(uint32_t key) { return k_unit_float(k_scatter_bits(key)); }

/* The clamp keeps the conversion defined however far out the point lies. */
K_INLINE uint32_t k_lattice_index(float whole) { return (uint32_t)(int32_t)clampf(whole, -2e9f, 2e9f); }

K_INLINE uint32_t k_lattice_key(vec3 cell) {
    return k_lattice_index(cell.x) * K_NOISE_STEP_X + k_lattice_index(cell.y) * K_NOISE_STEP_Y +
           k_lattice_index(cell.z) * K_NOISE_STEP_Z + 0x9e3779b9u;
}

K_INLINE vec3 k_lattice_cell(vec3 q) { return v3(floorf(q.x), floorf(q.y), floorf(q.z)); }

/* How much of a pattern survives a footprint that spans `cells` of its cells. */
K_INLINE float k_detail_kept(float cells) { return 1.0f - smooth_step(0.5f, 1.5f, cells); }

/* From 0 to 1 with a mean of 1/2, in cells of side 1. A vec3 argument would make a slow trip through memory. */
VECTOR_CLONES K_OUTLINED float k_whole_noise(float x, float y, float z) {
    vec3 q = v3(x, y, z), cell = k_lattice_cell(q), t = v3_sub(q, cell);
    t = v3_mul(v3_mul(t, t), v3_madd(v3_all(3.0f), t, -2.0f));
    uint32_t key = k_lattice_key(cell);
    float edges[4];
    for (uint32_t i = 0; i < 4; i++) {
        uint32_t start = key + (i & 1u) * K_NOISE_STEP_Y + (i >> 1) * K_NOISE_STEP_Z;
        edges[i] = mixf(k_lattice_value(start), k_lattice_value(start + K_NOISE_STEP_X), t.x);
    }
    return mixf(mixf(edges[0], edges[1], t.y), mixf(edges[2], edges[3], t.y), t.z);
}

K_INLINE float k_noise(vec3 q, float kept) {
    return kept > 0.0f ? mixf(0.5f, k_whole_noise(q.x, q.y, q.z), kept) : 0.5f;
}

/* A place to read noise at, and the width of the area that it stands for, in the same units. */
typedef struct k_spot {
    vec3 at;
    float width;
} k_spot;

K_INLINE float k_spot_kept(k_spot spot, float frequency) { return k_detail_kept(spot.width * fabsf(frequency)); }

K_INLINE float k_noise_at(k_spot spot, float frequency) {
    return k_noise(v3_scale(spot.at, frequency), k_spot_kept(spot, frequency));
}

K_INLINE float k_noise_pair(k_spot spot, float first, float second) {
    return 0.6f * k_noise_at(spot, first) + 0.4f * k_noise_at(spot, second);
}

/* Octaves with weights 1/2, 1/4 and so on, not normalised. `cells` is the footprint in the first octave's cells. */
K_INLINE float k_octaves(vec3 q, float cells, uint32_t count) {
    float sum = 0.0f, weight = 0.5f;
    for (uint32_t i = 0; i < count; i++) {
        sum += weight * k_noise(q, k_detail_kept(cells));
        q = v3_madd(v3(1.7f, 9.2f, 3.1f), q, 2.03f);
        cells *= 2.03f;
        weight *= 0.5f;
    }
    return sum;
}

/* The slope per cell, by differences 0.7 cells wide. */
K_INLINE vec3 k_noise_slope(k_spot spot, float frequency) {
    vec3 slope = v3_all(0.0f), q = v3_scale(spot.at, frequency), step = v3(1.0f, 0.0f, 0.0f);
    float kept = k_spot_kept(spot, frequency);
    for (uint32_t i = 0; i < 6 && kept > 0.0f; i++) {
        slope = v3_madd(slope, step, k_noise(v3_madd(q, step, 0.35f), kept));
        step = v3(-step.z, step.x, step.y); /* +X, +Y, +Z, -X, -Y, -Z */
    }
    return v3_scale(slope, 1.0f / 0.7f);
}
