/* The bounding volume hierarchy that OpenCL devices walk. */
#pragma once

#include "kernel/scene.h"

/* A link is a node's number, or one of these with a number in the low bits. */
#define K_LINK_LEAF 0x80000000u     /* the first of a run of k_leaf_triangle */
#define K_LINK_INSTANCE 0xc0000000u /* its mesh's root is node K_FIRST_MESH_NODE + mesh */
#define K_LINK_NUMBER 0x3fffffffu
#define K_FIRST_MESH_NODE 1u /* node 0 is the scene's root */
#define K_DEEPEST_TREE 60

/* Holds both children's boxes, so that one 64-byte read orders them. */
typedef struct K_ALIGNED k_node {
    float xy[2][4]; /* per child: least x, greatest x, least y, greatest y */
    float z[2][2];
    uint32_t link[2], padding[2];
} k_node;

enum k_leaf_flag { K_LEAF_LAST = 1 << 0, K_LEAF_FILTERED = 1 << 1 };

typedef struct K_ALIGNED k_leaf_triangle {
    vec3 a;
    uint32_t triangle;
    vec3 b;
    uint32_t flags;
    vec3 c;
    uint32_t padding;
} k_leaf_triangle;
