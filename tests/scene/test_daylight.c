#include "scene/daylight.h"
#include "support/recipes.h"

static void test_solar_position_and_levels(void **state) {
    (void)state;
    static const struct {
        double hour, day, latitude, heading, elevation, bearing;
        float x, y, z, green, blue, energy, intensity, ambient, sky_level;
    } rows[] = {
        {12, 172, 45, 180, 68.4398, 180, 0, 0.93003, 0.36748, 0.93837, 0.88349, 1.92876, 1, 1, 1},
        {8, 172, 45, 180, 37.2759, 93.105, 0.79456, 0.60565, 0.0431, 0.93603, 0.87951, 1.55648, 0.7731, 1, 1},
        {19, 172, 45, 180, 6.5094, 296.8786, -0.88622, 0.11337, -0.44919, 0.63368, 0.29755, 0.6734, 0.28287, 0.43663,
         0.34272},
        {19.5, 172, 45, 180, 1.8916, 301.9942, -0.84764, 0.03301, -0.52954, 0.55688, 0.10924, 0.36337, 0.09328, 0.26886,
         0.20611},
        {20, 172, 45, 180, -2.4703, 307.3165, -0.79456, -0.0431, -0.60565, 0.53674, 0.05453, 0, 0, 0.22916, 0.15},
        {10, 355, 45, 180, 16.2938, 151.4494, 0.45874, 0.28056, 0.84312, 0.78399, 0.60792, 1.05936, 0.8505, 0.93228,
         0.62696},
        {15, 100, -33.9, 90, 30.5806, 305.4857, 0.49976, 0.50875, -0.70101, 0.91236, 0.83905, 1.42653, 0.7924, 1, 1},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        daylight light =
            daylight_at(&(daylight_place){rows[i].day, rows[i].latitude, rows[i].heading, 12}, rows[i].hour);
        assert_near(light.elevation, rows[i].elevation, 1e-4);
        assert_near(light.bearing, rows[i].bearing, 1e-4);
        assert_vec3(light.direction, rows[i].x, rows[i].y, rows[i].z, 1e-5);
        assert_vec3(light.color, 1, rows[i].green, rows[i].blue, 1e-5);
        assert_near(light.energy, rows[i].energy, 1e-5);
        assert_near(light.intensity, rows[i].intensity, 5e-5);
        assert_near(light.ambient, rows[i].ambient, 1e-5);
        assert_near(light.sky_level, rows[i].sky_level, 1e-5);
    }
}

static void test_authored_sun(void **state) {
    (void)state;
    static const struct {
        double hour, reference, heading;
        float x, y, z, green, blue, strength, ambient;
    } rows[] = {
        {12, 12, 180, 0.45079, 0.62109, 0.64112, 0.86, 0.66, 4.5, 1},
        {8, 12, 180, 0.79212, 0.35694, -0.49511, 0.85785, 0.65703, 3.47895, 1.5},
        {19, 12, 180, -0.98768, 0.06369, 0.14292, 0.58075, 0.22228, 1.27293, 0.49095},
        {12, 16, 150, 0.33367, 0.94262, -0.01169, 0.86215, 0.66298, 5.82072, 1.27248},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        daylight light = daylight_authored(&(daylight_place){172, 45, rows[i].heading, rows[i].reference}, rows[i].hour,
                                           v3(0.4507896f, 0.6210879f, 0.6411229f), v3(1, 0.86f, 0.66f), 0.5f);
        assert_vec3(light.direction, rows[i].x, rows[i].y, rows[i].z, 1e-5);
        assert_vec3(light.color, 1, rows[i].green, rows[i].blue, 1e-5);
        assert_near(4.5 * light.intensity, rows[i].strength, 1e-5);
        assert_near(light.ambient, rows[i].ambient, 1e-5);
    }
}

static void test_clock(void **state) {
    (void)state;
    const clock_table clock = {
        .toward = {0.3f, 0.7f, 0.4f},
        .sun = 2,
        .tint = 0.5f,
        .elevation = 4,
        .azimuth = -10,
        .skywarm = 1,
        .arc = {.start = 6, .span = 12, .elevation = 50, .azimuth = -90, .sweep = 180, .reference = 12}};
    static const float rows[][10] = {
        {12, 0.36875, 0.83352, 0.41141, 2, 1.9, 1.78, 1, 0.93, 0.84},
        {7, 0.65409, 0.68825, 0.31381, 2, 1.69656, 1.33244, 0.98056, 0.81916, 0.6561},
        {18, 0.19954, 0.62881, 0.75152, 0.19171, 0.17148, 0.16542, 0.32336, 0.27925, 0.25915},
        {22, -0.04447, 0.58017, 0.81328, 0.132, 0.156, 0.24, 0.077, 0.08463, 0.1176},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const float *row = rows[i];
        clock_light light = clock_light_at(&clock, row[0]);
        assert_vec3(light.direction, row[1], row[2], row[3], 1e-5);
        assert_vec3(light.color, row[4], row[5], row[6], 1e-5);
        assert_vec3(light.shade, row[7], row[8], row[9], 1e-5);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_solar_position_and_levels),
        cmocka_unit_test(test_authored_sun),
        cmocka_unit_test(test_clock),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
