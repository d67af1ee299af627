#include "scene/vast_triangles.h"

#include "scene/mesh_set.h"
#include "scene/origin.h"

/* A triangle is cut along the sides of nested cubes about the origin. These are their half sizes. */
static const double SMALLEST_CUBE = 512, CUBE_GROWTH = 4;
enum { MOST_CORNERS = 16 }; /* a triangle within a cube has up to 9 */

typedef struct corner {
    double at[3]; /* relative to the origin */
    double weights[3];
} corner;

typedef struct polygon {
    uint32_t count;
    corner corners[MOST_CORNERS];
} polygon;

/* It runs twice over a part: to count, and then with arrays to fill. */
typedef struct cutter {
    const mesh *from;
    transform placement, for_normals;
    bool mirrored;
    uint32_t triangle;
    size_t vertex_count, triangle_count;
    vec3 *positions, *normals;
    vec2 *uvs[2];
    float *colors;
    uint32_t *indices, *originals;
} cutter;

static void blend(const cutter *c, const corner *at, const void *from, size_t width, void *to) {
    for (size_t k = 0; from && k < 3; k++)
        for (size_t i = 0, vertex = c->from->indices[3 * (size_t)c->triangle + k]; i < width; i++)
            ((float *)to)[c->vertex_count * width + i] +=
                (float)at->weights[k] * ((const float *)from)[vertex * width + i];
}

static void add_polygon(cutter *c, const polygon *p) {
    for (uint32_t i = 2; i < p->count; i++, c->triangle_count++)
        if (c->indices) {
            uint32_t first = (uint32_t)c->vertex_count, *own = c->indices + 3 * c->triangle_count;
            own[0] = first, own[1 + c->mirrored] = first + i - 1, own[2 - c->mirrored] = first + i;
            c->originals[c->triangle_count] = c->triangle;
        }
    for (const corner *at = p->corners; p->count > 2 && at < p->corners + p->count; at++, c->vertex_count++) {
        if (!c->indices)
            continue;
        c->positions[c->vertex_count] = v3((float)at->at[0], (float)at->at[1], (float)at->at[2]);
        blend(c, at, c->from->normals, 3, c->normals);
        blend(c, at, c->from->uvs[0], 2, c->uvs[0]);
        blend(c, at, c->from->uvs[1], 2, c->uvs[1]);
        blend(c, at, c->from->colors, 4, c->colors);
        if (c->normals)
            c->normals[c->vertex_count] = transform_vector(&c->for_normals, c->normals[c->vertex_count]);
    }
}

/* From the inner end, so that the two triangles at an edge find the same point. */
static corner crossing(const corner *inner, const corner *outer, int axis, double plane) {
    double share = (plane - inner->at[axis]) / (outer->at[axis] - inner->at[axis]);
    corner between;
    for (int i = 0; i < 3; i++) {
        between.at[i] = i == axis ? plane : inner->at[i] + share * (outer->at[i] - inner->at[i]);
        between.weights[i] = inner->weights[i] + share * (outer->weights[i] - inner->weights[i]);
    }
    return between;
}

static void push(polygon *p, corner next) {
    if (p->count < MOST_CORNERS)
        p->corners[p->count++] = next;
}

/* Adds what lies beyond a plane to the mesh, and returns the rest. */
static polygon trim(cutter *c, const polygon *p, int axis, double plane) {
    polygon inside = {0}, outside = {0};
    bool any_beyond = false;
    for (uint32_t i = 0; i < p->count; i++) {
        const corner *here = &p->corners[i], *next = &p->corners[(i + 1) % p->count];
        double over = (here->at[axis] - plane) * plane, next_over = (next->at[axis] - plane) * plane;
        any_beyond |= over > 0;
        if (over <= 0)
            push(&inside, *here);
        if (over >= 0)
            push(&outside, *here);
        if (over * next_over < 0) {
            corner between = over < 0 ? crossing(here, next, axis, plane) : crossing(next, here, axis, plane);
            push(&inside, between);
            push(&outside, between);
        }
    }
    if (any_beyond)
        add_polygon(c, &outside);
    return inside;
}

static polygon whole_triangle(const cutter *c) {
    polygon p = {3};
    for (size_t k = 0; k < 3; k++) {
        dvec3 at = transform_point(&c->placement, c->from->positions[c->from->indices[3 * (size_t)c->triangle + k]]);
        p.corners[k] = (corner){{at.x, at.y, at.z}, {k == 0, k == 1, k == 2}};
    }
    return p;
}

/* A triangle's size, or 0 if it is too small or too far off to gain from being cut. */
static double vast_size(const polygon *p) {
    double size = 0, distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        double a = p->corners[0].at[axis], b = p->corners[1].at[axis], c = p->corners[2].at[axis];
        double least = fmin(a, fmin(b, c)), greatest = fmax(a, fmax(b, c));
        size = fmax(size, greatest - least);
        distance = fmax(distance, fmax(least, -greatest));
    }
    return size > fmax(STRAY_DISTANCE, 4 * distance) ? size : 0;
}

