/* From places on a primitive to a shader's globals. */
#include "renderman/lanes.h"
#include "renderman/shade/paint.h"

enum { MOST_PRIMVAR_FLOATS = 1024 };

static void fill(float *lanes, uint32_t count, float value) {
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = value;
}

static void set_uniform_triple(sl_register *const *to, vec3 value) {
    for (uint32_t part = 0; part < 3; part++)
        sl_set_uniform(to[part], v3_axis(value, part));
}

static void copy_triple(const sl_machine *m, enum sl_global to, enum sl_global from) {
    for (int part = 0; part < 3; part++)
        sl_copy(m, m->globals[to + part], m->globals[from + part]);
}

static inline vec3 lanes_at(sl_register *const *r, size_t i) {
    return v3(r[0]->lanes[i], r[1]->lanes[i], r[2]->lanes[i]);
}
static inline void set_lanes(sl_register *const *r, size_t i, vec3 value) {
    r[0]->lanes[i] = value.x, r[1]->lanes[i] = value.y, r[2]->lanes[i] = value.z;
}

VECTOR_CLONES void level_set_grid(shading_level *level, const primitive *of, uint32_t patch, const float *us,
                                  uint32_t columns, const float *vs, uint32_t rows) {
    sl_machine *m = &level->machine;
    m->count = columns * rows, m->row_length = columns, m->layout = SL_GRID;
    level->primitive = of;
    level->seen = SEEN_BY_CAMERA;
    level->run_count = 1;
    level->runs[0] = (patch_run){patch, 0, m->count};
    for (size_t row = 0; row < rows; row++) {
        memcpy(level->u + row * columns, us, columns * sizeof *us);
        fill(level->v + row * columns, columns, vs[row]);
    }
    for (int i = 0; i < 2; i++) {
        sl_set_uniform(m->globals[i ? G_DU : G_STEP_U], (us[columns - 1] - us[0]) / (float)(columns - 1));
        sl_set_uniform(m->globals[i ? G_DV : G_STEP_V], (vs[rows - 1] - vs[0]) / (float)(rows - 1));
    }
    level->worker->deep_rays = 0;
}

uint32_t level_set_points(shading_level *level, const surface_point *points, uint32_t count) {
    sl_machine *m = &level->machine;
    level->primitive = &level->worker->shared->scene->primitives[points->primitive];
    bool with_neighbours = attributes_needs(level->primitive->look) & SL_NEEDS_NEIGHBOURS;
    uint32_t copies = with_neighbours ? 3 : 1, taken = 0;
    while (taken < MIN(count, SL_MOST_POINTS / copies) && points[taken].primitive == points->primitive)
        taken++;
    m->count = copies * taken, m->layout = with_neighbours ? SL_TRIPLES : SL_SCATTERED;
    level->run_count = 0;
    level->seen = SEEN_ALONG_I;
    const enum sl_global filled[] = {G_I, G_I + 1, G_I + 2, G_STEP_U, G_STEP_V, G_DU, G_DV};
    for (size_t i = 0; i < COUNT_OF(filled); i++)
        sl_set_varying(m->globals[filled[i]]);
    for (uint32_t copy = 0, at = 0; copy < copies; copy++)
        for (const surface_point *p = points; p < points + taken; p++, at++) {
            vec2 step = copy == 0 ? v2(0, 0) : copy == 1 ? p->along_u : p->along_v;
            level->u[at] = p->uv.x + step.x, level->v[at] = p->uv.y + step.y;
            set_lanes(m->globals + G_I, at, p->incident);
            m->globals[G_STEP_U]->lanes[at] = p->along_u.x, m->globals[G_DU]->lanes[at] = fabsf(p->along_u.x);
            m->globals[G_STEP_V]->lanes[at] = p->along_v.y, m->globals[G_DV]->lanes[at] = fabsf(p->along_v.y);
            if (at == 0 || level->runs[level->run_count - 1].patch != p->patch)
                level->runs[level->run_count++] = (patch_run){p->patch, at, 0};
            level->runs[level->run_count - 1].count++;
        }
    return taken;
}

static patch_samples samples_of(shading_level *level, patch_run run) {
    return (patch_samples){run.patch, run.count, level->u + run.first, level->v + run.first,
                           &level->worker->subdivision};
}

