/* Quadrics, patches and NURBS. */
#include "renderman/rib/reader.h"

enum { MOST_SIDE_POINTS = 1 << 15, MOST_PATCHES = 1 << 24 };

static float radians(float degrees) { return degrees * (PI_F / 180); }

static bool add_revolution(rib_reader *rib, rib_request *r, float degrees, revolution profile) {
    shape *s = new_shape(rib, r);
    profile.sweep = radians(clampf(degrees, -360, 360));
    if (s)
        shape_from_revolution(s, profile);
    return s && add_shape(rib, r, s);
}

static bool add_swept_line(rib_reader *rib, rib_request *r, float degrees, vec3 from, vec3 to) {
    return add_revolution(rib, r, degrees, (revolution){.offset = from, .along = v3_sub(to, from)});
}

static bool sphere(rib_reader *rib, rib_request *r) {
    float v[4];
    return take_numbers(r, "the radius, zmin, zmax and the angle", 4, v) &&
           add_revolution(rib, r, v[3],
                          (revolution){.radius = v[0],
                                       .first_angle = asinf(clampf(v[1] / v[0], -1, 1)),
                                       .last_angle = asinf(clampf(v[2] / v[0], -1, 1))});
}

static bool torus(rib_reader *rib, rib_request *r) {
    float v[5];
    return take_numbers(r, "two radii, phimin, phimax and the angle", 5, v) &&
           add_revolution(rib, r, v[4],
                          (revolution){.offset = {v[0]},
                                       .radius = v[1],
                                       .first_angle = radians(v[2]),
                                       .last_angle = radians(clampf(v[3], v[2] - 360, v[2] + 360))});
}

static bool cone(rib_reader *rib, rib_request *r) {
    float v[3];
    return take_numbers(r, "the height, the radius and the angle", 3, v) &&
           add_swept_line(rib, r, v[2], v3(v[1], 0, 0), v3(0, 0, v[0]));
}

static bool cylinder(rib_reader *rib, rib_request *r) {
    float v[4];
    return take_numbers(r, "the radius, zmin, zmax and the angle", 4, v) &&
           add_swept_line(rib, r, v[3], v3(v[0], 0, v[1]), v3(v[0], 0, v[2]));
}

static bool disk(rib_reader *rib, rib_request *r) {
    float v[3];
    return take_numbers(r, "the height, the radius and the angle", 3, v) &&
           add_swept_line(rib, r, v[2], v3(v[1], 0, v[0]), v3(0, 0, v[0]));
}

static bool hyperboloid(rib_reader *rib, rib_request *r) {
    float v[7];
    return take_numbers(r, "two points and the angle", 7, v) &&
           add_swept_line(rib, r, v[6], v3_from(v), v3_from(v + 3));
}

/* The radius, not the height, is even in v: that keeps the tip smooth. */
static bool paraboloid(rib_reader *rib, rib_request *r) {
    float v[4];
    if (!take_numbers(r, "the radius, zmin, zmax and the angle", 4, v))
        return false;
    float start = sqrtf(saturate(v[1] / v[2])), rest = 1 - start;
    return add_revolution(rib, r, v[3],
                          (revolution){.offset = v3(v[0] * start, 0, v[2] * start * start),
                                       .along = v3(v[0] * rest, 0, 2 * v[2] * start * rest),
                                       .bend = v3(0, 0, v[2] * rest * rest)});
}

static bool add_spline(rib_reader *rib, rib_request *r, const spline_axis axes[2]) {
    if (axes[0].span_count * axes[1].span_count > MOST_PATCHES)
        return request_fail(r, "a surface has at most %d patches", MOST_PATCHES);
    shape *s = new_shape(rib, r);
    if (s)
        shape_from_axes(s, axes[0], axes[1]);
    return s && find_points(rib, r, s, s->element_counts[CLASS_VERTEX]) && add_shape(rib, r, s);
}

static bool patch(rib_reader *rib, rib_request *r) {
    int is_cubic = 0;
    spline_axis axes[2];
    bool ok = take_choice(r, "the type", "bilinear bicubic", &is_cubic);
    for (int i = 0; ok && i < 2; i++)
        ok = spline_axis_of_mesh(reader_memory(rib), is_cubic ? &rib->state.bases[i] : NULL, is_cubic ? 4 : 2, false,
                                 &axes[i], r->err);
    return ok && add_spline(rib, r, axes);
}

static bool patch_mesh(rib_reader *rib, rib_request *r) {
    int is_cubic = 0, periodic = 0;
    uint32_t count = 0;
    spline_axis axes[2];
    bool ok = take_choice(r, "the type", "bilinear bicubic", &is_cubic);
    for (int i = 0; ok && i < 2; i++)
        ok = take_integer(r, "the number of points", 1, MOST_SIDE_POINTS, &count) &&
             take_choice(r, "the wrap", "nonperiodic periodic", &periodic) &&
             spline_axis_of_mesh(reader_memory(rib), is_cubic ? &rib->state.bases[i] : NULL, count, periodic, &axes[i],
                                 r->err);
    return ok && add_spline(rib, r, axes);
}

static bool take_nurbs_axis(rib_reader *rib, rib_request *r, spline_axis *axis) {
    uint32_t count = 0, order = 0;
    const rib_argument *knots = NULL;
    float range[2];
    if (!take_integer(r, "the number of points", 2, MOST_SIDE_POINTS, &count) ||
        !take_integer(r, "the order", 2, SPLINE_HIGHEST_ORDER, &order) || !take_list(r, "the knots", false, &knots))
        return false;
    if (knots->count != count + order)
        return request_fail(r, "expected %u knots, found %u", count + order, knots->count);
    return take_numbers(r, "the parameter's least and greatest value", 2, range) &&
           spline_axis_of_knots(reader_memory(rib), count, order, knots->numbers, range[0], range[1], axis, r->err);
}

static bool nurbs(rib_reader *rib, rib_request *r) {
    spline_axis axes[2];
    return take_nurbs_axis(rib, r, &axes[0]) && take_nurbs_axis(rib, r, &axes[1]) && add_spline(rib, r, axes);
}

const request_handler patch_requests[] = {
    {"Sphere", sphere, IN_WORLD_OR_OBJECT},
    {"Torus", torus, IN_WORLD_OR_OBJECT},
    {"Cone", cone, IN_WORLD_OR_OBJECT},
    {"Cylinder", cylinder, IN_WORLD_OR_OBJECT},
    {"Disk", disk, IN_WORLD_OR_OBJECT},
    {"Hyperboloid", hyperboloid, IN_WORLD_OR_OBJECT},
    {"Paraboloid", paraboloid, IN_WORLD_OR_OBJECT},
    {"Patch", patch, IN_WORLD_OR_OBJECT},
    {"PatchMesh", patch_mesh, IN_WORLD_OR_OBJECT},
    {"NuPatch", nurbs, IN_WORLD_OR_OBJECT},
    {0},
};
