#include "bake/lightmap/brightness.h"

static float largest_of(vec4 value, int lanes) {
    float largest = 0;
    for (int lane = 0; lane < lanes; lane++)
        largest = maxf(fabsf(value[lane]), largest);
    return largest;
}

/* Of an anchor's irradiance, and of its directional planes. */
static float largest_at(const sample_light *light, uint32_t anchor, uint32_t sample) {
    float largest = largest_of(plane_values(light, anchor)[sample], 3);
    for (uint32_t colour = 0; light->planes.directional && colour < 3; colour++)
        largest =
            maxf(largest_of(plane_values(light, directional_plane(light->planes, anchor, colour))[sample], 4), largest);
    return largest;
}

/* Few samples are too bright, so the threads only look for one. All planes of such a sample are dimmed alike. */
static clipping fit_anchor(const sample_light *light, uint32_t anchor) {
    bool any = false;
#pragma omp parallel for reduction(|| : any)
    for (uint32_t i = 0; i < light->sample_count; i++)
        any = any || largest_at(light, anchor, i) > HALF_MAX;
    clipping clipped = {0};
    for (uint32_t i = 0; any && i < light->sample_count; i++) {
        float largest = largest_at(light, anchor, i), dimming = dimming_to(largest, HALF_MAX);
        vec4 *irradiance = &plane_values(light, anchor)[i];
        clipping_count(&clipped, (*irradiance)[0] + (*irradiance)[1] + (*irradiance)[2], largest);
        *irradiance *= dimming;
        for (uint32_t colour = 0; light->planes.directional && colour < 3; colour++)
            plane_values(light, directional_plane(light->planes, anchor, colour))[i] *= dimming;
    }
    return clipped;
}

clipping fit_to_halves(const sample_light *light) {
    clipping worst = {0};
    for (uint32_t anchor = 0; anchor < light->planes.anchor_count; anchor++)
        worst = clipping_worse(worst, fit_anchor(light, anchor));
    return worst;
}
