#include "base/memory_room.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

typedef struct cgroup_version {
    const char *controller; /* as /proc/self/cgroup lists it */
    const char *mount, *limit_file, *used_key;
} cgroup_version;

static const cgroup_version CGROUP_VERSIONS[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "anon "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "}};

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* The number that follows `key` at the start of a line, or NaN, which fmin() passes over. */
static double number_in(const char *folder, const char *name, const char *key) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    char line[256], *start = line + strlen(key), *end = start;
    unsigned long long number = 0;
    while (end == start && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            number = strtoull(start, &end, 10);
    fclose(file);
    return end == start ? NAN : (double)number;
}

/* Each group above the process's has a limit too. A container may see only the top of the path. */
static double room_in_groups(const char *root, const cgroup_version *version, const char *group) {
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s%s%.*s", root, version->mount, (int)strcspn(group, "\n"), group);
    double room = INFINITY;
    for (char *end = strchr(folder, 0); end && end >= folder + strlen(root) + strlen(version->mount);
         end = strrchr(folder, '/')) {
        *end = 0;
        room = fmin(room, number_in(folder, version->limit_file, "") -
                              fmax(number_in(folder, "memory.stat", version->used_key), 0));
    }
    return room;
}

static double room_in_cgroups(const char *root) {
    FILE *list = open_in(root, "proc/self/cgroup");
    double room = INFINITY;
    for (char line[PATH_MAX]; list && fgets(line, sizeof line, list);) {
        const char *after_number = line + strspn(line, "0123456789");
        for (size_t i = 0; i < sizeof CGROUP_VERSIONS / sizeof *CGROUP_VERSIONS; i++) {
            const cgroup_version *version = &CGROUP_VERSIONS[i];
            if (strncmp(after_number, version->controller, strlen(version->controller)) == 0)
                room = fmin(room, room_in_groups(root, version, after_number + strlen(version->controller)));
        }
    }
    if (list)
        fclose(list);
    return room;
}

static double room_under_limit(const char *root, int resource, const char *used_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * number_in(root, "proc/self/status", used_key);
}

double memory_room_under(const char *root) {
    double room = fmin(1024 * number_in(root, "proc/meminfo", "MemAvailable:"), room_in_cgroups(root));
    room = fmin(room, room_under_limit(root, RLIMIT_AS, "VmSize:"));
    return fmax(fmin(room, room_under_limit(root, RLIMIT_DATA, "VmData:")), 0);
}

bool memory_check(double bytes, const char *what, kiln_error *err) {
    double room = memory_room_under("");
    return bytes <= room || fail(err, KILN_OUT_OF_MEMORY, "out of memory: %s needs about %.0f MB, and %.0f MB are free",
                                 what, ceil(bytes / 1e6), floor(room / 1e6));
}
