// The sky, and the probes that stand in for it inside their volumes.
uniform highp sampler2D sky_map;
uniform vec3 sky_tint;
uniform vec3 sky_lobes[6];

vec3 sky_radiance(vec3 d) {
    vec2 place = vec2(0.5 + atan(d.x, 1e-20 - d.z) / (2.0 * PI), atan(length(d.xz), d.y) / PI);
    return sky_tint * textureLod(sky_map, place, 0.0).rgb;
}

vec3 sky_irradiance(vec3 n) {
    return sky_tint *
           (mat3(sky_lobes[int(n.x < 0.0)], sky_lobes[2 + int(n.y < 0.0)], sky_lobes[4 + int(n.z < 0.0)]) * (n * n));
}

#ifdef HAS_PROBES
uniform highp usampler2D probes;
uniform KilnHours probe_hours;
uniform float emitter_scale;
uniform bool use_probes;

// A volume is mostly fitted just inside a room, so what lies a little outside takes the light at its edge. The sky
// takes over farther out, and on walls and roofs that face away from it.
vec3 ambient_irradiance(vec3 position, vec3 normal) {
    if (!use_probes)
        return vec3(0.0);
    vec3 nearest = position;
    float outside = KILN_FAR, spacing = 0.0; // the first is in spacings
    for (int number = 0; number < kiln_volume_count(probes); number++) {
        KilnVolume volume = kiln_volume(probes, number);
        vec3 inside = clamp(position, volume.low, volume.high);
        if (distance(inside, position) / volume.spacing < outside) {
            outside = distance(inside, position) / volume.spacing;
            nearest = inside;
            spacing = volume.spacing;
        }
    }
    bool faces_out = normal.y > -0.5 && outside > 0.25 && dot(normal, normalize(position - nearest)) > 0.7;
    float sky_share = faces_out ? 1.0 : smoothstep(2.0, 4.0, outside);
    vec3 light = vec3(0.0);
    // Where no probe sees into a recess, the open space in front of it is a better guess than black.
    vec3 way_out = kiln_unit(normal + normalize(eye - position));
    bool answered = sky_share >= 1.0;
    for (float ahead = 0.0; !answered && ahead < 1.0; ahead += 0.4)
        answered = kiln_probe_irradiance(probes, probe_hours, emitter_scale, nearest + ahead * spacing * way_out,
                                         normal, light);
    return mix(light, sky_irradiance(normal), sky_share);
}
#else
vec3 ambient_irradiance(vec3 position, vec3 normal) { return sky_irradiance(normal); }
#endif
