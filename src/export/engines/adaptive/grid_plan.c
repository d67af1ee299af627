#include "export/engines/adaptive/grid_plan.h"

#include "export/engines/adaptive/cubes.h"
#include "export/engines/volume.h"

enum {
    GRID_PROBES = 1 << 16,
    LONGEST_SIDE = 224, /* in probes; nine blocks of it still fit a 3D texture */
    MOST_FINE_PROBES = 1 << 20,
    MOST_FINE_GRIDS = 255,
    MOST_FLOORS = 6, /* in one voxel, before its walls */
    BINS = 32
};
/* Metres, unless the volume is small or the grids would be too large. */
static const float SPACING = 0.25f, LEAST_STEPS = 16, WIDENING = 1.1f;
static const float LEAST_SPAN = 8; /* spacings: what is smaller is worth no grid */
/* Two grids take the place of one if they have less than this share of its probes. */
static const float WORTH_PARTING = 0.7f;

typedef struct planner {
    const kiln_probes *volume;
    arena *scratch;
    kiln_error *err;
    uint32_t voxel_count;
    bounds *voxels; /* that want a fine grid */
    float spacing;  /* of the fine grids */
    float coarse_spacing;
    grid_list fine;
    uint64_t fine_probes;
} planner;

/* Among its first few. */
static bool has_upright_cut(const kiln_probe_cell *cell, uint32_t link, uint32_t depth) {
    if (link_kind(link) != KILN_LINK_CUT || !depth)
        return false;
    const kiln_probe_cut *cut = &cell->cuts[link_place(link)];
    return !is_floor(v3_unit(cut_normal(cut))) || has_upright_cut(cell, cut->behind, depth - 1) ||
           has_upright_cut(cell, cut->in_front, depth - 1);
}

/* A grid needs many probes at a wall, even where the light is so even that the tree needs few. */
static bool list_voxels(planner *p, const tree_cube *cube) {
    bounds box = volume_box(p->volume);
    if (link_kind(cube->link) == KILN_LINK_NONE || !bounds_meet(&box, &cube->box))
        return true;
    if (!is_brick(cube)) {
        if (bounds_size(cube->box).x > 1.5f * p->spacing && !has_upright_cut(cube->cell, cube->link, MOST_FLOORS))
            return true;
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

static kiln_probe_grid widened_grid_over(bounds box, float least_spacing) {
    kiln_probe_grid grid = grid_over(box, least_spacing);
    while (grid.count == UINT32_MAX)
        grid = grid_over(box, grid.spacing * WIDENING);
    return grid;
}

static bool is_much_finer(float spacing, float other) { return 1.5f * spacing < other; }

static uint32_t bin_of(bounds voxel, bounds box, uint32_t axis) {
    float share = v3_axis(v3_sub(bounds_middle(voxel), box.min), axis) / v3_axis(bounds_size(box), axis);
    return (uint32_t)clampf(share * BINS, 0, BINS - 1);
}

/* Across the longest side, at its emptiest place near the middle, which is between buildings if they leave any. */
static uint32_t part_voxels(bounds *voxels, uint32_t count, bounds box) {
    vec3 size = bounds_size(box);
    uint32_t axis = size.x == v3_largest(size) ? 0
                    : size.y >= size.z         ? 1
                                               : 2,
             bins[BINS] = {0}, gap = BINS / 2, before = 0;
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

static bounds box_around(const bounds *voxels, uint32_t count) {
    bounds box = bounds_none();
    for (uint32_t i = 0; i < count; i++)
        box = bounds_join(box, voxels[i]);
    return box;
}

/* One probe more on each side, or the coarse grid would light the outer walls. */
static kiln_probe_grid fine_grid_over(const planner *p, const bounds *voxels, uint32_t count) {
    bounds grown = bounds_grown(box_around(voxels, count), p->spacing), whole = volume_box(p->volume);
    return grid_over((bounds){v3_max(grown.min, whole.min), v3_min(grown.max, whole.max)}, p->spacing);
}

static bool cover(planner *p, bounds *voxels, uint32_t count) {
    bounds box = box_around(voxels, count);
    if (v3_largest(bounds_size(box)) < LEAST_SPAN * p->spacing)
        return true;
    kiln_probe_grid grid = fine_grid_over(p, voxels, count);
    uint32_t before = part_voxels(voxels, count, box), after = count - before;
    if (before && after) {
        float parted =
            (float)fine_grid_over(p, voxels, before).count + (float)fine_grid_over(p, voxels + before, after).count;
        if (grid.count == UINT32_MAX || parted < WORTH_PARTING * (float)grid.count)
            return cover(p, voxels, before) && cover(p, voxels + before, after);
    }
    if (grid.count == UINT32_MAX)
        grid = widened_grid_over(bounds_grown(box, p->spacing), p->spacing);
    if (!is_much_finer(grid.spacing, p->coarse_spacing))
        return true;
    kiln_probe_grid *added = ARENA_APPEND(p->scratch, p->fine.items, p->fine.count, p->err);
    if (added)
        *added = grid;
    p->fine_probes += grid.count;
    return added != NULL;
}

/* None, if they would be little finer than the coarse one. */
static bool plan_fine_grids(planner *p) {
    uint64_t most_probes = MIN(MAX(probe_count_of(p->volume), 2 * GRID_PROBES), MOST_FINE_PROBES);
    while (is_much_finer(p->spacing, p->coarse_spacing)) {
        if (!cover(p, p->voxels, p->voxel_count))
            return false;
        if (p->fine.count <= MOST_FINE_GRIDS && p->fine_probes <= most_probes)
            break;
        p->fine = (grid_list){0}, p->fine_probes = 0;
        p->spacing *= WIDENING;
    }
    return true;
}

static bool plan(planner *p, arena *memory, grid_list *grids) {
    tree_cube top = tree_top(p->volume->tree);
    bounds box = volume_box(p->volume);
    p->spacing = clampf(v3_largest(bounds_size(box)) / LEAST_STEPS, 1e-6f, SPACING);
    kiln_probe_grid coarse = widened_grid_over(box, p->spacing);
    p->coarse_spacing = coarse.spacing;
    if (!list_voxels(p, &top) || !plan_fine_grids(p))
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
