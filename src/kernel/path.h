/* The steps of a path, which carries the light of every channel at once. A device traces the rays between them:
 * k_next_ray, k_arrive, k_shade, k_aim and k_receive for each connection, perhaps k_end_in_cache, and k_scatter. */
#pragma once

#include "kernel/direct.h"
#include "kernel/radiance_cache.h"
#include "kernel/start.h"

#define K_MOST_VERTICES 512u
#define K_BLURRED_ANGLE 0.03f /* radians: a path that has spread cannot tell finer procedural detail from its mean */

/* A source's sums, `stride` floats apart. */
typedef struct k_sums {
    K_GLOBAL float *floats;
    uint32_t stride;
} k_sums;

K_INLINE void k_add_float(k_sums sums, uint32_t index, float value) { sums.floats[index * sums.stride] += value; }

K_INLINE void k_add_vec3(k_sums sums, uint32_t index, vec3 value) {
    k_add_float(sums, index, value.x);
    k_add_float(sums, index + 1, value.y);
    k_add_float(sums, index + 2, value.z);
}

K_INLINE uint32_t k_first_shared(const k_scene *scene, const k_job *job) {
    return K_CHANNELS(scene) * k_channel_floats(K_KIND(job), job->flags);
}

/* `indirect` light is what the job's clamp applies to. */
K_INLINE void k_collect(const k_job *job, k_path *path, uint32_t channel, vec3 light, bool indirect) {
    if (K_KIND(job) == K_SOURCE_PIXEL && indirect && job->clamp_indirect > 0.0f &&
        luminance(light) > job->clamp_indirect)
        light = v3_scale(light, job->clamp_indirect / luminance(light));
    path->radiance[channel] = v3_add(path->radiance[channel], light);
}

K_INLINE void k_collect_sky(const k_scene *scene, const k_job *job, k_path *path, vec2 place, vec3 weight,
                            bool indirect) {
    k_sky_reader sky = k_sky_reader_at(place);
    K_EACH(c, K_CHANNELS(scene))
        k_collect(job, path, c, v3_mul(weight, k_sky_radiance(scene, &sky, c)), indirect);
}

/* `scatters` is how often the light has scattered on its way to the source. */
K_INLINE void k_collect_emission(const k_scene *scene, const k_job *job, k_path *path, uint32_t group, vec3 light,
                                 uint32_t scatters) {
    bool straight = scatters == 0 && !(job->flags & K_JOB_CACHE_ENTRIES);
    K_EACH(c, K_CHANNELS(scene))
        if (!(straight && scene->channels[c].bounced_only))
            k_collect(job, path, c, v3_scale(light, scene->emitter_scales[group * K_CHANNELS(scene) + c]),
                      scatters > 1);
}

K_INLINE void k_collect_connection(const k_scene *scene, const k_job *job, k_path *path, const k_connection *link,
                                   vec3 light, uint32_t scatters) {
    if (link->target == K_TARGET_SUN) {
#ifdef K_PATH_IN_REGISTERS
        K_EACH(c, K_CHANNELS(scene))
            k_collect(job, path, c, c == link->row ? light : v3_all(0.0f), scatters > 1);
#else
        k_collect(job, path, link->row, light, scatters > 1);
#endif
    } else if (K_USES(scene, K_USES_SKY_SAMPLING) && link->target == K_TARGET_SKY) {
        k_collect_sky(scene, job, path, link->sky_place, light, scatters > 1);
    } else if (K_USES(scene, K_USES_LIGHT_TREE | K_USES_DIRECTIONAL_LAMPS)) {
        k_collect_emission(scene, job, path, link->row, light, scatters);
    }
}

K_INLINE void k_escape(const k_scene *scene, const k_job *job, k_path *path) {
    bool seen = K_KIND(job) == K_SOURCE_PIXEL && path->vertices == 0;
    if (seen && job->flags & K_JOB_NO_BACKDROP)
        return;
    vec2 place = K_USES(scene, K_USES_SKY_MAP) ? k_sky_place(path->direction) : v2(0.0f, 0.0f);
    float weight = 1.0f;
    if (K_USES(scene, K_USES_SKY_SAMPLING) && path->density > 0.0f)
        weight = k_mis_weight(path->density, k_sky_density(scene, path->direction, place));
    k_collect_sky(scene, job, path, place, v3_scale(path->throughput, weight), path->scatters > 1);
    if (!seen)
        return;
    K_EACH(c, K_CHANNELS(scene))
        k_collect(job, path, c, k_sun_disc(&scene->channels[c], path->direction), false);
}