VECTOR_CLONES static void move_triples(const sl_machine *m, sl_register *const *r, const transform *of_points,
                                       sl_type type) {
    transform exact = transform_for_type(*of_points, type);
    vec3 rows[3], offset = v3((float)exact.m[0][3], (float)exact.m[1][3], (float)exact.m[2][3]);
    for (int row = 0; row < 3; row++)
        rows[row] = v3((float)exact.m[row][0], (float)exact.m[row][1], (float)exact.m[row][2]);
    float *x = r[0]->lanes, *y = r[1]->lanes, *z = r[2]->lanes;
    size_t count = r[0]->varying ? m->count : SL_BLOCK;
    EACH_LANE
    for (size_t i = 0; i < count; i++) {
        vec3 p = v3(x[i], y[i], z[i]);
        x[i] = v3_dot(p, rows[0]) + offset.x, y[i] = v3_dot(p, rows[1]) + offset.y,
        z[i] = v3_dot(p, rows[2]) + offset.z;
    }
}

static bool evaluate_surface(shading_level *level, bool with_slopes) {
    sl_machine *m = &level->machine;
    for (uint32_t i = 0; i < level->run_count; i++) {
        float *out[3][3];
        for (int part = 0; part < 3; part++) {
            out[0][part] = sl_set_varying(m->globals[G_P + part]) + level->runs[i].first;
            out[1][part] = sl_set_varying(m->globals[G_DPDU + part]) + level->runs[i].first;
            out[2][part] = sl_set_varying(m->globals[G_DPDV + part]) + level->runs[i].first;
        }
        patch_samples at = samples_of(level, level->runs[i]);
        sampled_values wanted = {out[0], with_slopes ? out[1] : NULL, with_slopes ? out[2] : NULL};
        if (!shape_positions(level->primitive->geometry, &at, wanted, m->err))
            return false;
    }
    move_triples(m, m->globals + G_P, &level->primitive->to_camera, SL_POINT);
    for (int slope = G_DPDU; with_slopes && slope <= G_DPDV; slope += 3)
        move_triples(m, m->globals + slope, &level->primitive->to_camera, SL_VECTOR);
    return true;
}

/* Zero where the two directions do not span a plane. */
static inline vec3 unit_normal(vec3 along_u, vec3 along_v, float side) {
    float scale = 1 / maxf(v3_largest(v3_max(v3_abs(along_u), v3_abs(along_v))), 1e-30f);
    vec3 across = v3_cross(v3_scale(along_u, scale), v3_scale(along_v, scale));
    float size = v3_length(across);
    return v3_scale(across, size > 2e-6f ? side / size : 0);
}

/* Returns whether any point got no normal. */
VECTOR_CLONES static bool find_normals(const sl_machine *m, float side) {
    const float *in[6];
    for (int i = 0; i < 6; i++)
        in[i] = m->globals[G_DPDU + i]->lanes;
    float *x = sl_set_varying(m->globals[G_NG]), *y = sl_set_varying(m->globals[G_NG + 1]);
    float *z = sl_set_varying(m->globals[G_NG + 2]);
    uint32_t missing = 0;
    size_t count = m->count;
#pragma omp simd reduction(| : missing)
    for (size_t i = 0; i < count; i++) {
        vec3 n = unit_normal(v3(in[0][i], in[1][i], in[2][i]), v3(in[3][i], in[4][i], in[5][i]), side);
        x[i] = n.x, y[i] = n.y, z[i] = n.z;
        missing |= v3_dot(n, n) == 0;
    }
    return missing;
}

/* At a pole, or the tip of a triangle, the normal is taken a little way into the patch. */
static bool mend_normals(shading_level *level, patch_run run, float side) {
    sl_register *const *normals = level->machine.globals + G_NG;
    for (uint32_t i = run.first; i < run.first + run.count; i++) {
        if (v3_sum(v3_abs(lanes_at(normals, i))) != 0)
            continue;
        float u = mixf(level->u[i], 0.5f, 1e-3f), v = mixf(level->v[i], 0.5f, 1e-3f);
        vec3 found[3];
        float *out[3][3];
        for (int k = 0; k < 3; k++)
            out[k][0] = &found[k].x, out[k][1] = &found[k].y, out[k][2] = &found[k].z;
        patch_samples at = {run.patch, 1, &u, &v, &level->worker->subdivision};
        if (!shape_positions(level->primitive->geometry, &at, (sampled_values){out[0], out[1], out[2]},
                             level->machine.err))
            return false;
        const transform *to_camera = &level->primitive->to_camera;
        set_lanes(normals, i,
                  unit_normal(v3_unit(transform_vector(to_camera, found[1])),
                              v3_unit(transform_vector(to_camera, found[2])), side));
    }
    return true;
}

