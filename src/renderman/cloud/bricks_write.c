/* Each point is spread over the voxels of the depth that suits its radius; coarser depths are sums of finer ones. */
#include "renderman/cloud/bricks.h"

#include <stdlib.h>

enum { CHUNK_RECORDS = 4096 };
static const float LEAST_RADIUS = 1e-6f;
static const float SAME_SIDE_COSINE = 0.7f;

/* Sums, each term times its weight. Records are numbered from 1, and 0 ends a chain. */
typedef struct voxel_sum {
    uint32_t next;
    float weight;
    vec3 normal;
    float values[];
} voxel_sum;

typedef struct growing_brick {
    struct growing_brick *children[8], *parent;
    uint32_t depth, x, y, z;
    uint32_t record_count, offset;
    bool kept;
    uint32_t chains[BRICK_VOXELS];
} growing_brick;

typedef struct brick_builder {
    arena memory;
    kiln_error *err;
    const point_cloud *cloud;
    kiln_brickmap_options options;
    brick_domain domain;
    size_t sum_bytes;
    uint32_t sum_count, chunk_count, brick_count;
    uint8_t **chunks;
    growing_brick **bricks, *last; /* parents before their children */
} brick_builder;

static inline voxel_sum *sum_at(const brick_builder *b, uint32_t number) {
    return (voxel_sum *)(b->chunks[number / CHUNK_RECORDS] + number % CHUNK_RECORDS * b->sum_bytes);
}

static uint32_t new_sum(brick_builder *b) {
    if ((uint64_t)b->sum_count * b->sum_bytes > INT32_MAX)
        return fail(b->err, KILN_BAD_INPUT, "a brickmap holds at most 2 GB; use a lower maximum depth");
    if (++b->sum_count / CHUNK_RECORDS == b->chunk_count) {
        uint8_t **chunk = ARENA_APPEND(&b->memory, b->chunks, b->chunk_count, b->err);
        if (!chunk || !(*chunk = arena_alloc(&b->memory, CHUNK_RECORDS, b->sum_bytes, b->err)))
            return 0;
    }
    return b->sum_count;
}

static growing_brick *new_brick(brick_builder *b, growing_brick *parent, uint32_t x, uint32_t y, uint32_t z) {
    growing_brick **listed = ARENA_APPEND(&b->memory, b->bricks, b->brick_count, b->err);
    growing_brick *fresh = listed ? ARENA_NEW(&b->memory, growing_brick, 1, b->err) : NULL;
    if (!fresh)
        return NULL;
    fresh->parent = parent;
    fresh->depth = parent ? parent->depth + 1 : 0;
    fresh->x = x, fresh->y = y, fresh->z = z;
    return *listed = fresh;
}

/* Neighbouring points follow each other, so the search starts from the brick that was found last. */
static inline growing_brick *brick_at(brick_builder *b, uint32_t depth, uint32_t x, uint32_t y, uint32_t z) {
    growing_brick *at = b->last;
    while (at->depth > depth || at->x != x >> (depth - at->depth) || at->y != y >> (depth - at->depth) ||
           at->z != z >> (depth - at->depth))
        at = at->parent;
    while (at && at->depth < depth) {
        uint32_t shift = depth - at->depth - 1, cx = x >> shift, cy = y >> shift, cz = z >> shift;
        growing_brick **child = &at->children[(cz & 1) << 2 | (cy & 1) << 1 | (cx & 1)];
        at = *child ? *child : (*child = new_brick(b, at, cx, cy, cz));
    }
    return at ? b->last = at : NULL;
}

static inline bool same_side(vec3 a, vec3 b) {
    float along = v3_dot(a, b), sizes = v3_dot(a, a) * v3_dot(b, b);
    return along >= 0 && along * along >= squared(SAME_SIDE_COSINE) * sizes;
}

/* Adds `scale` times a term to the voxel's first record that faces the same way. */
static inline bool add_term(brick_builder *b, growing_brick *to, uint32_t voxel, const voxel_sum *term, float scale) {
    uint32_t *link = &to->chains[voxel];
    while (*link && !same_side(sum_at(b, *link)->normal, term->normal))
        link = &sum_at(b, *link)->next;
    if (!*link) {
        if (!(*link = new_sum(b)))
            return false;
        to->record_count++;
    }
    voxel_sum *sum = sum_at(b, *link);
    sum->weight += scale * term->weight;
    sum->normal = v3_madd(sum->normal, term->normal, scale);
    for (uint32_t i = 0; i < b->cloud->value_count; i++)
        sum->values[i] += scale * term->values[i];
    return true;
}

