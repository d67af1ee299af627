/* The probe baker: each volume is placed, lit and written a run of probes at a time. */
#include "bake/probes/order.h"
#include "bake/probes/rounds.h"
#include "bake/work.h"
#include "base/memory_room.h"
#include "base/report.h"

#include <stdio.h>

enum {
    MOST_SAMPLES = 1 << 21,      /* keeps a probe's rays, over all rounds, within 32 bits */
    MOST_PLACED_EARLY = 1 << 13, /* probes placed in advance, to show where bounces are worth sharing */
    EARLY_RUN = 64,
    MOST_UNIT_PROBES = 1 << 15
};

typedef struct volume_plan {
    lighting light;
    probe_volume_desc desc;
    k_job job;
} volume_plan;

typedef struct volume_bake {
    bake_job *owner;
    bake_run *run;
    const volume_plan *plan;
    probe_order order;
    uint32_t entered; /* the cluster that `places` and the run's tracer are ready for, or K_NONE */
    placer *places;
    darkness dark;
    probe_site *unit_sites; /* of the probes being gathered */
    uint32_t unit_probes;
    probe_site *placed_early; /* the whole cluster's sites, when all were placed early */
    /* The writer takes probes in the grid's order, so with several clusters they wait here for the last. */
    probe_site *held_sites;
    float *held_means;
    probe_writer *writer;
    uint32_t enabled, (*agreed_in)[MOST_ROUNDS + 1]; /* per channel: probes by round, and at 0 those that never did */
    probe_rounds rounds[K_MAX_CHANNELS];
    uint32_t active[K_MAX_CHANNELS][MOST_ROUNDS];
} volume_bake;

/* A unit's result: its probes' light, then their sites, then their rounds. `first` is a turn in the order. */
typedef struct unit_view {
    uint32_t first, count;
    probe_site *sites;
    probe_light light;
} unit_view;

static size_t floats_per_probe(const volume_plan *p) {
    return (size_t)p->light.channel_count * k_channel_floats(p->job.kind, p->job.flags);
}

static size_t bytes_per_probe(const volume_plan *p) {
    return floats_per_probe(p) * sizeof(float) + sizeof(probe_site) + p->light.channel_count;
}

static unit_view view_unit(const volume_bake *v, uint32_t unit, const void *result) {
    uint32_t first = unit * v->unit_probes;
    float *means = (float *)result;
    probe_site *sites = (probe_site *)(means + v->unit_probes * floats_per_probe(v->plan));
    return (unit_view){first,
                       MIN(v->unit_probes, v->plan->desc.grid.count - first),
                       sites,
                       {means, (uint8_t *)(sites + v->unit_probes)}};
}

static uint32_t list_enabled(const volume_bake *v, uint32_t first, uint32_t count, const probe_site *sites,
                             k_source *sources) {
    uint32_t enabled = 0;
    for (uint32_t i = 0; i < count; i++)
        if (probe_enabled(&sites[i].geometry))
            sources[enabled++] = (k_source){
                world_relative(v->run->scene, probe_position(&v->plan->desc.grid, probe_at_turn(&v->order, first + i),
                                                             &sites[i].geometry)),
                first + i};
    return enabled;
}

static bool build_cache(volume_bake *v, kiln_error *err) {
    const uint32_t *starts = v->order.starts + v->entered;
    uint32_t all = starts[1] - starts[0], count = MIN(all, MOST_PLACED_EARLY), run = count == all ? all : EARLY_RUN,
             enabled = 0;
    probe_site *sites = ARENA_NEW(&v->owner->memory, probe_site, count, err);
    k_source *sources = ARENA_NEW(&v->owner->memory, k_source, count, err);
    if (!sites || !sources)
        return false;
    for (uint32_t at = 0; at < count; at += run) {
        /* Each run starts somewhere in its stretch, so that the runs do not line up with the grid's rows. */
        uint32_t first = (uint32_t)((uint64_t)at * all / count), slack = (uint32_t)((uint64_t)run * all / count) - run;
        first += starts[0] + (uint32_t)(fmod(at * 0.618034 / run, 1) * slack);
        if (!place_in_order(v->places, &v->order, first, run, sites + at, err))
            return false;
        enabled += list_enabled(v, first, run, sites + at, sources + enabled);
    }
    v->placed_early = count == all ? sites : NULL;
    double paths = (double)enabled / count * all * LEAST_ROUNDS * v->plan->job.sample_count;
    return tracer_build_cache(v->run->scene_tracer, &v->plan->job, sources, enabled, (uint64_t)paths, err);
}

