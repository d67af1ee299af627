/* The probe baker: each volume is placed, lit and written a run of probes at a time. */
#include "bake/bakers.h"
#include "bake/probes/placement.h"
#include "bake/probes/rounds.h"
#include "bake/work.h"
#include "base/report.h"
#include "scene/compose.h"

#include <stdio.h>

enum {
    MOST_SAMPLES = 1 << 21,      /* keeps a probe's rays, over all rounds, within 32 bits */
    MOST_PLACED_EARLY = 1 << 13, /* probes placed in advance, to show where bounces are worth sharing */
    EARLY_RUN = 64,
    MOST_UNIT_PROBES = 1 << 15
};

typedef struct volume_bake {
    bake_run *run;
    arena memory;
    const volume_table *table;
    const lighting *light;
    placer *places;
    darkness dark;
    probe_site *unit_sites; /* of the unit being computed */
    probe_volume_desc desc;
    store_target target;
    k_job job;
    uint32_t unit_probes;
    probe_site *placed_early; /* the whole grid's sites, when all were placed early */
    probe_writer *writer;
    uint32_t enabled, (*agreed_in)[MOST_ROUNDS + 1]; /* per channel: probes by round, and at 0 those that never did */
} volume_bake;

/* A unit's result: its probes' light, then their sites, then their rounds. */
typedef struct unit_view {
    uint32_t first, count;
    probe_site *sites;
    probe_light light;
} unit_view;

static size_t floats_per_probe(const volume_bake *v) {
    return (size_t)v->light->channel_count * k_channel_floats(v->job.kind, v->job.flags);
}

static size_t bytes_per_probe(const volume_bake *v) {
    return floats_per_probe(v) * sizeof(float) + sizeof(probe_site) + v->light->channel_count;
}

static unit_view view_unit(const volume_bake *v, uint32_t unit, const void *result) {
    uint32_t first = unit * v->unit_probes;
    float *means = (float *)result;
    probe_site *sites = (probe_site *)(means + v->unit_probes * floats_per_probe(v));
    return (unit_view){
        first, MIN(v->unit_probes, v->desc.grid.count - first), sites, {means, (uint8_t *)(sites + v->unit_probes)}};
}

static uint32_t list_enabled(const volume_bake *v, uint32_t first, uint32_t count, const probe_site *sites,
                             k_source *sources) {
    uint32_t enabled = 0;
    for (uint32_t i = 0; i < count; i++)
        if (probe_enabled(&sites[i].geometry))
            sources[enabled++] = (k_source){
                world_relative(v->run->scene, probe_position(&v->desc.grid, first + i, &sites[i].geometry)), first + i};
    return enabled;
}

static bool build_cache(volume_bake *v, kiln_error *err) {
    uint32_t all = v->desc.grid.count, count = MIN(all, MOST_PLACED_EARLY), run = count == all ? all : EARLY_RUN,
             enabled = 0;
    probe_site *sites = ARENA_NEW(&v->memory, probe_site, count, err);
    k_source *sources = ARENA_NEW(&v->memory, k_source, count, err);
    if (!sites || !sources)
        return false;
    for (uint32_t at = 0; at < count; at += run) {
        /* Each run starts somewhere in its stretch, so that the runs do not line up with the grid's rows. */
        uint32_t first = (uint32_t)((uint64_t)at * all / count), slack = (uint32_t)((uint64_t)run * all / count) - run;
        first += (uint32_t)(fmod(at * 0.618034 / run, 1) * slack);
        if (!placer_place(v->places, &v->desc.grid, first, run, sites + at, err))
            return false;
        enabled += list_enabled(v, first, run, sites + at, sources + enabled);
    }
    v->placed_early = count == all ? sites : NULL;
    double paths = (double)enabled / count * all * LEAST_ROUNDS * v->job.sample_count;
    return tracer_build_cache(v->run->scene_tracer, &v->job, sources, enabled, (uint64_t)paths, err);
}

static bool prepare(void *context, kiln_error *err) {
    volume_bake *v = context;
    v->dark = darkness_under(v->run->scene, v->light);
    return tracer_set_lighting(v->run->scene_tracer, v->light, err) &&
           (!v->run->recipe->share_bounces || build_cache(v, err));
}

