// The camera, and what a fragment writes.
uniform vec3 eye;
uniform mat4 to_clip; // from a position relative to the eye

vec4 project(vec3 position) { return to_clip * vec4(position - eye, 1.0); }

#ifdef FRAGMENT
const float PI = 3.14159265;
const int FILM = 0, LINEAR = 1, LOG_LUMINANCE = 2, DISTANCE = 3, NORMAL = 4, PART = 5; // as Output in renderer.js

uniform int written;
uniform float exposure;
uniform int part_number;
out vec4 fragment;

float depth_of(vec3 position) {
    vec4 clip = project(position);
    return clamp(0.5 + 0.5 * clip.z / clip.w, 0.0, 1.0);
}

vec3 to_screen(vec3 radiance) {
    vec3 light = clamp(radiance * exposure, 0.0, 1e4);
    if (written == FILM) { // a sigmoid that leaves middle grey in place
        light = pow(light, vec3(1.2));
        light /= light + 0.58;
    }
    return mix(12.92 * light, 1.055 * pow(light, vec3(1.0 / 2.4)) - 0.055, step(0.0031308, light));
}

vec4 bytes_of(uint bits) { return vec4(uvec4(bits) >> uvec4(0, 8, 16, 24) & 255u) / 255.0; }

// `away` is 0 for the sky.
void write_fragment(vec3 radiance, float away, vec3 normal) {
    float luminance = max(dot(radiance, vec3(0.2126, 0.7152, 0.0722)), 1e-20);
    fragment = written == LOG_LUMINANCE ? bytes_of(floatBitsToUint(log2(luminance)))
               : written == DISTANCE    ? bytes_of(floatBitsToUint(away))
               : written == NORMAL      ? vec4(0.5 + 0.5 * normal, 1.0)
               : written == PART        ? bytes_of(uint(part_number))
                                        : vec4(to_screen(radiance), 1.0);
}
#endif
