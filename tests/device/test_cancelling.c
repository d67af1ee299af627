/* Each long step of the tracer asks its caller whether to go on, from the caller's own thread. */
#include "support/shapes.h"

#include "base/report.h"
#include "scene/sphere.h"
#include "transport/tracer.h"

#include <pthread.h>
#include <string.h>
#include <unistd.h>

typedef struct caller {
    pthread_t thread;
    bool stops, was_disturbed;
} caller;

static bool answer(void *user, const char *task, double fraction) {
    caller *c = user;
    c->was_disturbed |=
        c->stops && (!pthread_equal(c->thread, pthread_self()) || strcmp(task, "task") != 0 || fraction != 0.25);
    return !c->stops;
}

/* Waits until a poll is due. */
static void ask_to_stop(caller *c) {
    report_progress(NULL, "task", 0.25, NULL);
    c->stops = true;
    usleep(110000);
}

static void every_step_stops_and_the_tracer_still_works(void **state) {
    enum { COUNT = 4096 };
    caller c = {pthread_self()};
    const kiln_callbacks callbacks = {&c, .progress = answer};
    kiln_error err;
    world *w = shapes_world();
    shapes_add(w, 0, sphere_mesh(test_memory(), NULL), SHAPE_GLOWING, NULL);
    device *d = device_open(*state, INFINITY, &callbacks, &err);
    assert_ok(d && world_finish(w, &err), err);
    tracer *t = tracer_open(d, w, &err);
    assert_ok(t && tracer_set_lighting(t, &(lighting){1, &(light_channel){.sky_map = K_NONE}}, &err), err);
    k_source *sources = ARENA_NEW(test_memory(), k_source, COUNT, NULL);
    float *sums = ARENA_NEW(test_memory(), float, (size_t)COUNT *k_sum_floats(K_SOURCE_PROBE, 0, 1), NULL);
    k_cast ray = {.reach = INFINITY, {0, 1, 0}};
    k_cast_hit hit;

    ask_to_stop(&c);
    assert_refused(tracer_open(d, w, &err), err, "cancelled");
    ask_to_stop(&c);
    assert_refused(tracer_cast(t, &ray, 1, &hit, &err), err, "cancelled");
    for (uint32_t samples = 16; samples <= 1024; samples *= 64) {
        ask_to_stop(&c);
        assert_refused(tracer_gather(t, &(k_job){.sample_count = samples}, sources, COUNT, sums, &err), err,
                       "cancelled");
    }
    ask_to_stop(&c);
    assert_refused(tracer_build_cache(t, &(k_job){.sample_count = 16}, sources, COUNT, 1 << 20, &err), err,
                   "cancelled");
    assert_int_equal(err.status, KILN_CANCELLED);
    assert_false(c.was_disturbed);

    c.stops = false;
    assert_ok(tracer_cast(t, &ray, 1, &hit, &err), err);
    assert_near(hit.distance, 1, 0.01);
    tracer_close(t);
    device_close(d);
    world_free(w);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        {"on the CPU", every_step_stops_and_the_tracer_still_works, .initial_state = "cpu"},
        {"on OpenCL", every_step_stops_and_the_tracer_still_works, .initial_state = "1"}};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
