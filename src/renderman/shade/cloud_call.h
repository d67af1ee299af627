/* What bake3d() and texture3d() share: a position, a normal and options become places in the cloud's space. */
#pragma once

#include "renderman/shade/shading.h"

#define CLOUD_OPTIONS "coordsystem radius radiusscale interpolate"

typedef struct cloud_places {
    float p[3][SL_MOST_POINTS], n[3][SL_MOST_POINTS];
    float radius[SL_MOST_POINTS], scale[SL_MOST_POINTS]; /* the radius is not yet scaled */
} cloud_places;

/* The position is argument `first`, and the normal and options follow. */
bool cloud_places_of(const sl_call *call, uint32_t first, cloud_places *places);
