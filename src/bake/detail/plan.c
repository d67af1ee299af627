#include "bake/detail/plan.h"

#include "bake/detail/coverage.h"
#include "base/report.h"
#include "recipe/recipe.h"

static void report_procedural(const bake_run *run, const kiln_detail_part *part, uv_verdict verdict) {
    static const char *const REASONS[] = {[UVS_MISSING] = "it has no UVs",
                                          [UVS_OUTSIDE] = "its UVs fall outside the tile",
                                          [UVS_REPEAT] = "its UVs repeat within the tile",
                                          [UVS_TOO_SMALL] = "its UVs cover no texel"};
    report(run->callbacks, KILN_MESSAGE_RESULT, "detail part %u %s: stays procedural, since %s", part->number,
           part->node, REASONS[verdict]);
}

/* Crops the parts, and drops those whose UVs cannot hold a map. */
static bool keep_unique_parts(bake_run *run, detail_inputs *inputs, kiln_error *err) {
    uv_verdict *verdicts = ARENA_NEW(&run->memory, uv_verdict, inputs->count, err);
    if (!verdicts)
        return false;
    bool ok = true;
#pragma omp parallel for schedule(dynamic)
    for (uint32_t i = 0; i < inputs->count; i++) {
        kiln_error fault;
        if (!detail_judge_uvs(&inputs->items[i], run->recipe->detail.padding, &verdicts[i], &fault))
#pragma omp critical
            ok = fail(err, fault.status, "%s", fault.message);
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; ok && i < inputs->count; i++)
        if (verdicts[i] == UVS_UNIQUE)
            inputs->items[kept++] = inputs->items[i];
        else
            report_procedural(run, &inputs->items[i].part, verdicts[i]);
    inputs->count = kept;
    return ok;
}

static digest shape_of(const detail_input *input) {
    const mesh *geometry = input->placed->geometry;
    hasher h = hasher_start();
    hash_array(&h, geometry->positions, geometry->vertex_count, sizeof(vec3));
    hash_array(&h, geometry->normals, geometry->vertex_count, sizeof(vec3));
    for (int set = 0; set < 2; set++)
        hash_array(&h, geometry->uvs[set], geometry->vertex_count, sizeof(vec2));
    hash_array(&h, geometry->indices, geometry->triangle_count, 3 * sizeof(uint32_t));
    HASH_VALUE(&h, input->placed->placement);
    return hasher_finish(&h);
}

static digest look_of(const k_material *material) {
    hasher h = hasher_start();
    hash_array(&h, material->layers, material->layer_count, sizeof(k_layer));
    HASH_VALUE(&h, material->base);
    HASH_VALUE(&h, material->roughness);
    HASH_VALUE(&h, material->clearcoat);
    return hasher_finish(&h);
}

/* Adds the part to the job's inputs, and returns its own key. */
static digest hash_part(bake_job *job, const detail_input *input, uint32_t padding) {
    const digest shape = shape_of(input), look = look_of(input->material);
    const uint32_t settings[] = {input->part.size, padding};
    HASH_VALUE(job_input(job, INPUT_GEOMETRY), input->part.number);
    hash_text(job_input(job, INPUT_GEOMETRY), input->part.node);
    HASH_VALUE(job_input(job, INPUT_GEOMETRY), shape);
    HASH_VALUE(job_input(job, INPUT_MATERIALS), look);
    JOB_SETTING(job, settings);
    hasher h = hasher_start();
    HASH_VALUE(&h, job->baker->revision);
    HASH_VALUE(&h, shape);
    HASH_VALUE(&h, look);
    HASH_VALUE(&h, settings);
    return hasher_finish(&h);
}

bool detail_hash_inputs(bake_job *job, detail_plan *plan, kiln_error *err) {
    const detail_table *table = &job->run->recipe->detail;
    digest *keys = ARENA_NEW(&job->run->memory, digest, plan->inputs.count, err);
    JOB_SETTING(job, table->page);
    for (uint32_t i = 0; keys && i < plan->inputs.count; i++)
        keys[i] = hash_part(job, &plan->inputs.items[i], table->padding);
    return (plan->record.part_keys = keys) != NULL;
}

static bool lay_out(bake_run *run, detail_plan *plan, kiln_error *err) {
    const detail_table *table = &run->recipe->detail;
    uint32_t count = plan->atlas.part_count = plan->inputs.count;
    kiln_detail_part *parts = ARENA_NEW(&run->memory, kiln_detail_part, count, err);
    if (!parts)
        return false;
    for (uint32_t i = 0; i < count; i++)
        parts[i] = plan->inputs.items[i].part;
    if (!detail_pack(&plan->atlas, parts, table->page, err))
        return false;
    for (uint32_t i = 0; i < count; i++)
        plan->inputs.items[i].part = parts[i];
    plan->record = (detail_record){
        &plan->atlas,
        {{0}},
        table->padding,
        NULL,
        ARENA_NEW(&run->memory, file_entry, (size_t)plan->atlas.page_count * KILN_DETAIL_MAP_COUNT, err)};
    return plan->record.files != NULL;
}

bool detail_make_plan(bake_run *run, detail_plan *plan, kiln_error *err) {
    *plan = (detail_plan){0};
    const world *scene = run_world(run, err);
    return scene &&
           detail_choose_parts(&run->recipe->detail, scene, run->callbacks, &run->memory, &plan->inputs, err) &&
           keep_unique_parts(run, &plan->inputs, err) && (!plan->inputs.count || lay_out(run, plan, err));
}
