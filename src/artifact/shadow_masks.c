#include "artifact/shadow_masks.h"

#include "base/vec3_array.h"

#include <float.h>

#define MASKS_FORMAT "shadow_masks_u8_v1"
static const char MAGIC[8] = {'K', 'I', 'L', 'N', 'M', 'S', 'K', '1'};
static const char *const CASTERS[] = {
    [KILN_SHADOW_OF_SUN] = "sun", [KILN_SHADOW_OF_LAMP] = "lamp", [KILN_SHADOW_OF_MESHES] = "meshes"};

static size_t mask_count(const mask_layout *layout, const shadow_masks *s) {
    return layout->page_count
               ? (size_t)layout->page_count * shadow_mask_sets(s->mixed, s->mixed_count, layout->anchor_count)
               : s->mixed_count;
}

static size_t mask_bytes(const mask_layout *layout, const shadow_masks *s, size_t mask) {
    return layout->bytes * (layout->page_count ? 1 : shadow_mask_sets(&s->mixed[mask], 1, layout->anchor_count));
}

/* JSON has no infinity, which a light without an end may have in its box. */
static json_t *json_corner(const float corner[3]) {
    return json_vec3(v3_min(v3_max(v3_from(corner), v3_all(-FLT_MAX)), v3_all(FLT_MAX)));
}

static json_t *describe(const kiln_mixed_light *light) {
    return json_pack("{s:s, s:s, s:s, s:I, s:o, s:o}", "name", light->name, "node", light->node, "kind",
                     CASTERS[light->kind], "channel", (json_int_t)light->channel, "min", json_corner(light->min), "max",
                     json_corner(light->max));
}

json_t *mixed_lights_json(const kiln_mixed_light *mixed, uint32_t count) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        list = json_appended(list, describe(&mixed[i]));
    return list;
}

bool shadow_masks_write(store_draft *draft, const mask_layout *layout, const shadow_masks *shadows, json_t **root,
                        kiln_error *err) {
    if (!shadows->mixed_count)
        return true;
    store_stream *stream = store_open(draft, SHADOW_MASKS_FILE, err);
    bool ok = stream && store_append(stream, MAGIC, sizeof MAGIC, err);
    for (size_t i = 0, count = mask_count(layout, shadows); ok && i < count; i++)
        ok = store_append(stream, shadows->masks[i], mask_bytes(layout, shadows, i), err);
    file_entry file;
    if (!ok || !store_close(stream, &file, err))
        return false;
    json_t *list = mixed_lights_json(shadows->mixed, shadows->mixed_count);
    *root = json_extended(
        *root, "shadow_masks",
        json_pack("{s:s, s:o, s:o}", "format", MASKS_FORMAT, "file", json_file_entry(&file), "list", list));
    return true;
}

static uint32_t field_caster(manifest_field f) {
    const char *text = field_text(f);
    for (uint32_t kind = 0; kind < COUNT_OF(CASTERS); kind++)
        if (strcmp(text, CASTERS[kind]) == 0)
            return kind;
    field_refuse(f, "expected \"sun\", \"lamp\" or \"meshes\", found \"%s\"", text);
    return 0;
}

void mixed_lights_read(manifest_field list, arena *memory, shadow_masks *s) {
    s->mixed_count = field_count(list, 1, KILN_MOST_MIXED_LIGHTS);
    kiln_mixed_light *mixed = manifest_reserve(list.owner, memory, s->mixed_count, sizeof *mixed);
    for (uint32_t i = 0; !list.owner->failed && i < s->mixed_count; i++) {
        manifest_field item = field_item(list, i);
        mixed[i].name = field_text_copy(field_get(item, "name"), memory);
        mixed[i].node = field_text_copy(field_get(item, "node"), memory);
        mixed[i].kind = field_caster(field_get(item, "kind"));
        mixed[i].channel = field_u32(field_get(item, "channel"), 0, 3);
        field_floats(field_get(item, "min"), 3, mixed[i].min);
        field_floats(field_get(item, "max"), 3, mixed[i].max);
    }
    s->mixed = mixed;
}

shadow_masks shadow_masks_read(manifest *m, const mask_layout *layout, bool keep, arena *memory) {
    manifest_field listing = manifest_get(m, "shadow_masks");
    shadow_masks s = {0};
    if (!field_present(listing))
        return s;
    field_expect(field_get(listing, "format"), MASKS_FORMAT);
    mixed_lights_read(field_get(listing, "list"), memory, &s);
    size_t count = m->failed ? 0 : mask_count(layout, &s);
    uint64_t bytes = sizeof MAGIC;
    for (size_t i = 0; i < count; i++)
        bytes += mask_bytes(layout, &s, i);
    file_entry entry = field_file_named(field_get(listing, "file"), bytes, SHADOW_MASKS_FILE);
    listed_file file;
    char magic[sizeof MAGIC];
    if (listed_open(&file, m, &entry) && listed_read(&file, magic, sizeof magic) &&
        memcmp(magic, MAGIC, sizeof magic) != 0)
        manifest_refuse(m, entry.name, "the file does not begin with %.8s", MAGIC);
    const uint8_t **masks = keep ? manifest_reserve(m, memory, count, sizeof *masks) : NULL;
    for (size_t i = 0; masks && !m->failed && i < count; i++)
        masks[i] = listed_read_array(&file, mask_bytes(layout, &s, i), 1, memory);
    s.masks = masks;
    return listed_close(&file) ? s : (shadow_masks){0};
}
