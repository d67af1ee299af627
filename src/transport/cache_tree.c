#include "transport/cache_tree.h"

#include "kernel/sampler.h"

/* Normals are sorted first, until no component ranges wider than this. */
static const float WIDEST_NORMAL_RANGE = 0.6f;
enum { DEEPEST = 64, LEAST_TASK = 1 << 13 };

/* Its low side is the next one. */
typedef struct fork_draft {
    float split;
    uint32_t link; /* the high side, or K_CACHE_LEAF + the chosen landing */
} fork_draft;

/* A subtree over n landings has fewer than 2n nodes, so each can be built into a range of its own by any thread. */
typedef struct builder {
    landing *landings;
    fork_draft *sparse;
    uint32_t per_entry;
} builder;

typedef struct spread {
    float min[6], max[6], mean[6];
} spread;

static spread spread_of(const landing *group, uint32_t count) {
    spread s;
    float offsets[6] = {0};
    for (int axis = 0; axis < 6; axis++)
        s.min[axis] = s.max[axis] = group[0].at[axis];
    for (uint32_t i = 1; i < count; i++)
        for (int axis = 0; axis < 6; axis++) {
            s.min[axis] = minf(s.min[axis], group[i].at[axis]);
            s.max[axis] = maxf(s.max[axis], group[i].at[axis]);
            offsets[axis] += group[i].at[axis] - group[0].at[axis];
        }
    for (int axis = 0; axis < 6; axis++)
        s.mean[axis] = group[0].at[axis] + offsets[axis] / (float)count;
    return s;
}

static uint32_t widest_axis(const spread *s, uint32_t first) {
    uint32_t widest = first;
    for (uint32_t axis = first + 1; axis < first + 3; axis++)
        if (s->max[axis] - s->min[axis] > s->max[widest] - s->min[widest])
            widest = axis;
    return widest;
}

static uint32_t partition(landing *group, uint32_t count, uint32_t axis, float split) {
    uint32_t low = 0;
    for (uint32_t i = 0; i < count; i++) {
        landing moved = group[i];
        group[i] = group[low];
        group[low] = moved;
        low += moved.at[axis] < split;
    }
    return low;
}

static void build(const builder *b, uint32_t at, uint32_t first, uint32_t count, uint32_t depth, float parent_size) {
    landing *group = b->landings + first;
    spread s = spread_of(group, count);
    uint32_t axis = widest_axis(&s, 0), turn = widest_axis(&s, 3);
    float size = s.max[axis] - s.min[axis], split = s.mean[axis];
    if (s.max[turn] - s.min[turn] > WIDEST_NORMAL_RANGE) {
        axis = turn;
        split = mixf(s.min[axis], s.max[axis], 0.36f); /* off centre, where the normals of walls and floors are not */
    }
    split = bits_float((float_bits(split) & ~7u) | axis);
    uint32_t low = count > b->per_entry && depth < DEEPEST ? partition(group, count, axis, split) : 0;
    if (low == 0 || low == count) {
        uint32_t chosen = k_scatter_bits(first) % count; /* the most central one would shun the dark corners */
        group[chosen].spacing = size > 0 ? size : 0.5f * parent_size;
        b->sparse[at] = (fork_draft){0, K_CACHE_LEAF | (first + chosen)};
        return;
    }
    b->sparse[at] = (fork_draft){split, at + 2 * low};
#pragma omp task if (count > LEAST_TASK)
    build(b, at + 1, first, low, depth + 1, size);
    build(b, at + 2 * low, first + low, count - low, depth + 1, size);
}

/* The nodes that the forks from `at` down will fill, given how many levels are left in the node above. */
static uint32_t count_nodes(const builder *b, uint32_t at, int levels) {
    if (b->sparse[at].link & K_CACHE_LEAF)
        return 0;
    int below = levels ? levels - 1 : 2;
    return !levels + count_nodes(b, at + 1, below) + count_nodes(b, b->sparse[at].link, below);
}

/* Puts fork `at` at `side` of a node. Entries are gathered in place: no landing moves to a later slot than its own. */
static void pack_fork(const builder *b, uint32_t at, k_cache_node *node, uint32_t side, cache_tree *tree) {
    fork_draft fork = b->sparse[at];
    if (fork.link & K_CACHE_LEAF) {
        uint32_t ends = 1;
        for (; side < 8; side *= 2)
            ends *= 2;
        for (uint32_t i = 0; i < ends; i++)
            node->links[side - 8 + i] = K_CACHE_LEAF | tree->entry_count;
        b->landings[tree->entry_count++] = b->landings[fork.link - K_CACHE_LEAF];
        return;
    }
    if (side >= 8) {
        node->links[side - 8] = tree->node_count;
        node = &tree->nodes[tree->node_count++];
        side = 1;
    }
    node->splits[side] = fork.split;
    pack_fork(b, at + 1, node, 2 * side, tree);
    pack_fork(b, fork.link, node, 2 * side + 1, tree);
}

bool cache_tree_build(arena *memory, landing *landings, uint32_t count, uint32_t per_entry, cache_tree *tree,
                      kiln_error *err) {
    arena scratch = {0};
    builder b = {landings, ARENA_NEW(&scratch, fork_draft, 2 * (size_t)count, err), per_entry};
    *tree = (cache_tree){.node_count = 1};
    if (b.sparse) {
#pragma omp parallel if (count > LEAST_TASK)
#pragma omp single
        build(&b, 0, 0, count, 0, 0);
        tree->nodes = arena_lines(memory, 1 + count_nodes(&b, 0, 3), sizeof *tree->nodes, err);
    }
    if (tree->nodes)
        pack_fork(&b, 0, tree->nodes, 1, tree);
    arena_release(&scratch);
    return tree->nodes != NULL;
}