static void close_placer(void *tools) {
    placer **places = tools;
    if (*places)
        placer_close(*places);
}

static placer *shared_placer(bake_run *run, kiln_error *err) {
    placer **places = run_tools(run, sizeof *places, close_placer, err);
    if (places && !*places && run_tracer(run, err))
        *places = placer_open(run->scene_tracer, run->scene, err);
    return places ? *places : NULL;
}

static bool move_to_cluster(volume_bake *v, uint32_t cluster, kiln_error *err) {
    run_move_origin(v->run, v->order.clusters.origins[cluster]);
    return (v->places = shared_placer(v->run, err)) != NULL;
}

/* Units come in order, so each cluster is entered once. */
static bool enter_cluster(volume_bake *v, uint32_t cluster, kiln_error *err) {
    if (v->entered == cluster)
        return true;
    v->entered = cluster;
    v->dark = darkness_under(v->run->scene, &v->plan->light);
    return move_to_cluster(v, cluster, err) && tracer_set_lighting(v->run->scene_tracer, &v->plan->light, err) &&
           (!v->run->recipe->share_bounces || build_cache(v, err));
}

static bool is_walled_in(void *context, size_t at, const float *means) {
    volume_bake *v = context;
    return disable_if_walled_in(&v->dark, &v->unit_sites[at], means,
                                k_channel_floats(v->plan->job.kind, v->plan->job.flags));
}

/* For some probes of the cluster that was entered. */
static bool light_probes(volume_bake *v, unit_view u, kiln_error *err) {
    if (v->placed_early)
        memcpy(u.sites, v->placed_early + (u.first - v->order.starts[v->entered]), u.count * sizeof *u.sites);
    else if (!place_in_order(v->places, &v->order, u.first, u.count, u.sites, err))
        return false;
    v->unit_sites = u.sites;
    u.light.gives_up = is_walled_in;
    u.light.context = v;
    arena scratch = {0};
    k_source *sources = ARENA_NEW(&scratch, k_source, u.count, err);
    bool ok = sources && gather_in_rounds(v->run->scene_tracer, v->plan->job, v->plan->light.channel_count, sources,
                                          list_enabled(v, u.first, u.count, u.sites, sources), u.first, u.light, err);
    arena_release(&scratch);
    return ok;
}

static bool compute(void *context, uint32_t unit, void *result, kiln_error *err) {
    volume_bake *v = context;
    unit_view u = view_unit(v, unit, result);
    for (uint32_t at = 0, end; at < u.count; at = end) {
        uint32_t cluster = cluster_of_item(v->order.starts, u.first + at);
        end = MIN(v->order.starts[cluster + 1] - u.first, u.count);
        probe_light light = {u.light.means + at * floats_per_probe(v->plan),
                             u.light.agreed_after + (size_t)at * v->plan->light.channel_count};
        if (!enter_cluster(v, cluster, err) ||
            !light_probes(v, (unit_view){u.first + at, end - at, u.sites + at, light}, err))
            return false;
    }
    return true;
}

