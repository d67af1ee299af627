// A small sphere for each probe of one volume, where that probe gathered its light.
layout(location = 0) in vec3 position;

uniform highp usampler2D probes;
uniform int volume_number;
out vec3 normal;
flat out int probe;

void main() {
    KilnVolume volume = kiln_volume(probes, volume_number);
    probe = gl_InstanceID;
    normal = position;
    ivec3 at = ivec3(probe, probe / volume.dims.x, probe / (volume.dims.x * volume.dims.y)) % volume.dims;
    gl_Position = project(
        volume.low + volume.spacing * (vec3(at) + kiln_probe_site(probes, volume, probe).offset + 0.06 * position));
}
