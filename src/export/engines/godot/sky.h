/* The open sky in the form that Godot's probes take. */
#pragma once

#include "export/engines/volume.h"

/* The harmonics of radiance that give the six lobes of the manifest's `sky`, at the writer's hour. */
bool godot_sky_harmonics(export_writer *w, const json_t *sky, vec3 harmonics[HARMONICS]);
