#include "runtime/probe_sampler.h"

#include "base/error.h"
#include "runtime/grid_sampler.h"
#include "runtime/tree_sampler.h"

static inline vec3 nearest_in_box(const kiln_probe_grid *grid, vec3 point) {
    return v3_min(v3_max(point, v3_from(grid->min)), v3_from(grid->max));
}

/* To the nearest face of the box, in world units; negative outside. */
static inline float depth_in_box(const kiln_probe_grid *grid, vec3 point) {
    return -v3_largest(v3_max(v3_sub(v3_from(grid->min), point), v3_sub(point, v3_from(grid->max))));
}

static inline float smooth_between(float from, float to, float x) {
    float t = saturate((x - from) / (to - from));
    return t * t * (3 - 2 * t);
}

/* A volume is mostly fitted just inside a room, so what lies a little outside takes the light at its edge. That fades
 * farther out, and at once on walls and roofs that face away from it. `past` leads from the box, in spacings. */
static float share_past_edge(vec3 past, vec3 normal) {
    float away = v3_length(past);
    if (!(away < 4))
        return 0;
    float faces_out =
        smooth_between(0.5f, 0.7f, v3_dot(normal, v3_unit(past))) * smooth_between(-0.7f, -0.5f, normal.y);
    return 1 - mixf(smooth_between(2, 4, away), smooth_between(0.2f, 0.25f, away), faces_out);
}

/* The volumes' light, each times its share, and the share that is left for the fallback. */
typedef struct layered_light {
    lanes4 light;
    float left;
} layered_light;

/* Adds `share` of a volume under what is there. False where it has no answer. */
static inline bool add_volume(layered_light *sum, const kiln_probes *volume, const probe_query *q, float share) {
    probe_query at_edge;
    if (depth_in_box(&volume->grid, q->position) < 0) {
        at_edge = *q;
        at_edge.position = nearest_in_box(&volume->grid, q->position);
        share *= share_past_edge(v3_scale(v3_sub(q->position, at_edge.position), 1 / volume->grid.spacing), q->normal);
        q = &at_edge;
    }
    lanes4 light;
    if (!(sum->left * share > 0) || !(volume->tree ? tree_gather : grid_gather)(volume, q, &light))
        return false;
    sum->light += sum->left * share * light;
    sum->left *= 1 - share;
    return true;
}

/* The first local volume that holds the point, over the main one, over what the local ones add past that. Outside the
 * main box, a local one also wins by being nearer. */
static inline layered_light sample_lighting(const kiln_probe_lighting *lighting, const probe_query *q) {
    const kiln_probes *const *locals = lighting->locals;
    vec3 lifted = v3_madd(q->position, q->normal, SURFACE_LIFT);
    float past_main = maxf(-depth_in_box(&lighting->volume->grid, q->position), 0);
    layered_light sum = {.left = 1};
    for (int i = 0; i < KILN_MOST_LOCAL_VOLUMES && locals[i]; i++) {
        const kiln_probe_grid *grid = &locals[i]->grid;
        if (add_volume(&sum, locals[i], q, saturate((depth_in_box(grid, lifted) + past_main) / grid->spacing)))
            break;
    }
    add_volume(&sum, lighting->volume, q, 1);
    for (int i = 0; i < KILN_MOST_LOCAL_VOLUMES && locals[i] && sum.left > 0; i++)
        if (past_main > 0 || depth_in_box(&locals[i]->grid, lifted) > 0)
            add_volume(&sum, locals[i], q, 1);
    return sum;
}

static inline probe_query query_at(const kiln_probes *volume, const float position[3], const float normal[3],
                                   float hour) {
    return (probe_query){v3_from(position), v3_unit(v3_from(normal)),
                         hour_blend_at(volume->anchors, volume->anchor_count, hour)};
}

/* `others` is the sum of its other numbers. */
static inline bool is_sound(const probe_query *q, float others) {
    return isfinite(v3_sum(v3_add(q->position, q->normal)) + others) && v3_dot(q->normal, q->normal) > 0.5f;
}

bool probes_sample(const kiln_probe_lighting *lighting, const kiln_levels *levels, const float *emitter_scale,
                   const float position[3], const float normal[3], float hour, float irradiance[3]) {
    probe_query q = query_at(lighting->volume, position, normal, hour);
    q.levels = levels, q.emitter_scale = emitter_scale;
    layered_light sum = {.left = 1};
    if (is_sound(&q, hour + (emitter_scale ? *emitter_scale : 0)))
        sum = sample_lighting(lighting, &q);
    if (sum.left > 0)
        sum.light += sum.left * (lanes4){lighting->fallback[0], lighting->fallback[1], lighting->fallback[2]};
    memcpy(irradiance, &sum.light, sizeof(float[3]));
    return sum.left < 1;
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
    probe_query q = query_at(lighting->volume, position, normal, hour);
    q.wants_mask = true, q.mixed = light;
    if (light >= lighting->volume->mixed_count || !is_sound(&q, hour))
        return 1;
    layered_light sum = sample_lighting(lighting, &q);
    return saturate(sum.light[0] + sum.left);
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
