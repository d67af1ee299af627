// Prerendered props on cards, and their crossfade with the mesh: kiln_prop_sample(). Needs common.glsl.
// Positions and directions are in the space that the prop was baked in.
#ifndef KILN_IMPOSTORS
#define KILN_IMPOSTORS

const float KILN_PROP_EYE_DISTANCE = 3.0;  // radii
const float KILN_PROP_SURFACE_DEPTH = 2.0; // texels
const int KILN_PROP_HALVINGS = 6;

// As kiln_prop_layout.
struct KilnProp {
    vec3 center;
    float radius;
    int frames_per_side;
    bool hemisphere;
};

struct KilnPropPixel {
    vec3 radiance; // already multiplied by the coverage
    float coverage;
    vec3 normal;
    float along; // the ray's length to the surface; KILN_FAR where the coverage is 0
};

// A ray as one frame sees it: in radii from the frame's eye, with x to the right, y down and z forward.
struct KilnFramedRay {
    ivec2 first_texel;
    int side;
    mat3 axes;
    vec3 start;
    vec3 direction;
};

// The share of pixels that the mesh keeps: 1 up close, falling to 0 over `width` metres about `switch_distance`.
float kiln_mesh_fraction(float away, float switch_distance, float width) {
    return width > 0.0 ? 1.0 - smoothstep(-0.5, 0.5, (away - switch_distance) / width) : float(away < switch_distance);
}

// Whether the mesh draws this pixel. The card draws exactly the others, in the colour pass and the shadow pass alike.
bool kiln_lod_keep(uvec2 pixel, uint object_id, float mesh_fraction) {
    uint hash = 1664525u * pixel.x + 1013904223u * pixel.y + 747796405u * object_id;
    hash = (hash ^ hash >> 16) * 2246822519u;
    hash = (hash ^ hash >> 13) * 3266489917u;
    return float((hash ^ hash >> 16) >> 8) < mesh_fraction * 16777216.0;
}

mat3 kiln_prop_axes(vec3 toward_eye) {
    vec3 right = normalize(cross(abs(toward_eye.y) > 0.95 ? vec3(0.0, 0.0, 1.0) : vec3(0.0, 1.0, 0.0), toward_eye));
    return mat3(right, cross(right, toward_eye), -toward_eye);
}

// Corner 0 to 3, as a triangle strip, of the card that covers the prop from the unit direction `toward_eye`. `away` is
// the eye's distance from the centre, or KILN_FAR for the sun. From inside the prop's sphere, draw the mesh.
vec3 kiln_card_corner(KilnProp prop, vec3 toward_eye, float away, int corner) {
    float half_side = prop.radius * inversesqrt(max(1.0 - kiln_squared(prop.radius / away), 1e-4));
    return prop.center +
           kiln_prop_axes(toward_eye) * vec3(vec2(2 * (corner & 1) - 1, 1 - (corner & 2)) * half_side, 0.0);
}

// Takes the octahedron's lower half to the corners of the square, and back.
vec2 kiln_prop_fold(vec2 p) { return (1.0 - abs(p.yx)) * (2.0 * step(0.0, p) - 1.0); }

// View 0 to 2 of those to blend, as the frame's column, its row and its weight.
vec3 kiln_prop_view(KilnProp prop, vec3 toward_eye, int view) {
    float frames = float(prop.frames_per_side);
    vec2 p = toward_eye.xz / max(kiln_sum(abs(toward_eye)), 1e-30);
    vec2 place = frames * ((toward_eye.y < 0.0 && !prop.hemisphere ? kiln_prop_fold(p) : p) + 1.0) / 2.0 - 0.5;
    vec2 within = fract(place);
    bool far = within.x + within.y > 1.0;
    vec3 weights = vec3(abs(1.0 - within.x - within.y), far ? 1.0 - within.yx : within);
    vec2 corner = view == 0 ? vec2(far) : vec2(view == 1, view == 2);
    return vec3(clamp(floor(place) + corner, 0.0, frames - 1.0), weights[view]);
}

KilnFramedRay kiln_frame_ray(highp sampler2D geometry, KilnProp prop, vec2 frame, vec3 start, vec3 direction) {
    vec2 p = (2.0 * frame + 1.0) / float(prop.frames_per_side) - 1.0;
    float height = 1.0 - abs(p.x) - abs(p.y);
    p = height < 0.0 ? kiln_prop_fold(p) : p;
    mat3 axes = kiln_prop_axes(normalize(vec3(p.x, prop.hemisphere ? abs(height) : height, p.y)));
    int side = textureSize(geometry, 0).x / prop.frames_per_side;
    return KilnFramedRay(ivec2(frame) * side, side, axes, start * axes + vec3(0.0, 0.0, KILN_PROP_EYE_DISTANCE),
                         direction * axes);
}

vec2 kiln_place_in_frame(KilnFramedRay ray, float along) {
    vec3 point = ray.start + along * ray.direction;
    return 0.5 * float(ray.side) * (1.0 + KILN_PROP_EYE_DISTANCE * point.xy / point.z);
}

bool kiln_in_frame(KilnFramedRay ray, ivec2 texel) {
    return min(texel.x, texel.y) >= 0 && max(texel.x, texel.y) < ray.side;
}

