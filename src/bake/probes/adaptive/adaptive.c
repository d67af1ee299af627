/* The baker of adaptive volumes. */
#include "bake/probes/adaptive/cells.h"
#include "bake/probes/adaptive/refine.h"
#include "base/report.h"
#include "base/size_text.h"
#include "base/vec3_array.h"

/* Without a budget, a volume has no more voxels than this, nor than take so many bytes to bake. */
static const double USUAL_MOST_VOXELS = 4.5e5, USUAL_MOST_BYTES = 2.5e9, MOST_VOXELS = 1 << 24;
static const double MANIFEST_BYTES = 2048, LISTING_BYTES = 512; /* the second is for each cell and light */

typedef struct adaptive_bake {
    refinement refined;
    arena packed; /* the volume's tree */
    kiln_probes volume;
    double bytes, settled_share;
} adaptive_bake;

static double baking_bytes_per_voxel(const volume_plan *p) {
    return 4000 + 300 * (p->light.channel_count + fmin(p->job.layer_count, 16));
}

static bool plan_adaptive(bake_job *job, kiln_error *err) {
    const volume_table *table = &job->run->recipe->volumes.items[job->number];
    volume_plan *p = job->plan;
    if (!run_world(job->run, err) ||
        !extent_find(job->run->scene, table, &job->run->memory, &p->part_boxes, &p->shape, err))
        return false;
    v3_store(p->shape.box.min, p->desc.grid.min), v3_store(p->shape.box.max, p->desc.grid.max);
    p->desc.grid.spacing = p->shape.unit / 2;
    if (!plan_volume_light(job, err))
        return false;
    p->budget = table->budget;
    p->most_voxels = fmax(fmin(p->budget / likely_probe_bytes(p), MOST_VOXELS),
                          fmin(USUAL_MOST_VOXELS, USUAL_MOST_BYTES / baking_bytes_per_voxel(p)));
    JOB_SETTING(job, p->shape);
    JOB_SETTING(job, p->budget);
    return true;
}

static bool describe_volume(bake_job *job, kiln_probes *v, kiln_error *err) {
    const volume_plan *p = job->plan;
    const probe_volume_desc *d = &p->desc;
    kiln_light *lights = ARENA_NEW(&job->memory, kiln_light, p->job.layer_count, err);
    *v = (kiln_probes){PROBE_TREE_SCHEMA,
                       d->sample_count,
                       d->seed,
                       d->grid,
                       d->anchor_count,
                       d->anchors,
                       .emitter_scales = d->emitter_scales,
                       .emitters_direct = d->emitters_direct,
                       .direct_sun = d->direct_sun,
                       .light_count = p->job.layer_count,
                       .mixed_count = d->mixed_count,
                       .lights = lights,
                       .mixed = d->mixed};
    return lights && memcpy(lights, p->layers.lights, p->layers.count * sizeof *lights);
}

/* A probe is settled unless one of its voxels is not. */
static bool count_settled(adaptive_bake *b, const lattice *l, arena *scratch, kiln_error *err) {
    bool *is_unsettled = ARENA_NEW(scratch, bool, l->probe_count, err);
    uint32_t count = 0;
    for (uint32_t i = 0; is_unsettled && i < l->leaves.count; i++) {
        const voxel *v = &b->refined.tree.voxels[l->leaves.items[i]];
        for (uint32_t k = 8 * v->first_zone; !v->is_settled && k < 8 * v->end_zone; k++) {
            count += !is_unsettled[l->corners[k / 8][k % 8]];
            is_unsettled[l->corners[k / 8][k % 8]] = true;
        }
    }
    b->settled_share = 1 - (double)count / MAX(l->probe_count, 1);
    return is_unsettled != NULL;
}

