#include "export/engines/godot/probes/tree.h"

#include "export/engines/adaptive/cubes.h"
#include "export/engines/godot/probes/centres.h"
#include "export/engines/godot/probes/simplify.h"
#include "export/engines/volume.h"

/* A brick is parted along y last, so that what is under the ground gets the light straight above it. */
static const uint32_t AXES[3] = {0, 2, 1};

typedef struct brick {
    const simple_cube *const *children;
    bounds box;
} brick;

static mesh_link add_cube(probe_mesh *m, const simple_cube *cube, bounds box, bounds reach);

/* Those that agree with `child` along the first `depth` of the AXES. */
static bool has_light(const brick *b, uint32_t child, uint32_t depth) {
    return depth == 3 ? b->children[child] != NULL
                      : has_light(b, child, depth + 1) || has_light(b, child | 1u << AXES[depth], depth + 1);
}

static mesh_link add_children(probe_mesh *m, const brick *b, uint32_t child, uint32_t depth, bounds reach) {
    if (depth == 3)
        return add_cube(m, b->children[child], box_eighth(b->box, child), reach);
    uint32_t axis = AXES[depth], upper = child | 1u << axis;
    float middle = v3_axis(bounds_middle(b->box), axis);
    bool has_under = has_light(b, child, depth + 1), has_over = has_light(b, upper, depth + 1);
    if (!has_over || (has_under && v3_axis(reach.max, axis) <= middle))
        return add_children(m, b, child, depth + 1, reach);
    if (!has_under || v3_axis(reach.min, axis) >= middle)
        return add_children(m, b, upper, depth + 1, reach);
    mesh_link under = add_children(m, b, child, depth + 1, bounds_side(reach, axis, middle, false));
    mesh_link over = add_children(m, b, upper, depth + 1, bounds_side(reach, axis, middle, true));
    /* A floor that lies just there gets the light from above. */
    return mesh_add_split(m, (plane3){axis_direction(axis), axis == 1 ? nextafterf(middle, -INFINITY) : middle}, under,
                          over);
}

static mesh_link add_cube(probe_mesh *m, const simple_cube *cube, bounds box, bounds reach) {
    return cube->voxel ? mesh_add_voxel(m, cube->voxel, box, reach)
                       : add_children(m, &(brick){cube->children, box}, 0, 0, reach);
}

mesh_link mesh_add_tree(export_writer *w, probe_mesh *m, const uint32_t *first_probes, bounds reach) {
    const kiln_probes *volume = w->from->probes;
    arena memory = {0};
    const simple_cube *top = NULL;
    signed_tree tree = {volume, first_probes};
    m->failed = !signatures_of(volume, &memory, &tree.signatures, w->err) ||
                !tree_simplify(&tree, w->callbacks, &memory, &top, w->err) || (!top && !volume_refuse_empty(w));
    m->signatures = &tree.signatures;
    mesh_link link =
        m->failed ? NO_LINK : mesh_add_centres(w, m, &tree, add_cube(m, top, tree_top(volume->tree).box, reach));
    m->signatures = NULL;
    arena_release(&memory);
    return link;
}
