#include "scene/scene_file/analytic_sky.h"

/* `height` is the sine of a direction's elevation, and `angle` is from it to the sun. */
static float perez(const analytic_sky *sky, float height, float angle, float angle_cosine) {
    return (1 + sky->a1 * expf(sky->a2 / height)) *
           (1 + sky->a3 * expf(sky->a4 * angle) + sky->a5 * squared(angle_cosine));
}

analytic_sky analytic_sky_make(vec3 toward_sun, float turbidity, vec3 ground_albedo, float level) {
    float sun_height = maxf(toward_sun.y, 0), overhead_cosine = clampf(toward_sun.y, -1, 1);
    analytic_sky sky = {.toward_sun = toward_sun,
                        .ground = v3_scale(ground_albedo, 0.12f * level),
                        .warmth = v3_scale(v3(0.75f, 0.15f, -0.45f), squared(1 - sun_height)),
                        .a1 = 0.1787f * turbidity - 1.4630f,
                        .a2 = 0.4275f - 0.3554f * turbidity,
                        .a3 = 5.3251f - 0.0227f * turbidity,
                        .a4 = 0.1206f * turbidity - 2.5771f,
                        .a5 = 0.3703f - 0.0670f * turbidity};
    float zenith = 0.215f * powf(sun_height, 2.5f) + 0.05f * (1 - smooth_step(0.2f, 0.6f, sun_height));
    vec3 hue = v3_madd(v3(0.34f, 0.50f, 1.05f), v3(0.24f, 0.18f, -0.30f), (turbidity - 1) / 9);
    sky.color = v3_scale(hue, level * zenith / maxf(perez(&sky, 1, acosf(overhead_cosine), overhead_cosine), 0.01f));
    return sky;
}

vec3 analytic_sky_radiance(const analytic_sky *sky, vec3 direction) {
    if (direction.y < 0)
        return sky->ground;
    float cosine = clampf(v3_dot(direction, sky->toward_sun), -1, 1), angle = acosf(cosine);
    vec3 glow = v3_madd(v3_all(1), sky->warmth, expf(-2 * angle));
    return v3_scale(v3_mul(sky->color, glow), maxf(perez(sky, maxf(direction.y, 0.001f), angle, cosine), 0));
}
