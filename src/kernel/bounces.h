/* Shared bounces: records on surfaces that hold what a diffuse bounce from there brings back on average. */
#pragma once

#include "kernel/point.h"

/* A record may stand in for a point when, seen from the ray's origin, the two are closer than this many radians. */
#define K_BOUNCE_ANGLE 0.25f
#define K_BOUNCE_LEAST_COSINE 0.8f

/* Whether a record is near enough, and faces the right way, to stand in for `p`, which a ray met after `distance`.
 * It does so only if `contact` is then found clear, so that light never crosses a wall, however thin. */
K_INLINE bool k_bounce_suits(const k_scene *scene, uint32_t index, const k_point *p, float distance, uint32_t seed,
                             k_ray *contact) {
    k_bounce_record record = scene->bounce_records[index];
    vec3 from = k_beside(p, 1.0f), apart = v3_sub(record.position, from);
    vec3 toward = v3_madd(apart, record.normal, record.lookout);
    k_ray ray = {from, v3_unit(toward), v3_length(toward), K_RAY_CONTACT, ~seed};
    *contact = ray;
    return (v3_dot(record.normal, p->normal) >= K_BOUNCE_LEAST_COSINE) &
           (v3_dot(apart, apart) <= squared(K_BOUNCE_ANGLE * distance)) & (v3_dot(toward, p->face_normal) > 0.0f);
}
