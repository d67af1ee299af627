#include "recipe/scene_file/scene_file.h"
#include "support/recipes.h"

#define HEAD "format = 1\nmesh.cube.file = \"cube.glb\"\n"
#define LAMP                                                                                                           \
    "format = 1\nmesh.shade.file = \"shade.glb\"\n"                                                                    \
    "object = [{name = \"shade\", id = \"shade00001\", mesh = \"shade\", at = [0, 1, 0]},\n"                           \
    "          {name = \"knob.001\", mesh = \"shade\", parent = \"shade\"}]\n"                                         \
    "light = [{name = \"shade\", position = [0, 1, 0], intensity = 1}]\n"                                              \
    "text.label = {text = \"on\", font = \"a.ttf\", size = 0.1, at = [1, 0, 0]}\n"

static const char *folder;
static kiln_error err;

static int new_folder(void **state) {
    (void)state;
    folder = test_folder();
    return 0;
}

static const scene_file *load_at(const char *name, const char *text) {
    return scene_file_load(test_memory(), test_write(folder, name, text), (location){0}, folder, NULL, &err);
}

static const scene_file *load(const char *text) { return load_at("main.scene.toml", text); }

static const scene_file *loaded(const char *text) {
    const scene_file *s = load(text);
    assert_ok(s, err);
    return s;
}

static const scene_file_object *object_named(const scene_file *s, const char *name) {
    const scene_file_entry *found = catalog_find(&s->entries, ENTRY_OBJECT, NULL, name);
    if (!found)
        fail_msg("no object is named %s", name);
    return &s->objects[found->place];
}

static vec3 point_of(const scene_file *s, const char *name, vec3 local) {
    return dvec3_relative(transform_point(&object_named(s, name)->world, local), (dvec3){0});
}

static void objects_scale_then_turn_about_x_y_z_then_follow_their_parents(void **state) {
    (void)state;
    const scene_file *s =
        loaded(HEAD "object = [{name = 'child', mesh = 'cube', parent = 'abcdefgh01', at = [1, 0, 0]},\n"
                    "{name = 'top', id = 'abcdefgh01', mesh = 'cube', at = [0, 5, 0], scale = [2, 3, 4],"
                    " rotate = [90, 90, 0]}]");
    assert_vec3(point_of(s, "top", v3(0, 1, 0)), 3, 5, 0, 1e-6); /* +Y turns to +Z, and that to +X */
    assert_vec3(point_of(s, "child", v3(0, 0, 0)), 0, 5, -2, 1e-6);
}

static void the_first_object_up_the_chain_that_decides_makes_it_static_or_dynamic(void **state) {
    (void)state;
    const scene_file *s = loaded(HEAD "mover = [{name = 'm', objects = ['gate'], kind = 'slide', axis = [1, 0, 0], "
                                      "travel = [0, 1]}]\n"
                                      "object = [{name = 'ground', mesh = 'cube', body = {kind = 'dynamic'}},\n"
                                      "{name = 'gate', mesh = 'cube', pick = 40},\n"
                                      "{name = 'latch', mesh = 'cube', parent = 'gate'},\n"
                                      "{name = 'pinned', mesh = 'cube', parent = 'latch', dynamic = false},\n"
                                      "{name = 'screw', mesh = 'cube', parent = 'pinned'},\n"
                                      "{name = 'card', mesh = 'cube', face_camera = true},\n"
                                      "{name = 'hero', mesh = 'cube', character = {}},\n"
                                      "{name = 'flag', mesh = 'cube', animation = {}, hidden = true},\n"
                                      "{name = 'pole', mesh = 'cube', parent = 'flag', dynamic = false}]");
    const bool dynamic[] = {false, true, true, false, false, true, true, true, false};
    for (uint32_t i = 0; i < COUNT_OF(dynamic); i++) {
        assert_int_equal(s->objects[i].dynamic, dynamic[i]);
        assert_int_equal(s->objects[i].pick, i == 1 ? 40 : i + 1);
        assert_int_equal(s->objects[i].hidden, i == 7);
    }
}

