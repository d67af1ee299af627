/* Copies of an adaptive volume with other light in its probes. */
#pragma once

#include "base/arena.h"

#include <kiln/read/probes.h>

/* Gives `copy`, which starts as `volume`, a tree in `memory` whose anchors are the light at `hours`. With `folds`, they
 * hold the switchable lights at `levels`, and only an emitter layer stays apart, times its level. Otherwise the lights
 * stay as they are, and their scales are left for the caller. Cells that are not loaded stay so. */
bool tree_mix(const kiln_probes *volume, const float *hours, uint32_t hour_count, bool folds, const kiln_levels *levels,
              arena *memory, kiln_probes *copy, kiln_error *err);
