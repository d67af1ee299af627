#include "bake/detail/coverage.h"

#include "artifact/detail_layout.h"

/* How far UVs may stray from the unit square before they count as tiling. */
static const float UV_SLACK = 0.1f;

static void draw_triangle(const detail_input *input, uint32_t triangle, texel_box box, raster_visitor *visit,
                          void *context) {
    const mesh *geometry = input->placed->geometry;
    vec2 corners[3];
    for (size_t i = 0; i < 3; i++) {
        vec2 uv = geometry->uvs[input->part.uv_set][geometry->indices[3 * (size_t)triangle + i]];
        corners[i] = v2(uv.x * (float)input->part.size, uv.y * (float)input->part.size);
    }
    raster_triangle(corners, box, visit, context);
}

static bool leaves_the_square(const mesh *geometry, const vec2 *uvs) {
    for (size_t i = 0; i < 3 * (size_t)geometry->triangle_count; i++) {
        vec2 uv = uvs[geometry->indices[i]];
        if (minf(uv.x, uv.y) < -UV_SLACK || maxf(uv.x, uv.y) > 1 + UV_SLACK)
            return true;
    }
    return false;
}

enum { TOUCHED = 1, INSIDE = 2 };

typedef struct tally {
    uint8_t *texels;
    size_t size;
    bool repeats;
} tally;

static void count_texel(void *context, const raster_texel *texel) {
    tally *t = context;
    uint8_t *state = &t->texels[texel->y * t->size + texel->x];
    t->repeats |= texel->interior && *state & INSIDE;
    *state |= texel->interior ? INSIDE : TOUCHED;
}

bool detail_judge_uvs(detail_input *input, uint32_t padding, uv_verdict *verdict, kiln_error *err) {
    const mesh *geometry = input->placed->geometry;
    const vec2 *uvs = geometry->uvs[input->part.uv_set];
    *verdict = !uvs ? UVS_MISSING : leaves_the_square(geometry, uvs) ? UVS_OUTSIDE : UVS_UNIQUE;
    if (*verdict != UVS_UNIQUE)
        return true;
    arena scratch = {0};
    uint32_t size = input->part.size;
    tally t = {ARENA_NEW(&scratch, uint8_t, (size_t)size * size, err), size};
    if (!t.texels)
        return false;
    for (uint32_t i = 0; i < geometry->triangle_count && !t.repeats; i++)
        draw_triangle(input, i, (texel_box){0, 0, size, size}, count_texel, &t);
    input->part.crop = detail_crop(t.texels, 1, size, padding);
    *verdict = t.repeats ? UVS_REPEAT : input->part.crop.width ? UVS_UNIQUE : UVS_TOO_SMALL;
    arena_release(&scratch);
    return true;
}

typedef struct locator {
    const raster_image *points;
    texel_box box;
    uint32_t triangle;
} locator;

static void claim_texel(void *context, const raster_texel *texel) {
    const locator *l = context;
    size_t at = (size_t)(texel->y - l->box.y) * l->box.width + (texel->x - l->box.x);
    if (l->points->coverage[at] != RASTER_EMPTY)
        return;
    l->points->coverage[at] = RASTER_COVERED;
    ((surface_point *)l->points->texels)[at] = (surface_point){l->triangle, {texel->weights[1], texel->weights[2]}};
}

bool detail_locate(const detail_input *input, uint32_t padding, arena *memory, raster_image *points, kiln_error *err) {
    kiln_detail_box crop = input->part.crop;
    size_t count = (size_t)crop.width * crop.height;
    *points = (raster_image){crop.width, crop.height, sizeof(surface_point),
                             ARENA_NEW(memory, surface_point, count, err), ARENA_NEW(memory, uint8_t, count, err)};
    if (!points->texels || !points->coverage)
        return false;
    locator l = {points, {crop.x, crop.y, crop.width, crop.height}};
    for (; l.triangle < input->placed->geometry->triangle_count; l.triangle++)
        draw_triangle(input, l.triangle, l.box, claim_texel, &l);
    return raster_pad(points, padding, err);
}