static bool add_point(brick_builder *b, const point_record *point, voxel_sum *term) {
    float radius = point->radius * b->options.radius_scale;
    if (!(radius >= LEAST_RADIUS))
        return true;
    uint32_t depth = 0;
    while (depth < b->options.max_depth && (float)(2 * BRICK_SIDE << depth) * radius < b->domain.side)
        depth++;
    term->normal = facing_of(record_normal(point));
    for (uint32_t i = 0; i < b->cloud->value_count; i++)
        term->values[i] = b->cloud->values[point->first_value + i];
    voxel_range range = voxels_within(&b->domain, depth, record_position(point), radius);
    for (int32_t z = range.first[2]; z <= range.last[2]; z++)
        for (int32_t y = range.first[1]; y <= range.last[1]; y++)
            for (int32_t x = range.first[0]; x <= range.last[0]; x++) {
                float volume = voxel_overlap(&range, 0, x) * voxel_overlap(&range, 1, y) * voxel_overlap(&range, 2, z);
                growing_brick *to =
                    brick_at(b, depth, (uint32_t)x / BRICK_SIDE, (uint32_t)y / BRICK_SIDE, (uint32_t)z / BRICK_SIDE);
                if (!to || (volume > 0 && !add_term(b, to, voxel_index(x, y, z), term, volume)))
                    return false;
            }
    return true;
}

static bool add_subtree(brick_builder *b, uint32_t node, voxel_sum *term) {
    return node > b->cloud->count || (add_subtree(b, 2 * node, term) && add_point(b, &b->cloud->records[node], term) &&
                                      add_subtree(b, 2 * node + 1, term));
}

static bool add_to_parent(brick_builder *b, const growing_brick *child) {
    uint32_t corner = voxel_index((int32_t)child->x << 2, (int32_t)child->y << 2, (int32_t)child->z << 2);
    for (uint32_t voxel = 0; voxel < BRICK_VOXELS; voxel++)
        for (uint32_t at = child->chains[voxel]; at; at = sum_at(b, at)->next)
            if (!add_term(b, child->parent, corner | (voxel >> 1 & 0333), sum_at(b, at), 1.0f / 8))
                return false;
    return true;
}

/* Whether some value deviates enough from its mean that the parent cannot stand in for this brick. */
static bool has_detail(const brick_builder *b, const growing_brick *of) {
    for (uint32_t i = 0; i < b->cloud->value_count; i++) {
        double sum = 0, squares = 0;
        for (uint32_t voxel = 0; voxel < BRICK_VOXELS; voxel++)
            for (uint32_t at = of->chains[voxel]; at; at = sum_at(b, at)->next) {
                double value = sum_at(b, at)->values[i] / sum_at(b, at)->weight;
                sum += value;
                squares += value * value;
            }
        double mean = sum / of->record_count, deviation = sqrt(fmax(squares / of->record_count - mean * mean, 0));
        if (deviation > b->options.max_error * fabs(mean) || b->options.max_error == 0)
            return true;
    }
    return false;
}

static void encode_brick(const brick_builder *b, const growing_brick *from, uint8_t *bytes) {
    uint32_t presence[BRICK_VOXELS / 32] = {0};
    uint8_t *out = bytes + sizeof presence;
    for (uint32_t voxel = 0; voxel < BRICK_VOXELS; voxel++)
        for (uint32_t at = from->chains[voxel]; at; at = sum_at(b, at)->next) {
            const voxel_sum *sum = sum_at(b, at);
            vec3 n = facing_of(v3_scale(sum->normal, 1 / sum->weight));
            voxel_record record = {sum->next != 0, 1, {n.x, n.y, n.z}};
            presence[voxel / 32] |= presence_bit(voxel);
            out = put_bytes(out, &record, sizeof record);
            for (uint32_t i = 0; i < b->cloud->value_count; i++)
                out = put_u32(out, float_bits(sum->values[i] / sum->weight));
        }
    put_bytes(bytes, presence, sizeof presence);
}

static uint32_t bucket_of(const growing_brick *of) { return (of->x + of->y + of->z + of->depth) % BRICK_BUCKETS; }

