#include "renderman/cloud/points.h"

enum { RANKED_KEYS = 12, SAMPLED_KEYS = 1024, TASK_KEYS = 16384, HINT_SHIFT = 6 };

/* Coordinates as integers of the same order. The index breaks ties, so one tree alone fits the points. */
typedef struct point_key {
    uint32_t ordered[3], index;
} point_key;

typedef struct tree_builder {
    const point_block *blocks;
    uint32_t *block_start; /* the index of each block's first point, and then the total */
    uint32_t *block_hint;  /* the block of every 64th point */
    uint32_t value_count;
    point_record *records;
} tree_builder;

static inline uint32_t ordered_bits(float value) {
    uint32_t bits = float_bits(value);
    return bits ^ (bits >> 31 ? ~0u : 0x80000000u);
}

static inline uint64_t rank_of(const point_key *key, uint32_t axis) {
    return (uint64_t)key->ordered[axis] << 32 | key->index;
}

/* Moves the keys up to `pivot` to the front, without a branch to mispredict, and counts them. */
static uint32_t partition(point_key *keys, uint32_t count, uint32_t axis, uint64_t pivot) {
    point_key *low = keys;
    for (point_key *next = keys; next < keys + count; next++) {
        bool is_low = rank_of(next, axis) <= pivot;
        point_key moved = *next;
        *next = *low;
        *low = moved;
        low += is_low;
    }
    return (uint32_t)(low - keys);
}

static void sort_few(point_key *keys, uint32_t count, uint32_t axis) {
    point_key copies[RANKED_KEYS];
    uint64_t ranks[RANKED_KEYS];
    for (uint32_t i = 0; i < count; i++) {
        copies[i] = keys[i];
        ranks[i] = rank_of(&keys[i], axis);
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = 0;
        for (uint32_t k = 0; k < count; k++)
            place += ranks[k] < ranks[i];
        keys[place] = copies[i];
    }
}

static void select_key(point_key *keys, uint32_t count, uint32_t wanted, uint32_t axis);

/* Never the largest key. From a sample of many keys, one a little past `wanted`, towards the middle. */
static uint64_t choose_pivot(const point_key *keys, uint32_t count, uint32_t wanted, uint32_t axis) {
    if (count < SAMPLED_KEYS) {
        uint64_t a = rank_of(&keys[count / 6], axis), b = rank_of(&keys[count / 2], axis);
        uint64_t c = rank_of(&keys[count - 1 - count / 6], axis), low = MIN(a, b), high = MAX(a, b);
        return MAX(low, MIN(high, c));
    }
    point_key sample[256];
    uint32_t size = MIN(count / 32, (uint32_t)COUNT_OF(sample)), stride = count / size;
    for (uint32_t i = 0; i < size; i++)
        sample[i] = keys[i * stride + i * 7919 % stride];
    uint32_t place = (uint32_t)((uint64_t)wanted * size / count), margin = size / 32 + 1;
    place = wanted < count / 2 ? place + margin : place - margin;
    select_key(sample, size, place, axis);
    return rank_of(&sample[place], axis);
}

/* Leaves the key of rank `wanted` at that place, with the smaller ones before it. */
static void select_key(point_key *keys, uint32_t count, uint32_t wanted, uint32_t axis) {
    while (count > RANKED_KEYS) {
        uint32_t low = partition(keys, count, axis, choose_pivot(keys, count, wanted, axis));
        if (wanted < low) {
            count = low;
        } else {
            keys += low;
            count -= low;
            wanted -= low;
        }
    }
    sort_few(keys, count, axis);
}

static uint32_t left_subtree_size(uint32_t count) {
    uint32_t bottom_width = 1u << (31 - __builtin_clz(count)), bottom = count - (bottom_width - 1);
    return count == 1 ? 0 : bottom_width / 2 - 1 + MIN(bottom, bottom_width / 2);
}

static vec3 place_point(const tree_builder *b, uint32_t node, uint32_t index, uint32_t axis) {
    uint32_t in_block = b->block_hint[index >> HINT_SHIFT];
    while (b->block_start[in_block + 1] <= index)
        in_block++;
    const point_block *block = &b->blocks[in_block];
    uint32_t row = index - b->block_start[in_block];
    vec3 p = block->positions[row], n = block->normals ? block->normals[row] : v3_all(0);
    b->records[node] =
        (point_record){{p.x, p.y, p.z}, {n.x, n.y, n.z}, (uint16_t)axis, 0, block->radii[row], index * b->value_count};
    return p;
}

static box3 cut_box(box3 box, uint32_t axis, vec3 at, bool upper_half) {
    vec3 *side = upper_half ? &box.min : &box.max;
    *side = v3(axis == 0 ? at.x : side->x, axis == 1 ? at.y : side->y, axis == 2 ? at.z : side->z);
    return box;
}

