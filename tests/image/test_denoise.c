#include "image/denoise.h"
#include "support/testing.h"

enum { SIDE = 48 };

static float truth(uint32_t texel) { return texel % SIDE < SIDE / 2 ? 0.2f : 0.8f; }

static double error_of(const vec3 *light) {
    double sum = 0;
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        sum += squared(light[i].y - truth(i));
    return sqrt(sum / (SIDE * SIDE));
}

static void check_noise_falls(bool is_lightmap) {
    kiln_error err = {0};
    if (!denoise_is_built_in(NULL)) {
        assert_refused(denoiser_open(&err), err, "scripts/denoiser");
        return;
    }
    static vec3 light[SIDE * SIDE], albedo[SIDE * SIDE], normal[SIDE * SIDE];
    uint32_t random = 1;
    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        random = random * 1664525u + 1013904223u;
        light[i] = v3_all(truth(i) * (0.5f + (float)(random >> 8) * 0x1p-24f));
        albedo[i] = v3_all(truth(i));
        normal[i] = v3(0, 0, 1);
    }
    double before = error_of(light);
    denoiser *d = denoiser_open(&err);
    assert_ok(d, err);
    assert_ok(denoiser_run(d, &(denoise_image){SIDE, SIDE, light, albedo, normal, is_lightmap}, &err), err);
    denoiser_close(d);
    assert_near(error_of(light), 0, before / 4);
}

static void a_picture_loses_its_noise_and_keeps_its_edge(void **state) {
    (void)state;
    check_noise_falls(false);
}

static void so_does_a_lightmap(void **state) {
    (void)state;
    check_noise_falls(true);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_picture_loses_its_noise_and_keeps_its_edge),
        cmocka_unit_test(so_does_a_lightmap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
