/* Least squares of relative errors, by Jacobi steps: each sample pulls the corners of its zone toward what would mend
 * its error, and each probe moves by the weighted mean of its pulls. */
#include "bake/probes/adaptive/fit.h"

#include "base/report.h"
#include "base/sort.h"
#include "tune.h"

#define SMOOTHING T("SM",2) /* how many samples' worth each zone pulls its corners together with */
#define OVERSHOOT T("OV",1.4) /* below 2, steps still converge */
static const float BLACK_SHARE = 0.002f;
#define DIM_SHARE T("DIM",0.06)
 /* of the median light, and of the mean */
static const float TRACE_OF_PULL = 1e-3f; /* so that the first step gives every probe some light */
enum { GROUPS = 8 * KILN_TREE_MOST_DEPTH, BLOCK_SIDE = 8, DIM_SAMPLES = 2048 };

typedef struct even_pull {
    irradiance_terms toward;
    lanes4 weight;
} even_pull;

/* Surfaces pull on the light about the axes that they face, and each axis moves by its own weight. So the dark side of
 * a curtain, whose errors count for most, does not hold back the bright one. */
typedef struct side_pull {
    lanes4 toward, weight;
} side_pull;

typedef struct pull {
    even_pull even;
    side_pull sides[6];
} pull;

typedef enum step_kind { FIRST_STEP, MASK_STEP, FULL_STEP } step_kind;

static const voxel *leaf_at(const fitting *f, uint32_t place) { return &f->tree->voxels[f->probes->leaves.items[place]]; }

static uint32_t group_of(const voxel *v) {
    return 8 * v->level + (v->at[0] / BLOCK_SIDE & 1) + 2 * (v->at[1] / BLOCK_SIDE & 1) + 4 * (v->at[2] / BLOCK_SIDE & 1);
}

static bool share_block(const voxel *a, const voxel *b) {
    return ((a->at[0] ^ b->at[0]) | (a->at[1] ^ b->at[1]) | (a->at[2] ^ b->at[2])) < BLOCK_SIDE;
}

static void group_leaves(fitting *f) {
    uint32_t count = f->probes->leaves.count, ends[GROUPS + 1] = {0}, blocks = 0;
    for (uint32_t i = 0; i < count; i++)
        ends[group_of(leaf_at(f, i)) + 1]++;
    for (uint32_t group = 0; group < GROUPS; group++)
        ends[group + 1] += ends[group];
    for (uint32_t i = 0; i < count; i++)
        f->by_block[ends[group_of(leaf_at(f, i))]++] = i;
    for (uint32_t group = 0, i = 0; group < GROUPS; f->group_starts[++group] = blocks)
        for (uint32_t first = i; i < ends[group]; i++)
            if (i == first || !share_block(leaf_at(f, f->by_block[i]), leaf_at(f, f->by_block[i - 1])))
                f->block_starts[blocks++] = i;
    f->block_starts[blocks] = count;
}

bool fit_start(fitting *f, const octree *tree, const lattice *probes, const sample_light *light, kiln_error *err) {
    *f = (fitting){.tree = tree, .probes = probes, .light = light};
    uint32_t count = probes->leaves.count;
    if (!(f->by_block = ARENA_NEW(&f->memory, uint32_t, count, err)) ||
        !(f->block_starts = ARENA_NEW(&f->memory, uint32_t, count + 1, err)) ||
        !(f->starts = arena_alloc(&f->memory, count + 1, sizeof *f->starts, err)))
        return false;
    group_leaves(f);
    for (uint32_t i = 0; i < count; i++)
        for (int kind = 0; kind < SAMPLE_KINDS; kind++)
            f->starts[i + 1][kind] = f->starts[i][kind] + leaf_at(f, i)->samples[kind].count;
    return (f->in_air = ARENA_NEW(&f->memory, air_value, f->starts[count][IN_AIR], err)) &&
           (f->values = ARENA_NEW(&f->memory, irradiance_terms, probes->probe_count, err)) &&
           group_samples(tree, probes->leaves, &f->memory, &f->patches, err) &&
           (f->pulls = ARENA_NEW(&f->memory, pull, probes->probe_count, err));
}

static void load_air(const fitting *f) {
#pragma omp parallel for schedule(dynamic, 256)
    for (uint32_t i = 0; i < f->probes->leaves.count; i++) {
        const sample_list *samples = leaf_at(f, i)->samples;
        air_value *air = &f->in_air[f->starts[i][IN_AIR]];
        for (uint32_t k = 0; k < samples[IN_AIR].count; k++)
            air[k].light = air_light(f->light, f->mix, samples[IN_AIR].items[k].id, &air[k].noise);
    }
}

