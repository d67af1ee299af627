/* A lightmap as Godot's own bake leaves it: an EXR of layers, one below the other, here one for each hour.
 * Godot multiplies diffuse light by the albedo alone, so they hold irradiance over pi. */
#pragma once

#include "export/engines/writer.h"

bool godot_lightmap_export(export_writer *w);
