#include "image/image.h"
#include "scene/compose.h"
#include "scene/sphere.h"
#include "support/recipes.h"

#include <stdio.h>

/* JSON below is written with single quotes. Every mesh has the corners (0, 0, 0), (1, 0, 0) and (0, 1, 0). Mesh 0
 * takes oak.001, 1 a leaf with a cut-out, 2 nothing; 3 has a second triangle with no area. */
static const char GLTF_FORMAT[] =
    "{'asset': {'version': '2.0'}, 'scenes': [{'nodes': [%s]}], 'nodes': [%s],"
    " 'buffers': [{'byteLength': 72, 'uri': 'data:application/octet-stream;base64,"
    "AAAAAAAAAAAAAAAAAACAPwAAAAAAAAAAAAAAAAAAgD8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA'}],"
    " 'bufferViews': [{'buffer': 0, 'byteLength': 72}],"
    " 'accessors': [{'bufferView': 0, 'componentType': 5126, 'count': 3, 'type': 'VEC3'},"
    "  {'bufferView': 0, 'componentType': 5126, 'count': 6, 'type': 'VEC3'},"
    "  {'bufferView': 0, 'componentType': 5126, 'count': 3, 'type': 'VEC2'}],"
    " 'meshes': [{'name': 'plank', 'primitives': [{'attributes': {'POSITION': 0, 'TEXCOORD_0': 2}, 'material': 0}]},"
    "  {'primitives': [{'attributes': {'POSITION': 0, 'TEXCOORD_0': 2}, 'material': 1}]},"
    "  {'primitives': [{'attributes': {'POSITION': 0}}]}, {'primitives': [{'attributes': {'POSITION': 1}}]}],"
    " 'materials': [{'name': 'oak.001', 'pbrMetallicRoughness':"
    "   {'baseColorFactor': [0.25, 0.25, 0.25, 1], 'baseColorTexture': {'index': 0}}},"
    "  {'name': 'leaf', 'alphaMode': 'MASK', 'alphaCutoff': 0.25,"
    "   'pbrMetallicRoughness': {'baseColorTexture': {'index': 1}}}],"
    " 'textures': [{'source': 0}, {'source': 0, 'sampler': 0}], 'samplers': [{'wrapS': 33071}],"
    " 'images': [{'uri': 'dot.png'}],"
    " 'extensions': {'KHR_lights_punctual': {'lights': [{'type': 'spot', 'intensity': 10, 'spot': {}}]}}}";

#define LIBRARY "materials = \"library.toml\"\n"
#define THREE_NODES "{'name': 'table', 'mesh': 0}, {'name': 'plant', 'mesh': 1}, {'name': 'floor', 'mesh': 2}"
#define SHELF "{'name': 'shelf', 'mesh': 0, 'translation': [1, 0, 0], 'children': [1]}, {'name': 'cup', 'mesh': 1}"
#define GLOW "color = [1, 1, 1]\nintensity = 3\n"

static const char *folder;

static void write_image(uint8_t grey) {
    kiln_error err;
    byte_span file;
    assert_ok(image_encode_png(test_memory(), &(image_pixels){1, 1, 1, IMAGE_U8, &grey}, &file, &err) &&
                  file_write(path_join(test_memory(), folder, "dot.png", &err), file.data, file.size, &err),
              err);
}

static int make_folder(void **state) {
    (void)state;
    folder = test_folder();
    write_image(255);
    test_write(folder, "library.toml",
               "[materials]\noak.base = [0.5, 0.25, 0.125]\nbrass.metalness = 1\ngrey.roughness = 1\n"
               "default.sheen = 1");
    return 0;
}

static void write_gltf(const char *name, const char *roots, const char *nodes) {
    char *text = arena_format(test_memory(), NULL, GLTF_FORMAT, roots, nodes);
    for (char *quote = strchr(text, '\''); quote; quote = strchr(quote, '\''))
        *quote = '"';
    test_write(folder, name, text);
}

static world *try_world(const char *body, kiln_error *err) {
    const recipe *r = recipe_with(folder, body, err);
    assert_ok(r, *err);
    return compose_world(r, NULL, err);
}

static world *world_of(const char *body) {
    kiln_error err;
    world *w = try_world(body, &err);
    assert_ok(w, err);
    return w;
}

