/* Learning the guides of kernel/guide.h from trial rays. */
#pragma once

#include "transport/cache_tree.h"
#include "transport/tracer_state.h"

/* How many of the places where a bake's paths first scatter are wanted; 0 when guiding would not pay. */
uint32_t guide_places_wanted(const k_job *job, uint64_t total_paths, uint32_t channels);

/* `trial` is the job that lit the entries. Turns guiding on in the tracer, if it helps. */
bool guides_learn(tracer *t, k_job trial, const landing *places, uint32_t count, kiln_error *err);
