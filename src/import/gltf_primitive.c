/* One primitive, as an indexed triangle list. */
#include "import/gltf.h"

#include <stdio.h>

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };

bool gltf_has_triangles(gltf *g, const json_t *primitive) {
    uint32_t mode = gltf_integer(g, primitive, "mode", MODE_TRIANGLES);
    return mode > MODE_FAN ? gltf_refuse(g, primitive, "mode", "expected 0 to 6, found %u", mode)
                           : mode >= MODE_TRIANGLES;
}

attribute_name gltf_attribute_name(const char *kind, uint32_t number) {
    attribute_name name;
    snprintf(name.text, sizeof name.text, "%s_%u", kind, number);
    return name;
}

gltf_accessor *gltf_attribute(gltf *g, const json_t *primitive, const json_t *set, const char *name, uint32_t count) {
    gltf_accessor *source = gltf_draco_accessor(g, primitive, name);
    if (!source)
        source = gltf_accessor_of(g, set, name);
    if (!source || count == K_NONE || source->count == count)
        return source;
    gltf_refuse(g, set, name, "it has %u elements, but POSITION has %u", source->count, count);
    return NULL;
}

/* `listed` is NULL when the vertices come in order. */
static const uint32_t *list_corners(gltf *g, const uint32_t *listed, uint32_t mode, uint32_t count) {
    uint32_t *indices = GLTF_NEW(g, uint32_t, count);
    for (uint32_t corner = 0; indices && corner < count; corner++) {
        uint32_t i = corner / 3;
        const uint32_t strip[] = {i, i + 1 + i % 2, i + 2 - i % 2}, fan[] = {i + 1, i + 2, 0};
        uint32_t place = mode == MODE_STRIP ? strip[corner % 3] : mode == MODE_FAN ? fan[corner % 3] : corner;
        indices[corner] = listed ? listed[place] : place;
    }
    return indices;
}

const uint32_t *gltf_corners(gltf *g, const json_t *primitive, uint32_t vertex_count, uint32_t *corner_count) {
    gltf_accessor *source = gltf_draco_accessor(g, primitive, NULL);
    uint32_t mode = source ? MODE_TRIANGLES : gltf_integer(g, primitive, "mode", MODE_TRIANGLES);
    if (!source)
        source = gltf_accessor_of(g, primitive, "indices");
    const uint32_t *listed = gltf_integers(g, source, 1);
    uint32_t count = source ? source->count : vertex_count;
    if (!g->failed && source && count && source->largest_integer >= vertex_count)
        gltf_refuse(g, primitive, "indices", "index %u is out of range: the primitive has %u vertices",
                    source->largest_integer, vertex_count);
    if (!g->failed && (mode == MODE_TRIANGLES ? count % 3 != 0 : mode > MODE_TRIANGLES && count > UINT32_MAX / 3))
        gltf_refuse(g, primitive, NULL, "%u corners do not make whole triangles", count);
    if (g->failed)
        return NULL;
    *corner_count = mode > MODE_TRIANGLES ? 3 * (MAX(count, 2) - 2) : count;
    return listed && mode <= MODE_TRIANGLES ? listed : list_corners(g, listed, mode, *corner_count);
}

static const void *gather(gltf *g, const void *from, size_t size, const uint32_t *places, uint32_t count) {
    uint8_t *to = from ? gltf_alloc(g, count, size) : NULL;
    for (size_t i = 0; to && i < count; i++)
        memcpy(to + i * size, (const uint8_t *)from + places[i] * size, size);
    return to;
}

/* Many primitives may each use a little of one large vertex array. Later steps work by the vertex, so such a
 * primitive gets just its own. The time here follows its indices alone. */
