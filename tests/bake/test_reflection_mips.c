#include "support/testing.h"

#include "artifact/reflection.h"
#include "bake/reflection/mips.h"
#include "base/cube.h"
#include "base/half.h"

#include <omp.h>

enum picture { UNIFORM, ONE_TEXEL_SUN, WINDOW, BLOTCHES, SUN_IN_THE_DARK, PICTURES };

static vec3 texel_axis(uint32_t texel, uint32_t side) {
    return cube_texel_direction(texel / (side * side), texel % side, texel / side % side, side);
}

static float picture_at(enum picture picture, uint32_t texel, uint32_t side, uint32_t color) {
    vec3 d = v3_unit(texel_axis(texel, side));
    bool sun = texel == (const uint32_t[]){0, side * side * 5 / 2 + side / 2, side * side * 21 / 4 + side / 3}[color];
    switch (picture) {
    case UNIFORM:
        return 0.7f + (float)color;
    case ONE_TEXEL_SUN:
        return sun ? HALF_MAX : 0.3f;
    case WINDOW:
        return d.x > 0.6f && d.y > 0.1f ? 40 : 0.05f + 0.01f * (float)(texel * 7 % 5);
    case BLOTCHES:
        return sinf(9 * d.x + (float)color) * sinf(7 * d.z) > 0.8f ? 30 : 0.1f;
    default:
        return sun ? HALF_MAX : 0;
    }
}

static uint16_t **filtered_pictures(uint32_t side) {
    kiln_error err;
    uint16_t **cubes = ARENA_NEW(test_memory(), uint16_t *, PICTURES, &err);
    for (uint32_t picture = 0; picture < PICTURES; picture++) {
        cubes[picture] = ARENA_NEW(test_memory(), uint16_t, 4 * cube_texel_count(side), &err);
        for (uint32_t i = 0; i < 24 * side * side; i++)
            cubes[picture][i] = half_from_float(i % 4 == 3 ? maxf(-v3_unit(texel_axis(i / 4, side)).y, 0) + 0.01f
                                                           : picture_at(picture, i / 4, side, i % 4));
    }
    assert_ok(reflection_mips_fill(cubes, PICTURES, side, &err), err);
    return cubes;
}

/* Every texel of mip 0, weighted by its solid angle, its cosine, and GGX's density at the half vector. */
static void convolve(uint16_t *const *cubes, uint32_t side, vec3 normal, double roughness, double means[PICTURES][4]) {
    double alpha_squared = fmax(pow(roughness, 4), 1e-4), total = 0;
    memset(means, 0, PICTURES * sizeof *means);
    for (uint32_t texel = 0; texel < 6 * side * side; texel++) {
        vec3 axis = texel_axis(texel, side), light = v3_unit(axis);
        if (v3_dot(normal, light) <= 0)
            continue;
        double length = v3_length(axis), cosine = v3_dot(normal, v3_unit(v3_add(normal, light)));
        double spread = cosine * cosine * (alpha_squared - 1) + 1;
        double weight = v3_dot(normal, light) / (spread * spread * length * length * length);
        total += weight;
        for (int i = 0; i < 4 * PICTURES; i++)
            means[i / 4][i % 4] += weight * half_to_float(cubes[i / 4][4 * texel + i % 4]);
    }
    for (int i = 0; i < 4 * PICTURES; i++)
        means[i / 4][i % 4] /= total;
}

static void test_mips_match_a_brute_force_convolution(void **state) {
    (void)state;
    for (uint32_t side = 4; side <= 64; side *= 4) {
        uint16_t **cubes = filtered_pictures(side);
        for (uint32_t mip = 1; side >> mip; mip++) {
            uint32_t count = 6 * (side >> mip) * (side >> mip);
            for (uint32_t texel = 0; texel < count; texel += count / 200 * 2 + 1) {
                double expected[PICTURES][4];
                convolve(cubes, side, v3_unit(texel_axis(texel, side >> mip)), mip / log2(side), expected);
                for (int i = 0; i < 4 * PICTURES; i++) /* the constant is for black, beside a sun of 65504 */
                    assert_near(half_to_float(cubes[i / 4][4 * (cube_mip_start(side, mip) + texel) + i % 4]),
                                expected[i / 4][i % 4], 0.02 * expected[i / 4][i % 4] + 1e-6);
            }
        }
    }
}

static double mean_of(const uint16_t *cube, uint32_t resolution, uint32_t mip, uint32_t color) {
    double sum = 0, total = 0;
    for (uint32_t side = resolution >> mip, texel = 0; texel < 6 * side * side; texel++) {
        double weight = pow(v3_length(texel_axis(texel, side)), -3);
        sum += weight * half_to_float(cube[4 * (cube_mip_start(resolution, mip) + texel) + color]);
        total += weight;
    }
    return sum / total;
}

static void test_mips_keep_the_mean_and_a_uniform_sky(void **state) {
    (void)state;
    uint16_t **cubes = filtered_pictures(128);
    for (uint32_t picture = 0; picture < PICTURES; picture++)
        for (uint32_t color = 0; color < 4; color++) {
            double mean = mean_of(cubes[picture], 128, 0, color);
            for (uint32_t mip = 1; 128 >> mip >= 8; mip++)
                assert_within(mean_of(cubes[picture], 128, mip, color), mean, 0.02);
        }
    for (size_t texel = 0; texel < cube_texel_count(128); texel++)
        assert_memory_equal(cubes[UNIFORM] + 4 * texel, cubes[UNIFORM], 3 * sizeof(uint16_t));
}

static void test_any_thread_count_gives_the_same_bytes(void **state) {
    (void)state;
    omp_set_num_threads(3);
    uint16_t **many = filtered_pictures(32);
    omp_set_num_threads(1);
    uint16_t **one = filtered_pictures(32);
    for (uint32_t picture = 0; picture < PICTURES; picture++)
        assert_memory_equal(one[picture], many[picture], 8 * cube_texel_count(32));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_mips_match_a_brute_force_convolution),
        cmocka_unit_test(test_mips_keep_the_mean_and_a_uniform_sky),
        cmocka_unit_test(test_any_thread_count_gives_the_same_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
