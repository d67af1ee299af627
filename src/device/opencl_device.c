#include "device/opencl_device.h"

#include "base/hash.h"
#include "base/poller.h"
#include "base/sealed_file.h"
#include "base/vec3.h"
#include "device/device.h"
#include "device/user_cache.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { GROUP_SIZE = 64 };

bool opencl_start(opencl_device *d, kiln_error *err) {
    cl_int code;
    d->context = clCreateContext(NULL, 1, &d->id, NULL, NULL, &code);
    if (d->context)
        d->queue = clCreateCommandQueue(d->context, d->id, CL_QUEUE_PROFILING_ENABLE, &code);
    clGetDeviceInfo(d->id, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof d->compute_units, &d->compute_units, NULL);
    clGetDeviceInfo(d->id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof d->largest_buffer, &d->largest_buffer, NULL);
    if (!opencl_check(code, "start the OpenCL device", err))
        return false;
    d->specialises = d->info.is_gpu;
    char extensions[8192] = "";
    clGetDeviceInfo(d->id, CL_DEVICE_EXTENSIONS, sizeof extensions - 1, extensions, NULL);
    d->limits_registers = strstr(extensions, "cl_nv_compiler_options") != NULL;
    /* Twin cards have one name, and a home folder may serve many machines. */
    cl_device_id ids[MOST_OPENCL_DEVICES];
    uint32_t count = opencl_find_devices(true, ids), place = 0;
    while (place < count && ids[place] != d->id)
        place++;
    char host[256] = "", identity[512];
    gethostname(host, sizeof host - 1);
    snprintf(identity, sizeof identity, "%s %s %u", host, d->info.name, place);
    d->pace = pacer_open(d->info.is_gpu ? identity : NULL);
    return true;
}

void opencl_stop(opencl_device *d) {
    for (uint32_t i = 0; i < d->program_count; i++)
        clReleaseProgram(d->programs[i].handle);
    if (d->queue) {
        pacer_close(&d->pace);
        clReleaseCommandQueue(d->queue);
    }
    if (d->context)
        clReleaseContext(d->context);
    arena_release(&d->memory);
}

static const char *binary_path(const opencl_device *d, const char *options, arena *scratch) {
    char driver[256] = "";
    clGetDeviceInfo(d->id, CL_DRIVER_VERSION, sizeof driver, driver, NULL);
    hasher h = hasher_start();
    const char *inputs[] = {kernel_source, options, d->info.name, d->info.platform, driver};
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        hash_text(&h, inputs[i]);
    const char *name = arena_format(scratch, NULL, "%.32s.kernel", hasher_finish(&h).hex);
    return name ? user_cache_path(scratch, name) : NULL;
}

static cl_program load_binary(const opencl_device *d, const char *path, const char *options, arena *scratch) {
    byte_span binary;
    if (!sealed_read(scratch, path, &binary))
        return NULL;
    cl_program program = clCreateProgramWithBinary(d->context, 1, &d->id, &binary.size, &binary.data, NULL, NULL);
    if (program && clBuildProgram(program, 1, &d->id, options, NULL, NULL) != CL_SUCCESS) {
        clReleaseProgram(program);
        return NULL;
    }
    return program;
}

static void save_binary(cl_program program, const char *path, arena *scratch) {
    size_t size = 0;
    clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    unsigned char *binary = arena_alloc(scratch, size, 1, NULL);
    if (size && binary && clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL) == CL_SUCCESS)
        sealed_write(path, binary, size, NULL);
}

