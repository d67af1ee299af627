#include "export/engines/adaptive/grid_plan.h"

#include "base/sort.h"
#include "export/engines/adaptive/cubes.h"

enum {
    GRID_PROBES = 1 << 16,
    LONGEST_SIDE = 224, /* in probes; nine blocks of it still fit a 3D texture */
    MOST_FINE_PROBES = 1 << 21,
    MOST_FINE_GRIDS = 255,
    LEAST_VOXELS = 64,     /* that are worth a grid */
    PROBES_PER_VOXEL = 16, /* a grid with more spans mostly open air */
    BINS = 32
};
/* The grids get the spacing of the voxel that this share of all are no larger than. But light changes little within a
 * hand's breadth, so they get no less unless the volume is small. */
static const float FINE_SHARE = 0.75f, CLOSEST_SPACING = 0.2f /* metres */, LEAST_STEPS = 16;
static const float WIDENING = 1.1f;

typedef struct planner {
    const kiln_probes *volume;
    arena *scratch;
    kiln_error *err;
    uint32_t voxel_count;
    bounds *voxels;
    float spacing; /* of the fine grids */
    grid_list fine;
    uint64_t fine_probes;
} planner;

static bool list_voxels(planner *p, const tree_cube *cube) {
    bounds box = volume_box(p->volume);
    if (link_kind(cube->link) == KILN_LINK_NONE || !bounds_meet(&box, &cube->box))
        return true;
    if (!is_brick(cube)) {
        bounds *added = ARENA_APPEND(p->scratch, p->voxels, p->voxel_count, p->err);
        if (added)
            *added = cube->box;
        return added != NULL;
    }
    for (uint32_t i = 0; i < 8; i++) {
        tree_cube child = tree_child(p->volume->tree, cube, i);
        if (!list_voxels(p, &child))
            return false;
    }
    return true;
}

static int smallest_first(const void *a, const void *b) {
    const bounds *first = a, *second = b;
    const float keys[2][4] = {{bounds_size(*first).x, first->min.x, first->min.y, first->min.z},
                              {bounds_size(*second).x, second->min.x, second->min.y, second->min.z}};
    int order = 0;
    for (int i = 0; !order && i < 4; i++)
        order = compare_floats(&keys[0][i], &keys[1][i]);
    return order;
}

/* About the box's middle, and covering it. Its count is UINT32_MAX if it would be too large. */
static kiln_probe_grid grid_over(bounds box, float spacing) {
    kiln_probe_grid grid = {.spacing = spacing};
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        float steps = minf(ceilf(v3_axis(bounds_size(box), axis) / spacing), LONGEST_SIDE);
        grid.dims[axis] = (uint32_t)steps + 1;
        grid.min[axis] = v3_axis(bounds_middle(box), axis) - steps * spacing / 2;
        grid.max[axis] = grid.min[axis] + steps * spacing;
        count *= steps < LONGEST_SIDE ? grid.dims[axis] : GRID_PROBES + 1;
    }
    grid.count = count <= GRID_PROBES ? (uint32_t)count : UINT32_MAX;
    return grid;
}

static uint32_t bin_of(bounds voxel, bounds box, uint32_t axis) {
    float share = v3_axis(v3_sub(bounds_middle(voxel), box.min), axis) / v3_axis(bounds_size(box), axis);
    return (uint32_t)clampf(share * BINS, 0, BINS - 1);
}

/* Across the longest side, at its emptiest place near the middle, which is between buildings if they leave any. */
static uint32_t part_voxels(bounds *voxels, uint32_t count, bounds box) {
    vec3 size = bounds_size(box);
    uint32_t axis = size.x == v3_largest(size) ? 0 : size.y >= size.z ? 1 : 2, bins[BINS] = {0}, gap = BINS / 2, before = 0;
    for (uint32_t i = 0; i < count; i++)
        bins[bin_of(voxels[i], box, axis)]++;
    for (uint32_t bin = BINS / 4; bin <= BINS - BINS / 4; bin++)
        gap = bins[bin] < bins[gap] ? bin : gap;
    for (uint32_t i = 0; i < count; i++)
        if (bin_of(voxels[i], box, axis) < gap) {
            bounds early = voxels[i];
            voxels[i] = voxels[before];
            voxels[before++] = early;
        }
    return before;
}

static bool cover(planner *p, bounds *voxels, uint32_t count) {
    if (count < LEAST_VOXELS)
        return true;
    bounds box = bounds_none(), whole = volume_box(p->volume);
    for (uint32_t i = 0; i < count; i++)
        box = bounds_join(box, voxels[i]);
    /* One probe more on each side, or the coarse grid would light the outer walls. */
    bounds grown = bounds_grown(box, p->spacing);
    kiln_probe_grid grid = grid_over((bounds){v3_max(grown.min, whole.min), v3_min(grown.max, whole.max)}, p->spacing);
    if (grid.count == UINT32_MAX || grid.count > (uint64_t)PROBES_PER_VOXEL * count) {
        uint32_t before = part_voxels(voxels, count, box);
        return !before || before == count || (cover(p, voxels, before) && cover(p, voxels + before, count - before));
    }
    kiln_probe_grid *added = ARENA_APPEND(p->scratch, p->fine.items, p->fine.count, p->err);
    if (added)
        *added = grid;
    p->fine_probes += grid.count;
    return added != NULL;
}

/* None, if they would be little finer than the coarse one. */
static bool plan_fine_grids(planner *p, float coarse_spacing) {
    float largest = p->spacing * 1.01f;
    uint32_t count = 0;
    while (count < p->voxel_count && bounds_size(p->voxels[count]).x <= largest)
        count++;
    for (; 2 * p->spacing < coarse_spacing; p->spacing *= WIDENING) {
        if (!cover(p, p->voxels, count))
            return false;
        if (p->fine.count <= MOST_FINE_GRIDS && p->fine_probes <= MOST_FINE_PROBES)
            break;
        p->fine = (grid_list){0}, p->fine_probes = 0;
    }
    return true;
}

static bool plan(planner *p, arena *memory, grid_list *grids) {
    tree_cube top = tree_top(p->volume->tree);
    if (!list_voxels(p, &top))
        return false;
    bounds box = volume_box(p->volume), typical = top.box;
    if (p->voxel_count) {
        qsort(p->voxels, p->voxel_count, sizeof *p->voxels, smallest_first);
        typical = p->voxels[(uint32_t)(FINE_SHARE * (float)(p->voxel_count - 1))];
    }
    float closest = minf(CLOSEST_SPACING, v3_largest(bounds_size(box)) / LEAST_STEPS);
    p->spacing = maxf(maxf(bounds_size(typical).x, closest), 1e-6f);
    kiln_probe_grid coarse = grid_over(box, p->spacing);
    while (coarse.count == UINT32_MAX)
        coarse = grid_over(box, coarse.spacing * WIDENING);
    if (!plan_fine_grids(p, coarse.spacing))
        return false;
    *grids = (grid_list){1 + p->fine.count, ARENA_NEW(memory, kiln_probe_grid, 1 + p->fine.count, p->err)};
    for (uint32_t i = 0; grids->items && i < grids->count; i++)
        grids->items[i] = i ? p->fine.items[i - 1] : coarse;
    return grids->items != NULL;
}

bool grid_plan(const kiln_probes *volume, arena *memory, grid_list *grids, kiln_error *err) {
    arena scratch = {0};
    bool ok = plan(&(planner){volume, &scratch, err}, memory, grids);
    arena_release(&scratch);
    return ok;
}
