#include "bake/probes/adaptive/error.h"
#include "tune.h"

/* Errors are relative, and squared. */
#define TOLERANCE T("TOL",0.0015)
#define ROUGH_SHARE T("RS",0.015) /* of what differs from sample to sample: noise, but also detail that a split finds */
#define OUTDOORS T("OUT",0.1)
#define AIR_SHARE T("AIR",0.45) /* a voxel's air counts as this much of its face's area */
static const float GREATEST_MISS = 1.5f;
enum { LANES = 8, BINS = 8 * 6, LEAST_AIR_SAMPLES = 2 };

typedef struct leaf_errors {
    float smooth[LANES], all[LANES], in_air[LANES];
    float blur;
    uint32_t lit_zones, dark_air, backs, lit_backs; /* samples that see only backs */
} leaf_errors;

static float importance_of(const voxel *v, const light_sample *s) {
    return s->sees_backs && v->has_void ? 0 : s->is_behind ? T("BA",0.01) : s->sees_sky ? OUTDOORS : 1;
}

static float area_per_sample(const octree *tree, const voxel *v) { return squared(side_in_units(tree, v)) / v->density; }

seen_areas seen_area(const octree *tree, const voxel *v) {
    const sample_list *list = &v->samples[ON_SURFACE];
    seen_areas seen = {0};
    for (const light_sample *s = list->items; s < list->items + list->count; s++) {
        float own = importance_of(v, s) * area_per_sample(tree, v);
        seen.all += own, seen.indoors += s->sees_sky ? 0 : own;
    }
    return seen;
}

