/* bench_seen_probes <scene folder> <volume> <points> <light>
 * Reads points and the ways that they are looked at, as six floats each, and writes the volume's irradiance on the
 * surfaces there at its first anchor. Prints the seconds that a sample takes. */
#include "base/file.h"
#include "base/report.h"
#include "scene/compose.h"
#include "transport/tracer.h"

#include <kiln/read.h>
#include <stdio.h>

enum { REPEATS = 20 };
static const float BACK_OFF = 1e-3f;

typedef struct seen_point {
    vec3 position, direction; /* the second becomes the surface's normal */
} seen_point;

static bool find_normals(const char *scene, seen_point *points, size_t count, arena *memory, kiln_error *err) {
    const recipe *r = recipe_load(memory, &(kiln_bake_desc){.scene = scene}, err);
    world *w = r ? compose_world(r, NULL, err) : NULL;
    device *cpu = w ? device_open("cpu", 0, NULL, err) : NULL;
    tracer *t = cpu ? tracer_open(cpu, w, err) : NULL;
    bool ok = t != NULL;
    for (seen_point *p = points; ok && p < points + count; p++) {
        k_cast ray = {v3_madd(world_relative(w, dvec3_from(p->position)), p->direction, -BACK_OFF), INFINITY,
                      p->direction};
        k_cast_hit hit;
        if ((ok = tracer_cast(t, &ray, 1, &hit, err)))
            p->direction = octahedral_unpack(hit.shading_normal);
    }
    tracer_close(t);
    device_close(cpu);
    world_free(w);
    return ok;
}

static double sample_all(const kiln_probes *volume, const seen_point *points, size_t count, float (*light)[3]) {
    kiln_probe_lighting lit = {volume, .emitter_scale = 1};
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        double started = clock_seconds();
        for (size_t i = 0; i < count; i++)
            kiln_probes_sample(&lit, (const float *)&points[i], (const float *)&points[i] + 3, volume->anchors[0],
                               light[i]);
        best = fmin(best, clock_seconds() - started);
    }
    return best / (double)count;
}

int main(int argc, char **argv) {
    kiln_error err = {.message = "the usage is at the top of bench/seen_probes.c"};
    arena memory = {0};
    byte_span file = {0};
    kiln_probes *volume = argc == 5 && file_read(&memory, argv[3], SIZE_MAX / 2, &file, &err)
                              ? kiln_probes_open(&(kiln_source){argv[2]}, &err)
                              : NULL;
    size_t count = file.size / sizeof(seen_point);
    seen_point *points = volume ? arena_copy(&memory, file.data, file.size, &err) : NULL;
    float(*light)[3] = points ? arena_alloc(&memory, count, sizeof *light, &err) : NULL;
    bool ok = light && find_normals(argv[1], points, count, &memory, &err) &&
              printf("%g\n", sample_all(volume, points, count, light)) > 0 &&
              file_write(argv[4], light, count * sizeof *light, &err);
    char text[sizeof err];
    if (!ok)
        fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
    kiln_probes_free(volume);
    arena_release(&memory);
    return !ok;
}
