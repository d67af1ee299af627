#include "renderman/geometry/shape.h"

#include "renderman/lanes.h"

static void set_counts(shape *s, uint32_t uniform, uint32_t varying, uint32_t vertex, uint32_t facevarying) {
    const uint32_t counts[CLASS_COUNT] = {1, uniform, varying, vertex, facevarying};
    memcpy(s->element_counts, counts, sizeof counts);
}

void shape_from_revolution(shape *s, revolution profile) {
    s->kind = SHAPE_REVOLUTION;
    s->patch_count = 1;
    s->profile = profile;
    set_counts(s, 1, 4, 4, 4);
}

void shape_from_triangles(shape *s, const uint32_t *indices, uint32_t triangle_count, uint32_t vertex_count) {
    s->kind = SHAPE_TRIANGLES;
    s->patch_count = triangle_count;
    s->faces = (face_list){triangle_count, vertex_count, NULL, indices};
    set_counts(s, triangle_count, vertex_count, vertex_count, 3 * triangle_count);
}

static uint32_t varying_count(const spline_axis *axis) { return axis->segment_count + !axis->periodic; }

void shape_from_axes(shape *s, spline_axis u, spline_axis v) {
    s->kind = SHAPE_SPLINE;
    s->patch_count = u.span_count * v.span_count;
    s->axes[0] = u, s->axes[1] = v;
    uint32_t varying = varying_count(&u) * varying_count(&v);
    set_counts(s, u.segment_count * v.segment_count, varying, u.point_count * v.point_count, varying);
}

static uint32_t face_size(const face_list *faces, uint32_t face) {
    return faces->starts[face + 1] - faces->starts[face];
}

bool shape_from_subdivision(arena *memory, shape *s, face_list faces, const subdivision_tags *tags, kiln_error *err) {
    s->kind = SHAPE_SUBDIVISION;
    s->faces = faces;
    set_counts(s, faces.count, faces.vertex_count, faces.vertex_count, faces.starts[faces.count]);
    face_part *parts = ARENA_NEW(memory, face_part, faces.starts[faces.count], err);
    if (!parts ||
        !(s->limit = subdivision_create(faces.count, faces.starts, faces.vertices, faces.vertex_count, tags, err)))
        return false;
    for (uint32_t face = 0; face < faces.count; face++) {
        uint32_t size = face_size(&faces, face), count = !subdivision_has_surface(s->limit, face) ? 0
                                                         : size == 4                              ? 1
                                                                                                  : size;
        for (uint32_t corner = 0; corner < count; corner++)
            parts[s->patch_count++] = (face_part){face, corner};
    }
    s->parts = parts;
    return true;
}

const primvar *shape_primvar(const shape *s, const char *name) {
    for (uint32_t i = 0; i < s->primvar_count; i++)
        if (same_text(s->primvars[i].name, name))
            return &s->primvars[i];
    return NULL;
}

static const spline_span *span_of(const shape *s, uint32_t patch, int axis) {
    return &s->axes[axis].spans[axis ? patch / s->axes[0].span_count : patch % s->axes[0].span_count];
}

patch_window shape_window(const shape *s, uint32_t patch) {
    if (s->kind != SHAPE_SPLINE)
        return (patch_window){{0, 0}, {1, 1}};
    const spline_span *u = span_of(s, patch, 0), *v = span_of(s, patch, 1);
    return (patch_window){{u->start, v->start}, {u->width, v->width}};
}

uint32_t shape_probe_side(const shape *s) {
    bool is_flat = s->kind == SHAPE_POLYGONS || (s->kind == SHAPE_SPLINE && s->axes[0].order + s->axes[1].order == 4);
    return is_flat && !s->is_rational ? 3 : s->kind == SHAPE_REVOLUTION ? 9 : 5;
}

const float *shape_uniform_value(const shape *s, uint32_t patch, const primvar *of) {
    size_t face = patch;
    if (of->storage == CLASS_CONSTANT)
        face = 0;
    else if (s->kind == SHAPE_POLYGONS)
        face = s->facets[patch].face;
    else if (s->kind == SHAPE_SUBDIVISION)
        face = s->parts[patch].face;
    else if (s->kind == SHAPE_SPLINE)
        face = span_of(s, patch, 1)->segment * s->axes[0].segment_count + span_of(s, patch, 0)->segment;
    return of->values + face * of->width;
}

