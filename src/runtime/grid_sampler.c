#include "runtime/grid_sampler.h"

#include "artifact/light_index.h"
#include "artifact/lobe_harmonics.h"
#include "artifact/open_blocks.h"
#include "runtime/probe_weights.h"

#define CREVICE_DEPTH 0.2f /* spacings */

/* Sums of weights. With less than enough the search widens, and with less than the least there is no answer. */
#define ENOUGH_IN_CELL 0.03f
#define ENOUGH_AROUND 3e-4f
#define LEAST_MAP_WEIGHT 1e-9f
#define LEAST_WEIGHT 1e-6f

/* Probes are blended first, and evaluated once. */
typedef struct grid_sum {
    probe_sum harmonics;
    lanes4 lobes[3]; /* those that face the surface */
    float mask, weight;
} grid_sum;

/* Field by field, since an initialiser becomes a string instruction, which is slow to start. */
static inline grid_sum empty_sum(void) {
    grid_sum sum;
    for (int i = 0; i < 3; i++)
        sum.harmonics.shape[i] = (lanes8){0}, sum.lobes[i] = (lanes4){0};
    sum.harmonics.mean = (lanes4){0}, sum.mask = sum.weight = 0;
    return sum;
}

/* What a sample gathers. */
typedef enum gathered { PLAIN_LIGHT, SWITCHED_LIGHT, SHADOW_MASK } gathered;

static inline gathered gathered_by(const kiln_probes *volume, const probe_query *q) {
    return q->wants_mask ? SHADOW_MASK : volume->light_count ? SWITCHED_LIGHT : PLAIN_LIGHT;
}

static inline lanes4 lobe_facing(const kiln_probe_lobes *lobes, int axis, vec3 normal) {
    lanes4 rgb;
    memcpy(&rgb, lobes->rgb[2 * axis + (v3_axis(normal, axis) < 0)], sizeof rgb);
    return rgb;
}

static inline void add_harmonics(probe_sum *sum, const kiln_probe_harmonics *harmonics, lanes4 w) {
    const lanes8 weights[3] = {__builtin_shufflevector(w, w, 0, 1, 2, 0, 1, 2, 0, 1),
                               __builtin_shufflevector(w, w, 2, 0, 1, 2, 0, 1, 2, 0),
                               __builtin_shufflevector(w, w, 1, 2, 0, 1, 2, 0, 1, 2)};
    lanes4 mean;
    memcpy(&mean, harmonics, sizeof mean);
    sum->mean += w * mean;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        lanes8 shape;
        memcpy(&shape, (const float *)harmonics + 3 + 8 * i, sizeof shape);
        sum->shape[i] += weights[i] * shape;
    }
}

static inline lanes4 weight_at(const kiln_probes *volume, const probe_query *q, uint32_t light, uint32_t anchor) {
    vec3 weight = q->emitter_scale && volume->lights[light].is_emitter_layer
                      ? v3_sub(within_weights(v3_all(*q->emitter_scale)), v3_all(volume->emitter_scales[anchor]))
                      : weight_to_add(volume->lights, q->levels, light, anchor);
    return (lanes4){weight.x, weight.y, weight.z, 0};
}

/* Neighbours mostly have the same switchable lights, whose weights are worked out once. */
typedef struct light_weights {
    lanes4 of[KILN_MOST_LIGHTS + 1];
    bool is_known[KILN_MOST_LIGHTS + 1];
} light_weights;

static inline void add_lights(probe_sum *harmonics, lanes4 lobes[3], float share, light_weights *weights,
                              const kiln_probes *volume, const probe_query *q, uint32_t probe, uint32_t anchor) {
    light_entries entries = light_entries_at(&volume->light_index, probe);
    for (const kiln_light_entry *e = entries.first; e != entries.end; e++) {
        const kiln_light *light = &volume->lights[e->light];
        if (!weights->is_known[e->light])
            weights->of[e->light] = weight_at(volume, q, e->light, anchor);
        weights->is_known[e->light] = true;
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            lobes[axis] += weights->of[e->light] * lobe_facing(&light->lobes[e->block], axis, q->normal);
        if (light->harmonics)
            add_harmonics(harmonics, &light->harmonics[e->block], share * weights->of[e->light]);
    }
    for (int axis = 0; axis < 3; axis++)
        lobes[axis] = lanes_max(lobes[axis], lanes_all(0));
}

