#include "bake/probes/adaptive/refine.h"

#include "bake/probes/adaptive/error.h"
#include "bake/probes/adaptive/survey.h"
#include "base/report.h"
#include "tune.h"

/* Lengths are in units. */
static const float ROOM_VOXEL = 2, LEAST_FOLDED_AREA = 2; /* larger voxels are split unseen where they hold that much */
#define LEAST_GAIN T("GAIN",0.0014)  /* squared relative error times area, at 16 samples */
#define DENSITY T("DEN",48)
#define FIRST_SAMPLES T("FIRST",30000)
static const float TRIAL_SHARE = 0.6f; /* of the bake's time */
enum { LEAST_LEVEL = 2, MOST_ROUNDS = 12, USUAL_SAMPLES = 16 };

typedef struct candidate {
    float gain;
    uint32_t voxel;
} candidate;

static int by_gain(const void *a, const void *b) {
    const candidate *first = a, *second = b;
    if (first->gain != second->gain)
        return first->gain > second->gain ? -1 : 1;
    return first->voxel < second->voxel ? -1 : 1;
}

static float side_in_units(const octree *tree, const voxel *v) { return voxel_side(tree, v) / tree->shape.unit; }
static float effort_of(const refinement *r) { return (float)r->light.plan->desc.sample_count / USUAL_SAMPLES; }

/* Splits the leaves whose gain is above `least`, the best first and at most `most`. `wanted` gets how many there were. */
static bool split_best(octree *tree, voxel_list leaves, float least, double most, uint32_t *wanted, kiln_error *err) {
    arena scratch = {0};
    candidate *all = ARENA_NEW(&scratch, candidate, leaves.count, err);
    voxel_list chosen = {0, all ? ARENA_NEW(&scratch, uint32_t, leaves.count, err) : NULL};
    *wanted = 0;
    for (uint32_t i = 0; chosen.items && i < leaves.count; i++) {
        const voxel *v = &tree->voxels[leaves.items[i]];
        if (v->gain > least && v->level < tree->shape.finest_level)
            all[(*wanted)++] = (candidate){v->gain, leaves.items[i]};
    }
    if (*wanted)
        qsort(all, *wanted, sizeof *all, by_gain);
    for (; chosen.count < *wanted && chosen.count + 1 <= most; chosen.count++)
        chosen.items[chosen.count] = all[chosen.count].voxel;
    bool ok = chosen.items && octree_split(tree, chosen, err);
    arena_release(&scratch);
    return ok;
}

/* Samples alone would miss a house in a voxel the size of a field. */
static bool split_around_detail(refinement *r, kiln_error *err) {
    octree *tree = &r->tree;
    bool ok = true;
    for (uint32_t before = 0, level = 0; ok && tree->count > before; level++) {
        arena scratch = {0};
        voxel_list leaves;
        uint32_t wanted;
        before = tree->count;
        ok = report_poll(r->light.owner->run->callbacks, err) && octree_leaves(tree, &scratch, &leaves, err);
        for (uint32_t i = 0; ok && i < leaves.count; i++) {
            voxel *v = &tree->voxels[leaves.items[i]];
            float side = side_in_units(tree, v);
            v->gain = v->level < LEAST_LEVEL ? INFINITY : side > ROOM_VOXEL ? v->folded_area * side * side : 0;
        }
        double most = level < LEAST_LEVEL ? INFINITY : (r->light.plan->most_voxels / 3 - tree->count) / 8;
        ok = ok && split_best(tree, leaves, LEAST_FOLDED_AREA, most, &wanted, err);
        arena_release(&scratch);
    }
    r->fewest_voxels = tree->count;
    return ok;
}

/* The context is how many times the usual samples. */
static sampling trial_sampling(const void *context, const octree *tree, const voxel *v) {
    float side = side_in_units(tree, v), times = *(const float *)context;
    float in_air = maxf(clampf(T("AN",6) * side, 1, 8), v->air_varies ? T("AV",4) : 0);
    return (sampling){DENSITY * maxf(times, powf(clampf(4 * side, 0.25f, 8), T("DE",0.3))), (uint32_t)(in_air * minf(times, 8))};
}

/* Paths go where noise is, and to large voxels, whose noise is seen over more. */
static sampling final_sampling(const void *context, const octree *tree, const voxel *v) {
    float times = *(const float *)context, side = side_in_units(tree, v);
    uint32_t count = v->samples[ON_SURFACE].count;
    float wanted = T("FIN",800) * sqrtf(v->noise * seen_area(tree, v, 1));
    (void)side;
    return (sampling){count ? v->density * times * minf(wanted / (float)count, T("FMAX",3)) : 0, v->samples[IN_AIR].count};
}

static bool survey(refinement *r, voxel_list leaves, sampling_rule *rule, float times, uint32_t round, kiln_error *err) {
    return survey_voxels(&r->tree, r->light.owner->run->scene_tracer, leaves, rule, &times,
                         r->light.plan->desc.seed * 64 + round, err);
}

