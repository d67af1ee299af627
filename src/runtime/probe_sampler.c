#include "runtime/probe_sampler.h"

#include "artifact/light_index.h"
#include "artifact/open_blocks.h"
#include "base/error.h"
#include "runtime/levels.h"
#include "runtime/probe_weights.h"
#include "runtime/tree_sampler.h"

#define SURFACE_LIFT 0.006f /* world units */
#define CREVICE_DEPTH 0.2f  /* spacings */

/* Sums of weights. With less than enough the search widens, and with less than the least there is no answer. */
#define ENOUGH_IN_CELL 0.03f
#define ENOUGH_AROUND 3e-4f
#define LEAST_MAP_WEIGHT 1e-9f
#define LEAST_WEIGHT 1e-6f

/* RGB and a weight, so that one sum holds both. */
typedef float rgb4 __attribute__((vector_size(16)));
typedef int32_t mask4 __attribute__((vector_size(16)));

enum { WEIGHT = 3 };

typedef struct query {
    vec3 position, normal, lifted;
    hour_blend hours; /* local volumes have the main one's anchors */
    const kiln_levels *levels;
    const float *emitter_scale; /* stands in for an emitter layer's level and scales, unless it is NULL */
    bool wants_mask;            /* of the mixed light below, in place of irradiance */
    uint32_t mixed;
} query;

static inline rgb4 lobe_at(const kiln_probe_lobes *lobes, int face) {
    rgb4 rgb;
    memcpy(&rgb, lobes->rgb[face], sizeof rgb);
    return rgb;
}

static inline rgb4 not_negative(rgb4 rgb) { return (rgb4)((mask4)rgb & (rgb > 0)); }

static inline rgb4 weight_at(const kiln_probes *volume, const query *q, uint32_t light, uint32_t anchor) {
    vec3 weight = q->emitter_scale && volume->lights[light].is_emitter_layer
                      ? v3_all(*q->emitter_scale - volume->emitter_scales[anchor])
                      : weight_to_add(volume->lights, q->levels, light, anchor);
    return (rgb4){weight.x, weight.y, weight.z, 0};
}

/* The three lobes that face the surface, and how much each counts. */
typedef struct facing {
    int x, y, z;
    vec3 along;
} facing;

static inline facing facing_of(vec3 normal, float share) {
    return (facing){normal.x < 0, 2 + (normal.y < 0), 4 + (normal.z < 0), v3_scale(v3_mul(normal, normal), share)};
}

/* Adds `share` of the irradiance that each corner gives the surface at one anchor. */
static inline void add_anchor(rgb4 light[CORNERS], const corner_set *c, const kiln_probes *volume, const query *q,
                              uint32_t anchor, float share) {
    const kiln_probe_lobes *lobes = volume->lobes + (size_t)anchor * volume->grid.count;
    facing f = facing_of(q->normal, share);
    for (int i = 0; i < CORNERS; i++) {
        const kiln_probe_lobes *own = &lobes[c->index[i]];
        light[i] += f.along.x * lobe_at(own, f.x) + f.along.y * lobe_at(own, f.y) + f.along.z * lobe_at(own, f.z);
    }
}

/* The same with switchable lights. Neighbours mostly have the same ones, whose weights are worked out once. */
static inline void add_lit_anchor(rgb4 light[CORNERS], const corner_set *c, const kiln_probes *volume, const query *q,
                                  uint32_t anchor, float share) {
    facing f = facing_of(q->normal, share);
    rgb4 weights[KILN_MOST_LIGHTS + 1];
    bool is_weighed[KILN_MOST_LIGHTS + 1] = {0};
    for (int i = 0; i < CORNERS; i++) {
        const kiln_probe_lobes *own = &volume->lobes[(size_t)anchor * volume->grid.count + c->index[i]];
        rgb4 x = lobe_at(own, f.x), y = lobe_at(own, f.y), z = lobe_at(own, f.z);
        light_entries entries = light_entries_at(&volume->light_index, c->index[i]);
        for (const kiln_light_entry *e = entries.first; e != entries.end; e++) {
            if (!is_weighed[e->light])
                weights[e->light] = weight_at(volume, q, e->light, anchor);
            is_weighed[e->light] = true;
            const kiln_probe_lobes *added = &volume->lights[e->light].lobes[e->block];
            x += weights[e->light] * lobe_at(added, f.x);
            y += weights[e->light] * lobe_at(added, f.y);
            z += weights[e->light] * lobe_at(added, f.z);
        }
        light[i] += f.along.x * not_negative(x) + f.along.y * not_negative(y) + f.along.z * not_negative(z);
    }
}

