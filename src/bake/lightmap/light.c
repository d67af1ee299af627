#include "bake/lightmap/light.h"

#include "recipe/recipe.h"

enum { MOST_SPREAD = 1 << 16, MOST_UNIT_BYTES = 1 << 27 };

/* A unit's result is its samples' values, plane after plane, and then their shares of backs. */
typedef struct gathering {
    bake_run *run;
    const sample_set *samples;
    const lighting *lit;
    const sample_light *light;
    k_job job;
    bool in_halves; /* whose difference tells the denoiser how noisy each sample is */
    uint32_t unit_samples, sum_floats;
    float *sums[2];
    uint32_t entered; /* the cluster that the run's tracer is lit for, or K_NONE */
} gathering;

static bool build_cache(const gathering *g, kiln_error *err) {
    const uint32_t *starts = g->samples->cluster_starts + g->entered;
    uint32_t all = starts[1] - starts[0], count = MIN(all, MOST_SPREAD);
    arena scratch = {0};
    k_source *spread = ARENA_NEW(&scratch, k_source, count, err);
    /* Each is somewhere in its own stretch, so that they do not line up with the page's columns. */
    for (uint32_t i = 0; spread && i < count; i++)
        spread[i] = g->samples->sources[starts[0] + (size_t)((i + fmod(i * 0.618034, 1)) * all / count)];
    bool ok = spread && tracer_build_cache(g->run->scene_tracer, &g->job, spread, count,
                                           (uint64_t)all * g->job.sample_count, err);
    arena_release(&scratch);
    return ok;
}

/* Units come in order, so each cluster is entered once. */
static bool enter_cluster(gathering *g, uint32_t cluster, kiln_error *err) {
    if (g->entered == cluster)
        return true;
    g->entered = cluster;
    tracer *t = run_tracer_at(g->run, g->samples->clusters->origins[cluster], err);
    return t && tracer_set_lighting(t, g->lit, err) && (!g->run->recipe->share_bounces || build_cache(g, err));
}

static vec3 rgb_at(const float *sums) { return v3(sums[0], sums[1], sums[2]); }

/* The mean of two sums, and the variance of its luminance as their difference shows it. */
static vec4 with_variance(const gathering *g, vec3 first, vec3 second) {
    uint32_t paths = g->job.sample_count, half = paths / 2;
    vec3 mean = v3_max(v3_scale(v3_add(first, second), 1.0f / (float)paths), v3_all(0));
    float gap = g->in_halves ? luminance(first) / (float)half - luminance(second) / (float)(paths - half) : 0;
    return (vec4){mean.x, mean.y, mean.z, minf(gap * gap / 4, 1e30f)};
}

/* How irradiance changes as the normal tilts, if radiance is linear in direction: across the normal that is 8/3 of the
 * moment that was summed, and along it half the irradiance, as for an even sky above a black ground. */
static vec4 gradient_of(vec3 moment, float irradiance, vec3 normal) {
    vec3 across = v3_madd(moment, normal, -v3_dot(moment, normal));
    vec3 gradient = v3_madd(v3_scale(across, 8.0f / 3), normal, irradiance / 2);
    return (vec4){gradient.x, gradient.y, gradient.z, 0};
}

static void resolve(const gathering *g, uint32_t i, vec3 normal, vec4 *values, float *backfaces) {
    lightmap_planes planes = g->light->planes;
    const float *first = g->sums[0] + (size_t)i * g->sum_floats, *second = g->sums[1] + (size_t)i * g->sum_floats;
    size_t stride = g->unit_samples, channel_floats = k_channel_floats(g->job.kind, g->job.flags);
    float scale = 1.0f / (float)g->job.sample_count;
    for (uint32_t anchor = 0; anchor < planes.anchor_count;
         anchor++, first += channel_floats, second += channel_floats) {
        vec4 irradiance = values[anchor * stride] =
            with_variance(g, rgb_at(first + K_SURFACE_IRRADIANCE), rgb_at(second + K_SURFACE_IRRADIANCE));
        for (uint32_t colour = 0; planes.directional && colour < 3; colour++) {
            const float *a = first + K_SURFACE_MOMENTS + colour, *b = second + K_SURFACE_MOMENTS + colour;
            vec3 moment = v3_scale(v3(a[0] + b[0], a[3] + b[3], a[6] + b[6]), scale);
            values[directional_plane(planes, anchor, colour) * stride] =
                gradient_of(moment, irradiance[colour], normal);
        }
    }
    if (planes.occlusion)
        values[occlusion_plane(planes) * stride] =
            with_variance(g, v3_all(first[K_SURFACE_OPEN]), v3_all(second[K_SURFACE_OPEN]));
    *backfaces = (first[K_SURFACE_BACKFACES] + second[K_SURFACE_BACKFACES]) * scale;
}

/* Of some samples of the cluster that was entered, which are at `place` in their unit. */
static bool gather_halves(const gathering *g, const k_source *sources, uint32_t count, size_t place, kiln_error *err) {
    k_job halves[2] = {g->job, g->job};
    halves[0].sample_count = halves[1].first_sample = g->in_halves ? g->job.sample_count / 2 : g->job.sample_count;
    halves[1].sample_count -= halves[0].sample_count;
    for (int half = 0; half <= g->in_halves; half++)
        if (!tracer_gather(g->run->scene_tracer, &halves[half], sources, count, g->sums[half] + place * g->sum_floats,
                           err))
            return false;
    return true;
}