static const k_material *worn_by(const world *w, uint32_t part) { return &w->materials[w->parts[part].material]; }

static vec3 placed(const world *w, uint32_t part, vec3 point) {
    return dvec3_relative(transform_point(&w->parts[part].placement, point), (dvec3){0});
}

static void test_gltf_materials_without_a_library(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0, 1, 2", "{'mesh': 0}, {'mesh': 2}, {'mesh': 0}");
    world *w = world_of("");
    assert_true(w->part_count == 3 && w->material_count == 2 && w->texture_count == 1);
    assert_string_equal(w->parts[0].name, "plank");
    assert_ptr_equal(w->parts[0].geometry, w->parts[2].geometry);
    assert_true(worn_by(w, 0)->base.x == 0.25f && worn_by(w, 1)->base.x == 0.5f && worn_by(w, 1)->metalness == 0);
    world_free(w);
}

static void test_a_library_replaces_the_look_and_keeps_the_cut_out(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0, 1, 2", THREE_NODES);
    world *w = world_of(LIBRARY "fallback = \"grey\"\ntint = {oak = [4, 2, 1], grey = [0, 1, 1]}");
    assert_vec3(worn_by(w, 0)->base, 1, 0.5f, 0.125f, 0);
    assert_int_equal(worn_by(w, 0)->textures[K_SLOT_BASE].texture, K_NONE);
    const k_material *leaf = worn_by(w, 1);
    assert_true(leaf->roughness == 1 && leaf->base.x == 0 && leaf->flags & K_BASE_ALPHA_ONLY);
    assert_true(leaf->alpha_mode == K_ALPHA_MASK && leaf->alpha_cutoff == 0.25f);
    assert_true(w->texture_count == 1 && w->textures[leaf->textures[K_SLOT_BASE].texture].wrap_u == WRAP_CLAMP);
    assert_true(worn_by(w, 2)->roughness == 1 && worn_by(w, 2)->alpha_mode == K_ALPHA_OPAQUE);
    world_free(w);

    w = world_of(LIBRARY "drop_degenerate = true");
    assert_true(worn_by(w, 1)->roughness == 0.5f && worn_by(w, 1)->sheen == 0 && worn_by(w, 2)->sheen == 1);
    world_free(w);
}

static void test_gltf_materials_can_stay_where_the_library_has_none(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0, 1, 2", THREE_NODES);
    world *w = world_of(LIBRARY "keep_gltf_materials = true");
    assert_vec3(worn_by(w, 0)->base, 0.5f, 0.25f, 0.125f, 0);
    assert_true(worn_by(w, 1)->base.x == 1 && !(worn_by(w, 1)->flags & K_BASE_ALPHA_ONLY) && w->texture_count == 1);
    assert_true(worn_by(w, 2)->flags & K_VERTEX_COLORS);
    world_free(w);
}

static void test_more_files_move_but_for_the_kept_prefix(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0", "{'mesh': 0}");
    write_gltf("more.gltf", "0, 2", SHELF ", {'name': 'floor_petal', 'mesh': 2}");
    world *w = world_of(LIBRARY "[[file]]\npath = \"more.gltf\"\ntranslation = [0, 5, 0]\nkeep_prefix = \"floor_\"\n"
                                "[[file]]\npath = \"./more.gltf\"\ntranslation = [0, 0, 7]");
    assert_true(w->part_count == 7 && w->model_count == 2 && w->parts[0].material == w->parts[1].material);
    assert_vec3(placed(w, 2, v3_all(0)), 1, 5, 0, 0);
    assert_vec3(placed(w, 3, v3_all(0)), 0, 0, 0, 0);
    assert_vec3(placed(w, 6, v3_all(0)), 0, 0, 7, 0);
    assert_true(w->parts[3].geometry == w->parts[6].geometry && w->parts[6].copy == 1);
    world_free(w);
}

