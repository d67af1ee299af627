#include "bake/prop/props.h"

#include "bake/capture.h"
#include "bake/prop/outline.h"
#include "scene/compose.h"

/* The capture comes first, so that its callbacks can take it for the whole. */
typedef struct prop_capture {
    capture capture;
    kiln_prop prop;
    uint32_t side; /* of a frame, in texels */
    vec3 center;   /* relative to the world's origin */
    basis *axes;   /* per frame */
    prop_outline *outlines;
    prop_writer *writer;
} prop_capture;

typedef struct frame_texel {
    uint32_t frame, column, row;
} frame_texel;

static frame_texel locate(const prop_capture *p, uint32_t texel) {
    uint32_t x = texel % p->prop.layout.atlas_size, y = texel / p->prop.layout.atlas_size;
    return (frame_texel){y / p->side * p->prop.layout.frames_per_side + x / p->side, x % p->side, y % p->side};
}

static bool open_prop(capture *c, kiln_error *err) {
    prop_capture *p = (prop_capture *)c;
    uint32_t frames = p->prop.layout.frames_per_side;
    device *hardware = run_device(c->run, err);
    p->axes = hardware ? ARENA_NEW(&c->memory, basis, frames * frames, err) : NULL;
    p->outlines = p->axes ? prop_outlines(c->scene, &p->prop.layout, p->center, &c->memory, err) : NULL;
    if (!p->outlines)
        return false;
    for (uint32_t i = 0; i < frames * frames; i++)
        p->axes[i] = prop_frame_axes(kiln_prop_frame(&p->prop.layout, i % frames, i / frames));
    c->tracer = tracer_open(hardware, c->scene, err);
    return c->tracer != NULL;
}

static bool may_see(const capture *c, uint32_t texel) {
    const prop_capture *p = (const prop_capture *)c;
    frame_texel at = locate(p, texel);
    return prop_outline_has(&p->outlines[at.frame], at.column, at.row, p->side);
}

static k_source aim(const capture *c, uint32_t texel) {
    const prop_capture *p = (const prop_capture *)c;
    frame_texel at = locate(p, texel);
    basis axes = p->axes[at.frame];
    float step = 2 / (PROP_EYE_DISTANCE * (float)p->side), middle = (float)(p->side - 1) / 2;
    return (k_source){
        .origin = v3_madd(p->center, axes.normal, -PROP_EYE_DISTANCE * p->prop.layout.radius),
        .axis = basis_to_world(axes, v3(((float)at.column - middle) * step, ((float)at.row - middle) * step, 1)),
        .du = v3_scale(axes.tangent, step),
        .dv = v3_scale(axes.bitangent, step)};
}

/* A texel on the rim may be covered though its centre is not: it takes the first of its quarters that hits. */
static bool measure_rim(const capture *c, const traced_texels *traced, kiln_prop_geometry *geometry, kiln_error *err) {
    arena scratch = {0};
    uint32_t *rim = ARENA_NEW(&scratch, uint32_t, traced->count, err), count = 0;
    bool ok = rim != NULL;
    for (uint32_t i = 0; ok && i < traced->count; i++)
        if (traced->alphas[i] > 0 && isinf(traced->hits[i].distance))
            rim[count++] = i;
    for (int quarter = 0; ok && quarter < 4; quarter++) {
        vec2 offset = v2(quarter & 1 ? 0.25f : -0.25f, quarter & 2 ? 0.25f : -0.25f);
        for (uint32_t i = 0; i < count; i++)
            traced->rays[i] = capture_ray(&traced->sources[rim[i]], offset);
        ok = tracer_cast(c->tracer, traced->rays, count, traced->hits, err);
        uint32_t missed = 0;
        for (uint32_t i = 0; ok && i < count; i++) {
            geometry[traced->places[rim[i]]].distance = traced->hits[i].distance;
            if (isinf(traced->hits[i].distance))
                rim[missed++] = rim[i];
        }
        count = missed;
    }
    arena_release(&scratch);
    return ok;
}