/* Of levels in order, without those that are black. */
static float dim_among(const float *levels, uint32_t count) {
    float mean = 0;
    for (uint32_t i = 0; i < count; i++)
        mean += levels[i] / (float)count;
    uint32_t black = 0;
    while (black < count && levels[black] <= BLACK_SHARE * mean)
        black++;
    return black < count ? maxf(DIM_SHARE * levels[(black + count) / 2], 1e-12f) : 1;
}

static void find_dim(fitting *f) {
    float levels[4][DIM_SAMPLES];
    const uint32_t *all = f->starts[f->probes->leaves.count];
    uint64_t total = (uint64_t)all[ON_SURFACE] + all[IN_AIR];
    uint32_t count = (uint32_t)MIN(total, (uint64_t)DIM_SAMPLES);
    for (uint32_t i = 0, place = 0; i < count; i++) {
        uint32_t at = (uint32_t)(i * total / count);
        while (at < all[ON_SURFACE] && f->starts[place + 1][ON_SURFACE] <= at)
            place++;
        lanes4 light = at < all[ON_SURFACE] ? surface_light(f->light, f->mix, leaf_at(f, place)->samples[ON_SURFACE].items[at - f->starts[place][ON_SURFACE]].id)
                                            : f->in_air[at - all[ON_SURFACE]].light.terms[0];
        for (int lane = 0; lane < 4; lane++)
            levels[lane][i] = level_of_lanes(f, light)[lane];
    }
    for (int lane = 0; lane < 4; lane++) {
        qsort(levels[lane], count, sizeof(float), compare_floats);
        f->dim[lane] = dim_among(levels[lane], count);
    }
}

static inline lanes4 relative_weight(const fitting *f, lanes4 light) {
    lanes4 share = f->dim / (level_of_lanes(f, light) + f->dim);
    return share * (share + T("PW",0.25));
}

static inline lanes4 counted_weight(const fitting *f, const voxel *v, const light_sample *s, lanes4 light) {
    return lanes_select(in_void(f, v, s, light), lanes_all(1e-5f), lanes_all(sample_weight(f->light, s->id) * (s->is_behind ? T("BW",0.05) : 1)));
}

static void sum_patches(const fitting *f) {
#pragma omp parallel for schedule(dynamic, 256)
    for (uint32_t i = 0; i < f->probes->leaves.count; i++) {
        const voxel *v = leaf_at(f, i);
        patch *patches = &f->patches.patches[f->patches.starts[i]];
        for (patch *p = patches; p < &f->patches.patches[f->patches.starts[i + 1]]; p++)
            p->light = p->weight = lanes_all(0);
        for (uint32_t k = 0, at = f->starts[i][ON_SURFACE]; k < v->samples[ON_SURFACE].count; k++, at++) {
            lanes4 light = surface_light(f->light, f->mix, v->samples[ON_SURFACE].items[k].id), weight = counted_weight(f, v, &v->samples[ON_SURFACE].items[k], light);
            patch *p = &patches[f->patches.of_sample[at]];
            p->light += weight * light, p->weight += weight;
        }
    }
}

static inline void add_pull(pull *restrict sum, const pull *restrict added, float weight) {
    for (size_t i = 0; i < sizeof *sum / sizeof(float); i++)
        ((float *)sum)[i] += weight * ((const float *)added)[i];
}

static inline void add_even_pull(even_pull *restrict sum, const even_pull *restrict added, float weight) {
    for (size_t i = 0; i < sizeof *sum / sizeof(float); i++)
        ((float *)sum)[i] += weight * ((const float *)added)[i];
}

static inline void pull_corners(pull *corners[8], const even_pull *own, const float weights[8]) {
    for (int k = 0; k < 8; k++)
        add_even_pull(&corners[k]->even, own, weights[k]);
}

static inline even_pull pull_between(const irradiance_terms *from, const irradiance_terms *to, lanes4 weight) {
    even_pull p = {.weight = weight};
    for (int k = 0; k < TERMS; k++)
        p.toward.terms[k] = (to->terms[k] - from->terms[k]) * weight;
    return p;
}

static inline void pull_together(const fitting *f, float strength, const zone_values *values, pull *corners[8]) {
    irradiance_terms mean = blend_zone(values, (const float[8]){0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f});
    lanes4 weight = strength * SMOOTHING / 8 * relative_weight(f, mean.terms[0]);
    for (int k = 0; k < 8; k++) {
        even_pull own = pull_between(values->corners[k], &mean, weight);
        add_even_pull(&corners[k]->even, &own, 1);
    }
}

