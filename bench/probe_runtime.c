/* Times verifying, opening and sampling a baked probe volume, on one thread:  bench_probe_runtime <artifact> */
#include "base/report.h"
#include "base/vec3.h"

#include <kiln/read.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUERIES = 1 << 16, REPEATS = 15 };

typedef struct query {
    float position[3], normal[3];
} query;

static float random_unit(void) { return (float)drand48(); }

/* Each point lies within `stride` spacings of the one before: a small stride is like neighbouring pixels. */
static void wander(const kiln_probe_grid *grid, float stride, query *queries) {
    float at[3] = {0};
    for (query *q = queries; q < queries + QUERIES; q++)
        for (int axis = 0; axis < 3; axis++) {
            float size = grid->max[axis] - grid->min[axis];
            at[axis] = size > 0 ? fmodf(at[axis] + stride * grid->spacing * random_unit(), size) : 0;
            q->position[axis] = grid->min[axis] + at[axis];
            q->normal[axis] = random_unit() - 0.5f;
        }
}

static void time_sampling(const char *title, const kiln_probes *volume, float stride) {
    static query queries[QUERIES];
    wander(&volume->grid, stride, queries);
    kiln_probe_lighting lighting = {volume};
    float hour = mixf(volume->anchors[0], volume->anchors[volume->anchor_count - 1], 0.3f), rgb[3];
    double best = INFINITY, answered = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double started = clock_seconds();
        for (const query *q = queries; q < queries + QUERIES; q++)
            answered += kiln_probes_sample(&lighting, q->position, q->normal, hour, rgb);
        best = fmin(best, clock_seconds() - started);
    }
    printf("sample, %-32s %4.0f ns  (%.1f%% answered)\n", title, best / QUERIES * 1e9,
           100 * answered / REPEATS / QUERIES);
}

static void count_bytes(void *user, const kiln_verified *artifact) { *(uint64_t *)user += artifact->bytes; }

int main(int argc, char **argv) {
    kiln_error err = {.message = "usage: bench_probe_runtime <artifact>"};
    kiln_probes *volume = NULL;
    double verifying = INFINITY, opening = INFINITY;
    uint64_t bytes = 0;
    for (int repeat = 0; argc == 2 && repeat < REPEATS; repeat++) {
        kiln_probes_free(volume);
        bytes = 0;
        double started = clock_seconds();
        kiln_verify(argv[1], count_bytes, &bytes, &err);
        verifying = fmin(verifying, clock_seconds() - started);
        started = clock_seconds();
        volume = kiln_probes_open(&(kiln_source){argv[1]}, &err);
        opening = fmin(opening, clock_seconds() - started);
    }
    if (!volume) {
        char text[sizeof err];
        fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
        return 1;
    }
    printf("%u probes, %u anchors, %.1f MB\n", volume->grid.count, volume->anchor_count, (double)bytes / 1e6);
    printf("verify %.2f GB/s, open %.2f GB/s\n", (double)bytes / verifying / 1e9, (double)bytes / opening / 1e9);
    kiln_probes without_maps = *volume;
    without_maps.distance_maps = NULL;
    time_sampling("neighbouring points", volume, 0.05f);
    time_sampling("scattered points", volume, 1000);
    time_sampling("neighbouring, moments alone", &without_maps, 0.05f);
    time_sampling("scattered, moments alone", &without_maps, 1000);
    kiln_probes_free(volume);
    return 0;
}
