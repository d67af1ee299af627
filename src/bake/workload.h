/* How much tracing a recipe asks for, before any scene is read. */
#pragma once

#include "recipe/recipe.h"

/* Roughly; infinite where only the scene can tell. */
double likely_paths(const recipe *r);
