/* The tracer itself, on the CPU and on OpenCL. */
#include "support/shapes.h"

#include "kernel/sampler.h"
#include "scene/sphere.h"
#include "transport/cache_light.h"

#include <omp.h>
#include <stdio.h>

static device *devices[2];

static tracer *open_tracer(void **state, world *w) {
    kiln_error err = {0};
    assert_ok(w->triangle_count || world_finish(w, &err), err);
    tracer *t = tracer_open(*(device **)*state, w, &err);
    assert_ok(t, err);
    light_channel channels[] = {{{0.48f, 0.8f, 0.36f}, {2, 2, 2}, .sky_map = K_NONE, .sky_tint = {1, 1, 1}},
                                {{0, 1, 0}, .sky_map = K_NONE, .sky_tint = {0.5f, 0.5f, 0.5f}}};
    assert_ok(tracer_set_lighting(t, &(lighting){COUNT_OF(channels), channels}, &err), err);
    return t;
}

static k_cast_hit *cast(tracer *t, const k_cast *rays, size_t count) {
    kiln_error err = {0};
    k_cast_hit *hits = ARENA_NEW(test_memory(), k_cast_hit, count, NULL);
    assert_ok(tracer_cast(t, rays, count, hits, &err), err);
    return hits;
}

static float *gather(tracer *t, const k_job *job, const k_source *sources, size_t count) {
    kiln_error err = {0};
    float *sums = ARENA_NEW(test_memory(), float, count *k_sum_floats(job->kind, job->flags, 2), NULL);
    assert_ok(tracer_gather(t, job, sources, count, sums, &err), err);
    return sums;
}

static vec3 scattered(uint32_t i) { return k_sample_sphere(k_sample_square(k_sampler_for(0, i, 1), 0)); }

static void no_ray_slips_between_triangles(void **state) {
    const mesh *ball = sphere_mesh(test_memory(), NULL);
    transform askew = transform_from_parts((dvec3){3, 1, -2}, (double[]){1, 2, 3, 4}, (dvec3){1, 2, 0.7});
    world *w = shapes_world();
    shapes_add(w, 0, ball, SHAPE_PLAIN, &askew);
    tracer *t = open_tracer(state, w);
    enum { PER_EDGE = 16 };
    uint32_t count = ball->triangle_count * 3 * PER_EDGE;
    k_cast *rays = ARENA_NEW(test_memory(), k_cast, count, NULL);
    for (uint32_t i = 0; i < count; i++) { /* from inside, straight at every corner and along every edge */
        uint32_t edge = i / PER_EDGE, next = edge - edge % 3 + (edge + 1) % 3;
        vec3 spot = v3_mix(ball->positions[ball->indices[edge]], ball->positions[ball->indices[next]],
                           (float)(i % PER_EDGE) / PER_EDGE);
        vec3 from = world_relative(w, transform_point(&askew, v3_scale(scattered(i), 0.8f)));
        rays[i] = (k_cast){from, INFINITY, v3_unit(v3_sub(world_relative(w, transform_point(&askew, spot)), from))};
    }
    k_cast_hit *hits = cast(t, rays, count);
    for (uint32_t i = 0; i < count; i++)
        assert_true(hits[i].part == 0 && hits[i].backface);
    tracer_close(t);
    world_free(w);
}

