#include "renderman/shade/ray_scene.h"

#include "renderman/shade/paint.h"
#include "renderman/shade/probe.h"

enum { PIECE_SIDE = 32, MOST_CURVED_SIDE = 256, MOST_DISPLACED_SIDE = 1024, MOST_TRIANGLES = 1 << 27 };

typedef struct scene_builder {
    shading_level *level;
    arena *memory;
    kiln_error *err;
    ray_scene *scene;
    uint64_t vertex_count, triangle_count;
    uint32_t *rows; /* of each piece */
    uint32_t row_count;
} scene_builder;

/* The divisions that keep the triangles well within the bias of the surface: their distance from it falls with the
 * square of their size. */
static void curved_divisions(const patch_probe *probe, float bias, float divisions[2]) {
    uint32_t side = probe->side;
    float bulge[2] = {0, 0}, twist = 0;
    for (uint32_t i = 0; i < side * side; i++) {
        const vec3 *p = &probe->points[i];
        uint32_t column = i % side, row = i / side;
        if (side > 3 && column > 0 && column + 1 < side)
            bulge[0] = maxf(v3_length(v3_sub(v3_mix(p[-1], p[1], 0.5f), *p)) / 4, bulge[0]);
        if (side > 3 && row > 0 && row + 1 < side)
            bulge[1] = maxf(v3_length(v3_sub(v3_mix(*(p - side), p[side], 0.5f), *p)) / 4, bulge[1]);
        if (column + 1 < side && row + 1 < side) {
            vec3 normal = v3_unit(v3_cross(v3_sub(p[side + 1], *p), v3_sub(p[side], p[1])));
            twist = maxf(fabsf(v3_dot(v3_sub(p[1], *p), normal)) / 2, twist);
        }
    }
    float size = v3_length(box3_size(probe->bounds)), tolerance = clampf(bias / 10, size / 20000, size / 200);
    for (int axis = 0; axis < 2; axis++)
        divisions[axis] =
            clampf(ceilf((float)(side - 1) * sqrtf(maxf(bulge[axis], twist) / tolerance)), 1, MOST_CURVED_SIDE);
}

static bool add_piece(scene_builder *b, ray_piece piece, uint32_t rows, uint32_t vertices, uint32_t triangles) {
    piece.first_vertex = (uint32_t)b->vertex_count, piece.first_triangle = (uint32_t)b->triangle_count;
    b->vertex_count += vertices;
    if ((b->triangle_count += triangles) > MOST_TRIANGLES || b->vertex_count > 3 * (uint64_t)MOST_TRIANGLES)
        return fail(b->err, KILN_BAD_INPUT, "what rays can see takes more than %d triangles", MOST_TRIANGLES);
    ray_piece *added = ARENA_APPEND(b->memory, b->scene->pieces, b->scene->piece_count, b->err);
    uint32_t *added_rows = added ? ARENA_APPEND(b->memory, b->rows, b->row_count, b->err) : NULL;
    if (added_rows)
        *added = piece, *added_rows = rows;
    return added_rows;
}

static bool plan_patch(scene_builder *b, uint32_t index, uint32_t patch) {
    const render_scene *scene = b->level->worker->shared->scene;
    const primitive *of = &scene->primitives[index];
    patch_probe probe;
    float divisions[2], pixels[2];
    if (!probe_patch(b->level->worker, of, patch, (patch_window){{0, 0}, {1, 1}}, &probe))
        return false;
    curved_divisions(&probe, of->look->bias, divisions);
    if (of->look->displacement) {
        probe_pixels(&probe, &scene->view, false, pixels);
        for (int axis = 0; axis < 2; axis++)
            divisions[axis] =
                clampf(ceilf(pixels[axis] / sqrtf(of->look->shading_rate)), divisions[axis], MOST_DISPLACED_SIDE);
    }
    uint32_t across = (uint32_t)divisions[0], down = (uint32_t)divisions[1];
    for (uint32_t top = 0; top < down; top += PIECE_SIDE)
        for (uint32_t left = 0; left < across; left += PIECE_SIDE) {
            uint32_t columns = MIN(across - left, PIECE_SIDE), rows = MIN(down - top, PIECE_SIDE);
            ray_piece piece = {index, patch, .columns = columns, .start = {(float)left, (float)top},
                               .step = {1 / divisions[0], 1 / divisions[1]}};
            if (!add_piece(b, piece, rows, (columns + 1) * (rows + 1), 2 * columns * rows))
                return false;
        }
    return true;
}

