/* A scene's hierarchy as Embree's builder leaves it, before a device lays it out. */
#pragma once

#include "device/triangle_box.h"
#include "scene/pack.h"

typedef struct draft_child {
    bvh_box bounds;
    struct draft *subtree;
} draft_child;

/* A branch is followed in memory by its children, and a leaf by the numbers of its triangles or its one instance. */
typedef struct draft {
    uint32_t count;
    uint32_t branches, leaves, items; /* in the whole subtree; a leaf has no branches */
} draft;

static inline draft_child *draft_children(const draft *branch) { return (draft_child *)(branch + 1); }
static inline uint32_t *draft_items(const draft *leaf) { return (uint32_t *)(leaf + 1); }

typedef struct draft_tree {
    RTCBVH memory;
    draft *root; /* NULL when empty */
    bvh_box bounds;
    float busy_size; /* the longest side of a box about most of it, without strays or a vast ground */
    bool filtered;   /* a mesh that some filtered part places */
    bool of_instances;
} draft_tree;

typedef struct bvh_shape {
    uint32_t width;                   /* of a branch, up to 8 */
    uint32_t leaf_size, leaf_block;   /* the most triangles in a leaf, and how many are tested at once */
    uint32_t most_triangles_to_split; /* spatial splits make rays faster, and the build slower */
    float block_cost;                 /* of testing a block of triangles, where opening a branch costs 1 */
} bvh_shape;

typedef struct bvh_draft {
    arena memory;
    RTCDevice embree;
    draft_tree *trees; /* each mesh, then the triangles in world space, then the instances */
    uint32_t tree_count;
} bvh_draft;

/* Into a zeroed `drafted`; release it afterwards, on failure too. */
bool bvh_draft_build(const packed_scene *scene, bvh_shape shape, bvh_draft *drafted, kiln_error *err);
void bvh_draft_release(bvh_draft *drafted);

/* A triangle as kernel/leaves.h describes it. */
typedef struct leaf_triangle {
    vec3 corners[3];
    uint32_t tag;
} leaf_triangle;

leaf_triangle draft_triangle(const packed_scene *scene, const draft_tree *tree, uint32_t triangle);
