#include "bake/run.h"

#include "bake/workload.h"
#include "base/report.h"

bool run_open(bake_run *run, const kiln_bake_desc *desc, kiln_error *err) {
    *run = (bake_run){.desc = desc, .callbacks = &desc->callbacks};
    if (!desc->scene)
        return fail(err, KILN_BAD_INPUT, "no scene folder was given");
    run->recipe = report_progress(run->callbacks, "loading", 0, err) ? recipe_load(&run->memory, desc, err) : NULL;
    run->files = (scene_files){run->recipe, run->callbacks};
    return run->recipe != NULL;
}

void run_close(bake_run *run) {
    run_drop_tracers(run);
    device_close(run->hardware);
    for (uint32_t i = run->resource_count; i-- > 0;)
        run->resources[i].release(run->resources[i].thing);
    world_free(run->scene);
    scene_files_close(&run->files);
    arena_release(&run->memory);
}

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

void run_move_origin(bake_run *run, dvec3 origin) {
    if (world_move_origin(run->scene, origin))
        run_drop_tracers(run);
}

tracer *run_tracer_at(bake_run *run, dvec3 origin, kiln_error *err) {
    run_move_origin(run, origin);
    return run_tracer(run, err);
}

void run_warn_of_unserved(const bake_run *run, const char *artifact, const cluster_set *clusters) {
    if (clusters->unserved_count)
        report(run->callbacks, KILN_MESSAGE_WARNING,
               "%s: \"%s\" lies far from all %u places that rays are traced from, and its light may be wrong (%u such "
               "places); leave out what is stray, or bake it apart",
               artifact, clusters->unserved->name, clusters->count, clusters->unserved_count);
}

bool run_own(bake_run *run, const void *key, void *thing, void (*release)(void *thing), kiln_error *err) {
    run_resource *added = ARENA_APPEND(&run->memory, run->resources, run->resource_count, err);
    if (added)
        *added = (run_resource){key, thing, release};
    else
        release(thing);
    return added != NULL;
}

void *run_owned(const bake_run *run, const void *key) {
    for (uint32_t i = run->resource_count; i-- > 0;)
        if (run->resources[i].key == key)
            return run->resources[i].thing;
    return NULL;
}

void *run_tools(bake_run *run, size_t bytes, void (*release)(void *tools), kiln_error *err) {
    if (!run->tools.thing || run->tools.release != release) {
        run_drop_tools(run);
        run->tools = (run_resource){.thing = arena_alloc(&run->memory, bytes, 1, err), .release = release};
    }
    return run->tools.thing;
}

void run_drop_tools(bake_run *run) {
    if (run->tools.thing)
        run->tools.release(run->tools.thing);
    run->tools.thing = NULL;
}

void run_drop_tracers(bake_run *run) {
    run_drop_tools(run);
    tracer_close(run->scene_tracer);
    run->scene_tracer = NULL;
}
