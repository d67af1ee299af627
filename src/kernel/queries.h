/* The one thing that each device does in its own way. */
#pragma once

#include "kernel/scene.h"

/* The nearest triangle within reach that k_meets() does not find clear. */
K_INLINE bool k_closest(const k_scene *scene, const k_ray *ray, k_hit *hit);
/* The worst k_obstacle_kind within reach. */
K_INLINE uint32_t k_obstacle(const k_scene *scene, const k_ray *ray);
