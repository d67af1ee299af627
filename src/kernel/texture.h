/* Filtered texture reads. */
#pragma once

#include "kernel/scene.h"

typedef struct k_rgba {
    vec3 rgb;
    float alpha;
} k_rgba;

enum k_read { K_READ_SRGB = 1 << 0, K_READ_PREMULTIPLIED = 1 << 1 };

/* Brings a coordinate into 0..1. */
K_INLINE float k_wrap_coordinate(float t, uint32_t wrap) {
    if (wrap == K_WRAP_REPEAT)
        t -= floorf(t);
    else if (wrap == K_WRAP_MIRROR)
        t = 1.0f - fabsf(t - 2.0f * floorf(0.5f * t) - 1.0f);
    return saturate(t);
}

K_INLINE uint32_t k_wrap_texel(int32_t at, uint32_t size, uint32_t wrap) {
    if (at < 0)
        return wrap == K_WRAP_REPEAT ? size - 1 : 0;
    return (uint32_t)at < size ? (uint32_t)at : wrap == K_WRAP_REPEAT ? 0 : size - 1;
}

/* In texels, from the middle of the first when they are blended. */
K_INLINE vec2 k_texel_place(k_texture t, vec2 uv) {
    float shift = t.nearest ? 0.0f : 0.5f;
    return v2(k_wrap_coordinate(uv.x, t.wrap_u) * (float)t.width - shift,
              k_wrap_coordinate(uv.y, t.wrap_v) * (float)t.height - shift);
}

K_INLINE k_rgba k_read_texture(const k_scene *scene, uint32_t index, vec2 uv, uint32_t how) {
    k_texture t = scene->textures[index];
    vec2 place = k_texel_place(t, uv);
    float left = floorf(place.x), top = floorf(place.y);
    float across = t.nearest ? 0.0f : place.x - left, down = t.nearest ? 0.0f : place.y - top;
    k_rgba sum = {{0.0f, 0.0f, 0.0f}, 0.0f};
    for (int32_t tap = 0; tap < 4; tap++) {
        uint32_t texel =
            scene->texels[t.first_texel + k_wrap_texel((int32_t)top + (tap >> 1), t.height, t.wrap_v) * t.width +
                          k_wrap_texel((int32_t)left + (tap & 1), t.width, t.wrap_u)];
        uint32_t r = texel & 255u, g = texel >> 8 & 255u, b = texel >> 16 & 255u;
        vec3 rgb = how & K_READ_SRGB ? v3(scene->srgb_table[r], scene->srgb_table[g], scene->srgb_table[b])
                                     : v3_scale(v3((float)r, (float)g, (float)b), 1.0f / 255.0f);
        float weight = (tap & 1 ? across : 1.0f - across) * (tap & 2 ? down : 1.0f - down);
        float covered = weight * (float)(texel >> 24) * (1.0f / 255.0f);
        sum.rgb = v3_madd(sum.rgb, rgb, how & K_READ_PREMULTIPLIED ? covered : weight);
        sum.alpha += covered;
    }
    return sum;
}

K_INLINE vec2 k_place_uv(K_GLOBAL const k_texture_use *use, vec2 first_set, vec2 second_set) {
    vec2 uv = use->uv_set ? second_set : first_set;
    return v2(use->matrix[0] * uv.x + use->matrix[1] * uv.y + use->matrix[2],
              use->matrix[3] * uv.x + use->matrix[4] * uv.y + use->matrix[5]);
}
