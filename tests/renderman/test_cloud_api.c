#include "renderman/lanes.h"
#include "support/testing.h"

#include <kiln/cloud.h>

enum { SIDE = 40, WALL_POINTS = 2 * SIDE * SIDE };

static const char *path_in(const char *folder, const char *name) {
    return path_join(test_memory(), folder, name, NULL);
}

/* A unit wall of no thickness: its front holds (x, y, 0) and 1, and its back (x, y, 1) and 2. */
static const char *write_wall(const char *folder, uint32_t side) {
    static vec3 positions[WALL_POINTS], normals[WALL_POINTS];
    static float radii[WALL_POINTS], values[WALL_POINTS][4];
    for (uint32_t i = 0; i < 2 * side * side; i++) {
        uint32_t back = i % 2, column = i / 2 % side, row = i / 2 / side;
        positions[i] = v3((float)column / (float)(side - 1), (float)row / (float)(side - 1), 0);
        normals[i] = v3(0, 0, back ? -1 : 1);
        radii[i] = 1 / (float)side;
        memcpy(values[i], (float[]){positions[i].x, positions[i].y, (float)back, (float)back + 1}, sizeof values[i]);
    }
    const kiln_cloud_channel channels[] = {{"Place", KILN_CHANNEL_COLOR, 3}, {"Side", KILN_CHANNEL_FLOAT, 1}};
    kiln_cloud_desc desc = {channels, 2, 2 * side * side, &positions->x, &normals->x, radii, values[0]};
    const char *path = path_in(folder, "wall.ptc");
    kiln_error err;
    assert_ok(kiln_cloud_write(path, &desc, &err), err);
    return path;
}

static void check_wall(const char *path, bool is_brickmap) {
    kiln_error err;
    kiln_cloud *cloud = kiln_cloud_open(path, &err);
    assert_ok(cloud, err);
    const kiln_cloud_info *info = kiln_cloud_describe(cloud);
    assert_int_equal(info->is_brickmap, is_brickmap);
    assert_int_equal(info->value_count, 4);
    assert_string_equal(info->channels[1].name, "Side");
    assert_int_equal(info->channels[1].offset, 3);
    const kiln_cloud_query queries[] = {{{0.3f, 0.6f, 0}, {0, 0, 2}, 0.02f},
                                        {{0.7f, 0.2f, 0}, {0, 0, -1}, 0.02f},
                                        {{0.5f, 0.5f, 0}, {0}, 0.02f},
                                        {{3, 3, 3}, {0}, 0.02f},
                                        {{NAN, 0, 0}, {0}, NAN}};
    const float expected[][4] = {{0.3f, 0.6f, 0, 1}, {0.7f, 0.2f, 1, 2}, {0.5f, 0.5f, 0.5f, 1.5f}, {0}, {0}};
    float values[5][4];
    bool found[5];
    assert_ok(kiln_cloud_lookup(cloud, queries, 5, values[0], found, &err), err);
    for (int i = 0; i < 5; i++) {
        assert_int_equal(found[i], i < 3);
        for (int part = 0; part < 4; part++)
            assert_near(values[i][part], expected[i][part], 0.5 / SIDE); /* half the points' spacing */
    }
    kiln_cloud_close(cloud);
}

static void test_the_sides_of_a_wall_stay_apart(void **state) {
    (void)state;
    const char *folder = test_folder(), *points = write_wall(folder, SIDE), *bricks = path_in(folder, "wall.bm");
    kiln_error err;
    assert_ok(kiln_brickmap_make(points, bricks, NULL, &err), err);
    check_wall(points, false);
    check_wall(bricks, true);
    assert_refused(kiln_brickmap_make(bricks, points, NULL, &err), err, "a brickmap already");
    assert_refused(kiln_brickmap_make(points, points, NULL, &err), err, "would replace its point cloud");
}

static uint32_t brick_count(const char *points, kiln_brickmap_options options) {
    const char *path = path_in(test_folder(), "made.bm");
    kiln_error err;
    kiln_cloud *cloud = kiln_brickmap_make(points, path, &options, &err) ? kiln_cloud_open(path, &err) : NULL;
    assert_ok(cloud, err);
    uint32_t count = kiln_cloud_describe(cloud)->count;
    kiln_cloud_close(cloud);
    return count;
}

static void test_options_limit_a_brickmap(void **state) {
    (void)state;
    const char *points = write_wall(test_folder(), SIDE);
    assert_int_equal(brick_count(points, kiln_brickmap_defaults()), 1 + 4 + 16);
    assert_int_equal(brick_count(points, (kiln_brickmap_options){0, 1, 1}), 1 + 4);
    assert_int_equal(brick_count(points, (kiln_brickmap_options){0, 0.5f, 10}), 1 + 4 + 16 + 64);
    assert_int_equal(brick_count(points, (kiln_brickmap_options){2, 1, 10}), 1);
}

