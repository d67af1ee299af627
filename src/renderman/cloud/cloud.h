/* Either kind of file behind one handle. */
#pragma once

#include "renderman/cloud/bricks.h"

struct kiln_cloud {
    arena memory;
    const char *path;
    int file;
    void *mapping;
    size_t size;
    kiln_cloud_info info;
    cloud_layout layout;
    point_cloud points; /* one of these two */
    brickmap bricks;
};

/* kiln_brickmap_make(), with the `home` of output_check(). */
bool brickmap_make(const char *cloud_path, const char *brickmap_path, const char *home,
                   const kiln_brickmap_options *options, kiln_error *err);

/* What one thread keeps between its lookups in one file. Starts zeroed. */
typedef struct cloud_cursor {
    point_cursor *points;
    brick_cursor *bricks;
} cloud_cursor;

void cloud_cursor_release(cloud_cursor *cursor);

/* As kiln_cloud_lookup(), but `found` is required. `row_length` is 0 unless the queries form a grid. */
bool cloud_lookup(const kiln_cloud *cloud, cloud_cursor *cursor, const kiln_cloud_query *queries, uint32_t count,
                  uint32_t row_length, float *values, bool *found, kiln_error *err);
