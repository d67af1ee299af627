/* Kiln's folder in the user's cache, for compiled kernels and the GPU's locks. */
#pragma once

#include "base/arena.h"

/* NULL when there is no such folder and none can be made; callers then do without. */
const char *user_cache_path(arena *memory, const char *name);