static uint8_t *encode_directory(const brick_builder *b, uint8_t *at) {
    uint32_t start[BRICK_BUCKETS + 1] = {0}, filled[BRICK_BUCKETS] = {0};
    for (uint32_t i = 0; i < b->brick_count; i++)
        start[bucket_of(b->bricks[i]) + 1] += b->bricks[i]->kept;
    for (uint32_t bucket = 0; bucket < BRICK_BUCKETS; bucket++) {
        uint64_t has_entries = start[bucket + 1] != 0;
        at = put_bytes(at, &has_entries, sizeof has_entries);
        start[bucket + 1] += start[bucket];
    }
    for (uint32_t i = 0; i < b->brick_count; i++) {
        const growing_brick *of = b->bricks[i];
        if (!of->kept)
            continue;
        uint32_t bucket = bucket_of(of), place = start[bucket] + filled[bucket]++;
        directory_entry entry = {0,
                                 place + 1 < start[bucket + 1],
                                 (int16_t)of->x,
                                 (int16_t)of->y,
                                 (int16_t)of->z,
                                 (int16_t)of->depth,
                                 of->offset};
        put_bytes(at + place * sizeof entry, &entry, sizeof entry);
    }
    return at + start[BRICK_BUCKETS] * sizeof(directory_entry);
}

static bool encode(brick_builder *b, const char *path, const cloud_layout *layout) {
#pragma omp parallel for schedule(guided)
    for (uint32_t i = 0; i < b->brick_count; i++)
        b->bricks[i]->kept = i == 0 || (b->bricks[i]->record_count && has_detail(b, b->bricks[i]));
    size_t directory = header_size(true), kept = 0;
    for (uint32_t i = 0; i < b->brick_count; i++)
        if (b->bricks[i]->kept) {
            b->bricks[i]->offset = (uint32_t)directory;
            directory += BRICK_PRESENCE_BYTES +
                         b->bricks[i]->record_count * (sizeof(voxel_record) + layout->value_count * sizeof(float));
            kept++;
        }
    size_t size = directory + layout_size(layout) + sizeof b->domain + BRICK_BUCKETS * sizeof(uint64_t) +
                  kept * sizeof(directory_entry) + 4;
    if (size > INT32_MAX)
        return fail_in(b->err, path, "a brickmap holds at most 2 GB; use a lower maximum depth");
    uint8_t *bytes = arena_alloc(&b->memory, size, 1, b->err);
    if (!bytes)
        return false;
    header_write(bytes, true);
#pragma omp parallel for schedule(guided)
    for (uint32_t i = 0; i < b->brick_count; i++)
        if (b->bricks[i]->kept)
            encode_brick(b, b->bricks[i], bytes + b->bricks[i]->offset);
    uint8_t *at = put_bytes(layout_write(bytes + directory, layout), &b->domain, sizeof b->domain);
    put_u32(encode_directory(b, at), (uint32_t)directory);
    return file_write(path, bytes, size, b->err);
}

static brick_domain domain_of(const point_cloud *cloud, uint32_t max_depth) {
    float side = v3_largest(box3_size(cloud->bounds));
    if (side < LEAST_RADIUS)
        side = maxf(cloud->largest_radius[0], LEAST_RADIUS);
    vec3 min = cloud->bounds.min;
    return (brick_domain){min, v3_add(min, v3_all(side)), v3_add(min, v3_all(side / 2)), side, max_depth};
}

bool bricks_write(const char *path, const cloud_layout *layout, const point_cloud *cloud,
                  const kiln_brickmap_options *options, kiln_error *err) {
    brick_builder b = {.err = err,
                       .cloud = cloud,
                       .options = *options,
                       .domain = domain_of(cloud, options->max_depth),
                       .sum_bytes = sizeof(voxel_sum) + cloud->value_count * sizeof(float)};
    voxel_sum *term = arena_alloc(&b.memory, 1, b.sum_bytes, err);
    bool ok = term && (b.last = new_brick(&b, NULL, 0, 0, 0));
    if (ok)
        term->weight = 1;
    ok = ok && add_subtree(&b, 1, term);
    for (uint32_t i = b.brick_count; ok && i-- > 1;)
        ok = add_to_parent(&b, b.bricks[i]);
    ok = ok && encode(&b, path, layout);
    arena_release(&b.memory);
    return ok;
}
