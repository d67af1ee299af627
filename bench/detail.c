/* Kiln's side of bench/jobs/encoders.py. Times are CPU seconds on one thread.
 *
 *     bench_detail pages <scene> <prefix>    writes a recipe's uncompressed pages, and prints "<file> <width> <height>"
 *     bench_detail encode <vkFormat> <width> <height> <lanes, or 0> <texels> <blocks>    prints the best time
 *     bench_detail decode <atlas> <prefix>   writes every level as RGBA, and prints the time */
#include "bake/detail/page.h"
#include "image/bc_encode.h"
#include "recipe/recipe.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

static uint32_t number(const char *text) { return (uint32_t)strtoul(text, NULL, 10); }

static bool write_pages(const char *scene, const char *prefix, arena *memory, kiln_error *err) {
    const kiln_bake_desc desc = {.scene = scene};
    bake_run run;
    detail_plan plan;
    bool ok = run_open(&run, &desc, err) && detail_make_plan(&run, &plan, err);
    for (uint32_t page = 0; ok && page < plan.atlas.page_count; page++) {
        detail_canvas canvas;
        ok = detail_canvas_open(&canvas, plan.atlas.width, plan.atlas.height, false, memory, err) &&
             detail_paint_page(&plan, page, &canvas, err);
        for (uint32_t map = 0; ok && map < KILN_DETAIL_MAP_COUNT; map++) {
            const char *path = arena_format(memory, err, "%s%u-%s", prefix, page, DETAIL_MAPS[map].name);
            ok = path && file_write(path, canvas.levels[map][0],
                                    (size_t)canvas.width * canvas.height * canvas.channels[map], err);
            if (ok)
                printf("%s %u %u\n", path, canvas.width, canvas.height);
        }
    }
    run_close(&run);
    return ok;
}

static bool encode(char **words, arena *memory, kiln_error *err) {
    bc_source source = {number(words[0]), number(words[1]), number(words[2])};
    uint32_t lanes = number(words[3]) ? number(words[3]) : bc_widest_lanes();
    size_t size = texel_image_bytes(source.format, source.width, source.height);
    uint8_t *blocks = ARENA_NEW(memory, uint8_t, size, err);
    byte_span texels;
    if (!blocks || !file_read(memory, words[4], UINT32_MAX, &texels, err))
        return false;
    if (lanes > bc_widest_lanes())
        return fail(err, KILN_BAD_INPUT, "this machine has at most %u lanes", bc_widest_lanes());
    if (texels.size != (size_t)source.width * source.height * bc_source_channels(source.format))
        return fail_in(err, words[4], "is not an image of that size and format");
    source.texels = texels.data;
    omp_set_num_threads(1);
    double best = INFINITY;
    for (int round = 0; round < (source.format >= TEXEL_BC7 ? 1 : 9); round++) {
        double start = cpu_seconds();
        bc_encode_in_lanes(&source, lanes, blocks);
        best = fmin(best, cpu_seconds() - start);
    }
    printf("%.6f\n", best);
    return file_write(words[5], blocks, size, err);
}

static bool decode(const char *folder, const char *prefix, arena *memory, kiln_error *err) {
    kiln_detail *atlas = kiln_detail_open(&(kiln_source){.folder = folder}, err);
    uint8_t *rgba = atlas ? ARENA_NEW(memory, uint8_t, (size_t)4 * atlas->width * atlas->height, err) : NULL;
    bool ok = rgba != NULL;
    double seconds = 0;
    for (uint32_t i = 0; ok && i < atlas->page_count * KILN_DETAIL_MAP_COUNT; i++)
        for (uint32_t level = 0; ok && level < atlas->level_count; level++) {
            uint32_t page = i / KILN_DETAIL_MAP_COUNT, map = i % KILN_DETAIL_MAP_COUNT;
            seconds -= cpu_seconds();
            kiln_detail_decode(atlas, page, map, level, rgba);
            seconds += cpu_seconds();
            const char *path = arena_format(memory, err, "%s%u-%s-%u", prefix, page, DETAIL_MAPS[map].name, level);
            size_t size = texel_image_bytes(TEXEL_RGBA8, mip_side(atlas->width, level), mip_side(atlas->height, level));
            ok = path && file_write(path, rgba, size, err);
        }
    printf("%.6f\n", seconds);
    kiln_detail_free(atlas);
    return ok;
}

int main(int argc, char **argv) {
    arena memory = {0};
    kiln_error err = {0};
    bool ok;
    if (argc == 4 && strcmp(argv[1], "pages") == 0)
        ok = write_pages(argv[2], argv[3], &memory, &err);
    else if (argc == 8 && strcmp(argv[1], "encode") == 0)
        ok = encode(argv + 2, &memory, &err);
    else if (argc == 4 && strcmp(argv[1], "decode") == 0)
        ok = decode(argv[2], argv[3], &memory, &err);
    else
        ok = fail(&err, KILN_BAD_INPUT, "the usage is at the top of bench/detail.c");
    arena_release(&memory);
    char text[1200];
    if (!ok)
        fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
    return !ok;
}
