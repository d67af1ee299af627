#include "bake/probes/adaptive/pulls.h"

static const float SMOOTHING = 2;         /* how many samples' worth each zone pulls its corners together with */
static const float TRACE_OF_PULL = 1e-3f; /* so that the first step gives every probe some light */
static const float LEAST_FACING = 0.1f;   /* a squared cosine; an axis that hardly lights a surface would run away */
static const float WIDEST_SHAPE = 3.5f;   /* of a term, over the mean: it can still be stored */
/* Beside a bright spot, the best fit would dip into a dark halo. So a probe keeps this share of the harmonic mean of
 * the light on the surfaces around it, which is near that of the darkest. */
static const float FLOOR_SHARE = 0.8f;
static const float FAINT_SMOOTHING = 200; /* where light is near black, only a few paths have found it */

/* Errors are relative, but less so in bright light, which would otherwise lose to any shadow nearby. */
static inline lanes4 relative_weight(const fitting *f, lanes4 light) {
    lanes4 share = f->dim / (level_of_lanes(f, light) + f->dim);
    return share * (share + 0.25f);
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
    irradiance_terms mean =
        blend_zone(values, (const float[8]){0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f, 0.125f});
    lanes4 faintness = BLACK * f->dim / (level_of_lanes(f, mean.terms[0]) + BLACK * f->dim);
    lanes4 weight =
        strength * (SMOOTHING + FAINT_SMOOTHING * faintness * faintness) / 8 * relative_weight(f, mean.terms[0]);
    for (int k = 0; k < 8; k++) {
        even_pull own = pull_between(values->corners[k], &mean, weight);
        add_even_pull(&corners[k]->even, &own, 1);
    }
}

static inline void pull_in_air(const fitting *f, const voxel *v, step_kind step, const zone_values *values,
                               const light_sample *s, const irradiance_terms *light, pull *corners[8]) {
    float weights[8];
    corner_weights(s->point, weights);
    irradiance_terms blended = {0};
    lanes4 weight = counted_weight(f, v, s, light->terms[0]);
    if (step == LATER_STEP) {
        blended = blend_zone(values, weights);
        weight *= relative_weight(f, blended.terms[0]);
    }
    for (int k = 0; step != LATER_STEP && k < 8; k++)
        weights[k] += TRACE_OF_PULL;
    even_pull own = pull_between(&blended, light, weight);
    pull_corners(corners, &own, weights);
}

static inline void pull_sides(pull *corners[8], side_pull own, vec3 normal, const float weights[8]) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        float along = v3_axis(normal, axis);
        float share = (along * along - LEAST_FACING) / (1 - LEAST_FACING);
        for (int k = 0; share > 0 && k < 8; k++) {
            side_pull *sum = &corners[k]->sides[2 * axis + (along < 0)];
            for (int i = 0; i < 8; i++)
                ((float *)sum)[i] += weights[k] * share * ((const float *)&own)[i];
        }
    }
}

static inline void pull_on_surface(const fitting *f, const zone_values *values, const patch *p, pull *corners[8]) {
    float weights[8];
    corner_weights(p->point, weights);
    irradiance_terms blended = blend_zone(values, weights);
    lanes4 found = irradiance_facing(&blended, p->normal), weight = relative_weight(f, found);
    pull_sides(corners, (side_pull){(p->light - found * p->weight) * weight, p->weight * weight}, p->normal, weights);
}

/* The sides gather the harmonic means for the floors. The faint pull is for probes that no air reaches. */
static inline void start_on_surface(const fitting *f, const patch *p, pull *corners[8]) {
    float weights[8];
    corner_weights(p->point, weights);
    lanes4 light = p->light / p->weight, weight = p->weight * f->dim / (light + f->dim);
    pull_sides(corners, (side_pull){light * weight, weight}, p->normal, weights);
    even_pull own = {{{p->light}}, p->weight};
    for (int k = 0; k < 8; k++)
        add_even_pull(&corners[k]->even, &own, TRACE_OF_PULL * TRACE_OF_PULL);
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
static inline bool is_all_behind(const light_sample *air, const light_sample *air_end, const patch *p,
                                 const patch *end) {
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
    const patch *p = &f->patches.patches[f->patches.starts[place]],
                *last = &f->patches.patches[f->patches.starts[place + 1]];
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
        if (step == LATER_STEP) {
            load_zone(f, v->first_zone + zone, &values);
            pull_together(f, is_all_behind(air, air_end, p, end) ? WEIGHT_BEHIND : 1, &values, corners);
        }
        for (; air < air_end; air++)
            pull_in_air(f, v, step, &values, air, &air_light++->light, corners);
        for (; p < end; p++)
            if (step == LATER_STEP)
                pull_on_surface(f, &values, p, corners);
            else if (step == FIRST_STEP)
                start_on_surface(f, p, corners);
    }
}