/* The density with which k_connect() would have aimed at this point of a sampled emitter. */
K_INLINE float k_emitter_density(const k_scene *scene, k_receiver from, k_hit hit, const k_point *p) {
    K_GLOBAL const k_part *part = &scene->parts[p->part];
    bool is_sphere = part->traits & K_PART_SPHERE_LIGHT;
    float chance;
    K_GLOBAL const k_light_node *leaf = k_follow_trail(
        scene, from, scene->light_trails[part->first_light + (is_sphere ? 0 : hit.triangle - part->first_triangle)],
        &chance);
    if (is_sphere) {
        float spread = k_sphere_spread(leaf, from.position);
        return spread > 0.0f ? chance / (2.0f * PI_F * spread) : 0.0f;
    }
    vec3 toward = v3_sub(p->position, from.position);
    float distance = v3_length(toward), depth = fabsf(v3_dot(toward, p->face_normal));
    return depth > 2.0f * p->clearance && p->area > 0.0f ? chance * distance * distance / p->area * (distance / depth)
                                                         : 0.0f;
}

K_INLINE void k_meet_emitter(const k_scene *scene, const k_job *job, k_path *path, k_hit hit, const k_point *p,
                             vec3 emission) {
    K_GLOBAL const k_part *part = &scene->parts[p->part];
    float weight = 1.0f;
    if (K_USES(scene, K_USES_LIGHT_TREE) && path->density > 0.0f && part->first_light != K_NONE)
        weight = k_mis_weight(path->density, k_emitter_density(scene, path->scattered_at, hit, p));
    k_collect_emission(scene, job, path, scene->materials[part->material].emitter_group,
                       v3_scale(v3_mul(path->throughput, emission), weight), path->scatters);
}

/* A surface ready to scatter. */
typedef struct k_shading {
    k_point point;
    k_receiver at;
    basis frame;
    k_bsdf bsdf;
    K_GLOBAL const k_material *material;
    float roughness;
} k_shading;

K_INLINE bool k_is_glossy(const k_scene *scene, const k_shading *s) {
    return K_LOBES(scene) && s->bsdf.gloss_weight > 0.0f;
}

/* Each lobe is weighed against the lights by its own density, so the radiance cache can replace the diffuse one. */
K_INLINE vec3 k_response(const k_scene *scene, const k_shading *s, const k_connection *link) {
    float cosine = v3_dot(link->direction, s->frame.normal), density = cosine * (1.0f / PI_F);
    vec3 response =
        v3_scale(s->bsdf.diffuse, link->density > 0.0f ? density * k_mis_weight(link->density, density) : density);
    if (k_is_glossy(scene, s)) {
        vec3 gloss = k_gloss_eval(&s->bsdf, basis_to_local(s->frame, link->direction), &density);
        response = v3_madd(response, gloss, link->density > 0.0f ? k_mis_weight(link->density, density) : 1.0f);
    }
    return v3_mul(response, link->light);
}

/* Makes connection `number`. False when the surface could take no light from it. */
K_INLINE bool k_aim(const k_scene *scene, const k_path *path, const k_shading *s, uint32_t number, k_connection *link) {
    *link = k_connect(scene, number, s->at, path->sampler, (path->vertices + 1) * K_DIM_COUNT);
    float facing = minf(v3_dot(link->direction, s->frame.normal), v3_dot(link->direction, s->point.face_normal));
    float reflecting = maxf(v3_largest(s->bsdf.diffuse), K_LOBES(scene) ? s->bsdf.gloss_weight : 0.0f);
    return minf(minf(facing, reflecting), v3_largest(link->light)) > 0.0f;
}

K_INLINE bool k_keeps_sun_layers(const k_job *job, const k_path *path) {
    return K_KIND(job) == K_SOURCE_PIXEL && job->flags & K_JOB_SUN_LAYERS && path->vertices == 0;
}

/* Most shadow rays are blocked, so the surface's response is worked out only afterwards. */
K_INLINE void k_receive(const k_scene *scene, const k_job *job, k_path *path, const k_shading *s,
                        const k_connection *link, vec3 transmittance, k_sums sums) {
    bool layers = k_keeps_sun_layers(job, path) && link->target == K_TARGET_SUN;
    if (!layers && !(v3_largest(transmittance) > 0.0f))
        return;
    vec3 unshadowed = v3_mul(path->throughput, k_response(scene, s, link)), light = v3_mul(unshadowed, transmittance);
    if (v3_largest(light) > 0.0f)
        k_collect_connection(scene, job, path, link, light, path->scatters + 1);
    if (layers && v3_largest(unshadowed) > 0.0f) {
        uint32_t first = link->row * k_channel_floats(K_SOURCE_PIXEL, K_JOB_SUN_LAYERS);
        k_add_vec3(sums, first + K_PIXEL_SUN, light);
        k_add_vec3(sums, first + K_PIXEL_TRANSFER, unshadowed);
    }
}

