#include "export/engines/godot/probe_mesh.h"

#include "base/vec3_array.h"
#include "export/engines/volume.h"

enum { TETRAHEDRA_PER_CELL = 6, BOX_PLANES = 6 };
/* As in the viewer, the light at a grid's edge holds for this many spacings. */
static const float SHELL_SPACINGS = 2;

/* One grid with its shell. */
typedef struct lattice {
    probe_mesh *mesh;
    uint32_t dims[3];
    size_t first_point;
} lattice;

typedef struct cell_range {
    uint32_t low[3], high[3];
} cell_range;

static vec3 axis_vector(uint32_t axis) { return v3(axis == 0, axis == 1, axis == 2); }

static size_t stride(const lattice *l, uint32_t axis) { return probe_index(l->dims, axis == 0, axis == 1, axis == 2); }

/* Godot wants a node before its children, so the place is taken first and the links are filled in later. */
static int32_t add_plane(probe_mesh *m, vec3 normal, vec3 through) {
    m->planes[m->plane_count] = (godot_plane){normal, v3_dot(normal, through)};
    return (int32_t)m->plane_count++;
}

/* The part of a cell where the coordinates fall in the given order: its edges walk along those axes in turn. */
static int32_t add_tetrahedron(const lattice *l, size_t corner, const uint32_t order[3]) {
    int32_t *points = l->mesh->tetrahedra[l->mesh->tetrahedron_count++];
    points[0] = (int32_t)corner;
    for (int i = 0; i < 3; i++)
        points[i + 1] = points[i] + (int32_t)stride(l, order[i]);
    return -(int32_t)l->mesh->tetrahedron_count;
}

/* Compares two coordinates, as shares of the cell's sides. */
static int32_t add_comparison(const lattice *l, size_t corner, uint32_t axis, uint32_t other) {
    const vec3 *points = l->mesh->points;
    vec3 sides = v3_sub(points[corner + probe_index(l->dims, 1, 1, 1)], points[corner]);
    vec3 normal =
        v3_madd(v3_scale(axis_vector(axis), v3_axis(sides, other)), axis_vector(other), -v3_axis(sides, axis));
    return add_plane(l->mesh, v3_unit(normal), points[corner]);
}

/* Given that `larger` is past `smaller`, of x and y, finds z's place in the order. */
static int32_t add_half_cell(const lattice *l, size_t corner, uint32_t larger, uint32_t smaller) {
    godot_plane *planes = l->mesh->planes;
    int32_t z_first = add_comparison(l, corner, 2, larger), z_second = add_comparison(l, corner, 2, smaller);
    planes[z_first].over = add_tetrahedron(l, corner, (uint32_t[]){2, larger, smaller});
    planes[z_first].under = z_second;
    planes[z_second].over = add_tetrahedron(l, corner, (uint32_t[]){larger, 2, smaller});
    planes[z_second].under = add_tetrahedron(l, corner, (uint32_t[]){larger, smaller, 2});
    return z_first;
}

static int32_t add_cells(const lattice *l, cell_range cells) {
    probe_mesh *m = l->mesh;
    uint32_t axis = 0;
    for (uint32_t other = 1; other < 3; other++)
        if (cells.high[other] - cells.low[other] > cells.high[axis] - cells.low[axis])
            axis = other;
    cell_range under = cells, over = cells;
    under.high[axis] = over.low[axis] = (cells.low[axis] + cells.high[axis]) / 2;
    size_t corner = l->first_point + probe_index(l->dims, over.low[0], over.low[1], over.low[2]);
    bool one_cell = cells.high[axis] - cells.low[axis] == 1;
    int32_t node = one_cell ? add_comparison(l, corner, 0, 1) : add_plane(m, axis_vector(axis), m->points[corner]);
    m->planes[node].over = one_cell ? add_half_cell(l, corner, 0, 1) : add_cells(l, over);
    m->planes[node].under = one_cell ? add_half_cell(l, corner, 1, 0) : add_cells(l, under);
    return node;
}

/* In spacings from the grid's first probe. */
static float lattice_place(uint32_t step, uint32_t probes) {
    return step == 0 ? -SHELL_SPACINGS : step > probes ? (float)(probes - 1) + SHELL_SPACINGS : (float)(step - 1);
}

