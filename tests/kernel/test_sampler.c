#include "support/testing.h"

#include "kernel/sampler.h"

enum { MOST_POINTS = 1536 };

static float around(float a, float b) { return minf(fabsf(a - b), 1 - fabsf(a - b)); }

/* In the spacing of a square grid of as many points, on a square whose sides wrap round. */
static float least_distance(const vec2 *points, uint32_t count) {
    float least = 1;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < i; j++)
            least = minf(least, hypotf(around(points[i].x, points[j].x), around(points[i].y, points[j].y)));
    return least * sqrtf((float)count);
}

static void test_every_run_of_a_power_of_two_lies_far_apart(void **state) {
    (void)state;
    vec2 points[MOST_POINTS];
    for (uint32_t count = 16; count <= MOST_POINTS; count *= 2)
        for (uint32_t dimension = 0; dimension < 3 * K_DIM_COUNT; dimension++) {
            for (uint32_t i = 0; i < count; i++)
                points[i] = k_sample_square(k_sampler_for(5, dimension % 3 * count + i, 9), dimension);
            assert_true(least_distance(points, count) > 0.5f);
        }
}

static void test_a_probes_rounds_lie_far_apart(void **state) {
    (void)state;
    vec2 points[MOST_POINTS];
    for (uint32_t count = 384; count <= MOST_POINTS; count *= 2)
        for (uint32_t run = 0; run < 3; run++) {
            for (uint32_t i = 0; i < count; i++)
                points[i] = k_move_by_thirds(
                    k_sample_square(k_sampler_for(5, (run * count + i) / 3, 9), K_DIM_DIRECTION), i % 3);
            assert_true(least_distance(points, count) > 0.5f);
        }
}

/* Over many elements, one sample's four numbers fill all cells of a grid alike; otherwise paths would be biased. */
static void test_dimensions_are_even_and_independent(void **state) {
    (void)state;
    enum { SIDE = 4, CELLS = SIDE * SIDE * SIDE * SIDE, EACH = 1000 };
    uint32_t counts[CELLS] = {0};
    for (uint32_t element = 0; element < CELLS * EACH; element++) {
        vec2 first = k_sample_square(k_sampler_for(element, 2, 1), 0),
             second = k_sample_square(k_sampler_for(element, 2, 1), 5);
        const float numbers[] = {first.x, first.y, second.x, second.y};
        uint32_t cell = 0;
        for (size_t i = 0; i < COUNT_OF(numbers); i++) {
            assert_true(numbers[i] >= 0 && numbers[i] < 1);
            cell = cell * SIDE + (uint32_t)(numbers[i] * SIDE);
        }
        counts[cell]++;
    }
    double chi_squared = 0;
    for (uint32_t cell = 0; cell < CELLS; cell++)
        chi_squared += pow((double)counts[cell] - EACH, 2) / EACH;
    assert_near(chi_squared, CELLS - 1, 4 * sqrt(2 * (CELLS - 1)));
}

static void test_the_circle_is_round(void **state) {
    (void)state;
    for (int i = 0; i <= 1000; i++) {
        assert_near(k_circle((float)i / 1000).x, cos(2 * M_PI * i / 1000), 1e-6);
        assert_near(k_circle((float)i / 1000).y, sin(2 * M_PI * i / 1000), 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_run_of_a_power_of_two_lies_far_apart),
        cmocka_unit_test(test_a_probes_rounds_lie_far_apart),
        cmocka_unit_test(test_dimensions_are_even_and_independent),
        cmocka_unit_test(test_the_circle_is_round),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
