#include "bake/probes/adaptive/error.h"
#include "tune.h"

/* Errors are relative, and squared. */
#define TOLERANCE T("TOL",0.001)
#define ROUGH_SHARE T("RS",0.02) /* of what differs from sample to sample: noise, but also detail that a split finds */
#define OUTDOORS T("OUT",0.2)
#define AIR_SHARE T("AIR",0.2) /* a voxel's air counts as this much of its face's area */
static const float GREATEST_MISS = 1.5f;
enum { LANES = 8, BINS = 8 * 6, LEAST_AIR_SAMPLES = 2 };

typedef struct leaf_errors {
    float smooth[LANES], all[LANES], in_air[LANES];
} leaf_errors;

float seen_area(const octree *tree, const voxel *v) {
    const sample_list *list = &v->samples[ON_SURFACE];
    float seen = 0;
    for (uint32_t i = 0; i < list->count; i++)
        seen += list->items[i].sees_sky ? OUTDOORS : 1;
    return list->count ? seen / v->density * squared(voxel_side(tree, v) / tree->shape.unit) : 0;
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

VECTOR_CLONES static void measure_leaf(const fitting *f, uint32_t place, size_t first_lane, leaf_errors *errors) {
    const voxel *v = &f->tree->voxels[f->probes->leaves.items[place]];
    const sample_list *surface = &v->samples[ON_SURFACE], *air = &v->samples[IN_AIR];
    lanes4 smooth = {0}, all = {0}, in_air = {0};
    for (uint32_t zone = 0, s = 0, a = 0; zone < v->zone_count; zone++) {
        zone_values values;
        float weights[8];
        load_zone(f, v->first_zone + zone, &values);
        for (; a < air->count && air->items[a].zone == zone; a++) {
            const air_value *own = &f->in_air[f->starts[place][IN_AIR] + a];
            corner_weights(air->items[a].point, weights);
            lanes4 found = blend_zone(&values, weights).terms[0], light = own->light.terms[0];
            in_air += miss_of(f, light + own->noise, found) * miss_of(f, light - own->noise, found);
        }
        if (s == surface->count || surface->items[s].zone != zone)
            continue;
        tally t = {0};
        for (; s < surface->count && surface->items[s].zone == zone; s++) {
            vec3 point = surface->items[s].point, normal = octahedral_unpack(surface->items[s].normal);
            corner_weights(point, weights);
            irradiance_terms blended = blend_zone(&values, weights);
            lanes4 miss = miss_of(f, f->on_surfaces[f->starts[place][ON_SURFACE] + s], irradiance_facing(&blended, normal));
            uint32_t bin = bin_of(point, normal);
            t.sums[bin] += miss, t.squares[bin] += miss * miss, t.counts[bin]++;
        }
        sum_up(&t, &smooth, &all);
    }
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
        air_area += (air->items[i].sees_sky ? OUTDOORS : 1) * AIR_SHARE * squared(voxel_side(tree, v) / tree->shape.unit) / (float)air->count;
    v->noise = over_lanes(errors->all, lanes);
    float area = seen_area(tree, v);
    float on_surfaces = (over_lanes(errors->smooth, lanes) + ROUGH_SHARE * v->noise - TOLERANCE) * area,
          in_air = (over_lanes(errors->in_air, lanes) - T("AT",0.004)) * air_area;
    v->gain = maxf(on_surfaces, 0) + maxf(in_air, 0);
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
        if (!fit_probes(f, &mix, (uint32_t)T("TS",3), err))
            return false;
#pragma omp parallel for schedule(dynamic, 64)
        for (uint32_t i = 0; i < leaves->count; i++)
            measure_leaf(f, i, first_lane, &errors[i]);
    }
#pragma omp parallel for
    for (uint32_t i = 0; i < leaves->count; i++)
        judge_leaf(f->tree, &f->tree->voxels[leaves->items[i]], &errors[i], lanes);
    return true;
}
