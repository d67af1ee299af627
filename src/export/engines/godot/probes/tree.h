/* An adaptive volume in a probe mesh. */
#pragma once

#include "export/engines/godot/probes/mesh.h"
#include "export/engines/writer.h"

/* Lights all of `reach`: where the volume has no zone, the light of the voxels beside it carries on. `first_probes`
 * numbers the probes of the writer's volume through all its cells. NO_LINK on failure. */
mesh_link mesh_add_tree(export_writer *w, probe_mesh *m, const uint32_t *first_probes, bounds reach);
