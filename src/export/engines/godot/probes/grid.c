/* A cell is one voxel. Where a wall parts bright from dark it is cut, and on each side a corner that is hidden shows
 * the nearest probe that is not. */
#include "export/engines/godot/probes/grid.h"

#include "base/report.h"
#include "export/engines/adaptive/cubes.h"
#include "export/engines/godot/probes/signatures.h"
#include "export/engines/godot/probes/voxel.h"
#include "export/engines/godot/probes/walls.h"
#include "export/engines/volume.h"

typedef struct grid_mesher {
    probe_mesh *mesh;
    const kiln_probes *volume;
    const kiln_callbacks *callbacks;
    signatures signatures;
    wall_finder finder;
    /* The cell at hand, in spacings. */
    bounds cell;
    uint32_t corners[8];
    probes_around around;
    wall_list walls;
    uint32_t part_count;
    voxel_part parts[2 << MOST_WALLS];
} grid_mesher;

/* From probe to probe. It is flat along an axis with one probe. */
typedef struct probe_range {
    uint32_t low[3], high[3];
} probe_range;

static vec3 steps_of(const uint32_t at[3]) { return v3((float)at[0], (float)at[1], (float)at[2]); }
static vec3 in_world(const kiln_probe_grid *grid, vec3 place) {
    return v3_madd(v3_from(grid->min), place, grid->spacing);
}

bounds grid_box(const kiln_probe_grid *grid) {
    return (bounds){v3_from(grid->min), in_world(grid, v3_sub(steps_of(grid->dims), v3_all(1)))};
}

/* Whether every corner sees the whole cell. */
static bool is_open(const grid_mesher *g) {
    const uint64_t first_cell = 0x330033;
    for (uint32_t i = 0; i < 8; i++) {
        const kiln_probe *probe = &g->volume->probes[g->corners[i]];
        uint64_t blocks = first_cell << ((i & 1 ? 0 : 2) + (i & 2 ? 0 : 8) + (i & 4 ? 0 : 32));
        if (!probe->enabled || (probe->open_blocks & blocks) != blocks)
            return false;
    }
    return true;
}

/* A room's corner may poke into a cell that has no probe in that room. */
static void find_probes_around(grid_mesher *g, const probe_range *cell) {
    const uint32_t *dims = g->volume->grid.dims;
    g->around.count = 0;
    for (uint32_t i = 0; i < MOST_PROBES_AROUND; i++) {
        uint32_t x = cell->low[0] + i % 4 - 1, y = cell->low[1] + i / 4 % 4 - 1, z = cell->low[2] + i / 16 - 1;
        if (x < dims[0] && y < dims[1] && z < dims[2] && g->volume->probes[probe_index(dims, x, y, z)].enabled)
            g->around.probes[g->around.count++] = (uint32_t)probe_index(dims, x, y, z);
    }
}

static bool has_contrast(const grid_mesher *g) {
    for (uint32_t corner = 0; corner < 8; corner++)
        for (uint32_t i = 0; i < g->around.count; i++)
            if (signatures_clash(&g->signatures, g->corners[corner], g->around.probes[i]))
                return true;
    return false;
}

static uint32_t nearest_seeing(const grid_mesher *g, const uint32_t *probes, uint64_t seeing, vec3 point) {
    uint32_t nearest = 0;
    float least = INFINITY;
    for (; seeing; seeing &= seeing - 1) {
        uint32_t probe = probes[__builtin_ctzll(seeing)];
        float apart = v3_length(v3_sub(probe_place(g->volume, probe), point));
        if (apart < least)
            least = apart, nearest = probe;
    }
    return nearest;
}

/* A map is coarse, and may see through a room's edge from afar. So the probe nearest to the point rules out those that
 * differ from it and that it does not see. */
static uint64_t surely_seeing(const grid_mesher *g, const uint32_t *probes, uint32_t count, vec3 point) {
    uint64_t seeing = probes_seeing(g->volume, probes, count, point);
    uint32_t nearest = nearest_seeing(g, probes, seeing, point);
    for (uint32_t i = 0; i < count; i++)
        if (seeing >> i & 1 && signatures_clash(&g->signatures, nearest, probes[i]) &&
            !probes_seeing(g->volume, &nearest, 1, probe_place(g->volume, probes[i])))
            seeing ^= UINT64_C(1) << i;
    return seeing;
}

/* NULL where no probe sees the point, as inside a wall. */
static const voxel_part *zone_at(grid_mesher *g, vec3 point) {
    uint64_t corners_seeing = surely_seeing(g, g->corners, 8, point);
    uint64_t seeing = corners_seeing ? corners_seeing : surely_seeing(g, g->around.probes, g->around.count, point);
    if (!seeing)
        return NULL;
    voxel_part *zone = &g->parts[g->part_count++];
    *zone = (voxel_part){0};
    for (uint32_t i = 0; i < 8; i++) {
        uint32_t own = g->corners[i];
        vec3 corner = v3_mix(box_corner(g->cell, i), point, 0.01f); /* which settles ties */
        uint32_t nearest = corners_seeing >> i & 1
                               ? own
                               : nearest_seeing(g, corners_seeing ? g->corners : g->around.probes, seeing, corner);
        zone->probes[i] =
            g->volume->probes[own].enabled && !signatures_clash(&g->signatures, own, nearest) ? own : nearest;
    }
    return zone;
}

