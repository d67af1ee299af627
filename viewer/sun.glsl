// The live sun, behind the scene's shadow maps and the test sphere.
uniform KilnSun sun;
uniform highp sampler2DArrayShadow shadow_maps; // about the scene's detail, and about all of it
uniform mat4 to_shadow[2];                      // from a position relative to `shadow_origin`
uniform vec3 shadow_origin;
uniform vec2 shadow_texel; // metres, in each map
uniform bool has_shadow_maps;
uniform vec4 sphere; // its centre and radius; the radius is 0 without one

float sun_past_sphere(vec3 position) {
    vec3 to_centre = sphere.xyz - position;
    float along = dot(to_centre, sun.direction), blur = 0.01 * (along + sphere.w);
    if (sphere.w == 0.0 || along <= 0.0)
        return 1.0;
    return smoothstep(sphere.w - blur, sphere.w + blur, length(to_centre - along * sun.direction));
}

// `blur` is how far off, in metres, the position may be.
float sun_past_scene(vec3 position, vec3 normal, float blur) {
    for (int map = 0; map < 2 && has_shadow_maps; map++) {
        vec3 lifted = position - shadow_origin + (shadow_texel[map] + blur) * (2.0 * normal + 0.5 * sun.direction);
        vec3 place = 0.5 + 0.5 * (to_shadow[map] * vec4(lifted, 1.0)).xyz;
        if (kiln_depth_in_box(vec3(0.002, 0.002, -1e9), vec3(0.998, 0.998, 1e9), place) < 0.0)
            continue;
        float lit = 0.0, texel = 1.0 / float(textureSize(shadow_maps, 0).x);
        for (int tap = 0; tap < 4; tap++) {
            vec4 at = vec4(place.xy + (vec2(tap & 1, tap >> 1) - 0.5) * texel, map, min(place.z, 1.0));
            lit += 0.25 * textureGrad(shadow_maps, at, vec2(0.0), vec2(0.0));
        }
        return lit;
    }
    return 1.0;
}
