#include "base/vec3_array.h"
#include "runtime/half_texels.h"
#include "runtime/hours.h"

#include <kiln/read/texture.h>

void kiln_texture_sample(const kiln_texture *texture, float u, float v, float hour, float result[4]) {
    hour_blend blend = hour_blend_at(texture->anchors, texture->layer_count, hour);
    vec2 place = v2(saturate(u) * (float)texture->width, saturate(v) * (float)texture->height);
    rgba sum = {0};
    for (int32_t corner = 0; corner < 4; corner++) {
        bilinear_tap tap = bilinear_tap_at(place, corner);
        size_t column = MIN((uint32_t)MAX(tap.column, 0), texture->width - 1),
               row = MIN((uint32_t)MAX(tap.row, 0), texture->height - 1);
        size_t first = 4 * (row * texture->width + column);
        sum = rgba_add_texel(sum, texture->layers[blend.before] + first, tap.weight * (1 - blend.share));
        sum = rgba_add_texel(sum, texture->layers[blend.after] + first, tap.weight * blend.share);
    }
    v3_store(sum.rgb, result);
    result[3] = sum.alpha;
}
