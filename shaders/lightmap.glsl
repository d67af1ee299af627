// Lightmaps: kiln_lightmap_sample(). Needs common.glsl.
// Each texture is a 2D array of a kiln_lightmap's images in their order, filtered linearly and clamped at the edges.
#ifndef KILN_LIGHTMAP
#define KILN_LIGHTMAP

// From a kiln_lightmap_binding.
struct KilnLightmapBinding {
    vec2 scale;
    vec2 offset;
    int page;
    int page_count; // the lightmap's
};

// `part` picks among the `parts` images that each page has at each anchor.
vec4 kiln_lightmap_texel(highp sampler2DArray images, KilnLightmapBinding binding, vec2 uv, int anchor, int part,
                         int parts) {
    int layer = (anchor * binding.page_count + binding.page) * parts + part;
    return textureLod(images, vec3(uv * binding.scale + binding.offset, layer), 0.0);
}

// The irradiance about the smooth normal, at a TEXCOORD_1.
vec3 kiln_lightmap_irradiance(highp sampler2DArray irradiance, KilnLightmapBinding binding, KilnHours hours, vec2 uv) {
    return mix(kiln_lightmap_texel(irradiance, binding, uv, hours.before, 0, 1).rgb,
               kiln_lightmap_texel(irradiance, binding, uv, hours.after, 0, 1).rgb, hours.share);
}

// The irradiance about any unit world normal, from the directional layer.
vec3 kiln_lightmap_directional(highp sampler2DArray directional, KilnLightmapBinding binding, KilnHours hours, vec2 uv,
                               vec3 normal) {
    vec3 light;
    for (int colour = 0; colour < 3; colour++) {
        vec4 before = kiln_lightmap_texel(directional, binding, uv, hours.before, colour, 3);
        vec4 after = kiln_lightmap_texel(directional, binding, uv, hours.after, colour, 3);
        light[colour] =
            mix(max(dot(before, vec4(normal, 1.0)), 0.0), max(dot(after, vec4(normal, 1.0)), 0.0), hours.share);
    }
    return light;
}

// From 0, closed in, to 1, open.
float kiln_lightmap_occlusion(highp sampler2DArray occlusion, KilnLightmapBinding binding, vec2 uv) {
    return kiln_lightmap_texel(occlusion, binding, uv, 0, 0, 1).r;
}

#endif
