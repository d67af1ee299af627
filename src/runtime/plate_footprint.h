/* The texels around a place on a plate. */
#pragma once

#include "artifact/plate.h"

typedef struct plate_footprint {
    size_t nearest, texels[4];
    float weights[4]; /* bilinear */
} plate_footprint;

/* A place off the plate, or not a number, takes the edge. */
static inline plate_footprint plate_footprint_at(const kiln_plate *plate, float x, float y) {
    x = clampf(x - 0.5f, 0, (float)(plate->width - 1));
    y = clampf(y - 0.5f, 0, (float)(plate->height - 1));
    uint32_t column = (uint32_t)x, row = (uint32_t)y;
    float across = x - (float)column, down = y - (float)row;
    size_t first = (size_t)row * plate->width + column;
    size_t right = column + 1 < plate->width, below = row + 1 < plate->height ? plate->width : 0;
    return (plate_footprint){first + (across >= 0.5f ? right : 0) + (down >= 0.5f ? below : 0),
                             {first, first + right, first + below, first + below + right},
                             {(1 - across) * (1 - down), across * (1 - down), (1 - across) * down, across * down}};
}
