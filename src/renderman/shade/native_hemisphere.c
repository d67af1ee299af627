/* Occlusion and bounced light, by rays that are spread in proportion to the cosine. */
#include "renderman/lanes.h"
#include "renderman/shade/rays.h"
#include "renderman/shade/texture_map.h"

enum { FIRST_OPTION = 3, PACKET = 16 };
#define HEMISPHERE_OPTIONS                                                                                             \
    "maxdist bias coneangle environmentmap environmentcolor environmentdir pointbased filename maxsolidangle "         \
    "maxerror maxpixeldist samplebase handle filemode label"

typedef struct hemisphere_call {
    sl_triple position, normal;
    uint32_t samples, stream;
    const sl_register *bias, *max_distance, *cone;
    const ray_scene *scene;
} hemisphere_call;

/* The rays of one point. */
typedef struct fan {
    vec3 origin;
    basis frame;
    float near, far;
    float spread; /* the square of the sine of the cone's half angle */
    uint32_t shift;
} fan;

static bool read_call(const sl_call *call, hemisphere_call *h, bool *point_based) {
    sl_machine *m = call->machine;
    float from_cloud = 0;
    if (!sl_check_options(call, FIRST_OPTION, HEMISPHERE_OPTIONS) ||
        !sl_option_float(call, FIRST_OPTION, "pointbased", &from_cloud))
        return false;
    if ((*point_based = from_cloud != 0))
        return true;
    *h = (hemisphere_call){sl_triple_of(call, sl_argument(call, 0)), sl_triple_of(call, sl_argument(call, 1)),
                           .stream = scramble(m->seed + scramble(++m->draws)), .scene = rays_scene(call, RAY_DIFFUSE)};
    float wanted = 0;
    for (uint32_t point = 0; point < m->count; point++)
        wanted = sl_active(call, point) ? maxf(sl_at(sl_part(call, sl_argument(call, 2), 0), point), wanted) : wanted;
    return rays_count(call, wanted, &h->samples) && sl_option_register(call, FIRST_OPTION, "bias", &h->bias) &&
           sl_option_register(call, FIRST_OPTION, "maxdist", &h->max_distance) &&
           sl_option_register(call, FIRST_OPTION, "coneangle", &h->cone);
}

static fan fan_at(const sl_call *call, const hemisphere_call *h, uint32_t point) {
    return (fan){sl_triple_at(h->position, point),
                 basis_about(v3_unit(sl_triple_at(h->normal, point))),
                 maxf(sl_at_or(h->bias, point, level_of(call)->primitive->look->bias), 0),
                 sl_at_or(h->max_distance, point, INFINITY),
                 h->cone ? squared(lane_sin(clampf(sl_at(h->cone, point), 0, PI_F / 2))) : 1,
                 scramble(h->stream + point)};
}

static inline vec3 fan_direction(const fan *f, uint32_t i, uint32_t count) {
    vec2 sample = lattice_sample(i, count, f->shift);
    float area = sample.x * f->spread, out = sqrtf(area), turn = 2 * PI_F * sample.y;
    return basis_to_world(f->frame, v3(out * lane_cos(turn), out * lane_sin(turn), sqrtf(maxf(1 - area, 0))));
}

/* Returns the number of blocked rays, and adds the directions of the others to `open`. */
VECTOR_CLONES static uint32_t count_blocked(const hemisphere_call *h, fan f, vec3 *open) {
    struct RTCIntersectContext context;
    rtcInitIntersectContext(&context);
    uint32_t blocked = 0, samples = h->samples;
    for (uint32_t first = 0; first < samples; first += PACKET) {
        struct RTCRay16 rays;
        _Alignas(64) int valid[PACKET];
        EACH_LANE
        for (uint32_t k = 0; k < PACKET; k++) {
            vec3 direction = fan_direction(&f, first + k, samples);
            rays.org_x[k] = f.origin.x, rays.org_y[k] = f.origin.y, rays.org_z[k] = f.origin.z;
            rays.dir_x[k] = direction.x, rays.dir_y[k] = direction.y, rays.dir_z[k] = direction.z;
            rays.tnear[k] = f.near, rays.tfar[k] = f.far, rays.time[k] = 0;
            rays.mask[k] = ~0u, rays.id[k] = rays.flags[k] = 0;
            valid[k] = first + k < samples ? -1 : 0;
        }
        if (h->scene)
            rtcOccluded16(valid, h->scene->embree, &context, &rays);
        for (uint32_t k = 0; k < PACKET; k++)
            blocked += rays.tfar[k] < 0;
        for (uint32_t k = 0; open && k < PACKET; k++)
            if (valid[k] && rays.tfar[k] >= 0)
                *open = v3_add(*open, v3(rays.dir_x[k], rays.dir_y[k], rays.dir_z[k]));
    }
    return blocked;
}

