#include "device/bounce_tree.h"

#include "kernel/sampler.h"

/* Normals are sorted first, until no component ranges wider than this. */
static const float WIDEST_NORMAL_RANGE = 0.6f;
enum { DEEPEST = 64, LEAST_TASK = 1 << 13 };

/* A subtree over n landings has fewer than 2n nodes, so each can be built into a range of its own by any thread. */
typedef struct builder {
    landing *landings;
    k_bounce_node *sparse;
    uint32_t per_record;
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
    uint32_t low = count > b->per_record && depth < DEEPEST ? partition(group, count, axis, split) : 0;
    if (low == 0 || low == count) {
        uint32_t chosen = k_scatter_bits(first) % count; /* the most central one would shun the dark corners */
        group[chosen].spacing = size > 0 ? size : 0.5f * parent_size;
        b->sparse[at] = (k_bounce_node){0, (first + chosen) << 3 | K_BOUNCE_LEAF};
        return;
    }
    b->sparse[at] = (k_bounce_node){split, (at + 2 * low) << 3 | axis};
#pragma omp task if (count > LEAST_TASK)
    build(b, at + 1, first, low, depth + 1, size);
    build(b, at + 2 * low, first + low, count - low, depth + 1, size);
}

/* In place: neither a node nor a landing moves to a later slot than its own. */
static void close_gaps(const builder *b, uint32_t from, bounce_tree *tree) {
    k_bounce_node node = b->sparse[from];
    uint32_t at = tree->node_count++;
    if ((node.link & 7) == K_BOUNCE_LEAF) {
        b->landings[tree->record_count] = b->landings[node.link >> 3];
        b->sparse[at] = (k_bounce_node){0, tree->record_count++ << 3 | K_BOUNCE_LEAF};
        return;
    }
    close_gaps(b, from + 1, tree);
    b->sparse[at] = (k_bounce_node){node.split, tree->node_count << 3 | (node.link & 7)};
    close_gaps(b, node.link >> 3, tree);
}

bool bounce_tree_build(arena *memory, landing *landings, uint32_t count, uint32_t per_record, bounce_tree *tree,
                       kiln_error *err) {
    arena scratch = {0};
    builder b = {landings, ARENA_NEW(&scratch, k_bounce_node, 2 * (size_t)count, err), per_record};
    *tree = (bounce_tree){0};
    if (b.sparse) {
#pragma omp parallel if (count > LEAST_TASK)
#pragma omp single
        build(&b, 0, 0, count, 0, 0);
        close_gaps(&b, 0, tree);
        tree->nodes = arena_copy(memory, b.sparse, tree->node_count * sizeof *tree->nodes, err);
    }
    arena_release(&scratch);
    return tree->nodes != NULL;
}
