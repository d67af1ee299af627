#include "bake/probes/daylight.h"

enum { SKY_TEXELS_AVERAGED = 4099 };

float outdoor_irradiance(const lighting *light, const light_channel *channel) {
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
