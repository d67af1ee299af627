/* The [detail] baker: writes the atlas page by page, and says what it made. */
#include "bake/bakers.h"
#include "bake/detail/page.h"
#include "base/report.h"
#include "recipe/recipe.h"

#include <inttypes.h>
#include <stdio.h>

static bool write_atlas(const bake_run *run, detail_plan *plan, const store_target *target, kiln_error *err) {
    store_draft *draft = detail_folder_is_alone(target->folder, err) ? store_begin(target, err) : NULL;
    detail_loss loss = {0};
    bool ok = draft && report_progress(run->callbacks, "detail", 0, err);
    for (uint32_t page = 0; ok && page < plan->atlas.page_count; page++)
        ok = detail_bake_page(plan, page, draft, &loss, err) &&
             report_progress(run->callbacks, "detail", (page + 1.0) / plan->atlas.page_count, err);
    if (!ok) {
        store_abandon(draft);
        return false;
    }
    for (uint32_t map = 0; map < KILN_DETAIL_MAP_COUNT; map++) {
        double mean_square = (double)loss.squares[map] / ((double)loss.texels * DETAIL_MAPS[map].channels);
        plan->record.psnr[map] = mean_square > 0 ? 10 * log10(255 * 255 / mean_square) : INFINITY;
    }
    return store_commit(draft, detail_manifest(&plan->record), err);
}

static void report_atlas(const bake_run *run, const detail_record *record) {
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

bool check_detail(bake_run *run, kiln_error *err) {
    detail_inputs chosen;
    return !run->recipe->detail.source ||
           (run_world(run, err) &&
            detail_choose_parts(&run->recipe->detail, run->scene, run->callbacks, &run->memory, &chosen, err));
}

/* One page, and the largest part while it is painted. */
static double memory_needed(const kiln_detail *atlas) {
    enum { PAGE_BYTES_PER_TEXEL = 10, PART_BYTES_PER_TEXEL = 17 };
    double largest = 0;
    for (const kiln_detail_part *p = atlas->parts; p < atlas->parts + atlas->part_count; p++)
        largest = fmax(largest, (double)p->crop.width * p->crop.height);
    return PAGE_BYTES_PER_TEXEL * (double)atlas->width * atlas->height + PART_BYTES_PER_TEXEL * largest;
}

bool bake_detail(bake_run *run, kiln_error *err) {
    if (!run->recipe->detail.source)
        return true;
    if (run->desc->shard_count)
        return fail(err, KILN_BAD_INPUT, "a detail bake is not split into shards; leave out --shard");
    double started = clock_seconds();
    detail_plan plan;
    const char *folder = path_join(&run->memory, run->out, "detail", err);
    if (!folder || !detail_make_plan(run, &plan, err))
        return false;
    if (!plan.inputs.count) {
        report(run->callbacks, KILN_MESSAGE_RESULT,
               "detail bake: no static part has both procedural layers and unique UVs, so nothing was written");
        if (path_exists(folder))
            report(run->callbacks, KILN_MESSAGE_WARNING, "%s is from an earlier bake, and was left as it is", folder);
        return true;
    }
    store_target target = {&detail_kind, folder, plan.record.key,
                           .bytes =
                               detail_bytes_of(plan.atlas.width, plan.atlas.height, plan.atlas.page_count).compressed};
    store_decision decision = run_decide(run, &target, memory_needed(&plan.atlas), err);
    if (decision == STORE_REFUSED || (decision == STORE_BAKE && !write_atlas(run, &plan, &target, err)))
        return false;
    if (decision == STORE_BAKE)
        report_atlas(run, &plan.record);
    else
        report(run->callbacks, KILN_MESSAGE_RESULT, "%s: unchanged", folder);
    run_announce(
        run, (kiln_bake_result){"detail", "detail", folder, decision == STORE_UNCHANGED, clock_seconds() - started});
    return true;
}
