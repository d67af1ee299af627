/* KTX2 files without supercompression: one 2D image, cube or 3D image, with its mip levels. */
#pragma once

#include "base/file.h"
#include "texel/format.h"

enum { KTX2_MAX_LEVELS = 16, KTX2_MAX_SIDE = 1 << (KTX2_MAX_LEVELS - 1) };

typedef struct ktx2_image {
    texel_format format;
    uint32_t width, height;
    uint32_t depth; /* 0 unless it is 3D */
    bool cube;
    uint32_t level_count;
    /* Largest first. A level holds its faces (+X, -X, +Y, -Y, +Z, -Z) or slices in turn, each from its top row. */
    const void *levels[KTX2_MAX_LEVELS];
} ktx2_image;

/* With all of its faces or slices. */
size_t ktx2_level_bytes(const ktx2_image *image, uint32_t level);

bool ktx2_write(arena *memory, const ktx2_image *image, byte_span *file, kiln_error *err);
/* Checks the whole layout; `image` then points into `file`. An error names `name` as its file. */
bool ktx2_read(byte_span file, const char *name, ktx2_image *image, kiln_error *err);
