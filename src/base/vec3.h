/* Scalars and 3-vectors, for the host and the kernel alike. */
#pragma once

#include "base/compat.h"

#define PI_F 3.14159265358979f
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* A point, a direction or a linear RGB colour: 12 bytes on every device. */
typedef struct vec3 {
    float x, y, z;
} vec3;

typedef struct vec2 {
    float x, y;
} vec2;

K_INLINE float clampf(float x, float low, float high) { return minf(maxf(x, low), high); }
K_INLINE float saturate(float x) { return clampf(x, 0.0f, 1.0f); }
K_INLINE float mixf(float a, float b, float t) { return a + (b - a) * t; }
K_INLINE float squared(float x) { return x * x; }
K_INLINE float smooth_step(float from, float to, float x) {
    float t = saturate((x - from) / (to - from));
    return t * t * (3.0f - 2.0f * t);
}

K_INLINE vec2 v2(float x, float y) {
    vec2 v = {x, y};
    return v;
}
K_INLINE vec3 v3(float x, float y, float z) {
    vec3 v = {x, y, z};
    return v;
}
K_INLINE vec3 v3_all(float s) { return v3(s, s, s); }
K_INLINE vec3 v3_add(vec3 a, vec3 b) { return v3(a.x + b.x, a.y + b.y, a.z + b.z); }
K_INLINE vec3 v3_sub(vec3 a, vec3 b) { return v3(a.x - b.x, a.y - b.y, a.z - b.z); }
K_INLINE vec3 v3_mul(vec3 a, vec3 b) { return v3(a.x * b.x, a.y * b.y, a.z * b.z); }
K_INLINE vec3 v3_scale(vec3 a, float s) { return v3(a.x * s, a.y * s, a.z * s); }
K_INLINE vec3 v3_neg(vec3 a) { return v3(-a.x, -a.y, -a.z); }
/* a + b * s */
K_INLINE vec3 v3_madd(vec3 a, vec3 b, float s) { return v3_add(a, v3_scale(b, s)); }
K_INLINE vec3 v3_mix(vec3 a, vec3 b, float t) { return v3_madd(a, v3_sub(b, a), t); }
K_INLINE vec3 v3_min(vec3 a, vec3 b) { return v3(minf(a.x, b.x), minf(a.y, b.y), minf(a.z, b.z)); }
K_INLINE vec3 v3_max(vec3 a, vec3 b) { return v3(maxf(a.x, b.x), maxf(a.y, b.y), maxf(a.z, b.z)); }
K_INLINE vec3 v3_abs(vec3 a) { return v3(fabsf(a.x), fabsf(a.y), fabsf(a.z)); }
K_INLINE vec3 v3_saturate(vec3 a) { return v3(saturate(a.x), saturate(a.y), saturate(a.z)); }
K_INLINE float v3_dot(vec3 a, vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
K_INLINE vec3 v3_cross(vec3 a, vec3 b) {
    return v3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
}
K_INLINE float v3_length(vec3 a) { return sqrtf(v3_dot(a, a)); }
K_INLINE float v3_largest(vec3 a) { return maxf(a.x, maxf(a.y, a.z)); }
K_INLINE float v3_sum(vec3 a) { return a.x + a.y + a.z; }
K_INLINE float v3_axis(vec3 a, uint32_t axis) { return axis == 0 ? a.x : axis == 1 ? a.y : a.z; }
/* The zero vector stays zero. */
K_INLINE vec3 v3_unit(vec3 a) {
    float size = v3_length(a);
    return v3_scale(a, size > 0.0f ? 1.0f / size : 0.0f);
}
K_INLINE float luminance(vec3 rgb) { return 0.2126f * rgb.x + 0.7152f * rgb.y + 0.0722f * rgb.z; }

/* A right-handed orthonormal basis about a unit normal. */
typedef struct basis {
    vec3 tangent, bitangent, normal;
} basis;

K_INLINE basis basis_about(vec3 n) {
    float side = copysignf(1.0f, n.z), a = -1.0f / (side + n.z), b = n.x * n.y * a;
    basis frame = {v3(1.0f + side * n.x * n.x * a, side * b, -side * n.x), v3(b, side + n.y * n.y * a, -n.y), n};
    return frame;
}
K_INLINE vec3 basis_to_world(basis frame, vec3 v) {
    return v3_madd(v3_madd(v3_scale(frame.tangent, v.x), frame.bitangent, v.y), frame.normal, v.z);
}
K_INLINE vec3 basis_to_local(basis frame, vec3 v) {
    return v3(v3_dot(v, frame.tangent), v3_dot(v, frame.bitangent), v3_dot(v, frame.normal));
}

/* A unit vector as two signed 16-bit octahedral coordinates, x in the low half, folded where z < 0. */
K_INLINE uint32_t octahedral_pack(vec3 n) {
    float scale = 1.0f / maxf(v3_sum(v3_abs(n)), 1e-30f), x = n.x * scale, y = n.y * scale;
    float u = n.z < 0.0f ? (1.0f - fabsf(y)) * (x < 0.0f ? -1.0f : 1.0f) : x;
    float v = n.z < 0.0f ? (1.0f - fabsf(x)) * (y < 0.0f ? -1.0f : 1.0f) : y;
    int32_t low = (int32_t)(u * 32767.0f + copysignf(0.5f, u)), high = (int32_t)(v * 32767.0f + copysignf(0.5f, v));
    return ((uint32_t)low & 0xffffu) | (uint32_t)high << 16;
}
K_INLINE vec3 octahedral_unpack(uint32_t bits) {
    float x = (float)(int16_t)(bits & 0xffffu) * (1.0f / 32767.0f),
          y = (float)(int16_t)(bits >> 16) * (1.0f / 32767.0f);
    float z = 1.0f - fabsf(x) - fabsf(y), fold = maxf(-z, 0.0f);
    vec3 n = v3(x - copysignf(fold, x), y - copysignf(fold, y), z);
    return v3_scale(n, 1.0f / v3_length(n));
}