static void build_tree(const tree_builder *b, point_key *keys, uint32_t count, uint32_t node, box3 box) {
    while (count) {
        vec3 size = box3_size(box);
        uint32_t axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
        uint32_t left = left_subtree_size(count);
        if (count > 1)
            select_key(keys, count, left, axis);
        vec3 at = place_point(b, node, keys[left].index, axis);
        box3 lower = cut_box(box, axis, at, false);
        if (left > TASK_KEYS) {
#pragma omp task firstprivate(b, keys, left, node, lower)
            build_tree(b, keys, left, 2 * node, lower);
        } else if (left) {
            build_tree(b, keys, left, 2 * node, lower);
        }
        box = cut_box(box, axis, at, true);
        keys += left + 1;
        count -= left + 1;
        node = 2 * node + 1;
    }
}

typedef struct cloud_extent {
    box3 bounds;
    float largest_radius;
} cloud_extent;

/* Fills the keys, the hints and the file's values. */
static cloud_extent spread_block(const tree_builder *b, uint32_t which, point_key *keys, uint8_t *values) {
    const point_block *block = &b->blocks[which];
    cloud_extent extent = {box3_empty(), 0};
    size_t row_bytes = b->value_count * sizeof(float);
    for (uint32_t row = 0, index = b->block_start[which]; row < block->count; row++, index++) {
        vec3 p = block->positions[row];
        keys[index] = (point_key){{ordered_bits(p.x), ordered_bits(p.y), ordered_bits(p.z)}, index};
        extent.bounds = box3_with(extent.bounds, p);
        extent.largest_radius = maxf(block->radii[row], extent.largest_radius);
        if (index % (1u << HINT_SHIFT) == 0)
            b->block_hint[index >> HINT_SHIFT] = which;
    }
    if (row_bytes)
        memcpy(values + b->block_start[which] * row_bytes, block->values, block->count * row_bytes);
    return extent;
}

static bool encode(arena *memory, const cloud_layout *layout, const point_block *blocks, uint32_t block_count,
                   uint32_t count, byte_span *file, kiln_error *err) {
    size_t value_bytes = (size_t)count * layout->value_count * sizeof(float);
    size_t size = header_size(false) + layout_size(layout) + 8 + (count + 1) * sizeof(point_record) + sizeof(box3) +
                  value_bytes + 4;
    tree_builder b = {blocks, ARENA_NEW(memory, uint32_t, block_count + 1, err),
                      ARENA_NEW(memory, uint32_t, (count >> HINT_SHIFT) + 1, err), layout->value_count};
    cloud_extent *extents = ARENA_NEW(memory, cloud_extent, block_count, err), all = {box3_empty(), 0};
    point_key *keys = ARENA_NEW(memory, point_key, count, err);
    uint8_t *bytes = arena_alloc(memory, size, 1, err);
    if (!b.block_start || !b.block_hint || !extents || !keys || !bytes)
        return false;
    for (uint32_t i = 0; i < block_count; i++)
        b.block_start[i + 1] = b.block_start[i] + blocks[i].count;
    b.records = (point_record *)put_u32(put_u32(layout_write(header_write(bytes, false), layout), count), count);
    uint8_t *bounds = (uint8_t *)(b.records + count + 1), *values = bounds + sizeof(box3);

#pragma omp parallel for schedule(guided) if (count > TASK_KEYS)
    for (uint32_t i = 0; i < block_count; i++)
        extents[i] = spread_block(&b, i, keys, values);
    for (uint32_t i = 0; i < block_count; i++)
        all = (cloud_extent){box3_union(all.bounds, extents[i].bounds),
                             maxf(all.largest_radius, extents[i].largest_radius)};
#pragma omp parallel if (count > TASK_KEYS)
#pragma omp single
    build_tree(&b, keys, count, 1, all.bounds);

    put_bytes(bounds, &all.bounds, sizeof all.bounds);
    put_u32(values + value_bytes, float_bits(all.largest_radius));
    *file = (byte_span){bytes, size};
    return true;
}

bool points_write(const char *path, const cloud_layout *layout, const point_block *blocks, uint32_t block_count,
                  kiln_error *err) {
    /* Pixie cannot search a tree without a root, so an empty cloud gets one point that reaches nowhere. */
    static const vec3 origin;
    static const float zeros[CLOUD_MOST_VALUES];
    static const point_block placeholder = {1, &origin, NULL, zeros, zeros};
    if (block_count == 0) {
        blocks = &placeholder;
        block_count = 1;
    }
    uint64_t count = 0;
    for (uint32_t i = 0; i < block_count; i++)
        count += blocks[i].count;
    if (count > KILN_CLOUD_MOST_POINTS || count * layout->value_count > INT32_MAX)
        return fail_in(err, path, "a cloud holds at most %d points and 2^31 values", KILN_CLOUD_MOST_POINTS);
    arena memory = {0};
    byte_span file;
    bool ok = encode(&memory, layout, blocks, block_count, (uint32_t)count, &file, err) &&
              file_write(path, file.data, file.size, err);
    arena_release(&memory);
    return ok;
}
