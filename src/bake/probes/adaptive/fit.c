/* Least squares of relative errors, by Jacobi steps: each sample pulls the corners of its zone toward what would mend
 * its error, and each probe moves by the weighted mean of its pulls. */
#include "bake/probes/adaptive/fit.h"

#include "base/report.h"
#include "base/sort.h"
#include "tune.h"

#define SMOOTHING T("SM",1.5) /* how many samples' worth each zone pulls its corners together with */
#define OVERSHOOT T("OV",1.7) /* below 2, steps still converge */
static const float DIM_SHARE = 0.1f, DIMMEST_SHARE = 0.002f; /* of the median light, and of the mean */
static const float TRACE_OF_PULL = 1e-3f; /* so that the first step gives every probe some light */
enum { GROUPS = 8 * KILN_TREE_MOST_DEPTH, DIM_SAMPLES = 2048 };

typedef struct pull {
    irradiance_terms toward;
    lanes4 weight;
} pull;

typedef enum step_kind { FIRST_STEP, MASK_STEP, AIR_STEP, FULL_STEP } step_kind;

static const voxel *leaf_at(const fitting *f, uint32_t place) { return &f->tree->voxels[f->probes->leaves.items[place]]; }
static uint32_t group_of(const voxel *v) { return 8 * v->level + (v->at[0] & 1) + 2 * (v->at[1] & 1) + 4 * (v->at[2] & 1); }

bool fit_start(fitting *f, const octree *tree, const lattice *probes, const sample_light *light, kiln_error *err) {
    *f = (fitting){.tree = tree, .probes = probes, .light = light};
    uint32_t count = probes->leaves.count, next[GROUPS];
    if (!(f->grouped = ARENA_NEW(&f->memory, uint32_t, count, err)) ||
        !(f->starts = arena_alloc(&f->memory, count + 1, sizeof *f->starts, err)))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        f->group_starts[group_of(leaf_at(f, i)) + 1]++;
        for (int kind = 0; kind < SAMPLE_KINDS; kind++)
            f->starts[i + 1][kind] = f->starts[i][kind] + leaf_at(f, i)->samples[kind].count;
    }
    for (uint32_t group = 0; group < GROUPS; group++)
        f->group_starts[group + 1] += next[group] = f->group_starts[group];
    for (uint32_t i = 0; i < count; i++)
        f->grouped[next[group_of(leaf_at(f, i))]++] = i;
    return (f->on_surfaces = ARENA_NEW(&f->memory, lanes4, f->starts[count][ON_SURFACE], err)) &&
           (f->in_air = ARENA_NEW(&f->memory, air_value, f->starts[count][IN_AIR], err)) &&
           (f->values = ARENA_NEW(&f->memory, irradiance_terms, probes->probe_count, err)) &&
           (f->pulls = ARENA_NEW(&f->memory, pull, probes->probe_count, err));
}

static void load_samples(const fitting *f, const lane_mix *mix) {
#pragma omp parallel for schedule(dynamic, 256)
    for (uint32_t i = 0; i < f->probes->leaves.count; i++) {
        const sample_list *samples = leaf_at(f, i)->samples;
        for (uint32_t k = 0; k < samples[ON_SURFACE].count; k++)
            f->on_surfaces[f->starts[i][ON_SURFACE] + k] = surface_light(f->light, mix, samples[ON_SURFACE].items[k].id);
        air_value *air = &f->in_air[f->starts[i][IN_AIR]];
        for (uint32_t k = 0; k < samples[IN_AIR].count; k++)
            air[k].light = air_light(f->light, mix, samples[IN_AIR].items[k].id, &air[k].noise);
    }
}

