/* What is asked of a volume, dense or adaptive. */
#pragma once

#include "artifact/harmonics.h"
#include "runtime/levels.h"

#include <kiln/read/probes.h>

typedef struct probe_query {
    vec3 position, normal;
    hour_blend hours; /* local volumes have the main one's anchors */
    const kiln_levels *levels;
    const float *emitter_scale; /* stands in for an emitter layer's level and scales, unless it is NULL */
    bool wants_mask;            /* of the mixed light below, in place of irradiance */
    uint32_t mixed;
} probe_query;