static void movers_stand_at_time_zero_the_childs_before_the_parents(void **state) {
    (void)state;
    const scene_file *s = loaded(
        HEAD "object = [{name = 'door', mesh = 'cube', at = [2, 0, 0], dynamic = false},\n"
             "{name = 'bolt', mesh = 'cube', parent = 'door', clip = [[0, 1, 0, 3]]}, {name = 'lift', mesh = 'cube'}]\n"
             "[[mover]]\nname = 'swing'\nobjects = ['door']\nkind = 'turn'\naxis = [0, 2, 0]\npivot = [1, 0, 0]\n"
             "travel = [0, 180]\noffset = 1\nclip = [[1, 0, 0, 7]]\n"
             "[[mover]]\nname = 'shoot'\nobjects = ['bolt']\nkind = 'slide'\naxis = [3, 0, 0]\ntravel = [0, 4]\n"
             "motion = 'loop'\noffset = -3\n"
             "[[mover]]\nname = 'rise'\nobjects = ['lift']\nkind = 'slide'\naxis = [0, 1, 0]\ntravel = [1, 2]\n"
             "motion = 'once'\noffset = 9\n");
    assert_vec3(point_of(s, "door", v3(0, 0, 0)), 1, 0, -1, 1e-6);
    assert_vec3(point_of(s, "bolt", v3(0, 0, 0)), 1, 0, -2, 1e-6);
    assert_vec3(point_of(s, "lift", v3(0, 0, 0)), 0, 2, 0, 1e-6);
    assert_int_equal(object_named(s, "bolt")->clip_count, 2);
    assert_near(object_named(s, "bolt")->clip[1][3], 7, 0);
}

static void a_card_keeps_its_size_and_turns_to_the_camera(void **state) {
    (void)state;
    const scene_file *s =
        loaded(HEAD "camera = {at = [9, 0, 0]}\nobject = [{name = 'card', mesh = 'cube', at = [0, 1, 0], "
                    "scale = [2, 1, 3], rotate = [10, 20, 30], face_camera = true, dynamic = false}]");
    assert_vec3(point_of(s, "card", v3(1, 0, 0)), 0, 1, -2, 1e-6);
    assert_vec3(point_of(s, "card", v3(0, 0, 1)), 3, 1, 0, 1e-6);
}

static void includes_come_first_and_once_with_paths_from_the_projects_root(void **state) {
    (void)state;
    test_write(folder, "project.toml", "anything = 1");
    test_write(folder, "parts/base.scene.toml",
               "format = 1\nmesh.cube.file = 'art/cube.glb'\nobject = [{name = 'base', mesh = 'cube'}]\n"
               "materials = ['a.materials.toml']\nsun = {model = 'daylight', hour = 9, radius = 2}");
    test_write(folder, "parts/more.scene.toml",
               "format = 1\ninclude = ['parts/base.scene.toml']\nobject = [{name = 'more', mesh = 'cube'}]");
    test_write(folder, "a.materials.toml", "format = 1\n[materials.oak]\nid = '0ak0000001'");
    const scene_file *s = load_at("scenes/main.scene.toml",
                                  "format = 1\ninclude = ['parts/more.scene.toml', 'parts/base.scene.toml']\n"
                                  "materials = ['./a.materials.toml']\nobject = [{name = 'own', mesh = 'cube'}]");
    assert_ok(s, err);
    assert_int_equal(s->entries.kinds[ENTRY_OBJECT].count, 3);
    assert_string_equal(s->objects[0].name, "base");
    assert_string_equal(s->objects[2].name, "own");
    assert_string_equal(s->objects[2].mesh->file, path_join(test_memory(), folder, "art/cube.glb", NULL));
    assert_near(s->settings.sun.radius, 2, 0);
    assert_ptr_equal(scene_file_material(s, "0ak0000001"), scene_file_material(s, "oak"));
    assert_non_null(scene_file_material(s, "oak"));
}

static void format_zero_has_paths_from_each_file_and_integer_ids(void **state) {
    (void)state;
    test_write(folder, "parts/base.toml", "mesh.cube.file = '../art/cube.glb'");
    const scene_file *s =
        loaded("include = ['parts/base.toml']\nobject = [{name = 'a', mesh = 'cube', id = 12}]\n[body.a]");
    assert_int_equal(s->objects[0].pick, 12);
    assert_non_null(strstr(s->objects[0].mesh->file, "parts/../art/cube.glb"));
}

static void what_only_the_live_renderer_reads_is_accepted(void **state) {
    (void)state;
    const scene_file *s =
        loaded(HEAD "haze.fog = 1\nfinish.x = 1\nphysics.rate = 60\nplates.dir = 'x'\nsound.a.file = 'b'\n"
                    "rig = [{name = 'r'}]\nauthoring.x = 1\n"
                    "camera = {fstop = 2, focus = 3, preset = {kind = 'orbit'}, focal = 50}\n"
                    "object = [{name = 'a', mesh = 'cube', trigger = {}, authoring = 5}]");
    assert_near(camera_half_height(&s->settings.camera), 0.24, 1e-12);
}

