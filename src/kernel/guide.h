/* Guides: for groups of places, which way a diffuse bounce finds most light, as through a window or on a sunlit floor.
 */
#pragma once

#include "kernel/bounces.h"
#include "kernel/sky.h"

/* A guide's directions are about each point's own normal. */
K_INLINE basis k_guide_frame(vec3 tangent, vec3 normal) {
    vec3 across = v3_madd(tangent, normal, -v3_dot(tangent, normal));
    if (v3_dot(across, across) < 0.01f)
        return basis_about(normal);
    across = v3_unit(across);
    basis frame = {across, v3_cross(normal, across), normal};
    return frame;
}

/* Moves `u`, for k_sample_cosine() in `frame`, toward the light. Returns the weight that makes up for it. */
K_INLINE float k_follow_guide(const k_scene *scene, vec3 position, basis *frame, vec2 *u) {
    K_GLOBAL const k_guide *guide = &scene->guides[k_find_group(scene->guide_nodes, position, frame->normal)];
    if (!guide->helps)
        return 1.0f;
    *frame = k_guide_frame(guide->tangent, frame->normal);
    uint32_t sector = k_find_cell(guide->sectors, K_GUIDE_SIDE, &u->y);
    K_GLOBAL const float *rings = guide->rings[sector];
    uint32_t ring = k_find_cell(rings, K_GUIDE_SIDE, &u->x);
    *u = v2(minf(((float)ring + u->x) * (1.0f / K_GUIDE_SIDE), 0x1.fffffep-1f),
            ((float)sector + u->y) * (1.0f / K_GUIDE_SIDE));
    return 1.0f / (K_GUIDE_SIDE * K_GUIDE_SIDE * (guide->sectors[sector + 1] - guide->sectors[sector]) *
                   (rings[ring + 1] - rings[ring]));
}