static inline void mask_corners(rgb4 light[CORNERS], const corner_set *c, const kiln_probes *volume, const query *q) {
    size_t per_anchor = volume->mixed[q->mixed].kind == KILN_SHADOW_OF_SUN ? volume->grid.count : 0;
    const uint8_t *before = volume->shadow_masks[q->mixed] + q->hours.before * per_anchor,
                  *after = volume->shadow_masks[q->mixed] + q->hours.after * per_anchor;
    for (int i = 0; i < CORNERS; i++)
        light[i] = (rgb4){mixf(before[c->index[i]], after[c->index[i]], q->hours.share) / UINT8_MAX, 0, 0, 1};
}

/* What a sample gathers. */
typedef enum gathered { PLAIN_LIGHT, SWITCHED_LIGHT, SHADOW_MASK } gathered;

static inline void light_corners(rgb4 light[CORNERS], const corner_set *c, const kiln_probes *volume, const query *q,
                                 gathered what) {
    if (what == SHADOW_MASK) {
        mask_corners(light, c, volume, q);
        return;
    }
    for (int i = 0; i < CORNERS; i++)
        light[i] = (rgb4){0, 0, 0, 1};
    (what == PLAIN_LIGHT ? add_anchor : add_lit_anchor)(light, c, volume, q, q->hours.before, 1 - q->hours.share);
    if (q->hours.share > 0)
        (what == PLAIN_LIGHT ? add_anchor : add_lit_anchor)(light, c, volume, q, q->hours.after, q->hours.share);
}

static inline gathered gathered_by(const kiln_probes *volume, const query *q) {
    return q->wants_mask ? SHADOW_MASK : volume->light_count ? SWITCHED_LIGHT : PLAIN_LIGHT;
}

/* The corners lie in pairs along x. Asking for all their lines at once overlaps the waits for memory. */
static inline void prefetch_light(const corner_set *c, const kiln_probes *volume, const query *q) {
    enum { CACHE_LINE = 64 };
    const kiln_probe_lobes *before = volume->lobes + (size_t)q->hours.before * volume->grid.count,
                           *after = volume->lobes + (size_t)q->hours.after * volume->grid.count;
    for (int i = 0; i < CORNERS; i += 2)
        for (size_t at = CACHE_LINE / 2; at < 2 * sizeof *before; at += CACHE_LINE) {
            __builtin_prefetch((const char *)&before[c->index[i]] + at);
            __builtin_prefetch((const char *)&after[c->index[i]] + at);
        }
}

static inline rgb4 weighted_sum(const rgb4 light[CORNERS], const float w[CORNERS]) {
    return ((w[0] * light[0] + w[1] * light[1]) + (w[2] * light[2] + w[3] * light[3])) +
           ((w[4] * light[4] + w[5] * light[5]) + (w[6] * light[6] + w[7] * light[7]));
}

static inline vec3 vec3_at(const float values[3]) { return v3(values[0], values[1], values[2]); }

/* To the nearest face of the box, in world units; negative outside. */
static inline float depth_in_box(const kiln_probe_grid *grid, vec3 point) {
    return -v3_largest(v3_max(v3_sub(vec3_at(grid->min), point), v3_sub(point, vec3_at(grid->max))));
}

static inline vec3 in_spacings(const kiln_probe_grid *grid, vec3 point) {
    vec3 from_min = v3_sub(point, vec3_at(grid->min));
    return v3(from_min.x / grid->spacing, from_min.y / grid->spacing, from_min.z / grid->spacing);
}

static inline vec3 clamp_to_grid(const kiln_probe_grid *grid, vec3 point) {
    vec3 last = v3((float)(grid->dims[0] - 1), (float)(grid->dims[1] - 1), (float)(grid->dims[2] - 1));
    return v3_min(v3_max(point, v3_all(0)), v3_min(last, v3_all(0x1p24f))); /* a float counts exactly that far */
}

static inline float total_of(const float w[CORNERS]) {
    return ((w[0] + w[4]) + (w[2] + w[6])) + ((w[1] + w[5]) + (w[3] + w[7]));
}

/* Where a room's corner pokes into a cell, none of that cell's probes may be in the room. And where no probe nearby
 * sees the point, it may only lie in a crevice or under a leaf, so those in front of it get a more lenient test. */
