/* One Jacobi step of a fit: each sample pulls the corners of its zone toward what would mend its relative error, and
 * each probe moves by the weighted mean of its pulls. */
#pragma once

#include "bake/probes/adaptive/fit.h"

typedef struct even_pull {
    irradiance_terms toward;
    lanes4 weight;
} even_pull;

typedef struct side_pull {
    lanes4 toward, weight;
} side_pull;

/* The air pulls on all of a probe's light. Surfaces pull on that about the axes which they face, and each axis moves by
 * its own weight. So the dark side of a curtain, whose errors count for most, does not hold back the bright one. */
typedef struct pull {
    even_pull even;
    side_pull sides[6];
} pull;

/* The first two start from nothing, and leave each probe at the mean of the air around it. */
typedef enum step_kind { FIRST_STEP, MASK_STEP, LATER_STEP } step_kind;

/* `stride` is the share of its pull by which a later step moves a probe. */
void take_step(const fitting *f, step_kind step, float stride);
