/* The walls through a dense volume's cells, as its probes' distance maps show them. Lengths are in spacings, from the
 * grid's first probe. */
#pragma once

#include "base/arena.h"
#include "export/engines/godot/probes/polytope.h"

#include <kiln/read/probes.h>

enum { MOST_WALLS = 8, MOST_PROBES_AROUND = 4 * 4 * 4 };
#define SAME_WALL 0.04f /* planes that are closer are one, as maps are rounded */

typedef struct wall {
    plane3 plane;
    bounds seen; /* around the places where maps have it */
    uint32_t votes;
} wall;

typedef struct wall_list {
    uint32_t count;
    wall walls[MOST_WALLS]; /* the most seen first */
} wall_list;

typedef struct wall_finder {
    const kiln_probes *volume;
    wall_list *of_map; /* relative to the map's probe, once `is_listed` */
    bool *is_listed;
} wall_finder;

/* The enabled probes at a cell's corners and one step beyond. */
typedef struct probes_around {
    uint32_t count, probes[MOST_PROBES_AROUND];
} probes_around;

/* For a volume with distance maps. */
bool wall_finder_start(wall_finder *finder, const kiln_probes *volume, arena *memory, kiln_error *err);
void walls_through(wall_finder *finder, const probes_around *around, bounds cell, wall_list *found);

vec3 probe_place(const kiln_probes *volume, uint32_t probe);
/* Bit i says whether probes[i] is enabled and sees the point. */
uint64_t probes_seeing(const kiln_probes *volume, const uint32_t *probes, uint32_t count, vec3 point);