static cl_program compile(const opencl_device *d, const char *options, arena *scratch, kiln_error *err) {
    const char *source = kernel_source;
    cl_int code;
    cl_program program = clCreateProgramWithSource(d->context, 1, &source, NULL, &code);
    if (!opencl_check(code, "load the kernel", err))
        return NULL;
    if (clBuildProgram(program, 1, &d->id, options, NULL, NULL) == CL_SUCCESS)
        return program;
    size_t size = 0;
    clGetProgramBuildInfo(program, d->id, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = arena_alloc(scratch, size + 1, 1, NULL);
    if (log)
        clGetProgramBuildInfo(program, d->id, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    fail(err, KILN_DEVICE_ERROR, "%s cannot compile the kernel; try --device cpu: %s", d->info.name, log ? log : "");
    clReleaseProgram(program);
    return NULL;
}

cl_program opencl_program_for(opencl_device *d, const char *options, kiln_error *err) {
    for (uint32_t i = 0; i < d->program_count; i++)
        if (strcmp(d->programs[i].options, options) == 0)
            return d->programs[i].handle;
    arena scratch = {0};
    /* A CPU's driver keeps its own cache, and asking it for a binary makes it compile everything twice. */
    const char *path = d->info.is_gpu ? binary_path(d, options, &scratch) : NULL;
    cl_program program = path ? load_binary(d, path, options, &scratch) : NULL;
    if (!program) {
        if (path)
            report(d->callbacks, KILN_MESSAGE_NOTE, "compiling a kernel for %s; it is kept for later bakes",
                   d->info.name);
        program = compile(d, options, &scratch, err);
        if (program && path)
            save_binary(program, path, &scratch);
    }
    arena_release(&scratch);
    opencl_program *kept = program ? ARENA_APPEND(&d->memory, d->programs, d->program_count, err) : NULL;
    if (!kept) {
        if (program)
            clReleaseProgram(program);
        return NULL;
    }
    snprintf(kept->options, sizeof kept->options, "%s", options);
    return kept->handle = program;
}

typedef struct dispatch {
    cl_event event; /* NULL when there is none */
    uint32_t items;
} dispatch;

static cl_int finish_dispatch(opencl_device *d, dispatch *running, uint32_t *size) {
    if (!running->event)
        return CL_SUCCESS;
    cl_ulong start = 0, end = 0;
    cl_int code = clWaitForEvents(1, &running->event);
    clGetEventProfilingInfo(running->event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL);
    clGetEventProfilingInfo(running->event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
    clReleaseEvent(running->event);
    running->event = NULL;
    double milliseconds = (double)(end - start) * 1e-6;
    pacer_record(&d->pace, milliseconds);
    *size = pacer_next_size(*size, running->items, milliseconds, d->compute_units * GROUP_SIZE);
    return code;
}

bool opencl_run(opencl_device *d, cl_kernel kernel, uint32_t count, uint32_t most_threads, uint32_t *size,
                kiln_error *err) {
    if (!*size)
        *size = 8 * d->compute_units * GROUP_SIZE;
    dispatch running = {0};
    cl_int code = CL_SUCCESS;
    poller poll = poller_start(d->callbacks);
    for (uint32_t first = 0, end; code == CL_SUCCESS && first < count && poller_goes_on(&poll); first = end) {
        if (pacer_turn_is_over(&d->pace)) {
            code = finish_dispatch(d, &running, size);
            pacer_end_turn(&d->pace);
        }
        pacer_take_turn(&d->pace);
        uint32_t left = count - first, pieces = d->pace.direct ? 1 : MAX((left + *size * 3 / 4) / *size, 1);
        end = first + (left + pieces - 1) / pieces;
        size_t local = GROUP_SIZE, global = (MIN(end - first, most_threads) + local - 1) / local * local;
        clSetKernelArg(kernel, 0, sizeof first, &first);
        clSetKernelArg(kernel, 1, sizeof end, &end);
        dispatch next = {.items = end - first};
        if (code == CL_SUCCESS)
            code = clEnqueueNDRangeKernel(d->queue, kernel, 1, NULL, &global, &local, 0, NULL, &next.event);
        clFlush(d->queue);
        cl_int earlier = finish_dispatch(d, &running, size); /* with the next one queued, the device never idles */
        code = code == CL_SUCCESS ? earlier : code;
        running = next;
    }
    cl_int last = finish_dispatch(d, &running, size);
    return opencl_check(code == CL_SUCCESS ? last : code, "run the kernel", err) && poller_check(&poll, err);
}
