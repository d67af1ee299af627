/* Nodes, meshes, materials, textures and images keep their numbers. What has to be added goes at the end of its list:
 * a mesh for each further node that shares an unwrapped one, and a child node for each GPU instance. */
#include "bake/lightmap/glb_scene.h"

#include "bake/lightmap/glb_primitive.h"
#include "bake/lightmap/receivers.h"

#include <stdlib.h>

#define INSTANCING "EXT_mesh_gpu_instancing"

typedef struct mesh_use {
    uint32_t users; /* nodes that draw it as it is */
    bool replaced;
    /* Its first unwrapping, which further instances may share. */
    const layout_part *parts;
    uint32_t part_count, unwrapped;
} mesh_use;

typedef struct scene_writer {
    glb_builder b;
    json_t *nodes, *meshes, *moved_materials;
    const json_t *source_meshes;
    mesh_use *uses;
} scene_writer;

static int hash_text_piece(const char *text, size_t size, void *h) {
    hash_bytes(h, text, size);
    return 0;
}

bool hash_source_model(hasher *h, const model *source, kiln_error *err) {
    if (json_dump_callback(source->document, hash_text_piece, h, JSON_COMPACT) != 0)
        return fail(err, KILN_OUT_OF_MEMORY, "out of memory for the model's description");
    const json_t *images = json_object_get(source->document, "images");
    byte_span bytes;
    for (uint32_t i = 0; i < json_array_size(json_object_get(source->document, "bufferViews")); i++) {
        if (!model_read_view(source, i, &bytes, err))
            return false;
        hash_array(h, bytes.data, bytes.size, 1);
    }
    for (uint32_t i = 0; i < json_array_size(images); i++) {
        if (!json_is_string(json_object_get(json_array_get(images, i), "uri")))
            continue;
        if (!model_read_image(source, i, &bytes, err))
            return false;
        hash_array(h, bytes.data, bytes.size, 1);
    }
    return true;
}

static uint32_t object_size(const layout *l, const layout_part *first) {
    uint32_t count = 1;
    while (first + count < l->parts + l->part_count && first[count].source->object == first->source->object)
        count++;
    return count;
}

static json_t *matrix_of(glb_builder *b, const transform *t) {
    json_t *matrix = json_array();
    for (int i = 0; i < 16; i++)
        glb_append(b, matrix, json_real(i % 4 < 3 ? t->m[i % 4][i / 4] : i == 15));
    return matrix;
}

/* Engines bind a lightmap to a node, so each GPU instance becomes one. */
static uint32_t add_instance_node(scene_writer *w, const world_part *part) {
    glb_builder *b = &w->b;
    const model_node *source = &part->source->nodes[part->node];
    json_t *parent = json_array_get(w->nodes, source->source_index);
    json_t *child = json_pack("{s:o, s:I, s:o}", "name", json_sprintf("%s.%u", part->name, part->copy), "mesh",
                              (json_int_t)mesh_index_of(part), "matrix", matrix_of(b, &source->instances[part->copy]));
    for (const char *const *key = (const char *const[]){"weights", "skin", NULL}; *key; key++)
        if (json_object_get(parent, *key))
            glb_set(b, child, *key, json_incref(json_object_get(parent, *key)));
    if (!json_is_array(json_object_get(parent, "children")))
        glb_set(b, parent, "children", json_array());
    uint32_t number = glb_append(b, w->nodes, child);
    glb_append(b, json_object_get(parent, "children"), json_integer(number));
    return number;
}

static void empty_instancing_node(const scene_writer *w, const world_part *part) {
    json_t *node = json_array_get(w->nodes, part->source->nodes[part->node].source_index);
    json_t *extensions = json_object_get(node, "extensions");
    json_object_del(node, "mesh"), json_object_del(node, "weights"), json_object_del(node, "skin");
    json_object_del(extensions, INSTANCING);
    if (!json_object_size(extensions))
        json_object_del(node, "extensions");
}

