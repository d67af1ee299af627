// Probe lighting: kiln_probes_sample() on the texture of kiln_probe_texture_create(). Needs common.glsl.
// These defines leave out code that a bake does not need:
//   KILN_NO_PROBE_LIGHTS     switchable lights and emitter layers
//   KILN_NO_DENSE_PROBES     dense volumes
//   KILN_NO_ADAPTIVE_PROBES  adaptive volumes
// Loops test at their end, since a software renderer runs a body once more after a test at its start has failed.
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
const float KILN_EYE_NUDGE = 0.04;
const float KILN_MOST_EYE_NUDGE = 0.02; // metres, or a coarse volume would take a point past the eye

struct KilnVolume {
    vec3 low;
    vec3 high;
    float spacing;
    int schema;
    bool is_adaptive;
    bool has_harmonics;
    bool has_emitter_layer;
    KilnLights lights; // an emitter layer is the last
    int masks;
    int mask_count;
    // A dense volume's grid, and the first texel of each table; 0 where there is none.
    ivec3 dims;
    int count;
    int sites;
    int records;
    int maps;
    // An adaptive volume's kiln_probe_tree.
    vec3 origin;
    float side;
    float lift;
    int bricks;
    int cells;
};

// What to gather from the probes.
struct KilnProbeQuery {
    KilnHours hours;
    bool by_levels; // otherwise switchable lights are at 1, and an emitter layer at `emitter_scale`
    float emitter_scale;
    int mask; // the mixed light whose shadow mask is wanted in place of irradiance, or -1
};

// Probes are blended first, and evaluated once.
struct KilnProbeSum {
    vec3 mean;    // or a mask
    mat4x3 lower; // the harmonics y, z, x and xy
    mat4x3 upper; // yz, 3zz - 1, xz and xx - yy
    mat3 lobes;   // of a dense volume: the three that face the normal
    float weight;
};

const KilnProbeSum KILN_NO_PROBES = KilnProbeSum(vec3(0.0), mat4x3(0.0), mat4x3(0.0), mat3(0.0), 0.0);

// The local volumes come first, and the main one last.
int kiln_volume_count(highp usampler2D probes) { return int(kiln_texel(probes, 0).x); }

KilnVolume kiln_volume(highp usampler2D probes, int number) {
    vec4 low = uintBitsToFloat(kiln_texel(probes, 1 + 4 * number));
    uvec4 high = kiln_texel(probes, 2 + 4 * number), shape = kiln_texel(probes, 3 + 4 * number);
    uvec4 tables = kiln_texel(probes, 4 + 4 * number);
    int headers = int(kiln_texel(probes, 0).y), schema = int(high.w);
    KilnLights lights = KilnLights(0, 0, 0, 0);
    ivec2 masks = ivec2(0);
    if (headers != 0) {
        lights = kiln_lights(probes, headers + 2 * number);
        masks = ivec2(kiln_texel(probes, headers + 2 * number + 1).xy);
    }
#if defined(KILN_NO_DENSE_PROBES)
    bool is_adaptive = true;
#elif defined(KILN_NO_ADAPTIVE_PROBES)
    bool is_adaptive = false;
#else
    bool is_adaptive = schema == 4;
#endif
    return KilnVolume(low.xyz, uintBitsToFloat(high.xyz), low.w, schema, is_adaptive, (tables.w & 1u) != 0u,
                      (tables.w & 2u) != 0u, lights, masks.x, masks.y, ivec3(shape.xyz), int(shape.w), int(tables.x),
                      int(tables.y), int(tables.z), uintBitsToFloat(shape.xyz), uintBitsToFloat(shape.w),
                      uintBitsToFloat(tables.z), int(tables.x), int(tables.y));
}

