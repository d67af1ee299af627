/* How the light of a source's paths is summed. */
#pragma once

#include "kernel/path.h"

K_INLINE void k_sum_probe(const k_job *job, k_sums sums, uint32_t first, vec3 d, vec3 light) {
    k_add_vec3(sums, first + K_PROBE_LOBES + (d.x < 0.0f ? 3 : 0), v3_scale(light, fabsf(d.x)));
    k_add_vec3(sums, first + K_PROBE_LOBES + (d.y < 0.0f ? 9 : 6), v3_scale(light, fabsf(d.y)));
    k_add_vec3(sums, first + K_PROBE_LOBES + (d.z < 0.0f ? 15 : 12), v3_scale(light, fabsf(d.z)));
    if (!(job->flags & K_JOB_HARMONICS))
        return;
    const float terms[9] = {
        1.0f, d.y, d.z, d.x, d.x * d.y, d.y * d.z, 3.0f * d.z * d.z - 1.0f, d.x * d.z, d.x * d.x - d.y * d.y};
    for (uint32_t i = 0; i < 9; i++)
        k_add_vec3(sums, first + K_PROBE_HARMONICS + 3 * i, v3_scale(light, terms[i]));
}

/* Adds `weight` times the path's radiance, which arrived from `direction`, and clears it. */
K_INLINE void k_sum_radiance(const k_scene *scene, const k_job *job, k_path *path, vec3 direction, float weight,
                             k_sums sums) {
    K_EACH(c, K_CHANNELS(scene)) {
        uint32_t first = c * k_channel_floats(K_KIND(job), job->flags);
        vec3 light = v3_scale(path->radiance[c], weight);
        path->radiance[c] = v3_all(0.0f);
        if (!(v3_sum(light) > 0.0f && v3_sum(light) < 1e18f)) /* nothing, or too much to square and sum */
            continue;
        if (K_KIND(job) == K_SOURCE_PROBE) {
            k_sum_probe(job, sums, first, direction, light);
        } else if (K_KIND(job) == K_SOURCE_PIXEL) {
            k_add_vec3(sums, first + K_PIXEL_COLOR, light);
            k_add_float(sums, first + K_PIXEL_SQUARES, squared(v3_sum(light)));
        } else {
            k_add_vec3(sums, first + K_SURFACE_IRRADIANCE, light);
            for (uint32_t axis = 0; axis < 3 && job->flags & K_JOB_HARMONICS; axis++)
                k_add_vec3(sums, first + K_SURFACE_MOMENTS + 3 * axis, v3_scale(light, v3_axis(direction, axis)));
        }
    }
}

/* The first connection that is made from a probe or a surface itself; k_connection_count() when there is none. */
K_INLINE uint32_t k_first_source_connection(const k_scene *scene, const k_job *job) {
    if (K_KIND(job) == K_SOURCE_PIXEL || job->flags & K_JOB_CACHE_ENTRIES)
        return k_connection_count(scene);
    return K_KIND(job) == K_SOURCE_SURFACE && job->flags & K_JOB_DIRECT_SUN ? 0 : k_distant_light_count(scene);
}

/* As k_aim(), from where the path starts. */
K_INLINE bool k_aim_from_source(const k_scene *scene, const k_job *job, const k_path *path, uint32_t number,
                                k_connection *link, k_ray *shadow) {
    bool probe = K_KIND(job) == K_SOURCE_PROBE;
    *link = k_connect(scene, number, path->scattered_at, path->sampler, 0);
    *shadow = k_shadow_ray(job, path->origin, link, k_random_bits(path->sampler, K_DIM_SUN) + number);
    float cosine = probe ? 1.0f : v3_dot(link->direction, path->scattered_at.normal);
    float weight =
        link->density > 0.0f ? k_mis_weight(link->density, probe ? 0.25f / PI_F : cosine * (1.0f / PI_F)) : 1.0f;
    link->light = v3_scale(link->light, weight * cosine);
    return v3_largest(link->light) > 0.0f && cosine > 0.0f;
}

K_INLINE void k_receive_at_source(const k_scene *scene, const k_job *job, k_path *path, const k_connection *link,
                                  vec3 transmittance, k_sums sums) {
    if (!(v3_largest(transmittance) > 0.0f))
        return;
    k_collect_connection(scene, job, path, link, v3_mul(link->light, transmittance), 0);
    k_sum_radiance(scene, job, path, link->direction, 1.0f, sums);
}

K_INLINE void k_open_path(const k_scene *scene, const k_job *job, K_GLOBAL const k_source *source, uint32_t sample,
                          k_path *path) {
    k_start_path(scene, job, source, sample, path);
    K_EACH(c, K_CHANNELS(scene))
        path->radiance[c] = v3_all(0.0f);
}

/* Sums a path that has ended. It set out in direction `d`. */
K_INLINE void k_close_path(const k_scene *scene, const k_job *job, k_path *path, vec3 d, k_sums sums) {
    float weight = K_KIND(job) == K_SOURCE_PROBE ? 4.0f * PI_F : K_KIND(job) == K_SOURCE_SURFACE ? PI_F : 1.0f;
    for (uint32_t axis = 0; axis < 3 && K_KIND(job) == K_SOURCE_PROBE; axis++)
        k_add_float(sums, k_first_shared(scene, job) + K_PROBE_WEIGHTS + 2 * axis + (v3_axis(d, axis) < 0.0f ? 1 : 0),
                    weight * fabsf(v3_axis(d, axis)));
    k_sum_radiance(scene, job, path, d, weight, sums);
}