K_INLINE bool k_may_end_in_cache(const k_scene *scene, const k_path *path, const k_shading *s) {
    return scene->facts.has_cache && path->blurred && v3_largest(s->bsdf.diffuse) > 0.0f;
}

/* The entry takes the place of the diffuse lobe; the others go on. */
K_INLINE void k_end_in_cache(const k_scene *scene, const k_job *job, k_path *path, k_shading *s, uint32_t entry) {
    vec3 weight = v3_mul(path->throughput, s->bsdf.diffuse);
    K_EACH(c, K_CHANNELS(scene))
        k_collect(job, path, c, v3_mul(weight, scene->cache_radiance[entry * K_CHANNELS(scene) + c]), true);
    s->bsdf.diffuse = v3_all(0.0f);
}

K_INLINE vec3 k_cross_glass(const k_job *job, k_path *path, const k_shading *s, vec2 u) {
    const k_point *p = &s->point;
    vec3 mask = v3_all(1.0f);
    if (s->material->dispersion != 0.0f && path->colour == K_ALL_COLOURS) {
        path->colour = MIN((uint32_t)(3.0f * u.y), 2u);
        mask = v3(path->colour == 0 ? 3.0f : 0.0f, path->colour == 1 ? 3.0f : 0.0f, path->colour == 2 ? 3.0f : 0.0f);
    }
    k_glass_event event = k_glass_sample(&s->bsdf, u.x, path->colour == K_ALL_COLOURS ? 1 : path->colour);
    float side = event.crossed ? -1.0f : 1.0f;
    path->origin = k_beside(p, side);
    path->direction = k_keep_above(basis_to_world(s->frame, event.direction), v3_scale(p->face_normal, side));
    if (!event.crossed || job->flags & K_JOB_OPAQUE_SHADOWS) /* otherwise a shadow ray could have come this way too */
        path->density = 0.0f;
    path->scatters += event.crossed ? 0 : 1;
    return v3_mul(event.weight, mask);
}

/* Follows one lobe. False when the path ends here. */
K_INLINE bool k_scatter(const k_scene *scene, const k_job *job, k_path *path, const k_shading *s) {
    float diffuse = v3_largest(s->bsdf.diffuse), gloss = K_LOBES(scene) ? s->bsdf.gloss_weight : 0.0f;
    float glass = K_LOBES(scene) & K_LOBE_GLASS ? s->bsdf.glass_weight : 0.0f, total = diffuse + gloss + glass;
    if (!(total > 0.0f) || ++path->vertices == K_MOST_VERTICES)
        return false;
    /* Roulette spares the early vertices, where a lost path shows most. */
    float worth = v3_largest(path->throughput) * total;
    float survival = minf(!path->blurred && path->vertices < 3 ? 64.0f * worth
                          : path->vertices < 4                 ? 4.0f * worth
                                                               : 1.5f * worth,
                          1.0f);
    uint32_t dimensions = path->vertices * K_DIM_COUNT;
    bool has_choice = survival < 1.0f || gloss + glass > 0.0f;
    vec2 choice = has_choice ? k_sample_square(path->sampler, dimensions + K_DIM_CHOICES) : v2(0.0f, 0.0f);
    if (choice.x >= survival)
        return false;
    vec2 u = k_sample_square(path->sampler, dimensions + K_DIM_DIRECTION);
    float pick = choice.x / survival * total;
    vec3 weight, upright;
    if (glass > 0.0f && pick >= diffuse + gloss) {
        path->throughput =
            v3_mul(path->throughput, v3_scale(k_cross_glass(job, path, s, u), total / (glass * survival)));
        return true;
    }
    if (gloss > 0.0f && pick >= diffuse) {
        upright = k_gloss_sample(&s->bsdf, u, choice.y);
        weight = upright.z > 0.0f ? k_gloss_eval(&s->bsdf, upright, &path->density) : v3_all(0.0f);
        if (!(upright.z > 0.0f && path->density > 0.0f))
            return false;
        weight = v3_scale(weight, 1.0f / (path->density * gloss));
        path->blurred += s->roughness >= 0.4f && path->density < 16.0f;
    } else {
        bool guided = K_KIND(job) == K_SOURCE_PIXEL && scene->facts.is_guided && !path->diffused;
        k_bounce bounce = k_diffuse_bounce(scene, guided, s->at.position, s->frame, u);
        upright = bounce.upright;
        path->density = upright.z * (1.0f / PI_F); /* guided or not: the weights against aimed rays need only agree */
        weight = v3_scale(s->bsdf.diffuse, bounce.weight / diffuse);
        path->blurred++;
        path->diffused = true;
    }
    path->throughput = v3_mul(path->throughput, v3_scale(weight, total / survival));
    path->origin = s->at.position;
    path->direction = k_keep_above(basis_to_world(s->frame, upright), s->point.face_normal);
    path->scattered_at = s->at;
    path->scatters++;
    return true;
}

