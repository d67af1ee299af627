/* The prop is first put into a coarse grid, so that the work per frame does not grow with its triangles. */
#include "bake/prop/outline.h"

#include "base/vec3_array.h"
#include "scene/mesh_set.h"

enum { CELLS = 64 };
/* In cells: anything smaller is entered by its bounding box. */
#define SMALL_EXTENT 1.5f

typedef struct cell_grid {
    vec3 low, cell;              /* relative to the world's origin */
    uint64_t rows[CELLS][CELLS]; /* bit x of [z][y] */
} cell_grid;

typedef struct extent {
    vec3 low, high;
} extent;

static const extent nowhere = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

static extent extent_with(extent e, vec3 p) { return (extent){v3_min(e.low, p), v3_max(e.high, p)}; }
static float extent_size(extent e) { return v3_largest(v3_sub(e.high, e.low)); }

static vec3 extent_corner(extent e, int corner) {
    return v3(corner & 1 ? e.high.x : e.low.x, corner & 2 ? e.high.y : e.low.y, corner & 4 ? e.high.z : e.low.z);
}

static uint32_t index_at(float place) { return (uint32_t)clampf(place, 0, 63); }
static uint64_t bits_between(float low, float high) {
    return (UINT64_MAX >> (63 - index_at(high))) & (UINT64_MAX << index_at(low));
}

static vec3 in_cells(const cell_grid *grid, const world *w, const world_part *part, vec3 position) {
    vec3 p = v3_sub(world_relative(w, transform_point(&part->placement, position)), grid->low);
    return v3(p.x / grid->cell.x, p.y / grid->cell.y, p.z / grid->cell.z);
}

static void enter_extent(cell_grid *grid, extent e) {
    for (uint32_t z = index_at(e.low.z); z <= index_at(e.high.z); z++)
        for (uint32_t y = index_at(e.low.y); y <= index_at(e.high.y); y++)
            grid->rows[z][y] |= bits_between(e.low.x, e.high.x);
}

static bool is_entered(const cell_grid *grid, extent e) {
    uint64_t bits = bits_between(e.low.x, e.high.x);
    for (uint32_t z = index_at(e.low.z); z <= index_at(e.high.z); z++)
        for (uint32_t y = index_at(e.low.y); y <= index_at(e.high.y); y++)
            if (bits & ~grid->rows[z][y])
                return false;
    return true;
}

/* A large triangle is halved across its longest edge, since its box would hold much empty space. */
static void enter_triangle(cell_grid *grid, vec3 a, vec3 b, vec3 c, int halvings_left) {
    extent e = extent_with(extent_with((extent){a, a}, b), c);
    if (is_entered(grid, e))
        return;
    if (extent_size(e) <= SMALL_EXTENT || !halvings_left) {
        enter_extent(grid, e);
        return;
    }
    const vec3 corners[5] = {a, b, c, a, b};
    int longest = 0;
    for (int i = 1; i < 3; i++)
        if (v3_length(v3_sub(corners[i + 1], corners[i])) > v3_length(v3_sub(corners[longest + 1], corners[longest])))
            longest = i;
    vec3 middle = v3_mix(corners[longest], corners[longest + 1], 0.5f);
    enter_triangle(grid, corners[longest], middle, corners[longest + 2], halvings_left - 1);
    enter_triangle(grid, middle, corners[longest + 1], corners[longest + 2], halvings_left - 1);
}

/* The copies of a mesh are entered by their boxes once there are many, or the work would follow their triangles. */
static void enter_part(cell_grid *grid, const world *w, const world_part *part, extent own, uint32_t copies) {
    enum { MOST_DETAILED_COPIES = 16, MOST_HALVINGS = 12 };
    const mesh *m = part->geometry;
    if (copies > MOST_DETAILED_COPIES && m->triangle_count) {
        extent placed = nowhere;
        for (int corner = 0; corner < 8; corner++)
            placed = extent_with(placed, in_cells(grid, w, part, extent_corner(own, corner)));
        enter_extent(grid, placed);
        return;
    }
    for (const uint32_t *i = m->indices; i < m->indices + 3 * (size_t)m->triangle_count; i += 3)
        enter_triangle(grid, in_cells(grid, w, part, m->positions[i[0]]), in_cells(grid, w, part, m->positions[i[1]]),
                       in_cells(grid, w, part, m->positions[i[2]]), MOST_HALVINGS);
}