static bool load_primvar(shading_level *level, const primvar *from, sl_register *const *to) {
    const shape *geometry = level->primitive->geometry;
    bool is_uniform = from->storage == CLASS_CONSTANT || (from->storage == CLASS_UNIFORM && level->run_count == 1);
    for (uint32_t part = 0; is_uniform && part < from->width; part++)
        sl_set_uniform(to[part], shape_uniform_value(geometry, level->runs[0].patch, from)[part]);
    for (uint32_t i = 0; !is_uniform && i < level->run_count; i++) {
        float *out[MOST_PRIMVAR_FLOATS];
        for (uint32_t part = 0; part < from->width; part++)
            out[part] = sl_set_varying(to[part]) + level->runs[i].first;
        patch_samples at = samples_of(level, level->runs[i]);
        if (!shape_interpolate(geometry, &at, from, out, level->machine.err))
            return false;
    }
    for (uint32_t part = 0; sl_is_spatial(from->type) && part < from->width; part += 3)
        move_triples(&level->machine, to + part, &level->primitive->to_camera, from->type);
    return true;
}

static bool load_standard_primvars(shading_level *level) {
    static const struct {
        const char *name;
        enum sl_global first;
    } standard[] = {{"st", G_S}, {"s", G_S}, {"t", G_T}, {"Np", G_N}, {"N", G_N}, {"Cs", G_CS}, {"Os", G_OS}};
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        const primvar *given = shape_primvar(level->primitive->geometry, standard[i].name);
        if (given && !load_primvar(level, given, level->machine.globals + standard[i].first))
            return false;
    }
    const paint *tint = level->primitive->look->paint;
    const primvar *coordinates = tint ? shape_primvar(level->primitive->geometry, PAINT_COORDINATES) : NULL;
    sl_register *const *spare = level->machine.globals + G_CI; /* not in use until the surface shader runs */
    return !coordinates || (load_primvar(level, coordinates, spare) && paint_apply(level, tint, spare));
}

static inline void scale_run(const sl_machine *m, sl_register *r, patch_run run, float scale) {
    if (!r->varying && run.count == m->count) {
        sl_set_uniform(r, r->lanes[0] * scale);
        return;
    }
    float *lanes = sl_spread(m, r) + run.first;
    for (uint32_t i = 0; i < run.count; i++)
        lanes[i] *= scale;
}

/* The shader's u and v span a whole mesh of patches. */
VECTOR_CLONES static void set_parameters(shading_level *level) {
    sl_machine *m = &level->machine;
    sl_register *const *g = m->globals;
    float *u = sl_set_varying(g[G_U]), *v = sl_set_varying(g[G_V]);
    for (const patch_run *run = level->runs; run < level->runs + level->run_count; run++) {
        patch_window window = shape_window(level->primitive->geometry, run->patch);
        for (size_t i = run->first, end = i + run->count; i < end; i++) {
            u[i] = window.start.x + window.size.x * level->u[i];
            v[i] = window.start.y + window.size.y * level->v[i];
        }
        for (int axis = 0; level->primitive->geometry->kind == SHAPE_SPLINE && axis < 2; axis++) {
            float size = axis ? window.size.y : window.size.x;
            scale_run(m, g[G_DU + axis], *run, size);
            scale_run(m, g[G_STEP_U + axis], *run, size);
            for (int part = 0; part < 3; part++)
                scale_run(m, g[G_DPDU + 3 * axis + part], *run, 1 / size);
        }
    }
    const vec2 *c = level->primitive->look->texture_corners;
    bilinear_evaluate((const float[]){c[0].x, c[1].x, c[2].x, c[3].x}, m->count, u, v, sl_set_varying(g[G_S]));
    bilinear_evaluate((const float[]){c[0].y, c[1].y, c[2].y, c[3].y}, m->count, u, v, sl_set_varying(g[G_T]));
}

/* For texels, u and v are s and t, whose steps the caller has set. */
static void use_texture_parameters(shading_level *level) {
    sl_machine *m = &level->machine;
    sl_register *const *g = m->globals;
    sl_copy(m, g[G_U], g[G_S]);
    sl_copy(m, g[G_V], g[G_T]);
    float *side = sl_set_varying(g[G_SIDE]);
    const primvar *st = shape_primvar(level->primitive->geometry, "st");
    for (const patch_run *run = level->runs; run < level->runs + level->run_count; run++) {
        const uint32_t *corners = level->primitive->geometry->faces.vertices + 3 * (size_t)run->patch;
        const vec2 *uvs = (const vec2 *)st->values;
        vec2 a = uvs[corners[0]], b = v2(uvs[corners[1]].x - a.x, uvs[corners[1]].y - a.y);
        vec2 c = v2(uvs[corners[2]].x - a.x, uvs[corners[2]].y - a.y);
        float scale = 1 / (b.x * c.y - b.y * c.x);
        for (uint32_t i = run->first; i < run->first + run->count; i++) {
            vec3 to_b = lanes_at(g + G_DPDU, i), to_c = lanes_at(g + G_DPDV, i);
            vec3 along_s = v3_madd(v3_scale(to_b, c.y * scale), to_c, -b.y * scale);
            vec3 along_t = v3_madd(v3_scale(to_c, b.x * scale), to_b, -c.x * scale);
            set_lanes(g + G_DPDU, i, along_s);
            set_lanes(g + G_DPDV, i, along_t);
            side[i] = copysignf(1, v3_dot(v3_cross(along_s, along_t), lanes_at(g + G_NG, i)));
        }
    }
}

