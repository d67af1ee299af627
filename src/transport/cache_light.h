/* Lighting the entries of the radiance cache, in passes that double in length. The first pass follows whole paths and
 * later ones end on the entries, so every pass holds all bounces and all of them can be averaged. */
#pragma once

#include "transport/cache_tree.h"
#include "transport/tracer_state.h"

/* `job.sample_count` is a power of two. Turns the cache on in the tracer. */
bool cache_light_entries(tracer *t, k_job job, const landing *entries, uint32_t count, kiln_error *err);

/* How much two short gathers at one place disagree, in the worst channel: the mean square of their difference over
 * their sum, from 0 under an even sky to 1 where few rays find any light. */
bool cache_light_unevenness(tracer *t, k_job job, const landing *places, uint32_t count, double *unevenness,
                            kiln_error *err);
