/* bake3d() gathers points in memory, and the clouds are written when the frame ends. */
#include "renderman/shade/cloud_call.h"
#include "renderman/shade/ray_scene.h"

#include <stdio.h>
#include <stdlib.h>

enum { FIRST_OPTION = 4 };

typedef struct baked_block {
    uint64_t order; /* of the grid, and then of the call in it: the file does not depend on which thread came first */
    point_block points;
} baked_block;

typedef struct cloud_sink {
    const char *name, *path;
    location where;
    cloud_layout layout;
    uint64_t point_count;
    uint32_t block_count;
    baked_block *blocks;
} cloud_sink;

static kiln_channel_type channel_type(sl_type type) {
    static const kiln_channel_type types[] = {[SL_COLOR] = KILN_CHANNEL_COLOR,
                                              [SL_POINT] = KILN_CHANNEL_POINT,
                                              [SL_VECTOR] = KILN_CHANNEL_VECTOR,
                                              [SL_NORMAL] = KILN_CHANNEL_NORMAL,
                                              [SL_MATRIX] = KILN_CHANNEL_MATRIX};
    return types[type];
}

static bool read_channel_list(const sl_call *call, cloud_layout *layout) {
    const render_scene *scene = shading_of(call)->scene;
    const char *list = sl_text(call, sl_argument(call, 1));
    layout->channel_count = layout->value_count = 0;
    for (size_t length; list && *(list += strspn(list, ", \t")); list += length) {
        length = strcspn(list, ", \t");
        const display_channel *c = NULL;
        for (uint32_t i = 0; !c && i < scene->channel_count; i++)
            if (strncmp(scene->channels[i].name, list, length) == 0 && !scene->channels[i].name[length])
                c = &scene->channels[i];
        if (!c)
            return fail(call->machine->err, KILN_BAD_INPUT,
                        "the channel \"%.*s\" is not declared; put a line such as DisplayChannel \"varying color "
                        "%.*s\" before WorldBegin",
                        (int)length, list, (int)length, list);
        if (!layout_add(layout, c->name, channel_type(c->type), c->floats, call->machine->err))
            return false;
    }
    return list;
}

/* Without a path yet. */
static void *new_sink(const sl_call *call, const char *name) {
    shading *s = shading_of(call);
    cloud_sink made = {name, .where = call->site->where};
    if (!read_channel_list(call, &made.layout))
        return NULL;
    matrix to_ndc;
    view_projection(&s->scene->view, "NDC", &to_ndc);
    for (int i = 0; i < 16; i++)
        made.layout.camera_to_ndc[i] = (float)to_ndc.m[i];
    return arena_copy(&s->memory, &made, sizeof made, call->machine->err);
}

static void *open_sink(const sl_call *call, const char *name) {
    shading *s = shading_of(call);
    kiln_error *err = call->machine->err;
    const char *path = session_output(s->run, &s->memory, name, err);
    const char *real = path ? path_resolve(&s->memory, path, err) : NULL;
    for (const resource *r = s->resources; real && r; r = r->older) {
        const char *other =
            r->kind == RESOURCE_SINK ? path_resolve(&s->memory, ((cloud_sink *)r->object)->path, err) : NULL;
        if (other && same_text(other, real))
            return r->object;
    }
    cloud_sink *sink =
        real && ledger_claim(&s->run->files, path, s->run->out, &CLOUD_FILE, err) ? new_sink(call, name) : NULL;
    if (sink)
        sink->path = path;
    return sink;
}

/* The register of each of a point's values. */
static bool find_sources(const sl_call *call, const cloud_sink *sink, const sl_register **sources) {
    kiln_error *err = call->machine->err;
    cloud_layout own;
    if (!read_channel_list(call, &own))
        return false;
    if (own.channel_count != sink->layout.channel_count ||
        memcmp(own.channels, sink->layout.channels, own.channel_count * sizeof *own.channels) != 0)
        return fail(err, KILN_BAD_INPUT, "every bake3d() into %s must list the same channels in the same order",
                    sink->path);
    for (const kiln_cloud_channel *c = own.channels; c < own.channels + own.channel_count; c++) {
        const sl_operand *value = sl_option(call, FIRST_OPTION, c->name);
        if (!value)
            return fail(err, KILN_BAD_INPUT, "bake3d() lists the channel \"%s\" but gives it no value", c->name);
        uint32_t floats = sl_float_count(value->type, value->length);
        if (value->type == SL_STRING || (floats != c->floats && floats != 1))
            return fail(err, KILN_BAD_INPUT, "the channel \"%s\" is declared with %u float%s, but is given a %s",
                        c->name, c->floats, c->floats == 1 ? "" : "s", sl_type_name(value->type));
        for (uint32_t part = 0; part < c->floats; part++)
            sources[c->offset + part] = sl_part(call, value, part % floats);
    }
    for (uint32_t i = FIRST_OPTION; i < call->site->argument_count; i += 2) {
        const char *name = sl_text(call, sl_argument(call, i));
        if (word_index(CLOUD_OPTIONS, name) < 0 && !layout_find(&own, name))
            session_warn(shading_of(call)->run, call->site->where,
                         "bake3d() ignores \"%s\": it is neither an option nor in the list of channels", name);
    }
    return true;
}

