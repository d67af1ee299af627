/* What the files of the device layer share about a tracer. */
#pragma once

#include "device/backend.h"
#include "device/tracer.h"

struct tracer {
    device *hardware;
    const world *source;
    digest light_key;
    packed_scene packed;
    arena lighting_memory, bounce_memory;
    backend *rays;
};

/* The backend for the device's choice; under "auto", the CPU's when the GPU cannot take the scene. */
backend *device_backend(device *d, const packed_scene *scene, kiln_error *err);
const kiln_callbacks *device_callbacks(const device *d);
/* NULL when work is not kept. */
const char *device_work_folder(const device *d);
void tracer_forget_bounces(tracer *t);