static inline void pull_in_air(const fitting *f, const voxel *v, step_kind step, const zone_values *values, const light_sample *s,
                               const irradiance_terms *light, pull *corners[8]) {
    float weights[8];
    corner_weights(s->point, weights);
    irradiance_terms blended = {0};
    lanes4 weight = counted_weight(f, v, s, light->terms[0]) * T("AW",1);
    if (step == FULL_STEP) {
        blended = blend_zone(values, weights);
        weight *= relative_weight(f, blended.terms[0]);
    }
    for (int k = 0; step != FULL_STEP && k < 8; k++)
        weights[k] += TRACE_OF_PULL;
    even_pull own = pull_between(&blended, light, weight);
    pull_corners(corners, &own, weights);
}

static inline void pull_on_surface(const fitting *f, const zone_values *values, const patch *p, pull *corners[8]) {
    float weights[8];
    corner_weights(p->point, weights);
    vec3 normal = p->normal;
    irradiance_terms blended = blend_zone(values, weights);
    lanes4 found = irradiance_facing(&blended, normal), weight = relative_weight(f, found);
    side_pull own = {(p->light - found * p->weight) * weight, p->weight * weight};
    for (uint32_t axis = 0; axis < 3; axis++) {
        float along = v3_axis(normal, axis);
        float share = (along * along - T("CO",0.1)) / (1 - T("CO",0.1));
        for (int k = 0; share > 0 && k < 8; k++) {
            side_pull *sum = &corners[k]->sides[2 * axis + (along < 0)];
            for (int i = 0; i < 8; i++)
                ((float *)sum)[i] += weights[k] * share * ((const float *)&own)[i];
        }
    }
}

static inline void pass_on_pulls(const fitting *f, uint32_t zone, pull *corners[8]) {
    const lattice *l = f->probes;
    for (uint32_t i = l->hanging_starts[zone]; i < l->hanging_starts[zone + 1]; i++) {
        float weights[8];
        corner_weights(l->hanging[i].point, weights);
        for (int k = 0; k < 8; k++)
            if (weights[k] > 0)
                add_pull(corners[k], &f->pulls[l->hanging[i].probe], weights[k]);
    }
}

/* Where all is behind the set, the samples weigh little, and so must the smoothing. */
static inline bool is_all_behind(const light_sample *air, const light_sample *air_end, const patch *p, const patch *end) {
    for (; air < air_end; air++)
        if (!air->is_behind)
            return false;
    for (; p < end; p++)
        if (!p->is_behind)
            return false;
    return true;
}

VECTOR_CLONES static void pull_leaf(const fitting *f, uint32_t place, step_kind step) {
    const voxel *v = leaf_at(f, place);
    const light_sample *air = v->samples[IN_AIR].items, *last_air = air + v->samples[IN_AIR].count;
    const air_value *air_light = &f->in_air[f->starts[place][IN_AIR]];
    const patch *p = &f->patches.patches[f->patches.starts[place]], *last = &f->patches.patches[f->patches.starts[place + 1]];
    for (uint32_t zone = 0; zone < v->zone_count; zone++) {
        const light_sample *air_end = air;
        const patch *end = p;
        while (air_end < last_air && air_end->zone == zone)
            air_end++;
        while (end < last && end->zone == zone)
            end++;
        zone_values values;
        pull *corners[8];
        for (int k = 0; k < 8; k++)
            corners[k] = &f->pulls[f->probes->corners[v->first_zone + zone][k]];
        pass_on_pulls(f, v->first_zone + zone, corners);
        if (step == FULL_STEP) {
            load_zone(f, v->first_zone + zone, &values);
            pull_together(f, is_all_behind(air, air_end, p, end) ? T("BW",0.05) : 1, &values, corners);
        }
        for (; air < air_end; air++)
            pull_in_air(f, v, step, &values, air, &air_light++->light, corners);
        for (; p < end; p++)
            if (step == FULL_STEP)
                pull_on_surface(f, &values, p, corners);
            else if (step == FIRST_STEP)
                for (int k = 0; k < 8; k++)
                    corners[k]->even.toward.terms[0] += TRACE_OF_PULL * TRACE_OF_PULL * p->light, corners[k]->even.weight += TRACE_OF_PULL * TRACE_OF_PULL * p->weight;
    }
}

