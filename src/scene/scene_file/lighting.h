/* A scene file's sun and sky at each anchor. */
#pragma once

#include "recipe/scene_file/scene_file.h"
#include "scene/world.h"

typedef struct scene_file_sunlight {
    vec3 direction, color;
    float intensity;
    float ambient; /* the level of an analytic sky that gives none */
} scene_file_sunlight;

scene_file_sunlight scene_file_sun_at(const scene_file_sun *sun, float hour);

/* One channel per hour. */
bool scene_file_lighting(const scene_file *s, const float *hours, uint32_t count, arena *memory, lighting *light,
                         kiln_error *err);
