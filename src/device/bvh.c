#include "device/bvh.h"

#include "device/bvh_draft.h"

enum { LARGEST_LEAF = 8, MOST_SPLIT_TRIANGLES = 4 << 20, LEAST_TASK = 1 << 13 };
static const float TRIANGLE_COST = 2; /* fewer of a GPU's threads are busy at a triangle than at a branch */

typedef struct writer {
    const packed_scene *scene;
    const draft_tree *from;
    bvh *tree;
    poller *poll;
} writer;

/* The top 16 bits of a float that is no less than `size`. */
static uint32_t rounded_up(float size) { return (float_bits(size) >> 16) + 1; }

static void set_child(k_node *node, uint32_t side, bvh_box box, uint32_t link) {
    node->links[side] = link;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float least = v3_axis(box.min, axis), greatest = v3_axis(box.max, axis), middle = 0.5f * (least + greatest);
        float half = maxf(greatest - middle, middle - least);
        node->middles[side][axis] = middle;
        node->halves[axis] |= rounded_up(half + 0x1p-21f * (half + fabsf(middle)) + 1e-15f) << (side ? 0 : 16);
    }
}

/* Its size is negative, so that no ray enters it; and leaf 0 is a triangle that no ray can hit. */
static void set_no_child(k_node *node, uint32_t side) {
    node->links[side] = K_LINK_LEAF;
    for (uint32_t axis = 0; axis < 3; axis++)
        node->halves[axis] |= rounded_up(-1e15f) << (side ? 0 : 16);
}

static uint32_t link_to(const draft_tree *from, const draft *d, uint32_t node, uint32_t leaf) {
    return d->branches ? node : from->of_instances ? K_LINK_INSTANCE | draft_items(d)[0] : K_LINK_LEAF | leaf;
}

/* Depth first, so that a node's first child follows it in memory. */
static void write_subtree(writer w, const draft *d, uint32_t node, uint32_t leaf) {
    for (uint32_t i = 0; !d->branches && !w.from->of_instances && i < d->count; i++) {
        leaf_triangle t = draft_triangle(w.scene, w.from, draft_items(d)[i]);
        w.tree->leaves[leaf + i] =
            (k_leaf_triangle){t.corners[0], t.tag, t.corners[1], i + 1 == d->count, t.corners[2]};
    }
    for (uint32_t side = 0, next = node + 1; d->branches && side < 2; side++) {
        const draft *child = draft_children(d)[side].subtree;
        set_child(&w.tree->nodes[node], side, draft_children(d)[side].bounds, link_to(w.from, child, next, leaf));
#pragma omp task if (child->items > LEAST_TASK)
        if (child->items <= LEAST_TASK || poller_goes_on(w.poll))
            write_subtree(w, child, next, leaf);
        next += child->branches;
        leaf += child->items;
    }
}

/* Makes a tree one child of `parent`. */
static void write_tree(writer w, k_node *parent, uint32_t side) {
    const draft *top = w.from->root;
    if (!top) {
        set_no_child(parent, side);
        return;
    }
    set_child(parent, side, w.from->bounds, link_to(w.from, top, w.tree->node_count, w.tree->leaf_count));
#pragma omp parallel if (top->items > LEAST_TASK)
#pragma omp single
    write_subtree(w, top, w.tree->node_count, w.tree->leaf_count);
    w.tree->node_count += top->branches;
    w.tree->leaf_count += w.from->of_instances ? 0 : top->items;
}

static bool lay_out(const packed_scene *scene, const bvh_draft *drafted, bvh *tree, kiln_error *err) {
    uint32_t meshes = scene->mesh_count;
    size_t nodes = tree->node_count = K_FIRST_MESH_NODE + meshes, leaves = tree->leaf_count = 1;
    for (const draft_tree *t = drafted->trees; t < drafted->trees + drafted->tree_count; t++)
        if (t->root) {
            nodes += t->root->branches;
            leaves += t->root->items;
        }
    tree->nodes = ARENA_NEW(&tree->memory, k_node, nodes, err);
    tree->leaves = ARENA_NEW(&tree->memory, k_leaf_triangle, leaves, err);
    if (!tree->nodes || !tree->leaves)
        return false;
    tree->leaves[0].is_last = true;
    poller poll = poller_start(scene->callbacks);
    for (uint32_t i = 0; i < meshes; i++) {
        write_tree((writer){scene, &drafted->trees[i], tree, &poll}, &tree->nodes[K_FIRST_MESH_NODE + i], 0);
        set_no_child(&tree->nodes[K_FIRST_MESH_NODE + i], 1);
    }
    for (uint32_t side = 0; side < 2; side++)
        write_tree((writer){scene, &drafted->trees[meshes + side], tree, &poll}, &tree->nodes[0], side);
    if (!scene->instance_count && tree->nodes[0].links[0] < K_LINK_LEAF) /* the root has nothing to choose between */
        tree->nodes[0] = tree->nodes[tree->nodes[0].links[0]];
    return poller_check(&poll, err);
}

bool bvh_build(const packed_scene *scene, bvh *tree, kiln_error *err) {
    bvh_draft drafted = {0};
    bool ok =
        bvh_draft_build(scene, (bvh_shape){2, LARGEST_LEAF, 1, MOST_SPLIT_TRIANGLES, TRIANGLE_COST}, &drafted, err) &&
        lay_out(scene, &drafted, tree, err);
    bvh_draft_release(&drafted);
    return ok;
}
