/* Crops, packing and mips, and the detail check: one frame drawn from full tiles, a cropped atlas and a BC atlas. */
#include "support/recipes.h"

#include "bake/detail/page.h"
#include "bake/detail/paint.h"
#include "base/srgb.h"

#include <kiln/read.h>

/* Three copies of a triangle with corners (0.2, 0.3), (0.7, 0.35) and (0.3, 0.8), which are its UVs as well. */
static const char SCENE[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,1,2]}],\"nodes\":[{\"name\":\"a\",\"mesh\":0},"
    "{\"name\":\"b\",\"mesh\":0,\"rotation\":[0.6,0,0,0.8]},{\"name\":\"c\",\"mesh\":0,\"scale\":[-2,1,1]}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0,\"TEXCOORD_0\":1}}]}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"},"
    "{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC2\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36,\"byteStride\":12}],\"buffers\":[{\"byteLength\":36,"
    "\"uri\":\"data:application/octet-stream;base64,zcxMPpqZmT4AAAAAMzMzPzMzsz4AAAAAmpmZPs3MTD8AAAAA\"}]}";
static const vec2 CORNERS[3] = {{0.2f, 0.3f}, {0.7f, 0.35f}, {0.3f, 0.8f}};

static const char LIBRARY[] = "[materials.worn]\nbase = [0.6, 0.35, 0.1]\nroughness = 0.6\n"
                              "[[materials.worn.layers]]\nkind = 'grime'\nfrequency = 1\namplitude = 1\nseed = 1\n"
                              "params = [9, 30, 0.6, 0.5, 0.4, 1, 1, 1, 1.3, 0.6, 0, 0]\n"
                              "[[materials.worn.layers]]\nkind = 'crinkle'\nfrequency = 1\namplitude = 1\nseed = 1\n"
                              "params = [12, 25, 0.2, 0.1, 0, 0, 0, 0, 0, 0, 0, 0]\n";

enum { PARTS = 3, PADDING = 8, FRAME = 96 };

static struct {
    bake_run run;
    detail_plan plan;
    kiln_detail tiles[PARTS], cropped, *compressed;
    const char *folder;
} scene;

static void finish_atlas(kiln_detail *atlas, const detail_canvas *canvas) {
    kiln_detail_texture *textures = ARENA_NEW(test_memory(), kiln_detail_texture, KILN_DETAIL_MAP_COUNT, NULL);
    detail_canvas_textures(canvas, textures);
    atlas->textures = textures;
}

static kiln_detail paint_full_tile(detail_input input) {
    uint32_t size = input.part.size;
    input.part = (kiln_detail_part){.size = size, .crop = {0, 0, size, size}};
    kiln_detail atlas = {2, size, size, DETAIL_LEVELS,
                         1, NULL, 1,    arena_copy(test_memory(), &input.part, sizeof input.part, NULL)};
    detail_canvas canvas;
    kiln_error err;
    assert_ok(detail_canvas_open(&canvas, size, size, true, test_memory(), &err) &&
                  detail_paint(&input, PADDING, &canvas, &err),
              err);
    finish_atlas(&atlas, &canvas);
    return atlas;
}

static int bake_three_ways(void **state) {
    (void)state;
    kiln_error err;
    const char *root = test_folder();
    test_write(root, "scene.gltf", SCENE);
    test_write(root, "library.toml", LIBRARY);
    scene.run.files.recipe = scene.run.recipe = recipe_of_text(
        root,
        RECIPE_HEAD "materials = 'library.toml'\nfallback = 'worn'\n[detail]\nsize = 256\nsizes = {b = 128, c = 512}\n",
        &err);
    assert_ok(scene.run.recipe && detail_make_plan(&scene.run, &scene.plan, &err), err);
    assert_int_equal(scene.plan.inputs.count, PARTS);
    for (int i = 0; i < PARTS; i++)
        scene.tiles[i] = paint_full_tile(scene.plan.inputs.items[i]);
    detail_canvas canvas;
    scene.cropped = scene.plan.atlas;
    assert_ok(detail_canvas_open(&canvas, scene.cropped.width, scene.cropped.height, true, test_memory(), &err) &&
                  detail_paint_page(&scene.plan, 0, &canvas, &err),
              err);
    finish_atlas(&scene.cropped, &canvas);
    assert_ok(kiln_bake(&(kiln_bake_desc){.scene = root, .root = root, .name = "out", .detail = true}, NULL, &err),
              err);
    scene.folder = path_join(test_memory(), root, "tmp/bakes/out/detail", NULL);
    assert_ok(scene.compressed = kiln_detail_open(&(kiln_source){.folder = scene.folder}, &err), err);
    return 0;
}

