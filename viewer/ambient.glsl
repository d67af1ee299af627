// The sky, and the probes that stand in for it inside their volumes.
uniform highp sampler2D sky_map;
uniform vec3 sky_tint;
uniform vec3 sky_lobes[6];

vec3 sky_radiance(vec3 d) {
    vec2 place = vec2(0.5 + atan(d.x, 1e-20 - d.z) / (2.0 * PI), atan(length(d.xz), d.y) / PI);
    return sky_tint * textureLod(sky_map, place, 0.0).rgb;
}

vec3 sky_irradiance(vec3 n) { return sky_tint * kiln_lobes_irradiance(sky_lobes, n); }

#ifdef HAS_PROBES
uniform highp usampler2D probes;
uniform KilnHours probe_hours;
uniform bool use_probes;

// Alpha is the probes' share.
vec4 ambient_irradiance(vec3 position, vec3 face, vec3 normal) {
    if (!use_probes)
        return vec4(0.0);
    vec3 view = normalize(eye - position);
    vec4 near = kiln_probe_irradiance_nearby(probes, table, probe_hours, position, face, normal, view);
    return near + vec4((1.0 - near.a) * sky_irradiance(normal), 0.0);
}
#else
vec4 ambient_irradiance(vec3 position, vec3 face, vec3 normal) { return vec4(sky_irradiance(normal), 0.0); }
#endif
