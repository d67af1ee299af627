/* The [detail] baker: writes the atlas page by page, and says what it made. */
#include "bake/detail/page.h"
#include "base/report.h"

#include <inttypes.h>
#include <stdio.h>

/* The job's work is its draft. */
static work_outcome run_atlas(bake_job *job, kiln_error *err) {
    const kiln_callbacks *to = job->run->callbacks;
    detail_plan *plan = job->plan;
    store_draft **draft = job->work;
    plan->record.key = job->target.key;
    *draft = detail_folder_is_alone(job->target.folder, err) ? store_begin(&job->target, err) : NULL;
    detail_loss loss = {0};
    bool ok = *draft && report_progress(to, "detail", 0, err);
    for (uint32_t page = 0; ok && page < plan->atlas.page_count; page++)
        ok = detail_bake_page(plan, page, *draft, &loss, err) &&
             report_progress(to, "detail", (page + 1.0) / plan->atlas.page_count, err);
    for (uint32_t map = 0; ok && map < KILN_DETAIL_MAP_COUNT; map++) {
        double mean_square = (double)loss.squares[map] / ((double)loss.texels * DETAIL_MAPS[map].channels);
        plan->record.psnr[map] = mean_square > 0 ? 10 * log10(255 * 255 / mean_square) : INFINITY;
    }
    return ok ? WORK_DONE : WORK_FAILED;
}

static bool commit_atlas(bake_job *job, kiln_error *err) {
    store_draft **held = job->work, *draft = *held;
    *held = NULL;
    return store_commit(draft, detail_manifest(&((detail_plan *)job->plan)->record), err);
}

static void summarise_atlas(const bake_job *job) {
    const bake_run *run = job->run;
    const detail_record *record = &((const detail_plan *)job->plan)->record;
    const kiln_detail *atlas = record->atlas;
    uint32_t largest = 0;
    uint64_t full_tile_bytes = 0;
    for (const kiln_detail_part *p = atlas->parts; p < atlas->parts + atlas->part_count; p++) {
        report(run->callbacks, KILN_MESSAGE_RESULT, "detail part %u %s: %u², crop %u×%u at (%u, %u)%s", p->number,
               p->node, p->size, p->crop.width, p->crop.height, p->crop.x, p->crop.y,
               p->uv_set ? ", through TEXCOORD_1" : "");
        largest = MAX(largest, p->size);
        full_tile_bytes += KILN_DETAIL_MAP_COUNT * (uint64_t)texel_image_bytes(TEXEL_RGBA8, p->size, p->size);
    }
    char psnr[KILN_DETAIL_MAP_COUNT][16] = {"lossless", "lossless", "lossless"};
    for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++)
        if (isfinite(record->psnr[map]))
            snprintf(psnr[map], sizeof psnr[map], "%.1f dB", record->psnr[map]);
    detail_bytes bytes = detail_bytes_of(atlas->width, atlas->height, atlas->page_count);
    report(run->callbacks, KILN_MESSAGE_RESULT, "detail bake: %u parts on %u pages of %u×%u", atlas->part_count,
           atlas->page_count, atlas->width, atlas->height);
    report(run->callbacks, KILN_MESSAGE_RESULT,
           "detail bake: %u parts, largest %u², %u pages of %u×%u, %" PRIu64 " bytes on disk, %" PRIu64
           " bytes in VRAM (%" PRIu64 " decoded), %" PRIu64
           " bytes as full-tile maps; PSNR base %s, normal %s, roughness %s",
           atlas->part_count, largest, atlas->page_count, atlas->width, atlas->height, detail_file_bytes(record),
           bytes.compressed, bytes.decoded, full_tile_bytes, psnr[0], psnr[1], psnr[2]);
}

/* One page, and the largest part while it is painted. */
static double memory_needed(const kiln_detail *atlas) {
    enum { PAGE_BYTES_PER_TEXEL = 10, PART_BYTES_PER_TEXEL = 17 };
    double largest = 0;
    for (const kiln_detail_part *p = atlas->parts; p < atlas->parts + atlas->part_count; p++)
        largest = fmax(largest, (double)p->crop.width * p->crop.height);
    return PAGE_BYTES_PER_TEXEL * (double)atlas->width * atlas->height + PART_BYTES_PER_TEXEL * largest;
}

static bool plan_atlas(bake_job *job, kiln_error *err) {
    detail_plan *plan = job->plan;
    if (!detail_make_plan(job->run, plan, err))
        return false;
    if ((job->is_empty = !plan->inputs.count)) {
        report(job->run->callbacks, KILN_MESSAGE_RESULT,
               "detail bake: no static part has both procedural layers and unique UVs, so nothing was written");
        return true;
    }
    job->target.bytes = detail_bytes_of(plan->atlas.width, plan->atlas.height, plan->atlas.page_count).compressed;
    job->memory_bytes = memory_needed(&plan->atlas);
    return detail_hash_inputs(job, plan, err);
}

static void end_atlas(bake_job *job) { store_abandon(*(store_draft **)job->work); }
static uint32_t count_atlases(const recipe *r) { return r->detail.source != NULL; }

const baker detail_baker = {.kind = &detail_kind,
                            .folder = "detail",
                            .revision = DETAIL_REVISION,
                            .plan_bytes = sizeof(detail_plan),
                            .work_bytes = sizeof(store_draft *),
                            .count = count_atlases,
                            .plan = plan_atlas,
                            .run = run_atlas,
                            .commit = commit_atlas,
                            .summarise = summarise_atlas,
                            .end = end_atlas};