static void test_poses_replace_their_node(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0, 2", SHELF ", {'name': 'floor', 'mesh': 2}");
    write_gltf("parts.gltf", "0, 1, 2", THREE_NODES);
    world *w = world_of(LIBRARY "[[pose]]\nnode = \"shelf\"\ntranslation = [0, 3, 0]\nyaw = 1.5707963267948966\n"
                                "scale = [2, 1, 4]\nmaterials = {\"oak.001\" = \"brass\", leaf = \"brass\"}\n"
                                "[[pose]]\nnode = \"shelf\"\n[[pose]]\nnode = \"plant\"\nfile = \"parts.gltf\"");
    const char *const names[] = {"floor", "shelf", "cup", "shelf", "cup", "plant"};
    assert_int_equal(w->part_count, COUNT_OF(names));
    for (uint32_t i = 0; i < w->part_count; i++)
        assert_string_equal(w->parts[i].name, names[i]);
    assert_vec3(placed(w, 1, v3(0, 0, 1)), 4, 3, -2, 1e-6);
    assert_true(worn_by(w, 1)->metalness == 1 && worn_by(w, 3)->metalness == 0);
    assert_true(worn_by(w, 2)->metalness == 1 && worn_by(w, 2)->alpha_mode == K_ALPHA_MASK);
    assert_true(worn_by(w, 4)->metalness == 0 && w->parts[4].copy == 1);
    world_free(w);

    w = world_of("[[pose]]\nnode = \"shelf\"\n[[pose]]\nnode = \"cup\"\ntranslation = [0, 9, 0]");
    assert_int_equal(w->part_count, 3);
    assert_vec3(placed(w, 2, v3_all(0)), 1, 9, 0, 0);
    world_free(w);
}

static void test_shadow_only_leaves_out_own_meshes(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0, 2", SHELF ", {'name': 'shelf', 'mesh': 2}");
    world *w = world_of("shadow_only_nodes = [\"shelf\"]");
    assert_true(w->part_count == 1 && strcmp(w->parts[0].name, "cup") == 0);
    world_free(w);
    w = world_of("shadow_only_materials = [\"leaf\", \"default\"]");
    assert_true(w->part_count == 1 && w->parts[0].node == 0 && w->material_count == 1 && w->texture_count == 1);
    world_free(w);
}

static void test_degenerate_triangles_go_after_the_transform(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0, 1, 2, 3",
               "{'mesh': 3}, {'mesh': 3, 'scale': [1e-8, 1e-8, 1]}, {'mesh': 3, 'scale': [1, 1, 0]},"
               "{'mesh': 3, 'scale': [1e-6, 1e-6, 1e-6]}");
    world *all = world_of(""), *kept = world_of("drop_degenerate = true");
    assert_true(all->triangle_count == 8 && kept->triangle_count == 3 && kept->parts[1].node == 2);
    assert_true(kept->parts[0].geometry == kept->parts[1].geometry &&
                kept->parts[0].geometry == kept->parts[2].geometry);
    world_free(all);
    world_free(kept);
}

static void test_emitters_by_node_and_sphere(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0", SHELF);
    world *w = world_of("[[emitter]]\nposition = [0, 5, 0]\nradius = 2\n" GLOW "[[emitter]]\nnode = \"shelf\"\n" GLOW);
    assert_true(w->triangle_count == 2 + 528 && w->max.y == 7);
    assert_true(worn_by(w, 0)->emitter_group == 2 && worn_by(w, 0)->emission.x == 3 && worn_by(w, 0)->base.x == 0);
    assert_true(worn_by(w, 1)->emitter_group == 0 && worn_by(w, 2)->emitter_group == 1);
    assert_near(worn_by(w, 2)->emission.x, 3 / (4 * M_PI), 1e-7);
    world_free(w);
}

static void test_the_sphere_faces_outward(void **state) {
    (void)state;
    const mesh *sphere = sphere_mesh(test_memory(), NULL);
    double area = 0;
    for (const uint32_t *corner = sphere->indices; corner < sphere->indices + 3 * sphere->triangle_count; corner += 3) {
        vec3 a = sphere->positions[corner[0]], b = sphere->positions[corner[1]], c = sphere->positions[corner[2]];
        vec3 normal = v3_cross(v3_sub(b, a), v3_sub(c, a));
        assert_true(v3_dot(normal, a) > 0);
        area += v3_length(normal) / 2;
    }
    assert_near(area / (4 * M_PI), 0.9858, 5e-5);
}

