/* Building the hierarchy of kernel/hierarchy.h. */
#pragma once

#include "kernel/hierarchy.h"
#include "scene/pack.h"

typedef struct bvh {
    arena memory;
    k_node *nodes;
    k_leaf_triangle *leaves;
    uint32_t node_count, leaf_count;
} bvh;

/* Into a zeroed `tree`; release its arena afterwards, on failure too. */
bool bvh_build(const packed_scene *scene, bvh *tree, kiln_error *err);
