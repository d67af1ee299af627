#include "artifact/lobe_harmonics.h"

#include "base/half.h"

/* Opposite lobes differ by exactly the first order. As much of that as the lobes are one-sided is taken for a point. */
kiln_probe_harmonics harmonics_from_lobes(const kiln_probe_lobes *lobes) {
    kiln_probe_harmonics harmonics;
    for (int c = 0; c < 3; c++) {
        vec3 positive = v3(lobes->rgb[0][c], lobes->rgb[2][c], lobes->rgb[4][c]);
        vec3 negative = v3(lobes->rgb[1][c], lobes->rgb[3][c], lobes->rgb[5][c]);
        vec3 first = v3_sub(positive, negative), d = v3_unit(first);
        float total = v3_sum(v3_add(positive, negative));
        float point = total > 0 ? v3_length(first) * v3_sum(v3_abs(first)) / total : 0;
        float even = (total - point * v3_sum(v3_abs(d))) / 6;
        const float moments[TERMS] = {point + 4 * even,
                                      first.y,
                                      first.z,
                                      first.x,
                                      point * d.x * d.y,
                                      point * d.y * d.z,
                                      point * (3 * d.z * d.z - 1),
                                      point * d.x * d.z,
                                      point * (d.x * d.x - d.y * d.y)};
        for (int k = 0; k < TERMS; k++)
            harmonics.rgb[k][c] = half_to_float(half_from_float(moments[k] * HARMONIC_NORMS[k]));
    }
    return harmonics;
}
