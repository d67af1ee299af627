#include "bake/plate/band.h"

#include "bake/plate/light_texel.h"

/* The denoiser exposes each band by itself, so one fades into the next over these rows. */
enum { FADE_ROWS = 32 };

struct band_denoiser {
    const plate_band *band;
    denoiser *cleaner;
    vec3 *light, *albedo, *normal;
    vec3 *ahead; /* per anchor: the previous band's result for the first rows of this one */
};

band_denoiser *band_denoiser_create(const plate_band *band, denoiser *cleaner, arena *memory, kiln_error *err) {
    size_t width = band->plan->width, texels = width * band->capacity;
    band_denoiser d = {band,
                       cleaner,
                       ARENA_NEW(memory, vec3, texels, err),
                       ARENA_NEW(memory, vec3, texels, err),
                       ARENA_NEW(memory, vec3, texels, err),
                       ARENA_NEW(memory, vec3, width * FADE_ROWS * band->plan->scene->light.channel_count, err)};
    return d.light && d.albedo && d.normal && d.ahead ? arena_copy(memory, &d, sizeof d, err) : NULL;
}

bool band_denoise(band_denoiser *d, uint32_t anchor, uint32_t first, uint32_t end, uint32_t held_end, uint32_t *color,
                  uint32_t *sun, kiln_error *err) {
    const plate_band *band = d->band;
    const size_t width = band->plan->width;
    const uint32_t *noisy = band_row(band, plate_light_plane(band->plan, anchor, PLATE_COLOR), band->top);
    const uint32_t *albedo = band_row(band, PLANE_GUIDE_ALBEDO, band->top);
    const uint32_t *normal = band_row(band, PLANE_GUIDE_NORMAL, band->top);
#pragma omp parallel for
    for (size_t i = 0; i < (held_end - band->top) * width; i++) {
        d->light[i] = rgb9e5_unpack(noisy[i]);
        d->albedo[i] = v3_saturate(rgb9e5_unpack(albedo[i]));
        d->normal[i] = octahedral_unpack(normal[i]);
    }
    const denoise_image image = {band->plan->width, held_end - band->top, d->light, d->albedo, d->normal};
    if (!denoiser_run(d->cleaner, &image, err))
        return false;

    vec3 *ahead = d->ahead + anchor * FADE_ROWS * width;
#pragma omp parallel for
    for (uint32_t row = first; row < end; row++) {
        const vec3 *clean = d->light + (row - band->top) * width;
        const uint32_t *direct = band_row(band, plate_light_plane(band->plan, anchor, PLATE_SUN), row);
        bool fades = first > 0 && row < first + FADE_ROWS;
        for (size_t x = 0, at = (row - first) * width; x < width; x++, at++) {
            vec3 rest = fades ? v3_mix(ahead[at], clean[x], (float)(row - first) / FADE_ROWS) : clean[x];
            color[at] = rgb9e5_pack(v3_add(v3_max(rest, v3_all(0)), rgb9e5_unpack(direct[x])));
            sun[at] = pack_sun_within(rgb9e5_unpack(direct[x]), color[at]);
        }
    }
    memcpy(ahead, d->light + (end - band->top) * width, MIN(held_end - end, FADE_ROWS) * width * sizeof *ahead);
    return true;
}