static void test_lamps_and_instances_follow_a_pose(void **state) {
    (void)state;
    write_gltf(
        "scene.gltf", "0",
        "{'name': 'row', 'mesh': 0, 'translation': [0, 2, 0], 'extensions': {'KHR_lights_punctual': {'light': 0},"
        " 'EXT_mesh_gpu_instancing': {'attributes': {'TRANSLATION': 0}}}}");
    world *w = world_of("light_scale = 0.5\n[[pose]]\nnode = \"row\"\nyaw = 1.5707963267948966");
    assert_true(w->part_count == 3 && w->parts[2].copy == 2 && w->parts[1].object != w->parts[2].object);
    assert_ptr_equal(w->parts[0].geometry, w->parts[2].geometry);
    assert_vec3(placed(w, 1, v3_all(0)), 0, 2, -1, 1e-6);
    assert_int_equal(w->lamp_count, 1);
    assert_vec3(v3_sub(w->lamps[0].position, world_relative(w, (dvec3){0})), 0, 2, 0, 1e-6);
    assert_vec3(w->lamps[0].direction, -1, 0, 0, 1e-6);
    assert_vec3(w->lamps[0].intensity, 5, 5, 5, 0);
    world_free(w);
}

static void test_a_prop_stands_alone(void **state) {
    (void)state;
    kiln_error err;
    write_gltf("scene.gltf", "0, 2, 3", SHELF ", {'name': 'twin', 'mesh': 2}, {'name': 'twin'}");
    write_gltf("vase.gltf", "0, 1, 2", THREE_NODES);
    const recipe *r = recipe_with(folder,
                                  LIBRARY "tint.oak = [2, 1, 1]\nshadow_only_nodes = [\"cup\"]\n"
                                          "[[pose]]\nnode = \"shelf\"\nyaw = 1\n[[emitter]]\nnode = \"shelf\"\n" GLOW,
                                  &err);
    assert_ok(r, err);
    scene_files files = {r};
    world *w = compose_prop(&files, "shelf", NULL, (location){0}, &err);
    assert_ok(w, err);
    assert_true(w->part_count == 1 && worn_by(w, 0)->base.x == 1 && worn_by(w, 0)->emission.x == 0);
    assert_vec3(placed(w, 0, v3_all(0)), 1, 0, 0, 0);
    world_free(w);
    w = compose_prop(&files, NULL, path_join(test_memory(), folder, "vase.gltf", &err), (location){0}, &err);
    assert_ok(w, err);
    assert_int_equal(w->part_count, 3);
    world_free(w);
    assert_refused(compose_prop(&files, "twin", NULL, (location){0}, &err), err, "2 glTF nodes are named");
    assert_refused(compose_prop(&files, "shelv", NULL, (location){0}, &err), err, "did you mean \"shelf\"?");
    assert_refused(compose_prop(&files, "cup", NULL, (location){0}, &err), err, "the prop has no triangles");
    scene_files_close(&files);
}

static void test_names_that_match_nothing_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"shadow_only_nodes = [\"Shelf\"]",
         ":5:22: shadow_only_nodes: no glTF node is named \"Shelf\"; did you mean \"shelf\"?"},
        {"shadow_only_materials = [\"leef\"]", "did you mean \"leaf\"?"},
        {"[[pose]]\nnode = \"cap\"", ":6:1: pose[0].node: no glTF node is named \"cap\"; did you mean \"cup\"?"},
        {LIBRARY "[[pose]]\nnode = \"cup\"\nmaterials.oak = \"brass\"", "did you mean \"oak.001\"?"},
        {"[[emitter]]\nnode = \"cap\"\n" GLOW, "did you mean \"cup\"?"},
        {"[[emitter]]\nnode = \"empty\"\n" GLOW, "has no triangles of its own"},
        {"[[file]]\npath = \"Scene.gltf\"", "did you mean \"scene.gltf\"?"},
        {"shadow_only_nodes = [\"shelf\", \"cup\"]", "there are no triangles to bake"},
    };
    kiln_error err;
    write_gltf("scene.gltf", "0, 2", SHELF ", {'name': 'empty'}");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(try_world(cases[i][0], &err), err, cases[i][1]);
}

