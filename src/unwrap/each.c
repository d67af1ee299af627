#include "unwrap/each.h"

#include "base/vec3.h"

#include <omp.h>
#include <stdatomic.h>

typedef struct loop {
    uint32_t count, stride;
    each_step *step;
    void *context;
    arena *keep;
    kiln_error *err;
    uint32_t first_failure;
    _Atomic uint64_t next;
} loop;

/* Each helper calls the next, so a loop costs one task when no thread is idle. */
static void take_steps(loop *l, int helpers) {
    arena kept = {0};
    kiln_error fault = {0};
    uint32_t failure = l->count;
    for (uint64_t first; failure == l->count && (first = atomic_fetch_add(&l->next, l->stride)) < l->count;) {
        if (helpers > 0 && first + l->stride < l->count) {
#pragma omp task
            take_steps(l, helpers - 1);
        }
        helpers = 0;
        for (uint32_t i = (uint32_t)first; failure == l->count && i < MIN(first + l->stride, l->count); i++) {
            arena scratch = {0};
            failure = l->step(l->context, i, &kept, &scratch, &fault) ? failure : i;
            arena_release(&scratch);
        }
    }
#pragma omp critical(parallel_each)
    {
        arena_adopt(l->keep, &kept);
        if (failure < l->first_failure) {
            l->first_failure = failure;
            if (l->err)
                *l->err = fault;
        }
    }
}

bool parallel_each(uint32_t count, each_step *step, void *context, arena *keep, kiln_error *err) {
    loop l = {count, 1 + count / 4096, step, context, keep, err, count};
    if (omp_get_level() > 0) {
#pragma omp taskgroup
        take_steps(&l, omp_get_num_threads() - 1);
    } else {
#pragma omp parallel
        take_steps(&l, 0);
    }
    return l.first_failure == count;
}
