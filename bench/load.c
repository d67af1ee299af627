/* Times model_load on each file named: the first and the best of several loads. */
#include "base/report.h"
#include "import/model.h"

#include <stdio.h>

static uint64_t unique_triangles(const model *loaded) {
    uint64_t count = 0;
    for (const model_group *group = loaded->groups; group < loaded->groups + loaded->group_count; group++)
        for (uint32_t i = 0; i < group->primitive_count; i++)
            count += group->primitives[i].geometry.triangle_count;
    return count;
}

static bool time_file(const char *path, kiln_error *err) {
    enum { LOADS = 5 };
    double first = 0, best = INFINITY;
    uint64_t triangles = 0;
    for (int i = 0; i < LOADS; i++) {
        double start = clock_seconds();
        model *loaded = model_load(path, NULL, NULL, err);
        double seconds = clock_seconds() - start;
        if (!loaded)
            return false;
        first = i == 0 ? seconds : first;
        best = fmin(best, seconds);
        triangles = unique_triangles(loaded);
        model_free(loaded);
    }
    printf("%10llu triangles  first %8.2f ms  best %8.2f ms  %s\n", (unsigned long long)triangles, first * 1e3,
           best * 1e3, path);
    return true;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        kiln_error err;
        char text[2048];
        if (!time_file(argv[i], &err)) {
            fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
            return 1;
        }
    }
    return 0;
}
