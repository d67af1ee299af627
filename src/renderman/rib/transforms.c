#include "renderman/rib/reader.h"

enum { MOST_SPACES = 1 << 16 };

static bool apply(rib_reader *rib, matrix first) {
    rib->transform = matrix_then(first, rib->transform);
    return true;
}

static bool identity(rib_reader *rib, rib_request *r) {
    (void)r;
    rib->transform = matrix_identity();
    return true;
}

static bool translate(rib_reader *rib, rib_request *r) {
    float by[3];
    return take_numbers(r, "x, y and z", 3, by) && apply(rib, matrix_translation(by[0], by[1], by[2]));
}

static bool scale(rib_reader *rib, rib_request *r) {
    float by[3];
    return take_numbers(r, "x, y and z", 3, by) && apply(rib, matrix_scaling(by[0], by[1], by[2]));
}

static bool rotate(rib_reader *rib, rib_request *r) {
    float turn[4];
    return take_numbers(r, "an angle and an axis", 4, turn) &&
           apply(rib, matrix_rotation(turn[0] * M_PI / 180, v3_from(turn + 1)));
}

static bool concat_transform(rib_reader *rib, rib_request *r) {
    float e[16];
    if (!take_numbers(r, "a matrix of 16 numbers", 16, e))
        return false;
    if (fabsf(e[3]) + fabsf(e[7]) + fabsf(e[11]) > 1e-5f * fabsf(e[15]) || e[15] == 0)
        return request_fail(
            r, "the last column must be 0 0 0 1, with the translation in the last row; use Projection for perspective");
    matrix m = matrix_from_floats(e);
    for (int i = 0; i < 16; i++)
        m.m[i] = i % 4 == 3 ? i == 15 : m.m[i] / e[15];
    return apply(rib, m);
}

static bool set_transform(rib_reader *rib, rib_request *r) { return identity(rib, r) && concat_transform(rib, r); }

/* Shears along the second direction, so that the first turns by the angle. */
static bool skew(rib_reader *rib, rib_request *r) {
    float v[7];
    if (!take_numbers(r, "an angle and two directions", 7, v))
        return false;
    vec3 first = v3_unit(v3_from(v + 1)), along = v3_unit(v3_from(v + 4));
    vec3 across = v3_unit(v3_madd(first, along, -v3_dot(first, along)));
    double before = atan2f(v3_dot(first, along), v3_dot(first, across)), after = before + v[0] * M_PI / 180;
    if (!(fabs(after) < M_PI / 2 && fabs(before) < M_PI / 2 - 1e-6))
        return request_fail(r, "the angle must be less than the one between the two directions");
    matrix m = matrix_identity();
    for (uint32_t i = 0; i < 9; i++)
        m.m[i / 3 * 4 + i % 3] += (tan(after) - tan(before)) * v3_axis(across, i / 3) * v3_axis(along, i % 3);
    return apply(rib, m);
}

static bool coordinate_system(rib_reader *rib, rib_request *r) {
    const char *name = "";
    if (!take_text(r, "a name", &name) || !(name = strings_keep(&rib->run.strings, name, r->err)))
        return false;
    if (rib->scene.space_count == MOST_SPACES)
        return request_fail(r, "there are more than %d coordinate systems", MOST_SPACES);
    named_space *added = ARENA_APPEND(&rib->run.memory, rib->scene.spaces, rib->scene.space_count, r->err);
    if (added)
        *added = (named_space){name, reader_to_camera(rib)};
    return added;
}

static bool coord_sys_transform(rib_reader *rib, rib_request *r) {
    const char *name = "";
    if (!take_text(r, "a name", &name))
        return false;
    if (same_text(name, "world") && rib->world)
        return identity(rib, r);
    matrix to_camera = matrix_identity();
    if (!same_text(name, "camera") && !render_scene_space(&rib->scene, name, &to_camera))
        return request_fail(r, "there is no coordinate system called \"%s\"", name);
    rib->transform = rib->world ? matrix_then(to_camera, rib->scene.view.to_world) : to_camera;
    return true;
}

const request_handler transform_requests[] = {
    {"Translate", translate},
    {"Rotate", rotate},
    {"Scale", scale},
    {"ConcatTransform", concat_transform},
    {"Transform", set_transform},
    {"Identity", identity},
    {"Skew", skew},
    {"CoordinateSystem", coordinate_system},
    {"CoordSysTransform", coord_sys_transform},
    {0},
};