static uint32_t bin_of(vec3 point, vec3 normal) {
    vec3 size = v3_abs(normal);
    uint32_t axis = size.x >= maxf(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    return 8 * (2 * axis + (v3_axis(normal, axis) < 0)) + (point.x >= 0) + 2 * (point.y >= 0) + 4 * (point.z >= 0);
}

static lanes4 miss_of(const fitting *f, lanes4 light, lanes4 found) {
    return lanes_min((light - found) / (found + f->dim), lanes_all(GREATEST_MISS));
}

/* Noise is independent, so the products of the misses of neighbours leave only the error that they share: the error
 * that smaller voxels could mend. */
typedef struct tally {
    lanes4 sums[BINS], squares[BINS];
    uint32_t counts[BINS];
} tally;

static void sum_up(const tally *t, lanes4 *smooth, lanes4 *all) {
    for (int bin = 0; bin < BINS; bin++) {
        *all += t->squares[bin];
        if (t->counts[bin] > 1)
            *smooth += (t->sums[bin] * t->sums[bin] - t->squares[bin]) / (float)(t->counts[bin] - 1);
    }
}

static bool is_black(const fitting *f, lanes4 light) {
    lane_bits black = light < T("BL",0.02) * f->dim;
    return black[0] & black[1] & black[2] & black[3];
}

static void count_backs(const fitting *f, const voxel *v, const light_sample *s, lanes4 light, uint32_t *backs, uint32_t *lit) {
    lane_bits dark = in_void(f, v, s, light);
    *backs += s->sees_backs, *lit += s->sees_backs && !(dark[0] & dark[1] & dark[2] & dark[3]);
}

/* Within a cut's slack, a point may take the light of the other side. No sample shows that, so it is worked out. */
static float blur_of(const fitting *f, const voxel *v) {
    float slack = 0;
    for (uint32_t i = 0; v->zone_count > 1 && i < v->cut_count; i++)
        if (v->cuts[i].behind && v->cuts[i].in_front)
            slack = maxf(cut_slack(&v->cuts[i]) * voxel_side(f->tree, v) / f->tree->shape.unit, slack);
    lanes4 darkest = lanes_all(INFINITY), brightest = {0};
    for (uint32_t zone = v->first_zone; slack > T("SS",0.03) && zone < v->end_zone; zone++) {
        lanes4 mean = {0};
        for (int k = 0; k < 8; k++)
            mean += f->values[f->probes->corners[zone][k]].terms[0] / 8;
        darkest = lanes_min(mean, darkest), brightest = lanes_max(mean, brightest);
    }
    lanes4 contrast = lanes_max((brightest - darkest) / (brightest + f->dim), lanes_all(0));
    return squared(maxf(maxf(contrast[0], contrast[1]), maxf(contrast[2], contrast[3]))) * maxf(slack - T("SS",0.03), 0) * T("SG",0.6);
}

VECTOR_CLONES static void measure_leaf(const fitting *f, uint32_t place, size_t first_lane, leaf_errors *errors) {
    const voxel *v = &f->tree->voxels[f->probes->leaves.items[place]];
    const sample_list *surface = &v->samples[ON_SURFACE], *air = &v->samples[IN_AIR];
    lanes4 smooth = {0}, all = {0}, in_air = {0};
    uint32_t backs = 0, lit_backs = 0, dark_air = 0;
    for (uint32_t zone = 0, s = 0, a = 0; zone < v->zone_count; zone++) {
        zone_values values;
        float weights[8];
        load_zone(f, v->first_zone + zone, &values);
        for (; a < air->count && air->items[a].zone == zone; a++) {
            const air_value *own = &f->in_air[f->starts[place][IN_AIR] + a];
            corner_weights(air->items[a].point, weights);
            lanes4 found = blend_zone(&values, weights).terms[0], light = own->light.terms[0];
            lanes4 product = miss_of(f, light + own->noise, found) * miss_of(f, light - own->noise, found);
            in_air += lanes_select(in_void(f, v, &air->items[a], light), lanes_all(0), product * importance_of(v, &air->items[a]));
            count_backs(f, v, &air->items[a], light, &backs, &lit_backs);
            dark_air += !air->items[a].sees_backs && is_black(f, light);
            errors->lit_zones |= (uint32_t)!is_black(f, light) << zone;
        }
        if (s == surface->count || surface->items[s].zone != zone)
            continue;
        tally t = {0};
        for (; s < surface->count && surface->items[s].zone == zone; s++) {
            vec3 point = surface->items[s].point, normal = octahedral_unpack(surface->items[s].normal);
            corner_weights(point, weights);
            irradiance_terms blended = blend_zone(&values, weights);
            lanes4 light = surface_light(f->light, f->mix, surface->items[s].id);
            lanes4 miss = lanes_select(in_void(f, v, &surface->items[s], light), lanes_all(0), miss_of(f, light, irradiance_facing(&blended, normal)));
            count_backs(f, v, &surface->items[s], light, &backs, &lit_backs);
            errors->lit_zones |= (uint32_t)!is_black(f, light) << zone;
            uint32_t bin = bin_of(point, normal);
            miss *= sqrtf(importance_of(v, &surface->items[s]));
            t.sums[bin] += miss, t.squares[bin] += miss * miss, t.counts[bin]++;
        }
        sum_up(&t, &smooth, &all);
    }
    errors->blur = maxf(blur_of(f, v), errors->blur);
    errors->dark_air = first_lane ? MIN(dark_air, errors->dark_air) : dark_air;
    errors->backs = backs, errors->lit_backs = MAX(lit_backs, errors->lit_backs);
    for (size_t lane = 0; lane < 4; lane++) {
        errors->smooth[first_lane + lane] = smooth[lane] / (float)MAX(surface->count, 1);
        errors->all[first_lane + lane] = all[lane] / (float)MAX(surface->count, 1);
        errors->in_air[first_lane + lane] = in_air[lane] / (float)MAX(air->count, LEAST_AIR_SAMPLES);
    }
}

/* Between the mean and the worst: one hour's error matters, but the worst of many is often only noise. */
static float over_lanes(const float *errors, uint32_t count) {
    float sum = 0, worst = -INFINITY;
    for (uint32_t i = 0; i < count; i++)
        sum += errors[i], worst = maxf(errors[i], worst);
    return mixf(sum / (float)count, worst, 0.25f);
}

static void judge_leaf(const octree *tree, voxel *v, const leaf_errors *errors, uint32_t lanes) {
    const sample_list *air = &v->samples[IN_AIR];
    float air_area = 0;
    for (uint32_t i = 0; i < air->count; i++)
        air_area += importance_of(v, &air->items[i]) * AIR_SHARE * squared(voxel_side(tree, v) / tree->shape.unit) / (float)air->count;
    v->lit_zones = errors->lit_zones;
    v->has_dark_room = errors->dark_air > 0 || (v->has_dark_room && T("DR",1));
    v->has_void = errors->backs ? errors->lit_backs < T("LB",0.05) * errors->backs : v->has_void;
    v->noise = over_lanes(errors->all, lanes);
    float area = seen_area(tree, v).all, whole = (float)v->samples[ON_SURFACE].count / v->density * squared(voxel_side(tree, v) / tree->shape.unit);
    float on_surfaces = (over_lanes(errors->smooth, lanes) + ROUGH_SHARE * v->noise) * whole - TOLERANCE * area;
    v->noise *= whole / (area + 1e-20f);
    float
          in_air = over_lanes(errors->in_air, lanes) * AIR_SHARE * squared(voxel_side(tree, v) / tree->shape.unit) - T("AT",0.004) * air_area;
    v->gain = maxf(on_surfaces, 0) + maxf(in_air, 0) + errors->blur * whole;
    v->air_varies = in_air > maxf(on_surfaces, 0);
}

/* Each anchor and each light has a lane while they last; then neighbouring hours share one, and lights take turns. */
static uint32_t lane_of(const volume_plan *p, uint32_t channel) {
    uint32_t anchors = p->light.channel_count, of_anchors = MIN(anchors, LANES - MIN(p->job.layer_count, LANES / 2));
    return channel < anchors ? channel * of_anchors / anchors : of_anchors + (channel - anchors) % (LANES - of_anchors);
}

static void mix_lanes(const volume_plan *p, const float *layer_weights, uint32_t first_lane, lane_mix *mix) {
    uint32_t anchors = p->light.channel_count;
    *mix = (lane_mix){0};
    for (uint32_t channel = 0; channel < anchors + p->job.layer_count; channel++) {
        uint32_t lane = lane_of(p, channel) - first_lane;
        lanes4 third = {0};
        if (lane >= 4)
            continue;
        third[lane] = (channel < anchors ? 1 : layer_weights[channel - anchors]) / 3;
        mix->sources[mix->count++] = (lane_source){channel, third, third, third};
    }
}

/* A voxel that is split alone gains little, since nearly all of its new probes hang on its neighbours. So each takes
 * much of its gain from those of its own size around it, which also evens out the noise. */
static bool share_gains(fitting *f, kiln_error *err) {
    const lattice *l = f->probes;
    struct { float sum, count; uint32_t level; } *around = arena_alloc(&f->memory, l->probe_count, sizeof *around, err);
    for (uint32_t i = 0; around && i < l->leaves.count; i++) {
        const voxel *v = &f->tree->voxels[l->leaves.items[i]];
        for (uint32_t k = 8 * v->first_zone; (v->samples[ON_SURFACE].count || v->air_varies) && k < 8 * v->end_zone; k++) {
            __typeof__(around) own = &around[l->corners[k / 8][k % 8]];
            if (v->level > own->level)
                own->sum = own->count = 0, own->level = v->level;
            if (v->level == own->level)
                own->sum += v->gain, own->count++;
        }
    }
    for (uint32_t i = 0; around && i < l->leaves.count; i++) {
        voxel *v = &f->tree->voxels[l->leaves.items[i]];
        float sum = 0, best = 0, count = 0;
        for (uint32_t k = 8 * v->first_zone; (v->samples[ON_SURFACE].count || v->air_varies) && k < 8 * v->end_zone; k++) {
            __typeof__(around) own = &around[l->corners[k / 8][k % 8]];
            float mean = own->sum / own->count * (own->level > v->level ? T("FN",4) : 1);
            sum += mean, count++, best = maxf(mean, best);
        }
        v->gain = count > 0 ? mixf(v->gain, mixf(sum / count, best, T("GB",0.4)), T("GS",0.85)) : v->gain;
    }
    return around != NULL;
}

bool measure_errors(fitting *f, const float *layer_weights, kiln_error *err) {
    const volume_plan *p = f->light->plan;
    const voxel_list *leaves = &f->probes->leaves;
    uint32_t lanes = MIN(p->light.channel_count + p->job.layer_count, (uint32_t)LANES);
    leaf_errors *errors = ARENA_NEW(&f->memory, leaf_errors, leaves->count, err);
    if (!errors)
        return false;
    for (uint32_t first_lane = 0; first_lane < lanes; first_lane += 4) {
        lane_mix mix;
        mix_lanes(p, layer_weights, first_lane, &mix);
        if (!fit_probes(f, &mix, (uint32_t)T("TS",2), err))
            return false;
#pragma omp parallel for schedule(dynamic, 64)
        for (uint32_t i = 0; i < leaves->count; i++)
            measure_leaf(f, i, first_lane, &errors[i]);
    }
#pragma omp parallel for
    for (uint32_t i = 0; i < leaves->count; i++)
        judge_leaf(f->tree, &f->tree->voxels[leaves->items[i]], &errors[i], lanes);
    return share_gains(f, err);
}
