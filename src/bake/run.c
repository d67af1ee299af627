#include "bake/run.h"

#include "bake/workload.h"
#include "base/memory_room.h"
#include "scene/compose.h"

const world *run_world(bake_run *run, kiln_error *err) {
    if (!run->scene)
        run->scene = compose_scene(&run->files, err);
    return run->scene;
}

device *run_device(bake_run *run, kiln_error *err) {
    if (!run->hardware)
        run->hardware = device_open(run->desc->device, likely_paths(run->recipe), run->callbacks, err);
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
    scene_files_close(&run->files);
    arena_release(&run->memory);
}

hasher run_key(const char *kind) {
    hasher h = hasher_start();
    hash_text(&h, kiln_version());
    hash_text(&h, kernel_source);
    hash_text(&h, kind);
    return h;
}

static store_decision decide(const bake_run *run, store_target *target, kiln_error *err) {
    target->force = false;
    if (run->desc->force && !run->redoes_unchanged && store_decide(target, NULL) == STORE_UNCHANGED)
        return STORE_UNCHANGED;
    target->force = run->desc->force;
    return store_decide(target, err);
}

static void count_disk(bake_run *run, const store_target *target) {
    double bytes = (double)target->bytes, growth = bytes - artifact_bytes(target->folder);
    run->disk_peak = fmax(run->disk_peak, run->disk_growth + bytes);
    run->disk_growth += run->surveying ? growth : -growth;
}

store_decision run_decide(bake_run *run, store_target *target, double memory_bytes, kiln_error *err) {
    digest *key = ARENA_APPEND(&run->memory, run->keys, run->key_count, err);
    if (!key)
        return STORE_REFUSED;
    *key = target->key;
    store_decision decision = decide(run, target, err);
    if (decision != STORE_BAKE)
        return decision;
    if (!memory_check(memory_bytes, "baking it", err)) {
        error_locate(err, (location){.file = target->folder});
        return STORE_REFUSED;
    }
    run->found_change = true;
    count_disk(run, target);
    return run->surveying ? STORE_UNCHANGED : STORE_BAKE;
}

void run_announce(const bake_run *run, kiln_bake_result result) {
    if (run->desc->on_result && !run->surveying)
        run->desc->on_result(run->callbacks->user, &result);
}
