/* Which of a voxel's convex regions open into each other, and where the middle of each is. */
#pragma once

#include "bake/probes/adaptive/cuts.h"
#include "bake/probes/adaptive/zones.h"

enum { MOST_CROSSINGS = 384 };

/* A short step through a cut, which joins two regions unless it meets a surface. */
typedef struct crossing {
    vec3 from, step;
    opening between;
} crossing;

typedef struct portal_set {
    uint32_t count;
    crossing crossings[MOST_CROSSINGS];
    vec3 middles[MOST_ZONES];
    uint32_t slivers;          /* as bits: the regions that are no thicker than a crack */
    float weights[MOST_ZONES]; /* 0 for a region too thin to have a middle */
} portal_set;

void find_portals(const octree *tree, const voxel *v, const wall_finder *walls, portal_set *found);
