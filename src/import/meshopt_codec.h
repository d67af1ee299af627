/* What KHR_meshopt_compression adds to EXT_meshopt_compression, and meshoptimizer 0.18 therefore lacks. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MESHOPT_ATTRIBUTES_V1 = 0xa1 }; /* the stream's first byte */

/* Decodes `count` elements from a version 1 stream. `stride` is a multiple of 4, from 4 to 256.
 * False if the stream is damaged. */
bool meshopt_attributes_v1(uint8_t *elements, size_t count, size_t stride, const uint8_t *stream, size_t size);

/* Turns YCoCg and alpha into normalized RGBA, in place. `stride` is 4 or 8. */
void meshopt_color_filter(void *elements, size_t count, size_t stride);
