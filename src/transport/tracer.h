/* The integrator on one device, holding one world. One thread calls it; it uses many. Every call polls the device's
 * callbacks, and may fail with KILN_CANCELLED. */
#pragma once

#include "device/device.h"
#include "kernel/job.h"
#include "scene/world.h"

typedef struct tracer tracer;

/* Borrows the device and the finished world until tracer_close(). */
tracer *tracer_open(device *d, const world *w, kiln_error *err);
void tracer_close(tracer *t);

/* Sets the light for the gathers that follow, and forgets the radiance cache and the guides. Copies what it needs. */
bool tracer_set_lighting(tracer *t, const lighting *light, kiln_error *err);
/* The same, but it costs nothing if the light's hashes are those of the last, as over many small jobs under one sky. */
bool tracer_renew_lighting(tracer *t, const lighting *light, kiln_error *err);

/* Optional, and worth many times the speed: works out the light after the first bounce once, for all the paths of
 * a bake, and learns where to guide their first bounce. `sources` is all of the bake's sources, or an even spread of
 * some tens of thousands of them, and `total_paths` is how many paths the bake means to trace. Neither may depend on
 * how the work is cut. */
bool tracer_build_cache(tracer *t, const k_job *job, const k_source *sources, size_t count, uint64_t total_paths,
                        kiln_error *err);

/* Writes k_job_floats() floats per source. A source's sums depend on it and the job alone, to the last bit. */
bool tracer_gather(tracer *t, const k_job *job, const k_source *sources, size_t count, float *sums, kiln_error *err);

/* What brings each layer's light to a like level, whatever its lamps' strength. */
const float *tracer_layer_weights(const tracer *t);

/* Needs no lighting. */
bool tracer_cast(tracer *t, const k_cast *rays, size_t count, k_cast_hit *hits, kiln_error *err);
