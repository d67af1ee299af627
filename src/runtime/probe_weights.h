/* How much each probe around a point counts. All lengths are in grid spacings, from the grid's first probe.
 * The loops run over the eight corners of a cell, in a form that compilers turn into vector code. */
#pragma once

#include "artifact/distance_map.h"

enum { CORNERS = 8, MOST_SETS_AROUND = 4 * 4 * 4 / CORNERS };

#define AROUND_RADIUS 1.75f /* at most 2 */

#define MAP_LIFT 0.04f        /* visibility is asked this far off the surface */
#define MAP_FADE_DEPTH 0.08f  /* a point this far behind a plane is wholly hidden by it */
#define MAP_HIDDEN_SHARE 0.2f /* samples with this much of the bilinear weight suffice to hide a point */

typedef float float8 __attribute__((vector_size(32)));
typedef int32_t integer8 __attribute__((vector_size(32)));

/* Eight probes: the corners of a cell, or some of those around it. */
typedef struct corner_set {
    uint32_t index[CORNERS];
    float weight[CORNERS];
    float x[CORNERS], y[CORNERS], z[CORNERS]; /* from the probe to the point */
} corner_set;

static inline vec3 cell_of(vec3 on_grid) {
    return v3((float)(int32_t)on_grid.x, (float)(int32_t)on_grid.y, (float)(int32_t)on_grid.z);
}

static const float8 CORNER_X = {0, 1, 0, 1, 0, 1, 0, 1}, CORNER_Y = {0, 0, 1, 1, 0, 0, 1, 1},
                    CORNER_Z = {0, 0, 0, 0, 1, 1, 1, 1};

/* Built in registers: loading a vector that was just stored piece by piece stalls the processor. */
#define EACH_CORNER(p, f)                                                                                              \
    { (p)[0]->f, (p)[1]->f, (p)[2]->f, (p)[3]->f, (p)[4]->f, (p)[5]->f, (p)[6]->f, (p)[7]->f }

/* `on_grid` lies in the volume, and picks the cell and the trilinear weights. Disabled probes weigh nothing. Returns
 * the corners whose maps may hide that part of the cell, as bits. */
static inline uint32_t find_corners(corner_set *c, const kiln_probe *p[CORNERS], const kiln_probes *volume,
                                    vec3 on_grid) {
    const float8 X = CORNER_X, Y = CORNER_Y, Z = CORNER_Z;
    const uint32_t *dims = volume->grid.dims;
    vec3 cell = cell_of(on_grid), share = v3_sub(on_grid, cell);
    uint32_t x = (uint32_t)cell.x, y = (uint32_t)cell.y, z = (uint32_t)cell.z, first = (z * dims[1] + y) * dims[0] + x;
    uint32_t next_x = x + 1 < dims[0], next_y = (y + 1 < dims[1]) * dims[0];
    uint32_t next_z = (z + 1 < dims[2]) * dims[0] * dims[1], open = 0;
    uint32_t eighth = (share.x >= 0.5f) + 4 * (share.y >= 0.5f) + 16 * (share.z >= 0.5f);
#pragma GCC unroll 8
    for (int i = 0; i < CORNERS; i++) {
        c->index[i] = first + (i & 1 ? next_x : 0) + (i & 2 ? next_y : 0) + (i & 4 ? next_z : 0);
        p[i] = &volume->probes[c->index[i]];
        open |= (uint32_t)(p[i]->open_blocks >> eighth >> ((i & 1 ? 0 : 2) + (i & 2 ? 0 : 8) + (i & 4 ? 0 : 32)) & 1)
                << i;
    }
    float8 weight = __builtin_convertvector((integer8)EACH_CORNER(p, enabled), float8);
    weight *= (1 - X + (2 * X - 1) * share.x) * (1 - Y + (2 * Y - 1) * share.y) * (1 - Z + (2 * Z - 1) * share.z);
    memcpy(c->weight, &weight, sizeof weight);
    return open ^ UINT8_MAX;
}

/* `within` is the point, from the cell's first corner. */
static inline void aim_from_corners(corner_set *c, const kiln_probe *const p[CORNERS], vec3 within) {
    float8 from_x = (within.x - CORNER_X) - (float8)EACH_CORNER(p, offset[0]);
    float8 from_y = (within.y - CORNER_Y) - (float8)EACH_CORNER(p, offset[1]);
    float8 from_z = (within.z - CORNER_Z) - (float8)EACH_CORNER(p, offset[2]);
    memcpy(c->x, &from_x, sizeof from_x);
    memcpy(c->y, &from_y, sizeof from_y);
    memcpy(c->z, &from_z, sizeof from_z);
}

/* The four layers of probes nearest to a coordinate: the first, and each one's squared distance in search radii. */
typedef struct layers {
    uint32_t first;
    float apart[4];
} layers;

static inline layers layers_near(float on_grid, uint32_t dim) {
    layers near = {MAX((uint32_t)on_grid, 1) - 1};
    for (uint32_t i = 0; i < 4; i++)
        near.apart[i] = near.first + i < dim ? squared(((float)(near.first + i) - on_grid) / AROUND_RADIUS) : 1;
    return near;
}

