/* KHR_meshopt_compression, on streams from another encoder. */
#include "support/gltf_draft.h"

#include "import/meshopt_codec.h"
#include "import/model_source.h"

#define SAMPLE "tests/import/khr_meshopt.gltf"
#define PACKING(view) "bufferViews." #view ".extensions.KHR_meshopt_compression"

enum { VERTICES = 300, WORDS_VIEW = 3, CONSTANT_VIEW = 4 };

static void draft_sample(void) {
    draft_triangle();
    json_decref(draft.document);
    assert_non_null(draft.document = json_load_file(SAMPLE, 0, NULL));
}

static byte_span view_of_draft(uint32_t index) {
    byte_span view;
    assert_ok(model_read_view(draft.loaded, index, &view, &draft.err), draft.err);
    return view;
}

static void positions_and_colours_of_8_and_16_bits_load(void **state) {
    (void)state;
    draft_sample();
    const model *loaded = draft_load();
    for (uint32_t m = 0; m < 2; m++) {
        const mesh *geometry = &loaded->groups[m].primitives[0].geometry;
        double step = m ? 1.0 / 1023 : 1.0 / 127; /* Y, Co and Cg are each rounded to this */
        assert_int_equal(geometry->vertex_count, VERTICES);
        for (uint32_t i = 0; i < VERTICES; i++) {
            const uint32_t column = i / 3 % 10 + (i % 3 == 1), row = i / 30 + (i % 3 == 2), third = i / 100;
            const double color[] = {i / 299.0, 1 - i / 299.0, third / 2.0, i >= 150};
            assert_memory_equal(&geometry->positions[i], ((float[]){(float)column, 0, (float)row}), sizeof(vec3));
            for (uint32_t c = 0; c < 4; c++)
                assert_near(geometry->colors[4 * i + c], color[c], c < 3 ? 2 * step : 0);
        }
    }
}

/* These made the encoder use each control mode and each channel mode. */
static void every_kind_of_delta_is_decoded(void **state) {
    (void)state;
    draft_sample();
    draft_load();
    byte_span view = view_of_draft(WORDS_VIEW);
    for (uint32_t i = 0; i < VERTICES; i++) {
        const uint32_t words[] = {i * i * 2654435761u >> 8 & 255, i * 300, (i * i >> 3 & 255) << 13 | 5,
                                  i / 7 + (i > 200) * i * i * i % 256, i * i % 7 + (i % 5 << 10)};
        assert_memory_equal(view.data + i * sizeof words, words, sizeof words);
    }
    view = view_of_draft(CONSTANT_VIEW); /* packed tighter than version 0 can be */
    assert_int_equal(view.size, 4 * 4096);
    for (size_t i = 0; i < view.size; i++)
        assert_int_equal(view.data[i], 7);
}

static void faults_are_refused(void **state) {
    (void)state;
    const char *const faults[][3] = {{PACKING(0) ".count", "299999", "cannot hold 299999 elements"},
                                     {PACKING(0) ".count", "256", "the compressed data is damaged"},
                                     {PACKING(0) ".count", "600", "the compressed data is damaged"},
                                     {PACKING(0) ".byteLength", "24", "the compressed data is damaged"},
                                     {PACKING(0) ".filter", "'COLOR'", "do not suit its mode and filter"},
                                     {PACKING(1) ".mode", "'INDICES'", "do not suit its mode and filter"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        draft_sample();
        draft_set(faults[i][0], "%s", faults[i][1]);
        assert_refused(draft_try(), draft.err, faults[i][2]);
    }
}

static void only_the_specified_channel_modes_are_valid(void **state) {
    (void)state;
    uint8_t stream[26] = {MESHOPT_ATTRIBUTES_V1, 0xaa, [21] = 1, 2, 3, 4}, element[4];
    for (uint32_t mode = 0; mode < 256; mode++) {
        stream[25] = (uint8_t)mode;
        assert_int_equal(meshopt_attributes_v1(element, 1, 4, stream, sizeof stream), mode < 2 || mode % 16 == 2);
        assert_memory_equal(element, stream + 21, 4);
    }
}

static void colours_out_of_range_are_clamped(void **state) {
    (void)state;
    uint8_t colors[] = {255, 127, 0, 255, 0, 0, 127, 128, 9, 0, 0, 0};
    meshopt_color_filter(colors, 3, 4);
    assert_memory_equal(colors, ((uint8_t[]){255, 255, 128, 255, 0, 127, 0, 0, 255, 255, 255, 0}), sizeof colors);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(positions_and_colours_of_8_and_16_bits_load),
        cmocka_unit_test(every_kind_of_delta_is_decoded),
        cmocka_unit_test(faults_are_refused),
        cmocka_unit_test(only_the_specified_channel_modes_are_valid),
        cmocka_unit_test(colours_out_of_range_are_clamped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
