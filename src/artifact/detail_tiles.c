/* Schema 1 of the detail atlas: a folder for each part, with three raw maps of its whole tile. */
#include "artifact/detail.h"

#include "artifact/detail_canvas.h"

#include <stdlib.h>

enum { REPACKED_PAGE = 2048 };

typedef struct tile {
    const uint8_t *maps[KILN_DETAIL_MAP_COUNT]; /* linear RGBA */
} tile;

static bool read_entry(manifest_field f, arena *memory, kiln_detail_part *part) {
    manifest_field path = field_get(f, "path"), size = field_get(f, "size");
    const char *name = field_text(path);
    part->node = arena_text(memory, field_text(field_get(f, "node")), f.owner->err);
    part->size = field_u32(size, 1, DETAIL_LARGEST_MAP);
    if (f.owner->failed || !part->node)
        return false;
    size_t digits = strncmp(name, "part-", 5) == 0 ? strspn(name + 5, "0123456789") : 0;
    if (!digits || digits > 9 || name[5 + digits])
        return field_refuse(path, "expected a name such as part-0003");
    part->number = (uint32_t)strtoul(name + 5, NULL, 10);
    return (part->size & (part->size - 1)) == 0 || field_refuse(size, "expected a power of two");
}

static bool read_tile(manifest_field entry, kiln_detail_part *part, arena *scratch, tile *t) {
    static const kiln_detail_map FILE_ORDER[] = {KILN_DETAIL_BASE, KILN_DETAIL_ROUGHNESS, KILN_DETAIL_NORMAL};
    const char *key = field_text(field_get(entry, "input_hash"));
    manifest m;
    manifest_open_inside(&m, entry.owner, field_text(field_get(entry, "path")));
    manifest_field files = manifest_get(&m, "files");
    field_u32(manifest_get(&m, "schema_version"), 1, 1);
    field_expect(manifest_get(&m, "format"), "rgba8-linear");
    field_expect(manifest_get(&m, "input_hash"), key);
    field_u32(manifest_get(&m, "size"), part->size, part->size);
    field_count(files, KILN_DETAIL_MAP_COUNT, KILN_DETAIL_MAP_COUNT);
    bool ok = true;
    for (uint32_t i = 0; ok && i < KILN_DETAIL_MAP_COUNT; i++) {
        file_entry file = field_file_named(field_item(files, i), (uint64_t)4 * part->size * part->size, "%s.rgba",
                                           DETAIL_MAPS[FILE_ORDER[i]].name);
        t->maps[FILE_ORDER[i]] = manifest_load(&m, &file, scratch);
        ok = t->maps[FILE_ORDER[i]] != NULL;
    }
    if (ok) {
        part->crop = detail_crop(t->maps[KILN_DETAIL_BASE] + 3, 4, part->size, 0);
        ok = part->crop.width || manifest_refuse(&m, "base.rgba", "the part covers no texel");
    }
    return manifest_close(&m) && ok;
}

static detail_texel texel_of(const tile *t, uint32_t size, uint32_t x, uint32_t y) {
    if (x >= size || y >= size)
        return (detail_texel){0};
    size_t at = 4 * ((size_t)y * size + x);
    const uint8_t *base = t->maps[KILN_DETAIL_BASE] + at, *normal = t->maps[KILN_DETAIL_NORMAL] + at;
    return (detail_texel){v3_scale(v3(base[0], base[1], base[2]), 1.0f / 255),
                          v3(normal_from_byte(normal[0]), normal_from_byte(normal[1]), normal_from_byte(normal[2])),
                          (float)t->maps[KILN_DETAIL_ROUGHNESS][at] / 255, (float)base[3] / 255};
}

static void copy_tile(const tile *t, const kiln_detail_part *part, const detail_canvas *canvas) {
    for (uint32_t y = 0; y < part->crop.height; y += DETAIL_CELL)
        for (uint32_t x = 0; x < part->crop.width; x += DETAIL_CELL) {
            detail_texel cell[DETAIL_CELL * DETAIL_CELL];
            for (uint32_t i = 0; i < COUNT_OF(cell); i++)
                cell[i] =
                    texel_of(t, part->size, part->crop.x + x + i % DETAIL_CELL, part->crop.y + y + i / DETAIL_CELL);
            detail_canvas_put(canvas, part->at[0] + x, part->at[1] + y, cell);
        }
}

static bool draw_pages(kiln_detail *atlas, const tile *tiles, arena *memory, kiln_error *err) {
    kiln_detail_texture *textures =
        ARENA_NEW(memory, kiln_detail_texture, (size_t)atlas->page_count * KILN_DETAIL_MAP_COUNT, err);
    atlas->textures = textures;
    for (size_t page = 0; textures && page < atlas->page_count; page++) {
        detail_canvas canvas;
        if (!detail_canvas_open(&canvas, atlas->width, atlas->height, true, memory, err))
            return false;
        for (uint32_t i = 0; i < atlas->part_count; i++)
            if (atlas->parts[i].page == page)
                copy_tile(&tiles[i], &atlas->parts[i], &canvas);
        detail_canvas_textures(&canvas, textures + page * KILN_DETAIL_MAP_COUNT);
    }
    return textures != NULL;
}

static bool read_all(manifest *m, kiln_detail *atlas, arena *memory, arena *scratch) {
    manifest_field list = manifest_get(m, "parts");
    uint32_t count = atlas->part_count = field_count(list, 1, DETAIL_MOST_PARTS);
    kiln_detail_part *listed = ARENA_NEW(scratch, kiln_detail_part, count, m->err);
    tile *tiles = ARENA_NEW(scratch, tile, count, m->err);
    if (m->failed || !listed || !tiles)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!read_entry(field_item(list, i), memory, &listed[i]))
            return false;
    kiln_detail_part *parts = arena_copy(memory, listed, count * sizeof *listed, m->err);
    if (!parts || !detail_order_parts(m, parts, count))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        kiln_detail_part *part = bsearch(&listed[i], parts, count, sizeof *parts, detail_compare_numbers);
        if (!read_tile(field_item(list, i), part, scratch, &tiles[part - parts]))
            return false;
    }
    return detail_pack(atlas, parts, REPACKED_PAGE, m->err) && draw_pages(atlas, tiles, memory, m->err);
}

bool detail_read_tiles(manifest *m, kiln_detail *atlas, arena *memory) {
    arena scratch = {0};
    bool ok = read_all(m, atlas, memory, &scratch);
    arena_release(&scratch);
    return ok;
}