/* More rays than any device has threads, in several dispatches, and each from a height of its own. */
static void each_of_many_rays_gets_its_own_answer(void **state) {
    enum { COUNT = 1000003 };
    world *w = shapes_world();
    shapes_add(w, 0, box_faces(v3(-2, 0, -2), v3(2, 4, 2), 63, true), SHAPE_PLAIN, NULL);
    tracer *t = open_tracer(state, w);
    k_cast *rays = ARENA_NEW(test_memory(), k_cast, COUNT, NULL);
    for (uint32_t i = 0; i < COUNT; i++)
        rays[i] = (k_cast){world_relative(w, dvec3_from(v3_add(v3(0, 2, 0), scattered(i)))), INFINITY, v3(0, -1, 0)};
    k_cast_hit *hits = cast(t, rays, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_true(fabsf(hits[i].distance - (2 + scattered(i).y)) < 1e-5f);
    tracer_close(t);
    world_free(w);
}

/* Rounding in a triangle's test grows with its size, and here far outgrows that of the distances. */
static void no_ray_slips_out_of_a_vast_room_from_close_by(void **state) {
    enum { COUNT = 1 << 15 };
    world *w = shapes_world();
    for (uint32_t face = 0; face < 6; face++)
        shapes_add(w, face, box_faces(v3(0, 0, -700), v3(900, 800, 600), 1u << face, true), SHAPE_PLAIN, NULL);
    shapes_add(w, 6, sphere_mesh(test_memory(), NULL), SHAPE_PLAIN,
               &(transform){{{1, 0, 0, -899}, {0, 1, 0, -799}, {0, 0, 1, 0}}});
    tracer *t = open_tracer(state, w);
    k_cast *rays = ARENA_NEW(test_memory(), k_cast, COUNT, NULL);
    for (uint32_t i = 0; i < COUNT; i++) {
        vec3 from = v3_madd(v3(0.2f, 0.2f, 0), scattered(i), 0.15f), aside = scattered(COUNT + i);
        vec3 spot = v3(1e-4f * aside.x, 1e-4f * aside.y, aside.z);
        rays[i] = (k_cast){world_relative(w, dvec3_from(from)), INFINITY, v3_unit(v3_sub(spot, from))};
    }
    k_cast_hit *hits = cast(t, rays, COUNT);
    for (uint32_t i = 0; i < COUNT; i++)
        assert_true(hits[i].distance < 2);
    tracer_close(t);
    world_free(w);
}

/* Turned, so that no coordinate is exact. Its two triangles meet along x = z or x = -z. */
static void a_vast_slope_is_hit_precisely_and_keeps_its_numbers(void **state) {
    enum { COUNT = 1 << 14 };
    const mesh *square = box_faces(v3(-1, -1, -1), v3(1, 0, 1), 1u << 2, false);
    transform askew = transform_from_parts((dvec3){0}, (double[]){0.1, 0.3, 0.2, 1}, (dvec3){-1e6, 1, 1e6});
    world *w = shapes_world();
    shapes_add(w, 0, square, SHAPE_PLAIN, &askew);
    tracer *t = open_tracer(state, w);
    k_cast *rays = ARENA_NEW(test_memory(), k_cast, COUNT, NULL);
    const uint32_t *first = square->indices;
    vec3 into_first =
        v3_add(square->positions[first[0]], v3_add(square->positions[first[1]], square->positions[first[2]]));
    for (uint32_t i = 0; i < COUNT; i++) {
        vec3 spot = v3_scale(scattered(i), i % 2 ? 1e-4f : 0.9f);
        rays[i] = (k_cast){world_relative(w, transform_point(&askew, v3(spot.x, 1, spot.z))), INFINITY,
                           transform_vector(&askew, v3(0, -1, 0))};
    }
    k_cast_hit *hits = cast(t, rays, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        float side = v3_dot(scattered(i), into_first);
        assert_true(hits[i].part == 0 && !hits[i].backface);
        assert_true(fabsf(side) < 1e-3f || hits[i].triangle == (side < 0));
        assert_near(hits[i].distance, 1, i % 2 ? 3e-4 : 0.5);
    }
    tracer_close(t);
    world_free(w);
}

/* Enough copies to be instanced, mirrored and not; the answers come from the ellipsoids that the meshes follow. */
static void instances_are_hit_where_they_stand(void **state) {
    enum { SIDE = 48, COUNT = SIDE * SIDE };
    const mesh *ball = sphere_mesh(test_memory(), NULL);
    world *w = shapes_world();
    k_cast *rays = ARENA_NEW(test_memory(), k_cast, COUNT, NULL);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint32_t column = i % SIDE, row = i / SIDE;
        transform place = transform_from_parts((dvec3){3.0 * column, 0, 3.0 * row}, (double[]){0, sin(i), 0, cos(i)},
                                               (dvec3){i % 2 ? -1 : 1, 0.5 + (double)i / COUNT, 1});
        shapes_add(w, i, ball, SHAPE_PLAIN, &place);
    }
    tracer *t = open_tracer(state, w);
    for (uint32_t i = 0; i < COUNT; i++)
        rays[i] = (k_cast){
            world_relative(w, transform_point(&w->parts[i].placement, v3(0.01f, 0, 0.003f))), INFINITY, {0, -1, 0}};
    for (uint32_t i = 0; i < COUNT; i++)
        rays[i].origin.y += 5;
    k_cast_hit *hits = cast(t, rays, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_int_equal(hits[i].part, i);
        assert_false(hits[i].backface);
        assert_near(hits[i].distance, 4.5 - (double)i / COUNT, 0.003);
        assert_near(octahedral_unpack(hits[i].shading_normal).y, 1, 0.001);
    }
    tracer_close(t);
    world_free(w);
}

