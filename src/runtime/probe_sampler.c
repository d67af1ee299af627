#include "artifact/open_blocks.h"
#include "base/error.h"
#include "runtime/hours.h"
#include "runtime/probe_weights.h"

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
    float emitter_scale;
} query;

static inline rgb4 lobe_at(const kiln_probe_lobes *lobes, int face) {
    rgb4 rgb;
    memcpy(&rgb, lobes->rgb[face], sizeof rgb);
    return rgb;
}

static inline rgb4 not_negative(rgb4 rgb) { return (rgb4)((mask4)rgb & (rgb > 0)); }

/* Adds `share` of the irradiance that each corner gives the surface at one anchor. */
static inline void add_anchor(rgb4 light[CORNERS], const corner_set *c, const kiln_probes *volume, const query *q,
                              uint32_t anchor, float share) {
    const kiln_probe_lobes *lobes = volume->lobes + (size_t)anchor * volume->grid.count;
    float relit = volume->emitter_lobes ? q->emitter_scale - volume->emitter_scales[anchor] : 0;
    int x = q->normal.x < 0, y = 2 + (q->normal.y < 0), z = 4 + (q->normal.z < 0);
    vec3 along = v3_scale(v3_mul(q->normal, q->normal), share);
    if (relit == 0)
        for (int i = 0; i < CORNERS; i++) {
            const kiln_probe_lobes *own = &lobes[c->index[i]];
            light[i] += along.x * lobe_at(own, x) + along.y * lobe_at(own, y) + along.z * lobe_at(own, z);
        }
    else
        for (int i = 0; i < CORNERS; i++) {
            const kiln_probe_lobes *own = &lobes[c->index[i]], *layer = &volume->emitter_lobes[c->index[i]];
            light[i] += along.x * not_negative(lobe_at(own, x) + relit * lobe_at(layer, x)) +
                        along.y * not_negative(lobe_at(own, y) + relit * lobe_at(layer, y)) +
                        along.z * not_negative(lobe_at(own, z) + relit * lobe_at(layer, z));
        }
}

static inline void light_corners(rgb4 light[CORNERS], const corner_set *c, const kiln_probes *volume, const query *q) {
    for (int i = 0; i < CORNERS; i++)
        light[i] = (rgb4){0, 0, 0, 1};
    add_anchor(light, c, volume, q, q->hours.before, 1 - q->hours.share);
    if (q->hours.share > 0)
        add_anchor(light, c, volume, q, q->hours.after, q->hours.share);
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
        light_corners(light, &sets[i], volume, q);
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

VECTOR_CLONES static bool sample_volume(const kiln_probes *volume, const query *q, rgb4 *light) {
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
    light_corners(corner_light, &corners, volume, q);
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

static bool sample_lighting(const kiln_probe_lighting *lighting, const query *q, rgb4 *light) {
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

bool kiln_probes_sample(const kiln_probe_lighting *lighting, const float position[3], const float normal[3], float hour,
                        float irradiance[3]) {
    const kiln_probes *volume = lighting->volume;
    query q = {.position = vec3_at(position),
               .normal = v3_unit(vec3_at(normal)),
               .hours = hour_blend_at(volume->anchors, volume->anchor_count, hour),
               .emitter_scale = lighting->emitter_scale};
    q.lifted = v3_madd(q.position, q.normal, SURFACE_LIFT);
    rgb4 light;
    bool answered = isfinite(v3_sum(q.lifted) + hour + q.emitter_scale) && v3_dot(q.normal, q.normal) > 0.5f &&
                    sample_lighting(lighting, &q, &light);
    memcpy(irradiance, answered ? (const void *)&light : lighting->fallback, 3 * sizeof(float));
    return answered;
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
    if (dims[0] < 3 || dims[1] < 3 || dims[2] < 3)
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
