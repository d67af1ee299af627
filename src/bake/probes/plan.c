#include "bake/probes/plan.h"

#include "bake/probes/masks.h"

enum { MOST_SAMPLES = 1 << 21 }; /* keeps a probe's rays, over all rounds, within 32 bits */

const char *name_volume(const recipe *r, uint32_t number) { return r->volumes.items[number].name; }

double likely_probe_bytes(const volume_plan *p) {
    return 1.12 * ((p->light.channel_count + fmin(p->job.layer_count, 3)) * sizeof(kiln_packed_probe) + p->mask_planes);
}

/* A light that is off at every anchor is there for a game to turn on, and must be as sure as any. */
static const float *judged_scales(const float *scales, uint32_t anchor_count, const float *ones) {
    for (uint32_t i = 0; i < anchor_count; i++)
        if (scales[i] > 0)
            return scales;
    return ones;
}

static bool plan_lights(bake_run *run, volume_plan *p, kiln_error *err) {
    if (!list_light_layers(run->scene, &p->light, &run->memory, &p->layers, err) ||
        !list_mixed_lights(run->scene, &p->light, &run->memory, &p->mixed, err))
        return false;
    uint32_t anchors = p->light.channel_count;
    p->job.layer_count = p->layers.count + (p->desc.emitter_scales != NULL);
    for (uint32_t i = 0; i < p->job.layer_count; i++)
        p->judged_scales[i] = judged_scales(i < p->layers.count ? p->layers.lights[i].scales : p->desc.emitter_scales,
                                            anchors, p->light.emitter_scales);
    for (uint32_t i = 0; i < p->mixed.count; i++) {
        memcpy(p->mixed.lights[i].min, p->desc.grid.min, sizeof p->desc.grid.min);
        memcpy(p->mixed.lights[i].max, p->desc.grid.max, sizeof p->desc.grid.max);
    }
    p->mask_planes = probe_mask_planes(&p->mixed, anchors);
    p->desc.mixed_count = p->mixed.count, p->desc.mixed = p->mixed.lights;
    return true;
}

bool plan_volume_light(bake_job *job, kiln_error *err) {
    const recipe *r = job->run->recipe;
    volume_plan *p = job->plan;
    if (r->samples > MOST_SAMPLES)
        return fail_at(err, (location){r->path, "samples"}, "probes take at most %d samples, not %u", MOST_SAMPLES,
                       r->samples);
    p->desc = (probe_volume_desc){.grid = p->desc.grid,
                                  .anchor_count = r->anchors.count,
                                  .anchors = r->anchors.items,
                                  .sample_count = r->samples,
                                  .seed = r->seed,
                                  .harmonics = true,
                                  .emitters_direct = r->emitter_layer.direct};
    if (!run_world(job->run, err) || !job_compose_lighting(job, r->anchors, r->emitter_layer.source, &p->light, err))
        return false;
    if (r->emitter_layer.source) /* all emitters share the first one's scales */
        p->desc.emitter_scales = p->light.emitter_scales + p->light.channel_count;
    p->desc.direct_sun = p->light.sun_mode == LIGHT_BAKED;
    p->job = (k_job){K_SOURCE_PROBE, K_JOB_HARMONICS | (p->desc.direct_sun ? K_JOB_DIRECT_SUN : 0), r->seed};
    if (!plan_lights(job->run, p, err))
        return false;
    job_uses_world(job, job->run->scene);
    job_uses_lighting(job, &p->light, r->anchors);
    const uint32_t settings[] = {r->samples, r->seed, r->share_bounces};
    JOB_SETTING(job, settings);
    JOB_SETTING(job, p->desc.grid);
    return true;
}
