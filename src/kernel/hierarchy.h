/* The bounding volume hierarchy that OpenCL devices walk. */
#pragma once

#include "kernel/leaves.h"

/* A link is a node's number, or one of these with a number in the low bits. */
#define K_LINK_LEAF 0x80000000u     /* the first of a run of k_leaf_triangle */
#define K_LINK_INSTANCE 0xc0000000u /* its mesh's root is node K_FIRST_MESH_NODE + mesh */
#define K_LINK_NUMBER 0x3fffffffu
#define K_FIRST_MESH_NODE 1u /* node 0 is the scene's root */

/* Two children. A box given by its middle and half its size is tested with multiply-adds alone, which a GPU has twice
 * as many units for as it has for minima. */
typedef struct K_ALIGNED k_node {
    float middles[2][3];
    uint32_t links[2];
    uint32_t halves[3]; /* the first child's in the top 16 bits of a float, and the second's below them */
    uint32_t padding;
} k_node;

typedef struct K_ALIGNED k_leaf_triangle {
    vec3 a;
    uint32_t tag;
    vec3 b;
    uint32_t is_last;
    vec3 c;
    uint32_t padding;
} k_leaf_triangle;
