#include "bake/lightmap/receivers.h"

#include "base/report.h"
#include "import/model_source.h"
#include "recipe/nearest.h"

#include <stdlib.h>

enum { MOST_NAMED_FOREIGN = 8 };

static int by_name(const void *a, const void *b) {
    return strcmp((*(const model_node *const *)a)->name, (*(const model_node *const *)b)->name);
}

static bool refuse_name(const model *source, const text_list *names, uint32_t index, kiln_error *err) {
    nearest_name search = {.wanted = names->items[index]};
    for (uint32_t i = 0; i < source->node_count; i++)
        nearest_offer(&search, source->nodes[i].name);
    return fail_unknown_name(err, names->source->items[index].where, "node of the scene", &search);
}

/* Marks every node that has one of the names, and its descendants. */
static bool mark_named(const model *source, const model_node **sorted, const text_list *names, bool *marked,
                       kiln_error *err) {
    for (uint32_t i = 0; i < names->count; i++) {
        const model_node *wanted = &(model_node){.name = names->items[i]};
        const model_node **at = bsearch(&wanted, sorted, source->node_count, sizeof *sorted, by_name);
        if (!at)
            return refuse_name(source, names, i, err);
        if (marked[*at - source->nodes])
            continue;
        while (at > sorted && by_name(at - 1, &wanted) == 0)
            at--;
        for (; at < sorted + source->node_count && by_name(at, &wanted) == 0; at++)
            marked[*at - source->nodes] = true;
    }
    for (uint32_t i = 0; i < source->node_count; i++)
        marked[i] |= source->nodes[i].parent != K_NONE && marked[source->nodes[i].parent];
    return true;
}

static const bool *choose_nodes(const model *source, const lightmap_table *table, arena *memory, kiln_error *err) {
    const model_node **sorted = ARENA_NEW(memory, const model_node *, source->node_count, err);
    bool *chosen = ARENA_NEW(memory, bool, 2 * (size_t)source->node_count, err);
    if (!sorted || !chosen)
        return NULL;
    bool *excluded = chosen + source->node_count;
    for (uint32_t i = 0; i < source->node_count; i++)
        sorted[i] = &source->nodes[i];
    qsort(sorted, source->node_count, sizeof *sorted, by_name);
    if (!mark_named(source, sorted, &table->nodes, chosen, err) ||
        !mark_named(source, sorted, &table->exclude, excluded, err))
        return NULL;
    for (uint32_t i = 0; i < source->node_count; i++)
        chosen[i] = (chosen[i] || !table->nodes.count) && !excluded[i];
    return chosen;
}

static bool is_where_the_file_puts_it(const model *source, const world_part *part) {
    if (part->source != source || part->copy >= MAX(source->nodes[part->node].instance_count, 1))
        return false;
    const model_node *node = &source->nodes[part->node];
    transform own = node->instance_count ? transform_multiply(&node->world, &node->instances[part->copy]) : node->world;
    for (int i = 0; i < 12; i++)
        if (own.m[i / 4][i % 4] != part->placement.m[i / 4][i % 4])
            return false;
    return true;
}

static bool note_foreign(receivers *r, const char *name, arena *memory, kiln_error *err) {
    if (++r->foreign_count <= MOST_NAMED_FOREIGN)
        r->foreign_names = r->foreign_names ? arena_format(memory, err, "%s, \"%s\"", r->foreign_names, name)
                                            : arena_format(memory, err, "\"%s\"", name);
    return r->foreign_names != NULL;
}

void warn_of_foreign_meshes(const receivers *r, const kiln_callbacks *to) {
    if (r->foreign_count)
        report(to, KILN_MESSAGE_WARNING,
               "what [[file]] and [[pose]] place casts light and shade, but gets no lightmap: %s%s (%u in all); place "
               "it in the scene's own file, or light it with probes",
               r->foreign_names, r->foreign_count > MOST_NAMED_FOREIGN ? " and others" : "", r->foreign_count);
}

bool find_receivers(const world *w, const lightmap_table *table, arena *memory, receivers *out, kiln_error *err) {
    *out = (receivers){w->models[0]};
    const bool *chosen = choose_nodes(out->source, table, memory, err);
    if (!chosen)
        return false;
    uint32_t object_count = 0, last_object = K_NONE;
    for (const world_part *part = w->parts; part < w->parts + w->part_count; part++) {
        bool is_own = is_where_the_file_puts_it(out->source, part);
        bool starts_object = part == w->parts || part->object != part[-1].object;
        if (part->source && !is_own && starts_object && !note_foreign(out, part->name, memory, err))
            return false;
        if (!is_own || !chosen[part->node])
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

json_t *primitive_json_of(const world_part *part) {
    const json_t *mesh_json = json_array_get(json_object_get(part->source->document, "meshes"), mesh_index_of(part));
    return json_array_get(json_object_get(mesh_json, "primitives"), primitive_of(part)->source_index);
}

float *read_attribute(const world_part *part, const json_t *accessor, bool is_morph, uint32_t spare, arena *memory,
                      uint32_t *width, kiln_error *err) {
    accessor_data data;
    const float *all =
        model_read_floats(part->source, is_morph ? NULL : primitive_json_of(part), index_in(accessor), &data, err);
    const uint32_t *elements = primitive_of(part)->source_vertices;
    uint32_t count = part->geometry->vertex_count;
    float *own = all ? ARENA_NEW(memory, float, ((size_t)count + spare) * data.components, err) : NULL;
    for (uint32_t v = 0; own && v < count; v++) {
        size_t element = elements ? elements[v] : v;
        if (element >= data.count) {
            fail_in(err, part->source->path, "accessor %u of \"%s\" has fewer elements than its POSITION",
                    index_in(accessor), part->name);
            return NULL;
        }
        memcpy(own + (size_t)v * data.components, all + element * data.components, data.components * sizeof *own);
    }
    *width = own ? data.components : 0;
    return own;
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
