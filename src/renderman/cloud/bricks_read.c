#include "renderman/cloud/bricks.h"

#include <stdlib.h>
#include <unistd.h>

static bool read_part(const brickmap *map, void *into, size_t size, size_t offset, kiln_error *err) {
    ssize_t got = pread(map->file, into, size, (off_t)offset);
    if (got < 0)
        return fail_errno(err, map->path, "read the file");
    return (size_t)got == size || fail_in(err, map->path, "the file is cut off");
}

static uint32_t *table_slot(const brickmap *map, uint64_t key) {
    uint32_t at = brick_hash(key) & map->table_mask;
    while (map->table[at] && map->places[map->table[at] - 1].key != key)
        at = (at + 1) & map->table_mask;
    return &map->table[at];
}

static int by_offset(const void *a, const void *b) {
    uint32_t first = ((const brick_place *)a)->offset, second = ((const brick_place *)b)->offset;
    return (first > second) - (first < second);
}

static bool entry_sound(const directory_entry *e) {
    return e->depth >= 0 && e->depth <= BRICK_DEEPEST && (e->x | e->y | e->z) >= 0;
}

static bool read_entries(byte_reader *from, brickmap *map, brick_place *places, kiln_error *err) {
    uint64_t has_entries[BRICK_BUCKETS];
    reader_take(from, has_entries, sizeof has_entries);
    for (uint32_t bucket = 0; bucket < BRICK_BUCKETS; bucket++)
        for (directory_entry entry = {.has_next = has_entries[bucket]}; entry.has_next;) {
            reader_take(from, &entry, sizeof entry);
            if (from->short_of_data)
                break;
            if (!entry_sound(&entry))
                return fail_in(err, map->path, "the file is damaged: a brick lies outside the map");
            map->deepest = MAX(map->deepest, (uint32_t)entry.depth);
            places[map->count++] =
                (brick_place){brick_key((uint32_t)entry.depth, (uint32_t)entry.x, (uint32_t)entry.y, (uint32_t)entry.z),
                              entry.offset};
        }
    return !from->short_of_data || fail_in(err, map->path, "the file is cut off in its directory");
}

/* Bricks lie end to end, so each one ends where the next begins. */
static bool index_bricks(arena *memory, brickmap *map, brick_place *places, uint32_t directory, kiln_error *err) {
    uint32_t slots = 2;
    while (slots < map->count + map->count / 2 + 1)
        slots *= 2;
    map->table_mask = slots - 1;
    if (!(map->table = ARENA_NEW(memory, uint32_t, slots, err)))
        return false;
    qsort(places, map->count, sizeof *places, by_offset);
    for (uint32_t i = 0; i < map->count; i++) {
        uint32_t start = places[i].offset, end = i + 1 < map->count ? places[i + 1].offset : directory;
        uint32_t *slot = table_slot(map, places[i].key);
        if (start < header_size(true) || end > directory || (uint64_t)start + BRICK_PRESENCE_BYTES > end || *slot)
            return fail_in(err, map->path, "the file is damaged: its bricks overlap");
        places[i].size = end - start;
        *slot = i + 1;
    }
    return true;
}

static bool read_directory(arena *memory, arena *scratch, size_t size, cloud_layout *layout, brickmap *map,
                           kiln_error *err) {
    uint32_t directory;
    if (!read_part(map, &directory, sizeof directory, size - sizeof directory, err))
        return false;
    if (directory < header_size(true) || directory > size - sizeof directory || size > INT32_MAX)
        return fail_in(err, map->path, "the file is cut off or damaged: it does not end with its directory");
    size_t length = size - sizeof directory - directory;
    uint8_t *bytes = arena_alloc(scratch, length, 1, err);
    brick_place *places = map->places = ARENA_NEW(memory, brick_place, length / sizeof(directory_entry), err);
    if (!bytes || !places || !read_part(map, bytes, length, directory, err))
        return false;
    byte_reader from = {bytes, bytes + length};
    if (!layout_read(&from, map->path, layout, err))
        return false;
    map->value_count = layout->value_count;
    reader_take(&from, &map->domain, sizeof map->domain);
    if (!v3_finite(map->domain.min) || !isnormal(map->domain.side) || map->domain.side < 0)
        return fail_in(err, map->path, "the file is damaged: its cube has no size");
    return read_entries(&from, map, places, err) && index_bricks(memory, map, places, directory, err);
}

bool bricks_open(arena *memory, int file, size_t size, const char *path, cloud_layout *layout, brickmap *map,
                 kiln_error *err) {
    *map = (brickmap){.path = path, .file = file};
    arena scratch = {0};
    bool ok = read_directory(memory, &scratch, size, layout, map, err);
    arena_release(&scratch);
    return ok;
}

/* In place: without its link, each record moves towards the front. */
static bool unpack(brick *loaded, size_t size, uint32_t value_count) {
    const uint8_t *at = (const uint8_t *)loaded->records + BRICK_PRESENCE_BYTES,
                  *end = at + size - BRICK_PRESENCE_BYTES;
    uint32_t presence[BRICK_VOXELS / 32], filled = 0, floats = 4 + value_count;
    size_t record_bytes = sizeof(voxel_record) + value_count * sizeof(float);
    memcpy(presence, loaded->records, sizeof presence);
    for (uint32_t word = 0; word < COUNT_OF(presence); word++) {
        for (uint32_t voxel = 32 * word; voxel < 32 * word + 32; voxel++)
            loaded->start[voxel] = filled;
        for (uint32_t voxel = 32 * word; presence[word] && voxel < 32 * word + 32; voxel++) {
            loaded->start[voxel] = filled;
            for (bool more = presence[word] & presence_bit(voxel); more; at += record_bytes) {
                if ((size_t)(end - at) < record_bytes)
                    return false;
                more = ((const voxel_record *)at)->has_next != 0;
                const stored_float *stored = (const stored_float *)(at + offsetof(voxel_record, weight));
                for (uint32_t i = 0; i < floats; i++)
                    loaded->records[filled++] = stored[i];
            }
        }
    }
    loaded->start[BRICK_VOXELS] = filled;
    return true;
}

bool brick_load(const brickmap *map, uint64_t key, brick *loaded, kiln_error *err) {
    uint32_t number = *table_slot(map, key);
    const brick_place *place = number ? &map->places[number - 1] : &(brick_place){0};
    loaded->key = 0;
    loaded->exists = place->key != 0;
    if (place->size > loaded->capacity) {
        free(loaded->records);
        loaded->records = malloc(place->size);
        loaded->capacity = loaded->records ? place->size : 0;
        if (!loaded->records)
            return fail(err, KILN_OUT_OF_MEMORY, "out of memory");
    }
    if (loaded->exists && !read_part(map, loaded->records, place->size, place->offset, err))
        return false;
    if (loaded->exists && !unpack(loaded, place->size, map->value_count))
        return fail_in(err, map->path, "the file is damaged: the brick at byte %u runs into the next", place->offset);
    loaded->key = key;
    return true;
}
