#include "bake/jobs.h"

#include "base/label.h"
#include "base/report.h"
#include "recipe/nearest.h"
#include "scene/live_light.h"
#include "scene/sun_path.h"

#include <stdio.h>

static const baker *const BAKERS[] = {&probes_baker, &prop_baker,   &reflection_baker, &texture_baker,
                                      &plate_baker,  &detail_baker, &lightmap_baker};

/* As in pfx, plates and detail do not move a lone volume out of the output folder. */
static bool has_lone_volume(const recipe *r) {
    return r->volumes.count == 1 && !r->prop.count && !r->reflection.count && !r->texture.count && !r->lightmap.source;
}

static bool name_job(bake_job *job, kiln_error *err) {
    bake_run *run = job->run;
    const baker *b = job->baker;
    job->name = b->name ? b->name(run->recipe, job->number) : b->folder;
    const char *name = b->name && b->folder ? path_join(&run->memory, b->folder, job->name, err) : job->name;
    job->entry = (index_entry){b->kind, name, b->kind == &probes_kind && has_lone_volume(run->recipe) ? "." : name};
    job->target = (store_target){b->kind, name ? index_path(&run->memory, run->out, job->entry.place, err) : NULL};
    return job->target.folder != NULL;
}

bool jobs_list(bake_run *run, job_list *jobs, kiln_error *err) {
    *jobs = (job_list){0};
    for (size_t b = 0; b < COUNT_OF(BAKERS); b++)
        for (uint32_t number = 0; number < BAKERS[b]->count(run->recipe); number++) {
            bake_job *job = ARENA_APPEND(&run->memory, jobs->items, jobs->count, err);
            if (!job)
                return false;
            *job = (bake_job){run, BAKERS[b]->choose ? BAKERS[b]->choose(run->recipe, number) : BAKERS[b], number};
            if (!name_job(job, err))
                return false;
        }
    return true;
}

bool is_place_for(const artifact_kind *kind, const char *place) {
    for (size_t i = 0; i < COUNT_OF(BAKERS); i++) {
        const baker *b = BAKERS[i];
        size_t length = b->folder ? strlen(b->folder) : 0;
        if (b->kind == kind)
            return !b->folder ? strcmp(place, ".") == 0 || is_label(place)
                              : strncmp(place, b->folder, length) == 0 &&
                                    (b->name ? place[length] == '/' && is_label(place + length + 1) : !place[length]);
    }
    return false;
}

/* A full name comes first; a table's own name will do when no other has it. */
static bool choose_only(const bake_run *run, const job_list *jobs, kiln_error *err) {
    const char *wanted = run->desc->only;
    bake_job *namesakes[2] = {0};
    nearest_name search = {.wanted = wanted};
    for (bake_job *job = jobs->items; job < jobs->items + jobs->count; job++) {
        if (strcmp(job->entry.name, wanted) == 0)
            return job->is_chosen = true;
        if (strcmp(job->name, wanted) == 0 || strcmp(job->target.folder, wanted) == 0)
            namesakes[namesakes[0] != NULL] = job;
        nearest_offer(&search, job->entry.name);
        nearest_offer(&search, job->name);
    }
    if (namesakes[1])
        return fail_in(err, run->recipe->path, "\"%s\" could be %s or %s; give one of those", wanted,
                       namesakes[0]->entry.name, namesakes[1]->entry.name);
    return namesakes[0] ? namesakes[0]->is_chosen = true
                        : fail_unknown_name(err, (location){run->recipe->path}, "artifact", &search);
}

bool jobs_choose(const bake_run *run, const job_list *jobs, kiln_error *err) {
    const kiln_bake_desc *desc = run->desc;
    if (desc->only && desc->detail)
        return fail(err, KILN_BAD_INPUT, "--detail and --only each choose what is baked; give one of them");
    if (desc->only)
        return choose_only(run, jobs, err);
    bool any = false;
    for (bake_job *job = jobs->items; job < jobs->items + jobs->count; job++)
        any |= job->is_chosen = (job->baker == &detail_baker) == desc->detail;
    return any || fail_in(err, run->recipe->path,
                          desc->detail ? "--detail needs a [detail] table"
                                       : "the recipe asks only for [detail]; bake it with --detail");
}