/* The enabled probes near `on_grid`, whose weights fall smoothly to 0 at AROUND_RADIUS. Returns how many sets. */
static inline uint32_t find_probes_around(corner_set sets[MOST_SETS_AROUND], const kiln_probes *volume, vec3 on_grid,
                                          vec3 point) {
    const uint32_t *dims = volume->grid.dims;
    layers xs = layers_near(on_grid.x, dims[0]), ys = layers_near(on_grid.y, dims[1]),
           zs = layers_near(on_grid.z, dims[2]);
    float closeness[64];
    for (int row = 0; row < 16; row++)
        for (int x = 0; x < 4; x++)
            closeness[4 * row + x] = (1 - zs.apart[row / 4] - ys.apart[row % 4]) - xs.apart[x];
    uint32_t within_reach[2] = {0}, count = 0;
    for (int half = 0; half < 2; half++)
        for (uint32_t k = 0; k < 32; k++)
            within_reach[half] |= (uint32_t)(closeness[32 * half + k] > 0) << k;
    for (uint64_t left = (uint64_t)within_reach[1] << 32 | within_reach[0]; left; left &= left - 1) {
        uint32_t k = (uint32_t)__builtin_ctzll(left), x = xs.first + k % 4, y = ys.first + k / 4 % 4,
                 z = zs.first + k / 16;
        uint32_t index = (z * dims[1] + y) * dims[0] + x, i = count % CORNERS;
        const kiln_probe *probe = &volume->probes[index];
        corner_set *c = &sets[count / CORNERS];
        c->index[i] = index;
        c->weight[i] = squared(closeness[k]);
        c->x[i] = point.x - (float)x - probe->offset[0];
        c->y[i] = point.y - (float)y - probe->offset[1];
        c->z[i] = point.z - (float)z - probe->offset[2];
        count += probe->enabled; /* otherwise the next one takes its place */
    }
    for (corner_set *last = &sets[count / CORNERS]; count % CORNERS; count++) {
        uint32_t i = count % CORNERS;
        last->index[i] = last->index[0];
        last->weight[i] = last->x[i] = last->y[i] = last->z[i] = 0;
    }
    return count / CORNERS;
}

/* Arithmetic in place of comparisons, which compilers would turn into branches. */
static inline float one_unless_negative(float x) { return 0.5f + copysignf(0.5f, x); }
static inline float twice_positive_part(float x) { return x + fabsf(x); }
/* 2 * saturate(x) - 1 */
static inline float signed_saturate(float x) { return fabsf(x) - fabsf(x - 1); }

/* From -1 where the point is in front to 1 where it is wholly hidden. `plane` is a kiln_surface_plane's four bytes, and
 * `point` and `slack` are scaled so that the fade takes one unit. */
static inline float hidden_by_plane(uint32_t plane, vec3 point, float slack) {
    vec3 normal = v3((float)((int32_t)(plane << 24) >> 24), (float)((int32_t)(plane << 16) >> 24),
                     (float)((int32_t)(plane << 8) >> 24));
    float distance = (float)(int32_t)(plane >> 24) * (1 / (PLANE_DISTANCE_UNIT * MAP_FADE_DEPTH)) + slack;
    return signed_saturate(v3_dot(normal, point) - distance);
}

/* The four samples around a point in each probe's map. */
typedef struct map_taps {
    uint32_t upper[CORNERS][2], lower[CORNERS][2];
    float right[CORNERS], down[CORNERS];
} map_taps;

/* Only the probes in the bits of `wanted` are looked up; the others get planes that hide nothing. */
static inline void tap_maps(map_taps *taps, const corner_set *c, const kiln_probes *volume, uint32_t wanted) {
    static const kiln_distance_map BLANK;
    enum { LAST_CELL = (5 * MAP_SIDE + MAP_CELLS - 1) * MAP_SIDE + MAP_CELLS - 1 };
    uint32_t first[CORNERS];
    for (int i = 0; i < CORNERS; i++) { /* cube_locate(), without branches */
        float x = c->x[i], y = c->y[i], z = c->z[i];
        float on_x = one_unless_negative(fabsf(x) - fabsf(y)) * one_unless_negative(fabsf(x) - fabsf(z));
        float on_y = one_unless_negative(fabsf(y) - fabsf(z)) * (1 - on_x), on_z = 1 - on_x - on_y;
        float major = on_x * x + on_y * y + on_z * z, side = copysignf(1, major);
        float u = (on_z * x - on_x * z) * side + on_y * x, v = (1 - on_y) * y - on_y * z * side;
        float scale = 0.49999f * MAP_CELLS / (fabsf(major) + 1e-20f); /* just short of the last sample */
        float column = 0.5f * MAP_CELLS + u * scale, row = 0.5f * MAP_CELLS - v * scale;
        float face = 2 * on_y + 4 * on_z + (0.5f - 0.5f * side);
        uint32_t cell = ((uint32_t)(int32_t)face * MAP_SIDE + (int32_t)row) * MAP_SIDE + (int32_t)column;
        first[i] = MIN(cell, (uint32_t)LAST_CELL);
        taps->right[i] = column - (float)(int32_t)column;
        taps->down[i] = row - (float)(int32_t)row;
    }
    for (int i = 0; i < CORNERS; i++) {
        const kiln_distance_map *maps[2] = {&BLANK, &volume->distance_maps[volume->probes[c->index[i]].distance_map]};
        const uint8_t *map = (const uint8_t *)maps[wanted >> i & 1];
        memcpy(taps->upper[i], map + sizeof(kiln_surface_plane) * first[i], sizeof taps->upper[i]);
        memcpy(taps->lower[i], map + sizeof(kiln_surface_plane) * (first[i] + (size_t)MAP_SIDE), sizeof taps->lower[i]);
    }
}

