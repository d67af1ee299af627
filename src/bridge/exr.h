/* OpenEXR files in memory. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

#include "base/file.h"

/* The size of the first part's data window. */
bool exr_measure(byte_span file, int64_t *width, int64_t *height, kiln_error *err);
/* Fills that many RGBA pixels from the channels R, G, B and A, or Y and A, of the first layer that has them. */
bool exr_read(byte_span file, float *rgba, uint32_t *channels, kiln_error *err);

typedef struct exr_pixels {
    uint32_t width, height, channels;
    bool halves;
    const void *samples;
} exr_pixels;

bool exr_write(arena *memory, const exr_pixels *pixels, byte_span *file, kiln_error *err);

#ifdef __cplusplus
}
#endif
