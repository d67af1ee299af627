/* Detail atlases: procedural layers baked into base colour, normal and roughness maps. */
#ifndef KILN_READ_DETAIL_H
#define KILN_READ_DETAIL_H

#include <kiln/read/source.h>

typedef enum kiln_detail_map {
    KILN_DETAIL_BASE,      /* sRGB */
    KILN_DETAIL_NORMAL,    /* x and y in the tangent frame of TEXCOORD_0, as n / 2 + 1 / 2 */
    KILN_DETAIL_ROUGHNESS, /* perceptual, in red */
    KILN_DETAIL_MAP_COUNT
} kiln_detail_map;

enum { KILN_DETAIL_MOST_LEVELS = 16 };

/* One map of one page, ready to upload. The first row is at v = 0, as in glTF. */
typedef struct kiln_detail_texture {
    uint32_t vk_format; /* by map: BC7 sRGB (146), BC5 (141) and BC4 (139), or RGBA8 (43 for sRGB, and 37) */
    const uint8_t *levels[KILN_DETAIL_MOST_LEVELS];
    size_t level_bytes[KILN_DETAIL_MOST_LEVELS];
} kiln_detail_texture;

typedef struct kiln_detail_box {
    uint32_t x, y, width, height;
} kiln_detail_box;

/* One primitive of one node. It is found on its page at uv * scale + offset. */
typedef struct kiln_detail_part {
    uint32_t number; /* among all of the scene's primitives, depth first */
    const char *node;
    uint32_t uv_set;      /* 0 for TEXCOORD_0, 1 for TEXCOORD_1 */
    uint32_t size;        /* texels across the unit square of its UVs */
    kiln_detail_box crop; /* the texels of that square that were kept */
    uint32_t page, at[2]; /* where the crop's first texel lies */
    float scale[2], offset[2];
} kiln_detail_part;

/* An atlas, checked. It is read-only, so any number of threads may sample it. */
typedef struct kiln_detail {
    uint32_t schema_version;
    uint32_t width, height, level_count, page_count;
    const kiln_detail_texture *textures; /* [page * KILN_DETAIL_MAP_COUNT + map] */
    uint32_t part_count;
    const kiln_detail_part *parts; /* in order of number */
} kiln_detail;

typedef struct kiln_detail_surface {
    float base[3];   /* linear */
    float normal[3]; /* of unit length, along the tangent, the bitangent and the surface's normal */
    float roughness;
} kiln_detail_surface;

/* Reads schema 1, 2 or 3 and checks every byte. Keeps nothing of `source`. On failure, returns NULL and fills `err`. */
KILN_API kiln_detail *kiln_detail_open(const kiln_source *source, kiln_error *err);
KILN_API void kiln_detail_free(kiln_detail *atlas);

/* The part with that number, or NULL when it was not baked. */
KILN_API const kiln_detail_part *kiln_detail_find(const kiln_detail *atlas, uint32_t number);

/* For a device without BC formats: writes one level, whose sides are max(side >> level, 1), as 4 bytes a texel. A
 * normal gets its z in blue. `page` and `level` must exist. */
KILN_API void kiln_detail_decode(const kiln_detail *atlas, uint32_t page, kiln_detail_map map, uint32_t level,
                                 uint8_t *rgba);

/* Filters trilinearly at the part's own UVs, without leaving its crop. `level` is the log2 of the texels that a pixel
 * spans, and is clamped to the levels that there are. */
KILN_API kiln_detail_surface kiln_detail_sample(const kiln_detail *atlas, const kiln_detail_part *part,
                                                const float uv[2], float level);

#endif
