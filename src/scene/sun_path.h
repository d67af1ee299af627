/* Where a recipe's sun stands and how it shines, at any hour. A bake's index keeps this, so that it outlives the
 * recipe. */
#pragma once

#include "recipe/recipe.h"
#include "scene/daylight.h"

struct json_t;

typedef struct sun_path {
    float day, latitude, heading, reference_hour;
    sun_table sun;
    clock_table clock;
} sun_path;

typedef struct sunlight {
    vec3 direction;  /* unit, toward the sun */
    vec3 irradiance; /* on a surface that faces it */
    daylight day;
    vec3 clock_shade; /* white unless the sun follows a clock */
} sunlight;

sun_path sun_path_of(const recipe *r);
daylight_place sun_path_place(const sun_path *path);
sunlight sun_at(const sun_path *path, float hour);

/* Under the recipe's own keys. NULL when memory runs out. */
struct json_t *sun_path_json(const sun_path *path);
/* False for JSON of any other shape. */
bool sun_path_read(const struct json_t *json, sun_path *path);
