#include "export/engines/godot/probes/voxel_fit.h"

#include "export/engines/adaptive/cubes.h"

static const float SAME_CUT = 0.002f;   /* sides */
static const float FREE_ERROR = 0.03f;  /* about the bake's own noise */
enum { MOST_MENDS = 12, MOST_VOTERS = 512 };

typedef struct sample_range {
    light_sample *first, *end;
} sample_range;

void cut_list_add(cut_list *list, plane3 cut, bounds box) {
    for (uint32_t i = 0; i < list->count; i++)
        if (planes_coincide(list->cuts[i], cut, box, SAME_CUT * bounds_size(box).x))
            return;
    if (list->count < MOST_CANDIDATES)
        list->cuts[list->count++] = cut;
}

void cut_list_add_parts(cut_list *list, const voxel_part *voxel, bounds box) {
    if (!voxel->under)
        return;
    cut_list_add(list, voxel->cut, box);
    cut_list_add_parts(list, voxel->under, box);
    cut_list_add_parts(list, voxel->over, box);
}

static uint32_t probe_toward(const light_sample *s, vec3 point) {
    vec3 middle = s->voxel_middle;
    return s->zone->probes[(point.x > middle.x) + 2 * (point.y > middle.y) + 4 * (point.z > middle.z)];
}

/* A corner that lies among the samples gets the probe that stands there, which the neighbours then share. */
static void choose_probes(const voxel_fit *fit, sample_range samples, uint32_t probes[8]) {
    for (uint32_t i = 0; i < 8; i++) {
        vec3 corner = box_corner(fit->box, i);
        const light_sample *nearest = samples.first;
        float least = INFINITY;
        for (const light_sample *s = samples.first; s < samples.end; s++) {
            float apart = v3_dot(v3_sub(s->at, corner), v3_sub(s->at, corner));
            if (apart < least)
                least = apart, nearest = s;
        }
        probes[i] = probe_toward(nearest, corner);
    }
}

typedef struct darkness {
    const voxel_fit *fit;
    uint32_t lane;
    float level;
} darkness;

static bool is_as_dark(const void *context, vec3 point) {
    const darkness *d = context;
    return !is_leak(d->fit->lane_at(d->fit->context, point, d->lane), d->level);
}

static bool is_in_nook(const voxel_fit *fit, light_sample *s, uint32_t lane) {
    if (!(s->judged_lanes >> lane & 1))
        s->in_nook |= (uint32_t)is_nook(s->at, is_as_dark, &(darkness){fit, lane, s->lanes[lane] / 2}) << lane;
    s->judged_lanes |= 1u << lane;
    return s->in_nook >> lane & 1;
}

/* The corner that brings the most light takes the dark place's own. */
static void mend_leak(const voxel_fit *fit, const light_sample *s, const corner_blend *blend, uint32_t lane,
                      uint32_t probes[8]) {
    uint32_t corner = 0;
    float most = -INFINITY;
    for (int i = 0; i < 4; i++) {
        float excess = blend->weights[i] * (signature(fit->signatures, probes[blend->corners[i]])[lane] - s->lanes[lane]);
        if (excess > most)
            most = excess, corner = blend->corners[i];
    }
    probes[corner] = probe_toward(s, s->at);
}

/* At the first leak, it mends the probes instead and returns INFINITY. */
static float measure(const voxel_fit *fit, sample_range samples, uint32_t probes[8]) {
    uint32_t lane_count = fit->signatures->lane_count;
    float error = 0, over_side = 1 / bounds_size(fit->box).x;
    for (light_sample *s = samples.first; s < samples.end; s++) {
        corner_blend blend = corner_blend_at(v3_scale(v3_sub(s->at, fit->box.min), over_side));
        float given[MOST_LANES] = {0};
        for (int i = 0; i < 4; i++) {
            const float *lanes = signature(fit->signatures, probes[blend.corners[i]]);
            for (uint32_t lane = 0; lane < lane_count; lane++)
                given[lane] += blend.weights[i] * lanes[lane];
        }
        for (uint32_t lane = SLOPE_LANES; lane < lane_count; lane++)
            if (is_leak(given[lane], s->lanes[lane]) && !is_in_nook(fit, s, lane)) {
                mend_leak(fit, s, &blend, lane, probes);
                return INFINITY;
            }
        error += s->weight * squared(maxf(signature_error(fit->signatures, given, s->lanes) - FREE_ERROR, 0));
    }
    return error;
}

