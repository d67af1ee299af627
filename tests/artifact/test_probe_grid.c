#include "support/testing.h"

#include "artifact/probes.h"

#include <float.h>

static bool pfx_accepts(const kiln_probe_grid *grid) {
    for (int axis = 0; axis < 3; axis++)
        if (fabs(((double)grid->max[axis] - grid->min[axis]) / grid->spacing - (grid->dims[axis] - 1)) > 1e-5)
            return false;
    return true;
}

/* In whole millimetres, so that the grid divides as it would be typed. */
static kiln_probe_grid fit_and_check(const int64_t low[3], const uint32_t steps[3], int64_t step) {
    double min[3], max[3], spacing = (double)step / 1000;
    for (int axis = 0; axis < 3; axis++) {
        min[axis] = (double)low[axis] / 1000;
        max[axis] = (double)(low[axis] + steps[axis] * step) / 1000;
    }
    kiln_probe_grid grid;
    kiln_error err;
    assert_ok(probe_grid_fit(min, max, spacing, &grid, &err), err);
    kiln_probe_grid plain = {.spacing = (float)spacing};
    for (int axis = 0; axis < 3; axis++) {
        double slack = 0.01 * spacing + 4 * FLT_EPSILON * fmax(fabs(min[axis]), fabs(max[axis]));
        assert_int_equal(grid.dims[axis], steps[axis] + 1);
        assert_true(grid.min[axis] <= (float)min[axis] && grid.max[axis] >= (float)max[axis]);
        assert_near(grid.min[axis], min[axis], slack);
        assert_near(grid.min[axis] + (double)grid.spacing * steps[axis], max[axis], slack);
        plain.min[axis] = (float)min[axis], plain.max[axis] = (float)max[axis], plain.dims[axis] = grid.dims[axis];
    }
    plain.count = grid.count;
    if (pfx_accepts(&plain))
        assert_memory_equal(&grid, &plain, sizeof grid);
    return grid;
}

static void every_grid_that_divides_as_typed_is_made(void **state) {
    (void)state;
    static const int64_t spacings[] = {50, 100, 150, 200, 250, 300, 700, 1100};
    uint64_t seed = 1;
    for (int64_t reach = 100; reach <= 1000000; reach *= 10) {
        int accepted = 0;
        for (int trial = 0; trial < 200; trial++) {
            int64_t low[3];
            uint32_t steps[3];
            for (int axis = 0; axis < 3; axis++) {
                seed = seed * 6364136223846793005u + 1442695040888963407u;
                low[axis] = 100 * ((int64_t)(seed >> 40) % (2 * reach) - reach);
                steps[axis] = (uint32_t)(seed >> 20) % (axis == 1 ? 30 : 400);
            }
            kiln_probe_grid grid = fit_and_check(low, steps, spacings[trial % COUNT_OF(spacings)]);
            accepted += pfx_accepts(&grid);
        }
        assert_true(reach > 100 || accepted == 200);
    }
}

static void long_and_distant_grids_suit_pfx(void **state) {
    (void)state;
    for (int64_t start = 0; start <= 10000000; start = 10 * start + 1100) {
        kiln_probe_grid grid = fit_and_check((int64_t[]){start, 0, 0}, (uint32_t[]){1000, 0, 0}, 100);
        assert_true(pfx_accepts(&grid));
    }
}

static void a_grid_that_does_not_divide_is_refused(void **state) {
    (void)state;
    kiln_probe_grid grid;
    kiln_error err;
    const double zero[3] = {0};
    assert_refused(probe_grid_fit(zero, (double[]){100.05, 0, 0}, 0.1, &grid, &err), err, "a max of 100 or 100.1");
    assert_refused(probe_grid_fit(zero, (double[]){100.00001, 0, 0}, 0.1, &grid, &err), err, "= 100.00001;");
    assert_refused(probe_grid_fit((double[]){1e5, 0, 0}, (double[]){100001.003, 0, 0}, 0.3, &grid, &err), err,
                   "divide");
    assert_refused(probe_grid_fit((double[]){1e7, 0, 0}, (double[]){1e7 + 0.6, 0, 0}, 0.3, &grid, &err), err, "origin");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_grid_that_divides_as_typed_is_made),
        cmocka_unit_test(long_and_distant_grids_suit_pfx),
        cmocka_unit_test(a_grid_that_does_not_divide_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
