#include "export/engines/godot/probes/voxel.h"

#include "base/vec3_array.h"
#include "export/engines/volume.h"

/* A floor of no thickness has its centre on a cut, which is lowered to give it the light from above. */
static const float FLOOR_DROP = 0.01f /* metres */, MOST_FLOOR_DROP = 0.02f /* sides */;
static const float ROUNDING = 1e-3f; /* sides */

/* The box, and up to 26 more around it. */
typedef struct lattice {
    probe_mesh *mesh;
    float side;
    uint32_t counts[3];
    float places[3][4];
    uint32_t corner_bits[3][4];
    /* The zone at hand, which lies over all of these. */
    const uint32_t *probes;
    uint32_t cut_count;
    plane3 cuts[POLYTOPE_MOST_CUTS];
} lattice;

typedef struct cell_range {
    uint32_t low[3], high[3];
} cell_range;

/* A tetrahedron is the part of a box where the shares fall in one order: its edges walk along those axes in turn. */
corner_blend corner_blend_at(vec3 share) {
    uint32_t first = share.x >= maxf(share.y, share.z) ? 0 : share.y >= share.z ? 1 : 2;
    uint32_t second = (first + 1) % 3, third = (first + 2) % 3;
    if (v3_axis(share, second) < v3_axis(share, third))
        second = third, third = (first + 1) % 3;
    float most = v3_axis(share, first), middle = v3_axis(share, second), least = v3_axis(share, third);
    return (corner_blend){{0, 1u << first, 7 ^ 1u << third, 7}, {1 - most, most - middle, middle - least, least}};
}

bounds bounds_side(bounds box, uint32_t axis, float at, bool is_over) {
    float corner[3];
    v3_store(is_over ? box.min : box.max, corner);
    corner[axis] = at;
    return is_over ? (bounds){v3_from(corner), box.max} : (bounds){box.min, v3_from(corner)};
}

static vec3 place_of(const lattice *l, const uint32_t at[3]) {
    return v3(l->places[0][at[0]], l->places[1][at[1]], l->places[2][at[2]]);
}

static bool misses_zone(const lattice *l, const vec3 corners[4]) {
    for (const plane3 *cut = l->cuts; cut < l->cuts + l->cut_count; cut++) {
        float highest = -INFINITY;
        for (int i = 0; i < 4; i++)
            highest = maxf(height_over(*cut, corners[i]), highest);
        if (highest < -ROUNDING * l->side)
            return true;
    }
    return false;
}

static mesh_link add_tetrahedron(const lattice *l, const cell_range *cell, const uint32_t order[3]) {
    uint32_t at[3] = {cell->low[0], cell->low[1], cell->low[2]}, probes[4];
    vec3 corners[4];
    for (int i = 0; i < 4; i++) {
        if (i)
            at[order[i - 1]]++;
        corners[i] = place_of(l, at);
        probes[i] = l->probes[l->corner_bits[0][at[0]] + l->corner_bits[1][at[1]] + l->corner_bits[2][at[2]]];
    }
    return misses_zone(l, corners) ? NO_LINK : mesh_add_tetrahedron(l->mesh, corners, probes);
}

/* Over it, the share along `axis` is the larger. */
static plane3 comparison(const lattice *l, const cell_range *cell, uint32_t axis, uint32_t other) {
    vec3 corner = place_of(l, cell->low), sides = v3_sub(place_of(l, cell->high), corner);
    vec3 normal =
        v3_madd(v3_scale(axis_direction(axis), v3_axis(sides, other)), axis_direction(other), -v3_axis(sides, axis));
    return plane_through(v3_unit(normal), corner);
}

/* Given that `larger` is past `smaller`, of x and y, finds z's place in the order. */
static mesh_link add_half_cell(const lattice *l, const cell_range *cell, uint32_t larger, uint32_t smaller) {
    mesh_link z_first = add_tetrahedron(l, cell, (uint32_t[]){2, larger, smaller});
    mesh_link z_second = add_tetrahedron(l, cell, (uint32_t[]){larger, 2, smaller});
    mesh_link z_last = add_tetrahedron(l, cell, (uint32_t[]){larger, smaller, 2});
    mesh_link z_later = mesh_add_split(l->mesh, comparison(l, cell, 2, smaller), z_last, z_second);
    return mesh_add_split(l->mesh, comparison(l, cell, 2, larger), z_later, z_first);
}

static mesh_link add_cells(const lattice *l, cell_range cells) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (cells.high[axis] - cells.low[axis] == 1)
            continue;
        cell_range first = cells, rest = cells;
        first.high[axis] = ++rest.low[axis];
        mesh_link under = add_cells(l, first), over = add_cells(l, rest);
        return mesh_add_split(l->mesh, plane_through(axis_direction(axis), place_of(l, rest.low)), under, over);
    }
    mesh_link under = add_half_cell(l, &cells, 1, 0), over = add_half_cell(l, &cells, 0, 1);
    return mesh_add_split(l->mesh, comparison(l, &cells, 0, 1), under, over);
}

static mesh_link add_part(lattice *l, const voxel_part *part) {
    if (!part->under) {
        l->probes = part->probes;
        return add_cells(l, (cell_range){.high = {l->counts[0] - 1, l->counts[1] - 1, l->counts[2] - 1}});
    }
    plane3 cut = part->cut;
    if (is_floor(cut.normal))
        cut.distance -= copysignf(minf(FLOOR_DROP, MOST_FLOOR_DROP * l->side), cut.normal.y);
    l->cuts[l->cut_count++] = plane_flipped(cut);
    mesh_link under = add_part(l, part->under);
    l->cuts[l->cut_count - 1] = cut;
    mesh_link over = add_part(l, part->over);
    l->cut_count--;
    return mesh_add_split(l->mesh, cut, under, over);
}

static void add_place(lattice *l, uint32_t axis, vec3 point, bool is_high) {
    uint32_t count = l->counts[axis];
    if (count && v3_axis(point, axis) <= l->places[axis][count - 1])
        return;
    l->places[axis][count] = v3_axis(point, axis);
    l->corner_bits[axis][count] = (uint32_t)is_high << axis;
    l->counts[axis]++;
}

mesh_link mesh_add_voxel(probe_mesh *m, const voxel_part *voxel, bounds box, bounds reach) {
    lattice l = {m, v3_largest(bounds_size(box))};
    for (uint32_t axis = 0; axis < 3; axis++) {
        add_place(&l, axis, v3_min(reach.min, box.min), false);
        add_place(&l, axis, box.min, false);
        add_place(&l, axis, box.max, true);
        add_place(&l, axis, reach.max, true);
        if (l.counts[axis] < 2) /* too small for a float, this far from the origin */
            return NO_LINK;
    }
    return add_part(&l, voxel);
}
