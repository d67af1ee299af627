// Probe lighting: kiln_probes_sample() on the texture of kiln_probe_texture_create(). Needs common.glsl.
#ifndef KILN_PROBES
#define KILN_PROBES

const float KILN_SURFACE_LIFT = 0.006; // metres; the other lengths are in grid spacings
const float KILN_MAP_LIFT = 0.04;
const float KILN_MAP_FADE_DEPTH = 0.08;
const float KILN_MAP_HIDDEN_SHARE = 0.2;
const float KILN_CREVICE_DEPTH = 0.2;
const float KILN_AROUND_RADIUS = 1.75;
const float KILN_ENOUGH_IN_CELL = 0.03;
const float KILN_ENOUGH_AROUND = 3e-4;

struct KilnVolume {
    vec3 low;
    vec3 high;
    float spacing;
    ivec3 dims;
    int count;
    int schema;
    // The first texel of each table; 0 where there is none.
    int sites;
    int lobes;
    int maps;
    int emitters;
};

struct KilnSite {
    vec3 offset; // from its place on the grid, in spacings
    bool enabled;
    int map;
};

uvec4 kiln_probe_texel(highp usampler2D probes, int index) {
    return texelFetch(probes, ivec2(index & 2047, index >> 11), 0);
}

// The local volumes come first, and the main one last.
int kiln_volume_count(highp usampler2D probes) { return int(kiln_probe_texel(probes, 0).x); }

KilnVolume kiln_volume(highp usampler2D probes, int number) {
    vec4 low = uintBitsToFloat(kiln_probe_texel(probes, 1 + 4 * number));
    uvec4 high = kiln_probe_texel(probes, 2 + 4 * number);
    ivec4 dims = ivec4(kiln_probe_texel(probes, 3 + 4 * number));
    ivec4 tables = ivec4(kiln_probe_texel(probes, 4 + 4 * number));
    return KilnVolume(low.xyz, uintBitsToFloat(high.xyz), low.w, dims.xyz, dims.w, int(high.w), tables.x, tables.y,
                      tables.z, tables.w);
}

KilnSite kiln_probe_site(highp usampler2D probes, KilnVolume volume, int probe) {
    uvec4 site = kiln_probe_texel(probes, volume.sites + probe);
    return KilnSite(uintBitsToFloat(site.xyz), site.w != 0xffffffffu, int(site.w));
}

vec3 kiln_probe_lobe(highp usampler2D probes, int texel, bool negative) {
    uvec4 both = kiln_probe_texel(probes, texel);
    uvec2 lobe = negative ? both.zw : both.xy;
    return vec3(unpackHalf2x16(lobe.x), unpackHalf2x16(lobe.y).x);
}

// One probe's own irradiance about a unit normal.
vec3 kiln_probe_light(highp usampler2D probes, KilnVolume volume, int probe, KilnHours hours, float emitter_scale,
                      vec3 normal) {
    vec3 light = vec3(0.0);
    for (int later = 0; later <= int(hours.share > 0.0); later++) {
        int anchor = later == 1 ? hours.after : hours.before;
        float relit = 0.0;
        if (volume.emitters != 0)
            relit = emitter_scale -
                    uintBitsToFloat(kiln_probe_texel(probes, volume.emitters + 3 * volume.count + anchor).x);
        for (int axis = 0; axis < 3; axis++) {
            bool negative = normal[axis] < 0.0;
            vec3 lobe = kiln_probe_lobe(probes, volume.lobes + 3 * (anchor * volume.count + probe) + axis, negative);
            if (relit != 0.0)
                lobe = max(lobe + relit * kiln_probe_lobe(probes, volume.emitters + 3 * probe + axis, negative), 0.0);
            light += (later == 1 ? hours.share : 1.0 - hours.share) * kiln_squared(normal[axis]) * lobe;
        }
    }
    return light;
}

// The four samples of a probe's map around the point each say whether it lies more than `slack` behind their surface.
float kiln_seen_by_map(highp usampler2D probes, int first_texel, vec3 to_point, float slack) {
    vec2 place;
    int face = kiln_cube_face(to_point, place);
    place = min(7.0 * place, 7.0 - 1e-4) + 0.5;
    float hidden = 0.0;
    for (int corner = 0; corner < 4; corner++) {
        float weight;
        ivec2 tap = kiln_bilinear_tap(place, corner, weight);
        int index = (face * 8 + tap.y) * 8 + tap.x;
        uint plane = kiln_probe_texel(probes, first_texel + (index >> 2))[index & 3];
        vec3 normal = vec3(ivec3(uvec3(plane) << uvec3(24, 16, 8)) >> 24) / 127.0;
        hidden +=
            weight * kiln_saturate((dot(normal, to_point) - float(plane >> 24) / 85.0 - slack) / KILN_MAP_FADE_DEPTH);
    }
    return kiln_squared(max(1.0 - hidden / KILN_MAP_HIDDEN_SHARE, 0.0));
}

// For a volume without distance maps: Chebyshev's bound in schema 2, and one distance along each axis in schema 1.
float kiln_seen_by_distances(highp usampler2D probes, KilnVolume volume, int probe, vec3 to_point) {
    float reach = length(to_point), seen = 0.0;
    vec2 moments = vec2(0.0);
    for (int axis = 0; axis < 3; axis++) {
        vec4 both = uintBitsToFloat(kiln_probe_texel(probes, volume.sites + volume.count + 3 * probe + axis));
        vec2 own = to_point[axis] < 0.0 ? both.zw : both.xy;
        float share = kiln_squared(to_point[axis]) / max(reach * reach, 1e-20);
        moments += share * own;
        seen += share * kiln_saturate(own.x + 0.25 - reach);
    }
    if (volume.schema == 1)
        return reach * volume.spacing > 1e-6 ? seen : 1.0;
    float variance = max(moments.y - kiln_squared(moments.x), 0.01);
    return kiln_squared(variance / (variance + kiln_squared(max(reach - moments.x - 0.1, 0.0))));
}

