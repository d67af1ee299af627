/* libFuzzer target: a lightmap's manifest and, after a zero byte, bytes that are laid over a sound 16 x 16 image.
 * Sizes and checksums are made to match, so that the fuzzer gets past them. Whatever opens is then sampled. */
#include "artifact/lightmap.h"
#include "texel/ktx2.h"

#include <stdlib.h>

typedef struct fuzzed_folder {
    char *manifest;
    digest checksum;
    byte_span image;
} fuzzed_folder;

static const uint8_t MODEL[] = "glTF\2\0\0\0\15\0\0\0";

static bool supply(void *user, const char *name, const void **bytes, size_t *size) {
    const fuzzed_folder *f = user;
    const char *text = strcmp(name, MANIFEST_NAME) == 0   ? f->manifest
                       : strcmp(name, CHECKSUM_NAME) == 0 ? f->checksum.hex
                                                          : NULL;
    byte_span file = strstr(name, ".glb") ? (byte_span){MODEL, sizeof MODEL} : f->image;
    *bytes = text ? (const void *)text : file.data;
    *size = text ? strlen(text) : file.size;
    return true;
}

static void sign(json_t *entry, byte_span file) {
    digest hash = digest_of(file.data, file.size);
    json_object_set_new(entry, "bytes", json_integer((json_int_t)file.size));
    json_object_set_new(entry, "sha256", json_string(hash.hex));
}

static void sample_all(const kiln_lightmap *map) {
    for (uint32_t i = 0; i < map->binding_count; i++) {
        const kiln_lightmap_binding *binding = kiln_lightmap_find(map, map->bindings[i].node);
        for (int k = 0; k < 8; k++) {
            float uv[2] = {(float)k / 5 - 0.2f, k == 7 ? NAN : 1 - (float)k / 5}, rgb[3];
            kiln_lightmap_sample(map, binding, uv, k % 2 ? (float[]){0, 1, 0} : NULL, 3.5f * (float)k, rgb);
            if (!isfinite(rgb[0] + rgb[1] + rgb[2] + kiln_lightmap_occlusion(map, binding, uv)))
                abort();
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const uint16_t BLACK[16 * 16 * 4];
    arena memory = {0};
    fuzzed_folder f;
    if (!ktx2_write(&memory, &(ktx2_image){TEXEL_RGBA16F, 16, 16, .level_count = 1, .levels = {BLACK}}, &f.image, NULL))
        abort();
    size_t text_size = strnlen((const char *)data, size);
    for (size_t i = 0; text_size + 1 + i < size && i < f.image.size; i++)
        ((uint8_t *)f.image.data)[i] ^= data[text_size + 1 + i];
    json_t *root = json_loadb((const char *)data, text_size, 0, NULL), *files = json_object_get(root, "files");
    sign(json_object_get(root, "model"), (byte_span){MODEL, sizeof MODEL});
    for (size_t i = 0; i < json_array_size(files); i++)
        sign(json_array_get(files, i), f.image);
    f.manifest = root ? json_dumps(root, JSON_COMPACT) : strndup((const char *)data, text_size);
    f.checksum = digest_of(f.manifest, strlen(f.manifest));
    kiln_error err;
    kiln_lightmap *map = kiln_lightmap_open(&(kiln_source){.read = supply, .user = &f}, &err);
    if (map)
        sample_all(map);
    kiln_lightmap_free(map);
    json_decref(root);
    free(f.manifest);
    arena_release(&memory);
    return 0;
}
