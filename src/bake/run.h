/* One `kiln bake`: what every baker is given, and the services that they share. */
#pragma once

#include "scene/compose.h"
#include "scene/origin.h"
#include "transport/tracer.h"

#include <kiln/bake.h>

typedef struct run_resource {
    const void *key;
    void *thing;
    void (*release)(void *thing);
} run_resource;

typedef struct bake_run {
    arena memory; /* lasts the run */
    const kiln_bake_desc *desc;
    const kiln_callbacks *callbacks;
    const recipe *recipe; /* with the desc's anchors and samples applied */
    const char *out;
    const char *work_folder; /* holds finished units until their artifacts are whole */
    double disk_growth;      /* what the artifacts that are not yet begun will add to the disk */
    scene_files files;
    recipe_sky sky;
    /* Made on first use, by the functions below. */
    world *scene;
    device *hardware;
    tracer *scene_tracer;
    run_resource *resources, tools;
    uint32_t resource_count;
} bake_run;

/* Loads the recipe, and borrows `desc`. Close the run whatever the outcome. */
bool run_open(bake_run *run, const kiln_bake_desc *desc, kiln_error *err);
void run_close(bake_run *run);

/* These three return what the run owns, or NULL on failure. Plans need no device and no tracer. */
const world *run_world(bake_run *run, kiln_error *err);
device *run_device(bake_run *run, kiln_error *err);
tracer *run_tracer(bake_run *run, kiln_error *err);

/* Every job on the run's world calls one of these first; see scene/origin.h. A move drops the tracers. */
void run_move_origin(bake_run *run, dvec3 origin);
tracer *run_tracer_at(bake_run *run, dvec3 origin, kiln_error *err);
void run_warn_of_unserved(const bake_run *run, const char *artifact, const cluster_set *clusters);

/* Has `thing` released with the run, or at once on failure. run_owned() finds it again by `key`, or gives NULL. */
bool run_own(bake_run *run, const void *key, void *thing, void (*release)(void *thing), kiln_error *err);
void *run_owned(const bake_run *run, const void *key);

/* What one baker's jobs share on the device. It starts zeroed, and is released when another baker asks for its own or
 * the tracers are dropped. NULL on failure. */
void *run_tools(bake_run *run, size_t bytes, void (*release)(void *tools), kiln_error *err);
void run_drop_tools(bake_run *run);
/* With the tools. */
void run_drop_tracers(bake_run *run);
