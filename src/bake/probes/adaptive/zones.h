/* Joining a voxel's convex regions into zones. */
#pragma once

#include "bake/probes/adaptive/octree.h"

typedef struct opening {
    uint8_t regions[2];
    bool is_crack;
} opening;

/* What rays have found out about the regions. Sets of them are bits. */
typedef struct region_facts {
    uint32_t count;
    uint32_t slivers, buried; /* the second have their middles in solids */
    const opening *openings;
    uint32_t opening_count;
    /* Air samples for the zones that have none, with a measure of their regions' sizes. */
    uint32_t middle_count;
    light_sample middles[MOST_ZONES];
    float sizes[MOST_ZONES];
} region_facts;

/* Turns the voxel's links to regions into links to zones. Its air samples have room for the middles. */
void form_zones(voxel *v, const region_facts *regions);
