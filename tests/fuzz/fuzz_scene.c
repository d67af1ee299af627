/* libFuzzer target: a scene file and, after form feeds, a.toml and b.toml, for it to include, place or take materials
 * from. They are read, and composed with a small mesh. */
#include "scene/stage/stage_lighting.h"
#include "scene/stage/stage_world.h"

#include <stdlib.h>

static const char MESH[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0]}],"
    "\"nodes\":[{\"name\":\"a\",\"mesh\":0,\"children\":[1]},{\"name\":\"b\",\"mesh\":0}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"material\":0}]}],\"materials\":[{\"name\":\"a\"}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":3,\"type\":\"VEC3\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":36}],\"buffers\":[{\"byteLength\":36,"
    "\"uri\":\"data:application/octet-stream;base64,AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAA\"}]}";

static char folder[] = "/tmp/kiln-fuzz-XXXXXX";

static void remove_folder(void) { folder_remove(folder, NULL); }

static const char *write_input(arena *memory, const char *name, const void *bytes, size_t size) {
    const char *path = path_join(memory, folder, name, NULL);
    if (!path || !file_write(path, bytes, size, NULL))
        abort();
    return path;
}

static bool has_quick_sky(const stage_sky *sky) {
    bool quick = sky->kind != STAGE_SKY_ANALYTIC && sky->room.width <= 128;
    for (uint32_t i = 0; i < sky->layer.count; i++)
        quick = quick && sky->layer.items[i].room.width <= 128;
    return quick;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena memory = {0};
    static bool has_folder;
    if (!has_folder) {
        has_folder = mkdtemp(folder) && atexit(remove_folder) == 0;
        write_input(&memory, "m.gltf", MESH, sizeof MESH - 1);
    }
    const char *const names[] = {"scene.toml", "a.toml", "b.toml"}, *paths[COUNT_OF(names)];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const uint8_t *end = memchr(data, '\f', size);
        size_t length = end ? (size_t)(end - data) : size;
        paths[i] = write_input(&memory, names[i], data, length);
        data += length + (end != NULL);
        size -= length + (end != NULL);
    }
    kiln_error err;
    const stage *s = stage_load(&memory, paths[0], (location){0}, folder, NULL, &err);
    if (s)
        world_free(stage_world(s, NULL, &err));
    if (s && (!s->settings.sky.source || has_quick_sky(&s->settings.sky)))
        stage_lighting(s, (const float[]){0, 12}, 2, &memory, &(lighting){0}, &err);
    arena_release(&memory);
    return 0;
}