static void bind_nodes(scene_writer *w, const layout *l, arena *memory, kiln_lightmap_binding *bindings) {
    kiln_lightmap_binding *binding = bindings;
    for (const layout_part *part = l->parts; !w->b.failed && part < l->parts + l->part_count;
         part += object_size(l, part)) {
        const model_node *node = &part->source->source->nodes[part->source->node];
        *binding = (kiln_lightmap_binding){part->source->name,
                                           node->source_index,
                                           part->page,
                                           {part->scale.x, part->scale.y},
                                           {part->offset.x, part->offset.y}};
        if (node->instance_count) {
            binding->node = add_instance_node(w, part->source);
            const char *name = json_string_value(json_object_get(json_array_get(w->nodes, binding->node), "name"));
            w->b.failed = w->b.failed || !(binding->name = arena_text(memory, name, w->b.err));
        }
        binding++;
    }
    for (const layout_part *part = l->parts; part < l->parts + l->part_count; part++)
        if (part->source->source->nodes[part->source->node].instance_count)
            empty_instancing_node(w, part->source);
}

static json_t *primitive_in(const json_t *meshes, uint32_t mesh_index, size_t primitive) {
    return json_array_get(json_object_get(json_array_get(meshes, mesh_index), "primitives"), primitive);
}

/* Primitives without a part, such as lines, are carried over as they are. */
static json_t *build_mesh(scene_writer *w, uint32_t index, const layout_part *parts, uint32_t count) {
    const mesh_use *use = &w->uses[index];
    json_t *built = json_copy(json_array_get(w->source_meshes, index)), *primitives = json_array();
    const json_t *source;
    for (uint32_t i = 0, next = 0; (source = primitive_in(w->source_meshes, index, i)) && !w->b.failed; i++) {
        json_t *primitive = NULL;
        if (next < count && primitive_of(parts[next].source)->source_index == i) {
            if (use->part_count == count && use->parts[next].source->primitive == parts[next].source->primitive)
                primitive = instanced_primitive(&w->b, &parts[next], &use->parts[next],
                                                primitive_in(w->meshes, use->unwrapped, i));
            primitive = primitive ? primitive : unwrapped_primitive(&w->b, &parts[next], w->moved_materials);
            next++;
        }
        glb_append(&w->b, primitives, primitive ? primitive : carry_primitive(&w->b, source));
    }
    glb_set(&w->b, built, "primitives", primitives);
    return built;
}

static void replace_mesh(scene_writer *w, uint32_t index, json_t *built) {
    w->uses[index].replaced = true;
    if (json_array_set_new(w->meshes, index, built) != 0)
        glb_append(&w->b, w->meshes, NULL); /* raises the fault */
}

static void write_meshes(scene_writer *w, const layout *l, const kiln_lightmap_binding *bindings) {
    size_t mesh_count = json_array_size(w->source_meshes);
    for (size_t i = 0; i < json_array_size(w->nodes); i++) {
        uint32_t drawn = index_in(json_object_get(json_array_get(w->nodes, i), "mesh"));
        if (drawn < mesh_count)
            w->uses[drawn].users++;
    }
    for (const layout_part *part = l->parts; part < l->parts + l->part_count; part += object_size(l, part))
        w->uses[mesh_index_of(part->source)].users -= part->copied_vertices != NULL;
    for (const layout_part *part = l->parts; part < l->parts + l->part_count;
         part += object_size(l, part), bindings++) {
        if (!part->copied_vertices || w->b.failed)
            continue;
        uint32_t index = mesh_index_of(part->source), count = object_size(l, part);
        mesh_use *use = &w->uses[index];
        json_t *built = build_mesh(w, index, part, count);
        if (use->users || use->replaced)
            index = glb_append(&w->b, w->meshes, built);
        else
            replace_mesh(w, index, built);
        glb_set(&w->b, json_array_get(w->nodes, bindings->node), "mesh", json_integer(index));
        if (!use->parts)
            use->parts = part, use->part_count = count, use->unwrapped = index;
    }
    for (uint32_t i = 0; i < mesh_count; i++)
        if (!w->uses[i].replaced)
            replace_mesh(w, i, build_mesh(w, i, NULL, 0));
    for (uint32_t i = 0; i < json_array_size(w->meshes); i++)
        for (size_t k = 0; primitive_in(w->meshes, i, k); k++)
            complete_uv_sets(&w->b, primitive_in(w->meshes, i, k));
}