static void test_too_many_parts_are_refused(void **state) {
    (void)state;
    enum { SIDE = 2400 }; /* that many listings of that many nodes, of three instances each */
    char *roots = ARENA_NEW(test_memory(), char, 8 * SIDE, NULL),
         *nodes = ARENA_NEW(test_memory(), char, 128 * SIDE, NULL);
    char *body = ARENA_NEW(test_memory(), char, 32 * SIDE, NULL);
    for (int i = 0; i < SIDE; i++) {
        sprintf(strchr(roots, 0), "%s%d", i ? "," : "", i);
        sprintf(strchr(nodes, 0),
                "%s{'mesh': 0, 'extensions': {'EXT_mesh_gpu_instancing': {'attributes': {'TRANSLATION': 0}}}}",
                i ? "," : "");
        sprintf(strchr(body, 0), "[[file]]\npath = 'scene.gltf'\n");
    }
    write_gltf("scene.gltf", roots, nodes);
    kiln_error err;
    assert_refused(try_world(body, &err), err, "places more than 16777216 meshes");
}

static digest hash_of(const char *text) {
    kiln_error err;
    lighting light;
    const recipe *r = recipe_of_text(folder, text, &err);
    world *w = r ? compose_world(r, NULL, &err) : NULL;
    assert_ok(w && compose_lighting(r, &(recipe_sky){0}, r->anchors, false, test_memory(), &light, &err), err);
    hasher h = hasher_start();
    HASH_VALUE(&h, w->hashes);
    lighting_hashes lit = hash_lighting(&light);
    HASH_VALUE(&h, lit);
    world_free(w);
    return hasher_finish(&h);
}

#define SPHERE "[[emitter]]\nposition = [0, 5, 0]\nradius = 2\n" GLOW
#define HASH_WITH(body) hash_of(RECIPE_HEAD body ONE_VOLUME)

static void test_the_hash_follows_the_light_alone(void **state) {
    (void)state;
    write_gltf("scene.gltf", "0", SHELF);
    digest first = HASH_WITH(SPHERE);
    digest retyped =
        hash_of("\xef\xbb\xbf# A comment.\r\nsamples=4\r\nanchors = [\r\n8.0, 12.50,\r\n]\r\nday = 172\r\n"
                "product = 'other'\r\nscene = './scene.gltf'\r\n"
                "emitter = [{intensity = 3.0, colour = [1, 1, 1], radius = 2, position = [-0.0, 5, 0]}]" ONE_VOLUME);
    assert_string_equal(first.hex, retyped.hex);
    write_gltf(
        "scene.gltf", "0",
        "{'mesh': 0, 'translation': [1, 0, 0], 'children': [1], 'extras': {'a': 1}}, {'name': 'mug', 'mesh': 1}");
    digest renamed = HASH_WITH(SPHERE);
    assert_string_equal(first.hex, renamed.hex);

    digest changed[] = {first,
                        HASH_WITH("heading = 90\n" SPHERE),
                        HASH_WITH(SPHERE "scales = [1, 0]"),
                        HASH_WITH(LIBRARY SPHERE),
                        HASH_WITH(LIBRARY "tint.oak = [1, 1, 0]\n" SPHERE),
                        HASH_WITH("sky.shade.8 = [1, 1, 0]\n" SPHERE),
                        {{0}}};
    write_image(0);
    changed[COUNT_OF(changed) - 1] = HASH_WITH(SPHERE);
    for (size_t i = 0; i < COUNT_OF(changed); i++)
        for (size_t j = 0; j < i; j++)
            assert_string_not_equal(changed[i].hex, changed[j].hex);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_gltf_materials_without_a_library),
        cmocka_unit_test(test_a_library_replaces_the_look_and_keeps_the_cut_out),
        cmocka_unit_test(test_gltf_materials_can_stay_where_the_library_has_none),
        cmocka_unit_test(test_more_files_move_but_for_the_kept_prefix),
        cmocka_unit_test(test_poses_replace_their_node),
        cmocka_unit_test(test_shadow_only_leaves_out_own_meshes),
        cmocka_unit_test(test_degenerate_triangles_go_after_the_transform),
        cmocka_unit_test(test_emitters_by_node_and_sphere),
        cmocka_unit_test(test_the_sphere_faces_outward),
        cmocka_unit_test(test_lamps_and_instances_follow_a_pose),
        cmocka_unit_test(test_a_prop_stands_alone),
        cmocka_unit_test(test_names_that_match_nothing_are_refused),
        cmocka_unit_test(test_the_hash_follows_the_light_alone),
        cmocka_unit_test(test_too_many_parts_are_refused),
    };
    return cmocka_run_group_tests(tests, make_folder, NULL);
}
