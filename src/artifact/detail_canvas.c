#include "artifact/detail_canvas.h"

#include "artifact/detail.h"
#include "base/srgb.h"

static size_t level_bytes(const detail_canvas *canvas, uint32_t map, uint32_t level) {
    return (size_t)(canvas->width >> level) * (canvas->height >> level) * canvas->channels[map];
}

bool detail_canvas_open(detail_canvas *canvas, uint32_t width, uint32_t height, bool all_rgba, arena *memory,
                        kiln_error *err) {
    *canvas = (detail_canvas){width, height, {4, all_rgba ? 4 : 2, all_rgba ? 4 : 1}};
    for (uint32_t code = 0; code < 256; code++)
        canvas->srgb_limits[code] = srgb_to_linear(((float)code + 0.5f) / 255);
    for (uint32_t bucket = 0, code = 0; bucket <= SRGB_BUCKETS; bucket++) {
        code += (float)bucket / SRGB_BUCKETS >= canvas->srgb_limits[code];
        canvas->srgb_floor[bucket] = (uint8_t)code;
    }
    for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++)
        for (uint32_t level = 0; level < DETAIL_LEVELS; level++) {
            canvas->levels[map][level] = ARENA_NEW(memory, uint8_t, level_bytes(canvas, map, level), err);
            if (!canvas->levels[map][level])
                return false;
        }
    return true;
}

static uint8_t srgb_byte(const detail_canvas *canvas, float light) {
    light = saturate(light);
    uint8_t code = canvas->srgb_floor[(int)(light * SRGB_BUCKETS)];
    return code + (light >= canvas->srgb_limits[code]);
}

static void put_row(const detail_canvas *canvas, uint32_t level, size_t first, const detail_texel *row, size_t count) {
    size_t normal_bytes = canvas->channels[KILN_DETAIL_NORMAL], rough_bytes = canvas->channels[KILN_DETAIL_ROUGHNESS];
    uint8_t *base = canvas->levels[KILN_DETAIL_BASE][level] + first * 4;
    uint8_t *normal = canvas->levels[KILN_DETAIL_NORMAL][level] + first * normal_bytes;
    uint8_t *roughness = canvas->levels[KILN_DETAIL_ROUGHNESS][level] + first * rough_bytes;
    for (size_t i = 0; i < count; i++, base += 4, normal += normal_bytes, roughness += rough_bytes) {
        detail_texel t = row[i];
        if (t.coverage == 0)
            continue;
        base[0] = srgb_byte(canvas, t.base.x);
        base[1] = srgb_byte(canvas, t.base.y);
        base[2] = srgb_byte(canvas, t.base.z);
        base[3] = unorm_byte(t.coverage);
        normal[0] = normal_byte(t.normal.x);
        normal[1] = normal_byte(t.normal.y);
        roughness[0] = unorm_byte(t.roughness);
        if (normal_bytes == 4) {
            normal[2] = normal_byte(t.normal.z);
            roughness[1] = roughness[2] = roughness[0];
            normal[3] = roughness[3] = base[3];
        }
    }
}

/* Weighed by coverage, so that the emptiness around a part never darkens, smooths or bends it. */
static detail_texel mean_of_four(const detail_texel *first, size_t pitch) {
    detail_texel sum = {0};
    for (size_t i = 0; i < 4; i++) {
        const detail_texel *t = first + i / 2 * pitch + i % 2;
        sum.base = v3_madd(sum.base, t->base, t->coverage);
        sum.normal = v3_madd(sum.normal, t->normal, t->coverage);
        sum.roughness += t->roughness * t->coverage;
        sum.coverage += t->coverage;
    }
    float share = sum.coverage > 0 ? 1 / sum.coverage : 0;
    return (detail_texel){v3_scale(sum.base, share), v3_unit(sum.normal), sum.roughness * share, sum.coverage / 4};
}

void detail_canvas_put(const detail_canvas *canvas, uint32_t x, uint32_t y,
                       detail_texel cell[DETAIL_CELL * DETAIL_CELL]) {
    for (uint32_t level = 0; level < DETAIL_LEVELS; level++) {
        size_t side = DETAIL_CELL >> level, pitch = canvas->width >> level;
        for (size_t row = 0; row < side; row++)
            put_row(canvas, level, ((y >> level) + row) * pitch + (x >> level), cell + row * side, side);
        for (size_t row = 0; row < side / 2; row++)
            for (size_t column = 0; column < side / 2; column++)
                cell[row * (side / 2) + column] = mean_of_four(cell + 2 * (row * side + column), side);
    }
}

void detail_canvas_textures(const detail_canvas *canvas, kiln_detail_texture textures[KILN_DETAIL_MAP_COUNT]) {
    for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++) {
        textures[map] = (kiln_detail_texture){.vk_format = DETAIL_MAPS[map].plain};
        for (uint32_t level = 0; level < DETAIL_LEVELS; level++) {
            textures[map].levels[level] = canvas->levels[map][level];
            textures[map].level_bytes[level] = level_bytes(canvas, map, level);
        }
    }
}
