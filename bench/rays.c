/* Closest hits on bake rays, as one line of JSON, in millions of rays a second:
 *
 *     bench_rays <scene.glb> <device> <rays> <least x,y,z> <greatest x,y,z>
 *
 * The rays start anywhere in the box, in any direction, and bounce diffusely up to four times. Kiln's figure includes
 * working out each hit's normals. On a GPU it counts the kernel's time; on the CPU, Embree traces the same rays. */
#include "base/report.h"
#include "device/embree.h"
#include "kernel/start.h"
#include "transport/tracer_state.h"

#include <stdio.h>
#include <stdlib.h>

enum { BOUNCES = 4, RUNS = 5 };

static kiln_error err = {.message = "usage: bench_rays <scene.glb> <device> <rays> <least x,y,z> <greatest x,y,z>"};

static void require(bool ok) {
    char text[sizeof err];
    if (!ok) {
        fprintf(stderr, "%s\n", kiln_error_text(&err, text, sizeof text));
        exit(1);
    }
}

static dvec3 read_point(char *text) {
    double xyz[3];
    for (int i = 0; i < 3; i++, text += *text == ',') {
        const char *start = text;
        xyz[i] = strtod(start, &text);
        require(text != start);
    }
    return (dvec3){xyz[0], xyz[1], xyz[2]};
}

static world *plain_world(const char *path) {
    model *loaded = model_load(path, NULL, NULL, &err);
    world *w = loaded ? world_create(&err) : NULL;
    require(w && ARENA_APPEND(&w->memory, w->materials, w->material_count, &err));
    w->materials[0] = k_default_material();
    for (const model_node *node = loaded->nodes; node < loaded->nodes + loaded->node_count; node++)
        for (uint32_t i = 0; node->group != K_NONE && i < loaded->groups[node->group].primitive_count; i++) {
            world_part *part = ARENA_APPEND(&w->memory, w->parts, w->part_count, &err);
            require(part);
            *part = (world_part){&loaded->groups[node->group].primitives[i].geometry, node->world, .name = ""};
        }
    require(world_finish(w, &err));
    return w;
}

static float chance(uint32_t ray, uint32_t dimension) {
    return k_unit_float(k_hash_pair(k_scatter_bits(ray), dimension));
}

static void make_rays(tracer *t, vec3 least, vec3 greatest, k_cast *rays, k_cast_hit *hits, uint32_t count) {
    for (uint32_t made = 0; made < count;) {
        uint32_t first = made;
        for (uint32_t end = MIN(count, made + count / (BOUNCES + 1) + 1); made < end; made++) {
            vec3 place = v3(chance(made, 0), chance(made, 1), chance(made, 2));
            rays[made] = (k_cast){v3_add(least, v3_mul(v3_sub(greatest, least), place)), INFINITY,
                                  k_sample_sphere(v2(chance(made, 3), chance(made, 4)))};
        }
        for (int bounce = 0; bounce < BOUNCES; bounce++) {
            require(tracer_cast(t, rays + first, made - first, hits + first, &err));
            for (uint32_t end = made; first < end && made < count; first++) {
                if (hits[first].part == K_NONE)
                    continue;
                vec3 normal = octahedral_unpack(hits[first].face_normal);
                vec3 point = v3_madd(rays[first].origin, rays[first].direction, hits[first].distance);
                vec3 upright = k_sample_cosine(v2(chance(made, 0), chance(made, 1)));
                rays[made++] =
                    (k_cast){v3_madd(point, normal, 1e-4f), INFINITY, basis_to_world(basis_about(normal), upright)};
            }
        }
    }
}

/* Seconds of the device's own work where it keeps count, and otherwise of the clock. */
static double device_clock(const device *d) {
    kiln_bake_summary summary = {0};
    device_summarise(d, &summary);
    return summary.gpu_work_ms > 0 ? summary.gpu_work_ms / 1e3 : clock_seconds();
}

static double time_kiln(tracer *t, const k_cast *rays, k_cast_hit *hits, uint32_t count) {
    double start = device_clock(t->hardware);
    require(tracer_cast(t, rays, count, hits, &err));
    return device_clock(t->hardware) - start;
}

/* Embree at its fastest: a high-quality build, and the test that is not watertight. */
static RTCScene fastest_embree(const packed_scene *packed) {
    RTCDevice embree = embree_open(&err);
    require(embree);
    RTCScene scene = rtcNewScene(embree);
    rtcSetSceneBuildQuality(scene, RTC_BUILD_QUALITY_HIGH);
    embree_add_triangles(embree, scene, 0,
                         &(embree_triangles){packed->view.vertices, packed->view.triangles, sizeof(k_vertex),
                                             packed->vertex_count, sizeof(k_triangle), packed->plain.count});
    rtcCommitScene(scene);
    require(embree_check(embree, &err));
    return scene;
}

static double time_embree(RTCScene scene, const k_cast *rays, float *distances, uint32_t count) {
    double start = clock_seconds();
#pragma omp parallel for schedule(dynamic, 512)
    for (uint32_t i = 0; i < count; i++) {
        struct RTCIntersectContext context;
        struct RTCRayHit found;
        rtcInitIntersectContext(&context);
        embree_closest(scene, &context, embree_ray(rays[i].origin, rays[i].direction, 0, INFINITY), &found);
        distances[i] = found.ray.tfar;
    }
    return clock_seconds() - start;
}

int main(int argc, char **argv) {
    require(argc == 6);
    uint32_t count = (uint32_t)strtoul(argv[3], NULL, 10);
    world *w = plain_world(argv[1]);
    device *d = device_open(argv[2], INFINITY, NULL, &err);
    tracer *t = d ? tracer_open(d, w, &err) : NULL;
    k_cast *rays = ARENA_NEW(&w->memory, k_cast, count, &err);
    k_cast_hit *hits = ARENA_NEW(&w->memory, k_cast_hit, count, &err);
    float *distances = ARENA_NEW(&w->memory, float, count, &err);
    require(t && count && rays && hits && distances);
    make_rays(t, world_relative(w, read_point(argv[4])), world_relative(w, read_point(argv[5])), rays, hits, count);
    RTCScene peer = fastest_embree(&t->packed);
    double seconds = INFINITY, peer_seconds = INFINITY, agreeing = 0;
    for (int run = 0; run < RUNS; run++) {
        seconds = fmin(seconds, time_kiln(t, rays, hits, count));
        if (run == 0 || !device_is_gpu(d))
            peer_seconds = fmin(peer_seconds, time_embree(peer, rays, distances, count));
    }
    for (uint32_t i = 0; i < count; i++)
        agreeing += hits[i].distance == distances[i] || fabsf(hits[i].distance - distances[i]) < 1e-3f;
    printf("{\"kiln\": %.2f, \"embree\": %.2f, \"agreeing\": %.6f}\n", count / seconds / 1e6,
           count / peer_seconds / 1e6, agreeing / count);
    return 0;
}
