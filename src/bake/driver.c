#include "bake/driver.h"

#include "artifact/folder.h"
#include "bake/kept_work.h"
#include "base/memory_room.h"
#include "base/report.h"

#define EACH_CHOSEN_JOB(d)                                                                                             \
    for (bake_job *job = (d)->jobs.items; job < (d)->jobs.items + (d)->jobs.count; job++)                              \
        if (job->is_chosen)

/* Writing the index takes at most about this share of a bake, however many artifacts it lists. */
static const double LISTING_SHARE = 0.02;

static bool check_memory(driver *d, const bake_job *job, kiln_error *err) {
    if (job->memory_bytes <= d->memory_found)
        return true;
    d->memory_found = job->memory_bytes;
    return memory_check(job->memory_bytes, "baking it", err) ||
           error_locate(err, (location){.file = job->target.folder});
}

bool driver_plan(driver *d, const kiln_bake_desc *desc, kiln_error *err) {
    *d = (driver){0};
    if (desc->shard >= MAX(desc->shard_count, 1))
        return fail(err, KILN_BAD_INPUT, "there is no shard %u of %u; they count from 0", desc->shard,
                    desc->shard_count);
    bake_run *run = &d->run;
    if (!run_open(run, desc, err) || !output_choose(run, err) || !jobs_list(run, &d->jobs, err) ||
        !jobs_choose(run, &d->jobs, err))
        return false;
    EACH_CHOSEN_JOB(d) {
        if (desc->shard_count && job->baker == &detail_baker)
            return fail(err, KILN_BAD_INPUT, "a detail bake is not split into shards; leave out --shard");
        /* One that is sure to be baked need not wait for the other plans to be refused. */
        if (!job_plan(job, err) || (!index_entry_is_there(&job->entry, run->out) && !check_memory(d, job, err)))
            return false;
    }
    return true;
}

void driver_close(driver *d) {
    output_end_turn(&d->lock);
    index_close(&d->index);
    run_close(&d->run);
}

static bool is_whole_bake(const driver *d) { return !d->run.desc->only && !d->run.desc->detail; }

/* Adds the reason to the refusal of a different result. */
static bool explain_refusal(const driver *d, const bake_job *job, kiln_error *err) {
    const index_entry *before = index_at(&d->index.artifacts, job->entry.place);
    if (!err || job->target.force || job->baker->kind->replaces_when_stale || !before ||
        strcmp(before->key.hex, job->entry.key.hex) == 0 || !index_entry_is_there(before, d->run.out))
        return false;
    input_changes changes = changes_between(&before->inputs, &job->entry.inputs);
    return before->inputs.revision == INPUTS_REVISION && changes.text[0]
               ? fail_in(err, job->target.folder,
                         "holds a different result, since its %s changed; pass --force to replace it", changes.text)
               : fail_in(err, job->target.folder,
                         "holds a different result, from another version of Kiln; pass --force to replace it");
}

static bool decide(driver *d, bake_job *job, bool force, kiln_error *err) {
    double started = clock_seconds();
    job->target.force = force;
    job->decision = job->is_empty ? STORE_UNCHANGED : store_decide(&job->target, err);
    job->seconds += clock_seconds() - started;
    return job->decision != STORE_REFUSED || explain_refusal(d, job, err);
}

static bool has_changed(const driver *d, const bake_job *job) {
    const index_entry *before = index_named(&d->index.artifacts, job->entry.name);
    return job->decision != STORE_UNCHANGED ||
           (!job->is_empty && before && strcmp(before->key.hex, job->entry.key.hex) != 0);
}

/* Replacing one changed artifact takes `force`, which must then leave the others alone. With nothing changed, it can
 * only mean that all of them are wanted again. */
static bool decide_all(driver *d, kiln_error *err) {
    bool force = d->run.desc->force, any_change = false;
    if (force && is_whole_bake(d) && !listing_has_left_over(&d->run, &d->jobs, &d->index, &any_change, err))
        return false;
    EACH_CHOSEN_JOB(d) {
        if (!report_poll(d->run.callbacks, err) || (!decide(d, job, false, force ? NULL : err) && !force))
            return false;
        any_change |= has_changed(d, job);
    }
    EACH_CHOSEN_JOB(d) {
        if (force && (job->decision != STORE_UNCHANGED || !any_change) && !decide(d, job, true, err))
            return false;
    }
    return true;
}

