/* Embree's builder chooses the splits, spatial ones included; the layout and the traversal are ours. */
#include "device/bvh.h"

#include "device/embree.h"
#include "kernel/point.h"

#include <stdlib.h>

enum { LARGEST_LEAF = 8, MOST_SPLIT_TRIANGLES = 4 << 20, LEAST_TASK = 1 << 13 };

typedef struct box {
    vec3 min, max;
} box;

/* As the builder leaves it, before the nodes have their places. */
typedef struct draft {
    uint32_t nodes, items; /* in the whole subtree; a leaf has no nodes */
    union {
        struct {
            struct draft *child[2];
            box bounds[2];
        };
        uint32_t ids[LARGEST_LEAF];
    };
} draft;

typedef struct draft_tree {
    RTCBVH memory;
    draft *root; /* NULL when empty */
    box bounds;
    bool filtered; /* a mesh that some filtered part places */
} draft_tree;

static const box NO_BOX = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static box box_add(box b, vec3 p) { return (box){v3_min(b.min, p), v3_max(b.max, p)}; }
static struct RTCBounds to_bounds(box b) {
    return (struct RTCBounds){b.min.x, b.min.y, b.min.z, 0, b.max.x, b.max.y, b.max.z, 0};
}
static struct RTCBuildPrimitive to_primitive(box b, uint32_t id) {
    return (struct RTCBuildPrimitive){b.min.x, b.min.y, b.min.z, 0, b.max.x, b.max.y, b.max.z, id};
}
static vec3 corner_of(const k_scene *scene, uint32_t triangle, int corner) {
    return scene->vertices[scene->triangles[triangle].corner[corner]].position;
}

static void *new_branch(RTCThreadLocalAllocator allocator, unsigned children, void *user) {
    (void)children, (void)user;
    return rtcThreadLocalAlloc(allocator, sizeof(draft), _Alignof(draft));
}

/* Embree calls this once both children are whole. */
static void set_children(void *branch, void **children, unsigned count, void *user) {
    (void)count, (void)user;
    draft *d = branch, *first = children[0], *second = children[1];
    d->child[0] = first, d->child[1] = second;
    d->nodes = first->nodes + second->nodes + 1;
    d->items = first->items + second->items;
}

static void set_bounds(void *branch, const struct RTCBounds **bounds, unsigned count, void *user) {
    (void)user;
    for (unsigned i = 0; i < count; i++)
        ((draft *)branch)->bounds[i] = (box){{bounds[i]->lower_x, bounds[i]->lower_y, bounds[i]->lower_z},
                                             {bounds[i]->upper_x, bounds[i]->upper_y, bounds[i]->upper_z}};
}

static void *new_leaf(RTCThreadLocalAllocator allocator, const struct RTCBuildPrimitive *items, size_t count,
                      void *user) {
    draft *d = new_branch(allocator, 0, user);
    *d = (draft){.items = (uint32_t)count};
    for (size_t i = 0; i < count; i++)
        d->ids[i] = items[i].primID;
    return d;
}

/* The boxes of a triangle's two pieces, within the box that earlier splits left it. */
static void split_triangle(const struct RTCBuildPrimitive *item, unsigned axis, float plane, struct RTCBounds *low,
                           struct RTCBounds *high, void *scene) {
    box sides[2] = {NO_BOX, NO_BOX};
    for (int i = 0; i < 3; i++) {
        vec3 p = corner_of(scene, item->primID, i), q = corner_of(scene, item->primID, (i + 1) % 3);
        float from = v3_axis(p, axis) - plane, to = v3_axis(q, axis) - plane;
        if (from <= 0)
            sides[0] = box_add(sides[0], p);
        if (from >= 0)
            sides[1] = box_add(sides[1], p);
        if ((from < 0 && to > 0) || (from > 0 && to < 0)) {
            vec3 cut = v3_mix(p, q, from / (from - to)), rounding = v3_scale(v3_add(v3_abs(p), v3_abs(q)), 0x1p-21f);
            for (int side = 0; side < 2; side++)
                sides[side] = box_add(box_add(sides[side], v3_sub(cut, rounding)), v3_add(cut, rounding));
        }
    }
    for (int side = 0; side < 2; side++) {
        box piece = {v3_max(sides[side].min, v3(item->lower_x, item->lower_y, item->lower_z)),
                     v3_min(sides[side].max, v3(item->upper_x, item->upper_y, item->upper_z))};
        *(side ? high : low) = to_bounds(piece);
    }
}

