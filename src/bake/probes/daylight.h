/* How bright the day is. */
#pragma once

#include "scene/world.h"

/* Roughly, as R + G + B. */
float outdoor_irradiance(const lighting *light, const light_channel *channel);
