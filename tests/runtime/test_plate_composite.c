#include "support/recipes.h"
#include "texel/rgb9e5.h"

#include <kiln/read.h>

enum { SIDE = 32, TEXELS = SIDE * SIDE };

/* A square from -1 to 1 that faces up. */
static const char SQUARE[] =
    "{\"asset\":{\"version\":\"2.0\"},\"scenes\":[{\"nodes\":[0]}],\"nodes\":[{\"mesh\":0}],"
    "\"meshes\":[{\"primitives\":[{\"attributes\":{\"POSITION\":0},\"mode\":5}]}],"
    "\"accessors\":[{\"bufferView\":0,\"componentType\":5126,\"count\":4,\"type\":\"VEC3\"}],"
    "\"bufferViews\":[{\"buffer\":0,\"byteLength\":48}],\"buffers\":[{\"byteLength\":48,\"uri\":"
    "\"data:application/octet-stream;base64,AACAvwAAAAAAAIC/AACAvwAAAAAAAIA/AACAPwAAAAAAAIC/AACAPwAAAAAAAIA/\"}]}";

/* A floor under an unseen awning, whose shadow crosses the view from morning to afternoon. */
static const char SCENE[] = "format = 1\nmaterials = ['m.toml']\nfallback = 'matte'\nmesh.square.file = 'square.gltf'\n"
                            "sun = {model = 'daylight', hour = 12, latitude = 20}\n"
                            "camera = {at = [0, 8, 4], fov = 40, shift = [0.1, 0]}\n"
                            "object = [{name = 'floor', mesh = 'square', scale = 50, pick = 7},\n"
                            "{name = 'awning', mesh = 'square', at = [0, 2, 0], scale = 0.7, shadow = 'only'}]\n";

static const char *bake(const char *scene, const char *keys) {
    const char *folder = test_folder();
    test_write(folder, "square.gltf", SQUARE);
    test_write(folder, "m.toml", "materials.matte = {base = [0.6, 0.4, 0.2], specular = 0}");
    test_write(folder, "s.toml", scene);
    test_write(folder, "bake.toml",
               arena_format(test_memory(), NULL,
                            "app = 'a'\nanchors = [12]\nsamples = 1\n[plates]\nscene = 's.toml'\nsize = [32, 32]\n"
                            "overscan = 0\nmax_samples = 16\n%s",
                            keys));
    kiln_error err = {0};
    assert_ok(kiln_bake(&(kiln_bake_desc){.scene = folder, .root = folder, .name = "b", .device = "cpu"}, NULL, &err),
              err);
    return path_join(test_memory(), folder, "tmp/bakes/b/plates/main", NULL);
}

static kiln_plate *open_baked(const char *scene, const char *keys) {
    kiln_error err = {0};
    kiln_plate *plate = kiln_plate_open(&(kiln_source){.folder = bake(scene, keys)}, &err);
    assert_ok(plate, err);
    return plate;
}

static const char *under_a_sky(void) { return arena_format(test_memory(), NULL, "%ssky.kind = 'analytic'", SCENE); }

static const vec3 *composite(const kiln_plate *plate, const kiln_plate_lighting *now,
                             const kiln_plate_shadow *shadows) {
    vec3 *rgb = ARENA_NEW(test_memory(), vec3, TEXELS, NULL);
    assert_true(kiln_plate_composite(plate, now, 0, SIDE, shadows, (float *)rgb));
    return rgb;
}

static void assert_same_light(vec3 found, vec3 expected, double share) {
    assert_near(v3_largest(v3_abs(v3_sub(found, expected))), 0, share * v3_largest(expected));
}

static void at_an_anchor_and_beyond_the_ends_the_composite_is_that_anchors_colour(void **state) {
    (void)state;
    kiln_plate *plate = open_baked(under_a_sky(), "anchors = [9, 12, 23]");
    const float hours[] = {9, 12, 23, 0, 24};
    for (size_t i = 0; i < COUNT_OF(hours); i++) {
        kiln_plate_lighting now = kiln_plate_lighting_at(plate, hours[i]);
        const vec3 *rgb = composite(plate, &now, NULL);
        const uint32_t *color = plate->light[i < 3 ? i : 2 * (i - 3)].color;
        for (int texel = 0; texel < TEXELS; texel++)
            assert_same_light(rgb[texel], rgb9e5_unpack(color[texel]), 1e-6);
    }
    assert_false(kiln_plate_composite(plate, &(kiln_plate_lighting){0}, 1, SIDE, NULL, NULL));
    kiln_plate_free(plate);
}

static void a_moving_casters_shadow_takes_the_sun_and_leaves_the_rest(void **state) {
    (void)state;
    kiln_plate *plate = open_baked(under_a_sky(), "");
    vec3 color = rgb9e5_unpack(plate->light->color[0]), sun = rgb9e5_unpack(plate->light->sun[0]), found;
    assert_true(sun.x > 0.1f && color.z > sun.z);
    kiln_plate_lighting now = kiln_plate_lighting_at(plate, 12);
    kiln_plate_shade(plate, &now, 0.5f, 0.5f, &(kiln_plate_shadow){0, 0}, (float *)&found);
    assert_same_light(found, v3_sub(color, sun), 1e-6);
    now.shadow_strength = 0.5f;
    now.sun.intensity *= 2;
    kiln_plate_shade(plate, &now, -9, NAN, &(kiln_plate_shadow){0.5f, 0.5f}, (float *)&found);
    assert_same_light(found, v3_madd(color, sun, 2 * 0.75f - 1), 1e-6);
    kiln_plate_free(plate);
}