/* Returns whether any triangle was vast. */
static bool cut_triangles(cutter *c) {
    bool any = false;
    c->vertex_count = c->triangle_count = 0;
    for (c->triangle = 0; c->triangle < c->from->triangle_count; c->triangle++) {
        polygon rest = whole_triangle(c);
        double size = vast_size(&rest);
        any |= size > 0;
        for (int cube = size > 0 ? (int)(log(size / SMALLEST_CUBE) / log(CUBE_GROWTH)) : -1; cube >= 0; cube--)
            for (int side = 0; side < 6; side++)
                rest = trim(c, &rest, side / 2, (side % 2 ? -SMALLEST_CUBE : SMALLEST_CUBE) * pow(CUBE_GROWTH, cube));
        add_polygon(c, &rest);
    }
    return any;
}

static bool cut_part(const world *w, world_part *part, const uint32_t **originals, arena *memory, kiln_error *err) {
    const mesh *from = part->geometry;
    cutter c = {from, world_relative_placement(w, part), transform_for_normals(&part->placement),
                transform_determinant(&part->placement) < 0};
    if (!cut_triangles(&c))
        return true;
    if (c.vertex_count > UINT32_MAX)
        return fail(err, KILN_BAD_INPUT, "\"%s\" has too many triangles that are kilometres wide", part->name);
    mesh *made = ARENA_NEW(memory, mesh, 1, err);
    if (!made || !(c.positions = ARENA_NEW(memory, vec3, c.vertex_count, err)) ||
        (from->normals && !(c.normals = ARENA_NEW(memory, vec3, c.vertex_count, err))) ||
        (from->uvs[0] && !(c.uvs[0] = ARENA_NEW(memory, vec2, c.vertex_count, err))) ||
        (from->uvs[1] && !(c.uvs[1] = ARENA_NEW(memory, vec2, c.vertex_count, err))) ||
        (from->colors && !(c.colors = ARENA_NEW(memory, float, 4 * c.vertex_count, err))) ||
        !(c.indices = ARENA_NEW(memory, uint32_t, 3 * c.triangle_count, err)) ||
        !(c.originals = ARENA_NEW(memory, uint32_t, c.triangle_count, err)))
        return false;
    cut_triangles(&c);
    *made = (mesh){.vertex_count = (uint32_t)c.vertex_count,
                   .triangle_count = (uint32_t)c.triangle_count,
                   .positions = c.positions,
                   .normals = c.normals,
                   .uvs = {c.uvs[0], c.uvs[1]},
                   .colors = c.colors,
                   .indices = c.indices};
    part->geometry = made;
    part->placement = (transform){{{1, 0, 0, w->origin.x}, {0, 1, 0, w->origin.y}, {0, 0, 1, w->origin.z}}};
    *originals = c.originals;
    return true;
}

static vec3 widest_triangle(const mesh *geometry) {
    vec3 widest = {0};
    for (size_t i = 0; i < 3 * (size_t)geometry->triangle_count; i++) {
        const uint32_t *own = geometry->indices + i - i % 3;
        widest = v3_max(widest, v3_abs(v3_sub(geometry->positions[own[i % 3]], geometry->positions[own[(i + 1) % 3]])));
    }
    return widest;
}

static bool may_be_vast(vec3 widest, const transform *t) {
    for (int row = 0; row < 3; row++)
        if (fabs(t->m[row][0]) * widest.x + fabs(t->m[row][1]) * widest.y + fabs(t->m[row][2]) * widest.z >
            STRAY_DISTANCE)
            return true;
    return false;
}

static bool cut_parts(const world *w, arena *memory, arena *scratch, cut_world *cut, kiln_error *err) {
    mesh_set meshes;
    vec3 *widest = mesh_set_of(w, scratch, &meshes, err) ? ARENA_NEW(scratch, vec3, meshes.count, err) : NULL;
    if (!widest)
        return false;
    for (uint32_t i = 0; i < meshes.count; i++)
        widest[i] = widest_triangle(meshes.meshes[i]);
    for (uint32_t i = 0; i < w->part_count; i++) {
        if (!may_be_vast(widest[meshes.of_part[i]], &w->parts[i].placement))
            continue;
        if (!cut->originals) {
            cut->scene.parts = arena_copy(memory, w->parts, w->part_count * sizeof *w->parts, err);
            cut->originals = ARENA_NEW(memory, const uint32_t *, w->part_count, err);
        }
        if (!cut->scene.parts || !cut->originals || !cut_part(w, &cut->scene.parts[i], &cut->originals[i], memory, err))
            return false;
        cut->scene.triangle_count +=
            cut->scene.parts[i].geometry->triangle_count - w->parts[i].geometry->triangle_count;
    }
    return true;
}

bool cut_vast_triangles(const world *w, arena *memory, cut_world *cut, kiln_error *err) {
    *cut = (cut_world){*w};
    arena scratch = {0};
    bool ok = v3_largest(dvec3_relative(w->max, w->min)) <= STRAY_DISTANCE || cut_parts(w, memory, &scratch, cut, err);
    arena_release(&scratch);
    return ok;
}
