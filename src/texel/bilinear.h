/* The four texels that a bilinear filter blends. */
#pragma once

#include "base/vec3.h"

typedef struct bilinear_taps {
    size_t texels[4]; /* row * width + column */
    float weights[4];
    size_t nearest; /* one of the four */
} bilinear_taps;

/* `place` is in texels from the image's corner. One that is off the image, or not a number, takes the edge. */
static inline bilinear_taps bilinear_at(vec2 place, uint32_t width, uint32_t height) {
    float x = clampf(place.x - 0.5f, 0, (float)(width - 1)), y = clampf(place.y - 0.5f, 0, (float)(height - 1));
    uint32_t column = (uint32_t)x, row = (uint32_t)y;
    size_t first = (size_t)row * width + column, right = column + 1 < width, below = row + 1 < height ? width : 0;
    float across = x - (float)column, down = y - (float)row;
    return (bilinear_taps){{first, first + right, first + below, first + below + right},
                           {(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down},
                           first + (across >= 0.5f ? right : 0) + (down >= 0.5f ? below : 0)};
}
