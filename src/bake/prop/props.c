/* The prop baker: an object alone, seen from a grid of directions. */
#include "bake/capture/capture.h"
#include "bake/prop/outline.h"

typedef struct prop_plan {
    capture_plan capture;
    kiln_prop prop;
    uint32_t side; /* of a frame, in texels */
    vec3 center;   /* relative to the world's origin */
} prop_plan;

typedef struct prop_capture {
    capture capture;
    const prop_plan *plan;
    tracer *tracer;
    basis *axes; /* per frame */
    prop_outline *outlines;
    prop_writer *writer;
} prop_capture;

typedef struct frame_texel {
    uint32_t frame, column, row;
} frame_texel;

static frame_texel locate(const prop_capture *p, uint32_t texel) {
    uint32_t x = texel % p->plan->prop.layout.atlas_size, y = texel / p->plan->prop.layout.atlas_size;
    return (frame_texel){y / p->plan->side * p->plan->prop.layout.frames_per_side + x / p->plan->side,
                         x % p->plan->side, y % p->plan->side};
}

static bool may_see(const capture *c, uint32_t texel) {
    const prop_capture *p = (const prop_capture *)c;
    frame_texel at = locate(p, texel);
    return prop_outline_has(&p->outlines[at.frame], at.column, at.row, p->plan->side);
}

static k_source aim(const capture *c, uint32_t texel) {
    const prop_capture *p = (const prop_capture *)c;
    frame_texel at = locate(p, texel);
    basis axes = p->axes[at.frame];
    float step = 2 / (PROP_EYE_DISTANCE * (float)p->plan->side), middle = (float)(p->plan->side - 1) / 2;
    return (k_source){
        .origin = v3_madd(p->plan->center, axes.normal, -PROP_EYE_DISTANCE * p->plan->prop.layout.radius),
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
        traced->alphas[i] = shared[K_PIXEL_COVERAGE] / (float)c->plan->job.sample_count;
        v3_store(v3_unit(v3_from(shared + K_PIXEL_NORMAL)), geometry[traced->places[i]].normal);
        geometry[traced->places[i]].distance = traced->hits[i].distance;
    }
    return measure_rim(c, traced, geometry, err);
}

static bool keep(capture *c, const texel_run *run, kiln_error *err) {
    prop_capture *p = (prop_capture *)c;
    if (!p->writer)
        p->writer = prop_writer_begin(&c->owner->target, &p->plan->prop, err);
    if (!p->writer)
        return false;
    bool ok = true;
#pragma omp parallel for schedule(dynamic) /* most of the time goes to each file's checksum */
    for (uint32_t file = 0; file <= c->plan->hours.count; file++) {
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

static kiln_prop_layout layout_for(const prop_table *table, const world *scene) {
    dvec3 low = scene->min, high = scene->max;
    return (kiln_prop_layout){
        {(float)((low.x + high.x) / 2), (float)((low.y + high.y) / 2), (float)((low.z + high.z) / 2)},
        v3_length(dvec3_relative(high, low)) / 2,
        table->frames_per_side,
        table->atlas_size,
        table->hemisphere};
}

static void release_world(void *scene) { world_free(scene); }

static const world *compose(bake_run *run, const prop_table *table, kiln_error *err) {
    location where = toml_where(table->source, table->node ? "node" : "file");
    world *scene = compose_prop(&run->files, table->node, table->file, where, err);
    bool ok = scene && run_own(run, table, scene, release_world, err) &&
              (isnormal(layout_for(table, scene).radius) ||
               fail_at(err, where, "the prop is too small or too large to frame"));
    return ok ? scene : NULL;
}

static bool plan_prop(bake_job *job, kiln_error *err) {
    const recipe *r = job->run->recipe;
    const prop_table *table = &r->prop.items[job->number];
    const world *scene = compose(job->run, table, err);
    if (!scene)
        return false;
    float_list hours = recipe_hours(r, table->anchors);
    prop_plan *p = job->plan;
    *p = (prop_plan){{.hours = hours,
                      .texel_count = table->atlas_size * table->atlas_size,
                      .job_flags = K_JOB_NO_BACKDROP,
                      .extra_bytes = sizeof(kiln_prop_geometry),
                      .may_see = may_see,
                      .aim = aim,
                      .measure = measure,
                      .keep = keep},
                     {table->name, layout_for(table, scene), r->samples, r->seed, hours.count, hours.items},
                     table->atlas_size / table->frames_per_side};
    p->center = world_relative(scene, dvec3_from(v3_from(p->prop.layout.center)));
    job->target.bytes = prop_file_bytes(table->atlas_size, hours.count);
    const uint32_t settings[] = {table->frames_per_side, table->atlas_size, table->hemisphere};
    hash_text(job_input(job, INPUT_SETTINGS), table->name);
    JOB_SETTING(job, settings);
    return capture_finish_plan(job, scene, err);
}

static work_outcome run_prop(bake_job *job, kiln_error *err) {
    prop_capture *p = job->work;
    p->plan = job->plan;
    const kiln_prop_layout *layout = &p->plan->prop.layout;
    uint32_t frames = layout->frames_per_side;
    device *hardware = run_device(job->run, err);
    p->axes = hardware ? ARENA_NEW(&job->memory, basis, frames * frames, err) : NULL;
    p->outlines = p->axes ? prop_outlines(job->scene, layout, p->plan->center, &job->memory, err) : NULL;
    if (!p->outlines)
        return WORK_FAILED;
    for (uint32_t i = 0; i < frames * frames; i++)
        p->axes[i] = prop_frame_axes(kiln_prop_frame(layout, i % frames, i / frames));
    p->tracer = tracer_open(hardware, job->scene, err);
    return capture_run(job, p->tracer, err);
}

static bool commit_prop(bake_job *job, kiln_error *err) {
    prop_capture *p = job->work;
    prop_writer *writer = p->writer;
    p->writer = NULL;
    return prop_writer_commit(writer, err);
}

static void end_prop(bake_job *job) {
    prop_capture *p = job->work;
    prop_writer_abandon(p->writer);
    tracer_close(p->tracer);
}

static uint32_t count_props(const recipe *r) { return r->prop.count; }
static const char *name_prop(const recipe *r, uint32_t number) { return r->prop.items[number].name; }

const baker prop_baker = {.kind = &prop_kind,
                          .folder = "props",
                          .revision = PROP_REVISION,
                          .traces = true,
                          .plan_bytes = sizeof(prop_plan),
                          .work_bytes = sizeof(prop_capture),
                          .count = count_props,
                          .name = name_prop,
                          .plan = plan_prop,
                          .run = run_prop,
                          .commit = commit_prop,
                          .summarise = capture_summarise,
                          .end = end_prop};