static void fill_mesh(const scene_builder *b, const ray_piece *piece, const primitive *of) {
    const face_list *faces = &of->geometry->faces;
    for (size_t i = 0; i < faces->vertex_count; i++)
        b->scene->vertices[piece->first_vertex + i] =
            dvec3_relative(transform_point(&of->to_camera, v3_from(of->geometry->points + 3 * i)), (dvec3){0});
    for (size_t i = 0; i < 3 * (size_t)faces->count; i++)
        b->scene->triangles[piece->first_triangle + i / 3][i % 3] = piece->first_vertex + faces->vertices[i];
}

static float parameter_at(float start, uint32_t index, float step) { return (start + (float)index) / roundf(1 / step); }

static bool fill_grid(const scene_builder *b, const ray_piece *piece, uint32_t rows, const primitive *of) {
    float us[PIECE_SIDE + 1], vs[PIECE_SIDE + 1];
    uint32_t width = piece->columns + 1;
    for (uint32_t i = 0; i < width; i++)
        us[i] = parameter_at(piece->start.x, i, piece->step.x);
    for (uint32_t i = 0; i <= rows; i++)
        vs[i] = parameter_at(piece->start.y, i, piece->step.y);
    level_set_grid(b->level, of, piece->patch, us, width, vs, rows + 1);
    if (!level_locate(b->level))
        return false;
    sl_triple positions = sl_global_triple(&b->level->machine, G_P);
    for (uint32_t i = 0; i < width * (rows + 1); i++)
        b->scene->vertices[piece->first_vertex + i] = sl_triple_at(positions, i);
    for (uint32_t quad = 0; quad < piece->columns * rows; quad++) {
        uint32_t corner = piece->first_vertex + quad / piece->columns * width + quad % piece->columns;
        const uint32_t halves[2][3] = {{corner, corner + 1, corner + width},
                                       {corner + width + 1, corner + width, corner + 1}};
        memcpy(b->scene->triangles[piece->first_triangle + 2 * quad], halves, sizeof halves);
    }
    return true;
}

static bool plan_primitive(scene_builder *b, uint32_t index) {
    const primitive *of = &b->level->worker->shared->scene->primitives[index];
    const shape *geometry = of->geometry;
    vec3 clear = v3_sub(v3_all(1), of->look->opacity);
    b->scene->is_opaque &= v3_largest(clear) <= 0 && !of->look->hits_run_shader[RAY_TRANSMISSION] &&
                           !shape_primvar(geometry, "Os") &&
                           (!of->look->paint || of->look->paint->material->alpha_mode == K_ALPHA_OPAQUE);
    if (geometry->kind == SHAPE_TRIANGLES)
        return !geometry->patch_count ||
               add_piece(b, (ray_piece){index}, 0, geometry->faces.vertex_count, geometry->patch_count);
    for (uint32_t patch = 0; patch < geometry->patch_count; patch++)
        if (!plan_patch(b, index, patch))
            return error_locate(b->err, of->where);
    return true;
}

static bool build_scene(shading_worker *worker, ray_scenes *all, ray_kind kind) {
    const render_scene *built = worker->shared->scene;
    ray_scene *scene = &all->own[kind];
    scene_builder b = {worker_level(worker, 0), &all->memory, &worker->error, scene};
    scene->is_opaque = true;
    for (uint32_t i = 0; b.level && i < built->primitive_count; i++)
        if (built->primitives[i].look->rays_see[kind] && !plan_primitive(&b, i))
            return false;
    if (!b.level || b.triangle_count == 0)
        return b.level;
    scene->vertices = ARENA_NEW(b.memory, vec3, b.vertex_count + 1, b.err);
    scene->triangles = arena_alloc(b.memory, b.triangle_count, sizeof *scene->triangles, b.err);
    if (!scene->vertices || !scene->triangles || (!all->embree && !(all->embree = embree_open(b.err))))
        return false;
    for (uint32_t i = 0; i < scene->piece_count; i++) {
        const ray_piece *piece = &scene->pieces[i];
        if (!piece->columns)
            fill_mesh(&b, piece, &built->primitives[piece->primitive]);
        else if (!fill_grid(&b, piece, b.rows[i], &built->primitives[piece->primitive]))
            return false;
    }
    if ((scene->embree = embree_scene(all->embree, b.triangle_count))) {
        embree_add_triangles(all->embree, scene->embree, 0,
                             &(embree_triangles){scene->vertices, scene->triangles, sizeof(vec3), b.vertex_count,
                                                 sizeof *scene->triangles, b.triangle_count});
        rtcCommitScene(scene->embree);
    }
    return embree_check(all->embree, b.err);
}

static bool see_the_same(const render_scene *scene, ray_kind a, ray_kind b) {
    for (uint32_t i = 0; i < scene->primitive_count; i++)
        if (scene->primitives[i].look->rays_see[a] != scene->primitives[i].look->rays_see[b])
            return false;
    return true;
}

