#include "bake/detail/paint.h"

#include "bake/detail/coverage.h"
#include "kernel/layers.h"

/* In world space. `along_u` and `along_v` are the sums over its triangles of how position moves with TEXCOORD_0. */
typedef struct vertex {
    vec3 position, normal, along_u, along_v;
    vec2 uv;
} vertex;

typedef struct face {
    vec3 normal, along_u, along_v;
    float footprint, uv_footprint; /* a texel's longer side, in metres and in TEXCOORD_0 */
} face;

typedef struct painter {
    const detail_input *input;
    const mesh *geometry;
    vertex *vertices;
    face *faces;
    raster_image points;
} painter;

/* How a value that changes by `first` and `second` along two edges changes with u and with v. */
static void uv_gradients(const vec2 *uvs, const uint32_t corners[3], vec3 first, vec3 second, vec3 *along_u,
                         vec3 *along_v) {
    vec2 origin = uvs[corners[0]];
    vec2 a = v2(uvs[corners[1]].x - origin.x, uvs[corners[1]].y - origin.y);
    vec2 b = v2(uvs[corners[2]].x - origin.x, uvs[corners[2]].y - origin.y);
    float area = a.x * b.y - a.y * b.x, per_area = fabsf(area) > 1e-16f ? 1 / area : 0;
    *along_u = v3_scale(v3_madd(v3_scale(first, b.y), second, -a.y), per_area);
    *along_v = v3_scale(v3_madd(v3_scale(second, a.x), first, -b.x), per_area);
}

static float texel_span(const painter *p, const uint32_t corners[3], vec3 first, vec3 second) {
    vec3 across, down;
    uv_gradients(p->geometry->uvs[p->input->part.uv_set], corners, first, second, &across, &down);
    return maxf(v3_length(across), v3_length(down)) / (float)p->input->part.size;
}

static face measure_face(const painter *p, const uint32_t corners[3], const transform *for_normals) {
    vec3 edges[2], world_edges[2], uv_edges[2];
    for (int i = 0; i < 2; i++) {
        vec2 from = p->vertices[corners[0]].uv, to = p->vertices[corners[i + 1]].uv;
        edges[i] = v3_sub(p->geometry->positions[corners[i + 1]], p->geometry->positions[corners[0]]);
        world_edges[i] = transform_vector(&p->input->placed->placement, edges[i]);
        uv_edges[i] = v3(to.x - from.x, to.y - from.y, 0);
    }
    face f = {.normal = v3_unit(transform_vector(for_normals, v3_unit(v3_cross(edges[0], edges[1])))),
              .footprint = texel_span(p, corners, world_edges[0], world_edges[1]),
              .uv_footprint = texel_span(p, corners, uv_edges[0], uv_edges[1])};
    if (p->geometry->uvs[0])
        uv_gradients(p->geometry->uvs[0], corners, world_edges[0], world_edges[1], &f.along_u, &f.along_v);
    return f;
}

static vec3 unit_across(vec3 direction, vec3 normal) {
    return v3_unit(v3_madd(direction, normal, -v3_dot(direction, normal)));
}

static void measure_surface(const painter *p) {
    const mesh *geometry = p->geometry;
    const transform *placement = &p->input->placed->placement;
    transform for_normals = transform_for_normals(placement);
    for (uint32_t i = 0; i < geometry->vertex_count; i++) {
        vertex *v = &p->vertices[i];
        v->position = dvec3_relative(transform_point(placement, geometry->positions[i]), (dvec3){0});
        v->normal = geometry->normals ? v3_unit(transform_vector(&for_normals, geometry->normals[i])) : v3_all(0);
        v->uv = geometry->uvs[0] ? geometry->uvs[0][i] : v2(0, 0);
    }
    for (size_t t = 0; t < geometry->triangle_count; t++) {
        const uint32_t *corners = geometry->indices + 3 * t;
        p->faces[t] = measure_face(p, corners, &for_normals);
        for (int i = 0; i < 3; i++) {
            vertex *v = &p->vertices[corners[i]];
            v->along_u = v3_add(v->along_u, p->faces[t].along_u);
            v->along_v = v3_add(v->along_v, p->faces[t].along_v);
        }
    }
    for (uint32_t i = 0; i < geometry->vertex_count; i++) {
        vertex *v = &p->vertices[i];
        v->along_u = unit_across(v->along_u, v->normal);
        v->along_v = unit_across(v->along_v, v->normal);
    }
}

static vec3 blend(vec3 a, vec3 b, vec3 c, const float weights[2]) {
    return v3_madd(v3_madd(a, v3_sub(b, a), weights[0]), v3_sub(c, a), weights[1]);
}