static bool write_probes(const volume_bake *v, unit_view u, kiln_error *err) {
    if (!v->order.probes)
        return probe_writer_add(v->writer, u.count, u.sites, u.light.means, err);
    size_t floats = floats_per_probe(v->plan);
    for (uint32_t i = 0; i < u.count; i++) {
        uint32_t probe = v->order.probes[u.first + i];
        v->held_sites[probe] = u.sites[i];
        memcpy(v->held_means + probe * floats, u.light.means + i * floats, floats * sizeof(float));
    }
    uint32_t all = v->plan->desc.grid.count;
    return u.first + u.count < all || probe_writer_add(v->writer, all, v->held_sites, v->held_means, err);
}

static bool collect(void *context, uint32_t unit, const void *result, kiln_error *err) {
    volume_bake *v = context;
    unit_view u = view_unit(v, unit, result);
    uint32_t channels = v->plan->light.channel_count;
    for (size_t i = 0; i < u.count; i++) {
        if (!probe_enabled(&u.sites[i].geometry))
            continue;
        v->enabled++;
        for (uint32_t c = 0; c < channels; c++)
            v->agreed_in[c][MIN(u.light.agreed_after[i * channels + c], MOST_ROUNDS)]++;
    }
    if (!v->writer)
        v->writer = probe_writer_begin(&v->owner->target, &v->plan->desc, err);
    return v->writer && write_probes(v, u, err);
}

static uint32_t probes_per_unit(const bake_run *run, const volume_plan *p) {
    uint64_t fitting = work_unit_paths(run) / ((uint64_t)p->job.sample_count * (MOST_ROUNDS / 4));
    return (uint32_t)MIN(MAX(fitting, 1), MIN(MOST_UNIT_PROBES, p->desc.grid.count));
}

/* A unit, with a float and a double for each of its sums, and the writer's number for each probe's map. */
static double memory_needed(const bake_run *run, const volume_plan *p) {
    size_t per_probe = bytes_per_probe(p) + floats_per_probe(p) * (sizeof(float) + sizeof(double));
    return (double)probes_per_unit(run, p) * (double)per_probe + (double)p->desc.grid.count * sizeof(uint32_t);
}

static bool plan_volume(bake_job *job, kiln_error *err) {
    const recipe *r = job->run->recipe;
    const volume_table *table = &r->volumes.items[job->number];
    volume_plan *p = job->plan;
    if (r->samples > MOST_SAMPLES)
        return fail_at(err, (location){r->path, "samples"}, "probes take at most %d samples, not %u", MOST_SAMPLES,
                       r->samples);
    p->desc = (probe_volume_desc){.anchor_count = r->anchors.count,
                                  .anchors = r->anchors.items,
                                  .sample_count = r->samples,
                                  .seed = r->seed,
                                  .harmonics = true,
                                  .emitters_direct = r->emitter_layer.direct};
    if (!probe_grid_make(table->min, table->max, table->spacing, &p->desc.grid, err))
        return error_locate(err, table->source->where);
    if (!run_world(job->run, err) || !job_compose_lighting(job, r->anchors, r->emitter_layer.source, &p->light, err))
        return false;
    if (r->emitter_layer.source) /* all emitters share the first one's scales */
        p->desc.emitter_scales = p->light.emitter_scales + p->light.channel_count;
    p->job = (k_job){K_SOURCE_PROBE, K_JOB_HARMONICS, r->seed,
                     .sample_count = PROBE_RAYS_PER_SAMPLE * ((r->samples + LEAST_ROUNDS - 1) / LEAST_ROUNDS)};
    job_uses_world(job, job->run->scene);
    job_uses_lighting(job, &p->light, r->anchors);
    const uint32_t settings[] = {r->samples, r->seed, r->share_bounces};
    JOB_SETTING(job, settings);
    JOB_SETTING(job, p->desc.grid);
    job->target.bytes = probe_volume_bytes(&p->desc);
    job->memory_bytes = memory_needed(job->run, p);
    return true;
}

