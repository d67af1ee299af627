#include "support/gltf_draft.h"

#include "image/image.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

gltf_draft draft;

static json_t *child(json_t *parent, const char *key, json_t *replacement) {
    size_t index = strtoul(key, NULL, 10);
    if (replacement && json_is_object(parent))
        json_object_set_new(parent, key, replacement);
    else if (replacement && index < json_array_size(parent))
        json_array_set_new(parent, index, replacement);
    else if (replacement)
        json_array_append_new(parent, replacement);
    return json_is_object(parent) ? json_object_get(parent, key) : json_array_get(parent, index);
}

void draft_set(const char *path, const char *format, ...) {
    char text[2048], *rest = arena_text(test_memory(), path, NULL);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (char *quote = text; (quote = strchr(quote, '\'')) != NULL;)
        *quote = '"';
    json_t *at = draft.document, *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!value)
        fail_msg("not JSON: %s", text);
    const char *key = strsep(&rest, ".");
    for (; rest; key = strsep(&rest, ".")) {
        json_t *next = child(at, key, NULL);
        at = next ? next : child(at, key, isdigit((unsigned char)rest[0]) ? json_array() : json_object());
    }
    assert_non_null(child(at, key, value));
}

/* The path of the element that `list` gets next. */
static const char *next_in(const char *list, const char *referrer, uint32_t *index) {
    *index = (uint32_t)json_array_size(json_object_get(draft.document, list));
    if (referrer)
        draft_set(referrer, "%u", *index);
    return arena_format(test_memory(), NULL, "%s.%u", list, *index);
}

uint32_t draft_view(const char *path, const void *bytes, size_t size) {
    uint32_t index;
    assert_true(draft.size + size + 3 < sizeof draft.bytes);
    draft_set(next_in("bufferViews", path, &index), "{'buffer':0,'byteOffset':%zu,'byteLength':%zu}", draft.size, size);
    memcpy(draft.bytes + draft.size, bytes, size);
    draft.size += (size + 3) & ~(size_t)3;
    draft_set("buffers.0.byteLength", "%zu", draft.size);
    return index;
}

uint32_t draft_accessor(const char *path, const void *bytes, size_t size, int type, const char *shape, uint32_t count) {
    uint32_t index, view = draft_view(NULL, bytes, size);
    draft_set(next_in("accessors", path, &index), "{'bufferView':%u,'componentType':%d,'type':'%s','count':%u}", view,
              type, shape, count);
    return index;
}

void draft_texture(const char *path) {
    byte_span png;
    uint32_t source, index;
    assert_true(image_encode_png(test_memory(), &(image_pixels){1, 1, 1, IMAGE_U8, "x"}, &png, NULL));
    draft_set(next_in("images", NULL, &source), "{'bufferView':%u}", draft_view(NULL, png.data, png.size));
    const char *referrer = arena_format(test_memory(), NULL, "%s.index", path);
    draft_set(next_in("textures", referrer, &index), "{'source':%u}", source);
}

void draft_triangle(void) {
    model_free(draft.loaded);
    json_decref(draft.document);
    draft = (gltf_draft){.folder = draft.folder ? draft.folder : test_folder(), .document = json_object()};
    draft_set("asset.version", "'2.0'");
    draft_set("scenes.0.nodes", "[0]");
    draft_set("nodes.0.mesh", "0");
    DRAFT_FLOATS(ATTRIBUTES ".POSITION", "VEC3", 3, 0, 0, 0, 1, 0, 0, 0, 1, 0);
    draft_accessor(PRIMITIVE ".indices", (uint16_t[]){0, 1, 2}, 6, 5123, "SCALAR", 3);
}

byte_span draft_glb(void) {
    uint32_t text_size = (uint32_t)json_dumpb(draft.document, NULL, 0, JSON_COMPACT), padded = (text_size + 3) & ~3u;
    uint32_t size = 28 + padded + (uint32_t)draft.size;
    uint8_t *file = arena_alloc(test_memory(), size, 1, NULL);
    memcpy(file, (uint32_t[]){0x46546c67, 2, size, padded, 0x4e4f534a}, 20);
    json_dumpb(draft.document, memset(file + 20, ' ', padded), text_size, JSON_COMPACT);
    memcpy(file + 20 + padded, (uint32_t[]){(uint32_t)draft.size, 0x004e4942}, 8);
    memcpy(file + 28 + padded, draft.bytes, draft.size);
    return (byte_span){file, size};
}

static void keep_warning(void *user, kiln_message_kind kind, const char *text) {
    (void)user, (void)kind;
    size_t used = strlen(draft.warnings);
    snprintf(draft.warnings + used, sizeof draft.warnings - used, "%s\n", text);
}

model *draft_load_bytes(const char *name, byte_span file) {
    const char *path = path_join(test_memory(), draft.folder, name, NULL);
    remove(path); /* replacing a file by renaming makes some file systems flush it */
    assert_true(file_write(path, file.data, file.size, NULL));
    model_free(draft.loaded);
    draft.err = (kiln_error){0};
    draft.warnings[0] = 0;
    return draft.loaded = model_load(path, NULL, &(kiln_callbacks){.message = keep_warning}, &draft.err);
}

model *draft_try(void) { return draft_load_bytes("draft.glb", draft_glb()); }

const model *draft_load(void) {
    assert_ok(draft_try(), draft.err);
    return draft.loaded;
}
