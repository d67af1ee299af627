#include "bake/capture/capture.h"

#include "base/report.h"

enum { MOST_UNIT_BYTES = 16 << 20, SPREAD_TEXELS = 1 << 15 };

/* A unit's result is each image's clipping, then the extras, then each image's radiance. */
static size_t texel_bytes(const capture_plan *p) { return p->extra_bytes + 4 * sizeof(uint16_t) * captured_images(p); }

static texel_run run_in(const capture *c, uint32_t unit, const void *result) {
    texel_run run = {.first = unit * c->unit_texels, .extras = (clipping *)result + captured_images(c->plan)};
    run.count = MIN(c->unit_texels, c->plan->texel_count - run.first);
    uint16_t *radiance = (uint16_t *)((char *)run.extras + c->plan->extra_bytes * c->unit_texels);
    for (size_t image = 0; image < captured_images(c->plan); image++)
        run.radiance[image] = radiance + 4 * image * c->unit_texels;
    return run;
}

static bool may_see(const capture *c, uint32_t texel) { return !c->plan->may_see || c->plan->may_see(c, texel); }

static k_source source_of(const capture *c, uint32_t texel) {
    k_source source = c->plan->aim(c, texel);
    source.id = texel;
    return source;
}

static bool allocate_traced(capture *c, kiln_error *err) {
    arena *memory = &c->owner->memory;
    traced_texels *t = &c->traced;
    size_t count = c->unit_texels;
    t->sum_floats = k_job_floats(&c->plan->job, c->plan->light.channel_count);
    t->places = ARENA_NEW(memory, uint32_t, count, err);
    t->sources = ARENA_NEW(memory, k_source, count, err);
    t->sums = ARENA_NEW(memory, float, count * t->sum_floats, err);
    t->alphas = ARENA_NEW(memory, float, count, err);
    t->rays = ARENA_NEW(memory, k_cast, count, err);
    t->hits = ARENA_NEW(memory, k_cast_hit, count, err);
    return t->places && t->sources && t->sums && t->alphas && t->rays && t->hits;
}

static bool prepare(void *context, kiln_error *err) {
    capture *c = context;
    if (!allocate_traced(c, err) || !tracer_renew_lighting(c->tracer, &c->plan->light, err))
        return false;
    if (!c->owner->run->recipe->share_bounces)
        return true;
    uint32_t tried = MIN(c->plan->texel_count, SPREAD_TEXELS), count = 0;
    k_source *sources = ARENA_NEW(&c->owner->memory, k_source, tried, err);
    if (!sources)
        return false;
    for (uint32_t i = 0; i < tried; i++) { /* an uneven step, or the texels would line up in columns */
        uint32_t texel = (uint32_t)((i + fmod(i * 0.6180339887498949, 1)) * ((double)c->plan->texel_count / tried));
        if (may_see(c, texel))
            sources[count++] = source_of(c, texel);
    }
    uint64_t paths = (uint64_t)c->plan->texel_count * count / tried * c->plan->job.sample_count;
    return tracer_build_cache(c->tracer, &c->plan->job, sources, count, paths, err);
}

static bool trace_run(capture *c, const texel_run *run, kiln_error *err) {
    traced_texels *t = &c->traced;
#pragma omp parallel for
    for (uint32_t i = 0; i < run->count; i++)
        t->places[i] = may_see(c, run->first + i);
    t->count = 0;
    for (uint32_t i = 0; i < run->count; i++)
        if (t->places[i])
            t->places[t->count++] = i;
#pragma omp parallel for
    for (uint32_t i = 0; i < t->count; i++) {
        t->sources[i] = source_of(c, run->first + t->places[i]);
        t->rays[i] = capture_ray(&t->sources[i], v2(0, 0));
    }
    return tracer_gather(c->tracer, &c->plan->job, t->sources, t->count, t->sums, err) &&
           tracer_cast(c->tracer, t->rays, t->count, t->hits, err);
}

static clipping develop_stretch(const capture *c, uint32_t image, uint32_t first, uint32_t end, uint16_t *radiance) {
    const traced_texels *traced = &c->traced;
    const float *sums =
        traced->sums + k_first_float(&c->plan->job, c->plan->light.channel_count, image) + K_PIXEL_COLOR;
    clipping clipped = {0};
    for (uint32_t i = first; i < end; i++) {
        uint16_t *texel = radiance + 4 * (size_t)traced->places[i];
        float length = v3_length(traced->sources[i].axis), weight = 1 / (length * length * length);
        const float *sum = sums + i * traced->sum_floats;
        float samples = (float)c->plan->job.sample_count;
        vec3 light = v3_max(v3(sum[0] / samples, sum[1] / samples, sum[2] / samples), v3_all(0));
        halves_from_rgb(light, texel);
        clipping_count(&clipped, weight * v3_sum(light), v3_largest(light));
        texel[3] = half_from_float(traced->alphas[i]);
    }
    return clipped;
}