static bool is_walled_in(void *context, size_t at, const float *means) {
    volume_bake *v = context;
    return disable_if_walled_in(&v->dark, &v->unit_sites[at], means, k_channel_floats(v->job.kind, v->job.flags));
}

static bool compute(void *context, uint32_t unit, void *result, kiln_error *err) {
    volume_bake *v = context;
    unit_view u = view_unit(v, unit, result);
    if (v->placed_early)
        memcpy(u.sites, v->placed_early + u.first, u.count * sizeof *u.sites);
    else if (!placer_place(v->places, &v->desc.grid, u.first, u.count, u.sites, err))
        return false;
    v->unit_sites = u.sites;
    u.light.gives_up = is_walled_in;
    u.light.context = v;
    arena scratch = {0};
    k_source *sources = ARENA_NEW(&scratch, k_source, u.count, err);
    bool ok = sources && gather_in_rounds(v->run->scene_tracer, v->job, v->light->channel_count, sources,
                                          list_enabled(v, u.first, u.count, u.sites, sources), u.first, u.light, err);
    arena_release(&scratch);
    return ok;
}

static bool collect(void *context, uint32_t unit, const void *result, kiln_error *err) {
    volume_bake *v = context;
    unit_view u = view_unit(v, unit, result);
    uint32_t channels = v->light->channel_count;
    for (size_t i = 0; i < u.count; i++) {
        if (!probe_enabled(&u.sites[i].geometry))
            continue;
        v->enabled++;
        for (uint32_t c = 0; c < channels; c++)
            v->agreed_in[c][MIN(u.light.agreed_after[i * channels + c], MOST_ROUNDS)]++;
    }
    if (!v->writer)
        v->writer = probe_writer_begin(&v->target, &v->desc, err);
    return v->writer && probe_writer_add(v->writer, u.count, u.sites, u.light.means, err);
}

static void report_anchor(const volume_bake *v, uint32_t anchor, uint32_t rounds, double seconds) {
    char list[MOST_ROUNDS * 12 + 1] = "";
    for (uint32_t round = 1, length = 0; round <= rounds; round++)
        length += (uint32_t)snprintf(list + length, sizeof list - length, round > 1 ? ", %u" : "%u",
                                     v->agreed_in[anchor][round]);
    report(v->run->callbacks, KILN_MESSAGE_RESULT, "%s at %gh: %u probes, %u rounds, converged per round [%s], %.2f s",
           v->target.folder, v->desc.anchors[anchor], v->desc.grid.count, rounds, list, seconds);
}

static bool finish(volume_bake *v, double started, kiln_error *err) {
    uint32_t anchors = v->desc.anchor_count, active[K_MAX_CHANNELS][MOST_ROUNDS];
    probe_rounds rounds[K_MAX_CHANNELS] = {0};
    for (uint32_t a = 0; a < anchors; a++) {
        rounds[a] = (probe_rounds){v->enabled, 0, active[a]};
        for (uint32_t left = v->enabled; left && rounds[a].round_count < MOST_ROUNDS;) {
            left -= v->agreed_in[a][rounds[a].round_count + 1];
            active[a][rounds[a].round_count++] = left;
        }
    }
    probe_writer *writer = v->writer;
    v->writer = NULL;
    if (!probe_writer_commit(writer, rounds, err))
        return false;
    double seconds = clock_seconds() - started;
    for (uint32_t a = 0; a < anchors; a++)
        report_anchor(v, a, rounds[a].round_count, seconds / anchors);
    if (!v->enabled)
        report(v->run->callbacks, KILN_MESSAGE_WARNING,
               "every probe of \"%s\" is inside a solid; if that is a room, turn its faces inward", v->table->name);
    run_announce(v->run, (kiln_bake_result){"probes", v->table->name, v->target.folder, false, seconds});
    return true;
}

static digest volume_key(const volume_bake *v) {
    hasher h = run_key("probes");
    HASH_VALUE(&h, v->run->scene->hashes);
    lighting_hashes lit = hash_lighting(v->light);
    HASH_VALUE(&h, lit);
    HASH_VALUE(&h, v->desc.grid);
    hash_array(&h, v->desc.anchors, v->desc.anchor_count, sizeof(float));
    const uint32_t settings[] = {v->desc.sample_count, v->desc.seed, v->run->recipe->share_bounces};
    HASH_VALUE(&h, settings);
    return hasher_finish(&h);
}

