/* A whole volume with its switchable lights in it. */
#include "artifact/probes.h"

#include "artifact/light_index.h"
#include "runtime/levels.h"
#include "runtime/mixing/tree.h"

static void add_colours(float *sums, const float *colours, size_t count, size_t stride, vec3 weight) {
    for (size_t at = 0; at < count * stride; at += stride)
        v3_store(v3_add(v3_from(sums + at), v3_mul(v3_from(colours + at), weight)), sums + at);
}

static void add_lobes(kiln_probe_lobes *sum, const kiln_probe_lobes *lobes, vec3 weight) {
    add_colours((float *)sum, (const float *)lobes, 6, 4, weight);
}

static void add_harmonics(kiln_probe_harmonics *sum, const kiln_probe_harmonics *harmonics, vec3 weight) {
    add_colours((float *)sum, (const float *)harmonics, 9, 3, weight);
}

static void fold_anchor(const kiln_probes *volume, const kiln_levels *levels, uint32_t anchor, kiln_probe_lobes *lobes,
                        kiln_probe_harmonics *harmonics) {
    for (uint32_t i = 0; i < volume->light_count; i++) {
        const kiln_light *light = &volume->lights[i];
        vec3 weight = weight_to_add(volume->lights, levels, i, anchor);
        for (uint32_t k = 0; k < light->block_count; k++) {
            add_lobes(&lobes[light->blocks[k]], &light->lobes[k], weight);
            if (harmonics && light->harmonics)
                add_harmonics(&harmonics[light->blocks[k]], &light->harmonics[k], weight);
        }
    }
    float *values = (float *)lobes;
    for (size_t i = 0; i < volume->grid.count * (sizeof *lobes / sizeof *values); i++)
        values[i] = maxf(values[i], 0);
}

static bool keep_emitter_layer(const kiln_probes *volume, const kiln_levels *levels, kiln_probes *folded, arena *memory,
                               kiln_error *err) {
    uint32_t last = volume->light_count - 1, count = volume->grid.count;
    kiln_light *layer = arena_copy(memory, &volume->lights[last], sizeof *layer, err);
    kiln_probe_lobes *lobes = ARENA_NEW(memory, kiln_probe_lobes, count, err);
    kiln_probe_harmonics *harmonics = volume->harmonics ? ARENA_NEW(memory, kiln_probe_harmonics, count, err) : NULL;
    if (!layer || !lobes || (volume->harmonics && !harmonics))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        add_lobes(&lobes[i], &layer->lobes[i], level_of(levels, last));
        if (harmonics)
            add_harmonics(&harmonics[i], &layer->harmonics[i], level_of(levels, last));
    }
    layer->harmonics = harmonics;
    folded->emitter_lobes = layer->lobes = lobes;
    folded->light_count = 1, folded->lights = layer;
    return light_index_build(layer, 1, count, memory, &folded->light_index, err);
}

static bool fold_anchors(const kiln_probes *volume, const kiln_levels *levels, kiln_probes *folded, arena *memory,
                         kiln_error *err) {
    size_t count = volume->grid.count, all = count * volume->anchor_count;
    kiln_probe_lobes *lobes = arena_copy(memory, volume->lobes, all * sizeof *lobes, err);
    kiln_probe_harmonics *harmonics =
        volume->harmonics ? arena_copy(memory, volume->harmonics, all * sizeof *harmonics, err) : NULL;
    if (!lobes || (volume->harmonics && !harmonics))
        return false;
    for (uint32_t anchor = 0; anchor < volume->anchor_count; anchor++)
        fold_anchor(volume, levels, anchor, lobes + anchor * count, harmonics ? harmonics + anchor * count : NULL);
    folded->lobes = lobes, folded->harmonics = harmonics;
    return !volume->emitter_lobes || keep_emitter_layer(volume, levels, folded, memory, err);
}

kiln_probes *kiln_probes_fold(const kiln_probes *volume, const kiln_levels *levels, kiln_error *err) {
    arena memory = {0};
    kiln_probes folded = *volume;
    folded.light_count = 0, folded.lights = NULL, folded.light_index = (kiln_light_index){0};
    owned_probes *owned = ARENA_NEW(&memory, owned_probes, 1, err);
    bool ok = owned && (volume->tree ? tree_mix(volume, volume->anchors, volume->anchor_count, true, levels, &memory,
                                                &folded, err)
                                     : !volume->light_count || fold_anchors(volume, levels, &folded, &memory, err));
    if (!ok) {
        arena_release(&memory);
        return NULL;
    }
    *owned = (owned_probes){folded, memory};
    return &owned->volume;
}