static inline void add_anchor(grid_sum *sum, const corner_set *c, const float weights[CORNERS],
                              const kiln_probes *volume, const probe_query *q, gathered what, uint32_t anchor,
                              float anchor_share) {
    size_t first = (size_t)anchor * volume->grid.count;
    light_weights lights;
    if (what == SWITCHED_LIGHT)
        memset(lights.is_known, 0, volume->light_count);
    for (int i = 0; i < CORNERS; i++) {
        const kiln_probe_lobes *own = &volume->lobes[first + c->index[i]];
        lanes4 lobes[3] = {lobe_facing(own, 0, q->normal), lobe_facing(own, 1, q->normal),
                           lobe_facing(own, 2, q->normal)};
        float share = anchor_share * weights[i];
        if (what == SWITCHED_LIGHT)
            add_lights(&sum->harmonics, lobes, share, &lights, volume, q, c->index[i], anchor);
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            sum->lobes[axis] += share * lobes[axis];
        if (volume->harmonics)
            add_harmonics(&sum->harmonics, &volume->harmonics[first + c->index[i]], lanes_all(share));
    }
}

static inline void add_masks(grid_sum *sum, const corner_set *c, const float weights[CORNERS],
                             const kiln_probes *volume, const probe_query *q) {
    size_t per_anchor = volume->mixed[q->mixed].kind == KILN_SHADOW_OF_SUN ? volume->grid.count : 0;
    const uint8_t *before = volume->shadow_masks[q->mixed] + q->hours.before * per_anchor,
                  *after = volume->shadow_masks[q->mixed] + q->hours.after * per_anchor;
    for (int i = 0; i < CORNERS; i++)
        sum->mask += weights[i] * mixf(before[c->index[i]], after[c->index[i]], q->hours.share);
}

static inline float total_of(const float w[CORNERS]) {
    return ((w[0] + w[4]) + (w[2] + w[6])) + ((w[1] + w[5]) + (w[3] + w[7]));
}

static inline void add_corners(grid_sum *sum, const corner_set *c, const float weights[CORNERS],
                               const kiln_probes *volume, const probe_query *q, gathered what) {
    sum->weight += total_of(weights);
    if (what == SHADOW_MASK) {
        add_masks(sum, c, weights, volume, q);
        return;
    }
    add_anchor(sum, c, weights, volume, q, what, q->hours.before, 1 - q->hours.share);
    if (q->hours.share > 0)
        add_anchor(sum, c, weights, volume, q, what, q->hours.after, q->hours.share);
}

/* The lobes are exact, so they correct the harmonics along the axes. They also bound them in between, since no normal
 * takes more of a light than its three components do. */
static inline lanes4 irradiance_of(const grid_sum *sum, bool has_harmonics, vec3 n) {
    float scale = 1 / sum->weight;
    const lanes4 x = scale * sum->lobes[0], y = scale * sum->lobes[1], z = scale * sum->lobes[2];
    vec3 along = v3_mul(n, n);
    if (!has_harmonics)
        return along.x * x + along.y * y + along.z * z;
    irradiance_terms terms = terms_of_harmonics(&sum->harmonics, scale);
    const lanes4 *t = terms.terms;
    lanes4 light = irradiance_facing(&terms, n) +
                   along.x * (x - irradiance_from_orders(&terms, copysignf(1, n.x) * t[3], -0.5f * t[6] + t[8])) +
                   along.y * (y - irradiance_from_orders(&terms, copysignf(1, n.y) * t[1], -0.5f * t[6] - t[8])) +
                   along.z * (z - irradiance_from_orders(&terms, copysignf(1, n.z) * t[2], t[6]));
    return lanes_min(lanes_max(light, lanes_all(0)), fabsf(n.x) * x + fabsf(n.y) * y + fabsf(n.z) * z);
}

/* The corners lie in pairs along x. Asking for all their lines at once overlaps the waits for memory. */
static inline void prefetch_pairs(const corner_set *c, const void *records, size_t bytes, size_t first) {
    enum { CACHE_LINE = 64 };
#pragma GCC unroll 4
    for (int i = 0; i < CORNERS; i += 2)
#pragma GCC unroll 4
        for (size_t at = CACHE_LINE / 4; at < 2 * bytes; at += CACHE_LINE)
            __builtin_prefetch((const char *)records + (first + c->index[i]) * bytes + at);
}

static inline void prefetch_anchor(const corner_set *c, const kiln_probes *volume, size_t anchor) {
    prefetch_pairs(c, volume->lobes, sizeof *volume->lobes, anchor * volume->grid.count);
    if (volume->harmonics)
        prefetch_pairs(c, volume->harmonics, sizeof *volume->harmonics, anchor * volume->grid.count);
}

static inline vec3 in_spacings(const kiln_probe_grid *grid, vec3 point) {
    vec3 from_min = v3_sub(point, v3_from(grid->min));
    return v3(from_min.x / grid->spacing, from_min.y / grid->spacing, from_min.z / grid->spacing);
}

