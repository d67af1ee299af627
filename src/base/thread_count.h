/* The part of base/threads.h that needs no OpenMP. */
#pragma once

#include <stdint.h>

enum { MOST_THREADS = 1024 };

/* The processors' worth of time that the process's cgroups grant, rounded up. Infinite where they set no quota.
 * /proc and /sys are looked for under `root`. */
double thread_quota_under(const char *root);

/* The threads for a call, given OpenMP's setting and the processors in the affinity mask. Calls may nest. */
int thread_count_push(uint32_t wanted, int usual, int processors);
void thread_count_pop(void);
