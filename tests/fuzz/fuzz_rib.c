/* libFuzzer target: a RIB file, with the shaders, archives, textures and clouds beside it. */
#include "support/fuzz_render.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    return fuzz_render(fuzz_unpack(data, size, "scene.rib"));
}