static int release_scene(void **state) {
    (void)state;
    kiln_detail_free(scene.compressed);
    run_close(&scene.run);
    return 0;
}

static void test_a_crop_holds_the_full_tiles_texels_at_every_level(void **state) {
    (void)state;
    const kiln_detail_box expected = {32, 64, 160, 160}; /* texels 51 to 178 and 77 to 204, and 8 more */
    assert_memory_equal(&scene.cropped.parts[0].crop, &expected, sizeof expected);
    for (int i = 0; i < PARTS * KILN_DETAIL_MAP_COUNT * DETAIL_LEVELS; i++) {
        int level = i % DETAIL_LEVELS, map = i / DETAIL_LEVELS % KILN_DETAIL_MAP_COUNT,
            index = i / DETAIL_LEVELS / KILN_DETAIL_MAP_COUNT;
        const kiln_detail_part *p = &scene.cropped.parts[index];
        const uint32_t *tile = (const uint32_t *)scene.tiles[index].textures[map].levels[level];
        const uint32_t *page = (const uint32_t *)scene.cropped.textures[map].levels[level];
        for (uint32_t y = 0; y < p->size >> level; y++)
            for (uint32_t x = 0; x < p->size >> level; x++) {
                uint32_t column = x - (p->crop.x >> level), row = y - (p->crop.y >> level);
                bool inside = column < p->crop.width >> level && row < p->crop.height >> level;
                size_t at = (row + (p->at[1] >> level)) * (scene.cropped.width >> level) + column + (p->at[0] >> level);
                assert_int_equal(*tile++, inside ? page[at] : 0);
            }
    }
}

/* One part, from its near corner to its far edge, where a pixel spans more than the last level's texel. */
static void draw_frame(const kiln_detail *atlas, const kiln_detail_part *part, uint8_t *frame) {
    const vec3 light = v3_unit(v3(0.4f, 0.3f, 0.8f));
    for (int row = 0; row < FRAME; row++)
        for (int column = 0; column < FRAME; column++) {
            float depth = (float)row / (FRAME - 1), across = (float)column / (FRAME - 1);
            const float uv[2] = {mixf(CORNERS[0].x, mixf(CORNERS[1].x, CORNERS[2].x, across), depth),
                                 mixf(CORNERS[0].y, mixf(CORNERS[1].y, CORNERS[2].y, across), depth)};
            kiln_detail_surface s = kiln_detail_sample(atlas, part, uv, 5 * depth - 0.5f);
            float facing = saturate(v3_dot(v3(s.normal[0], s.normal[1], s.normal[2]), light));
            float glint = 0.3f * powf(facing, 2 / squared(squared(s.roughness)));
            for (int c = 0; c < 3; c++)
                *frame++ = unorm_byte(srgb_from_linear(saturate(s.base[c] * facing + glint)));
        }
}

