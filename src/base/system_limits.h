/* Reading the limits that Linux sets a process. /proc and /sys are looked for under `root`, which is "" but in tests.
 */
#pragma once

/* Word `index`, from 0, after `key` on the first line of a file that starts with it. NaN, which fmin() passes over,
 * where that is not a number. */
double system_number(const char *folder, const char *name, const char *key, int index);

/* What one cgroup's folder allows, or NaN. */
typedef double cgroup_limit(const char *folder, int version);

/* The least that the process's cgroups, and all above them, allow of a controller such as "cpu". Infinite if none says.
 */
double cgroup_tightest(const char *root, const char *controller, cgroup_limit *limit);
