/* Small recipes for tests. */
#pragma once

#include "recipe/recipe.h"
#include "support/testing.h"

/* Four lines, so that what follows begins on line 5. */
#define RECIPE_HEAD "scene = \"scene.gltf\"\napp = \"test\"\nanchors = [8, 12.5]\nsamples = 4\n"
#define ONE_VOLUME "\n[[volumes]]\nname = \"main\"\nmin = [0, 0, 0]\nmax = [1, 1, 1]\nspacing = 1\n"

/* Writes `text` as the folder's bake.toml and loads it. */
const recipe *recipe_of_text(const char *folder, const char *text, kiln_error *err);
/* The same for `body` between RECIPE_HEAD and ONE_VOLUME. */
const recipe *recipe_with(const char *folder, const char *body, kiln_error *err);

#define assert_vec3(value, x, y, z, tolerance) check_vec3(value, v3(x, y, z), tolerance, #value, __FILE__, __LINE__)
void check_vec3(vec3 value, vec3 expected, double tolerance, const char *text, const char *file, int line);
