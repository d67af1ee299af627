/* What the model needs for Godot, beyond being plain. kiln_import.gd does the rest when Godot imports it. */
#pragma once

#include "export/engines/writer.h"

/* Sets "paths", and the box around the model's meshes. */
bool godot_adapt_model(export_writer *w, json_t *document);
