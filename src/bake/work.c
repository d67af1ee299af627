#include "bake/work.h"

#include "base/report.h"
#include "base/sealed_file.h"

/* Units finished sooner than this are not saved: most bakes end first, and redoing them costs no more. */
static const double UNSAVED_SECONDS = 2;

typedef struct worker {
    bake_run *run;
    const work_list *list;
    digest key; /* of the list, the way it is cut, and the device */
    void *result;
    bool prepared;
    double started;
} worker;

static digest units_key(const bake_run *run, const work_list *list) {
    kiln_bake_summary hardware = {0};
    if (run->hardware)
        device_summarise(run->hardware, &hardware);
    hasher h = hasher_start();
    HASH_VALUE(&h, list->key);
    HASH_VALUE(&h, list->unit_count);
    HASH_VALUE(&h, list->result_bytes);
    hash_text(&h, hardware.device);
    return hasher_finish(&h);
}

static bool compute_unit(worker *w, uint32_t unit, const char *path, kiln_error *err) {
    const work_list *list = w->list;
    if (!w->prepared && list->prepare && !list->prepare(list->context, err))
        return false;
    w->prepared = true;
    memset(w->result, 0, list->result_bytes);
    if (!list->compute(list->context, unit, w->result, err))
        return false;
    bool worth_saving = w->run->desc->shard_count || clock_seconds() - w->started > UNSAVED_SECONDS;
    return !worth_saving || sealed_write(path, w->result, list->result_bytes, err);
}

static bool do_unit(worker *w, uint32_t unit, kiln_error *err) {
    arena scratch = {0};
    const char *path = arena_format(&scratch, err, "%s/%.32s-%u.unit", w->run->work_folder, w->key.hex, unit);
    byte_span kept;
    bool found = path && sealed_read(&scratch, path, &kept) && kept.size == w->list->result_bytes;
    bool ok = found || (path && compute_unit(w, unit, path, err));
    if (ok && !w->run->desc->shard_count)
        ok = w->list->collect(w->list->context, unit, found ? kept.data : w->result, err);
    arena_release(&scratch);
    return ok;
}

work_outcome work_run(bake_run *run, const work_list *list, kiln_error *err) {
    arena scratch = {0};
    worker w = {run, list, units_key(run, list), arena_alloc(&scratch, list->result_bytes, 1, err),
                .started = clock_seconds()};
    uint32_t shards = MAX(run->desc->shard_count, 1);
    /* Lists start at different shards, so that many short ones still spread evenly. */
    uint32_t first =
        (uint32_t)(((uint64_t)run->desc->shard + (uint8_t)list->key.hex[0] * 131u + (uint8_t)list->key.hex[1]) %
                   shards);
    bool ok = w.result && report_progress(run->callbacks, list->task, 0, err);
    for (uint64_t unit = first; ok && unit < list->unit_count; unit += shards)
        ok = do_unit(&w, (uint32_t)unit, err) &&
             report_progress(run->callbacks, list->task, (double)(unit + 1) / list->unit_count, err);
    arena_release(&scratch);
    return !ok ? WORK_FAILED : run->desc->shard_count ? WORK_SHARED : WORK_DONE;
}

uint64_t work_unit_paths(const bake_run *run) {
    return run->hardware && device_is_gpu(run->hardware) ? 1 << 28 : 1 << 22;
}