/* Returns whether any node is still instanced. */
static bool carry_other_accessors(scene_writer *w) {
    glb_builder *b = &w->b;
    json_t *item, *sampler;
    size_t i, k;
    json_array_foreach(json_object_get(b->document, "skins"), i, item) {
        glb_carry(b, item, "inverseBindMatrices", NULL, GLB_NO_TARGET);
    }
    json_array_foreach(json_object_get(b->document, "animations"), i, item) {
        json_array_foreach(json_object_get(item, "samplers"), k, sampler) {
            glb_carry(b, sampler, "input", NULL, GLB_NO_TARGET);
            glb_carry(b, sampler, "output", NULL, GLB_NO_TARGET);
        }
    }
    bool instanced = false;
    json_array_foreach(w->nodes, i, item) {
        json_t *set = json_object_get(json_object_get(json_object_get(item, "extensions"), INSTANCING), "attributes");
        for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
            glb_carry(b, set, json_object_iter_key(at), NULL, GLB_NO_TARGET);
        instanced |= set != NULL;
    }
    return instanced;
}

static void unlist_extension(json_t *document, const char *name) {
    for (const char *const *key = (const char *const[]){"extensionsUsed", "extensionsRequired", NULL}; *key; key++) {
        json_t *names = json_object_get(document, *key);
        for (size_t i = json_array_size(names); i-- > 0;)
            if (strcmp(json_string_value(json_array_get(names, i)), name) == 0)
                json_array_remove(names, i);
        if (!json_array_size(names))
            json_object_del(document, *key);
    }
}

static int by_node(const void *a, const void *b) {
    uint32_t first = ((const kiln_lightmap_binding *)a)->node, second = ((const kiln_lightmap_binding *)b)->node;
    return (first > second) - (first < second);
}

static void write_scene(scene_writer *w, const layout *l, arena *memory, kiln_lightmap_binding *bindings) {
    json_t *document = w->b.document;
    w->nodes = json_object_get(document, "nodes"), w->meshes = json_object_get(document, "meshes");
    w->source_meshes = json_object_get(w->b.source->document, "meshes");
    if (!(w->uses = glb_alloc(&w->b, json_array_size(w->source_meshes), sizeof *w->uses)))
        return;
    bind_nodes(w, l, memory, bindings);
    write_meshes(w, l, bindings);
    if (!carry_other_accessors(w))
        unlist_extension(document, INSTANCING);
    unlist_extension(document, "KHR_draco_mesh_compression");
    unlist_extension(document, "EXT_meshopt_compression");
    glb_carry_files(&w->b);
}

bool write_lightmapped_model(const model *source, const layout *l, arena *memory, kiln_lightmap *map, kiln_error *err) {
    kiln_lightmap_binding *bindings = ARENA_NEW(memory, kiln_lightmap_binding, l->object_count, err);
    if (!bindings)
        return false;
    scene_writer w = {.moved_materials = json_object()};
    if (glb_start(&w.b, source, err))
        write_scene(&w, l, memory, bindings);
    json_decref(w.moved_materials);
    byte_span file;
    if (!glb_finish(&w.b, memory, &file))
        return false;
    qsort(bindings, l->object_count, sizeof *bindings, by_node);
    map->binding_count = l->object_count, map->bindings = bindings;
    map->glb = file.data, map->glb_size = file.size;
    return true;
}
