/* Lights without a surface. */
#pragma once

#include "base/vec3.h"

enum k_lamp_kind { K_LAMP_POINT, K_LAMP_DIRECTIONAL };

typedef struct k_lamp {
    uint32_t kind, casts_shadow;
    vec3 position;
    vec3 direction;             /* unit, the way the light travels; for cones and directional lamps */
    vec3 intensity;             /* irradiance at 1 m, or anywhere for a directional lamp */
    float radius;               /* softens shadows, and caps the light close by */
    float range;                /* the light fades by 1 - (d / range)^4; 0 for no end */
    uint32_t squares_fade;      /* as a scene file's light does, and a glTF's does not */
    float cos_inner, cos_outer; /* a spot's cone; both -1 for light all around */
} k_lamp;
