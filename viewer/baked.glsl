// What the bakes say about this fragment: diffuse light, reflections and shadow masks.
uniform bool use_lightmap;
uniform bool lightmap_has_sun;
uniform bool probes_have_sun;
vec3 probed_position; // main() sets it, since it takes a derivative
#ifdef HAS_LIGHTS
uniform highp usampler2D switched; // the lightmap's and the cubes' switchable lights
#define LIGHTS_AND_LEVELS switched, table,
#else
#define LIGHTS_AND_LEVELS
#endif

#ifdef HAS_LIGHTMAP
uniform highp sampler2DArray lightmap;
uniform highp sampler2DArray lightmap_directional;
uniform highp sampler2DArray lightmap_masks;
uniform KilnLightmapBinding binding;
uniform KilnHours lightmap_hours;
uniform bool has_directional;

vec3 lightmap_about(vec3 normal) {
    return kiln_lightmap_directional(lightmap_directional, LIGHTS_AND_LEVELS binding, lightmap_hours,
                                     covered_lightmap_uv, normal);
}
#endif

// Alpha is the share of the sun's direct light that it holds.
vec4 baked_irradiance(vec3 unbent, vec3 normal) {
#ifdef HAS_LIGHTMAP
    if (use_lightmap) {
        vec3 light = kiln_lightmap_irradiance(lightmap, LIGHTS_AND_LEVELS binding, lightmap_hours, covered_lightmap_uv);
        // Four coefficients are coarser than the irradiance, so they give only the change that the bending makes.
        if (has_directional && normal != unbent)
            light *= min((lightmap_about(normal) + 1e-9) / (lightmap_about(unbent) + 1e-9), 2.0);
        return vec4(light, lightmap_has_sun);
    }
#endif
    return ambient_irradiance(probed_position, unbent, normal) * vec4(1.0, 1.0, 1.0, probes_have_sun);
}

#ifdef HAS_PROBE_MASKS
// Past the volumes, a shadow map knows better than the masks at their edge.
bool is_among_probes(vec3 position) {
    for (int number = 0; number < kiln_volume_count(probes); number++) {
        KilnVolume volume = kiln_volume(probes, number);
        if (kiln_depth_in_box(volume.low, volume.high, position) >= -KILN_SURFACE_LIFT)
            return true;
    }
    return false;
}
#endif

// A mixed light's mask, or -1 where there is none.
float baked_shadow(Light light, vec3 normal) {
#ifdef HAS_LIGHTMAP_MASKS
    if (use_lightmap && light.channel >= 0) {
        vec4 masks = kiln_lightmap_shadow_masks(lightmap_masks, binding, lightmap_hours, covered_lightmap_uv);
        return kiln_lightmap_shadow_mask(masks, light.channel, light.mask_low, light.mask_high, covered_position);
    }
#endif
#ifdef HAS_PROBE_MASKS
    if (use_probes && light.probe_mask >= 0 && is_among_probes(covered_position)) {
        float reach;
        vec4 mask = kiln_probe_gather(probes, table, KilnProbeQuery(probe_hours, false, 0.0, light.probe_mask),
                                      probed_position, normal, normal, normalize(eye - covered_position), 0.0, reach);
        return mask.a > 0.0 ? mask.x / mask.a : -1.0;
    }
#endif
    return -1.0;
}

#ifdef HAS_REFLECTIONS
uniform highp sampler2DArray cubes;
uniform highp usampler2D cube_records;
uniform KilnHours cube_hours;
uniform bool use_reflections;
#endif

// A rough lobe is nearly the diffuse one, whose light is known at this very point.
vec3 mirrored_radiance(vec3 direction, float roughness, vec3 irradiance) {
    vec3 diffuse = irradiance / PI;
#ifdef HAS_REFLECTIONS
    float rough_share = smoothstep(0.35, 0.65, roughness);
    if (use_reflections && rough_share < 1.0)
        return mix(kiln_reflection_radiance(cubes, cube_records, LIGHTS_AND_LEVELS cube_hours, covered_position,
                                            direction, roughness, diffuse),
                   diffuse, rough_share);
#endif
    return diffuse;
}