K_INLINE void k_note_pixel(const k_scene *scene, const k_job *job, const k_look *look, k_sums sums) {
    uint32_t shared = k_first_shared(scene, job);
    k_add_float(sums, shared + K_PIXEL_COVERAGE, 1.0f);
    k_add_vec3(sums, shared + K_PIXEL_NORMAL, look->normal);
    k_add_vec3(sums, shared + K_PIXEL_ALBEDO, look->base);
}

/* A guide's weight goes on the rays that meet no back, so that a buried surface reads exactly 1. */
K_INLINE void k_note_surface(const k_scene *scene, const k_job *job, const k_path *path, bool open, bool backface,
                             k_sums sums) {
    uint32_t shared = k_first_shared(scene, job);
    k_add_float(sums, shared + K_SURFACE_OPEN, open ? 1.0f : 0.0f);
    k_add_float(sums, shared + K_SURFACE_BACKFACES, backface ? 1.0f : 1.0f - path->throughput.x);
}

K_INLINE k_ray k_next_ray(const k_path *path) {
    k_ray ray = {path->origin, path->direction, INFINITY, K_RAY_PATH,
                 k_random_bits(path->sampler, path->vertices * K_DIM_COUNT)};
    return ray;
}

/* Finds the point that the path's ray met; a miss is triangle K_NONE. False when the path has ended. */
K_INLINE bool k_arrive(const k_scene *scene, const k_job *job, k_path *path, k_hit hit, k_sums sums, k_shading *s) {
    bool notes = K_KIND(job) == K_SOURCE_SURFACE && path->vertices == 0;
    if (hit.triangle == K_NONE) {
        if (notes)
            k_note_surface(scene, job, path, true, false, sums);
        k_escape(scene, job, path);
        return false;
    }
    k_point p = k_point_at(scene, hit);
    k_face(&p, path->direction);
    if (notes)
        k_note_surface(scene, job, path, hit.distance > job->occlusion_distance, p.backface, sums);
    s->point = p;
    s->at.position = k_beside(&p, 1.0f);
    return true;
}

/* Works out the material there, and takes its emission. False when the path has ended. */
K_INLINE bool k_shade(const k_scene *scene, const k_job *job, k_path *path, k_hit hit, k_sums sums, k_shading *s) {
    const k_point *p = &s->point;
    K_GLOBAL const k_part *part = &scene->parts[p->part];
    K_GLOBAL const k_material *m = &scene->materials[part->material];
    k_look look = k_look_at(scene, part, hit, p, path->blurred ? K_BLURRED_ANGLE * hit.distance : 0.0f);
    if (K_KIND(job) == K_SOURCE_PIXEL && path->vertices == 0)
        k_note_pixel(scene, job, &look, sums);
    if (K_LOBES(scene) & K_LOBE_GLASS)
        path->throughput = v3_mul(path->throughput, k_survival_inside(m, p, hit.distance));
    if (K_USES(scene, K_USES_EMISSION) && part->traits & K_PART_EMITS) {
        k_meet_emitter(scene, job, path, hit, p, look.emission);
        if (m->flags & K_UNLIT)
            return false;
    }

    vec3 view = v3_neg(path->direction); /* the lobes need the viewer above the shading normal */
    float short_of_view = 0.01f - v3_dot(view, look.normal);
    s->frame = basis_about(short_of_view > 0.0f ? v3_unit(v3_madd(look.normal, view, short_of_view)) : look.normal);
    s->at.normal = s->frame.normal;
    s->material = m;
    s->roughness = look.roughness;
    float least_roughness = K_KIND(job) != K_SOURCE_PIXEL ? maxf(job->filter_glossy, K_CAUSTIC_ROUGHNESS)
                            : path->diffused              ? job->filter_glossy
                                                          : 0.0f;
    s->bsdf = k_bsdf_at(m, &look, basis_to_local(s->frame, view), !p->backface, least_roughness, K_LOBES(scene));
    return true;
}
