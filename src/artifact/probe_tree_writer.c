#include "artifact/probe_format.h"
#include "artifact/probe_tree.h"

#include <stdio.h>

cell_arrays cell_arrays_of(const kiln_probes *volume, const kiln_probe_cell *c) {
    size_t probes = c->probe_count;
    size_t planes = shadow_mask_plane(volume->mixed, volume->mixed_count, volume->anchor_count);
    cell_arrays arrays = {{
        [CELL_LIGHT] = {(const uint8_t *)c->light, probes * volume->anchor_count * sizeof *c->light},
        [CELL_ENTRIES] = {(const uint8_t *)c->entries, c->entry_count * sizeof *c->entries},
        [CELL_BRICKS] = {(const uint8_t *)c->bricks, c->brick_count * sizeof *c->bricks},
        [CELL_CUTS] = {(const uint8_t *)c->cuts, c->cut_count * sizeof *c->cuts},
        [CELL_ZONES] = {(const uint8_t *)c->zones, c->zone_count * sizeof *c->zones},
        [CELL_ROOTS] = {(const uint8_t *)c->roots, c->root_count * sizeof *c->roots},
        [CELL_STARTS] = {(const uint8_t *)c->starts, c->entry_count ? (probes + 1) * sizeof *c->starts : 0},
        [CELL_MASKS] = {c->masks, planes * probes},
    }};
    for (int i = 0; i < CELL_ARRAYS; i++)
        arrays.bytes += arrays.of[i].size;
    return arrays;
}

/* Returns the file's listing, or NULL. */
static json_t *add_file(store_draft *draft, const char *name, const char *magic, const byte_span *arrays, size_t count,
                        kiln_error *err) {
    store_stream *stream = store_open(draft, name, err);
    bool ok = stream && store_append(stream, magic, TREE_MAGIC_BYTES, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = !arrays[i].size || store_append(stream, arrays[i].data, arrays[i].size, err);
    file_entry entry;
    return ok && store_close(stream, &entry, err) ? json_file_entry(&entry) : NULL;
}

static bool add_cells(store_draft *draft, const kiln_probes *volume, json_t **root, kiln_error *err) {
    json_t *list = json_array(), *file = json_null();
    for (uint32_t i = 0; file && i < volume->tree->cell_count; i++) {
        const kiln_probe_cell *c = &volume->tree->cells[i];
        char name[FILE_NAME_CAPACITY];
        snprintf(name, sizeof name, TREE_CELL_FILE, i);
        if ((file = add_file(draft, name, TREE_CELL_MAGIC, cell_arrays_of(volume, c).of, CELL_ARRAYS, err)))
            list = json_appended(list, json_pack("{so so si si si si si si so}", "min", json_floats(c->min, 3), "max",
                                                 json_floats(c->max, 3), "roots", (int)c->root_count, "bricks",
                                                 (int)c->brick_count, "cuts", (int)c->cut_count, "zones",
                                                 (int)c->zone_count, "probes", (int)c->probe_count, "entries",
                                                 (int)c->entry_count, "file", file));
    }
    *root = json_extended(*root, "cells", list);
    return file != NULL;
}

static json_t *with_lights(json_t *root, const kiln_probes *v) {
    uint32_t switchable = v->light_count - (v->emitter_scales != NULL);
    json_t *list = switchable ? json_array() : NULL;
    for (const kiln_light *light = v->lights; light < v->lights + switchable; light++)
        list = json_appended(
            list, json_pack("{ss so}", "name", light->name, "scales", json_floats(light->scales, v->anchor_count)));
    if (switchable)
        root = json_extended(root, "lights", json_pack("{so}", "list", list));
    if (v->emitter_scales)
        root = json_extended(root, "emitters",
                             json_pack("{so sb}", "scales", json_floats(v->emitter_scales, v->anchor_count), "direct",
                                       v->emitters_direct));
    if (v->mixed_count)
        root =
            json_extended(root, "shadow_masks", json_pack("{so}", "list", mixed_lights_json(v->mixed, v->mixed_count)));
    return root;
}

static json_t *describe(const kiln_probes *v, digest key, json_t *index_file) {
    const kiln_probe_tree *tree = v->tree;
    // clang-format off
    return with_lights(json_pack("{si ss so sI sI s{so so so} s{so so so si so} ss ss ss sb}",
        "schema_version", PROBE_TREE_SCHEMA,
        "scene_hash", key.hex,
        "anchors", json_floats(v->anchors, v->anchor_count),
        "sample_count", (json_int_t)v->sample_count,
        "seed", (json_int_t)v->seed,
        "box", "min", json_floats(v->grid.min, 3), "max", json_floats(v->grid.max, 3),
               "fade", json_f32(v->grid.spacing),
        "tree", "origin", json_floats(tree->origin, 3), "side", json_f32(tree->side), "lift", json_f32(tree->lift),
                "bricks", (int)tree->brick_count, "file", index_file,
        "format", PROBE_TREE_FORMAT,
        "color_space", PROBE_COLOR_SPACE,
        "coordinates", PROBE_COORDINATES,
        "direct_sun", v->direct_sun), v);
    // clang-format on
}

bool probe_tree_write(const store_target *target, const kiln_probes *volume, kiln_error *err) {
    store_draft *draft = store_begin(target, err);
    if (!draft)
        return false;
    byte_span index = {(const uint8_t *)volume->tree->bricks, volume->tree->brick_count * sizeof(kiln_probe_brick)};
    json_t *index_file = add_file(draft, TREE_INDEX_FILE, TREE_INDEX_MAGIC, &index, 1, err);
    json_t *root = index_file ? describe(volume, target->key, index_file) : NULL;
    bool ok = index_file && add_cells(draft, volume, &root, err);
    return store_finish(draft, root, ok, err);
}
