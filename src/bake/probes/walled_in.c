#include "bake/probes/placement.h"

#include "bake/probes/daylight.h"
#include "bake/probes/validity.h"
#include "scene/part_traits.h"

#define CRACK_SHARE 1e-4f /* of the light outdoors: what seeps in between the faces of a wall */

static bool has_own_lights(const world *w) {
    for (uint32_t i = 0; i < w->material_count; i++)
        if (material_glows(&w->materials[i]))
            return true;
    return w->lamp_count > 0;
}

static float mean_lobe(const float *lobes) {
    float sum = 0;
    for (int k = 0; k < 18; k++)
        sum += lobes[k];
    return sum / 6;
}

darkness darkness_under(const world *w, const lighting *light) {
    darkness dark = {light->channel_count};
    if (has_own_lights(w)) /* a lamp may be ever so dim beside the sun, so only black is dark */
        return dark;
    for (uint32_t c = 0; c < light->channel_count; c++)
        dark.most[c] = CRACK_SHARE * outdoor_irradiance(light, &light->channels[c]);
    return dark;
}

bool disable_if_walled_in(const darkness *dark, probe_site *site, const float *means, size_t channel_floats) {
    bool walled_in = probe_enabled(&site->geometry) && site->open_backfaces > MOST_BACKFACES;
    for (uint32_t c = 0; walled_in && c < dark->channel_count; c++)
        walled_in = mean_lobe(means + c * channel_floats) <= dark->most[c];
    if (walled_in)
        site->geometry.flags = (uint16_t)(site->open_backfaces << PROBE_BACKFACE_SHIFT);
    return walled_in;
}
