/* The integrator on one device, holding one world. One thread calls it; it uses many. */
#pragma once

#include "kernel/job.h"
#include "scene/world.h"

#include <kiln/bake.h>

/* The integrator's text. An artifact's key takes it in, since it decides the light. */
extern const char kernel_source[];

typedef struct device device;
typedef struct tracer tracer;

/* `choice` is "auto", "cpu", "gpu" or a number from kiln_list_devices(). A GPU starts in the background.
 * `likely_paths` decides how much is worth spending on getting ready. */
device *device_open(const char *choice, double likely_paths, const kiln_callbacks *callbacks, kiln_error *err);
void device_close(device *d);
/* Lets long work on shared bounces save its progress in `folder`, which is borrowed, and resume from it. */
void device_keep_work_in(device *d, const char *folder);
bool device_is_gpu(const device *d);
/* Fills in the device's name and the GPU's times. */
void device_summarise(const device *d, kiln_bake_summary *summary);

/* Borrows the device and the finished world until tracer_close(). */
tracer *tracer_open(device *d, const world *w, kiln_error *err);
void tracer_close(tracer *t);

/* Sets the light for the gathers that follow, and forgets shared bounces. Copies what it needs. */
bool tracer_set_lighting(tracer *t, const lighting *light, kiln_error *err);

/* Optional, and worth many times the speed: works out the light after the first bounce once, for all the paths of
 * a bake, and learns where to guide their first bounce. `sources` is all of the bake's sources, or an even spread of
 * some tens of thousands of them, and `total_paths` is how many paths the bake means to trace. Neither may depend on
 * how the work is cut. */
bool tracer_share_bounces(tracer *t, const k_job *job, const k_source *sources, size_t count, uint64_t total_paths,
                          kiln_error *err);

/* Writes k_sum_floats() floats per source. A source's sums depend on it and the job alone, to the last bit. */
bool tracer_gather(tracer *t, const k_job *job, const k_source *sources, size_t count, float *sums, kiln_error *err);

/* Needs no lighting. */
bool tracer_cast(tracer *t, const k_cast *rays, size_t count, k_cast_hit *hits, kiln_error *err);
