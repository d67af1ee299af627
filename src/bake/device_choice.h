/* Which device a bake asks for. */
#pragma once

#include "recipe/recipe.h"

/* `asked`, but "cpu" for "auto" when the CPU would finish the whole recipe before a GPU's driver had started. */
const char *device_choice(const recipe *r, const char *asked);
