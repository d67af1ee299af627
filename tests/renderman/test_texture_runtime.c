#include "artifact/texture.h"
#include "base/half.h"
#include "support/testing.h"

static void test_a_texture_blends_texels_and_hours(void **state) {
    (void)state;
    kiln_texture written = {"tiles", "Floor", 2, 2, .layer_count = 2, .anchors = (const float[]){8, 12}};
    store_target target = {&texture_kind, path_join(test_memory(), test_folder(), "tiles", NULL), digest_of("", 0)};
    texture_writer writer;
    kiln_error err;
    assert_ok(texture_begin(&writer, &target, &err), err);
    for (int layer = 0; layer < 2; layer++) {
        uint16_t halves[4][4];
        for (int i = 0; i < 16; i++) /* red is the column, green the row and blue the layer */
            halves[i / 4][i % 4] = half_from_float((float)((int[]){i >> 2 & 1, i >> 3, layer, 1})[i % 4]);
        assert_ok(texture_add_layer(&writer, &written, halves[0], (byte_span){(const uint8_t *)"png", 3}, &err), err);
    }
    assert_ok(texture_commit(&writer, &target, &written, &err), err);

    kiln_texture *opened = kiln_texture_open(&(kiln_source){.folder = target.folder}, &err);
    assert_ok(opened, err);
    assert_string_equal(opened->node, "Floor");
    float found[2][4];
    kiln_texture_sample(opened, 0.375f, 0.75f, 11, found[0]);
    kiln_texture_sample(opened, 5, -1, 3, found[1]);
    const float expected[2][4] = {{0.25f, 1, 0.75f, 1}, {1, 0, 0, 1}};
    for (int i = 0; i < 8; i++)
        assert_near(found[i / 4][i % 4], expected[i / 4][i % 4], 1e-6);
    kiln_texture_free(opened);

    test_write(target.folder, "texture-001.ktx2", "short");
    assert_refused(kiln_texture_open(&(kiln_source){.folder = target.folder}, &err), err, "texture-001.ktx2");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_texture_blends_texels_and_hours)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
