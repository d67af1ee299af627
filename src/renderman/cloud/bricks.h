/* Brickmap files: an octree of bricks of 8 x 8 x 8 voxels, with a directory at the end. */
#pragma once

#include "renderman/cloud/points.h"

enum { BRICK_SIDE = 8, BRICK_VOXELS = 512, BRICK_DEEPEST = 15, BRICK_BUCKETS = 2048, BRICK_PRESENCE_BYTES = 64 };

/* Followed by the values. The links in these two were addresses in Pixie's memory: only zero or not matters. */
typedef struct __attribute__((packed, may_alias)) voxel_record {
    uint64_t has_next;
    float weight, normal[3];
} voxel_record;

typedef struct directory_entry {
    uint64_t unused, has_next;
    int16_t x, y, z, depth;
    uint32_t offset, padding;
} directory_entry;
_Static_assert(sizeof(voxel_record) == 24 && sizeof(directory_entry) == 32, "the sizes in the file");

typedef struct brick_domain {
    vec3 min, max, centre;
    float side;
    uint32_t max_depth;
} brick_domain;

/* A brick's place. Never zero; a parent sorts before its children. */
static inline uint64_t brick_key(uint32_t depth, uint32_t x, uint32_t y, uint32_t z) {
    return (uint64_t)(depth + 1) << 48 | (uint64_t)z << 32 | (uint64_t)y << 16 | x;
}
static inline uint32_t brick_hash(uint64_t key) { return (uint32_t)(key * 0x9e3779b97f4a7c15u >> 32); }
static inline uint32_t presence_bit(uint32_t voxel) { return 0x80000000u >> voxel % 32; }

/* The voxels of one depth that a cube overlaps. Lengths are in voxels. */
typedef struct voxel_range {
    float low[3], high[3];
    int32_t first[3], last[3];
} voxel_range;

static inline voxel_range voxels_within(const brick_domain *domain, uint32_t depth, vec3 centre, float radius) {
    float across = (float)(BRICK_SIDE << depth), scale = across / domain->side, at[3];
    float half = clampf(radius * scale, 1.0f / 16, across); /* any smaller would be lost in rounding */
    v3_store(v3_scale(v3_sub(centre, domain->min), scale), at);
    voxel_range range;
    for (int axis = 0; axis < 3; axis++) {
        range.low[axis] = clampf(at[axis] - half, 0, across);
        range.high[axis] = clampf(at[axis] + half, 0, across);
        range.first[axis] = (int32_t)range.low[axis];
        int32_t whole = (int32_t)range.high[axis];
        range.last[axis] = whole - ((float)whole == range.high[axis]);
    }
    return range;
}

static inline float voxel_overlap(const voxel_range *range, int axis, int32_t voxel) {
    return minf(range->high[axis], (float)(voxel + 1)) - maxf(range->low[axis], (float)voxel);
}

static inline uint32_t voxel_index(int32_t x, int32_t y, int32_t z) {
    return (uint32_t)((z & 7) << 6 | (y & 7) << 3 | (x & 7));
}

bool bricks_write(const char *path, const cloud_layout *layout, const point_cloud *cloud,
                  const kiln_brickmap_options *options, kiln_error *err);

typedef struct brick_place {
    uint64_t key;
    uint32_t offset, size;
} brick_place;

/* A checked directory. Bricks are read, and checked, as lookups need them. */
typedef struct brickmap {
    const char *path;
    int file;
    uint32_t count, value_count, deepest;
    brick_domain domain;
    uint32_t table_mask;
    brick_place *places;
    uint32_t *table; /* hashed by key: the number of a place, from 1 */
} brickmap;

/* Borrows the open `file` and `path`. */
bool bricks_open(arena *memory, int file, size_t size, const char *path, cloud_layout *layout, brickmap *map,
                 kiln_error *err);

/* A brick in memory. A record is a weight, a normal and the values. */
typedef struct brick {
    uint64_t key;
    bool exists;
    size_t capacity;
    float *records;                   /* from malloc */
    uint32_t start[BRICK_VOXELS + 1]; /* of each voxel's records, in floats */
} brick;

/* Replaces what `loaded` holds. */
bool brick_load(const brickmap *map, uint64_t key, brick *loaded, kiln_error *err);

/* The bricks of one map that one thread used last. */
typedef struct brick_cursor brick_cursor;
void brick_cursor_free(brick_cursor *cursor);

/* `*cursor` starts as NULL. */
bool bricks_lookup(const brickmap *map, brick_cursor **cursor, const kiln_cloud_query *queries, uint32_t count,
                   float *values, bool *found, kiln_error *err);
