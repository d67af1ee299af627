#include "artifact/kinds.h"

#define LIST_KIND(name) &name##_kind,
static const artifact_kind *const kinds[] = {ARTIFACT_KINDS(LIST_KIND)};

static bool begins_with(const char *text, const char *start) { return start && !strncmp(text, start, strlen(start)); }

const artifact_kind *artifact_kind_of(const json_t *root) {
    const char *format = json_string_value(json_object_get(root, "format"));
    for (size_t i = 0; root && i < COUNT_OF(kinds); i++) {
        const artifact_kind *kind = kinds[i];
        if (format ? begins_with(format, kind->format) || begins_with(format, kind->other_format)
                   : kind->recognises && kind->recognises(root))
            return kind;
    }
    return NULL;
}

const artifact_kind *artifact_kind_named(const char *name) {
    for (size_t i = 0; name && i < COUNT_OF(kinds); i++)
        if (strcmp(kinds[i]->name, name) == 0)
            return kinds[i];
    return NULL;
}

static bool matches(const char *pattern, const char *name) {
    for (; *pattern; pattern++) {
        size_t length = *pattern == '#' ? strspn(name, "0123456789") : *pattern == *name;
        if (!length)
            return false;
        name += length;
    }
    return !*name;
}

static bool lists_file(json_t *value, const char *name) {
    const json_t *path = json_object_get(value, "path");
    if (path || json_object_get(value, "sha256")) {
        const char *listed = json_string_value(path ? path : json_object_get(value, "name"));
        return listed && strcmp(listed, name) == 0;
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        if (lists_file(json_array_get(value, i), name))
            return true;
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        if (lists_file(json_object_iter_value(member), name))
            return true;
    return false;
}

static double listed_bytes(json_t *value) {
    double bytes = json_object_get(value, "sha256") ? json_number_value(json_object_get(value, "bytes")) : 0;
    for (size_t i = 0; i < json_array_size(value); i++)
        bytes += listed_bytes(json_array_get(value, i));
    for (void *member = json_object_iter(value); member; member = json_object_iter_next(value, member))
        bytes += listed_bytes(json_object_iter_value(member));
    return bytes;
}

double artifact_bytes(const char *folder) {
    json_t *root = artifact_peek(folder);
    double bytes = listed_bytes(root);
    json_decref(root);
    return bytes;
}

static bool is_manifest(const char *name) { return !strcmp(name, MANIFEST_NAME) || !strcmp(name, CHECKSUM_NAME); }

bool artifact_owns(json_t *root, const char *name) { return is_manifest(name) || lists_file(root, name); }

bool artifact_could_own(const artifact_kind *kind, const char *name) {
    for (size_t i = 0; i < COUNT_OF(kind->files) && kind->files[i]; i++)
        if (matches(kind->files[i], name))
            return true;
    return is_manifest(name);
}

bool artifact_read_manifest(const char *folder, json_t **root, kiln_error *err) {
    arena scratch = {0};
    byte_span text;
    kiln_error fault = {0};
    json_error_t syntax = {0};
    const char *path = path_join(&scratch, folder, MANIFEST_NAME, &fault);
    *root = path && path_exists(path) && file_read(&scratch, path, LARGEST_MANIFEST, &text, &fault)
                ? json_loadb((const char *)text.data, text.size, 0, &syntax)
                : NULL;
    arena_release(&scratch);
    if (json_error_code(&syntax) == json_error_out_of_memory)
        fail(&fault, KILN_OUT_OF_MEMORY, "out of memory");
    bool ok = fault.status == KILN_OK || fault.status == KILN_BAD_INPUT;
    if (!ok && err)
        *err = fault;
    return ok;
}

json_t *artifact_peek(const char *folder) {
    json_t *root;
    artifact_read_manifest(folder, &root, NULL);
    return root;
}

const artifact_kind *artifact_identify(const char *folder, digest *key) {
    json_t *root = artifact_peek(folder);
    const artifact_kind *kind = artifact_kind_of(root);
    const char *text = kind ? json_string_value(json_object_get(root, kind->key_field)) : NULL;
    *key = (digest){0};
    if (text && strlen(text) < sizeof key->hex)
        memcpy(key->hex, text, strlen(text));
    json_decref(root);
    return kind;
}

bool artifact_verify(const artifact_kind *kind, const char *folder, uint64_t *checked_bytes, kiln_error *err) {
    manifest m;
    bool opened = manifest_open(&m, &(kiln_source){.folder = folder}, err);
    if (opened && !kind)
        field_refuse(manifest_get(&m, "format"), "not a format that this version of Kiln reads");
    bool ok = opened && kind && kind->verify(&m);
    if (checked_bytes)
        *checked_bytes = m.checked_bytes;
    return manifest_close(&m) && ok;
}
