/* Random numbers addressed by element, sample and dimension, and the directions made from them. */
#pragma once

#include "base/vec3.h"

/* The pairs of random numbers that each vertex of a path has. */
enum k_dimension { K_DIM_DIRECTION, K_DIM_CHOICES, K_DIM_LIGHT, K_DIM_SKY, K_DIM_SUN, K_DIM_COUNT };

typedef struct k_sampler {
    uint32_t sequence;       /* from the element and the seed */
    uint32_t reversed_index; /* the sample's number, bits reversed */
} k_sampler;

K_INLINE uint32_t k_scatter_bits(uint32_t x) {
    x = (x ^ x >> 16) * 0x21f0aaadu;
    x = (x ^ x >> 15) * 0x735a2d97u;
    return x ^ x >> 15;
}

K_INLINE uint32_t k_hash_pair(uint32_t a, uint32_t b) { return k_scatter_bits(a ^ (b + 1u) * 0x9e3779b9u); }

K_INLINE float k_unit_float(uint32_t bits) { return (float)(bits >> 8) * 0x1p-24f; }

K_INLINE uint32_t k_reverse_bits(uint32_t x) {
    x = x >> 24 | (x >> 8 & 0xff00u) | (x << 8 & 0xff0000u) | x << 24;
    x = (x >> 4 & 0x0f0f0f0fu) | (x & 0x0f0f0f0fu) << 4;
    x = (x >> 2 & 0x33333333u) | (x & 0x33333333u) << 2;
    return (x >> 1 & 0x55555555u) | (x & 0x55555555u) << 1;
}

/* Each bit is flipped by the bits below it alone, which on reversed digits is Owen's scramble. */
K_INLINE uint32_t k_owen_reversed(uint32_t x, uint32_t seed) {
    x ^= x * 0x6c50b47eu;
    x = (x + seed) * (seed >> 15 | 1u);
    x ^= x * 0xb82f1e52u;
    return x ^ x * 0x8d22f6e4u;
}

K_INLINE k_sampler k_sampler_for(uint32_t element, uint32_t sample, uint32_t seed) {
    k_sampler sampler = {k_hash_pair(k_scatter_bits(seed), element), k_reverse_bits(sample)};
    return sampler;
}

/* Two-dimensional Sobol points, scrambled and shuffled apart for each `dimension`. */
K_INLINE vec2 k_sobol(k_sampler sampler, uint32_t dimension) {
    uint32_t seed = k_hash_pair(sampler.sequence, dimension), second_seed = k_scatter_bits(seed + 1u);
    uint32_t index = k_reverse_bits(k_owen_reversed(sampler.reversed_index, seed));
    uint32_t pascal = index ^ index >> 16; /* Sobol's second matrix is Pascal's triangle modulo 2 */
    pascal ^= pascal >> 8 & 0x00ff00ffu;
    pascal ^= pascal >> 4 & 0x0f0f0f0fu;
    pascal ^= pascal >> 2 & 0x33333333u;
    pascal ^= pascal >> 1 & 0x55555555u;
    return v2(k_unit_float(k_reverse_bits(k_owen_reversed(index, second_seed))),
              k_unit_float(k_reverse_bits(k_owen_reversed(pascal, k_scatter_bits(second_seed + 1u)))));
}

/* Unstratified bits, for choices that gain nothing from more. */
K_INLINE uint32_t k_random_bits(k_sampler sampler, uint32_t dimension) {
    return k_hash_pair(k_scatter_bits(sampler.sequence + sampler.reversed_index), dimension);
}

/* The point `turns` of the way round the unit circle, for turns from 0 to 1; good to 1e-7. */
K_INLINE vec2 k_circle(float turns) {
    float x = (turns - 0.5f) * PI_F, xx = x * x; /* half the angle, from the far side */
    float sine =
        x * (1.0f + xx * (-1.6666667e-1f +
                          xx * (8.3333310e-3f + xx * (-1.9840874e-4f + xx * (2.7525562e-6f + xx * -2.3889859e-8f)))));
    float cosine =
        1.0f + xx * (-0.5f + xx * (4.1666638e-2f + xx * (-1.3888378e-3f + xx * (2.4760495e-5f + xx * -2.6051615e-7f))));
    return v2(2.0f * sine * sine - 1.0f, -2.0f * sine * cosine);
}

/* Density 1 / (4 pi). The pole is +Y, so that the horizon falls between strata. */
K_INLINE vec3 k_sample_sphere(vec2 u) {
    float radius = 2.0f * sqrtf(u.x * (1.0f - u.x));
    vec2 around = k_circle(u.y);
    return v3(radius * around.x, 1.0f - 2.0f * u.x, radius * around.y);
}

/* About +Z, with density z / pi. */
K_INLINE vec3 k_sample_cosine(vec2 u) {
    float radius = sqrtf(u.x);
    vec2 around = k_circle(u.y);
    return v3(radius * around.x, radius * around.y, sqrtf(1.0f - u.x));
}

/* Evenly over the cone about `axis` whose half angle has cosine 1 - `spread`. */
K_INLINE vec3 k_sample_cone(vec3 axis, float spread, vec2 u) {
    float drop = u.x * spread, radius = sqrtf(drop * (2.0f - drop));
    vec2 around = k_circle(u.y);
    return basis_to_world(basis_about(axis), v3(radius * around.x, radius * around.y, 1.0f - drop));
}

/* The power heuristic's weight for the strategy of density `own`, which must be positive. */
K_INLINE float k_mis_weight(float own, float other) { return 1.0f / (1.0f + squared(other / own)); }