VECTOR_CLONES static void add_probes_around(rgb4 *sum, const kiln_probes *volume, const query *q, vec3 on_grid,
                                            vec3 point) {
    corner_set sets[MOST_SETS_AROUND];
    uint32_t count = find_probes_around(sets, volume, on_grid, point);
    map_taps taps[MOST_SETS_AROUND];
    for (uint32_t i = 0; i < count; i++)
        tap_maps(&taps[i], &sets[i], volume, UINT8_MAX);
    float strict[MOST_SETS_AROUND][CORNERS], lenient[MOST_SETS_AROUND][CORNERS], totals[CORNERS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        weigh_by_taps(strict[i], &sets[i], &taps[i], 0);
        weigh_by_taps(lenient[i], &sets[i], &taps[i], CREVICE_DEPTH);
        weigh_by_side(lenient[i], &sets[i], q->normal);
        for (int k = 0; k < CORNERS; k++)
            totals[k] += strict[i][k];
    }
    float shortfall = ENOUGH_IN_CELL - (*sum)[WEIGHT];
    float still_short = maxf(ENOUGH_AROUND - ((*sum)[WEIGHT] + shortfall * total_of(totals)), 0);
    for (uint32_t i = 0; i < count; i++) {
        float weights[CORNERS];
        for (int k = 0; k < CORNERS; k++)
            weights[k] = shortfall * strict[i][k] + still_short * lenient[i][k];
        if (total_of(weights) == 0)
            continue;
        rgb4 light[CORNERS];
        light_corners(light, &sets[i], volume, q, gathered_by(volume, q));
        *sum += weighted_sum(light, weights);
    }
}

static inline void weigh_without_maps(corner_set *c, const kiln_probes *volume, vec3 normal, float lift) {
    weigh_by_facing(c, normal, v3_scale(normal, -lift - 0.0001f / volume->grid.spacing));
    if (volume->schema == 1)
        weigh_by_axis_distances(c, volume);
    else
        weigh_by_moments(c, volume);
}

static inline bool gather(const kiln_probes *volume, const query *q, gathered what, rgb4 *light) {
    const kiln_probe_grid *grid = &volume->grid;
    if (depth_in_box(grid, q->position) < 0 && depth_in_box(grid, q->lifted) < 0)
        return false;
    bool has_maps = volume->distance_maps != NULL;
    float lift = has_maps ? MAP_LIFT : SURFACE_LIFT / grid->spacing;
    vec3 surface = in_spacings(grid, q->position), point = v3_madd(surface, q->normal, lift);
    vec3 on_grid = clamp_to_grid(grid, has_maps ? surface : point);
    corner_set corners;
    const kiln_probe *probes[CORNERS];
    uint32_t doubtful = find_corners(&corners, probes, volume, on_grid);
    if (v3_largest(v3_abs(v3_sub(point, on_grid))) > OPEN_BLOCK_MARGIN)
        doubtful = UINT8_MAX;
    prefetch_light(&corners, volume, q);
    float seen[CORNERS];
    const float *weights = corners.weight;
    if (!has_maps || doubtful)
        aim_from_corners(&corners, probes, v3_sub(point, cell_of(on_grid)));
    map_taps taps;
    if (has_maps && doubtful)
        tap_maps(&taps, &corners, volume, doubtful);
    rgb4 corner_light[CORNERS];
    light_corners(corner_light, &corners, volume, q, what);
    if (!has_maps)
        weigh_without_maps(&corners, volume, q->normal, lift);
    else if (doubtful)
        weigh_by_taps(seen, &corners, &taps, 0), weights = seen;
    rgb4 sum = weighted_sum(corner_light, weights);
    if (has_maps && sum[WEIGHT] < ENOUGH_IN_CELL)
        add_probes_around(&sum, volume, q, on_grid, point);
    if (!(sum[WEIGHT] > (has_maps ? LEAST_MAP_WEIGHT : LEAST_WEIGHT)))
        return false;
    *light = sum / sum[WEIGHT];
    return true;
}

/* Built apart, so that a plain volume pays nothing for the others. */
VECTOR_CLONES static bool gather_plain(const kiln_probes *volume, const query *q, rgb4 *light) {
    return gather(volume, q, PLAIN_LIGHT, light);
}

VECTOR_CLONES static bool gather_any(const kiln_probes *volume, const query *q, rgb4 *light) {
    return gather(volume, q, gathered_by(volume, q), light);
}

static inline bool sample_volume(const kiln_probes *volume, const query *q, rgb4 *light) {
    if (volume->tree)
        return depth_in_box(&volume->grid, q->position) >= 0 &&
               tree_gather(volume,
                           &(probe_query){q->position, q->normal, q->hours, q->levels, q->emitter_scale, q->wants_mask,
                                          q->mixed},
                           light);
    return gathered_by(volume, q) == PLAIN_LIGHT ? gather_plain(volume, q, light) : gather_any(volume, q, light);
}

