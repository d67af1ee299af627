/* Godot lights a mesh by its centre, which mostly lies inside it. An adaptive volume may be black there, or have the
 * light of either side, so such a centre gets a small box of its own with the light around the mesh. */
#pragma once

#include "export/engines/godot/probes/mesh.h"
#include "export/engines/godot/probes/samples.h"
#include "export/engines/writer.h"

/* For the baked meshes that have no lightmap, if the bake's scene can be loaded. All else goes to `rest`. */
mesh_link mesh_add_centres(export_writer *w, probe_mesh *m, const signed_tree *tree, mesh_link rest);
