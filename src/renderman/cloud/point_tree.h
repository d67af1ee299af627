/* Ordering points into a left-balanced kd-tree, in which the children of node i are 2i and 2i + 1. */
#pragma once

#include "renderman/box.h"

/* Coordinates as integers of the same order. The index breaks ties, so one tree alone fits the points. */
typedef struct point_key {
    uint32_t ordered[3], index;
} point_key;

static inline uint32_t ordered_bits(float value) {
    uint32_t bits = float_bits(value);
    return bits ^ (bits >> 31 ? ~0u : 0x80000000u);
}

static inline point_key point_key_of(vec3 p, uint32_t index) {
    return (point_key){{ordered_bits(p.x), ordered_bits(p.y), ordered_bits(p.z)}, index};
}

typedef struct tree_node {
    uint32_t index : 30, axis : 2;
} tree_node;

/* Fills nodes 1 to `count`, and shuffles the keys. Call it from one thread of a parallel region: it leaves tasks. */
void point_tree_build(point_key *keys, uint32_t count, box3 bounds, tree_node *nodes);
