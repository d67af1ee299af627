/* Accessors, primitives, compression and deformation. */
#include "support/gltf_draft.h"

#include "import/model_source.h"

#include <meshoptimizer.h>

#define assert_vec3(v, ex, ey, ez)                                                                                     \
    (assert_near((v).x, ex, 1e-5), assert_near((v).y, ey, 1e-5), assert_near((v).z, ez, 1e-5))

static const mesh *first_mesh(void) { return &draft_load()->groups[0].primitives[0].geometry; }

static void assert_indices(const mesh *geometry, const uint32_t *expected, uint32_t triangles) {
    assert_int_equal(geometry->triangle_count, triangles);
    assert_memory_equal(geometry->indices, expected, sizeof *expected * 3 * triangles);
}

static void packed_floats_are_used_in_place(void **state) {
    (void)state;
    draft_triangle();
    const mesh *geometry = first_mesh();
    byte_span view;
    assert_ok(model_read_view(draft.loaded, 0, &view, &draft.err), draft.err);
    assert_ptr_equal(geometry->positions, view.data);
    assert_true(!geometry->normals && !geometry->uvs[0] && !geometry->uvs[1] && !geometry->colors);
    assert_indices(geometry, (uint32_t[]){0, 1, 2}, 1);
}

static void interleaved_and_unaligned_data_is_unpacked(void **state) {
    (void)state;
    draft_triangle();
    uint8_t bytes[1 + 60] = {0};
    memcpy(bytes + 1, (float[]){0, 0, 0, 10, 11, 1, 0, 0, 12, 13, 0, 1, 7, 14, 15}, 60);
    draft_view("accessors.0.bufferView", bytes, sizeof bytes);
    draft_set("bufferViews.2.byteStride", "20");
    draft_set("accessors.0.byteOffset", "1");
    draft_set("accessors.2", "{'bufferView':2,'byteOffset':13,'componentType':5126,'type':'VEC2','count':3.0}");
    draft_set(ATTRIBUTES ".TEXCOORD_1", "2");
    const mesh *geometry = first_mesh();
    assert_vec3(geometry->positions[2], 0, 1, 7);
    assert_true(geometry->uvs[1][1].x == 12 && geometry->uvs[1][2].y == 15);
}

static void quantized_attributes_become_floats(void **state) {
    (void)state;
    draft_triangle();
    draft_accessor(ATTRIBUTES ".POSITION", (int16_t[]){0, 0, 0, -300, 0, 0, 0, 9, 1}, 18, 5122, "VEC3", 3);
    draft_accessor(ATTRIBUTES ".NORMAL", (int8_t[]){-128, 0, 0, 0, 127, 0, 0, 0, -127}, 9, 5120, "VEC3", 3);
    draft_accessor(ATTRIBUTES ".COLOR_0", (uint8_t[]){255, 51, 0, 0, 0, 0, 0, 0, 0}, 9, 5121, "VEC3", 3);
    draft_accessor(ATTRIBUTES ".TEXCOORD_0", (uint16_t[]){65535, 13107, 0, 0, 0, 0}, 12, 5123, "VEC2", 3);
    draft_set("accessors.3.normalized", "true");
    draft_set("accessors.4.normalized", "true");
    draft_set("accessors.5.normalized", "true");
    draft_set("materials", "[{}, {}]");
    draft_set(PRIMITIVE ".material", "1");
    const mesh *geometry = first_mesh();
    assert_vec3(geometry->positions[1], -300, 0, 0);
    assert_vec3(geometry->normals[0], -1, 0, 0);
    assert_vec3(geometry->normals[1], 0, 1, 0);
    assert_memory_equal(geometry->colors, ((float[]){1, 0.2f, 0, 1}), 16);
    assert_memory_equal(geometry->uvs[0], ((float[]){1, 0.2f}), 8);
    assert_int_equal(draft.loaded->materials[0].surface.flags, 0);
    assert_int_equal(draft.loaded->materials[1].surface.flags, K_VERTEX_COLORS);
}

