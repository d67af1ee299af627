/* Point cloud files: a left-balanced kd-tree in which the children of record i are 2i and 2i + 1. */
#pragma once

#include "renderman/cloud/format.h"

typedef struct __attribute__((packed, may_alias)) point_record {
    float position[3], normal[3];
    uint16_t axis, padding;
    float radius;
    uint32_t first_value;
} point_record;
_Static_assert(sizeof(point_record) == 36, "the size in the file");

typedef float __attribute__((aligned(1), may_alias)) stored_float;

static inline vec3 record_position(const point_record *r) { return v3(r->position[0], r->position[1], r->position[2]); }
static inline vec3 record_normal(const point_record *r) { return v3(r->normal[0], r->normal[1], r->normal[2]); }

/* Some of the points of a cloud that is to be written. Every position, normal and radius is finite. */
typedef struct point_block {
    uint32_t count;
    const vec3 *positions, *normals; /* `normals` may be NULL */
    const float *radii, *values;
} point_block;

/* No block may be empty. Uses OpenMP's threads. */
bool points_write(const char *path, const cloud_layout *layout, const point_block *blocks, uint32_t block_count,
                  kiln_error *err);

/* A checked file, used where it lies in memory. */
typedef struct point_cloud {
    uint32_t count, value_count;
    const point_record *records; /* from 1 to `count` */
    const stored_float *values;
    box3 bounds;
    float least_radius;     /* above zero; infinite when no point has one */
    uint32_t summary_count; /* the nodes before this one have an entry in `largest_radius` */
    float *largest_radius;  /* under each node */
} point_cloud;

/* `from` is just past the header, and must outlive the cloud. */
bool points_open(arena *memory, byte_reader from, const char *path, cloud_layout *layout, point_cloud *cloud,
                 kiln_error *err);

/* Scratch memory for one thread's lookups. */
typedef struct point_cursor point_cursor;
void point_cursor_free(point_cursor *cursor);

/* The queries form rows of `row_length`, if they form any. `*cursor` starts as NULL, and serves any cloud. */
bool points_lookup(const point_cloud *cloud, point_cursor **cursor, const kiln_cloud_query *queries, uint32_t count,
                   uint32_t row_length, float *values, bool *found, kiln_error *err);

/* The direction of a normal that is not nearly zero. */
static inline vec3 facing_of(vec3 normal) { return v3_dot(normal, normal) < 1e-6f ? v3_all(0) : v3_unit(normal); }
static inline float query_scale(const kiln_cloud_query *query) {
    return query->radius_scale > 0 ? query->radius_scale : 1;
}
