// Plates: kiln_plate_project(), kiln_plate_surface_at() and kiln_plate_shade(). Needs common.glsl.
// Places are in texels from the plate's top left corner. Positions are relative to the plate camera's origin.
#ifndef KILN_PLATE
#define KILN_PLATE

// From a kiln_plate.
struct KilnPlate {
    vec3 forward;
    vec3 right;
    vec3 up;
    vec2 shift;
    float depth_near; // 0 when the plate's depths are floats
    int layer_count;  // for each anchor: 1 for colour alone, 2 with the sun, 3 with transfer too
};

struct KilnSun {
    vec3 direction; // unit, toward the sun
    vec3 irradiance;
};

struct KilnPlateLighting {
    KilnHours hours;
    KilnSun before; // as traced at those two anchors
    KilnSun after;
    KilnSun live;
    float shadow_strength;
};

struct KilnPlateSurface {
    float depth; // along the view axis; 0 for the sky
    vec3 position;
    vec3 normal;
};

// Where a position shows. False behind the camera or off the plate.
bool kiln_plate_project(highp usampler2D depths, KilnPlate plate, vec3 position, out vec2 place) {
    float along = dot(position, plate.forward);
    vec3 across = (position - along * plate.forward) / along;
    vec2 p =
        vec2(dot(across, plate.right) / dot(plate.right, plate.right), dot(across, plate.up) / dot(plate.up, plate.up));
    p -= plate.shift;
    place = (0.5 + vec2(0.5, -0.5) * p) * vec2(textureSize(depths, 0));
    return along > 0.0 && max(abs(p.x), abs(p.y)) <= 1.0;
}

ivec2 kiln_plate_tap(ivec2 size, vec2 place, int corner, out float weight) {
    return min(kiln_bilinear_tap(clamp(place, vec2(0.5), vec2(size) - 0.5), corner, weight), size - 1);
}

float kiln_plate_inverse_depth(highp usampler2D depths, KilnPlate plate, ivec2 texel) {
    uint stored = texelFetch(depths, texel, 0).r;
    return stored == 0u             ? 0.0
           : plate.depth_near > 0.0 ? float(stored) / (65535.0 * plate.depth_near)
                                    : 1.0 / uintBitsToFloat(stored);
}

vec3 kiln_plate_normal(highp usampler2D normals, ivec2 texel) {
    vec2 p = unpackSnorm2x16(texelFetch(normals, texel, 0).r);
    float z = 1.0 - abs(p.x) - abs(p.y);
    return normalize(vec3(p - max(-z, 0.0) * (2.0 * step(0.0, p) - 1.0), z));
}

// `depths` is R16UI, or the floats' bits as R32UI; `normals` is R32UI. Depth is interpolated where four texels agree.
KilnPlateSurface kiln_plate_surface(highp usampler2D depths, highp usampler2D normals, KilnPlate plate, vec2 place) {
    ivec2 size = textureSize(depths, 0), nearest = clamp(ivec2(floor(place)), ivec2(0), size - 1);
    float own = kiln_plate_inverse_depth(depths, plate, nearest), least = own, most = own, blended = 0.0;
    if (own == 0.0)
        return KilnPlateSurface(0.0, vec3(0.0), vec3(0.0));
    for (int corner = 0; corner < 4; corner++) {
        float weight;
        float inverse_depth = kiln_plate_inverse_depth(depths, plate, kiln_plate_tap(size, place, corner, weight));
        least = min(least, inverse_depth);
        most = max(most, inverse_depth);
        blended += weight * inverse_depth;
    }
    float depth = 1.0 / (most - least <= 0.03 * most ? blended : own);
    vec2 p = (place / vec2(size) - 0.5) * vec2(2.0, -2.0) + plate.shift;
    return KilnPlateSurface(depth, depth * (plate.forward + p.x * plate.right + p.y * plate.up),
                            kiln_plate_normal(normals, nearest));
}

vec3 kiln_sun_gain(KilnSun traced, KilnSun live) {
    return mix(vec3(0.0), live.irradiance / max(traced.irradiance, 1e-30), greaterThan(traced.irradiance, vec3(0.0)));
}

vec3 kiln_plate_texel(highp sampler2DArray light, highp usampler2D normals, KilnPlate plate, KilnPlateLighting lighting,
                      ivec2 texel, float past_moving, float past_all) {
    ivec3 before = ivec3(texel, lighting.hours.before * plate.layer_count), next = ivec3(0, 0, 1);
    ivec3 after = ivec3(texel, lighting.hours.after * plate.layer_count);
    float share = lighting.hours.share;
    vec3 color = mix(texelFetch(light, before, 0).rgb, texelFetch(light, after, 0).rgb, share);
    if (plate.layer_count < 2)
        return color;
    vec3 sun_before = texelFetch(light, before + next, 0).rgb, sun_after = texelFetch(light, after + next, 0).rgb;
    vec3 gain_before = kiln_sun_gain(lighting.before, lighting.live),
         gain_after = kiln_sun_gain(lighting.after, lighting.live);
    vec3 sun = mix(sun_before * gain_before, sun_after * gain_after, share) *
               (1.0 - kiln_saturate(lighting.shadow_strength) * (1.0 - kiln_saturate(past_moving)));
    if (plate.layer_count > 2 && share > 0.0 && past_all >= 0.0) {
        // The surface's response to the sun is fitted to both anchors' unshadowed light by least squares.
        vec3 facing = max(kiln_plate_normal(normals, texel) *
                              mat3(lighting.before.direction, lighting.after.direction, lighting.live.direction),
                          0.0);
        vec3 fitted = texelFetch(light, before + 2 * next, 0).rgb * gain_before * facing.x +
                      texelFetch(light, after + 2 * next, 0).rgb * gain_after * facing.y;
        vec3 relit = fitted * facing.z / max(dot(facing.xy, facing.xy), 1e-4);
        sun = mix(sun, relit * kiln_saturate(past_all), 1.0 - abs(1.0 - 2.0 * share));
    }
    return max(color - mix(sun_before, sun_after, share), 0.0) + sun;
}

// Linear radiance at a place. `light` is RGB9_E5, with each anchor's layers in turn. `past_moving` is the share of the
// sun that gets past the casters that the plate leaves out. `past_all` counts the static ones too; if it is negative,
// the sun is not relit between anchors.
vec3 kiln_plate_shade(highp sampler2DArray light, highp usampler2D normals, KilnPlate plate, KilnPlateLighting lighting,
                      vec2 place, float past_moving, float past_all) {
    vec3 sum = vec3(0.0);
    for (int corner = 0; corner < 4; corner++) {
        float weight;
        ivec2 texel = kiln_plate_tap(textureSize(light, 0).xy, place, corner, weight);
        sum += weight * kiln_plate_texel(light, normals, plate, lighting, texel, past_moving, past_all);
    }
    return sum;
}

#endif