static inline bool sample_lighting(const kiln_probe_lighting *lighting, const query *q, rgb4 *light) {
    for (int i = 0; i < KILN_MOST_LOCAL_VOLUMES && lighting->locals[i]; i++) {
        const kiln_probes *local = lighting->locals[i];
        float share = saturate(depth_in_box(&local->grid, q->lifted) / local->grid.spacing);
        if (share <= 0 || !sample_volume(local, q, light))
            continue;
        rgb4 coarse;
        if (share < 1 && sample_volume(lighting->volume, q, &coarse))
            *light = coarse + share * (*light - coarse);
        return true;
    }
    return sample_volume(lighting->volume, q, light);
}

static inline query query_at(const kiln_probes *volume, const float position[3], const float normal[3], float hour) {
    vec3 at = vec3_at(position), unit = v3_unit(vec3_at(normal));
    return (query){at, unit, v3_madd(at, unit, SURFACE_LIFT),
                   hour_blend_at(volume->anchors, volume->anchor_count, hour)};
}

/* `others` is the sum of its other numbers. */
static inline bool is_sound(const query *q, float others) {
    return isfinite(v3_sum(q->lifted) + others) && v3_dot(q->normal, q->normal) > 0.5f;
}

bool probes_sample(const kiln_probe_lighting *lighting, const kiln_levels *levels, const float *emitter_scale,
                   const float position[3], const float normal[3], float hour, float irradiance[3]) {
    query q = query_at(lighting->volume, position, normal, hour);
    q.levels = levels, q.emitter_scale = emitter_scale;
    rgb4 light;
    bool answered = is_sound(&q, hour + (emitter_scale ? *emitter_scale : 0)) && sample_lighting(lighting, &q, &light);
    memcpy(irradiance, answered ? (const void *)&light : lighting->fallback, 3 * sizeof(float));
    return answered;
}

bool kiln_probes_sample(const kiln_probe_lighting *lighting, const float position[3], const float normal[3], float hour,
                        float irradiance[3]) {
    return probes_sample(lighting, NULL, &lighting->emitter_scale, position, normal, hour, irradiance);
}

bool kiln_probes_sample_levels(const kiln_probe_lighting *lighting, const kiln_levels *levels, const float position[3],
                               const float normal[3], float hour, float irradiance[3]) {
    return probes_sample(lighting, levels, NULL, position, normal, hour, irradiance);
}

float kiln_probes_shadow_mask(const kiln_probe_lighting *lighting, uint32_t light, const float position[3],
                              const float normal[3], float hour) {
    query q = query_at(lighting->volume, position, normal, hour);
    q.wants_mask = true, q.mixed = light;
    rgb4 mask;
    return light < lighting->volume->mixed_count && is_sound(&q, hour) && sample_lighting(lighting, &q, &mask) ? mask[0]
                                                                                                               : 1;
}

static bool same_mixed_lights(const kiln_probes *a, const kiln_probes *b) {
    bool same = a->mixed_count == b->mixed_count;
    for (uint32_t i = 0; same && i < a->mixed_count; i++)
        same = !strcmp(a->mixed[i].name, b->mixed[i].name) && !strcmp(a->mixed[i].node, b->mixed[i].node);
    return same;
}

static bool same_anchors(const kiln_probes *a, const kiln_probes *b) {
    for (uint32_t i = 0; i < a->anchor_count; i++)
        if (a->anchor_count != b->anchor_count || a->anchors[i] != b->anchors[i])
            return false;
    return true;
}

static const char *fault_as_local(const kiln_probes *local, const kiln_probes *volume) {
    const uint32_t *dims = local->grid.dims;
    if (local->schema < 2)
        return "is of schema 1; bake it again";
    if (!same_anchors(local, volume))
        return "has other anchors than the main volume";
    if (!same_lights(local->lights, local->light_count, volume->lights, volume->light_count) ||
        !same_mixed_lights(local, volume) || local->direct_sun != volume->direct_sun)
        return "has other switchable, mixed or baked lights than the main volume; bake them together";
    if (!local->tree && (dims[0] < 3 || dims[1] < 3 || dims[2] < 3))
        return "needs at least 3 probes along every axis, since it fades in over one spacing";
    return NULL;
}

bool kiln_probe_lighting_check(const kiln_probe_lighting *lighting, kiln_error *err) {
    if (!lighting->volume)
        return fail(err, KILN_BAD_INPUT, "the probe lighting has no main volume");
    if (!(lighting->emitter_scale >= 0) || !isfinite(lighting->emitter_scale))
        return fail(err, KILN_BAD_INPUT, "the emitter scale must be finite and not negative");
    for (int i = 0; i < KILN_MOST_LOCAL_VOLUMES && lighting->locals[i]; i++) {
        const char *fault = fault_as_local(lighting->locals[i], lighting->volume);
        if (fault)
            return fail(err, KILN_BAD_INPUT, "local volume %d %s", i + 1, fault);
    }
    return true;
}
