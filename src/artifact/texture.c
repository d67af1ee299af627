#include "artifact/texture.h"

#include "artifact/label.h"
#include "base/half.h"
#include "texel/ktx2.h"

#include <stdio.h>

#define FORMAT "shader_texture_rgba16f_ktx2_top_row_first_v1"
#define LAYER_NAME "texture-%03u.%s"

typedef struct owned_texture {
    kiln_texture texture;
    arena memory;
} owned_texture;

bool texture_begin(texture_writer *writer, const store_target *target, kiln_error *err) {
    *writer = (texture_writer){store_begin(target, err), json_array()};
    return writer->draft;
}

static bool add_file(texture_writer *writer, const char *suffix, byte_span bytes, file_entry *entry, kiln_error *err) {
    char name[32];
    snprintf(name, sizeof name, LAYER_NAME, (uint32_t)json_array_size(writer->layers), suffix);
    return store_add(writer->draft, name, bytes.data, bytes.size, entry, err);
}

bool texture_add_layer(texture_writer *writer, const kiln_texture *description, const uint16_t *halves, byte_span png,
                       kiln_error *err) {
    arena scratch = {0};
    ktx2_image layer = {TEXEL_RGBA16F, description->width, description->height, .level_count = 1, .levels = {halves}};
    byte_span ktx2;
    file_entry entries[2];
    bool ok = ktx2_write(&scratch, &layer, &ktx2, err) && add_file(writer, "ktx2", ktx2, &entries[0], err) &&
              add_file(writer, "png", png, &entries[1], err);
    if (ok)
        writer->layers = json_appended(writer->layers, json_pack("{s:o, s:o}", "ktx2", json_file_entry(&entries[0]),
                                                                 "png", json_file_entry(&entries[1])));
    arena_release(&scratch);
    return ok;
}

bool texture_commit(texture_writer *writer, const store_target *target, const kiln_texture *t, kiln_error *err) {
    // clang-format off
    json_t *root = json_pack("{s:i, s:s, s:s, s:s, s:s, s:I, s:I, s:I, s:I, s:s, s:o, s:o}",
        "schema_version", 1,
        "format", FORMAT,
        "scene_hash", target->key.hex,
        "name", t->name,
        "node", t->node,
        "width", (json_int_t)t->width,
        "height", (json_int_t)t->height,
        "uv_set", (json_int_t)t->uv_set,
        "padding", (json_int_t)t->padding,
        "png_encoding", t->png_is_srgb ? "srgb" : "linear",
        "anchors", json_floats(t->anchors, t->layer_count),
        "layers", writer->layers);
    // clang-format on
    store_draft *draft = writer->draft;
    *writer = (texture_writer){0};
    return store_commit(draft, root, err);
}

void texture_abandon(texture_writer *writer) {
    store_abandon(writer->draft);
    json_decref(writer->layers);
    *writer = (texture_writer){0};
}

static bool read_fields(manifest *m, kiln_texture *t, arena *memory) {
    field_expect(manifest_get(m, "format"), FORMAT);
    field_u32(manifest_get(m, "schema_version"), 1, 1);
    field_digest(manifest_get(m, "scene_hash"));
    t->name = field_label(manifest_get(m, "name"), memory);
    t->node = m->failed ? NULL : arena_text(memory, field_text(manifest_get(m, "node")), m->err);
    m->failed |= !t->node;
    t->width = field_u32(manifest_get(m, "width"), 1, LARGEST_TEXTURE_SIDE);
    t->height = field_u32(manifest_get(m, "height"), 1, LARGEST_TEXTURE_SIDE);
    t->uv_set = field_u32(manifest_get(m, "uv_set"), 0, 1);
    t->padding = field_u32(manifest_get(m, "padding"), 0, MOST_TEXTURE_PADDING);
    t->png_is_srgb = strcmp(field_text(manifest_get(m, "png_encoding")), "srgb") == 0;
    if (!t->png_is_srgb)
        field_expect(manifest_get(m, "png_encoding"), "linear");
    t->anchors = field_anchors(manifest_get(m, "anchors"), memory, &t->layer_count);
    field_count(manifest_get(m, "layers"), t->layer_count, t->layer_count);
    return !m->failed;
}

static const uint16_t *load_layer(manifest *m, const kiln_texture *t, uint32_t index, arena *memory) {
    manifest_field layer = field_item(manifest_get(m, "layers"), index);
    file_entry png = field_file_named(field_get(layer, "png"), ANY_SIZE, LAYER_NAME, index, "png");
    file_entry file = field_file_named(field_get(layer, "ktx2"), ANY_SIZE, LAYER_NAME, index, "ktx2");
    size_t count = 4 * (size_t)t->width * t->height;
    if (file.bytes > 2 * count + 4096)
        manifest_refuse(m, file.name, "it is too large for %u x %u texels", t->width, t->height);
    const uint8_t *bytes = manifest_check(m, &png) ? manifest_load(m, &file, memory) : NULL;
    ktx2_image found;
    kiln_error fault;
    if (!bytes)
        return NULL;
    if (!ktx2_read((byte_span){bytes, file.bytes}, file.name, &found, &fault))
        manifest_refuse(m, file.name, "%s", fault.message);
    else if (found.format != TEXEL_RGBA16F || found.width != t->width || found.height != t->height || found.depth ||
             found.cube)
        manifest_refuse(m, file.name, "it is not an RGBA16F image of %u x %u texels", t->width, t->height);
    else if (!halves_are_sound(found.levels[0], count, true))
        manifest_refuse(m, file.name, "a texel is not finite");
    return m->failed ? NULL : found.levels[0];
}

static bool verify(manifest *m) {
    arena memory = {0};
    kiln_texture t = {0};
    bool ok = read_fields(m, &t, &memory);
    arena_release(&memory);
    for (uint32_t i = 0; ok && i < t.layer_count; i++) {
        arena one_layer = {0};
        ok = load_layer(m, &t, i, &one_layer) != NULL;
        arena_release(&one_layer);
    }
    return ok;
}

const artifact_kind texture_kind = {.name = "texture",
                                    .format = "shader_texture_",
                                    .key_field = "scene_hash",
                                    .files = {"texture-#.ktx2", "texture-#.png"},
                                    .verify = verify};

static bool load_layers(manifest *m, kiln_texture *t, arena *memory) {
    const uint16_t **layers = ARENA_NEW(memory, const uint16_t *, t->layer_count, m->err);
    for (uint32_t i = 0; layers && i < t->layer_count; i++)
        layers[i] = load_layer(m, t, i, memory);
    t->layers = layers;
    return layers != NULL;
}

kiln_texture *kiln_texture_open(const kiln_source *source, kiln_error *err) {
    arena memory = {0};
    manifest m;
    owned_texture *owned = manifest_open(&m, source, err) ? ARENA_NEW(&memory, owned_texture, 1, err) : NULL;
    bool ok = owned && read_fields(&m, &owned->texture, &memory) && load_layers(&m, &owned->texture, &memory);
    if (!manifest_close(&m) || !ok) {
        arena_release(&memory);
        return NULL;
    }
    owned->memory = memory;
    return &owned->texture;
}

void kiln_texture_free(kiln_texture *texture) {
    if (texture)
        arena_release(&((owned_texture *)texture)->memory);
}