static void sparse_values_replace_data_or_zeros(void **state) {
    (void)state;
    draft_triangle();
    draft_set("accessors.0.sparse", "{'count':1,'indices':{'componentType':5121}}");
    draft_view("accessors.0.sparse.indices.bufferView", (uint8_t[]){2}, 1);
    draft_view("accessors.0.sparse.values.bufferView", (float[]){4, 5, 6}, 12);
    assert_vec3(first_mesh()->positions[1], 1, 0, 0);
    assert_vec3(first_mesh()->positions[2], 4, 5, 6);
    draft_set("accessors.0.bufferView", "null");
    assert_vec3(first_mesh()->positions[1], 0, 0, 0);
    assert_vec3(first_mesh()->positions[2], 4, 5, 6);
    draft_view("accessors.0.sparse.indices.bufferView", (uint8_t[]){3}, 1);
    assert_refused(draft_try(), draft.err, "accessors[0].sparse.indices: index 3 is out of range");
}

static void strips_and_fans_keep_their_winding(void **state) {
    (void)state;
    draft_triangle();
    DRAFT_FLOATS(ATTRIBUTES ".POSITION", "VEC3", 5, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 0, 0, 2, 0);
    draft_set(PRIMITIVE ".indices", "null");
    draft_set(PRIMITIVE ".mode", "5");
    assert_indices(first_mesh(), (uint32_t[]){0, 1, 2, 1, 3, 2, 2, 3, 4}, 3);
    draft_accessor(PRIMITIVE ".indices", (uint8_t[]){4, 2, 3, 1}, 4, 5121, "SCALAR", 4);
    draft_set(PRIMITIVE ".mode", "6");
    assert_indices(first_mesh(), (uint32_t[]){2, 3, 4, 3, 1, 4}, 2);
}

static void points_and_lines_are_skipped_with_a_warning(void **state) {
    (void)state;
    draft_triangle();
    draft_set(PRIMITIVE ".mode", "0");
    draft_set("meshes.0.primitives.1", "{'attributes':{'POSITION':0},'mode':3}");
    draft_set("meshes.0.primitives.2", "{'attributes':{'POSITION':0}}");
    const model_group *group = draft_load()->groups;
    assert_int_equal(group->primitive_count, 1);
    assert_int_equal(group->primitives[0].source_index, 2);
    assert_non_null(strstr(draft.warnings, "skipped 2 primitives of points, lines"));
}

static void a_primitive_keeps_only_its_share_of_a_large_vertex_array(void **state) {
    (void)state;
    draft_triangle();
    vec3 points[100];
    for (int i = 0; i < 100; i++)
        points[i] = v3((float)i, 0, 0);
    draft_accessor(ATTRIBUTES ".POSITION", points, sizeof points, 5126, "VEC3", 100);
    draft_set("meshes.0.primitives.1.attributes", "{'POSITION':2,'NORMAL':2}");
    draft_accessor("meshes.0.primitives.1.indices", (uint32_t[]){70, 2, 99, 99, 2, 5}, 24, 5125, "SCALAR", 6);
    const model_primitive *second = &draft_load()->groups[0].primitives[1];
    assert_int_equal(second->geometry.vertex_count, 4);
    assert_indices(&second->geometry, (uint32_t[]){0, 1, 2, 2, 1, 3}, 2);
    assert_memory_equal(second->source_vertices, ((uint32_t[]){70, 2, 99, 5}), 16);
    assert_true(second->geometry.positions[2].x == 99 && second->geometry.normals[3].x == 5);
}

static void morph_weights_come_from_the_node_or_else_the_mesh(void **state) {
    (void)state;
    draft_triangle();
    DRAFT_FLOATS(PRIMITIVE ".targets.0.POSITION", "VEC3", 3, 0, 0, 0, 0, 0, 0, 4, 0, 0);
    DRAFT_FLOATS(PRIMITIVE ".targets.1.POSITION", "VEC3", 3, 0, 0, 0, 0, 0, 0, 0, 0, 8);
    draft_set("meshes.0.weights", "[0.5, 0.25]");
    draft_set("nodes", "[{'mesh':0}, {'mesh':0,'weights':[0,1]}, {'mesh':0}]");
    draft_set("scenes.0.nodes", "[0, 1, 2]");
    const model *loaded = draft_load();
    assert_int_equal(loaded->group_count, 2);
    assert_int_equal(loaded->nodes[2].group, loaded->nodes[0].group);
    assert_vec3(loaded->groups[0].primitives[0].geometry.positions[2], 2, 1, 2);
    assert_vec3(loaded->groups[1].primitives[0].geometry.positions[2], 0, 1, 8);
}

