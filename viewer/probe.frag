// A white ball in the probe's own light; a disabled probe is striped red.
uniform int volume_number;
in vec3 normal;
flat in int cell;
flat in int probe;

void main() {
    KilnVolume volume = kiln_volume(probes, volume_number);
    KilnProbeQuery query = KilnProbeQuery(probe_hours, true, 0.0, -1);
    KilnProbeSum sum = KILN_NO_PROBES;
    bool enabled = true;
#ifndef KILN_NO_ADAPTIVE_PROBES
    if (volume.is_adaptive)
        kiln_add_cell_probe(probes, table, volume, kiln_cell(probes, volume, cell), probe, query, 1.0, sum);
#endif
#ifndef KILN_NO_DENSE_PROBES
    if (!volume.is_adaptive) {
        kiln_add_grid_probe(probes, table, volume, probe, query, normal, 1.0, sum);
        enabled = kiln_probe_site(probes, volume, probe).enabled;
    }
#endif
    write_fragment(0.8 * kiln_probe_light(volume, query, sum, normalize(normal)) / PI, 0.0, normal);
    if (!enabled)
        fragment = vec4(fract(2.0 * (normal.x + normal.y)) < 0.7 ? 1.0 : 0.3, 0.0, 0.0, 1.0);
}