static void test_the_detail_check(void **state) {
    (void)state;
    for (int i = 0; i < PARTS; i++) {
        static uint8_t tile[FRAME * FRAME * 3], cropped[sizeof tile], compressed[sizeof tile], again[sizeof tile];
        kiln_detail repeat = paint_full_tile(scene.plan.inputs.items[i]);
        draw_frame(&scene.tiles[i], scene.tiles[i].parts, tile);
        draw_frame(&scene.cropped, &scene.cropped.parts[i], cropped);
        draw_frame(scene.compressed, kiln_detail_find(scene.compressed, (uint32_t)i), compressed);
        draw_frame(&repeat, repeat.parts, again);
        assert_memory_equal(tile, again, sizeof tile);
        double squares = 0;
        int darkest = 255, brightest = 0;
        for (size_t k = 0; k < sizeof tile; k++) {
            assert_near(cropped[k], tile[k], 1);
            squares += squared((float)(compressed[k] - tile[k]));
            darkest = k % 3 ? darkest : MIN(darkest, tile[k]);
            brightest = MAX(brightest, tile[k]);
        }
        assert_true(darkest > 100 && brightest > darkest + 25); /* a pattern, and none of the emptiness around it */
        double psnr = 10 * log10(255.0 * 255 * sizeof tile / squares);
        assert_true(psnr > 45);
    }
    assert_null(kiln_detail_find(scene.compressed, PARTS));
}

static void test_the_transform_finds_the_crop(void **state) {
    (void)state;
    const kiln_detail *atlas = scene.compressed;
    for (const kiln_detail_part *p = atlas->parts; p < atlas->parts + PARTS; p++) {
        assert_true(((float)p->crop.x / (float)p->size * p->scale[0] + p->offset[0]) * (float)atlas->width ==
                    (float)p->at[0]);
        assert_true(((float)p->crop.y / (float)p->size * p->scale[1] + p->offset[1]) * (float)atlas->height ==
                    (float)p->at[1]);
        kiln_detail_surface outside = kiln_detail_sample(atlas, p, (const float[]){NAN, 1e30f}, NAN);
        assert_true(isfinite(outside.base[0] + outside.normal[2] + outside.roughness));
    }
}

typedef struct archive {
    const char *missing, *damaged;
} archive;

static bool supply(void *user, const char *name, const void **bytes, size_t *size) {
    const archive *a = user;
    byte_span file;
    if (strcmp(name, a->missing) == 0 ||
        !file_read(test_memory(), path_join(test_memory(), scene.folder, name, NULL), SIZE_MAX / 2, &file, NULL))
        return false;
    ((uint8_t *)file.data)[file.size / 2] ^= strcmp(name, a->damaged) == 0;
    *bytes = file.data;
    *size = file.size;
    return true;
}

static void test_reading_from_bytes(void **state) {
    (void)state;
    kiln_error err;
    kiln_detail *atlas = kiln_detail_open(&(kiln_source){.read = supply, .user = &(archive){"", ""}}, &err);
    assert_ok(atlas, err);
    assert_string_equal(atlas->parts[1].node, "b");
    assert_memory_equal(atlas->textures[2].levels[4], scene.compressed->textures[2].levels[4],
                        atlas->textures[2].level_bytes[4]);
    kiln_detail_free(atlas);
    assert_refused(
        kiln_detail_open(&(kiln_source){.read = supply, .user = &(archive){"page-000-normal.ktx2", ""}}, &err), err,
        "missing detail file page-000-normal.ktx2");
    assert_refused(kiln_detail_open(&(kiln_source){.read = supply, .user = &(archive){"", "page-000-base.ktx2"}}, &err),
                   err, "page-000-base.ktx2");
}

static void test_mips_average_light_and_ignore_emptiness(void **state) {
    (void)state;
    detail_canvas canvas;
    detail_texel cell[DETAIL_CELL * DETAIL_CELL] = {{{1, 0, 0.002f}, {0.6f, 0, 0.8f}, 0.2f, 1},
                                                    {{0, 0, 0.002f}, {0, 0.6f, 0.8f}, 0.6f, 1}};
    assert_true(detail_canvas_open(&canvas, 16, 16, true, test_memory(), NULL));
    detail_canvas_put(&canvas, 0, 0, cell);
    for (int level = 1; level < DETAIL_LEVELS; level++) {
        assert_memory_equal(canvas.levels[KILN_DETAIL_BASE][level], ((uint8_t[]){188, 0, 7}), 3);
        assert_memory_equal(canvas.levels[KILN_DETAIL_NORMAL][level], ((uint8_t[]){170, 170, 240}), 3);
        assert_int_equal(canvas.levels[KILN_DETAIL_ROUGHNESS][level][0], 102);
    }
}

