/* The rows of a plate that are on their way to its files. */
#pragma once

#include "bake/plate/plan.h"
#include "image/denoise.h"

/* The denoiser sees this many rows past each end of those that it is asked for, which is more than its reach. */
enum { DENOISE_MARGIN = 128 };

typedef struct plate_band {
    const plate_plan *plan;
    uint32_t top, capacity; /* in rows */
    uint32_t *words;        /* [plane][row - top][column] */
} plate_band;

static inline uint32_t *band_row(const plate_band *band, uint32_t plane, uint32_t row) {
    return band->words + ((size_t)plane * band->capacity + (row - band->top)) * band->plan->width;
}

typedef struct band_denoiser band_denoiser;

/* NULL on failure. */
band_denoiser *band_denoiser_create(const plate_band *band, denoiser *cleaner, arena *memory, kiln_error *err);

/* The band holds rows up to `held_end`. Writes one anchor's finished colour and sun for the rows from `first` to `end`.
 * Successive calls for an anchor must continue each other. */
bool band_denoise(band_denoiser *d, uint32_t anchor, uint32_t first, uint32_t end, uint32_t held_end, uint32_t *color,
                  uint32_t *sun, kiln_error *err);