/* A room that is open on one side, with a block in it. */
static world *open_room(void) {
    world *w = shapes_world();
    shapes_add(w, 0, box_faces(v3(-2, 0, -2), v3(2, 2, 2), ALL_FACES - 1, true), SHAPE_PLAIN, NULL);
    shapes_add(w, 1, box_faces(v3(-0.5f, 0, -1.5f), v3(0.5f, 0.6f, -1), ALL_FACES, false), SHAPE_PLAIN, NULL);
    w->materials[SHAPE_PLAIN].base = v3_all(0.7f);
    return w;
}

static k_source *room_probes(const world *w, uint32_t count) {
    k_source *sources = ARENA_NEW(test_memory(), k_source, count, NULL);
    for (uint32_t i = 0; i < count; i++)
        sources[i] = (k_source){world_relative(w, dvec3_from(v3_madd(v3(0, 1, 0), scattered(i), 0.8f))), i};
    return sources;
}

static void sums_do_not_depend_on_batches_or_threads(void **state) {
    enum { COUNT = 24 };
    world *w = open_room();
    const k_job job = {K_SOURCE_PROBE, K_JOB_HARMONICS, 7, .sample_count = 300};
    size_t floats = k_sum_floats(job.kind, job.flags, 2);
    const float *whole = NULL;
    int usual_threads = omp_get_max_threads();
    for (uint32_t batch = COUNT, threads = 1; batch > 0; batch /= 6, threads++) {
        omp_set_num_threads((int)threads);
        kiln_error err = {0};
        tracer *t = open_tracer(state, w);
        const k_source *sources = room_probes(w, COUNT);
        assert_ok(tracer_build_cache(t, &job, sources, COUNT, 1 << 18, &err), err);
        whole = whole ? whole : gather(t, &job, sources, COUNT);
        for (uint32_t first = 0; first < COUNT; first += batch)
            assert_memory_equal(gather(t, &job, sources + first, batch), whole + first * floats,
                                batch * floats * sizeof(float));
        tracer_close(t);
    }
    omp_set_num_threads(usual_threads);
    world_free(w);
}

