/* libFuzzer target: a detail atlas, of any schema. One that opens is decoded and sampled. */
#include "support/fuzz_artifact.h"
#include "texel/format.h"

#include <kiln/read.h>

static bool use(const kiln_source *source, kiln_error *err) {
    kiln_detail *atlas = kiln_detail_open(source, err);
    if (!atlas)
        return false;
    for (uint32_t level = 0; level < atlas->level_count; level++) {
        uint8_t *rgba = calloc((size_t)mip_side(atlas->width, level) * mip_side(atlas->height, level), 4);
        for (int map = 0; map < KILN_DETAIL_MAP_COUNT; map++)
            kiln_detail_decode(atlas, atlas->page_count - 1, map, level, rgba);
        free(rgba);
        for (uint32_t i = 0; i < atlas->part_count; i++)
            for (int corner = 0; corner < 3; corner++) {
                const float uv[2] = {(float)corner - 0.6f, (float)corner - 0.7f};
                kiln_detail_sample(atlas, kiln_detail_find(atlas, atlas->parts[i].number), uv, (float)level + 0.5f);
            }
    }
    kiln_detail_free(atlas);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_artifact(data, size, &detail_kind, use); }
