/* Finding the walls in a voxel: the few planes that most of its triangles lie on. */
#pragma once

#include "bake/probes/adaptive/octree.h"

enum { MOST_MARKS = 320 };

/* A point that stands for some of a surface. */
typedef struct mark {
    vec3 point, normal;
    float weight;
    bool is_large; /* its triangle */
} mark;

typedef struct wall_finder {
    float step, due; /* the area between the marks of small triangles, and until the next */
    float exact;     /* how far rounding may put a point from its plane, in sides */
    float large, least_flat, least_curved; /* the areas of a large triangle, and of the smallest walls */
    uint32_t count;
    mark marks[MOST_MARKS];
    /* The result. Each zone link is a convex region of its own. */
    bool is_exact; /* flat cuts account for every mark */
    uint32_t link, cut_count, region_count;
    kiln_probe_cut cuts[MOST_ZONES];
} wall_finder;

void walls_start(wall_finder *w, const octree *tree, const voxel *v);
void walls_add(wall_finder *w, const facet *f);
void walls_finish(wall_finder *w);
