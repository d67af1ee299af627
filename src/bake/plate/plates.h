/* What `kiln check` asks of the plate baker. */
#pragma once

#include "bake/run.h"

/* Loads and checks the scene and the views of the recipe's [plates], and adds the scene to `facts`, widening their
 * bounds. Succeeds at once without that table. */
bool check_plates(bake_run *run, kiln_scene_facts *facts, kiln_error *err);
