/* A parallel loop whose steps allocate and may fail. */
#pragma once

#include "base/arena.h"

/* What comes from `keep` outlives the loop; `scratch` is released after the step. */
typedef bool each_step(void *context, uint32_t index, arena *keep, arena *scratch, kiln_error *err);

/* Reports the failure of the lowest index. Threads that run out of steps help with the loops, and the OpenMP tasks,
 * inside the steps of others. */
bool parallel_each(uint32_t count, each_step *step, void *context, arena *keep, kiln_error *err);
