/* A probe volume at one hour, for engines that interpolate it without asking what each probe sees. */
#pragma once

#include "export/engines/writer.h"

enum { SIDES = 6, HARMONICS = 9 };
/* A neighbour this many times as bright as the darkest is taken to be on the other side of a wall. */
#define SAME_ROOM_RATIO 2.0f

/* Every probe holds light: disabled ones have that of their neighbours. */
typedef struct filled_volume {
    const uint32_t *dims;
    vec3 (*lobes)[SIDES];         /* [probe]: irradiance about +X, -X, +Y, -Y, +Z, -Z */
    vec3 (*harmonics)[HARMONICS]; /* [probe], or NULL when the bake has none */
} filled_volume;

/* The writer's volume at its hour, in its memory, without its switchable lights. */
bool volume_fill(export_writer *w, filled_volume *filled);
/* The same for one of those alone, at level 1. */
bool volume_fill_light(export_writer *w, const kiln_light *light, filled_volume *filled);
/* The same for the emitter layer, which has lobes alone. */
bool volume_fill_emitters(export_writer *w, filled_volume *filled);

/* Sets "direct_sun" and the box. A dense volume's has a probe at the centre of each cell, and a "resolution". */
bool volume_describe(export_writer *w);
/* Fails, for a volume that has no light anywhere. */
bool volume_refuse_empty(export_writer *w);
bool volume_require_harmonics(export_writer *w);
/* Refuses a volume whose 3D texture would pass the size that GPUs commonly allow. */
bool volume_require_fit(export_writer *w, uint64_t width, uint64_t height, uint64_t depth);

/* Dense or adaptive. */
uint64_t probe_count_of(const kiln_probes *volume);

static inline vec3 axis_direction(uint32_t axis) { return v3(axis == 0, axis == 1, axis == 2); }
static inline vec3 side_direction(uint32_t side) { return v3_scale(axis_direction(side / 2), side % 2 ? -1 : 1); }

/* Whether a surface with this unit normal is more level than upright. */
static inline bool is_floor(vec3 normal) { return fabsf(normal.y) > 0.7f; }

static inline vec3 grid_place(const uint32_t dims[3], uint32_t probe) {
    uint32_t y = probe / dims[0] % dims[1], z = probe / dims[0] / dims[1];
    return v3((float)(probe % dims[0]), (float)y, (float)z);
}

/* To each of 27 places: a probe's own, and its neighbours'. */
static inline vec3 neighbour_step(uint32_t i) { return v3_sub(grid_place((uint32_t[]){3, 3, 3}, i), v3_all(1)); }

static inline size_t probe_index(const uint32_t dims[3], uint32_t x, uint32_t y, uint32_t z) {
    return ((size_t)z * dims[1] + y) * dims[0] + x;
}