// How far the ray's point lies behind what the frame sees there, in texels. Far in front where it sees nothing.
float kiln_depth_behind(highp sampler2D geometry, KilnProp prop, KilnFramedRay ray, float along) {
    ivec2 texel = ivec2(floor(kiln_place_in_frame(ray, along)));
    if (!kiln_in_frame(ray, texel))
        return -KILN_FAR;
    vec4 seen = texelFetch(geometry, ray.first_texel + texel, 0);
    if (seen.w <= 0.0 || seen.w >= 2.0 * KILN_PROP_EYE_DISTANCE * prop.radius)
        return -KILN_FAR;
    // The texel is a small plane, tilted by its normal as far as that can be trusted.
    float surface = seen.w / prop.radius, half_side = 0.5 * float(ray.side);
    vec3 point = ray.start + along * ray.direction, normal = seen.xyz * ray.axes;
    vec3 centre = normalize(vec3(vec2(texel) + 0.5 - half_side, half_side * KILN_PROP_EYE_DISTANCE));
    float tilt = surface * dot(normal, normalize(point) - centre) / max(-dot(normal, centre), 0.15);
    return (length(point) - surface - tilt) * half_side;
}

// Where the ray first goes through a surface that the frame sees, rather than behind an outline; or KILN_FAR.
float kiln_first_crossing(highp sampler2D geometry, KilnProp prop, KilnFramedRay ray, float reach) {
    vec2 travel = abs(kiln_place_in_frame(ray, reach) - kiln_place_in_frame(ray, 0.0));
    int steps = int(clamp(travel.x + travel.y, 4.0, 256.0)), taken = 0, halvings_left = 0;
    float near = 0.0;
    vec2 far = vec2(0.0); // a length and its depth
    bool in_front = true;
    while (taken < steps || halvings_left > 0) {
        float along = halvings_left > 0 ? 0.5 * (near + far.x) : reach * float(taken + 1) / float(steps);
        float depth = kiln_depth_behind(geometry, prop, ray, along);
        if (depth < 0.0)
            near = along;
        else
            far = vec2(along, depth);
        if (halvings_left == 0) {
            taken++;
            halvings_left = in_front && depth >= 0.0 ? KILN_PROP_HALVINGS : 0;
            in_front = depth < 0.0;
        } else if (--halvings_left == 0 && far.y < KILN_PROP_SURFACE_DEPTH) {
            return far.x;
        }
    }
    return KILN_FAR;
}

// What a ray with a unit direction sees: the nearest surface that any of three frames finds, coloured by those that see
// it. `toward_eye` picks the frames. `radiance` has a layer for each anchor.
KilnPropPixel kiln_prop_pixel(highp sampler2D geometry, highp sampler2DArray radiance, KilnProp prop, KilnHours hours,
                              vec3 toward_eye, vec3 origin, vec3 direction) {
    KilnPropPixel nothing = KilnPropPixel(vec3(0.0), 0.0, vec3(0.0), KILN_FAR);
    vec3 from = (origin - prop.center) / prop.radius;
    float closest = -dot(from, direction);
    vec3 middle = from + closest * direction;
    float half_chord = sqrt(max(1.0 - dot(middle, middle), 0.0));
    float skipped = max(closest - half_chord, 0.0), reach = closest + half_chord - skipped, along = KILN_FAR;
    if (half_chord == 0.0 || reach <= 0.0)
        return nothing;
    vec3 start = middle - min(half_chord, closest) * direction;
    for (int view = 0; view < 3; view++) {
        KilnFramedRay ray = kiln_frame_ray(geometry, prop, kiln_prop_view(prop, toward_eye, view).xy, start, direction);
        along = min(kiln_first_crossing(geometry, prop, ray, min(along, reach)), along);
    }
    vec4 color = vec4(0.0);
    vec3 normal = vec3(0.0);
    float coverage = 0.0;
    for (int view = 0; view < 3 && along < KILN_FAR; view++) {
        vec3 frame = kiln_prop_view(prop, toward_eye, view);
        KilnFramedRay ray = kiln_frame_ray(geometry, prop, frame.xy, start, direction);
        if (abs(kiln_depth_behind(geometry, prop, ray, along)) >= KILN_PROP_SURFACE_DEPTH)
            continue;
        float own_coverage = 0.0;
        for (int corner = 0; corner < 4; corner++) {
            float weight;
            ivec2 tap = kiln_bilinear_tap(kiln_place_in_frame(ray, along), corner, weight);
            if (!kiln_in_frame(ray, tap))
                continue;
            tap += ray.first_texel;
            vec4 before = texelFetch(radiance, ivec3(tap, hours.before), 0);
            float share = (frame.z + 1e-4) * weight; // a frame of no weight may be the only one
            color += share * mix(before, texelFetch(radiance, ivec3(tap, hours.after), 0), hours.share);
            normal += share * before.a * texelFetch(geometry, tap, 0).xyz;
            own_coverage += weight * before.a;
        }
        coverage = min(max(coverage, own_coverage), 1.0);
    }
    if (color.a <= 0.0)
        return nothing;
    return KilnPropPixel(color.rgb * coverage / color.a, coverage, kiln_unit(normal), (skipped + along) * prop.radius);
}

// The colour pass, at a point of the card.
KilnPropPixel kiln_card_color(highp sampler2D geometry, highp sampler2DArray radiance, KilnProp prop, KilnHours hours,
                              vec3 eye, vec3 on_card) {
    return kiln_prop_pixel(geometry, radiance, prop, hours, eye - prop.center, eye, normalize(on_card - eye));
}

// The shadow pass, at a point of a card that faces the unit direction `toward_sun`: whether the prop stops that ray of
// sunlight, and where.
bool kiln_card_shadow(highp sampler2D geometry, highp sampler2DArray radiance, KilnProp prop, vec3 toward_sun,
                      vec3 on_card, out vec3 position) {
    vec3 origin = on_card + 2.0 * prop.radius * toward_sun;
    KilnPropPixel pixel =
        kiln_prop_pixel(geometry, radiance, prop, KilnHours(0, 0, 0.0), toward_sun, origin, -toward_sun);
    position = origin - pixel.along * toward_sun;
    return pixel.coverage >= 0.5;
}

#endif