static void joints_place_a_skinned_mesh_whatever_its_node_says(void **state) {
    (void)state;
    draft_triangle();
    draft_set("nodes", "[{'mesh':0,'skin':0,'translation':[50,0,0],'scale':[2,2,2]},"
                       "{'translation':[0,0,1]}, {'rotation':[0.7071068,0,0,0.7071068]}]");
    draft_set("skins.0.joints", "[1, 2]");
    DRAFT_FLOATS("skins.0.inverseBindMatrices", "MAT4", 2, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 3, 0, 1, 1, 0, 0, 0,
                 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1);
    draft_accessor(ATTRIBUTES ".JOINTS_0", (uint8_t[]){0, 9, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0}, 12, 5121, "VEC4", 3);
    DRAFT_FLOATS(ATTRIBUTES ".WEIGHTS_0", "VEC4", 3, 1, 0, 0, 0, 0.5f, 0.5f, 0, 0, 1, 0, 0, 0);
    DRAFT_FLOATS(ATTRIBUTES ".NORMAL", "VEC3", 3, 0, 0, 1, 0, 0, 1, 0, 0, 1);
    draft_set("animations.0.channels.0.target.node", "2");
    const mesh *geometry = first_mesh();
    const model_node *node = draft.loaded->nodes;
    assert_vec3(transform_point(&node->world, geometry->positions[0]), 0, 3, 1);
    assert_vec3(transform_point(&node->world, geometry->positions[1]), 1, 1.5, 0.5);
    assert_vec3(transform_point(&node->world, geometry->positions[2]), 0, 0, 1);
    assert_vec3(geometry->normals[2], 0, -1, 0);
    assert_true(node->animated);
    draft_set("skins.0.joints", "[1]");
    assert_refused(draft_try(), draft.err, "joint 1 is out of range: the skin has 1");
}

/* Moves a view's data into the extension, and leaves the view on a buffer that has none. */
static void compress_view(uint32_t view, const uint8_t *packed, size_t size, const char *keys) {
    size_t offset = draft.size;
    draft_view(NULL, packed, size);
    draft_set("buffers.1", "{'byteLength':1000,'extensions':{'EXT_meshopt_compression':{'fallback':true}}}");
    draft_set(view ? "bufferViews.1" : "bufferViews.0",
              "{'buffer':1,'byteLength':36,'extensions':{'EXT_meshopt_compression':"
              "{'buffer':0,'byteOffset':%zu,'byteLength':%zu,'count':3,%s}}}",
              offset, size, keys);
}

static void meshopt_views_are_decoded_and_filtered(void **state) {
    (void)state;
    draft_triangle();
    uint8_t filtered[36], packed[512];
    meshopt_encodeFilterExp(filtered, 3, 12, 15, (float[]){0, 0, 0, 1.5f, 0, 0, 0, -2, 0});
    compress_view(0, packed, meshopt_encodeVertexBuffer(packed, sizeof packed, filtered, 3, 12),
                  "'byteStride':12,'mode':'ATTRIBUTES','filter':'EXPONENTIAL'");
    compress_view(1, packed, meshopt_encodeIndexSequence(packed, sizeof packed, (unsigned[]){2, 0, 1}, 3),
                  "'byteStride':2,'mode':'INDICES'");
    assert_vec3(first_mesh()->positions[2], 0, -2, 0);
    assert_indices(first_mesh(), (uint32_t[]){2, 0, 1}, 1);
    compress_view(1, packed, 5, "'byteStride':2,'mode':'TRIANGLES'");
    assert_refused(draft_try(), draft.err, "the compressed data is damaged");
    compress_view(1, packed, 5, "'byteStride':3,'mode':'TRIANGLES'");
    assert_refused(draft_try(), draft.err, "do not suit its mode");
    compress_view(1, packed, 5, "'byteStride':4,'mode':'INDICES','count':1000000000");
    assert_refused(draft_try(), draft.err, "5 bytes cannot hold 1000000000 elements");
}

