#include "bake/bakers.h"
#include "bake/plate/writer.h"
#include "bake/work.h"
#include "base/report.h"

#include <inttypes.h>

enum { SPREAD_SOURCES = 1 << 16, LARGEST_UNIT_BYTES = 512 << 20 };
enum { LEAST_TEXEL_COST = 64 }; /* in paths; keeps the units of a quick bake small in memory */

typedef struct plate_bake {
    bake_run *run;
    plate_scene scene;
    tracer *tracer; /* these two are made for the first view that needs them */
    denoiser *cleaner;
} plate_bake;

typedef struct view_bake {
    plate_bake *all;
    arena memory;
    plate_plan plan;
    store_target target;
    uint32_t unit_blocks;
    plate_sampler *sampler;
    plate_writer *writer;
} view_bake;

/* How many samples a texel will take is known only afterwards. */
static uint64_t likely_samples(const plate_sampling *s) { return MIN(s->max_samples, 16 * s->min_samples); }

static bool build_cache(view_bake *v, kiln_error *err) {
    const plate_plan *plan = &v->plan;
    uint64_t texels = (uint64_t)plan->width * plan->height;
    uint32_t step = (uint32_t)ceil(sqrt((double)texels / SPREAD_SOURCES));
    uint32_t across = MAX(plan->width / step, 1), down = MAX(plan->height / step, 1);
    k_source *spread = ARENA_NEW(&v->memory, k_source, (size_t)across * down, err);
    if (!spread)
        return false;
    for (uint64_t row = 0; row < down; row++)
        for (uint64_t column = 0; column < across; column++) {
            k_source source = plate_source(plan, (uint32_t)((2 * column + 1) * plan->width / (2 * across)),
                                           (uint32_t)((2 * row + 1) * plan->height / (2 * down)));
            source.du = v3_scale(source.du, (float)plan->width / (float)across);
            source.dv = v3_scale(source.dv, (float)plan->height / (float)down);
            spread[row * across + column] = source;
        }
    return tracer_build_cache(v->all->tracer, &plan->scene->job, spread, (size_t)across * down,
                              texels * likely_samples(&plan->scene->table->sampling), err);
}

static bool prepare(void *context, kiln_error *err) {
    view_bake *v = context;
    return (v->sampler = plate_sampler_create(&v->plan, v->unit_blocks, &v->memory, err)) &&
           tracer_set_lighting(v->all->tracer, &v->all->scene.light, err) &&
           (!v->all->scene.shares_bounces || build_cache(v, err));
}

static uint32_t blocks_in(const view_bake *v, uint32_t unit) {
    return MIN(v->unit_blocks, v->plan.block_count - unit * v->unit_blocks);
}

/* A unit's result is its tally, and then its blocks. */
static bool compute(void *context, uint32_t unit, void *result, kiln_error *err) {
    view_bake *v = context;
    return plate_sampler_run(v->sampler, v->all->tracer, unit * v->unit_blocks, blocks_in(v, unit), result,
                             (uint32_t *)((char *)result + plate_tally_bytes(&v->plan)), err);
}

static bool collect(void *context, uint32_t unit, const void *result, kiln_error *err) {
    view_bake *v = context;
    if (!v->writer && !(v->writer = plate_writer_open(&v->plan, &v->target, v->all->cleaner, &v->memory, err)))
        return false;
    return plate_writer_add(v->writer, blocks_in(v, unit), result,
                            (const uint32_t *)((const char *)result + plate_tally_bytes(&v->plan)), err);
}

static bool open_tools(plate_bake *all, kiln_error *err) {
    device *hardware = run_device(all->run, err);
    if (hardware && all->scene.table->denoise && !all->cleaner && !(all->cleaner = denoiser_open(err)))
        return error_locate(err, toml_where(all->scene.table->source, "denoise"));
    return hardware && (all->tracer || (all->tracer = tracer_open(hardware, all->scene.world, err)));
}

static uint32_t blocks_per_unit(const view_bake *v) {
    const plate_plan *plan = &v->plan;
    uint64_t texel_cost = MAX(plan->scene->table->sampling.max_samples, LEAST_TEXEL_COST);
    uint64_t wanted = work_unit_paths(v->all->run) / (BLOCK_TEXELS * texel_cost);
    uint64_t fitting = MIN(LARGEST_UNIT_BYTES / plate_sampler_block_bytes(plan), plan->block_count);
    return (uint32_t)MAX(MIN(wanted, fitting), 1);
}

static size_t block_result_bytes(const plate_plan *plan) { return sizeof(uint32_t) * plan->plane_count * BLOCK_TEXELS; }

