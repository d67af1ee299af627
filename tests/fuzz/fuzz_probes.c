/* libFuzzer target: a probe manifest and, after a zero byte, the bytes that each of its files begins with. Checksums
 * are made to match, so that the fuzzer gets past them. Whatever opens is then sampled. */
#include "artifact/probe_format.h"

#include <stdlib.h>

enum { LARGEST_FILE = 1 << 16 };

typedef struct fuzzed_folder {
    json_t *root;
    char *manifest;
    digest checksum;
    byte_span filling;
    uint8_t file[LARGEST_FILE];
} fuzzed_folder;

/* The filling, padded with zeros to the listed length, under the magic that the name calls for. */
static size_t make_file(fuzzed_folder *f, const json_t *entry) {
    const char *name = json_string_value(json_object_get(entry, "path"));
    size_t size = (size_t)json_integer_value(json_object_get(entry, "bytes")) % LARGEST_FILE;
    memset(f->file, 0, size);
    memcpy(f->file, f->filling.data, MIN(size, f->filling.size));
    if (name && (name[0] == 'd' || name[0] == 'h')) {
        memcpy(f->file, name[0] == 'd' ? DISTANCES_MAGIC : HARMONICS_MAGIC, 8);
        f->file[8] = 1;
    }
    return size;
}

/* Signs every file entry under `value`, and returns the first whose path is `name`. */
static const json_t *sign_entries(fuzzed_folder *f, json_t *value, const char *name) {
    const char *path = json_string_value(json_object_get(value, "path"));
    if (path && !name) {
        digest hash = digest_of(f->file, make_file(f, value));
        json_object_set_new(value, "sha256", json_string(hash.hex));
    }
    const json_t *found = path && name && strcmp(path, name) == 0 ? value : NULL;
    for (size_t i = 0; !found && i < json_array_size(value); i++)
        found = sign_entries(f, json_array_get(value, i), name);
    for (void *at = json_object_iter(value); !found && at; at = json_object_iter_next(value, at))
        found = sign_entries(f, json_object_iter_value(at), name);
    return found;
}

static bool supply(void *user, const char *name, const void **bytes, size_t *size) {
    fuzzed_folder *f = user;
    if (strcmp(name, MANIFEST_NAME) == 0 || strcmp(name, CHECKSUM_NAME) == 0) {
        *bytes = strcmp(name, MANIFEST_NAME) == 0 ? f->manifest : f->checksum.hex;
        *size = strlen(*bytes);
        return true;
    }
    const json_t *entry = sign_entries(f, f->root, name);
    *bytes = f->file;
    *size = entry ? make_file(f, entry) : 0;
    return entry != NULL;
}

static void sample_around(const kiln_probes *volume) {
    kiln_probe_lighting lighting = {volume, .emitter_scale = 1};
    for (int i = 0; i < 64; i++) {
        float at[3], rgb[3];
        for (int axis = 0; axis < 3; axis++)
            at[axis] = mixf(volume->grid.min[axis], volume->grid.max[axis], (float)(i >> 2 * axis & 3) / 3);
        if (kiln_probes_sample(&lighting, at, (float[]){1, -2, (float)(i % 5 - 2)}, (float)i / 2, rgb) &&
            !isfinite(rgb[0] + rgb[1] + rgb[2]))
            abort();
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static fuzzed_folder f;
    size_t text_size = strnlen((const char *)data, size), skipped = MIN(text_size + 1, size);
    f.filling = (byte_span){data + skipped, size - skipped};
    f.root = json_loadb((const char *)data, text_size, 0, NULL);
    sign_entries(&f, f.root, NULL);
    f.manifest = f.root ? json_dumps(f.root, JSON_COMPACT) : strndup((const char *)data, text_size);
    f.checksum = digest_of(f.manifest, strlen(f.manifest));
    kiln_source source = {.read = supply, .user = &f};
    kiln_error err;
    kiln_probes *volume = kiln_probes_open(&source, &err);
    if (volume)
        sample_around(volume);
    manifest m;
    bool verifies = manifest_open(&m, &source, &err) && probes_kind.verify(&m);
    manifest_close(&m);
    if (verifies != (volume != NULL))
        abort();
    kiln_probes_free(volume);
    json_decref(f.root);
    free(f.manifest);
    return 0;
}
