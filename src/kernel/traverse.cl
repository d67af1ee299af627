/* Watertight rays through kernel/hierarchy.h. */
#pragma once

#include "kernel/hierarchy.h"
#include "kernel/queries.h"

#define K_LINK_DONE 0xffffffffu
#define K_LINK_LEAVE_INSTANCE 0xfffffffeu

#if defined(K_FIXED_FEATURES) && !K_FIXED_INSTANCES
#define K_STACK_SIZE (K_DEEPEST_TREE + 4)
#else
#define K_STACK_SIZE (2 * K_DEEPEST_TREE + 8)
#endif

#define K_MISSED 0x7fffffff

/* Threads run in lockstep. If each went on until it reached a leaf, most would stand waiting for the last. */
#define K_BRANCHES_PER_TRIANGLE 4

/* A ray in the space being walked, with what its box and triangle tests need. */
typedef struct k_walker {
    float3 origin, direction, inverse, shift;
    float3 across[2]; /* give a point's place as seen along the ray */
} k_walker;

K_INLINE k_walker k_walker_for(vec3 origin, vec3 direction) {
    k_walker w;
    w.origin = (float3)(origin.x, origin.y, origin.z);
    w.direction = (float3)(direction.x, direction.y, direction.z);
    float3 size = fabs(w.direction);
    w.inverse = 1.0f / copysign(fmax(size, K_LEAST_SLOPE), w.direction);
    w.shift = -w.origin * w.inverse;
    bool along_x = size.x > size.y && size.x > size.z, along_y = !along_x && size.y > size.z;
    float3 shear = -w.direction * (along_x ? w.inverse.x : along_y ? w.inverse.y : w.inverse.z);
    w.across[0] = along_x ? (float3)(shear.y, 1, 0) : along_y ? (float3)(0, shear.z, 1) : (float3)(1, 0, shear.x);
    w.across[1] = along_x ? (float3)(shear.z, 0, 1) : along_y ? (float3)(1, shear.x, 0) : (float3)(0, 1, shear.y);
    return w;
}

/* The box with the least rank is entered first, and one that is missed has K_MISSED. A shadow ray starts with the
 * farthest, since a roof blocks more rays than a chair does. */
K_INLINE int k_rank_box(const k_walker *w, float3 middle, float3 half_size, float reach, const bool any) {
    float3 level = fma(middle, w->inverse, w->shift);
    int3 near = as_int3(fma(-half_size, fabs(w->inverse), level)),
         far = as_int3(fma(half_size, fabs(w->inverse), level));
    int enter = max(max(max(near.x, near.y), near.z), 0), leave = min(min(min(far.x, far.y), far.z), as_int(reach));
    return enter - K_DISTANCE_SLACK > leave ? K_MISSED : any ? -leave : enter;
}

K_INLINE float2 k_flatten(const k_walker *w, float3 p) {
    return (float2)(fma(w->across[0].x, p.x, fma(w->across[0].y, p.y, w->across[0].z * p.z)),
                    fma(w->across[1].x, p.x, fma(w->across[1].y, p.y, w->across[1].z * p.z)));
}

/* Every corner is sheared into the ray's frame on its own, and each edge is judged by comparing two products, which
 * no compiler can fuse. So the two triangles at an edge always agree on which side of it the ray passes. */
K_INLINE bool k_cross_triangle(const k_walker *w, float3 a, float3 b, float3 c, float *distance, vec3 *weights) {
    float2 pa = k_flatten(w, a - w->origin), pb = k_flatten(w, b - w->origin), pc = k_flatten(w, c - w->origin);
    float3 left = (float3)(pb.x, pc.x, pa.x) * (float3)(pc.y, pa.y, pb.y),
           right = (float3)(pb.y, pc.y, pa.y) * (float3)(pc.x, pa.x, pb.x);
    if (((left.x < right.x) | (left.y < right.y) | (left.z < right.z)) ==
        ((left.x > right.x) | (left.y > right.y) | (left.z > right.z)))
        return false;
    float3 sizes = fabs(left - right), normal = cross(b - a, c - a);
    *weights = v3(sizes.x, sizes.y, sizes.z);
    *distance = dot(a - w->origin, normal) / dot(w->direction, normal);
    return *distance > 0.0f;
}

/* How far a ray has got. Its stack is kept apart, so that the rest can stay in registers. */
typedef struct k_walk {
    k_walker walker;
    k_finding found;
    uint32_t link, depth, instance;
} k_walk;

