#include "base/memory_room.h"

#include "base/size_text.h"
#include "base/system_limits.h"

#include <math.h>
#include <sys/resource.h>

static double room_in_group(const char *folder, int version) {
    return system_number(folder, version == 2 ? "memory.max" : "memory.limit_in_bytes", "", 0) -
           fmax(system_number(folder, "memory.stat", version == 2 ? "anon " : "total_rss ", 0), 0);
}

static double room_under_limit(const char *root, int resource, const char *used_key) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY)
        return INFINITY;
    return (double)limit.rlim_cur - 1024 * system_number(root, "proc/self/status", used_key, 0);
}

double memory_room_under(const char *root) {
    double room = fmin(1024 * system_number(root, "proc/meminfo", "MemAvailable:", 0),
                       cgroup_tightest(root, "memory", room_in_group));
    room = fmin(room, room_under_limit(root, RLIMIT_AS, "VmSize:"));
    return fmax(fmin(room, room_under_limit(root, RLIMIT_DATA, "VmData:")), 0);
}

bool memory_check(double bytes, const char *what, kiln_error *err) {
    double room = memory_room_under("");
    return bytes <= room || fail(err, KILN_OUT_OF_MEMORY, "out of memory: %s needs about %s, and %s are free", what,
                                 size_text_of(bytes).text, size_text_of(room).text);
}
