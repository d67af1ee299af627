/* Point clouds and brickmaps in Pixie's file formats. Link with libkiln. */
#ifndef KILN_CLOUD_H
#define KILN_CLOUD_H

#include <kiln/common.h>

enum { KILN_CLOUD_MOST_CHANNELS = 32, KILN_CLOUD_MOST_POINTS = 1 << 26 };

typedef enum kiln_channel_type {
    KILN_CHANNEL_FLOAT,
    KILN_CHANNEL_COLOR,
    KILN_CHANNEL_VECTOR,
    KILN_CHANNEL_NORMAL,
    KILN_CHANNEL_POINT,
    KILN_CHANNEL_MATRIX
} kiln_channel_type;

/* A point's values are its channels' floats, one channel after the other. */
typedef struct kiln_cloud_channel {
    char name[64];
    kiln_channel_type type;
    uint32_t floats; /* 1 for a float, 3 for a colour, more for an array */
    uint32_t offset; /* among a point's values; writing works it out */
} kiln_cloud_channel;

typedef struct kiln_cloud_desc {
    const kiln_cloud_channel *channels;
    uint32_t channel_count, point_count;
    const float *positions; /* three for each point */
    const float *normals;   /* three for each point, or NULL for points that face every way */
    const float *radii;     /* about the distance between neighbours; a point reaches 2.5 times as far */
    const float *values;
} kiln_cloud_desc;

/* Creates a point cloud file, or replaces one; a file of any other kind is refused. Equal points give equal bytes. */
KILN_API bool kiln_cloud_write(const char *path, const kiln_cloud_desc *desc, kiln_error *err);

typedef struct kiln_brickmap_options {
    float max_error;    /* a brick whose deviation over its mean is less than this is left to its parent */
    float radius_scale; /* multiplies each point's radius */
    uint32_t max_depth; /* 0 to 15; depth d has 8 * 2^d voxels a side */
} kiln_brickmap_options;

KILN_API kiln_brickmap_options kiln_brickmap_defaults(void);
/* Makes a brickmap file from a point cloud file, and replaces no file of another kind. `options` may be NULL. */
KILN_API bool kiln_brickmap_make(const char *cloud_path, const char *brickmap_path,
                                 const kiln_brickmap_options *options, kiln_error *err);

/* An open point cloud or brickmap. The file may be replaced, but not rewritten in place, until it is closed. */
typedef struct kiln_cloud kiln_cloud;

/* Tells the two kinds apart by their contents. NULL on failure. */
KILN_API kiln_cloud *kiln_cloud_open(const char *path, kiln_error *err);
KILN_API void kiln_cloud_close(kiln_cloud *cloud);

typedef struct kiln_cloud_info {
    bool is_brickmap;
    uint32_t count; /* of points, or of bricks */
    uint32_t channel_count, value_count;
    kiln_cloud_channel channels[KILN_CLOUD_MOST_CHANNELS];
    float min[3], max[3];
} kiln_cloud_info;

/* Lasts until the cloud is closed. */
KILN_API const kiln_cloud_info *kiln_cloud_describe(const kiln_cloud *cloud);

typedef struct kiln_cloud_query {
    float position[3];
    float normal[3];    /* only data that faces the same way counts; zero takes all */
    float radius;       /* of the area that the query stands for: it picks a brickmap's depth */
    float radius_scale; /* multiplies the radius; above 1 it blurs a point cloud as well. 0 counts as 1 */
} kiln_cloud_query;

/* Fills `value_count` floats of `values` for each query, and `found` unless it is NULL; a miss gives zeros. Long
 * runs of neighbouring queries are fastest. Threads may look up at once. Fails on a damaged brick. */
KILN_API bool kiln_cloud_lookup(const kiln_cloud *cloud, const kiln_cloud_query *queries, uint32_t count, float *values,
                                bool *found, kiln_error *err);

#endif
