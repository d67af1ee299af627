/* The public entry points: a recipe in, and each baker in turn. */
#include "bake/bakers.h"

#include "artifact/folder.h"
#include "bake/output.h"
#include "bake/prop/props.h"
#include "base/report.h"
#include "scene/compose.h"
#include "scene/pack.h"

#include <omp.h>

enum { MOST_THREADS = 1024 };

typedef struct baker {
    const char *key; /* of its table in the recipe */
    bool (*bake)(bake_run *run, kiln_error *err);
    bool is_detail; /* it runs with `detail`, and the others without */
} baker;

/* In the order that they run. */
static const baker bakers[] = {
    {"volumes", bake_probes},    {"prop", bake_props},    {"reflection", bake_reflections},
    {"texture", bake_textures},  {"plates", bake_plates}, {"detail", bake_detail, .is_detail = true},
    {"lightmap", bake_lightmap},
};

static bool asks_for(const recipe *r, const baker *b) {
    for (const toml_value *entry = r->source->items; entry < r->source->items + r->source->count; entry++)
        if (strcmp(entry->name, b->key) == 0)
            return entry->type != TOML_ARRAY || entry->count > 0;
    return false;
}

uint32_t count_bakers(const recipe *r) {
    uint32_t count = 0;
    for (size_t i = 0; i < COUNT_OF(bakers); i++)
        count += asks_for(r, &bakers[i]);
    return count;
}

static bool run_bakers(bake_run *run, kiln_error *err) {
    bool any = false;
    for (const baker *b = bakers; b < bakers + COUNT_OF(bakers); b++) {
        if (b->is_detail != run->desc->detail || !asks_for(run->recipe, b))
            continue;
        any = true;
        if (!b->bake(run, err))
            return false;
    }
    return any || fail_in(err, run->recipe->path,
                          run->desc->detail ? "--detail needs a [detail] table"
                                            : "the recipe asks only for [detail]; bake it with --detail");
}

/* Goes through the bakers without baking, so that no artifact is refused only after hours spent on the others.
 * Replacing one changed artifact takes `force`, which must then leave the others alone. With nothing changed, it can
 * only mean that all of them are wanted again. */
static bool survey(bake_run *run, kiln_error *err) {
    if (run->recipe->scene && !run_world(run, err)) /* while its warnings are still heard */
        return false;
    static const kiln_callbacks silence = {0};
    run->callbacks = &silence;
    run->surveying = true;
    bool ok = run_bakers(run, err) && disk_check(run->out, run->disk_peak, "the whole bake", err);
    run->callbacks = &run->desc->callbacks;
    run->surveying = false;
    run->redoes_unchanged = run->desc->force && !run->found_change;
    return ok;
}

static bool needs_survey(const bake_run *run) {
    const recipe *r = run->recipe;
    uint32_t listed = r->volumes.count + r->prop.count + r->reflection.count + r->texture.count + r->plates.view.count;
    bool bakes_several = !run->desc->detail && (count_bakers(r) > 1 || listed > 1);
    return bakes_several || (run->desc->force && path_exists(run->out));
}

static bool start_run(const kiln_bake_desc *desc, bake_run *run, kiln_error *err) {
    *run = (bake_run){.desc = desc, .callbacks = &desc->callbacks};
    if (!desc->scene)
        return fail(err, KILN_BAD_INPUT, "no scene folder was given");
    if (desc->threads > MOST_THREADS)
        return fail(err, KILN_BAD_INPUT, "the limit is %d threads, not %u", MOST_THREADS, desc->threads);
    if (desc->shard >= MAX(desc->shard_count, 1))
        return fail(err, KILN_BAD_INPUT, "there is no shard %u of %u; they count from 0", desc->shard,
                    desc->shard_count);
    if (desc->threads)
        omp_set_num_threads((int)desc->threads); /* for the calling thread alone */
    run->recipe = recipe_load(&run->memory, desc, err);
    run->files = (scene_files){run->recipe, run->callbacks};
    return run->recipe != NULL;
}

bool kiln_bake(const kiln_bake_desc *desc, kiln_bake_summary *summary, kiln_error *err) {
    double started = clock_seconds();
    int callers_threads = omp_get_max_threads();
    bake_run run;
    bool ok = start_run(desc, &run, err) && output_choose(&run, err) && (!needs_survey(&run) || survey(&run, err)) &&
              run_bakers(&run, err) && (desc->shard_count || output_finish(&run, err));
    if (summary) {
        *summary = (kiln_bake_summary){.seconds = clock_seconds() - started};
        if (run.hardware)
            device_summarise(run.hardware, summary);
    }
    run_close(&run);
    omp_set_num_threads(callers_threads);
    return ok;
}

bool forecast_bake(const kiln_bake_desc *desc, arena *memory, bake_forecast *forecast, kiln_error *err) {
    int callers_threads = omp_get_max_threads();
    bake_run run;
    bool ok = start_run(desc, &run, err) && output_choose(&run, err) && survey(&run, err) &&
              (forecast->out = arena_text(memory, run.out, err));
    forecast->has_work = run.found_change || run.redoes_unchanged;
    run_close(&run);
    omp_set_num_threads(callers_threads);
    return ok;
}

/* Packing decodes every image, which loading leaves for later. */
bool describe_world(const world *w, kiln_scene_facts *facts, kiln_error *err) {
    packed_scene packed = {0};
    bool ok = w && pack_world(w, &packed, err);
    arena_release(&packed.memory);
    if (ok)
        *facts = (kiln_scene_facts){w->triangle_count,
                                    {w->min.x, w->min.y, w->min.z},
                                    {w->max.x, w->max.y, w->max.z},
                                    w->part_count,
                                    w->material_count,
                                    w->texture_count,
                                    w->lamp_count};
    return ok;
}

static bool check_scene(bake_run *run, kiln_scene_facts *facts, kiln_error *err) {
    const recipe *r = run->recipe;
    lighting light;
    return !r->scene ||
           (describe_world(run_world(run, err), facts, err) &&
            compose_lighting(r, &(recipe_sky){0}, r->anchors, r->emitter_layer.source, &run->memory, &light, err) &&
            check_props(run, err) && check_detail(run, err) && check_lightmap(run, err));
}

bool kiln_check(const kiln_bake_desc *desc, kiln_scene_facts *facts, kiln_error *err) {
    int callers_threads = omp_get_max_threads();
    bake_run run;
    *facts = (kiln_scene_facts){0};
    bool ok = start_run(desc, &run, err) && check_plates(&run, facts, err) && check_scene(&run, facts, err) &&
              check_textures(&run, err);
    run_close(&run);
    omp_set_num_threads(callers_threads);
    return ok;
}