K_INLINE k_walk k_start_walk(const k_ray *ray, uint32_t *stack) {
    k_walk walk = {k_walker_for(ray->origin, ray->direction), k_nothing_within(ray->reach), 0, 1, K_NONE};
    stack[0] = K_LINK_DONE;
    return walk;
}

K_INLINE void k_open_branch(const k_scene *scene, const bool any, k_walk *walk, uint32_t *stack) {
    K_GLOBAL const float4 *node = (K_GLOBAL const float4 *)scene->hierarchy + 3 * (size_t)walk->link;
    float4 a = node[0], b = node[1];
    uint3 halves = as_uint4(node[2]).xyz;
    float reach = walk->found.nearest.distance;
    int first = k_rank_box(&walk->walker, a.xyz, as_float3(halves), reach, any),
        second = k_rank_box(&walk->walker, (float3)(a.w, b.xy), as_float3(halves << 16), reach, any);
    walk->link = as_uint(second < first ? b.w : b.z);
    if (max(first, second) != K_MISSED)
        stack[walk->depth++] = as_uint(second < first ? b.z : b.w);
    if (min(first, second) == K_MISSED)
        walk->link = stack[--walk->depth];
}

K_INLINE void k_try_triangle(const k_scene *scene, const k_ray *ray, const bool any, k_walk *walk, uint32_t *stack) {
    K_GLOBAL const float4 *leaf = (K_GLOBAL const float4 *)scene->leaves + 3 * (size_t)(walk->link++ - K_LINK_LEAF);
    float4 a = leaf[0], b = leaf[1], c = leaf[2];
    float distance;
    vec3 weights;
    if (k_cross_triangle(&walk->walker, a.xyz, b.xyz, c.xyz, &distance, &weights) &&
        distance <= walk->found.nearest.distance)
        k_cross(scene, ray, any, as_uint(a.w), walk->instance, distance, weights, &walk->found);
    if (any && walk->found.worst == K_BLOCKED)
        walk->link = K_LINK_DONE;
    else if (as_uint(b.w))
        walk->link = stack[--walk->depth];
}

K_INLINE void k_change_space(const k_scene *scene, const k_ray *ray, k_walk *walk, uint32_t *stack) {
    vec3 origin = ray->origin, direction = ray->direction;
    walk->instance = walk->link == K_LINK_LEAVE_INSTANCE ? K_NONE : walk->link & K_LINK_NUMBER;
    if (walk->instance != K_NONE) {
        K_GLOBAL const k_instance *placed = &scene->instances[walk->instance];
        origin = k_move(placed->to_local, origin);
        direction = k_turn(placed->to_local, direction);
        stack[walk->depth++] = K_LINK_LEAVE_INSTANCE;
        stack[walk->depth++] = K_FIRST_MESH_NODE + placed->mesh;
    }
    walk->walker = k_walker_for(origin, direction);
    walk->link = stack[--walk->depth];
}

/* A few branches and a triangle; nothing once the link is K_LINK_DONE. With `any`, the walk finds the worst obstacle
 * and stops at the first that blocks. Without, it finds the nearest. */
K_INLINE void k_stride(const k_scene *scene, const k_ray *ray, const bool any, k_walk *walk, uint32_t *stack) {
#pragma unroll 1
    for (int step = 0; step < K_BRANCHES_PER_TRIANGLE && walk->link < K_LINK_LEAF; step++)
        k_open_branch(scene, any, walk, stack);
    if (walk->link >= K_LINK_LEAF && walk->link < K_LINK_INSTANCE)
        k_try_triangle(scene, ray, any, walk, stack);
    else if (K_USES(scene, K_USES_INSTANCES) && walk->link >= K_LINK_INSTANCE && walk->link != K_LINK_DONE)
        k_change_space(scene, ray, walk, stack);
}

K_INLINE k_finding k_walk_to_end(const k_scene *scene, const k_ray *ray, const bool any) {
    uint32_t stack[K_STACK_SIZE];
    k_walk walk = k_start_walk(ray, stack);
    while (walk.link != K_LINK_DONE)
        k_stride(scene, ray, any, &walk, stack);
    return walk.found;
}

K_INLINE bool k_closest(const k_scene *scene, const k_ray *ray, k_hit *hit) {
    *hit = k_walk_to_end(scene, ray, false).nearest;
    return hit->triangle != K_NONE;
}

/* The worst k_obstacle_kind within reach. */
K_INLINE uint32_t k_obstacle(const k_scene *scene, const k_ray *ray) { return k_walk_to_end(scene, ray, true).worst; }
