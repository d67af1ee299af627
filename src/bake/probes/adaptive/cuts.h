/* Finding the walls in a voxel: the few planes that most of its triangles lie on. */
#pragma once

#include "bake/probes/adaptive/octree.h"

enum { MOST_MARKS = 160, MARK_POOL = 4 * MOST_MARKS };

/* A facet, or a piece of one. A small one may stand for others, which were passed over. */
typedef struct mark {
    vec3 normal;
    float weight; /* an area */
    bool is_large;
    convex outline;
} mark;

/* Lengths are in sides. */
typedef struct wall_finder {
    float step, due;                /* the area between the marks of small triangles, and until the next */
    float large;                    /* the area of a triangle that gets a cut wherever it reaches */
    float least_flat, least_curved; /* the areas of the smallest walls */
    float flat_depth, curve_depth;  /* how far walls may stray from their planes */
    bool is_land;
    uint32_t count;
    mark marks[MARK_POOL];
    /* The result. Each zone link is a convex region of its own. */
    bool is_complete, is_flat; /* the cuts account for every mark; none of them is curved */
    uint32_t link, cut_count, region_count;
    kiln_probe_cut cuts[MOST_ZONES];
} wall_finder;

void walls_start(wall_finder *w, const octree *tree, const voxel *v);
void walls_add(wall_finder *w, const facet *f);
void walls_finish(wall_finder *w);