static inline float at_corner(const shape *s, const primvar *of, uint32_t part, uint32_t corner) {
    size_t element = of->storage == CLASS_FACEVARYING ? corner : s->faces.vertices[corner];
    return of->values[element * of->width + part];
}

static void face_part_corners(const shape *s, face_part in, const primvar *of, uint32_t part, float out[4]) {
    uint32_t first = s->faces.starts[in.face], size = face_size(&s->faces, in.face);
    float own = at_corner(s, of, part, first + in.corner), sum = 0;
    float next = at_corner(s, of, part, first + (in.corner + 1) % size);
    float previous = at_corner(s, of, part, first + (in.corner + size - 1) % size);
    for (uint32_t corner = 0; corner < size; corner++)
        sum += at_corner(s, of, part, first + corner);
    out[0] = own;
    out[1] = size == 4 ? next : (own + next) / 2;
    out[2] = size == 4 ? previous : (own + previous) / 2;
    out[3] = size == 4 ? at_corner(s, of, part, first + 2) : sum / (float)size;
}

static void span_corners(const shape *s, uint32_t patch, const primvar *of, uint32_t part, float out[4]) {
    const spline_span *u = span_of(s, patch, 0), *v = span_of(s, patch, 1);
    size_t columns = varying_count(&s->axes[0]), rows = varying_count(&s->axes[1]);
    float whole[4];
    for (uint32_t i = 0; i < 4; i++)
        whole[i] =
            of->values[((v->segment + i / 2) % rows * columns + (u->segment + i % 2) % columns) * of->width + part];
    bilinear_evaluate(whole, 4, (const float[]){u->from, u->to, u->from, u->to},
                      (const float[]){v->from, v->from, v->to, v->to}, out);
}

/* One float of a linearly interpolated primvar, at the patch's corners. */
static inline void corner_values(const shape *s, uint32_t patch, const primvar *of, uint32_t part, float out[4]) {
    switch (s->kind) {
    case SHAPE_POLYGONS:
        for (int i = 0; i < 4; i++)
            out[i] = at_corner(s, of, part, s->facets[patch].corners[i]);
        break;
    case SHAPE_TRIANGLES:
        for (uint32_t i = 0; i < 3; i++)
            out[i] = at_corner(s, of, part, 3 * patch + i);
        out[3] = out[1] + (out[2] - out[0]);
        break;
    case SHAPE_SPLINE:
        span_corners(s, patch, of, part, out);
        break;
    case SHAPE_REVOLUTION:
        for (uint32_t i = 0; i < 4; i++)
            out[i] = of->values[i * of->width + part];
        break;
    case SHAPE_SUBDIVISION:
        face_part_corners(s, s->parts[patch], of, part, out);
        break;
    }
}

/* Exact at both ends, and for a constant. */
static inline float between(float a, float b, float share) { return share == 1 ? b : mixf(a, b, share); }

VECTOR_CLONES void bilinear_evaluate(const float corners[4], uint32_t count, const float *u, const float *v,
                                     float *out) {
    float a = corners[0], b = corners[1], c = corners[2], d = corners[3];
    EACH_LANE
    for (size_t i = 0; i < count; i++)
        out[i] = between(between(a, b, u[i]), between(c, d, u[i]), v[i]);
}

VECTOR_CLONES static void bilinear_slopes(const float corners[4], const patch_samples *at, float *du, float *dv) {
    float a = corners[0], b = corners[1], c = corners[2], d = corners[3];
    const float *u = at->u, *v = at->v;
    size_t count = at->count;
    EACH_LANE
    for (size_t i = 0; i < count; i++) {
        du[i] = between(b - a, d - c, v[i]);
        dv[i] = between(c - a, d - b, u[i]);
    }
}

static bool evaluate(const shape *s, const patch_samples *at, const primvar *of, sampled_values out, kiln_error *err) {
    if (of->storage == CLASS_VERTEX && s->kind == SHAPE_SUBDIVISION) {
        const subdivision_samples samples = {
            s->parts[at->patch].face, s->parts[at->patch].corner, at->count, at->u, at->v, out.value, out.du, out.dv};
        return subdivision_evaluate(s->limit, at->cursor, of->values, of->width, &samples, err);
    }
    if (of->storage == CLASS_VERTEX && s->kind == SHAPE_SPLINE) {
        spline_evaluate(s, at, of->values, of->width, out);
        return true;
    }
    for (uint32_t part = 0; part < of->width; part++) {
        float corners[4];
        corner_values(s, at->patch, of, part, corners);
        bilinear_evaluate(corners, at->count, at->u, at->v, out.value[part]);
        if (out.du)
            bilinear_slopes(corners, at, out.du[part], out.dv[part]);
    }
    return true;
}