static vec3 lattice_point(const kiln_probe_grid *grid, uint32_t x, uint32_t y, uint32_t z) {
    const uint32_t *dims = grid->dims;
    vec3 place = v3(lattice_place(x, dims[0]), lattice_place(y, dims[1]), lattice_place(z, dims[2]));
    return v3_madd(v3_from(grid->min), place, grid->spacing);
}

bounds probe_mesh_shell(const kiln_probe_grid *grid) {
    return (bounds){lattice_point(grid, 0, 0, 0),
                    lattice_point(grid, grid->dims[0] + 1, grid->dims[1] + 1, grid->dims[2] + 1)};
}

static int32_t add_grid(probe_mesh *m, const kiln_probe_grid *grid) {
    const lattice l = {m, {grid->dims[0] + 2, grid->dims[1] + 2, grid->dims[2] + 2}, m->point_count};
    for (uint32_t z = 0; z < l.dims[2]; z++)
        for (uint32_t y = 0; y < l.dims[1]; y++)
            for (uint32_t x = 0; x < l.dims[0]; x++)
                m->points[m->point_count++] = lattice_point(grid, x, y, z);
    return add_cells(&l, (cell_range){.high = {l.dims[0] - 1, l.dims[1] - 1, l.dims[2] - 1}});
}

/* What is in the box goes to `inside`, and the rest to the node that follows the box's own. */
static void set_box(probe_mesh *m, uint32_t number, bounds box, int32_t inside) {
    int32_t first = (int32_t)number * BOX_PLANES;
    for (int32_t side = 0; side < BOX_PLANES; side++) {
        vec3 outward = v3_scale(axis_vector((uint32_t)side / 2), side % 2 ? -1 : 1);
        m->planes[first + side] = (godot_plane){outward, v3_dot(outward, side % 2 ? box.min : box.max),
                                                first + BOX_PLANES, side + 1 < BOX_PLANES ? first + side + 1 : inside};
    }
}

/* A corner of the box, and three points so far along its edges that the face between them clears the box. */
static godot_plane add_sky(probe_mesh *m, bounds box) {
    int32_t *points = m->tetrahedra[m->tetrahedron_count++], link = -(int32_t)m->tetrahedron_count;
    for (uint32_t i = 0; i < SKY_POINTS; i++) {
        points[i] = (int32_t)m->point_count;
        m->points[m->point_count++] = v3_madd(box.min, axis_vector(i), 3 * v3_largest(bounds_size(box)));
    }
    return (godot_plane){axis_vector(0), 0, link, link};
}

static bool allocate(arena *memory, const kiln_probe_grid *grids, uint32_t grid_count, probe_mesh *m, kiln_error *err) {
    size_t points = SKY_POINTS, tetrahedra = 1;
    for (const kiln_probe_grid *grid = grids; grid < grids + grid_count; grid++) {
        points += (size_t)(grid->dims[0] + 2) * (grid->dims[1] + 2) * (grid->dims[2] + 2);
        tetrahedra += (size_t)TETRAHEDRA_PER_CELL * (grid->dims[0] + 1) * (grid->dims[1] + 1) * (grid->dims[2] + 1);
    }
    *m = (probe_mesh){.plane_count = (size_t)2 * BOX_PLANES * grid_count};
    return (m->points = ARENA_NEW(memory, vec3, points, err)) &&
           (m->tetrahedra = arena_alloc(memory, tetrahedra, sizeof *m->tetrahedra, err)) &&
           (m->planes = ARENA_NEW(memory, godot_plane, m->plane_count + tetrahedra, err));
}

bool probe_mesh_build(arena *memory, const kiln_probe_grid *grids, uint32_t grid_count, bounds extent, probe_mesh *m,
                      kiln_error *err) {
    if (!allocate(memory, grids, grid_count, m, err))
        return false;
    size_t sky_node = m->plane_count++;
    for (uint32_t i = 0; i < grid_count; i++) {
        int32_t cells = add_grid(m, &grids[i]);
        /* The margin keeps a mesh that stands on the grid's edge inside it. */
        set_box(m, i, bounds_grown(probe_mesh_shell(&grids[i]), (0.01f - SHELL_SPACINGS) * grids[i].spacing), cells);
        set_box(m, grid_count + i, probe_mesh_shell(&grids[i]), cells);
    }
    m->planes[sky_node] = add_sky(m, extent);
    return true;
}
