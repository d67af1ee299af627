#include "device/bvh_draft.h"

#include "base/sort.h"
#include "kernel/leaves.h"
#include "scene/origin.h"

#include <stdlib.h>

static const bvh_box NO_BOX = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static bvh_box box_add(bvh_box b, vec3 p) { return (bvh_box){v3_min(b.min, p), v3_max(b.max, p)}; }
static struct RTCBuildPrimitive to_primitive(bvh_box b, uint32_t id) {
    return (struct RTCBuildPrimitive){b.min.x, b.min.y, b.min.z, 0, b.max.x, b.max.y, b.max.z, id};
}
static vec3 corner_of(const k_scene *scene, uint32_t triangle, int corner) {
    return scene->vertices[scene->triangles[triangle].corner[corner]].position;
}

static void *new_branch(RTCThreadLocalAllocator allocator, unsigned children, void *user) {
    (void)user;
    return rtcThreadLocalAlloc(allocator, sizeof(draft) + children * sizeof(draft_child), _Alignof(draft_child));
}

/* Embree calls this once all the children are whole. */
static void set_children(void *branch, void **children, unsigned count, void *user) {
    (void)user;
    draft *d = branch;
    *d = (draft){count, .branches = 1};
    for (unsigned i = 0; i < count; i++) {
        draft *child = draft_children(d)[i].subtree = children[i];
        d->branches += child->branches;
        d->leaves += child->leaves;
        d->items += child->items;
    }
}

static void set_bounds(void *branch, const struct RTCBounds **bounds, unsigned count, void *user) {
    (void)user;
    for (unsigned i = 0; i < count; i++)
        draft_children(branch)[i].bounds = (bvh_box){{bounds[i]->lower_x, bounds[i]->lower_y, bounds[i]->lower_z},
                                                     {bounds[i]->upper_x, bounds[i]->upper_y, bounds[i]->upper_z}};
}

static void *new_leaf(RTCThreadLocalAllocator allocator, const struct RTCBuildPrimitive *items, size_t count,
                      void *user) {
    (void)user;
    draft *d = rtcThreadLocalAlloc(allocator, sizeof(draft) + count * sizeof(uint32_t), _Alignof(draft));
    uint32_t distinct = 0;
    for (size_t i = 0; i < count; i++) { /* pieces of one triangle can meet again */
        uint32_t same = 0;
        while (same < distinct && draft_items(d)[same] != items[i].primID)
            same++;
        draft_items(d)[same] = items[i].primID;
        distinct += same == distinct;
    }
    *d = (draft){distinct, .leaves = 1, .items = distinct};
    return d;
}

static bvh_box instance_box(const k_instance *instance, bvh_box local) {
    bvh_box placed = NO_BOX;
    for (int i = 0; i < 8; i++)
        placed = box_add(
            placed, k_move(instance->to_world, v3((i & 1 ? local.max : local.min).x, (i & 2 ? local.max : local.min).y,
                                                  (i & 4 ? local.max : local.min).z)));
    vec3 rounding = v3_all(0x1p-20f * v3_largest(v3_max(v3_abs(placed.min), v3_abs(placed.max))));
    return (bvh_box){v3_sub(placed.min, rounding), v3_add(placed.max, rounding)};
}

static float busy_size(const struct RTCBuildPrimitive *items, size_t count) {
    enum { MOST_SAMPLES = 256 };
    size_t tried = MIN(count, MOST_SAMPLES), samples = 0;
    float longest = 0, places[3][MOST_SAMPLES];
    for (size_t i = 0; i < tried; i++) {
        const struct RTCBuildPrimitive *item = &items[i * count / tried];
        places[0][samples] = item->lower_x, places[1][samples] = item->lower_y, places[2][samples] = item->lower_z;
        samples += v3_largest(v3_abs(v3(item->lower_x, item->lower_y, item->lower_z))) <= STRAY_DISTANCE;
    }
    for (uint32_t axis = 0; samples && axis < 3; axis++) {
        qsort(places[axis], samples, sizeof(float), compare_floats);
        longest = maxf(longest, places[axis][samples - 1 - samples / 16] - places[axis][samples / 16]);
    }
    return longest;
}

/* What Embree's callbacks get, which cut_triangle() takes for its first member. */
typedef struct build_context {
    triangle_cutter cutter;
    poller *poll;
} build_context;

/* Embree 3 finishes a tree whatever this answers. */
static bool build_goes_on(void *context, double fraction) {
    (void)fraction;
    return poller_goes_on(((build_context *)context)->poll);
}