static void plain_instructions_give_the_same_bytes(void **state) {
    enum { COUNT = 24 };
    world *w = open_room();
    shapes_add(w, 2, sphere_mesh(test_memory(), NULL), SHAPE_PLAIN,
               &(transform){{{0.4, 0, 0, 1}, {0, 0.4, 0, 2}, {0, 0, 0.4, 1}}});
    const k_job job = {K_SOURCE_PROBE, K_JOB_HARMONICS, 7, .sample_count = 300};
    const float *sums[2];
    for (int plain = 0; plain < 2; plain++) {
        kiln_error err = {0};
        tracer *t = open_tracer(state, w);
        t->rays->close(t->rays);
        assert_ok(t->rays = cpu_backend(&t->packed, INFINITY, plain, &err), err);
        assert_ok(tracer_build_cache(t, &job, room_probes(w, COUNT), COUNT, 1 << 18, &err), err);
        sums[plain] = gather(t, &job, room_probes(w, COUNT), COUNT);
        tracer_close(t);
    }
    assert_true(sums[0][0] > 0);
    assert_memory_equal(sums[0], sums[1], COUNT * k_sum_floats(job.kind, job.flags, 2) * sizeof(float));
    world_free(w);
}

static void the_radiance_cache_agrees_with_whole_paths(void **state) {
    enum { COUNT = 64 };
    world *w = open_room();
    tracer *t = open_tracer(state, w);
    const k_job job = {K_SOURCE_PROBE, 0, 7, .sample_count = 4096};
    const k_source *sources = room_probes(w, COUNT);
    size_t floats = k_sum_floats(job.kind, job.flags, 2);
    kiln_error err = {0};
    const float *whole = gather(t, &job, sources, COUNT);
    assert_ok(tracer_build_cache(t, &job, sources, COUNT, 1 << 19, &err), err);
    const float *cached = gather(t, &job, sources, COUNT);
    assert_memory_not_equal(whole, cached, floats * sizeof(float));
    for (uint32_t red = 0; red < 2 * 18; red += 3) {
        double expected = 0, found = 0;
        for (size_t i = 0; i < COUNT; i++) {
            expected += whole[i * floats + red];
            found += cached[i * floats + red];
        }
        assert_within(found, expected, 0.015);
    }
    tracer_close(t);
    world_free(w);
}

/* A closed room but for a window near the ceiling, with sources that lie on its floor or look down at it. */
static void guides_lower_the_noise_and_keep_the_mean(void **state) {
    enum { COUNT = 1024, SAMPLES = 32 };
    world *w = shapes_world();
    shapes_add(w, 0, box_faces(v3(-2, 0, -2), v3(2, 2, 2), ALL_FACES - 2, true), SHAPE_PLAIN, NULL);
    shapes_add(w, 1, box_faces(v3(-2, 0, -2), v3(2, 1.5f, 2), 2, true), SHAPE_PLAIN, NULL);
    shapes_add(w, 2, box_faces(v3(-2, 1.5f, -2), v3(2, 2, 1), 2, true), SHAPE_PLAIN, NULL);
    tracer *t = open_tracer(state, w);
    k_source *sources = ARENA_NEW(test_memory(), k_source, COUNT, NULL);
    for (uint32_t kind = K_SOURCE_SURFACE; kind <= K_SOURCE_PIXEL; kind++) {
        for (uint32_t i = 0; i < COUNT; i++)
            sources[i] = (k_source){world_relative(w, (dvec3){-0.5, 0.01, 1}), i,
                                    v3(0, kind == K_SOURCE_PIXEL ? -1 : 1, 0), v3(0.1f, 0, 0), v3(0, 0, 0.1f)};
        const k_job job = {kind, 0, 7, .sample_count = SAMPLES};
        size_t floats = k_sum_floats(kind, 0, 2);
        kiln_error err = {0};
        assert_ok(tracer_build_cache(t, &job, sources, COUNT, 1 << 20, &err), err);
        assert_true(t->packed.view.facts.is_guided);
        double means[2] = {0}, squares[2] = {0};
        for (uint32_t guided = 0; guided < 2; guided++) {
            t->packed.view.facts.is_guided = guided;
            const float *sums = gather(t, &job, sources, COUNT);
            for (size_t i = 0; i < COUNT; i++) {
                means[guided] += sums[i * floats] / COUNT;
                squares[guided] += pow(sums[i * floats], 2) / COUNT;
            }
        }
        double variances[] = {squares[0] - pow(means[0], 2), squares[1] - pow(means[1], 2)};
        assert_near(means[1], means[0], 4 * sqrt((variances[0] + variances[1]) / COUNT));
        assert_true(variances[1] < variances[0] / 3);
    }
    tracer_close(t);
    world_free(w);
}

