// A small sphere for each probe of a dense volume, where it gathered its light, or for each marker of an adaptive one.
layout(location = 0) in vec3 position;

uniform highp usampler2D probes;
uniform highp usampler2D markers; // as probe_markers.js writes them
uniform int volume_number;
out vec3 normal;
flat out int cell;
flat out int probe;

void main() {
    KilnVolume volume = kiln_volume(probes, volume_number);
    vec4 ball = uintBitsToFloat(kiln_texel(markers, 2 * gl_InstanceID));
    ivec4 marked = ivec4(kiln_texel(markers, 2 * gl_InstanceID + 1));
    cell = marked.x;
    probe = volume.is_adaptive ? marked.y : gl_InstanceID;
#ifndef KILN_NO_DENSE_PROBES
    if (!volume.is_adaptive) {
        ivec3 at = ivec3(probe, probe / volume.dims.x, probe / (volume.dims.x * volume.dims.y)) % volume.dims;
        ball = vec4(volume.low, 0.0) +
               volume.spacing * vec4(vec3(at) + kiln_probe_site(probes, volume, probe).offset, 0.06);
    }
#endif
    normal = position;
    gl_Position = project(ball.xyz + ball.w * position);
}