static bool start_clusters(volume_bake *v, kiln_error *err) {
    const kiln_probe_grid *grid = &v->plan->desc.grid;
    arena *memory = &v->owner->memory;
    if (!order_probes(v->run->scene, grid, memory, &v->order, err))
        return false;
    run_warn_of_unserved(v->run, v->owner->name, &v->order.clusters);
    return move_to_cluster(v, 0, err) /* which settles the device */ &&
           (!v->order.probes ||
            (memory_check((double)grid->count * (double)bytes_per_probe(v->plan), "a volume over places far apart",
                          err) &&
             (v->held_sites = ARENA_NEW(memory, probe_site, grid->count, err)) &&
             (v->held_means = ARENA_NEW(memory, float, grid->count *floats_per_probe(v->plan), err))));
}

static work_outcome run_volume(bake_job *job, kiln_error *err) {
    volume_bake *v = job->work;
    const volume_plan *p = job->plan;
    *v = (volume_bake){job, job->run, p, .entered = K_NONE};
    if (!start_clusters(v, err) ||
        !(v->agreed_in = arena_alloc(&job->memory, p->light.channel_count, sizeof *v->agreed_in, err)))
        return WORK_FAILED;
    v->unit_probes = probes_per_unit(job->run, p);
    work_list list = {job->name,
                      job->target.key,
                      (p->desc.grid.count - 1) / v->unit_probes + 1,
                      v->unit_probes * bytes_per_probe(p),
                      v,
                      .compute = compute,
                      .collect = collect};
    work_outcome outcome = work_run(job->run, &list, err);
    return outcome != WORK_DONE || job_check_brightness(job, probe_writer_clipping(v->writer), err) ? outcome
                                                                                                    : WORK_FAILED;
}

static bool commit_volume(bake_job *job, kiln_error *err) {
    volume_bake *v = job->work;
    for (uint32_t a = 0; a < v->plan->desc.anchor_count; a++) {
        probe_rounds *rounds = &v->rounds[a];
        *rounds = (probe_rounds){v->enabled, 0, v->active[a]};
        for (uint32_t left = v->enabled; left && rounds->round_count < MOST_ROUNDS;) {
            left -= v->agreed_in[a][rounds->round_count + 1];
            v->active[a][rounds->round_count++] = left;
        }
    }
    probe_writer *writer = v->writer;
    v->writer = NULL;
    return probe_writer_commit(writer, v->rounds, err);
}

static void summarise_volume(const bake_job *job) {
    const volume_bake *v = job->work;
    const probe_volume_desc *desc = &v->plan->desc;
    for (uint32_t anchor = 0; anchor < desc->anchor_count; anchor++) {
        char list[MOST_ROUNDS * 12 + 1] = "";
        uint32_t rounds = v->rounds[anchor].round_count;
        for (uint32_t round = 1, length = 0; round <= rounds; round++)
            length += (uint32_t)snprintf(list + length, sizeof list - length, round > 1 ? ", %u" : "%u",
                                         v->agreed_in[anchor][round]);
        report(job->run->callbacks, KILN_MESSAGE_RESULT,
               "%s at %gh: %u probes, %u rounds, converged per round [%s], %.2f s", job->target.folder,
               desc->anchors[anchor], desc->grid.count, rounds, list, job->seconds / desc->anchor_count);
    }
    if (!v->enabled)
        report(job->run->callbacks, KILN_MESSAGE_WARNING,
               "every probe of \"%s\" is inside a solid; if that is a room, turn its faces inward", job->name);
}

static void end_volume(bake_job *job) { probe_writer_abandon(((volume_bake *)job->work)->writer); }
static uint32_t count_volumes(const recipe *r) { return r->volumes.count; }
static const char *name_volume(const recipe *r, uint32_t number) { return r->volumes.items[number].name; }

const baker probes_baker = {.kind = &probes_kind,
                            .revision = PROBES_REVISION,
                            .traces = true,
                            .plan_bytes = sizeof(volume_plan),
                            .work_bytes = sizeof(volume_bake),
                            .count = count_volumes,
                            .name = name_volume,
                            .plan = plan_volume,
                            .run = run_volume,
                            .commit = commit_volume,
                            .summarise = summarise_volume,
                            .end = end_volume};