static void finish_key(bake_job *job) {
    const baker *b = job->baker;
    artifact_inputs *inputs = &job->entry.inputs;
    inputs->revision = INPUTS_REVISION;
    for (input_part part = 0; part < INPUT_PART_COUNT; part++)
        if (job->uses_input[part])
            inputs->of[part] = hasher_finish(&job->inputs[part]);
    const uint32_t revisions[] = {b->revision, b->traces ? TRACER_REVISION : 0};
    hasher key = hasher_start();
    hash_text(&key, b->kind->name);
    HASH_VALUE(&key, revisions);
    HASH_VALUE(&key, inputs->of);
    job->target.key = job->entry.key = hasher_finish(&key);
}

static void release_json(void *json) { json_decref(json); }

/* Takes over `json`. */
static json_t *keep_json(bake_run *run, const void *key, json_t *json, kiln_error *err) {
    bool ok = json ? run_own(run, key, json, release_json, err) : fail(err, KILN_OUT_OF_MEMORY, "out of memory");
    return ok ? json : NULL;
}

json_t *run_live_light(bake_run *run, float_list hours, kiln_error *err) {
    const void *key = (const char *)hours.items + 1; /* the sky has the hours' own address */
    json_t *record = run_owned(run, key);
    lighting light;
    if (record || !run_world(run, err) ||
        !compose_lighting(run->recipe, &run->sky, hours, false, &run->memory, &light, err))
        return record;
    record = live_light_json(run->scene, run->recipe, &light, hours, err);
    return record ? keep_json(run, key, record, err) : NULL;
}

json_t *run_sky_light(bake_run *run, float_list hours, kiln_error *err) {
    json_t *known = run_owned(run, hours.items);
    lighting light;
    return known || !compose_lighting(run->recipe, &run->sky, hours, false, &run->memory, &light, err)
               ? known
               : keep_json(run, hours.items, sky_light_json(&run->sky.lobes, &light, hours), err);
}

static bool note_live_light(bake_job *job, kiln_error *err) {
    bake_run *run = job->run;
    sun_path path = sun_path_of(run->recipe);
    json_t *sun = run_owned(run, &run->recipe->sun);
    job->entry.sun = sun ? sun : keep_json(run, &run->recipe->sun, sun_path_json(&path), err);
    return job->entry.sun &&
           (job->scene != run->scene || ((job->entry.live_light = run_live_light(run, job->hours, err)) &&
                                         (job->entry.sky = run_sky_light(run, job->hours, err))));
}

bool job_plan(bake_job *job, kiln_error *err) {
    bake_run *run = job->run;
    const recipe *r = run->recipe;
    double started = clock_seconds();
    for (input_part part = 0; part < INPUT_PART_COUNT; part++)
        job->inputs[part] = hasher_start();
    if (!report_poll(run->callbacks, err) || !(job->plan = arena_alloc(&run->memory, job->baker->plan_bytes, 1, err)) ||
        !job->baker->plan(job, err) || (job->follows_sun && !note_live_light(job, err)))
        return false;
    finish_key(job);
    job->entry.samples = r->samples_replaced ? r->samples : 0;
    job->entry.anchor_count = r->anchors_replaced ? r->anchors.count : 0;
    job->entry.anchors = r->anchors.items;
    job->seconds = clock_seconds() - started;
    return true;
}

/* Other hours bring other light, and any edit changes the model; neither needs saying. */
static uint32_t changed_parts(const artifact_inputs *before, const artifact_inputs *now) {
    uint32_t parts = 0;
    for (input_part part = 0; part < INPUT_PART_COUNT; part++)
        parts |= (uint32_t)(strcmp(before->of[part].hex, now->of[part].hex) != 0) << part;
    if (parts & 1 << INPUT_ANCHORS)
        parts &= ~(1u << INPUT_SUN | 1 << INPUT_SKY | 1 << INPUT_LIGHTS);
    return parts == 1 << INPUT_MODEL ? parts : parts & ~(1u << INPUT_MODEL);
}

input_changes changes_between(const artifact_inputs *before, const artifact_inputs *now) {
    input_changes changes = {0};
    uint32_t parts = changed_parts(before, now);
    for (size_t part = 0, length = 0; part < INPUT_PART_COUNT; part++)
        if (parts >> part & 1)
            length += (size_t)snprintf(changes.text + length, sizeof changes.text - length, "%s%s",
                                       !length             ? ""
                                       : parts >> part > 1 ? ", "
                                                           : " and ",
                                       INPUT_NAMES[part]);
    return changes;
}
