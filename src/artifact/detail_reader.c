#include "artifact/detail.h"

#include <inttypes.h>

_Static_assert((int)KILN_DETAIL_MOST_LEVELS >= (int)KTX2_MAX_LEVELS, "a texture holds all of a file's levels");

const detail_map DETAIL_MAPS[KILN_DETAIL_MAP_COUNT] = {{"base", "bc7-srgb", TEXEL_BC7_SRGB, TEXEL_RGBA8_SRGB, 3},
                                                       {"normal", "bc5", TEXEL_BC5, TEXEL_RGBA8, 2},
                                                       {"roughness", "bc4", TEXEL_BC4, TEXEL_RGBA8, 1}};

typedef struct owned_atlas {
    kiln_detail atlas;
    arena memory;
} owned_atlas;

static bool read_part(manifest_field f, const kiln_detail *atlas, arena *memory, kiln_detail_part *part) {
    manifest_field crop = field_get(f, "crop"), at = field_get(f, "at"), uv_set = field_get(f, "uv_set");
    part->number = field_u32(field_get(f, "part"), 0, UINT32_MAX);
    part->node = arena_text(memory, field_text(field_get(f, "node")), f.owner->err);
    part->size = field_u32(field_get(f, "size"), 1, DETAIL_LARGEST_PAGE);
    part->page = field_u32(field_get(f, "page"), 0, atlas->page_count - 1);
    part->uv_set = field_present(uv_set) ? field_u32(uv_set, 0, 1) : 0;
    field_text(field_get(f, "input_hash"));
    field_count(crop, 4, 4);
    field_count(at, 2, 2);
    uint32_t box[4];
    for (uint32_t i = 0; i < 4; i++)
        box[i] = field_u32(field_item(crop, i), i < 2 ? 0 : 1, DETAIL_LARGEST_PAGE);
    part->crop = (kiln_detail_box){box[0], box[1], box[2], box[3]};
    for (uint32_t i = 0; i < 2; i++)
        part->at[i] = field_u32(field_item(at, i), 0, DETAIL_LARGEST_PAGE);
    if (f.owner->failed || !part->node)
        return false;
    if (box[0] + box[2] > part->size || box[1] + box[3] > part->size)
        return field_refuse(crop, "the crop leaves the part's map of %u x %u texels", part->size, part->size);
    if (part->at[0] + box[2] > atlas->width || part->at[1] + box[3] > atlas->height)
        return field_refuse(at, "the part leaves its page of %u x %u texels", atlas->width, atlas->height);
    if (part->uv_set && atlas->schema_version == 2)
        return field_refuse(uv_set, "a part on TEXCOORD_1 needs schema 3");
    detail_set_transform(atlas, part);
    return true;
}

/* An app may take the transform from the manifest, so one that is given must agree with the part's place. */
static bool check_transform(manifest_field f, const float expected[2]) {
    float given[2];
    if (!field_present(f) || !field_floats(f, 2, given))
        return !f.owner->failed;
    return (fabsf(given[0] - expected[0]) < 1e-5f && fabsf(given[1] - expected[1]) < 1e-5f) ||
           field_refuse(f, "does not match the part's place on its page, which gives [%g, %g]", expected[0],
                        expected[1]);
}

bool detail_order_parts(manifest *m, kiln_detail_part *parts, uint32_t count) {
    detail_sort_parts(parts, count);
    for (uint32_t i = 1; i < count; i++)
        if (parts[i].number == parts[i - 1].number)
            return field_refuse(manifest_get(m, "parts"), "part %u is listed twice", parts[i].number);
    return true;
}

static bool read_parts(manifest *m, kiln_detail *atlas, arena *memory) {
    manifest_field list = manifest_get(m, "parts");
    atlas->part_count = field_count(list, 0, DETAIL_MOST_PARTS);
    kiln_detail_part *parts = ARENA_NEW(memory, kiln_detail_part, atlas->part_count, m->err);
    if (m->failed || !parts)
        return false;
    bool uses_second_set = false;
    for (uint32_t i = 0; i < atlas->part_count; i++) {
        manifest_field f = field_item(list, i);
        if (!read_part(f, atlas, memory, &parts[i]) || !check_transform(field_get(f, "scale"), parts[i].scale) ||
            !check_transform(field_get(f, "offset"), parts[i].offset))
            return false;
        uses_second_set |= parts[i].uv_set;
    }
    atlas->parts = parts;
    if (atlas->schema_version == 3 && !uses_second_set)
        return field_refuse(manifest_get(m, "schema_version"), "schema 3 needs a part on TEXCOORD_1");
    return detail_order_parts(m, parts, atlas->part_count);
}

