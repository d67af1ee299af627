/* The LightmapGIData resources of the ready scene. */
#pragma once

#include "export/engines/godot/probes/probes.h"

#define LEVEL_DATA "kiln.lmbake"
#define SKY_DATA "kiln_sky.lmbake"
#define MODEL_NODE "Model"

/* At the writer's hour. `lightmap` is its entry in the manifest and `layers` and `shadowmask` that hour's files; all
 * may be NULL. */
bool light_data_export(export_writer *w, godot_probes *probes, const json_t *lightmap, const char *layers,
                       const char *shadowmask);
