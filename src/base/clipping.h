/* Light that is too bright for its number format is dimmed as a whole, so that it keeps its hue. */
#pragma once

#include "base/half.h"

/* What brings values whose greatest size is `largest` within `limit`; 1 if they are. */
static inline float dimming_to(float largest, float limit) {
    return largest > limit && isfinite(largest) ? limit / largest : 1;
}

static inline vec3 dimmed_to(vec3 rgb, float limit) {
    return v3_scale(rgb, dimming_to(v3_largest(v3_abs(rgb)), limit));
}

static inline void halves_from_rgb(vec3 rgb, uint16_t halves[3]) {
    rgb = dimmed_to(rgb, HALF_MAX);
    halves[0] = half_from_float(rgb.x);
    halves[1] = half_from_float(rgb.y);
    halves[2] = half_from_float(rgb.z);
}

/* A sum of light, how much of it half floats lose, and the greatest value that they were to hold. */
typedef struct clipping {
    double light, lost, peak;
} clipping;

static inline void clipping_count(clipping *sum, float light, float largest) {
    sum->light += light;
    sum->lost += light * (1 - dimming_to(largest, HALF_MAX));
    sum->peak = MAX(sum->peak, largest);
}

static inline clipping clipping_sum(clipping a, clipping b) {
    return (clipping){a.light + b.light, a.lost + b.lost, MAX(a.peak, b.peak)};
}

static inline double clipping_share(clipping sum) { return sum.lost > 0 ? sum.lost / sum.light : 0; }

/* The one that loses the greater share, with the greater peak. */
static inline clipping clipping_worse(clipping a, clipping b) {
    clipping worse = clipping_share(b) > clipping_share(a) ? b : a;
    worse.peak = MAX(a.peak, b.peak);
    return worse;
}