/* Lists the points to keep, and returns how many. `*has_normals` is set when one of them has a normal. */
VECTOR_CLONES static uint32_t choose_points(const sl_call *call, cloud_places *places, bool centred, uint16_t *chosen,
                                            bool *has_normals) {
    const shading_level *level = level_of(call);
    uint32_t width = call->machine->row_length, count = 0;
    uint32_t columns = width - (centred || level->shares_last_column);
    uint32_t rows = call->machine->count / width - (centred || level->shares_last_row);
    uint8_t is_finite[SL_MOST_POINTS], any_normal = 0;
    for (size_t i = 0, end = call->machine->count; i < end; i++) {
        float radius = places->radius[i] = fabsf(places->radius[i] * places->scale[i]);
        float position = fabsf(places->p[0][i]) + fabsf(places->p[1][i]) + fabsf(places->p[2][i]);
        float normal = fabsf(places->n[0][i]) + fabsf(places->n[1][i]) + fabsf(places->n[2][i]);
        is_finite[i] = position + normal + radius < 1e30f;
        any_normal |= normal > 0;
    }
    for (uint32_t row = 0; row < rows; row++)
        for (uint32_t i = row * width; i < row * width + columns; i++) {
            chosen[count] = (uint16_t)i;
            count += sl_active(call, i) & is_finite[i] &
                     (!centred || (is_finite[i + 1] & is_finite[i + width] & is_finite[i + width + 1]));
        }
    *has_normals = any_normal;
    return count;
}

/* Takes memory for the block, which the caller then fills outside the lock. */
static float *add_block(const sl_call *call, cloud_sink *sink, uint32_t count, bool has_normals) {
    shading *s = shading_of(call);
    kiln_error *err = call->machine->err;
    size_t n = count, geometry_floats = has_normals ? 7 : 4;
    float *floats = NULL;
    baked_block *block = NULL;
    pthread_mutex_lock(&s->lock);
    sink->point_count += count;
    if (sink->point_count > KILN_CLOUD_MOST_POINTS || sink->point_count * sink->layout.value_count > INT32_MAX)
        fail(err, KILN_BAD_INPUT, "a cloud holds at most %d points and 2^31 values; raise ShadingRate",
             KILN_CLOUD_MOST_POINTS);
    else if ((floats = ARENA_NEW(&s->memory, float, n *(geometry_floats + sink->layout.value_count), err)) &&
             (block = ARENA_APPEND(&s->memory, sink->blocks, sink->block_count, err)))
        *block = (baked_block){level_of(call)->order++,
                               {count, (vec3 *)floats, has_normals ? (vec3 *)(floats + 4 * n) : NULL, floats + 3 * n,
                                floats + geometry_floats * n}};
    pthread_mutex_unlock(&s->lock);
    return block ? floats : NULL;
}

typedef struct point_choice {
    uint16_t points[SL_MOST_POINTS];
    uint32_t count;
    uint32_t centred_row; /* when not 0, each takes the mean of its micropolygon, in rows of this length */
} point_choice;

/* Writes one float of each chosen point, `stride` floats apart. */
static void take_plane(const point_choice *chosen, const float *plane, uint32_t varying, float *out, size_t stride) {
    size_t below = chosen->centred_row & varying;
    for (size_t i = 0; i < chosen->count; i++) {
        const float *at = plane + (chosen->points[i] & varying);
        out[i * stride] = below ? (at[0] + at[1] + (at[below] + at[below + 1])) / 4 : at[0];
    }
}