static void drop_unused_vertices(gltf *g, model_primitive *primitive) {
    mesh *geometry = &primitive->geometry;
    size_t corners = (size_t)geometry->triangle_count * 3;
    if (geometry->vertex_count > g->renumbering_size) {
        g->renumbering_size = MAX(geometry->vertex_count, 2 * g->renumbering_size);
        g->new_numbers = GLTF_NEW(g, uint32_t, g->renumbering_size);
        g->old_numbers = GLTF_NEW(g, uint32_t, g->renumbering_size);
    }
    if (g->failed)
        return;
    uint32_t used = 0, *new_numbers = g->new_numbers, *old_numbers = g->old_numbers;
    for (size_t i = 0; i < corners; i++)
        if (!new_numbers[geometry->indices[i]]) {
            old_numbers[used++] = geometry->indices[i];
            new_numbers[geometry->indices[i]] = used;
        }
    uint32_t *indices = used <= geometry->vertex_count / 2 ? GLTF_NEW(g, uint32_t, corners) : NULL;
    if (indices) {
        for (size_t i = 0; i < corners; i++)
            indices[i] = new_numbers[geometry->indices[i]] - 1;
        *geometry = (mesh){.vertex_count = used,
                           .triangle_count = geometry->triangle_count,
                           .positions = gather(g, geometry->positions, sizeof(vec3), old_numbers, used),
                           .normals = gather(g, geometry->normals, sizeof(vec3), old_numbers, used),
                           .uvs = {gather(g, geometry->uvs[0], sizeof(vec2), old_numbers, used),
                                   gather(g, geometry->uvs[1], sizeof(vec2), old_numbers, used)},
                           .colors = gather(g, geometry->colors, 4 * sizeof(float), old_numbers, used),
                           .indices = indices};
        uint32_t *kept = GLTF_NEW(g, uint32_t, used);
        primitive->source_vertices = kept ? memcpy(kept, old_numbers, used * sizeof *kept) : NULL;
    }
    for (uint32_t i = 0; i < used; i++)
        new_numbers[old_numbers[i]] = 0;
}

bool gltf_read_primitive(gltf *g, const json_t *json, const gltf_pose *pose, model_primitive *primitive) {
    static const gltf_material NO_MATERIAL = {.uv_sources = {0, 1}};
    const json_t *attributes = gltf_object(g, json, "attributes");
    *primitive = (model_primitive){.material = gltf_index(g, json, "material", "materials")};
    gltf_accessor *positions = gltf_require(g, json, "attributes") && gltf_has_triangles(g, json)
                                   ? gltf_attribute(g, json, attributes, "POSITION", K_NONE)
                                   : NULL;
    if (!positions)
        return !g->failed;
    mesh *geometry = &primitive->geometry;
    uint32_t count = geometry->vertex_count = positions->count;
    uint32_t corner_count = 0;
    geometry->indices = gltf_corners(g, json, count, &corner_count);
    geometry->triangle_count = corner_count / 3;
    if (g->failed || !geometry->triangle_count)
        return !g->failed;

    bool has_material = primitive->material != K_NONE;
    const gltf_material *material = has_material ? gltf_use_material(g, primitive->material) : &NO_MATERIAL;
    geometry->positions = (const vec3 *)gltf_floats(g, positions, 3, 3);
    geometry->normals = (const vec3 *)gltf_floats(g, gltf_attribute(g, json, attributes, "NORMAL", count), 3, 3);
    geometry->colors = gltf_floats(g, gltf_attribute(g, json, attributes, "COLOR_0", count), 3, 4);
    for (int set = 0; set < 2; set++) {
        attribute_name name = gltf_attribute_name("TEXCOORD", material->uv_sources[set]);
        geometry->uvs[set] = (const vec2 *)gltf_floats(g, gltf_attribute(g, json, attributes, name.text, count), 2, 2);
    }
    if (geometry->colors && has_material)
        g->result->materials[primitive->material].surface.flags |= K_VERTEX_COLORS;
    if (!g->failed && gltf_deform(g, json, pose, material->uv_sources, geometry) && count > geometry->triangle_count)
        drop_unused_vertices(g, primitive);
    return !g->failed;
}
