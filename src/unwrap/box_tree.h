/* A tree of boxes that finds those that meet another box. */
#pragma once

#include "base/arena.h"
#include "base/vec3.h"

typedef struct bounds {
    vec3 min, max;
} bounds;

static inline bounds bounds_around(vec3 point, float margin) {
    return (bounds){v3_sub(point, v3_all(margin)), v3_add(point, v3_all(margin))};
}
static inline bounds bounds_join(bounds a, bounds b) { return (bounds){v3_min(a.min, b.min), v3_max(a.max, b.max)}; }

static inline bool bounds_meet(const bounds *a, const bounds *b) {
    return (a->min.x <= b->max.x) & (a->min.y <= b->max.y) & (a->min.z <= b->max.z) & (b->min.x <= a->max.x) &
           (b->min.y <= a->max.y) & (b->min.z <= a->max.z);
}

typedef struct box_tree {
    uint32_t node_count;
    struct box_node *nodes;
} box_tree;

bool box_tree_build(const bounds *boxes, uint32_t count, arena *memory, box_tree *tree, kiln_error *err);

/* Gives the next box that meets `query`, or false when there are no more. `cursor` starts at 0. */
bool box_tree_next(const box_tree *tree, bounds query, uint32_t *cursor, uint32_t *box);
/* The same for the boxes that a segment passes through. */
bool box_tree_next_along(const box_tree *tree, vec3 from, vec3 to, uint32_t *cursor, uint32_t *box);