static bool bake_points(const sl_call *call, cloud_sink *sink) {
    const sl_register *sources[CLOUD_MOST_VALUES];

    cloud_places places;
    float centred = 0;
    if (!sl_check_options(call, FIRST_OPTION, NULL) || !sl_option_float(call, FIRST_OPTION, "interpolate", &centred) ||
        !find_sources(call, sink, sources) || !cloud_places_of(call, 2, &places))
        return false;
    point_choice chosen;
    bool has_normals = false;
    chosen.centred_row = centred != 0 ? call->machine->row_length : 0;
    size_t count = chosen.count = choose_points(call, &places, centred != 0, chosen.points, &has_normals);
    float *out = count ? add_block(call, sink, chosen.count, has_normals) : NULL;
    if (!out)
        return count == 0;
    for (size_t part = 0; part < 3; part++) {
        take_plane(&chosen, places.p[part], ~0u, out + part, 3);
        if (has_normals)
            take_plane(&chosen, places.n[part], ~0u, out + 4 * count + part, 3);
    }
    take_plane(&chosen, places.radius, ~0u, out + 3 * count, 1);
    for (uint32_t i = 0, width = sink->layout.value_count; i < width; i++)
        take_plane(&chosen, sources[i]->lanes, sources[i]->varying, out + (has_normals ? 7 : 4) * count + i, width);
    call->machine->work += 64 * (uint64_t)SL_WORK_PER_RAY;
    return true;
}

bool native_bake3d(const sl_call *call) {
    session *run = shading_of(call)->run;
    const char *name = sl_text(call, sl_argument(call, 0));
    if (!name)
        return false;
    sl_set_uniform(sl_result(call, 0), name[0] && run->out);
    if (!name[0] && run->out)
        session_warn(run, call->site->where, "bake3d() was given an empty file name, so it bakes nothing");
    if (!level_of(call)->bakes || !name[0])
        return true;
    cloud_sink *sink = shading_resource(call, RESOURCE_SINK, name, open_sink);
    return sink && bake_points(call, sink);
}

void expect_cloud(const sl_call *call) {
    const sl_operand *file = sl_argument(call, 0), *channels = sl_argument(call, 1);
    const char *name =
        sl_part(call, file, 0)->varying || sl_part(call, channels, 0)->varying ? "" : sl_text(call, file);
    if (name[0])
        shading_resource(call, RESOURCE_EXPECTED_SINK, name, new_sink);
}

bool check_expected_clouds(shading *s, kiln_error *err) {
    for (const resource *r = s->resources; r; r = r->older) {
        cloud_sink *sink = r->object;
        if (r->kind != RESOURCE_EXPECTED_SINK)
            continue;
        /* A cloud that the run has read is refused only if a point is in fact baked into it. */
        if (!(sink->path = session_output(s->run, &s->memory, sink->name, err)) ||
            !ledger_check(&(ledger){0}, sink->path, s->run->out, &CLOUD_FILE, err))
            return error_locate(err, sink->where);
    }
    return true;
}

static int by_order(const void *a, const void *b) {
    uint64_t first = ((const baked_block *)a)->order, second = ((const baked_block *)b)->order;
    return (first > second) - (first < second);
}

static bool write_sink(shading *s, cloud_sink *sink, kiln_error *err) {
    point_block *blocks = ARENA_NEW(&s->memory, point_block, sink->block_count, err);
    if (!blocks)
        return false;
    if (sink->block_count)
        qsort(sink->blocks, sink->block_count, sizeof *sink->blocks, by_order);
    for (uint32_t i = 0; i < sink->block_count; i++)
        blocks[i] = sink->blocks[i].points;
    if (!create_parent_folder(sink->path, err) ||
        !points_write(sink->path, &sink->layout, blocks, sink->block_count, err) ||
        !ledger_wrote(&s->run->files, sink->path, err))
        return false;
    report(s->run->callbacks, KILN_MESSAGE_RESULT, "%s: %llu points", sink->path,
           (unsigned long long)sink->point_count);
    sink->path = NULL; /* it may be listed under a second name */
    return true;
}

bool shading_write_clouds(shading *s, kiln_error *err) {
    ray_scenes_release(s);
    for (const resource *r = s->resources; r; r = r->older)
        if (r->kind == RESOURCE_SINK && ((cloud_sink *)r->object)->path && !write_sink(s, r->object, err))
            return false;
    /* An expected cloud that got no points is emptied, so that the last run's is not taken for this one's. A cloud that
     * this run reads or has made is no such leftover. */
    for (const resource *r = s->resources; r; r = r->older) {
        cloud_sink *sink = r->object;
        if (r->kind == RESOURCE_EXPECTED_SINK && !ledger_knows(&s->run->files, sink->path) && !write_sink(s, sink, err))
            return false;
    }
    return true;
}
