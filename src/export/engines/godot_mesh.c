#include "export/engines/godot_mesh.h"

#include "base/vec3_array.h"
#include "export/engines/volume.h"

enum { TETRAHEDRA_PER_CELL = 6 };

typedef struct cell_range {
    uint32_t low[3], high[3];
} cell_range;

static vec3 axis_vector(uint32_t axis) { return v3(axis == 0, axis == 1, axis == 2); }

/* Godot wants a node before its children, so the place is taken first and the links are filled in later. */
static int32_t add_plane(godot_mesh *m, vec3 normal, vec3 through) {
    m->planes[m->plane_count] = (godot_plane){normal, v3_dot(normal, through)};
    return (int32_t)m->plane_count++;
}

/* The part of a cell where the coordinates fall in the given order: its edges walk along those axes in turn. */
static int32_t add_tetrahedron(godot_mesh *m, size_t corner, const uint32_t order[3]) {
    const size_t strides[3] = {1, m->dims[0], (size_t)m->dims[0] * m->dims[1]};
    int32_t *points = m->tetrahedra[m->tetrahedron_count++];
    points[0] = (int32_t)corner;
    for (int i = 0; i < 3; i++)
        points[i + 1] = points[i] + (int32_t)strides[order[i]];
    return -(int32_t)m->tetrahedron_count;
}

static int32_t add_comparison(godot_mesh *m, size_t corner, uint32_t axis, uint32_t other) {
    return add_plane(m, v3_unit(v3_sub(axis_vector(axis), axis_vector(other))), m->points[corner]);
}

/* Given that `larger` is past `smaller`, of x and y, finds z's place in the order. */
static int32_t add_half_cell(godot_mesh *m, size_t corner, uint32_t larger, uint32_t smaller) {
    int32_t z_first = add_comparison(m, corner, 2, larger), z_second = add_comparison(m, corner, 2, smaller);
    m->planes[z_first].over = add_tetrahedron(m, corner, (uint32_t[]){2, larger, smaller});
    m->planes[z_first].under = z_second;
    m->planes[z_second].over = add_tetrahedron(m, corner, (uint32_t[]){larger, 2, smaller});
    m->planes[z_second].under = add_tetrahedron(m, corner, (uint32_t[]){larger, smaller, 2});
    return z_first;
}

static int32_t add_cells(godot_mesh *m, cell_range cells) {
    uint32_t axis = 0;
    for (uint32_t other = 1; other < 3; other++)
        if (cells.high[other] - cells.low[other] > cells.high[axis] - cells.low[axis])
            axis = other;
    cell_range under = cells, over = cells;
    under.high[axis] = over.low[axis] = (cells.low[axis] + cells.high[axis]) / 2;
    size_t corner = probe_index(m->dims, over.low[0], over.low[1], over.low[2]);
    bool one_cell = cells.high[axis] - cells.low[axis] == 1;
    int32_t node = one_cell ? add_comparison(m, corner, 0, 1) : add_plane(m, axis_vector(axis), m->points[corner]);
    m->planes[node].over = one_cell ? add_half_cell(m, corner, 0, 1) : add_cells(m, over);
    m->planes[node].under = one_cell ? add_half_cell(m, corner, 1, 0) : add_cells(m, under);
    return node;
}

bool godot_mesh_build(arena *memory, const kiln_probe_grid *grid, godot_mesh *lattice, kiln_error *err) {
    *lattice = (godot_mesh){.point_count = 1};
    cell_range all = {0};
    vec3 first = v3_from(grid->min);
    size_t cells = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        lattice->dims[axis] = MAX(grid->dims[axis], 2);
        all.high[axis] = lattice->dims[axis] - 1;
        lattice->point_count *= lattice->dims[axis];
        cells *= all.high[axis];
        first = v3_madd(first, axis_vector(axis), grid->dims[axis] == 1 ? -grid->spacing / 2 : 0);
    }
    lattice->points = ARENA_NEW(memory, vec3, lattice->point_count, err);
    lattice->tetrahedra = arena_alloc(memory, TETRAHEDRA_PER_CELL * cells, sizeof *lattice->tetrahedra, err);
    lattice->planes = ARENA_NEW(memory, godot_plane, TETRAHEDRA_PER_CELL * cells - 1, err);
    if (!lattice->points || !lattice->tetrahedra || !lattice->planes)
        return false;
    vec3 *point = lattice->points;
    for (uint32_t z = 0; z < lattice->dims[2]; z++)
        for (uint32_t y = 0; y < lattice->dims[1]; y++)
            for (uint32_t x = 0; x < lattice->dims[0]; x++)
                *point++ = v3_madd(first, v3((float)x, (float)y, (float)z), grid->spacing);
    add_cells(lattice, all);
    return true;
}