/* Whether `zone` would do for all of `other`. */
static bool stands_for(const grid_mesher *g, const voxel_part *zone, const voxel_part *other) {
    if (zone->under)
        return false;
    if (other->under)
        return stands_for(g, zone, other->under) && stands_for(g, zone, other->over);
    for (int i = 0; i < 8; i++)
        if (signatures_clash(&g->signatures, zone->probes[i], other->probes[i]))
            return false;
    return true;
}

static const voxel_part *cut_by_walls(grid_mesher *g, const polytope *solid, uint32_t next_wall) {
    while (next_wall < g->walls.count && !polytope_straddles(solid, g->walls.walls[next_wall].plane, SAME_WALL / 2))
        next_wall++;
    if (next_wall == g->walls.count)
        return zone_at(g, polytope_middle(solid));
    plane3 cut = g->walls.walls[next_wall].plane;
    polytope side;
    polytope_clip(solid, plane_flipped(cut), &side);
    const voxel_part *under = cut_by_walls(g, &side, next_wall + 1);
    polytope_clip(solid, cut, &side);
    const voxel_part *over = cut_by_walls(g, &side, next_wall + 1);
    if (!over || (under && stands_for(g, under, over)))
        return under;
    if (!under || stands_for(g, over, under))
        return over;
    const kiln_probe_grid *grid = &g->volume->grid;
    voxel_part *part = &g->parts[g->part_count++];
    *part = (voxel_part){under, over,
                         .cut = {cut.normal, v3_dot(cut.normal, v3_from(grid->min)) + cut.distance * grid->spacing}};
    return part;
}

/* NULL where its own corners will do. */
static const voxel_part *cut_cell(grid_mesher *g, const probe_range *cell) {
    if (!g->volume->distance_maps || is_open(g))
        return NULL;
    find_probes_around(g, cell);
    if (!has_contrast(g))
        return NULL;
    walls_through(&g->finder, &g->around, g->cell, &g->walls);
    polytope solid;
    polytope_from_box(g->cell, &solid);
    g->part_count = 0;
    return cut_by_walls(g, &solid, 0);
}

static mesh_link add_cell(grid_mesher *g, const probe_range *cell, bounds reach) {
    const kiln_probe_grid *grid = &g->volume->grid;
    voxel_part whole = {0};
    for (uint32_t i = 0; i < 8; i++)
        whole.probes[i] = g->corners[i] =
            (uint32_t)probe_index(grid->dims, (i & 1 ? cell->high : cell->low)[0], (i & 2 ? cell->high : cell->low)[1],
                                  (i & 4 ? cell->high : cell->low)[2]);
    g->cell = (bounds){steps_of(cell->low), steps_of(cell->high)};
    const voxel_part *parts = cut_cell(g, cell);
    bounds box = {in_world(grid, g->cell.min), in_world(grid, g->cell.max)};
    return mesh_add_voxel(g->mesh, parts ? parts : &whole, box, reach);
}

static mesh_link add_cells(grid_mesher *g, probe_range cells, bounds reach) {
    enum { POLLED_LENGTH = 16 };
    uint32_t axis = 0;
    for (uint32_t other = 1; other < 3; other++)
        if (cells.high[other] - cells.low[other] > cells.high[axis] - cells.low[axis])
            axis = other;
    uint32_t length = cells.high[axis] - cells.low[axis];
    probe_mesh *m = g->mesh;
    m->failed = m->failed || (length >= POLLED_LENGTH && !report_poll(g->callbacks, m->err));
    if (m->failed)
        return NO_LINK;
    if (length <= 1)
        return add_cell(g, &cells, reach);
    probe_range first = cells, second = cells;
    first.high[axis] = second.low[axis] = cells.low[axis] + length / 2;
    float middle = v3_axis(in_world(&g->volume->grid, steps_of(second.low)), axis);
    mesh_link under = add_cells(g, first, bounds_side(reach, axis, middle, false));
    mesh_link over = add_cells(g, second, bounds_side(reach, axis, middle, true));
    return mesh_add_split(m, (plane3){axis_direction(axis), middle}, under, over);
}

mesh_link mesh_add_grid(export_writer *w, probe_mesh *m, bounds reach) {
    const kiln_probes *volume = w->from->probes;
    const uint32_t *dims = volume->grid.dims;
    arena memory = {0};
    grid_mesher g = {m, volume, w->callbacks};
    m->failed = m->failed || (volume->distance_maps && (!signatures_of(volume, &memory, &g.signatures, w->err) ||
                                                        !wall_finder_start(&g.finder, volume, &memory, w->err)));
    mesh_link link = add_cells(&g, (probe_range){.high = {dims[0] - 1, dims[1] - 1, dims[2] - 1}}, reach);
    arena_release(&memory);
    return link;
}
