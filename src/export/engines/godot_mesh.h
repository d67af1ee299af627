/* A probe grid as Godot wants it: points, tetrahedra between them, and a tree of planes that finds the tetrahedron. */
#pragma once

#include "base/arena.h"
#include "base/vec3.h"

#include <kiln/read/probes.h>

/* A point p goes to `over` when normal . p > distance. A negative link is the tetrahedron -link - 1. */
typedef struct godot_plane {
    vec3 normal;
    float distance;
    int32_t over, under;
} godot_plane;

typedef struct godot_mesh {
    uint32_t dims[3]; /* an axis with one probe has it twice, a spacing apart, so that there are cells */
    size_t point_count, tetrahedron_count, plane_count;
    vec3 *points;
    int32_t (*tetrahedra)[4];
    godot_plane *planes;
} godot_mesh;

enum { GODOT_MOST_PROBES = 1 << 22 };

/* For a grid of at most GODOT_MOST_PROBES. */
bool godot_mesh_build(arena *memory, const kiln_probe_grid *grid, godot_mesh *lattice, kiln_error *err);