/* Over a range of triangles or, given the meshes' trees, of instances. */
static bool draft_over(RTCDevice embree, const k_scene *scene, bvh_shape shape, triangle_range range,
                       const draft_tree *meshes, draft_tree *tree, poller *poll, kiln_error *err) {
    *tree = (draft_tree){.bounds = NO_BOX, .filtered = range.filtered, .of_instances = meshes != NULL};
    if (!range.count)
        return true;
    bool splits = !meshes && range.count <= shape.most_triangles_to_split;
    size_t capacity = range.count + (splits ? range.count / 2 : 0);
    struct RTCBuildPrimitive *items = aligned_alloc(_Alignof(struct RTCBuildPrimitive), capacity * sizeof *items);
    if (!items)
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory while building the scene's hierarchy");
    for (uint32_t i = 0, id = range.first; i < range.count && (i % 1024 || poller_goes_on(poll)); i++, id++) {
        bvh_box b = meshes ? instance_box(&scene->instances[id], meshes[scene->instances[id].mesh].bounds)
                           : triangle_box(scene, id);
        items[i] = to_primitive(b, id);
        tree->bounds = box_add(box_add(tree->bounds, b.min), b.max);
    }
    if (!poller_check(poll, err)) {
        free(items);
        return false;
    }
    tree->busy_size = busy_size(items, range.count);
    build_context context = {{scene, tree->busy_size / 64}, poll};
    struct RTCBuildArguments how = rtcDefaultBuildArguments();
    how.buildQuality = splits ? RTC_BUILD_QUALITY_HIGH : RTC_BUILD_QUALITY_MEDIUM;
    how.maxDepth = K_DEEPEST_TREE;
    how.maxBranchingFactor = shape.width;
    how.maxLeafSize = meshes ? 1 : shape.leaf_size;
    how.minLeafSize = meshes ? 1 : shape.leaf_block;
    how.sahBlockSize = meshes ? 1 : shape.leaf_block;
    how.intersectionCost = shape.block_cost;

    how.bvh = tree->memory = rtcNewBVH(embree);
    how.primitives = items, how.primitiveCount = range.count, how.primitiveArrayCapacity = capacity;
    how.createNode = new_branch, how.setNodeChildren = set_children, how.setNodeBounds = set_bounds;
    how.createLeaf = new_leaf, how.splitPrimitive = cut_triangle, how.buildProgress = build_goes_on,
    how.userPtr = &context;
    tree->root = rtcBuildBVH(&how);
    free(items);
    return poller_check(poll, err) && embree_check(embree, err);
}

bool bvh_draft_build(const packed_scene *scene, bvh_shape shape, bvh_draft *drafted, kiln_error *err) {
    uint32_t meshes = scene->mesh_count;
    draft_tree *trees = drafted->trees = ARENA_NEW(&drafted->memory, draft_tree, meshes + 2, err);
    if (!trees || !(drafted->embree = embree_open(err)))
        return false;
    drafted->tree_count = meshes + 2;
    poller poll = poller_start(scene->callbacks);
    for (uint32_t i = 0; i < meshes; i++)
        if (!draft_over(drafted->embree, &scene->view, shape, scene->meshes[i], NULL, &trees[i], &poll, err))
            return false;
    triangle_range placed = {0, scene->plain.count + scene->filtered.count}, instances = {0, scene->instance_count};
    return draft_over(drafted->embree, &scene->view, shape, placed, NULL, &trees[meshes], &poll, err) &&
           draft_over(drafted->embree, &scene->view, shape, instances, trees, &trees[meshes + 1], &poll, err);
}

void bvh_draft_release(bvh_draft *drafted) {
    for (uint32_t i = 0; i < drafted->tree_count; i++)
        if (drafted->trees[i].memory)
            rtcReleaseBVH(drafted->trees[i].memory);
    if (drafted->embree)
        rtcReleaseDevice(drafted->embree);
    arena_release(&drafted->memory);
}

leaf_triangle draft_triangle(const packed_scene *scene, const draft_tree *tree, uint32_t triangle) {
    vec3 corners[3];
    float opposite[3];
    for (int i = 0; i < 3; i++)
        corners[i] = corner_of(&scene->view, triangle, i);
    for (int i = 0; i < 3; i++) {
        vec3 edge = v3_sub(corners[(i + 1) % 3], corners[(i + 2) % 3]);
        opposite[i] = v3_dot(edge, edge);
    }
    uint32_t turn = opposite[1] > opposite[0];
    turn = opposite[2] > opposite[turn] ? 2 : turn;
    bool filtered = tree->filtered || triangle - scene->filtered.first < scene->filtered.count;
    return (leaf_triangle){{corners[turn], corners[(turn + 1) % 3], corners[(turn + 2) % 3]},
                           triangle << 3 | (filtered ? K_TAG_FILTERED : 0) | turn};
}
