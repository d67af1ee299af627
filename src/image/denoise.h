/* Open Image Denoise on the CPU. It is optional at build time, and loaded only when asked for. */
#pragma once

#include "base/error.h"
#include "base/vec3.h"

typedef struct denoiser denoiser;

typedef struct denoise_image {
    uint32_t width, height;
    vec3 *light;                 /* not negative; replaced by the result */
    const vec3 *albedo, *normal; /* guides from the same samples: both or neither; a lightmap takes none */
    bool is_lightmap;            /* irradiance in texture space, rather than a camera's picture */
    float exposure;              /* the scale that makes the light look well exposed; 0 measures it from this image */
} denoise_image;

/* Fails, saying how to get the denoiser, in a build without it. Loads nothing, so a recipe's reader can call it. */
bool denoise_is_built_in(kiln_error *err);

/* Also fails on a host that lacks the library: open it before the work that needs it. NULL on failure. */
denoiser *denoiser_open(kiln_error *err);
void denoiser_close(denoiser *d);
bool denoiser_run(denoiser *d, const denoise_image *image, kiln_error *err);
