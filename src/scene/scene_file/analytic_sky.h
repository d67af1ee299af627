/* A clear sky whose brightness follows Preetham's distribution, without the sun's disc. */
#pragma once

#include "base/vec3.h"

typedef struct analytic_sky {
    vec3 toward_sun, ground, color, warmth;
    float a1, a2, a3, a4, a5; /* Perez's coefficients */
} analytic_sky;

/* `toward_sun` is a unit vector; `turbidity` runs from 1 to 10; `level` scales the whole sky. */
analytic_sky analytic_sky_make(vec3 toward_sun, float turbidity, vec3 ground_albedo, float level);
vec3 analytic_sky_radiance(const analytic_sky *sky, vec3 direction);
