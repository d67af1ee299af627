/* One OpenCL device: its context, its compiled programs, and paced dispatches. */
#pragma once

#include "base/arena.h"
#include "device/opencl_api.h"
#include "device/pacer.h"

typedef struct opencl_program {
    char options[300];
    cl_program handle;
} opencl_program;

typedef struct opencl_device {
    arena memory;
    const kiln_callbacks *callbacks;
    cl_device_id id;
    kiln_device_info info;
    cl_context context;
    cl_command_queue queue;
    cl_uint compute_units;
    cl_ulong largest_buffer;
    bool specialises;      /* kernels are for just what the scene uses; a CPU's driver compiles too slowly for that */
    bool limits_registers; /* NVIDIA's compiler can, and more threads at once then gain more than spills lose */
    pacer pace;
    kiln_error failure; /* the latest of any backend, unless that was cancelled */
    opencl_program *programs;
    uint32_t program_count;
    /* Set by whoever starts the device in the background; it returns once `context` can be used. */
    bool (*wait_until_started)(void *owner, kiln_error *err);
    void *owner;
} opencl_device;

/* Makes the context and queue for `id`. Stop the device afterwards, on failure too. */
bool opencl_start(opencl_device *d, kiln_error *err);
void opencl_stop(opencl_device *d);

/* The integrator compiled with `options`, from memory, the user's cache or source. The device owns it. */
cl_program opencl_program_for(opencl_device *d, const char *options, kiln_error *err);

/* Runs items 0 to `count` and waits for them. The kernel's first two arguments take each dispatch's range.
 * Where a dispatch has more items than `most_threads`, the kernel must share out the rest itself.
 * `size` keeps this kernel's dispatch size between calls, and starts at 0.
 * It keeps the turn on the GPU: call pacer_end_turn() before any long work on the host. */
bool opencl_run(opencl_device *d, cl_kernel kernel, uint32_t count, uint32_t most_threads, uint32_t *size,
                kiln_error *err);
