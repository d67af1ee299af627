#include "scene/scene_file/analytic_sky.h"
#include "scene/scene_file/lighting.h"
#include "support/recipes.h"

static kiln_error err;

static bool light_of(const char *text, lighting *light) {
    static const float HOURS[] = {8, 12, 19};
    const char *folder = test_folder(), *path = test_write(folder, "a.scene.toml", text);
    const scene_file *s = scene_file_load(test_memory(), path, (location){0}, folder, NULL, &err);
    return s && scene_file_lighting(s, HOURS, COUNT_OF(HOURS), test_memory(), light, &err);
}

static vec3 sky_at(const lighting *light, uint32_t channel, uint32_t column, uint32_t row) {
    return light
        ->sky_maps[((size_t)light->channels[channel].sky_map * light->sky_height + row) * light->sky_width + column];
}

static void without_tables_there_is_no_light(void **state) {
    (void)state;
    lighting light = {0};
    assert_ok(light_of("format = 1", &light), err);
    assert_vec3(light.channels[1].sun_direction, 0, 1, 0, 0);
    assert_vec3(v3_add(light.channels[1].sun_irradiance, light.channels[1].sky_tint), 0, 0, 0, 0);
}

static void each_anchor_replaces_a_daylight_suns_hour(void **state) {
    (void)state;
    lighting light = {0};
    assert_ok(light_of("format = 1\nsun = {model = 'daylight', hour = 3, radius = 2}", &light), err);
    assert_vec3(light.channels[0].sun_direction, 0.79456f, 0.60565f, 0.0431f, 1e-4);
    assert_vec3(light.channels[1].sun_irradiance, 1, 0.93837f, 0.88349f, 1e-4);
    assert_vec3(v3_scale(light.channels[2].sun_irradiance, 1 / 0.28287f), 1, 0.63368f, 0.29755f, 1e-3);
    assert_near(light.channels[0].sun_radius, 0.034907, 1e-6);
    assert_refused(light_of("format = 1\nsun = {model = 'daylight', hour = 9, reference_hour = 1}", &light), err,
                   "night");
}

static void an_authored_sun_is_as_written_at_its_reference_hour(void **state) {
    (void)state;
    lighting light = {0};
    assert_ok(light_of("format = 1\n[sun]\nmodel = 'authored'\ntoward = [0.4507896, 0.6210879, 0.6411229]\n"
                       "color = [0.5, 0.43, 0.33]\nirradiance = 9",
                       &light),
              err);
    assert_vec3(light.channels[1].sun_irradiance, 4.5f, 3.87f, 2.97f, 1e-5);
    assert_vec3(light.channels[0].sun_direction, 0.79212f, 0.35694f, -0.49511f, 1e-4);
    assert_vec3(v3_scale(light.channels[0].sun_irradiance, 1 / 3.47895f), 1, 0.85785f, 0.65703f, 1e-4);
}

static void the_analytic_sky_has_its_known_zenith_and_follows_the_sun(void **state) {
    (void)state;
    lighting light = {0};
    assert_ok(light_of("format = 1\nsun = {model = 'daylight', hour = 9}\nsky = {kind = 'analytic', turbidity = 2.5}",
                       &light),
              err);
    assert_vec3(sky_at(&light, 1, 0, 0), 0.0684f, 0.0952f, 0.1792f, 1e-3);
    assert_vec3(sky_at(&light, 1, 9, light.sky_height / 2), 0.024f, 0.024f, 0.024f, 1e-6);
    assert_near(sky_at(&light, 2, 9, light.sky_height - 1).x, 0.024 * 0.43663, 1e-5);
    assert_true(light.channels[0].sun_disc);
    uint32_t east = light.sky_width * 3 / 4, west = light.sky_width / 4, low = light.sky_height * 2 / 5;
    assert_true(sky_at(&light, 0, east, low).x > 2 * sky_at(&light, 0, west, low).x);
    assert_true(sky_at(&light, 2, west, low).x > 2 * sky_at(&light, 2, east, low).x);

    analytic_sky night = analytic_sky_make(v3(0, -1, 0), 10, v3_all(0), 1);
    assert_true(isfinite(v3_sum(analytic_sky_radiance(&night, v3(1, 0, 0)))));
}

static void a_mix_is_the_weighted_sum_as_wide_as_its_widest_layer(void **state) {
    (void)state;
    lighting light = {0};
    assert_ok(light_of("format = 1\n[sky]\nkind = 'mix'\n"
                       "[[sky.layer]]\nkind = 'room'\nweight = 2\nintensity = 3\nroom = {width = 8}\n"
                       "[[sky.layer]]\nkind = 'room'\nroom = {width = 32, floor = [1, 0, 0], wall = [1, 0, 0]}\n"
                       "[[sky.layer]]\nkind = 'analytic'\nweight = 0.5\nambient = 10\nground_albedo = [0, 1, 0]",
                       &light),
              err);
    assert_int_equal(light.sky_width, 32);
    assert_vec3(sky_at(&light, 2, 31, 12), 4, 3.6f, 3, 1e-5);
    assert_false(light.channels[0].sun_disc);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_tables_there_is_no_light),
        cmocka_unit_test(each_anchor_replaces_a_daylight_suns_hour),
        cmocka_unit_test(an_authored_sun_is_as_written_at_its_reference_hour),
        cmocka_unit_test(the_analytic_sky_has_its_known_zenith_and_follows_the_sun),
        cmocka_unit_test(a_mix_is_the_weighted_sum_as_wide_as_its_widest_layer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
