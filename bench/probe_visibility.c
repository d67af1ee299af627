/* Times placing a baked volume's probes again, and measures against real rays how much of a sample's weight goes to
 * probes that cannot see the point:  bench_probe_visibility <scene folder> <assets folder> <artifact> */
#include "bake/probes/placement.h"
#include "base/report.h"
#include "runtime/probe_weights.h"
#include "scene/compose.h"

#include <stdio.h>
#include <stdlib.h>

enum { ATTEMPTS = 100000 };

typedef struct bench {
    const world *world;
    tracer *tracer;
    const kiln_probes *volume;
} bench;

static kiln_error err = {.message = "usage: bench_probe_visibility <scene folder> <assets folder> <artifact>"};

static void require(bool ok) {
    char text[sizeof err];
    if (!ok) {
        fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
        exit(1);
    }
}

static vec3 random_vec3(void) { return v3((float)drand48(), (float)drand48(), (float)drand48()); }

/* Lengths are in spacings from the first probe. */
static k_cast_hit cast(const bench *b, vec3 from, vec3 along, float reach) {
    float spacing = b->volume->grid.spacing;
    vec3 origin = v3_madd(world_relative(b->world, probe_position(&b->volume->grid, 0, NULL)), from, spacing);
    k_cast_hit hit;
    require(tracer_cast(b->tracer, &(k_cast){origin, reach * spacing, v3_unit(along)}, 1, &hit, &err));
    hit.distance /= spacing;
    return hit;
}

typedef struct shares {
    double hidden, points;
} shares;

static void add_point(shares *total, const corner_set *c, const bool hidden[CORNERS]) {
    double all = 0, wrong = 0;
    for (int i = 0; i < CORNERS; i++) {
        all += c->weight[i];
        wrong += hidden[i] ? c->weight[i] : 0;
    }
    total->hidden += wrong / fmax(all, 1e-12);
    total->points++;
}

/* On the fronts of surfaces in the volume that some corner of their cell sees. */
static void measure_visibility(const bench *b) {
    const uint32_t *dims = b->volume->grid.dims;
    vec3 size = v3((float)dims[0] - 1, (float)dims[1] - 1, (float)dims[2] - 1);
    shares by_maps = {0}, by_moments = {0};
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        vec3 from = v3_mul(random_vec3(), size), along = v3_unit(v3_sub(random_vec3(), v3_all(0.5f)));
        k_cast_hit hit = cast(b, from, along, v3_length(size));
        vec3 point = v3_madd(from, along, hit.distance), normal = octahedral_unpack(hit.face_normal);
        if (hit.part == K_NONE || hit.backface || v3_largest(v3_max(v3_neg(point), v3_sub(point, size))) > 0)
            continue;
        vec3 lifted = v3_madd(point, normal, MAP_LIFT);
        corner_set maps, moments;
        const kiln_probe *probes[CORNERS];
        uint32_t doubtful = find_corners(&maps, probes, b->volume, point);
        aim_from_corners(&maps, probes, v3_sub(lifted, cell_of(point)));
        bool hidden[CORNERS];
        float seen = 0;
        for (int i = 0; i < CORNERS; i++) {
            vec3 to_probe = v3_neg(v3(maps.x[i], maps.y[i], maps.z[i]));
            hidden[i] = cast(b, lifted, to_probe, v3_length(to_probe)).part != K_NONE;
            seen += hidden[i] ? 0 : maps.weight[i];
        }
        if (seen < 0.03f)
            continue;
        moments = maps;
        map_taps taps;
        tap_maps(&taps, &moments, b->volume, doubtful);
        weigh_by_taps(maps.weight, &moments, &taps, 0);
        weigh_by_facing(&moments, normal, v3_scale(normal, -MAP_LIFT));
        weigh_by_moments(&moments, b->volume);
        add_point(&by_maps, &maps, hidden);
        add_point(&by_moments, &moments, hidden);
    }
    printf("weight on hidden probes, at %.0f points: %.2f%% with distance maps, %.2f%% with moments alone\n",
           by_maps.points, 100 * by_maps.hidden / by_maps.points, 100 * by_moments.hidden / by_moments.points);
}

int main(int argc, char **argv) {
    require(argc == 4);
    arena memory = {0};
    kiln_probes *volume = kiln_probes_open(&(kiln_source){argv[3]}, &err);
    const recipe *r =
        volume ? recipe_load(&memory, &(kiln_bake_desc){.scene = argv[1], .assets = argv[2]}, &err) : NULL;
    world *w = r ? compose_world(r, NULL, &err) : NULL;
    device *cpu = w ? device_open("cpu", INFINITY, NULL, &err) : NULL;
    tracer *t = cpu ? tracer_open(cpu, w, &err) : NULL;
    placer *places = t ? placer_open(t, w, &err) : NULL;
    probe_site *sites = places ? ARENA_NEW(&memory, probe_site, volume->grid.count, &err) : NULL;
    require(sites && volume->distance_maps);
    bench b = {w, t, volume};
    measure_visibility(&b);
    double started = clock_seconds();
    require(placer_place(places, &volume->grid, 0, volume->grid.count, sites, &err));
    printf("placing %u probes: %.0f ms\n", volume->grid.count, (clock_seconds() - started) * 1e3);
    placer_close(places);
    tracer_close(t);
    device_close(cpu);
    world_free(w);
    kiln_probes_free(volume);
    arena_release(&memory);
    return 0;
}
