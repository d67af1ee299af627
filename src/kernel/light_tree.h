/* Choosing one of many emissive triangles and lamps, by what each is likely to give a receiver. */
#pragma once

#include "kernel/scene.h"

/* A receiver with a zero normal takes light from all sides. */
typedef struct k_receiver {
    vec3 position, normal;
} k_receiver;

K_INLINE float k_light_promise(K_GLOBAL const k_light_node *node, k_receiver at) {
    vec3 toward = v3_sub(node->centre, at.position);
    float distance_squared = maxf(v3_dot(toward, toward), maxf(squared(node->radius), 1e-20f));
    float facing = 1.0f;
    if (v3_dot(at.normal, at.normal) > 0.0f)
        facing = saturate((v3_dot(at.normal, toward) + node->radius) / sqrtf(distance_squared));
    return node->power * facing / distance_squared;
}

K_INLINE float k_first_child_chance(const k_scene *scene, uint32_t first, k_receiver at) {
    float a = k_light_promise(&scene->light_nodes[first], at), b = k_light_promise(&scene->light_nodes[first + 1], at);
    return a + b > 0.0f ? saturate(a / (a + b)) : 0.5f;
}

/* Returns a leaf, and leaves in `rest` what is left of it to place a point there, so that both are stratified together.
 */
K_INLINE K_GLOBAL const k_light_node *k_choose_light(const k_scene *scene, k_receiver at, float *rest, float *chance) {
    float u = *rest;
    K_GLOBAL const k_light_node *node = scene->light_nodes;
    *chance = 1.0f;
    while (node->link == K_LIGHT_BRANCH) {
        float first = k_first_child_chance(scene, node->index, at);
        bool second = u >= first;
        float taken = second ? 1.0f - first : first;
        u = minf((second ? u - first : u) / taken, 0x1.fffffep-1f);
        *chance *= taken;
        node = &scene->light_nodes[node->index + (second ? 1 : 0)];
    }
    *rest = u;
    return node;
}

K_INLINE K_GLOBAL const k_light_node *k_follow_trail(const k_scene *scene, k_receiver at, uint32_t trail,
                                                     float *chance) {
    K_GLOBAL const k_light_node *node = scene->light_nodes;
    *chance = 1.0f;
    for (; node->link == K_LIGHT_BRANCH; trail >>= 1) {
        float first = k_first_child_chance(scene, node->index, at);
        *chance *= trail & 1u ? 1.0f - first : first;
        node = &scene->light_nodes[node->index + (trail & 1u)];
    }
    return node;
}

/* 1 - cos of the half angle that a globe fills; 0 from inside it, where bounces alone find it. */
K_INLINE float k_globe_spread(K_GLOBAL const k_light_node *globe, vec3 from) {
    vec3 toward = v3_sub(globe->centre, from);
    float distance_squared = v3_dot(toward, toward), sine_squared = squared(globe->inner_radius) / distance_squared;
    return distance_squared > squared(1.01f * globe->radius) ? sine_squared / (1.0f + sqrtf(1.0f - sine_squared))
                                                             : 0.0f;
}