static void draco_gives_positions_and_normalized_colours(void **state) {
    (void)state;
    draft_triangle();
    /* A square of side 2 in two triangles. Attribute 1 is its colour, (x / 2, y / 2, 0.2, 1), in bytes. */
    draft_set("buffers.1",
              "{'byteLength':118,'uri':'data:;base64,RFJBQ08CAgEBAAAABAIBAgAAAR//ARH/AREC/wAAAAAAAQAJAwAAAgEC"
              "AgQAAQEBAQEAAwMBMAEQAwAkgkoEAAAAAP8AAAAAAAAAAAAAAAAAAAAAAABACAEBAQECZwEoARABBP+LAQQFADZ8t50A"
              "AAAA/wAAAA=='}");
    draft_set("bufferViews.2", "{'buffer':1,'byteLength':118}");
    draft_set("accessors", "[{'componentType':5126,'type':'VEC3','count':4},{'componentType':5123,'type':'SCALAR',"
                           "'count':6},{'componentType':5121,'normalized':true,'type':'VEC4','count':4}]");
    draft_set(ATTRIBUTES ".COLOR_0", "2");
    draft_set(PRIMITIVE ".extensions.KHR_draco_mesh_compression",
              "{'bufferView':2,'attributes':{'POSITION':0,'COLOR_0':1}}");
    const mesh *geometry = first_mesh();
    assert_int_equal(geometry->triangle_count, 2);
    for (size_t i = 0; i < 6; i++) {
        const vec3 *p = geometry->positions;
        const uint32_t *corners = geometry->indices + i / 3 * 3, at = geometry->indices[i];
        assert_vec3(v3_cross(v3_sub(p[corners[1]], p[corners[0]]), v3_sub(p[corners[2]], p[corners[0]])), 0, 0, 4);
        assert_vec3(*(const vec3 *)(geometry->colors + 4 * (size_t)at), p[at].x / 2, p[at].y / 2, 0.2);
    }

    draft_set("scenes.0.nodes", "[]"); /* outside the scene it is decoded when asked for */
    const json_t *json = json_array_get(json_object_get(draft_load()->document, "meshes"), 0);
    accessor_data colours;
    assert_ok(model_read_accessor(draft.loaded, json_array_get(json_object_get(json, "primitives"), 0), 2, &colours,
                                  &draft.err),
              draft.err);
    assert_true(colours.count == 4 && colours.element_bytes == 4 && colours.normalized && colours.data[2] == 51);
    assert_refused(model_read_accessor(draft.loaded, NULL, 3, &colours, &draft.err), draft.err,
                   "the file has 3 accessors");

    draft_set("scenes.0.nodes", "[0]");
    draft_set(PRIMITIVE ".extensions.KHR_draco_mesh_compression.attributes.COLOR_0", "7");
    assert_refused(draft_try(), draft.err, "the Draco data has no attribute 7");
    draft_set("bufferViews.2.byteLength", "60");
    assert_refused(draft_try(), draft.err, "cannot decode the Draco data");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_floats_are_used_in_place),
        cmocka_unit_test(interleaved_and_unaligned_data_is_unpacked),
        cmocka_unit_test(quantized_attributes_become_floats),
        cmocka_unit_test(sparse_values_replace_data_or_zeros),
        cmocka_unit_test(strips_and_fans_keep_their_winding),
        cmocka_unit_test(points_and_lines_are_skipped_with_a_warning),
        cmocka_unit_test(a_primitive_keeps_only_its_share_of_a_large_vertex_array),
        cmocka_unit_test(morph_weights_come_from_the_node_or_else_the_mesh),
        cmocka_unit_test(joints_place_a_skinned_mesh_whatever_its_node_says),
        cmocka_unit_test(meshopt_views_are_decoded_and_filtered),
        cmocka_unit_test(draco_gives_positions_and_normalized_colours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
