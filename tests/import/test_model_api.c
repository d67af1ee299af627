#include "support/gltf_draft.h"

#include <kiln/model.h>

static int open_example(void **state) {
    draft_triangle();
    draft_set("nodes.0",
              "{'name':'Door','mesh':0,'translation':[1,2,3],'extras':{'kind':'oak','mass':12,'locked':false,"
              "'hinge':[0,1.5,0],'tags':['a',2],'sound':{'gain':0.5}}}");
    draft_set("nodes.1.children", "[0]");
    draft_set("scenes.0.nodes", "[1]");
    draft_set("meshes.0.extras", "'a bare string'");
    draft_set("materials", "[{}, {'name':'Paint','emissiveFactor':[0,1,0],'extras':{'wet':true}}]");
    draft_set(PRIMITIVE ".material", "1");
    *state = kiln_model_open(draft_load()->path, NULL, NULL, NULL);
    return *state == NULL;
}

static int close_example(void **state) {
    kiln_model_free(*state);
    return 0;
}

static void nodes_meshes_and_materials_are_listed(void **state) {
    const kiln_model *opened = *state;
    assert_true(opened->node_count == 2 && opened->mesh_count == 1 && opened->material_count == 2);
    const kiln_model_node *root = &opened->nodes[0], *door = &opened->nodes[1];
    assert_true(root->parent == KILN_NO_INDEX && root->mesh == KILN_NO_INDEX && !root->name[0] && !root->extras);
    assert_true(door->parent == 0 && door->world[2][3] == 3);
    const kiln_model_mesh *drawn = &opened->meshes[door->mesh];
    assert_true(drawn->triangle_count == 1 && drawn->primitive_count == 1);
    assert_string_equal(kiln_extra_text(drawn->extras, NULL), "a bare string");
    const kiln_model_material *paint = &opened->materials[drawn->materials[0]];
    bool wet = false;
    assert_string_equal(paint->name, "Paint");
    assert_true(paint->emission[1] == 1 && kiln_extra_bool(paint->extras, "wet", &wet) && wet);
}

static void getters_read_their_own_type(void **state) {
    const kiln_extras *extras = ((const kiln_model *)*state)->nodes[1].extras;
    double number = 0, hinge[3] = {0};
    bool locked = true;
    assert_string_equal(kiln_extra_text(extras, "kind"), "oak");
    assert_true(kiln_extra_number(extras, "mass", &number) && number == 12);
    assert_true(kiln_extra_bool(extras, "locked", &locked) && !locked);
    assert_true(kiln_extra_numbers(extras, "hinge", hinge, 3) && hinge[1] == 1.5);
    assert_true(kiln_extra_number(kiln_extra_object(extras, "sound"), "gain", &number) && number == 0.5);
    const kiln_extras *tags = kiln_extra_array(extras, "tags");
    assert_int_equal(kiln_extra_length(tags), 2);
    assert_string_equal(kiln_extra_text(kiln_extra_element(tags, 0), NULL), "a");
    assert_null(kiln_extra_element(tags, 2));
    assert_string_equal(kiln_extra_next_key(extras, NULL), "kind");
    assert_string_equal(kiln_extra_next_key(extras, "kind"), "mass");
    assert_null(kiln_extra_next_key(extras, "sound"));
}

static void getters_write_nothing_for_a_missing_or_mistyped_key(void **state) {
    const kiln_extras *extras = ((const kiln_model *)*state)->nodes[1].extras;
    double values[3] = {7, 7, 7};
    bool flag = true;
    assert_false(kiln_extra_number(extras, "kind", values) || kiln_extra_number(NULL, "mass", values) ||
                 kiln_extra_numbers(extras, "hinge", values, 2) || kiln_extra_numbers(extras, "tags", values, 2) ||
                 kiln_extra_bool(extras, "mass", &flag) || kiln_extra_text(extras, "absent") ||
                 kiln_extra_object(extras, "tags") || kiln_extra_array(extras, "sound") || kiln_extra_length(extras) ||
                 kiln_extra_next_key(NULL, NULL) || kiln_extra_next_key(extras, "absent"));
    assert_true(values[0] == 7 && values[1] == 7 && flag);
}

static void a_missing_file_is_an_error(void **state) {
    (void)state;
    kiln_error err;
    assert_refused(kiln_model_open("missing.glb", NULL, NULL, &err), err, "missing.glb: cannot open");
    kiln_model_free(NULL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_meshes_and_materials_are_listed),
        cmocka_unit_test(getters_read_their_own_type),
        cmocka_unit_test(getters_write_nothing_for_a_missing_or_mistyped_key),
        cmocka_unit_test(a_missing_file_is_an_error),
    };
    return cmocka_run_group_tests(tests, open_example, close_example);
}
