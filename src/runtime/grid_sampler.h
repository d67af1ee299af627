/* Finding and blending the probes of a dense volume. */
#pragma once

#include "runtime/probe_query.h"

#define SURFACE_LIFT 0.006f /* world units */

/* Irradiance, or a mask in the first lane, for a position in the volume's box. False where no probe sees it. */
bool grid_gather(const kiln_probes *volume, const probe_query *q, lanes4 *light);
