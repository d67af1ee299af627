/* A GPU that cannot be used. The functions here stand in front of the system's, and pass off any OpenCL device as a GPU
 * with one flaw. */
#include "device/opencl_api.h"
#include "support/every_kind.h"
#include "support/testing.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef enum flaw {
    NO_CONTEXT,
    LITTLE_MEMORY,
    SMALL_BUFFERS,
    MEMORY_TAKEN,
    NO_COMPILER,
    NO_GATHER_KERNEL,
    LOST_MIDWAY
} flaw;

typedef struct trial {
    flaw flaw;
    const char *reason;
    kiln_status status;
} trial;

static flaw current;
static int totals_run; /* one ends each gather */
#define REAL(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
/* The system has a GPU's device file. */
int glob(const char *pattern, int flags, int (*on_error)(const char *, int), glob_t *found) {
    return REAL(glob)(strncmp(pattern, "/dev/", 5) == 0 ? "/dev/null" : pattern, flags, on_error, found);
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint capacity, cl_device_id *ids,
                      cl_uint *count) {
    (void)type;
    return REAL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, capacity, ids, count);
}

cl_int clGetDeviceInfo(cl_device_id id, cl_device_info name, size_t size, void *value, size_t *found_size) {
    cl_int code = REAL(clGetDeviceInfo)(id, name, size, value, found_size);
    if (name == CL_DEVICE_TYPE)
        *(cl_device_type *)value = CL_DEVICE_TYPE_GPU;
    if ((name == CL_DEVICE_GLOBAL_MEM_SIZE && current == LITTLE_MEMORY) ||
        (name == CL_DEVICE_MAX_MEM_ALLOC_SIZE && current == SMALL_BUFFERS))
        *(cl_ulong *)value = 64;
    return code;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count, const cl_device_id *ids,
                           void(CL_CALLBACK *notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *code) {
    *code = CL_DEVICE_NOT_AVAILABLE;
    return current == NO_CONTEXT ? NULL : REAL(clCreateContext)(properties, count, ids, notify, user, code);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *host, cl_int *code) {
    *code = CL_MEM_OBJECT_ALLOCATION_FAILURE;
    return current == MEMORY_TAKEN ? NULL : REAL(clCreateBuffer)(context, flags, size, host, code);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *ids, const char *options,
                      void(CL_CALLBACK *notify)(cl_program, void *), void *user) {
    return current == NO_COMPILER || (current == NO_GATHER_KERNEL && strstr(options, "K_GATHERS"))
               ? CL_BUILD_PROGRAM_FAILURE
               : REAL(clBuildProgram)(program, count, ids, options, notify, user);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t *offset,
                              const size_t *global, const size_t *local, cl_uint wait_count, const cl_event *waits,
                              cl_event *event) {
    char name[16] = "";
    clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof name, name, NULL);
    if (current == LOST_MIDWAY && strcmp(name, "total") == 0 && ++totals_run % 2 == 0)
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueNDRangeKernel)(queue, kernel, dimensions, offset, global, local, wait_count, waits, event);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

typedef struct warnings {
    int count, reused;
    char last[1024];
} warnings;

static void hear(void *user, kiln_message_kind kind, const char *text) {
    warnings *heard = user;
    heard->reused += strstr(text, " 0 were computed") != NULL;
    if (kind == KILN_MESSAGE_WARNING && strstr(text, "on the CPU instead")) {
        heard->count++;
        snprintf(heard->last, sizeof heard->last, "%s", text);
    }
}

static void auto_warns_and_takes_the_cpu_but_gpu_fails(void **state) {
    const trial *t = *state;
    current = t->flaw;
    kiln_error err;
    warnings heard = {0};
    kiln_bake_desc on_cpu = every_kind_desc(), desc = every_kind_desc();
    desc.callbacks = (kiln_callbacks){&heard, hear};
    on_cpu.samples = desc.samples = 128; /* or it would be too small to try the GPU */
    desc.device = "gpu";
    assert_refused(every_kind_bake(desc, &err), err, t->reason);
    assert_int_equal(err.status, t->status);
    assert_false(heard.count || path_exists(desc.out));

    desc.device = "auto";
    assert_ok(every_kind_bake(desc, &err) && every_kind_bake(on_cpu, &err), err);
    assert_int_equal(heard.count, 1);
    assert_non_null(strstr(heard.last, t->reason));
    assert_string_equal(every_kind_check(desc.out).hex, every_kind_check(on_cpu.out).hex);
}

/* The CPU must find every unit that it needs under its own name, and with its own bytes. */
static void a_shard_that_falls_back_keeps_units_for_the_cpu(void **state) {
    (void)state;
    current = NO_GATHER_KERNEL;
    kiln_error err;
    warnings heard = {0};
    kiln_bake_desc on_cpu = every_kind_desc(), desc = every_kind_desc();
    desc.callbacks = (kiln_callbacks){&heard, hear};
    on_cpu.samples = desc.samples = 128;
    kiln_bake_desc shard = desc;
    shard.device = "auto", shard.shard_count = 1;
    assert_ok(kiln_bake(&shard, NULL, &err), err);
    assert_int_equal(heard.count, 1);
    heard.reused = 0;
    assert_ok(every_kind_bake(desc, &err) && every_kind_bake(on_cpu, &err), err);
    assert_true(heard.reused >= 6);
    assert_string_equal(every_kind_check(desc.out).hex, every_kind_check(on_cpu.out).hex);
}

static void a_tiny_bake_does_not_start_the_gpu(void **state) {
    (void)state;
    current = NO_CONTEXT;
    kiln_error err;
    warnings heard = {0};
    kiln_bake_desc desc = every_kind_desc();
    desc.callbacks = (kiln_callbacks){&heard, hear};
    desc.device = "auto";
    assert_ok(every_kind_bake(desc, &err), err);
    assert_int_equal(heard.count, 0);
}

#define TRIAL(flaw, ...)                                                                                               \
    {                                                                                                                  \
#flaw, auto_warns_and_takes_the_cpu_but_gpu_fails, .initial_state = &(trial) { flaw, __VA_ARGS__ }             \
    }

int main(void) {
    setenv("XDG_CACHE_HOME", test_folder(), true);
    const struct CMUnitTest tests[] = {TRIAL(NO_CONTEXT, "cannot start the OpenCL device", KILN_DEVICE_ERROR),
                                       TRIAL(LITTLE_MEMORY, "the scene needs", KILN_OUT_OF_MEMORY),
                                       TRIAL(SMALL_BUFFERS, "in one piece", KILN_OUT_OF_MEMORY),
                                       TRIAL(MEMORY_TAKEN, "too little memory", KILN_OUT_OF_MEMORY),
                                       TRIAL(NO_COMPILER, "cannot compile the kernel", KILN_DEVICE_ERROR),
                                       TRIAL(NO_GATHER_KERNEL, "cannot compile the kernel", KILN_DEVICE_ERROR),
                                       TRIAL(LOST_MIDWAY, "cannot run the kernel", KILN_DEVICE_ERROR),
                                       cmocka_unit_test(a_shard_that_falls_back_keeps_units_for_the_cpu),
                                       cmocka_unit_test(a_tiny_bake_does_not_start_the_gpu)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