/* The light about +X, -X, +Y, -Y, +Z and -Z is six of the nine terms in another form. */
static inline irradiance_terms step_of(const pull *p) {
    const lanes4 *t = p->even.toward.terms;
    const lanes4 linear[3] = {t[3], t[1], t[2]}, level[3] = {t[0] - t[6] / 2 + t[8], t[0] - t[6] / 2 - t[8], t[0] + t[6]};
    lanes4 slope[3], mean[3], weights[3];
    for (int axis = 0; axis < 3; axis++) {
        const side_pull *up = &p->sides[2 * axis], *down = up + 1;
        lanes4 ahead = (level[axis] + linear[axis] + up->toward) / (p->even.weight + up->weight + 1e-30f),
               behind = (level[axis] - linear[axis] + down->toward) / (p->even.weight + down->weight + 1e-30f);
        slope[axis] = (ahead - behind) / 2, mean[axis] = (ahead + behind) / 2;
        weights[axis] = (p->even.weight + T("OD",0.25)*(up->weight + down->weight)) / 2 + 1e-30f;
    }
    lanes4 all = (mean[0] + mean[1] + mean[2]) / 3;
    return (irradiance_terms){{all, slope[1], slope[2], slope[0], t[4] / (weights[0] + weights[1]), t[5] / (weights[1] + weights[2]),
                               mean[2] - all, t[7] / (weights[0] + weights[2]), (mean[0] - mean[1]) / 2}};
}

/* Keeps the probe within what can be stored, so that it still agrees with those that hang on it once it is. */
static inline void move_probe(irradiance_terms *value, pull *p, step_kind step, float stride) {
    irradiance_terms change = step_of(p);
    *p = (pull){0};
    if (step != FULL_STEP) {
        *value = change;
        return;
    }
    lanes4 least = value->terms[0] / T("ML",3), most = lanes_all(INFINITY);
    for (int k = 0; k < TERMS; k++) {
        value->terms[k] = lanes_min(lanes_max(value->terms[k] + stride * change.terms[k], least), most);
        most = (k < 3 ? T("M1",3.5) : T("M2",3.5)) * value->terms[0], least = -most;
    }
}

VECTOR_CLONES static void lead_hanging(const fitting *f, uint32_t place) {
    const voxel *v = leaf_at(f, place);
    const lattice *l = f->probes;
    for (uint32_t zone = v->first_zone; zone < v->end_zone; zone++)
        for (uint32_t i = l->hanging_starts[zone]; i < l->hanging_starts[zone + 1]; i++) {
            zone_values values;
            float weights[8];
            load_zone(f, zone, &values);
            corner_weights(l->hanging[i].point, weights);
            f->values[l->hanging[i].probe] = blend_zone(&values, weights);
        }
}

/* Pulls go from the smallest voxels up, so that those on hanging probes are whole before they are passed on, and values
 * go down. */
static void take_step(const fitting *f, step_kind step, float stride) {
#pragma omp parallel
    {
        for (uint32_t group = GROUPS; group-- > 0;) {
            if (f->group_starts[group] == f->group_starts[group + 1])
                continue;
#pragma omp for schedule(dynamic)
            for (uint32_t block = f->group_starts[group]; block < f->group_starts[group + 1]; block++)
                for (uint32_t i = f->block_starts[block]; i < f->block_starts[block + 1]; i++)
                    pull_leaf(f, f->by_block[i], step);
        }
#pragma omp for
        for (uint32_t i = 0; i < f->probes->probe_count; i++)
            move_probe(&f->values[i], &f->pulls[i], step, stride);
        for (uint32_t group = 0; group < GROUPS; group += 8) {
            uint32_t first = f->block_starts[f->group_starts[group]], end = f->block_starts[f->group_starts[group + 8]];
            if (first == end)
                continue;
#pragma omp for schedule(dynamic, 256)
            for (uint32_t i = first; i < end; i++)
                lead_hanging(f, f->by_block[i]);
        }
    }
}

bool fit_probes(fitting *f, const lane_mix *mix, uint32_t steps, kiln_error *err) {
    f->mix = mix;
    load_air(f);
    find_dim(f);
    sum_patches(f);
    take_step(f, mix->of_masks ? MASK_STEP : FIRST_STEP, 1);
    for (uint32_t i = 0; i < steps; i++) {
        if (!report_poll(f->light->owner->run->callbacks, err))
            return false;
        take_step(f, FULL_STEP, mixf(OVERSHOOT, T("OE",0.7), squared((float)(i + 1) / (float)steps)));
    }
    return true;
}
