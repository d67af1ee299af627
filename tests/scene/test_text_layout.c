#include "scene/scene_file/outline.h"
#include "scene/scene_file/text_layout.h"
#include "support/testing.h"

#include <ft2build.h>
#include FT_FREETYPE_H

#define SANS "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"

static font *sans;

static double area_of(const mesh *m) {
    double area = 0;
    for (const uint32_t *i = m->indices; i < m->indices + 3 * m->triangle_count; i += 3) {
        vec3 a = m->positions[i[0]];
        float twice = v3_cross(v3_sub(m->positions[i[1]], a), v3_sub(m->positions[i[2]], a)).z;
        assert_true(twice >= 0);
        area += twice / 2;
    }
    return area;
}

/* Each contour is four corners. */
static double filled_area(const vec2 *corners, uint32_t count) {
    outline_edge edges[16];
    for (uint32_t i = 0; i < count; i++)
        edges[i] = (outline_edge){corners[i], corners[(i & ~3u) + (i + 1) % 4]};
    kiln_error err = {0};
    mesh filled;
    assert_ok(outline_fill(edges, count, test_memory(), &filled, &err), err);
    return area_of(&filled);
}

static void holes_overlaps_and_crossings_are_filled_once(void **state) {
    (void)state;
    const vec2 holed[] = {{0, 0}, {3, 0}, {3, 3}, {0, 3}, {1, 1}, {1, 2}, {2, 2}, {2, 1}};
    const vec2 overlapping[] = {{0, 0}, {2, 0}, {2, 2}, {0, 2}, {2, 0}, {3, 1}, {2, 2}, {1, 1}};
    const vec2 star[] = {{-1, -1}, {1, -1}, {1, 1}, {-1, 1}, {0, -1.5f}, {1.5f, 0}, {0, 1.5f}, {-1.5f, 0}};
    const vec2 hourglass[] = {{0, 0}, {2, 0}, {0, 3}, {2, 3}};
    assert_near(filled_area(holed, 8), 8, 1e-5);
    assert_near(filled_area(overlapping, 8), 5, 1e-5);
    assert_near(filled_area(star, 8), 5, 1e-5);
    assert_near(filled_area(hourglass, 4), 3, 1e-5);
}

static text_layout lay_out(const char *text) {
    if (!sans)
        skip("needs fonts-dejavu-core");
    kiln_error err = {0};
    text_layout layout;
    assert_ok(text_lay_out(sans, text, test_memory(), &layout, &err), err);
    return layout;
}

static void glyphs_hold_as_much_ink_as_freetype_draws(void **state) {
    (void)state;
    lay_out("");
    for (uint32_t character = '!'; character < 0x180; character++) {
        uint32_t glyph = FT_Get_Char_Index(sans->face, character);
        const mesh *ink = font_glyph(sans, glyph, NULL);
        assert_non_null(ink);
        assert_int_equal(FT_Load_Glyph(sans->face, glyph, FT_LOAD_RENDER | FT_LOAD_NO_HINTING), 0);
        const FT_Bitmap *drawn = &sans->face->glyph->bitmap;
        uint64_t coverage = 0;
        for (uint32_t i = 0; i < drawn->rows * (uint32_t)drawn->pitch; i++)
            coverage += drawn->buffer[i];
        assert_within(area_of(ink), (double)coverage / 255 / squared(sans->face->size->metrics.y_ppem), 0.01);
    }
}

static void lines_start_together_and_the_block_is_centred(void **state) {
    (void)state;
    const double advance = 1540.0 / 2048, baseline = -(1901.0 - 483) / 2048 / 2; /* DejaVu's own metrics */
    text_layout block = lay_out("HH\r\nH");
    assert_int_equal(block.glyph_count, 3);
    assert_near(block.glyphs[0].at.x, -advance, 1e-4);
    assert_near(block.glyphs[1].at.x, 0, 1e-4);
    assert_near(block.glyphs[2].at.x, -advance, 1e-4);
    assert_near(block.glyphs[0].at.y, baseline + 0.625, 1e-4);
    assert_near(block.glyphs[2].at.y, baseline - 0.625, 1e-4);
    assert_ptr_equal(block.glyphs[0].ink, block.glyphs[2].ink);
    assert_near(lay_out("H\n\nH").glyphs[1].at.y, baseline - 1.25, 1e-4);

    text_layout tabbed = lay_out("H\tH");
    assert_near(tabbed.glyphs[1].at.x - tabbed.glyphs[0].at.x, 8 * 651.0 / 2048, 1e-3);
    assert_int_equal(tabbed.missing, 0);
}

static void text_is_kerned_and_ligated(void **state) {
    (void)state;
    text_layout kerned = lay_out("AV"), plain = lay_out("AH");
    assert_true(kerned.glyphs[1].at.x - kerned.glyphs[0].at.x < plain.glyphs[1].at.x - plain.glyphs[0].at.x - 0.03f);
    assert_int_equal(lay_out("fi").glyph_count, 1);
}

static void hebrew_reads_from_the_right_and_its_numbers_from_the_left(void **state) {
    (void)state;
    text_layout mixed = lay_out("\u05d0\u05d1 12");
    const char *left_to_right[] = {"1", "2", "\u05d1", "\u05d0"};
    for (int i = 0; i < 4; i++)
        assert_ptr_equal(mixed.glyphs[i].ink, lay_out(left_to_right[i]).glyphs[0].ink);
    assert_true(lay_out("HHHH\n\u05d0").glyphs[4].at.x > 0.5f);
}

static void a_missing_character_and_a_bad_font_are_named(void **state) {
    (void)state;
    kiln_error err = {0};
    assert_refused(font_open(test_write(test_folder(), "a.ttf", "text"), test_memory(), &err), err,
                   "a.ttf: this is not a TrueType or OpenType font");
    assert_int_equal(lay_out("a\u4e2d").missing, 0x4e2d);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(holes_overlaps_and_crossings_are_filled_once),
        cmocka_unit_test(glyphs_hold_as_much_ink_as_freetype_draws),
        cmocka_unit_test(lines_start_together_and_the_block_is_centred),
        cmocka_unit_test(text_is_kerned_and_ligated),
        cmocka_unit_test(hebrew_reads_from_the_right_and_its_numbers_from_the_left),
        cmocka_unit_test(a_missing_character_and_a_bad_font_are_named),
    };
    sans = font_open(SANS, test_memory(), NULL);
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    font_close(sans);
    return failed;
}