static void between_anchors_the_relit_sun_matches_a_plate_traced_at_that_hour(void **state) {
    (void)state;
    kiln_plate *plate = open_baked(SCENE, "anchors = [9, 15]"), *noon = open_baked(SCENE, "");
    static kiln_plate_shadow shadows[TEXELS];
    for (int texel = 0; texel < TEXELS; texel++)
        shadows[texel] = (kiln_plate_shadow){1, rgb9e5_unpack(noon->light->sun[texel]).x /
                                                    rgb9e5_unpack(noon->light->transfer[texel]).x};
    kiln_plate_lighting now = {12, noon->suns[0], 1};
    const vec3 *relit = composite(plate, &now, shadows), *faded = composite(plate, &now, NULL);
    int wrongly_faded = 0;
    for (int texel = 0; texel < TEXELS; texel++) {
        vec3 traced = rgb9e5_unpack(noon->light->color[texel]);
        assert_same_light(relit[texel], traced, 0.01);
        wrongly_faded += fabsf(faded[texel].x - traced.x) > 0.1f;
    }
    assert_true(wrongly_faded > 20);
    kiln_plate_free(plate);
    kiln_plate_free(noon);
}

static void without_a_sun_layer_colours_are_blended_in_time_and_space(void **state) {
    (void)state;
    kiln_plate *plate = open_baked(SCENE, "anchors = [8, 12]\nlayers = ['color', 'depth']");
    kiln_plate_lighting now = kiln_plate_lighting_at(plate, 9);
    for (int texel = SIDE * 16; texel < SIDE * 17 - 1; texel++) {
        vec3 at_hour[2], found;
        for (int n = 0; n < 2; n++)
            at_hour[n] = v3_mix(rgb9e5_unpack(plate->light[0].color[texel + n]),
                                rgb9e5_unpack(plate->light[1].color[texel + n]), 0.25f);
        kiln_plate_shade(plate, &now, (float)(texel % SIDE) + 1.25f, 16.5f, &(kiln_plate_shadow){0, 0},
                         (float *)&found);
        assert_same_light(found, v3_mix(at_hour[0], at_hour[1], 0.75f), 1e-6);
    }
    kiln_plate_free(plate);
}

static void a_world_point_projects_onto_its_own_surface(void **state) {
    (void)state;
    kiln_plate *plate = open_baked(SCENE, "");
    float place[2], depth;
    kiln_plate_surface surface;
    assert_true(kiln_plate_project(plate, (double[]){1.23, 0, -0.77}, place, &depth));
    assert_true(kiln_plate_surface_at(plate, place[0], place[1], &surface));
    assert_within(surface.depth, depth, 5e-5);
    assert_near(hypot(surface.position[0] - 1.23, surface.position[2] + 0.77), 0, 5e-4);
    assert_near(surface.normal[1], 1, 1e-6);
    assert_int_equal(surface.id, 7);
    assert_string_equal(plate->objects[1].name, "floor");
    assert_false(kiln_plate_project(plate, (double[]){0, 16, 8}, place, &depth));
    assert_false(kiln_plate_project(plate, (double[]){30, 0, 0}, place, &depth));
    kiln_plate_free(plate);
}

static void depth_is_not_blended_across_an_edge(void **state) {
    (void)state;
    const kiln_plate plate = {.width = 3, .height = 1, .depth = (float[]){2, 4, 0}};
    kiln_plate_surface surface;
    assert_true(kiln_plate_surface_at(&plate, 0.9f, 0.5f, &surface));
    assert_near(surface.depth, 2, 0);
    assert_true(kiln_plate_surface_at(&plate, 1.9f, 0.5f, &surface));
    assert_near(surface.depth, 4, 0);
    assert_false(kiln_plate_surface_at(&plate, 2.1f, 0.5f, &surface));
}

static const char *withheld;

static bool supply(void *folder, const char *name, const void **bytes, size_t *size) {
    byte_span file;
    if (strcmp(name, withheld) == 0 ||
        !file_read(test_memory(), path_join(test_memory(), folder, name, NULL), SIZE_MAX, &file, NULL))
        return false;
    *bytes = file.data;
    *size = file.size;
    return true;
}

static void a_plate_opens_from_bytes(void **state) {
    (void)state;
    kiln_error err = {0};
    const char *folder = bake(SCENE, "key = 'mine'");
    const kiln_source bytes = {.read = supply, .user = (void *)folder};
    withheld = "";
    kiln_plate *embedded = kiln_plate_open(&bytes, &err), *plate = kiln_plate_open(&(kiln_source){folder}, &err);
    assert_ok(embedded && plate, err);
    assert_string_equal(embedded->caller_key, "mine");
    assert_memory_equal(embedded->light->transfer, plate->light->transfer, TEXELS * sizeof(uint32_t));
    withheld = "id.bin";
    assert_refused(kiln_plate_open(&bytes, &err), err, "missing plate file id.bin");
    kiln_plate_free(embedded);
    kiln_plate_free(plate);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(at_an_anchor_and_beyond_the_ends_the_composite_is_that_anchors_colour),
        cmocka_unit_test(a_moving_casters_shadow_takes_the_sun_and_leaves_the_rest),
        cmocka_unit_test(between_anchors_the_relit_sun_matches_a_plate_traced_at_that_hour),
        cmocka_unit_test(without_a_sun_layer_colours_are_blended_in_time_and_space),
        cmocka_unit_test(a_world_point_projects_onto_its_own_surface),
        cmocka_unit_test(depth_is_not_blended_across_an_edge),
        cmocka_unit_test(a_plate_opens_from_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
