#include "image/half_png.h"

#include "base/half.h"
#include "base/srgb.h"

enum { HALF_ONE = 0x3c00 };

bool half_png_encode(arena *memory, const image_pixels *pixels, byte_span *file, kiln_error *err) {
    uint8_t codes[2][HALF_ONE + 1]; /* for colour, and for alpha */
    for (uint32_t half = 0; half <= HALF_ONE; half++) {
        float value = half_to_float((uint16_t)half);
        codes[0][half] = (uint8_t)lroundf(255 * (pixels->linear ? value : srgb_from_linear(value)));
        codes[1][half] = (uint8_t)lroundf(255 * value);
    }
    size_t count = 4 * (size_t)pixels->width * pixels->height;
    const uint16_t *halves = pixels->samples;
    uint8_t *bytes = ARENA_NEW(memory, uint8_t, count, err);
    for (size_t i = 0; bytes && i < count; i++)
        bytes[i] = codes[i % 4 == 3][halves[i] & HALF_SIGN ? 0 : MIN(halves[i], HALF_ONE)];
    image_pixels coded = *pixels;
    coded.sample = IMAGE_U8, coded.samples = bytes;
    return bytes && image_encode_png(memory, &coded, file, err);
}
