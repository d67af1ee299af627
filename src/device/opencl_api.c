#include "device/opencl_api.h"

#include "base/arena.h"
#include "base/threads.h"

#include <stdio.h>
#include <unistd.h>

uint32_t opencl_find_devices(bool gpus_only, cl_device_id found[MOST_OPENCL_DEVICES]) {
    cl_platform_id platforms[16];
    cl_uint platform_count = 0;
    if (clGetPlatformIDs(COUNT_OF(platforms), platforms, &platform_count) != CL_SUCCESS)
        return 0;
    uint32_t count = 0;
    for (cl_uint p = 0; p < platform_count && p < COUNT_OF(platforms); p++) {
        cl_device_id ids[MOST_OPENCL_DEVICES];
        cl_uint listed = 0;
        if (clGetDeviceIDs(platforms[p], gpus_only ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_ALL, COUNT_OF(ids), ids,
                           &listed) != CL_SUCCESS)
            continue;
        for (cl_uint i = 0; i < listed && i < COUNT_OF(ids) && count < MOST_OPENCL_DEVICES; i++) {
            cl_bool available = CL_FALSE;
            clGetDeviceInfo(ids[i], CL_DEVICE_AVAILABLE, sizeof available, &available, NULL);
            if (available)
                found[count++] = ids[i];
        }
    }
    return count;
}

kiln_device_info opencl_describe(cl_device_id id) {
    kiln_device_info info = {0};
    cl_platform_id platform = NULL;
    cl_device_type type = 0;
    char text[1024] = "";
    clGetDeviceInfo(id, CL_DEVICE_NAME, sizeof text, text, NULL);
    snprintf(info.name, sizeof info.name, "%.127s", text);
    clGetDeviceInfo(id, CL_DEVICE_PLATFORM, sizeof platform, &platform, NULL);
    clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof text, text, NULL);
    snprintf(info.platform, sizeof info.platform, "%.127s", text);
    clGetDeviceInfo(id, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    clGetDeviceInfo(id, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof info.memory_bytes, &info.memory_bytes, NULL);
    info.is_gpu = type & CL_DEVICE_TYPE_GPU;
    return info;
}

cl_device_id opencl_best_gpu(const cl_device_id *ids, uint32_t count) {
    cl_device_id integrated = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!opencl_describe(ids[i]).is_gpu)
            continue;
        cl_bool shares_memory = CL_FALSE;
        clGetDeviceInfo(ids[i], CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof shares_memory, &shares_memory, NULL);
        if (!shares_memory)
            return ids[i];
        integrated = integrated ? integrated : ids[i];
    }
    return integrated;
}

bool opencl_check(cl_int code, const char *action, kiln_error *err) {
    if (code == CL_SUCCESS)
        return true;
    if (code == CL_MEM_OBJECT_ALLOCATION_FAILURE || code == CL_OUT_OF_HOST_MEMORY || code == CL_INVALID_BUFFER_SIZE)
        return fail(err, KILN_OUT_OF_MEMORY, "cannot %s: the device has too little memory; try --device cpu", action);
    return fail(err, KILN_DEVICE_ERROR, "cannot %s: OpenCL error %d; try --device cpu", action, code);
}

uint32_t kiln_list_devices(kiln_device_info *devices, uint32_t capacity) {
    if (!capacity)
        return 0;
    cl_device_id ids[MOST_OPENCL_DEVICES];
    uint32_t count = opencl_find_devices(false, ids), listed = 1;
    cl_device_id best = opencl_best_gpu(ids, count);
    devices[0] = (kiln_device_info){.platform = "Kiln",
                                    .is_default = !best,
                                    .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize()};
    int threads_before = threads_enter(0);
    snprintf(devices[0].name, sizeof devices[0].name, "%d threads", omp_get_max_threads());
    threads_leave(threads_before);
    for (; listed <= count && listed < capacity; listed++) {
        devices[listed] = opencl_describe(ids[listed - 1]);
        devices[listed].is_default = ids[listed - 1] == best;
    }
    return listed;
}
