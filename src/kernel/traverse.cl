/* Watertight rays through kernel/hierarchy.h. */
#pragma once

#include "kernel/hierarchy.h"
#include "kernel/point.h"
#include "kernel/queries.h"

#define K_LINK_DONE 0xffffffffu
#define K_LINK_LEAVE_INSTANCE 0xfffffffeu

#if defined(K_FIXED_FEATURES) && !K_FIXED_INSTANCES
#define K_STACK_SIZE (K_DEEPEST_TREE + 4)
#else
#define K_STACK_SIZE (2 * K_DEEPEST_TREE + 8)
#endif

/* A ray in the space being walked, with what its box and triangle tests need. */
typedef struct k_walker {
    float3 origin, direction, inverse, low_shift, high_shift;
} k_walker;

K_INLINE k_walker k_walker_for(vec3 origin, vec3 direction) {
    k_walker w;
    w.origin = (float3)(origin.x, origin.y, origin.z);
    w.direction = (float3)(direction.x, direction.y, direction.z);
    w.inverse = 1.0f / copysign(fmax(fabs(w.direction), 1e-20f), w.direction);
    float3 slack = fabs(w.origin) * 0x1p-21f + 1e-15f; /* boxes grow by what the fused form of the test can lose */
    w.low_shift = -(w.origin + slack) * w.inverse;
    w.high_shift = -(w.origin - slack) * w.inverse;
    return w;
}

/* Where the ray enters the box, or INFINITY. */
K_INLINE float k_enter_box(const k_walker *w, float4 xy, float2 z, float reach) {
    float3 a = fma((float3)(xy.xz, z.x), w->inverse, w->low_shift),
           b = fma((float3)(xy.yw, z.y), w->inverse, w->high_shift);
    float3 near = fmin(a, b), far = fmax(a, b);
    float enter = fmax(fmax(near.x, near.y), fmax(near.z, 0.0f)), leave = fmin(fmin(far.x, far.y), fmin(far.z, reach));
    return enter <= leave * 1.000002f ? enter : INFINITY;
}

/* Turns the axes so that z is the one along which the ray runs fastest. */
K_INLINE float3 k_along(float3 v, int fastest) { return fastest == 0 ? v.yzx : fastest == 1 ? v.zxy : v; }

/* Every corner is sheared into the ray's frame on its own, and each edge is judged by comparing two products, which
 * no compiler can fuse. So the two triangles at an edge always agree on which side of it the ray passes. */
K_INLINE bool k_cross_triangle(const k_walker *w, float3 a, float3 b, float3 c, k_hit *hit) {
    float3 size = fabs(w->direction);
    int fastest = size.x > size.y && size.x > size.z ? 0 : size.y > size.z ? 1 : 2;
    float2 shear = -k_along(w->direction, fastest).xy * k_along(w->inverse, fastest).z;
    float3 ra = k_along(a - w->origin, fastest), rb = k_along(b - w->origin, fastest),
           rc = k_along(c - w->origin, fastest);
    float2 pa = fma(shear, ra.zz, ra.xy), pb = fma(shear, rb.zz, rb.xy), pc = fma(shear, rc.zz, rc.xy);
    float3 left = (float3)(pb.x, pc.x, pa.x) * (float3)(pc.y, pa.y, pb.y),
           right = (float3)(pb.y, pc.y, pa.y) * (float3)(pc.x, pa.x, pb.x);
    if ((left.x < right.x || left.y < right.y || left.z < right.z) &&
        (left.x > right.x || left.y > right.y || left.z > right.z))
        return false;
    float3 weights = fabs(left - right), ab = b - a, bc = c - b, ca = a - c;
    float total = weights.x + weights.y + weights.z, long_ab = dot(ab, ab), long_bc = dot(bc, bc),
          long_ca = dot(ca, ca);
    /* Leaving out the longest edge keeps a sliver's normal accurate. */
    bool drop_ab = long_ab > long_bc && long_ab > long_ca, drop_ca = !drop_ab && long_ca > long_bc;
    float3 normal = cross(drop_ab ? bc : ab, drop_ca ? bc : ca);
    hit->distance = dot(a - w->origin, normal) / dot(w->direction, normal);
    hit->u = weights.y / total;
    hit->v = weights.z / total;
    return total > 0.0f && hit->distance > 0.0f && hit->distance < INFINITY;
}