/* The leaves from voxel `first` on, which are new. */
static bool try_leaves(refinement *r, uint32_t first, float times, uint32_t round, kiln_error *err) {
    arena scratch = {0};
    voxel_list all, fresh = {0};
    bool ok = octree_leaves(&r->tree, &scratch, &all, err);
    fresh.items = all.items;
    for (uint32_t i = 0; ok && i < all.count; i++)
        if (all.items[i] >= first)
            fresh.items[fresh.count++] = all.items[i];
    double t0=clock_seconds();
    ok = ok && survey(r, fresh, trial_sampling, times, round, err);
    double t1=clock_seconds();
    if (ok && round == 0) {
        double area = 0;
        for (uint32_t i = 0; i < fresh.count; i++)
            area += seen_area(&r->tree, &r->tree.voxels[fresh.items[i]], 0);
        r->seen_area = fmin(fmax(area, 100), 3000);
        if (T("V",0)) fprintf(stderr,"area %g\n",area);
        r->light.likely_paths = (uint64_t)(effort_of(r) * fmin(T("LP",250000) * sqrt(area), 200 * r->light.plan->most_voxels));
    }
    work_list place = {.trial = round + 1, .progress_before = TRIAL_SHARE * round / MOST_ROUNDS,
                       .progress_after = 1 - TRIAL_SHARE * (round + 1) / MOST_ROUNDS};
    ok = ok && trace_samples(&r->light, &r->tree, fresh, 1, place, err) == WORK_DONE;
    if (T("V",0)) fprintf(stderr,"round %u fresh %u survey %.2f trace %.2f paths %.2fM (likely %.1fM)\n",round,fresh.count,t1-t0,clock_seconds()-t1,r->light.paths/1e6,r->light.likely_paths/1e6);
    arena_release(&scratch);
    return ok;
}

/* So that a small scene is not judged, and its radiance cache not placed, by a handful of samples. */
static float first_round_times(const octree *tree) {
    double samples = 0;
    for (const voxel *v = tree->voxels; v < tree->voxels + tree->count; v++)
        samples += v->children ? 0 : DENSITY * minf(v->area, 4);
    return (float)fmin(fmax(FIRST_SAMPLES / (samples + 1), 1), 16);
}

/* Under a budget, a round takes only half of what is left, since the next may find better uses. */
static double splits_allowed(const refinement *r, const lattice *l, uint32_t round) {
    const volume_plan *p = r->light.plan;
    double bytes = l->probe_count * likely_probe_bytes(p) + l->zone_count * 24.0 + 4.0 * r->tree.count;
    double most = p->budget > 0 ? fmin(p->budget / bytes * r->tree.count, p->most_voxels) : p->most_voxels;
    double left = (most - r->tree.count) / 8;
    return round + 2 >= MOST_ROUNDS || left < most / 80 ? left : left / 2;
}

/* Measures the leaves, and splits those that need it. */
static bool judge_leaves(refinement *r, uint32_t round, kiln_error *err) {
    lattice l;
    fitting f = {0};
    uint32_t wanted = 0, before = r->tree.count;
    float least = LEAST_GAIN / sqrtf(effort_of(r)) * (float)pow(r->seen_area / 100, T("GA",0.8));
    double t0=clock_seconds();
    bool ok = lattice_build(&r->tree, &l, err);
    double t1=clock_seconds();
    ok = ok && fit_start(&f, &r->tree, &l, &r->light, err) &&
              measure_errors(&f, tracer_layer_weights(r->light.owner->run->scene_tracer), err);
    double t2=clock_seconds();
    arena_release(&f.memory);
    for (uint32_t i = 0; ok && i < l.leaves.count; i++) {
        voxel *v = &r->tree.voxels[l.leaves.items[i]];
        v->is_settled = v->gain <= least;
    }
    double most = ok && round + 1 < MOST_ROUNDS ? splits_allowed(r, &l, round) : 0;
    ok = ok && split_best(&r->tree, l.leaves, least, most, &wanted, err);
    r->is_out_of_budget = round + 1 < MOST_ROUNDS && r->tree.count - before < 8 * wanted;
    if (T("V",0)) fprintf(stderr,"   leaves %u zones %u probes %u hanging %u lattice %.2f fit %.2f split %.2f wanted %u\n",l.leaves.count,l.zone_count,l.probe_count,l.hanging_count,t1-t0,t2-t1,clock_seconds()-t2,wanted);
    arena_release(&l.memory);
    return ok;
}

work_outcome refine(refinement *r, kiln_error *err) {
    bool ok = split_around_detail(r, err);
    uint32_t round = 0;
    for (uint32_t first = 0; ok && first < r->tree.count; round++) {
        ok = try_leaves(r, first, round ? 1 : first_round_times(&r->tree), round, err);
        bool few = round && (r->tree.count - first) < T("FEW",0.25) * r->tree.count;
        first = r->tree.count;
        ok = ok && judge_leaves(r, few ? MOST_ROUNDS : round, err);
    }
    arena scratch = {0};
    voxel_list leaves;
    float effort = effort_of(r), weight = exp2f(floorf(log2f(maxf(effort, 1))));
    double t0=clock_seconds();
    ok = ok && octree_leaves(&r->tree, &scratch, &leaves, err) && survey(r, leaves, final_sampling, effort / weight, round, err);
    double t1=clock_seconds();
    work_outcome outcome = ok ? trace_samples(&r->light, &r->tree, leaves, (uint32_t)weight, (work_list){.progress_before = TRIAL_SHARE}, err) : WORK_FAILED;
    if (T("V",0)) fprintf(stderr,"final survey %.2f trace %.2f paths %.2fM\n",t1-t0,clock_seconds()-t1,r->light.paths/1e6);
    arena_release(&scratch);
    return outcome;
}
