// An impostor, on the pixels that its mesh leaves.
uniform highp sampler2D prop_geometry;
uniform highp sampler2DArray prop_radiance;
uniform KilnProp prop;
uniform KilnHours prop_hours;
uniform vec3 toward_sun;
uniform float mesh_fraction;
uniform int prop_number;
in vec3 on_card;

void main() {
    if (kiln_lod_keep(uvec2(gl_FragCoord.xy), uint(prop_number), mesh_fraction))
        discard;
    vec3 position;
#ifdef SHADOW_PASS
    if (!kiln_card_shadow(prop_geometry, prop_radiance, prop, toward_sun, on_card, position))
        discard;
    fragment = vec4(0.0);
#else
    KilnPropPixel pixel = kiln_card_color(prop_geometry, prop_radiance, prop, prop_hours, eye, on_card);
    if (pixel.coverage < 0.5)
        discard;
    position = eye + pixel.along * normalize(on_card - eye);
    write_fragment(pixel.radiance / pixel.coverage, pixel.along, pixel.normal);
#endif
    gl_FragDepth = depth_of(position);
}