static void set_incident(shading_level *level) {
    sl_machine *m = &level->machine;
    if (level->seen == SEEN_AS_TEXELS) {
        for (uint32_t i = 0; i < m->count; i++)
            set_lanes(m->globals + G_I, i, v3_neg(v3_unit(sl_triple_at(sl_global_triple(m, G_N), i))));
    } else if (level->seen == SEEN_BY_CAMERA) {
        copy_triple(m, G_I, G_P);
        for (int part = 0; !level->worker->shared->scene->view.perspective && part < 2; part++)
            sl_set_uniform(m->globals[G_I + part], 0);
    }
}

const sl_frame *level_load_shader(shading_level *level, const sl_instance *shader) {
    sl_machine *m = &level->machine;
    const shape *geometry = level->primitive->geometry;
    const sl_frame *frame = sl_load(m, shader);
    for (uint32_t i = 0; frame && i < geometry->primvar_count; i++) {
        const primvar *p = &geometry->primvars[i];
        const sl_parameter *parameter = sl_find_parameter(shader->program, p->name);
        if (!parameter)
            continue;
        if (sl_float_count(parameter->type, parameter->length) != p->width ||
            (p->type == SL_STRING) != (parameter->type == SL_STRING)) {
            fail_at(m->err, level->primitive->where, "\"%s\" is not of the type that the shader %s gives it", p->name,
                    shader->program->name);
            return NULL;
        }
        frame->bound[parameter - shader->program->parameters] = true;
        if (!load_primvar(level, p, frame->slots + parameter->first))
            return NULL;
    }
    return frame;
}

static bool run_shader(shading_level *level, const sl_instance *shader) {
    const sl_frame *frame = level_load_shader(level, shader);
    return frame && sl_run(&level->machine, shader, frame);
}

static bool displace(shading_level *level) {
    sl_machine *m = &level->machine;
    sl_register *const *g = m->globals;
    if (!run_shader(level, level->primitive->look->displacement))
        return false;
    float steps[6][SL_MOST_POINTS];
    for (int i = 0; i < 6; i++) {
        sl_spread(m, g[G_P + i % 3]);
        sl_spread(m, g[G_NG + i % 3]);
        sl_difference(m, g[G_P + i % 3], i / 3, steps[i]);
    }
    for (uint32_t i = 0; i < m->count; i++) {
        float side =
            copysignf(sl_at(g[G_SIDE], i), sl_at(g[G_SIDE], i) * sl_at(g[G_STEP_U], i) * sl_at(g[G_STEP_V], i));
        vec3 n =
            unit_normal(v3(steps[0][i], steps[1][i], steps[2][i]), v3(steps[3][i], steps[4][i], steps[5][i]), side);
        if (v3_dot(n, n) > 0)
            set_lanes(g + G_NG, i, n);
    }
    set_incident(level);
    m->lights_are_current = false;
    return true;
}

bool level_place(shading_level *level) {
    sl_machine *m = &level->machine;
    const attributes *look = level->primitive->look;
    float side = look->inside_out != (transform_determinant(&level->primitive->to_camera) < 0) ? -1 : 1;
    if (!evaluate_surface(level, true))
        return false;
    for (uint32_t i = 0, count = find_normals(m, side) ? level->run_count : 0; i < count; i++)
        if (!mend_normals(level, level->runs[i], side))
            return false;
    set_parameters(level);
    copy_triple(m, G_N, G_NG);
    set_uniform_triple(m->globals + G_CS, look->color);
    set_uniform_triple(m->globals + G_OS, look->opacity);
    sl_set_uniform(m->globals[G_SIDE], side);
    sl_set_uniform(m->globals[G_DEPTH], (float)level->depth);
    if (!load_standard_primvars(level))
        return false;
    if (level->seen == SEEN_AS_TEXELS)
        use_texture_parameters(level);
    set_incident(level);
    m->lights = look->lights, m->light_count = look->light_count;
    sl_begin_batch(m);
    return !look->displacement || displace(level);
}

bool level_locate(shading_level *level) {
    return level->primitive->look->displacement ? level_place(level) : evaluate_surface(level, false);
}

bool level_shade(shading_level *level) {
    set_uniform_triple(level->machine.globals + G_CI, v3_all(0));
    copy_triple(&level->machine, G_OI, G_OS);
    return run_shader(level, level->primitive->look->surface);
}
