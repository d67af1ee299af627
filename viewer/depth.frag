// Depth alone: for shadows, and so that the colour pass shades each pixel once.
uniform float mesh_fraction;
uniform int prop_number;

void main() {
    bool cut_out = material.alphaMode != OPAQUE &&
                   material.alpha * paint().a < (material.alphaMode == MASK ? material.alphaCutoff : 0.5);
    if (cut_out || !kiln_lod_keep(uvec2(gl_FragCoord.xy), uint(prop_number), mesh_fraction))
        discard;
    fragment = vec4(0.0);
}
