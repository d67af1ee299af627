/* A fuzzer's input as an artifact whose sizes and checksums all match, so that changes get past them. */
#pragma once

#include "fuzz_files.h"

#include "artifact/kinds.h"
#include "base/vec3.h"

enum { LARGEST_LISTED_FILE = 1 << 20 };

static inline fuzz_file *fuzz_find(fuzz_files *files, const char *folder, const char *name) {
    size_t length = strlen(folder);
    for (fuzz_file *file = files->items; file < files->items + files->count; file++)
        if (strncmp(file->name, folder, length) == 0 && strcmp(file->name + length, name) == 0)
            return file;
    return NULL;
}

/* Cuts or pads each file that is listed under `value` to its listed size, and lists its hash. */
static inline void sign_entries(fuzz_files *files, const char *folder, json_t *value) {
    const json_t *path = json_object_get(value, "path");
    const char *name = json_string_value(path ? path : json_object_get(value, "name"));
    size_t size = (size_t)json_integer_value(json_object_get(value, "bytes"));
    fuzz_file *file = name && json_object_get(value, "sha256") ? fuzz_find(files, folder, name) : NULL;
    if (file && size <= LARGEST_LISTED_FILE) {
        uint8_t *resized = arena_alloc(&files->memory, size, 1, NULL);
        file->bytes = (byte_span){memcpy(resized, file->bytes.data, MIN(size, file->bytes.size)), size};
        json_object_set_new(value, "sha256", json_string(digest_of(resized, size).hex));
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        sign_entries(files, folder, json_array_get(value, i));
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        sign_entries(files, folder, json_object_iter_value(member));
}

/* The length of what comes before `ending` in a name, or -1. */
static inline int folder_length(const char *name, const char *ending) {
    const char *slash = strrchr(name, '/'), *last = slash ? slash + 1 : name;
    return strcmp(last, ending) == 0 ? (int)(last - name) : -1;
}

static inline void sign_manifest(fuzz_files *files, fuzz_file *file) {
    int length = folder_length(file->name, MANIFEST_NAME);
    json_t *root = length < 0 ? NULL : json_loadb((const char *)file->bytes.data, file->bytes.size, 0, NULL);
    if (!root)
        return;
    sign_entries(files, arena_format(&files->memory, NULL, "%.*s", length, file->name), root);
    size_t size = json_dumpb(root, NULL, 0, JSON_COMPACT);
    char *text = arena_alloc(&files->memory, size, 1, NULL);
    file->bytes = (byte_span){(const uint8_t *)text, json_dumpb(root, text, size, JSON_COMPACT)};
    json_decref(root);
}

static inline bool supply_signed(void *user, const char *name, const void **bytes, size_t *size) {
    fuzz_files *files = user;
    int length = folder_length(name, CHECKSUM_NAME);
    const fuzz_file *file =
        length < 0 ? fuzz_find(files, "", name)
                   : fuzz_find(files, arena_format(&files->memory, NULL, "%.*s", length, name), MANIFEST_NAME);
    if (!file)
        return false;
    *bytes = length < 0 ? (const void *)file->bytes.data
                        : arena_text(&files->memory, digest_of(file->bytes.data, file->bytes.size).hex, NULL);
    *size = length < 0 ? file->bytes.size : strlen(*bytes);
    return true;
}

/* `use` opens the artifact as an app does, and returns whether it could. The verifier must agree with it, and a
 * refusal must give a reason. */
static inline int fuzz_artifact(const uint8_t *data, size_t size, const artifact_kind *kind,
                                bool (*use)(const kiln_source *source, kiln_error *err)) {
    fuzz_files files;
    fuzz_split(&files, data, size, MANIFEST_NAME);
    for (uint32_t i = 0; i < files.count; i++)
        sign_manifest(&files, &files.items[i]);
    kiln_source source = {.read = supply_signed, .user = &files};
    kiln_error err = {0};
    bool opens = use(&source, &err);
    fuzz_require(opens || err.message[0]);
    manifest m;
    bool verifies = manifest_open(&m, &source, &err) && kind->verify(&m);
    fuzz_require((manifest_close(&m) && verifies) == opens);
    arena_release(&files.memory);
    return 0;
}