static bool read_texture(manifest *m, const file_entry *file, const detail_map *map, kiln_detail *atlas, arena *memory,
                         kiln_detail_texture *texture) {
    const uint8_t *bytes = manifest_load(m, file, memory);
    ktx2_image image;
    kiln_error fault = {0};
    if (!bytes)
        return false;
    if (!ktx2_read((byte_span){bytes, file->bytes}, file->name, &image, &fault))
        return manifest_refuse(m, file->name, "%s", fault.message);
    if (image.format != map->compressed && image.format != map->plain)
        return manifest_refuse(m, file->name, "a %s map has vkFormat %d or %d, not %d", map->name, map->compressed,
                               map->plain, image.format);
    if (image.width != atlas->width || image.height != atlas->height || image.depth || image.cube)
        return manifest_refuse(m, file->name, "is not a 2D image of %u x %u texels, as the manifest says", atlas->width,
                               atlas->height);
    if (texel_is_compressed(image.format) && (image.width % 4 || image.height % 4))
        return manifest_refuse(m, file->name, "the sides of a compressed page must be multiples of 4");
    if (atlas->level_count && image.level_count != atlas->level_count)
        return manifest_refuse(m, file->name, "has %u mip levels, and the atlas has %u", image.level_count,
                               atlas->level_count);
    atlas->level_count = image.level_count;
    texture->vk_format = image.format;
    for (uint32_t level = 0; level < image.level_count; level++) {
        texture->levels[level] = image.levels[level];
        texture->level_bytes[level] = ktx2_level_bytes(&image, level);
    }
    return true;
}

static bool read_pages(manifest *m, kiln_detail *atlas, arena *memory, bool keep) {
    manifest_field list = manifest_get(m, "files"), total = manifest_get(m, "total_bytes");
    uint32_t count =
        field_count(list, atlas->page_count * KILN_DETAIL_MAP_COUNT, atlas->page_count * KILN_DETAIL_MAP_COUNT);
    kiln_detail_texture *textures = ARENA_NEW(memory, kiln_detail_texture, count, m->err);
    bool ok = textures && !m->failed;
    uint64_t bytes = 0;
    for (uint32_t i = 0; ok && i < count; i++) {
        const detail_map *map = &DETAIL_MAPS[i % KILN_DETAIL_MAP_COUNT];
        file_entry file =
            field_file_named(field_item(list, i), ANY_SIZE, DETAIL_PAGE_NAME, i / KILN_DETAIL_MAP_COUNT, map->name);
        /* Mips add a third, and the rest is room for the header. */
        if (file.bytes > 8 * (uint64_t)atlas->width * atlas->height + (1 << 20))
            manifest_refuse(m, file.name, "is listed as larger than any page of %u x %u texels", atlas->width,
                            atlas->height);
        arena passing = {0};
        ok = read_texture(m, &file, map, atlas, keep ? memory : &passing, &textures[i]);
        arena_release(&passing);
        bytes += file.bytes;
    }
    atlas->textures = textures;
    return ok && (field_u64(total) == bytes || field_refuse(total, "the files add up to %" PRIu64 " bytes", bytes));
}

/* Without `keep`, the pages are checked one at a time and dropped. */
static bool read_atlas(manifest *m, kiln_detail *atlas, arena *memory, bool keep) {
    atlas->schema_version = field_u32(manifest_get(m, "schema_version"), 1, 3);
    if (atlas->schema_version == 1)
        return detail_read_tiles(m, atlas, memory);
    manifest_field page = manifest_get(m, "page"), levels = field_get(page, "levels");
    field_expect(manifest_get(m, "format"), DETAIL_FORMAT);
    field_text(manifest_get(m, "input_hash"));
    field_u32(manifest_get(m, "padding"), 0, UINT32_MAX);
    atlas->width = field_u32(field_get(page, "width"), 1, DETAIL_LARGEST_PAGE);
    atlas->height = field_u32(field_get(page, "height"), 1, DETAIL_LARGEST_PAGE);
    atlas->page_count = field_u32(field_get(page, "count"), 1, DETAIL_MOST_PARTS);
    atlas->level_count = field_present(levels) ? field_u32(levels, 1, KILN_DETAIL_MOST_LEVELS) : 0;
    return !m->failed && read_parts(m, atlas, memory) && read_pages(m, atlas, memory, keep);
}

kiln_detail *kiln_detail_open(const kiln_source *source, kiln_error *err) {
    arena memory = {0};
    manifest m;
    owned_atlas *owned = manifest_open(&m, source, err) ? ARENA_NEW(&memory, owned_atlas, 1, err) : NULL;
    bool ok = owned && read_atlas(&m, &owned->atlas, &memory, true);
    if (!manifest_close(&m) || !ok) {
        arena_release(&memory);
        return NULL;
    }
    owned->memory = memory;
    return &owned->atlas;
}

void kiln_detail_free(kiln_detail *atlas) {
    if (atlas)
        arena_release(&((owned_atlas *)atlas)->memory);
}

static bool verify_detail(manifest *m) {
    arena scratch = {0};
    bool ok = read_atlas(m, &(kiln_detail){0}, &scratch, false);
    arena_release(&scratch);
    return ok;
}

static bool is_first_format(const json_t *root) {
    return json_integer_value(json_object_get(root, "schema_version")) == 1 &&
           json_is_array(json_object_get(root, "parts"));
}

const artifact_kind detail_kind = {
    .name = "detail",
    .format = DETAIL_FORMAT,
    .key_field = "input_hash",
    .files = {"page-#-base.ktx2", "page-#-normal.ktx2", "page-#-roughness.ktx2", "part-#"},
    .bare_checksum = true,
    .verify = verify_detail,
    .recognises = is_first_format};