static bool pack_volume(bake_job *job, kiln_error *err) {
    adaptive_bake *b = job->work;
    octree *tree = &b->refined.tree;
    lattice l;
    fitting f = {0};
    stored_light light = {0};
    arena_release(&b->packed);
    b->packed = (arena){0};
    bool ok =
        lattice_build(tree, &l, err) && fit_start(&f, tree, &l, &b->refined.light, err) && store_light(&f, &light, err);
    arena_release(&f.memory);
    ok = ok && job_check_brightness(job, light.clipped, err) &&
         pack_cells(tree, &l, &light, &b->packed, &b->volume, err) && count_settled(b, &l, &light.memory, err);
    arena_release(&light.memory);
    arena_release(&l.memory);
    if (!ok)
        return false;
    const kiln_probes *v = &b->volume;
    b->bytes = MANIFEST_BYTES + (double)v->tree->brick_count * sizeof(kiln_probe_brick) +
               (LISTING_BYTES + 32.0 * v->anchor_count) * (1 + v->light_count) +
               LISTING_BYTES * (v->mixed_count + v->tree->cell_count);
    for (uint32_t i = 0; i < v->tree->cell_count; i++)
        b->bytes += (double)v->tree->cells[i].bytes;
    return true;
}

/* What switchable lights and cells take is known only at the end, so the last splits may have to be undone. */
static bool pack_within_budget(bake_job *job, kiln_error *err) {
    adaptive_bake *b = job->work;
    refinement *r = &b->refined;
    double budget = ((const volume_plan *)job->plan)->budget;
    while (pack_volume(job, err)) {
        if (budget == 0 || b->bytes <= budget)
            return true;
        if (r->tree.count == r->fewest_voxels)
            return fail_at(err, toml_where(job->run->recipe->volumes.items[job->number].source, "budget"),
                           "%s is too little for this scene's walls, hours and lights, which took %s",
                           size_text_of(budget).text, size_text_of(b->bytes).text);
        r->is_out_of_budget = true;
        if (!octree_shrink(&r->tree, MAX((uint32_t)(0.97 * budget / b->bytes * r->tree.count), r->fewest_voxels), err))
            return false;
    }
    return false;
}

static work_outcome run_adaptive(bake_job *job, kiln_error *err) {
    adaptive_bake *b = job->work;
    const volume_plan *p = job->plan;
    const world *scene = job->run->scene;
    b->refined.light = (sample_light){.owner = job, .plan = p, .started = clock_seconds()};
    tracer *t =
        run_tracer_at(job->run, origin_for_box(scene, dvec3_from(p->shape.box.min), dvec3_from(p->shape.box.max)), err);
    if (!t || !tracer_set_lighting(t, &p->light, err) || !describe_volume(job, &b->volume, err) ||
        !octree_start(&b->refined.tree, scene, p->shape, p->part_boxes, err))
        return WORK_FAILED;
    work_outcome outcome = refine(&b->refined, err);
    return outcome == WORK_DONE && !pack_within_budget(job, err) ? WORK_FAILED : outcome;
}

static bool commit_adaptive(bake_job *job, kiln_error *err) {
    const adaptive_bake *b = job->work;
    job->target.bytes = (uint64_t)b->bytes;
    return probe_tree_write(&job->target, &b->volume, err);
}

static void summarise_adaptive(const bake_job *job) {
    const adaptive_bake *b = job->work;
    const kiln_probe_tree *tree = b->volume.tree;
    uint32_t probes = 0;
    for (uint32_t i = 0; i < tree->cell_count; i++)
        probes += tree->cells[i].probe_count;
    report(job->run->callbacks, KILN_MESSAGE_RESULT, "%s: %.0f of %u probes settled%s; %u cell%s, %s, %.2f s",
           job->target.folder, b->settled_share * probes, probes,
           b->refined.is_out_of_budget ? ", and a larger budget would refine the rest" : "", tree->cell_count,
           tree->cell_count == 1 ? "" : "s", size_text_of(b->bytes).text, job->seconds);
    if (!probes)
        report(job->run->callbacks, KILN_MESSAGE_WARNING, "all of \"%s\" is inside a solid or under the ground",
               job->name);
}

static void end_adaptive(bake_job *job) {
    adaptive_bake *b = job->work;
    octree_free(&b->refined.tree);
    arena_release(&b->refined.light.memory);
    arena_release(&b->packed);
}

const baker adaptive_probes_baker = {.kind = &probes_kind,
                                     .revision = ADAPTIVE_PROBES_REVISION,
                                     .traces = true,
                                     .plan_bytes = sizeof(volume_plan),
                                     .work_bytes = sizeof(adaptive_bake),
                                     .name = name_volume,
                                     .plan = plan_adaptive,
                                     .run = run_adaptive,
                                     .commit = commit_adaptive,
                                     .summarise = summarise_adaptive,
                                     .end = end_adaptive};
