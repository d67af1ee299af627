/* libFuzzer target: an image file of any format. */
#include "image/image.h"

#include <stdlib.h>

enum { MOST_PIXELS = 1 << 18 }; /* keeps each run quick */

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    byte_span file = {data, size};
    uint32_t width, height;
    if (!image_measure(file, "image", &width, &height, NULL) || width * height > MOST_PIXELS)
        return 0;
    arena memory = {0};
    image bytes;
    image_float floats;
    if ((image_decode(&memory, file, "image", &bytes, NULL) && (bytes.width != width || bytes.height != height)) ||
        (image_decode_float(&memory, file, "image", &floats, NULL) &&
         (floats.width != width || floats.height != height)))
        abort();
    arena_release(&memory);
    return 0;
}
