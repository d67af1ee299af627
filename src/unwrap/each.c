#include "unwrap/each.h"

bool parallel_each(uint32_t count, each_step *step, void *context, arena *keep, kiln_error *err) {
    uint32_t first_failure = count;
#pragma omp parallel if (count > 1)
    {
        arena kept = {0};
        kiln_error fault = {0};
        uint32_t failure = count;
#pragma omp for schedule(monotonic : dynamic, 1 + count / 4096) nowait
        for (uint32_t i = 0; i < count; i++) {
            arena scratch = {0};
            if (failure == count && !step(context, i, &kept, &scratch, &fault))
                failure = i;
            arena_release(&scratch);
        }
#pragma omp critical(parallel_each)
        {
            arena_adopt(keep, &kept);
            if (failure < first_failure) {
                first_failure = failure;
                if (err)
                    *err = fault;
            }
        }
    }
    return first_failure == count;
}
