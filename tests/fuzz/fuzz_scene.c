/* libFuzzer target: a scene file with the files that it includes, places or takes materials from, read and composed. */
#include "scene/scene_file/lighting.h"
#include "scene/scene_file/world.h"
#include "support/fuzz_folder.h"

static bool has_quick_sky(const scene_file_sky *sky) {
    bool quick = sky->kind != SCENE_FILE_SKY_ANALYTIC && sky->room.width <= 128;
    for (uint32_t i = 0; i < sky->layer.count; i++)
        quick = quick && sky->layer.items[i].room.width <= 128;
    return quick;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    arena memory = {0};
    kiln_error err = {0};
    fuzz_path path = fuzz_unpack(data, size, "main.scene.toml");
    const scene_file *s = scene_file_load(&memory, path.text, (location){0}, fuzz_folder, NULL, &err);
    fuzz_require(s || err.message[0]);
    if (s)
        world_free(scene_file_world(s, NULL, &err));
    if (s && (!s->settings.sky.source || has_quick_sky(&s->settings.sky)))
        scene_file_lighting(s, (const float[]){0, 12}, 2, &memory, &(lighting){0}, &err);
    arena_release(&memory);
    return 0;
}