static bool fill_grid(cell_grid *grid, const world *w, float radius, arena *memory, kiln_error *err) {
    mesh_set set;
    extent *extents = mesh_set_of(w, memory, &set, err) ? ARENA_NEW(memory, extent, set.count, err) : NULL;
    if (!extents)
        return false;
    for (uint32_t i = 0; i < set.count; i++) {
        extents[i] = nowhere;
        for (uint32_t vertex = 0; vertex < set.meshes[i]->vertex_count; vertex++)
            extents[i] = extent_with(extents[i], set.meshes[i]->positions[vertex]);
    }
    grid->low = world_relative(w, w->min);
    grid->cell = v3_scale(v3_max(dvec3_relative(w->max, w->min), v3_all(1e-3f * radius)), 1.0f / CELLS);
    for (uint32_t i = 0; i < w->part_count; i++)
        enter_part(grid, w, &w->parts[i], extents[set.of_part[i]], set.uses[set.of_part[i]]);
    return true;
}

/* `low` and `cell` are the grid's, in radii from the prop's centre. `margin` is in cells of the outline. */
static void draw_outline(prop_outline *outline, const cell_grid *grid, vec3 low, vec3 cell, kiln_prop_camera camera,
                         float margin) {
    basis axes = prop_frame_axes(camera);
    vec3 half = v3_scale(cell, 0.5f);
    vec3 reach =
        v3(v3_dot(v3_abs(axes.tangent), half), v3_dot(v3_abs(axes.bitangent), half), v3_dot(v3_abs(axes.normal), half));
    for (uint32_t row = 0; row < CELLS * CELLS; row++)
        for (uint64_t bits = grid->rows[row / CELLS][row % CELLS]; bits; bits &= bits - 1) {
            vec3 index = v3((float)__builtin_ctzll(bits), (float)(row % CELLS), floorf((float)row / CELLS));
            vec3 p = basis_to_local(axes, v3_add(v3_add(low, half), v3_mul(index, cell)));
            float depth = p.z + PROP_EYE_DISTANCE, scale = 0.5f * OUTLINE_SIDE * PROP_EYE_DISTANCE;
            vec2 slope = v2(p.x / depth, p.y / depth),
                 at = v2(0.5f * OUTLINE_SIDE + scale * slope.x, 0.5f * OUTLINE_SIDE + scale * slope.y);
            float across = margin + scale * (reach.x + fabsf(slope.x) * reach.z) / (depth - reach.z);
            float down = margin + scale * (reach.y + fabsf(slope.y) * reach.z) / (depth - reach.z);
            for (uint32_t y = index_at(at.y - down); y <= index_at(at.y + down); y++)
                outline->rows[y] |= bits_between(at.x - across, at.x + across);
        }
}

prop_outline *prop_outlines(const world *w, const kiln_prop_layout *layout, vec3 center, arena *memory,
                            kiln_error *err) {
    uint32_t frames = layout->frames_per_side;
    prop_outline *outlines = ARENA_NEW(memory, prop_outline, frames * frames, err);
    cell_grid *grid = ARENA_NEW(memory, cell_grid, 1, err);
    if (!outlines || !grid || !fill_grid(grid, w, layout->radius, memory, err))
        return NULL;
    vec3 low = v3_scale(v3_sub(grid->low, center), 1 / layout->radius), cell = v3_scale(grid->cell, 1 / layout->radius);
    float half_texel = 0.5f * OUTLINE_SIDE * (float)frames / (float)layout->atlas_size;
#pragma omp parallel for
    for (uint32_t i = 0; i < frames * frames; i++)
        draw_outline(&outlines[i], grid, low, cell, kiln_prop_frame(layout, i % frames, i / frames),
                     half_texel + 0.01f);
    return outlines;
}
