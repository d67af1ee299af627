#include "artifact/harmonics.h"
#include "artifact/probe_format.h"
#include "artifact/probe_tree.h"
#include "base/vec3_array.h"

enum { MOST_NODES = 1 << 24 };

/* Walks a tree, so that no file can send a sampler past an array, in circles, or over one branch twice. */
typedef struct link_check {
    const kiln_probe_tree *index; /* or else the links are the cell's */
    const kiln_probe_cell *cell;
    uint32_t bricks, cuts; /* met so far; they are stored in the order of the walk */
} link_check;

static bool cuts_hold(link_check *c, uint32_t link, uint32_t depth) {
    uint32_t place = link_place(link);
    if (link_kind(link) != KILN_LINK_CUT)
        return link == KILN_LINK_NONE || (link_kind(link) == KILN_LINK_ZONE && place < c->cell->zone_count);
    return place == c->cuts++ && place < c->cell->cut_count && depth < KILN_TREE_MOST_DEPTH &&
           cuts_hold(c, c->cell->cuts[place].behind, depth + 1) &&
           cuts_hold(c, c->cell->cuts[place].in_front, depth + 1);
}

static bool leads_to_root(const kiln_probe_tree *tree, uint32_t link) {
    uint32_t cell = link_place(link) / KILN_CELL_MOST_ROOTS, root = link_place(link) % KILN_CELL_MOST_ROOTS;
    return link_kind(link) == KILN_LINK_ZONE && cell < tree->cell_count && root < tree->cells[cell].root_count;
}

static bool bricks_hold(link_check *c, uint32_t link, uint32_t depth) {
    if (link_kind(link) != KILN_LINK_BRICK)
        return c->index ? link == KILN_LINK_NONE || leads_to_root(c->index, link) : cuts_hold(c, link, 0);
    uint32_t place = link_place(link);
    bool ok = place == c->bricks++ && place < (c->index ? c->index->brick_count : c->cell->brick_count) &&
              depth < KILN_TREE_MOST_DEPTH;
    for (int i = 0; ok && i < 8; i++)
        ok = bricks_hold(c, (c->index ? c->index->bricks : c->cell->bricks)[place].links[i], depth + 1);
    return ok;
}

static bool light_is_sound(const kiln_packed_probe *probes, size_t count, uint32_t light_count) {
    bool faulty = false;
    for (const kiln_packed_probe *p = probes; p < probes + count; p++)
        faulty |= MAX(MAX(p->mean[0], p->mean[1]), p->mean[2]) >= HALF_INFINITY || packed_light(p) >= light_count;
    return !faulty;
}

/* Returns what is wrong with it, or NULL. */
static const char *fault_of(const kiln_probes *volume, const kiln_probe_cell *c) {
    link_check check = {.cell = c};
    for (uint32_t i = 0; i < c->root_count; i++)
        if (!bricks_hold(&check, c->roots[i], 0))
            return "a link that is out of order, too deep, or leads nowhere";
    if (check.bricks != c->brick_count || check.cuts != c->cut_count)
        return "a brick or a cut that no link leads to";
    uint32_t last = 0;
    for (uint32_t i = 0; i < c->zone_count; i++)
        for (int k = 0; k < 8; k++)
            last = MAX(last, c->zones[i].probes[k]);
    if (last >= c->probe_count)
        return "a zone with a probe that it does not hold";
    for (uint32_t i = 0; c->starts && i < c->probe_count; i++)
        if (c->starts[i] > c->starts[i + 1] || c->starts[i + 1] > c->entry_count)
            return "switchable lights that are out of order";
    return light_is_sound(c->light, (size_t)c->probe_count * volume->anchor_count, 1) &&
                   (!c->entries || light_is_sound(c->entries, c->entry_count, volume->light_count))
               ? NULL
               : "light that is negative, not finite, or of a lamp that is not listed";
}

/* What follows the magic, from the start of a cache line. NULL on failure. */
static const uint8_t *load_file(manifest *m, const file_entry *entry, const char *magic, arena *memory) {
    listed_file file;
    char found[TREE_MAGIC_BYTES];
    uint8_t *bytes = NULL;
    if (listed_open(&file, m, entry) && listed_read(&file, found, sizeof found)) {
        if (memcmp(found, magic, sizeof found) != 0)
            manifest_refuse(m, entry->name, "the file does not begin with %s", magic);
        else if ((bytes = arena_lines(memory, file.left, 1, m->err)))
            listed_read(&file, bytes, file.left);
        m->failed |= !bytes;
    }
    return listed_close(&file) ? bytes : NULL;
}

bool probe_cell_load(manifest *m, const kiln_probes *volume, stored_cell *stored) {
    kiln_probe_cell *c = stored->cell;
    const uint8_t *next = load_file(m, &stored->file, TREE_CELL_MAGIC, &stored->memory);
    if (next) {
        cell_arrays arrays = cell_arrays_of(volume, c);
        const void *at[CELL_ARRAYS];
        for (int i = 0; i < CELL_ARRAYS; next += arrays.of[i++].size)
            at[i] = arrays.of[i].size ? next : NULL;
        c->light = at[CELL_LIGHT], c->entries = at[CELL_ENTRIES], c->bricks = at[CELL_BRICKS], c->cuts = at[CELL_CUTS];
        c->zones = at[CELL_ZONES], c->roots = at[CELL_ROOTS], c->starts = at[CELL_STARTS], c->masks = at[CELL_MASKS];
        const char *fault = fault_of(volume, c);
        if (fault)
            manifest_refuse(m, stored->file.name, "the cell has %s", fault);
    }
    if (m->failed)
        probe_cell_drop(stored);
    return !m->failed;
}

