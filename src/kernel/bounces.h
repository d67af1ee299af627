/* Shared bounces: records on surfaces that hold what a diffuse bounce from there brings back on average. */
#pragma once

#include "kernel/point.h"
#include "kernel/queries.h"

/* A record may stand in for a point when, seen from the ray's origin, the two are closer than this many radians. */
#define K_BOUNCE_ANGLE 0.25f
#define K_BOUNCE_LEAST_COSINE 0.8f

/* The record that may stand in for `p`, which a ray met after `distance`; or K_NONE, and the path goes on. */
K_INLINE uint32_t k_find_bounce(const k_scene *scene, const k_point *p, float distance, uint32_t seed) {
    uint32_t at = 0;
    k_bounce_node node = scene->bounce_nodes[0];
    while ((node.link & 7u) != K_BOUNCE_LEAF) {
        uint32_t axis = node.link & 7u;
        float value = axis < 3 ? v3_axis(p->position, axis) : v3_axis(p->normal, axis - 3);
        at = value < node.split ? at + 1 : node.link >> 3;
        node = scene->bounce_nodes[at];
    }
    k_bounce_record record = scene->bounce_records[node.link >> 3];
    vec3 from = k_beside(p, 1.0f), apart = v3_sub(record.position, from);
    if (v3_dot(record.normal, p->normal) < K_BOUNCE_LEAST_COSINE ||
        v3_dot(apart, apart) > squared(K_BOUNCE_ANGLE * distance))
        return K_NONE;
    /* The point must see the record's lookout, so that light never crosses a wall, however thin. */
    vec3 toward = v3_madd(apart, record.normal, record.lookout);
    k_ray ray = {from, v3_unit(toward), v3_length(toward), K_RAY_CONTACT, seed};
    return v3_dot(toward, p->face_normal) > 0.0f && k_obstacle(scene, &ray) == K_CLEAR ? node.link >> 3 : K_NONE;
}
