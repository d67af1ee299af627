/* What the two file formats share: the header and the list of channels. Parts follow each other without alignment. */
#pragma once

#include "base/file_output.h"
#include "renderman/box.h"

#include <kiln/cloud.h>

enum { CLOUD_MOST_VALUES = 1024, CLOUD_MOST_HEADER_BYTES = 35 };

typedef struct cloud_layout {
    float camera_to_ndc[16]; /* of the baking camera; only viewers use it */
    uint32_t channel_count, value_count;
    kiln_cloud_channel channels[KILN_CLOUD_MOST_CHANNELS];
} cloud_layout;

/* Appends a channel and gives it its offset. */
bool layout_add(cloud_layout *layout, const char *name, kiln_channel_type type, uint32_t floats, kiln_error *err);
/* NULL when there is none of that name. */
const kiln_cloud_channel *layout_find(const cloud_layout *layout, const char *name);

/* Reads through a part of a file. After running past its end it gives zeros, and `short_of_data` is set. */
typedef struct byte_reader {
    const uint8_t *at, *end;
    bool short_of_data;
} byte_reader;

/* `into` may be NULL, to skip. */
void reader_take(byte_reader *from, void *into, size_t size);
uint32_t reader_u32(byte_reader *from);

static inline uint8_t *put_bytes(uint8_t *at, const void *bytes, size_t size) {
    return (uint8_t *)memcpy(at, bytes, size) + size;
}
static inline uint8_t *put_u32(uint8_t *at, uint32_t value) { return put_bytes(at, &value, sizeof value); }

extern const file_kind CLOUD_FILE, BRICKMAP_FILE;

bool header_read(byte_reader *from, const char *path, bool *is_brickmap, kiln_error *err);
size_t header_size(bool is_brickmap);
uint8_t *header_write(uint8_t *at, bool is_brickmap);

bool layout_read(byte_reader *from, const char *path, cloud_layout *layout, kiln_error *err);
size_t layout_size(const cloud_layout *layout);
uint8_t *layout_write(uint8_t *at, const cloud_layout *layout);