/* With `any`, returns the worst obstacle and stops at the first that blocks. Without, finds the nearest. */
K_INLINE uint32_t k_walk(const k_scene *scene, const k_ray *ray, const bool any, k_hit *best) {
    K_GLOBAL const float4 *nodes = (K_GLOBAL const float4 *)scene->hierarchy,
                          *leaves = (K_GLOBAL const float4 *)scene->leaves;
    uint32_t stack[K_STACK_SIZE], depth = 1, link = 0, instance = K_NONE, worst = K_CLEAR;
    k_walker w = k_walker_for(ray->origin, ray->direction);
    stack[0] = K_LINK_DONE;
    best->distance = fmin(ray->reach, 1e37f);
    best->triangle = best->instance = K_NONE;
    for (;; link = stack[--depth]) {
        while (link < K_LINK_LEAF) {
            K_GLOBAL const float4 *node = nodes + 4 * (size_t)link;
            float4 z = node[2];
            uint2 children = as_uint4(node[3]).xy;
            float first = k_enter_box(&w, node[0], z.xy, best->distance),
                  second = k_enter_box(&w, node[1], z.zw, best->distance);
            link = second < first ? children.y : children.x;
            if (fmax(first, second) < INFINITY)
                stack[depth++] = second < first ? children.x : children.y;
            else if (fmin(first, second) == INFINITY)
                link = stack[--depth];
        }
        if (link == K_LINK_DONE)
            return worst;
        if (K_USES(scene, K_USES_INSTANCES) && link >= K_LINK_INSTANCE) {
            vec3 origin = ray->origin, direction = ray->direction;
            instance = link == K_LINK_LEAVE_INSTANCE ? K_NONE : link & K_LINK_NUMBER;
            if (instance != K_NONE) {
                K_GLOBAL const k_instance *placed = &scene->instances[instance];
                origin = k_move(placed->to_local, origin);
                direction = k_turn(placed->to_local, direction);
                stack[depth++] = K_LINK_LEAVE_INSTANCE;
                stack[depth++] = K_FIRST_MESH_NODE + placed->mesh;
            }
            w = k_walker_for(origin, direction);
            continue;
        }
        uint32_t flags;
        K_GLOBAL const float4 *leaf = leaves + 3 * (size_t)(link & K_LINK_NUMBER);
        do {
            float4 a = leaf[0], b = leaf[1], c = leaf[2];
            k_hit hit = {0.0f, 0.0f, 0.0f, as_uint(a.w), instance};
            leaf += 3;
            flags = as_uint(b.w);
            if (!k_cross_triangle(&w, a.xyz, b.xyz, c.xyz, &hit) || hit.distance > best->distance)
                continue;
            /* A tie goes by number, so that the answer does not depend on the tree's shape. */
            if (!any && hit.distance == best->distance &&
                (hit.triangle != best->triangle ? hit.triangle > best->triangle : hit.instance >= best->instance))
                continue;
            uint32_t obstacle =
                K_USES(scene, K_USES_FILTERS) && flags & K_LEAF_FILTERED ? k_meets(scene, ray, hit) : K_BLOCKED;
            worst = max(worst, obstacle);
            if (any && obstacle == K_BLOCKED)
                return K_BLOCKED;
            if (!any && obstacle != K_CLEAR)
                *best = hit;
        } while (!(flags & K_LEAF_LAST));
    }
}

K_INLINE bool k_closest(const k_scene *scene, const k_ray *ray, k_hit *hit) {
    return k_walk(scene, ray, false, hit) != K_CLEAR;
}

K_INLINE uint32_t k_obstacle(const k_scene *scene, const k_ray *ray) {
    k_hit unused;
    return k_walk(scene, ray, true, &unused);
}
