#include "base/thread_count.h"

#include "base/system_limits.h"

#include <math.h>
#include <stdlib.h>

static _Thread_local int open_calls;

/* No quota is "max" in version 2, and -1 in version 1. */
static double quota_of_group(const char *folder, int version) {
    double quota = system_number(folder, version == 2 ? "cpu.max" : "cpu.cfs_quota_us", "", 0);
    if (!(quota > 0))
        return NAN;
    double period =
        version == 2 ? system_number(folder, "cpu.max", "", 1) : system_number(folder, "cpu.cfs_period_us", "", 0);
    return period > 0 ? ceil(quota / period) : NAN;
}

double thread_quota_under(const char *root) { return cgroup_tightest(root, "cpu", quota_of_group); }

int thread_count_push(uint32_t wanted, int usual, int processors) {
    const char *chosen = getenv("OMP_NUM_THREADS");
    open_calls++;
    if (wanted)
        return (int)fmin(wanted, MOST_THREADS);
    if (open_calls > 1 || (chosen && strtol(chosen, NULL, 10) > 0))
        return usual;
    return (int)fmin(fmin(usual, processors), thread_quota_under(""));
}

void thread_count_pop(void) { open_calls--; }
