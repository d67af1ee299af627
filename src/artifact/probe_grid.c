#include "artifact/probes.h"
#include "base/vec3_array.h"

#include <float.h>

/* How far from a whole number of steps pfx's readers let the stored floats be. */
static const double PFX_MISS = 1e-5;
enum { MOST_SPACINGS_TRIED = 1 << 16 };

static double steps_between(double low, double high, double spacing) { return (high - low) / spacing; }
static double miss_of(double steps) { return fabs(steps - round(steps)); }

/* The most that rounding the three numbers to floats changes the steps by. */
static double rounding_miss(double low, double high, double spacing) {
    return FLT_EPSILON / 2 * (fabs(low) + fabs(high) + (high - low)) / spacing;
}

static bool check_axis(int axis, double low, double high, double spacing, double most_miss, kiln_error *err) {
    if (!(spacing > 0) || !isfinite(spacing))
        return fail(err, KILN_BAD_INPUT, "the spacing must be a positive number");
    if (!isfinite(low) || !isfinite(high) || high < low)
        return fail(err, KILN_BAD_INPUT, "on %c, max (%g) must be finite and not below min (%g)", "xyz"[axis], high,
                    low);
    double steps = steps_between(low, high, spacing);
    /* Only a near miss needs every digit. */
    int digits = miss_of(steps) * spacing > 1e-5 * fmax(fabs(low), fabs(high)) ? 7 : 12;
    return miss_of(steps) <= most_miss ||
           fail(err, KILN_BAD_INPUT,
                "on %c, the spacing %.*g does not divide max - min = %.*g; a max of %.*g or %.*g would do", "xyz"[axis],
                digits, spacing, digits, high - low, digits, low + floor(steps) * spacing, digits,
                low + ceil(steps) * spacing);
}

bool probe_grid_make(vec3 min, vec3 max, float spacing, kiln_probe_grid *grid, kiln_error *err) {
    *grid = (kiln_probe_grid){{min.x, min.y, min.z}, {max.x, max.y, max.z}, spacing};
    double count = 1, steps[3];
    for (int axis = 0; axis < 3; axis++) {
        double low = grid->min[axis], high = grid->max[axis];
        if (!check_axis(axis, low, high, spacing, PFX_MISS + rounding_miss(low, high, spacing), err))
            return false;
        steps[axis] = round(steps_between(low, high, spacing));
        count *= steps[axis] + 1;
    }
    if (count > UINT32_MAX)
        return fail(err, KILN_BAD_INPUT, "the grid has %.3g probes; the format's limit is %u", count, UINT32_MAX);
    for (int axis = 0; axis < 3; axis++)
        grid->dims[axis] = (uint32_t)steps[axis] + 1;
    grid->count = (uint32_t)count;
    return true;
}

static bool pfx_counts(float low, float high, float spacing, double steps) {
    return fabs(steps_between(low, high, spacing) - steps) <= PFX_MISS;
}

/* Moves one bound a little, and only outwards so that the grid still holds every point that was asked for. */
static bool fit_axis(float *low, float *high, float spacing, double steps) {
    double length = steps * spacing, growth = length - ((double)*high - *low);
    if (growth > fmin(0.01 * spacing + 2 * FLT_EPSILON * fmaxf(fabsf(*low), fabsf(*high)), 0.25 * spacing))
        return false;
    float higher = fmaxf((float)(*low + length), *high), lower = fminf((float)(*high - length), *low);
    if (pfx_counts(*low, *high, spacing, steps))
        return true;
    if (pfx_counts(*low, higher, spacing, steps))
        *high = higher;
    else
        *low = lower;
    return pfx_counts(*low, *high, spacing, steps);
}

/* Takes the least spacing at which every axis fits. Where there is none, the grid stays as it is. */
static void fit_for_pfx(kiln_probe_grid *grid, const double steps[3]) {
    float spacing = grid->spacing;
    for (int tried = 0; tried < MOST_SPACINGS_TRIED; tried++) {
        kiln_probe_grid moved = *grid;
        moved.spacing = spacing;
        int axis = 0;
        while (axis < 3 && fit_axis(&moved.min[axis], &moved.max[axis], spacing, steps[axis]))
            axis++;
        if (axis == 3) {
            *grid = moved;
            return;
        }
        spacing = nextafterf(spacing, INFINITY);
    }
}

static bool round_typed_grid(const double min[3], const double max[3], double spacing, kiln_probe_grid *grid,
                             kiln_error *err) {
    double steps[3];
    for (int axis = 0; axis < 3; axis++) {
        double typing_miss = PFX_MISS + 0x1p-28 * rounding_miss(min[axis], max[axis], spacing); /* that of doubles */
        if (!check_axis(axis, min[axis], max[axis], spacing, typing_miss, err))
            return false;
        steps[axis] = round(steps_between(min[axis], max[axis], spacing));
    }
    fit_for_pfx(grid, steps);
    for (int axis = 0; axis < 3; axis++)
        if (round(steps_between(grid->min[axis], grid->max[axis], grid->spacing)) != steps[axis])
            return fail(
                err, KILN_BAD_INPUT,
                "on %c, 32-bit floats cannot tell probes %g apart at %.12g; widen the spacing, or move the scene "
                "nearer to the origin",
                "xyz"[axis], spacing, fabs(min[axis]) > fabs(max[axis]) ? min[axis] : max[axis]);
    return true;
}

bool probe_grid_fit(const double min[3], const double max[3], double spacing, kiln_probe_grid *grid, kiln_error *err) {
    kiln_probe_grid rounded = {.spacing = (float)spacing};
    bool floats_divide = true;
    for (int axis = 0; axis < 3; axis++) {
        rounded.min[axis] = (float)min[axis];
        rounded.max[axis] = (float)max[axis];
        floats_divide &= miss_of(steps_between(rounded.min[axis], rounded.max[axis], rounded.spacing)) <= PFX_MISS;
    }
    return (floats_divide || round_typed_grid(min, max, spacing, &rounded, err)) &&
           probe_grid_make(v3_from(rounded.min), v3_from(rounded.max), rounded.spacing, grid, err);
}

dvec3 probe_position(const kiln_probe_grid *grid, uint32_t index, const probe_geometry *geometry) {
    double at[3];
    for (int axis = 0; axis < 3; axis++) {
        double steps = index % grid->dims[axis];
        at[axis] = grid->min[axis] + grid->spacing * (steps + (geometry ? half_to_float(geometry->offset[axis]) : 0));
        index /= grid->dims[axis];
    }
    return (dvec3){at[0], at[1], at[2]};
}
