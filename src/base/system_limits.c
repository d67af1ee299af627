#include "base/system_limits.h"

#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static FILE *open_in(const char *folder, const char *name) {
    char path[PATH_MAX];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

static double number_at(char *text, int index) {
    for (int i = 0; i < index; i++) {
        text += strspn(text, " \t");
        text += strcspn(text, " \t");
    }
    char *end;
    long long number = strtoll(text, &end, 10);
    return end == text ? NAN : (double)number;
}

double system_number(const char *folder, const char *name, const char *key, int index) {
    FILE *file = open_in(folder, name);
    if (!file)
        return NAN;
    double number = NAN;
    for (char line[256]; isnan(number) && fgets(line, sizeof line, file);)
        if (strncmp(line, key, strlen(key)) == 0)
            number = number_at(line + strlen(key), index);
    fclose(file);
    return number;
}

/* Each group above the process's has a limit too. A container may see only the top of the path. */
static double tightest_above(const char *root, const char *mount, const char *group, int version, cgroup_limit *limit) {
    char folder[PATH_MAX];
    size_t top = strlen(root) + strlen("/sys/fs/cgroup/") + strlen(mount);
    if (snprintf(folder, sizeof folder, "%s/sys/fs/cgroup/%s%s", root, mount, group) >= (int)sizeof folder)
        return NAN;
    double least = INFINITY;
    for (char *end = strchr(folder, 0); end && end >= folder + top; end = strrchr(folder, '/')) {
        *end = 0;
        least = fmin(least, limit(folder, version));
    }
    return least;
}

static bool lists(char *names, const char *wanted) {
    while (names)
        if (strcmp(strsep(&names, ","), wanted) == 0)
            return true;
    return false;
}

double cgroup_tightest(const char *root, const char *controller, cgroup_limit *limit) {
    FILE *list = open_in(root, "proc/self/cgroup");
    if (!list)
        return INFINITY;
    double least = INFINITY;
    /* A line is "number:controllers:group", and version 2 names no controllers. */
    for (char line[PATH_MAX]; fgets(line, sizeof line, list);) {
        line[strcspn(line, "\n")] = 0;
        char *group = line;
        strsep(&group, ":");
        char *controllers = strsep(&group, ":");
        if (group && !controllers[0])
            least = fmin(least, tightest_above(root, "", group, 2, limit));
        else if (group && lists(controllers, controller))
            least = fmin(least, tightest_above(root, controller, group, 1, limit));
    }
    fclose(list);
    return least;
}
