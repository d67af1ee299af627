/* A material's procedural layers: the one evaluator, for tracing and for detail maps. */
#pragma once

#include "kernel/layers_noise.h"
#include "kernel/material.h"

/* The means that thresholded patterns fade to, which differ from their value at the noise's mean. */
#define K_GRIME_MEAN 0.381f
#define K_RING_MEAN 0.25f
#define K_SCRATCH_LINE_MEAN 0.088f
#define K_SMUDGE_MEAN 0.163f
#define K_SPECK_SHARE 0.0015f
#define K_SEAM_WIDTH 0.006f
#define K_RELIEF_STEP 0.00012f

/* What one layer does at full amplitude. */
typedef struct k_layer_effect {
    vec3 tint, slope;
    float alpha_scale; /* of the squared roughness */
} k_layer_effect;

K_INLINE k_layer_effect k_tint_effect(float tint) {
    k_layer_effect effect = {v3_all(tint), v3_all(0.0f), 1.0f};
    return effect;
}

/* A seed shifts the position. Large seeds wrap, since they would leave the position no digits. */
K_INLINE float k_short_seed(K_GLOBAL const k_layer *layer) { return (float)(layer->seed % 65521u); }

K_INLINE float k_fibre_shade(K_GLOBAL const float *p, k_spot spot) {
    float streak = k_noise(v3_mul(spot.at, v3(p[0], p[1], p[0])), k_spot_kept(spot, maxf(fabsf(p[0]), fabsf(p[1]))));
    float thread = 0.6f * streak + 0.4f * k_noise_at(spot, p[2]);
    return p[6] * (thread - 0.5f) + p[7] * (k_noise_at(spot, p[3]) - 0.5f);
}

K_INLINE k_layer_effect k_grime(K_GLOBAL const float *p, k_spot spot) {
    float clean = mixf(K_GRIME_MEAN, smooth_step(0.35f, 0.75f, k_noise_pair(spot, p[0], p[1])),
                       maxf(k_spot_kept(spot, p[0]), k_spot_kept(spot, p[1])));
    k_layer_effect effect = {v3_mix(v3(p[2], p[3], p[4]), v3(p[5], p[6], p[7]), clean), v3_all(0.0f),
                             mixf(p[8], p[9], clean)};
    return effect;
}

/* Planks run along X and repeat along Z. */
K_INLINE k_layer_effect k_plank_wood(K_GLOBAL const float *p, k_spot spot) {
    float x = spot.at.x, z = spot.at.z, plank = floorf(z / p[0]), across = z / p[0] - plank;
    float plank_kept = k_spot_kept(spot, 1.0f / p[0]);
    float tone = mixf(0.5f, k_lattice_value(k_lattice_key(v3(plank, 0.0f, 0.0f))), plank_kept);
    /* A seam narrower than the footprint widens and pales, so that it keeps its share of the darkness. */
    float seam_width = clampf(spot.width / p[0], K_SEAM_WIDTH, 1.0f);
    float seam = (2.0f - smooth_step(0.0f, seam_width, across) - smooth_step(0.0f, seam_width, 1.0f - across)) *
                 K_SEAM_WIDTH / seam_width;
    float warp = 0.9f * k_noise(v3(1.4f * x, 3.7f * plank, 6.0f * z), 1.0f) +
                 0.25f * k_noise(v3(6.0f * x, plank, 20.0f * z), 1.0f);
    float rings = p[1] * (z + p[2] * warp) + p[9] * k_noise(v3(0.8f * x, plank, 0.0f), 1.0f);
    float ring = mixf(K_RING_MEAN, smooth_step(0.55f, 0.95f, rings - floorf(rings)), k_spot_kept(spot, 2.0f * p[1]));
    float grain = k_noise(v3(p[3] * x, p[4] * z, plank), k_spot_kept(spot, maxf(fabsf(p[3]), fabsf(p[4]))));
    float figure = 0.55f * ring + 0.25f * grain;
    k_layer_effect effect = k_tint_effect((0.78f + p[5] * tone) * (1.08f - p[6] * figure) * mixf(1.0f, p[7], seam));
    effect.alpha_scale = 0.85f + p[8] * figure;
    return effect;
}

