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

/* The points i * (a, b) / N modulo 1, shifted at random for each `dimension`. For every power of two the first N
 * samples are such a lattice, whose points lie further apart than scrambled Sobol points do, so that an edge is less
 * noisy. The pairs that matter most also make one lattice together; the others are shuffled apart. The numbers come
 * from a search, bit by bit, for the least error on edges at each N, in squares stretched up to 6:1. */
K_INLINE vec2 k_sample_square(k_sampler sampler, uint32_t dimension) {
    uint32_t seed = k_hash_pair(sampler.sequence, dimension), step = sampler.reversed_index, a = 1u, b = 23391901u;
    if (dimension == K_DIM_COUNT + K_DIM_DIRECTION)
        a = 2941u, b = 15143511u;
    else if (dimension == 2 * K_DIM_COUNT + K_DIM_DIRECTION)
        a = 2991u, b = 16061101u;
    else if (dimension == K_DIM_COUNT + K_DIM_LIGHT || dimension == K_DIM_COUNT + K_DIM_SKY)
        a = 1711u, b = 14230445u;
    else if (dimension == K_DIM_CHOICES)
        a = 6481u, b = 7552083u;
    else if (dimension != K_DIM_DIRECTION)
        step = k_owen_reversed(step, k_scatter_bits(seed + 2u));
    return v2(k_unit_float(step * a + seed), k_unit_float(step * b + k_scatter_bits(seed + 1u)));
}

/* The first pair's b is 1 modulo 3, so that its points, moved by 0, 1 and 2 thirds, make one lattice of 3N. */
K_INLINE vec2 k_move_by_thirds(vec2 u, uint32_t thirds) {
    float x = u.x + (float)thirds * (1.0f / 3.0f), y = u.y + (float)thirds * (1.0f / 3.0f);
    return v2(x - floorf(x), y - floorf(y));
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
