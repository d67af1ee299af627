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
    for (uint32_t c = 0; c < K_CHANNELS(scene); c++) {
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

/* Aims at the lights from a probe or a surface itself. */
K_INLINE void k_light_source(const k_scene *scene, const k_job *job, k_path *path, k_sums sums) {
    bool probe = K_KIND(job) == K_SOURCE_PROBE;
    uint32_t count = k_connection_count(scene), seed = k_random_bits(path->sampler, K_DIM_SUN);
    for (uint32_t number = !probe && job->flags & K_JOB_DIRECT_SUN ? 0 : k_distant_light_count(scene); number < count;
         number++) {
        k_connection link = k_connect(scene, number, path->scattered_at, path->sampler, 0);
        float cosine = probe ? 1.0f : v3_dot(link.direction, path->scattered_at.normal);
        if (!(cosine > 0.0f && v3_largest(link.light) > 0.0f))
            continue;
        float weight =
            link.density > 0.0f ? k_mis_weight(link.density, probe ? 0.25f / PI_F : cosine * (1.0f / PI_F)) : 1.0f;
        k_collect_connection(scene, job, path, &link,
                             v3_mul(link.light, k_transmittance(scene, job, path->origin, &link, seed + number)), 0);
        k_sum_radiance(scene, job, path, link.direction, weight * cosine, sums);
    }
}

/* Writes the sums of `count` of a source's samples. */
K_INLINE void k_gather(const k_scene *scene, const k_job *job, K_GLOBAL const k_source *source, uint32_t first,
                       uint32_t count, k_sums sums) {
    uint32_t floats = k_sum_floats(K_KIND(job), job->flags, K_CHANNELS(scene)), shared = k_first_shared(scene, job);
    float weight = K_KIND(job) == K_SOURCE_PROBE ? 4.0f * PI_F : K_KIND(job) == K_SOURCE_SURFACE ? PI_F : 1.0f;
    k_path path;
    for (uint32_t i = 0; i < floats; i++)
        sums.floats[i * sums.stride] = 0.0f;
    for (uint32_t c = 0; c < K_CHANNELS(scene); c++)
        path.radiance[c] = v3_all(0.0f);
    for (uint32_t sample = 0; sample < count; sample++) {
        k_start_path(job, source, first + sample, &path);
        vec3 d = path.direction;
        if (K_KIND(job) != K_SOURCE_PIXEL && !(job->flags & K_JOB_BOUNCE_RECORDS))
            k_light_source(scene, job, &path, sums);
        for (uint32_t axis = 0; axis < 3 && K_KIND(job) == K_SOURCE_PROBE; axis++)
            k_add_float(sums, shared + K_PROBE_WEIGHTS + 2 * axis + (v3_axis(d, axis) < 0.0f ? 1 : 0),
                        weight * fabsf(v3_axis(d, axis)));
        while (k_advance(scene, job, &path, sums)) {
        }
        k_sum_radiance(scene, job, &path, d, weight, sums);
    }
}

K_INLINE k_cast_hit k_cast_ray(const k_scene *scene, k_cast query) {
    uint32_t seed = k_hash_pair(float_bits(query.direction.x) ^ float_bits(query.origin.y),
                                float_bits(query.direction.z) ^ float_bits(query.origin.x));
    k_ray ray = {query.origin, query.direction, query.reach, K_RAY_PATH, seed};
    k_cast_hit answer = {INFINITY, K_NONE, 0, 0, 0, 0};
    k_hit hit;
    if (!k_closest(scene, &ray, &hit))
        return answer;
    k_point p = k_point_at(scene, hit);
    k_face(&p, ray.direction);
    answer.distance = hit.distance;
    answer.part = p.part;
    answer.triangle = hit.triangle - scene->parts[p.part].first_triangle;
    answer.backface = p.backface ? 1 : 0;
    answer.face_normal = octahedral_pack(p.face_normal);
    answer.shading_normal = octahedral_pack(p.normal);
    return answer;
}