static float fit_zone(const voxel_fit *fit, sample_range samples, voxel_part *zone) {
    *zone = (voxel_part){0};
    choose_probes(fit, samples, zone->probes);
    float error = INFINITY;
    for (int mends = 0; isinf(error) && mends <= MOST_MENDS; mends++)
        error = measure(fit, samples, zone->probes);
    return 1 + error;
}

/* The one that best parts bright from dark, on a scale that keeps the brightest from ruling. NULL if none parts any. */
static const plane3 *choose_cut(const voxel_fit *fit, sample_range samples) {
    const cut_list *list = &fit->candidates;
    uint32_t lane_count = fit->signatures->lane_count;
    float sums[MOST_CANDIDATES][2][MOST_LANES] = {0}, counts[MOST_CANDIDATES][2] = {0};
    size_t count = (size_t)(samples.end - samples.first), step = (count / MOST_VOTERS) | 1;
    for (size_t k = 0; k < count; k += step) {
        const light_sample *s = &samples.first[k];
        float levels[MOST_LANES];
        for (uint32_t lane = SLOPE_LANES; lane < lane_count; lane++)
            levels[lane] = sqrtf(sqrtf(s->lanes[lane] + BLACK_LEVEL));
        for (uint32_t i = 0; i < list->count; i++) {
            bool side = height_over(list->cuts[i], s->at) > 0;
            counts[i][side]++;
            for (uint32_t lane = SLOPE_LANES; lane < lane_count; lane++)
                sums[i][side][lane] += levels[lane];
        }
    }
    const plane3 *best = NULL;
    float most = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        float under = counts[i][0], over = counts[i][1], spread = 0;
        for (uint32_t lane = SLOPE_LANES; under && over && lane < lane_count; lane++)
            spread += under * over * squared(sums[i][0][lane] / under - sums[i][1][lane] / over);
        if (spread > most)
            most = spread, best = &list->cuts[i];
    }
    return best;
}

/* Returns the first that is over the cut. */
static light_sample *partition(sample_range samples, plane3 cut) {
    while (samples.first < samples.end)
        if (height_over(cut, samples.first->at) <= 0) {
            samples.first++;
        } else if (height_over(cut, (--samples.end)->at) <= 0) {
            light_sample over = *samples.first;
            *samples.first++ = *samples.end;
            *samples.end = over;
        }
    return samples.first;
}

/* The sides of part i are 2i + 1 and 2i + 2. */
static float fit_part(voxel_fit *fit, sample_range samples, uint32_t part) {
    float whole = fit_zone(fit, samples, &fit->parts[part]);
    uint32_t under = 2 * part + 1, over = under + 1;
    const plane3 *cut = whole > 2 && over < FIT_PARTS ? choose_cut(fit, samples) : NULL;
    if (!cut)
        return whole;
    light_sample *middle = partition(samples, *cut);
    float parted = fit_part(fit, (sample_range){samples.first, middle}, under);
    if (parted + 1 >= whole)
        return whole;
    parted += fit_part(fit, (sample_range){middle, samples.end}, over);
    if (parted < whole)
        fit->parts[part] = (voxel_part){&fit->parts[under], &fit->parts[over], .cut = *cut};
    return minf(parted, whole);
}

float voxel_fit_run(voxel_fit *fit, light_sample *samples, uint32_t count) {
    return fit_part(fit, (sample_range){samples, samples + count}, 0);
}
