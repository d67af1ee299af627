/* Grouping the places where paths land into entries of about equal use, and the tree that finds them. */
#pragma once

#include "base/arena.h"
#include "kernel/scene.h"

typedef struct landing {
    float at[6]; /* the position, just off the surface, and then the shading normal */
    uint32_t face_normal;
    float spacing; /* of a chosen landing: roughly the distance to the next entry */
} landing;

static inline vec3 landing_position(const landing *l) { return v3(l->at[0], l->at[1], l->at[2]); }
static inline vec3 landing_normal(const landing *l) { return v3(l->at[3], l->at[4], l->at[5]); }

static inline k_source landing_source(const landing *l, uint32_t id) {
    basis face = basis_about(octahedral_unpack(l->face_normal));
    return (k_source){landing_position(l), id, landing_normal(l), face.tangent, face.bitangent};
}

typedef struct cache_tree {
    k_cache_node *nodes;
    uint32_t node_count, entry_count;
} cache_tree;

/* Leaves one chosen landing per entry at the front of `landings`. `count` must not be 0. */
bool cache_tree_build(arena *memory, landing *landings, uint32_t count, uint32_t per_entry, cache_tree *tree,
                      kiln_error *err);