/* A draft lies beside the artifact that it replaces. */
static bool check_room(driver *d, kiln_error *err) {
    bake_run *run = &d->run;
    double disk_peak = 0;
    d->memory_found = 0;
    EACH_CHOSEN_JOB(d) {
        if (job->decision != STORE_BAKE)
            continue;
        if (!check_memory(d, job, err))
            return false;
        d->has_work = true;
        job->disk_growth = (double)job->target.bytes - artifact_bytes(job->target.folder);
        disk_peak = fmax(disk_peak, run->disk_growth + (double)job->target.bytes);
        run->disk_growth += job->disk_growth;
    }
    return disk_check(run->out, disk_peak, "the whole bake", err);
}

bool driver_decide(driver *d, kiln_error *err) {
    return listing_open(&d->run, &d->jobs, &d->index, err) && decide_all(d, err) && check_room(d, err);
}

static void announce(const bake_job *job, bool unchanged) {
    const kiln_bake_desc *desc = job->run->desc;
    if (desc->on_result)
        desc->on_result(desc->callbacks.user, &(kiln_bake_result){job->baker->kind->name, job->name, job->target.folder,
                                                                  unchanged, job->seconds});
}

static bool skip(bake_job *job, kiln_error *err) {
    bake_run *run = job->run;
    const char *heading = job->baker->heading ? job->baker->heading(job, err)
                                              : arena_format(&run->memory, err, "%s:", job->target.folder);
    if (heading && !job->is_empty) {
        report(run->callbacks, KILN_MESSAGE_RESULT, "%s unchanged", heading);
        announce(job, true);
    }
    return job->is_current = heading != NULL;
}

static work_outcome attempt(bake_job *job, kiln_error *err) {
    const baker *b = job->baker;
    double started = clock_seconds();
    if (!(job->work = arena_alloc(&job->memory, b->work_bytes, 1, err)))
        return WORK_FAILED;
    work_outcome outcome = b->run(job, err);
    if (outcome == WORK_DONE && !b->commit(job, err))
        outcome = WORK_FAILED;
    job->seconds += clock_seconds() - started;
    if ((job->is_current = outcome == WORK_DONE)) {
        b->summarise(job);
        announce(job, false);
    }
    if (b->end)
        b->end(job);
    arena_release(&job->memory);
    job->memory = (arena){0};
    return outcome;
}

static bool bake(bake_job *job, kiln_error *err) {
    bake_run *run = job->run;
    kiln_error fault = {0};
    run->disk_growth -= job->disk_growth;
    while (attempt(job, &fault) == WORK_FAILED) {
        if (!device_fell_back(run->hardware)) {
            if (err)
                *err = fault;
            return false;
        }
        run_drop_tracers(run);
    }
    return true;
}

static bool list_progress(driver *d, kiln_error *err) {
    double started = clock_seconds();
    d->index_lags = started < d->next_listing;
    if (d->index_lags)
        return true;
    bool ok = listing_write(&d->run, &d->jobs, &d->index, err);
    d->next_listing = started + (clock_seconds() - started) / LISTING_SHARE;
    return ok;
}

static bool run_jobs(driver *d, kiln_error *err) {
    const baker *previous = NULL;
    EACH_CHOSEN_JOB(d) {
        if (job->baker != previous)
            run_drop_tools(&d->run);
        previous = job->baker;
        if (!(job->decision == STORE_BAKE ? bake(job, err) && (!job->is_current || list_progress(d, err))
                                          : skip(job, err)))
            return false;
    }
    return true;
}

bool driver_run(driver *d, kiln_error *err) {
    bake_run *run = &d->run;
    bool ok = run_jobs(d, err);
    if (!ok && d->index_lags)
        listing_write(run, &d->jobs, &d->index, NULL);
    if (!ok || run->desc->shard_count)
        return ok;
    kept_work_drop(run, &d->jobs);
    return listing_write(run, &d->jobs, &d->index, err) &&
           listing_finish(run, &d->jobs, &d->index, run->desc->force && is_whole_bake(d), err);
}
