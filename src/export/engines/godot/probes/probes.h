/* The light of meshes that have no lightmap: all of a bake's volumes as one probe mesh, and the open sky around them.
 *
 * Godot would average volumes that overlap, and gives black beside one. So one mesh holds them all, and takes the first
 * volume that holds the point, else the first whose shell does, else a last tetrahedron, which has the sky's light. */
#pragma once

#include "export/engines/godot/probes/mesh.h"
#include "export/engines/volume.h"

typedef struct godot_color {
    vec3 rgb;
    float alpha;
} godot_color;

/* Of radiance, over pi. */
typedef godot_color point_harmonics[HARMONICS];

typedef struct meshed_volume {
    baked baked;
    uint32_t *first_probes; /* [cell] of an adaptive one, whose probes are numbered through them all */
    uint32_t first_point, end_point;
    mesh_link link;
} meshed_volume;

typedef struct godot_probes {
    uint32_t volume_count;
    meshed_volume *volumes; /* finest first */
    bounds bounds;          /* of the model and the volumes */
    probe_mesh mesh;
    const json_t *sky; /* the manifest's, or NULL */
} godot_probes;

/* Checks the writer's volume and describes it. Its files come with those of all the others. */
bool godot_volume_export(export_writer *w);

/* `model_bounds` may be bounds_none() if there is a volume. `sky` is the manifest's. */
bool godot_probes_start(export_writer *w, bounds model_bounds, const json_t *sky, godot_probes *probes);
/* For each point of the mesh, at the writer's hour and in its memory. Without `levels` it has no switchable light. NULL
 * on failure. */
point_harmonics *godot_probes_light(export_writer *w, godot_probes *probes, const kiln_levels *levels);
/* Adds that as a resource for each of the writer's hours, and the switchable lights as "lights": a table of
 * sparse_lights.h whose blocks are points, with 27 floats each. */
bool godot_probes_export(export_writer *w, godot_probes *probes);
