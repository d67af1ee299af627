#include "bake/capture.h"

#include "base/half.h"
#include "base/report.h"
#include "scene/compose.h"

enum { MOST_UNIT_BYTES = 16 << 20, SPREAD_TEXELS = 1 << 15 };

/* Light, weighted by solid angle, and how much of it lay past the largest half float. */
typedef struct clipping {
    double light, lost;
} clipping;

typedef struct capture_work {
    capture *capture;
    lighting light;
    k_job job;
    uint32_t unit_texels;
    traced_texels traced;
    clipping clipped[MOST_ANCHORS];
} capture_work;

/* A unit's result is each anchor's clipping, then the extras, then each anchor's radiance. */
static size_t texel_bytes(const capture *c) { return c->extra_bytes + 4 * sizeof(uint16_t) * c->hours.count; }

static texel_run run_in(const capture_work *work, uint32_t unit, const void *result) {
    const capture *c = work->capture;
    texel_run run = {.first = unit * work->unit_texels, .extras = (clipping *)result + c->hours.count};
    run.count = MIN(work->unit_texels, c->texel_count - run.first);
    uint16_t *radiance = (uint16_t *)((char *)run.extras + c->extra_bytes * work->unit_texels);
    for (size_t anchor = 0; anchor < c->hours.count; anchor++)
        run.radiance[anchor] = radiance + 4 * anchor * work->unit_texels;
    return run;
}

static bool may_see(const capture *c, uint32_t texel) { return !c->may_see || c->may_see(c, texel); }

static k_source source_of(const capture *c, uint32_t texel) {
    k_source source = c->aim(c, texel);
    source.id = texel;
    return source;
}

static bool allocate_traced(capture_work *work, kiln_error *err) {
    arena *memory = &work->capture->memory;
    traced_texels *t = &work->traced;
    size_t count = work->unit_texels;
    t->sum_floats = k_sum_floats(work->job.kind, work->job.flags, work->light.channel_count);
    t->places = ARENA_NEW(memory, uint32_t, count, err);
    t->sources = ARENA_NEW(memory, k_source, count, err);
    t->sums = ARENA_NEW(memory, float, count * t->sum_floats, err);
    t->alphas = ARENA_NEW(memory, float, count, err);
    t->rays = ARENA_NEW(memory, k_cast, count, err);
    t->hits = ARENA_NEW(memory, k_cast_hit, count, err);
    return t->places && t->sources && t->sums && t->alphas && t->rays && t->hits;
}

static bool prepare(void *context, kiln_error *err) {
    capture_work *work = context;
    capture *c = work->capture;
    if (!allocate_traced(work, err) || !tracer_set_lighting(c->tracer, &work->light, err))
        return false;
    if (!c->run->recipe->share_bounces)
        return true;
    k_source *sources = ARENA_NEW(&c->memory, k_source, SPREAD_TEXELS, err);
    if (!sources)
        return false;
    uint32_t tried = MIN(c->texel_count, SPREAD_TEXELS), count = 0;
    for (uint32_t i = 0; i < tried; i++) { /* an uneven step, or the texels would line up in columns */
        uint32_t texel = (uint32_t)((i + fmod(i * 0.6180339887498949, 1)) * ((double)c->texel_count / tried));
        if (may_see(c, texel))
            sources[count++] = source_of(c, texel);
    }
    uint64_t paths = (uint64_t)c->texel_count * count / tried * work->job.sample_count;
    return tracer_build_cache(c->tracer, &work->job, sources, count, paths, err);
}

static bool trace_run(capture_work *work, const texel_run *run, kiln_error *err) {
    const capture *c = work->capture;
    traced_texels *t = &work->traced;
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
    return tracer_gather(c->tracer, &work->job, t->sources, t->count, t->sums, err) &&
           tracer_cast(c->tracer, t->rays, t->count, t->hits, err);
}

static clipping develop_stretch(const capture_work *work, uint32_t anchor, uint32_t first, uint32_t end,
                                uint16_t *radiance) {
    const traced_texels *traced = &work->traced;
    const float *sums = traced->sums + anchor * k_channel_floats(work->job.kind, work->job.flags) + K_PIXEL_COLOR;
    clipping clipped = {0};
    for (uint32_t i = first; i < end; i++) {
        uint16_t *texel = radiance + 4 * (size_t)traced->places[i];
        float length = v3_length(traced->sources[i].axis), weight = 1 / (length * length * length);
        for (int color = 0; color < 3; color++) {
            float value = maxf(sums[i * traced->sum_floats + color] / (float)work->job.sample_count, 0);
            texel[color] = half_from_float(value);
            clipped.light += weight * value;
            clipped.lost += weight * maxf(value - HALF_MAX, 0);
        }
        texel[3] = half_from_float(traced->alphas[i]);
    }
    return clipped;
}

/* In fixed stretches, so that the sums do not depend on the threads. */
static clipping develop(const capture_work *work, uint32_t anchor, uint16_t *radiance) {
    enum { STRETCHES = 64 };
    uint32_t count = work->traced.count;
    clipping parts[STRETCHES], whole = {0};
#pragma omp parallel for
    for (uint32_t i = 0; i < STRETCHES; i++)
        parts[i] = develop_stretch(work, anchor, i * count / STRETCHES, (i + 1) * count / STRETCHES, radiance);
    for (uint32_t i = 0; i < STRETCHES; i++)
        whole = (clipping){whole.light + parts[i].light, whole.lost + parts[i].lost};
    return whole;
}

