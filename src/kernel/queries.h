/* The one thing that the integrator asks of a device. All other rays it hands back for the device to trace. */
#pragma once

#include "kernel/scene.h"

/* The nearest triangle within reach that k_meets() does not find clear. */
K_INLINE bool k_closest(const k_scene *scene, const k_ray *ray, k_hit *hit);
