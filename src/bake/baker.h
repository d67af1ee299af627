/* What a baker offers the driver. Each artifact is a job: it is planned, and then, if the driver so decides, run and
 * committed. */
#pragma once

#include "artifact/index.h"
#include "artifact/store.h"
#include "bake/revisions.h"
#include "bake/run.h"
#include "base/clipping.h"

typedef struct baker baker;

typedef struct bake_job {
    bake_run *run;
    const baker *baker;
    uint32_t number;   /* among the baker's */
    const char *name;  /* as in kiln_bake_result */
    index_entry entry; /* its key and inputs are known once it is planned */
    store_target target;
    /* For plan() to fill, with the target's `bytes` and the inputs. */
    void *plan;
    const world *scene;
    double memory_bytes; /* about the most that run() will hold besides the scene */
    bool is_empty;       /* there turns out to be nothing to bake */
    hasher inputs[INPUT_PART_COUNT];
    bool uses_input[INPUT_PART_COUNT];
    bool follows_sun; /* the recipe's */
    float_list hours; /* as given to job_compose_lighting() */
    /* From run() to end(). */
    void *work;
    arena memory;
    /* The driver's. */
    bool is_chosen, is_current;
    store_decision decision;
    double seconds, disk_growth;
} bake_job;

typedef enum work_outcome {
    WORK_FAILED,
    WORK_DONE,
    WORK_SHARED /* this shard did its part, and there is nothing to commit */
} work_outcome;

struct baker {
    const artifact_kind *kind;
    const char *folder; /* NULL for volumes */
    uint32_t revision;
    bool traces;                   /* so that TRACER_REVISION counts too */
    size_t plan_bytes, work_bytes; /* of the job's `plan` and `work`, which start zeroed */

    uint32_t (*count)(const recipe *r);
    /* Optional: another baker of the same kind and folder may take some of those jobs. */
    const baker *(*choose)(const recipe *r, uint32_t number);
    /* NULL for a baker whose one artifact is its folder. */
    const char *(*name)(const recipe *r, uint32_t number);
    /* Loads and checks the inputs, and hashes them. It looks at no output and uses no device. */
    bool (*plan)(bake_job *job, kiln_error *err);
    /* Optional: for `kiln check`, finds quickly what would stop run(). It may trace a few rays. */
    bool (*check)(bake_job *job, kiln_error *err);
    /* Does the work, and changes no artifact. After end() it may be called again, for another device. */
    work_outcome (*run)(bake_job *job, kiln_error *err);
    bool (*commit)(bake_job *job, kiln_error *err);
    /* Tells what was committed. */
    void (*summarise)(const bake_job *job);
    /* Optional: frees what run() holds outside the job's memory, however far it got. */
    void (*end)(bake_job *job);
    /* Optional: what begins the line about an unchanged artifact, in place of its folder. NULL on failure. */
    const char *(*heading)(const bake_job *job, kiln_error *err);
};

extern const baker probes_baker, prop_baker, reflection_baker, texture_baker, plate_baker, detail_baker, lightmap_baker;

/* For plan(): the hash of one part of the inputs, to add to. */
hasher *job_input(bake_job *job, input_part part);
#define JOB_SETTING(job, value) HASH_VALUE(job_input(job, INPUT_SETTINGS), value)
/* Each adds its argument to the inputs. */
void job_uses_world(bake_job *job, const world *scene);
void job_uses_lighting(bake_job *job, const lighting *light, float_list hours);
/* The recipe's light at those hours, for the length of the run. */
bool job_compose_lighting(bake_job *job, float_list hours, bool with_emitter_layer, lighting *light, kiln_error *err);

/* For run(): refuses light that half floats would lose too much of, and says how to dim it. */
bool job_check_brightness(const bake_job *job, clipping clipped, kiln_error *err);
/* For summarise(), of a picture: it may show the sun or a lamp itself, so its loss is no cause to refuse it. `when` is
 * NULL, or the hour. */
void job_warn_of_clipping(const bake_job *job, clipping clipped, const float *when);