static bool compute(void *context, uint32_t unit, void *result, kiln_error *err) {
    gathering *g = context;
    uint32_t first = unit * g->unit_samples, count = MIN(g->unit_samples, g->samples->count - first);
    const k_source *sources = g->samples->sources + first;
    for (uint32_t at = 0, end; at < count; at = end) {
        uint32_t cluster = cluster_of_item(g->samples->cluster_starts, first + at);
        end = MIN(g->samples->cluster_starts[cluster + 1] - first, count);
        if (!enter_cluster(g, cluster, err) || !gather_halves(g, sources + at, end - at, at, err))
            return false;
    }
    vec4 *values = result;
    float *backfaces = (float *)(values + (size_t)plane_count(g->light->planes) * g->unit_samples);
#pragma omp parallel for
    for (uint32_t i = 0; i < count; i++)
        resolve(g, i, sources[i].axis, values + i, backfaces + i);
    return true;
}

static bool collect(void *context, uint32_t unit, const void *result, kiln_error *err) {
    (void)err;
    const gathering *g = context;
    uint32_t first = unit * g->unit_samples, count = MIN(g->unit_samples, g->samples->count - first);
    uint32_t planes = plane_count(g->light->planes);
    size_t plane_bytes = g->unit_samples * sizeof(vec4);
#pragma omp parallel for if (count > 1 << 16)
    for (uint32_t plane = 0; plane < planes; plane++)
        memcpy(plane_values(g->light, plane) + first, (const char *)result + plane * plane_bytes, count * sizeof(vec4));
    memcpy(g->light->backfaces + first, (const char *)result + planes * plane_bytes, count * sizeof(float));
    return true;
}

static uint32_t job_flags(const lightmap_table *table) {
    return (table->directional ? K_JOB_HARMONICS : 0) | (table->direct_sun ? K_JOB_DIRECT_SUN : 0) |
           (table->occlusion ? K_JOB_UNGUIDED : 0);
}

static size_t sample_bytes(lightmap_planes planes) { return plane_count(planes) * sizeof(vec4) + sizeof(float); }

static uint32_t samples_per_unit(const bake_run *run, lightmap_planes planes, uint64_t count) {
    uint64_t fitting =
        MIN(work_unit_paths(run) / run->recipe->lightmap.samples, MOST_UNIT_BYTES / sample_bytes(planes));
    return (uint32_t)MAX(MIN(fitting, count), 1);
}

size_t gather_light_bytes(const bake_run *run, lightmap_planes planes, uint64_t count) {
    size_t sum_floats = k_sum_floats(K_SOURCE_SURFACE, job_flags(&run->recipe->lightmap), planes.anchor_count);
    return samples_per_unit(run, planes, count) * (sample_bytes(planes) + 2 * sum_floats * sizeof(float));
}

work_outcome gather_light(bake_run *run, const sample_set *samples, const lighting *lit, digest key, arena *memory,
                          sample_light *light, kiln_error *err) {
    const lightmap_table *table = &run->recipe->lightmap;
    uint32_t flags = job_flags(table);
    gathering g = {run,
                   samples,
                   lit,
                   light,
                   (k_job){K_SOURCE_SURFACE, flags, run->recipe->seed, .sample_count = table->samples,
                           .occlusion_distance = table->occlusion_distance},
                   table->denoise && table->samples > 1,
                   .entered = K_NONE};
    g.unit_samples = samples_per_unit(run, light->planes, samples->count);
    g.sum_floats = k_sum_floats(K_SOURCE_SURFACE, flags, lit->channel_count);
    arena scratch = {0};
    light->sample_count = samples->count;
    bool ok = (light->values = ARENA_NEW(memory, vec4, (size_t)plane_count(light->planes) * samples->count, err)) &&
              (light->backfaces = ARENA_NEW(memory, float, samples->count, err));
    for (int half = 0; ok && half < 2; half++)
        ok = (g.sums[half] = ARENA_NEW(&scratch, float, (size_t)g.unit_samples *g.sum_floats, err)) != NULL;
    work_list list = {"lightmap",
                      key,
                      (samples->count + g.unit_samples - 1) / g.unit_samples,
                      g.unit_samples * sample_bytes(light->planes),
                      &g,
                      .compute = compute,
                      .collect = collect};
    work_outcome outcome = ok ? work_run(run, &list, err) : WORK_FAILED;
    arena_release(&scratch);
    return outcome;
}

void finish_directional(const sample_set *samples, const sample_light *light) {
    for (uint32_t i = 0; light->planes.directional && i < 3 * light->planes.anchor_count; i++) {
        const vec4 *irradiance = plane_values(light, i / 3);
        vec4 *harmonics = plane_values(light, directional_plane(light->planes, i / 3, i % 3));
#pragma omp parallel for
        for (uint32_t s = 0; s < samples->count; s++) {
            vec3 gradient = v3(harmonics[s][0], harmonics[s][1], harmonics[s][2]);
            harmonics[s][3] = irradiance[s][i % 3] - v3_dot(gradient, samples->sources[s].axis);
        }
    }
}
