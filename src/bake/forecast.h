/* For a caller that has the bake done elsewhere. */
#pragma once

#include "base/arena.h"

#include <kiln/bake.h>

typedef struct bake_forecast {
    const char *out;
    bool has_work;
} bake_forecast;

/* Refuses what kiln_bake() would refuse at its start, and changes no artifact. */
bool forecast_bake(const kiln_bake_desc *desc, arena *memory, bake_forecast *forecast, kiln_error *err);
