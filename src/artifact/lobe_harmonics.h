/* The harmonics that a dense volume stores beside its lobes. */
#pragma once

#include "artifact/harmonics.h"
#include "artifact/probe_format.h"

/* `sum` holds the floats of a kiln_probe_harmonics, in their order. */
static inline irradiance_terms terms_of_harmonics(const probe_sum *sum, float scale) {
    irradiance_terms light = probe_sum_terms(sum);
#pragma GCC unroll 9
    for (int k = 0; k < TERMS; k++)
        light.terms[k] *= scale * (TERMS_PER_MOMENT[k] / HARMONIC_NORMS[k] * (k ? RANGE_STEPS * SHAPE_STEPS : 1));
    return light;
}

/* For an emitter layer, which is stored as lobes alone. Exact for one small lamp, and for even light. The results are
 * rounded to half floats, like stored ones. */
kiln_probe_harmonics harmonics_from_lobes(const kiln_probe_lobes *lobes);
