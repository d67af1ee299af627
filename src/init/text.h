/* The files that `kiln init` writes, as text. */
#pragma once

#include "init/fit.h"

#define CAMERA_SCENE_FILE "camera.scene.toml"

typedef struct first_recipe {
    const char *model_name; /* relative to the scene folder: UTF-8 without control characters or backslashes */
    fitted_grid grid;
    vantage reflection;
    double light_scale;       /* 0 for a model without lamps */
    const model_node *camera; /* or NULL */
    model_camera lens;
} first_recipe;

/* Each returns NULL on failure. */
const char *init_recipe_text(const first_recipe *plan, arena *memory, kiln_error *err);
const char *init_camera_text(const first_recipe *plan, arena *memory, kiln_error *err);
