// Detail atlases: kiln_detail_sample(). Needs common.glsl.
// The three maps are one page's, with their levels, and filter linearly; the base colour's format is sRGB.
#ifndef KILN_DETAIL
#define KILN_DETAIL

// From a kiln_detail_part.
struct KilnDetailPart {
    vec2 scale;
    vec2 offset;
    ivec2 at;
    ivec2 size;      // crop.width and crop.height
    int level_count; // the atlas's
};

struct KilnDetailSurface {
    vec3 base;   // linear
    vec3 normal; // along the tangent, the bitangent and the surface's normal
    float roughness;
};

// The level for a pixel, from dFdx() and dFdy() of the part's own UVs.
float kiln_detail_level(highp sampler2D base, KilnDetailPart part, vec2 uv_per_x, vec2 uv_per_y) {
    vec2 texels = part.scale * vec2(textureSize(base, 0));
    return log2(max(max(length(uv_per_x * texels), length(uv_per_y * texels)), 1e-6));
}

// Filters trilinearly at the part's own UVs, without leaving its crop.
KilnDetailSurface kiln_detail_sample(highp sampler2D base, highp sampler2D normal, highp sampler2D roughness,
                                     KilnDetailPart part, vec2 uv, float level) {
    level = clamp(level, 0.0, float(part.level_count - 1));
    KilnDetailSurface sum = KilnDetailSurface(vec3(0.0), vec3(0.0), 0.0);
    for (int near = int(level); float(near) < level + 1.0; near++) {
        ivec2 side = max(textureSize(base, 0) >> near, 1);
        ivec2 last = min(part.at + part.size - 1 >> near, side - 1), first = min(part.at >> near, last);
        vec2 place =
            clamp(uv * part.scale + part.offset, (vec2(first) + 0.5) / vec2(side), (vec2(last) + 0.5) / vec2(side));
        float share = 1.0 - abs(level - float(near));
        sum.base += share * textureLod(base, place, float(near)).rgb;
        sum.normal.xy += share * textureLod(normal, place, float(near)).xy;
        sum.roughness += share * textureLod(roughness, place, float(near)).r;
    }
    vec2 slope = 2.0 * sum.normal.xy - 1.0;
    sum.normal = normalize(vec3(slope, sqrt(max(1.0 - dot(slope, slope), 0.0))));
    return sum;
}

#endif
