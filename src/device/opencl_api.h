/* Finding OpenCL devices, and OpenCL's error codes as kiln errors. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/error.h"

#include <kiln/bake.h>

enum { MOST_OPENCL_DEVICES = 31 };

/* Every available device of every platform, or the GPUs alone. No driver installed means no devices. */
uint32_t opencl_find_devices(bool gpus_only, cl_device_id found[MOST_OPENCL_DEVICES]);
kiln_device_info opencl_describe(cl_device_id id);
/* The GPU to take when the user names none: one with memory of its own before an integrated one. May be NULL. */
cl_device_id opencl_best_gpu(const cl_device_id *ids, uint32_t count);
/* True for CL_SUCCESS; otherwise fails with "cannot <action>". */
bool opencl_check(cl_int code, const char *action, kiln_error *err);
