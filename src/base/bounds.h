/* Boxes along the axes. */
#pragma once

#include "base/vec3.h"

typedef struct bounds {
    vec3 min, max;
} bounds;

static inline bounds bounds_none(void) { return (bounds){v3_all(INFINITY), v3_all(-INFINITY)}; }
static inline vec3 bounds_size(bounds b) { return v3_sub(b.max, b.min); }
static inline bounds bounds_join(bounds a, bounds b) { return (bounds){v3_min(a.min, b.min), v3_max(a.max, b.max)}; }

static inline bounds bounds_grown(bounds b, float margin) {
    return (bounds){v3_sub(b.min, v3_all(margin)), v3_add(b.max, v3_all(margin))};
}
static inline bounds bounds_around(vec3 point, float margin) { return bounds_grown((bounds){point, point}, margin); }

static inline bool bounds_meet(const bounds *a, const bounds *b) {
    return (a->min.x <= b->max.x) & (a->min.y <= b->max.y) & (a->min.z <= b->max.z) & (b->min.x <= a->max.x) &
           (b->min.y <= a->max.y) & (b->min.z <= a->max.z);
}