// Pass 0 asks the point's own cell. If those probes barely see it, pass 1 asks all around it, and pass 2
// lets those in front of it look a little way into a crevice.
bool kiln_volume_irradiance(highp usampler2D probes, KilnVolume volume, KilnHours hours, float emitter_scale,
                            vec3 position, vec3 normal, out vec3 light) {
    light = vec3(0.0);
    if (kiln_depth_in_box(volume.low, volume.high, position) < 0.0 &&
        kiln_depth_in_box(volume.low, volume.high, position + KILN_SURFACE_LIFT * normal) < 0.0)
        return false;
    bool has_maps = volume.maps != 0;
    float lift = has_maps ? KILN_MAP_LIFT : KILN_SURFACE_LIFT / volume.spacing;
    vec3 surface = (position - volume.low) / volume.spacing, point = surface + lift * normal;
    vec3 on_grid = clamp(has_maps ? surface : point, vec3(0.0), vec3(volume.dims - 1));
    float total = 0.0;
    for (int pass = 0; pass < (has_maps ? 3 : 1); pass++) {
        float scale = pass == 0 ? 1.0 : (pass == 1 ? KILN_ENOUGH_IN_CELL : KILN_ENOUGH_AROUND) - total;
        int bits = pass == 0 ? 1 : 2;
        for (int i = 0; scale > 0.0 && i < 1 << 3 * bits; i++) {
            ivec3 at = ivec3(on_grid) + (ivec3(i, i >> bits, i >> 2 * bits) & (1 << bits) - 1) - (bits - 1);
            vec3 apart = vec3(at) - on_grid, near = 1.0 - abs(apart);
            float weight = pass == 0
                               ? near.x * near.y * near.z
                               : kiln_squared(max(1.0 - dot(apart, apart) / kiln_squared(KILN_AROUND_RADIUS), 0.0));
            if (weight <= 0.0 || any(lessThan(at, ivec3(0))) || any(greaterThanEqual(at, volume.dims)))
                continue;
            int probe = (at.z * volume.dims.y + at.y) * volume.dims.x + at.x;
            KilnSite site = kiln_probe_site(probes, volume, probe);
            if (!site.enabled)
                continue;
            vec3 to_point = point - vec3(at) - site.offset;
            if (has_maps) {
                weight *= kiln_seen_by_map(probes, volume.maps + 96 * site.map, to_point,
                                           pass == 2 ? KILN_CREVICE_DEPTH : 0.0);
                weight *= pass == 2 ? kiln_saturate(4.0 * (KILN_MAP_LIFT - dot(normal, to_point))) : 1.0;
            } else {
                float facing = 0.5 + 0.5 * dot(normal, kiln_unit((lift + 0.0001 / volume.spacing) * normal - to_point));
                weight *= facing * facing * facing * kiln_seen_by_distances(probes, volume, probe, to_point);
            }
            if (weight > 0.0) {
                light += scale * weight * kiln_probe_light(probes, volume, probe, hours, emitter_scale, normal);
                total += scale * weight;
            }
        }
    }
    light /= max(total, 1e-30);
    return total > (has_maps ? 1e-9 : 1e-6);
}

// The irradiance on a surface with a unit normal, without the sun's direct light. False, with `irradiance` left alone,
// outside the volumes and where no probe sees the point.
bool kiln_probe_irradiance(highp usampler2D probes, KilnHours hours, float emitter_scale, vec3 position, vec3 normal,
                           inout vec3 irradiance) {
    int main_volume = kiln_volume_count(probes) - 1;
    float local_share = 0.0;
    for (int number = 0; number <= main_volume; number++) {
        KilnVolume volume = kiln_volume(probes, number);
        float depth = kiln_depth_in_box(volume.low, volume.high, position + KILN_SURFACE_LIFT * normal);
        float share = number == main_volume ? 1.0 : kiln_saturate(depth / volume.spacing);
        vec3 light;
        if (share <= 0.0 || !kiln_volume_irradiance(probes, volume, hours, emitter_scale, position, normal, light))
            continue;
        irradiance = local_share > 0.0 ? mix(light, irradiance, local_share) : light;
        if (share >= 1.0)
            return true;
        local_share = share;
        number = main_volume - 1;
    }
    return local_share > 0.0;
}

// The same for any point of a picture, which is seen from the unit direction `view`. Add the sky's irradiance times
// 1 - alpha. A volume is mostly fitted just inside a room, so what lies a little outside takes the light at its edge.
// The sky takes over farther out, and on walls and roofs that face away from it.
vec4 kiln_probe_irradiance_nearby(highp usampler2D probes, KilnHours hours, float emitter_scale, vec3 position,
                                  vec3 normal, vec3 view) {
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
    bool faces_out = normal.y > -0.5 && dot(normal, kiln_unit(position - nearest)) > 0.7;
    float sky_share = faces_out ? smoothstep(0.2, 0.25, outside) : smoothstep(2.0, 4.0, outside);
    vec3 light = vec3(0.0);
    // Where no probe sees into a recess, the open space in front of it is a better guess than black.
    vec3 way_out = kiln_unit(normal + view);
    bool answered = sky_share >= 1.0;
    for (float ahead = 0.0; !answered && ahead < 1.0; ahead += 0.4)
        answered =
            kiln_probe_irradiance(probes, hours, emitter_scale, nearest + ahead * spacing * way_out, normal, light);
    return (1.0 - sky_share) * vec4(light, 1.0);
}

#endif
