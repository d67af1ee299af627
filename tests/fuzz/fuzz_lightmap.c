/* libFuzzer target: a lightmap. One that opens is sampled. */
#include "support/fuzz_artifact.h"

#include <kiln/read.h>

static bool use(const kiln_source *source, kiln_error *err) {
    kiln_lightmap *map = kiln_lightmap_open(source, err);
    if (!map)
        return false;
    for (uint32_t i = 0; i < map->binding_count; i++) {
        const kiln_lightmap_binding *binding = kiln_lightmap_find(map, map->bindings[i].node);
        for (int k = 0; k < 8; k++) {
            float uv[2] = {(float)k / 5 - 0.2f, k == 7 ? NAN : 1 - (float)k / 5}, rgb[3];
            kiln_lightmap_sample(map, binding, uv, k % 2 ? (float[]){0, 1, 0} : NULL, 3.5f * (float)k, rgb);
            fuzz_require(isfinite(rgb[0] + rgb[1] + rgb[2] + kiln_lightmap_occlusion(map, binding, uv)));
        }
    }
    kiln_lightmap_free(map);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_artifact(data, size, &lightmap_kind, use); }
