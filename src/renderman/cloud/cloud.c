#include "renderman/cloud/cloud.h"
#include "base/threads.h"

#include <sys/mman.h>
#include <unistd.h>

static bool describe_points(const kiln_cloud_desc *desc, cloud_layout *layout, kiln_error *err) {
    for (uint32_t i = 0; i < desc->channel_count; i++)
        if (!layout_add(layout, desc->channels[i].name, desc->channels[i].type, desc->channels[i].floats, err))
            return false;
    if (desc->point_count && (!desc->positions || !desc->radii || (layout->value_count && !desc->values)))
        return fail(err, KILN_BAD_INPUT, "positions, radii and values must not be NULL");
    for (size_t i = 0; i < MIN(desc->point_count, KILN_CLOUD_MOST_POINTS); i++) {
        if (!v3_finite(v3_scale(v3_from(desc->positions + 3 * i), 2)) ||
            (desc->normals && !v3_finite(v3_from(desc->normals + 3 * i))))
            return fail(err, KILN_BAD_INPUT, "the position or normal of point %zu is not finite", i);
        if (!(desc->radii[i] > 0 && desc->radii[i] < INFINITY))
            return fail(err, KILN_BAD_INPUT, "the radius of point %zu is not a finite number above 0", i);
    }
    return true;
}

bool kiln_cloud_write(const char *path, const kiln_cloud_desc *desc, kiln_error *err) {
    cloud_layout layout = {.camera_to_ndc = {[0] = 1, [5] = 1, [10] = 1, [15] = 1}};
    point_block block = {desc->point_count, (const vec3 *)desc->positions, (const vec3 *)desc->normals, desc->radii,
                         desc->values};
    if (!describe_points(desc, &layout, err))
        return error_locate(err, (location){.file = path});
    arena scratch = {0};
    /* A program that spells out a folder from the root, such as the user's cache, has chosen it. */
    const char *home = path[0] == '/' ? path_parent(&scratch, path, err) : ".";
    bool may_write = home && output_check(path, home, &CLOUD_FILE, err);
    arena_release(&scratch);
    if (!may_write)
        return false;
    int threads_before = threads_enter(0);
    bool ok = points_write(path, &layout, &block, block.count > 0, err);
    threads_leave(threads_before);
    return ok;
}

kiln_brickmap_options kiln_brickmap_defaults(void) {
    return (kiln_brickmap_options){.max_error = 0.002f, .radius_scale = 1, .max_depth = 10};
}

bool brickmap_make(const char *cloud_path, const char *brickmap_path, const char *home,
                   const kiln_brickmap_options *options, kiln_error *err) {
    kiln_brickmap_options chosen = options ? *options : kiln_brickmap_defaults();
    if (!(chosen.max_error >= 0))
        return fail(err, KILN_BAD_INPUT, "the maximum error must be 0 or more");
    if (!(chosen.radius_scale > 0 && chosen.radius_scale < INFINITY))
        return fail(err, KILN_BAD_INPUT, "the radius scale must be above 0");
    if (chosen.max_depth > BRICK_DEEPEST)
        return fail(err, KILN_BAD_INPUT, "the maximum depth must be from 0 to %d", BRICK_DEEPEST);
    kiln_cloud *cloud = kiln_cloud_open(cloud_path, err);
    if (!cloud)
        return false;
    int threads_before = threads_enter(0);
    bool ok = false;
    if (cloud->info.is_brickmap)
        fail_in(err, cloud_path, "this is a brickmap already; name a point cloud");
    else if (path_is_same(cloud_path, brickmap_path))
        fail_in(err, brickmap_path, "the brickmap would replace its point cloud; give it another name");
    else
        ok = output_check(brickmap_path, home, &BRICKMAP_FILE, err) &&
             bricks_write(brickmap_path, &cloud->layout, &cloud->points, &chosen, err);
    threads_leave(threads_before);
    kiln_cloud_close(cloud);
    return ok;
}

bool kiln_brickmap_make(const char *cloud_path, const char *brickmap_path, const kiln_brickmap_options *options,
                        kiln_error *err) {
    arena scratch = {0};
    const char *home = path_parent(&scratch, cloud_path, err);
    bool ok = home && brickmap_make(cloud_path, brickmap_path, home, options, err);
    arena_release(&scratch);
    return ok;
}

