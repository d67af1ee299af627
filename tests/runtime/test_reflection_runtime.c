#include "support/testing.h"

#include "artifact/reflection.h"
#include "base/cube.h"
#include "base/half.h"
#include "base/vec3_array.h"

#include <stdio.h>

#define XYZ(...) ((const float[3]){__VA_ARGS__})

static const float hours[] = {8, 16};

/* Where a ray leaves the room from -2 to 2, or meets the table top at y = -1 where |x| and |z| are under 0.5. */
static vec3 room_hit(vec3 from, vec3 direction, bool with_table) {
    float reach = INFINITY, to_table = (-1 - from.y) / direction.y;
    for (uint32_t axis = 0; axis < 3; axis++)
        reach = minf((copysignf(2, v3_axis(direction, axis)) - v3_axis(from, axis)) / v3_axis(direction, axis), reach);
    vec3 on_table = v3_madd(from, direction, to_table);
    return with_table && to_table > 0 && maxf(fabsf(on_table.x), fabsf(on_table.z)) < 0.5f
               ? on_table
               : v3_madd(from, direction, reach);
}

/* Each surface's colour is its position plus 2; the second anchor is three times as bright, and mip k adds 10 k. */
static kiln_reflection room_cube(uint32_t side, bool has_distances) {
    uint16_t **cubes = ARENA_NEW(test_memory(), uint16_t *, 2, NULL);
    vec3 eye = v3(0.25f, 0, -0.25f);
    for (int anchor = 0; anchor < 2; anchor++) {
        uint16_t *out = cubes[anchor] = ARENA_NEW(test_memory(), uint16_t, 4 * cube_texel_count(side), NULL);
        for (uint32_t mip = 0, size = side; size; mip++, size /= 2)
            for (uint32_t i = 0; i < 6 * size * size; i++, out += 4) {
                vec3 hit = room_hit(eye, cube_texel_direction(i / (size * size), i % size, i / size % size, size),
                                    has_distances);
                for (uint32_t c = 0; c < 3; c++)
                    out[c] = half_from_float(maxf(v3_axis(hit, c) + 2, 0) * (anchor ? 3.0f : 1.0f) + 10 * (float)mip);
                out[3] = half_from_float(has_distances ? 1 / v3_length(v3_sub(hit, eye)) : 1);
            }
    }
    float box = has_distances ? 3 : 2; /* with distances, the box need not match the walls */
    return (kiln_reflection){"room",
                             {{eye.x, eye.y, eye.z}, 0, {-box, -box, -box}, 0.5f, {box, box, box}, 0},
                             side,
                             cube_mip_count(side),
                             4,
                             7,
                             has_distances,
                             2,
                             hours,
                             (const uint16_t *const *)cubes};
}

static kiln_cube_array *array_of(const kiln_reflection *cube, float hour) {
    kiln_error err;
    kiln_cube_array *array = kiln_cube_array_create(&cube, 1, hour, &err);
    assert_ok(array, err);
    return array;
}

static vec3 sample(const kiln_cube_array *array, vec3 at, vec3 toward, float roughness) {
    float radiance[3];
    kiln_cube_array_sample(array, XYZ(at.x, at.y, at.z), XYZ(toward.x, toward.y, toward.z), roughness,
                           XYZ(100, 100, 100), radiance);
    return v3_from(radiance);
}