void probe_cell_drop(stored_cell *stored) {
    kiln_probe_cell *c = stored->cell;
    arena_release(&stored->memory);
    stored->memory = (arena){0};
    memset((char *)c + offsetof(kiln_probe_cell, light), 0, sizeof *c - offsetof(kiln_probe_cell, light));
}

static void read_box(manifest_field box, float min[3], float max[3]) {
    field_floats(field_get(box, "min"), 3, min);
    field_floats(field_get(box, "max"), 3, max);
    if (v3_largest(v3_sub(v3_from(min), v3_from(max))) > 0)
        field_refuse(box, "max is below min");
}

static float field_length(manifest_field f) {
    float length = field_f32(f);
    if (!(length >= 1e-12f && length <= 1e12f))
        field_refuse(f, "expected a length from 1e-12 to 1e12");
    return length;
}

static void read_lights(manifest *m, arena *memory, kiln_probes *v) {
    manifest_field listing = manifest_get(m, "lights"), emitters = manifest_get(m, "emitters"),
                   masks = manifest_get(m, "shadow_masks");
    uint32_t count = field_present(listing) ? field_count(field_get(listing, "list"), 1, KILN_MOST_LIGHTS) : 0;
    kiln_light *lights = manifest_reserve(m, memory, count + 1, sizeof *lights);
    for (uint32_t i = 0; !m->failed && i < count; i++)
        field_light(field_item(field_get(listing, "list"), i), v->anchor_count, memory, lights, i);
    if (!m->failed && field_present(emitters)) {
        v->emitter_scales = field_scales(field_get(emitters, "scales"), v->anchor_count, memory);
        v->emitters_direct = field_bool(field_get(emitters, "direct"));
        lights[count++] = (kiln_light){"emitters", v->emitter_scales, .is_emitter_layer = true};
    }
    v->light_count = count, v->lights = count ? lights : NULL;
    shadow_masks shadows = {0};
    if (field_present(masks))
        mixed_lights_read(field_get(masks, "list"), memory, &shadows);
    v->mixed_count = shadows.mixed_count, v->mixed = shadows.mixed;
    v->direct_sun = field_bool(manifest_get(m, "direct_sun"));
}

static void read_cell_listing(manifest_field item, uint32_t number, const kiln_probes *volume, stored_cell *stored) {
    kiln_probe_cell *c = stored->cell;
    read_box(item, c->min, c->max);
    c->root_count = field_u32(field_get(item, "roots"), 1, KILN_CELL_MOST_ROOTS);
    c->brick_count = field_u32(field_get(item, "bricks"), 0, MOST_NODES);
    c->cut_count = field_u32(field_get(item, "cuts"), 0, MOST_NODES);
    c->zone_count = field_u32(field_get(item, "zones"), 1, MOST_NODES);
    c->probe_count = field_u32(field_get(item, "probes"), 1, KILN_CELL_MOST_PROBES);
    c->entry_count = field_u32(field_get(item, "entries"), 0, c->probe_count * volume->light_count);
    c->bytes = cell_arrays_of(volume, c).bytes;
    stored->file = field_file_named(field_get(item, "file"), TREE_MAGIC_BYTES + c->bytes, TREE_CELL_FILE, number);
}

stored_cell *probe_tree_read_index(manifest *m, arena *memory, kiln_probes *volume) {
    manifest_field box = manifest_get(m, "box"), index = manifest_get(m, "tree"), list = manifest_get(m, "cells");
    read_box(box, volume->grid.min, volume->grid.max);
    volume->grid.spacing = field_length(field_get(box, "fade"));
    read_lights(m, memory, volume);
    uint32_t count = field_count(list, 0, MOST_TREE_CELLS);
    kiln_probe_tree *tree = manifest_reserve(m, memory, 1, sizeof *tree);
    kiln_probe_cell *cells = manifest_reserve(m, memory, count, sizeof *cells);
    stored_cell *stored = manifest_reserve(m, memory, count, sizeof *stored);
    if (!stored)
        return NULL;
    *tree = (kiln_probe_tree){.cell_count = count, .cells = cells};
    volume->tree = tree;
    for (uint32_t i = 0; !m->failed && i < count; i++) {
        stored[i].cell = &cells[i];
        read_cell_listing(field_item(list, i), i, volume, &stored[i]);
    }
    field_floats(field_get(index, "origin"), 3, tree->origin);
    tree->side = field_length(field_get(index, "side"));
    tree->lift = field_length(field_get(index, "lift"));
    tree->brick_count = field_u32(field_get(index, "bricks"), 1, MOST_NODES);
    file_entry entry = field_file_named(field_get(index, "file"),
                                        TREE_MAGIC_BYTES + tree->brick_count * sizeof *tree->bricks, TREE_INDEX_FILE);
    link_check check = {tree};
    if ((tree->bricks = (const kiln_probe_brick *)load_file(m, &entry, TREE_INDEX_MAGIC, memory)) &&
        (!bricks_hold(&check, link_to(KILN_LINK_BRICK, 0), 0) || check.bricks != tree->brick_count))
        manifest_refuse(m, entry.name, "the index has a link that is out of order, too deep, or leads nowhere");
    return m->failed ? NULL : stored;
}