static double memory_needed(const view_bake *v) {
    size_t block_bytes = plate_sampler_block_bytes(&v->plan) + block_result_bytes(&v->plan);
    return (double)(blocks_per_unit(v) * block_bytes + plate_writer_bytes(&v->plan));
}

static work_outcome trace_view(view_bake *v, kiln_error *err) {
    const plate_plan *plan = &v->plan;
    const char *task = arena_format(&v->memory, err, "plate %s", plan->name);
    if (!task || !open_tools(v->all, err))
        return WORK_FAILED;
    v->unit_blocks = blocks_per_unit(v);
    const work_list list = {.task = task,
                            .key = plan->key,
                            .unit_count = (plan->block_count + v->unit_blocks - 1) / v->unit_blocks,
                            .result_bytes = plate_tally_bytes(plan) + v->unit_blocks * block_result_bytes(plan),
                            .context = v,
                            .prepare = prepare,
                            .compute = compute,
                            .collect = collect};
    work_outcome outcome = work_run(v->all->run, &list, err);
    return outcome != WORK_DONE || plate_writer_commit(v->writer, err) ? outcome : WORK_FAILED;
}

/* The depth's format is known only from the plate itself. */
static bool announce(const view_bake *v, bool unchanged, double start, kiln_error *err) {
    const plate_plan *plan = &v->plan;
    plate_layers layers = plan->scene->table->wanted;
    if (!plate_has_float_depth(v->target.folder, &layers.float_depth, err))
        return false;
    uint64_t texels = (uint64_t)plan->width * plan->height;
    report(v->all->run->callbacks, KILN_MESSAGE_RESULT,
           "plate %s: %ux%u, %" PRIu64 " bytes per anchor, %" PRIu64 " shared, %s", plan->name, plan->width,
           plan->height, plate_bytes(&layers, texels, true), plate_bytes(&layers, texels, false),
           unchanged ? "unchanged" : "baked");
    run_announce(v->all->run,
                 (kiln_bake_result){plate_kind.name, plan->name, v->target.folder, unchanged, clock_seconds() - start});
    return true;
}

static bool bake_view(view_bake *v, uint32_t view, kiln_error *err) {
    double start = clock_seconds();
    bake_run *run = v->all->run;
    const plates_table *table = v->all->scene.table;
    if (!plate_plan_view(&v->all->scene, view, &v->memory, &v->plan, err))
        return false;
    uint64_t texels = (uint64_t)v->plan.width * v->plan.height;
    v->target =
        (store_target){&plate_kind, arena_format(&v->memory, err, "%s/plates/%s", run->out, v->plan.name), v->plan.key,
                       .bytes = plate_bytes(&table->wanted, texels, false) +
                                table->anchors.count * plate_bytes(&table->wanted, texels, true)};
    store_decision decision = v->target.folder ? run_decide(run, &v->target, memory_needed(v), err) : STORE_REFUSED;
    if (decision != STORE_BAKE)
        return decision == STORE_UNCHANGED && (run->surveying || announce(v, true, start, err));
    work_outcome outcome = trace_view(v, err);
    return outcome == WORK_SHARED || (outcome == WORK_DONE && announce(v, false, start, err));
}

/* A bad view is refused before any other is traced. */
static bool load_and_check(bake_run *run, plate_scene *scene, kiln_error *err) {
    bool ok = plate_scene_load(scene, run->recipe, run->callbacks, err);
    for (uint32_t view = 0; ok && view < plate_view_count(scene); view++) {
        arena scratch = {0};
        ok = plate_plan_view(scene, view, &scratch, &(plate_plan){0}, err);
        arena_release(&scratch);
    }
    return ok;
}

bool bake_plates(bake_run *run, kiln_error *err) {
    if (!run->recipe->plates.source)
        return true;
    plate_bake all = {run};
    bool ok = load_and_check(run, &all.scene, err);
    for (uint32_t view = 0; ok && view < plate_view_count(&all.scene); view++) {
        view_bake v = {&all};
        ok = bake_view(&v, view, err);
        plate_writer_close(v.writer);
        arena_release(&v.memory);
    }
    denoiser_close(all.cleaner);
    tracer_close(all.tracer);
    plate_scene_free(&all.scene);
    return ok;
}

bool check_plates(bake_run *run, kiln_scene_facts *facts, kiln_error *err) {
    if (!run->recipe->plates.source)
        return true;
    plate_scene scene;
    bool ok = load_and_check(run, &scene, err) && describe_world(scene.world, facts, err);
    plate_scene_free(&scene);
    return ok;
}
