#include "support/testing.h"

#include "base/cube.h"
#include "base/half.h"
#include "base/hash.h"
#include "base/transform.h"

#include <unistd.h>

static void every_half_survives_a_round_trip(void **state) {
    (void)state;
    for (uint16_t bits = 0; bits < 0x7c00; bits++) {
        assert_int_equal(half_from_float(half_to_float(bits)), bits);
        if (bits < 0x7bff) { /* halfway goes to the even neighbour */
            float halfway = 0.5f * (half_to_float(bits) + half_to_float(bits + 1));
            assert_int_equal(half_from_float(halfway), (bits + 1) & ~1);
        }
    }
    assert_int_equal(half_from_float(-2), 0xc000);
    assert_int_equal(half_from_float(1e9f), 0x7bff);
    assert_int_equal(half_from_float(NAN), 0);
}

static void sha256_matches_the_standard_vector(void **state) {
    (void)state;
    digest abc = digest_of("abc", 3);
    assert_string_equal(abc.hex, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

static void directions_survive_cube_and_octahedral_forms(void **state) {
    (void)state;
    for (uint32_t face = 0; face < 6; face++) {
        vec2 uv;
        vec3 direction = v3_unit(cube_direction(face, 0.3f, -0.7f));
        assert_int_equal(cube_locate(direction, &uv), face);
        assert_near(uv.x, 0.3, 1e-6);
        assert_near(uv.y, -0.7, 1e-6);
        assert_near(v3_length(v3_sub(octahedral_unpack(octahedral_pack(direction)), direction)), 0, 1e-4);
    }
}

static void a_transform_times_its_inverse_is_the_identity(void **state) {
    (void)state;
    transform inverse, t = transform_from_parts((dvec3){1, 2, 3}, (double[]){1, 2, 3, 4}, (dvec3){-1, 2, 0.5});
    assert_true(transform_invert(&t, &inverse));
    transform product = transform_multiply(&t, &inverse);
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 4; column++)
            assert_near(product.m[row][column], row == column, 1e-12);
    assert_near(transform_determinant(&t), -1, 1e-12);
}

static void no_path_leaves_its_folder(void **state) {
    (void)state;
    kiln_error err = {0};
    arena *memory = test_memory();
    const char *outer = test_folder(), *root = path_join(memory, outer, "root", NULL);
    const char *secret = test_write(outer, "root-sibling/secret", "");
    test_write(root, "sub/file", "");
    assert_int_equal(symlink(secret, path_join(memory, root, "link", NULL)), 0);
    assert_ok(path_confine(memory, root, root, "sub/../sub/file", &err), err);
    assert_refused(path_confine(memory, root, root, "../root-sibling/secret", &err), err, "outside");
    assert_refused(path_confine(memory, root, root, "link", &err), err, "outside");
    assert_refused(path_confine(memory, root, root, "missing/../link", &err), err, "outside");
    assert_refused(path_confine(memory, root, root, secret, &err), err, "relative");
}

static void an_impossible_allocation_is_an_error(void **state) {
    (void)state;
    kiln_error err = {0};
    assert_refused(arena_alloc(test_memory(), SIZE_MAX / 2, 4, &err), err, "out of memory");
}

static void a_long_path_keeps_its_end_in_whole_characters(void **state) {
    (void)state;
    const char *path = "";
    for (int i = 0; i < 300; i++)
        path = arena_format(test_memory(), NULL, "%s\u00e9", path);
    for (const char *end = "//main/manifest.json"; *end == '/'; end++) {
        kiln_error err;
        fail_in(&err, arena_format(test_memory(), NULL, "%s%s", path, end), "damaged");
        assert_memory_equal(err.file, "...\u00e9", 5);
        assert_string_equal(strchr(err.file, '/'), end);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_half_survives_a_round_trip),
        cmocka_unit_test(sha256_matches_the_standard_vector),
        cmocka_unit_test(directions_survive_cube_and_octahedral_forms),
        cmocka_unit_test(a_transform_times_its_inverse_is_the_identity),
        cmocka_unit_test(no_path_leaves_its_folder),
        cmocka_unit_test(a_long_path_keeps_its_end_in_whole_characters),
        cmocka_unit_test(an_impossible_allocation_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