static bool open_points(kiln_cloud *cloud, const char *path, kiln_error *err) {
    void *mapping = mmap(NULL, cloud->size, PROT_READ, MAP_PRIVATE, cloud->file, 0);
    if (mapping == MAP_FAILED)
        return fail_errno(err, path, "read the file");
    const uint8_t *bytes = cloud->mapping = mapping;
    byte_reader from = {bytes + header_size(false), bytes + cloud->size};
    return points_open(&cloud->memory, from, path, &cloud->layout, &cloud->points, err);
}

static void fill_info(kiln_cloud *cloud) {
    kiln_cloud_info *info = &cloud->info;
    info->count = info->is_brickmap ? cloud->bricks.count : cloud->points.count;
    info->channel_count = cloud->layout.channel_count;
    info->value_count = cloud->layout.value_count;
    memcpy(info->channels, cloud->layout.channels, sizeof info->channels);
    v3_store(info->is_brickmap ? cloud->bricks.domain.min : cloud->points.bounds.min, info->min);
    v3_store(info->is_brickmap ? cloud->bricks.domain.max : cloud->points.bounds.max, info->max);
}

static bool open_file(kiln_cloud *cloud, const char *path, kiln_error *err) {
    uint8_t header[CLOUD_MOST_HEADER_BYTES];
    ssize_t got = pread(cloud->file, header, MIN(sizeof header, cloud->size), 0);
    if (got < 0)
        return fail_errno(err, path, "read the file");
    byte_reader from = {header, header + got};
    if (!header_read(&from, path, &cloud->info.is_brickmap, err))
        return false;
    if (!cloud->info.is_brickmap)
        return open_points(cloud, path, err);
    return bricks_open(&cloud->memory, cloud->file, cloud->size, path, &cloud->layout, &cloud->bricks, err);
}

kiln_cloud *kiln_cloud_open(const char *path, kiln_error *err) {
    arena memory = {0};
    kiln_cloud *cloud = ARENA_NEW(&memory, kiln_cloud, 1, err);
    if (!cloud)
        return NULL;
    cloud->memory = memory;
    cloud->file = file_open(path, &cloud->size, err);
    int threads_before = threads_enter(0);
    bool ok =
        cloud->file >= 0 && (cloud->path = arena_text(&cloud->memory, path, err)) && open_file(cloud, cloud->path, err);
    threads_leave(threads_before);
    if (!ok) {
        kiln_cloud_close(cloud);
        return NULL;
    }
    fill_info(cloud);
    return cloud;
}

void kiln_cloud_close(kiln_cloud *cloud) {
    if (!cloud)
        return;
    if (cloud->mapping)
        munmap(cloud->mapping, cloud->size);
    if (cloud->file >= 0)
        close(cloud->file);
    arena_release(&cloud->memory);
}

const kiln_cloud_info *kiln_cloud_describe(const kiln_cloud *cloud) { return &cloud->info; }

void cloud_cursor_release(cloud_cursor *cursor) {
    point_cursor_free(cursor->points);
    brick_cursor_free(cursor->bricks);
    *cursor = (cloud_cursor){0};
}

bool cloud_lookup(const kiln_cloud *cloud, cloud_cursor *cursor, const kiln_cloud_query *queries, uint32_t count,
                  uint32_t row_length, float *values, bool *found, kiln_error *err) {
    return cloud->info.is_brickmap
               ? bricks_lookup(&cloud->bricks, &cursor->bricks, queries, count, values, found, err)
               : points_lookup(&cloud->points, &cursor->points, queries, count, row_length, values, found, err);
}

bool kiln_cloud_lookup(const kiln_cloud *cloud, const kiln_cloud_query *queries, uint32_t count, float *values,
                       bool *found, kiln_error *err) {
    enum { BATCH = 1024 };
    cloud_cursor cursor = {0};
    bool ok = true, unwanted[BATCH];
    for (size_t first = 0; ok && first < count; first += BATCH)
        ok = cloud_lookup(cloud, &cursor, queries + first, (uint32_t)MIN(count - first, BATCH), 0,
                          values + first * cloud->info.value_count, found ? found + first : unwanted, err);
    cloud_cursor_release(&cursor);
    return ok;
}
