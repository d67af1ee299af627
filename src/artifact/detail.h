/* The files of a detail atlas: a manifest, and three KTX2 files a page. */
#pragma once

#include "artifact/detail_layout.h"
#include "artifact/store.h"
#include "texel/ktx2.h"

#define DETAIL_FORMAT "detail-atlas"
#define DETAIL_PAGE_NAME "page-%03u-%s.ktx2"

typedef struct detail_map {
    const char *name, *format_name;
    texel_format compressed, plain;
    uint32_t channels; /* that carry its values */
} detail_map;

extern const detail_map DETAIL_MAPS[KILN_DETAIL_MAP_COUNT];

/* What the manifest says besides the layout. */
typedef struct detail_record {
    const kiln_detail *atlas; /* its textures are not used */
    digest key;
    uint32_t padding;
    const digest *part_keys;
    file_entry *files;                  /* [page * KILN_DETAIL_MAP_COUNT + map] */
    double psnr[KILN_DETAIL_MAP_COUNT]; /* infinite when nothing was lost */
} detail_record;

typedef struct detail_bytes {
    uint64_t compressed, decoded;
} detail_bytes;

/* Of `count` rectangles, in all maps and levels. */
detail_bytes detail_bytes_of(uint32_t width, uint32_t height, uint32_t count);
uint64_t detail_file_bytes(const detail_record *record);
/* NULL on failure, which store_commit() reports. */
json_t *detail_manifest(const detail_record *record);

/* Refuses a folder that holds anything besides a detail artifact's own files and hidden ones. */
bool detail_folder_is_alone(const char *folder, kiln_error *err);

/* The part of kiln_detail_open() for schema 1, whose full-tile maps are cropped and packed as they are read. */
bool detail_read_tiles(manifest *m, kiln_detail *atlas, arena *memory);
/* Sorts parts that were read, and refuses a number that is there twice. */
bool detail_order_parts(manifest *m, kiln_detail_part *parts, uint32_t count);