static bool plan_volume(volume_bake *v, kiln_error *err) {
    const recipe *r = v->run->recipe;
    v->desc = (probe_volume_desc){.anchor_count = r->anchors.count,
                                  .anchors = r->anchors.items,
                                  .sample_count = r->samples,
                                  .seed = r->seed,
                                  .harmonics = true,
                                  .emitters_direct = r->emitter_layer.direct};
    if (!probe_grid_make(v->table->min, v->table->max, v->table->spacing, &v->desc.grid, err))
        return error_locate(err, v->table->source->where);
    if (r->emitter_layer.source) /* all emitters share the first one's scales */
        v->desc.emitter_scales = v->light->emitter_scales + v->light->channel_count;
    v->job = (k_job){K_SOURCE_PROBE, K_JOB_HARMONICS, r->seed,
                     .sample_count = PROBE_RAYS_PER_SAMPLE * ((r->samples + LEAST_ROUNDS - 1) / LEAST_ROUNDS)};
    bool alone = r->volumes.count == 1 && count_bakers(r) == 1;
    v->target =
        (store_target){&probes_kind, alone ? v->run->out : path_join(&v->memory, v->run->out, v->table->name, err),
                       volume_key(v), .bytes = probe_volume_bytes(&v->desc)};
    v->agreed_in = arena_alloc(&v->memory, v->light->channel_count, sizeof *v->agreed_in, err);
    return v->target.folder && v->agreed_in;
}

static uint32_t probes_per_unit(const volume_bake *v) {
    uint64_t fitting = work_unit_paths(v->run) / ((uint64_t)v->job.sample_count * (MOST_ROUNDS / 4));
    return (uint32_t)MIN(MAX(fitting, 1), MIN(MOST_UNIT_PROBES, v->desc.grid.count));
}

/* A unit, with a float and a double for each of its sums, and the writer's number for each probe's map. */
static double memory_needed(const volume_bake *v) {
    size_t per_probe = bytes_per_probe(v) + floats_per_probe(v) * (sizeof(float) + sizeof(double));
    return (double)probes_per_unit(v) * (double)per_probe + (double)v->desc.grid.count * sizeof(uint32_t);
}

static bool bake_volume(volume_bake *v, kiln_error *err) {
    double started = clock_seconds();
    store_decision decision =
        plan_volume(v, err) ? run_decide(v->run, &v->target, memory_needed(v), err) : STORE_REFUSED;
    if (decision == STORE_UNCHANGED) {
        report(v->run->callbacks, KILN_MESSAGE_RESULT, "%s: unchanged", v->target.folder);
        run_announce(v->run,
                     (kiln_bake_result){"probes", v->table->name, v->target.folder, true, clock_seconds() - started});
    }
    if (decision != STORE_BAKE)
        return decision == STORE_UNCHANGED;
    if (!run_tracer(v->run, err) ||
        (!v->places && !(v->places = placer_open(v->run->scene_tracer, v->run->scene, err))))
        return false;
    v->unit_probes = probes_per_unit(v);
    work_list list = {v->table->name,
                      v->target.key,
                      (v->desc.grid.count - 1) / v->unit_probes + 1,
                      v->unit_probes * bytes_per_probe(v),
                      v,
                      prepare,
                      compute,
                      collect};
    work_outcome outcome = work_run(v->run, &list, err);
    return outcome == WORK_SHARED || (outcome == WORK_DONE && finish(v, started, err));
}

bool bake_probes(bake_run *run, kiln_error *err) {
    const recipe *r = run->recipe;
    if (r->samples > MOST_SAMPLES)
        return fail_at(err, (location){r->path, "samples"}, "probes take at most %d samples, not %u", MOST_SAMPLES,
                       r->samples);
    arena memory = {0};
    lighting light;
    placer *places = NULL;
    bool ok = run_world(run, err) &&
              compose_lighting(r, &(recipe_sky){0}, r->anchors, r->emitter_layer.source, &memory, &light, err);
    for (uint32_t i = 0; ok && i < r->volumes.count; i++) {
        volume_bake v = {run, .table = &r->volumes.items[i], .light = &light, .places = places};
        ok = bake_volume(&v, err);
        places = v.places;
        probe_writer_abandon(v.writer);
        arena_release(&v.memory);
    }
    if (places)
        placer_close(places);
    arena_release(&memory);
    return ok;
}
