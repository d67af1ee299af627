#include "runtime/mixing/tree.h"

#include "artifact/harmonics.h"
#include "artifact/probe_tree.h"
#include "artifact/shadow_masks.h"
#include "runtime/levels.h"

typedef struct mixing {
    const kiln_probes *volume, *copy;
    bool folds;
    const kiln_levels *levels;
    arena *memory;
    kiln_error *err;
} mixing;

static hour_blend blend_at(const mixing *m, uint32_t hour) {
    return hour_blend_at(m->volume->anchors, m->volume->anchor_count, m->copy->anchors[hour]);
}

static lanes4 lanes_of(vec3 rgb) { return (lanes4){rgb.x, rgb.y, rgb.z, 0}; }

static kiln_packed_probe mix_probe(const mixing *m, const kiln_probe_cell *cell, uint32_t probe, hour_blend hours) {
    const kiln_packed_probe *before = &cell->light[(size_t)hours.before * cell->probe_count + probe];
    uint32_t first = 0, end = 0;
    if (m->folds && cell->starts)
        first = cell->starts[probe], end = cell->starts[probe + 1];
    if (hours.share == 0 && first == end)
        return *before;
    probe_sum sum = {0};
    probe_sum_add(&sum, before, lanes_all(1 - hours.share));
    probe_sum_add(&sum, &cell->light[(size_t)hours.after * cell->probe_count + probe], lanes_all(hours.share));
    for (uint32_t i = first; i < end; i++) {
        uint32_t light = packed_light(&cell->entries[i]);
        if (!m->volume->lights[light].is_emitter_layer)
            probe_sum_add(&sum, &cell->entries[i], lanes_of(light_weight(m->volume->lights, m->levels, light, hours)));
    }
    irradiance_terms terms = probe_sum_terms(&sum);
    return probe_pack(&terms, 0);
}

static bool keep_emitter_layer(const mixing *m, kiln_probe_cell *cell) {
    uint32_t count = 0, *starts = ARENA_NEW(m->memory, uint32_t, cell->probe_count + 1, m->err);
    kiln_packed_probe *kept =
        starts ? ARENA_NEW(m->memory, kiln_packed_probe, m->volume->emitter_scales ? cell->entry_count : 0, m->err)
               : NULL;
    for (uint32_t probe = 0; kept && probe < cell->probe_count; starts[++probe] = count)
        for (uint32_t i = cell->starts[probe]; i < cell->starts[probe + 1]; i++) {
            uint32_t light = packed_light(&cell->entries[i]);
            if (!m->volume->lights[light].is_emitter_layer)
                continue;
            probe_sum sum = {0};
            probe_sum_add(&sum, &cell->entries[i], lanes_of(level_of(m->levels, light)));
            irradiance_terms terms = probe_sum_terms(&sum);
            kept[count++] = probe_pack(&terms, 0);
        }
    cell->entry_count = count, cell->entries = count ? kept : NULL, cell->starts = count ? starts : NULL;
    return kept != NULL;
}

static bool mix_masks(const mixing *m, kiln_probe_cell *cell) {
    const kiln_probes *v = m->volume;
    size_t count = cell->probe_count;
    uint8_t *out =
        arena_alloc(m->memory, shadow_mask_plane(v->mixed, v->mixed_count, m->copy->anchor_count), count, m->err);
    const uint8_t *from = cell->masks;
    cell->masks = out;
    for (const kiln_mixed_light *light = v->mixed; out && light < v->mixed + v->mixed_count; light++) {
        for (uint32_t hour = 0; hour < shadow_mask_sets(light, 1, m->copy->anchor_count); hour++) {
            hour_blend at = light->kind == KILN_SHADOW_OF_SUN ? blend_at(m, hour) : at_anchor(0);
            for (size_t i = 0; i < count; i++)
                *out++ = (uint8_t)(mixf(from[at.before * count + i], from[at.after * count + i], at.share) + 0.5f);
        }
        from += shadow_mask_sets(light, 1, v->anchor_count) * count;
    }
    return out != NULL;
}

static bool mix_cell(const mixing *m, kiln_probe_cell *cell) {
    size_t count = cell->probe_count;
    kiln_packed_probe *light = ARENA_NEW(m->memory, kiln_packed_probe, count * m->copy->anchor_count, m->err);
    for (uint32_t hour = 0; light && hour < m->copy->anchor_count; hour++) {
        hour_blend at = blend_at(m, hour);
        for (uint32_t probe = 0; probe < count; probe++)
            light[hour * count + probe] = mix_probe(m, cell, probe, at);
    }
    cell->light = light;
    bool ok =
        light && (!m->folds || !cell->entries || keep_emitter_layer(m, cell)) && (!cell->masks || mix_masks(m, cell));
    cell->bytes = cell_arrays_of(m->copy, cell).bytes;
    return ok;
}

bool tree_mix(const kiln_probes *volume, const float *hours, uint32_t hour_count, bool folds, const kiln_levels *levels,
              arena *memory, kiln_probes *copy, kiln_error *err) {
    kiln_probe_tree *tree = arena_copy(memory, volume->tree, sizeof *tree, err);
    kiln_probe_cell *cells = tree ? arena_copy(memory, tree->cells, tree->cell_count * sizeof *cells, err) : NULL;
    if (!cells)
        return false;
    tree->cells = cells;
    copy->tree = tree, copy->anchors = hours, copy->anchor_count = hour_count;
    if (folds) {
        copy->light_count = volume->emitter_scales != NULL;
        copy->lights = copy->light_count ? &volume->lights[volume->light_count - 1] : NULL;
    }
    bool ok = true;
    for (uint32_t i = 0; ok && i < tree->cell_count; i++)
        ok = !cells[i].light || mix_cell(&(mixing){volume, copy, folds, levels, memory, err}, &cells[i]);
    return ok;
}
