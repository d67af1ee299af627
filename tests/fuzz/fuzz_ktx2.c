/* libFuzzer target: a KTX2 file. What is accepted must decode, and must be written back as it was. */
#include "texel/bc_decode.h"
#include "texel/ktx2.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ktx2_image image, again;
    if (!ktx2_read((byte_span){data, size}, "input", &image, NULL))
        return 0;
    arena memory = {0};
    byte_span written;
    if (!ktx2_write(&memory, &image, &written, NULL) || !ktx2_read(written, "output", &again, NULL))
        abort();
    for (uint32_t level = 0; level < image.level_count; level++) {
        if (memcmp(image.levels[level], again.levels[level], ktx2_level_bytes(&image, level)) != 0)
            abort();
        uint32_t width = mip_side(image.width, level), height = mip_side(image.height, level);
        if (texel_is_compressed(image.format))
            bc_decode(image.format, image.levels[level], width, height,
                      arena_alloc(&memory, (size_t)width * height, 4, NULL));
    }
    arena_release(&memory);
    return 0;
}
