/* libFuzzer target: a shader's texture. One that opens is sampled. */
#include "support/fuzz_artifact.h"

#include <kiln/read.h>

static bool use(const kiln_source *source, kiln_error *err) {
    kiln_texture *texture = kiln_texture_open(source, err);
    if (!texture)
        return false;
    for (int i = 0; i < 8; i++) {
        float rgba[4];
        kiln_texture_sample(texture, (float)i / 5 - 0.2f, i == 7 ? NAN : 1 - (float)i / 5, 3.5f * (float)i, rgba);
        fuzz_require(isfinite(rgba[0] + rgba[1] + rgba[2] + rgba[3]));
    }
    kiln_texture_free(texture);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) { return fuzz_artifact(data, size, &texture_kind, use); }
