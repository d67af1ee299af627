/* How much each probe around a point counts. All lengths are in grid spacings, from the grid's first probe.
 * The loops run over the eight corners of a cell, in a form that compilers turn into vector code. */
#pragma once

#include "artifact/distance_map.h"

enum { CORNERS = 8 };

#define MAP_LIFT 0.04f        /* visibility is asked this far off the surface */
#define MAP_FADE_DEPTH 0.08f  /* a point this far behind a plane is wholly hidden by it */
#define MAP_HIDDEN_SHARE 0.2f /* samples with this much of the bilinear weight suffice to hide a point */

typedef struct corner_set {
    uint32_t index[CORNERS];
    float weight[CORNERS];
    float x[CORNERS], y[CORNERS], z[CORNERS]; /* from the probe to the point */
} corner_set;

static const float CORNER_X[CORNERS] = {0, 1, 0, 1, 0, 1, 0, 1}, CORNER_Y[CORNERS] = {0, 0, 1, 1, 0, 0, 1, 1},
                   CORNER_Z[CORNERS] = {0, 0, 0, 0, 1, 1, 1, 1};

static inline int32_t clamp_step(int32_t step, uint32_t dim) {
    return step < 0 ? 0 : MIN(step, (int32_t)(MIN(dim, (uint32_t)INT32_MAX) - 1));
}

/* Finds the probes of the cell whose lowest corner is `cell`, and drops the weight of those that are disabled. A corner
 * off the grid gets some probe on it, and must come with a weight of 0. */
static inline void locate_corners(corner_set *c, const kiln_probes *volume, vec3 cell, vec3 point) {
    const uint32_t *dims = volume->grid.dims;
    for (int i = 0; i < CORNERS; i++) {
        uint32_t x = (uint32_t)clamp_step((int32_t)(cell.x + CORNER_X[i]), dims[0]),
                 y = (uint32_t)clamp_step((int32_t)(cell.y + CORNER_Y[i]), dims[1]),
                 z = (uint32_t)clamp_step((int32_t)(cell.z + CORNER_Z[i]), dims[2]);
        c->index[i] = (z * dims[1] + y) * dims[0] + x;
    }
    vec3 within = v3_sub(point, cell);
    for (int i = 0; i < CORNERS; i++) {
        const kiln_probe *probe = &volume->probes[c->index[i]];
        c->weight[i] = probe->enabled ? c->weight[i] : 0;
        c->x[i] = within.x - CORNER_X[i] - probe->offset[0];
        c->y[i] = within.y - CORNER_Y[i] - probe->offset[1];
        c->z[i] = within.z - CORNER_Z[i] - probe->offset[2];
    }
}

static inline void weigh_trilinear(corner_set *c, vec3 within) {
    for (int i = 0; i < CORNERS; i++)
        c->weight[i] =
            fabsf(1 - CORNER_X[i] - within.x) * fabsf(1 - CORNER_Y[i] - within.y) * fabsf(1 - CORNER_Z[i] - within.z);
}

/* Falls smoothly to 0 at two spacings from `point`. */
static inline void weigh_by_ball(corner_set *c, const kiln_probe_grid *grid, vec3 cell, vec3 point) {
    for (int i = 0; i < CORNERS; i++) {
        vec3 at = v3_add(cell, v3(CORNER_X[i], CORNER_Y[i], CORNER_Z[i])), apart = v3_sub(at, point);
        bool on_grid = (at.x >= 0) & (at.y >= 0) & (at.z >= 0) & (at.x < (float)grid->dims[0]) &
                       (at.y < (float)grid->dims[1]) & (at.z < (float)grid->dims[2]);
        c->weight[i] = on_grid ? squared(maxf(1 - v3_dot(apart, apart) / 4, 0)) : 0;
    }
}

/* `plane` is a kiln_surface_plane's four bytes. */
static inline float hidden_by_plane(uint32_t plane, float x, float y, float z, float slack) {
    float along = (float)((int32_t)(plane << 24) >> 24) * x + (float)((int32_t)(plane << 16) >> 24) * y +
                  (float)((int32_t)(plane << 8) >> 24) * z;
    return saturate(along * (1 / (PLANE_NORMAL_UNIT * MAP_FADE_DEPTH)) -
                    (float)(int32_t)(plane >> 24) * (1 / (PLANE_DISTANCE_UNIT * MAP_FADE_DEPTH)) -
                    slack * (1 / MAP_FADE_DEPTH));
}

/* The four samples of a probe's map around the point each say whether it lies more than `slack` behind their surface.
 */
static inline void weigh_by_maps(corner_set *c, const kiln_probes *volume, float slack) {
    int32_t first[CORNERS];
    float right[CORNERS], down[CORNERS];
    for (int i = 0; i < CORNERS; i++) { /* cube_locate(), without branches */
        float x = c->x[i], y = c->y[i], z = c->z[i];
        bool on_x = fabsf(x) >= maxf(fabsf(y), fabsf(z)), on_y = fabsf(y) >= fabsf(z);
        float major = on_x ? x : on_y ? y : z, side = copysignf(1, major);
        float u = on_x ? -z * side : on_y ? x : x * side, v = on_x ? y : on_y ? -z * side : y;
        float scale = 0.5f * MAP_CELLS / maxf(fabsf(major), 1e-20f);
        float column = clampf(0.5f * MAP_CELLS + u * scale, 0, MAP_CELLS - 1e-4f);
        float row = clampf(0.5f * MAP_CELLS - v * scale, 0, MAP_CELLS - 1e-4f);
        float face = (on_x ? 0.0f : on_y ? 2.0f : 4.0f) + (0.5f - 0.5f * side);
        first[i] = ((int32_t)face * MAP_SIDE + (int32_t)row) * MAP_SIDE + (int32_t)column;
        right[i] = column - (float)(int32_t)column;
        down[i] = row - (float)(int32_t)row;
    }
    uint32_t upper[CORNERS][2], lower[CORNERS][2];
    for (int i = 0; i < CORNERS; i++) {
        const uint8_t *map = (const uint8_t *)&volume->distance_maps[volume->probes[c->index[i]].distance_map];
        memcpy(upper[i], map + sizeof(kiln_surface_plane) * first[i], sizeof upper[i]);
        memcpy(lower[i], map + sizeof(kiln_surface_plane) * (first[i] + MAP_SIDE), sizeof lower[i]);
    }
    for (int i = 0; i < CORNERS; i++) {
        float x = c->x[i], y = c->y[i], z = c->z[i];
        float above =
            mixf(hidden_by_plane(upper[i][0], x, y, z, slack), hidden_by_plane(upper[i][1], x, y, z, slack), right[i]);
        float below =
            mixf(hidden_by_plane(lower[i][0], x, y, z, slack), hidden_by_plane(lower[i][1], x, y, z, slack), right[i]);
        c->weight[i] *= squared(maxf(1 - mixf(above, below, down[i]) * (1 / MAP_HIDDEN_SHARE), 0));
    }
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