bool ray_scenes_build(shading *s, kiln_error *err) {
    static const uint32_t need_of[RAY_KINDS] = {SL_NEEDS_DIFFUSE_RAYS, SL_NEEDS_SPECULAR_RAYS, SL_NEEDS_SHADOW_RAYS};
    ray_scenes *all = s->rays = ARENA_NEW(&s->memory, ray_scenes, 1, err);
    if (!all)
        return false;
    uint32_t needs = 0;
    for (uint32_t i = 0; i < s->scene->primitive_count; i++)
        needs |= attributes_needs(s->scene->primitives[i].look);
    shading_worker worker = {s};
    const ray_scene *built[RAY_KINDS] = {0}; /* held back, so that no displacement shader traces half a scene */
    bool ok = true;
    for (ray_kind kind = 0; ok && kind < RAY_KINDS; kind++) {
        for (ray_kind earlier = 0; earlier < kind; earlier++)
            if (built[earlier] && see_the_same(s->scene, earlier, kind))
                built[kind] = built[earlier];
        if (!built[kind] && needs & need_of[kind]) {
            ok = build_scene(&worker, all, kind);
            built[kind] = &all->own[kind];
        }
    }
    memcpy(all->of_kind, built, sizeof built);
    if (!ok && err)
        *err = worker.error;
    worker_release(&worker);
    return ok;
}

void ray_scenes_release(shading *s) {
    if (!s->rays)
        return;
    for (int kind = 0; kind < RAY_KINDS; kind++)
        if (s->rays->own[kind].embree)
            rtcReleaseScene(s->rays->own[kind].embree);
    if (s->rays->embree)
        rtcReleaseDevice(s->rays->embree);
    arena_release(&s->rays->memory);
    s->rays = NULL;
}

static const ray_piece *piece_of(const ray_scene *scene, uint32_t triangle) {
    const ray_piece *first = scene->pieces;
    for (uint32_t count = scene->piece_count; count > 1; count -= count / 2)
        first += first[count / 2].first_triangle <= triangle ? count / 2 : 0;
    return first;
}

/* A quad that is no parallelogram has other parameters than its two triangles: Newton's method finds them. */
static vec2 quad_parameters(vec3 along_u, vec3 along_v, vec3 skew, vec3 target, vec2 guess) {
    for (int round = 0; round < 4; round++) {
        vec3 du = v3_madd(along_u, skew, guess.y), dv = v3_madd(along_v, skew, guess.x);
        vec3 miss = v3_sub(target, v3_madd(v3_scale(along_u, guess.x), dv, guess.y));
        vec3 normal = v3_cross(du, dv);
        float size = v3_dot(normal, normal);
        if (!(size > 0) || v3_dot(miss, miss) < 1e-11f * (v3_dot(along_u, along_u) + v3_dot(along_v, along_v)))
            break;
        guess = v2(saturate(guess.x + v3_dot(v3_cross(miss, dv), normal) / size),
                   saturate(guess.y + v3_dot(v3_cross(du, miss), normal) / size));
    }
    return guess;
}

/* Towards the middle of the patch, so that the neighbour stays on it. */
static float step_for(float at, float width, float length) {
    return copysignf(clampf(width / length, 1e-4f, 0.5f), 0.5f - at);
}

surface_point ray_scene_point(const ray_scene *scene, const struct RTCHit *hit, float width) {
    const ray_piece *piece = piece_of(scene, hit->primID);
    uint32_t local = hit->primID - piece->first_triangle, is_upper = piece->columns && local % 2;
    const uint32_t *lower = scene->triangles[hit->primID - is_upper];
    vec3 origin = scene->vertices[lower[0]], along_u = v3_sub(scene->vertices[lower[1]], origin);
    vec3 along_v = v3_sub(scene->vertices[lower[2]], origin);
    surface_point point = {piece->primitive, local, is_upper ? v2(1 - hit->u, 1 - hit->v) : v2(hit->u, hit->v)};
    vec2 scale = v2(1, 1);
    if (piece->columns) {
        vec3 skew = v3_sub(v3_sub(scene->vertices[lower[2] + 1], origin), v3_add(along_u, along_v));
        vec3 target = v3_madd(v3_scale(along_u, point.uv.x), along_v, point.uv.y);
        vec2 in = quad_parameters(along_u, along_v, skew, v3_madd(target, skew, is_upper ? 1 - hit->u - hit->v : 0),
                                  point.uv);
        uint32_t column = local / 2 % piece->columns, row = local / 2 / piece->columns;
        scale = piece->step;
        point.patch = piece->patch;
        point.uv =
            v2((piece->start.x + (float)column + in.x) * scale.x, (piece->start.y + (float)row + in.y) * scale.y);
    }
    point.along_u.x = step_for(point.uv.x, width * scale.x, v3_length(along_u));
    point.along_v.y = step_for(point.uv.y, width * scale.y, v3_length(along_v));
    return point;
}