bool shape_interpolate(const shape *s, const patch_samples *at, const primvar *of, float *const *out, kiln_error *err) {
    if (of->storage > CLASS_UNIFORM)
        return evaluate(s, at, of, (sampled_values){out}, err);
    const float *value = shape_uniform_value(s, at->patch, of);
    for (uint32_t part = 0; part < of->width; part++)
        for (uint32_t i = 0; i < at->count; i++)
            out[part][i] = value[part];
    return true;
}

static bool rational_positions(const shape *s, const patch_samples *at, sampled_values out, kiln_error *err) {
    float w[SL_MOST_POINTS], w_du[SL_MOST_POINTS], w_dv[SL_MOST_POINTS];
    float *value[4] = {[3] = w}, *du[4] = {[3] = w_du}, *dv[4] = {[3] = w_dv};
    for (int part = 0; part < 3; part++) {
        value[part] = out.value[part];
        du[part] = out.du ? out.du[part] : NULL;
        dv[part] = out.du ? out.dv[part] : NULL;
    }
    const primvar points = {"Pw", CLASS_VERTEX, SL_FLOAT, 4, s->points};
    if (!evaluate(s, at, &points, (sampled_values){value, out.du ? du : NULL, out.du ? dv : NULL}, err))
        return false;
    for (int part = 0; part < 3; part++) {
        for (uint32_t i = 0; i < at->count; i++)
            value[part][i] /= w[i];
        for (uint32_t i = 0; out.du && i < at->count; i++) {
            du[part][i] = (du[part][i] - value[part][i] * w_du[i]) / w[i];
            dv[part][i] = (dv[part][i] - value[part][i] * w_dv[i]) / w[i];
        }
    }
    return true;
}

bool shape_positions(const shape *s, const patch_samples *at, sampled_values out, kiln_error *err) {
    if (s->kind == SHAPE_REVOLUTION) {
        revolution_evaluate(&s->profile, at, out);
        return true;
    }
    const primvar points = {"P", CLASS_VERTEX, SL_POINT, 3, s->points};
    return s->is_rational ? rational_positions(s, at, out, err) : evaluate(s, at, &points, out, err);
}

VECTOR_CLONES void revolution_evaluate(const revolution *profile, const patch_samples *at, sampled_values out) {
    const revolution r = *profile;
    float unwanted[6][SL_MOST_POINTS], *slopes[6];
    for (int part = 0; part < 3; part++) {
        slopes[part] = out.du ? out.du[part] : unwanted[part];
        slopes[3 + part] = out.du ? out.dv[part] : unwanted[3 + part];
    }
    const float *u = at->u, *v = at->v;
    float *x = out.value[0], *y = out.value[1], *z = out.value[2], arc = r.last_angle - r.first_angle;
    float *x_du = slopes[0], *y_du = slopes[1], *z_du = slopes[2], *x_dv = slopes[3], *y_dv = slopes[4],
          *z_dv = slopes[5];
    size_t count = at->count;
    EACH_LANE
    for (size_t i = 0; i < count; i++) {
        float angle = between(r.first_angle, r.last_angle, v[i]), turn = r.sweep * u[i];
        float across = r.radius * lane_cos(angle), up = r.radius * lane_sin(angle), c = lane_cos(turn),
              s = lane_sin(turn);
        float px = r.offset.x + (r.along.x + r.bend.x * v[i]) * v[i] + across, py = r.offset.y + r.along.y * v[i];
        float slope_x = r.along.x + 2 * r.bend.x * v[i] - arc * up;
        x[i] = px * c - py * s;
        y[i] = px * s + py * c;
        z[i] = r.offset.z + (r.along.z + r.bend.z * v[i]) * v[i] + up;
        x_du[i] = -r.sweep * y[i], y_du[i] = r.sweep * x[i], z_du[i] = 0;
        x_dv[i] = slope_x * c - r.along.y * s;
        y_dv[i] = slope_x * s + r.along.y * c;
        z_dv[i] = r.along.z + 2 * r.bend.z * v[i] + arc * across;
    }
}