K_INLINE float k_worn_roughness(float roughness, float wear, float gain, float lift, float most) {
    float alpha = squared(roughness);
    return sqrtf(maxf(mixf(alpha, minf(gain * alpha + lift, most), wear), 0.0f));
}

K_INLINE void k_scratch(K_GLOBAL const k_layer *layer, k_spot spot, k_look *look) {
    K_GLOBAL const float *p = layer->params;
    vec3 q = v3_mul(spot.at, v3(0.02f * p[0], p[0], 0.02f * p[0]));
    q.x += k_short_seed(layer);
    float contour = 1.0f - smooth_step(0.0f, 0.045f, fabsf(k_noise(q, 1.0f) - 0.5f));
    float line = mixf(K_SCRATCH_LINE_MEAN, contour, k_spot_kept(spot, 2.0f * p[0]));
    float blotch = smooth_step(0.52f, 0.78f, 0.65f * k_noise_at(spot, p[1]) + 0.35f * k_noise_at(spot, p[2]));
    float smudge = mixf(K_SMUDGE_MEAN, blotch, maxf(k_spot_kept(spot, p[1]), k_spot_kept(spot, p[2])));
    bool in_speck =
        k_lattice_value(k_lattice_key(k_lattice_cell(v3_scale(spot.at, p[3]))) + layer->seed) < K_SPECK_SHARE;
    float speck = mixf(K_SPECK_SHARE, in_speck ? 1.0f : 0.0f, k_spot_kept(spot, p[3]));
    float amount = minf(layer->amplitude, 1.0f), wear = amount * saturate(0.55f * smudge + 0.35f * line + speck);
    look->base = v3_mix(look->base, v3_madd(v3_all(0.06f), look->base, 0.9f), amount * speck);
    if (look->clearcoat > 0.0f)
        look->clearcoat_roughness = k_worn_roughness(look->clearcoat_roughness, wear, 4.0f, 0.02f, 0.35f);
    else
        look->roughness = k_worn_roughness(look->roughness, wear, 3.0f, 0.03f, 0.5f);
}

K_INLINE float k_relief_height(bool leaf, vec3 at, float width) {
    float height = k_octaves(leaf ? v3(30.0f * at.x, 30.0f * at.y, 1.0f) : v3_mul(at, v3(200.0f, 60.0f, 200.0f)),
                             width * (leaf ? 30.0f : 200.0f), leaf ? 3 : 4);
    if (!leaf)
        return 0.0006f * height;
    float wave = squared(squared(sinf(40.0f * at.y + 3.0f * at.x)));
    return 0.0002f * height - 0.00008f * wave * wave * wave * k_detail_kept(40.0f * width);
}

/* The slopes of bark, or of a leaf, along two directions. */
K_INLINE vec2 k_relief(bool leaf, k_spot spot, vec3 first, vec3 second) {
    vec3 heights = v3_all(0.0f);
    for (uint32_t i = 0; i < 3; i++) {
        vec3 at = i == 0 ? spot.at : v3_madd(spot.at, i == 1 ? first : second, K_RELIEF_STEP);
        heights = v3(heights.y, heights.z, k_relief_height(leaf, at, spot.width));
    }
    return v2((heights.y - heights.x) / K_RELIEF_STEP, (heights.z - heights.x) / K_RELIEF_STEP);
}

/* The weighted noise slopes of the kinds that have up to three. */
K_INLINE vec3 k_ripples(K_GLOBAL const k_layer *layer, k_spot spot) {
    K_GLOBAL const float *p = layer->params;
    vec3 frequencies = v3_all(0.0f), gains = v3_all(0.0f), slope = v3_all(0.0f);
    if (layer->kind == K_LAYER_FIBRE || layer->kind == K_LAYER_WALL_MOTTLE) {
        frequencies = v3(p[4], p[5], 0.0f);
        gains = v3(p[8], p[9], 0.0f);
    } else if (layer->kind == K_LAYER_CRINKLE) {
        frequencies = v3(p[0], p[1], 0.0f);
        gains = v3(p[2], p[3], 0.0f);
    } else if (layer->kind == K_LAYER_COAT_WOBBLE && p[0] > 0.0f) {
        frequencies = v3(p[0], p[1], p[2]);
        gains = v3(1.0f, p[3], p[4]);
    }
    for (uint32_t i = 0; i < 3; i++)
        if (v3_axis(gains, i) != 0.0f)
            slope = v3_madd(slope, k_noise_slope(spot, v3_axis(frequencies, i)), v3_axis(gains, i));
    return slope;
}

