/* Times opening an artifact and sampling it, on one thread:  bench_readers <kind> <folder>
 * Prints the seconds of opening, then of one sample at neighbouring and at scattered places. */
#include "base/report.h"
#include "base/vec3_array.h"

#include <kiln/read.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUERIES = 1 << 16, REPEATS = 3 };
/* Between two anchors, in every bake that the benchmarks make. */
#define HOUR 10.0f
/* The longest step between neighbouring places, as a share of the artifact: like that between a frame's pixels. */
#define NEIGHBOURING 0.002f

typedef struct query {
    float place[3]; /* from 0 to 1 */
    float direction[3];
} query;

static kiln_error err = {.message = "usage: bench_readers <kind> <folder>"};

static void place_in(const float low[3], const float high[3], const query *q, float position[3]) {
    for (int axis = 0; axis < 3; axis++)
        position[axis] = mixf(low[axis], high[axis], q->place[axis]);
}

static void *open_probes(const char *path) { return kiln_probes_open(&(kiln_source){path}, &err); }
static void sample_probes(const void *opened, const query *q) {
    const kiln_probes *volume = opened;
    float position[3], rgb[3];
    place_in(volume->grid.min, volume->grid.max, q, position);
    kiln_probes_sample(&(kiln_probe_lighting){volume}, position, q->direction, HOUR, rgb);
}

static void *open_reflection(const char *path) {
    const kiln_reflection *reflection = kiln_reflection_open(&(kiln_source){path}, &err);
    return reflection ? kiln_cube_array_create(&reflection, 1, HOUR, &err) : NULL;
}
static void sample_reflection(const void *opened, const query *q) {
    const kiln_cube_array *cubes = opened;
    float position[3], rgb[3];
    place_in(cubes->records->min, cubes->records->max, q, position);
    kiln_cube_array_sample(cubes, position, q->direction, 0.3f, (float[3]){0}, rgb);
}

static void *open_prop(const char *path) { return kiln_prop_open(&(kiln_source){path}, &err); }
static void sample_prop(const void *opened, const query *q) {
    const kiln_prop *prop = opened;
    vec3 back = v3_scale(v3_unit(v3_from(q->direction)), 8);
    float eye[3], direction[3];
    v3_store(v3_madd(v3_from(prop->layout.center), back, prop->layout.radius), eye);
    v3_store(v3_sub(v3_sub(v3_from(q->place), v3_all(0.5f)), back), direction);
    kiln_prop_sample(prop, eye, direction, HOUR);
}

static void *open_plate(const char *path) { return kiln_plate_open(&(kiln_source){path}, &err); }
static void sample_plate(const void *opened, const query *q) {
    const kiln_plate *plate = opened;
    static kiln_plate_lighting lighting;
    if (lighting.hour != HOUR)
        lighting = kiln_plate_lighting_at(plate, HOUR);
    float rgb[3];
    kiln_plate_shade(plate, &lighting, q->place[0] * (float)plate->width, q->place[1] * (float)plate->height,
                     &(kiln_plate_shadow){1, 1}, rgb);
}

static void *open_lightmap(const char *path) { return kiln_lightmap_open(&(kiln_source){path}, &err); }
static void sample_lightmap(const void *opened, const query *q) {
    const kiln_lightmap *map = opened;
    kiln_lightmap_sample(map, map->bindings, q->place, NULL, HOUR, (float[3]){0});
}

static void *open_detail(const char *path) { return kiln_detail_open(&(kiln_source){path}, &err); }
static void sample_detail(const void *opened, const query *q) {
    const kiln_detail *atlas = opened;
    kiln_detail_sample(atlas, atlas->parts, q->place, 0.5f);
}

static void *open_texture(const char *path) { return kiln_texture_open(&(kiln_source){path}, &err); }
static void sample_texture(const void *opened, const query *q) {
    kiln_texture_sample(opened, q->place[0], q->place[1], HOUR, (float[4]){0});
}

static const struct {
    const char *kind;
    void *(*open)(const char *path);
    void (*sample)(const void *opened, const query *q);
} READERS[] = {{"probes", open_probes, sample_probes},
               {"reflection", open_reflection, sample_reflection},
               {"prop", open_prop, sample_prop},
               {"plate", open_plate, sample_plate},
               {"lightmap", open_lightmap, sample_lightmap},
               {"detail", open_detail, sample_detail},
               {"texture", open_texture, sample_texture}};

static double seconds_a_sample(void (*sample)(const void *, const query *), const void *opened, float stride) {
    static query queries[QUERIES];
    float place[3] = {0}, turn[3] = {0};
    for (query *q = queries; q < queries + QUERIES; q++)
        for (int axis = 0; axis < 3; axis++) {
            q->place[axis] = place[axis] = fmodf(place[axis] + stride * (float)drand48(), 1);
            turn[axis] = fmodf(turn[axis] + stride * (float)drand48(), 1);
            q->direction[axis] = turn[axis] - 0.5f;
        }
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double started = clock_seconds();
        for (const query *q = queries; q < queries + QUERIES; q++)
            sample(opened, q);
        best = fmin(best, clock_seconds() - started);
    }
    return best / QUERIES;
}

int main(int argc, char **argv) {
    for (size_t i = 0; argc == 3 && i < sizeof READERS / sizeof READERS[0]; i++) {
        double started = clock_seconds();
        const void *opened = strcmp(argv[1], READERS[i].kind) == 0 ? READERS[i].open(argv[2]) : NULL;
        double opening = clock_seconds() - started;
        if (opened) {
            double neighbouring = seconds_a_sample(READERS[i].sample, opened, NEIGHBOURING);
            return printf("%g %g %g\n", opening, neighbouring, seconds_a_sample(READERS[i].sample, opened, 1)) < 0;
        }
    }
    char text[sizeof err];
    fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
    return 1;
}