// What multiplies a switchable light or an emitter layer, at the anchors before and after.
mat2x3 kiln_probe_light_weights(highp usampler2D probes, highp usampler2D levels, KilnVolume volume,
                                KilnProbeQuery query, int light) {
    vec2 scales = kiln_light_scales(probes, volume.lights, light, query.hours);
    mat2x3 weights = outerProduct(query.by_levels ? kiln_level(levels, light) : vec3(1.0), scales);
    if (!volume.has_emitter_layer || light != volume.lights.count - 1)
        return weights;
    vec2 held = volume.is_adaptive ? vec2(0.0) : scales; // by the anchors
    return (query.by_levels ? weights : mat2x3(0.0) + query.emitter_scale) - outerProduct(vec3(1.0), held);
}

// The masks at `first_texel` have planes of `count` probes.
float kiln_probe_mask(highp usampler2D probes, KilnVolume volume, int first_texel, int count, int probe,
                      KilnProbeQuery query) {
    if (query.mask >= volume.mask_count)
        return 1.0;
    ivec2 planes = kiln_word_pair(probes, volume.masks, query.mask); // the first, and the step from anchor to anchor
    ivec2 at = (planes.x + planes.y * ivec2(query.hours.before, query.hours.after)) * count + probe;
    uvec2 words = uvec2(kiln_word(probes, first_texel, at.x >> 2), kiln_word(probes, first_texel, at.y >> 2));
    vec2 masks = vec2(words >> 8 * (at & 3) & 255u);
    return mix(masks.x, masks.y, query.hours.share) / 255.0;
}

vec3 kiln_second_order(KilnProbeSum s, vec3 x, vec3 y, vec3 z) {
    return 2.0 * (s.lower[3] * x * y + (s.upper[0] * y + s.upper[2] * x) * z) + s.upper[1] * (1.5 * z * z - 0.5) +
           s.upper[3] * (x * x - y * y);
}

// Harmonics miss the sharp edge of a small light, and ring behind it. But the first order points at such a light, and
// the second says how sharp it is, so what they cut off can be put back.
vec3 kiln_irradiance_facing(KilnProbeSum s, vec3 n) {
    vec3 linear = mat3(s.lower) * n.yzx;
    vec3 rounded = s.mean + linear + kiln_second_order(s, n.xxx, n.yyy, n.zzz);
    vec3 slope = sqrt(s.lower[0] * s.lower[0] + s.lower[1] * s.lower[1] + s.lower[2] * s.lower[2]) + 1e-15;
    vec3 first = 2.0 * slope;
    vec3 second = max(3.2 * kiln_second_order(s, s.lower[2] / slope, s.lower[0] / slope, s.lower[1] / slope), 0.0);
    vec3 strength = min(first, second), sharpness = strength / max(first, second), cosine = linear / slope;
    vec3 cut_off = 0.5 * abs(cosine) - (3.0 + 15.0 * cosine * cosine) / 32.0;
    return max(rounded + strength * sharpness * sharpness * cut_off, 0.0);
}

// The irradiance about a unit normal, or the mask. A dense volume's lobes are exact, so they correct its harmonics
// along the axes, and bound them in between.
vec3 kiln_probe_light(KilnVolume volume, KilnProbeQuery query, KilnProbeSum sum, vec3 n) {
    float scale = 1.0 / max(sum.weight, 1e-30);
    mat3 lobes = sum.lobes * scale;
    if (query.mask >= 0)
        return sum.mean * scale;
    vec3 light = lobes * (n * n);
    if (!volume.has_harmonics)
        return light;
    if (!volume.is_adaptive) { // from orthonormal harmonics of radiance
        sum.mean *= 0.8862269 * scale;
        sum.lower = matrixCompMult(sum.lower, outerProduct(vec3(scale), vec4(vec3(1.0233267), 0.4290428)));
        sum.upper =
            matrixCompMult(sum.upper, outerProduct(vec3(scale), vec4(0.4290428, 0.4954159, 0.4290428, 0.4290428)));
    }
    int i = volume.is_adaptive ? 3 : 0;
    do { // the axes, and then the normal
        vec3 axis = vec3(equal(ivec3(i), ivec3(0, 1, 2)));
        light += (i == 3 ? 1.0 : -dot(axis, n * n)) * kiln_irradiance_facing(sum, i == 3 ? n : axis * sign(n));
    } while (++i < 4);
    return volume.is_adaptive ? light : clamp(light, vec3(0.0), lobes * abs(n));
}