static bool measure(const capture *c, const traced_texels *traced, const texel_run *run, kiln_error *err) {
    kiln_prop_geometry *geometry = run->extras;
    for (uint32_t i = 0; i < run->count; i++)
        geometry[i].distance = INFINITY;
#pragma omp parallel for
    for (uint32_t i = 0; i < traced->count; i++) {
        const float *shared = traced->sums + (i + 1) * traced->sum_floats - k_shared_floats(K_SOURCE_PIXEL);
        traced->alphas[i] = shared[K_PIXEL_COVERAGE] / (float)c->run->recipe->samples;
        v3_store(v3_unit(v3_from(shared + K_PIXEL_NORMAL)), geometry[traced->places[i]].normal);
        geometry[traced->places[i]].distance = traced->hits[i].distance;
    }
    return measure_rim(c, traced, geometry, err);
}

static bool keep(capture *c, const texel_run *run, kiln_error *err) {
    prop_capture *p = (prop_capture *)c;
    if (!p->writer)
        p->writer = prop_writer_begin(&c->target, &p->prop, err);
    if (!p->writer)
        return false;
    bool ok = true;
#pragma omp parallel for schedule(dynamic) /* most of the time goes to each file's checksum */
    for (uint32_t file = 0; file <= c->hours.count; file++) {
        kiln_error fault;
        if (prop_writer_add(p->writer, file, file ? run->radiance[file - 1] : run->extras, run->count, &fault))
            continue;
#pragma omp critical
        {
            ok = false;
            if (err)
                *err = fault;
        }
    }
    return ok;
}

static bool commit(capture *c, kiln_error *err) {
    prop_capture *p = (prop_capture *)c;
    prop_writer *writer = p->writer;
    p->writer = NULL;
    return prop_writer_commit(writer, err);
}

static kiln_prop_layout layout_for(const prop_table *table, const world *scene) {
    dvec3 low = scene->min, high = scene->max;
    return (kiln_prop_layout){
        {(float)((low.x + high.x) / 2), (float)((low.y + high.y) / 2), (float)((low.z + high.z) / 2)},
        v3_length(dvec3_relative(high, low)) / 2,
        table->frames_per_side,
        table->atlas_size,
        table->hemisphere};
}

static bool bake_prop(bake_run *run, const prop_table *table, const world *scene, kiln_error *err) {
    float_list hours = recipe_hours(run->recipe, table->anchors);
    prop_capture p = {.capture = {.run = run,
                                  .name = table->name,
                                  .subfolder = "props",
                                  .scene = scene,
                                  .hours = hours,
                                  .texel_count = table->atlas_size * table->atlas_size,
                                  .job_flags = K_JOB_NO_BACKDROP,
                                  .extra_bytes = sizeof(kiln_prop_geometry),
                                  .target = {&prop_kind, .bytes = prop_file_bytes(table->atlas_size, hours.count)},
                                  .open = open_prop,
                                  .may_see = may_see,
                                  .aim = aim,
                                  .measure = measure,
                                  .keep = keep,
                                  .commit = commit},
                      .prop = {table->name, layout_for(table, scene), run->recipe->samples, run->recipe->seed,
                               hours.count, hours.items},
                      .side = table->atlas_size / table->frames_per_side};
    p.center = world_relative(scene, dvec3_from(v3_from(p.prop.layout.center)));
    hasher key = run_key(prop_kind.name);
    hash_text(&key, table->name);
    HASH_VALUE(&key, table->frames_per_side);
    HASH_VALUE(&key, table->atlas_size);
    HASH_VALUE(&key, table->hemisphere);
    bool ok = capture_bake(&p.capture, key, err);
    prop_writer_abandon(p.writer);
    tracer_close(p.capture.tracer);
    return ok;
}

static world *compose(bake_run *run, const prop_table *table, kiln_error *err) {
    location where = toml_where(table->source, table->node ? "node" : "file");
    world *scene = compose_prop(&run->files, table->node, table->file, where, err);
    if (!scene || isnormal(layout_for(table, scene).radius))
        return scene;
    fail_at(err, where, "the prop is too small or too large to frame");
    world_free(scene);
    return NULL;
}

static bool visit_props(bake_run *run, bool baking, kiln_error *err) {
    for (uint32_t i = 0; i < run->recipe->prop.count; i++) {
        const prop_table *table = &run->recipe->prop.items[i];
        world *scene = compose(run, table, err);
        bool ok = scene && (!baking || bake_prop(run, table, scene, err));
        world_free(scene);
        if (!ok)
            return false;
    }
    return true;
}

bool check_props(bake_run *run, kiln_error *err) { return visit_props(run, false, err); }
bool bake_props(bake_run *run, kiln_error *err) { return visit_props(run, true, err); }
