#include "gltf_write/primitive.h"

#include "gltf_write/merge.h"
#include "scene/part_source.h"

#include <stdio.h>

#define LIGHTMAP_UVS "TEXCOORD_1"
#define DRACO "KHR_draco_mesh_compression"
#define VARIANTS "KHR_materials_variants"

static void drop_extensions(json_t *primitive, bool vertices_changed) {
    json_t *extensions = json_object_get(primitive, "extensions"), *value;
    const char *name;
    void *next;
    json_object_foreach_safe(extensions, next, name, value) {
        if (strcmp(name, DRACO) == 0 || (vertices_changed && strcmp(name, VARIANTS) != 0))
            json_object_del(extensions, name);
    }
    if (!json_object_size(extensions))
        json_object_del(primitive, "extensions");
}

static void carry_attributes(glb_builder *b, json_t *set, const json_t *primitive) {
    for (void *at = json_object_iter(set); at; at = json_object_iter_next(set, at))
        glb_carry(b, set, json_object_iter_key(at), primitive, GLB_VERTICES);
}

json_t *carry_primitive(glb_builder *b, const json_t *source) {
    json_t *copy = json_deep_copy(source), *targets = json_object_get(copy, "targets");
    drop_extensions(copy, false);
    merge_materials(b, copy);
    carry_attributes(b, json_object_get(copy, "attributes"), source);
    for (size_t i = 0; i < json_array_size(targets); i++)
        carry_attributes(b, json_array_get(targets, i), NULL);
    glb_carry(b, copy, "indices", source, GLB_INDICES);
    return copy;
}

static bool starts_with(const char *text, const char *start) { return strncmp(text, start, strlen(start)) == 0; }

static bool is_direction(const char *name) { return strcmp(name, "NORMAL") == 0 || strcmp(name, "TANGENT") == 0; }

/* Joints, their weights, and attributes of unknown meaning cannot be blended. */
static bool can_blend(const char *name) {
    return strcmp(name, "POSITION") == 0 || is_direction(name) || starts_with(name, "TEXCOORD_") ||
           starts_with(name, "COLOR_");
}

static void restore_unit_length(float *direction, uint32_t width) {
    vec3 unit = v3_unit(v3(direction[0], direction[1], direction[2]));
    unit = v3_dot(unit, unit) > 0 ? unit : v3(0, 1, 0);
    memcpy(direction, &unit, sizeof unit);
    if (width == 4)
        direction[3] = copysignf(1, direction[3]);
}

static json_t *blended_attribute(glb_builder *b, const layout_part *part, const char *name, const json_t *accessor,
                                 bool is_morph) {
    arena scratch = {0};
    uint32_t width, count = part->source->geometry->vertex_count;
    float *all = read_attribute(part->source, accessor, is_morph, part->cut.blend_count, &scratch, &width, b->err);
    b->failed =
        !all || (width > 4 && !fail_in(b->err, b->source->path, "%s of \"%s\" is a matrix", name, part->source->name));
    float *values = glb_alloc(b, (size_t)part->vertex_count * width, sizeof *values);
    if (values)
        blend_vertices(all, count, width, part->cut.blends, part->cut.blend_count);
    for (size_t v = 0; values && v < part->vertex_count; v++) {
        memcpy(values + v * width, all + (size_t)part->copied_vertices[v] * width, width * sizeof *values);
        if (part->copied_vertices[v] >= count && !is_morph && width >= 3 && is_direction(name))
            restore_unit_length(values + v * width, width);
    }
    arena_release(&scratch);
    return values ? glb_add_floats(b, values, part->vertex_count, width, strcmp(name, "POSITION") == 0) : NULL;
}

/* A vertex that was made on an edge takes the element of the nearer end. */
static json_t *copied_attribute(glb_builder *b, const layout_part *part, const json_t *accessor, bool is_morph) {
    uint32_t *elements = glb_alloc(b, part->vertex_count, sizeof *elements),
             count = part->source->geometry->vertex_count;
    const uint32_t *source_vertices = primitive_of(part->source)->source_vertices;
    for (uint32_t v = 0; elements && v < part->vertex_count; v++) {
        uint32_t vertex = part->copied_vertices[v];
        while (vertex >= count) {
            const vertex_blend *blend = &part->cut.blends[vertex - count];
            vertex = blend->share < 0.5f ? blend->from : blend->to;
        }
        elements[v] = source_vertices ? source_vertices[vertex] : vertex;
    }
    return glb_add_elements(b, is_morph ? NULL : primitive_json_of(part->source), index_in(accessor), elements,
                            part->vertex_count);
}

/* The old TEXCOORD_1 goes on as `refuge`, or is dropped when that is empty. */
static json_t *rebuilt_attributes(glb_builder *b, const layout_part *part, json_t *set, const char *refuge,
                                  bool is_morph) {
    json_t *rebuilt = json_object(), *accessor;
    const char *name;
    json_object_foreach(set, name, accessor) {
        const char *new_name = strcmp(name, LIGHTMAP_UVS) == 0 ? refuge : name;
        if (!b->failed && new_name[0] && !json_is_null(accessor))
            glb_set(b, rebuilt, new_name,
                    can_blend(name) ? blended_attribute(b, part, name, accessor, is_morph)
                                    : copied_attribute(b, part, accessor, is_morph));
    }
    return rebuilt;
}

