/* The reflectance of smooth interfaces, bare or under a thin film. */
#pragma once

#include "base/vec3.h"

/* `eta` is the index beyond the interface over the index before it. 0 where all of the light reflects. */
K_INLINE float k_refracted_cosine(float cosine, float eta) {
    return sqrtf(maxf(squared(eta) - 1.0f + squared(cosine), 0.0f)) / eta;
}

/* The reflected amplitudes of the s and p polarisations. */
K_INLINE vec2 k_fresnel_amplitudes(float cosine, float refracted, float eta) {
    return v2((cosine - eta * refracted) / maxf(cosine + eta * refracted, 1e-20f),
              (eta * cosine - refracted) / maxf(eta * cosine + refracted, 1e-20f));
}

K_INLINE float k_fresnel(float cosine, float eta) {
    vec2 amplitudes = k_fresnel_amplitudes(cosine, k_refracted_cosine(cosine, eta), eta);
    return 0.5f * (squared(amplitudes.x) + squared(amplitudes.y));
}

/* Equal bands of 1 / wavelength from 700 nm to 400 nm, and each one's share of linear Rec. 709 white. */
#define K_FILM_BANDS 16
#define K_FILM_FIRST_WAVENUMBER (1.0f / 700.0f)
#define K_FILM_BAND_WIDTH ((1.0f / 400.0f - K_FILM_FIRST_WAVENUMBER) / K_FILM_BANDS)
K_CONSTANT float k_film_band_colors[K_FILM_BANDS][3] = {
    {0.01550f, 0.00042f, -0.00048f},  {0.13437f, -0.01501f, -0.00166f}, {0.38763f, -0.03712f, -0.00561f},
    {0.46498f, 0.03213f, -0.01683f},  {0.26640f, 0.17718f, -0.03045f},  {0.03636f, 0.27488f, -0.03613f},
    {-0.10110f, 0.28795f, -0.02964f}, {-0.12407f, 0.21178f, -0.00548f}, {-0.08356f, 0.10560f, 0.03657f},
    {-0.04380f, 0.04258f, 0.10518f},  {-0.01735f, 0.00335f, 0.21528f},  {0.01009f, -0.02124f, 0.26694f},
    {0.02699f, -0.03071f, 0.25239f},  {0.01623f, -0.02145f, 0.17650f},  {0.00915f, -0.00846f, 0.05934f},
    {0.00219f, -0.00189f, 0.01406f}};

/* Airy's sum of the reflections between two interfaces, for one polarisation. Where `coherence` is 0 the fringes
 * are averaged away. */
K_INLINE float k_airy(float top, float bottom, float phase_cosine, float coherence) {
    float passed = (1.0f - squared(top)) * (1.0f - squared(bottom)), echo = top * bottom;
    float fringed = passed / maxf(1.0f + echo * (echo + 2.0f * phase_cosine), 1e-12f);
    return 1.0f - mixf(passed / maxf(1.0f - squared(echo), 1e-12f), fringed, coherence);
}

/* The reflectance of a film `thickness` nanometres deep on a substrate with one index for each colour. */
K_INLINE vec3 k_film_reflectance(float cosine, float thickness, float ior, vec3 substrate) {
    float inside = k_refracted_cosine(cosine, ior), delay = 2.0f * ior * thickness * inside;
    float coherence = 1.0f - smooth_step(3000.0f, 5000.0f, delay); /* longer delays beat against the bands */
    vec2 top = k_fresnel_amplitudes(cosine, inside, ior);
    vec3 color = v3_all(0.0f);
    for (uint32_t channel = 0; channel < 3; channel++) {
        float eta = v3_axis(substrate, channel) / ior, sum = 0.0f;
        vec2 bottom = k_fresnel_amplitudes(inside, k_refracted_cosine(inside, eta), eta);
        /* The phase grows by the same step from band to band, so its cosine follows a recurrence. */
        float step = 2.0f * PI_F * delay * K_FILM_BAND_WIDTH, twice_step_cosine = 2.0f * cosf(step);
        float phase = 2.0f * PI_F * delay * K_FILM_FIRST_WAVENUMBER + 0.5f * step;
        float before = cosf(phase - step), now = cosf(phase);
        for (uint32_t band = 0; band < K_FILM_BANDS; band++) {
            sum += k_film_band_colors[band][channel] *
                   (k_airy(top.x, bottom.x, now, coherence) + k_airy(top.y, bottom.y, now, coherence));
            float next = twice_step_cosine * now - before;
            before = now;
            now = next;
        }
        color = v3(color.y, color.z, saturate(0.5f * sum));
    }
    return color;
}

/* The index of a dielectric that reflects this share of the light head on. */
K_INLINE float k_ior_reflecting(float share) {
    float amplitude = sqrtf(clampf(share, 0.0f, 0.9999f));
    return (1.0f + amplitude) / (1.0f - amplitude);
}