static void a_prefabs_entries_follow_their_placement(void **state) {
    (void)state;
    test_write(folder, "lamp.prefab.toml", LAMP);
    const scene_file *s = loaded(
        HEAD "object = [{name = 'left', id = 'eft0000001', prefab = 'lamp.prefab.toml', at = [5, 0, 0], scale = 2},"
             "{name = 'right', prefab = 'eft0000001', hidden = true, dynamic = true},\n"
             "{name = 'moth', mesh = 'cube', parent = 'eft0000001/shade00001'}]");
    const char *const order[] = {"left",        "left/shade",     "left/knob.001", "right",
                                 "right/shade", "right/knob.001", "moth"};
    for (uint32_t i = 0; i < COUNT_OF(order); i++) {
        assert_string_equal(s->objects[i].name, order[i]);
        assert_int_equal(s->objects[i].pick, i + 1);
        assert_int_equal(s->objects[i].hidden && s->objects[i].dynamic, i >= 3 && i <= 5);
    }
    assert_vec3(point_of(s, "left/knob.001", v3(0, 0, 0)), 5, 2, 0, 1e-6);
    assert_vec3(point_of(s, "moth", v3(0, 0, 0)), 5, 2, 0, 1e-6);
    assert_near(scene_file_text_pose(s, &s->entries.kinds[ENTRY_TEXT].items[0]).m[0][3], 7, 1e-9);
}

static void overrides_reach_any_key_and_the_outermost_wins(void **state) {
    (void)state;
    test_write(folder, "lamp.prefab.toml", LAMP);
    test_write(folder, "desk.prefab.toml",
               "format = 1\n[[object]]\nname = 'lamp'\nprefab = 'lamp.prefab.toml'\n"
               "set = {'shade.intensity' = 2, 'shade00001.at.0' = 4, shade.nodes.Rim.hidden = true}");
    const scene_file *s =
        loaded(HEAD "[[object]]\nname = 'a'\nprefab = 'desk.prefab.toml'\n"
                    "set = {'lamp/shade.intensity' = 3, 'lamp/knob.001.at' = [0, 0, 1], 'lamp.at' = [0, 9, 0]}\n"
                    "[[object]]\nname = 'b'\nprefab = 'desk.prefab.toml'\n"
                    "[[object]]\nname = 'c'\nprefab = 'lamp.prefab.toml'\n");
    for (uint32_t i = 0; i < 3; i++)
        assert_near(((const light_entry *)s->entries.kinds[ENTRY_LIGHT].items[i].table)->intensity, 3 - i, 0);
    assert_vec3(point_of(s, "a/lamp/knob.001", v3(0, 0, 0)), 4, 10, 1, 1e-6);
    assert_vec3(point_of(s, "b/lamp/knob.001", v3(0, 0, 0)), 4, 1, 0, 1e-6);
    assert_vec3(point_of(s, "c/knob.001", v3(0, 0, 0)), 0, 1, 0, 1e-6);
    assert_true(object_named(s, "b/lamp/shade")->mesh->nodes.items[0].hidden);
    assert_int_equal(object_named(s, "c/shade")->mesh->nodes.count, 0);
}

static void tiles_place_prefabs_on_their_plane_after_the_scenes_objects(void **state) {
    (void)state;
    test_write(folder, "t.prefab.toml", HEAD "object = [{name = 'x', mesh = 'cube'}]");
    const scene_file *s =
        loaded(HEAD "tiles = [{name = 'a', palette = {'\u2588' = 't.prefab.toml'}, cell = [2, 3], "
                    "origin = [0, 0, 1], rows = ['.\u2588', '\u2588.']},\n"
                    "{name = 'b', plane = 'xz', palette.w = 't.prefab.toml', cells = [{at = [-1, 2], tile = 'w'}]},"
                    "{name = 'c', plane = 'yz', palette.w = 't.prefab.toml', cells = [{at = [1, 2], tile = 'w'}]}]\n"
                    "object = [{name = 'own', mesh = 'cube'}]");
    assert_vec3(point_of(s, "a[1,1]/x", v3(0, 0, 0)), 2, 3, 1, 0);
    assert_vec3(point_of(s, "a[0,0]/x", v3(0, 0, 0)), 0, 0, 1, 0);
    assert_vec3(point_of(s, "b[-1,2]/x", v3(0, 0, 0)), -1, 0, -2, 0);
    assert_vec3(point_of(s, "c[1,2]/x", v3(0, 0, 0)), 0, 2, -1, 0);
    assert_int_equal(object_named(s, "own")->pick, 1);
    assert_int_equal(object_named(s, "c[1,2]/x")->pick, 5);
}

