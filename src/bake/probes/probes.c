/* The baker of dense volumes: each is placed, lit and written a run of probes at a time. */
#include "bake/probes/layers.h"
#include "bake/probes/masks.h"
#include "bake/probes/order.h"
#include "bake/probes/plan.h"
#include "bake/probes/rounds.h"
#include "bake/work.h"
#include "base/memory_room.h"
#include "base/report.h"

#include <stdio.h>

enum {
    MOST_PLACED_EARLY = 1 << 13, /* probes placed in advance, to show where bounces are worth sharing */
    EARLY_RUN = 64,
    MOST_UNIT_PROBES = 1 << 15,
    MOST_UNIT_BYTES = 1 << 27
};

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
    float *unit_means; /* as the writer takes them, when the job has layers */
    probe_layers layers;
    uint8_t *masks; /* [plane][probe] */
    probe_volume_desc desc;
    probe_writer *writer;
    uint32_t enabled, (*agreed_in)[MOST_ROUNDS + 1]; /* per channel: probes by round, and at 0 those that never did */
    probe_rounds rounds[K_MAX_CHANNELS];
    uint32_t active[K_MAX_CHANNELS][MOST_ROUNDS];
} volume_bake;

/* A unit's result: its probes' light, then their sites, their rounds and their masks. `first` is a turn in the order.
 */
typedef struct unit_view {
    uint32_t first, count;
    probe_site *sites;
    probe_light light;
    uint8_t *masks;
} unit_view;

static size_t floats_per_probe(const volume_plan *p) {
    return (size_t)(p->light.channel_count + p->job.layer_count) * K_MOST_CHANNEL_FLOATS;
}

static size_t written_floats(const volume_plan *p) {
    return (size_t)(p->light.channel_count + (p->desc.emitter_scales != NULL)) * K_MOST_CHANNEL_FLOATS;
}

static size_t bytes_per_probe(const volume_plan *p) {
    return floats_per_probe(p) * sizeof(float) + sizeof(probe_site) + p->light.channel_count + p->mask_planes;
}

static unit_view view_unit(const volume_bake *v, uint32_t unit, const void *result) {
    uint32_t first = unit * v->unit_probes;
    float *means = (float *)result;
    probe_site *sites = (probe_site *)(means + v->unit_probes * floats_per_probe(v->plan));
    uint8_t *rounds = (uint8_t *)(sites + v->unit_probes);
    return (unit_view){first,
                       MIN(v->unit_probes, v->plan->desc.grid.count - first),
                       sites,
                       {means, rounds},
                       rounds + (size_t)v->unit_probes * v->plan->light.channel_count};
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
    for (size_t i = (size_t)v->plan->light.channel_count * K_MOST_CHANNEL_FLOATS; i < floats_per_probe(v->plan); i++)
        if (means[i] > 0)
            return false;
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
    const volume_plan *p = v->plan;
    u.light.layer_scales = p->judged_scales;
    arena scratch = {0};
    k_source *sources = ARENA_NEW(&scratch, k_source, u.count, err);
    uint32_t count = sources ? list_enabled(v, u.first, u.count, u.sites, sources) : 0;
    bool ok =
        sources &&
        gather_probe_masks(v->run->scene_tracer, &p->mixed, p->light.channel_count, p->job.seed, sources, count,
                           u.first, u.masks, err) &&
        gather_in_rounds(v->run->scene_tracer, p->job, p->light.channel_count, sources, count, u.first, u.light, err);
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
        if (!enter_cluster(v, cluster, err) || !light_probes(v,
                                                             (unit_view){u.first + at, end - at, u.sites + at, light,
                                                                         u.masks + (size_t)at * v->plan->mask_planes},
                                                             err))
            return false;
    }
    return true;
}

/* The anchors' files hold the emitter layer's light too, as pfx reads them. */
static void lay_out_for_writer(const volume_plan *p, const float *means, float *written) {
    size_t anchor_floats = (size_t)p->light.channel_count * K_MOST_CHANNEL_FLOATS;
    memcpy(written, means, anchor_floats * sizeof *means);
    if (!p->desc.emitter_scales)
        return;
    const float *emitters = memcpy(written + anchor_floats, means + floats_per_probe(p) - K_MOST_CHANNEL_FLOATS,
                                   K_MOST_CHANNEL_FLOATS * sizeof *means);
    for (size_t i = 0; i < anchor_floats; i++)
        written[i] += p->desc.emitter_scales[i / K_MOST_CHANNEL_FLOATS] * emitters[i % K_MOST_CHANNEL_FLOATS];
}

static bool keep_lights(volume_bake *v, unit_view u, kiln_error *err) {
    const volume_plan *p = v->plan;
    for (uint32_t i = 0; i < u.count; i++) {
        uint32_t probe = probe_at_turn(&v->order, u.first + i);
        const float *means = u.light.means + i * floats_per_probe(p);
        for (size_t plane = 0; plane < p->mask_planes; plane++)
            v->masks[plane * p->desc.grid.count + probe] = u.masks[i * p->mask_planes + plane];
        if (p->job.layer_count)
            lay_out_for_writer(p, means, v->unit_means + i * written_floats(p));
        if (p->layers.count && probe_enabled(&u.sites[i].geometry) &&
            !probe_layers_add(&v->layers, probe, means, p->light.channel_count, err))
            return false;
    }
    return true;
}

