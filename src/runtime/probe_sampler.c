#include "base/error.h"
#include "runtime/hours.h"
#include "runtime/probe_weights.h"

#define SURFACE_LIFT 0.006f /* world units */
#define LEAST_WEIGHT 1e-6f  /* with less, there is no answer */
#define LEAST_MAP_WEIGHT 1e-9f
#define ENOUGH_IN_CELL 0.03f /* with less, probes from around the cell join in */
#define ENOUGH_AROUND 3e-4f  /* with less still, the point may lie in a crevice or under a leaf, this deep: */
#define CREVICE_DEPTH 0.1f

typedef float rgb4 __attribute__((vector_size(16)));

typedef struct query {
    vec3 position, normal, lifted;
    hour_blend hours; /* local volumes have the main one's anchors */
    float emitter_scale;
} query;

/* Weighted light so far, by axis, and the sum of the weights. */
typedef struct light_sum {
    rgb4 rgb;
    float weight;
} light_sum;

static inline rgb4 lobe_at(const kiln_probe_lobes *lobes, int face) {
    rgb4 rgb;
    memcpy(&rgb, lobes->rgb[face], sizeof rgb);
    return rgb;
}

static inline rgb4 not_negative(rgb4 rgb) {
    return (rgb4){maxf(rgb[0], 0), maxf(rgb[1], 0), maxf(rgb[2], 0), maxf(rgb[3], 0)};
}

static inline rgb4 light_of_anchor(const corner_set *c, const kiln_probes *volume, const query *q, uint32_t anchor) {
    const kiln_probe_lobes *lobes = volume->lobes + (size_t)anchor * volume->grid.count;
    const float normal[3] = {q->normal.x, q->normal.y, q->normal.z};
    float relit = volume->emitter_lobes ? q->emitter_scale - volume->emitter_scales[anchor] : 0;
    rgb4 light = {0};
    for (int axis = 0; axis < 3; axis++) {
        int face = 2 * axis + (normal[axis] < 0);
        rgb4 sum = {0};
        if (relit == 0)
            for (int i = 0; i < CORNERS; i++)
                sum += c->weight[i] * lobe_at(&lobes[c->index[i]], face);
        else
            for (int i = 0; i < CORNERS; i++)
                sum += c->weight[i] * not_negative(lobe_at(&lobes[c->index[i]], face) +
                                                   relit * lobe_at(&volume->emitter_lobes[c->index[i]], face));
        light += squared(normal[axis]) * sum;
    }
    return light;
}

static inline void add_corners(light_sum *sum, const corner_set *c, const kiln_probes *volume, const query *q,
                               float scale) {
    rgb4 light = light_of_anchor(c, volume, q, q->hours.before);
    if (q->hours.share > 0)
        light += q->hours.share * (light_of_anchor(c, volume, q, q->hours.after) - light);
    const float *w = c->weight;
    sum->rgb += scale * light;
    sum->weight += scale * (((w[0] + w[4]) + (w[2] + w[6])) + ((w[1] + w[5]) + (w[3] + w[7])));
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
    return v3_min(v3_max(point, v3_all(0)), v3_min(last, v3_all(0x1p30f)));
}

static inline vec3 cell_of(vec3 on_grid) {
    return v3((float)(int32_t)on_grid.x, (float)(int32_t)on_grid.y, (float)(int32_t)on_grid.z);
}

/* Where a room's corner pokes into a cell, none of that cell's probes may be in the room. */
VECTOR_CLONES static void add_probes_around(light_sum *sum, const kiln_probes *volume, const query *q, vec3 on_grid,
                                            vec3 point, float scale, float slack) {
    for (int i = 0; i < CORNERS; i++) {
        vec3 cell = v3_add(cell_of(on_grid), v3(2 * CORNER_X[i] - 1, 2 * CORNER_Y[i] - 1, 2 * CORNER_Z[i] - 1));
        corner_set corners;
        weigh_by_ball(&corners, &volume->grid, cell, on_grid);
        locate_corners(&corners, volume, cell, point);
        weigh_by_maps(&corners, volume, slack);
        add_corners(sum, &corners, volume, q, scale);
    }
}

VECTOR_CLONES static bool sample_volume(const kiln_probes *volume, const query *q, rgb4 *light) {
    const kiln_probe_grid *grid = &volume->grid;
    if (depth_in_box(grid, q->position) < 0 && depth_in_box(grid, q->lifted) < 0)
        return false;
    bool has_maps = volume->distance_maps != NULL;
    float lift = has_maps ? MAP_LIFT : SURFACE_LIFT / grid->spacing;
    vec3 surface = in_spacings(grid, q->position), point = v3_madd(surface, q->normal, lift);
    vec3 on_grid = clamp_to_grid(grid, has_maps ? surface : point), cell = cell_of(on_grid);
    corner_set corners;
    weigh_trilinear(&corners, v3_sub(on_grid, cell));
    locate_corners(&corners, volume, cell, point);
    if (has_maps) {
        weigh_by_maps(&corners, volume, 0);
    } else {
        weigh_by_facing(&corners, q->normal, v3_scale(q->normal, -lift - 0.0001f / grid->spacing));
        (volume->schema == 1 ? weigh_by_axis_distances : weigh_by_moments)(&corners, volume);
    }
    light_sum sum = {0};
    add_corners(&sum, &corners, volume, q, 1);
    if (has_maps && sum.weight < ENOUGH_IN_CELL)
        add_probes_around(&sum, volume, q, on_grid, point, ENOUGH_IN_CELL - sum.weight, 0);
    if (has_maps && sum.weight < ENOUGH_AROUND)
        add_probes_around(&sum, volume, q, on_grid, point, ENOUGH_AROUND - sum.weight, CREVICE_DEPTH);
    if (!(sum.weight > (has_maps ? LEAST_MAP_WEIGHT : LEAST_WEIGHT)))
        return false;
    *light = sum.rgb / sum.weight;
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
    return local->emitter_lobes || volume->emitter_lobes ? "cannot be used where either volume has an emitter layer"
                                                         : NULL;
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
