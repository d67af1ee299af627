#include "bake/run.h"

#include "scene/compose.h"

const world *run_world(bake_run *run, kiln_error *err) {
    if (!run->scene)
        run->scene = compose_world(run->recipe, run->callbacks, err);
    return run->scene;
}

device *run_device(bake_run *run, kiln_error *err) {
    if (!run->hardware && (run->hardware = device_open(run->desc->device, run->callbacks, err)))
        device_keep_work_in(run->hardware, run->work_folder);
    return run->hardware;
}

tracer *run_tracer(bake_run *run, kiln_error *err) {
    if (!run->scene_tracer && run_device(run, err) && run_world(run, err))
        run->scene_tracer = tracer_open(run->hardware, run->scene, err);
    return run->scene_tracer;
}

void run_close(bake_run *run) {
    tracer_close(run->scene_tracer);
    device_close(run->hardware);
    world_free(run->scene);
    arena_release(&run->memory);
}

hasher run_key(const char *kind) {
    hasher h = hasher_start();
    hash_text(&h, kiln_version());
    hash_text(&h, kernel_source);
    hash_text(&h, kind);
    return h;
}

store_decision run_decide(bake_run *run, store_target *target, kiln_error *err) {
    target->force = false;
    if (!run->desc->force)
        return store_decide(target, err);
    bool unchanged = !run->redoes_unchanged && store_decide(target, NULL) == STORE_UNCHANGED;
    run->found_change |= !unchanged;
    if (unchanged || run->surveying)
        return STORE_UNCHANGED;
    target->force = true;
    return store_decide(target, err);
}

void run_announce(const bake_run *run, kiln_bake_result result) {
    if (run->desc->on_result && !run->surveying)
        run->desc->on_result(run->callbacks->user, &result);
}