/* One floor runs under a wall with no thickness, from sunlight into a sealed room. */
static void the_radiance_cache_carries_no_light_through_a_sheet(void **state) {
    enum { COUNT = 64 };
    world *w = shapes_world();
    shapes_add(w, 0, box_faces(v3(-4, -1, -4), v3(4, 0, 4), 1 << 2, false), SHAPE_PLAIN, NULL);
    shapes_add(w, 1, box_faces(v3(-2, -0.5f, -2), v3(0, 2, 2), ALL_FACES, true), SHAPE_PLAIN, NULL);
    tracer *t = open_tracer(state, w);
    const k_job job = {K_SOURCE_PROBE, 0, 7, .sample_count = 1024};
    const k_source *sources = room_probes(w, COUNT);
    kiln_error err = {0};
    assert_ok(tracer_build_cache(t, &job, sources, COUNT, 1 << 18, &err), err);
    const float *sums = gather(t, &job, sources, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t lobe = 0; lobe < 6; lobe++)
            assert_int_equal(sums[i * k_sum_floats(job.kind, job.flags, 2) + 3 * lobe] > 0,
                             sources[i].origin.x + w->origin.x > 0);
    tracer_close(t);
    world_free(w);
}

/* On the floor of a square shaft that is open to the sky. */
static double unevenness_in_shaft(void **state, float depth) {
    enum { COUNT = 256 };
    world *w = shapes_world();
    shapes_add(w, 0, box_faces(v3(-1, 0, -1), v3(1, depth, 1), ALL_FACES & ~(1u << 2), true), SHAPE_PLAIN, NULL);
    tracer *t = open_tracer(state, w);
    vec3 middle = world_relative(w, (dvec3){0, 1e-3, 0});
    landing places[COUNT];
    for (uint32_t i = 0; i < COUNT; i++)
        places[i] = (landing){{middle.x, middle.y, middle.z, 0, 1, 0}, octahedral_pack(v3(0, 1, 0))};
    kiln_error err = {0};
    double unevenness = NAN;
    k_job job = {K_SOURCE_SURFACE, K_JOB_CACHE_ENTRIES};
    assert_ok(cache_light_unevenness(t, job, places, COUNT, &unevenness, &err), err);
    tracer_close(t);
    world_free(w);
    return unevenness;
}

static void light_is_even_in_the_open_and_uneven_down_a_shaft(void **state) {
    assert_near(unevenness_in_shaft(state, 0.01f), 0, 0.01);
    assert_true(unevenness_in_shaft(state, 8) > 0.5);
}

enum { SKY_WIDTH = 32, SKY_HEIGHT = 16 };

/* Of a sky that is 1 at one texel's centre and falls to 0 at its neighbours': by a fine sum over the filter's tent. */
static double light_from_texel(uint32_t row) {
    enum { STEPS = 2000 };
    double sum = 0;
    for (int i = 0; i < STEPS; i++) {
        double offset = 2 * (i + 0.5) / STEPS - 1, down = M_PI * fabs(row + 0.5 + offset) / SKY_HEIGHT;
        sum += (1 - fabs(offset)) * cos(down) * sin(down);
    }
    return sum * (2.0 / STEPS) * (M_PI / SKY_HEIGHT) * (2 * M_PI / SKY_WIDTH);
}

