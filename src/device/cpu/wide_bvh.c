#include "device/cpu/wide_bvh.h"

#include "device/bvh_draft.h"

enum { LEAST_TASK = 1 << 13, MOST_SPLIT_TRIANGLES = 2 << 20, COLUMNS_ACROSS = 64 };
enum { PATHS_TO_REPAY_A_SPLIT = 8 }; /* for each triangle */
enum { BRANCH_LINES = sizeof(wide_branch) / LINE_BYTES, LEAF_LINES = sizeof(wide_leaf) / LINE_BYTES };

typedef struct writer {
    const packed_scene *scene;
    const draft_tree *from;
    unsigned char *lines;
    poller *poll;
} writer;

static size_t lines_of(const draft_tree *tree, const draft *d) {
    return (size_t)d->branches * BRANCH_LINES + (tree->of_instances ? 0 : (size_t)d->leaves * LEAF_LINES);
}

static uint32_t link_to(const draft_tree *tree, const draft *d, size_t line) {
    return d->branches          ? LINK_BRANCH | (uint32_t)line
           : tree->of_instances ? LINK_INSTANCE | draft_items(d)[0]
                                : LINK_LEAF | (uint32_t)line;
}

static void write_leaf(const writer *w, const draft *d, wide_leaf *leaf) {
    for (uint32_t lane = 0; lane < d->count; lane++) {
        leaf_triangle triangle = draft_triangle(w->scene, w->from, draft_items(d)[lane]);
        leaf->tags[lane] = triangle.tag;
        for (uint32_t corner = 0; corner < 3; corner++)
            for (uint32_t axis = 0; axis < 3; axis++)
                leaf->corners[axis][corner][lane] = v3_axis(triangle.corners[corner], axis);
    }
}

/* An octant's bits are set for the axes along which its rays fall. */
static void write_order(const draft *d, wide_branch *branch) {
    for (uint32_t octant = 0; octant < 8; octant++) {
        vec3 heading = v3(octant & 1 ? -1 : 1, octant & 2 ? -1 : 1, octant & 4 ? -1 : 1);
        float depths[WIDTH] = {0};
        for (uint32_t i = 0; i < d->count; i++)
            depths[i] = v3_dot(heading, v3_add(draft_children(d)[i].bounds.min, draft_children(d)[i].bounds.max));
        for (uint32_t i = 0; i < WIDTH; i++) {
            uint32_t place = 0;
            for (uint32_t other = 0; other < WIDTH; other++)
                place += (depths[other] > depths[i]) | ((depths[other] == depths[i]) & (other < i));
            branch->order[place] |= i << 3 * octant;
        }
    }
}

/* Boxes grow a little, so that a ray that runs in the plane of a side is inside. */
static void write_box(wide_branch *branch, uint32_t lane, bvh_box box) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        float least = v3_axis(box.min, axis), greatest = v3_axis(box.max, axis);
        branch->planes[axis][0][lane] = least - (0x1p-21f * fabsf(least) + 1e-15f);
        branch->planes[axis][1][lane] = greatest + (0x1p-21f * fabsf(greatest) + 1e-15f);
    }
}

static void write_subtree(writer w, const draft *d, size_t line) {
    if (!d->branches) {
        if (!w.from->of_instances)
            write_leaf(&w, d, (wide_leaf *)(w.lines + line * LINE_BYTES));
        return;
    }
    wide_branch *branch = (wide_branch *)(w.lines + line * LINE_BYTES);
    write_order(d, branch);
    for (uint32_t lane = d->count; lane < WIDTH; lane++) {
        write_box(branch, lane, (bvh_box){v3_all(1e30f), v3_all(-1e30f)});
        branch->links[lane] = LINK_DONE;
    }
    line += BRANCH_LINES;
    for (uint32_t lane = 0; lane < d->count; lane++) {
        const draft *child = draft_children(d)[lane].subtree;
        write_box(branch, lane, draft_children(d)[lane].bounds);
        branch->links[lane] = link_to(w.from, child, line);
        if (child->items > LEAST_TASK) {
#pragma omp task
            if (poller_goes_on(w.poll))
                write_subtree(w, child, line);
        } else {
            write_subtree(w, child, line);
        }
        line += lines_of(w.from, child);
    }
}

static bool lay_out(const packed_scene *scene, const bvh_draft *drafted, wide_bvh *tree, kiln_error *err) {
    size_t lines = 1; /* the first is spare, so that no link is 0 */
    for (const draft_tree *t = drafted->trees; t < drafted->trees + drafted->tree_count; t++)
        lines += t->root ? lines_of(t, t->root) : 0;
    if (lines > LINK_NUMBER)
        return fail(err, KILN_BAD_INPUT, "the scene's hierarchy needs %.0f GB; the limit is 68 GB",
                    (double)lines * LINE_BYTES / 1e9);
    tree->mesh_roots = ARENA_NEW(&tree->memory, uint32_t, drafted->tree_count, err);
    tree->lines = arena_lines(&tree->memory, lines, LINE_BYTES, err);
    if (!tree->mesh_roots || !tree->lines)
        return false;
    uint32_t *roots = tree->mesh_roots;
    size_t line = 1;
    poller poll = poller_start(scene->callbacks);
    for (uint32_t i = 0; i < drafted->tree_count; i++) {
        const draft_tree *from = &drafted->trees[i];
        roots[i] = from->root ? link_to(from, from->root, line) : LINK_DONE;
        if (!from->root)
            continue;
#pragma omp parallel if (from->root->items > LEAST_TASK)
#pragma omp single
        write_subtree((writer){scene, from, tree->lines, &poll}, from->root, line);
        line += lines_of(from, from->root);
    }
    uint32_t placed = roots[scene->mesh_count], instances = roots[scene->mesh_count + 1];
    tree->roots[0] = placed == LINK_DONE ? instances : placed;
    tree->roots[1] = placed == LINK_DONE ? LINK_DONE : instances;
    tree->columns_per_metre = COLUMNS_ACROSS / maxf(drafted->trees[scene->mesh_count].busy_size, 1e-6f);
    return poller_check(&poll, err);
}

bool wide_bvh_build(const packed_scene *scene, double likely_paths, wide_bvh *tree, kiln_error *err) {
    bvh_draft drafted = {0};
    bvh_shape shape = {WIDTH, WIDTH, WIDTH, (uint32_t)fmin(likely_paths / PATHS_TO_REPAY_A_SPLIT, MOST_SPLIT_TRIANGLES),
                       1};
    bool ok = bvh_draft_build(scene, shape, &drafted, err) && lay_out(scene, &drafted, tree, err);
    bvh_draft_release(&drafted);
    return ok;
}
