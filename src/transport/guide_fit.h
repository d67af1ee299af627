/* One guide, from the trial rays of its group of places. */
#pragma once

#include "kernel/scene.h"

enum { GUIDE_BINS = K_GUIDE_SIDE * K_GUIDE_SIDE };

/* By bin: how many rays went there, and the sum of their squared light, relative to the mean of all bins. */
typedef struct guide_tally {
    float counts[GUIDE_BINS], powers[GUIDE_BINS];
} guide_tally;

/* The bin of a direction from a point with this normal. The guide needs only its tangent. */
uint32_t guide_bin(const k_guide *guide, vec3 normal, vec3 direction);

/* Fills in a zeroed guide from two independent tallies, unless it would not help. */
void guide_fit(const guide_tally halves[2], k_guide *guide);
