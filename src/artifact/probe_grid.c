#include "artifact/probes.h"

bool probe_grid_make(vec3 min, vec3 max, float spacing, kiln_probe_grid *grid, kiln_error *err) {
    *grid = (kiln_probe_grid){{min.x, min.y, min.z}, {max.x, max.y, max.z}, spacing};
    if (!(spacing > 0) || !isfinite(spacing))
        return fail(err, KILN_BAD_INPUT, "the spacing must be a positive number");
    double count = 1, steps[3];
    for (int axis = 0; axis < 3; axis++) {
        double low = grid->min[axis], high = grid->max[axis], exact = (high - low) / spacing;
        if (!isfinite(low) || !isfinite(high) || high < low)
            return fail(err, KILN_BAD_INPUT, "on %c, max (%g) must be finite and not below min (%g)", "xyz"[axis], high,
                        low);
        steps[axis] = round(exact);
        double miss = fabs(exact - steps[axis]);
        if (miss > 1e-2)
            return fail(err, KILN_BAD_INPUT,
                        "on %c, the spacing %g does not divide max - min = %g; a max of %g or %g would do", "xyz"[axis],
                        spacing, high - low, low + floor(exact) * spacing, low + ceil(exact) * spacing);
        if (miss > 1e-5)
            return fail(err, KILN_BAD_INPUT,
                        "on %c, the spacing %g does not divide max - min closely enough: as 32-bit floats it goes %.6f "
                        "times; use values that floats hold exactly, such as multiples of 0.125",
                        "xyz"[axis], spacing, exact);
        count *= steps[axis] + 1;
    }
    if (count > UINT32_MAX)
        return fail(err, KILN_BAD_INPUT, "the grid has %.3g probes; the format's limit is %u", count, UINT32_MAX);
    for (int axis = 0; axis < 3; axis++)
        grid->dims[axis] = (uint32_t)steps[axis] + 1;
    grid->count = (uint32_t)count;
    return true;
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