static box instance_box(const k_instance *instance, box local) {
    box placed = NO_BOX;
    for (int i = 0; i < 8; i++)
        placed = box_add(
            placed, k_move(instance->to_world, v3((i & 1 ? local.max : local.min).x, (i & 2 ? local.max : local.min).y,
                                                  (i & 4 ? local.max : local.min).z)));
    vec3 rounding = v3_all(0x1p-20f * v3_largest(v3_max(v3_abs(placed.min), v3_abs(placed.max))));
    return (box){v3_sub(placed.min, rounding), v3_add(placed.max, rounding)};
}

/* Over a range of triangles or, given the meshes' trees, of instances. */
static bool draft_over(RTCDevice embree, const k_scene *scene, triangle_range range, const draft_tree *meshes,
                       draft_tree *tree, kiln_error *err) {
    *tree = (draft_tree){.bounds = NO_BOX, .filtered = range.filtered};
    if (!range.count)
        return true;
    bool splits = !meshes && range.count <= MOST_SPLIT_TRIANGLES;
    size_t capacity = range.count + (splits ? range.count / 2 : 0);
    struct RTCBuildPrimitive *items = aligned_alloc(_Alignof(struct RTCBuildPrimitive), capacity * sizeof *items);
    if (!items)
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory while building the scene's hierarchy");
    for (uint32_t i = 0, id = range.first; i < range.count; i++, id++) {
        box b = meshes ? instance_box(&scene->instances[id], meshes[scene->instances[id].mesh].bounds)
                       : box_add(box_add(box_add(NO_BOX, corner_of(scene, id, 0)), corner_of(scene, id, 1)),
                                 corner_of(scene, id, 2));
        items[i] = to_primitive(b, id);
        tree->bounds = box_add(box_add(tree->bounds, b.min), b.max);
    }
    struct RTCBuildArguments how = rtcDefaultBuildArguments();
    how.buildQuality = splits ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM;
    how.maxDepth = K_DEEPEST_TREE;
    how.maxLeafSize = meshes ? 1 : LARGEST_LEAF;

    how.bvh = tree->memory = rtcNewBVH(embree);
    how.primitives = items, how.primitiveCount = range.count, how.primitiveArrayCapacity = capacity;
    how.createNode = new_branch, how.setNodeChildren = set_children, how.setNodeBounds = set_bounds;
    how.createLeaf = new_leaf, how.splitPrimitive = split_triangle, how.userPtr = (void *)scene;
    tree->root = rtcBuildBVH(&how);
    free(items);
    return embree_check(embree, err);
}

typedef struct writer {
    const packed_scene *packed;
    bvh *tree;
    bool instances, filtered;
} writer;

static void set_child(k_node *node, int side, box b, uint32_t link) {
    memcpy(node->xy[side], (float[]){b.min.x, b.max.x, b.min.y, b.max.y}, sizeof node->xy[side]);
    node->z[side][0] = b.min.z, node->z[side][1] = b.max.z;
    node->link[side] = link;
}

static uint32_t link_to(const writer *w, const draft *d, uint32_t node, uint32_t leaf) {
    return d->nodes ? node : w->instances ? K_LINK_INSTANCE | d->ids[0] : K_LINK_LEAF | leaf;
}

