// What Kiln's other shaders share; put it before them. GLSL ES 3.00.
#ifndef KILN_COMMON
#define KILN_COMMON

precision highp float;
precision highp int;

const float KILN_FAR = 1e30; // stands for "nothing there"

// An hour between two anchors, as kiln_hours_at() gives it.
struct KilnHours {
    int before;
    int after;
    float share; // of `after`
};

float kiln_saturate(float value) { return clamp(value, 0.0, 1.0); }
float kiln_squared(float value) { return value * value; }
float kiln_largest(vec3 v) { return max(v.x, max(v.y, v.z)); }
float kiln_sum(vec3 v) { return v.x + v.y + v.z; }

// Zero for zero, where normalize() is undefined.
vec3 kiln_unit(vec3 v) { return dot(v, v) > 0.0 ? normalize(v) : vec3(0.0); }

// The irradiance about a unit normal, from that about +X, -X, +Y, -Y, +Z and -Z.
vec3 kiln_lobes_irradiance(vec3 lobes[6], vec3 n) {
    return mat3(n.x < 0.0 ? lobes[1] : lobes[0], n.y < 0.0 ? lobes[3] : lobes[2], n.z < 0.0 ? lobes[5] : lobes[4]) *
           (n * n);
}

// To the nearest face of a box; negative outside.
float kiln_depth_in_box(vec3 low, vec3 high, vec3 point) { return -kiln_largest(max(low - point, point - high)); }

// Faces run +X, -X, +Y, -Y, +Z, -Z. `place` runs from 0 to 1, rightward and downward.
int kiln_cube_face(vec3 d, out vec2 place) {
    vec3 size = abs(d);
    int axis = size.x >= max(size.y, size.z) ? 0 : size.y >= size.z ? 1 : 2;
    float major = axis == 0 ? d.x : axis == 1 ? d.y : d.z;
    float side = major < 0.0 ? -1.0 : 1.0;
    vec2 across = axis == 0 ? vec2(-d.z * side, -d.y) : axis == 1 ? vec2(d.x, d.z * side) : vec2(d.x * side, -d.y);
    place = clamp(0.5 + 0.5 * across / max(abs(major), 1e-20), 0.0, 1.0);
    return 2 * axis + int(major < 0.0);
}

// The inverse of kiln_cube_face(), not of unit length. `place` may lie past the face's edge.
vec3 kiln_cube_direction(int face, vec2 place) {
    vec2 p = 2.0 * place - 1.0;
    float side = (face & 1) == 1 ? -1.0 : 1.0;
    return face < 2   ? vec3(side, -p.y, -p.x * side)
           : face < 4 ? vec3(p.x, side, p.y * side)
                      : vec3(p.x * side, -p.y, side);
}

// One of the four texels around `place`, which is in texels from an image's corner. It may lie outside the image.
ivec2 kiln_bilinear_tap(vec2 place, int corner, out float weight) {
    vec2 texel = floor(place - 0.5) + vec2(corner & 1, corner >> 1);
    vec2 share = 1.0 - abs(place - 0.5 - texel);
    weight = share.x * share.y;
    return ivec2(texel);
}

#endif
