/* The OpenCL entry points. Each handles the items from `first` up to `end`. */
#include "kernel/cast.h"
#include "kernel/follow.cl"

#define K_PARAMETER(type, name) __global const type *restrict name,
#define K_ARGUMENT(type, name) name,
#define K_SCENE_PARAMETERS                                                                                             \
    K_ARRAYS(K_PARAMETER)                                                                                              \
    __global const float4 *restrict hierarchy, __global const float4 *restrict leaves, k_facts facts
#define K_SCENE                                                                                                        \
    { K_ARRAYS(K_ARGUMENT) hierarchy, leaves, facts }

#ifdef K_GATHERS
typedef union k_stored_path {
    k_parked parked;
    uint words[sizeof(k_parked) / sizeof(uint)];
} k_stored_path;

/* An item is one path: a new one, or with `resumes` one from `waiting`. If it outlasts its `steps` it joins `survivors`
 * in any order, so that the threads which go on are all busy. Its sums and its words go `stride` apart, so that
 * neighbours write together. */
__kernel void gather(uint first, uint end, K_SCENE_PARAMETERS, k_job job, __global const k_source *restrict sources,
                     uint stride, __global float *restrict partial, uint resumes, uint steps,
                     __global const uint *restrict waiting, __global uint *restrict survivors,
                     __global uint *restrict survivor_count) {
    uint item = first + get_global_id(0);
    if (item >= end)
        return;
    k_scene scene = K_SCENE;
    k_stored_path stored;
    k_parked *own = &stored.parked;
    const uint words = k_parked_words(K_CHANNELS(&scene));
    if (resumes) {
        K_EACH(i, words)
            stored.words[i] = waiting[i * stride + item];
    } else {
        k_sums sums = {partial + item, stride};
        k_set_out(&scene, &job, sources + item / job.sample_count, job.first_sample + item % job.sample_count, sums,
                  &own->path);
        own->item = item;
        own->first_direction = own->path.direction;
    }
    k_sums sums = {partial + own->item, stride};
    while (k_advance(&scene, &job, &own->path, sums))
        if (--steps == 0) {
            uint place = atomic_inc(survivor_count);
            K_EACH(i, words)
                survivors[i * stride + place] = stored.words[i];
            return;
        }
    k_close_path(&scene, &job, &own->path, own->first_direction, sums);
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
    if (item >= end)
        return;
    k_ray ray = k_cast_ray(rays[item]);
    k_hit hit;
    k_closest(&scene, &ray, &hit);
    hits[item] = k_cast_answer(&scene, ray.direction, hit);
}
#endif
