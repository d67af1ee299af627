#include "export/engines/godot/probes/voxel_fit.h"

#include "export/engines/adaptive/cubes.h"

static const float SAME_CUT = 0.002f;  /* sides */
static const float FREE_ERROR = 0.05f; /* about the bake's own noise */
static const float MEND_COST = 0.5f;   /* zones */
/* An object that goes all but black is far worse than one that is somewhat off. */
static const float BLACKOUT_ERROR = 1.5f, BLACKOUT_WEIGHT = 4;
/* For each inset in the side of the box: enough to tell against a blackout, and too little for lesser errors. */
static const float GUARD_WEIGHT = 0.01f, MOST_GUARD_INSETS = 100;
enum { MOST_MENDS = 12, MOST_VOTERS = 512, MOST_GUARDS = 48 };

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

/* The one on that side of its voxel. */
static uint32_t probe_toward(const light_sample *s, vec3 side) {
    return s->probes[(side.x > 0) + 2 * (side.y > 0) + 4 * (side.z > 0)];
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
        probes[i] = probe_toward(nearest, v3_madd(v3_sub(corner, nearest->at), nearest->in_voxel, nearest->voxel_side));
    }
}

/* What the probes give a sample. */
typedef struct prediction {
    corner_blend blend;
    float lanes[MOST_LANES];
} prediction;

static void predict(const voxel_fit *fit, const light_sample *s, const uint32_t probes[8], prediction *p) {
    *p = (prediction){corner_blend_at(v3_scale(v3_sub(s->at, fit->box.min), 1 / bounds_size(fit->box).x))};
    for (int i = 0; i < 4; i++) {
        const float *lanes = signature(&fit->tree->signatures, probes[p->blend.corners[i]]);
        for (uint32_t lane = 0; lane < fit->tree->signatures.lane_count; lane++)
            p->lanes[lane] += p->blend.weights[i] * lanes[lane];
    }
}

/* The corner that is most to blame takes the sample's own probe. */
static void mend(const voxel_fit *fit, const light_sample *s, uint32_t probes[8]) {
    prediction p;
    predict(fit, s, probes, &p);
    uint32_t corner = 0;
    float most = -INFINITY;
    for (int i = 0; i < 4; i++) {
        const float *given = signature(&fit->tree->signatures, probes[p.blend.corners[i]]);
        float blame = 0;
        for (uint32_t lane = SLOPE_LANES; lane < fit->tree->signatures.lane_count; lane++)
            blame += p.blend.weights[i] * (given[lane] - s->lanes[lane]) * (p.lanes[lane] - s->lanes[lane]) /
                     squared(p.lanes[lane] + s->lanes[lane] + BLACK_LEVEL);
        if (blame > most)
            most = blame, corner = p.blend.corners[i];
    }
    probes[corner] = probe_toward(s, s->in_voxel);
}

/* INFINITY at the first leak. `worst` gets that sample, or else the one with the most error. */
static float measure(const voxel_fit *fit, sample_range samples, const uint32_t probes[8], const light_sample **worst) {
    float sum = 0, most = -INFINITY;
    for (light_sample *s = samples.first; s < samples.end; s++) {
        prediction p;
        predict(fit, s, probes, &p);
        for (uint32_t lane = SLOPE_LANES; lane < fit->tree->signatures.lane_count; lane++)
            if (is_leak(p.lanes[lane], s->lanes[lane]) && !sample_is_in_nook(fit->tree, s, lane)) {
                *worst = s;
                return INFINITY;
            }
        float miss = signature_error(&fit->tree->signatures, p.lanes, s->lanes);
        float error = s->weight * squared(maxf(miss - FREE_ERROR, 0)) * (miss > BLACKOUT_ERROR ? BLACKOUT_WEIGHT : 1);
        sum += error;
        if (error > most)
            most = error, *worst = s;
    }
    return sum;
}

/* The samples may miss where a zone pokes through a wall, so it gets more on its own outline. */
static sample_range place_guards(const voxel_fit *fit, const polytope *solid, light_sample guards[MOST_GUARDS]) {
    vec3 points[MOST_GUARDS], middle = polytope_middle(solid);
    uint32_t count = polytope_outline(solid, points, MOST_GUARDS);
    sample_range placed = {guards, guards};
    for (uint32_t i = 0; i < count; i++)
        if (sample_tree(fit->tree, inset_point(points[i], middle, fit->inset), placed.end))
            placed.end++->weight = GUARD_WEIGHT * minf(bounds_size(fit->box).x / fit->inset, MOST_GUARD_INSETS);
    return placed;
}

/* Mends leaks, and then the worst errors while that is worth a point that the neighbours do not share. */
static float fit_zone(const voxel_fit *fit, sample_range samples, const polytope *solid, voxel_part *zone) {
    light_sample room[MOST_GUARDS];
    sample_range guards = place_guards(fit, solid, room);
    voxel_part tried = {0};
    choose_probes(fit, samples, tried.probes);
    float least = INFINITY;
    for (int mends = 0; mends <= MOST_MENDS && least > MEND_COST; mends++) {
        const light_sample *worst = samples.first;
        float error = measure(fit, guards, tried.probes, &worst);
        error += isinf(error) ? 0 : measure(fit, samples, tried.probes, &worst);
        if (error + MEND_COST > least && !isinf(error))
            break;
        if (!mends || error < least)
            least = error, *zone = tried;
        mend(fit, worst, tried.probes);
    }
    return 1 + least;
}

/* The one that best parts bright from dark, on a scale that keeps the brightest from ruling. NULL if none parts any. */
static const plane3 *choose_cut(const voxel_fit *fit, sample_range samples) {
    const cut_list *list = &fit->candidates;
    uint32_t lane_count = fit->tree->signatures.lane_count;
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
static float fit_part(voxel_fit *fit, sample_range samples, const polytope *solid, uint32_t part) {
    float whole = fit_zone(fit, samples, solid, &fit->parts[part]);
    uint32_t under = 2 * part + 1, over = under + 1;
    const plane3 *cut = whole > 2 && over < FIT_PARTS ? choose_cut(fit, samples) : NULL;
    if (!cut)
        return whole;
    light_sample *middle = partition(samples, *cut);
    polytope side;
    polytope_clip(solid, plane_flipped(*cut), &side);
    float parted = fit_part(fit, (sample_range){samples.first, middle}, &side, under);
    if (parted + 1 >= whole)
        return whole;
    polytope_clip(solid, *cut, &side);
    parted += fit_part(fit, (sample_range){middle, samples.end}, &side, over);
    if (parted < whole)
        fit->parts[part] = (voxel_part){&fit->parts[under], &fit->parts[over], .cut = *cut};
    return minf(parted, whole);
}

float voxel_fit_run(voxel_fit *fit, light_sample *samples, uint32_t count) {
    polytope solid;
    polytope_from_box(fit->box, &solid);
    return fit_part(fit, (sample_range){samples, samples + count}, &solid, 0);
}
