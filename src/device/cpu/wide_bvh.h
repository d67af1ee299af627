/* The hierarchy that the CPU walks: eight boxes to a branch and eight triangles to a leaf, one to a vector's lane. */
#pragma once

#include "scene/pack.h"

enum { WIDTH = 8 };

/* A link is one of these kinds plus a number: for a branch or a leaf, the cache line at which it starts. */
#define LINK_BRANCH 0u
#define LINK_LEAF 0x40000000u
#define LINK_INSTANCE 0x80000000u
#define LINK_DONE 0xc0000000u
#define LINK_NUMBER 0x3fffffffu
#define LINK_LEAVE_INSTANCE (LINK_INSTANCE | LINK_NUMBER)

typedef struct wide_branch {
    _Alignas(LINE_BYTES) float planes[3][2][WIDTH]; /* by axis: the least, then the greatest */
    uint32_t links[WIDTH];
    uint32_t order[WIDTH]; /* the children, farthest first: 3 bits for each octant that a ray can head into */
} wide_branch;

typedef struct wide_leaf {
    _Alignas(LINE_BYTES) float corners[3][3][WIDTH]; /* by axis, then corner; spare lanes hold a point */
    uint32_t tags[WIDTH];
} wide_leaf;

typedef struct wide_bvh {
    arena memory;
    unsigned char *lines;
    uint32_t *mesh_roots;
    uint32_t roots[2];       /* of the triangles in world space and of the instances, then LINK_DONE for each missing */
    float columns_per_metre; /* of the grid in which blockers of light are remembered */
} wide_bvh;

/* Into a zeroed `tree`; release its arena afterwards, on failure too. */
bool wide_bvh_build(const packed_scene *scene, double likely_paths, wide_bvh *tree, kiln_error *err);
