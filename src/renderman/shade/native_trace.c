/* Reflections, refractions and shadows. */
#include "renderman/lanes.h"
#include "renderman/shade/rays.h"

/* The names are joined into one list, since shaders pass one set of options to a map and to rays alike. */
#define RAY_OPTIONS "samples blur samplecone bias maxdist label width filter"

typedef struct cone_call {
    ray_kind kind;
    sl_triple from, toward;
    bool toward_is_point; /* and the ray ends there */
    bool reversed;        /* the ray runs against `toward`, and ends where that starts unless the light is distant */
    uint32_t samples;
    const sl_register *blur, *cone, *bias, *max_distance;
} cone_call;

static bool read_options(const sl_call *call, cone_call *c) {
    float samples = 1;
    return sl_check_options(call, 2, RAY_OPTIONS) && sl_option_float(call, 2, "samples", &samples) &&
           rays_count(call, samples, &c->samples) && sl_option_register(call, 2, "blur", &c->blur) &&
           sl_option_register(call, 2, "samplecone", &c->cone) && sl_option_register(call, 2, "bias", &c->bias) &&
           sl_option_register(call, 2, "maxdist", &c->max_distance);
}

/* Evenly by solid angle. */
static vec3 within_cone(vec3 axis, float half_angle, vec2 sample) {
    float drop = sample.x * 2 * squared(lane_sin(minf(half_angle, PI_F) / 2)), out = sqrtf(maxf(drop * (2 - drop), 0));
    float turn = 2 * PI_F * sample.y;
    return basis_to_world(basis_about(axis), v3(out * lane_cos(turn), out * lane_sin(turn), 1 - drop));
}

static cast_ray central_ray(const sl_call *call, const cone_call *c, uint32_t point) {
    const sl_machine *m = call->machine;
    cast_ray ray = {point, sl_triple_at(c->from, point)};
    vec3 along = sl_triple_at(c->toward, point);
    along = c->toward_is_point ? v3_sub(along, ray.origin) : c->reversed ? v3_neg(along) : along;
    float length = v3_length(along);
    ray.direction = v3_scale(along, 1 / length);
    ray.near = maxf(sl_at_or(c->bias, point, level_of(call)->primitive->look->bias), 0);
    bool ends = c->toward_is_point || (c->reversed && m->globals[G_SOLAR]->lanes[0] == 0);
    ray.far = minf(sl_at_or(c->max_distance, point, INFINITY), ends ? length - ray.near : INFINITY);
    ray.width = point_width(m, point);
    return ray;
}

static bool add_answers(const sl_call *call, const cone_call *c, const ray_scene *scene, ray_batch *batch) {
    if (!rays_follow(call, scene, c->kind, c->samples))
        return false;
    for (const cast_ray *ray = batch->rays; ray < batch->rays + batch->count; ray++) {
        vec3 answer = c->kind == RAY_SPECULAR ? ray->color
                      : c->reversed           ? v3_sub(v3_all(1), ray->through)
                                              : ray->through;
        batch->sums[ray->point] = v3_add(batch->sums[ray->point], answer);
    }
    batch->count = 0;
    return true;
}

static bool cast_cones(const sl_call *call, cone_call c) {
    sl_machine *m = call->machine;
    ray_batch *batch = read_options(call, &c) ? rays_begin(call) : NULL;
    if (!batch)
        return false;
    const ray_scene *scene = rays_scene(call, c.kind);
    uint32_t stream = scramble(m->seed + scramble(++m->draws));
    for (uint32_t point = 0; point < sl_own_count(m); point++) {
        if (!sl_active(call, point))
            continue;
        cast_ray ray = central_ray(call, &c, point);
        float half_angle = maxf(sl_at_or(c.blur, point, 0), sl_at_or(c.cone, point, 0));
        uint32_t count = half_angle > 0 ? c.samples : 1;
        for (uint32_t i = 0; i < count; i++) {
            if (batch->count == SL_MOST_POINTS && !add_answers(call, &c, scene, batch))
                return false;
            cast_ray *cast = &batch->rays[batch->count++];
            *cast = ray;
            if (half_angle > 0)
                cast->direction =
                    within_cone(ray.direction, half_angle, lattice_sample(i, count, scramble(stream + point)));
        }
    }
    if (!add_answers(call, &c, scene, batch))
        return false;
    for (uint32_t point = 0; c.samples > 1 && point < sl_own_count(m); point++)
        if (maxf(sl_at_or(c.blur, point, 0), sl_at_or(c.cone, point, 0)) > 0)
            batch->sums[point] = v3_scale(batch->sums[point], 1 / (float)c.samples);
    sl_return_triples(call, batch->sums);
    return true;
}

static sl_triple argument_triple(const sl_call *call, uint32_t i) { return sl_triple_of(call, sl_argument(call, i)); }

bool native_trace(const sl_call *call) {
    return cast_cones(call, (cone_call){RAY_SPECULAR, argument_triple(call, 0), argument_triple(call, 1)});
}

bool environment_is_traced(const char *name) { return word_index("raytrace reflection", name) >= 0; }

bool native_environment(const sl_call *call) {
    const char *name = sl_text(call, sl_argument(call, 0));
    if (name && !environment_is_traced(name))
        return native_environment_map(call, name);
    enum sl_global origin = call->instance->program->kind == SL_LIGHT ? G_PS : G_P;
    return name && cast_cones(call, (cone_call){RAY_SPECULAR, sl_global_triple(call->machine, origin),
                                                argument_triple(call, 1)});
}

bool native_transmission(const sl_call *call) {
    return cast_cones(call, (cone_call){RAY_TRANSMISSION, argument_triple(call, 0), argument_triple(call, 1), true});
}

bool native_shadow(const sl_call *call) {
    const char *name = sl_text(call, sl_argument(call, 0));
    if (!name)
        return false;
    if (!name[0]) {
        for (uint32_t part = 0; part < sl_width(call->site->result.type); part++)
            sl_set_uniform(sl_result(call, part), 0);
        return true;
    }
    if (word_index("raytrace shadow", name) < 0)
        return fail(call->machine->err, KILN_BAD_INPUT,
                    "shadow maps such as \"%s\" are not supported; use the name \"raytrace\"", name);
    if (call->instance->program->kind != SL_LIGHT)
        return fail(call->machine->err, KILN_BAD_INPUT,
                    "shadow() belongs in a light shader; elsewhere use transmission()");
    return cast_cones(call, (cone_call){RAY_TRANSMISSION, argument_triple(call, 1),
                                        sl_global_triple(call->machine, G_LIGHT_L), .reversed = true});
}
