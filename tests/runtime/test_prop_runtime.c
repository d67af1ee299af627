#include "support/testing.h"

#include "artifact/prop.h"
#include "base/half.h"

#define XYZ(...) ((const float[3]){__VA_ARGS__})
#define assert_xyz(values, ...) assert_near(v3_length(v3_sub(v3_from(values), v3(__VA_ARGS__))), 0, 2e-5)

static const kiln_prop_layout layout = {{10, 1, -3}, 2, 8, 256, false};
static const float hours[] = {8, 16};

static vec3 spread(int i) {
    return v3_unit(v3(sinf(1.7f * (float)i), sinf(2.9f * (float)i + 1), sinf(4.3f * (float)i + 2)));
}

static void test_frames_have_their_worked_cameras(void **state) {
    (void)state;
    kiln_prop_camera below = kiln_prop_frame(&layout, 0, 0), above = kiln_prop_frame(&layout, 3, 3),
                     beside = kiln_prop_frame(&layout, 6, 4);
    assert_xyz(below.toward_eye, -0.16222f, -0.97333f, -0.16222f);
    assert_xyz(below.right, 0.98639f, -0.1644f, 0);
    assert_xyz(below.up, -0.02667f, -0.16001f, 0.98675f);
    assert_xyz(above.toward_eye, -0.16222f, 0.97333f, -0.16222f);
    assert_xyz(above.right, -0.98639f, -0.1644f, 0);
    assert_xyz(above.up, -0.02667f, 0.16001f, 0.98675f);
    assert_xyz(beside.toward_eye, 0.91287f, 0.36515f, 0.18257f);
    assert_xyz(beside.right, 0.19612f, 0, -0.98058f);
    assert_xyz(beside.up, -0.35806f, 0.93095f, -0.07161f);
    kiln_prop_layout upper = layout;
    upper.hemisphere = true;
    kiln_prop_camera mirrored = kiln_prop_frame(&upper, 0, 0);
    assert_memory_equal(&mirrored, &above, sizeof above);
}

static void test_a_frame_is_chosen_alone_from_its_own_direction(void **state) {
    (void)state;
    for (uint32_t frame = 0; frame < 64; frame++) {
        kiln_prop_views views =
            kiln_prop_select_views(&layout, kiln_prop_frame(&layout, frame % 8, frame / 8).toward_eye);
        float own = 0;
        for (int i = 0; i < 3; i++)
            own += views.row[i] * 8 + views.column[i] == frame ? views.weight[i] : 0;
        assert_near(own, 1, 1e-5);
    }
}

static void test_views_blend_to_the_place_of_the_direction(void **state) {
    (void)state;
    kiln_prop_layout upper = layout;
    upper.hemisphere = true;
    for (int i = 0; i < 500; i++) {
        vec3 d = spread(i);
        kiln_prop_views views = kiln_prop_select_views(&upper, XYZ(d.x, d.y, d.z));
        vec3 sum = {0};
        for (int view = 0; view < 3; view++) {
            assert_true(views.weight[view] >= 0);
            sum = v3_madd(sum, v3((float)views.column[view], 1, (float)views.row[view]), views.weight[view]);
        }
        d = v3_scale(d, 4 / v3_sum(v3_abs(d)));
        assert_xyz(XYZ(sum.x, sum.y, sum.z), clampf(d.x + 3.5f, 0, 7), 1, clampf(d.z + 3.5f, 0, 7));
    }
    kiln_prop_views lost = kiln_prop_select_views(&layout, XYZ(NAN, 0, 0));
    assert_near(lost.weight[0] + lost.weight[1] + lost.weight[2], 1, 0);
}

/* A ball of radius 1, away from the prop's centre. NaN for a miss. */
static const vec3 ball = {10.5f, 1.25f, -3};
static float ball_distance(vec3 eye, vec3 direction) {
    float closest = v3_dot(v3_sub(ball, eye), direction);
    return closest - sqrtf(1 - squared(v3_length(v3_sub(v3_madd(eye, direction, closest), ball))));
}

/* Its colour is its normal plus 1, and three times that at the second anchor. */
static kiln_prop ball_prop(void) {
    kiln_prop_geometry *geometry = ARENA_NEW(test_memory(), kiln_prop_geometry, 256 * 256, NULL);
    uint16_t **radiance = ARENA_NEW(test_memory(), uint16_t *, 2, NULL);
    for (int anchor = 0; anchor < 2; anchor++)
        radiance[anchor] = ARENA_NEW(test_memory(), uint16_t, 4 * 256 * 256, NULL);
    for (uint32_t i = 0; i < 256 * 256; i++) {
        kiln_prop_camera camera = kiln_prop_frame(&layout, i % 256 / 32, i / 256 / 32);
        vec3 eye = v3_madd(v3_from(layout.center), v3_from(camera.toward_eye), 3 * layout.radius);
        vec3 aside = v3_madd(v3_scale(v3_from(camera.right), (float)(i % 32) - 15.5f), v3_from(camera.up),
                             15.5f - (float)(i >> 8 & 31));
        vec3 direction = v3_unit(v3_madd(aside, v3_from(camera.toward_eye), -48));
        geometry[i].distance = minf(ball_distance(eye, direction), INFINITY);
        if (isinf(geometry[i].distance))
            continue;
        v3_store(v3_sub(v3_madd(eye, direction, geometry[i].distance), ball), geometry[i].normal);
        for (uint32_t c = 0; c < 8; c++)
            radiance[c / 4][4 * i + c % 4] =
                half_from_float(c % 4 == 3 ? 1 : (geometry[i].normal[c % 4] + 1) * (c < 4 ? 1.0f : 3.0f));
    }
    return (kiln_prop){"ball", layout, 4, 7, 2, hours, geometry, (const uint16_t *const *)radiance};
}