static void a_sun_of_one_texel_keeps_its_light_and_adds_little_noise(void **state) {
    static const struct {
        uint32_t column, row;
        double most_variance; /* of one path; at the pole the light itself varies across the texel */
    } SUNS[] = {{9, 3, 0.02}, {0, 3, 0.02}, {SKY_WIDTH - 1, 4, 0.02}, {20, 0, 1}};
    world *w = shapes_world();
    w->materials[SHAPE_PLAIN].specular_weight = 0;
    shapes_add(w, 0, box_faces(v3(-1, -1, -1), v3(1, 0, 1), 1u << 2, false), SHAPE_PLAIN, NULL);
    tracer *t = open_tracer(state, w);
    k_source eye = {world_relative(w, (dvec3){0, 1, 0}), .axis = {0, -1, 0}};
    k_job job = {K_SOURCE_PIXEL, .sample_count = 1 << 14};
    double response = job.sample_count * w->materials[SHAPE_PLAIN].base.x / M_PI;
    for (size_t i = 0; i < COUNT_OF(SUNS); i++) {
        vec3 sky[SKY_WIDTH * SKY_HEIGHT] = {0};
        sky[SUNS[i].row * SKY_WIDTH + SUNS[i].column] = v3_all(1);
        light_channel channel = {{0, 1, 0}, .sky_tint = {1, 1, 1}};
        kiln_error err = {0};
        assert_ok(tracer_set_lighting(t, &(lighting){1, &channel, 1, SKY_WIDTH, SKY_HEIGHT, sky}, &err), err);
        const float *sums = gather(t, &job, &eye, 1);
        assert_near(sums[K_PIXEL_COLOR] / response / light_from_texel(SUNS[i].row), 1, 0.005);
        double variance = sums[K_PIXEL_SQUARES] * job.sample_count / pow(3 * sums[K_PIXEL_COLOR], 2) - 1;
        assert_true(variance < SUNS[i].most_variance);
    }
    tracer_close(t);
    world_free(w);
}

static void a_missing_device_is_named(void **state) {
    (void)state;
    kiln_error err = {0};
    assert_refused(device_open("fast", INFINITY, NULL, &err), err, "auto, cpu, gpu");
    world *w = open_room();
    device *missing = device_open("99", INFINITY, NULL, &err);
    assert_ok(missing && world_finish(w, &err), err);
    assert_refused(tracer_open(missing, w, &err), err, "no device 99");
    device_close(missing);
    world_free(w);
}

#define ON_BOTH(test)                                                                                                  \
    {#test " on the CPU", test, .initial_state = &devices[0]}, {                                                       \
#test " on OpenCL", test, .initial_state = &devices[1]                                                         \
    }

int main(void) {
    kiln_device_info listed[8];
    uint32_t count = kiln_list_devices(listed, COUNT_OF(listed));
    bool has_gpu = count > 1 && !listed[0].is_default;
    devices[0] = device_open("cpu", INFINITY, NULL, NULL);
    devices[1] = device_open(has_gpu ? "gpu" : "1", INFINITY, NULL, NULL);
    const struct CMUnitTest tests[] = {
        ON_BOTH(no_ray_slips_between_triangles),
        ON_BOTH(each_of_many_rays_gets_its_own_answer),
        ON_BOTH(no_ray_slips_out_of_a_vast_room_from_close_by),
        ON_BOTH(a_vast_slope_is_hit_precisely_and_keeps_its_numbers),
        ON_BOTH(instances_are_hit_where_they_stand),
        ON_BOTH(sums_do_not_depend_on_batches_or_threads),
        ON_BOTH(the_radiance_cache_agrees_with_whole_paths),
        ON_BOTH(guides_lower_the_noise_and_keep_the_mean),
        ON_BOTH(the_radiance_cache_carries_no_light_through_a_sheet),
        ON_BOTH(light_is_even_in_the_open_and_uneven_down_a_shaft),
        ON_BOTH(a_sun_of_one_texel_keeps_its_light_and_adds_little_noise),
        cmocka_unit_test_prestate(plain_instructions_give_the_same_bytes, &devices[0]),
        cmocka_unit_test(a_missing_device_is_named),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    device_close(devices[0]);
    device_close(devices[1]);
    return failures;
}