/* Each tap says whether the point lies more than `slack` behind its surface. */
static inline void weigh_by_taps(float *restrict weights, const corner_set *c, const map_taps *taps, float slack) {
    const uint32_t(*upper)[2] = taps->upper, (*lower)[2] = taps->lower;
    const float *right = taps->right, *down = taps->down;
    slack *= 1 / MAP_FADE_DEPTH;
    for (int i = 0; i < CORNERS; i++) {
        vec3 r = v3_scale(v3(c->x[i], c->y[i], c->z[i]), 1 / (PLANE_NORMAL_UNIT * MAP_FADE_DEPTH));
        float above = mixf(hidden_by_plane(upper[i][0], r, slack), hidden_by_plane(upper[i][1], r, slack), right[i]);
        float below = mixf(hidden_by_plane(lower[i][0], r, slack), hidden_by_plane(lower[i][1], r, slack), right[i]);
        float hidden = 0.5f + 0.5f * mixf(above, below, down[i]);
        weights[i] = c->weight[i] * squared(twice_positive_part(0.5f - hidden * (0.5f / MAP_HIDDEN_SHARE)));
    }
}

/* Drops the probes that are behind the surface. */
static inline void weigh_by_side(float *restrict weights, const corner_set *c, vec3 normal) {
    for (int i = 0; i < CORNERS; i++)
        weights[i] *= saturate(4 * (MAP_LIFT - v3_dot(normal, v3(c->x[i], c->y[i], c->z[i]))));
}

/* Probes behind the surface count less. `to_surface` leads from the corners' point back to the surface. */
static inline void weigh_by_facing(corner_set *c, vec3 normal, vec3 to_surface) {
    for (int i = 0; i < CORNERS; i++) {
        vec3 toward = v3_neg(v3_add(v3(c->x[i], c->y[i], c->z[i]), to_surface));
        float wrapped = 0.5f + 0.5f * v3_dot(normal, toward) / maxf(v3_length(toward), 1e-20f);
        c->weight[i] *= wrapped * wrapped * wrapped;
    }
}

/* Schema 2: Chebyshev's bound on the chance that the surface is farther than the point. */
static inline void weigh_by_moments(corner_set *c, const kiln_probes *volume) {
    float mean[CORNERS], square[CORNERS];
    for (int i = 0; i < CORNERS; i++) {
        const kiln_probe *probe = &volume->probes[c->index[i]];
        int x = c->x[i] < 0, y = 2 + (c->y[i] < 0), z = 4 + (c->z[i] < 0);
        vec3 share = v3(squared(c->x[i]), squared(c->y[i]), squared(c->z[i]));
        const float *first = probe->mean_distance, *second = probe->mean_square_distance;
        mean[i] = v3_dot(share, v3(first[x], first[y], first[z]));
        square[i] = v3_dot(share, v3(second[x], second[y], second[z]));
    }
    for (int i = 0; i < CORNERS; i++) {
        float length_squared = maxf(squared(c->x[i]) + squared(c->y[i]) + squared(c->z[i]), 1e-20f);
        float depth = mean[i] / length_squared, variance = maxf(square[i] / length_squared - squared(depth), 0.01f);
        float beyond = maxf(sqrtf(length_squared) - depth - 0.1f, 0);
        c->weight[i] *= squared(variance / (variance + squared(beyond)));
    }
}

/* Schema 1: one distance along each axis. */
static inline void weigh_by_axis_distances(corner_set *c, const kiln_probes *volume) {
    for (int i = 0; i < CORNERS; i++) {
        const float *distance = volume->probes[c->index[i]].mean_distance, r[3] = {c->x[i], c->y[i], c->z[i]};
        float length = v3_length(v3(r[0], r[1], r[2])), seen = 0;
        for (int axis = 0; axis < 3; axis++)
            seen += squared(r[axis]) * saturate(distance[2 * axis + (r[axis] < 0)] + 0.25f - length);
        c->weight[i] *= length * volume->grid.spacing > 1e-6f ? seen / squared(length) : 1;
    }
}
