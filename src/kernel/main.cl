/* The OpenCL entry points. Each handles the items from `first` up to `end`. */
#include "kernel/gather.h"
#include "kernel/traverse.cl"

#define K_PARAMETER(type, name) __global const type *restrict name,
#define K_ARGUMENT(type, name) name,
#define K_SCENE_PARAMETERS                                                                                             \
    K_ARRAYS(K_PARAMETER)                                                                                              \
    __global const float4 *restrict hierarchy, __global const float4 *restrict leaves, k_facts facts
#define K_SCENE                                                                                                        \
    { K_ARRAYS(K_ARGUMENT) hierarchy, leaves, facts }

#ifdef K_GATHERS
/* An item is one chunk of one source's samples. Its sums go `stride` apart, so that neighbours write together. */
__kernel void gather(uint first, uint end, K_SCENE_PARAMETERS, k_job job, __global const k_source *restrict sources,
                     uint chunk_samples, uint stride, __global float *restrict partial) {
    uint item = first + get_global_id(0), chunks = (job.sample_count + chunk_samples - 1) / chunk_samples;
    if (item >= end)
        return;
    k_scene scene = K_SCENE;
    k_sums sums = {partial + item, stride};
    uint skipped = item % chunks * chunk_samples;
    k_gather(&scene, &job, sources + item / chunks, job.first_sample + skipped,
             min(job.sample_count - skipped, chunk_samples), sums);
}

/* An item is one sum of one source. Chunks are added in order, so the bytes do not depend on the schedule. */
__kernel void total(uint first, uint end, __global const float *restrict partial, uint chunks, uint stride, uint floats,
                    __global float *restrict sums) {
    uint item = first + get_global_id(0), sources = stride / chunks, source = item % sources, index = item / sources;
    if (item >= end)
        return;
    float sum = 0.0f;
    for (uint chunk = 0; chunk < chunks; chunk++)
        sum += partial[index * stride + source * chunks + chunk];
    sums[source * floats + index] = sum;
}
#else
__kernel void cast(uint first, uint end, K_SCENE_PARAMETERS, __global const k_cast *restrict rays,
                   __global k_cast_hit *restrict hits) {
    uint item = first + get_global_id(0);
    k_scene scene = K_SCENE;
    if (item < end)
        hits[item] = k_cast_ray(&scene, rays[item]);
}
#endif
