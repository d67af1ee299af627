/* libFuzzer target: a bake.toml and, after a form feed, its library.toml, read and composed with a small scene. */
#include "scene/compose.h"

#include <stdlib.h>

static const char SCENE[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0,2]}],"
    "\"nodes\":[{\"name\":\"a\",\"mesh\":0,\"children\":[1]},{\"name\":\"b\",\"mesh\":0},{\"name\":\"c\"}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"material\":0},{\"attributes\":{\"POSITION\":0}}]}]"
    ","
    "\"materials\":[{\"name\":\"a.001\",\"alphaMode\":\"MASK\"}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],\"buffers\":[{\"byteLength\":36,"
    "\"uri\":\"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA\"}]}";

static char folder[] = "/tmp/kiln-fuzz-XXXXXX";

static void remove_folder(void) { folder_remove(folder, NULL); }

static void write_input(arena *memory, const char *name, const void *bytes, size_t size) {
    if (!file_write(path_join(memory, folder, name, NULL), bytes, size, NULL))
        abort();
}

static void compose(const recipe *r, arena *memory) {
    kiln_error err;
    lighting light;
    world_free(compose_world(r, NULL, &err));
    bool is_quick = r->sky.room.width <= 128;
    if (!is_quick ||
        !compose_lighting(r, r->anchors.items, r->anchors.count, r->emitter_layer.source, memory, &light, &err))
        return;
    for (const light_channel *c = light.channels; c < light.channels + light.channel_count; c++)
        if (!(fabsf(v3_length(c->sun_direction) - 1) < 1e-4f) || !isfinite(v3_sum(c->sky_tint)) ||
            v3_largest(v3_neg(v3_min(c->sun_irradiance, c->sky_tint))) > 0)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena memory = {0};
    static bool has_folder;
    if (!has_folder) {
        has_folder = mkdtemp(folder) && atexit(remove_folder) == 0;
        write_input(&memory, "scene.gltf", SCENE, sizeof SCENE - 1);
    }
    const uint8_t *split = memchr(data, '\f', size), *library = split ? split + 1 : data + size;
    write_input(&memory, "bake.toml", data, split ? (size_t)(split - data) : size);
    write_input(&memory, "library.toml", library, (size_t)(data + size - library));
    kiln_error err;
    const recipe *r = recipe_load(&memory, &(kiln_bake_desc){.scene = folder}, &err);
    if (r)
        compose(r, &memory);
    arena_release(&memory);
    return 0;
}