/* The light about +X, -X, +Y, -Y, +Z and -Z is six of the nine terms in another form. */
static inline irradiance_terms step_of(const pull *p) {
    const lanes4 *t = p->even.toward.terms;
    const lanes4 linear[3] = {t[3], t[1], t[2]},
                 level[3] = {t[0] - t[6] / 2 + t[8], t[0] - t[6] / 2 - t[8], t[0] + t[6]};
    lanes4 slope[3], mean[3], weights[3];
    for (int axis = 0; axis < 3; axis++) {
        const side_pull *up = &p->sides[2 * axis], *down = up + 1;
        lanes4 ahead = (level[axis] + linear[axis] + up->toward) / (p->even.weight + up->weight + 1e-30f),
               behind = (level[axis] - linear[axis] + down->toward) / (p->even.weight + down->weight + 1e-30f);
        slope[axis] = (ahead - behind) / 2, mean[axis] = (ahead + behind) / 2;
        weights[axis] = (p->even.weight + 0.25f * (up->weight + down->weight)) / 2 + 1e-30f;
    }
    lanes4 all = (mean[0] + mean[1] + mean[2]) / 3;
    return (irradiance_terms){{all, slope[1], slope[2], slope[0], t[4] / (weights[0] + weights[1]),
                               t[5] / (weights[1] + weights[2]), mean[2] - all, t[7] / (weights[0] + weights[2]),
                               (mean[0] - mean[1]) / 2}};
}

static inline void start_probe(irradiance_terms *value, lanes4 floors[6], pull *p) {
    for (int side = 0; side < 6; side++) {
        floors[side] = FLOOR_SHARE * p->sides[side].toward / (p->sides[side].weight + 1e-30f);
        p->sides[side] = (side_pull){0};
    }
    *value = step_of(p);
}

static inline void add_terms(irradiance_terms *sum, irradiance_terms added, float weight) {
    for (int k = 0; k < TERMS; k++)
        sum->terms[k] += weight * added.terms[k];
}

static inline void lift_to_floors(irradiance_terms *value, const lanes4 floors[6]) {
    const lanes4 *t = value->terms, zero = {0};
    const lanes4 linear[3] = {t[3], t[1], t[2]}, quadratic[3] = {t[8] - t[6] / 2, -t[8] - t[6] / 2, t[6]};
    pull lift = {0};
#pragma GCC unroll 6
    for (int side = 0; side < 6; side++) {
        lanes4 found = sharpened_harmonics(value, side % 2 ? -linear[side / 2] : linear[side / 2], quadratic[side / 2]);
        lanes4 lack = lanes_select(floors[side] > 0, lanes_max(floors[side] - found, zero), zero);
        lift.sides[side] = (side_pull){lack, lanes_all(1)};
    }
    add_terms(value, step_of(&lift), 1);
}

/* Keeps the probe within what can be stored, so that it still agrees with those that hang on it once it is. */
static inline void move_probe(irradiance_terms *value, const lanes4 floors[6], const pull *p, float stride) {
    lanes4 least = value->terms[0] / 3, most = lanes_all(INFINITY);
    add_terms(value, step_of(p), stride);
    lift_to_floors(value, floors);
    for (int k = 0; k < TERMS; k++) {
        value->terms[k] = lanes_min(lanes_max(value->terms[k], least), most);
        most = WIDEST_SHAPE * value->terms[0], least = -most;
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
void take_step(const fitting *f, step_kind step, float stride) {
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
        for (uint32_t i = 0; i < f->probes->probe_count; i++) {
            if (step == LATER_STEP)
                move_probe(&f->values[i], f->floors[i], &f->pulls[i], stride);
            else
                start_probe(&f->values[i], f->floors[i], &f->pulls[i]);
            f->pulls[i] = (pull){0};
        }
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
