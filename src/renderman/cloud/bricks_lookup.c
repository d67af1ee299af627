#include "renderman/cloud/bricks.h"
#include "renderman/lanes.h"

#include <stdlib.h>

enum { CACHE_SETS = 32 };

/* Two bricks to a set; the one that was used longer ago gives way. */
struct brick_cursor {
    brick bricks[CACHE_SETS][2];
    uint8_t last_used[CACHE_SETS];
};

typedef struct brick_query {
    const brickmap *map;
    brick_cursor *cursor;
    kiln_error *err;
    bool failed, has_normal;
    vec3 position, normal;
    float radius;
} brick_query;

void brick_cursor_free(brick_cursor *cursor) {
    for (uint32_t set = 0; cursor && set < CACHE_SETS; set++)
        for (int way = 0; way < 2; way++)
            free(cursor->bricks[set][way].records);
    free(cursor);
}

/* NULL where there is none. */
static inline const brick *fetch(brick_query *q, uint64_t key) {
    uint32_t set = brick_hash(key) % CACHE_SETS, way = q->cursor->bricks[set][1].key == key;
    if (q->cursor->bricks[set][way].key != key) {
        way = !q->cursor->last_used[set];
        if (q->failed || !brick_load(q->map, key, &q->cursor->bricks[set][way], q->err)) {
            q->failed = true;
            return NULL;
        }
    }
    q->cursor->last_used[set] = (uint8_t)way;
    return q->cursor->bricks[set][way].exists ? &q->cursor->bricks[set][way] : NULL;
}

static inline float add_voxel(const brick_query *q, const brick *b, uint32_t voxel, float overlap, uint32_t value_count,
                              float *restrict sums) {
    float total = 0;
    for (uint32_t at = b->start[voxel]; at < b->start[voxel + 1]; at += 4 + value_count) {
        const float *record = b->records + at;
        float weight = overlap * record[0];
        if (q->has_normal) {
            vec3 normal = v3_from(record + 1);
            weight *= v3_dot(normal, normal) > 0 ? v3_dot(q->normal, normal) : 1;
        }
        if (weight > 0) {
            total += weight;
            for (uint32_t i = 0; i < value_count; i++)
                sums[i] += weight * record[4 + i];
        }
    }
    return total;
}

/* The part of the range that lies in one brick. A surface leaves most rows of voxels empty, and those cost one test. */
static inline float sum_brick(const brick_query *q, const brick *b, const voxel_range *range, const int32_t corner[3],
                              uint32_t value_count, float *restrict sums) {
    int32_t first[3], last[3];
    for (int axis = 0; axis < 3; axis++) {
        first[axis] = MAX(range->first[axis], corner[axis]);
        last[axis] = MIN(range->last[axis], corner[axis] + BRICK_SIDE - 1);
    }
    float total = 0;
    for (int32_t z = first[2]; z <= last[2]; z++)
        for (int32_t y = first[1]; y <= last[1]; y++) {
            uint32_t voxel = voxel_index(first[0], y, z);
            if (b->start[voxel] == b->start[voxel + (uint32_t)(last[0] + 1 - first[0])])
                continue;
            float area = voxel_overlap(range, 2, z) * voxel_overlap(range, 1, y);
            for (int32_t x = first[0]; x <= last[0]; x++)
                total += add_voxel(q, b, voxel++, area * voxel_overlap(range, 0, x), value_count, sums);
        }
    return total;
}

/* Adds the weighted values of one depth to `sums`, and returns their weight. */
static inline float sum_depth(brick_query *q, uint32_t depth, uint32_t value_count, float *restrict sums) {
    voxel_range range = voxels_within(&q->map->domain, depth, q->position, q->radius);
    float total = 0;
    for (int32_t z = range.first[2] & -BRICK_SIDE; z <= range.last[2]; z += BRICK_SIDE)
        for (int32_t y = range.first[1] & -BRICK_SIDE; y <= range.last[1]; y += BRICK_SIDE)
            for (int32_t x = range.first[0] & -BRICK_SIDE; x <= range.last[0]; x += BRICK_SIDE) {
                const brick *b = fetch(
                    q, brick_key(depth, (uint32_t)x / BRICK_SIDE, (uint32_t)y / BRICK_SIDE, (uint32_t)z / BRICK_SIDE));
                if (b)
                    total += sum_brick(q, b, &range, (const int32_t[]){x, y, z}, value_count, sums);
            }
    return total;
}

/* The mean at the first depth, from `depth` up to the root, that holds something. Returns that depth, or -1. */
static inline int32_t mean_from(brick_query *q, int32_t depth, uint32_t value_count, float *restrict mean) {
    for (uint32_t i = 0; i < value_count; i++)
        mean[i] = 0;
    for (; depth >= 0; depth--) {
        float total = sum_depth(q, (uint32_t)depth, value_count, mean);
        if (total > 0) {
            for (uint32_t i = 0; i < value_count; i++)
                mean[i] /= total;
            break;
        }
    }
    return depth;
}

static inline bool answer(brick_query *q, const kiln_cloud_query *query, uint32_t value_count, float *restrict values) {
    q->position = v3_from(query->position);
    q->normal = facing_of(v3_from(query->normal));
    q->has_normal = v3_dot(q->normal, q->normal) > 0;
    q->radius = maxf(query->radius * query_scale(query), 0);
    float level = clampf(lane_log2(q->map->domain.side / (2 * BRICK_SIDE * q->radius)), 0, (float)q->map->deepest);
    int32_t coarse = (int32_t)level;
    float fine_share = level - (float)coarse, coarse_values[CLOUD_MOST_VALUES];
    int32_t depth = mean_from(q, coarse + (fine_share > 0), value_count, values);
    if (depth > coarse && mean_from(q, coarse, value_count, coarse_values) >= 0)
        for (uint32_t i = 0; i < value_count; i++)
            values[i] = mixf(coarse_values[i], values[i], fine_share);
    return depth >= 0;
}

VECTOR_CLONES static void answer_all(brick_query *q, const kiln_cloud_query *queries, uint32_t count, float *values,
                                     bool *found) {
    uint32_t value_count = q->map->value_count;
    for (size_t i = 0; i < count && !q->failed; i++) /* the usual counts, spelt out so that their loops unroll */
        found[i] = value_count == 1   ? answer(q, &queries[i], 1, values + i)
                   : value_count == 3 ? answer(q, &queries[i], 3, values + 3 * i)
                                      : answer(q, &queries[i], value_count, values + value_count * i);
}

bool bricks_lookup(const brickmap *map, brick_cursor **cursor, const kiln_cloud_query *queries, uint32_t count,
                   float *values, bool *found, kiln_error *err) {
    if (!*cursor && !(*cursor = calloc(1, sizeof **cursor)))
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory");
    brick_query q = {map, *cursor, err};
    answer_all(&q, queries, count, values, found);
    return !q.failed;
}
