/* The recipe that `kiln init` writes, as text. */
#pragma once

#include "init/reflections.h"
#include "init/units.h"
#include "scene/cameras.h"

typedef struct first_recipe {
    const char *model_name; /* relative to the scene folder */
    const world *scene;     /* of that model alone */
    fitted_frame frame;
    bool is_too_far; /* from the origin, for floats to tell its probes apart */
    fitted_lightmap lightmap;
    fitted_reflections reflections;
    lamp_units units;
} first_recipe;

/* NULL on failure. */
const char *init_recipe_text(const first_recipe *plan, arena *memory, kiln_error *err);
/* Whether a recipe can hold it as it is: UTF-8 without control characters or backslashes. */
bool init_can_write(const char *name);