static void test_nearest_two_has_its_worked_values(void **state) {
    (void)state;
    const kiln_reflection_record records[] = {{{0, 0, 0}, 0, {-1, -1, -1}, 0, {1, 1, 1}, 0.25f},
                                              {{0.5f, 0, 0}, 1, {-1, -1, -1}, 1, {1, 1, 1}, 0.25f},
                                              {{0, 0, 0}, 2, {-1, -1, -1}, -5, {1, 1, 1}, 0.25f},
                                              {{5, 0, 0}, 3, {4, -1, -1}, 0, {6, 1, 1}, 0}};
    const struct {
        float x;
        uint32_t count;
        kiln_reflection_pair pair;
    } cases[] = {{0.1f, 2, {{0, 1}, {0.66501f, 0.33499f}}},
                 {0.9f, 4, {{1, 0}, {0.32719f, 0.07281f}}},
                 {0.1f, 4, {{0, 2}, {0.5f, 0.5f}}}, /* a tie, since a negative priority counts as 0 */
                 {4, 4, {{3, 0}, {1, 0}}},
                 {1, 4, {{0}, {0}}},
                 {2, 4, {{0}, {0}}},
                 {NAN, 4, {{0}, {0}}},
                 {0, 0, {{0}, {0}}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kiln_reflection_pair pair = kiln_nearest_two(records, cases[i].count, XYZ(cases[i].x, 0, 0));
        for (int place = 0; place < 2; place++) {
            assert_int_equal(pair.index[place], cases[i].pair.index[place]);
            assert_near(pair.weight[place], cases[i].pair.weight[place], 1e-5);
        }
    }
}

static void test_the_record_has_the_shader_layout(void **state) {
    (void)state;
    const size_t offsets[] = {offsetof(kiln_reflection_record, layer),    offsetof(kiln_reflection_record, min),
                              offsetof(kiln_reflection_record, priority), offsetof(kiln_reflection_record, max),
                              offsetof(kiln_reflection_record, fade),     sizeof(kiln_reflection_record)};
    assert_memory_equal(offsets, ((size_t[]){12, 16, 28, 32, 44, 48}), sizeof offsets);
}

static void test_an_array_blends_hours_and_marks_versions(void **state) {
    (void)state;
    kiln_error err;
    const kiln_reflection cubes[] = {room_cube(8, true), room_cube(8, false), room_cube(4, true)};
    const kiln_reflection *list[] = {&cubes[0], &cubes[1], &cubes[2]};
    assert_refused(kiln_cube_array_create(list, 3, 12, &err), err, "cube 0 has 8 and cube 2 has 4");
    assert_refused(kiln_cube_array_create(list, 0, 12, &err), err, "at least one");
    kiln_cube_array *array = kiln_cube_array_create(list, 2, 0, &err);
    assert_ok(array, err);
    assert_int_equal(array->records[1].layer, 1);
    assert_int_equal(array->bytes, 2 * 6 * (64 + 16 + 4 + 1) * 8);
    const float at[] = {0, 10, 24}, gains[] = {1, 1.5f, 3};
    for (int i = 0; i < 3; i++) {
        kiln_cube_array_set_hour(array, at[i]);
        const uint16_t *first = array->mips[1], *second = first + 6 * 16 * 4; /* a corner of +X in each cube */
        assert_near(half_to_float(first[0]), 10 + 4 * gains[i], 0);
        assert_near(half_to_float(second[0]), 10 + 4 * gains[i], 0);
        assert_near(half_to_float(first[3]), -1 - 1 / (1.75 * sqrt(2.125)), 1e-3);
        assert_near(half_to_float(second[3]), 1, 0);
    }
    kiln_cube_array_free(array);
}

static vec3 spread(int i) { return v3(sinf(1.7f * (float)i), sinf(2.9f * (float)i + 1), sinf(4.3f * (float)i + 2)); }

static void test_parallax_finds_the_surface_that_a_ray_meets(void **state) {
    (void)state;
    for (int version = 1; version <= 2; version++) {
        kiln_reflection cube = room_cube(128, version == 2);
        kiln_cube_array *array = array_of(&cube, 8);
        int tables = 0;
        for (int i = 1; i < 2000; i++) {
            vec3 from = v3_mul(spread(i), v3(1.7f, 0.9f, 1.7f)), toward = spread(7 * i),
                 eye = v3_from(cube.record.position);
            if (i % 2) { /* from a wall, as a shaded point is */
                from.x = -2;
                toward.x = 0.3f + fabsf(toward.x);
            }
            vec3 hit = room_hit(from, toward, version == 2);
            bool sharp = true; /* the cube holds nothing for a point that it cannot see, and blurs the table's edge */
            for (int corner = 0; corner < 4; corner++) {
                vec3 near = v3_madd(v3_unit(v3_sub(hit, eye)), v3(corner & 1 ? 1 : -1, 0, corner & 2 ? 1 : -1), 0.08f);
                sharp &= version == 1 || hit.y > -0.9f || v3_length(v3_sub(room_hit(eye, near, true), hit)) < 0.7f;
            }
            if (!sharp)
                continue;
            tables += fabsf(hit.y + 1) < 1e-5f;
            assert_near(v3_length(v3_sub(sample(array, from, toward, 0), v3_add(hit, v3_all(2)))), 0, 0.05);
        }
        assert_true(version == 1 || tables > 10);
        kiln_cube_array_free(array);
    }
}

static void test_roughness_picks_the_mip_and_the_sky_takes_the_rest(void **state) {
    (void)state;
    kiln_reflection cube = room_cube(16, true);
    cube.record.fade = 2;
    kiln_cube_array *array = array_of(&cube, 8);
    vec3 eye = v3_from(cube.record.position), east = v3(5, 0, 0);
    assert_near(sample(array, eye, east, 0.375f).x, 4 + 15, 0.01);
    assert_near(sample(array, eye, east, 7).x, 4 + 40, 0.01);
    assert_near(sample(array, v3(1.5f, 0, -0.25f), east, 0).x, 0.75 * 4 + 0.25 * 100, 0.01);
    assert_near(sample(array, v3(4, 0, 0), east, 0).x, 100, 0);
    assert_near(sample(array, eye, v3_all(0), 0).x, 100, 0);
    assert_near(sample(array, eye, v3(INFINITY, 0, 0), 0).x, 100, 0);
    assert_near(sample(array, v3(0, NAN, 0), east, 0).x, 100, 0);
    assert_near(sample(array, eye, east, NAN).x, 100, 0);
    assert_near(sample(array, v3(1.25f, 0, -0.25f), v3(-1, 0, 0), 0).y, 0.875 * 2 + 12.5, 0.01); /* through the eye */
    for (int mip = 0; mip <= 4; mip++) /* no seam between faces */
        assert_near(sample(array, eye, v3(1, 0, 0.999f), (float)mip / 4).x,
                    sample(array, eye, v3(0.999f, 0, 1), (float)mip / 4).x, 0.01);
    kiln_cube_array_free(array);
}

static bool read_embedded(void *user, const char *name, const void **bytes, size_t *size) {
    byte_span file;
    if (!file_read(test_memory(), path_join(test_memory(), user, name, NULL), SIZE_MAX, &file, NULL))
        return false;
    *bytes = file.data;
    *size = file.size;
    return true;
}

static void test_a_written_cube_reads_back_from_a_folder_and_from_bytes(void **state) {
    (void)state;
    kiln_error err;
    kiln_reflection cube = room_cube(4, true);
    char *folder = path_join(test_memory(), test_folder(), "cube", &err);
    store_target target = {&reflection_kind, folder, digest_of("", 0)};
    assert_ok(reflection_write(&target, &cube, false, &err), err);
    const kiln_source sources[] = {{.folder = folder}, {.read = read_embedded, .user = folder}};
    for (int i = 0; i < 2; i++) {
        kiln_reflection *read = kiln_reflection_open(&sources[i], &err);
        assert_ok(read, err);
        assert_string_equal(read->name, "room");
        assert_memory_equal(&read->record, &cube.record, sizeof cube.record);
        assert_true(read->has_distances && read->mip_count == 3 && read->sample_count == 4 && read->seed == 7);
        assert_memory_equal(read->anchors, hours, sizeof hours);
        assert_memory_equal(read->cubes[1], cube.cubes[1], 1024 - 16);
        kiln_reflection_free(read);
    }
    assert_int_equal(remove(path_join(test_memory(), folder, "cube-001.bin", &err)), 0);
    assert_refused(kiln_reflection_open(&sources[1], &err), err, "cube-001.bin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_nearest_two_has_its_worked_values),
        cmocka_unit_test(test_the_record_has_the_shader_layout),
        cmocka_unit_test(test_an_array_blends_hours_and_marks_versions),
        cmocka_unit_test(test_parallax_finds_the_surface_that_a_ray_meets),
        cmocka_unit_test(test_roughness_picks_the_mip_and_the_sky_takes_the_rest),
        cmocka_unit_test(test_a_written_cube_reads_back_from_a_folder_and_from_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
