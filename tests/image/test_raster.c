#include "support/testing.h"

#include "image/raster.h"

enum { SIDE = 32 };

typedef struct canvas {
    const vec2 *corners;
    int visits[SIDE][SIDE], interior_visits[SIDE][SIDE];
} canvas;

static void count_visit(void *context, const raster_texel *texel) {
    canvas *c = context;
    c->visits[texel->y][texel->x]++;
    c->interior_visits[texel->y][texel->x] += texel->interior;
    vec2 at = {0};
    for (int i = 0; i < 3; i++) {
        assert_true(texel->weights[i] >= 0);
        at = v2(at.x + texel->weights[i] * c->corners[i].x, at.y + texel->weights[i] * c->corners[i].y);
    }
    assert_near(at.x, texel->x + 0.5, 1.0 / 4096);
    assert_near(at.y, texel->y + 0.5, 1.0 / 4096);
}

static bool draw(canvas *c, vec2 p, vec2 q, vec2 r, texel_box box) {
    const vec2 corners[3] = {p, q, r};
    c->corners = corners;
    return raster_triangle(corners, box, count_visit, c);
}

/* On a half-texel grid many centres fall exactly on edges and corners. */
static void test_a_mesh_covers_each_texel_once(void **state) {
    (void)state;
    uint32_t random = 1;
    for (int round = 0; round < 40; round++) {
        vec2 grid[7][7];
        for (int i = 0; i < 49; i++) {
            random = random * 1664525 + 1013904223;
            float step = round % 2 ? 0.5f : 0.437f, dx = (float)(random >> 30), dy = (float)(random >> 28 & 3);
            int column = i % 7, row = i / 7;
            grid[row][column] = v2((float)column * 6 - 2 + dx * step, (float)row * 6 - 2 + dy * step);
        }
        canvas c = {0};
        for (int y = 0; y < 6; y++)
            for (int x = 0; x < 6; x++) {
                draw(&c, grid[y][x], grid[y][x + 1], grid[y + 1][x + 1], (texel_box){0, 0, SIDE, SIDE});
                draw(&c, grid[y][x], grid[y + 1][x], grid[y + 1][x + 1], (texel_box){0, 0, SIDE, SIDE});
            }
        for (int i = 0; i < SIDE * SIDE; i++)
            assert_int_equal(c.visits[i / SIDE][i % SIDE], 1);
    }
}

static void test_the_box_only_selects(void **state) {
    (void)state;
    canvas whole = {0}, part = {0};
    draw(&whole, v2(-9, 3), v2(40, 11.3f), v2(7, 35), (texel_box){0, 0, SIDE, SIDE});
    draw(&part, v2(-9, 3), v2(40, 11.3f), v2(7, 35), (texel_box){8, 4, 16, 20});
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++)
            assert_int_equal(part.visits[y][x], x >= 8 && x < 24 && y >= 4 && y < 24 ? whole.visits[y][x] : 0);
}

static void test_edges_far_corners_and_flat_triangles(void **state) {
    (void)state;
    canvas c = {0};
    const texel_box box = {0, 0, SIDE, SIDE};
    assert_true(draw(&c, v2(0.5f, 0.5f), v2(9.5f, 9.5f), v2(4.5f, 4.5f), box));
    assert_false(draw(&c, v2(0, 0), v2(1e9f, 0), v2(0, 9), box));
    assert_false(draw(&c, v2(0, 0), v2(NAN, 0), v2(0, 9), box));
    assert_int_equal(c.visits[1][1], 0);
    assert_true(draw(&c, v2(0.5f, 0.5f), v2(20, 0.5f), v2(0.5f, 20), box));
    assert_int_equal(c.visits[0][3], 1);
    assert_int_equal(c.interior_visits[0][3], 0);
    assert_int_equal(c.interior_visits[1][3], 1);
}

static void test_padding_floods_by_side_steps(void **state) {
    (void)state;
    char texels[] = "......."
                    ".a...b."
                    "......."
                    "......."
                    ".......";
    uint8_t coverage[35] = {[8] = RASTER_COVERED, [12] = RASTER_COVERED};
    kiln_error err;
    assert_ok(raster_pad(&(raster_image){7, 5, 1, texels, coverage}, 2, &err), err);
    assert_string_equal(texels, "aaa.bbb"
                                "aaaabbb"
                                "aaa.bbb"
                                ".a...b."
                                ".......");
    for (int i = 0; i < 35; i++)
        assert_int_equal(coverage[i], i == 8 || i == 12 ? RASTER_COVERED : texels[i] == '.' ? 0 : RASTER_PADDED);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_mesh_covers_each_texel_once),
                                       cmocka_unit_test(test_the_box_only_selects),
                                       cmocka_unit_test(test_edges_far_corners_and_flat_triangles),
                                       cmocka_unit_test(test_padding_floods_by_side_steps)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
