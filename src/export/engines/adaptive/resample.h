/* An adaptive volume as a dense one, for engines that interpolate a plain grid. */
#pragma once

#include "base/report.h"
#include "export/engines/adaptive/grid_plan.h"

/* On one of the planned grids. It lives in `memory` and borrows from `volume`. It has no distances, and a probe is
 * disabled where the volume has no zone. NULL on failure. */
kiln_probes *tree_resample(const kiln_probes *volume, const grid_list *grids, uint32_t number,
                           const kiln_callbacks *callbacks, arena *memory, kiln_error *err);
