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
/* An item is one path: more per item were slower, as threads then wait for their longest neighbour.
 * Its sums go `stride` apart, so that neighbours write together. */
__kernel void gather(uint first, uint end, K_SCENE_PARAMETERS, k_job job, __global const k_source *restrict sources,
                     uint stride, __global float *restrict partial) {
    uint item = first + get_global_id(0);
    k_scene scene = K_SCENE;
    k_sums sums = {partial + item, stride};
    if (item < end)
        k_gather(&scene, &job, sources + item / job.sample_count, job.first_sample + item % job.sample_count, 1, sums);
}

/* An item is one sum of one source. Paths are added in order, so the bytes do not depend on the schedule. */
__kernel void total(uint first, uint end, __global const float *restrict partial, uint samples, uint stride,
                    uint floats, __global float *restrict sums) {
    uint item = first + get_global_id(0), sources = stride / samples, source = item % sources, index = item / sources;
    if (item >= end)
        return;
    float sum = 0.0f;
    for (uint sample = 0; sample < samples; sample++)
        sum += partial[index * stride + source * samples + sample];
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