bool native_occlusion(const sl_call *call) {
    sl_machine *m = call->machine;
    hemisphere_call h;
    bool point_based;
    if (!read_call(call, &h, &point_based))
        return false;
    if (point_based)
        return native_point_based(call, false);
    const sl_operand *bent = sl_option(call, FIRST_OPTION, "environmentdir");
    if (bent && (!bent->writable || bent->length || !sl_is_triple(bent->type)))
        return fail(m->err, KILN_BAD_INPUT, "the option \"environmentdir\" takes a vector variable");
    vec3 open[SL_MOST_POINTS];
    float *out = sl_set_varying(sl_result(call, 0));
    for (uint32_t point = 0, own = sl_own_count(m); point < m->count; point++) {
        out[point] = point < own ? 0 : out[point - own];
        open[point] = point < own ? v3_all(0) : open[point - own];
        if (point >= own || !sl_active(call, point))
            continue;
        fan f = fan_at(call, &h, point);
        if (ray_is_sound(f.origin, f.frame.normal, f.near, f.far))
            out[point] = (float)count_blocked(&h, f, bent ? &open[point] : NULL) / (float)h.samples;
        open[point] = v3_unit(open[point]);
    }
    for (uint32_t part = 0; bent && part < 3; part++)
        sl_store(call, sl_part(call, bent, part), (const float *)open + part, 3);
    return true;
}

/* What a ray that escapes sees. */
typedef struct backdrop {
    const texture_map *map;
    transform to_world;
    const sl_operand *color;
} backdrop;

static bool read_backdrop(const sl_call *call, backdrop *behind) {
    const char *name = "";
    *behind = (backdrop){NULL, matrix_to_transform(&shading_of(call)->scene->view.to_world),
                         sl_option(call, FIRST_OPTION, "environmentcolor")};
    if (behind->color && behind->color->type != SL_COLOR && behind->color->type != SL_FLOAT)
        return fail(call->machine->err, KILN_BAD_INPUT, "the option \"environmentcolor\" takes a color");
    return sl_option_text(call, FIRST_OPTION, "environmentmap", &name) &&
           (!name[0] || (behind->map = texture_map_open(call, name)));
}

static bool add_light(const sl_call *call, const hemisphere_call *h, const backdrop *behind, ray_batch *batch) {
    if (!rays_follow(call, h->scene, RAY_DIFFUSE, h->samples))
        return false;
    for (const cast_ray *ray = batch->rays; ray < batch->rays + batch->count; ray++) {
        float sky[4] = {0};
        if (behind->map)
            texture_map_toward(behind->map, transform_vector(&behind->to_world, ray->direction),
                               1 / sqrtf((float)h->samples), sky);
        else if (behind->color)
            v3_store(sl_triple_at(sl_triple_of(call, behind->color), ray->point), sky);
        vec3 light = v3_add(ray->color, v3_mul(ray->through, v3_from(sky)));
        batch->sums[ray->point] = v3_madd(batch->sums[ray->point], light, 1 / (float)h->samples);
    }
    batch->count = 0;
    return true;
}

bool native_indirect_diffuse(const sl_call *call) {
    hemisphere_call h;
    backdrop behind;
    bool point_based;
    if (!read_call(call, &h, &point_based))
        return false;
    if (point_based)
        return native_point_based(call, true);
    ray_batch *batch = read_backdrop(call, &behind) ? rays_begin(call) : NULL;
    if (!batch)
        return false;
    bool may_bounce = level_of(call)->diffuse_depth < shading_of(call)->scene->max_diffuse_depth;
    for (uint32_t point = 0; may_bounce && point < sl_own_count(call->machine); point++) {
        fan f = fan_at(call, &h, point);
        float width = point_width(call->machine, point);
        for (uint32_t i = 0; sl_active(call, point) && i < h.samples; i++) {
            if (batch->count == SL_MOST_POINTS && !add_light(call, &h, &behind, batch))
                return false;
            batch->rays[batch->count++] =
                (cast_ray){point, f.origin, fan_direction(&f, i, h.samples), f.near, f.far, width};
        }
    }
    if (!add_light(call, &h, &behind, batch))
        return false;
    sl_return_triples(call, batch->sums);
    return true;
}
