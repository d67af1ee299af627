/* A few points on a part of a patch, to judge how finely to divide it. */
#pragma once

#include "renderman/shade/shading.h"

/* In camera space, and not displaced. */
typedef struct patch_probe {
    uint32_t side;
    vec3 points[SHAPE_MOST_PROBES];
    box3 bounds;
} patch_probe;

bool probe_patch(shading_worker *worker, const primitive *of, uint32_t patch, patch_window part, patch_probe *probe);
/* The length in pixels of the longest line along u, and along v. Unless `on_screen`, lengths are those
 * that the surface would have if it faced the camera. */
void probe_pixels(const patch_probe *probe, const camera_view *view, bool on_screen, float pixels[2]);
/* How many times larger the nearest part of the probe looks than the farthest. */
float probe_perspective(const patch_probe *probe, const camera_view *view);
