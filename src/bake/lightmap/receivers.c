#include "bake/lightmap/receivers.h"

#include "recipe/names.h"
#include "recipe/nearest.h"
#include "scene/part_source.h"

#include <stdlib.h>

enum node_mark { NODE_NAMED = 1, NODE_EXCLUDED = 2 };

typedef struct named_node {
    const char *name;
    uint8_t *marks;
} named_node;

typedef struct node_list {
    size_t count;
    named_node *by_name;
    uint8_t **marks; /* per model, and node */
} node_list;

static int by_name(const void *a, const void *b) {
    return name_compare(((const named_node *)a)->name, ((const named_node *)b)->name);
}

static bool list_nodes(const world *w, arena *memory, node_list *out, kiln_error *err) {
    size_t total = 0;
    for (uint32_t m = 0; m < w->model_count; m++)
        total += w->models[m]->node_count;
    *out = (node_list){0, ARENA_NEW(memory, named_node, total, err), ARENA_NEW(memory, uint8_t *, w->model_count, err)};
    uint8_t *marks = ARENA_NEW(memory, uint8_t, total, err);
    if (!out->by_name || !out->marks || !marks)
        return false;
    for (uint32_t m = 0; m < w->model_count; m++) {
        out->marks[m] = marks + out->count;
        for (uint32_t i = 0; i < w->models[m]->node_count; i++)
            out->by_name[out->count++] = (named_node){w->models[m]->nodes[i].name, out->marks[m] + i};
    }
    qsort(out->by_name, total, sizeof *out->by_name, by_name);
    return true;
}

static bool refuse_name(const node_list *nodes, const text_list *names, uint32_t index, kiln_error *err) {
    nearest_name search = {.wanted = names->items[index]};
    for (size_t i = 0; i < nodes->count; i++)
        nearest_offer(&search, nodes->by_name[i].name);
    return fail_unknown_name(err, names->source->items[index].where, "node of the scene", &search);
}

static bool mark_named(const node_list *nodes, const text_list *names, enum node_mark mark, kiln_error *err) {
    for (uint32_t i = 0; i < names->count; i++) {
        const named_node wanted = {names->items[i]};
        const named_node *at = bsearch(&wanted, nodes->by_name, nodes->count, sizeof wanted, by_name);
        if (!at)
            return refuse_name(nodes, names, i, err);
        if (*at->marks & mark)
            continue;
        while (at > nodes->by_name && by_name(at - 1, &wanted) == 0)
            at--;
        for (; at < nodes->by_name + nodes->count && by_name(at, &wanted) == 0; at++)
            *at->marks |= mark;
    }
    return true;
}

/* A name reaches every node that has it, in any file, and their descendants. */
static bool mark_nodes(const world *w, const lightmap_table *table, arena *memory, node_list *nodes, kiln_error *err) {
    if (!list_nodes(w, memory, nodes, err) || !mark_named(nodes, &table->nodes, NODE_NAMED, err) ||
        !mark_named(nodes, &table->exclude, NODE_EXCLUDED, err))
        return false;
    for (uint32_t m = 0; m < w->model_count; m++)
        for (uint32_t i = 0; i < w->models[m]->node_count; i++) {
            uint32_t parent = w->models[m]->nodes[i].parent;
            nodes->marks[m][i] |=
                (parent == K_NONE ? 0 : nodes->marks[m][parent]) | (table->nodes.count ? 0 : NODE_NAMED);
        }
    return true;
}

bool find_receivers(const world *w, const lightmap_table *table, arena *memory, receivers *out, kiln_error *err) {
    *out = (receivers){0};
    node_list nodes;
    if (!mark_nodes(w, table, memory, &nodes, err))
        return false;
    uint32_t object_count = 0, last_object = K_NONE;
    for (const world_part *part = w->parts; part < w->parts + w->part_count; part++) {
        if (!part->source || nodes.marks[w->roots[part->root].model_number][part->node] != NODE_NAMED)
            continue;
        object_count += part->object != last_object;
        last_object = part->object;
        if (object_count > MOST_LIGHTMAP_BINDINGS)
            return fail_at(err, table->source->where, "a lightmap takes at most %d nodes and instances; name fewer",
                           MOST_LIGHTMAP_BINDINGS);
        if (!ARENA_APPEND(memory, out->parts, out->count, err))
            return false;
        out->parts[out->count - 1].source = part;
    }
    return out->count || fail_at(err, table->source->where, "none of the chosen nodes has triangles in the bake");
}

bool read_own_uvs(const receivers *r, arena *memory, kiln_error *err) {
    for (layout_part *part = r->parts; part < r->parts + r->count; part++) {
        const json_t *accessor =
            json_object_get(json_object_get(primitive_json_of(part->source), "attributes"), "TEXCOORD_1");
        if (!accessor || json_is_null(accessor))
            continue;
        uint32_t width;
        const float *uvs = read_attribute(part->source, accessor, false, 0, memory, &width, err);
        if (!uvs)
            return false;
        part->own_uvs = width == 2 ? (const vec2 *)uvs : NULL;
    }
    return true;
}
