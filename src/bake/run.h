/* One `kiln bake`: what every baker is given, and the services that they share. */
#pragma once

#include "artifact/store.h"
#include "scene/compose.h"
#include "transport/tracer.h"

#include <kiln/bake.h>

struct recipe;

typedef struct bake_run {
    arena memory; /* lasts the run */
    const kiln_bake_desc *desc;
    const kiln_callbacks *callbacks;
    const struct recipe *recipe; /* with the desc's anchors and samples applied */
    const char *out;
    const char *work_folder;      /* holds finished units until their artifacts are whole */
    bool surveying, found_change; /* a dry pass, for refusals, and to learn whether anything is to be baked */
    bool redoes_unchanged;
    /* What the survey's artifacts add to the disk: in the end, and at most, since a draft lies beside what it replaces.
     * The first then counts down as each is begun. */
    double disk_growth, disk_peak;
    digest *keys; /* of every artifact decided on */
    uint32_t key_count;
    /* Made on first use, by the functions below. */
    scene_files files;
    world *scene;
    device *hardware;
    tracer *scene_tracer;
} bake_run;

/* These three return what the run owns, or NULL on failure. Ask for a device or tracer only when there is work. */
const world *run_world(bake_run *run, kiln_error *err);
device *run_device(bake_run *run, kiln_error *err);
tracer *run_tracer(bake_run *run, kiln_error *err);

/* Frees all that the run owns. */
void run_close(bake_run *run);

/* store_decide() under the run's rules. It sets the target's `force`, and refuses a bake that has no room for
 * `memory_bytes`, which are about the most that the baker will hold besides the scene. */
store_decision run_decide(bake_run *run, store_target *target, double memory_bytes, kiln_error *err);
/* Begins an artifact's key with the engine's version and the kind of artifact. */
hasher run_key(const char *kind);
/* Tells the caller about a finished or unchanged artifact. */
void run_announce(const bake_run *run, kiln_bake_result result);
