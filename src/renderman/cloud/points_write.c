/* The file goes out in small parts, since fresh memory for the whole of it would cost as much as building its tree. */
#include "base/file_draft.h"
#include "renderman/cloud/point_tree.h"
#include "renderman/cloud/points.h"

enum { THREADED_POINTS = 16384, HINT_SHIFT = 6, PART_RECORDS = 2048, PART_BYTES = 64 << 10 };

typedef struct cloud_extent {
    box3 bounds;
    float largest_radius;
} cloud_extent;

typedef struct cloud_writer {
    const cloud_layout *layout;
    const point_block *blocks;
    uint32_t block_count, count;
    uint32_t *block_start; /* the index of each block's first point, and then the total */
    uint32_t *block_hint;  /* the block of every 64th point */
    point_key *keys;
    tree_node *nodes;
    cloud_extent extent;
    file_draft file;
} cloud_writer;

static cloud_extent key_block(const cloud_writer *w, uint32_t which) {
    const point_block *block = &w->blocks[which];
    cloud_extent extent = {box3_empty(), 0};
    for (uint32_t row = 0, index = w->block_start[which]; row < block->count; row++, index++) {
        w->keys[index] = point_key_of(block->positions[row], index);
        extent.bounds = box3_with(extent.bounds, block->positions[row]);
        extent.largest_radius = maxf(block->radii[row], extent.largest_radius);
        if (index % (1u << HINT_SHIFT) == 0)
            w->block_hint[index >> HINT_SHIFT] = which;
    }
    return extent;
}

static bool make_keys(arena *memory, cloud_writer *w, kiln_error *err) {
    w->block_start = ARENA_NEW(memory, uint32_t, w->block_count + 1, err);
    w->block_hint = ARENA_NEW(memory, uint32_t, (w->count >> HINT_SHIFT) + 1, err);
    w->keys = ARENA_NEW(memory, point_key, w->count, err);
    w->nodes = ARENA_NEW(memory, tree_node, w->count + 1, err);
    cloud_extent *extents = ARENA_NEW(memory, cloud_extent, w->block_count, err);
    if (!w->block_start || !w->block_hint || !w->keys || !w->nodes || !extents)
        return false;
    for (uint32_t i = 0; i < w->block_count; i++)
        w->block_start[i + 1] = w->block_start[i] + w->blocks[i].count;
#pragma omp parallel for schedule(guided) if (w->count > THREADED_POINTS)
    for (uint32_t i = 0; i < w->block_count; i++)
        extents[i] = key_block(w, i);
    w->extent = extents[0];
    for (uint32_t i = 1; i < w->block_count; i++)
        w->extent = (cloud_extent){box3_union(w->extent.bounds, extents[i].bounds),
                                   maxf(w->extent.largest_radius, extents[i].largest_radius)};
    return true;
}

static uint64_t record_offset(const cloud_writer *w, uint32_t node) {
    return header_size(false) + layout_size(w->layout) + 8 + (uint64_t)node * sizeof(point_record);
}

/* All that does not wait for the tree. */
static void write_header_and_values(cloud_writer *w) {
    uint8_t part[PART_BYTES];
    uint8_t *at = put_u32(put_u32(layout_write(header_write(part, false), w->layout), w->count), w->count);
    at = put_bytes(at, &(point_record){0}, sizeof(point_record));
    file_draft_write(&w->file, 0, part, (size_t)(at - part));
    uint64_t offset = record_offset(w, w->count + 1);
    size_t filled = (size_t)(put_bytes(part, &w->extent.bounds, sizeof(box3)) - part);
    for (const point_block *block = w->blocks; block < w->blocks + w->block_count; block++)
        for (size_t done = 0, size = (size_t)block->count * w->layout->value_count * sizeof(float); done < size;) {
            size_t taken = MIN(size - done, sizeof part - filled);
            memcpy(part + filled, (const uint8_t *)block->values + done, taken);
            done += taken;
            if ((filled += taken) == sizeof part) {
                file_draft_write(&w->file, offset, part, filled);
                offset += filled;
                filled = 0;
            }
        }
    file_draft_write(&w->file, offset, part, filled);
    file_draft_write(&w->file, offset + filled, &w->extent.largest_radius, sizeof(float));
}

static point_record record_of(const cloud_writer *w, tree_node node) {
    uint32_t index = node.index, in_block = w->block_hint[index >> HINT_SHIFT];
    while (w->block_start[in_block + 1] <= index)
        in_block++;
    const point_block *block = &w->blocks[in_block];
    uint32_t row = index - w->block_start[in_block];
    vec3 p = block->positions[row], n = block->normals ? block->normals[row] : v3_all(0);
    return (point_record){
        {p.x, p.y, p.z}, {n.x, n.y, n.z}, node.axis, 0, block->radii[row], index * w->layout->value_count};
}

static void write_records(cloud_writer *w, uint32_t first) {
    point_record part[PART_RECORDS];
    uint32_t count = MIN(w->count + 1 - first, PART_RECORDS);
    for (uint32_t i = 0; i < count; i++)
        part[i] = record_of(w, w->nodes[first + i]);
    file_draft_write(&w->file, record_offset(w, first), part, count * sizeof *part);
}

static void write_parts(cloud_writer *w) {
#pragma omp parallel if (w->count > THREADED_POINTS)
    {
#pragma omp single
        {
#pragma omp task
            write_header_and_values(w);
            point_tree_build(w->keys, w->count, w->extent.bounds, w->nodes);
        }
#pragma omp for schedule(dynamic)
        for (uint32_t first = 1; first <= w->count; first += PART_RECORDS)
            write_records(w, first);
    }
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
    cloud_writer w = {layout, blocks, block_count, (uint32_t)count};
    bool ok = make_keys(&memory, &w, err) && file_draft_begin(&w.file, path, err);
    if (ok)
        write_parts(&w);
    ok = ok && file_draft_finish(&w.file, err);
    arena_release(&memory);
    return ok;
}