#ifndef KILN_NO_DENSE_PROBES
struct KilnSite {
    vec3 offset; // from its place on the grid, in spacings
    bool enabled;
    int map;
};

KilnSite kiln_probe_site(highp usampler2D probes, KilnVolume volume, int probe) {
    uvec4 site = kiln_texel(probes, volume.sites + probe);
    return KilnSite(uintBitsToFloat(site.xyz), site.w != 0xffffffffu, int(site.w));
}

vec4 kiln_halves(uvec2 words) { return vec4(unpackHalf2x16(words.x), unpackHalf2x16(words.y)); }

// `normal` picks the lobes.
void kiln_add_grid_probe(highp usampler2D probes, highp usampler2D levels, KilnVolume volume, int probe,
                         KilnProbeQuery query, vec3 normal, float weight, inout KilnProbeSum sum) {
    KilnHours hours = query.hours;
    sum.weight += weight;
    if (query.mask >= 0) {
        sum.mean += weight * kiln_probe_mask(probes, volume, volume.masks + (volume.mask_count + 1) / 2, volume.count,
                                             probe, query);
        return;
    }
    ivec2 entries = ivec2(0);
#ifndef KILN_NO_PROBE_LIGHTS
    entries = kiln_light_entries(probes, volume.lights, probe);
#endif
    mat3 before = mat3(0.0), after = before;
    int i = hours.share > 0.0 ? -2 : -1;
    do { // the anchors, and then the lights
        int anchor = i == -1 ? hours.before : hours.after;
        int first = volume.records + (volume.has_harmonics ? 6 : 3) * (anchor * volume.count + probe);
        mat2x3 weights = mat2x3(vec3(i == -1), vec3(i == -2));
#ifndef KILN_NO_PROBE_LIGHTS
        if (i >= 0) {
            ivec2 entry = kiln_light_entry(probes, volume.lights, entries.x + i);
            first = entry.y;
            weights = kiln_probe_light_weights(probes, levels, volume, query, entry.x);
        }
#endif
        uvec4 a = kiln_texel(probes, first), b = kiln_texel(probes, first + 1), c = kiln_texel(probes, first + 2);
        vec4 x = kiln_halves(normal.x < 0.0 ? a.zw : a.xy), y = kiln_halves(normal.y < 0.0 ? b.zw : b.xy),
             z = kiln_halves(normal.z < 0.0 ? c.zw : c.xy);
        before += mat3(weights[0] * x.rgb, weights[0] * y.rgb, weights[0] * z.rgb);
        after += mat3(weights[1] * x.rgb, weights[1] * y.rgb, weights[1] * z.rgb);
        if (!volume.has_harmonics)
            continue;
        vec3 share = weight * mix(weights[0], weights[1], hours.share);
        mat4x3 shares = mat4x3(share, share, share, share);
        a = kiln_texel(probes, first + 3), b = kiln_texel(probes, first + 4), c = kiln_texel(probes, first + 5);
        sum.mean += share * vec3(x.w, y.w, z.w);
        sum.lower += matrixCompMult(shares, mat4x3(kiln_halves(a.xy), kiln_halves(a.zw), kiln_halves(b.xy)));
        sum.upper += matrixCompMult(shares, mat4x3(kiln_halves(b.zw), kiln_halves(c.xy), kiln_halves(c.zw)));
    } while (++i < entries.y - entries.x);
    sum.lobes += weight * mat3(kiln_blend_anchors(mat2x3(before[0], after[0]), hours),
                               kiln_blend_anchors(mat2x3(before[1], after[1]), hours),
                               kiln_blend_anchors(mat2x3(before[2], after[2]), hours));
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
        uint plane = kiln_word(probes, first_texel, index);
        vec3 normal = kiln_signed_bytes(plane).xyz / 127.0;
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
        vec4 both = uintBitsToFloat(kiln_texel(probes, volume.sites + volume.count + 3 * probe + axis));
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

// Moves on to the next probe near enough to count in a pass, and returns its weight; 0 if none is `left`.
float kiln_next_near(KilnVolume volume, vec3 on_grid, int pass, inout int left, out ivec3 at) {
    int bits = pass == 0 ? 1 : 2;
    float weight;
    do {
        left--;
        at = ivec3(on_grid) + (ivec3(left, left >> bits, left >> 2 * bits) & (1 << bits) - 1) - (bits - 1);
        vec3 apart = vec3(at) - on_grid, near = 1.0 - abs(apart);
        weight = pass == 0 ? near.x * near.y * near.z
                           : kiln_squared(max(1.0 - dot(apart, apart) / kiln_squared(KILN_AROUND_RADIUS), 0.0));
        weight *= float(all(lessThan(uvec3(at), uvec3(volume.dims))));
    } while (weight <= 0.0 && left > 0);
    return weight;
}

// The same for one that also sees `point`. A search of its own keeps a pixel's neighbours from adding up zeros.
float kiln_next_seen(highp usampler2D probes, KilnVolume volume, vec3 on_grid, vec3 point, vec3 face, int pass,
                     inout int left, out int probe) {
    float weight;
    do {
        ivec3 at;
        weight = kiln_next_near(volume, on_grid, pass, left, at);
        probe = weight > 0.0 ? (at.z * volume.dims.y + at.y) * volume.dims.x + at.x : 0;
        KilnSite site = kiln_probe_site(probes, volume, probe);
        vec3 to_point = point - vec3(at) - site.offset;
        if (!site.enabled) {
            weight = 0.0;
        } else if (volume.maps != 0) {
            weight *=
                kiln_seen_by_map(probes, volume.maps + 96 * site.map, to_point, pass == 2 ? KILN_CREVICE_DEPTH : 0.0);
            weight *= pass == 2 ? kiln_saturate(4.0 * (KILN_MAP_LIFT - dot(face, to_point))) : 1.0;
        } else {
            vec3 to_probe = (KILN_SURFACE_LIFT + 0.0001) / volume.spacing * face - to_point;
            float facing = 0.5 + 0.5 * dot(face, kiln_unit(to_probe));
            weight *= facing * facing * facing * kiln_seen_by_distances(probes, volume, probe, to_point);
        }
    } while (weight <= 0.0 && left > 0);
    return weight;
}

// Pass 0 asks the point's own cell. If those probes barely see it, pass 1 asks all around it, and pass 2
// lets those in front of it look a little way into a crevice.
bool kiln_grid_gather(highp usampler2D probes, highp usampler2D levels, KilnVolume volume, KilnProbeQuery query,
                      vec3 position, vec3 face, vec3 normal, inout KilnProbeSum sum) {
    bool has_maps = volume.maps != 0;
    float lift = has_maps ? KILN_MAP_LIFT : KILN_SURFACE_LIFT / volume.spacing, scale = 1.0;
    vec3 surface = (position - volume.low) / volume.spacing, point = surface + lift * face;
    vec3 on_grid = clamp(has_maps ? surface : point, vec3(0.0), vec3(volume.dims - 1));
    int pass = 0, left = 8;
    do {
        int probe;
        float weight = scale * kiln_next_seen(probes, volume, on_grid, point, face, pass, left, probe);
        if (weight > 0.0)
            kiln_add_grid_probe(probes, levels, volume, probe, query, normal, weight, sum);
        if (left == 0) {
            scale = (++pass == 1 ? KILN_ENOUGH_IN_CELL : KILN_ENOUGH_AROUND) - sum.weight;
            left = has_maps && pass < 3 && scale > 0.0 ? 64 : 0;
        }
    } while (left > 0);
    return sum.weight > (has_maps ? 1e-9 : 1e-6);
}
#endif

#ifndef KILN_NO_ADAPTIVE_PROBES
const int KILN_LINK_BRICK = 2, KILN_LINK_CUT = 3;

// The first texel of each of a kiln_probe_cell's arrays; 0 where there is none, and all are while it is not loaded.
struct KilnCell {
    int light;
    int entries;
    int bricks;
    int cuts;
    int zones;
    int roots;
    int starts;
    int masks;
    int probe_count;
};

KilnCell kiln_cell(highp usampler2D probes, KilnVolume volume, int number) {
    int first = volume.cells + 3 * number;
    ivec4 a = ivec4(kiln_texel(probes, first)), b = ivec4(kiln_texel(probes, first + 1));
    return KilnCell(a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w, int(kiln_texel(probes, first + 2).x));
}

void kiln_add_cell_probe(highp usampler2D probes, highp usampler2D levels, KilnVolume volume, KilnCell cell, int probe,
                         KilnProbeQuery query, float weight, inout KilnProbeSum sum) {
    KilnHours hours = query.hours;
    sum.weight += weight;
    if (query.mask >= 0) {
        sum.mean += weight * kiln_probe_mask(probes, volume, cell.masks, cell.probe_count, probe, query);
        return;
    }
    ivec2 entries = ivec2(0);
#ifndef KILN_NO_PROBE_LIGHTS
    if (cell.starts != 0)
        entries = ivec2(kiln_word(probes, cell.starts, probe), kiln_word(probes, cell.starts, probe + 1));
#endif
    int i = hours.share > 0.0 ? -2 : -1;
    do { // the anchors, and then the lights
        int anchor = i == -1 ? hours.before : hours.after;
        int first = i < 0 ? cell.light + 2 * (anchor * cell.probe_count + probe) : cell.entries + 2 * (entries.x + i);
        uvec4 a = kiln_texel(probes, first), b = kiln_texel(probes, first + 1); // a kiln_packed_probe
        mat2x3 weights = mat2x3(vec3(i == -1), vec3(i == -2));
#ifndef KILN_NO_PROBE_LIGHTS
        if (i >= 0)
            weights = kiln_probe_light_weights(probes, levels, volume, query, int(a.y >> 23));
#endif
        vec3 mean = weight * mix(weights[0], weights[1], hours.share) *
                    vec3(unpackHalf2x16(a.x), unpackHalf2x16(a.y & 0xffffu).x);
        vec3 unit = mean * (float(a.y >> 16 & 127u) / (32.0 * 127.0));
        mat4x3 units = mat4x3(unit, unit, unit, unit);
        sum.mean += mean;
        sum.lower +=
            matrixCompMult(units, mat4x3(kiln_signed_bytes(a.z), kiln_signed_bytes(a.w), kiln_signed_bytes(b.x)));
        sum.upper +=
            matrixCompMult(units, mat4x3(kiln_signed_bytes(b.y), kiln_signed_bytes(b.z), kiln_signed_bytes(b.w)));
    } while (++i < entries.y - entries.x);
}

// `at` is a point as 32 bits a side, of which each brick takes the highest.
int kiln_follow_bricks(highp usampler2D probes, int bricks, int link, inout uvec3 at) {
    for (; (link & 3) == KILN_LINK_BRICK; at <<= 1)
        link = int(kiln_word(probes, bricks + 2 * (link >> 2), int(at.x >> 31 | at.y >> 31 << 1 | at.z >> 31 << 2)));
    return link;
}

bool kiln_tree_gather(highp usampler2D probes, highp usampler2D levels, KilnVolume volume, KilnProbeQuery query,
                      vec3 position, vec3 face, inout KilnProbeSum sum) {
    vec3 share = (position - volume.origin + volume.lift * face) * (4294967296.0 / volume.side);
    uvec3 at = uvec3(clamp(share, 0.0, 4294967040.0));
    int link = kiln_follow_bricks(probes, volume.bricks, KILN_LINK_BRICK, at);
    KilnCell cell = kiln_cell(probes, volume, link >> 16);
    if (link == 0 || cell.roots == 0)
        return false;
    link = kiln_follow_bricks(probes, cell.bricks, int(kiln_word(probes, cell.roots, link >> 2 & 0x3fff)), at);
    vec3 point = vec3(at) / 4294967296.0 - 0.5;
    while ((link & 3) == KILN_LINK_CUT) {
        uvec4 cut = kiln_texel(probes, cell.cuts + (link >> 2));
        vec3 plane = vec3(ivec3(cut.xxy << uvec3(16, 0, 16)) >> 16);
        vec3 across = vec3(plane.xy, 32767.0 - abs(plane.x) - abs(plane.y));
        link = int(dot(across, point + face * (float(cut.y >> 16) / 65535.0)) > plane.z ? cut.w : cut.z);
    }
    uvec4 zone = kiln_texel(probes, cell.zones + (link >> 2));
    if (link == 0)
        return false;
    int i = 0;
    do {
        vec3 near = 0.5 + point * vec3(2 * (ivec3(i, i >> 1, i >> 2) & 1) - 1);
        int probe = int(zone[i >> 1] >> 16 * (i & 1) & 0xffffu);
        kiln_add_cell_probe(probes, levels, volume, cell, probe, query, near.x * near.y * near.z, sum);
    } while (++i < 8);
    return true;
}
#endif

// A volume is mostly fitted just inside a room, so what lies a little outside takes the light at its edge. That fades
// farther out, and at once on walls and roofs that face away from it. `past` leads from the box, in spacings.
float kiln_share_past_edge(vec3 past, vec3 face) {
    float away = length(past);
    float faces_out = smoothstep(0.5, 0.7, dot(face, kiln_unit(past))) * smoothstep(-0.7, -0.5, face.y);
    return 1.0 - mix(smoothstep(2.0, 4.0, away), smoothstep(0.2, 0.25, away), faces_out);
}

// The light times the probes' share of it, and in alpha that share. `reach` is what it would be if every volume had an
// answer. `face` finds the probes and `normal` is lit by them. `view` may be 0, or else leads to the eye: a point is
// looked up a little that way, so that a corner stays in its room, and `ahead` spacings out of a recess.
vec4 kiln_probe_gather(highp usampler2D probes, highp usampler2D levels, KilnProbeQuery query, vec3 position, vec3 face,
                       vec3 normal, vec3 view, float ahead, out float reach) {
    int main_volume = kiln_volume_count(probes) - 1;
    vec4 light = vec4(0.0);
    KilnVolume volume = kiln_volume(probes, main_volume);
    float past_main = max(-kiln_depth_in_box(volume.low, volume.high, position), 0.0);
    reach = 0.0;
    // The first local volume that holds the point, over the main one, over what the local ones add past that. Outside
    // the main box, a local one also wins by being nearer.
    int turn = 0;
    do {
        volume = kiln_volume(probes, turn > main_volume ? turn - main_volume - 1 : turn);
        vec3 inside = clamp(position, volume.low, volume.high);
        float depth = kiln_depth_in_box(volume.low, volume.high, position + KILN_SURFACE_LIFT * face);
        float share = turn < main_volume ? kiln_saturate((depth + past_main) / volume.spacing)
                                         : float(turn == main_volume || past_main > 0.0 || depth > 0.0);
        share *= kiln_share_past_edge((position - inside) / volume.spacing, face);
        if (share <= 0.0)
            continue;
        reach += (1.0 - reach) * share;
        inside += min(KILN_EYE_NUDGE * volume.spacing, KILN_MOST_EYE_NUDGE) * view;
        inside = clamp(inside + ahead * volume.spacing * kiln_unit(face + view), volume.low, volume.high);
        KilnProbeSum sum = KILN_NO_PROBES;
        bool answered = false;
#ifndef KILN_NO_ADAPTIVE_PROBES
        if (volume.is_adaptive)
            answered = kiln_tree_gather(probes, levels, volume, query, inside, face, sum);
#endif
#ifndef KILN_NO_DENSE_PROBES
        if (!volume.is_adaptive)
            answered = kiln_grid_gather(probes, levels, volume, query, inside, face, normal, sum);
#endif
        if (!answered)
            continue;
        light += (1.0 - light.a) * share * vec4(kiln_probe_light(volume, query, sum, normal), 1.0);
        light.a = share >= 1.0 ? 1.0 : light.a;
        turn = max(turn, main_volume - 1);
    } while (++turn <= 2 * main_volume && light.a < 1.0);
    return light;
}

// `light` comes in as the fallback. False, with that left alone, where the probes have no answer.
bool kiln_probe_gather(highp usampler2D probes, highp usampler2D levels, KilnProbeQuery query, vec3 position,
                       vec3 normal, inout vec3 light) {
    float reach;
    vec4 found = kiln_probe_gather(probes, levels, query, position, normal, normal, vec3(0.0), 0.0, reach);
    light = found.a < 1.0 ? found.rgb + (1.0 - found.a) * light : found.rgb;
    return found.a > 0.0;
}

// For a point of a picture, which is seen from the unit direction `view`. Add the sky's irradiance times 1 - alpha.
// `face` is the surface's own normal, which a normal map may have bent into `normal`.
vec4 kiln_probe_gather_nearby(highp usampler2D probes, highp usampler2D levels, KilnProbeQuery query, vec3 position,
                              vec3 face, vec3 normal, vec3 view) {
    vec4 found;
    float reach, ahead = 0.0;
    // Where no probe sees into a recess, the open space in front of it is a better guess than black.
    do {
        found = kiln_probe_gather(probes, levels, query, position, face, normal, view, ahead, reach);
        ahead += 0.4;
    } while (found.a <= 0.0 && reach > 0.0 && ahead < 1.0);
    return reach * vec4(found.rgb / max(found.a, 1e-30), 1.0);
}

// The irradiance on a surface with a unit normal, with switchable lights at 1. `irradiance` comes in as the fallback,
// which the light fades to past the volumes. False, with that left alone, where the probes have no answer.
bool kiln_probe_irradiance(highp usampler2D probes, KilnHours hours, float emitter_scale, vec3 position, vec3 normal,
                           inout vec3 irradiance) {
    return kiln_probe_gather(probes, probes, KilnProbeQuery(hours, false, emitter_scale, -1), position, normal,
                             irradiance);
}

// The same with switchable lights, and an emitter layer, at `levels`.
bool kiln_probe_irradiance(highp usampler2D probes, highp usampler2D levels, KilnHours hours, vec3 position,
                           vec3 normal, inout vec3 irradiance) {
    return kiln_probe_gather(probes, levels, KilnProbeQuery(hours, true, 0.0, -1), position, normal, irradiance);
}

// Both, as kiln_probe_gather_nearby().
vec4 kiln_probe_irradiance_nearby(highp usampler2D probes, KilnHours hours, float emitter_scale, vec3 position,
                                  vec3 face, vec3 normal, vec3 view) {
    return kiln_probe_gather_nearby(probes, probes, KilnProbeQuery(hours, false, emitter_scale, -1), position, face,
                                    normal, view);
}

vec4 kiln_probe_irradiance_nearby(highp usampler2D probes, highp usampler2D levels, KilnHours hours, vec3 position,
                                  vec3 face, vec3 normal, vec3 view) {
    return kiln_probe_gather_nearby(probes, levels, KilnProbeQuery(hours, true, 0.0, -1), position, face, normal, view);
}

// Both, without a normal map.
vec4 kiln_probe_irradiance_nearby(highp usampler2D probes, KilnHours hours, float emitter_scale, vec3 position,
                                  vec3 normal, vec3 view) {
    return kiln_probe_irradiance_nearby(probes, hours, emitter_scale, position, normal, normal, view);
}

vec4 kiln_probe_irradiance_nearby(highp usampler2D probes, highp usampler2D levels, KilnHours hours, vec3 position,
                                  vec3 normal, vec3 view) {
    return kiln_probe_irradiance_nearby(probes, levels, hours, position, normal, normal, view);
}

// The share of kiln_probes.mixed[light] that reaches the probes which light a surface; 1 where they have no answer.
float kiln_probe_shadow_mask(highp usampler2D probes, int light, KilnHours hours, vec3 position, vec3 normal) {
    vec3 mask = vec3(1.0);
    kiln_probe_gather(probes, probes, KilnProbeQuery(hours, false, 0.0, light), position, normal, mask);
    return mask.x;
}

#endif
