/* Triangles drawn in texture space, and padding around what they cover. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

/* How far from the origin a corner may lie, in texels. */
#define RASTER_REACH 131072.0f

typedef struct texel_box {
    uint32_t x, y, width, height;
} texel_box;

typedef struct raster_texel {
    uint32_t x, y;
    float weights[3]; /* of the corners, at the texel's centre */
    bool interior;    /* so far from every edge that no neighbour can reach it by a rounding error */
} raster_texel;

typedef void raster_visitor(void *context, const raster_texel *texel);

/* Visits, row by row, the texels of `box` whose centres (x + 0.5, y + 0.5) lie in a triangle given in texels, of
 * either winding. Triangles that share an edge or a corner visit each centre on it exactly once between them, and
 * nothing about a texel depends on `box`. Draws nothing and returns false when a corner is beyond RASTER_REACH. */
bool raster_triangle(const vec2 corners[3], texel_box box, raster_visitor *visit, void *context);

enum raster_coverage { RASTER_EMPTY, RASTER_COVERED, RASTER_PADDED };

typedef struct raster_image {
    uint32_t width, height; /* at most 2^32 - 1 texels in all */
    size_t texel_bytes;
    void *texels;
    uint8_t *coverage; /* a raster_coverage for each texel */
} raster_image;

/* Floods outward `steps` times: an empty texel copies the first of its left, right, upper and lower neighbours that
 * was filled before this step, and becomes RASTER_PADDED. */
bool raster_pad(const raster_image *image, uint32_t steps, kiln_error *err);
