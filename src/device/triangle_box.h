/* Boxes about triangles and about pieces of them, for Embree's builder. */
#pragma once

#include "device/embree.h"
#include "kernel/scene.h"

typedef struct bvh_box {
    vec3 min, max;
} bvh_box;

/* It holds every ray that rounding could find inside the triangle. */
bvh_box triangle_box(const k_scene *scene, uint32_t triangle);

typedef struct triangle_cutter {
    const k_scene *scene;
    float small; /* a box no longer than this is just cut in two, without a look at its triangle */
} triangle_cutter;

/* The boxes of a triangle's two pieces, within the box that earlier cuts left it. */
void cut_triangle(const struct RTCBuildPrimitive *item, unsigned axis, float plane, struct RTCBounds *low,
                  struct RTCBounds *high, void *cutter);
