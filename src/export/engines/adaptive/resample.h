/* An adaptive volume as a dense one, for engines that interpolate a plain grid. */
#pragma once

#include "base/arena.h"
#include "base/report.h"

#include <kiln/read/probes.h>

/* It lives in `memory` and borrows from `volume`. It has no distances, and a probe is disabled where the volume has no
 * zone. NULL on failure. */
kiln_probes *tree_resample(const kiln_probes *volume, const kiln_probe_grid *grid, const kiln_callbacks *callbacks,
                           arena *memory, kiln_error *err);
