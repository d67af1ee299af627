/* Axis-aligned boxes. */
#pragma once

#include "base/vec3_array.h"

typedef struct box3 {
    vec3 min, max;
} box3;

static inline box3 box3_empty(void) { return (box3){v3_all(INFINITY), v3_all(-INFINITY)}; }
/* A point that is not a number is left out. */
static inline box3 box3_with(box3 box, vec3 p) { return (box3){v3_min(p, box.min), v3_max(p, box.max)}; }
static inline box3 box3_union(box3 a, box3 b) { return (box3){v3_min(a.min, b.min), v3_max(a.max, b.max)}; }
static inline vec3 box3_size(box3 box) { return v3_sub(box.max, box.min); }
static inline bool v3_finite(vec3 v) { return isfinite(v.x) && isfinite(v.y) && isfinite(v.z); }
