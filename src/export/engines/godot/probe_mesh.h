/* Probe grids as Godot wants them: points, tetrahedra between them, and a tree of planes that finds the tetrahedron.
 *
 * Godot would average grids that overlap, and gives black beside one. So one tree holds them all, and takes the first
 * grid that holds the point, else the first whose shell does, else a last tetrahedron, which has the sky's light. */
#pragma once

#include "base/arena.h"
#include "base/bounds.h"

#include <kiln/read/probes.h>

enum { GODOT_MOST_PROBES = 1 << 22, SKY_POINTS = 4 };

/* A point p goes to `over` when normal . p > distance. A negative link is the tetrahedron -link - 1. */
typedef struct godot_plane {
    vec3 normal;
    float distance;
    int32_t over, under;
} godot_plane;

/* Each grid has a shell of one more point at each end of each axis, and then come the sky's points. */
typedef struct probe_mesh {
    size_t point_count, tetrahedron_count, plane_count;
    vec3 *points;
    int32_t (*tetrahedra)[4];
    godot_plane *planes;
} probe_mesh;

bounds probe_mesh_shell(const kiln_probe_grid *grid);

/* For grids of at most GODOT_MOST_PROBES in all. The sky's tetrahedron holds `extent`. */
bool probe_mesh_build(arena *memory, const kiln_probe_grid *grids, uint32_t grid_count, bounds extent, probe_mesh *m,
                      kiln_error *err);
