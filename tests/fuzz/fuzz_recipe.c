/* libFuzzer target: a bake.toml with the libraries, models and skies beside it, read and composed. */
#include "scene/compose.h"
#include "support/fuzz_folder.h"

static void compose(const recipe *r, arena *memory) {
    kiln_error err;
    lighting light;
    world_free(compose_world(r, NULL, &err));
    bool is_quick = r->sky.room.width <= 128;
    if (!is_quick || !compose_lighting(r, &(recipe_sky){0}, r->anchors, r->emitter_layer.source, memory, &light, &err))
        return;
    for (const light_channel *c = light.channels; c < light.channels + light.channel_count; c++)
        if (!(fabsf(v3_length(c->sun_direction) - 1) < 1e-4f) || !isfinite(v3_sum(c->sky_tint)) ||
            v3_largest(v3_neg(v3_min(c->sun_irradiance, c->sky_tint))) > 0)
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_unpack(data, size, "bake.toml");
    arena memory = {0};
    kiln_error err = {0};
    const recipe *r = recipe_load(&memory, &(kiln_bake_desc){.scene = fuzz_folder}, &err);
    fuzz_require(r || err.message[0]);
    if (r && r->scene)
        compose(r, &memory);
    arena_release(&memory);
    return 0;
}