#define OBJECT(keys) HEAD "object = [{name = 'a', mesh = 'cube', " keys "}]\n"
#define PLACED(keys) HEAD "object = [{name = 'a', prefab = 'lamp.prefab.toml', " keys "}]\n"
#define MOVER(name) "{name = '" name "', objects = ['a'], kind = 'slide', axis = [1, 0, 0], travel = [0, 1]"

static void mistakes_are_refused_by_name(void **state) {
    (void)state;
    test_write(folder, "lamp.prefab.toml", LAMP);
    test_write(folder, "loop.prefab.toml", "format = 1\nobject = [{name = 'a', prefab = 'loop.prefab.toml'}]");
    test_write(folder, "sunny.toml", "format = 1\nsun = {model = 'daylight', hour = 9}");
    test_write(folder, "a.toml", "[materials.oak]");
    test_write(folder, "b.toml", "[materials.oak]");
    const char *const cases[][2] = {
        {"# nothing", "the file is empty"},
        {"format = 2\nnew_key = 1", "format 2 is newer"},
        {HEAD "objects = []", "main.scene.toml:3:1: objects: unknown key; did you mean \"object\"?"},
        {HEAD "[object]\nname = 'a'", "[[object]]"},
        {HEAD "[body.a]", "[object.body]"},
        {"format = 1\nmesh.a.file = '../a.glb'", "leads outside"},
        {"format = 1\nmesh.a.file = '/a.glb'", "not a relative path"},
        {"format = 1\nmesh.a.file = 'art\\a.glb'", "backslash"},
        {HEAD "include = ['Sunny.toml']", "did you mean \"sunny.toml\"?"},
        {HEAD "include = ['main.scene.toml']", "would include itself"},
        {HEAD "include = ['sunny.toml']\nsun = {model = 'daylight', hour = 9}", "is already given at"},
        {HEAD "materials = ['a.toml', 'b.toml']", "has the same name"},
        {HEAD "materials = ['a.toml']\nfallback = 'oka'", "did you mean \"oak\"?"},
        {OBJECT("material = 'oak'"), "list its library"},
        {HEAD "object = [{name = 'a', mesh = 'cueb'}]", "no mesh is named \"cueb\"; did you mean \"cube\"?"},
        {HEAD "object = [{name = 'a'}]", "needs the key \"mesh\" or \"prefab\""},
        {HEAD "object = [{name = 'a', mesh = 'cube'}, {name = 'a', mesh = 'cube'}]", "\"a\" is already used"},
        {OBJECT("id = '0000000001'") "content.c = {id = '0000000001', image = 'c.png'}",
         "id \"0000000001\" is already"},
        {OBJECT("id = 7"), "\"pick\""},
        {OBJECT("id = 'illegal000'"), "without i, l, o and u"},
        {OBJECT("parent = 'a'"), "its own ancestor"},
        {OBJECT("scale = [1, 0, 1]"), "a scale of 0"},
        {OBJECT("at = [0, nan, 0]"), "finite"},
        {OBJECT("dynamic = false, animation = {}"), "always dynamic"},
        {OBJECT("clip = [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0]]"), "the limit is 2"},
        {OBJECT("clip = [[1, 0, 0, 0], [0, 1, 0, 0]]") "mover = [" MOVER("m") ", clip = [[0, 0, 1, 0]]}]",
         "more than 2"},
        {OBJECT("pick = 1") "mover = [" MOVER("m") "}, " MOVER("n") "}]", "takes one mover"},
        {OBJECT("pick = 1") "mover = [" MOVER("m") ", pivot = [0, 0, 0]}]", "pivot"},
        {PLACED("shadow = 'none'"), "a prefab's placement does not take this key"},
        {PLACED("set = {'shdae.at' = [0, 0, 0]}"), "did you mean \"shade\"?"},
        {PLACED("set = {'shade.at.3' = 0}"), "not a place in this list of 3"},
        {PLACED("set = {'label.size' = 'big'}"), "main.scene.toml:3:"},
        {PLACED("set = {'label.id' = '0000000001'}"), "id cannot be set"},
        {PLACED("set = {'shade.name' = 'x'}"), "names both"},
        {PLACED("set = {'shade.mesh' = 'cube'}"), "no mesh is named \"cube\""},
        {HEAD "object = [{name = 'a', prefab = 'loop.prefab.toml'}]", "would place itself"},
        {HEAD "object = [{name = 'a', id = '0000000001', prefab = '0000000001'}]", "leads to no placement"},
        {HEAD "object = [{name = 'a', prefab = 'sunny.toml'}]", "a prefab does not take this key"},
        {HEAD "tiles = [{name = 't', palette.x = 'lamp.prefab.toml', rows = ['x']}]", "only meshes and objects"},
        {HEAD "tiles = [{name = 't', palette.x = 'lamp.prefab.toml', rows = ['y']}]", "no tile of the palette"},
        {HEAD "sun.model = 'daylight'", "needs the key \"hour\""},
        {HEAD "sun = {model = 'daylight', hour = 9, color = [1, 1, 1]}", "does not take this key"},
        {HEAD "sky = {kind = 'analytic', intensity = 2}", "does not take this key"},
        {HEAD "sky = {kind = 'mix', layer = [{kind = 'analytic'}]}", "two or more"},
        {HEAD "camera = {at = [0, 3, 0]}", "up = [0, 0, -1]"},
        {HEAD "camera = {at = [0, 0, 0]}", "its own place"},
        {HEAD "camera = {fov = 30, focal = 50}", "a camera with a fov"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(load(cases[i][0]), err, cases[i][1]);
}

static void nesting_that_multiplies_or_runs_deep_is_refused(void **state) {
    (void)state;
    arena *memory = test_memory();
    for (int level = 0; level < 70; level++) {
        test_write(folder, arena_format(memory, NULL, "wide%d.toml", level),
                   level == 30 ? "format = 1"
                               : arena_format(memory, NULL,
                                              "format = 1\nobject = [{name = 'a', prefab = 'wide%d.toml'}, "
                                              "{name = 'b', prefab = 'wide%d.toml'}]",
                                              level + 1, level + 1));
        test_write(
            folder, arena_format(memory, NULL, "deep%d.toml", level),
            arena_format(memory, NULL, "format = 1\nobject = [{name = 'a', prefab = 'deep%d.toml'}]", level + 1));
        test_write(folder, arena_format(memory, NULL, "chain%d.toml", level),
                   arena_format(memory, NULL, "format = 1\ninclude = ['chain%d.toml']", level + 1));
    }
    assert_refused(load("format = 1\ninclude = ['wide0.toml']"), err, "more than 1048576 entries");
    assert_refused(load("format = 1\ninclude = ['deep0.toml']"), err, "prefabs are nested more than 64 deep");
    assert_refused(load("format = 1\ninclude = ['chain0.toml']"), err, "includes are nested more than 64 deep");
}

static void a_project_above_the_assets_folder_does_not_open_it_up(void **state) {
    (void)state;
    test_write(folder, "project.toml", "");
    const char *assets = path_join(test_memory(), folder, "level", NULL);
    const char *inside = test_write(assets, "a.toml", "format = 1\nmesh.a.file = 'level/a.glb'");
    const char *outside = test_write(assets, "b.toml", "format = 1\nmesh.a.file = 'art/a.glb'");
    assert_ok(scene_file_load(test_memory(), inside, (location){0}, assets, NULL, &err), err);
    assert_refused(scene_file_load(test_memory(), outside, (location){0}, assets, NULL, &err), err, "--assets");
}

#define TEST(name) cmocka_unit_test_setup(name, new_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST(objects_scale_then_turn_about_x_y_z_then_follow_their_parents),
        TEST(the_first_object_up_the_chain_that_decides_makes_it_static_or_dynamic),
        TEST(movers_stand_at_time_zero_the_childs_before_the_parents),
        TEST(a_card_keeps_its_size_and_turns_to_the_camera),
        TEST(includes_come_first_and_once_with_paths_from_the_projects_root),
        TEST(format_zero_has_paths_from_each_file_and_integer_ids),
        TEST(what_only_the_live_renderer_reads_is_accepted),
        TEST(a_prefabs_entries_follow_their_placement),
        TEST(overrides_reach_any_key_and_the_outermost_wins),
        TEST(tiles_place_prefabs_on_their_plane_after_the_scenes_objects),
        TEST(mistakes_are_refused_by_name),
        TEST(nesting_that_multiplies_or_runs_deep_is_refused),
        TEST(a_project_above_the_assets_folder_does_not_open_it_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