/* In fixed stretches, so that the sums do not depend on the threads. */
static clipping develop(const capture *c, uint32_t image, uint16_t *radiance) {
    enum { STRETCHES = 64 };
    uint32_t count = c->traced.count;
    clipping parts[STRETCHES], whole = {0};
#pragma omp parallel for
    for (uint32_t i = 0; i < STRETCHES; i++)
        parts[i] = develop_stretch(c, image, i * count / STRETCHES, (i + 1) * count / STRETCHES, radiance);
    for (uint32_t i = 0; i < STRETCHES; i++)
        whole = clipping_sum(whole, parts[i]);
    return whole;
}

static bool compute(void *context, uint32_t unit, void *result, kiln_error *err) {
    capture *c = context;
    texel_run run = run_in(c, unit, result);
    if (!trace_run(c, &run, err) || !c->plan->measure(c, &c->traced, &run, err))
        return false;
    for (uint32_t image = 0; image < captured_images(c->plan); image++)
        ((clipping *)result)[image] = develop(c, image, run.radiance[image]);
    return true;
}

static bool collect(void *context, uint32_t unit, const void *result, kiln_error *err) {
    capture *c = context;
    const clipping *clipped = result;
    for (uint32_t image = 0; image < captured_images(c->plan); image++)
        c->clipped[image] = clipping_sum(c->clipped[image], clipped[image]);
    texel_run run = run_in(c, unit, result);
    return c->plan->keep(c, &run, err);
}

static uint32_t texels_per_unit(const bake_run *run, const capture_plan *p) {
    uint64_t most = MIN(p->texel_count, MOST_UNIT_BYTES / texel_bytes(p));
    return (uint32_t)MIN(MAX(work_unit_paths(run) / p->job.sample_count, 1), most);
}

static double memory_needed(const bake_run *run, const capture_plan *p) {
    size_t sum_floats = k_job_floats(&p->job, p->light.channel_count);
    size_t traced =
        sizeof(uint32_t) + sizeof(k_source) + (sum_floats + 1) * sizeof(float) + sizeof(k_cast) + sizeof(k_cast_hit);
    return (double)(p->held_bytes + texels_per_unit(run, p) * (traced + texel_bytes(p)));
}

/* A prop has no emitters, so their scales must not enter its key. */
static void drop_unused_scales(lighting *light, const world *scene) {
    uint32_t groups = scene->light_count > 1;
    for (uint32_t i = 0; i < scene->material_count; i++)
        groups = MAX(groups, scene->materials[i].emitter_group);
    if (!groups) {
        light->emitter_group_count = 0;
        light->emitter_scales = NULL;
    }
}

bool capture_finish_plan(bake_job *job, const world *scene, kiln_error *err) {
    const recipe *r = job->run->recipe;
    capture_plan *p = job->plan;
    p->job = (k_job){.kind = K_SOURCE_PIXEL,
                     .flags = p->job_flags,
                     .seed = r->seed,
                     .sample_count = r->samples,
                     .filter_glossy = K_CAUSTIC_ROUGHNESS};
    if (!job_compose_lighting(job, p->hours, false, &p->light, err))
        return false;
    if (p->keeps_lights_apart && !list_light_layers(scene, &p->light, &job->run->memory, &p->layers, err))
        return false;
    p->job.layer_count = p->layers.count;
    drop_unused_scales(&p->light, scene);
    job_uses_world(job, scene);
    job_uses_lighting(job, &p->light, p->hours);
    const uint32_t settings[] = {r->samples, r->seed, r->share_bounces};
    JOB_SETTING(job, settings);
    job->memory_bytes = memory_needed(job->run, p);
    return true;
}

work_outcome capture_run(bake_job *job, tracer *t, kiln_error *err) {
    capture *c = job->work;
    const capture_plan *p = job->plan;
    const char *task = t ? arena_format(&job->memory, err, "%s %s", job->target.kind->name, job->name) : NULL;
    if (!task)
        return WORK_FAILED;
    *c = (capture){job, p, t, texels_per_unit(job->run, p)};
    work_list list = {.task = task,
                      .key = job->target.key,
                      .unit_count = (p->texel_count + c->unit_texels - 1) / c->unit_texels,
                      .result_bytes = captured_images(p) * sizeof(clipping) + c->unit_texels * texel_bytes(p),
                      .context = c,
                      .prepare = prepare,
                      .compute = compute,
                      .collect = collect};
    return work_run(job->run, &list, err);
}

void capture_summarise(const bake_job *job) {
    const capture *c = job->work;
    const float_list *hours = &c->plan->hours;
    for (uint32_t anchor = 0; anchor < hours->count; anchor++)
        job_warn_of_clipping(job, c->clipped[anchor], &hours->items[anchor]);
    for (uint32_t i = hours->count; i < captured_images(c->plan); i++)
        job_warn_of_clipping(job, c->clipped[i], NULL);
    report(job->run->callbacks, KILN_MESSAGE_RESULT, "%s: %u texels, %u %s, %.2f s", job->target.folder,
           c->plan->texel_count, hours->count, hours->count == 1 ? "anchor" : "anchors", job->seconds);
}
