/* A dense volume in a probe mesh. */
#pragma once

#include "export/engines/godot/probes/mesh.h"
#include "export/engines/writer.h"

/* From its first probe to its last, which may fall short of the recipe's box or pass it. */
bounds grid_box(const kiln_probe_grid *grid);

/* The writer's volume lights all of `reach`, which passes its box on every side. NO_LINK on failure. */
mesh_link mesh_add_grid(export_writer *w, probe_mesh *m, bounds reach);
