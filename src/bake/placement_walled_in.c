#include "bake/placement.h"

#include "bake/placement_footing.h"

#define CRACK_SHARE 1e-4f /* of the light outdoors: what seeps in between the faces of a wall */

enum { SKY_TEXELS_AVERAGED = 4099 };

static bool has_own_lights(const world *w) {
    for (uint32_t i = 0; i < w->material_count; i++)
        if (material_glows(&w->materials[i]))
            return true;
    return w->lamp_count > 0;
}

/* Roughly, as R + G + B. */
static float outdoor_irradiance(const lighting *light, const light_channel *channel) {
    vec3 sky = channel->sky_tint;
    if (channel->sky_map != K_NONE) {
        size_t texels = (size_t)light->sky_width * light->sky_height;
        vec3 sum = {0};
        for (size_t i = 0; i < SKY_TEXELS_AVERAGED; i++)
            sum = v3_add(sum, light->sky_maps[channel->sky_map * texels + i * texels / SKY_TEXELS_AVERAGED]);
        sky = v3_mul(sky, v3_scale(sum, 1.0f / SKY_TEXELS_AVERAGED));
    }
    return PI_F * v3_sum(sky) + v3_sum(channel->sun_irradiance);
}

static float mean_lobe(const float *lobes) {
    float sum = 0;
    for (int k = 0; k < 18; k++)
        sum += lobes[k];
    return sum / 6;
}

void disable_walled_in_probes(const world *w, const lighting *light, uint32_t count, probe_site *sites,
                              const float *means, size_t channel_floats) {
    float darkness[K_MAX_CHANNELS] = {
        0}; /* a lamp may be ever so dim beside the sun, so with lamps only none is dark */
    bool has_lamps = has_own_lights(w);
    for (uint32_t c = 0; !has_lamps && c < light->channel_count; c++)
        darkness[c] = CRACK_SHARE * outdoor_irradiance(light, &light->channels[c]);
    for (size_t i = 0; i < count; i++) {
        bool walled_in = probe_enabled(&sites[i].geometry) && sites[i].open_backfaces > MOST_BACKFACES;
        for (uint32_t c = 0; walled_in && c < light->channel_count; c++)
            walled_in = mean_lobe(means + (i * light->channel_count + c) * channel_floats) <= darkness[c];
        if (walled_in)
            sites[i].geometry.flags = (uint16_t)(sites[i].open_backfaces << PROBE_BACKFACE_SHIFT);
    }
}