static float find_dim(const fitting *f, int lane) {
    const uint32_t *counts = f->starts[f->probes->leaves.count];
    uint64_t all = (uint64_t)counts[ON_SURFACE] + counts[IN_AIR];
    float lit[DIM_SAMPLES], sum = 0;
    uint32_t count = 0;
    for (uint64_t i = 0; all && i < DIM_SAMPLES; i++) {
        uint64_t at = i * all / DIM_SAMPLES;
        lit[count] = at < counts[ON_SURFACE] ? f->on_surfaces[at][lane] : f->in_air[at - counts[ON_SURFACE]].light.terms[0][lane];
        sum += lit[count], count += lit[count] > 0;
    }
    qsort(lit, count, sizeof *lit, compare_floats);
    return count ? maxf(maxf(DIM_SHARE * lit[count / 2], DIMMEST_SHARE * sum / (float)count), 1e-12f) : 1;
}

static inline lanes4 relative_weight(const fitting *f, lanes4 light) {
    lanes4 share = f->dim / (light + f->dim);
    return share * share;
}

static inline void add_pull(pull *restrict sum, const pull *restrict added, float weight) {
    for (int i = 0; i < 4 * (TERMS + 1); i++)
        ((float *)sum)[i] += weight * ((const float *)added)[i];
}

static inline void pull_corners(pull corners[8], const pull *own, const float weights[8]) {
    for (int k = 0; k < 8; k++)
        add_pull(&corners[k], own, weights[k]);
}

static inline pull pull_between(const irradiance_terms *from, const irradiance_terms *to, lanes4 weight) {
    pull p = {.weight = weight};
    for (int k = 0; k < TERMS; k++)
        p.toward.terms[k] = (to->terms[k] - from->terms[k]) * weight;
    return p;
}

/* A surface changes the light about its own normal by `change`, a quarter as much to the sides, and not behind it. */
static inline pull pull_about(vec3 n, lanes4 change, lanes4 weight) {
    const float lobe[TERMS] = {1 / 3.0f, n.y / 2, n.z / 2, n.x / 2, n.x * n.y / 4, n.y * n.z / 4, (3 * n.z * n.z - 1) / 12,
                               n.x * n.z / 4, (n.x * n.x - n.y * n.y) / 8};
    pull p = {.weight = weight};
    for (int k = 0; k < TERMS; k++)
        p.toward.terms[k] = lobe[k] * (change * weight);
    return p;
}

static inline void pull_together(const fitting *f, const zone_values *values, pull corners[8]) {
    irradiance_terms mean = blend_zone(values, (const float[8]){0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f});
    lanes4 weight = SMOOTHING / 8 * relative_weight(f, mean.terms[0]);
    for (int k = 0; k < 8; k++)
        corners[k] = pull_between(&values->corners[k], &mean, weight);
}

static inline void pull_in_air(const fitting *f, step_kind step, const zone_values *values, const light_sample *s,
                               const irradiance_terms *light, pull corners[8]) {
    float weights[8];
    corner_weights(s->point, weights);
    irradiance_terms blended = {0};
    lanes4 weight = lanes_all(sample_weight(f->light, s->id));
    if (step >= AIR_STEP) {
        blended = blend_zone(values, weights);
        weight *= relative_weight(f, blended.terms[0]);
    }
    for (int k = 0; step < AIR_STEP && k < 8; k++)
        weights[k] += TRACE_OF_PULL;
    pull own = pull_between(&blended, light, weight);
    pull_corners(corners, &own, weights);
}

static inline void pull_on_surface(const fitting *f, const zone_values *values, const light_sample *s, lanes4 light,
                                   pull corners[8]) {
    float weights[8];
    corner_weights(s->point, weights);
    vec3 normal = octahedral_unpack(s->normal);
    irradiance_terms blended = blend_zone(values, weights);
    lanes4 found = irradiance_facing(&blended, normal);
    pull own = pull_about(normal, light - found, T("BE",1) * sample_weight(f->light, s->id) * relative_weight(f, found));
    pull_corners(corners, &own, weights);
}

