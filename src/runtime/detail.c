/* Decoding and sampling a detail atlas. */
#include "artifact/detail_canvas.h"
#include "base/srgb.h"
#include "texel/bc_decode.h"

#include <stdlib.h>

const kiln_detail_part *kiln_detail_find(const kiln_detail *atlas, uint32_t number) {
    const kiln_detail_part wanted = {.number = number};
    return bsearch(&wanted, atlas->parts, atlas->part_count, sizeof wanted, detail_compare_numbers);
}

static vec3 normal_from_bytes(float x_byte, float y_byte) {
    float x = normal_from_byte(x_byte), y = normal_from_byte(y_byte);
    return v3(x, y, sqrtf(maxf(1 - x * x - y * y, 0)));
}

void kiln_detail_decode(const kiln_detail *atlas, uint32_t page, kiln_detail_map map, uint32_t level, uint8_t *rgba) {
    const kiln_detail_texture *texture = &atlas->textures[page * KILN_DETAIL_MAP_COUNT + map];
    if (!texel_is_compressed(texture->vk_format)) {
        memcpy(rgba, texture->levels[level], texture->level_bytes[level]);
        return;
    }
    uint32_t width = mip_side(atlas->width, level), height = mip_side(atlas->height, level);
    bc_decode(texture->vk_format, texture->levels[level], width, height, rgba);
    for (size_t i = 0; map == KILN_DETAIL_NORMAL && i < (size_t)width * height; i++)
        rgba[4 * i + 2] = normal_byte(normal_from_bytes(rgba[4 * i], rgba[4 * i + 1]).z);
}

/* The two texels that a place lies between along one axis, and the share of the second. */
typedef struct span {
    uint32_t texels[2];
    float share;
} span;

static span span_at(const kiln_detail_part *part, int axis, float uv, uint32_t side, uint32_t level) {
    uint32_t start = part->at[axis], length = axis ? part->crop.height : part->crop.width;
    uint32_t last = MIN((start + length - 1) >> level, mip_side(side, level) - 1), first = MIN(start >> level, last);
    /* In doubles, so that no rounding depends on where the part was packed. */
    double on_page = (double)uv * part->size - (axis ? part->crop.y : part->crop.x) + start;
    double place = fmin(fmax(on_page / (1u << level) - 0.5, first), last);
    uint32_t texel = (uint32_t)place;
    return (span){{texel, MIN(texel + 1, last)}, (float)(place - texel)};
}

/* Bytes as they are, but for base colour, which is filtered in linear light. */
static vec3 filter_map(const kiln_detail_texture *texture, bool srgb, uint32_t level, uint32_t width, span x, span y) {
    texel_format format = texture->vk_format;
    uint8_t block[16][4];
    size_t decoded = SIZE_MAX;
    vec3 corners[4];
    for (int i = 0; i < 4; i++) {
        size_t column = x.texels[i % 2], row = y.texels[i / 2];
        const uint8_t *texel;
        if (texel_is_compressed(format)) {
            size_t wanted = row / 4 * ((width + 3) / 4) + column / 4;
            if (wanted != decoded)
                bc_decode_block(format, texture->levels[level] + wanted * texel_unit_bytes(format), block);
            decoded = wanted;
            texel = block[row % 4 * 4 + column % 4];
        } else {
            texel = texture->levels[level] + 4 * (row * width + column);
        }
        vec3 bytes = v3(texel[0], texel[1], texel[2]);
        corners[i] =
            srgb ? v3(srgb_to_linear(bytes.x / 255), srgb_to_linear(bytes.y / 255), srgb_to_linear(bytes.z / 255))
                 : bytes;
    }
    return v3_mix(v3_mix(corners[0], corners[1], x.share), v3_mix(corners[2], corners[3], x.share), y.share);
}

kiln_detail_surface kiln_detail_sample(const kiln_detail *atlas, const kiln_detail_part *part, const float uv[2],
                                       float level) {
    level = clampf(level, 0, (float)(atlas->level_count - 1));
    vec3 maps[KILN_DETAIL_MAP_COUNT] = {0};
    for (uint32_t near = (uint32_t)level; (float)near < level + 1 && near < atlas->level_count; near++) {
        span x = span_at(part, 0, uv[0], atlas->width, near), y = span_at(part, 1, uv[1], atlas->height, near);
        for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++) {
            vec3 value = filter_map(&atlas->textures[part->page * KILN_DETAIL_MAP_COUNT + map], map == KILN_DETAIL_BASE,
                                    near, mip_side(atlas->width, near), x, y);
            maps[map] = v3_madd(maps[map], value, 1 - fabsf(level - (float)near));
        }
    }
    vec3 base = maps[KILN_DETAIL_BASE];
    vec3 normal = v3_unit(normal_from_bytes(maps[KILN_DETAIL_NORMAL].x, maps[KILN_DETAIL_NORMAL].y));
    return (kiln_detail_surface){
        {base.x, base.y, base.z}, {normal.x, normal.y, normal.z}, maps[KILN_DETAIL_ROUGHNESS].x / 255};
}