static bool write_probes(const volume_bake *v, unit_view u, kiln_error *err) {
    const float *means = v->plan->job.layer_count ? v->unit_means : u.light.means;
    if (!v->order.probes)
        return probe_writer_add(v->writer, u.count, u.sites, means, err);
    size_t floats = written_floats(v->plan);
    for (uint32_t i = 0; i < u.count; i++) {
        uint32_t probe = v->order.probes[u.first + i];
        v->held_sites[probe] = u.sites[i];
        memcpy(v->held_means + probe * floats, means + i * floats, floats * sizeof(float));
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
        v->writer = probe_writer_begin(&v->owner->target, &v->desc, err);
    return v->writer && keep_lights(v, u, err) && write_probes(v, u, err);
}

static uint32_t probes_per_unit(const bake_run *run, const volume_plan *p) {
    uint64_t fitting = work_unit_paths(run) / ((uint64_t)p->job.sample_count * (MOST_ROUNDS / 4));
    return (uint32_t)MIN(MAX(MIN(fitting, MOST_UNIT_BYTES / bytes_per_probe(p)), 1),
                         MIN(MOST_UNIT_PROBES, p->desc.grid.count));
}

/* A unit, with a float and a double for each of its sums, and the writer's number for each probe's map. */
static double memory_needed(const bake_run *run, const volume_plan *p) {
    size_t per_probe = bytes_per_probe(p) + floats_per_probe(p) * (sizeof(float) + sizeof(double));
    return (double)probes_per_unit(run, p) * (double)per_probe + (double)p->desc.grid.count * sizeof(uint32_t);
}

static bool plan_volume(bake_job *job, kiln_error *err) {
    const volume_table *table = &job->run->recipe->volumes.items[job->number];
    volume_plan *p = job->plan;
    if (!probe_grid_make(table->min, table->max, table->spacing, &p->desc.grid, err))
        return error_locate(err, table->source->where);
    if (!plan_volume_light(job, err))
        return false;
    p->job.sample_count = PROBE_RAYS_PER_SAMPLE * ((p->desc.sample_count + LEAST_ROUNDS - 1) / LEAST_ROUNDS);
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
             (v->held_means = ARENA_NEW(memory, float, grid->count *written_floats(v->plan), err))));
}

/* The writer borrows these arrays from the start, and they are filled by the end. */
static bool start_lights(volume_bake *v, kiln_error *err) {
    const volume_plan *p = v->plan;
    arena *memory = &v->owner->memory;
    size_t probes = p->desc.grid.count;
    light_layers own = {p->layers.count,
                        arena_copy(memory, p->layers.lights, p->layers.count * sizeof *p->layers.lights, err)};
    const uint8_t **masks = ARENA_NEW(memory, const uint8_t *, p->mixed.count, err);
    if (!own.lights || !masks || !probe_layers_start(own, &v->layers, err) ||
        !(v->masks = arena_alloc(memory, p->mask_planes, probes, err)) ||
        !(v->unit_means = ARENA_NEW(memory, float, p->job.layer_count ? v->unit_probes *written_floats(p) : 0, err)))
        return false;
    for (uint32_t i = 0; i < p->mixed.count; i++)
        masks[i] = v->masks + (i ? p->mask_planes - p->mixed.count + i : 0) * probes;
    v->desc = p->desc;
    v->desc.light_count = own.count, v->desc.lights = own.lights, v->desc.shadow_masks = masks;
    return true;
}

static work_outcome run_volume(bake_job *job, kiln_error *err) {
    volume_bake *v = job->work;
    const volume_plan *p = job->plan;
    *v = (volume_bake){job, job->run, p, .entered = K_NONE};
    if (!start_clusters(v, err) ||
        !(v->agreed_in = arena_alloc(&job->memory, p->light.channel_count, sizeof *v->agreed_in, err)))
        return WORK_FAILED;
    v->unit_probes = probes_per_unit(job->run, p);
    if (!start_lights(v, err))
        return WORK_FAILED;
    work_list list = {job->name,
                      job->target.key,
                      (p->desc.grid.count - 1) / v->unit_probes + 1,
                      v->unit_probes * bytes_per_probe(p),
                      v,
                      .compute = compute,
                      .collect = collect};
    work_outcome outcome = work_run(job->run, &list, err);
    if (outcome != WORK_DONE)
        return outcome;
    clipping clipped = probe_writer_clipping(v->writer);
    return probe_layers_finish(&v->layers, &clipped, err) && job_check_brightness(job, clipped, err) ? WORK_DONE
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

static void end_volume(bake_job *job) {
    volume_bake *v = job->work;
    probe_writer_abandon(v->writer);
    arena_release(&v->layers.memory);
}

static uint32_t count_volumes(const recipe *r) { return r->volumes.count; }

static const baker *choose_baker(const recipe *r, uint32_t number) {
    return r->volumes.items[number].spacing > 0 ? &probes_baker : &adaptive_probes_baker;
}

const baker probes_baker = {.kind = &probes_kind,
                            .revision = PROBES_REVISION,
                            .traces = true,
                            .plan_bytes = sizeof(volume_plan),
                            .work_bytes = sizeof(volume_bake),
                            .count = count_volumes,
                            .choose = choose_baker,
                            .name = name_volume,
                            .plan = plan_volume,
                            .run = run_volume,
                            .commit = commit_volume,
                            .summarise = summarise_volume,
                            .end = end_volume};