/* Depth first, so that a node's first child follows it in memory. */
static void write_subtree(writer w, const draft *d, uint32_t node, uint32_t leaf) {
    const k_scene *scene = &w.packed->view;
    for (uint32_t i = 0; !d->nodes && !w.instances && i < d->items; i++) {
        uint32_t id = d->ids[i];
        bool filtered = w.filtered || id - w.packed->filtered.first < w.packed->filtered.count;
        w.tree->leaves[leaf + i] = (k_leaf_triangle){
            corner_of(scene, id, 0), id, corner_of(scene, id, 1),
            (i + 1 == d->items ? K_LEAF_LAST : 0) | (filtered ? K_LEAF_FILTERED : 0), corner_of(scene, id, 2)};
    }
    for (uint32_t side = 0, next = node + 1; d->nodes && side < 2; side++) {
        const draft *child = d->child[side];
        set_child(&w.tree->nodes[node], (int)side, d->bounds[side], link_to(&w, child, next, leaf));
#pragma omp task if (child->items > LEAST_TASK)
        write_subtree(w, child, next, leaf);
        next += child->nodes;
        leaf += child->items;
    }
}

/* Makes the tree one child of `parent`. An empty one becomes leaf 0, a triangle that no ray can hit. */
static void write_tree(writer w, const draft_tree *from, k_node *parent, int side) {
    if (!from->root) {
        set_child(parent, side, (box){v3_all(1e30f), v3_all(1e30f)}, K_LINK_LEAF);
        return;
    }
    set_child(parent, side, from->bounds, link_to(&w, from->root, w.tree->node_count, w.tree->leaf_count));
#pragma omp parallel if (from->root->items > LEAST_TASK)
#pragma omp single
    write_subtree(w, from->root, w.tree->node_count, w.tree->leaf_count);
    w.tree->node_count += from->root->nodes;
    w.tree->leaf_count += w.instances ? 0 : from->root->items;
}

/* `drafts` holds each mesh, then the triangles in world space, then the instances. */
static bool write_trees(const packed_scene *scene, const draft_tree *drafts, bvh *tree, kiln_error *err) {
    const draft_tree nothing = {0};
    uint32_t meshes = scene->mesh_count;
    size_t nodes = tree->node_count = K_FIRST_MESH_NODE + meshes, leaves = tree->leaf_count = 1;
    for (uint32_t i = 0; i < meshes + 2; i++)
        if (drafts[i].root) {
            nodes += drafts[i].root->nodes;
            leaves += drafts[i].root->items;
        }
    tree->nodes = ARENA_NEW(&tree->memory, k_node, nodes, err);
    tree->leaves = ARENA_NEW(&tree->memory, k_leaf_triangle, leaves, err);
    if (!tree->nodes || !tree->leaves)
        return false;
    tree->leaves[0].flags = K_LEAF_LAST;
    for (uint32_t i = 0; i < meshes; i++)
        for (int side = 0; side < 2; side++)
            write_tree((writer){scene, tree, .filtered = drafts[i].filtered}, side ? &nothing : &drafts[i],
                       &tree->nodes[K_FIRST_MESH_NODE + i], side);
    for (int side = 0; side < 2; side++)
        write_tree((writer){scene, tree, .instances = side == 1}, &drafts[meshes + side], &tree->nodes[0], side);
    return true;
}

bool bvh_build(const packed_scene *scene, bvh *tree, kiln_error *err) {
    uint32_t meshes = scene->mesh_count;
    draft_tree *drafts = ARENA_NEW(&tree->memory, draft_tree, meshes + 2, err);
    RTCDevice embree = drafts ? embree_open(err) : NULL;
    if (!embree)
        return false;
    bool ok = true;
    for (uint32_t i = 0; ok && i < meshes; i++)
        ok = draft_over(embree, &scene->view, scene->meshes[i], NULL, &drafts[i], err);
    ok = ok &&
         draft_over(embree, &scene->view, (triangle_range){0, scene->plain.count + scene->filtered.count}, NULL,
                    &drafts[meshes], err) &&
         draft_over(embree, &scene->view, (triangle_range){0, scene->instance_count}, drafts, &drafts[meshes + 1],
                    err) &&
         write_trees(scene, drafts, tree, err);
    for (uint32_t i = 0; i < meshes + 2; i++)
        if (drafts[i].memory)
            rtcReleaseBVH(drafts[i].memory);
    rtcReleaseDevice(embree);
    return ok;
}
