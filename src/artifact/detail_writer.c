#include "artifact/detail.h"

#include "artifact/folder.h"

detail_bytes detail_bytes_of(uint32_t width, uint32_t height, uint32_t count) {
    detail_bytes sum = {0};
    for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++)
        for (uint32_t level = 0; level < DETAIL_LEVELS; level++) {
            uint32_t columns = mip_side(width, level), rows = mip_side(height, level);
            sum.compressed += count * (uint64_t)texel_image_bytes(DETAIL_MAPS[map].compressed, columns, rows);
            sum.decoded += count * (uint64_t)texel_image_bytes(DETAIL_MAPS[map].plain, columns, rows);
        }
    return sum;
}

uint64_t detail_file_bytes(const detail_record *record) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < record->atlas->page_count * KILN_DETAIL_MAP_COUNT; i++)
        sum += record->files[i].bytes;
    return sum;
}

static json_t *describe_part(const kiln_detail_part *p, const digest *key) {
    kiln_detail_box crop = p->crop;
    return json_pack("{sI ss si s[iiii] si s[ii] s[ff] s[ff] sI ss si}", "part", (json_int_t)p->number, "node", p->node,
                     "size", p->size, "crop", crop.x, crop.y, crop.width, crop.height, "page", p->page, "at", p->at[0],
                     p->at[1], "scale", p->scale[0], p->scale[1], "offset", p->offset[0], p->offset[1], "bytes",
                     (json_int_t)detail_bytes_of(crop.width, crop.height, 1).compressed, "input_hash", key->hex,
                     "uv_set", p->uv_set);
}

json_t *detail_manifest(const detail_record *record) {
    const kiln_detail *atlas = record->atlas;
    json_t *maps = json_object(), *psnr = json_object(), *files = json_array(), *parts = json_array();
    for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++) {
        double decibels = record->psnr[map];
        maps = json_extended(maps, DETAIL_MAPS[map].name, json_string(DETAIL_MAPS[map].format_name));
        psnr = json_extended(psnr, DETAIL_MAPS[map].name,
                             isinf(decibels) ? json_null() : json_real(round(decibels * 1000) / 1000));
    }
    for (uint32_t i = 0; i < atlas->page_count * KILN_DETAIL_MAP_COUNT; i++)
        files = json_appended(files, json_file_entry(&record->files[i]));
    int schema_version = 2;
    for (uint32_t i = 0; i < atlas->part_count; i++) {
        parts = json_appended(parts, describe_part(&atlas->parts[i], &record->part_keys[i]));
        schema_version = atlas->parts[i].uv_set ? 3 : schema_version;
    }
    detail_bytes bytes = detail_bytes_of(atlas->width, atlas->height, atlas->page_count);
    return json_pack("{si ss ss si si s{si si si si} so sI sI sI so so so}", "schema_version", schema_version, "format",
                     DETAIL_FORMAT, "input_hash", record->key.hex, "padding", record->padding, "align", DETAIL_CELL,
                     "page", "width", atlas->width, "height", atlas->height, "count", atlas->page_count, "levels",
                     DETAIL_LEVELS, "maps", maps, "total_bytes", (json_int_t)detail_file_bytes(record), "vram_bytes",
                     (json_int_t)bytes.compressed, "decoded_vram_bytes", (json_int_t)bytes.decoded, "psnr", psnr,
                     "files", files, "parts", parts);
}

static bool holds_only(const artifact_kind *kind, const char *folder, arena *scratch, kiln_error *err) {
    static const artifact_kind tile_folder = {.files = {"base.rgba", "roughness.rgba", "normal.rgba"}};
    name_list entries;
    if (!folder_list(scratch, folder, &entries, err))
        return false;
    for (uint32_t i = 0; i < entries.count; i++) {
        const char *name = entries.names[i], *path = path_join(scratch, folder, name, err);
        if (!path)
            return false;
        if (name[0] == '.' && kind == &detail_kind) /* the store keeps these */
            continue;
        if (!artifact_could_own(kind, name))
            return fail_in(
                err, path,
                "is no part of a detail artifact, so its folder is not replaced; move it, or choose another --out");
        if (path_is_folder(path) && !holds_only(&tile_folder, path, scratch, err))
            return false;
    }
    return true;
}

bool detail_folder_is_alone(const char *folder, kiln_error *err) {
    arena scratch = {0};
    bool ok = !path_exists(folder) || holds_only(&detail_kind, folder, &scratch, err);
    arena_release(&scratch);
    return ok;
}
