/* Boxes along the axes. */
#pragma once

#include "base/vec3.h"

typedef struct godot_bounds {
    vec3 low, high;
} godot_bounds;

static inline godot_bounds bounds_none(void) { return (godot_bounds){v3_all(INFINITY), v3_all(-INFINITY)}; }
static inline vec3 bounds_size(godot_bounds b) { return v3_sub(b.high, b.low); }

static inline godot_bounds bounds_joined(godot_bounds a, godot_bounds b) {
    return (godot_bounds){v3_min(a.low, b.low), v3_max(a.high, b.high)};
}

static inline godot_bounds bounds_grown(godot_bounds b, float margin) {
    return (godot_bounds){v3_sub(b.low, v3_all(margin)), v3_add(b.high, v3_all(margin))};
}
