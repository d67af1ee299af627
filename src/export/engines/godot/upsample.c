#include "export/engines/godot/upsample.h"

#include "export/engines/texels.h"

/* The gentler of the steps to the two neighbours, so that a gradient stays smooth and another chart has no say. */
static inline vec3 limited_slope(vec3 before, vec3 here, vec3 after) {
    vec3 in = v3_sub(here, before), out = v3_sub(after, here), none = v3_all(0);
    return v3_add(v3_max(v3_min(in, out), none), v3_min(v3_max(in, out), none));
}

void upsample_layer(const uint16_t *texels, uint32_t size, uint16_t *doubled) {
    size_t row = 4 * (size_t)size;
#pragma omp parallel for
    for (size_t y = 0; y < size; y++)
        for (size_t x = 0; x < size; x++) {
            const uint16_t *at = texels + y * row + 4 * x;
            vec3 here = texel_rgb(at);
            vec3 across = limited_slope(texel_rgb(x ? at - 4 : at), here, texel_rgb(x + 1 < size ? at + 4 : at));
            vec3 down = limited_slope(texel_rgb(y ? at - row : at), here, texel_rgb(y + 1 < size ? at + row : at));
            for (size_t v = 0; v < 2; v++)
                for (size_t u = 0; u < 2; u++)
                    texel_store(doubled + (2 * y + v) * 2 * row + 4 * (2 * x + u),
                                v3_madd(v3_madd(here, across, u ? 0.25f : -0.25f), down, v ? 0.25f : -0.25f), 1);
        }
}
