/* A scene file's sun and sky at each anchor. */
#pragma once

#include "recipe/stage/stage.h"
#include "scene/world.h"

typedef struct stage_sunlight {
    vec3 direction, color;
    float intensity;
    float ambient; /* the level of an analytic sky that gives none */
} stage_sunlight;

stage_sunlight stage_sun_at(const stage_sun *sun, float hour);

/* One channel per hour. */
bool stage_lighting(const stage *s, const float *hours, uint32_t count, arena *memory, lighting *light,
                    kiln_error *err);
