/* texture3d(), and occlusion and bounced light from a cloud. */
#include "renderman/cloud/discs.h"
#include "renderman/shade/cloud_call.h"

enum { POINT_BASED_OPTIONS = 3 };

typedef struct lookup_batch {
    kiln_cloud_query queries[SL_MOST_POINTS];
    uint32_t points[SL_MOST_POINTS];
    bool found[SL_MOST_POINTS];
    uint32_t value_capacity; /* for each point */
    float *values;
} lookup_batch;

static void *open_cloud(const sl_call *call, const char *name) {
    const char *path = shading_find(call, name);
    return path ? kiln_cloud_open(path, call->machine->err) : NULL;
}

static cloud_cursor *cursor_for(shading_worker *worker, const kiln_cloud *cloud) {
    for (uint32_t i = 0; i < worker->cursor_count; i++)
        if (worker->cursors[i].cloud == cloud)
            return &worker->cursors[i].cursor;
    open_cursor *added = ARENA_APPEND(&worker->memory, worker->cursors, worker->cursor_count, &worker->error);
    if (added)
        added->cloud = cloud;
    return added ? &added->cursor : NULL;
}

static lookup_batch *batch_for(shading_level *level, uint32_t value_count) {
    shading_worker *worker = level->worker;
    if (!level->lookups && !(level->lookups = ARENA_NEW(&worker->memory, lookup_batch, 1, &worker->error)))
        return NULL;
    lookup_batch *batch = level->lookups;
    if (value_count >= batch->value_capacity) {
        batch->value_capacity = value_count + 1;
        batch->values =
            ARENA_NEW(&worker->memory, float, (size_t)batch->value_capacity *SL_MOST_POINTS, &worker->error);
    }
    return batch->values ? batch : NULL;
}

static bool store_channels(const sl_call *call, const kiln_cloud *cloud, const float *values) {
    kiln_error *err = call->machine->err;
    for (uint32_t i = 3; i < call->site->argument_count; i += 2) {
        const char *name = sl_text(call, sl_argument(call, i));
        const sl_operand *variable = sl_argument(call, i + 1);
        const kiln_cloud_channel *channel = layout_find(&cloud->layout, name);
        if (word_index(CLOUD_OPTIONS, name) >= 0)
            continue;
        if (!channel)
            return fail(err, KILN_BAD_INPUT, "%s has no channel \"%s\"%s%s", cloud->path, name,
                        cloud->layout.channel_count ? "; its first is " : "", cloud->layout.channels[0].name);
        if (!variable->writable || variable->type == SL_STRING ||
            sl_float_count(variable->type, variable->length) != channel->floats)
            return fail(err, KILN_BAD_INPUT, "the channel \"%s\" must be read into a variable of %u float%s", name,
                        channel->floats, channel->floats == 1 ? "" : "s");
        for (uint32_t part = 0; part < channel->floats; part++)
            sl_store(call, sl_part(call, variable, part), values + channel->offset + part, cloud->layout.value_count);
    }
    return true;
}