static inline vec3 clamp_to_grid(const kiln_probe_grid *grid, vec3 point) {
    vec3 last = v3((float)(grid->dims[0] - 1), (float)(grid->dims[1] - 1), (float)(grid->dims[2] - 1));
    return v3_min(v3_max(point, v3_all(0)), v3_min(last, v3_all(0x1p24f))); /* a float counts exactly that far */
}

/* Where a room's corner pokes into a cell, none of that cell's probes may be in the room. And where no probe nearby
 * sees the point, it may only lie in a crevice or under a leaf, so those in front of it get a more lenient test. */
VECTOR_CLONES static void add_probes_around(grid_sum *sum, const kiln_probes *volume, const probe_query *q,
                                            vec3 on_grid, vec3 point) {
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
    float shortfall = ENOUGH_IN_CELL - sum->weight;
    float still_short = maxf(ENOUGH_AROUND - (sum->weight + shortfall * total_of(totals)), 0);
    for (uint32_t i = 0; i < count; i++) {
        float weights[CORNERS];
        for (int k = 0; k < CORNERS; k++)
            weights[k] = shortfall * strict[i][k] + still_short * lenient[i][k];
        if (total_of(weights) != 0)
            add_corners(sum, &sets[i], weights, volume, q, gathered_by(volume, q));
    }
}

static inline void weigh_without_maps(corner_set *c, const kiln_probes *volume, vec3 normal, float lift) {
    weigh_by_facing(c, normal, v3_scale(normal, -lift - 0.0001f / volume->grid.spacing));
    if (volume->schema == 1)
        weigh_by_axis_distances(c, volume);
    else
        weigh_by_moments(c, volume);
}

static inline bool gather(const kiln_probes *volume, const probe_query *q, gathered what, lanes4 *light) {
    const kiln_probe_grid *grid = &volume->grid;
    bool has_maps = volume->distance_maps != NULL;
    float lift = has_maps ? MAP_LIFT : SURFACE_LIFT / grid->spacing;
    vec3 surface = in_spacings(grid, q->position), point = v3_madd(surface, q->normal, lift);
    vec3 on_grid = clamp_to_grid(grid, has_maps ? surface : point);
    corner_set corners;
    const kiln_probe *probes[CORNERS];
    uint32_t doubtful = find_corners(&corners, probes, volume, on_grid);
    if (v3_largest(v3_abs(v3_sub(point, on_grid))) > OPEN_BLOCK_MARGIN)
        doubtful = UINT8_MAX;
    prefetch_anchor(&corners, volume, q->hours.before);
    if (q->hours.share > 0)
        prefetch_anchor(&corners, volume, q->hours.after);
    float seen[CORNERS];
    const float *weights = corners.weight;
    if (!has_maps || doubtful)
        aim_from_corners(&corners, probes, v3_sub(point, cell_of(on_grid)));
    if (!has_maps) {
        weigh_without_maps(&corners, volume, q->normal, lift);
    } else if (doubtful) {
        map_taps taps;
        tap_maps(&taps, &corners, volume, doubtful);
        weigh_by_taps(seen, &corners, &taps, 0), weights = seen;
    }
    grid_sum sum = empty_sum();
    add_corners(&sum, &corners, weights, volume, q, what);
    if (has_maps && sum.weight < ENOUGH_IN_CELL) {
        grid_sum wider = sum; /* a copy, so that `sum` can stay in registers */
        add_probes_around(&wider, volume, q, on_grid, point);
        sum = wider;
    }
    if (!(sum.weight > (has_maps ? LEAST_MAP_WEIGHT : LEAST_WEIGHT)))
        return false;
    *light = what == SHADOW_MASK ? lanes_all(saturate(sum.mask / (sum.weight * UINT8_MAX)))
                                 : irradiance_of(&sum, volume->harmonics != NULL, q->normal);
    return true;
}

/* Built apart, so that a plain volume pays nothing for the others. */
VECTOR_CLONES static bool gather_plain(const kiln_probes *volume, const probe_query *q, lanes4 *light) {
    return gather(volume, q, PLAIN_LIGHT, light);
}

VECTOR_CLONES static bool gather_any(const kiln_probes *volume, const probe_query *q, lanes4 *light) {
    return gather(volume, q, gathered_by(volume, q), light);
}

bool grid_gather(const kiln_probes *volume, const probe_query *q, lanes4 *light) {
    return gathered_by(volume, q) == PLAIN_LIGHT ? gather_plain(volume, q, light) : gather_any(volume, q, light);
}
