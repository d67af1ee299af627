/* How many threads a public call uses. These are inline, so that libkiln-read needs no OpenMP. */
#pragma once

#include "base/thread_count.h"

#include <omp.h>

/* Sets the calling thread's team, which Embree, OpenEXR and the denoiser follow, until threads_leave() is given the
 * result. A `wanted` of 0 takes OMP_NUM_THREADS, or else what the affinity mask and the quota allow; inside another
 * public call it changes nothing. */
static inline int threads_enter(uint32_t wanted) {
    int before = omp_get_max_threads();
    omp_set_num_threads(thread_count_push(wanted, before, omp_get_num_procs()));
    return before;
}

static inline void threads_leave(int before) {
    thread_count_pop();
    omp_set_num_threads(before);
}
