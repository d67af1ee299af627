// The live sun and directional lamps, behind the scene's shadow maps and the test sphere.
const int MOST_LAMPS = 7;
uniform KilnSun sun;
uniform KilnSun directional_lamps[MOST_LAMPS];
uniform int directional_lamp_count;
uniform highp sampler2DArrayShadow shadow_maps; // for each light: about the scene's detail, and about all of it
uniform mat4 to_shadow[2 + 2 * MOST_LAMPS];                      // from a position relative to `shadow_origin`
uniform vec3 shadow_origin;
uniform vec2 shadow_texels[1 + MOST_LAMPS]; // metres, in each map
uniform bool has_shadow_maps;
uniform vec4 sphere; // its centre and radius; the radius is 0 without one

float light_past_sphere(vec3 toward, vec3 position) {
    vec3 to_centre = sphere.xyz - position;
    float along = dot(to_centre, toward), blur = 0.01 * (along + sphere.w);
    if (sphere.w == 0.0 || along <= 0.0)
        return 1.0;
    return smoothstep(sphere.w - blur, sphere.w + blur, length(to_centre - along * toward));
}

// Light 0 is the sun, and the lamps follow. `blur` is how far off, in metres, the position may be.
float light_past_scene(int light, vec3 toward, vec3 position, vec3 normal, float blur) {
    for (int map = 0; map < 2 && has_shadow_maps; map++) {
        vec3 lifted = position - shadow_origin + (shadow_texels[light][map] + blur) * (2.0 * normal + 0.5 * toward);
        vec3 place = 0.5 + 0.5 * (to_shadow[2 * light + map] * vec4(lifted, 1.0)).xyz;
        if (kiln_depth_in_box(vec3(0.002, 0.002, -1e9), vec3(0.998, 0.998, 1e9), place) < 0.0)
            continue;
        float lit = 0.0, texel = 1.0 / float(textureSize(shadow_maps, 0).x);
        for (int tap = 0; tap < 4; tap++) {
            vec4 at = vec4(place.xy + (vec2(tap & 1, tap >> 1) - 0.5) * texel, 2 * light + map, min(place.z, 1.0));
            lit += 0.25 * textureGrad(shadow_maps, at, vec2(0.0), vec2(0.0));
        }
        return lit;
    }
    return 1.0;
}