/* A flat-shaded face has a frame of its own; without usable UVs, any tangent will do. */
static basis frame_at(const face *f, const vertex *a, const vertex *b, const vertex *c, const float weights[2]) {
    vec3 normal = v3_unit(blend(a->normal, b->normal, c->normal, weights));
    bool smooth = v3_dot(normal, normal) > 0;
    if (!smooth)
        normal = v3_dot(f->normal, f->normal) > 0 ? f->normal : v3(0, 0, 1);
    vec3 tangent = unit_across(smooth ? blend(a->along_u, b->along_u, c->along_u, weights) : f->along_u, normal);
    if (!(v3_dot(tangent, tangent) > 0.5f))
        return basis_about(normal);
    vec3 bitangent = v3_cross(normal, tangent);
    vec3 along_v = smooth ? blend(a->along_v, b->along_v, c->along_v, weights) : f->along_v;
    return (basis){tangent, v3_dot(bitangent, along_v) < 0 ? v3_neg(bitangent) : bitangent, normal};
}

static detail_texel shade(const painter *p, const surface_point *point) {
    const uint32_t *corners = p->geometry->indices + 3 * (size_t)point->triangle;
    const vertex *a = &p->vertices[corners[0]], *b = &p->vertices[corners[1]], *c = &p->vertices[corners[2]];
    const face *f = &p->faces[point->triangle];
    basis frame = frame_at(f, a, b, c, point->weights);
    vec3 uv = blend(v3(a->uv.x, a->uv.y, 0), v3(b->uv.x, b->uv.y, 0), v3(c->uv.x, c->uv.y, 0), point->weights);
    k_look look = k_plain_look(p->input->material, frame.normal);
    k_apply_layers(p->input->material, blend(a->position, b->position, c->position, point->weights), v2(uv.x, uv.y),
                   f->footprint, f->uv_footprint, frame.tangent, frame.bitangent, &look);
    /* An unbent normal must be exactly flat: it lies halfway between two bytes, where rounding noise would show. */
    bool bent = v3_largest(v3_abs(v3_sub(look.normal, frame.normal))) > 0;
    return (detail_texel){v3_saturate(look.base), bent ? basis_to_local(frame, look.normal) : v3(0, 0, 1),
                          saturate(look.roughness), 1};
}

static bool same_point(const surface_point *a, const surface_point *b) {
    return a->triangle == b->triangle && a->weights[0] == b->weights[0] && a->weights[1] == b->weights[1];
}

/* Returns whether any texel is filled. */
VECTOR_CLONES static bool shade_cell(const painter *p, uint32_t left, uint32_t top, detail_texel *cell) {
    size_t width = p->points.width;
    bool any = false;
    for (size_t y = 0; y < DETAIL_CELL; y++)
        for (size_t x = 0; x < DETAIL_CELL; x++, cell++) {
            size_t at = (top + y) * width + left + x;
            const uint8_t *state = p->points.coverage + at;
            const surface_point *point = (const surface_point *)p->points.texels + at;
            bool padded = *state == RASTER_PADDED;
            if (*state == RASTER_EMPTY)
                *cell = (detail_texel){0};
            else if (padded && x > 0 && state[-1] != RASTER_EMPTY && same_point(point, point - 1))
                *cell = cell[-1];
            else if (padded && y > 0 && *(state - width) != RASTER_EMPTY && same_point(point, point - width))
                *cell = cell[-DETAIL_CELL];
            else
                *cell = shade(p, point);
            any |= *state != RASTER_EMPTY;
        }
    return any;
}

static void paint_band(const painter *p, uint32_t y, const detail_canvas *canvas) {
    for (uint32_t x = 0; x < p->points.width; x += DETAIL_CELL) {
        detail_texel cell[DETAIL_CELL * DETAIL_CELL];
        if (shade_cell(p, x, y, cell))
            detail_canvas_put(canvas, p->input->part.at[0] + x, p->input->part.at[1] + y, cell);
    }
}

bool detail_paint(const detail_input *input, uint32_t padding, const detail_canvas *canvas, kiln_error *err) {
    arena scratch = {0};
    const mesh *geometry = input->placed->geometry;
    painter p = {input, geometry, ARENA_NEW(&scratch, vertex, geometry->vertex_count, err),
                 ARENA_NEW(&scratch, face, geometry->triangle_count, err)};
    bool ok = p.vertices && p.faces && detail_locate(input, padding, &scratch, &p.points, err);
    if (ok) {
        measure_surface(&p);
        /* Given too many tasks at once, GCC's OpenMP runs them all on the spot. */
#pragma omp taskloop num_tasks(48) shared(p)
        for (uint32_t y = 0; y < p.points.height; y += DETAIL_CELL)
            paint_band(&p, y, canvas);
    }
    arena_release(&scratch);
    return ok;
}