K_INLINE k_layer_effect k_world_effect(K_GLOBAL const k_layer *layer, k_spot spot) {
    K_GLOBAL const float *p = layer->params;
    switch (layer->kind) {
    case K_LAYER_VALUE:
        return k_tint_effect(2.0f * k_noise_at(spot, layer->frequency));
    case K_LAYER_FBM:
        return k_tint_effect(2.0f *
                             k_octaves(v3_scale(spot.at, layer->frequency), spot.width * fabsf(layer->frequency), 4));
    case K_LAYER_WALL_MOTTLE:
        return k_tint_effect(1.0f + p[6] * (k_noise_pair(spot, p[0], p[1]) - 0.5f) +
                             p[7] * (k_noise_pair(spot, p[2], p[3]) - 0.5f));
    case K_LAYER_GRIME:
        return k_grime(p, spot);
    case K_LAYER_PLANK_WOOD:
        return p[0] > 0.0f ? k_plank_wood(p, spot) : k_tint_effect(1.0f);
    case K_LAYER_BARK:
        return k_tint_effect(0.75f + 0.5f * k_octaves(v3_scale(spot.at, 300.0f), 300.0f * spot.width, 4));
    default:
        return k_tint_effect(1.0f);
    }
}

K_INLINE void k_apply_effect(k_layer_effect effect, float amplitude, k_look *look) {
    float amount = saturate(amplitude);
    look->base = v3_max(v3_mul(look->base, v3_mix(v3_all(1.0f), effect.tint, amount)), v3_all(0.0f));
    if (effect.alpha_scale != 1.0f)
        look->roughness = mixf(look->roughness, sqrtf(saturate(effect.alpha_scale * squared(look->roughness))), amount);
    vec3 along = v3_madd(effect.slope, look->normal, -v3_dot(effect.slope, look->normal));
    if (v3_dot(along, along) > 0.0f)
        look->normal = v3_unit(v3_madd(look->normal, along, -amplitude));
}

/* Applies the layers in order. Patterns finer than `footprint` (metres) or `uv_footprint` fade to their means; 0 keeps
 * everything. `tangent` and `bitangent` are the unit directions in which u and v grow. */
K_INLINE void k_apply_layers(K_GLOBAL const k_material *material, vec3 world_position, vec2 uv, float footprint,
                             float uv_footprint, vec3 tangent, vec3 bitangent, k_look *look) {
    for (uint32_t i = 0; i < material->layer_count; i++) {
        K_GLOBAL const k_layer *layer = &material->layers[i];
        if (layer->amplitude == 0.0f)
            continue;
        float shift = 0.001f * k_short_seed(layer);
        k_spot spot = {v3_add(world_position, v3(shift, shift, 0.0f)), footprint};
        if (layer->kind == K_LAYER_SCRATCH) {
            k_scratch(layer, spot, look);
            continue;
        }
        if (layer->kind == K_LAYER_FIBRE)
            look->base = v3_scale(look->base, 1.0f + layer->amplitude * k_fibre_shade(layer->params, spot));
        k_layer_effect effect = k_world_effect(layer, spot);
        effect.slope = k_ripples(layer, spot);
        bool leaf = layer->kind == K_LAYER_LEAF;
        if (leaf)
            effect.tint =
                v3_all(0.7f + 0.6f * k_octaves(v3(12.0f * uv.x, 12.0f * uv.y, 2.0f), 12.0f * uv_footprint, 4));
        if (leaf || layer->kind == K_LAYER_BARK) {
            basis steps = basis_about(leaf ? v3(0.0f, 0.0f, 1.0f) : look->normal);
            k_spot place = {leaf ? v3(uv.x, uv.y, 0.0f) : world_position, leaf ? uv_footprint : footprint};
            vec2 slopes = k_relief(leaf, place, steps.tangent, steps.bitangent);
            effect.slope = v3_madd(v3_scale(leaf ? tangent : steps.tangent, slopes.x),
                                   leaf ? bitangent : steps.bitangent, slopes.y);
        }
        k_apply_effect(effect, layer->amplitude, look);
    }
}
