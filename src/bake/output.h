/* Where a bake goes. */
#pragma once

#include "bake/run.h"

/* Sets the run's output and work folders, which must lie inside tmp/ of the caller's root. Creates nothing. */
bool output_choose(bake_run *run, kiln_error *err);
/* After a whole bake: drops the kept units, and notes in source.json where the recipe and its assets are. */
bool output_finish(bake_run *run, kiln_error *err);
