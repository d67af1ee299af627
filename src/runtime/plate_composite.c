#include "artifact/plate.h"
#include "runtime/hours.h"
#include "texel/bilinear.h"
#include "texel/rgb9e5.h"

/* What is the same for every texel at one hour. */
typedef struct composite {
    const kiln_plate *plate;
    const kiln_plate_anchor *before, *after;
    float share, relit_share, shadow_strength;
    vec3 toward_before, toward_after, toward_live;
    vec3 gain_before, gain_after; /* the live sun's irradiance over the anchor's */
} composite;

static vec3 vector_of(const float v[3]) { return v3(v[0], v[1], v[2]); }
static vec3 irradiance_of(const kiln_plate_sun *sun) { return v3_scale(vector_of(sun->color), sun->intensity); }
static float ratio(float a, float b) { return b > 0 ? a / b : 0; }

static vec3 gain_from(const kiln_plate_sun *traced, const kiln_plate_sun *live) {
    vec3 now = irradiance_of(live), then = irradiance_of(traced);
    return v3(ratio(now.x, then.x), ratio(now.y, then.y), ratio(now.z, then.z));
}

kiln_plate_lighting kiln_plate_lighting_at(const kiln_plate *plate, float hour) {
    hour_blend blend = hour_blend_at(plate->anchors, plate->anchor_count, hour);
    const kiln_plate_sun *before = &plate->suns[blend.before], *after = &plate->suns[blend.after];
    kiln_plate_lighting lighting = {hour, *before, 1};
    if (blend.share == 0)
        return lighting;
    vec3 direction = v3_unit(v3_mix(vector_of(before->direction), vector_of(after->direction), blend.share));
    vec3 color = v3_mix(vector_of(before->color), vector_of(after->color), blend.share);
    lighting.sun = (kiln_plate_sun){{direction.x, direction.y, direction.z},
                                    {color.x, color.y, color.z},
                                    mixf(before->intensity, after->intensity, blend.share)};
    return lighting;
}

static composite composite_for(const kiln_plate *plate, const kiln_plate_lighting *lighting) {
    hour_blend blend = hour_blend_at(plate->anchors, plate->anchor_count, lighting->hour);
    const kiln_plate_sun *before = &plate->suns[blend.before], *after = &plate->suns[blend.after];
    return (composite){.plate = plate,
                       .before = &plate->light[blend.before],
                       .after = &plate->light[blend.after],
                       .share = blend.share,
                       .relit_share = plate->light->transfer ? 1 - fabsf(1 - 2 * blend.share) : 0,
                       .shadow_strength = saturate(lighting->shadow_strength),
                       .toward_before = vector_of(before->direction),
                       .toward_after = vector_of(after->direction),
                       .toward_live = v3_unit(vector_of(lighting->sun.direction)),
                       .gain_before = gain_from(before, &lighting->sun),
                       .gain_after = gain_from(after, &lighting->sun)};
}

/* The surface's response to the sun is fitted to both anchors' unshadowed light by least squares. */
static vec3 relit_sun(const composite *c, size_t texel) {
    vec3 normal = octahedral_unpack(c->plate->normal[texel]);
    float before = maxf(v3_dot(normal, c->toward_before), 0), after = maxf(v3_dot(normal, c->toward_after), 0);
    vec3 fitted = v3_madd(v3_scale(v3_mul(rgb9e5_unpack(c->before->transfer[texel]), c->gain_before), before),
                          v3_mul(rgb9e5_unpack(c->after->transfer[texel]), c->gain_after), after);
    return v3_scale(fitted, maxf(v3_dot(normal, c->toward_live), 0) / maxf(squared(before) + squared(after), 1e-4f));
}

static vec3 shade_texel(const composite *c, size_t texel, kiln_plate_shadow shadow) {
    vec3 color_before = rgb9e5_unpack(c->before->color[texel]), color_after = rgb9e5_unpack(c->after->color[texel]);
    if (!c->before->sun)
        return v3_mix(color_before, color_after, c->share);
    vec3 sun_before = rgb9e5_unpack(c->before->sun[texel]), sun_after = rgb9e5_unpack(c->after->sun[texel]);
    vec3 rest = v3_max(v3_mix(v3_sub(color_before, sun_before), v3_sub(color_after, sun_after), c->share), v3_all(0));
    vec3 sun = v3_mix(v3_mul(sun_before, c->gain_before), v3_mul(sun_after, c->gain_after), c->share);
    sun = v3_scale(sun, 1 - c->shadow_strength * (1 - saturate(shadow.past_moving)));
    if (c->relit_share > 0 && shadow.past_all >= 0)
        sun = v3_mix(sun, v3_scale(relit_sun(c, texel), saturate(shadow.past_all)), c->relit_share);
    return v3_add(rest, sun);
}

static const kiln_plate_shadow NO_SHADOW = {1, -1};

void kiln_plate_shade(const kiln_plate *plate, const kiln_plate_lighting *lighting, float x, float y,
                      const kiln_plate_shadow *shadow, float rgb[3]) {
    const composite c = composite_for(plate, lighting);
    bilinear_taps around = bilinear_at(v2(x, y), plate->width, plate->height);
    vec3 sum = v3_all(0);
    for (int i = 0; i < 4; i++)
        sum = v3_madd(sum, shade_texel(&c, around.texels[i], shadow ? *shadow : NO_SHADOW), around.weights[i]);
    memcpy(rgb, &sum, sizeof sum);
}

VECTOR_CLONES static void shade_texels(const composite *c, size_t first, size_t count, const kiln_plate_shadow *shadows,
                                       float *rgb) {
    for (size_t i = 0; i < count; i++) {
        vec3 light = shade_texel(c, first + i, shadows ? shadows[i] : NO_SHADOW);
        memcpy(rgb + 3 * i, &light, sizeof light);
    }
}

bool kiln_plate_composite(const kiln_plate *plate, const kiln_plate_lighting *lighting, uint32_t first_row,
                          uint32_t row_count, const kiln_plate_shadow *shadows, float *rgb) {
    if (first_row > plate->height || row_count > plate->height - first_row)
        return false;
    const composite c = composite_for(plate, lighting);
    shade_texels(&c, (size_t)first_row * plate->width, (size_t)row_count * plate->width, shadows, rgb);
    return true;
}