static void test_colours_round_to_the_nearest_srgb_code(void **state) {
    (void)state;
    detail_canvas canvas;
    assert_true(detail_canvas_open(&canvas, 16, 16, true, test_memory(), NULL));
    for (int step = -4; step <= 4; step++) {
        detail_texel cell[256];
        for (int code = 0; code < 256; code++)
            cell[code] =
                (detail_texel){v3_all(srgb_to_linear(((float)code + 0.12f * (float)step) / 255)), .coverage = 1};
        detail_canvas_put(&canvas, 0, 0, cell);
        for (size_t code = 0; code < 256; code++)
            assert_int_equal(canvas.levels[KILN_DETAIL_BASE][0][4 * code], code);
    }
}

static kiln_detail pack(kiln_detail_part *parts, uint32_t count, uint32_t page) {
    kiln_detail atlas = {.part_count = count};
    assert_true(detail_pack(&atlas, parts, page, NULL));
    for (const kiln_detail_part *a = parts; a < parts + count; a++) {
        assert_true(a->page < atlas.page_count && a->at[0] % 16 == 0 && a->at[1] % 16 == 0);
        assert_true(a->at[0] + a->crop.width <= atlas.width && a->at[1] + a->crop.height <= atlas.height);
        for (const kiln_detail_part *b = parts; b < a; b++)
            assert_true(a->page != b->page || a->at[0] >= b->at[0] + b->crop.width ||
                        b->at[0] >= a->at[0] + a->crop.width || a->at[1] >= b->at[1] + b->crop.height ||
                        b->at[1] >= a->at[1] + a->crop.height);
    }
    return atlas;
}

static void test_packing(void **state) {
    (void)state;
    kiln_detail_part few[] = {{0, .crop = {0, 0, 32, 32}},
                              {1, .crop = {0, 0, 32, 32}},
                              {2, .crop = {0, 0, 48, 32}},
                              {3, .crop = {0, 0, 16, 64}}};
    kiln_detail atlas = pack(few, 4, 2048);
    assert_true(atlas.page_count == 1 && atlas.width == 128 && atlas.height == 64);
    assert_true(few[3].at[0] == 0 && few[2].at[0] == 16 && few[0].at[0] == 64 && few[1].at[0] == 96);

    kiln_detail_part large[] = {{0, .crop = {0, 0, 144, 208}}, {1, .crop = {0, 0, 144, 208}}};
    atlas = pack(large, 2, 64);
    assert_true(atlas.page_count == 2 && atlas.width == 256 && atlas.height == 256);

    kiln_detail_part many[300];
    for (uint32_t i = 0; i < COUNT_OF(many); i++)
        many[i] = (kiln_detail_part){i, .crop = {0, 0, 16 * (1 + i * 7 % 11), 16 * (1 + i * 5 % 13)}};
    atlas = pack(many, COUNT_OF(many), 512);
    assert_in_range(atlas.page_count, 13, 15); /* their area is 12.3 pages */
}

static void test_a_parts_share_of_the_bytes(void **state) {
    (void)state;
    assert_int_equal(detail_bytes_of(2032, 1456, 1).compressed, 9855080); /* as pfx publishes for this crop */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_a_crop_holds_the_full_tiles_texels_at_every_level),
                                       cmocka_unit_test(test_the_detail_check),
                                       cmocka_unit_test(test_the_transform_finds_the_crop),
                                       cmocka_unit_test(test_reading_from_bytes),
                                       cmocka_unit_test(test_mips_average_light_and_ignore_emptiness),
                                       cmocka_unit_test(test_colours_round_to_the_nearest_srgb_code),
                                       cmocka_unit_test(test_packing),
                                       cmocka_unit_test(test_a_parts_share_of_the_bytes)};
    return cmocka_run_group_tests(tests, bake_three_ways, release_scene);
}