/* Points every texture that reads set 1 at another set, and says whether there was any. */
static bool redirect_textures(glb_builder *b, json_t *value, uint32_t set) {
    bool found = index_in(json_object_get(value, "texCoord")) == 1;
    if (found)
        glb_set(b, value, "texCoord", json_integer(set));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        if (strcmp(json_object_iter_key(at), "extras") != 0)
            found |= redirect_textures(b, json_object_iter_value(at), set);
    return found;
}

/* Gives `owner` a copy of its material that reads `set` instead of set 1, if it reads that at all. */
static bool redirect_material(glb_builder *b, json_t *owner, uint32_t set, json_t *moved_materials) {
    json_t *materials = json_object_get(b->document, "materials");
    uint32_t material = index_in(json_object_get(owner, "material"));
    char key[32];
    snprintf(key, sizeof key, "%u %u", material, set);
    if (!json_object_get(moved_materials, key)) {
        json_t *copy = json_deep_copy(json_array_get(materials, material));
        bool reads_it = redirect_textures(b, copy, set);
        glb_set(b, moved_materials, key,
                reads_it ? json_integer(glb_append(b, materials, json_incref(copy))) : json_false());
        json_decref(copy);
    }
    json_t *moved = json_object_get(moved_materials, key);
    if (json_is_integer(moved))
        glb_set(b, owner, "material", json_incref(moved));
    return json_is_integer(moved);
}

/* Textures that read the TEXCOORD_1 that is being replaced keep it, as the first free set after it. */
static void find_refuge(glb_builder *b, json_t *primitive, json_t *moved_materials, char *name, size_t capacity) {
    const json_t *attributes = json_object_get(primitive, "attributes");
    uint32_t set = 1;
    do
        snprintf(name, capacity, "TEXCOORD_%u", ++set);
    while (json_object_get(attributes, name));
    bool needed = false;
    if (json_object_get(attributes, LIGHTMAP_UVS)) {
        json_t *mappings =
            json_object_get(json_object_get(json_object_get(primitive, "extensions"), VARIANTS), "mappings");
        needed = redirect_material(b, primitive, set, moved_materials);
        for (size_t i = 0; i < json_array_size(mappings); i++)
            needed |= redirect_material(b, json_array_get(mappings, i), set, moved_materials);
    }
    if (!needed)
        name[0] = '\0';
}

static void set_lightmap_uvs(glb_builder *b, const layout_part *part, json_t *primitive) {
    glb_set(b, json_object_get(primitive, "attributes"), LIGHTMAP_UVS,
            glb_add_floats(b, (const float *)part->uvs, part->vertex_count, 2, false));
}

json_t *unwrapped_primitive(glb_builder *b, const layout_part *part, json_t *moved_materials) {
    json_t *copy = json_deep_copy(primitive_json_of(part->source)), *targets = json_object_get(copy, "targets");
    char refuge[32];
    drop_extensions(copy, true);
    merge_materials(b, copy);
    find_refuge(b, copy, moved_materials, refuge, sizeof refuge);
    glb_set(b, copy, "attributes", rebuilt_attributes(b, part, json_object_get(copy, "attributes"), refuge, false));
    json_t *rebuilt_targets = json_array();
    for (size_t i = 0; i < json_array_size(targets); i++)
        glb_append(b, rebuilt_targets, rebuilt_attributes(b, part, json_array_get(targets, i), refuge, true));
    if (targets)
        glb_set(b, copy, "targets", json_incref(rebuilt_targets));
    json_decref(rebuilt_targets);
    json_object_del(copy, "mode"); /* strips and fans have become a list */
    glb_set(b, copy, "indices",
            glb_add_indices(b, part->indices, 3 * part->placed.geometry->triangle_count, part->vertex_count));
    set_lightmap_uvs(b, part, copy);
    return copy;
}

json_t *instanced_primitive(glb_builder *b, const layout_part *part, const layout_part *other, const json_t *others) {
    if (part->placed.geometry != other->placed.geometry || part->vertex_count != other->vertex_count ||
        memcmp(part->indices, other->indices,
               3 * (size_t)part->placed.geometry->triangle_count * sizeof *part->indices) != 0)
        return NULL;
    json_t *copy = json_deep_copy(others);
    if (copy)
        set_lightmap_uvs(b, part, copy);
    return copy;
}

void complete_uv_sets(glb_builder *b, json_t *primitive) {
    json_t *attributes = json_object_get(primitive, "attributes"), *uvs = json_object_get(attributes, LIGHTMAP_UVS);
    if (uvs && !json_object_get(attributes, "TEXCOORD_0"))
        glb_set(b, attributes, "TEXCOORD_0", json_incref(uvs));
}
