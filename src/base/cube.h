/* Cube faces in the order +X, -X, +Y, -Y, +Z, -Z, framed as in Vulkan and Direct3D. */
#pragma once

#include "base/vec3.h"

/* Not of unit length. `u` runs from -1 at the left to 1, and `v` from -1 at the bottom to 1. */
static inline vec3 cube_direction(uint32_t face, float u, float v) {
    switch (face) {
    case 0:
        return v3(1, v, -u);
    case 1:
        return v3(-1, v, u);
    case 2:
        return v3(u, 1, -v);
    case 3:
        return v3(u, -1, v);
    case 4:
        return v3(u, v, 1);
    default:
        return v3(-u, v, -1);
    }
}

/* Through the centre of a texel of a face of `side` texels; rows count from the top. */
static inline vec3 cube_texel_direction(uint32_t face, uint32_t column, uint32_t row, uint32_t side) {
    return cube_direction(face, (float)(2 * column + 1) / (float)side - 1, 1 - (float)(2 * row + 1) / (float)side);
}

/* The inverse of cube_direction, for any direction but zero. */
static inline uint32_t cube_locate(vec3 d, vec2 *uv) {
    vec3 size = v3_abs(d);
    if (size.x >= size.y && size.x >= size.z) {
        *uv = v2(-d.z / d.x, d.y / size.x);
        return d.x < 0 ? 1 : 0;
    }
    if (size.y >= size.z) {
        *uv = v2(d.x / size.y, -d.z / d.y);
        return d.y < 0 ? 3 : 2;
    }
    *uv = v2(d.x / d.z, d.y / size.z);
    return d.z < 0 ? 5 : 4;
}
