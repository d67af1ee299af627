/* How much more memory the process can use. Linux grants more than that, and then kills whoever touches it. */
#pragma once

#include "base/error.h"

/* The least that the machine, the process's cgroups and its resource limits leave, in bytes. Swap does not count, and
 * caches are taken as free. Infinite where the system does not say. /proc and /sys are looked for under `root`. */
double memory_room_under(const char *root);

/* Refuses `bytes` that there is no room for. `what` is the subject of "needs". */
bool memory_check(double bytes, const char *what, kiln_error *err);
