/* Probes as Godot wants them: points, tetrahedra between them, and a tree of planes that finds the tetrahedron.
 *
 * Tetrahedra may overlap, and light may jump at a plane. But Godot clamps each weight without scaling the others, so a
 * tetrahedron must hold every point that leads to it. */
#pragma once

#include "base/arena.h"
#include "export/engines/godot/probes/polytope.h"
#include "export/engines/godot/probes/signatures.h"

enum { GODOT_MOST_PROBES = 1 << 22, SKY_POINTS = 4 };

/* A node's place, or for a tetrahedron -1 less its place. */
typedef int32_t mesh_link;
enum { NO_LINK = INT32_MIN };

typedef struct godot_node {
    plane3 plane;
    mesh_link over, under;
} godot_node;

/* Each point shows one probe of a volume. Several may show the same. */
typedef struct point_source {
    uint32_t probe;
    uint32_t earlier; /* 1 + the point before it in its bucket, or 0 */
} point_source;

/* It is built from the leaves up. Start it zeroed but for `memory` and `err`. */
typedef struct probe_mesh {
    arena *memory;
    kiln_error *err;
    bool failed;
    uint32_t point_count, source_count, tetrahedron_count, node_count;
    vec3 *points;
    point_source *sources;
    int32_t (*tetrahedra)[4];
    godot_node *nodes;
    /* The points of the volume at hand, hashed by position. */
    size_t bucket_count;
    uint32_t *buckets; /* as point_source.earlier */
    /* Optional: tetrahedra then share a point even for different probes, if those match. */
    const signatures *signatures;
} probe_mesh;

/* The points that follow show probes of a volume that has so many. */
bool mesh_start_volume(probe_mesh *m, size_t probe_count);
/* These give NO_LINK once the mesh has failed. */
mesh_link mesh_add_tetrahedron(probe_mesh *m, const vec3 corners[4], const uint32_t probes[4]);
/* Where one side is NO_LINK, it is the other. */
mesh_link mesh_add_split(probe_mesh *m, plane3 cut, mesh_link under, mesh_link over);
mesh_link mesh_add_box(probe_mesh *m, bounds box, mesh_link inside, mesh_link outside);
/* One tetrahedron around the box, of four new points that all show the probe. */
mesh_link mesh_add_even(probe_mesh *m, bounds box, uint32_t probe);
/* The same for points whose light comes from no volume. */
static inline mesh_link mesh_add_sky(probe_mesh *m, bounds box) { return mesh_add_even(m, box, 0); }
/* Puts the nodes in Godot's order. Returns whether all went well. */
bool mesh_finish(probe_mesh *m, mesh_link root);