bool native_texture3d(const sl_call *call) {
    sl_machine *m = call->machine;
    const char *name = sl_text(call, sl_argument(call, 0));
    const kiln_cloud *cloud = name ? shading_resource(call, RESOURCE_CLOUD, name, open_cloud) : NULL;
    cloud_cursor *cursor = cloud ? cursor_for(level_of(call)->worker, cloud) : NULL;
    lookup_batch *batch = cursor ? batch_for(level_of(call), cloud->layout.value_count) : NULL;
    cloud_places places;
    if (!batch || !cloud_places_of(call, 1, &places))
        return false;
    uint32_t count = 0, own = sl_own_count(m);
    size_t width = cloud->layout.value_count;
    m->work += 4 * own;
    for (uint32_t i = 0; i < own; i++) {
        batch->points[count] = i;
        batch->queries[count] = (kiln_cloud_query){{places.p[0][i], places.p[1][i], places.p[2][i]},
                                                   {places.n[0][i], places.n[1][i], places.n[2][i]},
                                                   places.radius[i],
                                                   places.scale[i]};
        count += sl_active(call, i);
    }
    uint32_t row_length = m->layout == SL_GRID && count == own ? m->row_length : 0;
    if (!cloud_lookup(cloud, cursor, batch->queries, count, row_length, batch->values, batch->found, m->err))
        return false;
    for (uint32_t i = count; count < own && i--;) { /* from the packed answers back to their points */
        memmove(batch->values + batch->points[i] * width, batch->values + i * width, width * sizeof(float));
        batch->found[batch->points[i]] = batch->found[i];
    }
    for (uint32_t first = own; first < m->count; first += own) {
        memcpy(batch->values + first * width, batch->values, own * width * sizeof(float));
        memcpy(batch->found + first, batch->found, own * sizeof(bool));
    }
    float *found = sl_set_varying(sl_result(call, 0));
    for (uint32_t i = 0; i < m->count; i++)
        found[i] = batch->found[i];
    return store_channels(call, cloud, batch->values);
}

static void *open_discs(const sl_call *call, const char *name) {
    shading *s = shading_of(call);
    const resource *file = s->resources;
    while (file->kind != RESOURCE_CLOUD || file->name != name)
        file = file->older;
    const kiln_cloud *cloud = file->object;
    disc_tree *tree = ARENA_NEW(&s->memory, disc_tree, 1, call->machine->err);
    if (cloud->info.is_brickmap) {
        fail(call->machine->err, KILN_BAD_INPUT, "%s is a brickmap; point-based light needs a point cloud",
             cloud->path);
        return NULL;
    }
    return tree && disc_tree_build(&s->memory, &cloud->points, &cloud->layout, tree, call->machine->err) ? tree : NULL;
}

bool native_point_based(const sl_call *call, bool wants_light) {
    sl_machine *m = call->machine;
    const char *name = "";
    disc_query query = {.bias = level_of(call)->primitive->look->bias, .max_distance = 1e18f, .max_solid_angle = 0.05f};
    if (!sl_option_text(call, POINT_BASED_OPTIONS, "filename", &name) ||
        !sl_option_float(call, POINT_BASED_OPTIONS, "bias", &query.bias) ||
        !sl_option_float(call, POINT_BASED_OPTIONS, "maxdist", &query.max_distance) ||
        !sl_option_float(call, POINT_BASED_OPTIONS, "maxsolidangle", &query.max_solid_angle))
        return false;
    const kiln_cloud *cloud = shading_resource(call, RESOURCE_CLOUD, name, open_cloud);
    const disc_tree *tree = cloud ? shading_resource(call, RESOURCE_DISCS, name, open_discs) : NULL;
    if (!tree)
        return false;
    if (wants_light && !tree->radiosity)
        return fail(m->err, KILN_BAD_INPUT, "%s has no channel \"_radiosity\"", cloud->path);
    transform points = matrix_to_transform(&shading_of(call)->scene->view.to_world),
              normals = transform_for_type(points, SL_NORMAL);
    sl_triple position = sl_triple_of(call, sl_argument(call, 0)), normal = sl_triple_of(call, sl_argument(call, 1));
    vec3 answers[SL_MOST_POINTS];
    for (uint32_t i = 0; i < sl_own_count(m); i++) {
        query.position = dvec3_relative(transform_point(&points, sl_triple_at(position, i)), (dvec3){0});
        query.normal = v3_unit(transform_vector(&normals, sl_triple_at(normal, i)));
        disc_sum sum = sl_active(call, i) ? disc_tree_sum(tree, &query) : (disc_sum){0};
        answers[i] = wants_light ? sum.light : v3_all(sum.occlusion);
    }
    m->work += 64 * (uint64_t)SL_WORK_PER_RAY;
    sl_return_triples(call, answers);
    return true;
}