/* Thousands of far points reach the query, and the 16 nearest must still be the ones that count. */
static void test_a_crowded_query_finds_the_nearest(void **state) {
    (void)state;
    enum { COUNT = 9000 };
    static vec3 positions[COUNT];
    static float radii[COUNT], values[COUNT];
    for (int i = 0; i < COUNT; i++) {
        positions[i] = v3((float)i, 0, 0);
        radii[i] = i == 5000 ? 0.01f : COUNT;
        values[i] = i < 16 ? 1 : 100;
    }
    const char *path = path_in(test_folder(), "line.ptc");
    kiln_cloud_desc desc = {
        &(kiln_cloud_channel){"Value", KILN_CHANNEL_FLOAT, 1}, 1, COUNT, &positions->x, NULL, radii, values};
    kiln_error err;
    kiln_cloud *cloud = kiln_cloud_write(path, &desc, &err) ? kiln_cloud_open(path, &err) : NULL;
    float found = 0;
    assert_ok(cloud && kiln_cloud_lookup(cloud, &(kiln_cloud_query){{0}}, 1, &found, NULL, &err), err);
    assert_near(found, 1, 1e-6);
    kiln_cloud_close(cloud);
    radii[7] = 0;
    assert_refused(kiln_cloud_write(path, &desc, &err), err, "the radius of point 7");
}

static bool opens_and_answers(const char *path, const uint8_t *bytes, size_t size) {
    assert_true(file_write(path, bytes, size, NULL));
    kiln_cloud *cloud = kiln_cloud_open(path, NULL);
    float values[1024];
    bool ok =
        cloud && kiln_cloud_lookup(cloud, &(kiln_cloud_query){{0.5f, 0.5f, 0}, {0, 0, 1}, 0.1f}, 1, values, NULL, NULL);
    kiln_cloud_close(cloud);
    return ok;
}

static void test_damaged_files_are_refused(void **state) {
    (void)state;
    const char *folder = test_folder(), *damaged = path_in(folder, "damaged");
    const char *paths[] = {write_wall(folder, 3), path_in(folder, "wall.bm")};
    assert_true(kiln_brickmap_make(paths[0], paths[1], NULL, NULL));
    for (int kind = 0; kind < 2; kind++) {
        byte_span file;
        assert_true(file_read(test_memory(), paths[kind], 1 << 20, &file, NULL));
        uint8_t *bytes = (uint8_t *)file.data;
        uint32_t refused = 0;
        assert_true(opens_and_answers(damaged, bytes, file.size));
        for (uint32_t trial = 0; trial < 300; trial++) {
            size_t at = trial < 100 ? trial : trial < 150 ? file.size + 99 - trial : scramble(trial) % file.size;
            if (trial % 4 == 0)
                assert_false(opens_and_answers(damaged, bytes, at));
            bytes[at] ^= 0xff;
            refused += !opens_and_answers(damaged, bytes, file.size);
            bytes[at] ^= 0xff;
        }
        assert_true(refused > 25);
    }
}

static void test_pixies_files_are_described(void **state) {
    (void)state;
    const char *paths[] = {test_data("cases/renderman/formats/ramp.ptc"), test_data("cases/renderman/formats/ramp.bm")};
    for (int kind = 0; kind < 2; kind++) {
        kiln_error err;
        kiln_cloud *cloud = kiln_cloud_open(paths[kind], &err);
        float values[4] = {0};
        assert_ok(
            cloud && kiln_cloud_lookup(cloud, &(kiln_cloud_query){{0.5f, 0.25f, 0}, {0}, 0.04f}, 1, values, NULL, &err),
            err);
        assert_int_equal(kiln_cloud_describe(cloud)->count, kind ? 5 : 1296);
        assert_string_equal(kiln_cloud_describe(cloud)->channels[1].name, "Product");
        for (int part = 0; part < 4; part++)
            assert_near(values[part], ((float[]){0.5f, 0.25f, 0.25f, 0.125f})[part], 0.005);
        kiln_cloud_close(cloud);
    }
}

static void test_only_a_file_of_the_same_kind_is_replaced(void **state) {
    (void)state;
    const char *folder = test_folder(), *cloud = write_wall(folder, 2), *bricks = test_write(folder, "empty", "");
    const char *notes = test_write(folder, "notes", "mine");
    const kiln_cloud_desc nothing = {0};
    kiln_error err;
    assert_ok(kiln_brickmap_make(cloud, bricks, NULL, &err), err);
    assert_refused(kiln_brickmap_make(cloud, notes, NULL, &err), err, "is not a brickmap");
    assert_refused(kiln_cloud_write(notes, &nothing, &err), err, "is not a point cloud");
    assert_refused(kiln_cloud_write(bricks, &nothing, &err), err, "is not a point cloud");
    assert_refused(kiln_cloud_write(".hidden/a.ptc", &nothing, &err), err, "dot folder");
    assert_ok(kiln_cloud_write(cloud, &nothing, &err), err);
    assert_ok(kiln_cloud_write(test_write(folder, ".cache/a.ptc", ""), &nothing, &err), err);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_sides_of_a_wall_stay_apart),
        cmocka_unit_test(test_options_limit_a_brickmap),
        cmocka_unit_test(test_a_crowded_query_finds_the_nearest),
        cmocka_unit_test(test_damaged_files_are_refused),
        cmocka_unit_test(test_pixies_files_are_described),
        cmocka_unit_test(test_only_a_file_of_the_same_kind_is_replaced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
