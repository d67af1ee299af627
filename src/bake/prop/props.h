/* The prop baker's part of kiln_check(). */
#pragma once

#include "bake/bakers.h"

/* Loads every prop, and bakes none. */
bool check_props(bake_run *run, kiln_error *err);
