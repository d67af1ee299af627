/* All that geometry alone says about a voxel: its cuts and zones, and where its light is worth measuring. */
#pragma once

#include "bake/probes/adaptive/octree.h"
#include "transport/tracer.h"

typedef struct sampling {
    float density; /* of surface samples, to a side squared */
    uint32_t in_air;
} sampling;

typedef sampling sampling_rule(const void *context, const octree *tree, const voxel *v);

/* Finds the zones of those leaves that have none yet, and brings the samples of all up to what `rule` wants. */
bool survey_voxels(octree *tree, tracer *t, voxel_list leaves, sampling_rule *rule, const void *context, uint32_t seed,
                   kiln_error *err);