static void test_a_ray_between_frames_finds_the_surface(void **state) {
    (void)state;
    kiln_prop prop = ball_prop();
    for (int i = 0; i < 500; i++) {
        vec3 eye = v3_madd(ball, spread(i), 30), aside = v3_unit(v3_cross(spread(i), spread(3 * i + 1)));
        vec3 at = v3_sub(v3_madd(ball, aside, 0.5f), eye), past = v3_sub(v3_madd(ball, aside, 1.3f), eye);
        kiln_prop_pixel pixel = kiln_prop_sample(&prop, XYZ(eye.x, eye.y, eye.z), XYZ(at.x, at.y, at.z), 12);
        float distance = ball_distance(eye, v3_unit(at));
        vec3 normal = v3_sub(v3_madd(eye, v3_unit(at), distance), ball);
        assert_near(pixel.coverage, 1, 1e-4);
        assert_near(pixel.distance, distance, 0.0625); /* half a texel */
        assert_near(v3_length(v3_sub(v3_from(pixel.normal), normal)), 0, 0.0625);
        assert_near(pixel.radiance[1], 2 * (normal.y + 1), 0.125);
        pixel = kiln_prop_sample(&prop, XYZ(eye.x, eye.y, eye.z), XYZ(past.x, past.y, past.z), 12);
        assert_true(pixel.coverage == 0 && isinf(pixel.distance));
    }
    const float *directions[] = {XYZ(0, 0, 0), XYZ(NAN, 0, 0), XYZ(-1, 0, 0), XYZ(INFINITY, 0, 0)};
    for (size_t i = 0; i < COUNT_OF(directions); i++)
        assert_near(kiln_prop_sample(&prop, XYZ(0, 1, -3), directions[i], 12).coverage, 0, 0);
}

static void test_a_written_prop_reads_back_and_blends_hours(void **state) {
    (void)state;
    kiln_error err;
    kiln_prop prop = ball_prop();
    store_target target = {&prop_kind, path_join(test_memory(), test_folder(), "ball", &err), digest_of("", 0)};
    prop_writer *writer = prop_writer_begin(&target, &prop, &err);
    assert_ok(writer, err);
    for (uint32_t file = 0; file < 3; file++)
        assert_ok(prop_writer_add(writer, file, file ? (const void *)prop.radiance[file - 1] : prop.geometry, 256 * 256,
                                  &err),
                  err);
    assert_ok(prop_writer_commit(writer, &err), err);

    kiln_prop *read = kiln_prop_open(&(kiln_source){.folder = target.folder}, &err);
    assert_ok(read, err);
    assert_string_equal(read->name, "ball");
    assert_memory_equal(&read->layout, &layout, offsetof(kiln_prop_layout, hemisphere) + 1);
    assert_memory_equal(read->geometry, prop.geometry, 256 * 256 * sizeof *prop.geometry);
    uint16_t *blended = ARENA_NEW(test_memory(), uint16_t, 4 * 256 * 256, &err);
    kiln_prop_radiance_at(read, 10, blended);
    for (size_t i = 0; i < 4 * 256 * 256; i++)
        assert_near(half_to_float(blended[i]), half_to_float(prop.radiance[0][i]) * (i % 4 == 3 ? 1 : 1.5), 0.003);
    kiln_prop_radiance_at(read, 23, blended);
    assert_memory_equal(blended, prop.radiance[1], 8 * 256 * 256);
    kiln_prop_free(read);
}

static void test_the_crossfade_has_its_worked_values(void **state) {
    (void)state;
    assert_near(kiln_mesh_fraction(9.5f, 10, 2), 0.84375, 0);
    assert_near(kiln_mesh_fraction(9, 10, 2), 1, 0);
    assert_near(kiln_mesh_fraction(11, 10, 2), 0, 0);
    assert_near(kiln_mesh_fraction(9.9f, 10, 0), 1, 0);
    assert_true(kiln_lod_keep(1, 2, 3, 2121177342 * 0x1p-32 + 1e-7) &&
                !kiln_lod_keep(1, 2, 3, 2121177342 * 0x1p-32 - 1e-7));
    assert_true(kiln_lod_keep(100, 200, 7, 2407752871 * 0x1p-32 + 1e-7) &&
                !kiln_lod_keep(100, 200, 7, 2407752871 * 0x1p-32 - 1e-7));
    int kept = 0;
    for (uint32_t i = 0; i < 10000; i++) {
        assert_true(kiln_lod_keep(i % 100, i / 100, 0, 1) && !kiln_lod_keep(i % 100, i / 100, 0, 0));
        kept += kiln_lod_keep(i % 100, i / 100, 0, 0.3f);
    }
    assert_near(kept, 3000, 4 * sqrt(10000 * 0.3 * 0.7));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_frames_have_their_worked_cameras),
        cmocka_unit_test(test_a_frame_is_chosen_alone_from_its_own_direction),
        cmocka_unit_test(test_views_blend_to_the_place_of_the_direction),
        cmocka_unit_test(test_a_ray_between_frames_finds_the_surface),
        cmocka_unit_test(test_a_written_prop_reads_back_and_blends_hours),
        cmocka_unit_test(test_the_crossfade_has_its_worked_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