static bool compute(void *context, uint32_t unit, void *result, kiln_error *err) {
    capture_work *work = context;
    const capture *c = work->capture;
    texel_run run = run_in(work, unit, result);
    if (!trace_run(work, &run, err) || !c->measure(c, &work->traced, &run, err))
        return false;
    for (uint32_t anchor = 0; anchor < c->hours.count; anchor++)
        ((clipping *)result)[anchor] = develop(work, anchor, run.radiance[anchor]);
    return true;
}

static bool collect(void *context, uint32_t unit, const void *result, kiln_error *err) {
    capture_work *work = context;
    const clipping *clipped = result;
    for (uint32_t anchor = 0; anchor < work->capture->hours.count; anchor++) {
        work->clipped[anchor].light += clipped[anchor].light;
        work->clipped[anchor].lost += clipped[anchor].lost;
    }
    texel_run run = run_in(work, unit, result);
    return work->capture->keep(work->capture, &run, err);
}

static uint32_t texels_per_unit(const capture_work *work) {
    const capture *c = work->capture;
    uint64_t most = MIN(c->texel_count, MOST_UNIT_BYTES / texel_bytes(c));
    return (uint32_t)MIN(MAX(work_unit_paths(c->run) / work->job.sample_count, 1), most);
}

static double memory_needed(const capture_work *work) {
    size_t sum_floats = k_sum_floats(work->job.kind, work->job.flags, work->light.channel_count);
    size_t traced =
        sizeof(uint32_t) + sizeof(k_source) + (sum_floats + 1) * sizeof(float) + sizeof(k_cast) + sizeof(k_cast_hit);
    return (double)(work->capture->held_bytes + texels_per_unit(work) * (traced + texel_bytes(work->capture)));
}

static work_outcome trace_all(capture_work *work, const char *task, kiln_error *err) {
    capture *c = work->capture;
    if (!c->open(c, err))
        return WORK_FAILED;
    work->unit_texels = texels_per_unit(work);
    work_list list = {.task = task,
                      .key = c->target.key,
                      .unit_count = (c->texel_count + work->unit_texels - 1) / work->unit_texels,
                      .result_bytes = c->hours.count * sizeof(clipping) + work->unit_texels * texel_bytes(c),
                      .context = work,
                      .prepare = prepare,
                      .compute = compute,
                      .collect = collect};
    work_outcome outcome = work_run(c->run, &list, err);
    return outcome == WORK_DONE && !c->commit(c, err) ? WORK_FAILED : outcome;
}

static void announce(const capture_work *work, const char *task, bool unchanged, double seconds) {
    const capture *c = work->capture;
    for (uint32_t anchor = 0; anchor < c->hours.count; anchor++)
        if (work->clipped[anchor].lost > 0)
            report(c->run->callbacks, KILN_MESSAGE_WARNING,
                   "%s at %gh: half floats clip %.3g%% of the light, which is brighter than %g", task,
                   c->hours.items[anchor], 100 * work->clipped[anchor].lost / work->clipped[anchor].light, HALF_MAX);
    if (unchanged)
        report(c->run->callbacks, KILN_MESSAGE_RESULT, "%s: unchanged", c->target.folder);
    else
        report(c->run->callbacks, KILN_MESSAGE_RESULT, "%s: %u texels, %u %s, %.2f s", c->target.folder, c->texel_count,
               c->hours.count, c->hours.count == 1 ? "anchor" : "anchors", seconds);
    run_announce(c->run, (kiln_bake_result){c->target.kind->name, c->name, c->target.folder, unchanged, seconds});
}

/* A prop has no emitters, so their scales must not enter its key. */
static void drop_unused_scales(lighting *light, const world *scene) {
    uint32_t groups = 0;
    for (uint32_t i = 0; i < scene->material_count; i++)
        groups = MAX(groups, scene->materials[i].emitter_group);
    if (!groups) {
        light->emitter_group_count = 0;
        light->emitter_scales = NULL;
    }
}

static digest finish_key(const capture_work *work, hasher *key) {
    const capture *c = work->capture;
    HASH_VALUE(key, c->scene->hashes);
    hash_array(key, c->hours.items, c->hours.count, sizeof(float));
    lighting_hashes lit = hash_lighting(&work->light);
    HASH_VALUE(key, lit);
    HASH_VALUE(key, work->job);
    HASH_VALUE(key, c->run->recipe->share_bounces);
    return hasher_finish(key);
}

static bool bake(capture *c, hasher *key, kiln_error *err) {
    double start = clock_seconds();
    const recipe *r = c->run->recipe;
    capture_work work = {c, .job = {.kind = K_SOURCE_PIXEL,
                                    .flags = c->job_flags,
                                    .seed = r->seed,
                                    .sample_count = r->samples,
                                    .filter_glossy = K_CAUSTIC_ROUGHNESS}};
    const char *task = arena_format(&c->memory, err, "%s %s", c->target.kind->name, c->name);
    c->target.folder = arena_format(&c->memory, err, "%s/%s/%s", c->run->out, c->subfolder, c->name);
    if (!task || !c->target.folder ||
        !compose_lighting(r, &(recipe_sky){0}, c->hours, false, &c->memory, &work.light, err))
        return false;
    drop_unused_scales(&work.light, c->scene);
    c->target.key = finish_key(&work, key);
    store_decision decision = run_decide(c->run, &c->target, memory_needed(&work), err);
    if (decision == STORE_REFUSED)
        return false;
    work_outcome outcome = decision == STORE_BAKE ? trace_all(&work, task, err) : WORK_DONE;
    if (outcome == WORK_DONE)
        announce(&work, task, decision == STORE_UNCHANGED, clock_seconds() - start);
    return outcome != WORK_FAILED;
}

bool capture_bake(capture *c, hasher key, kiln_error *err) {
    bool ok = bake(c, &key, err);
    arena_release(&c->memory);
    return ok;
}