VECTOR_CLONES static void pull_leaf(const fitting *f, uint32_t place, step_kind step) {
    const voxel *v = leaf_at(f, place);
    const sample_list *surface = &v->samples[ON_SURFACE], *air = &v->samples[IN_AIR];
    for (uint32_t zone = 0, s = 0, a = 0; zone < v->zone_count; zone++) {
        zone_values values;
        pull corners[8];
        if (step >= AIR_STEP) {
            load_zone(f, v->first_zone + zone, &values);
            pull_together(f, &values, corners);
        } else {
            memset(corners, 0, sizeof corners);
        }
        for (; a < air->count && air->items[a].zone == zone; a++)
            pull_in_air(f, step, &values, &air->items[a], &f->in_air[f->starts[place][IN_AIR] + a].light, corners);
        pull even = {0};
        for (; (step == FIRST_STEP || step == FULL_STEP) && s < surface->count && surface->items[s].zone == zone; s++) {
            lanes4 light = f->on_surfaces[f->starts[place][ON_SURFACE] + s];
            if (step == FULL_STEP)
                pull_on_surface(f, &values, &surface->items[s], light, corners);
            else
                even.toward.terms[0] += light, even.weight += 1;
        }
        for (int k = 0; k < 8; k++) {
            if (step == FIRST_STEP)
                add_pull(&corners[k], &even, TRACE_OF_PULL * TRACE_OF_PULL);
            add_pull(&f->pulls[f->probes->corners[v->first_zone + zone][k]], &corners[k], 1);
        }
    }
}

/* Keeps the probe within what can be stored, so that it still agrees with those that hang on it once it is. */
static inline void move_probe(irradiance_terms *value, pull *p, step_kind step) {
    lanes4 scale = (step < AIR_STEP ? 1 : OVERSHOOT) / (p->weight + 1e-30f);
    if (step < AIR_STEP)
        *value = (irradiance_terms){0};
    lanes4 mean = value->terms[0] = lanes_max(value->terms[0] + scale * p->toward.terms[0], value->terms[0] / 8);
    for (int k = 1; k < TERMS; k++)
        value->terms[k] = lanes_min(lanes_max(value->terms[k] + scale * p->toward.terms[k], -3 * mean), 3 * mean);
    *p = (pull){0};
}

VECTOR_CLONES static void pass_pulls_on(const fitting *f) {
    for (const hanging_probe *h = f->probes->hanging; h < f->probes->hanging + f->probes->hanging_count; h++)
        for (int k = 0; k < 4 && h->weights[k] > 0; k++)
            add_pull(&f->pulls[h->leaders[k]], &f->pulls[h->probe], h->weights[k]);
}

VECTOR_CLONES static void follow_leaders(const fitting *f) {
    for (const hanging_probe *h = f->probes->hanging + f->probes->hanging_count; h-- > f->probes->hanging;) {
        irradiance_terms sum = {0};
        for (int k = 0; k < 4 && h->weights[k] > 0; k++)
            for (int i = 0; i < 4 * TERMS; i++)
                ((float *)sum.terms)[i] += h->weights[k] * ((const float *)f->values[h->leaders[k]].terms)[i];
        f->values[h->probe] = sum;
    }
}

static void take_step(const fitting *f, step_kind step) {
#pragma omp parallel
    for (uint32_t group = 0; group < GROUPS; group++) {
        if (f->group_starts[group] == f->group_starts[group + 1])
            continue;
#pragma omp for schedule(dynamic, 16)
        for (uint32_t i = f->group_starts[group]; i < f->group_starts[group + 1]; i++)
            pull_leaf(f, f->grouped[i], step);
    }
    pass_pulls_on(f);
#pragma omp parallel for
    for (uint32_t i = 0; i < f->probes->probe_count; i++)
        move_probe(&f->values[i], &f->pulls[i], step);
    follow_leaders(f);
}

bool fit_probes(fitting *f, const lane_mix *mix, uint32_t steps, kiln_error *err) {
    load_samples(f, mix);
    for (int lane = 0; lane < 4; lane++)
        f->dim[lane] = find_dim(f, lane);
    take_step(f, mix->of_masks ? MASK_STEP : FIRST_STEP);
    for (uint32_t i = 0; i < steps; i++) {
        if (!report_poll(f->light->owner->run->callbacks, err))
            return false;
        take_step(f, i < steps * T("AS",0.25) ? AIR_STEP : FULL_STEP);
    }
    return true;
}
